//! `throng check` and `throng prove`: runs the engine, writes the files asked for, and prints the answer.

use std::io;
use std::path::Path;

use throng::{Control, Loaded, Outcome, Report, Verdict};
use throng_model::{Diagnostic, Span};
use throng_report::json_text;

use crate::options::{Check, Limits, Output, Prove, TraceFormat};
use crate::{progress, supervisor, terminal};

pub const FAILURE: u8 = status(Verdict::Error);

pub const fn status(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Holds => 0,
        Verdict::Violated => 1,
        Verdict::Error => 2,
        Verdict::Unknown => 3,
    }
}

pub fn check(options: &Check) -> u8 {
    let input = options.input();
    let report = run(&options.limits, &options.output, move |control| throng::check(&input, control));
    if options.coverage && !options.output.json {
        terminal::out(&report.coverage_text(terminal::out_palette()));
    }
    present(report, &options.output)
}

pub fn prove(options: &Prove) -> u8 {
    let input = options.input();
    let mut report = run(&options.limits, &options.output, move |control| throng::prove(&input, control));
    if let Some(folder) = &options.certificate {
        save(&mut report, folder, write_certificate);
    }
    present(report, &options.output)
}

/// Answers a command line that asks for help, or that makes no sense.
pub fn refuse(error: &clap::Error, as_json: bool) -> u8 {
    if as_json && error.use_stderr() {
        let text = error.render().to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let outcome = Outcome::error(vec![Diagnostic::error("usage", Span::NONE, message)]);
        terminal::out(&json_text(&Loaded::nothing().answer(|_| outcome).json()));
    }
    // A closed pipe is no reason to fail.
    let _ = error.print();
    if error.use_stderr() { FAILURE } else { 0 }
}

fn run(limits: &Limits, output: &Output, job: impl FnOnce(&Control) -> Report + Send + 'static) -> Report {
    terminal::choose_colour(output.color);
    supervisor::supervise(limits, progress::show, job).unwrap_or_else(|known| Loaded::nothing().answer(|_| *known))
}

fn present(mut report: Report, output: &Output) -> u8 {
    if let Some(path) = &output.trace {
        save(&mut report, path, |report, path| write_trace(report, path, output.trace_format));
    }
    if output.json {
        terminal::out(&json_text(&report.json()));
    } else {
        terminal::err(&report.messages(terminal::err_palette()));
        terminal::out(&report.text(terminal::out_palette()));
    }
    status(report.outcome.verdict)
}

/// A file that cannot be written makes the run an error, so that no script goes on without it. The findings still show.
fn save(report: &mut Report, path: &Path, write: impl FnOnce(&Report, &Path) -> io::Result<()>) {
    if let Err(error) = write(report, path) {
        let message = format!("cannot write `{}`: {error}", path.display());
        report.outcome.diagnostics.push(Diagnostic::error("write", Span::NONE, message));
        report.outcome.verdict = Verdict::Error;
    }
}

fn write_trace(report: &Report, path: &Path, format: TraceFormat) -> io::Result<()> {
    let Some(trace) = report.trace() else { return Ok(()) };
    let json = match format {
        TraceFormat::Itf => report.itf(trace),
        TraceFormat::Tlc => report.tlc_json(trace),
    };
    std::fs::write(path, json_text(&json))
}

fn write_certificate(report: &Report, folder: &Path) -> io::Result<()> {
    let Some(proof) = report.outcome.proof.as_ref().filter(|_| report.outcome.verdict == Verdict::Holds) else {
        return Ok(());
    };
    std::fs::create_dir_all(folder)?;
    for (index, (name, script)) in proof.obligations.iter().enumerate() {
        std::fs::write(folder.join(obligation_file(index, name)), script)?;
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
