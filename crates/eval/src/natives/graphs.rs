//! The modules Graphs, UndirectedGraphs and VectorClocks.

use std::collections::{BTreeMap, VecDeque};

use throng_model::{Native, Set, Value};

use super::Call;
use crate::error::{Fault, Result};
use crate::values::{Access, check_size, index, members};

/// Nodes go by their places in `nodes`.
pub struct Graph {
    pub nodes: Set,
    pub successors: Vec<Vec<usize>>,
}

impl Graph {
    /// An edge is a pair, or, without direction, a set of one or two nodes. Any other is left out.
    pub fn new(nodes: Set, edges: &Set, directed: bool) -> Graph {
        let mut successors = vec![Vec::new(); nodes.len()];
        for edge in edges.iter() {
            let ends = match edge {
                Value::Set(ends) if !directed => &ends[..],
                _ => edge.sequence().ok().filter(|_| directed).unwrap_or_default(),
            };
            if let [from, to] = ends
                && let (Ok(from), Ok(to)) = (nodes.binary_search(from), nodes.binary_search(to))
            {
                successors[from].push(to);
                successors[to].extend((!directed).then_some(from));
            }
        }
        Graph { nodes, successors }
    }

    fn of(call: &Call, index: usize) -> Result<Graph> {
        let graph = call.operand(index)?;
        let directed = matches!(call.native, Native::AreConnectedIn | Native::SimplePath | Native::IsStronglyConnected);
        Ok(Graph::new(members(call.field(&graph, "node")?)?, &members(call.field(&graph, "edge")?)?, directed))
    }

    /// Each node that can be reached from `start` and is not yet `seen`, with its distance.
    pub fn reach(&self, start: usize, seen: &mut [bool]) -> Vec<(usize, usize)> {
        let (mut reached, mut queue) = (Vec::new(), VecDeque::from([(start, 0)]));
        while let Some((node, distance)) = queue.pop_front() {
            if !std::mem::replace(&mut seen[node], true) {
                reached.push((node, distance));
                queue.extend(self.successors[node].iter().map(|&next| (next, distance + 1)));
            }
        }
        reached
    }

    pub fn unseen(&self) -> Vec<bool> {
        vec![false; self.nodes.len()]
    }

    fn reversed(&self) -> Graph {
        let mut successors = vec![Vec::new(); self.nodes.len()];
        for (from, targets) in self.successors.iter().enumerate() {
            targets.iter().for_each(|&to| successors[to].push(from));
        }
        Graph { nodes: self.nodes.clone(), successors }
    }
}

pub fn are_connected(call: &Call) -> Result<Value> {
    let graph = Graph::of(call, 2)?;
    Ok(Value::Bool(match (graph.nodes.binary_search(&call.value(0)?), graph.nodes.binary_search(&call.value(1)?)) {
        (Ok(from), Ok(to)) => graph.reach(from, &mut graph.unseen()).iter().any(|&(node, _)| node == to),
        _ => false,
    }))
}

pub fn is_strongly_connected(call: &Call) -> Result<Value> {
    let graph = Graph::of(call, 0)?;
    let reaches_all = |graph: &Graph| graph.reach(0, &mut graph.unseen()).len() == graph.nodes.len();
    Ok(Value::Bool(graph.nodes.is_empty() || (reaches_all(&graph) && reaches_all(&graph.reversed()))))
}

pub fn components(call: &Call) -> Result<Value> {
    let graph = Graph::of(call, 0)?;
    let mut seen = graph.unseen();
    let components =
        (0..graph.nodes.len()).map(|start| graph.reach(start, &mut seen)).filter(|nodes| !nodes.is_empty());
    Ok(Value::set(components.map(|nodes| Value::set(nodes.iter().map(|&(node, _)| graph.nodes[node].clone())))))
}

pub fn simple_paths(call: &Call) -> Result<Value> {
    let graph = Graph::of(call, 0)?;
    let (mut paths, mut open) = (Vec::new(), (0..graph.nodes.len()).map(|node| vec![node]).collect::<Vec<_>>());
    while let Some(path) = open.pop() {
        let onward = graph.successors[path[path.len() - 1]].iter().filter(|next| !path.contains(next));
        open.extend(onward.map(|&next| [&path[..], &[next]].concat()));
        paths.push(Value::tuple(path.iter().map(|&node| graph.nodes[node].clone())));
        check_size(paths.len())?;
    }
    Ok(Value::set(paths))
}

struct Event<'a> {
    entry: &'a Value,
    time: i64,
    /// For each node, the latest of its times that this event knows of.
    knows: Vec<(Value, i64)>,
}

/// Orders a log so that each entry follows all that its vector clock knows of. The nodes take turns.
pub fn causal_order(call: &mut Call) -> Result<Value> {
    let log = call.operand(0)?;
    let mut waiting = BTreeMap::<Value, VecDeque<Event>>::new();
    for entry in log.sequence()? {
        let (clock, node) = (call.apply_to(1, entry)?, call.apply_to(2, entry)?);
        let others = members(&call.apply_to(3, &clock)?)?;
        let knows = others
            .iter()
            .filter(|other| **other != node)
            .map(|other| Ok((other.clone(), index(&clock, other)?.int()?)));
        let event = Event { entry, time: index(&clock, &node)?.int()?, knows: knows.collect::<Result<_>>()? };
        waiting.entry(node).or_default().push_back(event);
    }
    waiting.values_mut().for_each(|events| events.make_contiguous().sort_by_key(|event| event.time));
    let (nodes, mut ordered) = (waiting.keys().cloned().collect::<Vec<_>>(), Vec::new());
    while ordered.len() < log.sequence()?.len() {
        let before = ordered.len();
        for node in &nodes {
            let first = |node| waiting.get(node).and_then(VecDeque::front);
            let is_done = |(other, time): &'_ (Value, i64)| {
                waiting.get(other).and_then(VecDeque::front).is_none_or(|event| event.time > *time)
            };
            if first(node).is_some_and(|event| event.knows.iter().all(is_done)) {
                ordered.extend(waiting.get_mut(node).and_then(VecDeque::pop_front).map(|event| event.entry.clone()));
            }
        }
        if ordered.len() == before {
            return Err(Fault::new("the vector clocks of this log contradict each other"));
        }
    }
    Ok(Value::tuple(ordered))
}
