//! `INSTANCE`: reads a module again, with other meanings for its constants and variables.

use std::rc::Rc;

use hashbrown::HashMap;
use throng_model::{Diagnostic, Formula, VariableId};

use super::definition::arities;
use super::scope::{Entry, Export, Meaning, Scope, ScopeId, Target};
use super::{Resolver, count, first_order};
use crate::syntax::ast::{self, Core, Declaration, Ident};

/// One reading of a module and of those that it extends.
#[derive(Default)]
pub struct Context {
    /// Absent for the root module.
    pub instance: Option<Substitutions>,
    /// What the names of its definitions start with, such as `Outer!Inner!`.
    pub prefix: String,
    pub modules: HashMap<Rc<str>, ScopeId>,
    pub assumptions: Vec<Formula>,
}

pub struct Substitutions {
    pub number: usize,
    /// The variables that one of the module's has been renamed to.
    renamed: Vec<VariableId>,
    module: Ident,
    /// Those after `WITH` that no declaration has claimed yet.
    explicit: Vec<(Ident, Meaning)>,
    /// Where the others are looked up by name.
    around: ScopeId,
    claimed: Vec<Rc<str>>,
}

impl Resolver {
    pub(super) fn instance(&mut self, instance: &ast::Instance) {
        let depth = self.frame.len();
        let members = self.scoped(|resolver| {
            resolver.bind_all(&instance.parameters);
            resolver.members(instance)
        });
        let export = if instance.local { Export::Never } else { Export::Definition };
        let members = members.into_iter();
        let Some(name) = &instance.name else {
            return members
                .for_each(|(name, meaning)| self.import(name, Entry { meaning, export }, instance.module.span));
        };
        let names = members.map(|(name, meaning)| (name, Entry { meaning, export: Export::Definition })).collect();
        let target = Target::Instance(self.add_scope(Scope { names, ..Scope::default() }), depth);
        self.introduce(name, Meaning::new(target, arities(&instance.parameters), name.span), export);
    }

    fn members(&mut self, instance: &ast::Instance) -> Vec<(Rc<str>, Rc<Meaning>)> {
        let explicit =
            instance.substitutions.iter().map(|(name, value)| (name.clone(), self.substitution(name, value)));
        let (explicit, module) = (explicit.collect(), instance.module.clone());
        self.instances += 1;
        let substitutions = Substitutions {
            number: self.instances,
            renamed: Vec::new(),
            module,
            explicit,
            around: self.scope,
            claimed: Vec::new(),
        };
        let own_prefix = instance.name.as_ref().map_or(String::new(), |name| format!("{}!", name.name));
        let prefix = format!("{}{own_prefix}", self.context.prefix);
        let context = Context { instance: Some(substitutions), prefix, ..Context::default() };
        let outer = std::mem::replace(&mut self.context, context);
        let scope = self.named_module(&instance.module);
        let finished = std::mem::replace(&mut self.context, outer);
        let (Some(scope), Some(substitutions)) = (scope, finished.instance) else { return Vec::new() };
        self.unclaimed(&substitutions);

        let exported = self.scopes[scope.0].names.iter().filter(|(_, entry)| entry.export == Export::Definition);
        let mut members: Vec<_> = exported.map(|(name, entry)| (name.clone(), entry.meaning.clone())).collect();
        // The order decides the ids of the definitions that are made for them.
        members.sort_unstable_by_key(|(_, meaning)| meaning.site);
        for (name, meaning) in &mut members {
            // A definition of a module without parameters is passed on as it is, unless it is renamed or hidden.
            let original = meaning.replaceable.map_or(meaning.target, |(original, _)| original);
            let is_substituted = matches!(original, Target::Definition(id, _) if self.instantiated.contains_key(&id));
            if is_substituted || instance.local || instance.name.is_some() {
                self.copy_for_instance(&own_prefix, name, meaning, instance.module.span);
            }
        }
        members
    }

    fn substitution(&mut self, name: &Ident, value: &ast::Expr) -> Meaning {
        let same = value.as_name().and_then(|other| self.find(&other.name));
        let same = same.filter(|meaning| !matches!(meaning.target, Target::Instance(..)));
        match same.map(|meaning| Meaning::clone(&meaning)).or_else(|| self.qualified_operator(name, value)) {
            Some(meaning) => meaning,
            None => self.close_over(name, value),
        }
    }

    /// What a constant or variable stands for, if an instance is being read.
    pub(super) fn substitute(&mut self, declaration: &Declaration) -> Option<Meaning> {
        let Declaration { name, arity } = declaration;
        let substitutions = self.context.instance.as_mut()?;
        substitutions.claimed.push(name.name.clone());
        let explicit = substitutions.explicit.iter().position(|(target, _)| target.name == name.name);
        let explicit = explicit.map(|position| substitutions.explicit.remove(position));
        let (module, around) = (substitutions.module.clone(), substitutions.around);
        let (place, found) = match explicit {
            Some((target, meaning)) => (target.span, Some(meaning)),
            None => (module.span, self.find_in(around, &name.name).map(|meaning| Meaning::clone(&meaning))),
        };
        let arities = first_order(*arity);
        let error = match found.filter(|meaning| !matches!(meaning.target, Target::Instance(..))) {
            Some(meaning) if meaning.arities == arities => {
                return Some(Meaning::new(meaning.target, arities, name.span));
            }
            Some(_) => {
                let message = format!("what stands for `{}` must take {}", name.name, count(*arity, "plain argument"));
                Diagnostic::error("arity", place, message)
            }
            None => {
                let message = format!("nothing stands for `{}` of module `{}`", name.name, module.name);
                Diagnostic::error("substitution", place, message).help(format!("add `WITH {} <- ...`", name.name))
            }
        };
        self.diagnostics.push(error.note(name.span, "declared here"));
        Some(Meaning::new(Target::Core(Core::Bool(true)), arities, name.span))
    }

    /// A variable that is more than renamed gets a definition of its own, by which `enabled` knows it.
    pub(super) fn keep_apart(&mut self, name: &Ident, substitute: Meaning) -> Meaning {
        let Some(Substitutions { number, renamed, .. }) = &mut self.context.instance else { return substitute };
        if let Target::Variable(variable) = substitute.target
            && !renamed.contains(&variable)
        {
            renamed.push(variable);
            return substitute;
        }
        let (number, id) = (*number, self.reserve(name));
        self.fill(id, &self.frame.clone(), |resolver| {
            (Vec::new(), resolver.call(substitute.target, None, Vec::new(), name.span))
        });
        self.substituted.entry(number).or_default().insert(id);
        Meaning { target: Target::Definition(id, self.frame.len()), ..substitute }
    }

    fn unclaimed(&mut self, substitutions: &Substitutions) {
        for (Ident { name, span }, _) in &substitutions.explicit {
            let message = match substitutions.claimed.contains(name) {
                true => format!("`{name}` is substituted twice"),
                false => format!("module `{}` has no constant or variable `{name}`", substitutions.module.name),
            };
            let error = Diagnostic::error("substitution", *span, message);
            self.diagnostics.push(error.suggest(name, substitutions.claimed.iter().map(|name| &**name)));
        }
    }
}
