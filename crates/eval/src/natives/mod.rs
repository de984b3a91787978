//! The library operators that TLC implements in Java.

mod tlc;
mod world;

use throng_model::{Native, Value};

pub(crate) use world::World;

use crate::error::{Fault, Result};
use crate::values::settle;
use crate::{At, Instance};

/// An argument of a native operator.
pub enum Operand<'a> {
    Value(Value),
    Operator(&'a mut dyn FnMut(&[Value]) -> Result<Value>),
}

impl<'a> Operand<'a> {
    pub(crate) fn shorten<'b>(self) -> Operand<'b>
    where
        'a: 'b,
    {
        match self {
            Operand::Value(value) => Operand::Value(value),
            Operand::Operator(operator) => Operand::Operator(operator),
        }
    }
}

/// One call of a native operator.
struct Call<'c, 'o> {
    instance: &'c Instance,
    native: Native,
    operands: &'c mut [Operand<'o>],
    at: At<'c>,
}

pub(crate) fn call(instance: &Instance, native: Native, operands: &mut [Operand], at: At) -> Result<Value> {
    let call = &mut Call { instance, native, operands, at };
    match native {
        Native::Fail => tlc::fail(call),
        Native::Assert => tlc::assert(call),
        Native::Print | Native::PrintT => tlc::print(call),
        Native::ToString => Ok(call.string(&call.operand(0)?.to_string())),
        Native::Permutations => tlc::permutations(call),
        Native::TlcGet | Native::TlcGetOrDefault => world::get(call),
        Native::TlcSet => world::set(call),
        _ => Err(Fault::new(format!("`{}` cannot be evaluated", native.name()))),
    }
}

impl Call<'_, '_> {
    /// An operand as it was given, perhaps a lazy set.
    fn operand(&self, index: usize) -> Result<Value> {
        match self.operands.get(index) {
            Some(Operand::Value(value)) => Ok(value.clone()),
            _ => Err(self.misused(index, "a value")),
        }
    }

    fn value(&self, index: usize) -> Result<Value> {
        settle(self.operand(index)?)
    }

    fn misused(&self, index: usize, kind: &str) -> Fault {
        Fault::new(format!("argument {} of `{}` must be {kind}", index + 1, self.native.name()))
    }

    fn string(&self, text: &str) -> Value {
        Value::Str(self.instance.model().symbols.get(text))
    }

    fn record<'n>(&self, fields: impl IntoIterator<Item = (&'n str, Value)>) -> Value {
        Value::function(fields.into_iter().map(|(name, value)| (self.string(name), value)))
    }
}
