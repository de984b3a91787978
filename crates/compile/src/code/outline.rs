//! Decides which terms become functions of their own, and which of those are remembered.
//!
//! A term that reads much less than its surroundings comes up again with the same inputs, in other states.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::body::Body;
use super::inputs::{Analysis, Inputs, MOST_ARGUMENTS};
use super::{Function, FunctionId, Key};
use crate::layout::Layout;
use crate::terms::{Head, Local, Side, SlotSet, Term, Terms};
use crate::values::Primitive;

/// In nanoseconds: a cheaper term costs no more than looking it up.
const CHEAPEST_REMEMBERED: u32 = 10;
/// In tenths of a bit. Under a key this small, misses are too rare for parts to be worth remembering.
const SMALL_ENTROPY: u32 = 80;
/// With each this much entropy, a hit is less likely, and a term must cost more to be worth looking up.
const MORE_DOUBT: u32 = 150;
/// A term of this size is not written out a second time.
const LARGE_TERM: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Value,
    Steps,
}

struct Job {
    function: FunctionId,
    term: Term,
    role: Role,
    inputs: Rc<Inputs>,
    /// The entropy of a root's input.
    root: Option<u32>,
}

pub struct Outliner<'a> {
    pub terms: &'a Terms,
    pub layout: &'a Layout,
    pub analysis: Analysis<'a>,
    functions: Vec<Function>,
    jobs: Vec<Job>,
    outlined: HashMap<(Term, Role), (FunctionId, Rc<Inputs>)>,
    recursions: HashMap<u32, FunctionId>,
    inlined: HashSet<Term>,
}

/// The functions for these roots, which come first and in order.
pub fn lower(terms: &Terms, layout: &Layout, roots: &[(Term, Role)]) -> Vec<Function> {
    let analysis = Analysis::new(terms, layout);
    let (functions, jobs, outlined, recursions, inlined) = Default::default();
    let mut outliner = Outliner { terms, layout, analysis, functions, jobs, outlined, recursions, inlined };
    for &(term, role) in roots {
        let sides = 1 + u32::from(terms.facts(term).slots.iter().any(|(side, _)| side == Side::Next));
        outliner.add(term, role, Rc::default(), None, Some(outliner.analysis.state_entropy() * sides));
    }
    while let Some(job) = outliner.jobs.pop() {
        let entropy = job.root.unwrap_or_else(|| outliner.analysis.entropy(&job.inputs));
        let mut function = std::mem::take(&mut outliner.functions[job.function as usize]);
        let whole = job.root.is_none().then_some(job.term);
        Body::new(&mut outliner, &mut function, job.role, whole).write(job.term, &job.inputs, entropy);
        outliner.functions[job.function as usize] = function;
    }
    outliner.functions
}

impl Outliner<'_> {
    fn add(&mut self, term: Term, role: Role, inputs: Rc<Inputs>, key: Option<Key>, root: Option<u32>) -> FunctionId {
        let function = self.functions.len() as FunctionId;
        self.functions.push(Function {
            parameters: inputs.arguments(),
            key,
            makes_steps: role != Role::Value,
            ..Function::default()
        });
        self.jobs.push(Job { function, term, role, inputs, root });
        function
    }

    /// The function to call for a term; `None` to write the term out where it stands.
    /// `surroundings` is the entropy of all that is known there, if the term may be remembered there.
    /// `is_known` tells which terms have been computed there already.
    pub fn function_for(
        &mut self,
        term: Term,
        role: Role,
        surroundings: Option<u32>,
        is_known: impl Fn(Term) -> bool,
    ) -> Option<(FunctionId, Rc<Inputs>)> {
        let facts = self.terms.facts(term);
        if facts.cost < CHEAPEST_REMEMBERED && facts.size < LARGE_TERM {
            return None;
        }
        if let Some(known) = self.outlined.get(&(term, role)) {
            return Some(known.clone());
        }
        let (size, cost) = self.remainder(term, is_known);
        let is_repeated = size >= LARGE_TERM && !self.inlined.insert(term);
        // A constant that was not folded, such as an operator's argument, would be computed in each round of a loop.
        let is_constant = role == Role::Value && facts.locals.is_empty() && facts.slots.iter().next().is_none();
        let least = if is_constant && !facts.has_effect { 0 } else { SMALL_ENTROPY };
        if !is_repeated && surroundings.is_none_or(|entropy| entropy <= least) {
            return None;
        }
        let (inputs, writes) = self.analysis.footprint(term, role);
        let entropy = self.analysis.entropy(&inputs);
        // A variable that is put together from its slots has seldom changed since the last time.
        let is_variable = matches!(self.terms.head(term), Head::Primitive(Primitive::Table(_)))
            && self.terms.operands(term).iter().all(|&cell| matches!(self.terms.head(cell), Head::Slot(..)));
        let doubt = if is_variable { 1 } else { (1 + entropy / MORE_DOUBT).pow(2).min(8) };
        let is_narrower = |around: u32| entropy + (around / 8).max(20) <= around;
        let pays = inputs.arguments() <= MOST_ARGUMENTS
            && cost >= CHEAPEST_REMEMBERED * doubt
            && (surroundings.is_some_and(is_narrower) || is_repeated && role == Role::Value);
        let key = pays.then(|| self.key(term, &inputs, (role != Role::Value).then_some(&writes))).flatten();
        if key.is_none() && !is_repeated {
            return None;
        }
        let inputs = Rc::new(inputs);
        let function = self.add(term, role, inputs.clone(), key, None);
        self.outlined.insert((term, role), (function, inputs.clone()));
        Some((function, inputs))
    }

    /// The size and cost of a term without the parts that are known or have functions. A large term is not gone through.
    fn remainder(&self, term: Term, is_known: impl Fn(Term) -> bool) -> (u32, u32) {
        let (mut parts, mut done, mut cost) = (vec![term], 0, 0u32);
        while let Some(&part) = parts.get(done) {
            let (operands, facts) = (self.terms.operands(part), self.terms.facts(part));
            done += 1;
            if part != term && self.outlined.contains_key(&(part, Role::Value)) {
                cost = cost.saturating_add(facts.cost.min(CHEAPEST_REMEMBERED));
            } else if !is_known(part) {
                let of_operands =
                    operands.iter().fold(0u32, |sum, &operand| sum.saturating_add(self.terms.facts(operand).cost));
                cost = cost.saturating_add(facts.cost.saturating_sub(of_operands));
                for &operand in operands.iter().filter(|&&operand| self.terms.facts(operand).cost > 0) {
                    parts.extend((!parts.contains(&operand)).then_some(operand));
                    if parts.len() >= LARGE_TERM as usize {
                        return (LARGE_TERM, self.terms.facts(term).cost);
                    }
                }
            }
        }
        (parts.len() as u32, cost)
    }

    pub fn recursion(&mut self, recursion: u32) -> FunctionId {
        if let Some(&function) = self.recursions.get(&recursion) {
            return function;
        }
        let definition = &self.terms.recursions[recursion as usize];
        let inputs = Rc::new(Inputs { names: definition.parameters.clone(), ..Inputs::default() });
        let key = self.key(definition.body, &inputs, None);
        let function = self.add(definition.body, Role::Value, inputs, key, None);
        self.functions[function as usize].is_recursive = true;
        self.recursions.insert(recursion, function);
        function
    }

    /// The function of an operator that is passed to the library: on its free names, then on its own.
    pub fn operator(&mut self, lambda: Term) -> FunctionId {
        let facts = self.terms.facts(lambda);
        let names: Vec<Local> = facts.locals.iter().copied().chain(self.terms.head(lambda).binds()).collect();
        let inputs = Inputs { slots: facts.slots.clone(), names, ..Inputs::default() };
        self.add(self.terms.operands(lambda)[0], Role::Value, Rc::new(inputs), None, None)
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

    /// `writes` is for steps alone.
    fn key(&self, term: Term, inputs: &Inputs, writes: Option<&SlotSet>) -> Option<Key> {
        let masks: Vec<_> = self.masks(&inputs.slots).into_iter().enumerate().filter(|&(_, mask)| mask != 0).collect();
        let (facts, length) = (self.terms.facts(term), masks.len() + inputs.arguments().div_ceil(2));
        let writes = writes.map_or(Vec::new(), |writes| self.masks(writes)[..self.layout.width].to_vec());
        (!facts.has_effect && length <= Key::LONGEST).then_some(Key { masks, writes, length, saving: facts.cost })
    }
}
