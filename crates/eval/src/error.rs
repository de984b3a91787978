//! Evaluation errors, with and without a place.

use std::fmt::{self, Display, Write};

use throng_model::{Diagnostic, Span, Value};

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// An evaluation that failed, at its place in the model.
#[derive(Clone, Debug)]
pub struct Error {
    pub diagnostic: Box<Diagnostic>,
    /// Whether it was an `Assert` that failed.
    pub assertion: bool,
}

/// An error that need not have a place yet.
///
/// ```
/// let error = throng_eval::Fault::new("no such luck").at(throng_model::Span::NONE);
/// assert_eq!(error.diagnostic.message, "no such luck");
/// ```
#[derive(Clone, Debug)]
pub struct Fault {
    pub(crate) diagnostic: Box<Diagnostic>,
    pub(crate) cause: Cause,
    pub(crate) placed: bool,
    /// How often evaluation has tried a lazier way, and met this again.
    retries: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Other,
    Assertion,
    /// A set or function is infinite, or too large to write out.
    Unbounded,
    /// A variable was read before it had a value.
    Unassigned,
    /// It went too deep, or was cancelled. No other way to evaluate it is tried.
    GivenUp,
}

impl Fault {
    pub fn new(text: impl Into<String>) -> Fault {
        Fault::because(Cause::Other, text)
    }

    #[cold]
    pub(crate) fn because(cause: Cause, text: impl Into<String>) -> Fault {
        let code = match cause {
            Cause::Other => "evaluation",
            Cause::Assertion => "assertion",
            Cause::Unbounded => "not-enumerable",
            Cause::Unassigned => "unassigned",
            Cause::GivenUp => "given-up",
        };
        Fault { diagnostic: Box::new(Diagnostic::error(code, Span::NONE, text)), cause, placed: false, retries: 0 }
    }

    #[cold]
    pub(crate) fn expected(kind: &str, found: &Value) -> Fault {
        Fault::new(format!("expected {kind}, but found {}", Brief(found)))
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Fault {
        self.diagnostic.help = Some(help.into());
        self
    }

    /// Tries a lazier way, if there is one, past a set or function that cannot be built. Were a recursion to retry at
    /// every level, a fault at its bottom would take exponential time to come up.
    #[cold]
    pub(crate) fn retry<T>(self, lazier: impl FnOnce() -> Result<Option<T>>) -> Result<T> {
        if self.cause != Cause::Unbounded || self.retries >= 8 {
            return Err(self);
        }
        lazier().map_err(|fault| Fault { retries: self.retries + 1, ..fault })?.ok_or(self)
    }

    /// The error, at `span` unless it already has a place.
    pub fn at(mut self, span: Span) -> Error {
        if self.diagnostic.span == Span::NONE {
            self.diagnostic.span = span;
        }
        Error { diagnostic: self.diagnostic, assertion: self.cause == Cause::Assertion }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        let cause = if error.assertion { Cause::Assertion } else { Cause::Other };
        Fault { diagnostic: error.diagnostic, cause, placed: true, retries: 0 }
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Diagnostic {
        *error.diagnostic
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.diagnostic.message)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.diagnostic.message)
    }
}

impl std::error::Error for Fault {}

impl std::error::Error for Error {}

/// Prints no more of a value than suits a message.
///
/// ```
/// use throng_model::Value;
/// let long = Value::tuple((0..1000).map(Value::Int));
/// assert!(throng_eval::Brief(&long).to_string().ends_with(" ..."));
/// ```
pub struct Brief<T>(pub T);

impl<T: Display> Display for Brief<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Limited { text: String::new(), room: 240 };
        let ending = if write!(text, "{}", self.0).is_ok() { "" } else { " ..." };
        write!(f, "{}{ending}", text.text)
    }
}

struct Limited {
    text: String,
    room: usize,
}

impl Write for Limited {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        for character in more.chars() {
            self.room = self.room.checked_sub(1).ok_or(fmt::Error)?;
            self.text.push(character);
        }
        Ok(())
    }
}
