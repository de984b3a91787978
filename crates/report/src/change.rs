//! What differs between two states, down to the cell.

use throng_model::{Function, Notation, Set, Value};

/// A value at a longer path is shown whole. Going into a deeply nested one would cost its size at every level.
pub(crate) const LONGEST_PATH: usize = 200;

/// One difference, at a path such as `state[2].decision`.
pub(crate) struct Change<'a> {
    pub path: String,
    pub effect: Effect<'a>,
}

pub(crate) enum Effect<'a> {
    Replaced { old: &'a Value, new: &'a Value },
    Gained(Value),
    Lost(Value),
    KeyAdded(&'a Value),
    KeyRemoved(&'a Value),
}

pub(crate) fn changes<'a>(notation: &dyn Notation, path: &str, old: &'a Value, new: &'a Value) -> Vec<Change<'a>> {
    let here = |effect| Change { path: path.to_owned(), effect };
    match (old, new) {
        _ if old == new => Vec::new(),
        (Value::Function(old), Value::Function(new))
            if path.len() <= LONGEST_PATH && have_cells_in_common(old, new) =>
        {
            let mut found = Vec::new();
            for (key, value) in new.pairs() {
                match old.get(key) {
                    Some(before) if before == value => {}
                    Some(before) => found.extend(changes(notation, &cell_path(notation, path, key), before, value)),
                    None => {
                        found.push(Change { path: cell_path(notation, path, key), effect: Effect::KeyAdded(value) })
                    }
                }
            }
            for (key, value) in old.pairs().filter(|(key, _)| new.get(key).is_none()) {
                found.push(Change { path: cell_path(notation, path, key), effect: Effect::KeyRemoved(value) });
            }
            found
        }
        (Value::Set(before), Value::Set(after)) if reads_better_as_difference(before, after) => {
            let (gained, lost) = (difference(after, before), difference(before, after));
            let gained = (!gained.is_empty()).then(|| here(Effect::Gained(Value::Set(gained))));
            let lost = (!lost.is_empty()).then(|| here(Effect::Lost(Value::Set(lost))));
            gained.into_iter().chain(lost).collect()
        }
        _ => vec![here(Effect::Replaced { old, new })],
    }
}

/// The cells of a queue shift when its length changes, so such a sequence is shown whole.
fn have_cells_in_common(old: &Function, new: &Function) -> bool {
    let are_sequences = old.is_sequence() && new.is_sequence();
    old.domain == new.domain || (!are_sequences && new.domain.iter().any(|key| old.get(key).is_some()))
}

/// A few numbers or names are best shown whole; a pool of messages is not.
fn reads_better_as_difference(old: &Set, new: &Set) -> bool {
    let is_compound = |member: &Value| matches!(member, Value::Set(_) | Value::Function(_));
    let is_long = new.len() > 6 || old.iter().chain(new.iter()).any(is_compound);
    is_long && difference(old, new).len() < old.len()
}

fn difference(all: &Set, but: &Set) -> Set {
    Set::from_sorted(all.iter().filter(|member| but.binary_search(member).is_err()).cloned())
}

/// `path.field`, `path[key]` or `path[row, column]`.
pub(crate) fn cell_path(notation: &dyn Notation, path: &str, key: &Value) -> String {
    let is_name =
        |text: &str| text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    match key {
        Value::Str(field) if is_name(field.as_str()) => format!("{path}.{field}"),
        Value::Function(tuple) if tuple.is_sequence() && tuple.values.len() > 1 => {
            format!("{path}[{}]", listed(notation, &tuple.values))
        }
        _ => format!("{path}[{}]", notation.value(key)),
    }
}

pub(crate) fn listed(notation: &dyn Notation, values: &[Value]) -> String {
    values.iter().map(|value| notation.value(value)).collect::<Vec<_>>().join(", ")
}
