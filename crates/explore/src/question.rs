//! What a search is asked. A checkpoint is only good for the same question, and so are the other hosts of a cluster.

use std::collections::BTreeSet;
use std::path::Path;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};
use throng_eval::{At, Instance};
use throng_model::{Behaviour, Diagnostic, Expr, Kind, Model, Native, Source, Span, Value};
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
    pub fn new(instance: &Instance, behaviour: &Behaviour, options: &Options) -> Result<Question, Diagnostic> {
        if Effects::of(instance.model()).ordered {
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
        let (mut entered, mut strings, mut environment) = (HashSet::new(), BTreeSet::new(), None);
        let values = model.parameters.iter().filter_map(|parameter| parameter.value.as_ref());
        if reaches(
            model,
            pending.iter().copied().chain(values),
            |expr| matches!(expr.kind, Kind::Native(native, _) if is_random(native)),
        ) {
            self.add("the seed", &instance.seed().to_string());
        }
        while let Some(expr) = pending.pop() {
            let (name, body, value): (_, _, &dyn Fn() -> Option<Value>) = match expr.kind {
                Kind::Call(id, _) => (&model[id].name, Some(&model[id].body), &move || instance.constant(id)),
                Kind::Parameter(id) => {
                    (&model[id].name, model[id].value.as_ref(), &move || instance.parameter(id).ok())
                }
                Kind::Native(native, _) if is_reader(native) => {
                    let message = "a search that reads files or runs programs as it goes can be neither saved nor spread over hosts";
                    return Err(Diagnostic::error("checkpoint", expr.span, message)
                        .help("read it once, in a constant definition"));
                }
                Kind::Native(Native::IoEnv, _) => {
                    environment = Some(expr);
                    continue;
                }
                _ => {
                    if let Kind::Literal(text @ Value::Str(_)) = &expr.kind {
                        strings.insert(text);
                    }
                    pending.extend(expr.children());
                    continue;
                }
            };
            pending.extend(expr.children());
            let Some(body) = body.filter(|body| entered.insert(body.address())) else { continue };
            match has_input(model, body).then(value).flatten() {
                Some(value) => self.add(&format!("the value of `{name}`"), &value.to_string()),
                None => pending.push(body),
            }
        }
        // The whole environment differs from one shell to the next, so only the names that the model spells out count.
        if let Some(Ok(Value::Function(variables))) = environment.map(|all| instance.value(all, At::default())) {
            for (name, value) in variables.pairs().filter(|pair| strings.contains(pair.0)) {
                self.add(&format!("the environment's {name}"), &value.to_string());
            }
        }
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

/// Whether its value depends on more than the texts, and is more than the environment itself.
fn has_input(model: &Model, body: &Expr) -> bool {
    let is_input = |native| is_random(native) || is_reader(native) || native == Native::IoEnv;
    let is_input = |expr: &Expr| matches!(expr.kind, Kind::Native(native, _) if is_input(native));
    !matches!(body.kind, Kind::Native(Native::IoEnv, _)) && reaches(model, [body], is_input)
}
