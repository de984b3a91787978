//! The run that led to a state: `Trace`, `CounterExample` and `ToTrace` of module TLCExt.

use std::cell::RefCell;
use std::ops::ControlFlow;

use hashbrown::HashMap;
use parking_lot::ReentrantMutex;
use throng_model::{State, Value};

use super::Call;
use crate::error::{Fault, Result};
use crate::values::{Access, index, members};
use crate::{At, Instance};

/// A breadth-first search that goes only as far as the states that `Trace` is asked about. Engines keep no runs at
/// hand, and few models ask. The action that it evaluates may itself ask.
#[derive(Default)]
pub struct History(ReentrantMutex<RefCell<Tree>>);

#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    places: HashMap<State, usize>,
    /// The next node to expand, once the initial states are in.
    frontier: Option<usize>,
}

#[derive(Clone)]
struct Node {
    state: State,
    parent: Option<usize>,
    level: u64,
}

pub fn counterexample(call: &Call) -> Value {
    let none = || call.record([("action", Value::set([])), ("state", Value::set([]))]);
    call.instance.world.fact("CounterExample").unwrap_or_else(none)
}

pub fn of_counterexample(call: &Call) -> Result<Value> {
    let numbered = members(call.field(&call.operand(0)?, "state")?)?;
    let states = numbered.iter().map(|pair| index(pair, &Value::Int(2)).cloned());
    Ok(Value::tuple(states.collect::<Result<Vec<_>>>()?))
}

/// The run that the engine published, or else a shortest one.
pub fn to_current_state(call: &Call) -> Result<Value> {
    let instance = call.instance;
    if let Some(trace) = instance.world.fact("Trace") {
        return Ok(trace);
    }
    let state = call.at.state.ok_or_else(|| Fault::new("`Trace` needs a state in which every variable has a value"))?;
    let tree = instance.world.history.0.lock();
    while !tree.borrow().places.contains_key(state) {
        grow(&tree, instance)?;
    }
    let tree = tree.borrow();
    let path: Vec<_> = std::iter::successors(tree.places.get(state).copied(), |&at| tree.nodes[at].parent).collect();
    let names = || instance.model().variables.iter().map(|variable| variable.name.as_str());
    Ok(Value::tuple(path.iter().rev().map(|&at| call.record(names().zip(tree.nodes[at].state.iter().cloned())))))
}

fn grow(tree: &RefCell<Tree>, instance: &Instance) -> Result<()> {
    let parent = tree.borrow().frontier;
    tree.borrow_mut().frontier = Some(parent.map_or(0, |at| at + 1));
    let add = |state: State, level| {
        let Tree { nodes, places, .. } = &mut *tree.borrow_mut();
        places.entry(state.clone()).or_insert_with(|| {
            nodes.push(Node { state, parent, level });
            nodes.len() - 1
        });
        ControlFlow::Continue(())
    };
    let Some(parent) = parent else { return Ok(instance.initial_states(&mut |state| add(state, 1))?) };
    let (node, model) = (tree.borrow().nodes.get(parent).cloned(), instance.model());
    let (Some(node), Some(behaviour)) = (node, &model.behaviour) else {
        return Err(Fault::new("`Trace` finds no run that leads to this state"));
    };
    let at = At { level: node.level, ..At::state(&node.state) };
    for constraint in &model.search.constraints {
        if !instance.value(&constraint.expr, at)?.bool()? {
            return Ok(());
        }
    }
    Ok(instance.successors(&behaviour.next, at, &mut |state, _| add(state, node.level + 1))?)
}
