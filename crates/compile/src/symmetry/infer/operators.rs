//! The rules for the core and library operators.

use throng_model::{Expr, Native, Op};

use super::{Class, Inference, Meaning};

impl<'a> Inference<'a> {
    pub(super) fn operator(&mut self, op: Op, operands: &'a [Expr]) -> Option<Class> {
        if let Op::Record | Op::Records = op {
            return self.record(operands, op == Op::Records);
        }
        let parts = self.all(operands)?;
        let classes = &mut self.classes;
        Some(match (op, &parts[..]) {
            (Op::Not | Op::Equivalent | Op::IsFiniteSet, _) => classes.fresh(),
            // Only names of one kind are exchanged, and no negative numbers.
            (Op::Naturals | Op::Integers | Op::Reals | Op::Strings, _) => classes.fresh(),
            (Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Modulo | Op::Power | Op::Negate, _)
            | (Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual | Op::Interval, _) => {
                parts.iter().for_each(|&part| classes.pin(part));
                classes.opaque()
            }
            (Op::Cardinality, _) => classes.number(),
            (Op::Equal, &[a, b]) => self.compared(a, b),
            (Op::In, &[member, set]) => {
                let members = classes.member(set);
                self.compared(member, members)
            }
            (Op::SubsetEq, &[a, b]) => {
                let (a, b) = (classes.member(a), classes.member(b));
                self.compared(a, b)
            }
            (Op::Union | Op::Intersection | Op::Difference | Op::Merge, _) => self.joined(&parts),
            (Op::SetOf, _) => {
                let member = self.joined(&parts);
                self.classes.set_of(member)
            }
            (Op::BigUnion, &[sets]) => classes.member(sets),
            (Op::Subsets, &[set]) => {
                let member = classes.member(set);
                let subset = classes.set_of(member);
                self.construction(subset)
            }
            (Op::Functions, &[domain, range]) => {
                let (key, value) = (classes.member(domain), classes.member(range));
                let function = classes.function(key, value);
                self.construction(function)
            }
            (Op::Product, _) => {
                let items: Vec<_> = parts.iter().map(|&factor| classes.member(factor)).collect();
                let tuple = classes.tuple(items);
                self.construction(tuple)
            }
            (Op::Sequences, &[set]) => {
                let (index, item) = (classes.number(), classes.member(set));
                let sequence = classes.function(index, item);
                self.construction(sequence)
            }
            (Op::Tuple, _) => classes.tuple(parts),
            (Op::Domain, &[function]) => {
                let key = classes.map(function).0;
                classes.set_of(key)
            }
            (Op::Maplet, &[key, value]) => classes.function(key, value),
            (Op::Length, &[sequence]) => {
                classes.item(sequence);
                classes.number()
            }
            (Op::Head, &[sequence]) => classes.item(sequence),
            (Op::Append, &[sequence, last]) => {
                let item = classes.item(sequence);
                classes.unify(item, last);
                sequence
            }
            (Op::Concatenate, &[a, b]) => {
                classes.item(a);
                classes.unify(a, b)
            }
            (Op::Tail | Op::SubSequence, &[sequence, ref limits @ ..]) => {
                classes.item(sequence);
                limits.iter().for_each(|&limit| classes.pin(limit));
                sequence
            }
            _ => return None,
        })
    }

    fn compared(&mut self, a: Class, b: Class) -> Class {
        self.classes.unify(a, b);
        self.classes.fresh()
    }

    fn construction(&mut self, member: Class) -> Class {
        let set = self.classes.set_of(member);
        self.classes.uses_mut(set).may_be_lazy = true;
        set
    }

    fn record(&mut self, operands: &'a [Expr], is_set: bool) -> Option<Class> {
        let record = self.classes.fresh();
        for [name, value] in operands.as_chunks().0 {
            let (field, value) = (self.cell(record, name)?, self.class(value)?);
            let value = if is_set { self.classes.member(value) } else { value };
            self.classes.unify(field, value);
        }
        Some(if is_set { self.construction(record) } else { record })
    }

    pub(super) fn native(&mut self, native: Native, operands: &'a [Expr]) -> Option<Class> {
        use Meaning::{Operator, Value};

        native.is_pure().then_some(())?;
        let parts = self.meanings(operands)?;
        Some(match (native, &parts[..]) {
            (Native::Assert | Native::Fail, _) => self.classes.fresh(),
            (Native::SelectSeq, &[Value(sequence), Operator(names, test)]) => {
                let item = self.classes.item(sequence);
                self.apply(names, test, vec![Value(item)])?;
                sequence
            }
            (Native::Quantify, &[Value(set), Operator(names, test)]) => {
                let member = self.classes.member(set);
                self.apply(names, test, vec![Value(member)])?;
                self.classes.number()
            }
            (Native::BagAdd | Native::BagSubtract, &[Value(a), Value(b)]) => {
                let count = self.classes.map(a).1;
                self.classes.pin(count);
                self.classes.unify(a, b)
            }
            // Any other operator may depend on the order of everything that it is given.
            _ => {
                for part in parts {
                    let seen = match part {
                        Value(class) => class,
                        Operator(names, body) => {
                            let arguments = names.iter().map(|_| Value(self.classes.opaque())).collect();
                            self.apply(names, body, arguments)?
                        }
                    };
                    self.classes.uses_mut(seen).is_opaque = true;
                }
                self.classes.opaque()
            }
        })
    }
}
