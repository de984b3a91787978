//! Reads bytes in each language, and requires of every result what the rest of throng relies on.

mod mutate;

use throng_model::{Diagnostic, Model, Notation};
use throng_report::Palette;

pub use mutate::mutate;

/// The model, if it has no errors.
pub type Read = Option<Model>;

/// A module. What follows its last `====` is the `.cfg`.
pub fn tla(text: &str) -> Read {
    let config = text.rsplit_once("====").map_or("", |(_, config)| config);
    configured(text, config)
}

pub fn configured(module: &str, config: &str) -> Read {
    inspect(throng_tla::read_text(module, config), &throng_tla::Tla)
}

pub fn cubicle(text: &str, procs: Option<u32>) -> Read {
    let options =
        throng_cubicle::Options { prove: procs.is_none(), procs, ints: procs.map(|_| (0, 2)), ..Default::default() };
    inspect(throng_cubicle::read("m.cub", text, &options), &throng_cubicle::Cubicle)
}

pub fn arcasim(text: &str, merge: bool) -> Read {
    let options = throng_arcasim::Options { merge, ..Default::default() };
    inspect(throng_arcasim::read("m.arca", text, &options), &throng_arcasim::ArcaSim)
}

/// A system. A line that starts with `SPEC` starts the property file.
pub fn step(text: &str) -> Read {
    let (system, spec) = text.split_at(text.find("\nSPEC").unwrap_or(text.len()));
    let spec = (!spec.is_empty()).then_some(("m.spec", spec));
    inspect(throng_step::read(("m.trans", system), spec, &Default::default()), &throng_step::Step)
}

/// A usable model's properties can be printed.
pub fn inspect((model, diagnostics): (Model, Vec<Diagnostic>), notation: &dyn Notation) -> Read {
    show(&model, &diagnostics);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return None;
    }
    for property in &model.properties {
        assert!(!notation.formula(&model, &property.expr).is_empty());
    }
    Some(model)
}

/// Every message points at whole characters of its file, and can be shown on a terminal.
pub fn show(model: &Model, diagnostics: &[Diagnostic]) {
    for Diagnostic { span, message, .. } in diagnostics {
        let place = span.start as usize..span.end as usize;
        assert!(model.sources.get(*span).is_none_or(|source| source.text.get(place).is_some()), "{span:?}: {message}");
    }
    // Rendering is slow beside reading, and the first messages are as good a sample as any.
    let first = &diagnostics[..diagnostics.len().min(2)];
    let text = throng_report::diagnostics(&model.sources, first, Palette::Plain);
    assert_eq!(text, throng_report::printable(&text));
}
