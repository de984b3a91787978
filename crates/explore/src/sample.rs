//! Reachable states for a prover to learn from.

use std::sync::Arc;

use fastrand::Rng;
use hashbrown::HashSet;
use throng_compile::Machine;
use throng_eval::Instance;
use throng_model::{Control, Diagnostic, State, Unfinished};

use crate::check::on_threads;
use crate::incident::{Cause, Halt};
use crate::plan::Plan;
use crate::search::{Search, Wishes};
use crate::simulate::{Trouble, Walker};
use crate::store::StateId;

/// The walks go on from this many times as many states as are wanted, so that they start all over the early levels.
const SEARCHED_PER_WANTED: usize = 4;
const WALK_LENGTH: usize = 64;
/// The walks end when this many in a row have found nothing new.
const FRUITLESS_WALKS: usize = 64;

/// Different reachable states.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub states: Vec<State>,
    /// Whether there are no others. They are then in breadth-first order.
    pub is_complete: bool,
    /// An evaluation error that cut the search short.
    pub error: Option<Diagnostic>,
}

/// All reachable states inside the constraints, if there are at most `limit`. Otherwise up to `limit` of them: some of
/// the first in breadth-first order, then some from random walks. No property is checked, and no state stands for another.
pub fn sample(instance: &Arc<Instance>, limit: usize, seed: u64, control: &Control) -> Sample {
    let sampled = on_threads(control.workers, || {
        let plan = Plan::to_visit(instance.model());
        let machine = Machine::new(Arc::clone(instance), plan.predicates.clone(), Default::default())?;
        let searched = limit.saturating_mul(SEARCHED_PER_WANTED);
        let wishes = Wishes { most_states: Some(searched), ..Wishes::default() };
        let mut search = Search::new(instance, &plan, machine, control, wishes);
        let ending = search.run(StateId::MAX);

        let (mut random, stored) = (Rng::with_seed(seed), (search.space.store.len() as usize).min(searched));
        let is_complete = ending.is_ok() && stored <= limit;
        let wants_walks = matches!(&ending, Err(Halt::Unfinished(reason)) if **reason == Unfinished::OutOfMemory);
        let kept = stored.min(if wants_walks { limit.div_ceil(2) } else { limit });
        let mut ids: Vec<_> = (0..kept / 2).chain(random.choose_multiple(kept / 2..stored, kept - kept / 2)).collect();
        ids.sort_unstable();
        let decode = |id: usize| search.space.machine.decode(search.space.store.state(id as StateId));
        let mut states: Vec<_> = ids.into_iter().map(decode).collect();
        if wants_walks && stored > 0 {
            add_walks(&mut search, &plan, control, (stored, limit), &mut random, &mut states);
        }
        let error = match ending {
            Err(Halt::Incident(incident)) => {
                if let Cause::Error(error) = incident.cause {
                    Some(error.into())
                } else {
                    None
                }
            }
            _ => None,
        };
        Ok(Sample { states, is_complete, error })
    });
    sampled.flatten().unwrap_or_else(|error| Sample { error: Some(error), ..Sample::default() })
}

/// Walks on from the first `stored` states until there are `limit` states.
fn add_walks(
    search: &mut Search,
    plan: &Plan,
    control: &Control,
    (stored, limit): (usize, usize),
    random: &mut Rng,
    states: &mut Vec<State>,
) {
    let mut seen: HashSet<State> = states.iter().cloned().collect();
    let (mut walker, mut fruitless) = (Walker::new(&search.space.machine, plan, control), 0);
    while states.len() < limit && fruitless < FRUITLESS_WALKS && control.must_stop().is_none() {
        let before = random.clone();
        let start = search.space.store.state(random.usize(..stored) as StateId);
        match walker.walk(start, WALK_LENGTH, random) {
            Ok(()) => {
                let known = states.len();
                states.extend(
                    walker.states(&search.space.machine).into_iter().filter(|state| seen.insert(state.clone())),
                );
                fruitless = if states.len() == known { fruitless + 1 } else { 0 };
            }
            Err(Trouble::Halt(Halt::Outgrown)) if search.adapt().is_ok() => {
                (*random, walker) = (before, Walker::new(&search.space.machine, plan, control));
            }
            Err(Trouble::Halt(_)) => break,
            Err(_) => fruitless += 1,
        }
    }
    states.truncate(limit);
}
