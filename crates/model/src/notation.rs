//! Printing in the language that a model was written in.

use crate::{Expr, Model, Value};

/// Each front end implements this, so that engines and reports need not know the language.
pub trait Notation: Send + Sync {
    fn value(&self, value: &Value) -> String;

    fn formula(&self, model: &Model, formula: &Expr) -> String;
}
