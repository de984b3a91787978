//! What names mean, and where.

use std::rc::Rc;

use hashbrown::HashMap;
use throng_model::{DefinitionId, Diagnostic, Formula, LocalId, Name, Native, ParameterId, Span, VariableId};

use super::{Arities, Resolver};
use crate::library;
use crate::syntax::ast::{self, Core, Ident};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ScopeId(pub usize);

/// The scope of the language's own operators.
const LANGUAGE: ScopeId = ScopeId(1);

#[derive(Clone, Default)]
pub struct Scope {
    pub names: HashMap<Rc<str>, Entry>,
    /// Each inner module, with what was visible where it stands.
    pub inner_modules: HashMap<Rc<str>, (Rc<ast::Module>, ScopeId)>,
    /// Those of a module without parameters, for the modules that extend it.
    pub assumptions: Vec<Formula>,
}

#[derive(Clone)]
pub struct Entry {
    pub meaning: Rc<Meaning>,
    pub export: Export,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Export {
    Never,
    /// A constant or variable: passed on by `EXTENDS`, but not by `INSTANCE`.
    Declaration,
    Definition,
}

#[derive(Clone)]
pub struct Meaning {
    pub target: Target,
    pub arities: Arities,
    /// Where the name was introduced.
    pub site: Span,
    /// What `!` selects from.
    pub source: Option<Source>,
    /// If the `.cfg` may replace `target`: what an instance still sees, and the key of the replacement.
    pub replaceable: Option<(Target, Span)>,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// A position in the frame.
    Local(usize),
    Parameter(ParameterId),
    Variable(VariableId),
    /// With the depth of the frame that it is passed.
    Definition(DefinitionId, usize),
    /// The members of a named instance, and the depth of the frame that they are passed before its arguments.
    Instance(ScopeId, usize),
    Core(Core),
    Native(Native),
}

#[derive(Clone)]
pub struct Source {
    pub definition: Rc<ast::Definition>,
    pub scope: ScopeId,
    /// The depth of the frame around it.
    pub depth: usize,
}

impl Meaning {
    pub fn new(target: Target, arities: Arities, site: Span) -> Meaning {
        Meaning { target, arities, site, source: None, replaceable: None }
    }
}

impl Resolver {
    pub(super) fn add_scope(&mut self, scope: Scope) -> ScopeId {
        self.scopes.push(scope);
        ScopeId(self.scopes.len() - 1)
    }

    pub(super) fn find_in(&self, scope: ScopeId, name: &str) -> Option<Rc<Meaning>> {
        let entry = self.scopes[scope.0].names.get(name).or_else(|| self.scopes[LANGUAGE.0].names.get(name));
        entry.map(|entry| entry.meaning.clone())
    }

    pub fn find(&self, name: &str) -> Option<Rc<Meaning>> {
        self.find_in(self.scope, name)
    }

    pub fn unknown(&self, name: &Ident) -> Diagnostic {
        if &*name.name == "@" {
            return Diagnostic::error("unknown-name", name.span, "`@` has a meaning only in a new value of `EXCEPT`");
        }
        let message = if &*name.name == "-." {
            "negation is not defined".into()
        } else {
            format!("unknown name `{}`", name.name)
        };
        let error = Diagnostic::error("unknown-name", name.span, message);
        let known = [self.scope, LANGUAGE].into_iter().flat_map(|scope| self.scopes[scope.0].names.keys());
        match library::module_defining(&name.name) {
            Some(module) => error.help(format!("add `{module}` to EXTENDS")),
            // Each suggestion costs a pass over the scope, and nobody reads this far.
            None if self.diagnostics.len() > 100 => error,
            None => error.suggest(&name.name, known.map(|name| &**name)),
        }
    }

    /// Gives a name its meaning until the end of the module, or of the innermost [`Resolver::scoped`].
    pub(super) fn introduce(&mut self, name: &Ident, meaning: Meaning, export: Export) {
        if let Some(earlier) = self.find(&name.name).filter(|_| !self.may_shadow && &*name.name != "@") {
            let error = Diagnostic::error("duplicate-name", name.span, format!("`{}` is already defined", name.name));
            self.diagnostics.push(match earlier.site {
                Span::NONE => error.help("it is part of TLA+ itself"),
                site => error.note(site, "the first definition").help("TLA+ has no shadowing, so rename one of them"),
            });
        }
        self.replace(&name.name, meaning, export);
    }

    pub(super) fn replace(&mut self, name: &Rc<str>, meaning: Meaning, export: Export) {
        let hidden = self.scopes[self.scope.0].names.insert(name.clone(), Entry { meaning: Rc::new(meaning), export });
        self.trail.push((name.clone(), hidden));
    }

    /// Adds a name of another module. Of two meanings with the same arity the first stays, as in TLC.
    pub(super) fn import(&mut self, name: Rc<str>, second: Entry, imported_at: Span) {
        let first = self.scopes[self.scope.0].names.entry(name.clone()).or_insert_with(|| second.clone());
        if first.export == Export::Never {
            first.export = second.export;
        }
        let is_alike = first.export == second.export || second.export == Export::Never;
        let (first, second) = (&first.meaning, &second.meaning);
        let wording = |meaning: &Meaning| {
            let body = meaning.source.as_ref().map(|source| self.model.sources.text(source.definition.body.span));
            body.map(|text| text.split_whitespace().collect::<String>())
        };
        if first.site == second.site || self.may_shadow {
            return;
        }
        let message = format!("this brings a second `{name}`");
        let diagnostic = if !is_alike || first.arities.len() != second.arities.len() {
            Diagnostic::error("duplicate-name", imported_at, message + ", of another kind or arity")
        } else if first.source.is_none() || wording(first) != wording(second) {
            Diagnostic::warning("duplicate-name", imported_at, message + ", which is ignored")
        } else {
            return;
        };
        self.diagnostics.push(diagnostic.note(first.site, "the first").note(second.site, "the second"));
    }

    /// Runs `body`, and then forgets the names that it bound.
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let (trail, depth) = (self.trail.len(), self.frame.len());
        let result = body(self);
        self.frame.truncate(depth);
        let names = &mut self.scopes[self.scope.0].names;
        for (name, hidden) in self.trail.drain(trail..).rev() {
            match hidden {
                Some(hidden) => names.insert(name, hidden),
                None => names.remove(&name),
            };
        }
        result
    }

    pub(super) fn local(&mut self, name: &str, span: Span) -> LocalId {
        self.model.add_local(Name { name: name.into(), span })
    }

    /// Puts a new local on the frame, without naming it yet.
    pub(super) fn push_local(&mut self, name: &Ident, arities: Arities) -> (LocalId, Meaning) {
        let local = self.local(&name.name, name.span);
        self.frame.push((local, arities.clone()));
        (local, Meaning::new(Target::Local(self.frame.len() - 1), arities, name.span))
    }

    pub(super) fn bind(&mut self, name: &Ident, arity: usize) -> LocalId {
        let (local, meaning) = self.push_local(name, super::first_order(arity));
        self.introduce(name, meaning, Export::Never);
        local
    }

    pub(super) fn bind_all(&mut self, parameters: &[ast::Declaration]) -> Vec<LocalId> {
        parameters.iter().map(|parameter| self.bind(&parameter.name, parameter.arity)).collect()
    }

    /// Runs `body` in a frame of fresh locals, one for each of these, which it is given.
    pub(super) fn in_fresh_frame<T>(
        &mut self,
        like: &[(LocalId, Arities)],
        body: impl FnOnce(&mut Self, Vec<LocalId>) -> T,
    ) -> T {
        let fresh =
            like.iter().map(|(local, arities)| (self.model.add_local(self.model[*local].clone()), arities.clone()));
        let fresh: Vec<_> = fresh.collect();
        let locals = fresh.iter().map(|&(local, _)| local).collect();
        let outer = std::mem::replace(&mut self.frame, fresh);
        let result = self.scoped(|resolver| body(resolver, locals));
        self.frame = outer;
        result
    }
}
