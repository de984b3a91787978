//! Symmetry: finding it, and telling which states it makes alike.
//!
//! `infer` follows values through the model and `discover` finds the names that it cannot tell apart. `canonical`
//! picks one packed state from each orbit, and `prune` skips early choices that would only lead to mirror images.
//! A declared group that is not made of whole blocks of names is `listed`, and each of its permutations is tried.

mod canonical;
mod classes;
mod discover;
mod families;
mod infer;
mod listed;
mod prune;
mod renamer;
mod sorts;

use std::sync::Arc;

pub use canonical::Canonicaliser;
pub use listed::Group;
pub use prune::{choice_weight, twins};
pub use sorts::{SortId, Sorts};
use throng_eval::Error;
use throng_model::Expr;

use crate::machine::{INITIAL, NEXT, Options};
use crate::terms::{Term, Terms};

/// The least numbers of permutations that repay a canonical form for each state, and guards on the choices in the
/// initial condition and in steps.
const WORTH_REDUCING: u64 = 6;
const WORTH_PRUNING_INITIAL: u64 = 24;
const WORTH_PRUNING_STEPS: u64 = 720;

#[derive(Default)]
pub enum Symmetry {
    #[default]
    None,
    Listed(Group),
    Declared(Arc<Sorts>),
    Found(Arc<Sorts>),
}

impl Symmetry {
    /// The symmetry that the options ask for. One that was found also prunes the `roots` for generating states.
    pub fn new(
        predicates: &[Expr],
        options: Options,
        terms: &mut Terms,
        roots: &mut [Term],
    ) -> Result<Symmetry, Error> {
        let universe = Arc::clone(&terms.operations.universe);
        let (instance, model) = (&*universe.instance, universe.instance.model());
        if model.search.symmetry.is_some() {
            let group = if options.symmetry { Group::declared(instance, &terms.operations)? } else { None };
            let Some(group) = group else { return Ok(Symmetry::None) };
            let blocks = group.blocks(&terms.operations).filter(|_| model.search.view.is_none());
            let sorts = blocks.and_then(|blocks| Sorts::everywhere(&blocks, model.variables.len()));
            let sorts = sorts.filter(|sorts| sorts.order == group.order());
            return Ok(sorts.map_or(Symmetry::Listed(group), |sorts| Symmetry::Declared(sorts.into())));
        }
        let may_look = options.reduce && model.search.view.is_none();
        let found = may_look.then(|| discover::discover(instance, predicates, &terms.operations)).flatten();
        let pays = |sorts: &Sorts, order: u64| sorts.order >= if options.tight { 2 } else { order };
        let Some(sorts) = found.filter(|sorts| pays(sorts, WORTH_REDUCING)) else { return Ok(Symmetry::None) };
        let sorts = universe.sorts.get_or_init(|| sorts.into());
        if pays(sorts, WORTH_PRUNING_INITIAL) {
            roots[INITIAL as usize] = prune::initial(roots[INITIAL as usize], sorts, terms);
        }
        if pays(sorts, WORTH_PRUNING_STEPS) {
            roots[NEXT as usize] = prune::steps(roots[NEXT as usize], sorts, terms);
        }
        Ok(Symmetry::Found(Arc::clone(sorts)))
    }

    pub fn is_found(&self) -> bool {
        matches!(self, Symmetry::Found(_))
    }
}
