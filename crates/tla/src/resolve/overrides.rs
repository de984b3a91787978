//! Gives constants their values, and replaces the definitions that the `.cfg` overrides.
//!
//! A replacement is usually defined after what it replaces. So a name that the `.cfg` mentions is reached through a
//! slot, a definition that forwards to the original until its body is exchanged.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use throng_model::{DefinitionId, Diagnostic, Expr, Kind, Op, Span, Value};

use super::scope::{Meaning, ScopeId, Target};
use super::{Arities, Resolver, count};
use crate::config::{Assignment, Config, Replacement};
use crate::syntax::ast::Ident;

#[derive(Default)]
pub struct Overrides {
    /// The names on the left of `=` and `<-`, each with whether `[Module]` follows.
    wanted: HashSet<(Rc<str>, bool)>,
    slots: Vec<Slot>,
    /// The operator constants that have no value yet.
    unset: Vec<Ident>,
    pub module_scopes: HashMap<Rc<str>, ScopeId>,
}

struct Slot {
    /// The slots of one name in all instances of its module share this.
    key: Key,
    id: DefinitionId,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Key {
    /// `Name <- Other` replaces a name where one definition or `INSTANCE` has put it: the sites of both.
    Name(Span, Span),
    /// `Name <- [Module] Other` replaces the body of a definition, however it is reached.
    Body(Span),
}

impl Overrides {
    pub fn new(config: &Config) -> Overrides {
        let wanted = config.assignments.iter().map(|given| (given.name.name.clone(), given.module.is_some())).collect();
        Overrides { wanted, ..Overrides::default() }
    }

    fn wants(&self, name: &Rc<str>, in_module: bool) -> bool {
        self.wanted.contains(&(name.clone(), in_module))
    }
}

impl Resolver {
    fn slot(&mut self, name: &Ident, key: Key, meaning: &Meaning) -> Target {
        let (id, frame) = (self.reserve(name), self.frame.clone());
        self.instantiated.remove(&id);
        self.fill(id, &frame, |resolver| {
            let (parameters, arguments) = resolver.forwarded(&meaning.arities, name.span);
            (parameters, resolver.call(meaning.target, None, arguments, name.span))
        });
        self.overrides.slots.push(Slot { key, id, depth: frame.len() });
        Target::Definition(id, frame.len())
    }

    fn behind_slot(&mut self, name: &Ident, meaning: &mut Meaning, placed_at: Span) {
        meaning.replaceable = Some((meaning.target, placed_at));
        meaning.target = self.slot(name, Key::Name(meaning.site, placed_at), meaning);
    }

    pub(super) fn make_replaceable(&mut self, name: &Ident, mut meaning: Meaning) -> Meaning {
        if self.overrides.wants(&name.name, true) {
            meaning.target = self.slot(name, Key::Body(meaning.site), &meaning);
        }
        if self.overrides.wants(&name.name, false) {
            self.behind_slot(name, &mut meaning, name.span);
        }
        meaning
    }

    /// An instance's copy of a definition is replaced apart from the original, so `I!Op` can serve to override `Op`.
    pub(super) fn copy_for_instance(&mut self, prefix: &str, name: &str, meaning: &mut Rc<Meaning>, instance: Span) {
        if let Some((original, _)) = meaning.replaceable {
            *meaning = Rc::new(Meaning { target: original, replaceable: None, ..Meaning::clone(meaning) });
        }
        let name = Ident { name: format!("{prefix}{name}").into(), span: meaning.site };
        if self.overrides.wants(&name.name, false) && !matches!(meaning.target, Target::Instance(..)) {
            self.behind_slot(&name, Rc::make_mut(meaning), instance);
        }
    }

    pub(super) fn operator_constant(&mut self, name: &Ident, arities: Arities) -> Meaning {
        let mut meaning = Meaning::new(Target::Core(crate::syntax::ast::Core::Bool(true)), arities, name.span);
        self.behind_slot(name, &mut meaning, name.span);
        self.overrides.unset.push(name.clone());
        meaning
    }

    pub fn unset_operators(&self) -> &[Ident] {
        &self.overrides.unset
    }

    /// What the left side of an assignment means.
    pub fn assigned(&self, assignment: &Assignment) -> Result<Rc<Meaning>, Diagnostic> {
        let Assignment { name, module, .. } = assignment;
        let mut scope = match module {
            None => self.scope,
            Some(module) => *self.overrides.module_scopes.get(&module.name).ok_or_else(|| {
                let message = format!("the specification uses no module `{}`", module.name);
                let known = self.overrides.module_scopes.keys().map(|name| &**name);
                Diagnostic::error("config-name", module.span, message).suggest(&module.name, known)
            })?,
        };
        let unknown = || Diagnostic { code: "config-name", ..self.unknown(name) };
        let (instances, last) =
            name.name.rsplit_once('!').filter(|(_, last)| !last.is_empty()).unwrap_or(("", &name.name));
        for instance in instances.split_terminator('!') {
            let Some(Target::Instance(inner, _)) = self.find_in(scope, instance).map(|found| found.target) else {
                return Err(unknown());
            };
            scope = inner;
        }
        self.find_in(scope, last).ok_or_else(unknown)
    }

    pub fn assign(&mut self, assignment: &Assignment, meaning: &Meaning) {
        let name = &assignment.name;
        if let (Target::Parameter(parameter), None) = (meaning.target, &assignment.module) {
            self.model.parameters[parameter.index()].value = Some(self.replacement(assignment, &[], Vec::new()));
            return;
        }
        let key = match assignment.module {
            Some(_) => Some(Key::Body(meaning.site)),
            None => meaning.replaceable.map(|(_, placed_at)| Key::Name(meaning.site, placed_at)),
        };
        let slots = self.overrides.slots.iter().filter(|slot| Some(slot.key) == key);
        let slots: Vec<_> = slots.map(|slot| (slot.id, slot.depth)).collect();
        if slots.is_empty() {
            let message = format!("`{}` is neither a constant nor a definition that can be replaced", name.name);
            self.diagnostics.push(Diagnostic::error("config-name", name.span, message));
        }
        for (id, depth) in slots {
            let (parameters, arguments) = self.forwarded(&meaning.arities, name.span);
            let body = self.replacement(assignment, &meaning.arities, arguments);
            let definition = &mut self.model.definitions[id.index()];
            definition.parameters.splice(depth.., parameters);
            definition.body = body;
        }
        self.overrides.unset.retain(|constant| constant.span != meaning.site);
    }

    fn replacement(&mut self, assignment: &Assignment, arities: &[usize], arguments: Vec<Expr>) -> Expr {
        let Ident { name, span } = &assignment.name;
        let literal = |value: &Value| Expr::literal(value.clone(), *span);
        let fits = |row: &(Vec<Value>, Value)| row.0.len() == arities.len() && arities.iter().all(|&arity| arity == 0);
        match &assignment.replacement {
            Replacement::Value(value) => return literal(value),
            Replacement::Table(rows) if rows.iter().all(fits) => {
                let given = Expr::op(Op::Tuple, arguments, *span);
                let test =
                    |row: &[Value]| Expr::op(Op::Equal, [given.clone(), literal(&Value::tuple(row.to_vec()))], *span);
                let arms = rows.iter().map(|(row, result)| (test(row), literal(result))).collect();
                return Expr::new(Kind::Case(arms, None), *span);
            }
            Replacement::Table(_) => {}
            Replacement::Expression(other) => match other.as_name().and_then(|other| self.find(&other.name)) {
                Some(meaning) if *meaning.arities == *arities => {
                    return self.call(meaning.target, None, arguments, other.span);
                }
                Some(_) => {}
                None => {
                    let (parameters, body) = super::reference::unwrap_lambda(self.argument(other, arities.len()));
                    return super::definition::let_in(
                        parameters.into_iter().zip(arguments).collect(),
                        body,
                        other.span,
                    );
                }
            },
        }
        let message = format!("`{name}` takes {}, and so must what replaces it", count(arities.len(), "argument"));
        self.fail(Diagnostic::error("config-arity", *span, message))
    }
}
