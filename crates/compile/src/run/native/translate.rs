//! Translates register code to Cranelift's, instruction by instruction.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, AbiParam, Block, InstBuilder, Signature, StackSlotData, StackSlotKind, Type, Value};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use hashbrown::HashMap;

use crate::code::{Draft, Function, Instruction, Operand, Register};
use crate::run::Program;

pub struct Translator<'a> {
    pub builder: FunctionBuilder<'a>,
    pub program: &'a Program,
    pub run: Value,
    pub operations: Value,
    pub words: Value,
    pub memos: Value,
    pub failure: Block,
    labels: Vec<Block>,
    /// A register that is reused for a word and for a handle is two variables.
    variables: HashMap<(Register, Type), Variable>,
    signatures: HashMap<Signature, ir::SigRef>,
    passed: ir::StackSlot,
}

pub fn translate(function: &Function, program: &Program, target: &mut ir::Function, config: TargetFrontendConfig) {
    target.signature.params = vec![AbiParam::new(I64); 5];
    target.signature.returns = vec![AbiParam::new(I32)];
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(target, &mut context);
    let (entry, failure) = (builder.create_block(), builder.create_block());
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    let &[run, operations, words, memos, arguments] = builder.block_params(entry) else {
        unreachable!("declared above")
    };
    let labels = function.labels.iter().map(|_| builder.create_block()).collect();
    let passed = builder.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3));
    let (variables, signatures) = Default::default();
    let mut translator =
        Translator { builder, program, run, operations, words, memos, failure, labels, variables, signatures, passed };
    for parameter in 0..function.parameters {
        let value = translator.load(I32, arguments, parameter * 4);
        translator.set(parameter as Register, value);
    }
    for (at, instruction) in function.code.iter().enumerate() {
        translator.instruction(instruction);
        // Only a loop's head is jumped to from below. Sealing the other blocks at once keeps their variables cheap.
        if let Instruction::Place(label) = *instruction
            && !matches!(function.code[at + 1], Instruction::Next { .. })
        {
            translator.builder.seal_block(translator.labels[label as usize]);
        }
    }
    translator.builder.ins().jump(failure, &[]);
    let mut builder = translator.builder;
    builder.switch_to_block(failure);
    builder.set_cold_block(failure);
    let nothing = builder.ins().iconst(I32, 0);
    builder.ins().return_(&[nothing]);
    builder.seal_all_blocks();
    builder.finalize(config);
}

impl Translator<'_> {
    fn instruction(&mut self, instruction: &Instruction) {
        match *instruction {
            Instruction::Move { to, from } => {
                let value = self.get(from);
                self.set(to, value);
            }
            Instruction::Read { to, side, slot } => {
                let value = self.read(side, slot);
                self.set(to, value);
            }
            Instruction::Binary { to, primitive, entry, a, b } => {
                let value = self.binary(primitive, entry, a, b);
                self.set(to, value);
            }
            Instruction::Apply { to, ref primitive, ref operands } => {
                let (primitive, [operands, count]) = (self.address(primitive), self.pass(operands));
                let value = self.checked(super::apply as *const (), &[self.operations, primitive, operands, count]);
                self.set(to, value);
            }
            Instruction::Library { to, ref call, ref arguments } => {
                let (call, [arguments, count]) = (self.address(&**call), self.pass(arguments));
                let value = self.checked(super::library as *const (), &[self.run, call, arguments, count]);
                self.set(to, value);
            }
            Instruction::Call { to, function, ref arguments } => self.call_function(to, function, arguments),
            Instruction::CallSteps { function, ref arguments, ref draft } => {
                self.call_steps(function, arguments, draft)
            }
            Instruction::Encode { to, slot, shift, value } => {
                let arguments = [self.run, self.int(slot), self.int(shift), self.get(value)];
                let value = self.checked(super::encode as *const (), &arguments);
                self.set(to, value);
            }
            Instruction::Join { to, a, b } => {
                let (a, b) = (self.get(a), self.get(b));
                let value = self.builder.ins().bor(a, b);
                self.set(to, value);
            }
            Instruction::Place(label) => self.go_on_in(self.labels[label as usize]),
            Instruction::Jump(label) => self.leave_for(self.labels[label as usize]),
            Instruction::Fail => self.leave_for(self.failure),
            Instruction::JumpIf { ref test, truth, target } => {
                let (target, onward) = (self.labels[target as usize], self.builder.create_block());
                self.test(test, if truth { [target, onward] } else { [onward, target] });
                self.enter(onward);
            }
            Instruction::Start { cursor, .. } => {
                let first = self.int(1);
                self.set(cursor, first);
            }
            Instruction::Next { to, items, cursor, done } => self.next(to, items, cursor, self.labels[done as usize]),
            Instruction::Return(result) => {
                let result = self.get(result);
                self.builder.ins().return_(&[result]);
                let unreachable = self.builder.create_block();
                self.enter(unreachable);
            }
            Instruction::Open { mark } => {
                let count = self.call(super::open as *const (), &[self.run], Some(I64))[0];
                self.set(mark, count);
            }
            Instruction::Push(value) => {
                let arguments = [self.run, self.get(value)];
                self.call(super::push as *const (), &arguments, None);
            }
            Instruction::Collect { to, mark, collection, domain } => {
                let arguments = [self.run, self.word(mark), self.int(collection as u32), self.get(domain)];
                let value = self.checked(super::collect as *const (), &arguments);
                self.set(to, value);
            }
            Instruction::Receive(ref draft) => {
                for (&register, at) in draft.iter().zip(2 * self.program.layout.width..) {
                    let word = self.load(I64, self.words, at * 8);
                    self.set(register, word);
                }
            }
            Instruction::Patch { to, from, keep, bits } => {
                let bits = self.long(bits);
                self.patch(to, from, keep, bits);
            }
            Instruction::Insert { to, from, keep, value, drop, shift } => {
                let value = self.get(Operand::Register(value));
                let code = self.shifted_right(value, drop);
                let code = self.builder.ins().uextend(I64, code);
                let bits = self.shifted_left(code, shift);
                self.patch(to, from, keep, bits);
            }
            Instruction::Weigh { to, from, ways } => {
                let ways = self.get(ways);
                let is_small = self.masked(ways, 1);
                self.require(is_small, self.failure);
                let ways = self.shifted_right(ways, 1);
                let arguments = [self.word(from), self.builder.ins().uextend(I64, ways)];
                let note = self.call(super::weigh as *const (), &arguments, Some(I64))[0];
                self.set(to, note);
            }
            Instruction::Emit(ref draft) => {
                let room = self.call(super::room as *const (), &[self.run], Some(I64))[0];
                self.require(room, self.failure);
                self.store_words(draft, room, 0);
            }
        }
    }

    fn patch(&mut self, to: Register, from: Register, keep: u64, bits: Value) {
        let word = self.word(from);
        let kept = self.masked(word, keep);
        let word = self.builder.ins().bor(kept, bits);
        self.set(to, word);
    }

    pub fn leave_draft(&mut self, draft: &Draft) {
        self.store_words(draft, self.words, 2 * self.program.layout.width);
    }

    fn store_words(&mut self, draft: &Draft, base: Value, first: usize) {
        for (&register, at) in draft.iter().zip(first..) {
            let word = self.word(register);
            self.store(word, base, at * 8);
        }
    }

    fn variable(&mut self, register: Register, kind: Type) -> Variable {
        *self.variables.entry((register, kind)).or_insert_with(|| self.builder.declare_var(kind))
    }

    pub fn set(&mut self, register: Register, value: Value) {
        let variable = self.variable(register, self.type_of(value));
        self.builder.def_var(variable, value);
    }

    pub fn get(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Constant(value) => self.int(value.bits()),
            Operand::Register(register) => {
                let variable = self.variable(register, I32);
                self.builder.use_var(variable)
            }
        }
    }

    fn word(&mut self, register: Register) -> Value {
        let variable = self.variable(register, I64);
        self.builder.use_var(variable)
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    pub fn int(&mut self, bits: u32) -> Value {
        self.builder.ins().iconst(I32, i64::from(bits))
    }

    pub fn long(&mut self, bits: u64) -> Value {
        self.builder.ins().iconst(I64, bits as i64)
    }

    pub fn address<T>(&mut self, pointer: *const T) -> Value {
        self.long(pointer.expose_provenance() as u64)
    }

    /// A constant of the same type as `model`.
    pub fn like(&mut self, model: Value, bits: u64) -> Value {
        if self.type_of(model) == I32 { self.int(bits as u32) } else { self.long(bits) }
    }

    pub fn masked(&mut self, value: Value, mask: u64) -> Value {
        let mask = self.like(value, mask);
        self.builder.ins().band(value, mask)
    }

    pub fn plus(&mut self, value: Value, addend: i64) -> Value {
        let addend = self.like(value, addend as u64);
        self.builder.ins().iadd(value, addend)
    }

    pub fn is(&mut self, value: Value, bits: u64) -> Value {
        let bits = self.like(value, bits);
        self.builder.ins().icmp(IntCC::Equal, value, bits)
    }

    pub fn shifted_left(&mut self, value: Value, by: u32) -> Value {
        let amount = self.int(by);
        if by == 0 { value } else { self.builder.ins().ishl(value, amount) }
    }

    pub fn shifted_right(&mut self, value: Value, by: u32) -> Value {
        let amount = self.int(by);
        if by == 0 { value } else { self.builder.ins().ushr(value, amount) }
    }

    pub fn load(&mut self, kind: Type, base: Value, offset: usize) -> Value {
        self.builder.ins().load(kind, ir::MemFlagsData::trusted(), base, offset as i32)
    }

    pub fn store(&mut self, value: Value, base: Value, offset: usize) {
        self.builder.ins().store(ir::MemFlagsData::trusted(), value, base, offset as i32);
    }

    /// Continues in a block that nothing later jumps to.
    pub fn enter(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
    }

    fn go_on_in(&mut self, block: Block) {
        self.builder.ins().jump(block, &[]);
        self.builder.switch_to_block(block);
    }

    fn leave_for(&mut self, block: Block) {
        self.builder.ins().jump(block, &[]);
        let unreachable = self.builder.create_block();
        self.enter(unreachable);
    }

    /// Goes on if `condition` is not zero, else to `otherwise`.
    pub fn require(&mut self, condition: Value, otherwise: Block) {
        let onward = self.builder.create_block();
        self.builder.ins().brif(condition, onward, &[], otherwise, &[]);
        self.enter(onward);
    }

    /// Lays handles out on the stack; gives their address and count.
    pub fn pass(&mut self, operands: &[Operand]) -> [Value; 2] {
        let size = &mut self.builder.func.sized_stack_slots[self.passed].size;
        *size = (*size).max(operands.len() as u32 * 4);
        let address = self.builder.ins().stack_addr(I64, self.passed, 0);
        for (at, &operand) in operands.iter().enumerate() {
            let value = self.get(operand);
            self.store(value, address, at * 4);
        }
        [address, self.int(operands.len() as u32)]
    }

    pub fn call(&mut self, entry: *const (), arguments: &[Value], result: Option<Type>) -> &[Value] {
        let params = arguments.iter().map(|&argument| AbiParam::new(self.type_of(argument))).collect();
        let returns = result.into_iter().map(AbiParam::new).collect();
        let signature = Signature { params, returns, call_conv: self.builder.func.signature.call_conv };
        let signature =
            *self.signatures.entry(signature).or_insert_with_key(|key| self.builder.import_signature(key.clone()));
        let entry = self.address(entry);
        let call = self.builder.ins().call_indirect(signature, entry, arguments);
        self.builder.inst_results(call)
    }

    /// Calls an entry that gives a handle, and fails if it gives none.
    pub fn checked(&mut self, entry: *const (), arguments: &[Value]) -> Value {
        let result = self.call(entry, arguments, Some(I32))[0];
        self.require(result, self.failure);
        result
    }
}
