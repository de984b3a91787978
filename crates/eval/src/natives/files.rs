//! Text files: the module CSV, and `Serialize` and `Deserialize` of module IOUtils.

use std::io::ErrorKind;

use throng_model::{Native, Value};

use super::programs::{fill, outcome};
use super::{Call, json};
use crate::error::{Fault, Result};
use crate::values::Access;

pub fn read(call: &Call, path: &Value) -> Result<String> {
    as_text(read_bytes(call, path)?, path)
}

pub fn read_bytes(call: &Call, path: &Value) -> Result<Vec<u8>> {
    read_if_present(call, path)?.ok_or_else(|| unreadable(path, "there is no such file"))
}

fn read_if_present(call: &Call, path: &Value) -> Result<Option<Vec<u8>>> {
    match call.instance.world.host.read(path.text()?) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|error| unreadable(path, error)),
    }
}

fn as_text(bytes: Vec<u8>, path: &Value) -> Result<String> {
    Ok(String::from_utf8(bytes).map_err(|error| unreadable(path, error))?.trim_start_matches('\u{feff}').into())
}

fn unreadable(path: &Value, why: impl std::fmt::Display) -> Fault {
    Fault::new(format!("cannot read {path}: {why}"))
}

pub fn write(call: &Call, path: &Value, content: impl AsRef<[u8]>, append: bool) -> Result<Value> {
    let written = call.instance.world.host.write(path.text()?, content.as_ref(), append);
    written.map(|()| Value::Bool(true)).map_err(|error| Fault::new(format!("cannot write {path}: {error}")))
}

fn format_of(call: &Call, options: &Value) -> Result<String> {
    let charset = call.field(options, "charset")?;
    if !["UTF-8", "UTF8", "US-ASCII"].contains(&charset.text()?.to_uppercase().as_str()) {
        return Err(Fault::expected("the charset \"UTF-8\"", charset));
    }
    Ok(call.field(options, "format")?.text()?.into())
}

/// The text format reports a failure in its result.
fn report(call: &Call, result: Result<&str>) -> Value {
    match result {
        Ok(text) => outcome(call, 0, text, ""),
        Err(fault) => outcome(call, 1, "", &fault.to_string()),
    }
}

pub fn serialize(call: &Call) -> Result<Value> {
    let (value, path, options) = (call.value(0)?, call.operand(1)?, call.operand(2)?);
    let append = call.field(&options, "openOptions")?.sequence()?.contains(&call.string("APPEND"));
    match format_of(call, &options)?.as_str() {
        "NDJSON" => write(call, &path, json::lines(&value)?, append),
        "TXT" => {
            let written = value.text().and_then(|text| write(call, &path, text, append));
            Ok(report(call, written.map(|_| "Finish writing to the file with success!")))
        }
        _ => Err(call.misused(2, "a record whose format is \"TXT\" or \"NDJSON\"")),
    }
}

pub fn deserialize(call: &Call) -> Result<Value> {
    if format_of(call, &call.operand(1)?)? != "TXT" {
        return Err(call.misused(1, "a record whose format is \"TXT\""));
    }
    Ok(report(call, read(call, &call.operand(0)?).as_deref().map_err(Fault::clone)))
}

/// A missing file has no rows.
pub fn read_csv(call: &Call) -> Result<Value> {
    let rows = |index| {
        let path = call.operand(index)?;
        as_text(read_if_present(call, &path)?.unwrap_or_default(), &path)
    };
    if call.native == Native::CsvRecords {
        return Ok(Value::Int(rows(0)?.lines().count() as i64));
    }
    let (columns, delimiter) = (call.operand(0)?, call.operand(1)?);
    let (columns, delimiter) = (columns.sequence()?, delimiter.text()?);
    let record =
        |row: &str| Value::function(columns.iter().cloned().zip(row.split(delimiter).map(|cell| call.string(cell))));
    Ok(Value::tuple(rows(2)?.lines().map(record)))
}

pub fn write_csv(call: &Call) -> Result<Value> {
    let cells: Vec<_> = call.operand(1)?.sequence()?.iter().map(Value::to_string).collect();
    write(call, &call.operand(2)?, fill(call.operand(0)?.text()?, &cells)? + "\n", true)
}

pub fn write_csv_record(call: &Call) -> Result<Value> {
    let (record, delimiter) = (call.operand(0)?, call.operand(1)?);
    let (record, delimiter) = (record.function()?, delimiter.text()?);
    let mut text = String::new();
    if call.operand(2)?.bool()? {
        text = record.domain.iter().map(Value::text).collect::<Result<Vec<_>>>()?.join(delimiter) + "\n";
    }
    text += &record.values.iter().map(Value::to_string).collect::<Vec<_>>().join(delimiter);
    write(call, &call.operand(3)?, text + "\n", true)
}
