//! Library operators. Folds become loops; the others are called, and call back the operators passed to them.

use std::rc::Rc;

use throng_model::{Expr, Native, Op};

use super::scope::Scope;
use super::{Mode, Specialiser};
use crate::terms::{Head, Local, Loop, Operands, Side, Term};
use crate::values::{Handle, Primitive};

impl<'a> Specialiser<'a> {
    pub(super) fn native(
        &mut self,
        native: Native,
        operands: &'a [Expr],
        scope: &Rc<Scope<'a>>,
        mode: Mode,
    ) -> Option<Term> {
        // What these give can depend on the level, which a prime changes.
        if matches!(native, Native::TlcGet | Native::TlcGetOrDefault) && mode.side == Side::Next {
            return None;
        }
        let operators: Vec<_> = operands.iter().map(|operand| self.operator_in((operand, scope.clone()))).collect();
        let values = operands.iter().zip(&operators).filter(|(_, operator)| operator.is_none());
        let values: Operands = values.map(|(operand, _)| self.term(operand, scope, mode)).collect();
        let Some(operator) = operators.iter().flatten().next() else {
            return self.first_order(native, &values);
        };
        let (item, total) = (Local::Bound(scope.depth), Local::Bound(scope.depth + 1));
        let names = [item, total].map(|local| self.terms.local(local));
        let apply = |this: &mut Self, values: &[Term]| this.apply_to_values(operator, values, scope.depth + 2, mode);
        let [items, start, next] = match (native, &*values) {
            (Native::FoldSet, &[start, set]) => [self.members(set), start, apply(self, &names)],
            (Native::FoldLeft, &[start, items]) => [self.sequence(items), start, apply(self, &[names[1], names[0]])],
            (Native::FoldFunction | Native::FoldSeq | Native::FoldFunctionOnSet, &[start, function, ref keys @ ..]) => {
                let domain = self.terms.op(Op::Domain, &[function]);
                let keys = keys.first().map_or(domain, |&keys| self.members(keys));
                let value = self.terms.op(Op::Apply, &[function, names[0]]);
                let next = apply(self, &[value, names[1]]);
                [self.terms.after(&[domain], keys), start, self.terms.after(&[value], next)]
            }
            (Native::FoldRight, &[items, start]) => {
                let (items, one) = (self.sequence(items), self.terms.constant(Handle::ONE));
                let length = self.terms.op(Op::Length, &[items]);
                let later = self.terms.op(Op::Subtract, &[length, names[0]]);
                let index = self.terms.op(Op::Add, &[later, one]);
                let value = self.terms.op(Op::Apply, &[items, index]);
                let next = apply(self, &[value, names[1]]);
                [self.terms.op(Op::Domain, &[items]), start, next]
            }
            (Native::Quantify, &[set]) => {
                let test = &mut |this: &mut Self, member, depth| this.apply_to_values(operator, &[member], depth, mode);
                let counted = self.over(Loop::Filter, set, scope.depth, test);
                let counted = self.members(counted);
                return Some(self.terms.op(Op::Cardinality, &[counted]));
            }
            (Native::SelectSeq, &[items]) => {
                let parts = [self.sequence(items), apply(self, &names[..1])];
                return Some(self.terms.make(Head::Loop(Loop::Subsequence, item), &parts));
            }
            _ => {
                let mut values = values.iter();
                let operands = operators.iter().map(|operator| match operator {
                    None => values.next().copied(),
                    Some(operator) => {
                        let (first, arity) = (scope.depth, operator.parameters.len() as u32);
                        let names: Operands =
                            (first..first + arity).map(|level| self.terms.local(Local::Bound(level))).collect();
                        let body = self.apply_to_values(operator, &names, first + arity, mode);
                        Some(self.terms.make(Head::Lambda { first, arity }, &[body]))
                    }
                });
                let operands: Operands = operands.collect::<Option<_>>()?;
                return Some(self.with_context(native, &operands));
            }
        };
        let start = self.terms.settled(start);
        Some(self.terms.make(Head::Fold { item, total }, &[items, start, next]))
    }

    fn first_order(&mut self, native: Native, values: &[Term]) -> Option<Term> {
        Some(match (native, values) {
            (Native::Fail, _) => return None,
            (Native::Assert, &[condition, message]) => {
                let passed = self.terms.make(Head::If, &[condition, Term::TRUE, Term::FAIL]);
                self.terms.after(&[message], passed)
            }
            // The other two operands serve only the definition in TLA+.
            (Native::BitAnd | Native::BitOr | Native::BitXor, &[left, right, ..]) => {
                self.terms.primitive(Primitive::Native(native), &[left, right])
            }
            _ if native.is_pure() => self.terms.primitive(Primitive::Native(native), values),
            _ => self.with_context(native, values),
        })
    }

    fn with_context(&mut self, native: Native, operands: &[Term]) -> Term {
        self.effects += 1;
        self.terms.make(Head::Native { native, call: if native.is_pure() { 0 } else { self.effects } }, operands)
    }

    fn members(&mut self, set: Term) -> Term {
        self.terms.primitive(Primitive::Members, &[set])
    }

    /// `value`, provided that it is a sequence.
    fn sequence(&mut self, value: Term) -> Term {
        let bounds = [self.terms.constant(Handle::ONE), self.terms.op(Op::Length, &[value])];
        let indices = self.terms.op(Op::Interval, &bounds);
        self.terms.primitive(Primitive::Conform, &[value, indices])
    }
}
