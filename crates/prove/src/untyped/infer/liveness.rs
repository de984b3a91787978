//! Eventualities under weak fairness, as duties of an invariant.
//!
//! While the goal is open, some fair action is enabled. If every step then lowers a well-founded ranking, the goal is
//! reached. If some steps keep the ranking, the fair actions must lower it, and stay enabled for as long as it stays.

use super::ranking::Ranking;
use super::search::{Failure, Search};
use crate::logic::{Logic, Sort, Symbol, Term, Var, tuples};
use crate::untyped::finite::{Evaluator, World};
use crate::untyped::obligations::Argument;
use crate::untyped::problem::{Duty, DutyKind, Fair, Liveness, Rules};
use crate::untyped::terms::{but_not, fresh_vars, replace, some, with_variables};
use crate::{Stop, Transition, Update};

const GUESSES: usize = 12;
const SAMPLE_STEPS: usize = 400;
/// The most ways to try for a step to choose its sets and functions.
const WITNESSES: usize = 256;

/// Proves the `duties` together with those of the eventuality, which are added to them.
pub fn prove(
    search: &mut Search,
    liveness: &Liveness,
    duties: &mut Vec<Duty>,
) -> Result<Result<(Argument, Ranking), Failure>, Stop> {
    let is_pending = |logic: &Logic, world: &World| Evaluator::new(logic, world).holds(liveness.pending);
    let waiting = Vec::from_iter(search.samples.worlds.iter().filter(|world| is_pending(search.logic, world)).cloned());
    let enabled =
        Vec::from_iter(liveness.fair.iter().map(|fair| enabled(search.logic, search.samples.rules, fair, &waiting)));
    let (given, mut lessons, mut earlier) = (duties.len(), Vec::new(), None);
    for _ in 0..GUESSES {
        let pending =
            |(before, after): &&(World, World)| is_pending(search.logic, before) && is_pending(search.logic, after);
        let sampled = Vec::from_iter(search.samples.steps.iter().filter(pending));
        let thinned = sampled.iter().copied().step_by(sampled.len().div_ceil(SAMPLE_STEPS).max(1));
        let ranking =
            Ranking::guess(search.logic, &search.language, &Vec::from_iter(lessons.iter().chain(thinned).cloned()));
        if earlier.replace(ranking.clone()).as_ref() == Some(&ranking) {
            break;
        }
        duties.truncate(given);
        duties.extend(duties_of(search, liveness, &enabled, &ranking)?);
        match search.run(duties)? {
            Ok(argument) => return Ok(Ok((argument, ranking))),
            Err(Failure::Broken(at)) if duties[at].kind == DutyKind::Ranking => {
                lessons.extend(search.samples.steps.last().cloned())
            }
            Err(Failure::Inexpressible(at, before, Some(after))) if duties[at].kind == DutyKind::Ranking => {
                lessons.push((before, after))
            }
            Err(Failure::Broken(at) | Failure::Inexpressible(at, ..))
                if duties[at].kind == DutyKind::Stuck && !ranking.strict =>
            {
                break;
            }
            Err(failure) => return Ok(Err(failure)),
        }
    }
    Ok(Err(Failure::NoRanking))
}

fn duties_of(search: &mut Search, liveness: &Liveness, enabled: &[Term], ranking: &Ranking) -> Result<Vec<Duty>, Stop> {
    let (logic, all_steps) = (&mut *search.logic, Some(search.samples.rules.steps.clone()));
    let still_pending = logic.prime(liveness.pending);
    let waits = logic.and([liveness.pending, still_pending]);
    let (lowers, does_not_rise) = (ranking.descent(logic, true), ranking.descent(logic, false));
    let idles = but_not(logic, waits, lowers);
    let bad = if ranking.strict { idles } else { but_not(logic, waits, does_not_rise) };
    let mut duties = vec![Duty { kind: DutyKind::Ranking, bad, steps: all_steps.clone() }];

    let mut helpful = Vec::new();
    for (fair, &enabled) in liveness.fair.iter().zip(enabled) {
        if !ranking.strict {
            let progress = Duty { kind: DutyKind::Ranking, bad: idles, steps: Some(steps_of(logic, fair)) };
            if search.samples.refute(logic, search.samples.usual(), &progress, search.control)? {
                continue;
            }
            let still_enabled = logic.prime(enabled);
            let lost = but_not(logic, enabled, still_enabled);
            let lost = some(logic, &fair.vars, lost);
            duties.extend([
                progress,
                Duty { kind: DutyKind::Ranking, bad: logic.and([idles, lost]), steps: all_steps.clone() },
            ]);
        }
        helpful.push(some(logic, &fair.vars, enabled));
    }
    // Under a strict ranking the state stops changing, so what holds again and again holds for good.
    let at_rest = logic.and([liveness.pending, if ranking.strict { liveness.often } else { Term::TRUE }]);
    let helped = logic.or(helpful);
    duties.push(Duty { kind: DutyKind::Stuck, bad: but_not(logic, at_rest, helped), steps: None });
    Ok(duties)
}

/// The steps of the action, with inputs in place of its variables.
fn steps_of(logic: &mut Logic, fair: &Fair) -> std::rc::Rc<[Transition]> {
    let input = |&var: &Var| {
        let symbol = logic.rigid_symbol("fair", &[], logic.var_sort(var));
        logic.apply(symbol, &[])
    };
    let inputs = Vec::from_iter(fair.vars.iter().map(input));
    let fixed = |step: &Transition| {
        let open =
            Transition { parameters: fair.vars.clone(), guard: logic.and([fair.guard, step.guard]), ..step.clone() };
        open.with_arguments(logic, &inputs)
    };
    fair.steps.iter().map(fixed).collect()
}

/// A first-order formula that implies that the action is enabled. Where a step chooses a set or a function, a few
/// fixed choices stand in: those that serve in the most `worlds`.
fn enabled(logic: &mut Logic, rules: &Rules, fair: &Fair, worlds: &[World]) -> Term {
    let (mut sufficient, mut options) = (Vec::new(), Vec::new());
    for step in &fair.steps {
        let (guard, mut chosen) = (logic.and([fair.guard, step.guard]), Vec::new());
        let guard = with_variables(logic, guard, &mut chosen, &|_, symbol| rules.is_input(symbol));
        let chosen = Vec::from_iter(chosen.into_iter().map(|(_, var)| var));
        let tables = Vec::from_iter(logic.symbols_in([guard]).into_iter().filter(|&symbol| rules.is_input(symbol)));
        let mut fixed = Vec::from_iter(tables.iter().map(|&table| fixed_tables(logic, rules, table)));
        while fixed.iter().fold(1_usize, |count, values| count.saturating_mul(values.len())) > WITNESSES {
            fixed.iter_mut().max_by_key(|values| values.len()).and_then(Vec::pop);
        }
        for (at, updates) in tuples(&fixed).into_iter().enumerate() {
            let possible = replace(logic, guard, &updates);
            let possible = some(logic, &chosen, possible);
            if at == 0 { &mut sufficient } else { &mut options }.push(possible);
        }
    }
    let mut unserved = Vec::from_iter(worlds);
    let mut last = logic.or(sufficient.clone());
    loop {
        let serves = |logic: &Logic, formula: Term, world: &World| {
            !Evaluator::new(logic, world).for_all(&fair.vars, &mut |evaluator| !evaluator.holds(formula))
        };
        unserved.retain(|world| !serves(logic, last, world));
        let served =
            |&option: &Term| (unserved.iter().take(40).filter(|world| serves(logic, option, world)).count(), option);
        match options.iter().rev().map(served).max_by_key(|(count, _)| *count) {
            Some((1.., best)) => last = best,
            _ => return logic.or(sufficient),
        }
        sufficient.push(last);
    }
}

/// Values for an input with arguments: constant ones, and the parts of the state that have its signature.
fn fixed_tables(logic: &mut Logic, rules: &Rules, symbol: Symbol) -> Vec<Update> {
    let info = logic[symbol].clone();
    let indices = fresh_vars(logic, info.arguments.iter().copied());
    let mut values = logic.finite_values(info.result).unwrap_or_else(|| match rules.domain(info.result) {
        Some(domain) => vec![logic.apply(domain.filler, &[])],
        None => Vec::from_iter((info.result == Sort::Int).then(|| logic.int(0))),
    });
    let arguments = logic.vars(&indices);
    for &other in &rules.state {
        if logic[other].arguments == info.arguments && logic[other].result == info.result {
            values.push(logic.apply(other, &arguments));
        }
    }
    values.into_iter().map(|value| Update { symbol, indices: indices.clone(), value }).collect()
}
