//! Temporal properties in a simulation. The steps of one run make a small graph, and a fair loop in it is a real one.

use hashbrown::HashMap;
use throng_compile::Steps;

use super::{Simulator, Trouble, Walker};
use crate::incident::Halt;
use crate::search::Budget;
use crate::store::{Edges, Graph, NONE, Store};
use crate::temporal::{Explored, Request};

impl Simulator<'_> {
    pub(super) fn check_loops(&self, walker: &mut Walker) -> Result<(), Trouble> {
        let Some(liveness) = &self.plan.liveness else { return Ok(()) };
        let (store, graph, first_visits) = graph_of_run(walker)?;
        let request = Request {
            instance: self.instance,
            control: self.control,
            settled: &[],
            wants_loops: true,
            longest_prefix: usize::MAX,
            needs_level: false,
        };
        let budget = &Budget::new(self.control);
        let explored = Explored { store: &store, graph: &graph, machine: &self.machine, budget };
        let findings = liveness.check(explored, &mut [&mut walker.worker], &request);
        match (findings.counterexamples.into_iter().next(), findings.halt) {
            (Some((property, behaviour)), _) => Err(Trouble::Temporal(property, behaviour)),
            (None, Some(Halt::Incident(incident))) => {
                walker.run.truncate(first_visits[incident.place.stored as usize] + 1);
                Err(Trouble::Fault(incident.cause))
            }
            (None, halt) => halt.map_or(Ok(()), |halt| Err(halt.into())),
        }
    }
}

/// The run's different states, its steps, and where in the run each state first comes.
fn graph_of_run(walker: &mut Walker) -> Result<(Store, Graph, Vec<usize>), Trouble> {
    let (run, mut store) = (&walker.run, Store::new(walker.width, None, 0));
    let (mut ids, mut first_visits, mut edges, mut last) = (HashMap::new(), Vec::new(), Vec::new(), NONE);
    for index in 0..run.len() {
        let id = *ids.entry(run.state(index)).or_insert_with(|| {
            store.states.extend(1).copy_from_slice(run.state(index));
            store.parents.push(last);
            first_visits.push(index);
            store.len() - 1
        });
        edges.extend((index > 0 && id != last).then_some((last, id)));
        last = id;
    }
    store.level_ends.push(1);
    edges.sort_unstable();
    edges.dedup();

    // Only the last state can be without an edge.
    let (mut graph, mut successors) = (Graph::new(None), Steps::new(walker.width));
    walker.worker.successors(store.state(last), &mut successors)?;
    let last_moves = (0..successors.len()).any(|index| successors.state(index) != store.state(last));
    let (mut counts, mut moves) = (vec![0; first_visits.len()], vec![1; first_visits.len()]);
    edges.iter().for_each(|edge| counts[edge.0 as usize] += 1);
    moves[last as usize] = last_moves.into();
    graph.append(&Edges { counts, moves, targets: edges.iter().map(|edge| edge.1).collect(), arrivals: Vec::new() });
    Ok((store, graph, first_visits))
}
