//! From terms back to formulas over the model's own variables.

use throng_model::{Binder, Bound, Expr, Kind, LocalId, Model, Name, Op, Span, Value};

use super::lower::{Case, Layout, Pattern};
use super::problem::{Origin, Problem, RootName};
use super::terms::{Linear, operands};
use crate::logic::{Logic, Node, Sort, Symbol, Term, Var};

const NOWHERE: Span = Span::NONE;

/// Each method gives `None` for what the model has no words for, such as a monitor's flag.
pub struct Raiser<'a> {
    pub model: &'a Model,
    pub problem: &'a Problem,
    pub logic: &'a mut Logic,
    /// They continue the model's own.
    pub locals: &'a mut Vec<Name>,
    pub scope: Vec<(Var, LocalId)>,
}

/// Where a symbol is in the model's values.
struct Access {
    /// The conditions under which it is in use.
    guards: Vec<Expr>,
    value: Expr,
    /// For a tag, what it chooses among.
    layout: Option<Layout>,
}

impl Raiser<'_> {
    pub fn term(&mut self, term: Term) -> Option<Expr> {
        Some(match self.logic[term].clone() {
            Node::Bool(truth) => Expr::bool(truth, NOWHERE),
            Node::Int(value) => Expr::int(value, NOWHERE),
            Node::Var(var) => Expr::local(self.scope.iter().rfind(|(name, _)| *name == var)?.1, NOWHERE),
            Node::Apply(symbol, arguments) => self.application(symbol, &arguments)?,
            Node::Not(inner) => match self.logic[inner].clone() {
                Node::Forall(vars, body) => {
                    let body = self.logic.not(body);
                    self.bind(Binder::Exists, &vars, body)?
                }
                Node::Less([a, b]) => self.comparison(a, b, false)?,
                Node::And(_) | Node::Or(_) => self.junction(term, matches!(self.logic[inner], Node::Or(_)))?,
                _ => match self.other_value(inner) {
                    Some(other) => self.term(other)?,
                    None => self.term(inner)?.negated(),
                },
            },
            Node::And(_) | Node::Or(_) => self.junction(term, matches!(self.logic[term], Node::And(_)))?,
            Node::Ite([condition, a, b]) => {
                Expr::conditional(self.term(condition)?, self.term(a)?, self.term(b)?, NOWHERE)
            }
            Node::Equal([a, b]) => self.equation(a, b)?,
            Node::Less([a, b]) => self.comparison(a, b, true)?,
            Node::Add(_) | Node::Multiply(_) => {
                let [added, taken] = self.sides(Linear::of(self.logic, &[(1, term)]))?;
                if taken.as_int() == Some(0) { added } else { added.binary(Op::Subtract, taken) }
            }
            Node::Divide([a, b]) => self.term(a)?.binary(Op::Divide, self.term(b)?),
            Node::Modulo([a, b]) => self.term(a)?.binary(Op::Modulo, self.term(b)?),
            Node::Forall(vars, body) => self.bind(Binder::Forall, &vars, body)?,
            Node::Count(vars, body) => Expr::op(Op::Cardinality, [self.set(&vars, body)?], NOWHERE),
            Node::Real(_) | Node::Element(..) => return None,
        })
    }

    /// The values of one variable that satisfy a formula; or for several, the tuples.
    pub fn set(&mut self, vars: &[Var], body: Term) -> Option<Expr> {
        let sets = vars.iter().map(|&var| self.sort(self.logic.var_sort(var))).collect::<Option<Vec<_>>>()?;
        let (locals, test) = self.scoped(vars, body)?;
        let (&[local], [all]) = (&locals[..], &sets[..]) else {
            let bound = Bound {
                pattern: throng_model::Pattern::Tuple(locals),
                domain: Some(Expr::op(Op::Product, sets, NOWHERE)),
            };
            return Some(Expr::new(Kind::Bind(Binder::Filter, vec![bound], test), NOWHERE));
        };
        let is_local = |expr: &Expr| matches!(expr.kind, Kind::Local(name, _) if name == local);
        let members = |test: &Expr| match &test.kind {
            Kind::Op(Op::In, sides) if is_local(&sides[0]) && !sides[1].contains(&mut |it| is_local(it)) => {
                Some(sides[1].clone())
            }
            _ => None,
        };
        let simpler =
            members(&test).or_else(|| Some(all.clone().binary(Op::Difference, members(&test.clone().negated())?)));
        Some(if body == Term::TRUE {
            all.clone()
        } else {
            simpler.unwrap_or_else(|| Expr::bind(Binder::Filter, local, all.clone(), test, NOWHERE))
        })
    }

    pub fn sort(&mut self, sort: Sort) -> Option<Expr> {
        let Some(domain) = self.problem.rules.domain(sort) else {
            return (sort == Sort::Int).then(|| Expr::op(Op::Integers, [], NOWHERE));
        };
        Some(match domain.origin {
            Origin::Set(id) | Origin::Family(id) => Expr::new(Kind::Parameter(id), NOWHERE),
            Origin::Range { name: Some(id), .. } => Expr::new(Kind::Call(id, Vec::new()), NOWHERE),
            Origin::Range { .. } => self.term(domain.bounds()?.0)?.binary(Op::Interval, self.term(domain.bounds()?.1)?),
        })
    }

    fn bind(&mut self, binder: Binder, vars: &[Var], body: Term) -> Option<Expr> {
        let mut sets: Vec<(Sort, Expr)> = Vec::new();
        for sort in Vec::from_iter(vars.iter().map(|&var| self.logic.var_sort(var))) {
            let known = sets.iter().find(|(other, _)| *other == sort).map(|(_, set)| set.clone());
            sets.push((sort, known.or_else(|| self.sort(sort))?));
        }
        let (locals, body) = self.scoped(vars, body)?;
        let bound = |(local, (_, set))| Bound { pattern: throng_model::Pattern::Name(local), domain: Some(set) };
        Some(Expr::new(Kind::Bind(binder, locals.into_iter().zip(sets).map(bound).collect(), body), NOWHERE))
    }

    fn scoped(&mut self, vars: &[Var], body: Term) -> Option<(Vec<LocalId>, Expr)> {
        let outer = self.scope.len();
        for &var in vars {
            let name = self.new_name(self.logic.var_sort(var));
            self.locals.push(Name { name, span: NOWHERE });
            self.scope.push((var, LocalId((self.model.locals.len() + self.locals.len() - 1) as u32)));
        }
        let body = self.term(body);
        Some((self.scope.drain(outer..).map(|(_, local)| local).collect(), body?))
    }

    /// TLA+ lets no name hide another.
    fn new_name(&self, sort: Sort) -> String {
        let model = self.model;
        let letters = match self.problem.rules.domain(sort).map(|domain| domain.origin) {
            Some(Origin::Set(id)) => model[id].name.chars().take(1).collect::<String>().to_lowercase(),
            Some(Origin::Family(_)) => "QR".into(),
            Some(Origin::Range { .. }) => "pqrs".into(),
            None => "ijk".into(),
        };
        let letters = if letters.starts_with(char::is_alphabetic) { letters } else { "x".into() };
        let in_scope = self.scope.iter().map(|(_, local)| &self.locals[local.index() - model.locals.len()].name);
        let declared = model.variables.iter().map(|it| &it.name).chain(model.parameters.iter().map(|it| &it.name));
        let bound = self.problem.bound.iter().map(|(local, _)| &model[*local].name);
        let taken =
            Vec::from_iter(in_scope.chain(declared).chain(bound).chain(model.definitions.iter().map(|it| &it.name)));
        let numbered = (2..).map(|number| format!("{}{number}", letters.chars().next().unwrap_or('x')));
        letters.chars().map(String::from).chain(numbered).find(|name| !taken.contains(&name)).unwrap_or_default()
    }

    /// A disjunction is written as an implication where it can be.
    fn junction(&mut self, formula: Term, conjunction: bool) -> Option<Expr> {
        let mut parts = operands(self.logic, formula, conjunction);
        // What reads a member that may be absent comes after the test for it.
        let reads_member =
            |logic: &Logic, part| logic.symbols_in([part]).iter().any(|&it| matches!(logic[it].result, Sort::Free(_)));
        parts.sort_by_key(|&part| (reads_member(self.logic, part), self.logic.free_vars(part).to_vec()));
        if conjunction {
            return Some(Expr::all(
                parts.into_iter().map(|part| self.term(part)).collect::<Option<Vec<_>>>()?,
                NOWHERE,
            ));
        }
        let is_premise = |this: &mut Self, part: Term| match this.logic[part] {
            Node::Not(inner) => !matches!(this.logic[inner], Node::Less(_) | Node::Forall(..)),
            _ => this.other_value(part).is_some() && this.logic.free_vars(part).is_empty(),
        };
        let (mut premises, mut conclusions): (Vec<Term>, Vec<Term>) =
            parts.into_iter().partition(|&part| is_premise(self, part));
        if conclusions.is_empty() {
            conclusions.extend(premises.pop());
        }
        let conclusion =
            Expr::any(conclusions.into_iter().map(|part| self.term(part)).collect::<Option<Vec<_>>>()?, NOWHERE);
        if premises.is_empty() {
            return Some(conclusion);
        }
        let unmet = self.logic.or(premises);
        let premise = self.logic.not(unmet);
        Some(Expr::new(Kind::Implies(self.term(premise)?, conclusion), NOWHERE))
    }

    /// For an equation that gives a tag the first of two constants, the equation for the second.
    fn other_value(&mut self, equation: Term) -> Option<Term> {
        let Node::Equal([a, b]) = self.logic[equation] else { return None };
        let (tag, first) = if self.logic[a].is_value() { (b, a) } else { (a, b) };
        let Node::Element(sort @ Sort::Enum(id), 0) = self.logic[first] else { return None };
        let second = matches!(&self.logic[id].members[..], [_, other] if other != "other")
            .then(|| self.logic.element(sort, 1))?;
        Some(self.logic.equal(tag, second))
    }

    /// The terms with positive and with negative factors.
    fn sides(&mut self, sum: Linear) -> Option<[Expr; 2]> {
        let mut sides = [Vec::new(), Vec::new()];
        for (term, factor) in
            sum.factors.into_iter().map(|(term, factor)| (Some(term), factor)).chain([(None, sum.constant)])
        {
            let size = Expr::int(factor.abs().try_into().ok()?, NOWHERE);
            sides[usize::from(factor < 0)].extend(match term {
                Some(term) if factor.abs() == 1 => Some(self.term(term)?),
                Some(term) => Some(size.binary(Op::Multiply, self.term(term)?)),
                None => (factor != 0).then_some(size),
            });
        }
        Some(sides.map(|side| side.into_iter().reduce(|a, b| a.binary(Op::Add, b)).unwrap_or(Expr::int(0, NOWHERE))))
    }

    fn comparison(&mut self, a: Term, b: Term, holds: bool) -> Option<Expr> {
        let mut difference = Linear::of(self.logic, &[(1, a), (-1, b)]);
        let loose = difference.constant < 0;
        difference.constant += i128::from(loose);
        let [left, right] = self.sides(difference)?;
        let (less, greater) = if holds == loose { (Op::LessEqual, Op::GreaterEqual) } else { (Op::Less, Op::Greater) };
        let (low, high) = if holds { (left, right) } else { (right, left) };
        Some(if low.as_int().is_some() { high.binary(greater, low) } else { low.binary(less, high) })
    }

    fn equation(&mut self, a: Term, b: Term) -> Option<Expr> {
        let (a, b) = if self.logic[a].is_value() { (b, a) } else { (a, b) };
        let Sort::Enum(_) = self.logic.sort(a) else {
            let op = if self.logic.sort(a) == Sort::Bool { Op::Equivalent } else { Op::Equal };
            return Some(self.term(a)?.binary(op, self.term(b)?));
        };
        let access = |this: &mut Self, tag: Term| match this.logic[tag].clone() {
            Node::Apply(symbol, arguments) => this.access(symbol, &arguments),
            _ => None,
        };
        let Access { guards, value, layout } = access(self, a)?;
        let Node::Element(_, place) = self.logic[b] else {
            let other = access(self, b).filter(|other| other.guards.is_empty() && guards.is_empty())?;
            return Some(value.binary(Op::Equal, other.value));
        };
        let test = self.is_case(&layout?, place as usize, &value)?;
        // A tag that is not in use names the first case.
        Some(match place {
            0 if !guards.is_empty() => Expr::new(Kind::Implies(Expr::all(guards, NOWHERE), test), NOWHERE),
            _ => Expr::all(guards.into_iter().chain([test]), NOWHERE),
        })
    }

    fn application(&mut self, symbol: Symbol, arguments: &[Term]) -> Option<Expr> {
        let mut numberings = self.problem.rules.domains.iter().filter_map(|domain| domain.numbering);
        if numberings.any(|numbering| numbering.number == symbol || numbering.member == symbol) {
            return self.term(arguments[0]);
        }
        let Access { guards, value, layout: None } = self.access(symbol, arguments)? else { return None };
        Some(match self.logic[symbol].result {
            Sort::Bool => Expr::all(guards.into_iter().chain([value]), NOWHERE),
            Sort::Int => Expr::conditional(Expr::all(guards, NOWHERE), value, Expr::int(0, NOWHERE), NOWHERE),
            _ => value,
        })
    }

    fn access(&mut self, symbol: Symbol, arguments: &[Term]) -> Option<Access> {
        let root = self.problem.roots.iter().find(|root| root.layout.symbols().contains(&symbol))?;
        let mut arguments =
            arguments.iter().map(|&argument| self.term(argument)).collect::<Option<Vec<_>>>()?.into_iter();
        let mut value = match root.name {
            RootName::Variable(id) => Expr::new(Kind::Variable(id), NOWHERE),
            RootName::Parameter(id) => Expr::new(Kind::Parameter(id), NOWHERE),
            RootName::Local(local) => Expr::local(local, NOWHERE),
            RootName::FamilyMember => arguments.next()?,
        };
        let (mut layout, mut guards) = (&root.layout, Vec::new());
        while layout.tag != Some(symbol) {
            let place = layout.cases.iter().position(|case| case.symbols().contains(&symbol))?;
            guards.extend(
                layout.tag.map(|_| self.is_case(layout, place, &value)).map_or(Some(None), |test| test.map(Some))?,
            );
            let owns = |inner: &Layout| inner.symbols().contains(&symbol);
            match &layout.cases[place] {
                Case::Constant(_) | Case::Scalar(_) => return Some(Access { guards, value, layout: None }),
                Case::Record(fields) => {
                    let (key, field) = fields.iter().find(|(_, field)| owns(field))?;
                    (value, layout) = (value.binary(Op::Apply, Expr::literal(key.clone(), NOWHERE)), field);
                }
                Case::Set(patterns) => {
                    let member = fill(&patterns.iter().find(|(_, other)| *other == symbol)?.0, &mut arguments)?;
                    return Some(Access { guards, value: member.binary(Op::In, value), layout: None });
                }
                Case::Function(entries) => {
                    let (pattern, domain, inner) =
                        entries.iter().find(|(_, domain, inner)| *domain == Some(symbol) || owns(inner))?;
                    let key = fill(pattern, &mut arguments)?;
                    let defined = key.clone().binary(Op::In, Expr::op(Op::Domain, [value.clone()], NOWHERE));
                    if *domain == Some(symbol) {
                        return Some(Access { guards, value: defined, layout: None });
                    }
                    guards.extend(domain.map(|_| defined));
                    (value, layout) = (value.binary(Op::Apply, key), inner);
                }
            }
        }
        Some(Access { guards, value, layout: Some(layout.clone()) })
    }

    fn is_case(&mut self, layout: &Layout, place: usize, value: &Expr) -> Option<Expr> {
        let is = |constant: &Value| value.clone().binary(Op::Equal, Expr::literal(constant.clone(), NOWHERE));
        let constants =
            layout.cases.iter().filter_map(|case| if let Case::Constant(it) = case { Some(it) } else { None });
        let mut tests = Vec::from_iter(constants.map(|constant| is(constant).negated()));
        match &layout.cases[place] {
            Case::Constant(constant) => return Some(is(constant)),
            _ if tests.len() + 1 == layout.cases.len() => {}
            &Case::Scalar(symbol) => tests = vec![value.clone().binary(Op::In, self.sort(self.logic[symbol].result)?)],
            Case::Record(fields) => {
                let keys = Expr::literal(Value::set(fields.iter().map(|(key, _)| key.clone())), NOWHERE);
                tests.push(Expr::op(Op::Domain, [value.clone()], NOWHERE).binary(Op::Equal, keys));
            }
            Case::Set(_) | Case::Function(_) => return None,
        }
        Some(Expr::all(tests, NOWHERE))
    }
}

fn fill(pattern: &Pattern, slots: &mut dyn Iterator<Item = Expr>) -> Option<Expr> {
    match pattern {
        Pattern::Constant(value) => Some(Expr::literal(value.clone(), NOWHERE)),
        Pattern::Slot(_) => slots.next(),
        Pattern::Record(fields) => {
            let is_tuple = fields.iter().zip(1..).all(|((key, _), place)| *key == Value::Int(place));
            let mut operands = Vec::new();
            for (key, field) in fields {
                operands.extend((!is_tuple).then(|| Expr::literal(key.clone(), NOWHERE)));
                operands.push(fill(field, slots)?);
            }
            let is_record = fields.iter().all(|(key, _)| matches!(key, Value::Str(_)));
            (is_tuple || is_record).then(|| Expr::op(if is_tuple { Op::Tuple } else { Op::Record }, operands, NOWHERE))
        }
    }
}
