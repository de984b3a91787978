//! The writing end of a stream.

use std::sync::Arc;

use hashbrown::HashMap;
use throng_model::Value;

use super::tag;
use crate::Worker;
use crate::layout::{Dictionary, Layout, Shape, Slot};
use crate::values::{Form, Handle, Operations};

pub struct Exporter {
    /// Both ends keep a table of the values that have been defined. Past this size, they start a new one.
    most_remembered: usize,
    references: HashMap<Handle, u32>,
    layout: Option<Arc<Layout>>,
    /// Those of `layout`, each with the number of its codes that have been defined.
    dictionaries: Vec<(Arc<Dictionary>, usize)>,
    raw_slots: Vec<Slot>,
}

impl Exporter {
    /// Its table takes about so many bytes at most, and that of its importer fewer.
    pub fn new(bytes: u64) -> Exporter {
        let (references, most_remembered) = (HashMap::new(), (bytes as usize / 24).clamp(1 << 12, 1 << 21));
        Exporter { most_remembered, references, layout: None, dictionaries: Vec::new(), raw_slots: Vec::new() }
    }

    /// Makes a packet of `rows`, which are in the worker's layout: it changes them, and returns their definitions.
    pub fn export(&mut self, worker: &Worker, rows: &mut [u64]) -> Vec<u32> {
        self.export_in(worker.parts(), rows)
    }

    fn export_in(&mut self, (layout, operations): (&Arc<Layout>, &Operations), rows: &mut [u64]) -> Vec<u32> {
        let mut writer = Writer { references: &mut self.references, operations, words: Vec::new() };
        // A new exporter may go on with the stream of an old one.
        if self.layout.is_none() || writer.references.len() > self.most_remembered {
            writer.references.clear();
            writer.words.push(tag::FORGET);
        }
        if !self.layout.as_ref().is_some_and(|known| Arc::ptr_eq(known, layout)) {
            self.dictionaries.clear();
            let mut words = vec![tag::LAYOUT, layout.width as u32, layout.shapes.len() as u32];
            let mut slots = layout.slots.iter();
            layout.shapes.iter().for_each(|shape| writer.shape(shape, &mut slots, &mut self.dictionaries, &mut words));
            writer.words.extend(words);
            self.raw_slots = layout.slots.iter().filter(|slot| slot.dictionary.is_none()).cloned().collect();
            self.layout = Some(layout.clone());
        }
        for (number, (dictionary, defined)) in self.dictionaries.iter_mut().enumerate() {
            let new: Vec<_> = dictionary.values_from(*defined).collect();
            if !new.is_empty() {
                writer.list(&[tag::CODES, number as u32], &new);
                *defined += new.len();
            }
        }
        for slot in &self.raw_slots {
            let mut last = (0, 0);
            for row in rows.chunks_exact_mut(layout.width) {
                if slot.code(row) != last.0 {
                    last = (slot.code(row), writer.reference(slot.read(row)));
                }
                slot.write(row, last.1);
            }
        }
        writer.words
    }
}

/// One state as a stream of its own: definitions and a row. `None` if the heap is full.
pub fn export_state(worker: &Worker, state: &[Value]) -> Option<(Vec<u32>, Vec<u64>)> {
    let (layout, operations) = (Arc::new(Layout::raw(state.len())), worker.parts().1);
    let (values, mut row) = (state.iter().map(|value| operations.handle(value)), vec![0; layout.width]);
    layout.pack(&values.collect::<Option<Vec<_>>>()?, &mut row, operations)?;
    Some((Exporter::new(0).export_in((&layout, operations), &mut row), row))
}

struct Writer<'a> {
    references: &'a mut HashMap<Handle, u32>,
    operations: &'a Operations,
    words: Vec<u32>,
}

impl Writer<'_> {
    /// A small integer stands for itself, as in a handle. Any other value is twice the number of its definition.
    #[inline]
    fn reference(&mut self, value: Handle) -> u32 {
        let known = if value.as_int().is_some() { Some(value.bits()) } else { self.references.get(&value).copied() };
        known.unwrap_or_else(|| {
            crate::with_stack(|| self.define(value));
            let reference = 2 * self.references.len() as u32;
            self.references.insert(value, reference);
            reference
        })
    }

    fn list(&mut self, head: &[u32], values: &[Handle]) {
        let references: smallvec::SmallVec<[u32; 32]> = values.iter().map(|&value| self.reference(value)).collect();
        self.words.extend(head.iter().chain([&(values.len() as u32)]).chain(&references));
    }

    fn define(&mut self, value: Handle) {
        let operations = self.operations;
        if let Some((domain, values)) = operations.pairs(value) {
            let domain = self.reference(domain);
            return self.list(&[tag::FUNCTION, domain], values);
        }
        match operations.heap().node(value) {
            Some(node) if node.form == Form::Set => self.list(&[tag::SET], node.items),
            Some(node) if node.form == Form::Lazy => self.list(&[tag::LAZY, node.detail], node.items),
            _ => self.scalar(&operations.value(value)),
        }
    }

    fn scalar(&mut self, value: &Value) {
        let halves = |number: i64| [number as u32, (number >> 32) as u32];
        match value {
            Value::Bool(truth) => self.words.extend([tag::BOOLEAN, u32::from(*truth)]),
            Value::Int(number) => self.words.extend([tag::INTEGER].into_iter().chain(halves(*number))),
            Value::Real(real) => {
                self.words.extend([tag::REAL].into_iter().chain(halves(*real.numer())).chain(halves(*real.denom())));
            }
            Value::Str(text) => self.text(tag::STRING, text.as_str()),
            Value::Atom(name) => self.text(tag::ATOM, name.as_str()),
            Value::Lazy(_) => self.words.push(tag::ANYTHING),
            Value::Set(_) | Value::Function(_) => unreachable!("collections are nodes"),
        }
    }

    fn text(&mut self, tag: u32, text: &str) {
        self.words.extend([tag, text.chars().count() as u32].into_iter().chain(text.chars().map(u32::from)));
    }

    fn shape(
        &mut self,
        shape: &Shape,
        slots: &mut std::slice::Iter<Slot>,
        dictionaries: &mut Vec<(Arc<Dictionary>, usize)>,
        words: &mut Vec<u32>,
    ) {
        if let Shape::Split { domain, cells } = shape {
            words.extend([tag::SPLIT, self.reference(*domain)]);
            return cells.iter().for_each(|cell| self.shape(cell, slots, dictionaries, words));
        }
        let Slot { word, shift, bits, dictionary } = slots.next().expect("each leaf has a slot");
        let Some(dictionary) = dictionary else { return words.extend([tag::RAW, *word as u32, *shift]) };
        let number = dictionaries.iter().position(|known| Arc::ptr_eq(&known.0, dictionary)).unwrap_or_else(|| {
            dictionaries.push((dictionary.clone(), 0));
            dictionaries.len() - 1
        });
        words.extend([tag::CODED, *word as u32, *shift, *bits, number as u32]);
    }
}
