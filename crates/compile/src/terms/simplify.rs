//! Makes terms, folding what is constant and looking through functions that are spelt out.

use throng_model::Op;

use super::{Head, Loop, Operands, Side, Term, Terms};
use crate::values::{Form, Handle, Items, Primitive};

/// To take one cell of a function, at most this many of its other cells are evaluated for their faults.
const FEW_FAULTS: usize = 6;

impl Terms {
    pub fn make(&mut self, head: Head, operands: &[Term]) -> Term {
        self.simplified(head, operands).unwrap_or_else(|| self.add(head, operands))
    }

    fn simplified(&mut self, head: Head, operands: &[Term]) -> Option<Term> {
        match (head, operands) {
            (Head::Primitive(primitive), _) => self.simplified_primitive(primitive, operands),
            (Head::And, _) => Some(self.junction(head, operands, Term::TRUE, Some(Term::FALSE))),
            (Head::Or, _) => Some(self.junction(head, operands, Term::FALSE, Some(Term::TRUE))),
            (Head::Branch, _) => Some(self.junction(head, operands, Term::FALSE, None)),
            (Head::Both, _) => Some(self.junction(head, operands, Term::STOP, None)),
            (Head::If, &[Term::TRUE, then, _] | &[Term::FALSE, _, then]) => Some(then),
            (Head::If, &[Term::FAIL, ..]) => Some(Term::FAIL),
            (Head::If, &[condition, Term::TRUE, Term::FALSE]) if self.facts(condition).is_boolean => Some(condition),
            (Head::If, &[condition, then, otherwise]) if then == otherwise && self.facts(condition).is_boolean => {
                (!self.facts(then).assigns && !self.facts(then).branches).then(|| self.after(&[condition], then))
            }
            (Head::After, [first @ .., result]) => {
                let mut kept: Operands = first.iter().copied().filter(|&term| self.facts(term).can_fail).collect();
                let last = self.bare_table(*result, &mut kept);
                kept.push(last);
                Some(if kept.len() == 1 { last } else { self.add(head, &kept) })
            }
            (Head::Update, &[function, key, value]) => {
                let mut faults = Operands::new();
                let function = self.bare_table(function, &mut faults);
                let (mut cells, position) = self.cell_at(function, key)?;
                let value = self.bare_table(value, &mut faults);
                self.fallible_cells(std::mem::replace(&mut cells[position], value), &mut faults);
                let domain = self.cells(function).filter(|_| !self.any_has_effect(&faults))?.0;
                let table = self.primitive(Primitive::Table(domain), &cells);
                Some(self.after(&faults, table))
            }
            (Head::Let(local), &[value, body]) if !self.facts(body).locals.contains(&local) => {
                Some(self.after(&[value], body))
            }
            (Head::Loop(kind @ (Loop::Steps | Loop::Exists | Loop::Forall), local), &[set, body])
                if let (Head::Primitive(Primitive::Op(Op::SetOf)), &[lone]) = (self.head(set), self.operands(set))
                    && (kind == Loop::Steps || self.facts(body).is_boolean) =>
            {
                Some(self.make(Head::Let(local), &[lone, body]))
            }
            (Head::Loop(Loop::Steps, _), &[set, Term::STOP]) => {
                let members = self.primitive(Primitive::Members, &[set]);
                Some(self.after(&[members], Term::STOP))
            }
            (Head::Mark(_), &[Term::FALSE]) => Some(Term::FALSE),
            (Head::Label(_), &[Term::STOP]) => Some(Term::STOP),
            (Head::Weigh, &[count, rest]) => match self.as_constant(count)? {
                Handle::ZERO => Some(Term::STOP),
                Handle::ONE => Some(rest),
                _ => None,
            },
            (Head::Codes, &[lone]) => Some(lone),
            (Head::Codes, _) => {
                let bits = operands.iter().try_fold(0, |bits, &code| Some(bits | self.as_constant(code)?.bits()))?;
                Some(self.constant(Handle::from_bits(bits)?))
            }
            _ => None,
        }
    }

    /// Drops the operands that are `neutral` and those after a `decisive` one.
    fn junction(&mut self, head: Head, operands: &[Term], neutral: Term, decisive: Option<Term>) -> Term {
        let mut kept = Operands::new();
        for &operand in operands.iter().filter(|&&operand| operand != neutral) {
            kept.push(operand);
            if Some(operand) == decisive || operand == Term::FAIL {
                break;
            }
        }
        match *kept {
            [] => neutral,
            [lone] if head == Head::Both || self.facts(lone).is_boolean => lone,
            _ => match self.add(head, &kept) {
                all if !self.facts(all).can_fail && kept.last().copied() == decisive => kept[kept.len() - 1],
                all => all,
            },
        }
    }

    fn simplified_primitive(&mut self, primitive: Primitive, operands: &[Term]) -> Option<Term> {
        if let Some(values) = operands.iter().map(|&term| self.as_constant(term)).collect::<Option<Items>>()
            && let Some(value) = self.operations.apply(primitive, &values)
        {
            return Some(self.constant(value));
        }
        match (primitive, operands) {
            (Primitive::Settle, &[value]) if !self.facts(value).unsettled => Some(value),
            (Primitive::Op(Op::Greater), &[a, b]) => Some(self.flipped(Op::Less, a, b)),
            (Primitive::Op(Op::GreaterEqual), &[a, b]) => Some(self.flipped(Op::LessEqual, a, b)),
            (Primitive::Op(Op::Equal), &[a, b]) => self.simplified_equation(a, b),
            (Primitive::Op(Op::In), &[value, set]) => self.simplified_membership(value, set),
            (Primitive::Op(Op::SubsetEq), &[a, b]) if self.facts(b).filters_lazy => Some(self.all_in(a, b)),
            (Primitive::Op(Op::Apply), &[function, key]) => {
                let mut faults = Operands::new();
                let function = self.bare_table(function, &mut faults);
                let (mut cells, position) = self.cell_at(function, key)?;
                let cell = cells.remove(position);
                cells.iter().for_each(|&other| self.fallible_cells(other, &mut faults));
                (faults.len() <= FEW_FAULTS && !self.any_has_effect(&faults)).then(|| self.after(&faults, cell))
            }
            (Primitive::Conform, &[function, domain]) => {
                (self.cells(function)?.0 == self.as_constant(domain)?).then_some(function)
            }
            (Primitive::Op(op @ (Op::Domain | Op::Length)), &[function]) if !self.facts(function).can_fail => {
                let (domain, cells) = self.cells(function)?;
                let length =
                    Handle::int(cells.len() as i64).filter(|_| self.operations.indices(cells.len()) == Some(domain));
                Some(self.constant(if op == Op::Domain { domain } else { length? }))
            }
            _ => None,
        }
    }

    fn flipped(&mut self, op: Op, a: Term, b: Term) -> Term {
        let comparison = self.op(op, &[b, a]);
        if self.facts(a).has_effect { self.after(&[a], comparison) } else { comparison }
    }

    /// A function that is spelt out behind terms evaluated for their faults, which go to `faults`; else the term itself.
    pub fn bare_table(&self, term: Term, faults: &mut Operands) -> Term {
        match (self.head(term), self.operands(term)) {
            (Head::After, [first @ .., table]) if self.is_table(*table) && !self.facts(term).has_effect => {
                faults.extend_from_slice(first);
                *table
            }
            _ => term,
        }
    }

    fn is_table(&self, term: Term) -> bool {
        matches!(self.head(term), Head::Primitive(Primitive::Table(_)))
    }

    fn any_has_effect(&self, terms: &[Term]) -> bool {
        terms.iter().any(|&term| self.facts(term).has_effect)
    }

    fn cell_at(&mut self, function: Term, key: Term) -> Option<(Operands, usize)> {
        let key = self.as_constant(key)?;
        let (domain, cells) = self.cells(function)?;
        Some((cells, self.operations.position_in(domain, key)?))
    }

    fn simplified_equation(&mut self, a: Term, b: Term) -> Option<Term> {
        if a == b && !self.facts(a).has_effect {
            return Some(self.after(&[a], Term::TRUE));
        }
        let mut fallible = Operands::new();
        let [a, b] = [a, b].map(|side| self.bare_table(side, &mut fallible));
        if !self.is_table(a) && !self.is_table(b) {
            return None;
        }
        let ((domain, left), (other_domain, right)) = (self.cells(a)?, self.cells(b)?);
        if domain != other_domain {
            let size = |set| self.operations.items(Form::Set, set).map(<[_]>::len);
            fallible.extend([a, b]);
            return (size(domain) != size(other_domain)).then(|| self.after(&fallible, Term::FALSE));
        }
        let equations: Operands = left.iter().zip(&right).map(|(&a, &b)| self.op(Op::Equal, &[a, b])).collect();
        let mut equal = self.make(Head::And, &equations);
        let mut slots = Operands::new();
        if self.is_same_on_both_sides(a, b, &mut slots) {
            let unmoved = self.add(Head::Unmoved, &slots);
            equal = self.make(Head::Or, &[unmoved, equal]);
        }
        [a, b].into_iter().for_each(|table| self.fallible_cells(table, &mut fallible));
        Some(self.after(&fallible, equal))
    }

    fn fallible_cells(&self, term: Term, found: &mut Operands) {
        match self.head(term) {
            _ if !self.facts(term).can_fail => {}
            Head::Primitive(Primitive::Table(_)) => {
                self.operands(term).iter().for_each(|&cell| self.fallible_cells(cell, found));
            }
            _ => found.push(term),
        }
    }

    /// Whether the two are the same slots, one of the next state and one of the current.
    fn is_same_on_both_sides(&self, a: Term, b: Term, slots: &mut Operands) -> bool {
        match (self.head(a), self.head(b)) {
            (Head::Slot(Side::Next, slot), Head::Slot(Side::Current, other))
            | (Head::Slot(Side::Current, slot), Head::Slot(Side::Next, other)) => {
                slots.extend([a, b]);
                slot == other
            }
            (table @ Head::Primitive(Primitive::Table(_)), other) if table == other => {
                self.operands(a).iter().zip(self.operands(b)).all(|(&a, &b)| self.is_same_on_both_sides(a, b, slots))
            }
            _ => false,
        }
    }
}
