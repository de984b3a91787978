//! Turns a lasso of the graph into real states, and confirms it with the reference evaluator.

use throng_compile::{Steps, Stop};
use throng_eval::{At, Instance};
use throng_model::{Diagnostic, Span, State};

use super::formula::{AtomId, Ltl};
use super::hunt::{BadPrefix, Lasso};
use super::labels::{Reader, Step};
use super::translate::Meaning;
use super::{Liveness, Requirement};
use crate::incident::{Halt, Place};

/// Under a view a loop may never return to the same state. Under a symmetry it does, after a few rounds.
const ROUNDS_UNDER_VIEW: usize = 3;

/// An infinite behaviour.
#[derive(Clone)]
pub struct Behaviour {
    /// The last one is, or has the view of, the one at `loop_start`.
    pub states: Vec<State>,
    pub loop_start: usize,
    pub bad_prefix: Option<BadPrefix>,
    is_fair: bool,
}

/// A real step from `state` that the graph's `step` stands for.
fn follow(state: &[u64], level: u64, step: Step, reader: &mut Reader) -> Result<Option<Vec<u64>>, Stop> {
    let (labels, worker) = (reader.labels, &mut *reader.worker);
    let (stored, arrival) = (labels.store.state(step.from), labels.arrival(step));
    if step.edge().is_none() {
        return Ok(Some(state.to_vec()));
    }
    let Some(keys) = &labels.store.keys else { return Ok(Some(arrival.to_vec())) };
    let (mut successors, mut key) = (Steps::new(state.len()), vec![0; keys.width()]);
    worker.set_level(level);
    worker.successors(state, &mut successors)?;
    for next in (0..successors.len()).map(|index| successors.state(index)).filter(|&next| next != state) {
        // A view may read the level, which must be the one that the search gave it.
        worker.set_level(labels.store.level(step.from) + 1);
        worker.key(next, &mut key)?;
        worker.set_level(level);
        let mut is_alike = |meaning| match meaning {
            Meaning::Step { predicate, .. } => {
                worker.holds(predicate, state, Some(next)).ok() == worker.holds(predicate, stored, Some(arrival)).ok()
            }
            _ => true,
        };
        if key == keys.get(labels.target(step) as usize) && labels.atoms.iter().all(|atom| is_alike(atom.meaning)) {
            return Ok(Some(next.to_vec()));
        }
    }
    Ok(None)
}

impl Behaviour {
    /// `None` if states that count as one turn out not to behave alike.
    pub fn of(lasso: &Lasso, has_view: bool, reader: &mut Reader) -> Result<Option<Behaviour>, Halt> {
        let (stem, cycle) = lasso.steps.split_at(lasso.loop_start);
        let labels = reader.labels;
        let mut states = vec![labels.store.state(lasso.steps[0].from).to_vec()];
        let mut walk = |states: &mut Vec<Vec<u64>>, steps: &[Step]| -> Result<bool, Halt> {
            for &step in steps {
                let next = follow(&states[states.len() - 1], states.len() as u64, step, reader);
                let Some(next) = next.map_err(|stop| Halt::of(stop, Place::at(step.from)))? else { return Ok(false) };
                states.push(next);
            }
            reader.tick(1 << 12).map(|()| true)
        };
        if !walk(&mut states, stem)? {
            return Ok(None);
        }
        let mut round_starts = Vec::new();
        let loop_start = loop {
            round_starts.push(states.len() - 1);
            if !walk(&mut states, cycle)? {
                return Ok(None);
            }
            if let Some(&start) = round_starts.iter().find(|&&start| Some(&states[start]) == states.last()) {
                break start;
            }
            if has_view && round_starts.len() == ROUNDS_UNDER_VIEW {
                states.truncate(lasso.steps.len() + 1);
                break lasso.loop_start;
            }
        };
        let states = states.iter().map(|state| labels.machine.decode(state)).collect();
        Ok(Some(Behaviour { states, loop_start, bad_prefix: lasso.bad_prefix, is_fair: lasso.is_fair }))
    }

    /// This behaviour, as short as possible, if the reference evaluator finds that it is fair and violates the property.
    pub fn confirmed(self, instance: &Instance, liveness: &Liveness, requirement: &Requirement) -> Option<Behaviour> {
        let shorter = self.bad_prefix.is_none().then(|| self.without_stuttering());
        shorter.into_iter().chain([self]).find(|behaviour| {
            let judge = Judge { instance, liveness, behaviour };
            judge.satisfies(&requirement.negation) && (!behaviour.is_fair || judge.satisfies(&liveness.specification))
        })
    }

    fn without_stuttering(&self) -> Behaviour {
        let (mut states, mut cycle) =
            (self.states[..=self.loop_start].to_vec(), self.states[self.loop_start..].to_vec());
        states.dedup();
        cycle.dedup();
        let loop_start = states.len() - 1;
        states.extend(cycle.drain(usize::from(cycle.len() > 1)..));
        Behaviour { states, loop_start, ..*self }
    }

    pub fn explain(&self, instance: &Instance, liveness: &Liveness) -> Vec<Diagnostic> {
        let Some(BadPrefix { last_step, culprit, .. }) = self.bad_prefix else {
            return self.explain_fairness(instance, liveness);
        };
        let at = At { level: last_step as u64 + 1, ..At::step(&self.states[last_step], &self.states[last_step + 1]) };
        culprit.map_or(Vec::new(), |atom| instance.explain(&liveness.atoms[atom].expr, at))
    }

    /// Says of each fair action that the loop does not take why it need not.
    fn explain_fairness(&self, instance: &Instance, liveness: &Liveness) -> Vec<Diagnostic> {
        let judge = Judge { instance, liveness, behaviour: self };
        let count = |atom| judge.atom(atom, true)[self.loop_start..].iter().filter(|&&truth| truth).count();
        let untaken = liveness.fair_actions.iter().filter(|action| count(action.taken) == 0);
        let mut notes: Vec<_> = untaken
            .map(|action| {
                let when = if count(action.enabled) == 0 { "throughout the loop" } else { "at times in the loop" };
                let message = format!("`{}` is disabled {when}, so its fairness does not force a step", action.name);
                Diagnostic::warning("fairness", action.span, message)
            })
            .collect();
        if liveness.specification == super::formula::TRUE {
            let message = "the specification has no fairness, so nothing forces a step out of the loop";
            notes.push(Diagnostic::warning("fairness", Span::NONE, message));
        }
        notes
    }
}

/// Evaluates formulas on a behaviour by their definitions. It shares nothing with the automaton.
struct Judge<'a> {
    instance: &'a Instance,
    liveness: &'a Liveness,
    behaviour: &'a Behaviour,
}

fn past_depth(formula: &Ltl) -> usize {
    let own = matches!(formula, Ltl::Previous(..) | Ltl::Since(..) | Ltl::Trigger(..));
    usize::from(own) + formula.children().into_iter().map(past_depth).max().unwrap_or(0)
}

impl Judge<'_> {
    fn period(&self) -> usize {
        self.behaviour.states.len() - 1 - self.behaviour.loop_start
    }

    /// At each step, whether the atom has this truth. An error is neither.
    fn atom(&self, atom: AtomId, wanted: bool) -> Vec<bool> {
        let steps = self.behaviour.states.windows(2).zip(1..);
        let at = steps.map(|(pair, level)| At { state: Some(&pair[0]), next: Some(&pair[1]), level });
        at.map(|at| self.instance.truth(&self.liveness.atoms[atom].expr, at).is_ok_and(|truth| truth == wanted))
            .collect()
    }

    fn satisfies(&self, formula: &Ltl) -> bool {
        // Each past operator can tell one more round of the loop from the later ones.
        self.truths(formula, self.behaviour.states.len() - 1 + past_depth(formula) * self.period())[0]
    }

    /// The truth at each of `length` steps, of which the last `period` repeat for ever.
    fn truths(&self, formula: &Ltl, length: usize) -> Vec<bool> {
        let operands: Vec<_> = formula.children().into_iter().map(|child| self.truths(child, length)).collect();
        let after = |at: usize| if at + 1 < length { at + 1 } else { length - self.period() };
        let eventual = |at: usize, again: bool| operands[1][at] || (operands[0][at] && again);
        let lasting = |at: usize, again: bool| operands[1][at] && (operands[0][at] || again);
        let backwards = |rule: &dyn Fn(usize, bool) -> bool, start: bool| {
            let mut truths = vec![start; length];
            (0..length).rev().chain((0..length).rev()).for_each(|at| truths[at] = rule(at, truths[after(at)]));
            truths
        };
        let forwards = |rule: &dyn Fn(usize, bool) -> bool, mut truth: bool| {
            let advance = |at| {
                truth = rule(at, truth);
                truth
            };
            (0..length).map(advance).collect()
        };
        match formula {
            Ltl::Constant(truth) => vec![*truth; length],
            Ltl::Atom(atom, wanted) => {
                let mut truths = self.atom(*atom, *wanted);
                (truths.len()..length).for_each(|at| truths.push(truths[at - self.period()]));
                truths
            }
            Ltl::And(_) => (0..length).map(|at| operands.iter().all(|truths| truths[at])).collect(),
            Ltl::Or(_) => (0..length).map(|at| operands.iter().any(|truths| truths[at])).collect(),
            Ltl::Next(_) => (0..length).map(|at| operands[0][after(at)]).collect(),
            Ltl::Previous(at_start, _) => [*at_start].iter().chain(&operands[0]).copied().take(length).collect(),
            Ltl::Until(..) => backwards(&eventual, false),
            Ltl::Release(..) => backwards(&lasting, true),
            Ltl::Since(..) => forwards(&eventual, false),
            Ltl::Trigger(..) => forwards(&lasting, true),
        }
    }
}
