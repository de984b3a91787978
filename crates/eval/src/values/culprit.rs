//! The part of a large value that makes a comparison false.

use throng_model::{LazySet, Op, Value, is_field_name};

use super::{Members, contains, equal, settle};
use crate::Brief;

/// Says where `left op right` goes wrong, if that is in a part of `left`, whose text is `name`.
pub fn culprit(op: Op, name: &str, left: &Value, right: &Value) -> Option<String> {
    match op {
        Op::Equal => difference(String::new(), &settle(left.clone()).ok()?, &settle(right.clone()).ok()?),
        Op::In => misfit(name, left, right),
        Op::SubsetEq => stray(name, left, right),
        _ => None,
    }
}

fn selector(key: &Value) -> String {
    match key {
        Value::Str(field) if is_field_name(field.as_str()) => format!(".{field}"),
        _ => format!("[{}]", Brief(key)),
    }
}

fn difference(path: String, left: &Value, right: &Value) -> Option<String> {
    let place = if path.is_empty() { path.clone() } else { format!("at `{path}`, ") };
    match (left, right) {
        (Value::Function(a), Value::Function(b)) if a.domain == b.domain => {
            let ((key, a), b) = a.pairs().zip(&b.values).find(|((_, a), b)| a != b)?;
            difference(path + &selector(key), a, b)
        }
        (Value::Set(a), Value::Set(b)) => {
            let only = |side, members: &[Value], others: &[Value]| {
                let member = members.iter().find(|member| others.binary_search(member).is_err())?;
                Some(format!("{place}only the {side} side contains {}", Brief(member)))
            };
            only("left", a, b).or_else(|| only("right", b, a))
        }
        _ => (!path.is_empty())
            .then(|| format!("{place}the left side is {} and the right {}", Brief(left), Brief(right))),
    }
}

fn is_outside(set: &Value, value: &Value) -> bool {
    matches!(contains(set, value), Ok(false))
}

fn stray(name: &str, subset: &Value, set: &Value) -> Option<String> {
    let member = Members::of(subset).ok()?.find(|member| is_outside(set, member))?;
    Some(format!("`{name}` contains {}, which is not in {}", Brief(member), Brief(set)))
}

fn misfit(name: &str, value: &Value, set: &Value) -> Option<String> {
    let Value::Lazy(lazy) = set else { return None };
    let Value::Function(function) = value else {
        return if let LazySet::Subsets(base) = &**lazy { stray(name, value, base) } else { None };
    };
    let (domain, ranges) = match &**lazy {
        LazySet::Functions(domain, range) => (domain.clone(), std::slice::from_ref(range)),
        LazySet::Sequences(range) => {
            (Value::Set(throng_model::Set::one_to(function.values.len())), std::slice::from_ref(range))
        }
        LazySet::Product(sets) => (Value::Set(sets.domain.clone()), &sets.values[..]),
        _ => return None,
    };
    if !equal(&Value::Set(function.domain.clone()), &domain).ok()? {
        return Some(format!("the domain of `{name}` is {}, not {}", Brief(&function.domain), Brief(domain)));
    }
    let ((key, part), range) =
        function.pairs().zip(ranges.iter().cycle()).find(|((_, part), range)| is_outside(range, part))?;
    let name = format!("{name}{}", selector(key));
    misfit(&name, part, range)
        .or_else(|| Some(format!("`{name}` is {}, which is not in {}", Brief(part), Brief(range))))
}
