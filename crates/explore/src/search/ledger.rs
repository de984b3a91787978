//! What a search has counted and found.

use serde::{Deserialize, Serialize};
use throng_model::GraphEdge;

use super::batch::Batch;
use crate::incident::{Cause, Incident, Place};
use crate::store::{NONE, StateId, Store, same};

#[derive(Default)]
pub struct Ledger {
    pub counts: Counts,
    /// Kept if they are wanted, and for a small search, which can then tell whether all its runs end.
    pub edges: Option<Vec<GraphEdge>>,
    /// The violations that the search went on from.
    pub violations: Vec<Incident>,
}

/// The names of the fields are part of the format of checkpoints.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Counts {
    pub generated: u64,
    pub distinct: u64,
    /// The states stored and expanded. After a violation, only up to it.
    pub stored: StateId,
    pub expanded: StateId,
    pub coverage: Vec<u64>,
    /// Empty if they are not wanted.
    pub discoveries: Vec<u64>,
    /// Whether `Ledger::edges` are kept, and the steps seen while they were kept unasked.
    pub has_edges: bool,
    pub offered: usize,
    /// Some step leaves the constraints.
    pub is_cut: bool,
    /// Some step does not lead to a deeper level.
    pub turns_back: bool,
}

impl Counts {
    /// Adds what another host of a cluster has seen of the steps.
    pub fn include(&mut self, other: &Counts) {
        self.cover(&other.coverage);
        self.is_cut |= other.is_cut;
        self.turns_back |= other.turns_back;
    }

    #[inline]
    fn cover(&mut self, coverage: &[u64]) {
        self.coverage.iter_mut().zip(coverage).for_each(|(total, &more)| *total = total.saturating_add(more));
    }
}

/// An incident in a round. They are met in the order of a single worker: by batch, by step, and by kind.
pub struct Event {
    pub batch: usize,
    pub steps: usize,
    pub incident: Incident,
}

/// The incidents of a round, in order. `failures` are new states that fail an invariant.
pub fn events(batches: &mut [&mut Batch], failures: Vec<(StateId, Cause)>) -> Vec<Event> {
    let mut events = Vec::new();
    for (id, cause) in failures {
        let batch = batches.partition_point(|batch| batch.first_id <= id) - 1;
        let steps = batches[batch].fresh[(id - batches[batch].first_id) as usize] as usize + 1;
        events.push(Event { batch, steps, incident: Incident { place: Place::at(id), cause } });
    }
    for (batch, found) in batches.iter_mut().enumerate() {
        events.extend(found.incidents.drain(..).map(|(steps, incident)| Event { batch, steps, incident }));
    }
    let rank = |cause: &Cause| if let Cause::Check(check, _) = cause { *check } else { usize::MAX };
    events.sort_by_key(|event| (event.batch, event.steps, rank(&event.incident.cause)));
    events
}

impl Ledger {
    #[inline]
    pub fn add(&mut self, batch: &Batch, store: &Store) {
        self.counts.is_cut |= !batch.outside.is_empty();
        self.add_steps(batch, store, batch.steps.len(), (batch.ends.len(), batch.fresh.len()));
    }

    /// The most steps on a run, if all runs are known to end. The search must be complete, and have this depth.
    pub fn longest_run(&self, depth: u64) -> Option<u64> {
        if self.counts.is_cut || !self.counts.turns_back {
            return (!self.counts.is_cut).then(|| depth - 1);
        }
        let edges = self.edges.as_ref()?;
        let (mut waiting, mut steps) = (vec![0; self.counts.stored as usize], vec![0; self.counts.stored as usize]);
        edges.iter().for_each(|edge| waiting[edge.to] += 1);
        let mut ready: Vec<_> = (0..waiting.len()).filter(|&state| waiting[state] == 0).collect();
        while let Some(state) = ready.pop() {
            let own = edges[edges.partition_point(|edge| edge.from < state)..].iter();
            for &GraphEdge { to, .. } in own.take_while(|edge| edge.from == state) {
                steps[to] = steps[to].max(steps[state] + 1);
                waiting[to] -= 1;
                ready.extend((waiting[to] == 0).then_some(to));
            }
        }
        steps.into_iter().max().filter(|_| waiting.iter().all(|&count| count == 0))
    }

    /// Counts a batch up to the step that ends the search.
    pub fn add_part(&mut self, batch: &mut Batch, store: &Store, steps: usize) {
        batch.tally(store, steps);
        let sources = batch.groups().take_while(|(_, own)| own.start < steps).count();
        self.add_steps(batch, store, steps, (sources, batch.fresh.partition_point(|&step| (step as usize) < steps)));
    }

    #[inline]
    fn add_steps(&mut self, batch: &Batch, store: &Store, steps: usize, (sources, fresh): (usize, usize)) {
        self.counts.generated = self.counts.generated.saturating_add(batch.generated);
        self.counts.cover(&batch.coverage);
        self.counts.stored += fresh as StateId;
        self.counts.distinct = self.counts.distinct.saturating_add(store.count(batch.first_id..self.counts.stored));
        if batch.first_source != NONE {
            self.counts.expanded += sources as StateId;
        }
        if !self.counts.discoveries.is_empty() {
            for (&step, id) in batch.fresh.iter().zip(batch.first_id..self.counts.stored) {
                batch
                    .steps
                    .action(step as usize)
                    .into_iter()
                    .for_each(|action| self.counts.discoveries[action.index()] += store.orbit(id));
            }
        }
        let Some(edges) = self.edges.as_mut().filter(|_| batch.first_source != NONE) else { return };
        for (source, own) in batch.groups() {
            let inside = own.filter(|&step| step < steps && batch.targets[step] != NONE);
            let ends = inside.map(|step| (batch.targets[step] as usize, batch.steps.action(step)));
            let mut seen = hashbrown::HashSet::new();
            edges.extend(ends.filter(|&end| seen.insert(end)).map(|(to, action)| GraphEdge {
                from: source as usize,
                to,
                action,
            }));
        }
    }
}

/// Fills in a batch's `edges`.
pub fn link(batch: &mut Batch, store: &Store, has_arrivals: bool) {
    let mut edges = std::mem::take(&mut batch.edges);
    edges.clear();
    for (source, steps) in batch.groups() {
        let (mut moves, mut last, first) = (false, NONE, edges.targets.len());
        for step in steps {
            let (target, arrival) = (batch.targets[step], batch.steps.state(step));
            if (target == source || target == NONE) && same(arrival, store.state(source)) {
                continue;
            }
            moves = true;
            if target != NONE && (target != last || has_arrivals) {
                edges.targets.push(target);
                last = target;
                if has_arrivals {
                    edges.arrivals.extend_from_slice(arrival);
                }
            }
        }
        edges.counts.push((edges.targets.len() - first) as u32);
        edges.moves.push(moves.into());
    }
    batch.edges = edges;
}
