//! Evaluates constant terms ahead of the search. Some models are nothing else.

use std::sync::Arc;

use throng_eval::Instance;
use throng_model::Formula;

use crate::code::{Role, lower};
use crate::layout::Layout;
use crate::run::{Program, Run, Scratch};
use crate::specialise::Specialiser;
use crate::terms::{Term, Terms};
use crate::values::{Handle, Operations, Universe};
use crate::{Steps, Tier};

/// In interpreted instructions: a term that takes longer starts again as native code.
const QUICK: u64 = 200_000;

/// `None` if the term reads a state, has an effect, or fails.
pub fn evaluate(terms: &Terms, term: Term) -> Option<Handle> {
    let facts = terms.facts(term);
    if terms.as_constant(term).is_some() || term == Term::FAIL || !facts.locals.is_empty() || facts.has_effect {
        return terms.as_constant(term);
    }
    let layout = Layout::raw(0);
    let functions = lower(terms, &layout, &[(term, Role::Value)]);
    let program = Program::new(functions, Arc::new(layout), terms.operations.universe.clone(), Tier::Adaptive);
    let mut scratch = Scratch::new(&program);
    let run = |scratch: &mut Scratch| Run::new(&program, scratch, &mut Steps::default(), None).value(0, &[], &[]);
    scratch.allowance = QUICK;
    run(&mut scratch).or_else(|| {
        (std::mem::replace(&mut scratch.allowance, u64::MAX) == 0).then(|| program.compile_now(0))?;
        run(&mut scratch)
    })
}

/// How many of these constant formulas, from the first on, compiled code shows to be true. It leaves the next one to
/// the reference evaluator, to be explained or to have its effects.
pub fn true_prefix(instance: &Arc<Instance>, formulas: &[Formula]) -> usize {
    let Some(universe) = formulas.first().and_then(|_| Universe::new(instance.clone()).ok()) else { return 0 };
    let mut terms = Terms::new(Operations::new(Arc::new(universe)));
    let mut specialiser = Specialiser::new(instance, &mut terms);
    formulas.iter().take_while(|formula| specialiser.is_true(&formula.expr)).count()
}
