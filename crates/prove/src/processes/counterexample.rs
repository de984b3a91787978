//! From some run to a bad state, to a shortest one with the fewest processes.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use throng_model::{Control, Diagnostic, Outcome, Progress, Span};

use super::code::Code;
use super::instance::{Instance, State};
use super::search::{End, Search, Style};
use super::table::Table;
use super::{Task, processes, unroll};
use crate::{Stop, Strategy, race};

/// What deciding one size may cost, once a larger one is known to fail.
const SIZE_EFFORT: u64 = 300_000;
/// The most cells that are stored in the search for a shortest run.
const MOST_LISTED: usize = 32 << 20;
/// How long it may take to show that no run is shorter.
const SHORTEST_LIMIT: Duration = Duration::from_secs(20);
const UNROLLED_STEPS: usize = 30;

fn limited(control: &Control, limit: Duration) -> Control {
    let deadline = Instant::now() + limit;
    Control { deadline: Some(control.deadline.map_or(deadline, |own| own.min(deadline))), ..control.clone() }
}

impl Task<'_> {
    /// The outcome, given a run with `size` processes.
    pub(super) fn refute(&self, failing: usize, run: Vec<State>, control: &Control) -> Result<Outcome, Stop> {
        // A violation is worth reporting even if there is no time to polish it.
        let polishing = limited(control, SHORTEST_LIMIT);
        let (mut size, mut run, mut doubts) = (failing, run, Vec::new());
        for smaller in 0..failing {
            match self.decide(smaller, SIZE_EFFORT, &polishing) {
                Ok(End::Proved) => {}
                Ok(End::Reached { run: found, .. }) => {
                    (size, run) = (smaller, found);
                    break;
                }
                _ => doubts.push(format!("the instance with {} was not settled", processes(smaller))),
            }
        }
        (control.progress)(Progress::Activity(format!("shortening a counterexample with {}", processes(size))));
        let mut ground = self.ground();
        let (instance, bad) = (Instance::new(&mut ground, size), ground.any_enabled(&self.goals.concat(), size));
        run = instance.without_detours(run, &instance.compile(&ground, bad));
        match self.shorter(size, run.len() - 1, &polishing) {
            Ok(shorter) => run = shorter.unwrap_or(run),
            Err(_) => doubts.push("a shorter run may exist".into()),
        }
        let mut outcome = self.replay(&instance, &run)?;
        outcome
            .diagnostics
            .extend(doubts.into_iter().map(|doubt| Diagnostic::warning("not-smallest", Span::NONE, doubt)));
        Ok(outcome)
    }

    /// Decides the instances with up to `most` processes in turn, until one fails or takes more than `effort`.
    pub(super) fn try_sizes(&self, most: usize, effort: u64, control: &Control) -> Result<Option<Outcome>, Stop> {
        for size in 0..=most.min(self.protocol.cap) {
            match self.decide(size, effort, control)? {
                End::Proved => _ = self.safe_below.fetch_max(size + 1, Ordering::Relaxed),
                End::Reached { run, .. } => return self.refute(size, run, control).map(Some),
                End::Unproved { .. } => break,
            }
        }
        Ok(None)
    }

    /// Unrolls the small instances. That finds the bugs that need numbers which a simulation does not come upon.
    pub(super) fn try_unrolling(&self, control: &Control) -> Result<Option<Outcome>, Stop> {
        for size in self.safe_below.load(Ordering::Relaxed)..=self.protocol.cap.min(4) {
            if let Ok(Some(run)) = self.shorter(size, UNROLLED_STEPS, &limited(control, SHORTEST_LIMIT / 8)) {
                return self.refute(size, run, control).map(Some);
            }
        }
        Ok(None)
    }

    fn decide(&self, size: usize, effort: u64, control: &Control) -> Result<End, Stop> {
        if size < self.safe_below.load(Ordering::Relaxed) {
            return Ok(End::Proved);
        }
        let style = Style {
            existential: false,
            fixed: Some(size),
            sampling: 20,
            shuffle: false,
            observant: false,
            most_slots: size,
        };
        Search::new(self.ground(), style, self.options, control).prove(&self.goals, effort)
    }

    /// A shortest run, if one has fewer than `steps` steps. Listing states is faster where there are few.
    fn shorter(&self, size: usize, steps: usize, control: &Control) -> Result<Option<Vec<State>>, Stop> {
        let method = |listing: bool| -> Strategy<Result<Option<Vec<State>>, Stop>> {
            Box::new(move |control| {
                let mut ground = self.ground();
                let mut table = Table::new(Instance::new(&mut ground, size), MOST_LISTED);
                let bad = ground.any_enabled(&self.goals.concat(), size);
                if !listing {
                    return unroll::shortest(&mut ground, &table.instance, bad, steps, self.options, control);
                }
                let bad = table.instance.compile(&ground, bad);
                let row = if table.instance.is_exact { table.breadth_first(usize::MAX, &bad, control)? } else { None };
                row.map(|row| Some(table.run_to(row))).ok_or(Stop::unsupported(Span::NONE, "so many states"))
            })
        };
        race(control, vec![method(true), method(false)], Result::is_ok).unwrap_or_else(|mut all| all.swap_remove(1))
    }
}

impl Instance {
    /// The rule that leads from one state to the next, whatever the values that it chooses.
    pub fn rule_between(&self, state: &[i64], next: &[i64]) -> Option<usize> {
        self.rules.iter().position(|rule| self.repeat(rule, state, next).is_some_and(|found| found == next))
    }

    /// Leaves out the steps without which the rest still leads to a bad state.
    fn without_detours(&self, mut run: Vec<State>, bad: &Code) -> Vec<State> {
        let Some(mut rules) =
            run.windows(2).map(|pair| self.rule_between(&pair[0], &pair[1])).collect::<Option<Vec<_>>>()
        else {
            return run;
        };
        let mut skipped = rules.len();
        while skipped > 0 {
            skipped -= 1;
            let (mut states, mut taken) = (vec![run[skipped].clone()], Vec::new());
            for at in skipped + 1..rules.len() {
                let last = &states[states.len() - 1];
                if !bad.holds(last)
                    && let Some(next) = self.repeat(&self.rules[rules[at]], last, &run[at + 1])
                {
                    states.push(next);
                    taken.push(rules[at]);
                }
            }
            if bad.holds(&states[states.len() - 1]) {
                run.splice(skipped.., states);
                rules.splice(skipped.., taken);
            }
        }
        run
    }
}
