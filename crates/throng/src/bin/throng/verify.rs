//! `throng check` and `throng prove`: runs the engine, writes the files asked for, and prints the answer.

use std::sync::Arc;

use throng::{CheckOptions, Control, Loaded, Outcome, Printer, ProveOptions, Report, SearchOptions, Verdict};
use throng_model::{Diagnostic, Span, StateGraph};
use throng_report::{MOST_DRAWN_STATES, json_text, printable};

use crate::exports::{self, save};
use crate::options::{Check, Limits, Output, Prove};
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
    let (input, wants_picture) = (options.input(), options.output.report.is_some());
    let settings = CheckOptions { print: Some(printer(options.output.json)), ..options.settings() };
    let limits = Limits { is_saving: settings.search.checkpoints.is_some(), ..options.limits.clone() };
    let mut report = run(&limits, &options.output, move |control| {
        let mut report = throng::check(&input, &settings, control);
        if wants_picture && report.outcome.graph.is_none() {
            report.outcome.graph = small_graph(&report, settings, control);
        }
        report
    });
    save(&mut report, options.dot.as_deref(), exports::dot);
    if options.coverage && !options.output.json {
        terminal::out(&report.coverage_text(terminal::out_palette()));
    }
    present(report, &options.output)
}

pub fn prove(options: &Prove) -> u8 {
    let input = options.input();
    if options.horn.is_some() {
        let mut read = throng::load(&input, throng::Question::Prove).answer(|_| Outcome::default());
        if read.outcome.verdict != Verdict::Error {
            save(&mut read, options.horn.as_deref(), exports::horn);
        }
        if read.outcome.verdict == Verdict::Error {
            return present(read, &options.output);
        }
    }
    let language = input.language();
    let settings = ProveOptions { certificate: options.certificate.is_some(), ..ProveOptions::default() };
    let mut report = run(&options.limits, &options.output, move |control| throng::prove(&input, &settings, control));
    save(&mut report, options.certificate.as_deref(), exports::certificate);
    save(&mut report, options.save_invariant.as_deref(), |report, path| exports::invariant(report, path, language));
    present(report, &options.output)
}

/// Under `--json`, standard output is for the object alone.
pub fn printer(as_json: bool) -> Printer {
    let write = if as_json { terminal::err } else { terminal::out };
    Arc::new(move |values| {
        let texts: Vec<_> = values.iter().map(ToString::to_string).collect();
        write(&(printable(&texts.join("  ")) + "\n"));
    })
}

/// Keeping the graph of every search would be dear, so one that proved small is repeated, without its effects.
fn small_graph(report: &Report, settings: CheckOptions, control: &Control) -> Option<StateGraph> {
    report.outcome.statistics.filter(|counts| (1..=MOST_DRAWN_STATES as u64).contains(&counts.distinct))?;
    let search = SearchOptions { graph: true, checkpoints: None, ..settings.search };
    CheckOptions { search, seed: settings.seed, ..CheckOptions::default() }.run(&report.model, control).graph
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
    save(&mut report, output.trace.as_deref(), |report, path| exports::trace(report, path, output.trace_format));
    save(&mut report, output.report.as_deref(), exports::page);
    if output.json {
        terminal::out(&json_text(&report.json()));
    } else {
        terminal::err(&report.messages(terminal::err_palette()));
        terminal::out(&report.text(terminal::out_palette()));
    }
    status(report.outcome.verdict)
}
