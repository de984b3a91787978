//! Which actions' counts can be trusted. A step is named after the last mark on its way, so an action with a mark
//! inside or after it may be taken and never counted.

use hashbrown::HashSet;
use throng_model::{DefinitionId, Expr, Kind, Model};

use crate::syntax::reaches;

/// For each of `Model::actions`, whether it is a mark of `next` that names every step through it.
pub fn countable(model: &Model, next: &Expr) -> Vec<bool> {
    let has_mark = |expr: &Expr| reaches(model, [expr], |inner| matches!(inner.kind, Kind::Action(..)));
    let (mut is_met, mut is_hidden) = (vec![false; model.actions.len()], vec![false; model.actions.len()]);
    let mut entered = HashSet::<(DefinitionId, bool)>::new();
    let mut pending = vec![(next, false)];
    while let Some((expr, is_followed)) = pending.pop() {
        let mut parts = expr.children();
        match &expr.kind {
            Kind::Action(id, _, body) => {
                is_met[id.index()] = true;
                is_hidden[id.index()] |= is_followed || has_mark(body);
            }
            Kind::Call(id, _) if entered.insert((*id, is_followed)) => parts.push(&model[*id].body),
            Kind::And(_) | Kind::Compose(..) => {
                let last = parts.iter().rposition(|part| has_mark(part)).unwrap_or(0);
                pending.extend(parts.drain(..last).map(|part| (part, true)));
            }
            _ => {}
        }
        pending.extend(parts.into_iter().map(|part| (part, is_followed)));
    }
    is_met.into_iter().zip(is_hidden).map(|(is_met, is_hidden)| is_met && !is_hidden).collect()
}
