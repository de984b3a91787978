//! The state of one function while its code is written: its registers, labels, and the values already computed.

use std::rc::Rc;

use hashbrown::HashMap;

use super::inputs::Inputs;
use super::outline::{Outliner, Role};
use super::{Draft, Function, FunctionId, Instruction, Label, Operand, Register};
use crate::terms::{Local, Term};
use crate::values::Handle;

pub struct Body<'a, 'b> {
    pub outliner: &'b mut Outliner<'a>,
    function: &'b mut Function,
    pub role: Role,
    /// Of all that is known here: what the function reads, and the names in scope.
    entropy: u32,
    /// The term that this function was made for, which must not call itself.
    pub whole: Option<Term>,
    registers: Register,
    names: Vec<(Local, Operand)>,
    /// The cells that have been peeked at.
    pub parts: Vec<(Term, Operand)>,
    /// The terms that every path to here has computed, and how many names were in scope then.
    available: HashMap<Term, (Operand, usize)>,
    undo: Vec<(Term, Option<(Operand, usize)>)>,
}

impl<'a, 'b> Body<'a, 'b> {
    pub fn new(outliner: &'b mut Outliner<'a>, function: &'b mut Function, role: Role, whole: Option<Term>) -> Self {
        let (names, parts, available, undo) = Default::default();
        Body { outliner, function, role, entropy: 0, whole, registers: 0, names, parts, available, undo }
    }

    pub fn write(mut self, term: Term, inputs: &Inputs, entropy: u32) {
        self.names = inputs.names.iter().map(|&name| (name, Operand::Register(self.register()))).collect();
        self.parts = inputs.parts.iter().map(|&part| (part, Operand::Register(self.register()))).collect();
        self.entropy = entropy;
        let result = if self.role == Role::Value {
            self.value(term)
        } else {
            let draft: Draft = (0..=self.outliner.layout.width).map(|_| self.register()).collect();
            self.emit(Instruction::Receive(draft.clone()));
            self.step(term, draft, true);
            Operand::Constant(Handle::TRUE)
        };
        self.emit(Instruction::Return(result));
    }

    pub fn emit(&mut self, instruction: Instruction) {
        self.function.code.push(instruction);
    }

    pub fn register(&mut self) -> Register {
        self.registers += 1;
        self.function.registers = self.function.registers.max(self.registers as usize);
        self.registers - 1
    }

    /// Emits an instruction whose result goes to a new register.
    pub fn compute(&mut self, instruction: impl FnOnce(Register) -> Instruction) -> Register {
        let to = self.register();
        self.emit(instruction(to));
        to
    }

    pub fn label(&mut self) -> Label {
        self.function.labels.push(0);
        self.function.labels.len() as Label - 1
    }

    pub fn place(&mut self, label: Label) {
        self.function.labels[label as usize] = self.function.code.len();
        self.emit(Instruction::Place(label));
    }

    /// Writes code that may be skipped, so that nothing it computes or binds is relied on afterwards.
    pub fn apart(&mut self, write: impl FnOnce(&mut Self)) {
        let (registers, names, undo, entropy) = (self.registers, self.names.len(), self.undo.len(), self.entropy);
        let parts = self.parts.len();
        crate::with_stack(|| write(self));
        self.parts.truncate(parts);
        for (term, earlier) in self.undo.drain(undo..).rev() {
            match earlier {
                Some(earlier) => self.available.insert(term, earlier),
                None => self.available.remove(&term),
            };
        }
        self.names.truncate(names);
        (self.registers, self.entropy) = (registers, entropy);
    }

    /// Only within `apart`, or at the end of a function.
    pub fn bind(&mut self, name: Local, value: Operand) {
        self.names.push((name, value));
        self.entropy += self.outliner.analysis.name_entropy(name);
    }

    pub fn named(&mut self, name: Local) -> Operand {
        self.names.iter().rfind(|known| known.0 == name).map(|known| known.1).unwrap_or_else(|| self.fail())
    }

    /// The values of a term's free names.
    pub fn free_names(&mut self, term: Term) -> Box<[Operand]> {
        self.outliner.terms.facts(term).locals.iter().map(|&name| self.named(name)).collect()
    }

    pub fn fail(&mut self) -> Operand {
        self.emit(Instruction::Fail);
        Operand::Constant(Handle::FALSE)
    }

    /// The function to call for a term, unless it is better written out here.
    pub fn function_for(&mut self, term: Term, role: Role, may_remember: bool) -> Option<(FunctionId, Rc<Inputs>)> {
        let is_known = |part| self.available.contains_key(&part);
        self.outliner.function_for(term, role, may_remember.then_some(self.entropy), is_known)
    }

    pub fn recall(&self, term: Term) -> Option<Operand> {
        let &(value, names) = self.available.get(&term)?;
        let locals = &self.outliner.terms.facts(term).locals;
        self.names[names..].iter().all(|(rebound, _)| !locals.contains(rebound)).then_some(value)
    }

    pub fn remember(&mut self, term: Term, value: Operand) {
        self.undo.push((term, self.available.insert(term, (value, self.names.len()))));
    }

    /// Runs `body` for each item of a set or sequence. It gets the item, and a label that goes on to the next.
    pub fn each(&mut self, items: Operand, name: Local, is_choice: bool, body: impl FnOnce(&mut Self, Operand, Label)) {
        self.function.loops += 1;
        let (again, done) = (self.label(), self.label());
        self.apart(|this| {
            let cursor = this.compute(|cursor| Instruction::Start { cursor, items, is_choice });
            this.place(again);
            let item = Operand::Register(this.compute(|to| Instruction::Next { to, items, cursor, done }));
            this.bind(name, item);
            body(this, item, again);
            this.emit(Instruction::Jump(again));
        });
        self.place(done);
    }
}
