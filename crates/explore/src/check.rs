//! One check of one instance, from its assumptions to its postconditions.

use std::sync::Arc;

use throng_compile::{Machine, Tier, true_prefix};
use throng_eval::Instance;
use throng_model::{Control, Diagnostic, Outcome, Progress, Span, StateGraph, Statistics, Unfinished};

use crate::answer::Answer;
use crate::incident::{Halt, Incident};
use crate::plan::{Effects, Plan};
use crate::search::{Pause, Saver, Search, Spread, Wishes};
use crate::setting::{Resumption, Setting};
use crate::store::{Scratch, StateId};
use crate::temporal::{Explored, Liveness, Request};
use crate::{Options, facts, replay, simulate, vacuity};

/// A search pauses at these sizes to look for temporal counterexamples, so that they are found early, and even if it
/// would never end. The first pauses are only for bad prefixes.
const PAUSES: [StateId; 6] = [1 << 6, 1 << 12, FIRST_FULL_PAUSE, 1 << 24, 1 << 27, 1 << 30];
const FIRST_FULL_PAUSE: StateId = 1 << 21;
/// Deeply nested values are handled by recursion. Untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// Do the model's properties hold on this instance?
pub fn check(instance: &Arc<Instance>, options: &Options, control: &Control) -> Outcome {
    let effects = Effects::of(instance.model());
    let workers = if effects.ordered { 1 } else { control.workers };
    facts::publish_options(instance, options, workers);
    let outcome = on_threads(workers, || {
        let mut answer = Answer::new(instance, effects);
        let assumptions = &instance.model().assumptions;
        let known = if options.tier == Tier::Reference { 0 } else { true_prefix(instance, assumptions) };
        answer.require(&assumptions[known..]);
        let is_exhaustive = answer.is_clear() && explore(instance, options, control, &mut answer);
        answer.finish(is_exhaustive)
    });
    outcome.unwrap_or_else(|error| Outcome::error(vec![error]))
}

pub fn on_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.max(1)).stack_size(STACK_BYTES).build();
    let pool =
        pool.map_err(|error| Diagnostic::error("threads", Span::NONE, format!("cannot start threads: {error}")))?;
    Ok(pool.install(job))
}

/// Says whether it checked everything.
fn explore<'a>(instance: &'a Arc<Instance>, options: &Options, control: &Control, answer: &mut Answer<'a>) -> bool {
    let model = instance.model();
    let Some(behaviour) = &model.behaviour else {
        answer.outcome.statistics = Some(Statistics::default());
        answer.require_postconditions();
        return true;
    };
    let planned = Plan::to_check(instance, behaviour, options.keep_going);
    let is_exhaustive =
        planned.and_then(|plan| carry_out(instance, &plan, options, control, answer)).unwrap_or_else(|error| {
            answer.outcome.statistics = Some(Statistics::default());
            answer.outcome.diagnostics.push(error);
            false
        });
    if is_exhaustive || answer.outcome.violation.is_some() || options.simulation.is_some() || instance.wants_to_exit() {
        answer.require_postconditions();
    }
    is_exhaustive
}

fn carry_out<'a>(
    instance: &'a Arc<Instance>,
    plan: &Plan,
    options: &Options,
    control: &Control,
    answer: &mut Answer<'a>,
) -> Result<bool, Diagnostic> {
    let Options { keep_going, tier, tight, .. } = *options;
    let cache_bytes = control.memory.map(|cap| cap / 16 / rayon::current_num_threads() as u64);
    let machine = |symmetry, reduce| {
        let settings = throng_compile::Options { tier, symmetry, reduce, tight, cache_bytes };
        Machine::new(Arc::clone(instance), plan.predicates.clone(), settings)
    };
    if let Some(simulation) = &options.simulation {
        simulate::simulate(instance, plan, &|| machine(false, false), simulation, control, answer)?;
        return Ok(false);
    }
    // A cycle through the orbits of a declared symmetry need not be one through states, so with temporal properties
    // they are only counted, at the end. A symmetry that is found leaves each atom unchanged, and is safe.
    let (has_view, is_safety) = (instance.model().search.view.is_some(), plan.liveness.is_none());
    let Setting { mut keeper, mut resumption } = Setting::new(instance, plan, options)?;
    let may_reduce = options.reduce && !options.graph && !plan.effects.any;
    let mut reduce = resumption.as_ref().map_or(may_reduce, |from| from.snapshot.reduction > 1);
    let unstoppable = Control { deadline: None, interrupted: Arc::default(), ..control.clone() };
    loop {
        let (machine, mesh) = (machine(is_safety || !has_view, reduce)?, options.cluster.as_deref());
        let wishes = Wishes {
            keep_going,
            discoveries: options.coverage,
            edges: options.graph,
            keys: is_safety || has_view || machine.is_reduced(),
            most_states: None,
            is_spread: mesh.is_some(),
        };
        let mut search = Search::new(instance, plan, machine, mesh.map_or(control, |_| &unstoppable), wishes);
        search.space.budget.scratch =
            options.scratch.clone().map(|folder| Scratch::new(folder, control.memory.unwrap_or(0)));
        search.saver = keeper.as_mut().map(Saver::new);
        search.spread = mesh.map(|mesh| Spread::new(mesh, control));
        match (Checker { instance, plan, control, options, search, answer, reported: 0 }).run(resumption.take()) {
            Some(is_exhaustive) => return Ok(is_exhaustive),
            None => (*answer, reduce) = (Answer::new(instance, plan.effects), false),
        }
    }
}

struct Checker<'a, 'i> {
    instance: &'a Instance,
    plan: &'a Plan,
    control: &'a Control,
    options: &'a Options,
    search: Search<'a>,
    answer: &'a mut Answer<'i>,
    /// How many of the search's violations the answer has.
    reported: usize,
}

impl Checker<'_, '_> {
    /// Says whether it checked everything; `None` if it must be done again without reduction.
    fn run(mut self, resumption: Option<Resumption>) -> Option<bool> {
        let result = self.prepare(resumption).and_then(|()| self.search_all());
        if let Err(Halt::Irreducible) = result {
            return None;
        }
        self.report_violations();
        let is_exhaustive = matches!(result, Ok(true));
        match result {
            Err(Halt::Unfinished(reason)) => self.break_off(*reason),
            // Without room for values any evaluation can fail, and the model is not at fault.
            Err(Halt::Incident(incident))
                if incident.cause.is_error()
                    && let Some(limit) = self.search.space.machine.exhaustion() =>
            {
                self.answer.give_up(Unfinished::OutOfMethod(limit));
            }
            Err(Halt::Failed(error)) => self.answer.outcome.diagnostics.push(*error),
            ending => {
                if let Err(Halt::Incident(incident)) = ending {
                    self.report(*incident);
                }
                self.search.saver.iter_mut().for_each(|saver| saver.keeper.finish());
            }
        }
        let mut statistics = self.search.statistics();
        if is_exhaustive {
            if self.search.space.store.keys.is_none() && self.search.space.machine.key_width().is_some() {
                match self.search.count_keys() {
                    Ok(orbits) => statistics.distinct = orbits,
                    Err(_) => {
                        let message =
                            "the orbits of the symmetry could not be counted, so `distinct` counts every state";
                        self.answer.outcome.diagnostics.push(Diagnostic::warning("symmetry", Span::NONE, message));
                    }
                }
            }
            let warnings =
                vacuity::warnings(self.instance, self.plan, &mut self.search, &self.answer.violated, self.control);
            self.answer.outcome.diagnostics.extend(warnings);
        }
        self.hand_over(statistics);
        Some(is_exhaustive)
    }

    fn prepare(&mut self, resumption: Option<Resumption>) -> Result<(), Halt> {
        match resumption {
            Some(Resumption { folder, snapshot, is_own }) => self.search.resume(&folder, snapshot, is_own),
            None if self.is_saving() => self.search.draw_mark().and_then(|()| self.search.save()),
            None => Ok(()),
        }
    }

    fn is_saving(&self) -> bool {
        self.search.saver.as_ref().is_some_and(|saver| saver.keeper.has_started())
    }

    fn break_off(&mut self, reason: Unfinished) {
        // A cluster has saved what it could together.
        let can_save = self.search.spread.is_none() && self.search.space.torn.is_none();
        self.answer.give_up(reason);
        let Some(wishes) = self.options.checkpoints.as_ref().filter(|_| self.is_saving()) else { return };
        let message = format!("the search can be resumed from the checkpoint in `{}`", wishes.folder.display());
        self.answer.outcome.diagnostics.push(match can_save.then(|| self.search.save()) {
            Some(Err(Halt::Failed(error))) => *error,
            _ => Diagnostic::warning("checkpoint", Span::NONE, message),
        });
    }

    /// Says whether it came to the end.
    fn search_all(&mut self) -> Result<bool, Halt> {
        let Some(liveness) = &self.plan.liveness else { return self.search.run(StateId::MAX).map(|_| true) };
        loop {
            let next_pause = PAUSES.into_iter().find(|&size| size > self.search.space.store.len());
            let pause = self.search.run(next_pause.unwrap_or(StateId::MAX))?;
            self.report_violations();
            self.check_liveness(liveness, pause)?;
            if pause == Pause::Finished || !(self.options.keep_going || self.answer.is_clear()) {
                return Ok(pause == Pause::Finished);
            }
        }
    }

    fn check_liveness(&mut self, liveness: &Liveness, pause: Pause) -> Result<(), Halt> {
        let statistics = self.search.statistics();
        let wants_loops = pause == Pause::Finished || statistics.stored >= FIRST_FULL_PAUSE.into();
        if wants_loops {
            (self.control.progress)(Progress::Search(statistics));
            (self.control.progress)(Progress::Activity("checking temporal properties".into()));
        }
        let request = Request {
            instance: self.instance,
            control: self.control,
            settled: &self.answer.violated,
            wants_loops,
            longest_prefix: if pause == Pause::Finished { usize::MAX } else { statistics.depth as usize - 1 },
            needs_level: self.plan.effects.any,
        };
        self.search.make_way(pause)?;
        let findings = self.search.with_workers(|space, workers| {
            let graph = space.graph.as_ref().expect("a search with temporal properties keeps its graph");
            let explored = Explored { store: &space.store, graph, machine: &space.machine, budget: &space.budget };
            let findings = liveness.check(explored, workers, &request);
            if let Some(Halt::Outgrown) = findings.halt { Err(Halt::Outgrown) } else { Ok(findings) }
        })?;
        for (property, behaviour) in findings.counterexamples {
            self.answer.counterexample(liveness, property, behaviour);
        }
        if !self.options.keep_going {
            self.answer.outcome.further_violations.clear();
        }
        if let Some(Halt::Incident(_)) = findings.halt {
            self.answer.faulty = findings.halted_at;
        }
        if findings.is_vacuous && pause == Pause::Finished && self.search.space.store.len() > 0 {
            self.answer.outcome.diagnostics.push(vacuity::no_behaviour(self.instance.model()));
        }
        findings.halt.map_or(Ok(()), Err)
    }

    fn report_violations(&mut self) {
        while let Some(incident) = self.search.ledger.violations.get(self.reported).cloned() {
            self.reported += 1;
            self.report(incident);
        }
    }

    fn report(&mut self, Incident { place, cause }: Incident) {
        self.answer.incident(self.plan, cause, self.search.space.run_to(&place));
    }

    fn hand_over(self, statistics: Statistics) {
        let (ledger, space, outcome) = (self.search.ledger, self.search.space, &mut self.answer.outcome);
        outcome.statistics = Some(statistics);
        outcome.coverage = ledger.counts.coverage;
        outcome.discoveries = ledger.counts.discoveries;
        outcome.graph = ledger.edges.filter(|_| self.options.graph).map(|edges| StateGraph {
            variables: replay::variable_names(self.instance),
            states: (0..ledger.counts.stored).map(|id| space.decode(id)).collect(),
            initial: statistics.initial as usize,
            edges,
        });
    }
}
