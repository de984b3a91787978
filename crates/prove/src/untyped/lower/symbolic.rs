//! A value of the model, written with terms. It has no single type: it lists the forms that it may take.

use std::rc::Rc;

use throng_model::Value;

use super::Lowering;
use super::layout::Layout;
use super::shape::{Pattern, Shape};
use crate::logic::{Logic, Node, Sort, Term, Var};
use crate::untyped::terms::{but_not, fresh_like};

/// Forms under conditions, of which exactly one holds. With no form it is undefined, which only follows a fault.
#[derive(Clone, Debug, Default)]
pub struct Symbolic(Rc<[(Term, Form)]>);

#[derive(Clone, Debug)]
pub enum Form {
    Bool(Term),
    Int(Term),
    /// An atom, a string or an integer.
    Constant(Value),
    /// A term of a free sort.
    Member(Term),
    /// A function on known keys, in their order: a record or a tuple.
    Record(Rc<[(Value, Symbolic)]>),
    /// No key belongs to two entries.
    Function(Rc<[Entry]>),
    Set(Set),
}

#[derive(Clone, Debug)]
pub enum Set {
    /// The union of the parts, which may overlap.
    Listed(Rc<[Part]>),
    /// The integers between two bounds.
    Range(Term, Term),
    Described(Rc<Description>),
}

/// `{element : vars such that guard}`.
#[derive(Clone, Debug)]
pub struct Part {
    pub vars: Vec<Var>,
    pub guard: Term,
    pub element: Symbolic,
}

/// The keys of one pattern, whose slots are the part's variables. The part's element is the function's value.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Pattern,
    pub part: Part,
}

/// The values of a layout whose symbols satisfy a formula. This is how sets of sets and of functions are written.
#[derive(Clone, Debug)]
pub struct Description {
    pub shape: Shape,
    pub layout: Layout,
    pub holds: Term,
}

impl From<Form> for Symbolic {
    fn from(form: Form) -> Symbolic {
        Symbolic(Rc::new([(Term::TRUE, form)]))
    }
}

impl From<Set> for Symbolic {
    fn from(set: Set) -> Symbolic {
        Form::Set(set).into()
    }
}

impl Part {
    pub fn single(element: Symbolic) -> Part {
        Part { vars: Vec::new(), guard: Term::TRUE, element }
    }

    pub fn is_certain(&self) -> bool {
        self.vars.is_empty() && self.guard == Term::TRUE
    }

    /// The guard and the element for these values of the variables.
    pub fn at(&self, logic: &mut Logic, values: &[Term]) -> (Term, Symbolic) {
        if self.vars.is_empty() {
            return (self.guard, self.element.clone());
        }
        let mut change = |logic: &mut Logic, term| logic.substitute(term, &self.vars, values);
        (change(logic, self.guard), self.element.map_terms(logic, &mut change))
    }

    /// The same part, with variables that nothing else uses.
    pub fn open(&self, logic: &mut Logic) -> Part {
        let vars = fresh_like(logic, &self.vars);
        let values = logic.vars(&vars);
        let (guard, element) = self.at(logic, &values);
        Part { vars, guard, element }
    }

    pub fn under(&self, logic: &mut Logic, condition: Term) -> Part {
        Part { guard: logic.and([condition, self.guard]), ..self.clone() }
    }

    fn map_terms(&self, logic: &mut Logic, change: &mut dyn FnMut(&mut Logic, Term) -> Term) -> Part {
        Part {
            vars: self.vars.clone(),
            guard: change(logic, self.guard),
            element: self.element.map_terms(logic, change),
        }
    }
}

impl Form {
    /// The form of a term of the sort `Bool`, `Int` or a free one.
    pub fn scalar(logic: &Logic, term: Term) -> Form {
        match (logic.sort(term), &logic[term]) {
            (_, &Node::Int(value)) => Form::Constant(Value::Int(value)),
            (Sort::Bool, _) => Form::Bool(term),
            (Sort::Int, _) => Form::Int(term),
            _ => Form::Member(term),
        }
    }

    fn map_terms(&self, logic: &mut Logic, change: &mut dyn FnMut(&mut Logic, Term) -> Term) -> Form {
        match self {
            Form::Constant(_) => self.clone(),
            &(Form::Bool(term) | Form::Int(term) | Form::Member(term)) => {
                let term = change(logic, term);
                Form::scalar(logic, term)
            }
            Form::Record(fields) => {
                Form::Record(fields.iter().map(|(key, value)| (key.clone(), value.map_terms(logic, change))).collect())
            }
            Form::Function(entries) => {
                let entry = |old: &Entry| Entry { key: old.key.clone(), part: old.part.map_terms(logic, change) };
                Form::Function(entries.iter().map(entry).collect())
            }
            Form::Set(Set::Listed(parts)) => {
                let parts = parts.iter().map(|part| part.map_terms(logic, change));
                Form::Set(Set::Listed(parts.filter(|part| part.guard != Term::FALSE).collect()))
            }
            &Form::Set(Set::Range(low, high)) => Form::Set(Set::Range(change(logic, low), change(logic, high))),
            Form::Set(Set::Described(old)) => {
                Form::Set(Set::Described(Rc::new(Description { holds: change(logic, old.holds), ..(**old).clone() })))
            }
        }
    }
}

impl Symbolic {
    pub fn of(forms: impl IntoIterator<Item = (Term, Form)>) -> Symbolic {
        let mut forms: Vec<_> = forms.into_iter().filter(|(guard, _)| *guard != Term::FALSE).collect();
        if let [(guard, _)] = &mut forms[..] {
            *guard = Term::TRUE;
        }
        Symbolic(forms.into())
    }

    pub fn record(fields: impl IntoIterator<Item = (Value, Symbolic)>) -> Symbolic {
        let mut fields = Vec::from_iter(fields);
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        Form::Record(fields.into()).into()
    }

    pub fn tuple(items: impl IntoIterator<Item = Symbolic>) -> Symbolic {
        Symbolic::record((1..).map(Value::Int).zip(items))
    }

    /// `None` for a real number or an infinite set.
    pub fn literal(value: &Value) -> Option<Symbolic> {
        Some(match value {
            &Value::Bool(truth) => Form::Bool(Term::bool(truth)).into(),
            Value::Atom(_) | Value::Int(_) | Value::Str(_) => Form::Constant(value.clone()).into(),
            Value::Set(members) => {
                let parts = members.iter().map(|member| Symbolic::literal(member).map(Part::single));
                Set::Listed(parts.collect::<Option<_>>()?).into()
            }
            Value::Function(function) => {
                let fields = function.pairs().map(|(key, value)| {
                    Symbolic::literal(key)?;
                    Some((key.clone(), Symbolic::literal(value)?))
                });
                Form::Record(fields.collect::<Option<_>>()?).into()
            }
            Value::Real(_) | Value::Lazy(_) => return None,
        })
    }

    pub fn forms(&self) -> &[(Term, Form)] {
        &self.0
    }

    pub fn is(&self, other: &Symbolic) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// The value, if it does not depend on any term.
    pub fn known(&self) -> Option<Value> {
        let [(_, form)] = self.forms() else { return None };
        match form {
            Form::Bool(Term::TRUE) => Some(Value::Bool(true)),
            Form::Bool(Term::FALSE) => Some(Value::Bool(false)),
            Form::Constant(value) => Some(value.clone()),
            Form::Record(fields) => {
                let pairs = fields.iter().map(|(key, value)| Some((key.clone(), value.known()?)));
                pairs.collect::<Option<Vec<_>>>().map(Value::function)
            }
            Form::Set(Set::Listed(parts)) => {
                let members = parts.iter().map(|part| part.element.known().filter(|_| part.is_certain()));
                members.collect::<Option<Vec<_>>>().map(Value::set)
            }
            _ => None,
        }
    }

    pub fn map_terms(&self, logic: &mut Logic, change: &mut dyn FnMut(&mut Logic, Term) -> Term) -> Symbolic {
        Symbolic::of(self.0.iter().map(|(guard, form)| (change(logic, *guard), form.map_terms(logic, change))))
    }
}

impl Lowering<'_> {
    /// `IF condition THEN a ELSE b`. Forms of one kind are merged, so that nested choices stay small.
    pub fn select(&mut self, condition: Term, a: &Symbolic, b: &Symbolic) -> Symbolic {
        if condition == Term::FALSE || a.0.is_empty() {
            return b.clone();
        }
        if condition == Term::TRUE || b.0.is_empty() || a.is(b) {
            return a.clone();
        }
        let (mut forms, mut unmatched) = (Vec::new(), b.0.to_vec());
        for (guard, form) in a.forms() {
            let mut candidates = unmatched.iter().enumerate();
            forms.push(match candidates.find_map(|(at, (_, other))| Some((at, self.merge(condition, form, other)?))) {
                Some((at, merged)) => (self.logic.ite(condition, *guard, unmatched.remove(at).0), merged),
                None => (self.logic.and([condition, *guard]), form.clone()),
            });
        }
        forms.extend(unmatched.into_iter().map(|(guard, form)| (but_not(&mut self.logic, guard, condition), form)));
        Symbolic::of(forms)
    }

    fn merge(&mut self, condition: Term, a: &Form, b: &Form) -> Option<Form> {
        match (a, b) {
            (Form::Constant(x), Form::Constant(y)) if x == y => Some(a.clone()),
            (&Form::Bool(x), &Form::Bool(y))
            | (&Form::Int(x), &Form::Int(y))
            | (&Form::Member(x), &Form::Member(y))
                if self.logic.sort(x) == self.logic.sort(y) =>
            {
                let term = self.logic.ite(condition, x, y);
                Some(Form::scalar(&self.logic, term))
            }
            (Form::Record(x), Form::Record(y)) if x.iter().map(|field| &field.0).eq(y.iter().map(|field| &field.0)) => {
                let fields = x.iter().zip(y.iter()).map(|(x, y)| (x.0.clone(), self.select(condition, &x.1, &y.1)));
                Some(Form::Record(fields.collect()))
            }
            (Form::Set(Set::Listed(x)), Form::Set(Set::Listed(y))) => {
                let unmet = self.logic.not(condition);
                let parts = x.iter().map(|part| (condition, part)).chain(y.iter().map(|part| (unmet, part)));
                let parts = parts.map(|(condition, part)| part.under(&mut self.logic, condition)).collect();
                Some(Form::Set(self.listed(parts)))
            }
            _ => None,
        }
    }

    /// The value of the first case whose condition holds. If none does, it is any of them.
    pub fn first_of(&mut self, cases: Vec<(Term, Symbolic)>) -> Symbolic {
        let cases = cases.into_iter().rev().filter(|(condition, _)| *condition != Term::FALSE);
        cases.fold(Symbolic::default(), |rest, (condition, value)| self.select(condition, &value, &rest))
    }

    /// Whether `test` holds of the form that the value takes.
    pub fn any_form<E>(
        &mut self,
        value: &Symbolic,
        mut test: impl FnMut(&mut Self, &Form) -> Result<Term, E>,
    ) -> Result<Term, E> {
        let (mut cases, mut always) = (Vec::new(), !value.0.is_empty());
        for (guard, form) in value.forms() {
            let truth = test(self, form)?;
            always &= truth == Term::TRUE;
            cases.push(self.logic.and([*guard, truth]));
        }
        Ok(if always { Term::TRUE } else { self.logic.or(cases) })
    }
}
