//! What a function's results depend on, and what its steps write.

use hashbrown::HashMap;
use smallvec::SmallVec;
use throng_model::Op;

use super::outline::Role;
use crate::layout::{Layout, Slot};
use crate::terms::{Head, Local, Side, SlotSet, Term, Terms};
use crate::values::Primitive;

pub const MOST_ARGUMENTS: usize = 8;
/// In tenths of a bit. A slot that holds less is a good key as it is.
const RICH_SLOT: u32 = 70;
const PART_ENTROPY: u32 = 40;

#[derive(Clone, Default)]
pub struct Inputs {
    pub slots: SlotSet,
    pub names: Vec<Local>,
    /// Cells of slots that are not read otherwise. A cell repeats far more often than the function that holds it.
    pub parts: Parts,
}

pub type Parts = SmallVec<[Term; 4]>;

impl Inputs {
    /// The names, then the parts, are passed as arguments.
    pub fn arguments(&self) -> usize {
        self.names.len() + self.parts.len()
    }
}

/// The slots that some successor of a step gets, and those that all get unless there is none.
#[derive(Clone, Default)]
struct Writes {
    some: SlotSet,
    all: Option<SlotSet>,
}

pub struct Analysis<'a> {
    terms: &'a Terms,
    slot_entropies: Vec<u32>,
    /// The slots that a term reads whole, and the cells that it reads of rich ones.
    reads: HashMap<Term, (SlotSet, Parts)>,
    writes: HashMap<Term, Writes>,
}

impl<'a> Analysis<'a> {
    pub fn new(terms: &'a Terms, layout: &Layout) -> Self {
        let slot_entropies = layout.slots.iter().map(Slot::entropy).collect();
        Analysis { terms, slot_entropies, reads: HashMap::new(), writes: HashMap::new() }
    }

    pub fn state_entropy(&self) -> u32 {
        self.slot_entropies.iter().sum()
    }

    pub fn name_entropy(&self, name: Local) -> u32 {
        match name {
            Local::Bound(_) => 35,
            Local::Assigned { slot, .. } => self.slot_entropies.get(slot as usize).copied().unwrap_or(60),
            Local::Variable(..) => 100,
        }
    }

    pub fn entropy(&self, inputs: &Inputs) -> u32 {
        let slots = inputs.slots.iter().map(|(_, slot)| self.slot_entropies[slot as usize]);
        let names = inputs.names.iter().map(|&name| self.name_entropy(name));
        slots.chain(names).sum::<u32>() + PART_ENTROPY * inputs.parts.len() as u32
    }

    /// A term's inputs, and the slots that it may write. A slot that only some successors get is in both.
    pub fn footprint(&mut self, term: Term, role: Role) -> (Inputs, SlotSet) {
        let facts = self.terms.facts(term);
        let mut whole = Inputs { slots: facts.slots.clone(), names: facts.locals.to_vec(), parts: Parts::new() };
        let (mut slots, mut parts) = self.reads(term);
        let Writes { some, all } = if role == Role::Value { Writes::default() } else { self.writes(term) };
        let mut sometimes = some.clone();
        sometimes.keep(all.as_ref().unwrap_or(&some), false);
        whole.slots.add(&sometimes);
        slots.add(&sometimes);
        parts.retain(|&mut part| self.terms.facts(part).slots.iter().all(|(side, slot)| !slots.contains(side, slot)));
        let by_parts = Inputs { slots, names: whole.names.clone(), parts };
        let is_better = by_parts.arguments() <= MOST_ARGUMENTS && self.entropy(&by_parts) < self.entropy(&whole);
        (if is_better { by_parts } else { whole }, some)
    }

    fn reads(&mut self, term: Term) -> (SlotSet, Parts) {
        let (terms, slots) = (self.terms, &self.terms.facts(term).slots);
        let is_rich = slots.iter().any(|(_, slot)| self.slot_entropies[slot as usize] >= RICH_SLOT);
        match (terms.head(term), terms.operands(term)) {
            (Head::Slot(..), _) => return (slots.clone(), Parts::new()),
            _ if !is_rich => return (slots.clone(), Parts::new()),
            (Head::Primitive(Primitive::Op(Op::Apply)), &[function, key])
                if matches!((terms.head(function), terms.head(key)), (Head::Slot(..), Head::Constant(_))) =>
            {
                return (SlotSet::default(), Parts::from_slice(&[term]));
            }
            _ => {}
        }
        if let Some(known) = self.reads.get(&term) {
            return known.clone();
        }
        let (mut whole, mut parts) = (SlotSet::default(), Parts::new());
        for &operand in terms.operands(term) {
            let (slots, more) = crate::with_stack(|| self.reads(operand));
            whole.add(&slots);
            for part in more {
                parts.extend((!parts.contains(&part)).then_some(part));
            }
        }
        let reads = if parts.len() > 2 * MOST_ARGUMENTS { (slots.clone(), Parts::new()) } else { (whole, parts) };
        self.reads.insert(term, reads.clone());
        reads
    }

    fn writes(&mut self, step: Term) -> Writes {
        if let Some(known) = self.writes.get(&step) {
            return known.clone();
        }
        let (head, operands) = (self.terms.head(step), self.terms.operands(step));
        let onward = match head {
            Head::Both => operands,
            Head::If => &operands[1..],
            _ => &operands[operands.len().saturating_sub(1)..],
        };
        let mut writes = Writes { some: SlotSet::default(), all: (head == Head::Emit).then(SlotSet::default) };
        for &way in onward {
            let Writes { some, all } = crate::with_stack(|| self.writes(way));
            writes.some.add(&some);
            match (&mut writes.all, all) {
                (Some(common), Some(all)) => common.keep(&all, true),
                (common @ None, all) => *common = all,
                (Some(_), None) => {}
            }
        }
        if let (Head::Store { first, count }, Some(all)) = (head, &mut writes.all) {
            for slot in first..first + count {
                writes.some.insert(Side::Current, slot);
                all.insert(Side::Current, slot);
            }
        }
        self.writes.insert(step, writes.clone());
        writes
    }
}
