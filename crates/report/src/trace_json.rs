//! Traces for other tools: the Informal Trace Format (ITF), and the JSON of TLC's `-dumpTrace`.

use serde_json::{Map, Value as Json, json};
use throng_model::{Function, Trace, Value};

use crate::Report;
use crate::json::without_nulls;

/// A part that is nested deeper is written as text, since JSON is written and read by recursion.
const DEEPEST: usize = 1000;

impl Report {
    /// A trace in the Informal Trace Format of Apalache and Quint.
    pub fn itf(&self, trace: &Trace) -> Json {
        let states = trace.steps.iter().enumerate().map(|(index, step)| {
            let meta = json!({
                "index": index,
                "action": step.label.as_ref().map(|label| &self.model[label.action].name),
                "arguments": step.label.as_ref().map(|label| self.itf_list(&label.arguments, 0)),
            });
            let values = trace.variables.iter().cloned().zip(step.state.iter().map(|value| self.itf_value(value, 0)));
            Json::from_iter([("#meta".to_owned(), without_nulls(meta))].into_iter().chain(values))
        });
        without_nulls(json!({
            "#meta": {"format": "ITF", "source": self.model.name},
            "vars": trace.variables,
            "states": Json::from_iter(states),
            "loop": trace.loops_to,
        }))
    }

    fn itf_list(&self, values: &[Value], depth: usize) -> Json {
        values.iter().map(|value| self.itf_value(value, depth)).collect()
    }

    fn itf_value(&self, value: &Value, depth: usize) -> Json {
        let inner = |part: &Value| self.itf_value(part, depth + 1);
        let as_text = || tagged("#unserializable", self.notation.value(value).into());
        match value {
            Value::Bool(truth) => json!(truth),
            Value::Int(number) => json!({"#bigint": number.to_string()}),
            Value::Atom(text) | Value::Str(text) => json!(text.as_str()),
            _ if depth == DEEPEST => as_text(),
            Value::Set(members) => tagged("#set", self.itf_list(members, depth + 1)),
            Value::Function(function) if function.is_sequence() => self.itf_list(&function.values, depth + 1),
            Value::Function(function) if is_itf_record(function) => self.object(function, inner).into(),
            Value::Function(function) => {
                tagged("#map", function.pairs().map(|(key, value)| Json::from_iter([key, value].map(inner))).collect())
            }
            Value::Real(_) | Value::Lazy(_) => as_text(),
        }
    }

    /// A trace as TLC's `-dumpTrace json` writes it: numbered states, and the steps between them.
    pub fn tlc_json(&self, trace: &Trace) -> Json {
        self.plain_value(&self.model.trace_file_record(trace), 0)
    }

    /// Sets and sequences are both arrays here, and every key is a string.
    fn plain_value(&self, value: &Value, depth: usize) -> Json {
        let inner = |part: &Value| self.plain_value(part, depth + 1);
        let array = |items: &[Value]| items.iter().map(inner).collect();
        match value {
            Value::Bool(truth) => json!(truth),
            Value::Int(number) => json!(number),
            Value::Atom(text) | Value::Str(text) => json!(text.as_str()),
            _ if depth == DEEPEST => json!(self.notation.value(value)),
            Value::Set(members) => array(members),
            Value::Function(function) if function.is_sequence() => array(&function.values),
            Value::Function(function) => self.object(function, inner).into(),
            Value::Real(_) | Value::Lazy(_) => json!(self.notation.value(value)),
        }
    }

    fn object(&self, function: &Function, convert: impl Fn(&Value) -> Json) -> Map<String, Json> {
        let name = |key: &Value| if let Value::Str(text) = key { text.to_string() } else { self.notation.value(key) };
        function.pairs().map(|(key, value)| (name(key), convert(value))).collect()
    }
}

/// `json!` would copy the contents, and so copy a nested value at each of its levels.
fn tagged(tag: &str, contents: Json) -> Json {
    Json::from_iter([(tag, contents)])
}

/// ITF reserves the field names that start with `#`.
fn is_itf_record(function: &Function) -> bool {
    function.domain.iter().all(|key| matches!(key, Value::Str(name) if !name.as_str().starts_with('#')))
}
