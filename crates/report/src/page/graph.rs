//! A small state graph as SVG, with a row for each distance from the initial states.

use std::collections::{BTreeMap, BTreeSet};

use throng_model::StateGraph;

use super::markup::{Html, html};
use crate::Report;

const SPACING: f64 = 76.0;
const RADIUS: f64 = 15.0;

type Point = (f64, f64);

impl Report {
    pub(super) fn drawing(&self, graph: &StateGraph) -> Html {
        let (points, (width, height)) = layout(graph);
        let on_trace: Vec<Option<usize>> = self.trace().map_or_else(Vec::new, |trace| {
            let order = (0..trace.steps.len()).chain(trace.loops_to);
            order.map(|index| graph.states.iter().position(|state| *state == trace.steps[index].state)).collect()
        });
        let mut actions = BTreeMap::<_, BTreeSet<&str>>::new();
        for edge in &graph.edges {
            actions.entry((edge.from, edge.to)).or_default().insert(self.edge_name(edge));
        }
        let edges = actions.into_iter().map(|((from, to), names)| {
            let class = if on_trace.windows(2).any(|pair| pair == [Some(from), Some(to)]) { "taken" } else { "" };
            let names = Vec::from_iter(names).join(", ");
            html!(
                "<path class=\"edge {}\" d=\"{}\"><title>{}</title></path>\n",
                class,
                curve(points[from], points[to]),
                names
            )
        });
        let nodes = points.iter().enumerate().map(|(state, &(x, y))| {
            let visits: Vec<_> = (0..on_trace.len()).filter(|&index| on_trace[index] == Some(state)).collect();
            html!(
                "<g class=\"{0}{1}\"><title>{2}</title><circle cx={3} cy={4} r={5} /><text x={3} y={4}>{6}</text></g>\n",
                if state < graph.initial { "initial" } else { "" },
                visits.iter().map(|index| format!(" taken s{index}")).collect::<String>(),
                self.state_lines(graph, state).join("\n"),
                x,
                y,
                RADIUS,
                visits.first().map(|index| (index + 1).to_string()).unwrap_or_default(),
            )
        });
        html!(
            "<p class=faint>Initial states are at the top. Point at a state or a step to see it.</p>\
             <div class=scroll><svg width={} height={} role=img aria-label=\"State graph\">\
             <marker id=arrow viewBox=\"0 0 8 8\" refX=8 refY=4 markerWidth=8 markerHeight=8 orient=auto \
             markerUnits=userSpaceOnUse><path d=\"M0 0L8 4L0 8z\"/></marker>\n{}{}</svg></div>",
            width,
            height,
            Html::from_iter(edges),
            Html::from_iter(nodes),
        )
    }
}

/// Each state's centre, and the size of the picture.
fn layout(graph: &StateGraph) -> (Vec<Point>, Point) {
    let mut depths: Vec<usize> = Vec::new();
    for state in 0..graph.states.len() {
        let parents = graph.edges.iter().filter(|edge| edge.to == state && state >= graph.initial);
        depths.push(parents.filter_map(|edge| depths.get(edge.from)).min().map_or(0, |depth| depth + 1));
    }
    let count = |among: &[usize], depth| among.iter().filter(|&&other| other == depth).count() as f64;
    let widest = depths.iter().map(|&depth| count(&depths, depth)).fold(0.0, f64::max);
    let centre = |(state, &depth): (usize, &usize)| {
        let column = count(&depths[..state], depth) + (widest - count(&depths, depth)) / 2.0;
        ((column + 1.0) * SPACING, (depth as f64 + 0.5) * SPACING)
    };
    let rows = depths.iter().max().map_or(0, |deepest| deepest + 1);
    (depths.iter().enumerate().map(centre).collect(), ((widest + 1.0) * SPACING, rows as f64 * SPACING))
}

/// From rim to rim. All but the steps to the next row bend, so that they miss the states in between.
fn curve(from: Point, to: Point) -> String {
    if from == to {
        return format!("M{} {}c28 -22 28 34 0 12", from.0 + RADIUS - 1.0, from.1 - 6.0);
    }
    let (across, down) = (to.0 - from.0, to.1 - from.1);
    let bend = if down == SPACING { 0.0 } else { 0.8 * SPACING / across.hypot(down) };
    let control = (from.0 + across / 2.0 - down * bend, from.1 + down / 2.0 + across * bend);
    let [start, end] = [from, to].map(|(x, y)| {
        let scale = RADIUS / (control.0 - x).hypot(control.1 - y);
        (x + (control.0 - x) * scale, y + (control.1 - y) * scale)
    });
    format!("M{:.1} {:.1}Q{:.1} {:.1} {:.1} {:.1}", start.0, start.1, control.0, control.1, end.0, end.1)
}
