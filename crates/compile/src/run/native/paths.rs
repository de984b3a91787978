//! The paths that native code takes without calling back: slots, small integers, comparisons, loops and memo hits.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use throng_model::Op;

use super::translate::Translator;
use crate::code::{Draft, FunctionId, Key, Operand, Register, Test};
use crate::run::memo::{self, Memo};
use crate::terms::Side;
use crate::values::{Binary, Form, Handle, Heap, Primitive};

impl Translator<'_> {
    pub fn read(&mut self, side: Side, slot: u32) -> Value {
        let layout = &self.program.layout;
        let slot = &layout.slots[slot as usize];
        let word = self.load(I64, self.words, (side as usize * layout.width + slot.word) * 8);
        let field = self.shifted_right(word, slot.shift);
        let Some(dictionary) = &slot.dictionary else { return self.builder.ins().ireduce(I32, field) };
        let (code, table) = (self.masked(field, slot.mask() >> slot.shift), self.address(dictionary.table()));
        let entry = self.indexed(table, code);
        self.load(I32, entry, 0)
    }

    /// The address of a 32-bit word.
    fn indexed(&mut self, base: Value, index: Value) -> Value {
        let offset = self.shifted_left(index, 2);
        self.builder.ins().iadd(base, offset)
    }

    /// The address of a node. `handle` must be one.
    fn node(&mut self, handle: Value) -> Value {
        let (base, index) = (self.address(self.program.universe.heap.base()), self.builder.ins().uextend(I64, handle));
        self.indexed(base, index)
    }

    /// The address and the first word of a node of this form; anything else goes to `otherwise`.
    fn node_of_form(&mut self, handle: Value, form: Form, otherwise: Block) -> (Value, Value) {
        let tag = self.masked(handle, 0b11);
        let is_node = self.is(tag, 0);
        self.require(is_node, otherwise);
        let node = self.node(handle);
        let header = self.load(I32, node, 0);
        let found = self.masked(header, (1 << Heap::FORM_BITS) - 1);
        let fits = self.is(found, form as u64);
        self.require(fits, otherwise);
        (node, header)
    }

    /// The item at a position that counts from 1; past either end it goes to `otherwise`.
    fn item(&mut self, (node, header): (Value, Value), position: Value, otherwise: Block) -> Value {
        let (length, index) = (self.shifted_right(header, Heap::FORM_BITS), self.plus(position, -1));
        let within = self.builder.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.require(within, otherwise);
        let index = self.builder.ins().uextend(I64, index);
        let place = self.indexed(node, index);
        self.load(I32, place, 8)
    }

    /// Loops run only over the results of `Members`, `Conform` and `Domain`, which are nodes.
    pub fn next(&mut self, to: Register, items: Operand, cursor: Register, done: Block) {
        let (items, position) = (self.get(items), self.get(Operand::Register(cursor)));
        let node = self.node(items);
        let header = self.load(I32, node, 0);
        let item = self.item((node, header), position, done);
        let position = self.plus(position, 1);
        self.set(cursor, position);
        self.set(to, item);
    }

    fn require_integers(&mut self, operands: &[Operand], otherwise: Block) {
        for &operand in operands {
            if !matches!(operand, Operand::Constant(value) if value.as_int().is_some()) {
                let value = self.get(operand);
                let is_integer = self.masked(value, 1);
                self.require(is_integer, otherwise);
            }
        }
    }

    fn call_binary(&mut self, entry: Binary, a: Operand, b: Operand) -> Value {
        let arguments = [self.operations, self.get(a), self.get(b)];
        self.checked(entry as *const (), &arguments)
    }

    pub fn binary(&mut self, primitive: Primitive, entry: Binary, a: Operand, b: Operand) -> Value {
        let slow = self.builder.create_block();
        let (left, right) = (self.get(a), self.get(b));
        let quick = match primitive {
            Primitive::Op(op @ (Op::Add | Op::Subtract)) => {
                self.require_integers(&[a, b], slow);
                // Without its tag, the right side leaves the left's in place.
                let right = self.plus(right, -1);
                let instructions = self.builder.ins();
                let (result, overflows) = if op == Op::Add {
                    instructions.sadd_overflow(left, right)
                } else {
                    instructions.ssub_overflow(left, right)
                };
                let onward = self.builder.create_block();
                self.builder.ins().brif(overflows, slow, &[], onward, &[]);
                self.enter(onward);
                result
            }
            Primitive::Op(Op::Apply) if matches!(b, Operand::Constant(key) if key.as_int().is_some_and(|key| key > 0)) =>
            {
                let (sequence, position) =
                    (self.node_of_form(left, Form::Sequence, slow), self.shifted_right(right, 1));
                self.item(sequence, position, slow)
            }
            Primitive::Members => {
                self.node_of_form(left, Form::Set, slow);
                left
            }
            Primitive::Op(op @ (Op::Cardinality | Op::Length)) => {
                let (_, header) =
                    self.node_of_form(left, if op == Op::Length { Form::Sequence } else { Form::Set }, slow);
                let doubled = self.shifted_right(header, Heap::FORM_BITS - 1);
                let tag = self.int(1);
                self.builder.ins().bor(doubled, tag)
            }
            _ => return self.call_binary(entry, a, b),
        };
        let end = self.builder.create_block();
        let result = self.builder.append_block_param(end, I32);
        self.builder.ins().jump(end, &[quick.into()]);
        self.enter(slow);
        self.builder.set_cold_block(slow);
        let computed = self.call_binary(entry, a, b);
        self.builder.ins().jump(end, &[computed.into()]);
        self.enter(end);
        result
    }

    pub fn test(&mut self, test: &Test, [yes, no]: [Block; 2]) {
        let condition = match *test {
            Test::Truth(value) => {
                let value = self.get(value);
                let (is_true, onward) = (self.is(value, Handle::TRUE.bits().into()), self.builder.create_block());
                self.builder.ins().brif(is_true, yes, &[], onward, &[]);
                self.enter(onward);
                let is_false = self.is(value, Handle::FALSE.bits().into());
                self.builder.ins().brif(is_false, no, &[], self.failure, &[]);
                return;
            }
            Test::Compare(primitive, entry, a, b) => {
                if !self.compare_quickly(primitive, a, b, [yes, no]) {
                    return;
                }
                let answer = self.call_binary(entry, a, b);
                self.is(answer, Handle::TRUE.bits().into())
            }
            Test::Unmoved(ref masks) => {
                let mut moved = self.long(0);
                for (word, &mask) in masks.iter().enumerate().filter(|(_, mask)| **mask != 0) {
                    let [a, b] = [word, masks.len() + word].map(|word| self.load(I64, self.words, word * 8));
                    let difference = self.builder.ins().bxor(a, b);
                    let difference = self.masked(difference, mask);
                    moved = self.builder.ins().bor(moved, difference);
                }
                self.is(moved, 0)
            }
        };
        self.builder.ins().brif(condition, yes, &[], no, &[]);
    }

    /// Decides what the bits of the handles decide. Returns whether it has left a block open for the other cases.
    fn compare_quickly(&mut self, primitive: Primitive, a: Operand, b: Operand, [yes, no]: [Block; 2]) -> bool {
        let (left, right, slow) = (self.get(a), self.get(b), self.builder.create_block());
        let constant = [(b, left), (a, right)].into_iter().find_map(|(operand, other)| match operand {
            Operand::Constant(value) => Some((value, other)),
            Operand::Register(_) => None,
        });
        if primitive != Primitive::Op(Op::Equal) {
            self.require_integers(&[a, b], slow);
            let order =
                if primitive == Primitive::Op(Op::Less) { IntCC::SignedLessThan } else { IntCC::SignedLessThanOrEqual };
            let holds = self.builder.ins().icmp(order, left, right);
            self.builder.ins().brif(holds, yes, &[], no, &[]);
            self.builder.set_cold_block(slow);
            self.enter(slow);
            return true;
        }
        let same = self.builder.ins().icmp(IntCC::Equal, left, right);
        let is_like = match constant {
            Some((value, _)) if value.tag() == Handle::ATOM => {
                self.builder.ins().brif(same, yes, &[], no, &[]);
                return false;
            }
            Some((value, _)) if value.is_node() => None,
            Some((value, other)) => {
                Some(if value.as_int().is_some() { (other, 1, 1) } else { (other, Handle::TAG_MASK, value.tag()) })
            }
            None => Some((self.builder.ins().band(left, right), 1, 1)),
        };
        let differ = if is_like.is_some() { self.builder.create_block() } else { slow };
        self.builder.ins().brif(same, yes, &[], differ, &[]);
        if let Some((bits, mask, tag)) = is_like {
            self.enter(differ);
            let found = self.masked(bits, mask.into());
            let is_like = self.is(found, tag.into());
            self.builder.ins().brif(is_like, no, &[], slow, &[]);
            if constant.is_some() {
                self.builder.set_cold_block(slow);
            }
        }
        self.enter(slow);
        true
    }

    /// The remembered result, as `Memo::get` finds it; without one it goes to `miss`.
    fn probe(&mut self, function: FunctionId, key: &Key, arguments: &[Operand], miss: Block) -> Value {
        let mut words = Vec::new();
        for &(word, mask) in &key.masks {
            let word = self.load(I64, self.words, word * 8);
            words.push(self.masked(word, mask));
        }
        for pair in arguments.chunks(2) {
            let [low, high] = [pair[0], pair[pair.len() - 1]].map(|argument| {
                let argument = self.get(argument);
                self.builder.ins().uextend(I64, argument)
            });
            let high = self.shifted_left(high, 32);
            words.push(self.builder.ins().bor(high, low));
        }
        let memo = function as usize * size_of::<Memo>();
        let probes = self.load(I64, self.memos, memo + offset_of!(Memo, probes));
        let probes = self.plus(probes, 1);
        self.store(probes, self.memos, memo + offset_of!(Memo, probes));

        let mut entry = self.load(I64, self.memos, memo + offset_of!(Memo, address));
        if let Some((&first, rest)) = words.split_first() {
            let multiplier = self.long(memo::MULTIPLIER);
            let mut hash = self.builder.ins().imul(first, multiplier);
            for &word in rest {
                let rotation = self.int(memo::ROTATION);
                let rotated = self.builder.ins().rotl(hash, rotation);
                let mixed = self.builder.ins().bxor(rotated, word);
                hash = self.builder.ins().imul(mixed, multiplier);
            }
            let shift = self.load(I64, self.memos, memo + offset_of!(Memo, shift));
            let (number, stride) = (self.builder.ins().ushr(hash, shift), self.long((key.length as u64 + 1) * 8));
            let offset = self.builder.ins().imul(number, stride);
            entry = self.builder.ins().iadd(entry, offset);
            let differences: Vec<_> = (words.iter().enumerate())
                .map(|(at, &word)| {
                    let known = self.load(I64, entry, at * 8);
                    self.builder.ins().bxor(known, word)
                })
                .collect();
            let difference =
                differences[1..].iter().fold(differences[0], |all, &more| self.builder.ins().bor(all, more));
            let matches = self.is(difference, 0);
            self.require(matches, miss);
        }
        let result = self.load(I64, entry, key.length * 8);
        self.require(result, miss);
        result
    }

    /// `hit` gets a remembered result and a block to end in; `miss` gets the arguments for an entry that computes it.
    fn unless_remembered(
        &mut self,
        function: FunctionId,
        arguments: &[Operand],
        hit: impl FnOnce(&mut Self, &Key, Value, Block),
        miss: impl FnOnce(&mut Self, &[Value]),
    ) {
        let end = self.builder.create_block();
        if let Some(key) = &self.program.functions[function as usize].key {
            let missed = self.builder.create_block();
            let result = self.probe(function, key, arguments, missed);
            hit(self, key, result, end);
            self.builder.ins().jump(end, &[]);
            self.builder.set_cold_block(missed);
            self.enter(missed);
        }
        let (function, [passed, count]) = (self.int(function), self.pass(arguments));
        miss(self, &[self.run, function, passed, count]);
        self.builder.ins().jump(end, &[]);
        self.enter(end);
    }

    pub fn call_function(&mut self, to: Register, function: FunctionId, arguments: &[Operand]) {
        let hit = |this: &mut Self, _: &Key, result, _| {
            let result = this.builder.ins().ireduce(I32, result);
            this.set(to, result);
        };
        self.unless_remembered(function, arguments, hit, |this, arguments| {
            let result = this.checked(super::call as *const (), arguments);
            this.set(to, result);
        });
    }

    pub fn call_steps(&mut self, function: FunctionId, arguments: &[Operand], draft: &Draft) {
        let hit = |this: &mut Self, key: &Key, list, end| {
            let empty = this.long(memo::EMPTY_LIST);
            let has_some = this.builder.ins().icmp(IntCC::NotEqual, list, empty);
            this.require(has_some, end);
            this.leave_draft(draft);
            let arguments = [this.run, this.address(key), list];
            this.checked(super::replay as *const (), &arguments);
        };
        self.unless_remembered(function, arguments, hit, |this, arguments| {
            this.leave_draft(draft);
            this.checked(super::call_steps as *const (), arguments);
        });
    }
}
