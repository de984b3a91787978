//! Values and formulas, written as TLA+.

mod formula;

use throng_model::{Expr, Model, Notation, Value};

/// Prints values as TLC does, and formulas so that they can be pasted into a module that extends the specification.
///
/// ```
/// use throng_model::{Notation, Value};
/// assert_eq!(throng_tla::Tla.value(&Value::tuple([Value::Int(1), Value::Bool(true)])), "<<1, TRUE>>");
/// ```
pub struct Tla;

impl Notation for Tla {
    fn value(&self, value: &Value) -> String {
        value.to_string()
    }

    fn formula(&self, model: &Model, formula: &Expr) -> String {
        formula::Printer::new(model).print(formula).text
    }
}
