//! An outcome as one JSON object.

use serde_json::{Map, Value as Json, json};
use throng_model::{Diagnostic, Proof, Span, Unfinished, Value, Violation, ViolationKind};

use crate::Report;
use crate::style::escape_active;
use crate::wording::{unfinished_reason, verdict_word};

/// JSON on one line, which is safe to show on a terminal.
pub fn json_text(json: &Json) -> String {
    escape_active(&json.to_string(), |c| format!("\\u{:04x}", u32::from(c))) + "\n"
}

impl Report {
    /// The object that `--json` prints.
    pub fn json(&self) -> Json {
        let outcome = &self.outcome;
        let properties =
            outcome.properties.iter().map(|(name, verdict)| json!({"name": name, "verdict": verdict_word(*verdict)}));
        let messages = |errors: bool| -> Json {
            outcome.diagnostics.iter().filter(|one| one.is_error() == errors).map(|one| self.message(one)).collect()
        };
        let states = outcome.statistics.map(|counts| {
            json!({
                "distinct": counts.distinct, "generated": counts.generated, "stored": counts.stored,
                "queued": counts.queued, "depth": counts.depth, "initial": counts.initial, "runs": counts.runs,
            })
        });
        let further: Vec<_> = outcome.further_violations.iter().map(|violation| self.violation(violation)).collect();
        without_nulls(json!({
            "verdict": verdict_word(outcome.verdict),
            "summary": self.summary(),
            "properties": Json::from_iter(properties),
            "states": states,
            "violation": outcome.violation.as_ref().map(|violation| self.violation(violation)),
            "further_violations": (!further.is_empty()).then_some(further),
            "error_trace": outcome.error_trace.as_ref().map(|trace| self.itf(trace)),
            "proof": outcome.proof.as_ref().map(|proof| self.proof(proof)),
            "unfinished": outcome.unfinished.as_ref().map(|unfinished| self.unfinished(unfinished)),
            "coverage": (!outcome.coverage.is_empty()).then(|| self.coverage()),
            "warnings": messages(false),
            "errors": messages(true),
        }))
    }

    fn violation(&self, violation: &Violation) -> Json {
        let kind = match violation.kind {
            ViolationKind::Invariant => "invariant",
            ViolationKind::Action => "action",
            ViolationKind::Liveness => "liveness",
            ViolationKind::Deadlock => "deadlock",
            ViolationKind::Assumption => "assumption",
            ViolationKind::Assertion => "assertion",
        };
        let parameters = violation.parameters.iter().map(|(name, value)| match value {
            Value::Int(number) => (name.clone(), json!(number)),
            Value::Bool(truth) => (name.clone(), json!(truth)),
            _ => (name.clone(), json!(self.notation.value(value))),
        });
        without_nulls(json!({
            "kind": kind,
            "property": violation.property,
            "parameters": Some(Map::from_iter(parameters)).filter(|all| !all.is_empty()),
            "trace": self.itf(&violation.trace),
            "explanation": Json::from_iter(violation.explanation.iter().map(|reason| self.message(reason))),
        }))
    }

    fn proof(&self, proof: &Proof) -> Json {
        let named = |formulas| -> Json {
            self.formulas(proof, formulas)
                .into_iter()
                .map(|(name, formula)| json!({"name": name, "formula": formula}))
                .collect()
        };
        json!({
            "lemmas": named(&proof.lemmas),
            "rankings": named(&proof.rankings),
            "assumptions": proof.assumptions,
            "remarks": proof.remarks,
            "obligations": Json::from_iter(proof.obligations.iter().map(|(name, _)| name.as_str())),
        })
    }

    fn unfinished(&self, unfinished: &Unfinished) -> Json {
        let (reason, mut object) = match unfinished {
            Unfinished::OutOfTime => ("time", json!({})),
            Unfinished::OutOfMemory => ("memory", json!({})),
            Unfinished::Interrupted => ("interrupted", json!({})),
            Unfinished::OutOfMethod(why) => ("method", self.message(why)),
        };
        object["reason"] = reason.into();
        object["message"] = unfinished_reason(unfinished).into();
        object
    }

    fn coverage(&self) -> Json {
        let rows = self.model.actions.iter().zip(&self.outcome.coverage);
        rows.map(|(action, steps)| self.placed(action.span, json!({"action": action.name, "steps": steps}))).collect()
    }

    fn message(&self, diagnostic: &Diagnostic) -> Json {
        let notes = diagnostic.notes.iter().map(|(span, note)| self.placed(*span, json!({"message": note})));
        let object = json!({
            "code": diagnostic.code,
            "message": diagnostic.message,
            "help": diagnostic.help,
            "notes": (!diagnostic.notes.is_empty()).then(|| Json::from_iter(notes)),
        });
        self.placed(diagnostic.span, without_nulls(object))
    }

    /// Adds the place of `span` to an object.
    fn placed(&self, span: Span, mut object: Json) -> Json {
        if let Some(source) = self.model.sources.get(span) {
            object["file"] = source.name.as_str().into();
            for (offset, line_key, column_key) in [(span.start, "line", "column"), (span.end, "end_line", "end_column")]
            {
                let (line, column) = source.line_column(offset);
                (object[line_key], object[column_key]) = (line.into(), column.into());
            }
        }
        object
    }
}

pub(crate) fn without_nulls(mut object: Json) -> Json {
    if let Json::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
