//! The run that led to a state: `Trace`, `CounterExample` and `ToTrace` of module TLCExt.

use std::cell::RefCell;
use std::ops::ControlFlow;

use hashbrown::HashMap;
use parking_lot::ReentrantMutex;
use throng_model::{Label, State, Value};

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
    label: Option<Label>,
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
    if let Some(trace) = call.instance.world.fact("Trace") {
        return Ok(trace);
    }
    let names = || call.instance.model().variables.iter().map(|variable| variable.name.as_str());
    Ok(Value::tuple(backwards(call)?.into_iter().rev().map(|node| call.record(names().zip(node.state)))))
}

/// The last step of a shortest run to the current state.
pub fn last_step(call: &Call) -> Result<Option<Label>> {
    Ok(backwards(call)?.swap_remove(0).label)
}

fn backwards(call: &Call) -> Result<Vec<Node>> {
    let state = call.at.state.ok_or_else(|| Fault::new("this needs a state in which every variable has a value"))?;
    let tree = call.instance.world.history.0.lock();
    while !tree.borrow().places.contains_key(state) {
        grow(&tree, call.instance)?;
    }
    let tree = tree.borrow();
    let places = std::iter::successors(tree.places.get(state).copied(), |&at| tree.nodes[at].parent);
    Ok(places.map(|at| tree.nodes[at].clone()).collect())
}

fn grow(tree: &RefCell<Tree>, instance: &Instance) -> Result<()> {
    let parent = tree.borrow().frontier;
    tree.borrow_mut().frontier = Some(parent.map_or(0, |at| at + 1));
    let add = |state: State, label, level| {
        let Tree { nodes, places, .. } = &mut *tree.borrow_mut();
        places.entry(state.clone()).or_insert_with(|| {
            nodes.push(Node { state, parent, label, level });
            nodes.len() - 1
        });
        ControlFlow::Continue(())
    };
    let Some(parent) = parent else { return Ok(instance.initial_states(&mut |state| add(state, None, 1))?) };
    let (node, model) = (tree.borrow().nodes.get(parent).cloned(), instance.model());
    let (Some(node), Some(behaviour)) = (node, &model.behaviour) else {
        return Err(Fault::new("no run leads to this state"));
    };
    let at = At { level: node.level, ..At::state(&node.state) };
    for constraint in &model.search.constraints {
        if !instance.value(&constraint.expr, at)?.bool()? {
            return Ok(());
        }
    }
    Ok(instance.successors(&behaviour.next, at, &mut |state, label| add(state, label, node.level + 1))?)
}
