//! What a search is asked. A checkpoint is only good for the same question, and so are the other hosts of a cluster.

use std::collections::BTreeSet;
use std::path::Path;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};
use throng_eval::{At, Instance};
use throng_model::{Behaviour, Diagnostic, Expr, Kind, Model, Native, Op, Source, Span, Value};
use xxhash_rust::xxh3::Xxh3;

use crate::Options;
use crate::plan::{Effects, searched_expressions};
use crate::syntax::reaches;

/// Each part has a name for messages, and a digest. Only the digests count, so a file may be moved or renamed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question(Vec<(String, String)>);

fn digest<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = Xxh3::new();
    lines.into_iter().flat_map(|line| [line, "\n"]).for_each(|text| hasher.update(text.as_bytes()));
    format!("{:032x}", hasher.digest128())
}

impl Question {
    /// Fails if the answer could change with something that has no digest.
    pub fn new(
        instance: &Instance,
        behaviour: &Behaviour,
        effects: Effects,
        options: &Options,
    ) -> Result<Question, Diagnostic> {
        if effects.ordered {
            let message =
                "a model that sets registers or reads the search's counts can be neither saved nor spread over hosts";
            return Err(Diagnostic::error("checkpoint", Span::NONE, message));
        }
        let model = instance.model();
        let text = |source: &Source| {
            let name = Path::new(&source.name).file_name().unwrap_or_default().to_string_lossy();
            (format!("`{name}`"), digest(source.text.trim_start_matches('\u{feff}').trim_end().lines()))
        };
        let mut question = Question(Vec::new());
        options.settings.iter().for_each(|(name, value)| question.add(&format!("`{name}`"), value));
        question.0.extend(model.sources.iter().filter(|source| !source.is_built_in()).map(text));
        let properties: Vec<_> = model.properties.iter().map(|property| &*property.name).collect();
        question.add("the list of properties", &properties.join("\n"));
        let switches = [
            ("the check for deadlock", model.search.check_deadlock),
            ("`--continue`", options.keep_going),
            ("`--no-reduce`", !options.reduce),
            ("the request for the state graph", options.graph),
            ("the request for coverage", options.coverage),
        ];
        switches.into_iter().filter(|switch| switch.1).for_each(|(name, _)| question.add(name, ""));
        question.add_inputs(instance, behaviour).map(|()| question)
    }

    pub fn add(&mut self, name: &str, value: &str) {
        self.0.push((name.into(), digest([name, value])));
    }

    /// What is read from a file or from the environment, or is drawn at random, can change with no text.
    fn add_inputs(&mut self, instance: &Instance, behaviour: &Behaviour) -> Result<(), Diagnostic> {
        let model = instance.model();
        let mut pending: Vec<_> = searched_expressions(model, behaviour).chain(&behaviour.fairness).collect();
        let values = model.parameters.iter().filter_map(|parameter| parameter.value.as_ref());
        let uses = |test: fn(Native) -> bool| {
            reaches(model, pending.iter().copied().chain(values.clone()), |expr| is_native(expr, test))
        };
        if !uses(is_input) {
            return Ok(());
        }
        if uses(is_random) {
            self.add("the seed", &instance.seed().to_string());
        }
        let (mut entered, mut reads) = (HashSet::new(), BTreeSet::new());
        let text_of = |expr: &Expr| instance.value(expr, At::default()).map(|value| value.to_string()).ok();
        while let Some(expr) = pending.pop() {
            let (name, body, value): (_, _, &dyn Fn() -> Option<Value>) = match expr.kind {
                // The whole environment differs from one shell to the next, so it counts only if no name is spelt out.
                Kind::Op(Op::Apply, ref operands)
                    if let [all, key] = &operands[..]
                        && let Kind::Literal(name) = &key.kind
                        && is_environment(model, all) =>
                {
                    reads.insert((format!("the environment's {name}"), text_of(expr)));
                    continue;
                }
                _ if is_environment(model, expr) => {
                    reads.insert(("the environment".into(), text_of(expr)));
                    continue;
                }
                Kind::Call(id, _) => (&model[id].name, Some(&model[id].body), &move || instance.constant(id)),
                Kind::Parameter(id) => {
                    (&model[id].name, model[id].value.as_ref(), &move || instance.parameter(id).ok())
                }
                Kind::Native(native, _) if is_reader(native) => {
                    let message = "a search that reads files or runs programs as it goes can be neither saved nor spread over hosts";
                    return Err(Diagnostic::error("checkpoint", expr.span, message)
                        .help("read it once, in a constant definition"));
                }
                _ => {
                    pending.extend(expr.children());
                    continue;
                }
            };
            pending.extend(expr.children());
            let Some(body) = body.filter(|body| entered.insert(body.address())) else { continue };
            match reaches(model, [body], |expr| is_native(expr, is_input)).then(value).flatten() {
                Some(value) => self.add(&format!("the value of `{name}`"), &value.to_string()),
                None => pending.push(body),
            }
        }
        reads.iter().for_each(|(name, value)| self.add(name, value.as_deref().unwrap_or_default()));
        Ok(())
    }

    /// The name of a part in which the two differ.
    pub fn difference<'a>(&'a self, other: &'a Question) -> Option<&'a str> {
        let count = |question: &Question, digest: &str| question.0.iter().filter(|part| part.1 == digest).count();
        let mut parts = self.0.iter().chain(&other.0);
        parts.find(|part| count(self, &part.1) != count(other, &part.1)).map(|part| &*part.0)
    }
}

fn is_random(native: Native) -> bool {
    use Native::*;
    matches!(native, RandomElement | RandomSetOfSubsets | RandomSubset | RandomSubsetSet)
}

fn is_reader(native: Native) -> bool {
    use Native::*;
    matches!(native, JsonDeserialize | NdJsonDeserialize | CsvRead | CsvRecords | Deserialize | IoDeserialize)
        || matches!(native, IoExec | IoEnvExec | IoExecTemplate | IoEnvExecTemplate)
}

fn is_input(native: Native) -> bool {
    is_random(native) || is_reader(native) || native == Native::IoEnv
}

fn is_native(expr: &Expr, test: fn(Native) -> bool) -> bool {
    matches!(expr.kind, Kind::Native(native, _) if test(native))
}

fn is_environment(model: &Model, expr: &Expr) -> bool {
    let meaning = if let Kind::Call(id, _) = expr.kind { &model[id].body } else { expr };
    is_native(meaning, |native| native == Native::IoEnv)
}
