//! A model's own parts and runs as values, in the form that TLC gives them to specs and writes to files.

use std::path::Path;

use crate::{Kind, Label, Model, Span, Trace, Value};

impl Model {
    pub fn string(&self, text: &str) -> Value {
        Value::Str(self.symbols.get(text))
    }

    pub fn record<'a>(&self, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
        Value::function(fields.into_iter().map(|(name, value)| (self.string(name), value)))
    }

    /// The fields that describe a variable, an action or a formula.
    pub fn name_and_location(&self, name: &str, span: Span) -> [(&'static str, Value); 2] {
        let source = self.sources.get(span);
        let place = |offset| source.map_or((0, 0), |source| source.line_column(offset));
        let ((line, column), (last_line, after)) = (place(span.start), place(span.end));
        let numbers = [("beginLine", line), ("beginColumn", column), ("endLine", last_line)];
        let numbers = numbers.into_iter().chain([("endColumn", after.saturating_sub(1))]);
        let numbers = numbers.map(|(field, number)| (field, Value::Int(number as i64)));
        let module = source.and_then(|source| Path::new(&source.name).file_stem()?.to_str()).unwrap_or_default();
        [("name", self.string(name)), ("location", self.record(numbers.chain([("module", self.string(module))])))]
    }

    /// What leads to an initial state, in the form of an action.
    pub fn initial_record(&self) -> Value {
        let (name, span) = match self.behaviour.as_ref().map(|behaviour| &behaviour.init) {
            Some(init) if let Kind::Call(id, _) = init.kind => (self[id].name.as_str(), self[id].body.span),
            init => ("Init", init.map_or(Span::NONE, |init| init.span)),
        };
        self.record(self.name_and_location(name, span))
    }

    /// A step's action. If it has arguments, `parameters` names them and `context` holds them.
    pub fn action_record(&self, label: Option<&Label>) -> Value {
        let Some(Label { action, arguments }) = label else {
            return self.record(self.name_and_location("UnnamedAction", Span::NONE));
        };
        let mut fields = self.name_and_location(&self[*action].name, self[*action].span).to_vec();
        let definition = self.definitions.iter().rfind(|definition| definition.name == self[*action].name);
        if let Some(definition) = definition.filter(|_| !arguments.is_empty()) {
            let names = definition.parameters.iter().map(|&local| self[local].name.as_str());
            fields.push(("context", self.record(names.clone().zip(arguments.iter().cloned()))));
            fields.push(("parameters", Value::tuple(names.map(|name| self.string(name)))));
        }
        self.record(fields)
    }

    /// A set of numbered states, and a set of triples of a state, an action and the next state.
    pub fn counterexample_record(&self, trace: &Trace) -> Value {
        let numbered = |index: usize| {
            let fields = trace.variables.iter().map(String::as_str).zip(trace.steps[index].state.iter().cloned());
            Value::tuple([Value::Int(index as i64 + 1), self.record(fields)])
        };
        let states: Vec<_> = (0..trace.steps.len()).map(numbered).collect();
        let steps = trace.edges().map(|(from, label, to)| {
            Value::tuple([states[from].clone(), self.action_record(label), states[to].clone()])
        });
        self.record([("action", Value::set(steps)), ("state", Value::set(states.clone()))])
    }

    /// What TLC's files of a counterexample hold.
    pub fn trace_file_record(&self, trace: &Trace) -> Value {
        let names = Value::set(trace.variables.iter().map(|name| self.string(name)));
        self.record([("counterexample", self.counterexample_record(trace)), ("vars", names)])
    }
}

impl Trace {
    /// Each step, between the indices of its states. A lasso's last step leads back.
    pub fn edges(&self) -> impl Iterator<Item = (usize, Option<&Label>, usize)> {
        let forward = self.steps.iter().enumerate().skip(1).map(|(to, step)| (to - 1, step.label.as_ref(), to));
        forward.chain(self.loops_to.map(|to| (self.steps.len() - 1, self.closing.as_ref(), to)))
    }
}
