//! Taking a value as one of a certain kind.

use throng_model::{Function, Value};

use crate::error::{Fault, Result};

/// Each method fails, showing the value, if it is of another kind.
pub(crate) trait Access {
    fn bool(&self) -> Result<bool>;
    fn int(&self) -> Result<i64>;
    fn natural(&self) -> Result<usize>;
    fn text(&self) -> Result<&str>;
    fn function(&self) -> Result<&Function>;
    fn sequence(&self) -> Result<&[Value]>;
    /// A set, enumerated or lazy.
    fn any_set(&self) -> Result<&Value>;
}

impl Access for Value {
    fn bool(&self) -> Result<bool> {
        if let Value::Bool(truth) = self { Ok(*truth) } else { Err(Fault::expected("TRUE or FALSE", self)) }
    }

    fn int(&self) -> Result<i64> {
        if let Value::Int(number) = self { Ok(*number) } else { Err(Fault::expected("an integer", self)) }
    }

    fn natural(&self) -> Result<usize> {
        usize::try_from(self.int()?).map_err(|_| Fault::expected("a natural number", self))
    }

    fn text(&self) -> Result<&str> {
        if let Value::Str(text) = self { Ok(text.as_str()) } else { Err(Fault::expected("a string", self)) }
    }

    fn function(&self) -> Result<&Function> {
        match self {
            Value::Function(function) => Ok(function),
            _ => Err(Fault::expected("a function, record or sequence", self)),
        }
    }

    fn sequence(&self) -> Result<&[Value]> {
        match self {
            Value::Function(function) if function.is_sequence() => Ok(&function.values),
            _ => Err(Fault::expected("a sequence", self)),
        }
    }

    fn any_set(&self) -> Result<&Value> {
        if let Value::Set(_) | Value::Lazy(_) = self { Ok(self) } else { Err(Fault::expected("a set", self)) }
    }
}
