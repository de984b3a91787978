//! Why a method ended without an answer.

use throng_model::{Control, Diagnostic, Outcome, Span, Unfinished};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The verdict is `unknown`.
    Unfinished(Box<Unfinished>),
    /// The verdict is `error`: the model is faulty, or a solver that it needs is missing.
    Error(Box<Diagnostic>),
}

impl Stop {
    /// The method cannot go on, for this reason.
    pub fn unknown(code: &'static str, span: Span, reason: impl Into<String>) -> Stop {
        Unfinished::OutOfMethod(Diagnostic::warning(code, span, reason)).into()
    }

    /// `what`, such as "this operator", has no counterpart in the prover's logic.
    pub fn unsupported(span: Span, what: &str) -> Stop {
        Stop::unknown("unsupported", span, format!("the prover does not handle {what}"))
    }

    /// Fails once the run is out of time or interrupted.
    pub fn poll(control: &Control) -> Result<(), Stop> {
        control.must_stop().map_or(Ok(()), |why| Err(why.into()))
    }
}

impl From<Unfinished> for Stop {
    fn from(why: Unfinished) -> Stop {
        Stop::Unfinished(Box::new(why))
    }
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Stop {
        Stop::Error(Box::new(error))
    }
}

impl From<Stop> for Outcome {
    fn from(stop: Stop) -> Outcome {
        match stop {
            Stop::Unfinished(why) => Outcome { unfinished: Some(*why), ..Outcome::default() },
            Stop::Error(error) => Outcome::error(vec![*error]),
        }
    }
}
