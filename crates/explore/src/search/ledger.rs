//! What a search has counted and found.

use throng_model::GraphEdge;

use super::batch::Batch;
use crate::incident::{Cause, Incident, Place};
use crate::store::{Graph, NONE, StateId, Store, same};

#[derive(Default)]
pub struct Ledger {
    pub generated: u64,
    pub distinct: u64,
    /// The states stored and expanded. After a violation, only up to it.
    pub stored: StateId,
    pub expanded: StateId,
    pub coverage: Vec<u64>,
    /// Empty if they are not wanted.
    pub discoveries: Vec<u64>,
    pub edges: Option<Vec<GraphEdge>>,
    /// Some step leaves the constraints, or does not lead to a deeper level.
    pub may_run_on: bool,
    /// The violations that the search went on from.
    pub violations: Vec<Incident>,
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
        self.may_run_on |= !batch.outside.is_empty();
        self.add_steps(batch, store, batch.steps.len(), (batch.ends.len(), batch.fresh.len()));
    }

    /// Counts a batch up to the step that ends the search.
    pub fn add_part(&mut self, batch: &mut Batch, store: &Store, steps: usize) {
        batch.tally(store, steps);
        let sources = batch.groups().take_while(|(_, own)| own.start < steps).count();
        self.add_steps(batch, store, steps, (sources, batch.fresh.partition_point(|&step| (step as usize) < steps)));
    }

    #[inline]
    fn add_steps(&mut self, batch: &Batch, store: &Store, steps: usize, (sources, fresh): (usize, usize)) {
        self.generated = self.generated.saturating_add(batch.generated);
        self.coverage.iter_mut().zip(&batch.coverage).for_each(|(total, &more)| *total = total.saturating_add(more));
        self.stored += fresh as StateId;
        self.distinct = self.distinct.saturating_add(store.count(batch.first_id..self.stored));
        if batch.first_source != NONE {
            self.expanded += sources as StateId;
        }
        if !self.discoveries.is_empty() {
            for (&step, id) in batch.fresh.iter().zip(batch.first_id..self.stored) {
                batch
                    .steps
                    .action(step as usize)
                    .into_iter()
                    .for_each(|action| self.discoveries[action.index()] += store.orbit(id));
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

/// Adds a batch's steps to the graph.
pub fn link(graph: &mut Graph, store: &Store, batch: &Batch) {
    for (source, steps) in batch.groups() {
        let (mut moves, mut last) = (false, NONE);
        for step in steps {
            let target = batch.targets[step];
            if (target == source || target == NONE) && same(batch.steps.state(step), store.state(source)) {
                continue;
            }
            moves = true;
            if target != NONE && (target != last || graph.arrivals.is_some()) {
                graph.add(target, batch.steps.state(step));
                last = target;
            }
        }
        graph.close(moves);
    }
}
