//! The threads' own tools, and how they share out a level.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use throng_compile::{Machine, Worker};

use super::batch::{Batch, Round};
use super::recent::Recent;
use super::{STEPS_PER_BATCH, Space};
use crate::incident::{Cause, Halt, poll};
use crate::plan::Scope;
use crate::sharing::{Cursor, at_home, share};
use crate::store::StateId;

/// A claim is cut short at this size. That wastes the round's later batches, so it is far above the usual size.
const MOST_STEPS: usize = 1 << 18;
/// Hosts whose steps are dear end their rounds by the clock, so that none waits long for another, or for a signal.
const LONGEST_EXCHANGE: Duration = Duration::from_millis(20);
const MOST_BATCHES_PER_CLAIM: usize = 16;
const STATES_PER_POLL: StateId = 32;

#[repr(align(128))]
pub struct Lane {
    pub worker: Worker,
    /// How many sources make a batch of the usual size, as far as is known.
    pub grain: usize,
    /// Whether the last claim has borne that out.
    pub is_settled: bool,
    pub recent: Recent,
    failures: Vec<(StateId, Cause)>,
}

/// One thread's batches. They keep their memory from round to round.
#[derive(Default)]
#[repr(align(128))]
pub struct Pool {
    batches: Vec<Batch>,
    used: usize,
}

impl Lane {
    pub fn new(machine: &Machine) -> Lane {
        Lane { worker: machine.worker(), grain: 1, is_settled: false, recent: Recent::default(), failures: Vec::new() }
    }

    /// For when a level begins, and when the steps from `source` on were not used after all.
    #[inline]
    pub fn forget(&mut self, source: StateId) {
        self.recent.forget();
        self.worker.forget_steps(source);
    }
}

impl Pool {
    #[inline]
    pub fn next(&mut self, round: Round) -> &mut Batch {
        if self.used == self.batches.len() {
            self.batches.push(Batch::new(round.space.machine.width(), round.rules.instance.model().actions.len()));
        }
        self.used += 1;
        &mut self.batches[self.used - 1]
    }

    #[inline]
    pub fn used(&mut self) -> &mut [Batch] {
        &mut self.batches[..self.used]
    }

    #[inline]
    pub fn clear(&mut self) {
        self.used = 0;
    }

    /// As `clear`, but it keeps memory for no more than about so many steps.
    pub fn recycle(&mut self, steps: usize) {
        // Large batches come in runs, and should get the memory that is there.
        self.batches.sort_by_key(|batch| std::cmp::Reverse(batch.most_steps / (2 * STEPS_PER_BATCH)));
        let mut kept: usize = self.batches.iter().map(|batch| batch.most_steps).sum();
        while kept > steps && self.batches.len() > 1 {
            let first = &self.batches[0];
            let is_idle = first.most_steps > (2 * STEPS_PER_BATCH).max(2 * first.steps.len());
            kept -= self.batches.remove(if is_idle { 0 } else { self.batches.len() - 1 }).most_steps;
        }
        self.clear();
    }
}

/// Does a job on each batch with its index and its part of `extras`, where it can on the thread that has made it.
#[inline]
pub fn each_batch<T: Send>(
    batches: &mut [&mut Batch],
    extras: impl IntoIterator<Item = T>,
    job: impl Fn(usize, &mut Batch, T) + Sync,
) {
    let is_alone = batches.len() == 1;
    let all = batches.iter_mut().zip(extras).enumerate();
    if is_alone {
        return all.for_each(|(index, (batch, extra))| job(index, batch, extra));
    }
    let mut shares: Vec<_> = std::iter::repeat_with(Vec::new).take(rayon::current_num_threads()).collect();
    all.for_each(|one| shares[one.1.0.thread].push(one));
    at_home(shares, |_, share| share.into_iter().for_each(|(index, (batch, extra))| job(index, batch, extra)));
}

/// Expands a prefix of `sources` on all threads, in batches of about `size` steps. `work` is what came before.
pub fn expand<'a>(
    round: Round,
    lanes: &mut [Lane],
    pools: &'a mut [Pool],
    sources: Range<StateId>,
    size: usize,
    work: u64,
) -> Vec<&'a mut Batch> {
    round.recycle(pools);
    let (cursor, made, is_over, threads) =
        (Cursor::new(sources), AtomicU64::new(0), AtomicBool::new(false), lanes.len());
    let Space { machine, budget, .. } = round.space;
    let (most_steps, most_bytes) = (round.steps(threads) as u64, machine.bytes().saturating_add(budget.margin() / 2));
    // A round that is as long as memory allows must not overrun by much.
    let is_on_disk = !round.space.store.archives.is_empty();
    let longest_claim = MOST_STEPS.min(most_steps as usize / if is_on_disk { 4 * threads } else { 1 });
    let most_batches = (longest_claim / (4 * size)).clamp(1, MOST_BATCHES_PER_CLAIM);
    let is_brief = round.is_outbound() && !is_on_disk;
    let deadline = is_brief.then(|| Instant::now() + LONGEST_EXCHANGE);
    at_home(lanes.iter_mut().zip(&mut *pools), |thread, (lane, pool)| {
        round.space.touch_ahead(thread, threads);
        // Neighbouring states share most of their work, so a thread takes long runs of them while the round is young.
        let batches =
            || ((most_steps.saturating_sub(made.load(Relaxed)) as usize) / (2 * threads * size)).clamp(1, most_batches);
        while !is_over.load(Relaxed)
            && let Some(claimed) = cursor.claim(lane.grain * if lane.is_settled { batches() } else { 1 }, threads)
        {
            let (mut sources, mut steps, mut is_last) = (claimed.clone(), 0, false);
            while !is_last && !sources.is_empty() {
                let batch = pool.next(round);
                batch.expand(round, &mut lane.worker, sources.clone(), size + size / 2);
                batch.prepare(round, lane);
                batch.is_put_off = batch.is_heavy(round);
                if !batch.is_put_off {
                    batch.finish(round, std::slice::from_mut(lane), round.lists());
                }
                round.space.relieve();
                (sources.start, steps) = (sources.start + batch.ends.len() as StateId, steps + batch.steps.len());
                batch.is_short |= !sources.is_empty() && steps >= longest_claim;
                is_last = batch.is_short || batch.halt.is_some() || !batch.incidents.is_empty();
                batch.is_short |= is_last && !sources.is_empty();
            }
            let steps = steps.max(claimed.len());
            let grain = (claimed.len() * size / steps).clamp(1, lane.grain * 4);
            (lane.is_settled, lane.grain) = (grain < 2 * lane.grain && lane.grain < 2 * grain, grain);
            let total = made.fetch_add(steps as u64, Relaxed) + steps as u64;
            if is_last
                || total >= most_steps
                || machine.bytes() > most_bytes
                || (is_on_disk && total >= most_steps / 8 && budget.free(0) == 0)
                || deadline.is_some_and(|deadline| Instant::now() > deadline)
                || machine.wants_to_adapt(work + total)
                || round.rules.control.must_stop().is_some()
            {
                is_over.store(true, Relaxed);
            }
        }
    });
    let mut batches: Vec<_> = pools.iter_mut().flat_map(Pool::used).collect();
    batches.sort_unstable_by_key(|batch| batch.first_source);
    for batch in &mut batches {
        if batch.is_put_off {
            batch.finish(round, lanes, round.lists());
        }
        if batch.is_short || batch.halt.is_some() {
            break;
        }
    }
    batches
}

/// The states among `new` that fail an invariant. For each invariant, the first such state is among them.
#[inline]
pub fn inspect(round: Round, lanes: &mut [Lane], new: Range<StateId>) -> Result<Vec<(StateId, Cause)>, Halt> {
    let inspected =
        share(lanes, new, |lane, states| inspect_range(round, &mut lane.worker, states, &mut lane.failures));
    let mut failures = Vec::new();
    lanes.iter_mut().for_each(|lane| failures.append(&mut lane.failures));
    inspected.map(|()| failures)
}

#[inline]
fn inspect_range(
    Round { rules, space, level, .. }: Round,
    worker: &mut Worker,
    states: Range<StateId>,
    failures: &mut Vec<(StateId, Cause)>,
) -> Result<(), Halt> {
    worker.set_level(level + 1);
    space.relieve();
    for &check in rules.active(Scope::State) {
        if failures.iter().any(|known| matches!(known.1, Cause::Check(failed, _) if failed == check)) {
            continue;
        }
        let predicate = rules.plan.checks[check].predicate;
        for id in states.clone() {
            if let Some(cause) = Cause::of_check(check, worker.holds(predicate, space.store.state(id), None)) {
                failures.push((id, cause));
                break;
            }
            if id.is_multiple_of(STATES_PER_POLL) {
                poll(rules.control)?;
            }
        }
    }
    Ok(())
}
