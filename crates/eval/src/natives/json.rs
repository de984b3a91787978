//! The module Json.

use serde_json::{Value as Json, json};
use throng_model::{Native, Value};

use super::tlc::plain;
use super::{Call, files};
use crate::error::{Brief, Fault, Result};
use crate::values::Access;

pub fn to_text(call: &Call) -> Result<Value> {
    let json = match (call.native, to_json(&call.value(0)?)?) {
        (Native::ToJsonObject, Json::Array(items)) => (0..).map(|at: usize| at.to_string()).zip(items).collect(),
        (Native::ToJson, json) | (_, json @ (Json::Array(_) | Json::Object(_))) => json,
        _ => return Err(call.misused(0, "a function or a set")),
    };
    Ok(call.string(&json.to_string()))
}

/// Whether two values are written alike, but for the order of fields.
pub fn have_same(call: &Call) -> Result<Value> {
    Ok(Value::Bool(to_json(&call.value(0)?)? == to_json(&call.value(1)?)?))
}

pub fn write(call: &Call) -> Result<Value> {
    let value = call.value(1)?;
    let text = if call.native == Native::JsonSerialize { to_json(&value)?.to_string() } else { lines(&value)? };
    files::write(call, &call.operand(0)?, text, false)
}

/// One line for each item of a sequence.
pub fn lines(sequence: &Value) -> Result<String> {
    sequence.sequence()?.iter().map(|item| Ok(format!("{}\n", to_json(item)?))).collect()
}

pub fn read(call: &Call) -> Result<Value> {
    let mut values = parse(call)?.iter().map(|json| from_json(call, json)).collect::<Result<Vec<_>>>()?;
    match call.native {
        Native::NdJsonDeserialize => Ok(Value::tuple(values)),
        _ => values.pop().filter(|_| values.is_empty()).ok_or_else(|| call.misused(0, "a file with one JSON value")),
    }
}

/// All the values in the file that the first operand names.
fn parse(call: &Call) -> Result<Vec<Json>> {
    let path = call.operand(0)?;
    let text = files::read(call, &path)?;
    let values = serde_json::Deserializer::from_str(&text).into_iter().collect::<serde_json::Result<_>>();
    values.map_err(|error| Fault::new(format!("{path} is not JSON: {error}")))
}

fn to_json(value: &Value) -> Result<Json> {
    match value {
        Value::Bool(truth) => Ok(json!(truth)),
        Value::Int(number) => Ok(json!(number)),
        Value::Str(_) | Value::Atom(_) | Value::Real(_) => Ok(json!(plain(value))),
        Value::Set(members) => members.iter().map(to_json).collect(),
        Value::Function(function) if function.is_sequence() => function.values.iter().map(to_json).collect(),
        Value::Function(function) => function.pairs().map(|(key, value)| Ok((plain(key), to_json(value)?))).collect(),
        Value::Lazy(_) => Err(Fault::new(format!("cannot write {} as JSON", Brief(value)))),
    }
}

fn from_json(call: &Call, json: &Json) -> Result<Value> {
    let unsupported = || Fault::new(format!("the JSON value {json} has no counterpart in TLA+"));
    Ok(match json {
        Json::Null => return Err(unsupported()),
        Json::Bool(truth) => Value::Bool(*truth),
        // TLC drops a fraction too.
        Json::Number(number) => {
            let whole = || number.as_f64().filter(|number| number.abs() < i64::MAX as f64).map(|number| number as i64);
            Value::Int(number.as_i64().or_else(whole).ok_or_else(unsupported)?)
        }
        Json::String(text) => call.string(text),
        Json::Array(items) => Value::tuple(items.iter().map(|item| from_json(call, item)).collect::<Result<Vec<_>>>()?),
        Json::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| Ok((name.as_str(), from_json(call, value)?)));
            call.record(fields.collect::<Result<Vec<_>>>()?)
        }
    })
}
