//! Equality, and reading a value as a Boolean, an integer or a member of a sort.

use throng_model::{Op, Value};

use super::Lowering;
use super::symbolic::{Form, Symbolic};
use crate::Stop;
use crate::logic::{Node, Sort, Term};
use crate::untyped::terms::{at_most, between, every, gap, sum};

impl Lowering<'_> {
    /// When the form is a value of `sort`, and which; `None` if never.
    pub fn form_as(&mut self, form: &Form, sort: Sort) -> Option<(Term, Term)> {
        let term = match *form {
            Form::Bool(term) | Form::Int(term) | Form::Member(term) => term,
            Form::Constant(Value::Int(value)) => self.logic.int(value),
            _ => return None,
        };
        let from = self.logic.sort(term);
        if from == sort {
            return Some((Term::TRUE, term));
        }
        let number = if from == Sort::Int { term } else { self.logic.apply(self.numbering(from)?.number, &[term]) };
        if sort == Sort::Int {
            return Some((Term::TRUE, number));
        }
        let numbering = self.numbering(sort)?;
        if let Node::Apply(symbol, arguments) = &self.logic[number]
            && *symbol == numbering.number
        {
            return Some((Term::TRUE, arguments[0]));
        }
        let member = self.logic.apply(numbering.member, &[number]);
        let belongs = match numbering.bounds {
            Some((low, high)) if number == low || number == high => Term::TRUE,
            Some((low, high)) => between(&mut self.logic, low, number, high),
            None => {
                let again = self.logic.apply(numbering.number, &[member]);
                self.logic.equal(again, number)
            }
        };
        (belongs != Term::FALSE).then_some((belongs, member))
    }

    /// When the value is one of `sort`, and which; `None` if never.
    pub fn value_as(&mut self, value: &Symbolic, sort: Sort) -> Option<(Term, Term)> {
        let mut result = None;
        let belongs = self.any_form(value, |this, form| {
            Ok::<_, ()>(this.form_as(form, sort).map_or(Term::FALSE, |(belongs, _)| belongs))
        });
        for (guard, form) in value.forms() {
            if let Some((_, term)) = self.form_as(form, sort) {
                result = Some(result.map_or(term, |rest| self.logic.ite(*guard, term, rest)));
            }
        }
        belongs.ok().zip(result)
    }

    pub fn boolean(&mut self, value: &Symbolic) -> Term {
        self.demand(value, Sort::Bool, "this may not be a Boolean")
    }

    pub fn integer(&mut self, value: &Symbolic) -> Term {
        self.number_members(value);
        self.demand(value, Sort::Int, "an operand here may not be an integer")
    }

    fn demand(&mut self, value: &Symbolic, sort: Sort, complaint: &'static str) -> Term {
        let (belongs, term) = self.value_as(value, sort).unwrap_or_else(|| (Term::FALSE, self.filler(sort)));
        self.require(belongs, complaint);
        term
    }

    /// What a symbol of this sort holds while it is not in use.
    pub fn filler(&mut self, sort: Sort) -> Term {
        match sort {
            Sort::Bool => Term::FALSE,
            Sort::Enum(_) => self.logic.element(sort, 0),
            _ => match self.domains.iter().find(|domain| domain.sort == sort) {
                Some(domain) => self.logic.apply(domain.filler, &[]),
                None => self.logic.int(0),
            },
        }
    }

    /// Values of different kinds are unequal.
    pub fn equal(&mut self, a: &Symbolic, b: &Symbolic) -> Result<Term, Stop> {
        if a.is(b) {
            return Ok(Term::TRUE);
        }
        self.any_form(a, |this, a| this.any_form(b, |this, b| this.equal_forms(a, b)))
    }

    pub fn equal_forms(&mut self, a: &Form, b: &Form) -> Result<Term, Stop> {
        let mut parts = Vec::new();
        match (a, b) {
            (Form::Constant(a), Form::Constant(b)) => return Ok(Term::bool(a == b)),
            (Form::Set(a), Form::Set(b)) => parts.extend([self.subset(a, b)?, self.subset(b, a)?]),
            (Form::Record(x), Form::Record(y)) => {
                if !x.iter().map(|field| &field.0).eq(y.iter().map(|field| &field.0)) {
                    return Ok(Term::FALSE);
                }
                for (x, y) in x.iter().zip(y.iter()) {
                    parts.push(self.equal(&x.1, &y.1)?);
                }
            }
            (Form::Record(_) | Form::Function(_), Form::Record(_) | Form::Function(_)) => {
                let (a, b) = (Symbolic::from(a.clone()), Symbolic::from(b.clone()));
                for entry in self.entries(&a) {
                    let key = self.key_of(&entry);
                    let (found, value) = self.look_up(&b, &key)?;
                    let same = self.equal(&entry.part.element, &value)?;
                    let same = self.logic.and([found, same]);
                    let same = self.logic.implies(entry.part.guard, same);
                    parts.push(every(&mut self.logic, &entry.part.vars, same));
                }
                let (all, some) = (self.keys(&a), self.keys(&b));
                parts.push(self.subset(&some, &all)?);
            }
            _ => return Ok(self.equal_scalars(a, b)),
        }
        Ok(self.logic.and(parts))
    }

    /// A bound variable is left alone on its side, so that its quantifier can go.
    fn equal_scalars(&mut self, a: &Form, b: &Form) -> Term {
        let preference = |form: &Form| match *form {
            Form::Int(term) | Form::Member(term) if matches!(self.logic[term], Node::Var(_)) => Some((2, term)),
            Form::Member(term) => Some((1, term)),
            Form::Int(term) | Form::Bool(term) => Some((0, term)),
            _ => None,
        };
        let (first, other) = if preference(a) >= preference(b) { (preference(a), b) } else { (preference(b), a) };
        let Some((_, term)) = first else { return Term::FALSE };
        let sort = self.logic.sort(term);
        let Some((belongs, value)) = self.form_as(other, sort) else { return Term::FALSE };
        let same = match gap(&self.logic, term, value) {
            Some(gap) => Term::bool(gap == 0),
            None => self.logic.equal(term, value),
        };
        self.logic.and([belongs, same])
    }

    /// An arithmetic operator or a comparison.
    pub fn calculate(&mut self, op: Op, operands: &[Symbolic]) -> Result<Symbolic, Stop> {
        let terms: Vec<Term> = operands.iter().map(|operand| self.integer(operand)).collect();
        let (a, b, logic) = (terms[0], terms[terms.len() - 1], &mut self.logic);
        let term = match (op, logic[a].clone(), logic[b].clone()) {
            (Op::Add, ..) => sum(logic, &[(1, a), (1, b)]),
            (Op::Subtract, ..) => sum(logic, &[(1, a), (-1, b)]),
            (Op::Negate, ..) => sum(logic, &[(-1, a)]),
            (Op::Multiply, Node::Int(factor), _) => sum(logic, &[(factor, b)]),
            (Op::Multiply, _, Node::Int(factor)) => sum(logic, &[(factor, a)]),
            (Op::Divide | Op::Modulo, _, Node::Int(1)) => sum(logic, &[((op == Op::Divide).into(), a)]),
            (Op::Divide, _, Node::Int(2..)) => logic.divide(a, b),
            (Op::Modulo, _, Node::Int(2..)) => logic.modulo(a, b),
            (Op::Modulo, ..) => self.wrap_once(a, b),
            (Op::LessEqual, ..) => at_most(logic, a, b),
            (Op::GreaterEqual, ..) => at_most(logic, b, a),
            (Op::Less | Op::Greater, ..) => {
                let opposite = if op == Op::Less { at_most(logic, b, a) } else { at_most(logic, a, b) };
                logic.not(opposite)
            }
            _ => return Err(self.unsupported("arithmetic that is not linear")),
        };
        Ok(Form::scalar(&self.logic, term).into())
    }

    /// `a % b` is linear if `a` is at most one turn away from `0..b - 1`, as on a ring.
    fn wrap_once(&mut self, a: Term, b: Term) -> Term {
        let logic = &mut self.logic;
        let (zero, above, below) = (logic.int(0), sum(logic, &[(1, a), (1, b)]), sum(logic, &[(1, a), (-1, b)]));
        let near = [logic.less(zero, b), logic.less_equal(zero, above), logic.less(below, b)];
        let (negative, small) = (logic.less(a, zero), logic.less(a, b));
        let not_negative = logic.ite(small, a, below);
        let (near, result) = (logic.and(near), logic.ite(negative, above, not_negative));
        self.require(near, "this remainder may wrap around more than once, which is not linear");
        result
    }
}
