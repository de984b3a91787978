//! What to read, and how to adjust it.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// An input language.
///
/// ```
/// use throng::Language;
/// assert_eq!(Language::of("specs/Ring.TLA".as_ref()), Some(Language::Tla));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum Language {
    Tla,
    Cubicle,
    ArcaSim,
    Step,
}

impl Language {
    /// The language that a file's extension stands for.
    pub fn of(path: &Path) -> Option<Language> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "tla" => Some(Language::Tla),
            "cub" => Some(Language::Cubicle),
            "arca" => Some(Language::ArcaSim),
            "trans" => Some(Language::Step),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Language::Tla => "TLA+",
            Language::Cubicle => "Cubicle",
            Language::ArcaSim => "ArcaSim",
            Language::Step => "STeP",
        }
    }
}

/// What a model is read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// One finite instance: every parameter needs a value.
    Check,
    /// All instances: parameters may stay free.
    Prove,
}

/// A model's file, and the choices that the command line's options of the same names make.
///
/// ```
/// let input = throng::Input::new("flood.tla").set("N", 4).property("Agreement");
/// assert_eq!(input.set, [("N".into(), "4".into())]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Input {
    pub path: PathBuf,
    /// By default, the extension decides.
    pub language: Option<Language>,
    /// The properties to check in place of the configured ones.
    pub properties: Vec<String>,
    /// Names of constants or parameters, each with a value in the model's language.
    pub set: Vec<(String, String)>,
    /// TLA+: the `.cfg`. By default, the one named like the model.
    pub config: Option<PathBuf>,
    /// TLA+: more folders to search for modules.
    pub libraries: Vec<PathBuf>,
    /// TLA+, in a proof: the constants to free from the `.cfg`.
    pub for_all: Vec<String>,
    /// TLA+, in a proof: more assumptions.
    pub assume: Vec<String>,
    /// STeP: the property file. By default, the `.spec` named like the model.
    pub spec: Option<PathBuf>,
    /// Cubicle, in a check: the number of processes.
    pub procs: Option<usize>,
    /// In a check: the range of each integer that the model leaves open.
    pub ints: Option<RangeInclusive<i64>>,
}

impl Input {
    pub fn new(path: impl Into<PathBuf>) -> Input {
        Input { path: path.into(), ..Input::default() }
    }

    pub fn set(mut self, name: &str, value: impl ToString) -> Input {
        self.set.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn property(mut self, name: &str) -> Input {
        self.properties.push(name.to_owned());
        self
    }

    /// The language that was chosen, else that of the extension.
    pub fn language(&self) -> Option<Language> {
        self.language.or_else(|| Language::of(&self.path))
    }

    /// An option that was given but means nothing in `language`. Ignoring it could answer another question.
    pub(crate) fn foreign_option(&self, language: Language) -> Option<&'static str> {
        let is_tla = language == Language::Tla;
        let options = [
            ("--config", self.config.is_some(), is_tla),
            ("--for-all", !self.for_all.is_empty(), is_tla),
            ("--assume", !self.assume.is_empty(), is_tla),
            ("--spec", self.spec.is_some(), language == Language::Step),
            ("--procs", self.procs.is_some(), language == Language::Cubicle),
            ("--ints", self.ints.is_some(), !is_tla),
        ];
        options.into_iter().find(|&(_, given, applies)| given && !applies).map(|(name, ..)| name)
    }
}
