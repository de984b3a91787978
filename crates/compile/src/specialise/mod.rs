//! Turns expressions into terms for one instance: inlines definitions, folds constants, unrolls small quantifiers.

mod binders;
mod calls;
mod enabled;
mod library;
mod scope;

use std::rc::Rc;

use hashbrown::HashMap;
use throng_eval::{At, Instance, Operand};
use throng_model::{DefinitionId, Expr, Kind, Native, Op, Update};

use self::scope::{Meaning, Scope};
use crate::constants::evaluate;
use crate::terms::{Head, Local, Operands, Side, Term, Terms};
use crate::values::{Handle, Items, Lazy, Primitive};

/// How many expressions one root may expand to. What lies beyond is left to the reference evaluator.
const FUEL: u32 = 1 << 20;
const DEEPEST_NESTING: u32 = 4000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Mode {
    /// The state that a plain variable is read from.
    side: Side,
    /// Whether the expression is a part of an action that generates steps.
    acts: bool,
}

impl Mode {
    fn value(self) -> Mode {
        Mode { acts: false, ..self }
    }
}

pub struct Specialiser<'a> {
    instance: &'a Instance,
    terms: &'a mut Terms,
    root: Rc<Scope<'a>>,
    constants: HashMap<DefinitionId, Option<Term>>,
    definitions: HashMap<(DefinitionId, Side), Term>,
    enabled: HashMap<(DefinitionId, Side), enabled::Copies>,
    recursion: calls::Recursions<'a>,
    /// How many copies of the present expression unrolling makes.
    copies: usize,
    effects: u32,
    nesting: u32,
    fuel: u32,
}

impl<'a> Specialiser<'a> {
    pub fn new(instance: &'a Instance, terms: &'a mut Terms) -> Self {
        Specialiser {
            instance,
            terms,
            root: Rc::default(),
            constants: HashMap::new(),
            definitions: HashMap::new(),
            enabled: HashMap::new(),
            recursion: calls::Recursions::default(),
            copies: 1,
            effects: 0,
            nesting: 0,
            fuel: 0,
        }
    }

    /// The initial condition, as an action that reads no current state.
    pub fn initial(&mut self, expr: &'a Expr) -> Term {
        self.root(expr, Mode { side: Side::Next, acts: true })
    }

    pub fn action(&mut self, expr: &'a Expr) -> Term {
        self.root(expr, Mode { side: Side::Current, acts: true })
    }

    pub fn function_of_states(&mut self, expr: &'a Expr) -> Term {
        let term = self.root(expr, Mode { side: Side::Current, acts: false });
        self.terms.settled(term)
    }

    /// Whether a constant formula is true. It has had no effect unless it is.
    pub fn is_true(&mut self, expr: &'a Expr) -> bool {
        let term = self.function_of_states(expr);
        let term = match self.terms.parts(term) {
            (Head::Primitive(Primitive::Settle), inner) => inner[0],
            _ => term,
        };
        // Printing a value that is hard to compute is what many assumptions are for.
        let (Head::Native { native: Native::PrintT, .. }, &[shown]) =
            (self.terms.head(term), self.terms.operands(term))
        else {
            return evaluate(self.terms, term) == Some(Handle::TRUE);
        };
        evaluate(self.terms, shown).is_some_and(|shown| {
            let operands = &mut [Operand::Value(self.terms.operations.value(shown))];
            self.instance.native(Native::PrintT, operands, At::default()).is_ok()
        })
    }

    fn root(&mut self, expr: &'a Expr, mode: Mode) -> Term {
        self.fuel = FUEL;
        self.term(expr, &self.root.clone(), mode)
    }

    fn term(&mut self, expr: &'a Expr, scope: &Rc<Scope<'a>>, mode: Mode) -> Term {
        if self.fuel == 0 || self.nesting >= DEEPEST_NESTING {
            return Term::FAIL;
        }
        self.fuel -= 1;
        self.nesting += 1;
        let term = crate::with_stack(|| self.translate(expr, scope, mode));
        self.nesting -= 1;
        term.unwrap_or(Term::FAIL)
    }

    /// A value in the form in which it is stored and compared.
    fn settled(&mut self, expr: &'a Expr, scope: &Rc<Scope<'a>>, mode: Mode) -> Term {
        let term = self.term(expr, scope, mode.value());
        self.terms.settled(term)
    }

    fn translate(&mut self, expr: &'a Expr, scope: &Rc<Scope<'a>>, mode: Mode) -> Option<Term> {
        let is_current = mode.side == Side::Current;
        Some(match &expr.kind {
            Kind::Literal(value) => self.literal(value)?,
            Kind::Parameter(parameter) => self.literal(&self.instance.parameter(*parameter).ok()?)?,
            Kind::Variable(variable) => self.terms.local(Local::Variable(*variable, mode.side)),
            Kind::Local(local, arguments) => self.local(*local, arguments, scope, mode)?,
            Kind::Call(definition, arguments) => self.call(*definition, arguments, scope, mode)?,
            Kind::Let(values, body) => self.term(body, &scope.with_definitions(values), mode),
            Kind::Op(op, operands) => self.operator(*op, operands, scope, mode)?,
            Kind::Native(native, operands) => self.native(*native, operands, scope, mode.value())?,
            Kind::And(all) => self.junction(Head::And, all, scope, mode),
            Kind::Or(all) => self.junction(if mode.acts { Head::Branch } else { Head::Or }, all, scope, mode),
            Kind::Implies(premise, conclusion) => {
                self.cases([(premise, conclusion)], Err(Term::TRUE), scope, mode, true)
            }
            Kind::If(condition, then, otherwise) => self.cases([(condition, then)], Ok(otherwise), scope, mode, false),
            Kind::Case(arms, default) => {
                self.cases(arms.iter().map(|(a, b)| (a, b)), default.as_ref().ok_or(Term::FAIL), scope, mode, false)
            }
            Kind::Bind(binder, bounds, body) => self.binder(*binder, bounds, body, scope, mode)?,
            Kind::RecursiveFunction(name, bounds, body) => {
                self.function(bounds, body, &scope.with_function(*name, expr), mode.value())?
            }
            Kind::Except(function, updates) => {
                let start = self.settled(function, scope, mode);
                updates.iter().fold(start, |function, update| self.updated(function, &update.path, update, scope, mode))
            }
            Kind::Prime(inner) if is_current => self.term(inner, scope, Mode { side: Side::Next, acts: false }),
            Kind::Unchanged(inner) if is_current => self.unchanged(inner, scope, mode),
            Kind::Enabled(action) => self.enabled(action, scope, mode.side)?,
            Kind::Compose(first, second) if is_current => {
                let parts = [first, second].map(|action| self.term(action, scope, Mode { acts: true, ..mode }));
                self.terms.make(Head::Compose, &parts)
            }
            Kind::StepOrStutter(action, subscript) if is_current => {
                let parts = [self.term(action, scope, mode), self.unchanged(subscript, scope, mode)];
                self.terms.make(if mode.acts { Head::Branch } else { Head::Or }, &parts)
            }
            Kind::ChangingStep(action, subscript) if is_current => {
                let (action, same) = (self.term(action, scope, mode), self.unchanged(subscript, scope, mode.value()));
                let changed = self.terms.op(Op::Not, &[same]);
                self.terms.make(Head::And, &[action, changed])
            }
            Kind::Action(action, _, body) => {
                let body = self.term(body, scope, mode);
                if mode.acts { self.terms.make(Head::Mark(*action), &[body]) } else { body }
            }
            _ => return None,
        })
    }

    fn literal(&mut self, value: &throng_model::Value) -> Option<Term> {
        self.terms.operations.handle(value).map(|value| self.terms.constant(value))
    }

    fn junction(&mut self, head: Head, all: &'a [Expr], scope: &Rc<Scope<'a>>, mode: Mode) -> Term {
        let mut parts = Operands::new();
        for expr in all {
            parts.push(self.term(expr, scope, mode));
            if matches!((head, parts[parts.len() - 1]), (Head::And, Term::FALSE) | (Head::Or, Term::TRUE)) {
                break;
            }
        }
        self.terms.make(head, &parts)
    }

    /// The first arm whose condition holds. Arms that a constant rules out are not expanded.
    fn cases(
        &mut self,
        arms: impl IntoIterator<Item = (&'a Expr, &'a Expr)>,
        mut default: Result<&'a Expr, Term>,
        scope: &Rc<Scope<'a>>,
        mode: Mode,
        must_be_boolean: bool,
    ) -> Term {
        let mut open = Vec::new();
        for (condition, result) in arms {
            let condition = self.term(condition, scope, mode.value());
            if condition != Term::FALSE {
                let result = self.term(result, scope, mode);
                open.push((condition, if must_be_boolean { self.terms.make(Head::And, &[result]) } else { result }));
            }
            if condition == Term::TRUE {
                default = Err(Term::FAIL);
                break;
            }
        }
        let default = default.map_or_else(|term| term, |expr| self.term(expr, scope, mode));
        open.into_iter()
            .rfold(default, |rest, (condition, result)| self.terms.make(Head::If, &[condition, result, rest]))
    }

    fn operator(&mut self, op: Op, operands: &'a [Expr], scope: &Rc<Scope<'a>>, mode: Mode) -> Option<Term> {
        if let (Op::Apply, [function, key]) = (op, operands)
            && let Some(point) = self.point(function, key, scope, mode)
        {
            return Some(point);
        }
        if let (Op::BigUnion, [sets]) = (op, operands)
            && let Some(union) = self.union_of(sets, scope, mode.value())
        {
            return Some(union);
        }
        let mut parts = Operands::new();
        for (at, operand) in operands.iter().enumerate() {
            let term = self.term(operand, scope, mode.value());
            parts.push(if may_stay_lazy(op, at) { term } else { self.terms.settled(term) });
        }
        let assigns = mode.acts
            && parts
                .first()
                .is_some_and(|&left| matches!(self.terms.head(left), Head::Local(Local::Variable(_, Side::Next))));
        Some(match op {
            Op::Equal if assigns => self.terms.make(Head::Assign, &parts),
            Op::In if assigns => self.terms.make(Head::AssignFrom, &parts),
            Op::SubsetEq if assigns => {
                let subsets = self.terms.primitive(Primitive::Lazy(Lazy::Subsets), &parts[1..]);
                self.terms.make(Head::AssignFrom, &[parts[0], subsets])
            }
            Op::Tuple => self.terms.tuple(&parts),
            Op::Record => self.record(&parts)?,
            Op::Records | Op::Product => {
                let factors = if op == Op::Records { self.record(&parts)? } else { self.terms.tuple(&parts) };
                self.terms.primitive(Primitive::Lazy(Lazy::Product), &[factors])
            }
            Op::Subsets => self.terms.primitive(Primitive::Lazy(Lazy::Subsets), &parts),
            Op::Sequences => self.terms.primitive(Primitive::Lazy(Lazy::Sequences), &parts),
            Op::Functions => self.terms.primitive(Primitive::Lazy(Lazy::Functions), &parts),
            _ => self.terms.op(op, &parts),
        })
    }

    /// `fields` alternates between names and values.
    fn record(&mut self, fields: &[Term]) -> Option<Term> {
        let field = |&[name, value]: &[Term; 2]| Some((self.terms.as_constant(name)?, value));
        let fields: Vec<(Handle, Term)> = fields.as_chunks().0.iter().map(field).collect::<Option<_>>()?;
        let operations = &self.terms.operations;
        let domain = operations.set(&mut fields.iter().map(|field| field.0).collect::<Items>())?;
        let mut cells: Operands = fields.iter().map(|_| Term::FAIL).collect();
        for &(name, value) in &fields {
            cells[operations.position_in(domain, name)?] = value;
        }
        // A repeated name leaves a cell unfilled, and effects must keep the order of the text.
        let effects: Operands =
            fields.iter().map(|field| field.1).filter(|&v| self.terms.facts(v).has_effect).collect();
        let record = self.terms.primitive(Primitive::Table(domain), &cells);
        Some(self.terms.after(&effects, record))
    }

    fn updated(&mut self, old: Term, path: &'a [Expr], update: &'a Update, scope: &Rc<Scope<'a>>, mode: Mode) -> Term {
        let Some((key, rest)) = path.split_first() else {
            return self.settled(&update.value, &scope.with(scope.depth, [(update.old, Meaning::Value(old))]), mode);
        };
        let key = self.settled(key, scope, mode);
        let cell = self.terms.op(Op::Apply, &[old, key]);
        let new = self.updated(cell, rest, update, scope, mode);
        self.terms.make(Head::Update, &[old, key, new])
    }

    fn unchanged(&mut self, expr: &'a Expr, scope: &Rc<Scope<'a>>, mode: Mode) -> Term {
        let [next, current] =
            [Side::Next, Side::Current].map(|side| self.settled(expr, scope, Mode { side, acts: false }));
        if mode.acts { self.kept(next, current) } else { self.terms.op(Op::Equal, &[next, current]) }
    }

    /// `UNCHANGED` in an action assigns the variables that it finds through tuples.
    fn kept(&mut self, next: Term, current: Term) -> Term {
        match (self.terms.parts(next), self.terms.parts(current)) {
            ((Head::Local(Local::Variable(..)), _), _) => self.terms.make(Head::Assign, &[next, current]),
            ((table @ Head::Primitive(Primitive::Table(domain)), nexts), (other, currents))
                if table == other && self.terms.operations.indices(nexts.len()) == Some(domain) =>
            {
                let parts: Operands =
                    nexts.iter().zip(currents).map(|(&next, current)| self.kept(next, current)).collect();
                self.terms.make(Head::And, &parts)
            }
            _ => self.terms.op(Op::Equal, &[next, current]),
        }
    }
}

/// Whether the operand at this place is a set that need not be enumerated.
fn may_stay_lazy(op: Op, place: usize) -> bool {
    match op {
        Op::In | Op::SubsetEq => place == 1,
        Op::Union | Op::Intersection | Op::Difference | Op::Cardinality | Op::IsFiniteSet => true,
        Op::Subsets | Op::Sequences | Op::Functions | Op::Records | Op::Product => true,
        _ => false,
    }
}
