//! The symbols that store a value of some shape, and how to read and write them.
//!
//! Symbols that the value does not use get a fixed filler, so each value is stored in exactly one way.

use throng_model::Value;

use super::Lowering;
use super::shape::{Pattern, Shape};
use super::symbolic::{Entry, Form, Part, Set, Symbolic};
use crate::logic::{Logic, Sort, Symbol, Term, Var};
use crate::untyped::terms::{but_not, fresh_vars, some};
use crate::{Stop, Update};

/// Inside a function, each symbol takes the slots of the keys on the way to it as its first arguments.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// Which case holds, if there are several.
    pub tag: Option<Symbol>,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug)]
pub enum Case {
    Constant(Value),
    Scalar(Symbol),
    Record(Vec<(Value, Layout)>),
    /// For each pattern, which of its values are members.
    Set(Vec<(Pattern, Symbol)>),
    /// For each pattern, which of its values are keys (all, if there is no symbol), and the values at them.
    Function(Vec<(Pattern, Option<Symbol>, Layout)>),
}

/// One symbol of a layout.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub symbol: Symbol,
    pub vars: Vec<Var>,
    /// When the symbol is in use at `vars`.
    pub present: Term,
    /// Whether it tells the members of a set or a domain.
    pub membership: bool,
    /// Whether it chooses among constants alone.
    pub plain_tag: bool,
}

pub type NewSymbol = fn(&mut Logic, &str, &[Sort], Sort) -> Symbol;

impl Case {
    pub fn symbols(&self) -> Vec<Symbol> {
        match self {
            Case::Constant(_) => Vec::new(),
            &Case::Scalar(symbol) => vec![symbol],
            Case::Record(fields) => fields.iter().flat_map(|(_, field)| field.symbols()).collect(),
            Case::Set(patterns) => patterns.iter().map(|(_, symbol)| *symbol).collect(),
            Case::Function(patterns) => {
                patterns.iter().flat_map(|(_, domain, value)| value.symbols().into_iter().chain(*domain)).collect()
            }
        }
    }
}

impl Layout {
    /// The condition for the case at `place`.
    fn is_case(&self, logic: &mut Logic, arguments: &[Term], place: usize) -> Term {
        let Some(tag) = self.tag else { return Term::TRUE };
        let second_of_two = self.cases.len() == 2 && place == 1;
        let (tag, sort) = (logic.apply(tag, arguments), logic[tag].result);
        let name = logic.element(sort, if second_of_two { 0 } else { place as u32 });
        if second_of_two { logic.differ(tag, name) } else { logic.equal(tag, name) }
    }

    pub fn symbols(&self) -> Vec<Symbol> {
        self.tag.into_iter().chain(self.cases.iter().flat_map(Case::symbols)).collect()
    }

    /// `indices` are the arguments that all the symbols start with.
    pub fn leaves(&self, logic: &mut Logic, indices: &[Var]) -> Vec<Leaf> {
        let mut all = Vec::new();
        self.add_leaves(logic, indices, Term::TRUE, &mut all);
        all
    }

    fn add_leaves(&self, logic: &mut Logic, vars: &[Var], present: Term, all: &mut Vec<Leaf>) {
        let leaf = |symbol, vars: &[Var], present, membership| Leaf {
            symbol,
            vars: vars.to_vec(),
            present,
            membership,
            plain_tag: false,
        };
        let plain_tag = self.cases.iter().all(|case| matches!(case, Case::Constant(_)));
        all.extend(self.tag.map(|tag| Leaf { plain_tag, ..leaf(tag, vars, present, false) }));
        let arguments = logic.vars(vars);
        for (place, case) in self.cases.iter().enumerate() {
            let chosen = self.is_case(logic, &arguments, place);
            let present = logic.and([present, chosen]);
            match case {
                Case::Constant(_) => {}
                &Case::Scalar(symbol) => all.push(leaf(symbol, vars, present, false)),
                Case::Record(fields) => {
                    fields.iter().for_each(|(_, field)| field.add_leaves(logic, vars, present, all))
                }
                Case::Set(patterns) => {
                    for (pattern, symbol) in patterns {
                        let slots = fresh_vars(logic, pattern.slots());
                        all.push(leaf(*symbol, &[vars, &slots].concat(), present, !slots.is_empty()));
                    }
                }
                Case::Function(patterns) => {
                    for (pattern, domain, value) in patterns {
                        let vars = [vars, &fresh_vars(logic, pattern.slots())].concat();
                        all.extend(domain.map(|domain| leaf(domain, &vars, present, true)));
                        let arguments = logic.vars(&vars);
                        let defined = domain.map_or(Term::TRUE, |domain| logic.apply(domain, &arguments));
                        let present = logic.and([present, defined]);
                        value.add_leaves(logic, &vars, present, all);
                    }
                }
            }
        }
    }

    /// The stored value.
    pub fn read(&self, logic: &mut Logic, arguments: &[Term]) -> Symbolic {
        let open = |logic: &mut Logic, pattern: &Pattern| {
            let vars = fresh_vars(logic, pattern.slots());
            let all = [arguments, &logic.vars(&vars)].concat();
            (vars, all)
        };
        let mut forms = Vec::new();
        for (place, case) in self.cases.iter().enumerate() {
            let form = match case {
                Case::Constant(value) => Form::Constant(value.clone()),
                &Case::Scalar(symbol) => {
                    let term = logic.apply(symbol, arguments);
                    Form::scalar(logic, term)
                }
                Case::Record(fields) => Form::Record(
                    fields.iter().map(|(key, field)| (key.clone(), field.read(logic, arguments))).collect(),
                ),
                Case::Set(patterns) => {
                    let part = |(pattern, symbol): &(Pattern, Symbol)| {
                        let (vars, all) = open(logic, pattern);
                        let element = pattern.fill(logic, &mut all[arguments.len()..].iter().copied());
                        Part { vars, guard: logic.apply(*symbol, &all), element }
                    };
                    Form::Set(Set::Listed(patterns.iter().map(part).collect()))
                }
                Case::Function(patterns) => {
                    let entry = |(pattern, domain, value): &(Pattern, Option<Symbol>, Layout)| {
                        let (vars, all) = open(logic, pattern);
                        let guard = domain.map_or(Term::TRUE, |domain| logic.apply(domain, &all));
                        Entry { key: pattern.clone(), part: Part { vars, guard, element: value.read(logic, &all) } }
                    };
                    Form::Function(patterns.iter().map(entry).collect())
                }
            };
            forms.push((self.is_case(logic, arguments, place), form));
        }
        Symbolic::of(forms)
    }
}

impl Lowering<'_> {
    /// New symbols for a settled shape.
    pub fn lay_out(&mut self, shape: &Shape, name: &str, indices: &[Sort], new: NewSymbol) -> Result<Layout, Stop> {
        let mut cases: Vec<Case> = shape.constants.iter().cloned().map(Case::Constant).collect();
        cases.extend(shape.scalars.iter().map(|&sort| Case::Scalar(new(&mut self.logic, name, indices, sort))));
        for (keys, shapes) in &shape.records {
            let mut fields = Vec::new();
            for (key, shape) in keys.iter().zip(shapes) {
                fields.push((key.clone(), self.lay_out(shape, &format!("{name}_{}", word(key)), indices, new)?));
            }
            cases.push(Case::Record(fields));
        }
        let extended = |pattern: &Pattern| (format!("{name}{}", suffix(pattern)), [indices, &pattern.slots()].concat());
        if let Some(members) = &shape.set {
            let patterns = self.patterns(members)?.into_iter().map(|pattern| {
                let (name, indices) = extended(&pattern);
                (pattern, new(&mut self.logic, &name, &indices, Sort::Bool))
            });
            cases.push(Case::Set(patterns.collect()));
        }
        if let Some(function) = &shape.function {
            let mut entries = Vec::new();
            for pattern in self.patterns(&function.key)? {
                let (name, indices) = extended(&pattern);
                let total = function.domain.as_ref().is_some_and(|domain| domain.contains(&pattern));
                let domain = (!total).then(|| new(&mut self.logic, &format!("{name}_domain"), &indices, Sort::Bool));
                entries.push((pattern, domain, self.lay_out(&function.value, &name, &indices, new)?));
            }
            cases.push(Case::Function(entries));
        }
        let tag = (cases.len() > 1).then(|| {
            let label = |case: &Case| if let Case::Constant(value) = case { word(value) } else { "other".into() };
            let sort = self.logic.enumeration(name, cases.iter().map(label).collect());
            new(&mut self.logic, name, indices, sort)
        });
        Ok(Layout { tag, cases })
    }

    /// The updates that store `value`, and the condition under which it does not fit.
    pub fn store(&mut self, layout: &Layout, value: &Symbolic) -> Result<(Vec<Update>, Term), Stop> {
        let mut updates = Vec::new();
        let misfit = self.write(layout, &[], Term::TRUE, value, &mut updates)?;
        Ok((updates, misfit))
    }

    fn write(
        &mut self,
        layout: &Layout,
        indices: &[Var],
        active: Term,
        value: &Symbolic,
        updates: &mut Vec<Update>,
    ) -> Result<Term, Stop> {
        let mut misfits = vec![self.any_form(value, |this, form| {
            let fits = layout.cases.iter().map(|case| this.takes(case, form)).collect::<Result<Vec<_>, _>>()?;
            let fits = this.logic.or(fits);
            Ok::<_, Stop>(but_not(&mut this.logic, active, fits))
        })?];
        let mut tag = layout.tag.map(|tag| self.logic.element(self.logic[tag].result, 0));
        for (place, case) in layout.cases.iter().enumerate() {
            let chosen = self.any_form(value, |this, form| this.takes(case, form))?;
            let active = self.logic.and([active, chosen]);
            if let Some(tag) = tag.as_mut().filter(|_| place > 0) {
                let name = self.logic.element(self.logic.sort(*tag), place as u32);
                *tag = self.logic.ite(active, name, *tag);
            }
            misfits.push(self.write_case(case, indices, active, value, updates)?);
        }
        updates.extend(layout.tag.zip(tag).map(|(symbol, value)| Update { symbol, indices: indices.to_vec(), value }));
        Ok(self.logic.or(misfits))
    }

    /// Whether a value of this form belongs to this case.
    fn takes(&mut self, case: &Case, form: &Form) -> Result<Term, Stop> {
        Ok(match (case, form) {
            (Case::Constant(value), _) => self.equal_forms(form, &Form::Constant(value.clone()))?,
            (&Case::Scalar(symbol), _) => self.form_as(form, self.logic[symbol].result).map_or(Term::FALSE, |it| it.0),
            (Case::Record(fields), _) => self.has_keys(form, &Vec::from_iter(fields.iter().map(|it| it.0.clone())))?,
            (Case::Set(_), Form::Set(_)) | (Case::Function(_), Form::Function(_) | Form::Record(_)) => Term::TRUE,
            _ => Term::FALSE,
        })
    }

    fn write_case(
        &mut self,
        case: &Case,
        indices: &[Var],
        active: Term,
        value: &Symbolic,
        updates: &mut Vec<Update>,
    ) -> Result<Term, Stop> {
        let mut misfits = Vec::new();
        match case {
            Case::Constant(_) => {}
            &Case::Scalar(symbol) => {
                let sort = self.logic[symbol].result;
                let filler = self.filler(sort);
                let term = self.value_as(value, sort).map_or(filler, |(_, term)| term);
                updates.push(Update { symbol, indices: indices.to_vec(), value: self.logic.ite(active, term, filler) });
            }
            Case::Record(fields) => {
                for (key, layout) in fields {
                    let (_, field) = self.look_up(value, &Symbolic::literal(key).unwrap_or_default())?;
                    misfits.push(self.write(layout, indices, active, &field, updates)?);
                }
            }
            Case::Set(patterns) => {
                let set = self.members_of(value)?;
                for (pattern, symbol) in patterns {
                    let (slots, member) = self.open_pattern(pattern);
                    let member = self.contains(&set, &member)?;
                    let value = self.logic.and([active, member]);
                    updates.push(Update { symbol: *symbol, indices: [indices, &slots].concat(), value });
                }
                misfits.push(self.escapes(&set, &Vec::from_iter(patterns.iter().map(|it| it.0.clone())))?);
            }
            Case::Function(patterns) => {
                for (pattern, domain, layout) in patterns {
                    let (slots, key) = self.open_pattern(pattern);
                    let (found, inner) = self.look_up(value, &key)?;
                    let (indices, defined) = ([indices, &slots].concat(), self.logic.and([active, found]));
                    updates.extend(domain.map(|symbol| Update { symbol, indices: indices.clone(), value: defined }));
                    let missing = if domain.is_some() { Term::FALSE } else { self.logic.not(found) };
                    let misfit = self.write(layout, &indices, defined, &inner, updates)?;
                    let misfit = self.logic.or([missing, misfit]);
                    misfits.push(some(&mut self.logic, &slots, misfit));
                }
                let keys = self.keys(value);
                misfits.push(self.escapes(&keys, &Vec::from_iter(patterns.iter().map(|it| it.0.clone())))?);
            }
        }
        let misfit = self.logic.or(misfits);
        Ok(self.logic.and([active, misfit]))
    }
}

fn word(value: &Value) -> String {
    value.to_string().chars().filter(char::is_ascii_alphanumeric).collect()
}

fn suffix(pattern: &Pattern) -> String {
    match pattern {
        Pattern::Constant(value) => format!("_{}", word(value)),
        Pattern::Slot(_) => String::new(),
        Pattern::Record(fields) => fields.iter().map(|(_, field)| suffix(field)).collect(),
    }
}
