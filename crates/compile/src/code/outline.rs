//! Decides which terms become functions of their own, and which of those are remembered.
//!
//! A term that reads much less than its surroundings comes up again with the same inputs, in other states.

use hashbrown::{HashMap, HashSet};

use super::body::Body;
use super::{Function, FunctionId, Key};
use crate::layout::{Layout, Slot};
use crate::terms::{Head, Local, Side, SlotSet, Term, Terms};

/// In nanoseconds: a cheaper term costs no more than looking it up.
const CHEAPEST_REMEMBERED: u32 = 10;
const MOST_KEY_NAMES: usize = 8;
/// In tenths of a bit. Under a key this small, misses are too rare for parts to be worth remembering.
const SMALL_ENTROPY: u32 = 80;
const LARGE_ENTROPY: u32 = 300;
/// A term of this size is not written out a second time.
const LARGE_TERM: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Value,
    Steps,
    /// Steps that are handed over while they are made, and so cannot be remembered.
    InitialSteps,
}

struct Job {
    function: FunctionId,
    term: Term,
    role: Role,
    parameters: Vec<Local>,
    /// The entropy of a root's input.
    root: Option<u32>,
}

pub struct Outliner<'a> {
    pub terms: &'a Terms,
    pub layout: &'a Layout,
    slot_entropies: Vec<u32>,
    functions: Vec<Function>,
    jobs: Vec<Job>,
    outlined: HashMap<(Term, Role), FunctionId>,
    recursions: HashMap<u32, FunctionId>,
    inlined: HashSet<Term>,
    writes: HashMap<Term, Writes>,
}

/// The slots that some successor of a step gets, and those that all get unless there is none.
#[derive(Clone, Default)]
struct Writes {
    some: SlotSet,
    all: Option<SlotSet>,
}

/// The functions for these roots, which come first and in order.
pub fn lower(terms: &Terms, layout: &Layout, roots: &[(Term, Role)]) -> Vec<Function> {
    let mut outliner = Outliner {
        terms,
        layout,
        slot_entropies: layout.slots.iter().map(Slot::entropy).collect(),
        functions: Vec::new(),
        jobs: Vec::new(),
        outlined: HashMap::new(),
        recursions: HashMap::new(),
        inlined: HashSet::new(),
        writes: HashMap::new(),
    };
    let state_entropy: u32 = outliner.slot_entropies.iter().sum();
    for &(term, role) in roots {
        let sides = 1 + u32::from(terms.facts(term).slots.iter().any(|(side, _)| side == Side::Next));
        outliner.add(term, role, Vec::new(), None, Some(state_entropy * sides));
    }
    while let Some(job) = outliner.jobs.pop() {
        let entropy = job.root.unwrap_or_else(|| outliner.entropy(&terms.facts(job.term).slots, &[]));
        let mut function = std::mem::take(&mut outliner.functions[job.function as usize]);
        let whole = job.root.is_none().then_some(job.term);
        Body::new(&mut outliner, &mut function, job.role, entropy, whole).write(job.term, &job.parameters);
        outliner.functions[job.function as usize] = function;
    }
    outliner.functions
}

impl Outliner<'_> {
    fn add(
        &mut self,
        term: Term,
        role: Role,
        parameters: Vec<Local>,
        key: Option<Key>,
        root: Option<u32>,
    ) -> FunctionId {
        let function = self.functions.len() as FunctionId;
        self.functions.push(Function { parameters: parameters.len(), key, ..Function::default() });
        self.jobs.push(Job { function, term, role, parameters, root });
        function
    }

    /// The function to call for a term, on its free names; `None` to write the term out where it stands.
    /// `surroundings` is the entropy of all that is known there, if the term may be remembered there.
    pub fn function_for(&mut self, term: Term, role: Role, surroundings: Option<u32>) -> Option<FunctionId> {
        let facts = self.terms.facts(term);
        if facts.cost < CHEAPEST_REMEMBERED && facts.size < LARGE_TERM {
            return None;
        }
        if let Some(&function) = self.outlined.get(&(term, role)) {
            return Some(function);
        }
        let is_repeated = facts.size >= LARGE_TERM && !self.inlined.insert(term);
        if !is_repeated && surroundings.is_none_or(|entropy| entropy <= SMALL_ENTROPY) {
            return None;
        }
        let (reads, writes) = self.footprint(term, role);
        let entropy = self.entropy(&reads, &facts.locals);
        let pays = role != Role::InitialSteps
            && facts.locals.len() <= MOST_KEY_NAMES
            && facts.cost >= CHEAPEST_REMEMBERED * if entropy > LARGE_ENTROPY { 4 } else { 1 }
            && surroundings
                .is_some_and(|around| entropy + (around / 8).max(20) <= around || is_repeated && role == Role::Value);
        let key = self.key(term, &reads, &writes, facts.locals.len()).filter(|_| pays);
        if key.is_none() && !is_repeated {
            return None;
        }
        let function = self.add(term, role, facts.locals.to_vec(), key, None);
        self.outlined.insert((term, role), function);
        Some(function)
    }

    pub fn recursion(&mut self, recursion: u32) -> FunctionId {
        if let Some(&function) = self.recursions.get(&recursion) {
            return function;
        }
        let definition = &self.terms.recursions[recursion as usize];
        let key = self.key(definition.body, &SlotSet::default(), &SlotSet::default(), definition.parameters.len());
        let function = self.add(definition.body, Role::Value, definition.parameters.clone(), key, None);
        self.functions[function as usize].is_recursive = true;
        self.recursions.insert(recursion, function);
        function
    }

    /// The function of an operator that is passed to the library: on its free names, then on its own.
    pub fn operator(&mut self, lambda: Term) -> FunctionId {
        let parameters = self.terms.facts(lambda).locals.iter().copied().chain(self.terms.head(lambda).binds());
        self.add(self.terms.operands(lambda)[0], Role::Value, parameters.collect(), None, None)
    }

    pub fn name_entropy(&self, name: Local) -> u32 {
        match name {
            Local::Bound(_) => 35,
            Local::Assigned { slot, .. } => self.slot_entropies.get(slot as usize).copied().unwrap_or(60),
            Local::Variable(..) => 100,
        }
    }

    fn entropy(&self, slots: &SlotSet, names: &[Local]) -> u32 {
        let slots = slots.iter().map(|(_, slot)| self.slot_entropies[slot as usize]);
        slots.chain(names.iter().map(|&name| self.name_entropy(name))).sum()
    }

    /// What the results depend on, and what they may write. A slot that only some successors get is in both.
    fn footprint(&mut self, term: Term, role: Role) -> (SlotSet, SlotSet) {
        let mut reads = self.terms.facts(term).slots.clone();
        if role == Role::Value {
            return (reads, SlotSet::default());
        }
        let Writes { some, all } = self.writes(term);
        let mut sometimes = some.clone();
        sometimes.keep(all.as_ref().unwrap_or(&some), false);
        reads.add(&sometimes);
        (reads, some)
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

    /// The bits of these slots in the words of the current state, then of the next.
    pub fn masks(&self, slots: &SlotSet) -> Vec<u64> {
        let mut masks = vec![0; 2 * self.layout.width];
        for (side, slot) in slots.iter() {
            let slot = &self.layout.slots[slot as usize];
            masks[side as usize * self.layout.width + slot.word] |= slot.mask();
        }
        masks
    }

    fn key(&self, term: Term, reads: &SlotSet, writes: &SlotSet, arguments: usize) -> Option<Key> {
        let masks: Vec<_> = self.masks(reads).into_iter().enumerate().filter(|&(_, mask)| mask != 0).collect();
        let (facts, length) = (self.terms.facts(term), masks.len() + arguments.div_ceil(2));
        let writes = self.masks(writes)[..self.layout.width].to_vec();
        (!facts.has_effect && length <= Key::LONGEST).then_some(Key { masks, writes, length, saving: facts.cost })
    }
}
