//! Paths and components of a graph.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::HashMap;

use super::graph::Edge;

/// Some nodes, each with some of its edges.
pub type Subgraph = BTreeMap<usize, Vec<Edge>>;

pub fn shortest_path(
    starts: Vec<usize>,
    edges: impl Fn(usize) -> Vec<Edge>,
    is_goal: impl Fn(usize) -> bool,
) -> Option<Vec<Edge>> {
    let mut arrivals: HashMap<usize, Option<Edge>> = starts.iter().map(|&start| (start, None)).collect();
    let mut queue = VecDeque::from(starts);
    while let Some(node) = queue.pop_front() {
        if is_goal(node) {
            let mut path: Vec<_> = std::iter::successors(arrivals[&node], |edge| arrivals[&edge.source]).collect();
            path.reverse();
            return Some(path);
        }
        for edge in edges(node) {
            arrivals.entry(edge.target).or_insert_with(|| {
                queue.push_back(edge.target);
                Some(edge)
            });
        }
    }
    None
}

/// The strongly connected components, sorted within, each with the length of the longest chain of others below it.
pub fn components(graph: &Subgraph, size: usize) -> Vec<(usize, Vec<usize>)> {
    struct Search<'a> {
        graph: &'a Subgraph,
        /// For a node on the stack, its place there.
        places: Vec<Option<usize>>,
        heights: Vec<Option<usize>>,
        stack: Vec<usize>,
        found: Vec<(usize, Vec<usize>)>,
    }
    impl Search<'_> {
        /// Tarjan's algorithm. Returns the lowest place on the stack that `node` reaches.
        fn visit(&mut self, node: usize) -> usize {
            match self.places[node] {
                _ if self.heights[node].is_some() => return usize::MAX,
                Some(place) => return place,
                None => {}
            }
            let (place, graph) = (self.stack.len(), self.graph);
            self.places[node] = Some(place);
            self.stack.push(node);
            let lowest = graph[&node].iter().fold(place, |lowest, edge| lowest.min(self.visit(edge.target)));
            if lowest == place {
                let mut members = self.stack.split_off(place);
                let below =
                    members.iter().flat_map(|member| &graph[member]).filter_map(|edge| self.heights[edge.target]);
                let height = below.max().map_or(0, |height| height + 1);
                members.iter().for_each(|&member| self.heights[member] = Some(height));
                members.sort_unstable();
                self.found.push((height, members));
            }
            lowest
        }
    }
    let mut search =
        Search { graph, places: vec![None; size], heights: vec![None; size], stack: Vec::new(), found: Vec::new() };
    for &node in graph.keys() {
        search.visit(node);
    }
    search.found
}
