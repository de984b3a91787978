//! What ends or interrupts a piece of work.

use throng_compile::Stop;
use throng_eval::Error;
use throng_model::{Diagnostic, State, Unfinished};

use crate::store::{NONE, StateId};

/// The end of a run. It does not depend on how states are packed.
#[derive(Clone, Debug)]
pub struct Place {
    /// The last stored state of the run, or [`NONE`].
    pub stored: StateId,
    /// The states after that: at most one, unless the run has been gathered from a cluster.
    pub then: Vec<State>,
}

impl Place {
    pub const NOWHERE: Place = Place::at(NONE);

    pub const fn at(stored: StateId) -> Place {
        Place { stored, then: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub enum Cause {
    /// One of `Plan::checks` is false, or has this error.
    Check(usize, Option<Error>),
    Deadlock,
    Error(Error),
}

#[derive(Clone, Debug)]
pub struct Incident {
    pub place: Place,
    pub cause: Cause,
}

#[derive(Clone, Debug)]
pub enum Halt {
    /// The machine must adapt, and the work be done again.
    Outgrown,
    /// The symmetry that was found does not pay, or does not apply to some value. The search must do without.
    Irreducible,
    Incident(Box<Incident>),
    Unfinished(Box<Unfinished>),
    /// A disk or another host has failed.
    Failed(Box<Diagnostic>),
}

impl Halt {
    #[cold]
    pub fn of(stop: Stop, place: Place) -> Halt {
        match stop {
            Stop::Outgrown => Halt::Outgrown,
            Stop::Error(error) => Halt::Incident(Box::new(Incident { place, cause: Cause::Error(error) })),
        }
    }
}

impl From<Unfinished> for Halt {
    fn from(reason: Unfinished) -> Halt {
        Halt::Unfinished(Box::new(reason))
    }
}

impl From<Diagnostic> for Halt {
    fn from(error: Diagnostic) -> Halt {
        Halt::Failed(Box::new(error))
    }
}

impl Cause {
    /// What the result of a check means.
    #[inline]
    pub fn of_check(check: usize, result: Result<bool, Error>) -> Option<Cause> {
        (!matches!(result, Ok(true))).then(|| Cause::Check(check, result.err()))
    }

    pub fn is_error(&self) -> bool {
        matches!(self, Cause::Check(_, Some(_)) | Cause::Error(_))
    }
}

/// Fails if the caller wants the run to end.
pub fn poll(control: &throng_model::Control) -> Result<(), Halt> {
    control.must_stop().map_or(Ok(()), |reason| Err(reason.into()))
}
