//! Traces for other tools: the Informal Trace Format (ITF), and the JSON of TLC's `-dumpTrace`.

use serde_json::{Map, Value as Json, json};
use throng_model::{Function, Trace, Value};

use crate::Report;
use crate::json::without_nulls;

impl Report {
    /// A trace in the Informal Trace Format of Apalache and Quint.
    pub fn itf(&self, trace: &Trace) -> Json {
        let states = trace.steps.iter().enumerate().map(|(index, step)| {
            let meta = json!({
                "index": index,
                "action": step.label.as_ref().map(|label| &self.model[label.action].name),
                "arguments": step.label.as_ref().map(|label| self.itf_list(&label.arguments)),
            });
            let values = trace.variables.iter().cloned().zip(step.state.iter().map(|value| self.itf_value(value)));
            Json::from_iter([("#meta".to_owned(), without_nulls(meta))].into_iter().chain(values))
        });
        without_nulls(json!({
            "#meta": {"format": "ITF", "source": self.model.name},
            "vars": trace.variables,
            "states": Json::from_iter(states),
            "loop": trace.loops_to,
        }))
    }

    fn itf_list(&self, values: &[Value]) -> Json {
        values.iter().map(|value| self.itf_value(value)).collect()
    }

    fn itf_value(&self, value: &Value) -> Json {
        match value {
            Value::Bool(truth) => json!(truth),
            Value::Int(number) => json!({"#bigint": number.to_string()}),
            Value::Atom(text) | Value::Str(text) => json!(text.as_str()),
            Value::Set(members) => json!({"#set": self.itf_list(members)}),
            Value::Function(function) if function.is_sequence() => self.itf_list(&function.values),
            Value::Function(function) if is_itf_record(function) => self.object(function, Self::itf_value).into(),
            Value::Function(function) => {
                let pairs = function.pairs().map(|(key, value)| json!([self.itf_value(key), self.itf_value(value)]));
                json!({"#map": Json::from_iter(pairs)})
            }
            Value::Real(_) | Value::Lazy(_) => json!({"#unserializable": self.notation.value(value)}),
        }
    }

    /// A trace as TLC's `-dumpTrace json` writes it: numbered states, and the steps between them.
    pub fn tlc_json(&self, trace: &Trace) -> Json {
        self.plain_value(&self.model.trace_file_record(trace))
    }

    /// Sets and sequences are both arrays here, and every key is a string.
    fn plain_value(&self, value: &Value) -> Json {
        let array = |items: &[Value]| items.iter().map(|item| self.plain_value(item)).collect();
        match value {
            Value::Bool(truth) => json!(truth),
            Value::Int(number) => json!(number),
            Value::Atom(text) | Value::Str(text) => json!(text.as_str()),
            Value::Set(members) => array(members),
            Value::Function(function) if function.is_sequence() => array(&function.values),
            Value::Function(function) => self.object(function, Self::plain_value).into(),
            Value::Real(_) | Value::Lazy(_) => json!(self.notation.value(value)),
        }
    }

    fn object(&self, function: &Function, convert: fn(&Self, &Value) -> Json) -> Map<String, Json> {
        let name = |key: &Value| if let Value::Str(text) = key { text.to_string() } else { self.notation.value(key) };
        function.pairs().map(|(key, value)| (name(key), convert(self, value))).collect()
    }
}

/// ITF reserves the field names that start with `#`.
fn is_itf_record(function: &Function) -> bool {
    function.domain.iter().all(|key| matches!(key, Value::Str(name) if !name.as_str().starts_with('#')))
}
