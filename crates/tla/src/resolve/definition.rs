//! Definitions, in a module and in a `LET`.

use std::rc::Rc;

use hashbrown::HashMap;
use throng_model::{Definition, DefinitionId, Diagnostic, Expr, Kind, LocalId, Span};

use super::scope::{Export, Meaning, Source, Target};
use super::{Arities, Resolver, count, first_order, placeholder, primitives};
use crate::syntax::ast::{self, Declaration, Form, Ident, Unit};

/// The operators that `RECURSIVE` has announced and that are not defined yet.
pub type Promises = HashMap<Rc<str>, Promise>;

pub struct Promise {
    /// Where the body goes.
    home: Target,
    meaning: Meaning,
}

pub fn arities(parameters: &[Declaration]) -> Arities {
    parameters.iter().map(|parameter| parameter.arity).collect()
}

impl Resolver {
    /// A definition whose parameters and body are still to come.
    pub(super) fn reserve(&mut self, name: &Ident) -> DefinitionId {
        let (name, span) = (format!("{}{}", self.context.prefix, name.name), name.span);
        let id = self.model.add_definition(Definition { name, span, parameters: Vec::new(), body: placeholder(span) });
        self.instantiated.extend(self.context.instance.as_ref().map(|instance| (id, instance.number)));
        id
    }

    /// Completes a definition. `make` gives the parameters that follow the frame's, and the body.
    pub(super) fn fill(
        &mut self,
        id: DefinitionId,
        frame: &[(LocalId, Arities)],
        make: impl FnOnce(&mut Self) -> (Vec<LocalId>, Expr),
    ) {
        self.in_fresh_frame(frame, |resolver, mut parameters| {
            let (own, body) = make(resolver);
            parameters.extend(own);
            let definition = &mut resolver.model.definitions[id.index()];
            (definition.parameters, definition.body) = (parameters, body);
        });
    }

    fn prepare(&mut self, name: &Ident, arities: Arities, in_let: bool) -> Promise {
        if in_let {
            let (_, meaning) = self.push_local(name, arities);
            return Promise { home: meaning.target, meaning };
        }
        let home = Target::Definition(self.reserve(name), self.frame.len());
        Promise { home, meaning: self.make_replaceable(name, Meaning::new(home, arities, name.span)) }
    }

    pub(super) fn promise(&mut self, operators: &[Declaration], promises: &mut Promises, in_let: bool) {
        for Declaration { name, arity } in operators {
            let promise = self.prepare(name, first_order(*arity), in_let);
            self.introduce(name, promise.meaning.clone(), Export::Never);
            promises.insert(name.name.clone(), promise);
        }
    }

    pub(super) fn broken_promises(&mut self, promises: Promises) {
        for (name, promise) in promises {
            let message = format!("`{name}` is declared RECURSIVE, but never defined");
            self.diagnostics.push(Diagnostic::error("recursive", promise.meaning.site, message));
        }
    }

    /// Names a definition. `body` completes it at its home, and sees the name only if it was promised.
    fn name_definition(
        &mut self,
        definition: &Rc<ast::Definition>,
        promises: &mut Promises,
        in_let: bool,
        body: impl FnOnce(&mut Self, Target),
    ) {
        let (name, arities) = (&definition.name, arities(&definition.parameters));
        let export = if in_let || definition.local { Export::Never } else { Export::Definition };
        let promised = promises.remove(&name.name);
        let is_recursive = promised.is_some();
        let Promise { home, mut meaning } = promised.unwrap_or_else(|| self.prepare(name, arities.clone(), in_let));
        if meaning.arities.len() != arities.len() {
            let message = format!("`{}` is declared with {}", name.name, count(meaning.arities.len(), "parameter"));
            let error = Diagnostic::error("arity", name.span, message).note(meaning.site, "the declaration");
            return self.diagnostics.push(error);
        }
        meaning.arities = arities;
        if is_recursive {
            self.replace(&name.name, meaning.clone(), export);
        }
        body(self, home);
        meaning.source = Some(Source { definition: definition.clone(), scope: self.scope, depth: self.frame.len() });
        if is_recursive { self.replace(&name.name, meaning, export) } else { self.introduce(name, meaning, export) }
    }

    /// A module's definition. Returns its id, unless something native takes its place.
    pub(super) fn define(&mut self, definition: &Rc<ast::Definition>, promises: &mut Promises) -> Option<DefinitionId> {
        let ast::Definition { local, name, parameters, body } = &**definition;
        let is_function = matches!(*body.form, Form::Bind(ast::Quantifier::Function(_), ..));
        let native = primitives::replacing(&self.module.0, self.module.1, &name.name, parameters.len());
        if let Some(target) = native.filter(|_| !is_function) {
            let meaning = self.make_replaceable(name, Meaning::new(target, arities(parameters), name.span));
            let export = if *local { Export::Never } else { Export::Definition };
            match promises.remove(&name.name) {
                Some(_) => self.replace(&name.name, meaning, export),
                None => self.introduce(name, meaning, export),
            }
            return None;
        }
        let mut defined = None;
        self.name_definition(definition, promises, false, |resolver, home| {
            let Target::Definition(id, _) = home else { return };
            resolver.model.definitions[id.index()].span = name.span;
            resolver.fill(id, &resolver.frame.clone(), |resolver| {
                (resolver.bind_all(parameters), resolver.expression(body))
            });
            defined = Some(id);
        });
        defined
    }

    /// Binds the definitions of a `LET`, and returns their values.
    pub(super) fn let_values(&mut self, units: &[Unit]) -> Vec<(LocalId, Expr)> {
        let (mut values, mut promises) = (Vec::new(), Promises::default());
        for unit in units {
            match unit {
                Unit::Recursive(operators) => self.promise(operators, &mut promises, true),
                Unit::Instance(instance) => self.instance(instance),
                Unit::Definition(definition) => {
                    self.name_definition(definition, &mut promises, true, |resolver, home| {
                        let Target::Local(position) = home else { return };
                        resolver.frame[position].1 = arities(&definition.parameters);
                        let value = resolver.scoped(|resolver| {
                            let parameters = resolver.bind_all(&definition.parameters);
                            lambda(parameters, resolver.expression(&definition.body), definition.body.span)
                        });
                        values.push((resolver.frame[position].0, value));
                    })
                }
                _ => {}
            }
        }
        self.broken_promises(promises);
        values
    }

    /// A meaning for an expression or `LAMBDA` that is to be used far from here.
    pub(super) fn close_over(&mut self, name: &Ident, value: &ast::Expr) -> Meaning {
        let (names, body) = match &*value.form {
            Form::Bind(ast::Quantifier::Lambda, bounds, body) => (&bounds[0].names[..], body),
            _ => (&[][..], value),
        };
        let id = self.reserve(name);
        self.fill(id, &self.frame.clone(), |resolver| {
            (names.iter().map(|name| resolver.bind(name, 0)).collect(), resolver.expression(body))
        });
        Meaning::new(Target::Definition(id, self.frame.len()), first_order(names.len()), name.span)
    }
}

pub fn lambda(parameters: Vec<LocalId>, body: Expr, span: Span) -> Expr {
    if parameters.is_empty() { body } else { Expr::new(Kind::Lambda(parameters, body), span) }
}

pub fn let_in(values: Vec<(LocalId, Expr)>, body: Expr, span: Span) -> Expr {
    if values.is_empty() { body } else { Expr::new(Kind::Let(values, body), span) }
}
