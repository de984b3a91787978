//! What is known of a term from its text: what it reads, what it costs, what it may do.

use smallvec::SmallVec;
use throng_model::Op;

use super::{Head, Local, Loop, Side, Term, Terms};
use crate::bits::Bits;
use crate::values::{Lazy, Primitive};

/// The assumed number of rounds of a loop.
const ROUNDS: u32 = 6;

pub type Locals = SmallVec<[Local; 3]>;

#[derive(Clone, Default)]
pub struct Facts {
    /// The free names, sorted.
    pub locals: Locals,
    pub slots: SlotSet,
    /// A guess at the time of one evaluation, in nanoseconds.
    pub cost: u32,
    /// The number of terms, were none shared.
    pub size: u32,
    pub can_fail: bool,
    pub has_effect: bool,
    pub is_boolean: bool,
    /// It may be a lazy set.
    pub unsettled: bool,
    /// It is built from a filter of a lazy set, so it may have members but no value.
    pub filters_lazy: bool,
    /// As an action, it can hold in several ways.
    pub branches: bool,
    /// As an action, it assigns a variable or names the step.
    pub assigns: bool,
}

impl Facts {
    /// Whether it reads a primed variable. Only before the term is placed on a layout.
    pub fn reads_next(&self) -> bool {
        self.locals.iter().any(|local| matches!(local, Local::Variable(_, Side::Next)))
    }
}

/// A set of slots, each on a side.
#[derive(Clone, Default, PartialEq)]
pub struct SlotSet(Bits);

impl SlotSet {
    pub fn insert(&mut self, side: Side, slot: u32) {
        self.0.insert(slot * 2 + side as u32);
    }

    pub fn contains(&self, side: Side, slot: u32) -> bool {
        self.0.contains(slot * 2 + side as u32)
    }

    pub fn add(&mut self, other: &SlotSet) {
        self.0 = self.0.union(&other.0);
    }

    /// Keeps the slots that `other` has, or else those that it lacks.
    pub fn keep(&mut self, other: &SlotSet, common: bool) {
        self.0 = if common { self.0.intersection(&other.0) } else { self.0.difference(&other.0) };
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Side, u32)> {
        self.0.iter().map(|bit| (if bit % 2 == 0 { Side::Current } else { Side::Next }, bit / 2))
    }
}

impl Terms {
    pub(super) fn deduce(&self, head: Head, operands: &[Term]) -> Facts {
        let mut facts = Facts { size: 1, cost: own_cost(head, operands.len() as u32), ..Facts::default() };
        let bound = head.binds();
        for (at, &operand) in operands.iter().enumerate() {
            let (part, is_last) = (self.facts(operand), at + 1 == operands.len());
            facts.locals.extend(part.locals.iter().copied().filter(|local| !(is_last && bound.contains(local))));
            facts.slots.add(&part.slots);
            let repeats = is_last && matches!(head, Head::Loop(..) | Head::Fold { .. } | Head::Lambda { .. });
            facts.cost = facts.cost.saturating_add(part.cost.saturating_mul(if repeats { ROUNDS } else { 1 }));
            facts.size = facts.size.saturating_add(part.size);
            facts.can_fail |= part.can_fail;
            facts.has_effect |= part.has_effect;
            facts.branches |= part.branches;
            facts.assigns |= part.assigns;
        }
        let any = |test: fn(&Facts) -> bool| operands.iter().any(|&operand| test(self.facts(operand)));
        let all_boolean = |terms: &[Term]| terms.iter().all(|&term| self.facts(term).is_boolean);
        let last = &operands[operands.len().saturating_sub(1)..];
        facts.can_fail |= match head {
            Head::Constant(_) | Head::Slot(..) | Head::Unmoved | Head::After | Head::Let(_) => false,
            Head::Local(local) => matches!(local, Local::Variable(_, Side::Next)),
            Head::Primitive(Primitive::Table(_)) => false,
            Head::And | Head::Or | Head::Primitive(Primitive::Op(Op::Not)) => !all_boolean(operands),
            Head::If => !all_boolean(&operands[..1]),
            _ => true,
        };
        facts.is_boolean = match head {
            Head::Constant(value) => value.as_bool().is_some(),
            Head::If => all_boolean(&operands[1..]),
            Head::After | Head::Let(_) | Head::Mark(_) => all_boolean(last),
            Head::Loop(kind, _) => matches!(kind, Loop::Forall | Loop::Exists | Loop::Pick | Loop::Each),
            Head::Primitive(Primitive::Op(op)) => {
                matches!(op, Op::Not | Op::Equivalent | Op::Equal | Op::Less | Op::LessEqual | Op::In | Op::SubsetEq)
            }
            Head::Fail
            | Head::And
            | Head::Or
            | Head::Unmoved
            | Head::Primitive(Primitive::HasKey | Primitive::Between) => true,
            Head::Branch | Head::Assign | Head::AssignFrom | Head::Enabled(_) | Head::Compose => true,
            _ => false,
        };
        let combines_sets =
            matches!(head, Head::Primitive(Primitive::Op(Op::Union | Op::Intersection | Op::Difference)));
        facts.unsettled = match head {
            Head::Constant(value) => self.operations.lazy_parts(value).is_some(),
            Head::If | Head::After | Head::Let(_) | Head::Mark(_) => any(|part| part.unsettled),
            Head::Primitive(native @ Primitive::Native(_)) => native.binary().is_none(),
            Head::Primitive(Primitive::Lazy(_)) | Head::Native { .. } => true,
            _ => combines_sets && any(|part| part.unsettled),
        };
        facts.filters_lazy = match head {
            Head::Loop(Loop::Filter, _) => self.facts(operands[0]).unsettled || self.facts(operands[0]).filters_lazy,
            Head::If | Head::Primitive(Primitive::Lazy(_) | Primitive::Table(_)) => any(|part| part.filters_lazy),
            _ => combines_sets && any(|part| part.filters_lazy),
        };
        match head {
            Head::Local(local) => facts.locals.push(local),
            Head::Slot(side, slot) => facts.slots.insert(side, slot),
            Head::Recur { call, .. } => facts.has_effect |= call != 0,
            Head::Native { native, .. } => facts.has_effect |= !native.is_pure(),
            Head::Branch | Head::Loop(Loop::Pick, _) | Head::Primitive(Primitive::ChoiceWeight(_)) => {
                facts.branches = true
            }
            Head::Assign | Head::AssignFrom | Head::Mark(_) | Head::Compose => facts.assigns = true,
            Head::Enabled(side) => {
                (facts.branches, facts.assigns) = (false, false);
                facts.locals.retain(|local| !matches!(local, Local::Variable(_, Side::Next)));
                for local in &mut facts.locals {
                    if let Local::Variable(variable, _) = *local {
                        *local = Local::Variable(variable, side);
                    }
                }
            }
            _ => {}
        }
        facts.locals.sort_unstable();
        facts.locals.dedup();
        facts
    }
}

fn own_cost(head: Head, operands: u32) -> u32 {
    match head {
        Head::Constant(_) | Head::Local(_) | Head::Fail | Head::Stop | Head::After | Head::Let(_) => 0,
        Head::Primitive(Primitive::Op(Op::Not)) | Head::And | Head::Or | Head::Both | Head::Label(_) => 0,
        Head::Primitive(Primitive::Op(Op::Add | Op::Subtract | Op::Less | Op::LessEqual)) => 1,
        Head::Primitive(Primitive::Op(Op::Equal | Op::Apply)) | Head::Code { .. } | Head::Emit => 2,
        Head::Primitive(Primitive::Table(_) | Primitive::Op(Op::SetOf)) | Head::Update => 8 + operands,
        Head::Primitive(Primitive::Lazy(Lazy::Functions | Lazy::Product | Lazy::Subsets | Lazy::Sequences)) => 8,
        Head::Primitive(native @ Primitive::Native(_)) if native.binary().is_none() => 50,
        Head::Native { .. } | Head::Recur { .. } => 50,
        Head::Primitive(_) => 3,
        Head::Loop(Loop::Filter | Loop::Subsequence | Loop::Map | Loop::Function, _) => 24,
        Head::Loop(..) | Head::Fold { .. } => 8,
        _ => 1,
    }
}
