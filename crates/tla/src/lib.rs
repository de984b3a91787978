//! The TLA+ front end: modules and a `.cfg` to a [`Model`], and formulas back to TLA+.
//!
//! `syntax` parses, `load` finds modules, `resolve` turns names and instances into the model's definitions, `level`
//! checks levels, and `configure` applies the `.cfg`. The crate does no I/O: texts come through [`Files`].

mod actions;
mod additions;
mod behaviour;
mod config;
mod configure;
mod enabled;
mod files;
mod level;
mod library;
mod load;
mod notation;
mod pluscal;
mod prompt;
mod resolve;
mod syntax;

use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use throng_model::{Diagnostic, Model};

pub use additions::{Additions, TraceFormat};
pub use files::Files;
pub use notation::Tla;
pub use prompt::read_expression;

use config::{Config, Word};
use load::Loader;
use resolve::Resolver;

/// What the command line adds to a specification.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The `.cfg`; by default the one named like the module, if there is one.
    pub config: Option<PathBuf>,
    /// Where to look for modules that are not beside the specification.
    pub libraries: Vec<PathBuf>,
    /// Names and values that replace those of the `.cfg`.
    pub set: Vec<(String, String)>,
    /// What to check in place of the configured invariants and properties.
    pub properties: Vec<String>,
    /// State predicates to check besides those.
    pub invariants: Vec<String>,
    pub additions: Additions,
    /// Leave constants without a value free, and collect the specification's predicates as hints.
    pub prove: bool,
    /// Constants and definitions that the `.cfg` is not to fix.
    pub for_all: Vec<String>,
    /// Further assumptions.
    pub assume: Vec<String>,
    /// Take no default that TLC does not, and name actions no more finely than it does.
    pub as_tlc: bool,
}

/// Reads the module at `path` with all that it needs. The model is usable only if no diagnostic is an error; errors in
/// the `.cfg` have codes that start with `config`.
pub fn read(path: &Path, files: &dyn Files, options: &Options) -> (Model, Vec<Diagnostic>) {
    let mut loader = Loader::new(files, options, path);
    let config = Config::read(&mut loader, Some(path), options);
    let root = loader.root(path);
    if config.named(Word::Possible).next().is_some() {
        loader.require("_Possible");
    }
    for text in options.properties.iter().chain(&options.invariants).chain(&options.assume) {
        loader.require_instances_in(text);
    }
    options.additions.load(&mut loader);
    let Some(root) = root.filter(|_| !loader.incomplete) else { return finish(loader.model, loader.diagnostics) };
    let mut resolver = Resolver::new(loader, &config);
    resolver.root(&root);
    configure::apply(&mut resolver, &config, options);
    finish(resolver.model, resolver.diagnostics)
}

/// Reads one module and its `.cfg` from strings.
///
/// ```
/// let module = "---- MODULE Clock ----
/// EXTENDS Naturals
/// VARIABLE hour
/// Spec == hour = 0 /\\ [][hour' = (hour + 1) % 12]_hour
/// ====";
/// let (model, diagnostics) = throng_tla::read_text(module, "SPECIFICATION Spec");
/// assert!(diagnostics.is_empty() && model.behaviour.is_some());
/// ```
pub fn read_text(module: &str, config: &str) -> (Model, Vec<Diagnostic>) {
    let name = syntax::lexer::headers(module, "MODULE").next().map_or("Module", |(_, name)| name);
    let (module_file, config_file) = (format!("{name}.tla"), format!("{name}.cfg"));
    let files = [(module_file.as_str(), module), (config_file.as_str(), config)];
    read(Path::new(&module_file), &files, &Options::default())
}

/// A module is read once for each of its instances, so its faults would repeat.
fn finish(model: Model, mut diagnostics: Vec<Diagnostic>) -> (Model, Vec<Diagnostic>) {
    let mut seen = HashSet::new();
    diagnostics.retain(|diagnostic| seen.insert((diagnostic.span, diagnostic.message.clone())));
    diagnostics.sort_by_key(|diagnostic| (diagnostic.span.file, diagnostic.span.start));
    (model, diagnostics)
}

/// Runs one level of a recursion over a tree.
fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}
