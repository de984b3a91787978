//! The front end, from text to model. Formulas are compared as the notation prints them.

mod behaviour;
mod config;
mod instances;
mod levels;
mod library;
mod names;
mod pluscal;
mod robustness;
mod syntax;

use std::path::Path;

use throng_model::{Diagnostic, Model, Notation};
use throng_tla::{Files, Options, Tla};

fn module(name: &str, body: &str) -> String {
    format!("---- MODULE {name} ----\n{body}\n====")
}

/// Module `M`, which extends `Integers` on its second line.
fn main_module(body: &str) -> String {
    module("M", &format!("EXTENDS Integers\n{body}"))
}

fn read_files(files: &dyn Files, options: &Options) -> (Model, Vec<Diagnostic>) {
    throng_tla::read(Path::new("M.tla"), files, options)
}

fn read(body: &str, config: &str) -> (Model, Vec<Diagnostic>) {
    throng_tla::read_text(&main_module(body), config)
}

fn accepted((model, diagnostics): (Model, Vec<Diagnostic>)) -> Model {
    assert_eq!(diagnostics, []);
    model
}

/// Each message as `line: message (help)`.
fn messages((model, diagnostics): (Model, Vec<Diagnostic>)) -> Vec<String> {
    let describe = |diagnostic: Diagnostic| {
        let line = model.sources.get(diagnostic.span).map_or(0, |source| source.line_column(diagnostic.span.start).0);
        let help = diagnostic.help.map_or(String::new(), |help| format!(" ({help})"));
        format!("{line}: {}{help}", diagnostic.message)
    };
    diagnostics.into_iter().map(describe).collect()
}

fn codes((_, diagnostics): (Model, Vec<Diagnostic>)) -> Vec<&'static str> {
    diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

fn body_of(model: &Model, name: &str) -> String {
    let definition = model.definitions.iter().rfind(|definition| definition.name == name).expect("it is defined");
    Tla.formula(model, &definition.body)
}

/// The value of each of the module's assumptions.
fn assumed(model: Model) -> Vec<String> {
    let instance = throng_eval::Instance::new(model, Default::default()).expect("every constant has a value");
    let value = |assumption: &throng_model::Formula| match instance.value(&assumption.expr, Default::default()) {
        Ok(value) => throng_eval::settle(value).map_or("unsettled".into(), |value| value.to_string()),
        Err(error) => error.diagnostic.message,
    };
    instance.model().assumptions.iter().map(value).collect()
}
