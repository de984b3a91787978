//! The files that a run writes when asked to.

use std::io;
use std::path::Path;

use throng::{Language, Report, Verdict};
use throng_model::{Diagnostic, Proof, Span};
use throng_report::json_text;

use crate::options::TraceFormat;

/// Tells the files of an earlier certificate from whatever else is in the folder.
const OBLIGATION_MARK: &str = "; An obligation of a proof by throng. It must be unsat.\n";

/// A file that cannot be written makes the run an error, so that no script goes on without it. The findings still show.
pub fn save(report: &mut Report, path: Option<&Path>, write: impl FnOnce(&Report, &Path) -> io::Result<()>) {
    if let Some(path) = path
        && let Err(error) = refuse_source(report, path).and_then(|()| write(report, path))
    {
        let message = format!("cannot write `{}`: {error}", path.display());
        report.outcome.diagnostics.push(Diagnostic::error("write", Span::NONE, message));
        report.outcome.verdict = Verdict::Error;
    }
}

fn refuse_source(report: &Report, path: &Path) -> io::Result<()> {
    let Ok(target) = path.canonicalize() else { return Ok(()) };
    let is_target = |name: &str| Path::new(name).canonicalize().is_ok_and(|source| source == target);
    if report.model.sources.iter().any(|source| is_target(&source.name)) {
        return Err(io::Error::other("it is one of the model's own files"));
    }
    Ok(())
}

pub fn page(report: &Report, path: &Path) -> io::Result<()> {
    std::fs::write(path, report.html())
}

pub fn dot(report: &Report, path: &Path) -> io::Result<()> {
    report.outcome.graph.as_ref().map_or(Ok(()), |graph| std::fs::write(path, report.dot(graph)))
}

pub fn horn(report: &Report, path: &Path) -> io::Result<()> {
    std::fs::write(path, throng_prove::horn_clauses(&report.model).map_err(|why| io::Error::other(why.message))?)
}

pub fn trace(report: &Report, path: &Path, format: TraceFormat) -> io::Result<()> {
    let Some(trace) = report.trace() else { return Ok(()) };
    let json = match format {
        TraceFormat::Itf => report.itf(trace),
        TraceFormat::Tlc => report.tlc_json(trace),
    };
    std::fs::write(path, json_text(&json))
}

pub fn invariant(report: &Report, path: &Path, language: Option<Language>) -> io::Result<()> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    if language != Some(Language::Tla) || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err(io::Error::other("the model must be TLA+, and the file's name must be fit for a module"));
    }
    proof(report).map_or(Ok(()), |proof| std::fs::write(path, report.invariant_module(proof, &name)))
}

fn proof(report: &Report) -> Option<&Proof> {
    report.outcome.proof.as_ref().filter(|_| report.outcome.verdict == Verdict::Holds)
}

/// An earlier certificate goes in any case: it must not seem to vouch for this model.
pub fn certificate(report: &Report, folder: &Path) -> io::Result<()> {
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        let is_script = path.extension().is_some_and(|extension| extension == "smt2");
        if is_script && throng::read_text(&path).is_ok_and(|text| text.starts_with(OBLIGATION_MARK)) {
            std::fs::remove_file(path)?;
        }
    }
    let Some(proof) = proof(report) else {
        return Ok(());
    };
    std::fs::create_dir_all(folder)?;
    for (index, (name, script)) in proof.obligations.iter().enumerate() {
        std::fs::write(folder.join(obligation_file(index, name)), format!("{OBLIGATION_MARK}{script}"))?;
    }
    Ok(())
}

/// Names come from the model. The number keeps two apart that differ only in case or in what is replaced here.
fn obligation_file(index: usize, name: &str) -> String {
    let harmless = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
    let stem: String = name.trim_end_matches(".smt2").chars().take(100).map(harmless).collect();
    format!("{:03}-{stem}.smt2", index + 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_obligation_stays_in_its_folder() {
        assert_eq!(super::obligation_file(0, "../step é.smt2"), "001----step--.smt2");
    }
}
