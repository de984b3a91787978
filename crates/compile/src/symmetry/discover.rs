//! Finds the names that a model cannot tell apart, whatever it declares.
//!
//! Two names of a class that is not pinned are interchangeable if swapping them leaves every constant as it is. The
//! initial condition, the steps and each predicate are then unchanged by the swap too.

use std::mem::discriminant;

use hashbrown::{HashMap, HashSet};
use throng_eval::Instance;
use throng_model::{Expr, Value};

use super::classes::{Class, Classes};
use super::infer::Inference;
use super::sorts::{MOST_POINTS, PLAIN, Sort, SortId, Sorts};
use crate::values::Operations;

/// The most names of one class to compare with each other.
const MOST_CANDIDATES: usize = 24;
/// A class is left alone if comparing its names could mean renaming more of them than this.
const MOST_EFFORT: usize = 1 << 18;

pub fn discover(instance: &Instance, predicates: &[Expr], operations: &Operations) -> Option<Sorts> {
    let behaviour = instance.model().behaviour.as_ref()?;
    let mut inference = Inference::new(instance);
    for root in [&behaviour.init, &behaviour.next].into_iter().chain(predicates) {
        inference.class(root)?;
    }
    let Inference { mut classes, variables, .. } = inference;
    classes.finish(&variables);
    let stored = classes.reachable(variables.iter().copied());
    let blocks = blocks(&classes, &stored);
    sorts(&classes, &stored, &variables, &blocks, operations)
}

fn is_name(value: &Value) -> bool {
    matches!(value, Value::Atom(_) | Value::Str(_) | Value::Int(0..))
}

/// Visits each name in a value, with its class.
fn each_name<'a>(classes: &Classes, class: Class, value: &'a Value, visit: &mut impl FnMut(Class, &'a Value)) {
    let uses = classes.uses(class);
    let mut inside =
        |class: Option<Class>, value| class.into_iter().for_each(|class| each_name(classes, class, value, visit));
    match value {
        Value::Set(members) => members.iter().for_each(|member| inside(uses.member, member)),
        Value::Function(function) => function.pairs().for_each(|(key, value)| {
            inside(uses.map.map(|map| map.0), key);
            inside(uses.at(key), value);
        }),
        _ if is_name(value) => visit(classes.root(class), value),
        _ => {}
    }
}

/// `value` with the names `pair` exchanged wherever they have the class `moved`.
fn swapped(classes: &Classes, class: Option<Class>, value: &Value, moved: Class, pair: [&Value; 2]) -> Value {
    let Some(class) = class else { return value.clone() };
    let (uses, inside) = (classes.uses(class), |class, value| swapped(classes, class, value, moved, pair));
    match value {
        Value::Set(members) => Value::set(members.iter().map(|member| inside(uses.member, member))),
        Value::Function(function) => Value::function(
            function.pairs().map(|(key, value)| (inside(uses.map.map(|map| map.0), key), inside(uses.at(key), value))),
        ),
        _ => match pair.iter().position(|&name| name == value) {
            Some(index) if classes.root(class) == moved => pair[1 - index].clone(),
            _ => value.clone(),
        },
    }
}

/// The names of one class in constants, and those constants with their own classes.
type Mentions<'a> = (Vec<&'a Value>, Vec<(Class, &'a Value)>);

/// Sets of interchangeable names with their classes, the largest first.
fn blocks(classes: &Classes, stored: &[Class]) -> Vec<(Class, Vec<Value>)> {
    let constants: HashSet<_> = classes.constants.iter().map(|(class, value)| (classes.root(*class), value)).collect();
    let free = stored.iter().filter(|&&class| !classes.uses(class).is_pinned);
    let mut mentions: HashMap<Class, Mentions> = free.map(|&class| (class, Default::default())).collect();
    for &constant in &constants {
        each_name(classes, constant.0, constant.1, &mut |class, name| {
            let Some((names, holders)) = mentions.get_mut(&class) else { return };
            // A name that is a constant by itself can be swapped with no other.
            if !constants.contains(&(class, name)) {
                names.push(name);
                holders.extend(
                    Some(constant).filter(|last| holders.last().is_none_or(|known| !std::ptr::eq(known.1, last.1))),
                );
            }
        });
    }
    let mut blocks: Vec<(Class, Vec<Value>)> = Vec::new();
    for (class, (mut names, holders)) in stored.iter().filter_map(|class| mentions.remove_entry(class)) {
        let mentions = names.len();
        names.sort_unstable();
        names.dedup();
        names.truncate(MOST_CANDIDATES);
        if mentions * names.len() * names.len() > MOST_EFFORT {
            continue;
        }
        for name in names {
            let keeps_all = |other: &Value| {
                holders.iter().all(|&(own, value)| swapped(classes, Some(own), value, class, [name, other]) == *value)
            };
            let fits = |(own, block): &&mut (Class, Vec<Value>)| {
                *own == class && discriminant(&block[0]) == discriminant(name) && keeps_all(&block[0])
            };
            match blocks.iter_mut().find(fits) {
                Some((_, block)) => block.push(name.clone()),
                None => blocks.push((class, vec![name.clone()])),
            }
        }
    }
    blocks.sort_by_key(|(_, block)| std::cmp::Reverse(block.len()));
    let mut room = MOST_POINTS;
    blocks.retain_mut(|(_, block)| {
        block.truncate(room);
        room -= block.len();
        block.len() > 1
    });
    blocks
}

fn sorts(
    classes: &Classes,
    stored: &[Class],
    variables: &[Class],
    blocks: &[(Class, Vec<Value>)],
    operations: &Operations,
) -> Option<Sorts> {
    let mut ids: HashMap<Class, SortId> = HashMap::new();
    let id = |ids: &HashMap<_, _>, class: Option<Class>| {
        class.and_then(|class| ids.get(&classes.root(class)).copied()).unwrap_or(PLAIN)
    };
    let mut moving = Vec::new();
    while let Some(&class) = stored.iter().find(|&class| {
        let has_points = || blocks.iter().any(|block| block.0 == *class);
        !ids.contains_key(class)
            && (has_points() || classes.uses(*class).parts().any(|part| id(&ids, Some(part)) != PLAIN))
    }) {
        moving.push(class);
        ids.insert(class, moving.len() as SortId);
    }
    let mut sorts = Sorts::new(variables.iter().map(|&class| id(&ids, Some(class))).collect());
    for class in moving {
        let (uses, first) = (classes.uses(class), sorts.points.len());
        for (_, block) in blocks.iter().filter(|block| block.0 == class) {
            sorts.add_block(&block.iter().map(|name| operations.handle(name)).collect::<Option<Vec<_>>>()?)?;
        }
        let fields = uses.fields.iter().map(|(key, class)| Some((operations.handle(key)?, id(&ids, Some(*class)))));
        sorts.add(Sort {
            points: first..sorts.points.len(),
            member: id(&ids, uses.member),
            key: id(&ids, uses.map.map(|map| map.0)),
            value: id(&ids, uses.map.map(|map| map.1)),
            fields: fields.collect::<Option<_>>()?,
        });
    }
    Some(sorts)
}
