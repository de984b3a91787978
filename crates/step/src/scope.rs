//! What names stand for, and the state that is shared while a model is built.

use std::collections::{BTreeMap, BTreeSet};

use throng_model::{Definition, Diagnostic, Expr, Kind, Model, Name, Span, Symbol, Value};

use crate::syntax::Term;
use crate::types::Ty;
use crate::typing::Typed;

pub type ScopeId = usize;
pub const SHARED: ScopeId = 0;

#[derive(Clone)]
pub enum Entity<'a> {
    /// A variable, a bound name, or a macro that has been used.
    Value {
        value: Typed,
        writable: bool,
    },
    Macro(&'a Term),
    /// A macro whose body is being read.
    Expanding,
    Type(Ty),
    Instance(ScopeId),
    /// A label that several instances have.
    Ambiguous,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub parent: Option<ScopeId>,
    /// The labels that lead here, each with its dot.
    pub prefix: String,
    pub names: BTreeMap<&'a str, (Entity<'a>, Span)>,
    /// Apart from the other names, since a label may repeat its module's name or a variable's.
    pub labels: BTreeMap<&'a str, (Entity<'a>, Span)>,
}

pub struct Builder<'a> {
    pub model: Model,
    pub diagnostics: Vec<Diagnostic>,
    pub scopes: Vec<Scope<'a>>,
    /// The type of each of the model's variables.
    pub types: Vec<Ty>,
    /// The members of all enumerations.
    pub constants: BTreeMap<&'a str, Symbol>,
    pub settings: &'a [(String, Term)],
    pub settings_used: BTreeSet<&'a str>,
    /// How deep the expression at hand is, through macros too, and how many terms were read in all.
    pub depth: usize,
    pub effort: usize,
}

impl<'a> Builder<'a> {
    pub fn new(model: Model, diagnostics: Vec<Diagnostic>, settings: &'a [(String, Term)]) -> Self {
        let (types, constants, settings_used) = Default::default();
        let scopes = vec![Scope::default()];
        Builder { model, diagnostics, scopes, types, constants, settings, settings_used, depth: 0, effort: 0 }
    }

    pub fn finish(mut self) -> (Model, Vec<Diagnostic>) {
        for (name, _) in self.settings.iter().filter(|setting| !self.settings_used.contains(setting.0.as_str())) {
            let message = format!("`--set {name}`: there is no macro or `in` variable of that name");
            let known = self.scopes.iter().flat_map(|scope| scope.names.keys().copied());
            self.diagnostics.push(Diagnostic::error("option", Span::NONE, message).suggest(name, known));
        }
        if self.diagnostics.iter().any(|diagnostic| diagnostic.code == "syntax") {
            // What the parser skipped may be just what a warning misses.
            self.diagnostics.retain(Diagnostic::is_error);
        }
        // Each instance of a module finds the same faults.
        self.diagnostics.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
        self.diagnostics.dedup_by(|a, b| a.span == b.span && a.message == b.message);
        (self.model, self.diagnostics)
    }

    pub fn report(&mut self, diagnostic: Diagnostic) -> Typed {
        let span = diagnostic.span;
        self.diagnostics.push(diagnostic);
        Typed::unknown(span)
    }

    pub fn error(&mut self, code: &'static str, span: Span, message: impl Into<String>) -> Typed {
        self.report(Diagnostic::error(code, span, message))
    }

    pub fn new_scope(&mut self, parent: ScopeId, prefix: String) -> ScopeId {
        self.scopes.push(Scope { parent: Some(parent), prefix, ..Scope::default() });
        self.scopes.len() - 1
    }

    pub fn duplicate(&mut self, name: &Name, first: Span) {
        let error = Diagnostic::error("duplicate-name", name.span, format!("`{}` is declared twice", name.name));
        self.report(error.note(first, "first declared here"));
    }

    pub fn declare(&mut self, scope: ScopeId, name: &'a Name, entity: Entity<'a>) {
        if let Some((_, first)) = self.scopes[scope].names.insert(&name.name, (entity, name.span)) {
            self.duplicate(name, first);
        }
    }

    /// The value that `--set` gives to a name.
    pub fn setting(&mut self, scope: ScopeId, name: &str) -> Option<&'a Term> {
        let qualified = format!("{}{name}", self.scopes[scope].prefix);
        let (key, value) = self.settings.iter().rev().find(|setting| setting.0 == name || setting.0 == qualified)?;
        self.settings_used.insert(key);
        Some(value)
    }

    fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The nearest scope that declares a name.
    pub fn owner(&self, scope: ScopeId, name: &str) -> Option<ScopeId> {
        self.outwards(scope).find(|&scope| self.scopes[scope].names.contains_key(name))
    }

    pub fn unknown(&mut self, scope: ScopeId, name: &Name) -> Typed {
        let error = Diagnostic::error("unknown-name", name.span, format!("unknown name `{}`", name.name));
        let visible = self.outwards(scope).flat_map(|scope| self.scopes[scope].names.keys());
        let visible: Vec<_> = visible.chain(self.constants.keys()).copied().collect();
        let has_it = |other: &&Scope| other.names.contains_key(name.name.as_str()) && !other.prefix.is_empty();
        let error = match self.scopes.iter().find(has_it).filter(|_| self.scopes[scope].prefix.is_empty()) {
            Some(instance) => error.help(format!("did you mean `{}{}`?", instance.prefix, name.name)),
            None => error.suggest(&name.name, visible),
        };
        self.report(error)
    }

    /// The value of `label.label.name`, and whether it may be assigned from `scope`.
    pub fn path(&mut self, mut scope: ScopeId, path: &'a [Name]) -> (Typed, bool) {
        let (name, labels) = path.split_last().expect("a path has a name");
        for label in labels {
            let found = self.outwards(scope).find_map(|at| self.scopes[at].labels.get(label.name.as_str()));
            let error = |message| Diagnostic::error("unknown-name", label.span, message);
            scope = match found {
                Some((Entity::Instance(inner), _)) => *inner,
                Some(_) => {
                    return (self.report(error(format!("several instances have the label `{}`", label.name))), true);
                }
                None => {
                    let known = self.outwards(scope).flat_map(|at| self.scopes[at].labels.keys().copied());
                    let error =
                        error(format!("no instance has the label `{}`", label.name)).suggest(&label.name, known);
                    return (self.report(error), true);
                }
            };
        }
        match self.owner(scope, &name.name) {
            Some(owner) => self.entity(owner, name),
            None => match self.constants.get(name.name.as_str()) {
                Some(symbol) => (Typed::literal(Value::Atom(symbol.clone()), name.span), false),
                None => (self.unknown(scope, name), true),
            },
        }
    }

    pub fn entity(&mut self, owner: ScopeId, name: &'a Name) -> (Typed, bool) {
        let (entity, span) = self.scopes[owner].names[name.name.as_str()].clone();
        let problem = match entity {
            Entity::Value { value, writable } => return (value, writable),
            Entity::Macro(body) => {
                self.scopes[owner].names.insert(&name.name, (Entity::Expanding, span));
                let value = self.term(owner, body);
                let value = self.named(format!("{}{}", self.scopes[owner].prefix, name.name), span, value);
                self.scopes[owner]
                    .names
                    .insert(&name.name, (Entity::Value { value: value.clone(), writable: false }, span));
                return (value, false);
            }
            Entity::Expanding => format!("the macro `{}` is defined in terms of itself", name.name),
            _ => format!("`{}` is a type, not a value", name.name),
        };
        (self.error("misplaced-name", name.span, problem), true)
    }

    /// A macro about one state becomes a definition, so that it is printed by its name.
    fn named(&mut self, name: String, span: Span, value: Typed) -> Typed {
        if value.primed || value.temporal || value.expr.children().is_empty() || matches!(value.ty, Ty::Array(..)) {
            return value;
        }
        let id = self.model.add_definition(Definition { name, span, parameters: Vec::new(), body: value.expr });
        Typed { expr: Expr::new(Kind::Call(id, Vec::new()), span), ..value }
    }
}
