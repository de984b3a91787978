//! Inferred types. A shape lists the forms that a value may take, so mixed values become tagged unions.

use std::collections::{BTreeMap, BTreeSet};

use throng_model::Value;

use super::Lowering;
use super::symbolic::{Form, Set, Symbolic};
use crate::Stop;
use crate::logic::{Logic, Node, Sort, Term, tuples};

/// The most patterns that the members of one set may have.
const PATTERNS: usize = 2048;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    pub constants: BTreeSet<Value>,
    /// `Bool`, `Int` and free sorts.
    pub scalars: BTreeSet<Sort>,
    /// For each list of keys, the shapes of the fields.
    pub records: BTreeMap<Vec<Value>, Vec<Shape>>,
    /// The shape of the members.
    pub set: Option<Box<Shape>>,
    pub function: Option<Box<FunctionShape>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionShape {
    pub key: Shape,
    pub value: Shape,
    /// The domain, if it is always all the values of these patterns.
    pub domain: Option<BTreeSet<Pattern>>,
}

/// A family of values, one for each way to fill its slots.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pattern {
    Constant(Value),
    Slot(Sort),
    /// It has a slot somewhere.
    Record(Vec<(Value, Pattern)>),
}

impl Pattern {
    pub fn slots(&self) -> Vec<Sort> {
        match self {
            Pattern::Constant(_) => Vec::new(),
            &Pattern::Slot(sort) => vec![sort],
            Pattern::Record(fields) => fields.iter().flat_map(|(_, field)| field.slots()).collect(),
        }
    }

    pub fn fill(&self, logic: &Logic, slots: &mut dyn Iterator<Item = Term>) -> Symbolic {
        match self {
            Pattern::Constant(value) => Symbolic::literal(value).unwrap_or_default(),
            Pattern::Slot(_) => slots.next().map(|term| Form::scalar(logic, term).into()).unwrap_or_default(),
            Pattern::Record(fields) => {
                Symbolic::record(fields.iter().map(|(key, field)| (key.clone(), field.fill(logic, slots))))
            }
        }
    }

    fn constant(&self) -> Option<Value> {
        if let Pattern::Constant(value) = self { Some(value.clone()) } else { None }
    }

    fn record(keys: &[Value], fields: Vec<Pattern>) -> Pattern {
        match fields.iter().map(Pattern::constant).collect::<Option<Vec<_>>>() {
            Some(values) => Pattern::Constant(Value::function(keys.iter().cloned().zip(values))),
            None => Pattern::Record(keys.iter().cloned().zip(fields).collect()),
        }
    }
}

impl Shape {
    pub fn join(&mut self, other: Shape) {
        self.constants.extend(other.constants);
        self.scalars.extend(other.scalars);
        for (keys, fields) in other.records {
            let known = self.records.entry(keys).or_insert_with(|| vec![Shape::default(); fields.len()]);
            known.iter_mut().zip(fields).for_each(|(known, field)| known.join(field));
        }
        if let Some(members) = other.set {
            self.set.get_or_insert_default().join(*members);
        }
        match (&mut self.function, other.function) {
            (Some(known), Some(function)) => {
                known.domain.take_if(|domain| Some(&*domain) != function.domain.as_ref());
                known.key.join(function.key);
                known.value.join(function.value);
            }
            (known @ None, function) => *known = function,
            (_, None) => {}
        }
    }
}

impl Lowering<'_> {
    pub fn shape_of(&mut self, value: &Symbolic) -> Result<Shape, Stop> {
        let mut shape = Shape::default();
        for (_, form) in value.forms() {
            let mut one = Shape::default();
            match form {
                Form::Constant(value) => drop(one.constants.insert(value.clone())),
                &(Form::Bool(term) | Form::Int(term) | Form::Member(term)) => {
                    one.scalars.insert(self.logic.sort(term));
                }
                Form::Record(fields) => {
                    let shapes = fields.iter().map(|(_, field)| self.shape_of(field)).collect::<Result<_, _>>()?;
                    one.records.insert(fields.iter().map(|(key, _)| key.clone()).collect(), shapes);
                }
                Form::Set(set) => one.set = Some(Box::new(self.member_shape(set)?)),
                Form::Function(entries) => {
                    let mut function = FunctionShape::default();
                    if entries.iter().all(|entry| entry.part.guard == Term::TRUE) {
                        function.domain = Some(entries.iter().map(|entry| entry.key.clone()).collect());
                    }
                    for entry in entries.iter() {
                        let key = self.key_of(entry);
                        function.key.join(self.shape_of(&key)?);
                        function.value.join(self.shape_of(&entry.part.element)?);
                    }
                    one.function = Some(Box::new(function));
                }
            }
            shape.join(one);
        }
        Ok(shape)
    }

    pub fn member_shape(&mut self, set: &Set) -> Result<Shape, Stop> {
        let mut shape = Shape::default();
        match set {
            Set::Described(description) => shape = description.shape.clone(),
            &Set::Range(low, high) if !self.has_sort(low, high) => drop(shape.scalars.insert(Sort::Int)),
            _ => {
                for part in self.parts(set)? {
                    shape.join(self.shape_of(&part.element)?);
                }
            }
        }
        Ok(shape)
    }

    /// Makes the forms of a shape disjoint. If `narrow`, an integer that meets the members of a numbered sort is taken
    /// to be one of them, and the caller must check that it is.
    pub fn settle(&self, shape: &mut Shape, narrow: bool) {
        if let Some(function) = &mut shape.function {
            for (keys, fields) in std::mem::take(&mut shape.records) {
                keys.iter().for_each(|key| function.key.join(shape_of_value(key)));
                fields.into_iter().for_each(|field| function.value.join(field));
                function.domain = None;
            }
            self.settle(&mut function.key, narrow);
            self.settle(&mut function.value, narrow);
        }
        let inner = shape.records.values_mut().flatten().chain(shape.set.as_deref_mut());
        inner.for_each(|inner| self.settle(inner, narrow));

        let numbered: Vec<Sort> =
            shape.scalars.iter().copied().filter(|&sort| self.numbering(sort).is_some()).collect();
        let least = numbered.first().and_then(|&sort| self.numbering(sort)?.bounds).map(|(low, _)| &self.logic[low]);
        let apart = |value: &Value| match (value, least) {
            (Value::Int(value), Some(Node::Int(least))) => value < least,
            _ => !matches!(value, Value::Int(_)),
        };
        let integers = shape.scalars.contains(&Sort::Int);
        if numbered.len() == 1 && (narrow || !integers && shape.constants.iter().all(apart)) {
            shape.scalars.remove(&Sort::Int);
            shape.constants.retain(apart);
        } else if integers || !numbered.is_empty() {
            shape.scalars.retain(|sort| !numbered.contains(sort));
            shape.scalars.insert(Sort::Int);
            shape.constants.retain(|value| !matches!(value, Value::Int(_)));
        }
    }

    /// Disjoint patterns that cover a settled shape.
    pub fn patterns(&self, shape: &Shape) -> Result<Vec<Pattern>, Stop> {
        let too_many = || self.unsupported("a set whose members have so many forms");
        let mut all: Vec<Pattern> = shape.constants.iter().cloned().map(Pattern::Constant).collect();
        for &sort in &shape.scalars {
            match sort {
                Sort::Bool => all.extend([false, true].map(|truth| Pattern::Constant(Value::Bool(truth)))),
                _ => all.push(Pattern::Slot(sort)),
            }
        }
        for (keys, fields) in &shape.records {
            let fields = fields.iter().map(|field| self.patterns(field)).collect::<Result<Vec<_>, _>>()?;
            if fields.iter().fold(1_usize, |count, field| count.saturating_mul(field.len())) > PATTERNS {
                return Err(too_many());
            }
            all.extend(tuples(&fields).into_iter().map(|fields| Pattern::record(keys, fields)));
        }
        let nested = || self.unsupported("a set whose members contain sets or functions of unbounded size");
        if let Some(members) = &shape.set {
            let members = self.patterns(members)?.iter().map(Pattern::constant).collect::<Option<Vec<_>>>();
            let members = members.ok_or_else(nested)?;
            if members.len() > PATTERNS.ilog2() as usize {
                return Err(too_many());
            }
            let choices: Vec<_> = members.into_iter().map(|member| vec![None, Some(member)]).collect();
            all.extend(
                tuples(&choices).into_iter().map(|some| Pattern::Constant(Value::set(some.into_iter().flatten()))),
            );
        }
        if shape.function.is_some() { Err(nested()) } else { Ok(all) }
    }
}

fn shape_of_value(value: &Value) -> Shape {
    let mut shape = Shape::default();
    match value {
        Value::Bool(_) => drop(shape.scalars.insert(Sort::Bool)),
        Value::Set(members) => {
            let inner = shape.set.insert(Box::default());
            members.iter().for_each(|member| inner.join(shape_of_value(member)));
        }
        Value::Function(function) => {
            shape.records.insert(function.domain.to_vec(), function.values.iter().map(shape_of_value).collect());
        }
        _ => drop(shape.constants.insert(value.clone())),
    }
    shape
}
