//! `ENABLED`. A model may ask it of one large action for each of hundreds of numbers, and a copy of the action for each
//! would take quadratic time. So past an allowance, the calls share one copy that takes the numbers as names.

use std::rc::Rc;

use throng_model::{DefinitionId, Expr, Kind};

use super::scope::{Meaning, Scope};
use super::{Mode, Specialiser};
use crate::terms::{Head, Local, Side, Term};

/// In expressions, for the copies of one definition.
const ALLOWANCE: u32 = 1 << 15;

#[derive(Default)]
pub struct Copies {
    spent: u32,
    shared: Option<Term>,
}

impl<'a> Specialiser<'a> {
    pub(super) fn enabled(&mut self, action: &'a Expr, scope: &Rc<Scope<'a>>, side: Side) -> Option<Term> {
        let (id, arguments) = match &action.kind {
            Kind::Call(id, arguments) if arguments.iter().all(|argument| argument.as_int().is_some()) => {
                (*id, arguments)
            }
            _ => return Some(self.enabled_in_place(action, scope, side)),
        };
        if self.copies_of(id, side).spent >= ALLOWANCE
            && let Some(shared) = self.shared_copy(id, side)
        {
            return arguments.iter().zip(0..).try_fold(shared, |body, (argument, at)| {
                let value = self.literal(argument.as_literal()?)?;
                Some(self.terms.make(Head::Let(Local::Bound(at)), &[value, body]))
            });
        }
        let before = self.fuel;
        let term = self.enabled_in_place(action, scope, side);
        let spent = before - self.fuel;
        let copies = self.copies_of(id, side);
        copies.spent = copies.spent.saturating_add(spent);
        Some(term)
    }

    fn enabled_in_place(&mut self, action: &'a Expr, scope: &Rc<Scope<'a>>, side: Side) -> Term {
        let action = self.term(action, scope, Mode { side: Side::Current, acts: true });
        self.terms.make(Head::Enabled(side), &[action])
    }

    fn copies_of(&mut self, id: DefinitionId, side: Side) -> &mut Copies {
        self.enabled.entry((id, side)).or_default()
    }

    /// Its free names are the first bound ones, which stand for the parameters.
    fn shared_copy(&mut self, id: DefinitionId, side: Side) -> Option<Term> {
        let (definition, root) = (&self.instance.model()[id], self.root.clone());
        if self.copies_of(id, side).shared.is_none() && !self.recurses(&definition.body, &root) {
            let parameters = definition.parameters.iter().zip(0..);
            let names = parameters.map(|(&name, at)| (name, Meaning::Value(self.terms.local(Local::Bound(at)))));
            let scope = root.with(definition.parameters.len() as u32, names);
            let term = self.enabled_in_place(&definition.body, &scope, side);
            self.copies_of(id, side).shared = Some(term);
        }
        self.copies_of(id, side).shared.filter(|&term| !self.terms.facts(term).has_effect)
    }
}
