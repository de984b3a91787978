//! Lays a trace out as rows: first the shared variables, then each process's part of the others.

use throng_model::{Function, Notation, Set, Trace, Value};

use crate::change::cell_path;

/// A function with more cells is shown whole.
const MOST_CELLS: usize = 32;

pub struct Group<'a> {
    /// Absent for the shared variables.
    pub process: Option<&'a Value>,
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub name: String,
    /// One for each state.
    pub values: Vec<&'a Value>,
}

/// No model says which set is "the processes". It is taken to be the one that indexes the most variables.
pub fn groups<'a>(trace: &'a Trace, notation: &dyn Notation) -> Vec<Group<'a>> {
    let whole = trace.variables.iter().enumerate().map(|(index, name)| Row {
        name: name.clone(),
        values: trace.steps.iter().filter_map(|step| step.state.get(index)).collect(),
    });
    let whole: Vec<_> = whole.collect();
    let indices: Vec<&Set> = whole.iter().filter_map(Row::keys).collect();
    let uses = |set: &Set| indices.iter().filter(|&&other| other == set).count();
    // Strings that index just one variable are more likely the fields of a record.
    let processes =
        indices.iter().copied().filter(|set| !are_fields(set) || uses(set) > 1).rev().max_by_key(|set| uses(set));
    let (indexed, shared): (Vec<_>, _) =
        whole.into_iter().partition(|row| processes.is_some() && row.keys() == processes);
    let shared =
        Group { process: None, rows: shared.into_iter().flat_map(|row| row.split(notation, |_| true)).collect() };
    let of_process = processes.into_iter().flat_map(|set| set.iter().enumerate()).map(|(at, process)| {
        let rows = indexed.iter().flat_map(|row| row.cell(at, row.name.clone()).split(notation, are_fields));
        Group { process: Some(process), rows: rows.collect() }
    });
    [shared].into_iter().chain(of_process).filter(|group| !group.rows.is_empty()).collect()
}

fn are_fields(keys: &Set) -> bool {
    keys.iter().all(|key| matches!(key, Value::Str(_)))
}

impl<'a> Row<'a> {
    /// The domain, if the row is a function on the same few keys in every state.
    fn keys(&self) -> Option<&'a Set> {
        let domain = &function(self.values.first()?)?.domain;
        let is_fixed = self.values.iter().all(|value| function(value).is_some_and(|other| other.domain == *domain));
        (is_fixed && (1..=MOST_CELLS).contains(&domain.len())).then_some(domain)
    }

    fn cell(&self, at: usize, name: String) -> Row<'a> {
        Row { name, values: self.values.iter().filter_map(|value| function(value)?.values.get(at)).collect() }
    }

    /// A row for each cell, if the keys are `wanted`.
    fn split(self, notation: &dyn Notation, wanted: fn(&Set) -> bool) -> Vec<Row<'a>> {
        let Some(keys) = self.keys().filter(|keys| wanted(keys)) else {
            return vec![self];
        };
        keys.iter().enumerate().map(|(at, key)| self.cell(at, cell_path(notation, &self.name, key))).collect()
    }
}

fn function(value: &Value) -> Option<&Function> {
    if let Value::Function(function) = value { Some(function) } else { None }
}
