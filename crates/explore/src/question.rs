//! What a search is asked. A checkpoint is only good for the same question, and so are the other hosts of a cluster.

use std::path::Path;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};
use throng_eval::Instance;
use throng_model::{Behaviour, DefinitionId, Expr, Kind, Model, Native, Source};
use xxhash_rust::xxh3::Xxh3;

use crate::Options;
use crate::plan::searched_expressions;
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
    pub fn new(instance: &Instance, behaviour: &Behaviour, options: &Options) -> Question {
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
        question.add_constants(instance, behaviour);
        question
    }

    pub fn add(&mut self, name: &str, value: &str) {
        self.0.push((name.into(), digest([name, value])));
    }

    /// A constant that is read from a file or from the environment, or is drawn at random, can change with no text.
    fn add_constants(&mut self, instance: &Instance, behaviour: &Behaviour) {
        let (model, mut parameters, mut definitions) = (instance.model(), HashSet::new(), HashSet::new());
        reaches(model, searched_expressions(model, behaviour), |expr| {
            match expr.kind {
                Kind::Parameter(id) => _ = parameters.insert(id),
                Kind::Call(id, _) => _ = definitions.insert(id),
                _ => {}
            }
            false
        });
        let parameters =
            parameters.into_iter().filter(|&id| model[id].value.iter().any(|value| is_outside(model, value)));
        let parameters = parameters.map(|id| (&model[id].name, instance.parameter(id).ok()));
        // The whole environment differs from one shell to the next.
        let is_wanted = |&id: &DefinitionId| {
            !matches!(model[id].body.kind, Kind::Native(Native::IoEnv, _)) && is_outside(model, &model[id].body)
        };
        let constants = definitions.into_iter().filter(is_wanted).map(|id| (&model[id].name, instance.constant(id)));
        for (name, value) in parameters.chain(constants) {
            value.into_iter().for_each(|value| self.add(&format!("the value of `{name}`"), &value.to_string()));
        }
    }

    /// The name of a part in which the two differ.
    pub fn difference<'a>(&'a self, other: &'a Question) -> Option<&'a str> {
        let count = |question: &Question, digest: &str| question.0.iter().filter(|part| part.1 == digest).count();
        let mut parts = self.0.iter().chain(&other.0);
        parts.find(|part| count(self, &part.1) != count(other, &part.1)).map(|part| &*part.0)
    }
}

fn is_outside(model: &Model, expr: &Expr) -> bool {
    reaches(model, [expr], |expr| matches!(expr.kind, Kind::Native(native, _) if !native.is_pure()))
}
