//! The front end for Cubicle's `.cub` language.
//!
//! The model has two sets as parameters: `proc`, the values of that type, and its subset `procs`, the processes. Each
//! abstract type is one more set. In an instance they are ranges of integers.

mod lexer;
mod lower;
mod notation;
mod parser;
mod syntax;

use throng_model::{Diagnostic, Model};

pub use notation::Cubicle;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Leave the sets free, for a proof. Otherwise the model is one instance.
    pub prove: bool,
    /// The number of processes of the instance.
    pub procs: Option<u32>,
    /// The range of the numbers that the model leaves open.
    pub ints: Option<(i64, i64)>,
    /// Constants with the values that they are to have.
    pub set: Vec<(String, String)>,
    /// The declarations to check, such as `unsafe2` or `invariant1`, in place of every `unsafe`.
    pub properties: Vec<String>,
    /// Make each disjunct of an `unsafe` a property of its own, which is how Cubicle numbers them.
    pub split_unsafe: bool,
}

/// Reads the text of the file `name`. The model is usable only if no diagnostic is an error.
///
/// ```
/// let text = "var On : bool  init { On = False }  unsafe { On = True }";
/// let options = throng_cubicle::Options { prove: true, ..Default::default() };
/// let (model, diagnostics) = throng_cubicle::read("lamp.cub", text, &options);
/// assert!(diagnostics.is_empty() && model.properties[0].name == "unsafe1");
/// ```
pub fn read(name: &str, text: &str, options: &Options) -> (Model, Vec<Diagnostic>) {
    let stem = std::path::Path::new(name).file_stem().unwrap_or_default();
    let mut model = Model { name: stem.to_string_lossy().into(), ..Model::default() };
    let mut diagnostics = Vec::new();
    let file = parser::parse(model.sources.add(name, text), text, &mut diagnostics);
    if diagnostics.is_empty() {
        lower::lower(&file, options, &mut model, &mut diagnostics);
    }
    (model, diagnostics)
}

type Parsed<T> = Result<T, Box<Diagnostic>>;
