//! What bound names stand for while definitions are opened.

use std::rc::Rc;

use throng_model::{Expr, Kind, LocalId};

use super::Translator;
use crate::level::Level;

#[derive(Clone, Default)]
pub struct Environment(Option<Rc<(Vec<Binding>, Environment)>>);

#[derive(Clone)]
pub struct Binding {
    local: LocalId,
    /// Its name in the result, if it is bound there too.
    pub renamed: Option<LocalId>,
    pub level: Level,
    /// What it stands for, and where that was written. For a `LET`, that is the environment that holds the binding.
    value: Option<(Expr, Option<Environment>)>,
}

/// An expression, and what its names stand for.
pub type Closure = (Expr, Environment);

impl Environment {
    fn with(&self, bindings: Vec<Binding>) -> Environment {
        Environment(Some(Rc::new((bindings, self.clone()))))
    }

    pub fn find(&self, local: LocalId) -> Option<(&Binding, &Environment)> {
        let mut environment = self;
        loop {
            let (bindings, outer) = &**environment.0.as_ref()?;
            if let Some(binding) = bindings.iter().find(|binding| binding.local == local) {
                return Some((binding, environment));
            }
            environment = outer;
        }
    }

    pub fn renamed(&self, local: LocalId) -> LocalId {
        self.find(local).and_then(|(binding, _)| binding.renamed).unwrap_or(local)
    }
}

impl Translator<'_> {
    /// At least the level of `expr`.
    pub(super) fn level(&mut self, expr: &Expr, environment: &Environment) -> Level {
        let own = match &expr.kind {
            Kind::Local(local, _) => environment.find(*local).map_or(Level::Constant, |(binding, _)| binding.level),
            Kind::Call(id, _) if self.substituted.contains(id) => Level::State,
            Kind::Call(id, _) => self.levels.of_definition(self.model, *id),
            kind if kind.level(Level::Constant) > Level::Constant => return kind.level(Level::Constant),
            _ => Level::Constant,
        };
        crate::with_stack(|| {
            expr.children().into_iter().map(|child| self.level(child, environment)).fold(own, Level::max)
        })
    }

    pub(super) fn fresh(&mut self, like: LocalId) -> LocalId {
        self.model.add_local(self.model[like].clone())
    }

    /// Gives each of a binder's names a fresh one, as its copies may end up inside each other.
    pub(super) fn rename(
        &mut self,
        locals: impl IntoIterator<Item = LocalId>,
        environment: &Environment,
    ) -> Environment {
        let rename = |local| Binding { local, renamed: Some(self.fresh(local)), level: Level::Constant, value: None };
        environment.with(locals.into_iter().map(rename).collect())
    }

    /// The values without primes keep a name, which `name` gives. The others are opened where they are used.
    pub(super) fn enter_let(
        &mut self,
        values: &[(LocalId, Expr)],
        environment: &Environment,
        mut name: impl FnMut(&mut Self, LocalId) -> LocalId,
    ) -> Environment {
        let mut bindings = Vec::new();
        for (local, value) in values {
            let level = self.level(value, &environment.with(bindings.clone()));
            let renamed = (level < Level::Action).then(|| name(self, *local));
            bindings.push(Binding { local: *local, renamed, level, value: Some((value.clone(), None)) });
        }
        environment.with(bindings)
    }

    /// What a call or a bound name stands for, if that is known.
    pub(super) fn open(&mut self, expr: &Expr, environment: &Environment) -> Option<Closure> {
        let (parameters, body, home, arguments) = match &expr.kind {
            Kind::Call(id, arguments) => {
                (self.model[*id].parameters.clone(), self.model[*id].body.clone(), Environment::default(), arguments)
            }
            Kind::Local(local, arguments) => {
                let (binding, holder) = environment.find(*local)?;
                let (value, home) = binding.value.as_ref()?;
                let (parameters, body) = crate::resolve::unwrap_lambda(value.clone());
                (parameters, body, home.as_ref().unwrap_or(holder).clone(), arguments)
            }
            _ => return None,
        };
        let pass = |(local, argument): (LocalId, &Expr)| {
            let value = Some((argument.clone(), Some(environment.clone())));
            Binding { local, renamed: None, level: self.level(argument, environment), value }
        };
        Some((body, home.with(parameters.into_iter().zip(arguments).map(pass).collect())))
    }
}
