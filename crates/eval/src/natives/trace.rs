//! The run that led to a state: `TLCGet("action")`, and `Trace`, `CounterExample` and `ToTrace` of module TLCExt.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use hashbrown::HashMap;
use parking_lot::{ReentrantMutex, RwLock};
use throng_model::{State, TraceStep, Value};

use super::Call;
use crate::error::{Fault, Result};
use crate::values::{Access, index, members};
use crate::{At, Instance};

#[derive(Default)]
pub struct History {
    /// The run that an engine is making or showing.
    followed: RwLock<Vec<TraceStep>>,
    /// For other states, a breadth-first search that goes only as far as those that are asked about. A search keeps no
    /// runs at hand, and few models ask. The action that it evaluates may itself ask.
    tree: ReentrantMutex<RefCell<Tree>>,
}

impl History {
    pub fn follow(&self, index: usize, step: TraceStep) {
        let mut followed = self.followed.write();
        followed.truncate(index);
        followed.push(step);
    }
}

#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    places: HashMap<State, usize>,
    /// The next node to expand, once the initial states are in.
    frontier: Option<usize>,
}

#[derive(Clone)]
struct Node {
    step: TraceStep,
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

pub fn to_current_state(call: &Call) -> Result<Value> {
    let names = || call.instance.model().variables.iter().map(|variable| variable.name.as_str());
    let record = |(index, step): (usize, &TraceStep)| {
        let action = super::world::is_simulation(call).then(|| ("_action", action_of(call, index, step)));
        call.record(names().zip(step.state.iter().cloned()).chain(action))
    };
    with_run(call, |run| Value::tuple(run.iter().enumerate().map(record)))
}

pub fn last_action(call: &Call) -> Result<Value> {
    with_run(call, |run| action_of(call, run.len() - 1, &run[run.len() - 1]))
}

/// How often the run to the current state takes each action.
pub fn action_counts(call: &Call) -> Value {
    let (model, mut counts) = (call.instance.model(), BTreeMap::new());
    let followed = call.instance.world.history.followed.read();
    for label in followed.iter().take(call.at.level as usize).filter_map(|step| step.label.as_ref()) {
        *counts.entry(model[label.action].name.as_str()).or_insert(0) += 1;
    }
    call.record(counts.into_iter().map(|(name, count)| (name, Value::Int(count))))
}

fn action_of(call: &Call, index: usize, step: &TraceStep) -> Value {
    let model = call.instance.model();
    if index == 0 { model.initial_record() } else { model.action_record(step.label.as_ref()) }
}

/// Gives `read` the run that is being followed if it leads to the current state, and else a shortest one.
fn with_run<T>(call: &Call, read: impl FnOnce(&[TraceStep]) -> T) -> Result<T> {
    let state = call.at.state.ok_or_else(|| Fault::new("this needs a state in which every variable has a value"))?;
    let History { followed, tree } = &call.instance.world.history;
    if let Some(run @ [.., last]) = followed.read().get(..call.at.level as usize)
        && last.state == state
    {
        return Ok(read(run));
    }
    let tree = tree.lock();
    while !tree.borrow().places.contains_key(state) {
        grow(&tree, call.instance)?;
    }
    let tree = tree.borrow();
    let places = std::iter::successors(tree.places.get(state).copied(), |&at| tree.nodes[at].parent);
    let mut run: Vec<_> = places.map(|at| tree.nodes[at].step.clone()).collect();
    run.reverse();
    Ok(read(&run))
}

fn grow(tree: &RefCell<Tree>, instance: &Instance) -> Result<()> {
    let parent = tree.borrow().frontier;
    tree.borrow_mut().frontier = Some(parent.map_or(0, |at| at + 1));
    let add = |state: State, label, level| {
        let Tree { nodes, places, .. } = &mut *tree.borrow_mut();
        places.entry(state.clone()).or_insert_with(|| {
            nodes.push(Node { step: TraceStep { label, state }, parent, level });
            nodes.len() - 1
        });
        ControlFlow::Continue(())
    };
    let Some(parent) = parent else { return Ok(instance.initial_states(&mut |state| add(state, None, 1))?) };
    let (node, model) = (tree.borrow().nodes.get(parent).cloned(), instance.model());
    let (Some(node), Some(behaviour)) = (node, &model.behaviour) else {
        return Err(Fault::new("no run leads to this state"));
    };
    let at = At { level: node.level, ..At::state(&node.step.state) };
    for constraint in &model.search.constraints {
        if !instance.value(&constraint.expr, at)?.bool()? {
            return Ok(());
        }
    }
    Ok(instance.successors(&behaviour.next, at, &mut |state, label| add(state, label, node.level + 1))?)
}
