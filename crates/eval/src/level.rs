//! What an expression depends on: nothing, a state, a step or a behaviour.

use hashbrown::{HashMap, HashSet};
pub use throng_model::Level;
use throng_model::{DefinitionId, Expr, Kind, LocalId, Model};

use crate::expression::with_stack;

/// Finds the levels of one model's expressions, through definitions, and remembers those of the definitions.
///
/// A name that is bound outside the expression counts as constant.
///
/// ```
/// use throng_eval::{Level, Levels};
/// use throng_model::{Expr, Kind, Model, Span, VariableId};
/// let step = Expr::new(Kind::Variable(VariableId(0)), Span::NONE).primed();
/// assert_eq!(Levels::default().of(&Model::default(), &step), Level::Action);
/// ```
#[derive(Debug, Default)]
pub struct Levels {
    settled: HashMap<Call, Traits>,
}

type Call = (DefinitionId, Vec<Traits>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Traits {
    pub level: Level,
    pub effect: bool,
}

impl Traits {
    fn join(self, other: Traits) -> Traits {
        Traits { level: self.level.max(other.level), effect: self.effect || other.effect }
    }
}

impl Levels {
    pub fn of(&mut self, model: &Model, expr: &Expr) -> Level {
        self.traits(model, expr).level
    }

    /// Whether evaluating `expr` never draws, prints, or uses a register or a file.
    pub fn is_pure(&mut self, model: &Model, expr: &Expr) -> bool {
        !self.traits(model, expr).effect
    }

    pub(crate) fn traits(&mut self, model: &Model, expr: &Expr) -> Traits {
        let mut walk = Walk { model, settled: &self.settled, found: HashMap::new(), seen: HashSet::new(), rose: false };
        // A recursive call sees its definition's traits from the round before.
        let traits = loop {
            let traits = walk.traits(expr, &mut Locals::default());
            if !std::mem::take(&mut walk.rose) {
                break traits;
            }
            walk.seen.clear();
        };
        let Walk { found, seen, .. } = walk;
        self.settled.extend(found.into_iter().filter(|(call, _)| seen.contains(call)));
        traits
    }
}

struct Walk<'a> {
    model: &'a Model,
    settled: &'a HashMap<Call, Traits>,
    found: HashMap<Call, Traits>,
    seen: HashSet<Call>,
    rose: bool,
}

#[derive(Default)]
struct Locals {
    traits: HashMap<LocalId, Traits>,
    read: HashSet<LocalId>,
}

impl Walk<'_> {
    fn traits(&mut self, expr: &Expr, locals: &mut Locals) -> Traits {
        with_stack(|| match &expr.kind {
            Kind::Call(id, arguments) => {
                let arguments = arguments.iter().map(|argument| self.traits(argument, locals)).collect();
                self.call((*id, arguments))
            }
            Kind::Let(values, body) => {
                while self.define(values, locals) {}
                self.traits(body, locals)
            }
            Kind::Action(_, _, body) => self.traits(body, locals),
            kind => {
                let parts = expr.children().into_iter().map(|child| self.traits(child, locals));
                let parts = parts.fold(Traits::default(), Traits::join);
                own_traits(kind, parts, locals)
            }
        })
    }

    /// Says whether a name rose after it had been read, as in recursion.
    fn define(&mut self, values: &[(LocalId, Expr)], locals: &mut Locals) -> bool {
        let mut stale = false;
        for (local, value) in values {
            let traits = self.traits(value, locals);
            let known = locals.traits.entry(*local).or_default();
            stale |= known.join(traits) != *known && locals.read.contains(local);
            *known = known.join(traits);
        }
        stale
    }

    fn call(&mut self, call: Call) -> Traits {
        if let Some(&traits) = self.settled.get(&call) {
            return traits;
        }
        let before = self.found.get(&call).copied().unwrap_or_default();
        if !self.seen.insert(call.clone()) {
            return before;
        }
        let definition = &self.model[call.0];
        let traits = definition.parameters.iter().copied().zip(call.1.iter().copied()).collect();
        let after = before.join(self.traits(&definition.body, &mut Locals { traits, read: HashSet::new() }));
        self.rose |= after != before;
        self.found.insert(call, after);
        after
    }
}

fn own_traits(kind: &Kind, parts: Traits, locals: &mut Locals) -> Traits {
    match kind {
        Kind::Local(local, _) => {
            locals.read.insert(*local);
            parts.join(locals.traits.get(local).copied().unwrap_or_default())
        }
        Kind::Native(native, _) => {
            let level = if native.is_varying() { Level::State } else { Level::Constant };
            parts.join(Traits { level, effect: !native.is_pure() })
        }
        _ => Traits { level: kind.level(parts.level), ..parts },
    }
}
