//! Writes the code of steps.

use throng_model::Op;

use super::body::Body;
use super::{Draft, Instruction, Operand, Test};
use crate::steps::Steps;
use crate::terms::{Head, Loop, Term};
use crate::values::{Handle, Primitive};

/// In nanoseconds. A guard this cheap is tested before its step is looked up, which keeps dead keys out of the table.
const CHEAP_GUARD: u32 = 6;

impl Body<'_, '_> {
    /// Only within `apart`, or at the end of a function. `begins` says that the step is a way on of its own.
    pub fn step(&mut self, term: Term, draft: Draft, begins: bool) {
        crate::with_stack(|| self.step_here(term, draft, begins));
    }

    fn step_here(&mut self, term: Term, mut draft: Draft, begins: bool) {
        let (terms, layout) = (self.outliner.terms, self.outliner.layout);
        let (head, operands) = (terms.head(term), terms.operands(term));
        let waits = matches!(head, Head::Label(_)) || head == Head::If && terms.facts(operands[0]).cost <= CHEAP_GUARD;
        let may_remember = begins || matches!(head, Head::Both | Head::Loop(..));
        if self.whole != Some(term)
            && !waits
            && let Some((function, inputs)) = self.function_for(term, self.role, may_remember)
        {
            let arguments = self.arguments(&inputs);
            return self.emit(Instruction::CallSteps { function, arguments, draft });
        }
        let begins = begins && waits && self.whole != Some(term);
        let note = layout.width;
        match (head, operands) {
            (Head::Stop, _) => {}
            (Head::Emit, _) => self.emit(Instruction::Emit(draft)),
            (Head::Both, _) => operands.iter().for_each(|&way| self.apart(|this| this.step(way, draft.clone(), true))),
            (Head::If, &[condition, then, otherwise]) => {
                self.depending_on(condition, [then, otherwise], |this, arm| this.step(arm, draft.clone(), begins));
            }
            (Head::Loop(Loop::Steps, name), &[set, body]) => {
                let members = self.members(set);
                self.each(members, name, true, |this, _, _| this.step(body, draft, true));
            }
            (Head::After, [first @ .., rest]) => {
                for &term in first {
                    self.value(term);
                }
                self.step(*rest, draft, false);
            }
            (Head::Let(name), &[value, rest]) => {
                let value = self.value(value);
                self.bind(name, value);
                self.step(rest, draft, false);
            }
            (Head::Store { first, count }, &[value, rest]) => {
                let slots = &layout.slots[first as usize..(first + count) as usize];
                let keep = !slots.iter().fold(0, |mask, slot| mask | slot.mask());
                let (from, shift, drop) =
                    (draft[slots[0].word], slots[0].shift, u32::from(slots[0].dictionary.is_some()));
                let value = self.value(value);
                draft[slots[0].word] = self.compute(|to| match value {
                    Operand::Constant(value) => {
                        Instruction::Patch { to, from, keep, bits: u64::from(value.bits() >> drop) << shift }
                    }
                    Operand::Register(value) => Instruction::Insert { to, from, keep, value, drop, shift },
                });
                self.step(rest, draft, false);
            }
            (Head::Label(action), &[rest]) => {
                let (from, bits) = (draft[note], Steps::note(Some(action), 0));
                draft[note] = self.compute(|to| Instruction::Patch { to, from, keep: Steps::WEIGHT, bits });
                self.step(rest, draft, begins);
            }
            (Head::Weigh, &[ways, rest]) if let Some(entry) = Primitive::Op(Op::Equal).binary() => {
                let (ways, from, end) = (self.value(ways), draft[note], self.label());
                let test = Test::Compare(Primitive::Op(Op::Equal), entry, ways, Operand::Constant(Handle::ZERO));
                self.emit(Instruction::JumpIf { test, truth: true, target: end });
                draft[note] = self.compute(|to| Instruction::Weigh { to, from, ways });
                self.step(rest, draft, true);
                self.place(end);
            }
            _ => self.emit(Instruction::Fail),
        }
    }
}
