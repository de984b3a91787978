//! Follows the values of a model from place to place.
//!
//! Each rule here says how an operator commutes with renaming: if the names in each class are permuted, the operator's
//! result is permuted likewise. Where it would not be, the class is pinned. A constant is taken as a whole, and must be
//! left unchanged. Definitions are followed anew at each use. `None` means that the model is beyond these rules.

mod operators;

use hashbrown::HashMap;
use throng_eval::{At, Instance, Level};
use throng_model::{Binder, Bound, DefinitionId, Expr, Kind, LazySet, LocalId, Op, Pattern, Value};

use super::classes::{Class, Classes};

/// The most expressions to visit, which bounds the time lost on a model that has no symmetry.
const FUEL: u32 = 60_000;
const LONGEST_INTERVAL: i64 = 256;

#[derive(Clone, Copy)]
enum Meaning<'a> {
    Value(Class),
    Operator(&'a [LocalId], &'a Expr),
}

/// An operator that is being applied, for its recursive calls to agree with.
struct Application<'a> {
    body: usize,
    arguments: Vec<Meaning<'a>>,
    result: Class,
}

pub struct Inference<'a> {
    instance: &'a Instance,
    pub classes: Classes,
    pub variables: Vec<Class>,
    /// No name is bound twice at a time, so one table serves all scopes.
    locals: HashMap<LocalId, Meaning<'a>>,
    applications: Vec<Application<'a>>,
    definitions: HashMap<DefinitionId, Class>,
    /// By the address of an expression.
    free_names: HashMap<usize, Vec<LocalId>>,
    values: HashMap<usize, Option<Value>>,
    costly: HashMap<usize, bool>,
    fuel: u32,
}

fn has_lazy_set(value: &Value) -> bool {
    match value {
        Value::Lazy(_) => true,
        Value::Set(members) => members.iter().any(has_lazy_set),
        Value::Function(function) => function.pairs().any(|(key, value)| has_lazy_set(key) || has_lazy_set(value)),
        _ => false,
    }
}

impl<'a> Inference<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let mut classes = Classes::default();
        let variables = instance.model().variables.iter().map(|_| classes.fresh()).collect();
        let (locals, applications, definitions, free_names, values, costly) = Default::default();
        Inference {
            instance,
            classes,
            variables,
            locals,
            applications,
            definitions,
            free_names,
            values,
            costly,
            fuel: FUEL,
        }
    }

    pub fn class(&mut self, expr: &'a Expr) -> Option<Class> {
        self.fuel = self.fuel.checked_sub(1)?;
        if let Some(value) = self.constant(expr) {
            let class = self.classes.fresh();
            self.classes.constants.extend((!matches!(value, Value::Bool(_))).then_some((class, value)));
            return Some(class);
        }
        crate::with_stack(|| self.by_kind(expr))
    }

    /// Whether evaluating it may take long: it builds a set far larger than its text, or recurses. Such a constant is
    /// followed by the rules instead, which are as sound and only find less.
    fn is_costly(&mut self, expr: &'a Expr) -> bool {
        if let Some(&known) = self.costly.get(&expr.address()) {
            return known;
        }
        // A recursion that comes back here finds this.
        self.costly.insert(expr.address(), true);
        let model = self.instance.model();
        let behind = match &expr.kind {
            Kind::Op(Op::Subsets | Op::Functions | Op::Records | Op::Product | Op::Sequences, _)
            | Kind::RecursiveFunction(..) => return true,
            Kind::Call(id, _) => Some(&model[*id].body),
            Kind::Parameter(id) => model[*id].value.as_ref(),
            _ => None,
        };
        let is_costly =
            expr.children().into_iter().chain(behind).any(|part| crate::with_stack(|| self.is_costly(part)));
        self.costly.insert(expr.address(), is_costly);
        is_costly
    }

    /// The value, if it is constant, cheap and all written out.
    fn constant(&mut self, expr: &'a Expr) -> Option<Value> {
        if !self.values.contains_key(&expr.address()) {
            let is_constant = self.free_names(expr).is_empty()
                && !self.is_costly(expr)
                && self.instance.level(expr) == Level::Constant;
            let value = match is_constant.then(|| self.instance.value(expr, At::default()).ok()).flatten() {
                Some(Value::Lazy(set)) => match *set {
                    LazySet::Interval(low, high) if high.saturating_sub(low) < LONGEST_INTERVAL => {
                        Some(Value::set((low..=high).map(Value::Int)))
                    }
                    _ => None,
                },
                value => value.filter(|value| !has_lazy_set(value)),
            };
            self.values.insert(expr.address(), value);
        }
        self.values[&expr.address()].clone()
    }

    fn free_names(&mut self, expr: &'a Expr) -> &[LocalId] {
        if !self.free_names.contains_key(&expr.address()) {
            let mut names = Vec::new();
            for child in expr.children() {
                crate::with_stack(|| names.extend_from_slice(self.free_names(child)));
            }
            let binds =
                |bounds: &[Bound], name: &LocalId| bounds.iter().any(|bound| bound.pattern.locals().contains(name));
            match &expr.kind {
                Kind::Local(name, _) => names.push(*name),
                Kind::Lambda(own, _) => names.retain(|name| !own.contains(name)),
                Kind::Let(values, _) => names.retain(|name| values.iter().all(|value| value.0 != *name)),
                Kind::Bind(_, bounds, _) => names.retain(|name| !binds(bounds, name)),
                Kind::RecursiveFunction(own, bounds, _) => names.retain(|name| name != own && !binds(bounds, name)),
                Kind::Except(_, updates) => names.retain(|name| updates.iter().all(|update| update.old != *name)),
                _ => {}
            }
            names.sort_unstable();
            names.dedup();
            self.free_names.insert(expr.address(), names);
        }
        &self.free_names[&expr.address()]
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Option<Vec<Class>> {
        exprs.into_iter().map(|expr| self.class(expr)).collect()
    }

    fn joined(&mut self, classes: &[Class]) -> Class {
        let first = self.classes.fresh();
        classes.iter().fold(first, |all, &class| self.classes.unify(all, class))
    }

    fn by_kind(&mut self, expr: &'a Expr) -> Option<Class> {
        let model = self.instance.model();
        Some(match &expr.kind {
            Kind::Literal(_) => self.classes.opaque(),
            Kind::Parameter(id) => self.apply(&[], model[*id].value.as_ref()?, Vec::new())?,
            Kind::Variable(id) => self.variables[id.index()],
            Kind::Local(name, arguments) => match *self.locals.get(name)? {
                Meaning::Value(class) => arguments.is_empty().then_some(class)?,
                Meaning::Operator(names, body) => self.call(names, body, arguments)?,
            },
            Kind::Call(id, arguments) if arguments.is_empty() && self.instance.level(expr) > Level::Constant => {
                if !self.definitions.contains_key(id) {
                    let class = self.call(&[], &model[*id].body, arguments)?;
                    self.definitions.insert(*id, class);
                }
                self.definitions[id]
            }
            Kind::Call(id, arguments) => self.call(&model[*id].parameters, &model[*id].body, arguments)?,
            Kind::Let(values, body) => self.definitions_then(values, body)?,
            Kind::Op(Op::Apply, operands) => {
                let function = self.class(&operands[0])?;
                self.cell(function, &operands[1])?
            }
            Kind::Op(op, operands) => self.operator(*op, operands)?,
            Kind::Native(native, operands) => self.native(*native, operands)?,
            Kind::If(condition, then, otherwise) => {
                let parts = self.all([condition, then, otherwise])?;
                self.classes.unify(parts[1], parts[2])
            }
            Kind::Case(arms, default) => {
                self.all(arms.iter().map(|arm| &arm.0))?;
                let results = self.all(arms.iter().map(|arm| &arm.1).chain(default))?;
                self.joined(&results)
            }
            Kind::Bind(binder, bounds, body) => self.binder(*binder, bounds, body)?,
            Kind::RecursiveFunction(name, bounds, body) => {
                let own = self.classes.fresh();
                let function =
                    self.under(vec![(*name, Meaning::Value(own))], |this| this.binder(Binder::Function, bounds, body))?;
                self.classes.unify(own, function)
            }
            Kind::Except(function, updates) => {
                let function = self.class(function)?;
                for update in updates {
                    let cell = update.path.iter().try_fold(function, |outer, key| self.cell(outer, key))?;
                    let value =
                        self.under(vec![(update.old, Meaning::Value(cell))], |this| this.class(&update.value))?;
                    self.classes.unify(cell, value);
                }
                function
            }
            Kind::Prime(inner) | Kind::Action(_, _, inner) => self.class(inner)?,
            Kind::And(_)
            | Kind::Or(_)
            | Kind::Implies(..)
            | Kind::Unchanged(_)
            | Kind::Enabled(_)
            | Kind::Compose(..)
            | Kind::StepOrStutter(..)
            | Kind::ChangingStep(..) => {
                self.all(expr.children())?;
                self.classes.fresh()
            }
            Kind::Lambda(..) | Kind::Relation(..) | Kind::Temporal(..) => return None,
        })
    }

    fn under<T>(&mut self, names: Vec<(LocalId, Meaning<'a>)>, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        names.iter().all(|&(name, meaning)| self.locals.insert(name, meaning).is_none()).then_some(())?;
        let result = work(self);
        names.iter().for_each(|(name, _)| _ = self.locals.remove(name));
        result
    }

    /// The operator that an expression is or names.
    fn as_operator(&self, expr: &'a Expr) -> Option<Meaning<'a>> {
        match &expr.kind {
            Kind::Lambda(names, body) => Some(Meaning::Operator(names, body)),
            Kind::Local(name, arguments) if arguments.is_empty() => {
                self.locals.get(name).copied().filter(|meaning| matches!(meaning, Meaning::Operator([_, ..], _)))
            }
            _ => None,
        }
    }

    fn meanings(&mut self, arguments: &'a [Expr]) -> Option<Vec<Meaning<'a>>> {
        arguments.iter().map(|expr| self.as_operator(expr).or_else(|| self.class(expr).map(Meaning::Value))).collect()
    }

    fn definitions_then(&mut self, values: &'a [(LocalId, Expr)], body: &'a Expr) -> Option<Class> {
        let mut meaning = |value| self.as_operator(value).unwrap_or_else(|| Meaning::Value(self.classes.fresh()));
        let names: Vec<_> = values.iter().map(|(name, value)| (*name, meaning(value))).collect();
        self.under(names.clone(), |this| {
            for ((_, meaning), (_, value)) in names.iter().zip(values) {
                if let Meaning::Value(own) = *meaning {
                    let class = this.class(value)?;
                    this.classes.unify(own, class);
                }
            }
            this.class(body)
        })
    }

    fn call(&mut self, names: &'a [LocalId], body: &'a Expr, arguments: &'a [Expr]) -> Option<Class> {
        let arguments = self.meanings(arguments)?;
        self.apply(names, body, arguments)
    }

    fn apply(&mut self, names: &'a [LocalId], body: &'a Expr, arguments: Vec<Meaning<'a>>) -> Option<Class> {
        (names.len() == arguments.len()).then_some(())?;
        if let Some(outer) = self.applications.iter().find(|outer| outer.body == body.address()) {
            for pair in outer.arguments.iter().zip(&arguments) {
                match pair {
                    (&Meaning::Value(a), &Meaning::Value(b)) => _ = self.classes.unify(a, b),
                    (Meaning::Operator(_, a), Meaning::Operator(_, b)) if a.address() == b.address() => {}
                    _ => return None,
                }
            }
            return Some(outer.result);
        }
        let (result, bound) = (self.classes.fresh(), names.iter().copied().zip(arguments.iter().copied()).collect());
        self.applications.push(Application { body: body.address(), arguments, result });
        let class = self.under(bound, |this| this.class(body))?;
        self.applications.pop();
        Some(self.classes.unify(result, class))
    }

    fn cell(&mut self, function: Class, key: &'a Expr) -> Option<Class> {
        if let Some(key) = self.constant(key) {
            return Some(self.classes.field(function, key));
        }
        let ((keys, values), key) = (self.classes.map(function), self.class(key)?);
        self.classes.unify(keys, key);
        Some(values)
    }

    fn binder(&mut self, binder: Binder, bounds: &'a [Bound], body: &'a Expr) -> Option<Class> {
        let (mut names, mut members) = (Vec::new(), Vec::new());
        for bound in bounds {
            let set = match &bound.domain {
                Some(domain) => self.class(domain)?,
                None => self.classes.opaque(),
            };
            let member = self.classes.member(set);
            members.push(member);
            for (&name, index) in bound.pattern.locals().iter().zip(1..) {
                let is_whole = matches!(bound.pattern, Pattern::Name(_));
                names.push((
                    name,
                    Meaning::Value(if is_whole { member } else { self.classes.field(member, Value::Int(index)) }),
                ));
            }
        }
        let body = self.under(names, |this| this.class(body))?;
        let choice = if let [only] = members[..] { only } else { self.classes.tuple(members) };
        Some(match binder {
            Binder::Forall | Binder::Exists => self.classes.fresh(),
            Binder::Filter => self.classes.set_of(choice),
            Binder::Map => self.classes.set_of(body),
            Binder::Function => self.classes.function(choice, body),
            Binder::Choose => {
                self.classes.uses_mut(choice).is_opaque = true;
                choice
            }
        })
    }
}
