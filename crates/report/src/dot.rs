//! A state graph in Graphviz's DOT language.

use throng_model::{GraphEdge, StateGraph};

use crate::{Report, printable};

impl Report {
    /// Initial states are filled, and each edge has its action's name.
    pub fn dot(&self, graph: &StateGraph) -> String {
        let mut dot = format!("digraph \"{}\" {{\n  node [shape=box, style=rounded];\n", escaped(&self.model.name));
        for index in 0..graph.states.len() {
            let label: String = self.state_lines(graph, index).iter().map(|line| escaped(line) + "\\l").collect();
            let style = if index < graph.initial { ", style=\"rounded,filled\"" } else { "" };
            dot += &format!("  {index} [label=\"{label}\"{style}];\n");
        }
        for edge in &graph.edges {
            dot += &format!("  {} -> {} [label=\"{}\"];\n", edge.from, edge.to, escaped(self.edge_name(edge)));
        }
        dot + "}\n"
    }

    pub(crate) fn state_lines(&self, graph: &StateGraph, index: usize) -> Vec<String> {
        let values = graph.variables.iter().zip(&graph.states[index]);
        values.map(|(name, value)| format!("{name} = {}", self.notation.value(value))).collect()
    }

    pub(crate) fn edge_name(&self, edge: &GraphEdge) -> &str {
        edge.action.map_or("", |action| &self.model[action].name)
    }
}

/// Graphviz reads both backslash escapes and HTML entities in a quoted string.
fn escaped(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\l")
}
