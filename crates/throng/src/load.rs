//! From files to a model, through the front end of its language.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use throng_model::{Diagnostic, Model, Notation, Outcome, Span};
use throng_report::Report;

use crate::{Disk, Input, Language, Question, read_text};

/// A model as read. It may be given to an engine only if it [is usable](Loaded::is_usable).
pub struct Loaded {
    pub model: Model,
    pub notation: Arc<dyn Notation>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads a model and the files that it refers to.
///
/// ```
/// let loaded = throng::load(&throng::Input::new("missing.cub"), throng::Question::Prove);
/// assert!(loaded.diagnostics[0].message.starts_with("cannot read `missing.cub`"));
/// ```
pub fn load(input: &Input, question: Question) -> Loaded {
    read(input, question).unwrap_or_else(|error| Loaded { diagnostics: vec![*error], ..Loaded::nothing() })
}

impl Loaded {
    /// Stands in where no model was read.
    pub fn nothing() -> Loaded {
        Loaded::new((Model::default(), Vec::new()), throng_tla::Tla)
    }

    pub fn new((model, diagnostics): (Model, Vec<Diagnostic>), notation: impl Notation + 'static) -> Loaded {
        Loaded { model, notation: Arc::new(notation), diagnostics }
    }

    pub fn is_usable(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Runs `engine` if the model is usable. The report has the messages of both the reading and the run.
    pub fn answer(self, engine: impl FnOnce(&Model) -> Outcome) -> Report {
        let mut outcome = if self.is_usable() { engine(&self.model) } else { Outcome::error(Vec::new()) };
        outcome.diagnostics.splice(..0, self.diagnostics);
        Report { model: self.model, notation: self.notation, outcome }
    }
}

fn read(input: &Input, question: Question) -> Result<Loaded, Box<Diagnostic>> {
    let language = input.language().ok_or_else(|| {
        let message = format!("cannot tell the language of `{}`", input.path.display());
        let help = "name the file `.tla`, `.cub`, `.arca` or `.trans`, or give `--language`";
        Diagnostic::error("language", Span::NONE, message).help(help)
    })?;
    if let Some(option) = input.foreign_option(language) {
        let message = format!("`{option}` does not apply to {} models", language.name());
        return Err(Diagnostic::error("option", Span::NONE, message).into());
    }
    match language {
        Language::Tla => Ok(tla(input, question)),
        Language::Cubicle => cubicle(input, question),
        Language::ArcaSim => arcasim(input, question),
        Language::Step => step(input),
    }
}

fn tla(input: &Input, question: Question) -> Loaded {
    let options = throng_tla::Options {
        config: input.config.clone(),
        libraries: input.libraries.clone(),
        set: input.set.clone(),
        properties: input.properties.clone(),
        prove: question == Question::Prove,
        for_all: input.for_all.clone(),
        assume: input.assume.clone(),
        ..Default::default()
    };
    Loaded::new(throng_tla::read(&input.path, &Disk, &options), throng_tla::Tla)
}

fn cubicle(input: &Input, question: Question) -> Result<Loaded, Box<Diagnostic>> {
    let options = throng_cubicle::Options {
        prove: question == Question::Prove,
        procs: input.procs.map(|procs| procs.try_into().unwrap_or(u32::MAX)),
        ints: input.ints.clone().map(RangeInclusive::into_inner),
        set: input.set.clone(),
        properties: input.properties.clone(),
        split_unsafe: false,
    };
    let read = throng_cubicle::read(&input.path.to_string_lossy(), &text_of(&input.path)?, &options);
    Ok(Loaded::new(read, throng_cubicle::Cubicle))
}

fn arcasim(input: &Input, question: Question) -> Result<Loaded, Box<Diagnostic>> {
    let (set, properties) = (input.set.clone(), input.properties.clone());
    let options = throng_arcasim::Options { set, properties, merge: question == Question::Prove };
    let (mut model, diagnostics) =
        throng_arcasim::read(&input.path.to_string_lossy(), &text_of(&input.path)?, &options);
    model.search.ints = input.ints.clone().map(RangeInclusive::into_inner);
    Ok(Loaded::new((model, diagnostics), throng_arcasim::ArcaSim))
}

fn step(input: &Input) -> Result<Loaded, Box<Diagnostic>> {
    let ints = input.ints.clone().map(RangeInclusive::into_inner);
    let options = throng_step::Options { set: input.set.clone(), properties: input.properties.clone(), ints };
    let file = |path: &Path| text_of(path).map(|text| (path.to_string_lossy().into_owned(), text));
    let (name, text) = file(&input.path)?;
    let spec = input.spec.clone().or_else(|| Some(input.path.with_extension("spec")).filter(|path| path.exists()));
    let spec = spec.as_deref().map(file).transpose()?;
    let spec = spec.as_ref().map(|(name, text)| (name.as_str(), text.as_str()));
    Ok(Loaded::new(throng_step::read((&name, &text), spec, &options), throng_step::Step))
}

fn text_of(path: &Path) -> Result<String, Box<Diagnostic>> {
    let unreadable =
        |error| Diagnostic::error("read", Span::NONE, format!("cannot read `{}`: {error}", path.display()));
    read_text(path).map_err(|error| unreadable(error).into())
}
