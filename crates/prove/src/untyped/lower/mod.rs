//! From a model without declared types to a typed system, by evaluating it on symbolic values.
//!
//! The shapes of the variables grow until they hold whatever the initial condition and the steps assign. Whatever
//! could go wrong in an evaluation, or does not fit a shape, becomes a fault that the proof has to rule out.

mod action;
mod binders;
mod described;
mod domains;
mod expression;
mod fairness;
mod functions;
mod hints;
mod layout;
mod monitor;
mod parameters;
mod scalars;
mod scope;
mod sets;
mod shape;
mod story;
mod symbolic;

use hashbrown::HashMap;
use throng_model::{Control, DefinitionId, Model, ParameterId, Span, VariableId};

pub use layout::{Case, Layout, Leaf};
pub use parameters::{Freedom, freedoms};
pub use scope::Probe;
pub use shape::Pattern;
pub use symbolic::{Entry, Form, Part, Set, Symbolic};

use self::action::Branch;
use self::scope::Known;
use self::shape::Shape;
use super::problem::{Domain, DutyKind, Root, RootName, Rules, Translation};
use super::terms::{Names, some};
use crate::Stop;
use crate::logic::{Logic, Sort, Symbol, Term, Var};

/// A shape that still grows after this many passes grows for ever.
const PASSES: usize = 40;
/// The most ranges that become sorts. Each doubles the cases of which are empty.
const RANGES: usize = 4;

/// The model once for each choice of the ranges that are empty; first with none. With `narrow`, integers that mix with
/// the members of a range are taken to lie in it.
pub fn translate(model: &Model, narrow: bool, control: &Control) -> Result<(Logic, Vec<Translation>), Stop> {
    let mut lowering = Lowering::new(model, narrow, control);
    let mut translations = vec![lowering.translate()?];
    let (ranges, sets): (Vec<Domain>, Vec<Domain>) =
        lowering.domains.iter().cloned().partition(|it| it.bounds().is_some());
    if ranges.len() > RANGES {
        return Err(Stop::unsupported(Span::NONE, "so many different ranges with free bounds"));
    }
    lowering.sorts_are_final = true;
    for empty in 1..1 << ranges.len() {
        let chosen = |wanted| ranges.iter().enumerate().filter(move |(at, _)| empty >> at & 1 == wanted).map(|it| it.1);
        lowering.empty = chosen(1).filter_map(Domain::bounds).collect();
        lowering.domains = sets.iter().chain(chosen(0)).cloned().collect();
        translations.push(lowering.translate()?);
    }
    Ok((lowering.logic, translations))
}

#[derive(Clone, Debug)]
struct Fault {
    condition: Term,
    kind: DutyKind,
}

/// What one pass over the model has built.
#[derive(Default)]
struct Pass {
    axioms: Vec<Term>,
    rigid: Vec<Symbol>,
    roots: Vec<Root>,
    parameters: HashMap<ParameterId, Symbolic>,
    definitions: HashMap<DefinitionId, Known>,
    /// The function that stands for each `CHOOSE`, and the axioms of those that depend on the state.
    choices: HashMap<(Sort, Term), Symbol>,
    choice_axioms: Vec<(Symbol, Term)>,
    faults: Vec<Fault>,
    layouts: Vec<Layout>,
    /// Empty while there is no current state, and then variables without a prime are the ones to assign.
    current: Vec<Symbolic>,
}

struct Lowering<'a> {
    model: &'a Model,
    control: &'a Control,
    logic: Logic,
    names: Names,
    narrow: bool,
    freedoms: Vec<Freedom>,
    numbers: HashMap<ParameterId, Symbol>,
    finite: Symbol,
    domains: Vec<Domain>,
    /// The bounds of the ranges that are taken to be empty.
    empty: Vec<(Term, Term)>,
    sorts_are_final: bool,
    /// Set when the sorts have changed, which spoils the pass.
    sorts_changed: bool,
    pass: Pass,
    /// The next state, as far as it is known.
    assigned: Vec<Option<Symbolic>>,
    primed: bool,
    /// Counts the uses of `assigned`, to tell which results may be cached.
    assigned_reads: u64,
    span: Span,
    depth: usize,
    effort: u64,
}

impl<'a> Lowering<'a> {
    fn new(model: &'a Model, narrow: bool, control: &'a Control) -> Lowering<'a> {
        let mut logic = Logic::default();
        Lowering {
            model,
            control,
            finite: logic.rigid_symbol("finite", &[], Sort::Bool),
            logic,
            names: Names::default(),
            narrow,
            freedoms: freedoms(model),
            numbers: HashMap::new(),
            domains: Vec::new(),
            empty: Vec::new(),
            sorts_are_final: false,
            sorts_changed: false,
            pass: Pass::default(),
            assigned: Vec::new(),
            primed: false,
            assigned_reads: 0,
            span: Span::NONE,
            depth: 0,
            effort: 0,
        }
    }

    fn translate(&mut self) -> Result<Translation, Stop> {
        let blank = vec![Shape::default(); self.model.variables.len()];
        let (mut shapes, mut growing) = (blank.clone(), None);
        for _ in 0..PASSES {
            (self.pass, self.effort) = (Pass::default(), 0);
            let before = shapes.clone();
            let result = self.attempt(&mut shapes);
            if std::mem::take(&mut self.sorts_changed) {
                shapes = blank.clone();
            } else if let Some(translation) = result? {
                return Ok(translation);
            }
            growing = shapes.iter().zip(&before).position(|(now, before)| now != before).or(growing);
        }
        let variable = growing.map(|at| &self.model.variables[at]);
        let (span, name) = variable.map_or((Span::NONE, "a variable"), |variable| (variable.span, &variable.name));
        Err(Stop::unsupported(span, &format!("values that nest or grow without bound, as in `{name}`")))
    }

    /// One pass; `None` if a shape grew.
    fn attempt(&mut self, shapes: &mut [Shape]) -> Result<Option<Translation>, Stop> {
        let parameters = self.constants()?;
        let (mut init, mut steps) = (Vec::new(), Vec::new());
        if let Some(behaviour) = &self.model.behaviour {
            init = self.branches(&behaviour.init, &None)?;
            if self.widen(shapes, &init)? {
                return Ok(None);
            }
            self.lay_out_variables(shapes)?;
            if !init.is_empty() {
                steps = self.branches(&behaviour.next, &None)?;
            }
            if self.widen(shapes, &steps)? {
                return Ok(None);
            }
        }
        let (init_steps, next_steps) = (self.transitions(&init, "Init")?, self.transitions(&steps, "Next")?);
        let (properties, machine_closed) = self.problems(&init_steps, &next_steps, &[init, steps].concat())?;
        let rules = self.rules(init_steps, next_steps);
        Ok(Some(Translation { rules, variables: self.pass.current.clone(), parameters, properties, machine_closed }))
    }

    /// Makes room for what the branches assign, and tells whether that was needed.
    fn widen(&mut self, shapes: &mut [Shape], branches: &[Branch]) -> Result<bool, Stop> {
        let mut grew = false;
        for (at, shape) in shapes.iter_mut().enumerate() {
            let before = shape.clone();
            for value in branches.iter().filter_map(|branch| branch.assigned[at].as_ref()) {
                if !self.pass.current.get(at).is_some_and(|current| current.is(value)) {
                    shape.join(self.shape_of(value)?);
                }
            }
            self.settle(shape, self.narrow);
            grew |= *shape != before;
        }
        Ok(grew)
    }

    fn lay_out_variables(&mut self, shapes: &[Shape]) -> Result<(), Stop> {
        for (at, (variable, shape)) in self.model.variables.iter().zip(shapes).enumerate() {
            self.span = variable.span;
            let layout = self.lay_out(shape, &variable.name, &[], Logic::state_symbol)?;
            self.pass.current.push(layout.read(&mut self.logic, &[]));
            self.pass.layouts.push(layout.clone());
            self.pass.roots.push(Root { name: RootName::Variable(VariableId(at as u32)), layout });
        }
        Ok(())
    }

    fn rules(&mut self, init: Vec<crate::Transition>, steps: Vec<crate::Transition>) -> Rules {
        let state = self.pass.layouts.iter().flat_map(Layout::symbols).collect();
        let (domains, axioms) = (self.domains.clone(), self.pass.axioms.clone());
        Rules {
            domains,
            axioms,
            finite: self.finite,
            rigid: self.rigid(),
            state,
            init: init.into(),
            steps: steps.into(),
        }
    }

    fn rigid(&self) -> Vec<Symbol> {
        let numberings = self.domains.iter().filter_map(|domain| domain.numbering);
        let of_sorts = numberings.flat_map(|it| [it.number, it.member]).chain(self.domains.iter().map(|it| it.filler));
        self.pass.rigid.iter().copied().chain(of_sorts).chain([self.finite]).collect()
    }

    fn unsupported(&self, what: &str) -> Stop {
        Stop::unsupported(self.span, what)
    }

    /// The evaluation fails here unless `condition` holds.
    fn require(&mut self, condition: Term, complaint: &'static str) {
        let condition = self.logic.not(condition);
        self.add_fault(Fault { condition, kind: DutyKind::Fault(self.span, complaint) });
    }

    fn misfit(&mut self, condition: Term) {
        self.add_fault(Fault { condition, kind: DutyKind::Misfit(self.span) });
    }

    fn add_fault(&mut self, fault: Fault) {
        if fault.condition != Term::FALSE {
            self.pass.faults.push(fault);
        }
    }

    /// Runs an evaluation that only happens for the values of `vars` that satisfy `guard`.
    fn within<T>(
        &mut self,
        vars: &[Var],
        guard: Term,
        run: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let (result, faults) = self.apart(run)?;
        for fault in faults {
            let condition = self.logic.and([guard, fault.condition]);
            let condition = some(&mut self.logic, vars, condition);
            self.add_fault(Fault { condition, ..fault });
        }
        Ok(result)
    }

    /// Runs an evaluation and takes its faults, one of each kind.
    fn apart<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<(T, Vec<Fault>), Stop> {
        let earlier = self.pass.faults.len();
        let result = run(self);
        let mut faults: Vec<Fault> = Vec::new();
        for fault in self.pass.faults.split_off(earlier) {
            match faults.iter_mut().find(|known| known.kind == fault.kind) {
                Some(known) => known.condition = self.logic.or([known.condition, fault.condition]),
                None => faults.push(fault),
            }
        }
        Ok((result?, faults))
    }
}
