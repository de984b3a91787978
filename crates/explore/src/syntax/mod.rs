//! Reading the structure of formulas through their definitions.

mod scoped;
mod subactions;

use hashbrown::HashSet;
pub use scoped::Scoped;
pub use subactions::{Application, Subactions};
use throng_model::{Expr, Kind, Model};

/// Whether `test` holds of an expression inside `roots` or inside a definition that they lead to.
pub fn reaches<'a>(
    model: &'a Model,
    roots: impl IntoIterator<Item = &'a Expr>,
    mut test: impl FnMut(&Expr) -> bool,
) -> bool {
    let (mut pending, mut entered): (Vec<_>, _) = (roots.into_iter().collect(), HashSet::new());
    while let Some(expr) = pending.pop() {
        if test(expr) {
            return true;
        }
        pending.extend(expr.children());
        if let Kind::Call(id, _) = expr.kind
            && entered.insert(id)
        {
            pending.push(&model[id].body);
        }
    }
    false
}
