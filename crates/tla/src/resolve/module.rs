//! Reads a module, unit by unit.

use std::rc::Rc;

use throng_model::{Diagnostic, Parameter, Variable};

use super::Resolver;
use super::definition::Promises;
use super::scope::{Entry, Export, Meaning, Scope, ScopeId, Target};
use crate::load::Origin;
use crate::syntax::ast::{Declaration, Ident, Module, Statement, Unit};

/// Each instance copies its module's definitions, so a tower of instances can double them at every floor.
const MAX_DEFINITIONS: usize = 500_000;

impl Resolver {
    /// The scope of the module that `name` means here, read in the current context.
    pub(super) fn named_module(&mut self, name: &Ident) -> Option<ScopeId> {
        if self.model.definitions.len().max(self.scopes.len()) > MAX_DEFINITIONS {
            let message = format!("the instances of this specification make over {MAX_DEFINITIONS} definitions");
            self.diagnostics.push(Diagnostic::error("too-large", name.span, message));
            return None;
        }
        if let Some((module, around)) = self.scopes[self.scope.0].inner_modules.get(&name.name).cloned() {
            let read = self.context.modules.get(&name.name).copied();
            let scope = read.unwrap_or_else(|| self.module(&module, self.module.1, self.scopes[around.0].clone()));
            self.context.modules.insert(name.name.clone(), scope);
            return Some(scope);
        }
        if !self.modules.contains_key(&name.name) {
            let message = format!("module `{}` is not defined before this point", name.name);
            self.diagnostics.push(Diagnostic::error("unknown-module", name.span, message));
        }
        self.file_module(&name.name)
    }

    pub(super) fn file_module(&mut self, name: &Rc<str>) -> Option<ScopeId> {
        if let Some(&scope) = self.shared.get(name).or(self.context.modules.get(name)) {
            return Some(scope);
        }
        let loaded = self.modules.get(name)?;
        let (module, origin) = (loaded.module.clone(), loaded.origin);
        if loaded.has_parameters {
            let scope = self.module(&module, origin, Scope::default());
            self.context.modules.insert(name.clone(), scope);
            return Some(scope);
        }
        let (context, frame) = (std::mem::take(&mut self.context), std::mem::take(&mut self.frame));
        let scope = self.module(&module, origin, Scope::default());
        let assumptions = std::mem::replace(&mut self.context, context).assumptions;
        self.frame = frame;
        self.scopes[scope.0].assumptions = assumptions;
        self.shared.insert(name.clone(), scope);
        Some(scope)
    }

    fn module(&mut self, module: &Module, origin: Origin, start: Scope) -> ScopeId {
        let scope = self.add_scope(start);
        let outer_scope = std::mem::replace(&mut self.scope, scope);
        let outer_module = std::mem::replace(&mut self.module, (module.name.name.clone(), origin));
        let (trail, may_shadow) = (self.trail.len(), std::mem::take(&mut self.may_shadow));
        crate::with_stack(|| self.contents(module));
        self.trail.truncate(trail);
        (self.scope, self.module, self.may_shadow) = (outer_scope, outer_module, may_shadow);
        self.overrides.module_scopes.entry(module.name.name.clone()).or_insert(scope);
        scope
    }

    /// Adds what `module` extends and defines to the current scope.
    pub fn contents(&mut self, module: &Module) {
        for name in &module.extends {
            self.extend(name);
        }
        let mut promises = Promises::default();
        for unit in &module.units {
            match unit {
                Unit::Constants(constants) => constants.iter().for_each(|constant| self.declare(constant, false)),
                Unit::Variables(variables) => variables.iter().for_each(|variable| self.declare(variable, true)),
                Unit::Recursive(operators) => self.promise(operators, &mut promises, false),
                Unit::Definition(definition) => {
                    let defined = self.define(definition, &mut promises);
                    self.own_definitions.extend(defined.filter(|_| self.module.1 == Origin::User));
                }
                Unit::Instance(instance) => self.instance(instance),
                Unit::Assumption(statement) => self.statement(statement, true),
                Unit::Theorem(statement) => self.statement(statement, false),
                Unit::Module(inner) => self.inner_module(inner),
            }
        }
        self.broken_promises(promises);
    }

    fn extend(&mut self, name: &Ident) {
        let Some(extended) = self.named_module(name) else { return };
        let Scope { names, inner_modules, assumptions } = self.scopes[extended.0].clone();
        self.scopes[self.scope.0].names.reserve(names.len());
        for (member, entry) in names.into_iter().filter(|(_, entry)| entry.export != Export::Never) {
            self.import(member, entry, name.span);
        }
        self.scopes[self.scope.0].inner_modules.extend(inner_modules);
        for assumption in assumptions {
            if !self.context.assumptions.iter().any(|known| known.expr.address() == assumption.expr.address()) {
                self.context.assumptions.push(assumption);
            }
        }
    }

    fn declare(&mut self, declaration: &Declaration, is_variable: bool) {
        let Declaration { name, arity } = declaration;
        if self.is_declared_again(declaration, is_variable) {
            return;
        }
        let (text, span, arities) = (name.name.to_string(), name.span, super::first_order(*arity));
        let meaning = if let Some(substitute) = self.substitute(declaration) {
            if is_variable { self.keep_apart(name, substitute) } else { substitute }
        } else if is_variable {
            // Two extended modules may declare one name, and TLC then takes them to mean the same.
            let variable = Variable { name: text, span, declared: None };
            let variable =
                *self.variables.entry(name.name.clone()).or_insert_with(|| self.model.add_variable(variable));
            Meaning::new(Target::Variable(variable), arities, span)
        } else if *arity == 0 {
            let parameter = Parameter { name: text, span, declared: None, value: None };
            let parameter =
                *self.parameters.entry(name.name.clone()).or_insert_with(|| self.model.add_parameter(parameter));
            Meaning::new(Target::Parameter(parameter), arities, span)
        } else {
            self.operator_constant(name, arities)
        };
        self.variable_sites.extend(is_variable.then_some(span));
        self.introduce(name, meaning, Export::Declaration);
    }

    /// As in TLC, a constant or variable may be declared a second time, and the first declaration stays.
    fn is_declared_again(&mut self, Declaration { name, arity }: &Declaration, is_variable: bool) -> bool {
        let Some(Entry { meaning, export: Export::Declaration }) = self.scopes[self.scope.0].names.get(&name.name)
        else {
            return false;
        };
        let is_alike = meaning.arities.len() == *arity && self.variable_sites.contains(&meaning.site) == is_variable;
        if is_alike {
            let warning =
                Diagnostic::warning("duplicate-name", name.span, format!("`{}` is already declared", name.name));
            self.diagnostics.push(warning.note(meaning.site, "the first declaration"));
        }
        is_alike
    }

    fn statement(&mut self, statement: &Statement, is_assumption: bool) {
        let (name, expr) = match statement {
            Statement::Named(definition) => {
                let Some(id) = self.define(definition, &mut Promises::default()) else { return };
                (definition.name.name.to_string(), self.model[id].body.clone())
            }
            Statement::Unnamed(body) => {
                let line = self.model.sources.get(body.span).map_or(0, |source| source.line_column(body.span.start).0);
                (format!("line {line} of {}", self.module.0), self.expression(body))
            }
        };
        if is_assumption {
            self.context.assumptions.push(throng_model::Formula { name, expr: expr.clone() });
        }
        // An instance may substitute a variable for a constant, so its assumptions need not be constant.
        if !is_assumption || self.context.instance.is_some() {
            self.theorems.push(expr);
        }
    }

    fn inner_module(&mut self, inner: &Rc<Module>) {
        let mut around = self.scopes[self.scope.0].clone();
        around.names.values_mut().for_each(|entry: &mut Entry| entry.export = Export::Never);
        let around = self.add_scope(around);
        self.scopes[self.scope.0].inner_modules.insert(inner.name.name.clone(), (inner.clone(), around));
    }
}
