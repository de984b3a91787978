//! Functions, records and tuples.

use throng_model::Value;

use super::Lowering;
use super::shape::Pattern;
use super::symbolic::{Entry, Form, Part, Set, Symbolic};
use crate::Stop;
use crate::logic::{Term, Var};
use crate::untyped::terms::fresh_vars;

/// A function with these entries; a record if its keys are known.
pub fn function(entries: Vec<Entry>) -> Symbolic {
    let field = |entry: &Entry| match &entry.key {
        Pattern::Constant(key) if entry.part.is_certain() => Some((key.clone(), entry.part.element.clone())),
        _ => None,
    };
    match entries.iter().map(field).collect::<Option<Vec<_>>>() {
        Some(fields) => Symbolic::record(fields),
        None => Form::Function(entries.into()).into(),
    }
}

impl Lowering<'_> {
    /// Any value of the pattern, and the new variables in its slots.
    pub fn open_pattern(&mut self, pattern: &Pattern) -> (Vec<Var>, Symbolic) {
        let vars = fresh_vars(&mut self.logic, pattern.slots());
        let slots = self.logic.vars(&vars);
        (vars, pattern.fill(&self.logic, &mut slots.into_iter()))
    }

    pub fn key_of(&mut self, entry: &Entry) -> Symbolic {
        let slots = self.logic.vars(&entry.part.vars);
        entry.key.fill(&self.logic, &mut slots.into_iter())
    }

    /// When the value has this pattern, and what is in the slots; `None` if never.
    pub fn matches(&mut self, pattern: &Pattern, value: &Symbolic) -> Result<Option<(Term, Vec<Term>)>, Stop> {
        let (mut conditions, mut slots) = (Vec::new(), Vec::new());
        match pattern {
            Pattern::Constant(known) => {
                conditions.push(self.equal(value, &Symbolic::literal(known).unwrap_or_default())?)
            }
            &Pattern::Slot(sort) => return Ok(self.value_as(value, sort).map(|(belongs, term)| (belongs, vec![term]))),
            Pattern::Record(fields) => {
                let keys: Vec<Value> = fields.iter().map(|(key, _)| key.clone()).collect();
                conditions.push(self.any_form(value, |this, form| this.has_keys(form, &keys))?);
                for (key, pattern) in fields {
                    let (_, field) = self.look_up(value, &Symbolic::literal(key).unwrap_or_default())?;
                    let Some((condition, more)) = self.matches(pattern, &field)? else { return Ok(None) };
                    conditions.push(condition);
                    slots.extend(more);
                }
            }
        }
        let condition = self.logic.and(conditions);
        Ok((condition != Term::FALSE).then_some((condition, slots)))
    }

    /// Whether the form is a function on exactly these keys.
    pub fn has_keys(&mut self, form: &Form, keys: &[Value]) -> Result<Term, Stop> {
        match form {
            Form::Record(fields) => Ok(Term::bool(fields.iter().map(|(key, _)| key).eq(keys))),
            Form::Function(_) => {
                let domain = self.keys(&form.clone().into()).into();
                self.equal(&domain, &Symbolic::literal(&Value::set(keys.to_vec())).unwrap_or_default())
            }
            _ => Ok(Term::FALSE),
        }
    }

    /// The entries of the forms that are functions, each under its form's condition and with new variables.
    pub fn entries(&mut self, value: &Symbolic) -> Vec<Entry> {
        let mut all = Vec::new();
        for (guard, form) in value.forms() {
            match form {
                Form::Record(fields) => all.extend(fields.iter().map(|(key, field)| Entry {
                    key: Pattern::Constant(key.clone()),
                    part: Part { guard: *guard, ..Part::single(field.clone()) },
                })),
                Form::Function(entries) => all.extend(entries.iter().map(|entry| {
                    let part = entry.part.open(&mut self.logic).under(&mut self.logic, *guard);
                    Entry { key: entry.key.clone(), part }
                })),
                _ => {}
            }
        }
        all
    }

    /// The domain; empty for what is no function.
    pub fn keys(&mut self, value: &Symbolic) -> Set {
        let entries = self.entries(value);
        let parts = entries.into_iter().map(|entry| Part { element: self.key_of(&entry), ..entry.part }).collect();
        self.listed(parts)
    }

    pub fn require_function(&mut self, value: &Symbolic) -> Result<(), Stop> {
        let is_function = |form: &Form| Term::bool(matches!(form, Form::Record(_) | Form::Function(_)));
        let condition = self.any_form(value, |_, form| Ok::<_, Stop>(is_function(form)))?;
        self.require(condition, "this may not be a function");
        Ok(())
    }

    /// Whether `key` is in the domain, and if so the value at it.
    pub fn look_up(&mut self, function: &Symbolic, key: &Symbolic) -> Result<(Term, Symbolic), Stop> {
        let mut by_form = Vec::new();
        let found = self.any_form(function, |this, form| {
            let (found, value) = this.look_up_in(form, key)?;
            by_form.push(value);
            Ok::<_, Stop>(found)
        })?;
        Ok((found, self.first_of(function.forms().iter().map(|(guard, _)| *guard).zip(by_form).collect())))
    }

    fn look_up_in(&mut self, form: &Form, key: &Symbolic) -> Result<(Term, Symbolic), Stop> {
        let mut cases = Vec::new();
        match (form, key.known()) {
            (Form::Record(fields), Some(key)) => {
                cases.extend(fields.iter().find(|field| field.0 == key).map(|field| (Term::TRUE, field.1.clone())));
            }
            (Form::Record(fields), None) => {
                for (name, field) in fields.iter() {
                    cases.push((self.equal(key, &Symbolic::literal(name).unwrap_or_default())?, field.clone()));
                }
            }
            (Form::Function(entries), _) => {
                for entry in entries.iter() {
                    if let Some((condition, slots)) = self.matches(&entry.key, key)? {
                        let (guard, value) = entry.part.at(&mut self.logic, &slots);
                        cases.push((self.logic.and([condition, guard]), value));
                    }
                }
            }
            _ => {}
        }
        Ok((self.logic.or(cases.iter().map(|case| case.0)), self.first_of(cases)))
    }

    /// `function` with `value` at `key`, if that is in its domain.
    pub fn overwrite(&mut self, old: &Symbolic, key: &Symbolic, value: &Symbolic) -> Result<Symbolic, Stop> {
        let mut forms = Vec::new();
        for (guard, form) in old.forms() {
            if !matches!(form, Form::Record(_) | Form::Function(_)) {
                forms.push((*guard, form.clone()));
                continue;
            }
            let mut entries = self.entries(&form.clone().into());
            for entry in &mut entries {
                let place = self.key_of(entry);
                let here = self.equal(&place, key)?;
                entry.part.element = self.select(here, value, &entry.part.element);
            }
            forms.push((*guard, function(entries).forms()[0].1.clone()));
        }
        Ok(Symbolic::of(forms))
    }

    /// The function on `domain` whose values `value` gives. It runs under the condition that its key is in the domain.
    pub fn tabulate(
        &mut self,
        domain: &Set,
        mut value: impl FnMut(&mut Self, Symbolic) -> Result<Symbolic, Stop>,
    ) -> Result<Symbolic, Stop> {
        self.index_by(domain);
        let mut entries = self.by_pattern(domain)?;
        for Entry { part, .. } in &mut entries {
            part.element = self.within(&part.vars, part.guard, |this| value(this, part.element.clone()))?;
        }
        Ok(function(entries))
    }

    /// `first @@ second`.
    pub fn merge_functions(&mut self, first: &Symbolic, second: &Symbolic) -> Result<Symbolic, Stop> {
        self.require_function(first)?;
        self.require_function(second)?;
        let (some, more) = (self.keys(first), self.keys(second));
        let domain = self.union(&some, &more)?;
        self.tabulate(&domain, |this, key| {
            let ((found, preferred), (_, other)) = (this.look_up(first, &key)?, this.look_up(second, &key)?);
            Ok(this.select(found, &preferred, &other))
        })
    }
}
