//! The modules SVG and GraphViz.

use std::f64::consts::TAU;

use throng_model::Value;

use super::Call;
use super::graphs::Graph;
use super::tlc::fingerprint;
use crate::error::Result;
use crate::values::{Access, index, members};

pub fn dot(call: &mut Call) -> Result<Value> {
    let (graph, mut text) = (call.operand(0)?, String::from("digraph MyGraph {"));
    for node in members(call.field(&graph, "node")?)?.iter() {
        text += &format!("{}[label={}];", fingerprint(node), call.apply_to(1, node)?);
    }
    for edge in members(call.field(&graph, "edge")?)?.iter() {
        let end = |place| index(edge, &Value::Int(place)).map(fingerprint);
        text += &format!("{}->{}[label={}];", end(1)?, end(2)?, call.apply_to(2, edge)?);
    }
    Ok(call.string(&(text + "}")))
}

pub fn svg(call: &Call) -> Result<Value> {
    Ok(call.string(&markup(call, &call.operand(0)?)?))
}

/// Models put markup of their own in the inner text, so only the brackets of tuples are escaped, as in TLC.
fn markup(call: &Call, element: &Value) -> Result<String> {
    let name = call.field(element, "name")?.text()?;
    let mut text = format!("<{name}");
    for (attribute, value) in call.field(element, "attrs")?.function()?.pairs() {
        text += &format!(" {}='{}'", attribute.text()?.replace('_', "-"), value.text()?);
    }
    text += ">";
    text += &call.field(element, "innerText")?.text()?.replace("<<", "&lt;&lt;").replace(">>", "&gt;&gt;");
    for child in &call.field(element, "children")?.function()?.values {
        text += &markup(call, child)?;
    }
    Ok(format!("{text}</{name}>"))
}

fn point(call: &Call, x: f64, y: f64) -> Value {
    call.record([("x", Value::Int(x as i64)), ("y", Value::Int(y as i64))])
}

pub fn point_on_ring(call: &Call) -> Result<Value> {
    let number = |index| call.int(index).map(|number| number as f64);
    let (radius, angle) = (number(2)?, TAU / number(4)? * number(3)?);
    Ok(point(call, number(0)? + radius * angle.cos(), number(1)? + radius * angle.sin()))
}

pub fn point_on_line(call: &Call) -> Result<Value> {
    let coordinate = |end, axis| call.field(&call.operand(end)?, axis)?.int().map(|number| number as f64);
    let parts = call.int(2)? as f64;
    let along = |axis| coordinate(0, axis).and_then(|from| Ok(from + (coordinate(1, axis)? - from) / parts));
    Ok(point(call, along("x")?, along("y")?))
}

/// Puts the nodes in rows by their distance from a source, whichever algorithm the options name.
pub fn layout(call: &Call) -> Result<Value> {
    let (graph, options) = (Graph::new(call.members(0)?, &call.members(1)?, true), call.operand(2)?);
    let (width, height) = (call.field(&options, "view_width")?.int()?, call.field(&options, "view_height")?.int()?);
    let mut starts: Vec<_> = (0..graph.nodes.len()).collect();
    starts.sort_by_cached_key(|node| graph.successors.iter().any(|targets| targets.contains(node)));
    let (mut seen, mut rows) = (graph.unseen(), Vec::<Vec<usize>>::new());
    for (node, distance) in starts.into_iter().flat_map(|start| graph.reach(start, &mut seen)) {
        rows.resize(rows.len().max(distance + 1), Vec::new());
        rows[distance].push(node);
    }
    let spread = |length: i64, place: usize, count: usize| length as f64 * (place as f64 + 0.5) / count as f64;
    let places = rows.iter().enumerate().flat_map(|(down, row)| {
        let y = spread(height, down, rows.len());
        row.iter().enumerate().map(move |(across, &node)| (node, point(call, spread(width, across, row.len()), y)))
    });
    Ok(Value::function(places.map(|(node, place)| (graph.nodes[node].clone(), place))))
}
