//! The protocol over a few numbered processes, which are called slots.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::protocol::Protocol;
use crate::Transition;
use crate::logic::{Logic, Node, Sort, Term, Terms, Var, tuples};

pub const MOST_SLOTS: usize = 12;

/// A slot for each of some slots or parameters.
pub type Slots = SmallVec<[u8; MOST_SLOTS]>;

/// Which processes there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Exactly(usize),
    /// This many slots, and any number of others. What a quantifier says about the others is left as a `Forall` over
    /// [`Ground::other`], which solvers take for a proposition.
    AtLeast(usize),
}

impl Size {
    pub fn slots(self) -> usize {
        let (Size::Exactly(slots) | Size::AtLeast(slots)) = self;
        slots
    }
}

pub struct Ground<'p> {
    pub logic: Logic,
    pub protocol: &'p Protocol,
    pub slots: Vec<Term>,
    /// Stands for a process that is not a slot.
    pub other: Var,
    grounded: HashMap<(Term, Size), Term>,
    masks: HashMap<Term, u16>,
    renamed: HashMap<(Term, u64), Term>,
}

impl<'p> Ground<'p> {
    pub fn new(mut logic: Logic, protocol: &'p Protocol) -> Ground<'p> {
        let slots = (0..MOST_SLOTS as u32).map(|slot| logic.element(protocol.sort, slot)).collect();
        let other = logic.fresh_var("j", protocol.sort);
        let (grounded, masks, renamed) = Default::default();
        Ground { logic, protocol, slots, other, grounded, masks, renamed }
    }

    pub fn slot_of(&self, term: Term) -> Option<usize> {
        match self.logic[term] {
            Node::Element(sort, slot) if sort == self.protocol.sort => Some(slot as usize),
            _ => None,
        }
    }

    pub fn is_ordered(&self) -> bool {
        matches!(self.protocol.sort, Sort::Free(id) if self.logic[id].ordered)
    }

    /// The literal that says no more than that there is a process in this slot.
    pub fn presence(&mut self, slot: usize) -> Term {
        self.logic.apply(self.protocol.member, &[self.slots[slot]])
    }

    /// The variables and the cells of the arrays, with `size` processes.
    pub fn cells(&mut self, size: usize) -> Vec<Term> {
        let mut cells = Vec::new();
        for &symbol in &self.protocol.symbols {
            let ranges = vec![self.slots[..size].to_vec(); self.logic[symbol].arguments.len()];
            cells.extend(tuples(&ranges).iter().map(|indices| self.logic.apply(symbol, indices)));
        }
        cells
    }

    pub fn bind(&mut self, transition: &Transition, arguments: &[u8]) -> Rc<Transition> {
        let values: Terms = arguments.iter().map(|&slot| self.slots[slot as usize]).collect();
        Rc::new(transition.with_arguments(&mut self.logic, &values))
    }

    /// The ways to give the parameters slots below `limit` that the guard alone does not rule out. The slots from
    /// `named` on are interchangeable, so they are used in order.
    pub fn argument_lists(&mut self, transition: &Transition, named: usize, limit: usize) -> Vec<Slots> {
        let mut lists = vec![(Slots::new(), transition.guard)];
        for &parameter in &transition.parameters {
            for (prefix, guard) in std::mem::take(&mut lists) {
                for slot in 0..(slots_in(&prefix).max(named) + 1).min(limit) {
                    let value = self.logic.element(self.protocol.sort, slot as u32);
                    let guard = self.logic.substitute(guard, &[parameter], &[value]);
                    lists.extend(
                        (guard != Term::FALSE).then(|| (prefix.iter().copied().chain([slot as u8]).collect(), guard)),
                    );
                }
            }
        }
        lists.into_iter().map(|(arguments, _)| arguments).collect()
    }

    /// The ground formula that says that one of the targets is enabled.
    pub fn any_enabled(&mut self, targets: &[Transition], size: usize) -> Term {
        let mut cases = Vec::new();
        for target in targets {
            for arguments in self.argument_lists(target, size, size) {
                let guard = self.bind(target, &arguments).guard;
                cases.push(self.ground(guard, Size::Exactly(size)));
            }
        }
        self.logic.or(cases)
    }

    /// Writes out the quantifiers, and lifts the conditionals out of the comparisons.
    pub fn ground(&mut self, term: Term, size: Size) -> Term {
        if self.logic[term].children().is_empty() {
            return term;
        } else if let Some(&known) = self.grounded.get(&(term, size)) {
            return known;
        }
        let result = match self.logic[term].clone() {
            Node::Forall(..) if self.logic.free_vars(term).contains(&self.other) => term,
            Node::Forall(vars, body) => {
                let inner = self.logic.forall(&vars[1..], body);
                let mut parts = Terms::new();
                for slot in 0..size.slots() {
                    let instance = self.logic.substitute(inner, &vars[..1], &[self.slots[slot]]);
                    parts.push(self.ground(instance, size));
                }
                if let Size::AtLeast(_) = size {
                    let other = self.logic.var(self.other);
                    let instance = self.logic.substitute(inner, &vars[..1], &[other]);
                    let instance = self.ground(instance, size);
                    parts.push(self.for_others(instance));
                }
                self.logic.and(parts)
            }
            node => {
                let children: Terms = node.children().iter().map(|&child| self.ground(child, size)).collect();
                self.lift(term, &children, size)
            }
        };
        self.grounded.insert((term, size), result);
        result
    }

    /// `term` with other children, which may be conditionals.
    fn lift(&mut self, term: Term, children: &[Term], size: Size) -> Term {
        let is_choice =
            |&child: &Term| matches!(self.logic[child], Node::Ite(_)) && self.logic.sort(child) != Sort::Bool;
        if !matches!(self.logic[term], Node::Ite(_))
            && let Some(at) = children.iter().position(is_choice)
            && let Node::Ite([condition, then, otherwise]) = self.logic[children[at]]
        {
            let [then, otherwise] = [then, otherwise].map(|case| {
                let mut children = Terms::from_slice(children);
                children[at] = case;
                self.lift(term, &children, size)
            });
            return self.logic.ite(condition, then, otherwise);
        }
        let term = self.logic.rebuild(term, children);
        let is_process = |&one: &Term| self.slot_of(one).is_some() || self.logic[one] == Node::Var(self.other);
        match self.logic[term].clone() {
            Node::Apply(symbol, indices) if let Some(at) = indices.iter().position(|index| !is_process(index)) => {
                // Only a membership or the index of a named process gets here.
                let mut result = if symbol == self.protocol.member { Term::FALSE } else { term };
                for slot in 0..size.slots() {
                    let mut known = indices.clone();
                    known[at] = self.slots[slot];
                    let (here, value) = (self.logic.equal(indices[at], known[at]), self.lift(term, &known, size));
                    result = if result == term { value } else { self.logic.ite(here, value, result) };
                }
                result
            }
            Node::Apply(symbol, _) if symbol == self.protocol.member => Term::TRUE,
            Node::Equal(sides) if sides.iter().all(is_process) => Term::FALSE,
            Node::Equal(_) | Node::Less(_) if self.is_arithmetic(term) => self.normal_comparison(term).unwrap_or(term),
            _ => term,
        }
    }

    /// `formula` holds of every process that is not a slot. Whatever does not depend on that process is moved out, so
    /// that one claim has one form.
    fn for_others(&mut self, formula: Term) -> Term {
        if let Node::And(parts) = self.logic[formula].clone() {
            let parts: Terms = parts.into_iter().map(|part| self.for_others(part)).collect();
            return self.logic.and(parts);
        }
        if let Some(condition) = self.independent_part(formula) {
            let [then, otherwise] = [Term::TRUE, Term::FALSE].map(|truth| {
                let case = self.logic.evaluate(formula, &HashMap::from([(condition, truth)]));
                self.for_others(case)
            });
            return self.logic.ite(condition, then, otherwise);
        }
        let other = self.logic.var(self.other);
        let exists = self.logic.apply(self.protocol.member, &[other]);
        let body = self.logic.implies(exists, formula);
        self.logic.forall(&[self.other], body)
    }

    fn independent_part(&self, formula: Term) -> Option<Term> {
        match &self.logic[formula] {
            Node::Bool(_) => None,
            _ if self.logic.sort(formula) != Sort::Bool => None,
            _ if !self.logic.free_vars(formula).contains(&self.other) => Some(formula),
            Node::Forall(..) => None,
            node => node.children().iter().find_map(|&child| self.independent_part(child)),
        }
    }

    /// The slots that a term mentions, as bits.
    pub fn mask(&mut self, term: Term) -> u16 {
        if let Some(slot) = self.slot_of(term) {
            return 1 << slot;
        } else if let Some(&known) = self.masks.get(&term) {
            return known;
        }
        let children = Terms::from_slice(self.logic[term].children());
        let mask = children.into_iter().fold(0, |mask, child| mask | self.mask(child));
        self.masks.insert(term, mask);
        mask
    }

    /// `term` with each slot replaced by its image.
    pub fn rename(&mut self, term: Term, images: &[u8]) -> Term {
        let mask = self.mask(term);
        if mask == 0 {
            return term;
        } else if let Some(slot) = self.slot_of(term) {
            return self.slots[images[slot] as usize];
        }
        let key = (term, members(mask).fold(0, |key, slot| key << 4 | u64::from(images[slot])));
        if let Some(&known) = self.renamed.get(&key) {
            return known;
        }
        let mut children = Terms::from_slice(self.logic[term].children());
        children.iter_mut().for_each(|child| *child = self.rename(*child, images));
        let renamed = self.logic.rebuild(term, &children);
        self.renamed.insert(key, renamed);
        renamed
    }
}

/// The positions of the set bits.
pub fn members(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mask: u64 = mask.into();
    let lowest_cleared = |rest: &u64| Some(rest & rest.wrapping_sub(1));
    std::iter::successors(Some(mask), lowest_cleared)
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

/// Every way to give `count` things different slots below `size`.
pub fn injections(count: usize, size: usize) -> Vec<Slots> {
    (0..count).fold(vec![Slots::new()], |prefixes, _| {
        let extensions = |prefix: &Slots| {
            let (prefix, unused) =
                (prefix.clone(), Slots::from_iter((0..size as u8).filter(|slot| !prefix.contains(slot))));
            unused.into_iter().map(move |slot| prefix.iter().copied().chain([slot]).collect())
        };
        prefixes.iter().flat_map(extensions).collect()
    })
}

/// One more than the greatest slot.
pub fn slots_in(slots: &[u8]) -> usize {
    slots.iter().max().map_or(0, |&greatest| greatest as usize + 1)
}
