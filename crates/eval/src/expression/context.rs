//! Telling where an evaluation was: the values of the bound names, and the chain of definitions.

use throng_model::{Expr, Kind, LocalId, Span, Value};

use super::Evaluator;
use super::env::{Binding, Env};
use crate::error::{Brief, Cause, Fault};

/// How many calls a message lists.
const LONGEST_CHAIN: usize = 8;
/// How many names it lists for each call. A model that a front end has built may bind hundreds.
const MOST_NAMES: usize = 24;

impl Evaluator<'_> {
    /// Gives a fault the place of `expr`, unless it has one.
    #[cold]
    pub(super) fn place(&self, mut fault: Fault, expr: &Expr, env: &Env) -> Fault {
        let will_be_dropped = self.run.patience.get().is_some() && fault.cause != Cause::GivenUp;
        if fault.placed || will_be_dropped {
            return fault;
        }
        fault.diagnostic.notes.extend(self.context(env));
        fault.diagnostic.span = expr.span;
        // If no text spells this expression out, the one around it takes the blame.
        fault.placed = expr.span != Span::NONE;
        if !fault.placed {
            fault.diagnostic.notes.clear();
        }
        fault
    }

    /// Notes on the names in scope and the calls that led here, innermost first.
    pub(super) fn context<'e>(&self, mut env: &'e Env<'e>) -> Vec<(Span, String)> {
        let mut notes = Vec::new();
        for _ in 0..LONGEST_CHAIN {
            let (bindings, call) = self.scope(env);
            if !bindings.is_empty() {
                notes.push((Span::NONE, format!("where {}", bindings.join(", "))));
            }
            let Some((site, caller)) = call else { return notes };
            notes.push((site.span, format!("in `{}`", self.callee(site))));
            env = caller;
        }
        notes.push((Span::NONE, "further calls are left out".into()));
        notes
    }

    /// The known values of the names that were bound since the last call, in the order of the text, and that call.
    fn scope<'e>(&self, mut env: &'e Env<'e>) -> (Vec<String>, Option<(&'e Expr, &'e Env<'e>)>) {
        let mut known: Vec<(LocalId, Value)> = Vec::new();
        let call = loop {
            env = match *env {
                Env::Empty => break None,
                Env::Values { names, values, outer } => {
                    known.extend(names.iter().copied().zip(values.iter().cloned()));
                    outer
                }
                Env::Let { outer, .. } | Env::Function { outer, .. } => outer,
                Env::Call { site, names, arguments, caller, .. } => {
                    known.extend(names.iter().zip(arguments).filter_map(|(name, argument)| match *argument {
                        Binding::Value(value) => Some((*name, value.clone())),
                        Binding::Deferred(thunk) => Some((*name, self.recall(&thunk.cache.whole)?)),
                    }));
                    break Some((site, caller));
                }
            };
        };
        known.sort_by_key(|(local, _)| self.model().locals.get(local.index()).map(|local| local.span));
        let name = |local: &LocalId| self.model().locals.get(local.index()).map_or("_", |local| &local.name);
        let shown = known.iter().take(MOST_NAMES).map(|(local, value)| format!("{} = {}", name(local), Brief(value)));
        let more = (known.len() > MOST_NAMES).then(|| format!("and {} more", known.len() - MOST_NAMES));
        (shown.chain(more).collect(), call)
    }

    fn callee(&self, site: &Expr) -> &str {
        match site.kind {
            Kind::Call(id, _) => &self.model()[id].name,
            Kind::Local(local, _) => &self.model()[local].name,
            _ => "LAMBDA",
        }
    }
}
