//! A limit on how deep values nest, since they are compared, printed and dropped by recursion.

use hashbrown::HashSet;
use throng_model::Value;

use crate::error::{Cause, Fault, Result};

/// A value that a fold or a recursive function builds may be refused once it is nested deeper than this.
pub const MAX_NESTING: usize = 100_000;

pub fn check_nesting(value: &Value) -> Result<()> {
    let mut layer = vec![std::slice::from_ref(value)];
    for _ in 0..MAX_NESTING {
        let mut seen = HashSet::new();
        let parts = layer.iter().copied().flatten().flat_map(|value| match value {
            Value::Set(members) => [&members[..], &[]],
            Value::Function(function) => [&function.domain[..], &function.values[..]],
            _ => [&[][..], &[]],
        });
        layer = parts.filter(|part| !part.is_empty() && seen.insert(part.as_ptr())).collect();
        if layer.is_empty() {
            return Ok(());
        }
    }
    Err(Fault::because(Cause::GivenUp, format!("this value is nested more than {MAX_NESTING} levels deep")))
}
