//! Flattens the modules into one system: each instance gets its variables, and each transition its action.

use std::collections::{BTreeMap, BTreeSet};

use throng_model::{Behaviour, Diagnostic, Expr, Kind, Name, Op, Span, Variable, VariableId};

use crate::scope::{Builder, Entity, SHARED, ScopeId};
use crate::syntax::{Instance, Item, Mode, Module, System, Type};
use crate::transition::Part;
use crate::types::Ty;
use crate::typing::{Typed, is_place};

const INSTANCE_LIMIT: usize = 2_000;
const NESTING_LIMIT: usize = 50;

struct Flattening<'a, 'b> {
    builder: &'b mut Builder<'a>,
    modules: &'a [Module],
    /// Each instance's scope and what it declares.
    bodies: Vec<(ScopeId, &'a [Item])>,
    /// The instances under construction, outermost first.
    enclosing: Vec<(ScopeId, &'a str)>,
    included: BTreeSet<&'a str>,
    /// The interface variables that are bound to nothing else. Equal names are one variable.
    interface: BTreeMap<&'a str, Typed>,
    inputs: Vec<VariableId>,
    initially: Vec<Expr>,
}

impl<'a> Builder<'a> {
    /// Builds the behaviour, and returns the scope that properties see.
    pub fn system(&mut self, system: &'a System) -> ScopeId {
        let (bodies, enclosing, included, interface, inputs, initially) = Default::default();
        let modules = &system.modules[..];
        let mut this = Flattening { builder: self, modules, bodies, enclosing, included, interface, inputs, initially };
        this.body(SHARED, "", &system.shared, &[]);
        let mut top = SHARED;
        if let Some(last) = modules.last() {
            top = this.builder.new_scope(SHARED, String::new());
            this.body(top, &last.name.name, &last.items, &[]);
        }
        this.check_modules();
        for (name, value) in std::mem::take(&mut this.interface) {
            let span = value.expr.span;
            this.builder.scopes[top].names.entry(name).or_insert((Entity::Value { value, writable: false }, span));
        }
        this.behaviour();
        top
    }

    /// Makes macros known before anything is read, so that they may come in any order.
    pub fn declare_macros(&mut self, scope: ScopeId, items: &'a [Item]) {
        for item in items {
            if let Item::Macro(name, body) = item {
                let body = self.setting(scope, &name.name).unwrap_or(body);
                self.declare(scope, name, Entity::Macro(body));
            }
        }
    }
}

impl<'a> Flattening<'a, '_> {
    fn body(&mut self, scope: ScopeId, module: &'a str, items: &'a [Item], bindings: &[(&'a Name, Typed)]) {
        self.bodies.push((scope, items));
        self.included.insert(module);
        self.builder.declare_macros(scope, items);
        for item in items {
            match item {
                Item::Type(name, written) => {
                    let ty = self.builder.type_(scope, written);
                    self.builder.declare(scope, name, Entity::Type(ty));
                }
                Item::Variables(mode, names, written) => self.variables(scope, *mode, names, written, bindings),
                _ => {}
            }
        }
        self.enclosing.push((scope, module));
        for item in items {
            if let Item::Instance(instance) = item {
                self.instance(scope, instance);
            }
        }
        self.enclosing.pop();
    }

    fn variables(
        &mut self,
        scope: ScopeId,
        mode: Mode,
        names: &'a [Name],
        written: &'a Type,
        bindings: &[(&'a Name, Typed)],
    ) {
        let ty = self.builder.type_(scope, written);
        for name in names {
            let bound = bindings.iter().find(|binding| binding.0.name == name.name).map(|binding| binding.1.clone());
            let value = match bound.or_else(|| self.outer(name)).filter(|_| mode.shared) {
                Some(outer) => self.linked(name, &ty, outer),
                None => self.variable(scope, mode, name, &ty),
            };
            if let Some(setting) = mode.read_only.then(|| self.builder.setting(scope, &name.name)).flatten() {
                let fixed = self.builder.in_state(scope, setting, &ty);
                self.initially.push(value.expr.clone().binary(Op::Equal, fixed.expr));
            }
            self.builder.declare(scope, name, Entity::Value { value, writable: !mode.read_only });
        }
    }

    /// The variable that an interface variable stands for by its name.
    fn outer(&self, name: &Name) -> Option<Typed> {
        let scopes = self.enclosing.iter().rev().map(|instance| instance.0).chain([SHARED]);
        let mut declared = scopes.filter_map(|scope| match self.builder.scopes[scope].names.get(name.name.as_str()) {
            Some((Entity::Value { value, .. }, _)) if is_place(&value.expr) => Some(value),
            _ => None,
        });
        declared.next().or_else(|| self.interface.get(name.name.as_str())).cloned()
    }

    fn linked(&mut self, name: &Name, ty: &Ty, outer: Typed) -> Typed {
        if ty.fits(&outer.ty) {
            return outer;
        }
        let message = format!("`{}` has the type `{ty}`, but stands for a value of type `{}`", name.name, outer.ty);
        self.builder.report(Diagnostic::error("type", name.span, message).note(outer.expr.span, "that value"))
    }

    fn variable(&mut self, scope: ScopeId, mode: Mode, name: &'a Name, ty: &Ty) -> Typed {
        let prefix = if mode.shared { "" } else { &self.builder.scopes[scope].prefix };
        let mut full = format!("{prefix}{}", name.name);
        // The last module may hide a shared name.
        while self.builder.model.variables.iter().any(|variable| variable.name == full) {
            full.push('_');
        }
        let id = self.builder.model.add_variable(Variable {
            name: full,
            span: name.span,
            declared: Some(ty.declared(name.span)),
        });
        self.builder.types.push(ty.clone());
        self.inputs.extend(mode.read_only.then_some(id));
        let value = Typed::leaf(Expr::new(Kind::Variable(id), name.span), ty.clone());
        if mode.shared {
            self.interface.insert(&name.name, value.clone());
        }
        value
    }

    fn instance(&mut self, outer: ScopeId, Instance { label, module, bindings }: &'a Instance) {
        let error = |code, message: String| Diagnostic::error(code, module.span, message);
        let name = module.name.as_str();
        let found = match self.modules.iter().find(|known| known.name.name == name) {
            None => {
                let known = self.modules.iter().map(|known| known.name.name.as_str());
                Err(error("unknown-name", format!("unknown module `{name}`")).suggest(name, known))
            }
            Some(_) if self.enclosing.iter().any(|instance| instance.1 == name) => {
                Err(error("recursion", format!("the module `{name}` includes itself")))
            }
            Some(_) if self.bodies.len() > INSTANCE_LIMIT || self.enclosing.len() > NESTING_LIMIT => {
                Err(error("too-large", format!("there may be {INSTANCE_LIMIT} instances, nested {NESTING_LIMIT} deep")))
            }
            Some(found) => Ok(found),
        };
        let found = match found {
            Ok(found) => found,
            Err(error) => return self.builder.diagnostics.push(error),
        };
        let bind = |(name, term): &'a (Name, _)| (name, self.builder.in_state(outer, term, &Ty::Unknown));
        let bindings: Vec<_> = bindings.iter().map(bind).collect();
        self.check_bindings(found, &bindings);
        let scope = self.labelled(outer, label);
        self.body(scope, name, &found.items, &bindings);
    }

    fn check_bindings(&mut self, module: &'a Module, bindings: &[(&'a Name, Typed)]) {
        let interface = module.items.iter().flat_map(|item| match item {
            Item::Variables(mode, names, _) if mode.shared => &names[..],
            _ => &[],
        });
        let interface: Vec<_> = interface.map(|name| name.name.as_str()).collect();
        for (at, (name, _)) in bindings.iter().enumerate() {
            if let Some((first, _)) = bindings[..at].iter().find(|earlier| earlier.0.name == name.name) {
                self.builder.duplicate(name, first.span);
            } else if !interface.contains(&name.name.as_str()) {
                let message = format!("`{}` has no external variable `{}`", module.name.name, name.name);
                self.builder.report(
                    Diagnostic::error("unknown-name", name.span, message).suggest(&name.name, interface.clone()),
                );
            }
        }
    }

    /// A new scope under a label. Instances that share one are numbered in traces, and no property can name them.
    fn labelled(&mut self, outer: ScopeId, label: &'a Name) -> ScopeId {
        let base = format!("{}{}", self.builder.scopes[outer].prefix, label.name);
        let mut prefixes = std::iter::once(format!("{base}.")).chain((2..).map(|number| format!("{base}#{number}.")));
        let prefix =
            prefixes.find(|prefix| self.bodies.iter().all(|body| self.builder.scopes[body.0].prefix != *prefix));
        let scope = self.builder.new_scope(SHARED, prefix.expect("some number is free"));
        let labels = &mut self.builder.scopes[outer].labels;
        match labels.get(label.name.as_str()).map(|earlier| earlier.1) {
            None => drop(labels.insert(&label.name, (Entity::Instance(scope), label.span))),
            Some(first) => {
                labels.insert(&label.name, (Entity::Ambiguous, first));
                let warning = Diagnostic::warning(
                    "shared-label",
                    first,
                    format!("several instances have the label `{}`", label.name),
                );
                self.builder.report(warning.help("give each its own, so that properties can name their variables"));
            }
        }
        scope
    }

    fn check_modules(&mut self) {
        for (at, Module { name, .. }) in self.modules.iter().enumerate() {
            if let Some(first) = self.modules[..at].iter().find(|earlier| earlier.name.name == name.name) {
                self.builder.duplicate(name, first.name.span);
            } else if !self.included.contains(name.name.as_str())
                && !self.builder.diagnostics.iter().any(Diagnostic::is_error)
            {
                let message = format!("the module `{}` is no part of the system, which is the last module", name.name);
                self.builder.report(Diagnostic::warning("unused-module", name.span, message));
            }
        }
    }

    fn behaviour(&mut self) {
        let mut parts: Vec<Part> = Vec::new();
        for &(scope, items) in &self.bodies {
            for item in items {
                match item {
                    Item::Macro(name, _) => drop(self.builder.entity(scope, name)),
                    Item::Initially(term) => self.initially.push(self.builder.in_state(scope, term, &Ty::Bool).expr),
                    Item::Transition(transition) => parts.push(self.builder.part(scope, transition)),
                    _ => {}
                }
            }
        }
        let init = Expr::all(self.initially.drain(..), Span::NONE);
        self.warn_of_unconstrained(&init, &parts);
        let variables = (0..self.builder.types.len() as u32).map(VariableId).collect();
        let (next, fairness) = self.builder.actions(parts);
        let init = Expr::new(Kind::Relation(variables, init), Span::NONE);
        self.builder.model.behaviour = Some(Behaviour { init, next, fairness });
    }

    fn warn_of_unconstrained(&mut self, init: &Expr, parts: &[Part]) {
        let model = &self.builder.model;
        let mut given: BTreeSet<_> = self.inputs.iter().copied().chain(parts.iter().flat_map(Part::changes)).collect();
        let (mut formulas, mut called) = (vec![init], BTreeSet::new());
        while let Some(formula) = formulas.pop() {
            match formula.kind {
                Kind::Variable(id) => drop(given.insert(id)),
                Kind::Call(id, _) if called.insert(id) => formulas.push(&model[id].body),
                _ => formulas.extend(formula.children()),
            }
        }
        for (id, Variable { name, span, .. }) in (0..).map(VariableId).zip(&model.variables) {
            if !given.contains(&id) && self.builder.types[id.index()].is_unbounded() {
                let message = format!("`{name}` is unconstrained and never assigned, so it may hold any integers");
                let help = "constrain it with `where`, or declare it `in` if this is meant";
                self.builder.diagnostics.push(Diagnostic::warning("unconstrained", *span, message).help(help));
            }
        }
    }
}
