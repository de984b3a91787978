//! TLC's binary format for values, which `IOSerialize` and its counterexample files use.
//!
//! Numbers are big-endian. Each value starts with a byte for its kind. Strings, sets and functions are numbered in the
//! order in which they start, and one that comes again is given by its number.

use std::io::{Read, Write};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use throng_model::{LazySet, Symbol, Symbols, Value};

use super::{Call, files};
use crate::error::{Brief, Fault, Result};
use crate::expression::with_stack;
use crate::values::{Access, lazy, settle};

const BOOLEAN: u8 = 0;
const INTEGER: u8 = 1;
const STRING: u8 = 3;
const RECORD: u8 = 4;
const SET: u8 = 5;
const TUPLE: u8 = 7;
const FUNCTION: u8 = 9;
const MODEL_VALUE: u8 = 21;
const INTERVAL: u8 = 23;
const REPEATED: u8 = 26;

/// How a function gives its domain.
const ON_INTERVAL: u8 = 0;
const UNSORTED_KEYS: u8 = 2;

const MOST_BYTES: u64 = 1 << 30;
const DEEPEST: usize = 1000;

pub fn save(call: &Call) -> Result<Value> {
    let bytes = to_binary(&call.value(0)?, &mut call.instance.world.model_values.lock(), call.operand(2)?.bool()?)?;
    files::write(call, &call.operand(1)?, bytes, false)
}

pub fn load(call: &Call) -> Result<Value> {
    let path = call.operand(0)?;
    let mut bytes = files::read_bytes(call, &path)?;
    let unreadable =
        || Fault::new(format!("{path} does not hold a value in TLC's format, with this model's model values"));
    if call.operand(1)?.bool()? {
        let packed = std::mem::take(&mut bytes);
        GzDecoder::new(&packed[..]).take(MOST_BYTES).read_to_end(&mut bytes).map_err(|_| unreadable())?;
    }
    let (symbols, model_values) = (&call.instance.model().symbols, &call.instance.world.model_values.lock());
    Reader { bytes: &bytes, symbols, model_values, numbered: Vec::new() }.value(0).ok_or_else(unreadable)
}

/// A model value is written as its place in `model_values`, which gains those that it lacks.
pub fn to_binary(value: &Value, model_values: &mut Vec<Symbol>, compress: bool) -> Result<Vec<u8>> {
    let mut writer = Writer { bytes: Vec::new(), model_values };
    writer.value(value).ok_or_else(|| {
        Fault::new(format!("cannot write {} in TLC's format", Brief(value)))
            .help("it holds only finite values, integers of 32 bits, and strings in Latin-1")
    })?;
    if !compress {
        return Ok(writer.bytes);
    }
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(&writer.bytes).and_then(|()| encoder.finish()).map_err(|error| Fault::new(error.to_string()))
}

struct Writer<'a> {
    bytes: Vec<u8>,
    model_values: &'a mut Vec<Symbol>,
}

impl Writer<'_> {
    fn int(&mut self, number: i64) -> Option<()> {
        self.bytes.extend(i32::try_from(number).ok()?.to_be_bytes());
        Some(())
    }

    /// Two bytes if it fits, and else four, negated.
    fn count(&mut self, count: usize) -> Option<()> {
        let Ok(short) = i16::try_from(count) else { return self.int(-(count as i64)) };
        self.bytes.extend(short.to_be_bytes());
        Some(())
    }

    fn value(&mut self, value: &Value) -> Option<()> {
        match value {
            Value::Bool(truth) => self.bytes.extend([BOOLEAN, u8::from(*truth)]),
            Value::Int(number) => {
                self.bytes.push(INTEGER);
                self.int(*number)?;
            }
            Value::Str(text) => {
                let latin: Vec<u8> =
                    text.as_str().chars().map(|letter| letter.try_into().ok()).collect::<Option<_>>()?;
                self.bytes.push(STRING);
                // TLC ignores the first two, which place the string in the tables of the process that wrote it.
                [0, -1, latin.len() as i64].into_iter().try_for_each(|number| self.int(number))?;
                self.bytes.extend(latin);
            }
            Value::Atom(name) => {
                let place = self.model_values.iter().position(|known| known == name).unwrap_or_else(|| {
                    self.model_values.push(name.clone());
                    self.model_values.len() - 1
                });
                self.bytes.push(MODEL_VALUE);
                self.bytes.extend(i16::try_from(place).ok()?.to_be_bytes());
            }
            // A negative size tells TLC to sort the parts into its own order.
            Value::Set(members) => {
                self.bytes.push(SET);
                self.int(-(members.len() as i64))?;
                self.all(members.iter())?;
            }
            Value::Function(function) if function.is_sequence() => {
                self.bytes.push(TUPLE);
                self.count(function.values.len())?;
                self.all(&function.values)?;
            }
            Value::Function(function) => {
                if function.is_record() {
                    self.bytes.push(RECORD);
                    self.int(-(function.values.len() as i64))?;
                } else {
                    self.bytes.push(FUNCTION);
                    self.count(function.values.len())?;
                    self.bytes.push(UNSORTED_KEYS);
                }
                self.all(function.pairs().flat_map(|(key, value)| [key, value]))?;
            }
            Value::Real(_) | Value::Lazy(_) => return None,
        }
        Some(())
    }

    fn all<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> Option<()> {
        with_stack(|| values.into_iter().try_for_each(|value| self.value(value)))
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    symbols: &'a Symbols,
    model_values: &'a [Symbol],
    /// A value is absent until it ends.
    numbered: Vec<Option<Value>>,
}

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes.split_off(..N)?.try_into().ok()
    }

    fn int(&mut self) -> Option<i64> {
        Some(i32::from_be_bytes(self.take()?).into())
    }

    fn count(&mut self) -> Option<u64> {
        if *self.bytes.first()? < 0x80 { Some(u16::from_be_bytes(self.take()?).into()) } else { self.size() }
    }

    fn size(&mut self) -> Option<u64> {
        Some(self.int()?.unsigned_abs())
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        Some(match self.take()? {
            [BOOLEAN] => Value::Bool(self.take()? != [0]),
            [INTEGER] => Value::Int(self.int()?),
            [MODEL_VALUE] => Value::Atom(self.model_values.get(usize::from(u16::from_be_bytes(self.take()?)))?.clone()),
            [INTERVAL] => settle(lazy(LazySet::Interval(self.int()?, self.int()?))).ok()?,
            [REPEATED] => self.count().and_then(|number| self.numbered.get(number as usize))?.clone()?,
            [kind] if depth < DEEPEST => {
                let number = self.numbered.len();
                self.numbered.push(None);
                let value = with_stack(|| self.compound(kind, depth + 1))?;
                self.numbered[number].insert(value).clone()
            }
            _ => return None,
        })
    }

    fn compound(&mut self, kind: u8, depth: usize) -> Option<Value> {
        let list =
            |reader: &mut Self, length: u64| (0..length).map(|_| reader.value(depth)).collect::<Option<Vec<_>>>();
        let pairs = |reader: &mut Self, length: u64| {
            let pairs = (0..length).map(|_| Some((reader.value(depth)?, reader.value(depth)?)));
            pairs.collect::<Option<Vec<_>>>().map(Value::function)
        };
        match kind {
            STRING => {
                let (_place, length) = (self.take::<8>()?, self.size()?);
                let text: String = self.bytes.split_off(..length as usize)?.iter().copied().map(char::from).collect();
                Some(Value::Str(self.symbols.get(&text)))
            }
            SET => self.size().and_then(|size| list(self, size)).map(Value::set),
            TUPLE => self.count().and_then(|length| list(self, length)).map(Value::tuple),
            RECORD => self.size().and_then(|size| pairs(self, size)),
            FUNCTION => match (self.count()?, self.take()?) {
                (size, [ON_INTERVAL]) => {
                    let (low, _high) = (self.int()?, self.int()?);
                    Some(Value::function((low..).map(Value::Int).zip(list(self, size)?)))
                }
                (size, _) => pairs(self, size),
            },
            _ => None,
        }
    }
}
