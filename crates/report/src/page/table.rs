//! Lays a trace out as rows: first the shared variables, then each process's part of the others.

use throng_model::{Function, Notation, Set, Trace, Value};

use crate::change::cell_path;

const MOST_PROCESSES: usize = 32;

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
    let whole: Vec<_> = whole.flat_map(|row| row.fields(notation)).collect();
    let indices: Vec<&Set> = whole.iter().filter_map(Row::keys).filter(|keys| keys.len() <= MOST_PROCESSES).collect();
    let uses = |set: &Set| indices.iter().filter(|&&other| other == set).count();
    let processes = indices.iter().copied().rev().max_by_key(|set| uses(set));
    let (indexed, shared): (Vec<_>, _) =
        whole.into_iter().partition(|row| processes.is_some() && row.keys() == processes);
    let of_process = processes.into_iter().flat_map(|set| set.iter().enumerate()).map(|(at, process)| {
        let rows = indexed.iter().flat_map(|row| row.cell(at, row.name.clone()).fields(notation));
        Group { process: Some(process), rows: rows.collect() }
    });
    [Group { process: None, rows: shared }]
        .into_iter()
        .chain(of_process)
        .filter(|group| !group.rows.is_empty())
        .collect()
}

impl<'a> Row<'a> {
    /// The domain, if the row is a function on the same non-empty one in every state.
    fn keys(&self) -> Option<&'a Set> {
        let domain = &function(self.values.first()?)?.domain;
        let is_fixed = self.values.iter().all(|value| function(value).is_some_and(|other| other.domain == *domain));
        (is_fixed && !domain.is_empty()).then_some(domain)
    }

    fn cell(&self, at: usize, name: String) -> Row<'a> {
        Row { name, values: self.values.iter().filter_map(|value| function(value)?.values.get(at)).collect() }
    }

    /// A record has a row for each field.
    fn fields(self, notation: &dyn Notation) -> Vec<Row<'a>> {
        let Some(keys) = self.keys().filter(|keys| keys.iter().all(|key| matches!(key, Value::Str(_)))) else {
            return vec![self];
        };
        keys.iter().enumerate().map(|(at, key)| self.cell(at, cell_path(notation, &self.name, key))).collect()
    }
}

fn function(value: &Value) -> Option<&Function> {
    if let Value::Function(function) = value { Some(function) } else { None }
}
