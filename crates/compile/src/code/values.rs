//! Writes the code of terms that have a value.

use throng_model::Op;

use super::body::Body;
use super::inputs::Inputs;
use super::outline::Role;
use super::{Collection, Instruction, Label, LibraryCall, Operand, Register, Test};
use crate::terms::{Head, Local, Loop, SlotSet, Term};
use crate::values::{Form, Handle, Primitive};

impl Body<'_, '_> {
    pub fn value(&mut self, term: Term) -> Operand {
        self.without_code(term).unwrap_or_else(|| {
            let value = crate::with_stack(|| self.called(term).unwrap_or_else(|| self.written_out(term)));
            self.remember(term, value);
            value
        })
    }

    fn without_code(&mut self, term: Term) -> Option<Operand> {
        match self.outliner.terms.head(term) {
            Head::Constant(value) => Some(Operand::Constant(value)),
            Head::Local(name) => Some(self.named(name)),
            _ => self.recall(term),
        }
    }

    fn called(&mut self, term: Term) -> Option<Operand> {
        let is_call = matches!(self.outliner.terms.head(term), Head::Recur { .. });
        if self.whole == Some(term) || is_call && self.outliner.terms.facts(term).cost < 80 {
            return None;
        }
        let (function, inputs) = self.function_for(term, Role::Value, true)?;
        let arguments = self.arguments(&inputs);
        Some(Operand::Register(self.compute(|to| Instruction::Call { to, function, arguments })))
    }

    pub fn arguments(&mut self, inputs: &Inputs) -> Box<[Operand]> {
        let mut arguments: Vec<_> = inputs.names.iter().map(|&name| self.named(name)).collect();
        for &part in &inputs.parts {
            arguments.push(self.peeked(part).unwrap_or_else(|| {
                let operands = self.values(self.outliner.terms.operands(part));
                let cell = Operand::Register(self.primitive(Primitive::Peek, &operands));
                self.parts.push((part, cell));
                cell
            }));
        }
        arguments.into()
    }

    fn peeked(&self, part: Term) -> Option<Operand> {
        self.parts.iter().find(|known| known.0 == part).map(|known| known.1)
    }

    fn values(&mut self, terms: &[Term]) -> Box<[Operand]> {
        terms.iter().map(|&term| self.value(term)).collect()
    }

    fn written_out(&mut self, term: Term) -> Operand {
        let terms = self.outliner.terms;
        let operands = terms.operands(term);
        Operand::Register(match (terms.head(term), operands) {
            _ if let Some(cell) = self.peeked(term) => self.primitive(Primitive::Present, &[cell]),
            (Head::Slot(side, slot), _) => self.compute(|to| Instruction::Read { to, side, slot }),
            (Head::And | Head::Or | Head::Unmoved | Head::Loop(Loop::Forall | Loop::Exists, _), _)
            | (Head::Primitive(Primitive::Op(Op::Not)), _) => {
                let to = self.register();
                self.branches(
                    |this, second| this.test_written_out(term, false, second),
                    |this, truth| this.emit(Instruction::Move { to, from: Operand::Constant(Handle::bool(truth)) }),
                );
                to
            }
            (Head::If, &[condition, then, otherwise]) => {
                let to = self.register();
                self.depending_on(condition, [then, otherwise], |this, arm| this.move_into(to, arm));
                to
            }
            (Head::Primitive(primitive), _) => {
                let operands = self.values(operands);
                self.primitive(primitive, &operands)
            }
            (Head::After, _) => return self.values(operands)[operands.len() - 1],
            (Head::Update, &[function, key, value]) => self.update(function, key, value),
            (Head::Let(name), &[value, body]) => {
                let (value, to) = (self.value(value), self.register());
                self.apart(|this| {
                    this.bind(name, value);
                    this.move_into(to, body);
                });
                to
            }
            (Head::Loop(kind, name), &[set, body]) => self.constructed(kind, name, set, body),
            (Head::Fold { item, total }, &[items, start, next]) => {
                let (items, from) = (self.value(items), self.value(start));
                let to = self.compute(|to| Instruction::Move { to, from });
                self.each(items, item, false, |this, _, _| {
                    this.bind(total, Operand::Register(to));
                    this.move_into(to, next);
                });
                to
            }
            (Head::Recur { recursion, .. }, _) => {
                let (arguments, function) = (self.values(operands), self.outliner.recursion(recursion));
                self.compute(|to| Instruction::Call { to, function, arguments })
            }
            (Head::Native { native, .. }, _) => {
                let mut arguments = Vec::new();
                let operands = operands.iter().map(|&operand| {
                    let is_operator = matches!(terms.head(operand), Head::Lambda { .. });
                    let passed = if is_operator { self.free_names(operand) } else { self.values(&[operand]) };
                    arguments.extend_from_slice(&passed);
                    is_operator.then(|| (self.outliner.operator(operand), passed.len()))
                });
                let call = Box::new(LibraryCall { native, operands: operands.collect() });
                self.compute(|to| Instruction::Library { to, call, arguments: arguments.into() })
            }
            (Head::Code { slot, shift }, &[value]) => {
                let value = self.value(value);
                self.compute(|to| Instruction::Encode { to, slot, shift, value })
            }
            (Head::Codes, [first, rest @ ..]) => {
                let first = self.value(*first);
                return rest.iter().fold(first, |a, &code| {
                    let b = self.value(code);
                    Operand::Register(self.compute(|to| Instruction::Join { to, a, b }))
                });
            }
            _ => return self.fail(),
        })
    }

    fn primitive(&mut self, primitive: Primitive, operands: &[Operand]) -> Register {
        self.compute(|to| match (primitive.binary(), operands) {
            (Some(entry), &[a @ b] | &[a, b]) => Instruction::Binary { to, primitive, entry, a, b },
            _ => Instruction::Apply { to, primitive, operands: operands.into() },
        })
    }

    fn move_into(&mut self, to: Register, term: Term) {
        let from = self.value(term);
        self.emit(Instruction::Move { to, from });
    }

    /// Writes `arm` for truth, where `test` falls through, and for falsity, where it jumps to the label it is given.
    fn branches(&mut self, test: impl FnOnce(&mut Self, Label), mut arm: impl FnMut(&mut Self, bool)) {
        let (second, end) = (self.label(), self.label());
        self.apart(|this| {
            test(this, second);
            arm(this, true);
            this.emit(Instruction::Jump(end));
        });
        self.place(second);
        self.apart(|this| arm(this, false));
        self.place(end);
    }

    /// Writes the arm that the condition picks, or both if the path here has not settled it.
    pub fn depending_on(
        &mut self,
        condition: Term,
        [then, otherwise]: [Term; 2],
        mut arm: impl FnMut(&mut Self, Term),
    ) {
        if let Some(truth) = self.known_truth(condition) {
            return self.apart(|this| arm(this, if truth { then } else { otherwise }));
        }
        self.branches(
            |this, second| this.jump_if(condition, false, second),
            |this, truth| {
                this.assume(condition, truth);
                arm(this, if truth { then } else { otherwise });
            },
        );
    }

    fn known_truth(&self, condition: Term) -> Option<bool> {
        let terms = self.outliner.terms;
        let known = |term| match self.recall(term) {
            Some(Operand::Constant(value)) => Some(value),
            _ => terms.as_constant(term),
        };
        match (known(condition), terms.head(condition), terms.operands(condition)) {
            (Some(value), ..) => value.as_bool(),
            (_, Head::Primitive(Primitive::Op(Op::Equal)), &[a, b]) => {
                Some(terms.operations.compare(known(a)?, known(b)?)?.is_eq())
            }
            _ => None,
        }
    }

    /// Notes what a test that has just been made reveals.
    fn assume(&mut self, condition: Term, truth: bool) {
        let terms = self.outliner.terms;
        self.remember(condition, Operand::Constant(Handle::bool(truth)));
        if let (Head::Primitive(Primitive::Op(Op::Equal)), &[a, b], true) =
            (terms.head(condition), terms.operands(condition), truth)
            && let Some(value) = terms.as_constant(b).filter(|value| !value.is_node())
        {
            self.remember(a, Operand::Constant(value));
        }
    }

    fn update(&mut self, function: Term, key: Term, value: Term) -> Register {
        let (function, key) = (self.value(function), self.value(key));
        let (to, end) = (self.compute(|to| Instruction::Move { to, from: function }), self.label());
        self.apart(|this| {
            let test = Test::Truth(Operand::Register(this.primitive(Primitive::HasKey, &[function, key])));
            this.emit(Instruction::JumpIf { test, truth: false, target: end });
            let operands = [function, key, this.value(value)].into();
            this.emit(Instruction::Apply { to, primitive: Primitive::Put, operands });
        });
        self.place(end);
        to
    }

    /// A set's value, enumerated.
    pub fn members(&mut self, set: Term) -> Operand {
        match self.value(set) {
            Operand::Constant(set) if self.outliner.terms.operations.items(Form::Set, set).is_some() => {
                Operand::Constant(set)
            }
            set => Operand::Register(self.primitive(Primitive::Members, &[set])),
        }
    }

    fn constructed(&mut self, kind: Loop, name: Local, set: Term, body: Term) -> Register {
        let domain = if kind == Loop::Subsequence { self.value(set) } else { self.members(set) };
        let to = self.register();
        let collection = match kind {
            Loop::Filter => Collection::SortedSet,
            Loop::Subsequence => Collection::Sequence,
            Loop::Map => Collection::Set,
            Loop::Function => Collection::Function,
            _ => {
                let found = self.label();
                self.each(domain, name, false, |this, from, again| {
                    this.jump_if(body, false, again);
                    this.emit(Instruction::Move { to, from });
                    this.emit(Instruction::Jump(found));
                });
                self.fail();
                self.place(found);
                return to;
            }
        };
        let mark = self.compute(|mark| Instruction::Open { mark });
        self.each(domain, name, false, |this, item, again| {
            let pushed = if matches!(kind, Loop::Filter | Loop::Subsequence) {
                this.jump_if(body, false, again);
                item
            } else {
                this.value(body)
            };
            this.emit(Instruction::Push(pushed));
        });
        self.emit(Instruction::Collect { to, mark, collection, domain });
        to
    }

    /// Jumps to `target` if the term has this truth. What it computes on the way through stays available.
    pub fn jump_if(&mut self, term: Term, truth: bool, target: Label) {
        let known = self.known_truth(term).map(|truth| Operand::Constant(Handle::bool(truth)));
        let value = known
            .or_else(|| self.without_code(term))
            .or_else(|| self.called(term).inspect(|&value| self.remember(term, value)));
        match value {
            Some(value) => self.jump_on(value, truth, target),
            None => crate::with_stack(|| self.test_written_out(term, truth, target)),
        }
    }

    fn jump_on(&mut self, value: Operand, truth: bool, target: Label) {
        match value {
            Operand::Constant(value) if value == Handle::bool(truth) => self.emit(Instruction::Jump(target)),
            Operand::Constant(value) if value == Handle::bool(!truth) => {}
            _ => self.emit(Instruction::JumpIf { test: Test::Truth(value), truth, target }),
        }
    }

    fn test_written_out(&mut self, term: Term, truth: bool, target: Label) {
        let terms = self.outliner.terms;
        let (head, operands) = (terms.head(term), terms.operands(term));
        // The truth of a part that decides a junction or a quantifier.
        let decisive = matches!(head, Head::Or | Head::Loop(Loop::Exists, _));
        match (head, operands) {
            (Head::And | Head::Or | Head::Loop(Loop::Forall | Loop::Exists, _), _) if truth != decisive => {
                let decided = self.label();
                self.apart(|this| this.test_written_out(term, decisive, decided));
                self.emit(Instruction::Jump(target));
                self.place(decided);
            }
            (Head::And | Head::Or, _) => operands.iter().for_each(|&part| self.jump_if(part, truth, target)),
            (Head::Loop(Loop::Forall | Loop::Exists, name), &[set, body]) => {
                let members = self.members(set);
                self.each(members, name, false, |this, _, _| this.jump_if(body, truth, target));
            }
            (Head::Primitive(Primitive::Op(Op::Not)), &[inner]) => self.jump_if(inner, !truth, target),
            (Head::If, &[condition, then, otherwise]) => {
                self.depending_on(condition, [then, otherwise], |this, arm| this.jump_if(arm, truth, target));
            }
            (Head::After, [first @ .., last]) => {
                self.values(first);
                self.jump_if(*last, truth, target);
            }
            (Head::Unmoved, _) => {
                let slots: &SlotSet = &terms.facts(term).slots;
                let test = Test::Unmoved(self.outliner.masks(slots)[..self.outliner.layout.width].into());
                self.emit(Instruction::JumpIf { test, truth, target });
            }
            (Head::Primitive(primitive @ Primitive::Op(Op::Equal | Op::Less | Op::LessEqual)), &[a, b])
                if let Some(entry) = primitive.binary() =>
            {
                let test = Test::Compare(primitive, entry, self.value(a), self.value(b));
                self.emit(Instruction::JumpIf { test, truth, target });
            }
            _ => {
                let value = self.written_out(term);
                self.remember(term, value);
                self.jump_on(value, truth, target);
            }
        }
    }
}
