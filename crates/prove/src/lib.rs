//! Proofs and counterexamples for all sizes.
//!
//! A `Model` is lowered to a typed [`System`]. Methods guess freely; only [`checker`] may conclude that a property
//! holds, and only a run that the reference evaluator has replayed shows that it does not.

pub mod checker;
pub mod declared;
mod integers;
pub mod logic;
mod processes;
mod race;
pub mod sat;
pub mod smt;
mod stop;
mod system;
pub mod untyped;
pub mod vacuity;

use std::path::PathBuf;

use throng_model::{Control, Model, Outcome, Verdict};

pub use integers::horn_clauses;
use race::limited;
pub use race::{Strategy, race};
pub use stop::Stop;
pub use system::{Goal, System, Transition, Update};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether `Proof::obligations` is wanted.
    pub certificate: bool,
    /// The Z3 to run, in place of the one that would be found.
    pub z3: Option<PathBuf>,
    /// For the random choices of the searches.
    pub seed: u64,
}

/// Decides whether the model's properties hold for all values of its free parameters.
pub fn prove(model: &Model, options: &Options, control: &Control) -> Outcome {
    // A race of one, for the sake of its deep stack.
    let method: Strategy<Outcome> = Box::new(|control| dispatch(model, options, control).unwrap_or_else(Outcome::from));
    race(control, vec![method], |_| true).unwrap_or_default()
}

/// Picks the method by what the model declares.
fn dispatch(model: &Model, options: &Options, control: &Control) -> Result<Outcome, Stop> {
    if model.variables.iter().any(|variable| variable.declared.is_none()) {
        let mut outcome = untyped::prove(model, options, control);
        if outcome.verdict == Verdict::Holds {
            outcome.diagnostics.extend(untyped::warnings(model, options, control));
        }
        return Ok(outcome);
    }
    if model.parameters.iter().any(|parameter| parameter.declared.is_none()) {
        return processes::prove(model, options, control);
    }
    integers::prove(model, options, control)
}
