//! Gives a variable its next value: takes the value apart by the variable's shape and stores what may have changed.

use throng_model::Op;

use super::sequence::Rest;
use super::{Frame, Planner};
use crate::layout::{Shape, cell_starts};
use crate::terms::{Head, Local, Operands, Side, Term};
use crate::values::{Form, Handle, Primitive};

/// Codes are joined as a small integer.
const GROUP_BITS: u32 = 30;
const MOST_NAMES: usize = 4;
/// Each point of a step lists the next values that are read later. A step with more is left to the reference evaluator.
const MOST_READ_AGAIN: usize = 1024;

/// A head and its first operand, to be wrapped around the rest of the step.
type Wrapper = (Head, Term);

impl Planner<'_> {
    pub(super) fn assign(&mut self, variable: u32, mut value: Term, rest: Rest, frame: &Frame) -> Term {
        let layout = self.layout;
        let (shape, start) = (&*layout.shapes[variable as usize], layout.starts[variable as usize]);
        let is_read = self.mentions(rest, variable);
        if is_read && frame.next.len() >= MOST_READ_AGAIN {
            return Term::FAIL;
        }
        let mut wrappers = Vec::new();
        let mut faults = Operands::new();
        value = if frame.stores {
            self.spelt_out(value, shape, &mut faults)
        } else {
            self.terms.bare_table(value, &mut faults)
        };
        wrappers.extend(faults.into_iter().map(|fault| (Head::After, fault)));
        let mut read_as = None;
        if is_read && self.is_multiplying() {
            // Under one name, whatever the branch, the variable no longer tells continuations apart.
            let name = self.whole(variable, frame);
            wrappers.push((Head::Let(name), value));
            read_as = Some(self.terms.local(name));
        } else if is_read {
            let mut names = Vec::new();
            let named = self.named(value, shape, start, frame.stage, &mut names);
            // Many names are no use as a key. Then the terms stand for themselves, if no later binder can capture them.
            let facts = self.terms.facts(value);
            let is_movable =
                frame.stores && !facts.has_effect && !facts.locals.iter().any(|local| matches!(local, Local::Bound(_)));
            if names.len() <= MOST_NAMES || !is_movable {
                value = named;
                wrappers.append(&mut names);
            }
        }
        if frame.stores {
            self.store(value, shape, start, &mut wrappers);
        } else if !is_read {
            wrappers.push((Head::After, value));
        }
        let mut frame = frame.clone();
        frame.unassigned.remove(variable);
        if is_read {
            frame.next.add(variable, read_as.unwrap_or(value));
        }
        let onward = self.proceed(rest, frame);
        wrappers.into_iter().rfold(onward, |onward, (head, operand)| self.terms.make(head, &[operand, onward]))
    }

    /// The name of a variable's whole next value. Its number lies past those of the slots.
    pub(super) fn whole(&self, variable: u32, frame: &Frame) -> Local {
        Local::Assigned { stage: frame.stage, slot: self.layout.slots.len() as u32 + variable }
    }

    /// The value with a term for each slot. `faults` gets what those terms no longer evaluate.
    fn spelt_out(&mut self, value: Term, shape: &Shape, faults: &mut Operands) -> Term {
        let Shape::Split { domain, cells: shapes } = shape else { return value };
        let cells = self.cells_on(value, *domain, faults);
        let cells: Operands =
            cells.into_iter().zip(shapes).map(|(cell, shape)| self.spelt_out(cell, shape, faults)).collect();
        self.terms.primitive(Primitive::Table(*domain), &cells)
    }

    fn cells_on(&mut self, function: Term, domain: Handle, faults: &mut Operands) -> Operands {
        let function = self.terms.bare_table(function, faults);
        if let Some((_, cells)) = self.terms.cells(function).filter(|(keys, _)| *keys == domain) {
            return cells;
        }
        if let (Head::If, &[condition, then, otherwise]) = (self.terms.head(function), self.terms.operands(function))
            && !self.terms.facts(function).has_effect
        {
            let [(then, then_faults), (otherwise, otherwise_faults)] = [then, otherwise].map(|arm| {
                let mut faults = Operands::new();
                (crate::with_stack(|| self.cells_on(arm, domain, &mut faults)), self.terms.after(&faults, Term::TRUE))
            });
            if then == otherwise || [then_faults, otherwise_faults] != [Term::TRUE; 2] {
                faults.push(self.terms.make(Head::If, &[condition, then_faults, otherwise_faults]));
            }
            let choice = |(a, b)| if a == b { a } else { self.terms.make(Head::If, &[condition, a, b]) };
            return then.into_iter().zip(otherwise).map(choice).collect();
        }
        // This is the guard on the shape: a function on another domain fails here.
        let keys = Vec::from(self.terms.operations.items(Form::Set, domain).unwrap_or_default());
        let domain = self.terms.constant(domain);
        let function = self.terms.primitive(Primitive::Conform, &[function, domain]);
        let cell = |key| {
            let key = self.terms.constant(key);
            self.terms.op(Op::Apply, &[function, key])
        };
        keys.into_iter().map(cell).collect()
    }

    /// Binds each computed part to a name, so that what follows depends on the part and not on how it was made.
    fn named(&mut self, value: Term, shape: &Shape, start: u32, stage: u16, wrappers: &mut Vec<Wrapper>) -> Term {
        match (self.terms.parts(value), shape) {
            ((Head::Constant(_) | Head::Slot(..) | Head::Local(Local::Assigned { .. }), _), _) => value,
            ((table @ Head::Primitive(Primitive::Table(keys)), cells), Shape::Split { domain, cells: shapes })
                if keys == *domain =>
            {
                let parts = cells.into_iter().zip(cell_starts(shapes, start));
                let cells: Operands =
                    parts.map(|(cell, (shape, start))| self.named(cell, shape, start, stage, wrappers)).collect();
                self.terms.make(table, &cells)
            }
            _ => {
                let name = Local::Assigned { stage, slot: start };
                wrappers.push((Head::Let(name), value));
                self.terms.local(name)
            }
        }
    }

    /// Neighbouring cells are stored as one group, whose codes can then be remembered together.
    fn store(&mut self, value: Term, shape: &Shape, start: u32, wrappers: &mut Vec<Wrapper>) {
        let parts: Vec<(Term, (&Shape, u32))> = match (shape, self.terms.cells(value)) {
            (Shape::Split { cells: shapes, .. }, Some((_, cells))) => {
                cells.into_iter().zip(cell_starts(shapes, start)).collect()
            }
            (Shape::Split { .. }, None) => return wrappers.push((Head::After, Term::FAIL)),
            _ => vec![(value, (shape, start))],
        };
        let mut groups: Vec<(u32, Operands)> = Vec::new();
        for (cell, (shape, slot)) in parts {
            let place = &self.layout.slots[slot as usize];
            match shape {
                Shape::Split { .. } => self.store(cell, shape, slot, wrappers),
                _ if self.terms.head(cell) == Head::Slot(Side::Current, slot) => {}
                Shape::Raw => wrappers.push((Head::Store { first: slot, count: 1 }, cell)),
                Shape::Coded(_) => {
                    let joins = groups.last().is_some_and(|(first, codes)| {
                        let leader = &self.layout.slots[*first as usize];
                        first + codes.len() as u32 == slot
                            && leader.word == place.word
                            && place.shift + place.bits <= leader.shift + GROUP_BITS
                    });
                    groups.extend((!joins).then(|| (slot, Operands::new())));
                    if let Some((first, codes)) = groups.last_mut() {
                        codes.push(self.code(cell, slot, place.shift - self.layout.slots[*first as usize].shift));
                    }
                }
            }
        }
        for (first, codes) in groups {
            wrappers.push((Head::Store { first, count: codes.len() as u32 }, self.terms.make(Head::Codes, &codes)));
        }
    }

    fn code(&mut self, value: Term, slot: u32, shift: u32) -> Term {
        let is_constant = |term| self.terms.as_constant(term).is_some();
        match (self.terms.head(value), self.terms.operands(value)) {
            (Head::Constant(value), _) => match self.layout.slots[slot as usize].code_of(value) {
                Some(code) => self.terms.constant(Handle::small((code << shift) as i32)),
                None => Term::FAIL,
            },
            (Head::If, &[condition, then, otherwise]) if is_constant(then) || is_constant(otherwise) => {
                let [then, otherwise] = [then, otherwise].map(|arm| crate::with_stack(|| self.code(arm, slot, shift)));
                self.terms.make(Head::If, &[condition, then, otherwise])
            }
            _ => self.terms.make(Head::Code { slot, shift }, &[value]),
        }
    }
}
