//! Builds the model's declarations, initial condition and property.

use std::collections::BTreeSet;

use throng_model::{
    Behaviour, Binder, Definition, Diagnostic, Expr, Kind, LocalId, Model, Name, Op, Parameter, Property, PropertyKind,
    Span, Type, Value, Variable, VariableId,
};

use crate::Options;
use crate::formula::{Atom, Formula, Time};
use crate::local::{LocalState, Machine};
use crate::resolve::{Outline, Placed, System};

const PROPERTY: &str = "safety";

pub struct Lowering<'a> {
    pub system: &'a System,
    pub machine: &'a Machine,
    pub model: &'a mut Model,
    parameters: Vec<Expr>,
    integers: Vec<Expr>,
    counters: Vec<Expr>,
    /// How many processes are in each local state.
    pub counts: Vec<Expr>,
}

pub fn sum(terms: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    // Balanced, so that a long sum is not deep.
    fn add(terms: &[Expr], span: Span) -> Expr {
        match terms {
            [] => Expr::int(0, span),
            [only] => only.clone(),
            _ => Expr::op(Op::Add, terms.chunks(terms.len().div_ceil(2)).map(|half| add(half, span)), span),
        }
    }
    add(&terms.into_iter().collect::<Vec<_>>(), span)
}

pub fn is_zero(count: Expr) -> Expr {
    count.binary(Op::Equal, Expr::int(0, Span::NONE))
}

pub fn lower(system: &System, machine: &Machine, options: &Options, model: &mut Model, messages: &mut Vec<Diagnostic>) {
    let (parameters, integers, counters, counts) = Default::default();
    let mut this = Lowering { system, machine, model, parameters, integers, counters, counts };
    this.declare();
    this.assume();
    let (init, next) = (this.initial(), this.step());
    this.model.behaviour = Some(Behaviour { init, next, fairness: Vec::new() });
    this.hint();
    this.model.search.alias = Some(this.alias());
    this.property(options, messages);
    messages.extend(options.set.iter().filter_map(|(name, value)| set(model, name, value).err().map(|error| *error)));
}

fn set(model: &mut Model, name: &str, value: &str) -> Result<(), Box<Diagnostic>> {
    let error = |message: String| Diagnostic::error("option", Span::NONE, format!("`--set {name}={value}`: {message}"));
    let Some(at) = model.parameters.iter().position(|parameter| parameter.name == name) else {
        let known = model.parameters.iter().map(|parameter| parameter.name.as_str());
        return Err(error(format!("`{name}` is not a parameter")).suggest(name, known).into());
    };
    let value = value.trim().parse().map_err(|_| error("the value must be an integer".into()))?;
    model.parameters[at].value = Some(Expr::int(value, Span::NONE));
    Ok(())
}

impl Lowering<'_> {
    fn declare(&mut self) {
        for Name { name, span } in self.system.parameters.iter().cloned() {
            let id = self.model.add_parameter(Parameter { name, span, declared: Some(Type::Int), value: None });
            self.parameters.push(Expr::new(Kind::Parameter(id), span));
        }
        let mut variable = |name, span, declared| {
            Expr::new(Kind::Variable(self.model.add_variable(Variable { name, span, declared: Some(declared) })), span)
        };
        self.integers =
            self.system.integers.iter().map(|one| variable(one.name.clone(), one.span, Type::Int)).collect();
        let size = &self.parameters[self.system.size];
        let count = |state| {
            let name = format!("#[{}]", describe(self.system, state));
            variable(name, Span::NONE, Type::Range(Expr::int(0, Span::NONE), size.clone()))
        };
        self.counts = self.machine.states.iter().map(count).collect();
        for (at, (Name { name, span }, _)) in self.system.counters.iter().cloned().enumerate() {
            let counted = self.machine.states.iter().zip(&self.counts).filter(|(state, _)| state.counted[at]);
            let body = sum(counted.map(|(_, count)| count.clone()), span);
            let id = self.model.add_definition(Definition { name, span, parameters: Vec::new(), body });
            self.counters.push(Expr::new(Kind::Call(id, Vec::new()), span));
        }
    }

    pub fn variables(&self) -> Vec<VariableId> {
        (0..self.model.variables.len() as u32).map(VariableId).collect()
    }

    pub fn local(&mut self, name: &str, span: Span) -> LocalId {
        self.model.add_local(Name { name: name.into(), span })
    }

    pub fn expr(&self, formula: &Formula, span: Span) -> Expr {
        let at = |now: &Expr, time| if time == Time::Next { now.clone().primed() } else { now.clone() };
        let mut atom = |atom: &Atom| match *atom {
            Atom::Parameter(index) => self.parameters[index].clone(),
            Atom::Integer(index, time) => at(&self.integers[index], time),
            Atom::Counter(index, time) => at(&self.counters[index], time),
            Atom::Fresh(_) | Atom::Cell(..) => unreachable!("the local machine has removed the arrays"),
        };
        formula.expr(&mut atom, span)
    }

    fn outlined(&self, outline: &Outline) -> Expr {
        let each = |parts: &[Outline]| parts.iter().map(|part| self.outlined(part)).collect();
        match outline {
            Outline::Part((formula, span)) => self.expr(formula, *span),
            Outline::All(parts, span) => Expr::new(Kind::And(each(parts)), *span),
            Outline::Any(parts, span) => Expr::new(Kind::Or(each(parts)), *span),
        }
    }

    fn assume(&mut self) {
        let size = self.parameters[self.system.size].clone();
        let expr = Expr::op(Op::GreaterEqual, [size.clone(), Expr::int(1, size.span)], size.span);
        self.model.assumptions.push(throng_model::Formula { name: "N >= 1".into(), expr });
        for (formula, span) in self.system.assertion.iter().filter(|part| is_constant(part)) {
            let name = self.model.sources.text(*span).into();
            self.model.assumptions.push(throng_model::Formula { name, expr: self.expr(formula, *span) });
        }
    }

    /// What the assertion says of a state.
    pub fn assertion(&self) -> Vec<Expr> {
        let about_states = self.system.assertion.iter().filter(|part| !is_constant(part));
        about_states.map(|(formula, span)| self.expr(formula, *span)).collect()
    }

    /// Two facts that every step keeps, and that nearly every proof needs.
    fn hint(&mut self) {
        let everybody =
            self.parameters[self.system.size].clone().binary(Op::Equal, sum(self.counts.clone(), Span::NONE));
        for (name, expr) in [("census", everybody), ("assertion", Expr::all(self.assertion(), Span::NONE))] {
            self.model.hints.push(throng_model::Formula { name: name.into(), expr });
        }
    }

    fn initial(&self) -> Expr {
        let (formula, span) = &self.system.initial;
        let states = || self.machine.states.iter().zip(&self.counts);
        let allowed = |(state, count): (&LocalState, &Expr)| match &state.initial {
            condition if *condition == Formula::TRUE => Expr::bool(true, *span),
            condition => Expr::any([is_zero(count.clone()), self.expr(condition, *span)], *span),
        };
        let starts = states().filter(|(state, _)| state.initial != Formula::FALSE).map(|(_, count)| count.clone());
        let everybody = self.parameters[self.system.size].clone().binary(Op::Equal, sum(starts, *span));
        let global = self.expr(&formula.keeping(|part| !part.mentions(&Atom::is_cell)), *span);
        let body = Expr::all(states().map(allowed).chain([everybody, global]).chain(self.assertion()), *span);
        Expr::new(Kind::Relation(self.variables(), body), *span)
    }

    fn property(&mut self, options: &Options, messages: &mut Vec<Diagnostic>) {
        for name in options.properties.iter().filter(|&name| name != PROPERTY) {
            let error = Diagnostic::error("option", Span::NONE, format!("there is no property `{name}`"));
            messages.push(error.help(format!("an ArcaSim model has one property, `{PROPERTY}`")));
        }
        let Some(bad) = self.system.bad.as_ref().map(|bad| self.outlined(bad)) else {
            let message = "there is no property: `UNSAFE_CONDITION` is empty";
            return messages.push(Diagnostic::warning("no-property", Span::NONE, message));
        };
        let expr = Expr::op(Op::Not, [bad.clone()], bad.span);
        self.model.properties.push(Property { name: PROPERTY.into(), kind: PropertyKind::Invariant, expr });
    }

    /// A trace shows the declared names, and the local states that some process is in.
    fn alias(&mut self) -> Expr {
        let span = Span::NONE;
        let declared = self.system.integers.iter().chain(self.system.counters.iter().map(|counter| &counter.0));
        let mut names: Vec<_> = declared.map(|one| one.name.clone()).collect();
        let mut field = String::from("processes");
        while names.contains(&field) {
            field.push('_');
        }
        names.push(field);
        let mut record = |names: Vec<String>, values: Vec<Expr>| {
            let names = names.iter().map(|name| Expr::literal(Value::Str(self.model.symbols.intern(name)), span));
            Expr::op(Op::Record, names.zip(values).flat_map(<[Expr; 2]>::from), span)
        };
        let descriptions = self.machine.states.iter().map(|state| describe(self.system, state)).collect();
        let census = record(descriptions, self.counts.clone());
        let count = |state| census.clone().binary(Op::Apply, Expr::local(state, span));
        let (each, kept) = (LocalId(self.model.locals.len() as u32), LocalId(self.model.locals.len() as u32 + 1));
        let all = Expr::op(Op::Domain, [census.clone()], span);
        let occupied = Expr::bind(Binder::Filter, each, all, is_zero(count(each)).negated(), span);
        let processes = Expr::bind(Binder::Function, kept, occupied, count(kept), span);
        let alias = record(names, self.integers.iter().chain(&self.counters).cloned().chain([processes]).collect());
        self.model.locals.extend([(); 2].map(|()| Name { name: "state".into(), span }));
        alias
    }
}

fn is_constant((formula, _): &Placed) -> bool {
    !formula.mentions(&|atom| !matches!(atom, Atom::Parameter(_)))
}

/// `W=1 DE=0,2`: the values that a process in this state may have.
fn describe(system: &System, state: &LocalState) -> String {
    let values = |members: &[Vec<i64>], array: usize| members.iter().map(|cells| cells[array]).collect::<BTreeSet<_>>();
    let product = |members: &[Vec<i64>]| {
        let one = |(array, (name, _)): (usize, &(Name, i64))| {
            let listed: Vec<_> = values(members, array).iter().map(i64::to_string).collect();
            format!("{}={}", name.name, listed.join(","))
        };
        system.arrays.iter().enumerate().map(one).collect::<Vec<_>>().join(" ")
    };
    let sizes = (0..system.arrays.len()).map(|array| values(&state.members, array).len());
    if sizes.fold(1, usize::saturating_mul) == state.members.len() {
        product(&state.members)
    } else {
        state.members.chunks(1).map(product).collect::<Vec<_>>().join(" or ")
    }
}
