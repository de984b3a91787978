//! Interprets register code, which is quicker than compiling it for as long as a function is cold.

use super::Run;
use crate::Steps;
use crate::code::{Draft, FunctionId, Instruction, Operand, Test};
use crate::values::{Handle, Items};

struct Registers<'a>(&'a mut [u64]);

impl Registers<'_> {
    #[inline]
    fn get(&self, operand: Operand) -> Option<Handle> {
        match operand {
            Operand::Register(register) => Handle::from_bits(self.0[register as usize] as u32),
            Operand::Constant(value) => Some(value),
        }
    }

    #[inline]
    fn all<'v>(&self, operands: &[Operand], values: &'v mut Items) -> Option<&'v [Handle]> {
        values.clear();
        for &operand in operands {
            values.push(self.get(operand)?);
        }
        Some(values)
    }

    fn leave(&self, draft: &Draft, words: &mut [u64]) {
        words.iter_mut().zip(draft).for_each(|(word, &register)| *word = self.0[register as usize]);
    }
}

impl Run<'_> {
    pub(super) fn interpret(&mut self, id: FunctionId, arguments: &[Handle]) -> Option<Handle> {
        match self.program.functions[id as usize].registers {
            ..=16 => self.interpret_in(Registers(&mut [0; 16]), id, arguments),
            17..=64 => self.interpret_in(Registers(&mut [0; 64]), id, arguments),
            many => self.interpret_in(Registers(&mut vec![0; many]), id, arguments),
        }
    }

    fn interpret_in(&mut self, mut registers: Registers, id: FunctionId, arguments: &[Handle]) -> Option<Handle> {
        let (function, layout) = (&self.program.functions[id as usize], &self.program.layout);
        registers.0.iter_mut().zip(arguments).for_each(|(register, argument)| *register = argument.bits().into());
        let (mut at, mut heat, passed) = (0, 0, &mut Items::new());
        loop {
            let instruction = &function.code[at];
            (at, heat) = (at + 1, heat + 1);
            let operations = &self.scratch.operations;
            let (to, result) = match *instruction {
                Instruction::Move { to, from } => (to, registers.get(from)?),
                Instruction::Read { to, side, slot } => {
                    (to, layout.slots[slot as usize].read(&self.scratch.words[side as usize * layout.width..]))
                }
                Instruction::Binary { to, entry, a, b, .. } => {
                    (to, entry(operations, registers.get(a)?, registers.get(b)?)?)
                }
                Instruction::Apply { to, primitive, ref operands } => {
                    (to, operations.apply(primitive, registers.all(operands, passed)?)?)
                }
                Instruction::Library { to, ref call, ref arguments } => {
                    (to, self.library(call, registers.all(arguments, passed)?)?)
                }
                Instruction::Call { to, function, ref arguments } => {
                    heat += 4;
                    (to, self.call(function, registers.all(arguments, passed)?, false)?)
                }
                Instruction::Encode { to, slot, shift, value } => {
                    (to, self.encode(slot, shift, registers.get(value)?)?)
                }
                Instruction::Join { to, a, b } => {
                    (to, Handle::from_bits(registers.get(a)?.bits() | registers.get(b)?.bits())?)
                }
                Instruction::Collect { to, mark, collection, domain } => {
                    (to, self.collect(registers.0[mark as usize] as usize, collection, registers.get(domain)?)?)
                }
                Instruction::Next { to, items, cursor, done } => {
                    if heat > self.scratch.allowance {
                        self.scratch.allowance = 0;
                        return None;
                    }
                    let position = &mut registers.0[cursor as usize];
                    let index = std::mem::replace(position, *position + 1) as usize - 1;
                    let Some(&item) = operations.heap().node(registers.get(items)?)?.items.get(index) else {
                        at = function.labels[done as usize] + 1;
                        continue;
                    };
                    (to, item)
                }
                Instruction::Jump(target) => {
                    at = function.labels[target as usize] + 1;
                    continue;
                }
                Instruction::JumpIf { ref test, truth, target } => {
                    if self.test(test, &registers)? == truth {
                        at = function.labels[target as usize] + 1;
                    }
                    continue;
                }
                Instruction::Return(result) => {
                    self.scratch.memos[id as usize].heat += heat + 4;
                    self.scratch.allowance = self.scratch.allowance.saturating_sub(heat);
                    return registers.get(result);
                }
                Instruction::Place(_) => continue,
                _ => {
                    self.perform(instruction, &mut registers, passed)?;
                    heat += 2;
                    continue;
                }
            };
            registers.0[to as usize] = result.bits().into();
        }
    }

    #[inline]
    fn test(&self, test: &Test, registers: &Registers) -> Option<bool> {
        match *test {
            Test::Truth(value) => registers.get(value)?.as_bool(),
            Test::Compare(_, entry, a, b) => {
                entry(&self.scratch.operations, registers.get(a)?, registers.get(b)?)?.as_bool()
            }
            Test::Unmoved(ref masks) => {
                let (current, next) = self.scratch.words.split_at(masks.len());
                Some(masks.iter().zip(current.iter().zip(next)).all(|(mask, (a, b))| (a ^ b) & mask == 0))
            }
        }
    }

    /// The instructions that neither jump nor give a handle.
    #[inline]
    fn perform(&mut self, instruction: &Instruction, registers: &mut Registers, passed: &mut Items) -> Option<()> {
        let word = |register: u32| registers.0[register as usize];
        match *instruction {
            Instruction::Start { cursor, items, is_choice } => {
                let count = self.scratch.operations.heap().node(registers.get(items)?)?.items.len() as u64;
                let random = self.scratch.random.as_mut().filter(|_| is_choice && count > 0);
                registers.0[cursor as usize] = random.map_or(1, |random| random.u64(1..=count));
            }
            Instruction::Open { mark } => registers.0[mark as usize] = self.scratch.pushed.len() as u64,
            Instruction::Push(value) => self.scratch.pushed.push(registers.get(value)?),
            Instruction::Receive(ref draft) => {
                draft.iter().zip(self.draft()).for_each(|(&register, word)| registers.0[register as usize] = *word);
            }
            Instruction::Patch { to, from, keep, bits } => registers.0[to as usize] = word(from) & keep | bits,
            Instruction::Insert { to, from, keep, value, drop, shift } => {
                registers.0[to as usize] = word(from) & keep | word(value) >> drop << shift;
            }
            Instruction::Weigh { to, from, ways } => {
                registers.0[to as usize] = Steps::joined(word(from), registers.get(ways)?.as_int()? as u64);
            }
            Instruction::Emit(ref draft) => registers.leave(draft, self.room()?),
            Instruction::CallSteps { function, ref arguments, ref draft } => {
                registers.leave(draft, self.draft());
                self.call_steps(function, registers.all(arguments, passed)?, false)?;
            }
            _ => return None,
        }
        Some(())
    }
}
