//! Warns when properties hold because nothing happens.
//!
//! The search itself only counts steps. Premises are tested afterwards, on states spread over the whole store, so one
//! that is met anywhere costs a few evaluations and only one that is never met costs a pass.

mod marks;
mod premises;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

pub use marks::countable;
pub use premises::{Premise, premises};
use rayon::prelude::*;
use throng_compile::Worker;
use throng_eval::Instance;
use throng_model::{Control, Diagnostic, Expr, Model, Span};

use crate::incident::{Halt, poll};
use crate::plan::Plan;
use crate::quote;
use crate::search::{Search, Space};
use crate::store::StateId;

/// The states that one thread tries before all threads join in.
const FIRST_TRIES: usize = 256;
const BLOCKS_PER_RELEASE: usize = 64;
const HERE: &str = "in this instance";

/// `extent` says where the finding was made, such as "in this instance" or "for any number of processes".
pub fn never_enabled(name: &str, span: Span, extent: &str) -> Diagnostic {
    never_taken(&format!("`{name}`"), span, extent)
}

fn never_taken(what: &str, span: Span, extent: &str) -> Diagnostic {
    Diagnostic::warning("never-enabled", span, format!("no run takes {what} {extent}"))
}

/// One warning for all the `unused` ones of `Model::cases`.
pub fn unused_cases(model: &Model, unused: &[usize], extent: &str) -> Option<Diagnostic> {
    let names = |wanted: bool| {
        let cases = model.cases.iter().enumerate().filter(|(at, _)| unused.contains(at) == wanted);
        cases.map(|(_, case)| case.name.as_str()).collect::<Vec<_>>()
    };
    let message = match &names(false)[..] {
        [] => format!("no case ever fires {extent}"),
        [only] => format!("only {only} ever fires {extent}"),
        _ => format!("{} of the {} cases never fire {extent}", unused.len(), model.cases.len()),
    };
    let warning = Diagnostic::warning("never-enabled", model.cases[*unused.first()?].expr.span, message);
    Some(warning.note(Span::NONE, format!("no run takes {}", names(true).join(", "))))
}

pub fn vacuous(model: &Model, premise: &Premise, extent: &str) -> Diagnostic {
    let (text, name) = (quote(model, premise.span), &model.properties[premise.property].name);
    let finding = if premise.is_initial { "holds in no initial state" } else { "is never reached" };
    Diagnostic::warning("vacuous", premise.span, format!("`{text}`, a premise of `{name}`, {finding} {extent}"))
}

pub fn no_initial_state(model: &Model, extent: &str) -> Diagnostic {
    let span = model.behaviour.as_ref().map_or(Span::NONE, |behaviour| behaviour.init.span);
    Diagnostic::warning(
        "no-initial-state",
        span,
        format!("there is no initial state {extent}, so every property holds"),
    )
}

/// Every run ends in a state without a successor, after at most `steps` steps.
pub fn stuck(model: &Model, steps: u64, extent: &str) -> Diagnostic {
    let finding = match steps {
        0 => "no run ever takes a step".into(),
        1 => "every run stops after at most one step".into(),
        _ => format!("every run stops after at most {steps} steps"),
    };
    let span = model.behaviour.as_ref().map_or(Span::NONE, |behaviour| behaviour.next.span);
    Diagnostic::warning("stuck", span, format!("{finding} {extent}"))
}

/// No behaviour meets the specification's fairness.
pub(crate) fn no_behaviour(model: &Model) -> Diagnostic {
    let conclusion = "so the temporal properties say nothing";
    match model.search.constraints.iter().chain(&model.search.action_constraints).next() {
        Some(constraint) => {
            let message = format!("the constraint `{}` cuts off every fair behaviour, {conclusion}", constraint.name);
            Diagnostic::warning("vacuous", constraint.expr.span, message)
                .help("bound the model in its actions instead, so that fairness does not force a step past the bound")
        }
        None => {
            let span =
                model.behaviour.iter().flat_map(|all| &all.fairness).next().map_or(Span::NONE, |first| first.span);
            Diagnostic::warning("vacuous", span, format!("no behaviour meets the fairness conditions, {conclusion}"))
        }
    }
}

/// Premises and `Model::cases`, each with its predicate.
#[derive(Default)]
pub(crate) struct Probes {
    premises: Vec<(Premise, usize)>,
    cases: Vec<usize>,
}

impl Probes {
    pub fn new(instance: &Instance, mut predicate: impl FnMut(Expr) -> usize) -> Probes {
        let model = instance.model();
        let cases = model.cases.iter().map(|case| predicate(case.expr.clone())).collect();
        let premises = premises(model).into_iter().map(|premise| {
            let index = predicate(premise.probe.clone());
            (premise, index)
        });
        Probes { premises: premises.collect(), cases }
    }
}

/// What a finished search has to warn of.
pub(crate) fn warnings(
    instance: &Instance,
    plan: &Plan,
    search: &mut Search,
    violated: &[bool],
    control: &Control,
) -> Vec<Diagnostic> {
    let (model, statistics, ledger) = (instance.model(), search.statistics(), &search.ledger);
    let Some(behaviour) = &model.behaviour else { return Vec::new() };
    if statistics.stored == 0 {
        return vec![no_initial_state(model, if statistics.generated == 0 { HERE } else { "inside the constraint" })];
    }
    let mut warnings = Vec::new();
    if !plan.check_deadlock {
        warnings.extend(ledger.longest_run(statistics.depth).map(|steps| stuck(model, steps, HERE)));
    }
    if ledger.counts.coverage.contains(&0) {
        let actions = model.actions.iter().zip(&ledger.counts.coverage).zip(marks::countable(model, &behaviour.next));
        let unused = actions.filter(|&((_, &count), is_countable)| count == 0 && is_countable);
        let mut namesakes = hashbrown::HashMap::<_, usize>::new();
        model.actions.iter().for_each(|action| *namesakes.entry(&action.name).or_default() += 1);
        warnings.extend(unused.map(|((action, _), _)| {
            let part = if namesakes[&action.name] > 1 { "this part of " } else { "" };
            never_taken(&format!("{part}`{}`", action.name), action.span, HERE)
        }));
    }

    let (initial, all) = (search.space.store.initial(), 0..search.space.store.len());
    let mut is_never = |predicate: usize, states: &Range<StateId>| {
        let is_met = search.with_workers(|space, workers| is_met(space, workers, predicate, states, control));
        matches!(search.anywhere(!matches!(is_met, Ok(false))), Ok(false))
    };
    let unused: Vec<_> = (0..model.cases.len()).filter(|&case| is_never(plan.probes.cases[case], &all)).collect();
    warnings.extend(unused_cases(model, &unused, HERE));

    // One piece of text may be several premises, as a definition that is used twice is. It is met if any of them is.
    let (mut is_moot, mut unmet, mut met) = (Vec::new(), Vec::new(), hashbrown::HashSet::new());
    for (premise, predicate) in &plan.probes.premises {
        let is_skipped = violated[premise.property] || premise.outer.is_some_and(|outer| is_moot[outer]);
        let is_unmet = !is_skipped && is_never(*predicate, if premise.is_initial { &initial } else { &all });
        is_moot.push(is_skipped || is_unmet);
        if is_unmet {
            unmet.push(premise);
        } else if !is_skipped {
            met.insert((premise.property, premise.span));
        }
    }
    let news = unmet.into_iter().filter(|premise| met.insert((premise.property, premise.span)));
    warnings.extend(news.map(|premise| vacuous(model, premise, HERE)));
    warnings
}

/// Whether one of the states meets a predicate. One that cannot be evaluated gets the benefit of the doubt.
fn is_met(
    space: &Space,
    workers: &mut [&mut Worker],
    predicate: usize,
    states: &Range<StateId>,
    control: &Control,
) -> Result<bool, Halt> {
    // Counting with the bits reversed visits every state, and early on all parts of the store. On disk, order is quicker.
    let (bits, is_found) = (states.len().next_power_of_two().ilog2(), AtomicBool::new(false));
    let is_on_disk = space.store.states.is_spilled();
    let scrambled = |turn: u32| if is_on_disk { turn } else { turn.reverse_bits().unbounded_shr(32 - bits) };
    let try_block = |worker: &mut Worker, block: usize| {
        if is_on_disk && block.is_multiple_of(BLOCKS_PER_RELEASE) {
            space.release();
        }
        for turn in block * FIRST_TRIES..((block + 1) * FIRST_TRIES).min(1 << bits) {
            let Some(id) = states.clone().nth_back(scrambled(turn as u32) as usize) else { continue };
            match worker.holds(predicate, space.store.state(id), None) {
                Ok(false) => continue,
                Ok(true) | Err(_) => is_found.store(true, Relaxed),
            }
            break;
        }
        poll(control)
    };
    try_block(workers[0], 0)?;
    let (next, blocks) = (AtomicUsize::new(1), (1 << bits) / FIRST_TRIES);
    if !is_found.load(Relaxed) && blocks > 1 {
        workers.par_iter_mut().try_for_each(|worker| {
            let claimed = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            claimed
                .take_while(|&block| block < blocks && !is_found.load(Relaxed))
                .try_for_each(|block| try_block(worker, block))
        })?;
    }
    Ok(is_found.into_inner())
}
