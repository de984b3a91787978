//! The states that variables are read from.

use std::cell::{Cell, RefCell};

use throng_model::{State, Value, VariableId};

/// Names a state's contents within one run. A partial state keeps its stamp for as long as it only gains values.
pub type Stamp = u64;

#[derive(Clone, Copy)]
pub enum View<'a> {
    Absent,
    Whole(&'a [Value], Stamp),
    Partial(&'a Partial),
}

impl<'a> View<'a> {
    pub fn get(self, variable: VariableId) -> Option<Value> {
        match self {
            View::Absent => None,
            View::Whole(values, _) => values.get(variable.index()).cloned(),
            View::Partial(partial) => partial.values.borrow()[variable.index()].clone(),
        }
    }

    pub fn stamp(self) -> Stamp {
        match self {
            View::Absent => 0,
            View::Whole(_, stamp) => stamp,
            View::Partial(partial) => partial.stamp.get(),
        }
    }

    /// The state, if every variable has a value.
    pub fn whole(self) -> Option<&'a [Value]> {
        if let View::Whole(values, _) = self { Some(values) } else { None }
    }
}

/// A state that is being built.
pub struct Partial {
    values: RefCell<Vec<Option<Value>>>,
    /// The assigned variables, oldest first.
    trail: RefCell<Vec<VariableId>>,
    stamp: Cell<Stamp>,
}

impl Partial {
    pub fn new(variables: usize, stamp: Stamp) -> Partial {
        let trail = RefCell::new(Vec::with_capacity(variables));
        Partial { values: RefCell::new(vec![None; variables]), trail, stamp: Cell::new(stamp) }
    }

    pub fn assigned(&self) -> usize {
        self.trail.borrow().len()
    }

    pub fn is_complete(&self) -> bool {
        self.assigned() == self.values.borrow().len()
    }

    pub fn has(&self, variable: VariableId) -> bool {
        self.values.borrow()[variable.index()].is_some()
    }

    pub fn assign(&self, variable: VariableId, value: Value) {
        self.values.borrow_mut()[variable.index()] = Some(value);
        self.trail.borrow_mut().push(variable);
    }

    /// Takes back all but the first `kept` assignments.
    pub fn undo(&self, kept: usize, fresh: Stamp) {
        for variable in self.trail.borrow_mut().drain(kept..) {
            self.values.borrow_mut()[variable.index()] = None;
            self.stamp.set(fresh);
        }
    }

    pub fn state(&self) -> Option<State> {
        self.is_complete().then(|| self.values.borrow().iter().flatten().cloned().collect())
    }
}
