//! Temporal properties, checked on the stored graph.
//!
//! The negation of a property is split into goals. For each, an automaton follows what is not plain fairness, and a
//! counterexample is a way through its product with the graph to a fair cycle. Most goals are ruled out by `sweep`; for the
//! others, `hunt` builds the product and finds the way.

mod automaton;
mod behaviour;
mod components;
mod formula;
mod gauge;
mod goal;
mod hunt;
mod labels;
mod network;
mod sweep;
mod translate;

use std::sync::atomic::{AtomicUsize, Ordering};

use automaton::Automaton;
pub use behaviour::Behaviour;
use components::Quest;
use formula::{Ltl, TRUE};
use goal::{Condition, Goal};
use hunt::{BadPrefix, FairStates, Lasso, fair_states, hunt};
use labels::{Labels, Reader};
use parking_lot::Mutex;
use rayon::prelude::*;
use sweep::{Suspects, WORTH_SHARING};
use throng_compile::{Machine, Worker};
use throng_eval::Instance;
use throng_model::{Control, Diagnostic, Model, Span, Unfinished};
use translate::{Atom, FairAction, Meaning};
pub use translate::{DEEPEST, Translator};

use crate::incident::Halt;
use crate::search::Budget;
use crate::store::{Graph, Spill, Store};
use crate::syntax::Scoped;

/// The part of a property that is neither an invariant nor a rule for each step.
pub struct Requirement {
    pub property: usize,
    negation: Ltl,
    goals: Vec<Goal>,
}

pub struct Liveness {
    atoms: Vec<Atom>,
    /// The temporal conjuncts of the specification, whole and split.
    specification: Ltl,
    assumed: Goal,
    fair_actions: Vec<FairAction>,
    /// Whether the text shows that each finite run extends to a behaviour of the specification.
    is_machine_closed: bool,
    pub requirements: Vec<Requirement>,
}

#[derive(Default)]
pub struct Findings {
    /// With the index of the property.
    pub counterexamples: Vec<(usize, Behaviour)>,
    /// What ended the work after those, and at which property.
    pub halt: Option<Halt>,
    pub halted_at: Option<usize>,
    /// No behaviour satisfies the specification.
    pub is_vacuous: bool,
}

/// Where to look.
#[derive(Clone, Copy)]
pub struct Explored<'a> {
    pub store: &'a Store,
    pub graph: &'a Graph,
    pub machine: &'a Machine,
    pub budget: &'a Budget,
}

impl<'a> Explored<'a> {
    fn arrays(self) -> impl Iterator<Item = &'a dyn Spill> {
        self.store.arrays().chain(self.graph.arrays())
    }

    /// What is in memory of the store and the graph.
    fn bytes(self) -> u64 {
        self.store.seen_bytes(0) + self.arrays().map(Spill::bytes).sum::<u64>()
    }
}

/// What to look for.
pub struct Request<'a> {
    pub instance: &'a Instance,
    pub control: &'a Control,
    /// For each property, whether it is already known to be violated.
    pub settled: &'a [bool],

    /// If not, only what a machine-closed specification makes cheap: the goals that a finite run meets.
    pub wants_loops: bool,
    /// A longer bad prefix is ignored, since one through the states not yet expanded might be shorter.
    pub longest_prefix: usize,
    pub needs_level: bool,
}

pub fn is_constrained(model: &Model) -> bool {
    !model.search.constraints.is_empty() || !model.search.action_constraints.is_empty()
}

impl Liveness {
    pub fn new(
        model: &Model,
        behaviour: &throng_model::Behaviour,
        formulas: &[(usize, Scoped)],
        translator: &mut Translator,
    ) -> Result<Liveness, Diagnostic> {
        let conjoin = |formulas: &mut dyn Iterator<Item = Scoped>, translator: &mut Translator| {
            formulas.map(|formula| translator.translate(&formula)).collect::<Result<Vec<_>, _>>().map(Ltl::all)
        };
        let specification = conjoin(&mut behaviour.fairness.iter().map(Scoped::new), translator)?;
        let fair_actions = std::mem::take(&mut translator.fair_actions);
        let is_harmless = |part: Ltl| fair_actions.iter().any(|action| action.is_subaction && action.formula == part);
        let is_machine_closed = specification == TRUE
            || (!is_constrained(model) && specification.clone().operands_of(true).into_iter().all(is_harmless));

        let mut requirements = Vec::new();
        for parts in formulas.chunk_by(|a, b| a.0 == b.0) {
            let negation = conjoin(&mut parts.iter().map(|part| part.1.clone()), translator)?.negated();
            requirements.push(Requirement {
                property: parts[0].0,
                goals: Goal::alternatives(negation.clone()),
                negation,
            });
        }
        let (atoms, assumed) = (std::mem::take(&mut translator.atoms), Goal::of(specification.clone()));
        Ok(Liveness { atoms, specification, assumed, fair_actions, is_machine_closed, requirements })
    }

    /// Whether an atom must see the state at the end of an edge.
    pub fn reads_steps(&self) -> bool {
        self.atoms.iter().any(|atom| matches!(atom.meaning, Meaning::Step { .. }))
    }

    /// With [`Liveness::conditions`], it accepts the behaviours of the specification that meet the goal.
    fn automaton(&self, goal: &Goal) -> Automaton {
        Automaton::new(&self.assumed.rest, &goal.rest)
    }

    fn conditions(&self, goal: &Goal) -> Vec<Condition> {
        [&goal.conditions[..], &self.assumed.conditions].concat()
    }

    /// Looks for counterexamples among the states expanded so far.
    pub fn check(&self, explored: Explored, workers: &mut [&mut Worker], request: &Request) -> Findings {
        if !request.wants_loops && !self.is_machine_closed {
            return Findings::default();
        }
        let is_wanted = |goal: &&Goal| request.wants_loops || (goal.has_prefixes() && goal.rest.is_guarantee());
        let labels = Labels::new(&self.atoms, explored, request.control, request.needs_level);
        let open: Vec<_> =
            self.requirements.iter().filter(|required| request.settled.get(required.property) != Some(&true)).collect();
        let mut goals: Vec<_> = open.iter().flat_map(|required| &required.goals).filter(is_wanted).collect();
        let any_behaviour = Goal::of(TRUE);
        goals.extend((is_constrained(request.instance.model()) && self.assumed.rest != TRUE).then_some(&any_behaviour));
        let mut readers: Vec<_> = workers.iter_mut().map(|worker| Reader::new(&labels, worker)).collect();
        let mut results = self.hunt_all(&goals, &mut readers).into_iter();

        let (mut findings, reader) = (Findings::default(), &mut readers[0]);
        for requirement in open {
            let results = results.by_ref().take(requirement.goals.iter().filter(is_wanted).count()).collect();
            match self.best(requirement, results, request, reader) {
                Ok(found) => findings.counterexamples.extend(found.map(|found| (requirement.property, found))),
                Err(halt) => return Findings { halt: Some(halt), halted_at: Some(requirement.property), ..findings },
            }
        }
        let is_vacuous = matches!(results.next(), Some(Ok(None)))
            || (!self.is_machine_closed
                && fair_states(self, Quest::Any, reader).is_ok_and(|fair| fair.first().is_none()));
        Findings { is_vacuous, ..findings }
    }

    /// Each thread takes whole goals, but on a wide graph the first few are swept by all together.
    fn hunt_all(&self, goals: &[&Goal], readers: &mut [Reader]) -> Vec<Result<Option<Lasso>, Halt>> {
        let store = readers[0].labels.store;
        let is_wide = store.len() as usize > store.level_ends.len() * WORTH_SHARING;
        let together = if is_wide { goals.len().min(2 * readers.len()) } else { 0 };
        let swept: Vec<_> =
            goals[..together].iter().map(|goal| Mutex::new(Suspects::of(self, goal, readers))).collect();

        let (next, fair_states) = (AtomicUsize::new(0), FairStates::default());
        let settle = |index: usize, reader: &mut Reader| {
            let suspects = match swept.get(index) {
                Some(suspects) => suspects.lock().take(),
                None => Suspects::of(self, goals[index], std::slice::from_mut(reader)),
            };
            let is_ruled_out = suspects.is_some_and(|suspects| suspects.are_harmless(reader));
            let may_repeat = !reader.labels.needs_level && store.len() < 1 << 16;
            let mut hunt = || hunt(self, goals[index], &fair_states, reader);
            debug_assert!(
                !(is_ruled_out && may_repeat && matches!(hunt(), Ok(Some(_)))),
                "the sweep has missed a lasso"
            );
            (index, if is_ruled_out { Ok(None) } else { hunt() })
        };
        let work = |reader: &mut Reader| {
            let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            claimed.take_while(|&index| index < goals.len()).map(|index| settle(index, reader)).collect::<Vec<_>>()
        };
        let mut results: Vec<_> = readers.par_iter_mut().take(goals.len()).flat_map_iter(work).collect();
        results.sort_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }

    /// The shortest counterexample, where a finite one beats any loop.
    fn best(
        &self,
        requirement: &Requirement,
        results: Vec<Result<Option<Lasso>, Halt>>,
        &Request { instance, longest_prefix, .. }: &Request,
        reader: &mut Reader,
    ) -> Result<Option<Behaviour>, Halt> {
        let lassos = results.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
        let lassos = lassos.filter(|lasso| lasso.bad_prefix.is_none_or(|prefix| prefix.length() <= longest_prefix));
        let length = |lasso: &Lasso| (lasso.bad_prefix.map_or(usize::MAX, BadPrefix::length), lasso.steps.len());
        let Some(lasso) = lassos.min_by_key(length) else { return Ok(None) };
        let view = instance.model().search.view.as_ref();
        let behaviour = Behaviour::of(&lasso, view.is_some(), reader)?;
        if let Some(confirmed) = behaviour.and_then(|found| found.confirmed(instance, self, requirement)) {
            return Ok(Some(confirmed));
        }
        let name = &instance.model().properties[requirement.property].name;
        let message = format!("the search found a counterexample to `{name}`, but it does not replay");
        let reason = Diagnostic::error("replay", view.map_or(Span::NONE, |view| view.span), message);
        let cause =
            if view.is_some() { "states with the same view must behave alike" } else { crate::replay::UNREPEATABLE };
        Err(Unfinished::OutOfMethod(reason.help(cause)).into())
    }
}
