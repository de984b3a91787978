//! Terms back as expressions, so that a front end can print them.

use hashbrown::HashMap;
use throng_model::{
    Binder, Bound, Expr, Formula, Kind, LocalId, Name, Op, ParameterId, Pattern, Proof, Span, Type, Value, VariableId,
};

use super::{Lowering, Meaning};
use crate::logic::{Logic, Node, Role, Sort, Symbol, Term, Var};

struct Raiser<'a> {
    lowering: &'a Lowering<'a>,
    logic: &'a Logic,
    locals: &'a mut Vec<Name>,
    bound: HashMap<Var, LocalId>,
}

impl Lowering<'_> {
    /// Adds a closed formula to the proof's lemmas. Returns false if the model has no words for it.
    pub fn add_lemma(&self, logic: &Logic, lemma: Term, proof: &mut Proof) -> bool {
        let expr = Raiser { lowering: self, logic, locals: &mut proof.locals, bound: HashMap::new() }.raise(lemma);
        let name = format!("Lemma{}", proof.lemmas.len() + 1);
        expr.map(|expr| proof.lemmas.push(Formula { name, expr })).is_some()
    }

    /// The model's value for a Boolean, a number or a member of an enumeration.
    pub fn constant(&self, logic: &Logic, value: Term) -> Option<Value> {
        match logic[value] {
            Node::Bool(value) => Some(Value::Bool(value)),
            Node::Int(value) => Some(Value::Int(value)),
            Node::Real(value) => Some(Value::Real(value.into())),
            Node::Element(Sort::Enum(id), at) => {
                Some(Value::Atom(self.model.symbols.get(&logic[id].members[at as usize])))
            }
            _ => None,
        }
    }

    /// The set parameter with this meaning.
    pub fn set(&self, meaning: Meaning) -> Option<ParameterId> {
        self.parameters.iter().position(|&known| known == meaning).map(|at| ParameterId(at as u32))
    }
}

fn node(kind: Kind) -> Expr {
    Expr::new(kind, Span::NONE)
}

fn op(op: Op, operands: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::op(op, operands, Span::NONE)
}

impl Raiser<'_> {
    fn raise(&mut self, term: Term) -> Option<Expr> {
        let logic = self.logic;
        match &logic[term] {
            Node::Forall(vars, body) => return self.quantifier(vars, *body),
            &Node::Not(inner) if let Node::Less([a, b]) = logic[inner] => {
                return Some(op(Op::LessEqual, [self.raise(b)?, self.raise(a)?]));
            }
            // A value is a term from the start, and so tends to come first.
            &Node::Equal([a, b]) if logic[a].is_value() || matches!(logic[a], Node::Var(_)) => {
                return Some(op(Op::Equal, [self.raise(b)?, self.raise(a)?]));
            }
            _ => {}
        }
        let parts = logic[term].children().iter().map(|&child| self.raise(child)).collect::<Option<Vec<_>>>()?;
        Some(match &logic[term] {
            Node::Var(var) => node(Kind::Local(*self.bound.get(var)?, Vec::new())),
            Node::Apply(symbol, _) => self.application(*symbol, parts)?,
            Node::Not(_) => op(Op::Not, parts),
            Node::And(_) => node(Kind::And(parts)),
            Node::Or(_) => node(Kind::Or(parts)),
            Node::Ite(_) => node(Kind::If(parts[0].clone(), parts[1].clone(), parts[2].clone())),
            Node::Equal(_) => op(Op::Equal, parts),
            Node::Less(_) => op(Op::Less, parts),
            Node::Add(_) => parts.into_iter().reduce(|sum, part| op(Op::Add, [sum, part]))?,
            Node::Multiply(_) => op(Op::Multiply, parts),
            Node::Divide(_) => op(Op::Divide, parts),
            Node::Modulo(_) => op(Op::Modulo, parts),
            _ => Expr::literal(self.lowering.constant(logic, term)?, Span::NONE),
        })
    }

    fn application(&self, symbol: Symbol, arguments: Vec<Expr>) -> Option<Expr> {
        let (lowering, info) = (self.lowering, &self.logic[symbol]);
        if let Some(set) = info.arguments.first().and_then(|&sort| lowering.set(Meaning::Set(sort, Some(symbol)))) {
            return Some(op(Op::In, [arguments[0].clone(), node(Kind::Parameter(set))]));
        }
        let (mut expr, declared) = match info.role {
            Role::Rigid => {
                let id = lowering.set(Meaning::Value(symbol))?;
                (node(Kind::Parameter(id)), &lowering.model[id].declared)
            }
            Role::Current { .. } => {
                let id = VariableId(lowering.variables.iter().position(|&known| known == symbol)? as u32);
                (node(Kind::Variable(id)), &lowering.model[id].declared)
            }
            Role::Next { current } => return Some(node(Kind::Prime(self.application(current, arguments)?))),
        };
        let (mut declared, mut arguments) = (declared.as_ref()?, arguments.into_iter());
        while let Type::Array(indices, cell) = declared {
            let key = if indices.len() == 1 {
                arguments.next()?
            } else {
                op(Op::Tuple, arguments.by_ref().take(indices.len()))
            };
            (expr, declared) = (op(Op::Apply, [expr, key]), cell);
        }
        Some(expr)
    }

    fn quantifier(&mut self, vars: &[Var], body: Term) -> Option<Expr> {
        let logic = self.logic;
        // The body is a negated conjunction or a disjunction, in which a variable's membership may be a part.
        let (mut parts, negated) = match &logic[body] {
            &Node::Not(inner) => (logic.conjuncts(inner).to_vec(), true),
            Node::Or(parts) => (parts.to_vec(), false),
            _ => (vec![body], false),
        };
        let mut bounds = Vec::new();
        for &var in vars {
            let sort = logic.var_sort(var);
            let restriction = parts.iter().enumerate().find_map(|(at, &part)| {
                let part = match logic[part] {
                    _ if negated => part,
                    Node::Not(inner) => inner,
                    _ => return None,
                };
                let Node::Apply(predicate, arguments) = &logic[part] else { return None };
                let set = self.lowering.set(Meaning::Set(sort, Some(*predicate)))?;
                (logic[arguments[0]] == Node::Var(var)).then_some((at, set))
            });
            let domain = match (restriction, sort) {
                (Some((at, set)), _) => {
                    parts.remove(at);
                    node(Kind::Parameter(set))
                }
                (_, Sort::Free(_)) => node(Kind::Parameter(self.lowering.set(Meaning::Set(sort, None))?)),
                (_, Sort::Int) => op(Op::Integers, []),
                (_, Sort::Real) => op(Op::Reals, []),
                _ => return None,
            };
            let local = LocalId((self.lowering.model.locals.len() + self.locals.len()) as u32);
            self.locals.push(Name { name: logic.var_name(var).into(), span: Span::NONE });
            self.bound.insert(var, local);
            bounds.push(Bound { pattern: Pattern::Name(local), domain: Some(domain) });
        }
        let parts = parts.into_iter().map(|part| self.raise(part)).collect::<Option<Vec<_>>>()?;
        let body = if negated { op(Op::Not, [node(Kind::And(parts))]) } else { node(Kind::Or(parts)) };
        Some(node(Kind::Bind(Binder::Forall, bounds, body)))
    }
}
