//! `throng tlc`: a stand-in for TLC.

mod checkpoints;
mod flags;

use std::ffi::OsString;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use throng::{CheckOptions, Control, Disk, Printer, Report, SearchOptions, Simulation};
use throng_model::{Model, Progress, Trace, Value};
use throng_report::json_text;
use throng_report::tlc::{self, Transcript, status};

use crate::options::{self, Limits};
use crate::{supervisor, terminal};
use flags::{Flags, Output};

const FIRST_PROGRESS: Duration = Duration::from_secs(3);
const LATER_PROGRESS: Duration = Duration::from_secs(60);

pub fn run(arguments: Vec<OsString>) -> u8 {
    let started = Instant::now();
    let mut flags = Flags::default();
    let understood = flags.read(arguments);
    let seed = flags.seed.unwrap_or_else(|| RandomState::new().hash_one(()) as i64);
    flags.style.simulation = flags.simulate.then_some(seed);
    let mut transcript = Transcript::new(flags.style.clone());
    let status = match (understood, &flags.specification) {
        _ if flags.help => {
            terminal::out(flags::HELP);
            status::SUCCESS
        }
        (Ok(()), Some(specification)) => {
            // Editors find the file of an error's module by the paths that are printed.
            let specification = std::path::absolute(specification).unwrap_or_else(|_| specification.clone());
            let status = check(&specification, &flags, seed, &mut transcript);
            transcript.finished(started.elapsed());
            status
        }
        (understood, _) => {
            transcript.usage_error(&understood.err().unwrap_or_else(|| "Missing input TLA+ module.".into()));
            1
        }
    };
    terminal::out(&transcript.take());
    status
}

fn check(specification: &Path, flags: &Flags, seed: i64, transcript: &mut Transcript) -> u8 {
    let checkpoints = checkpoints::wanted(specification, flags);
    let is_saving = checkpoints.as_ref().is_some_and(|wishes| !wishes.is_optional);
    let limits = Limits { workers: flags.workers, timeout: flags.stop_after, is_saving, ..Limits::default() };
    transcript.banner(env!("CARGO_PKG_VERSION"), seed, flags.workers.unwrap_or_else(|| Control::default().workers));
    let (mut model, diagnostics) = throng_tla::read(specification, &Disk, &reading(specification, flags));
    if let Some(status) = transcript.parsed(&model, &diagnostics) {
        return status;
    }
    model.search.check_deadlock &= !flags.ignore_deadlock;
    let print = match printer(flags.user_file.as_deref()) {
        Ok(print) => Some(print),
        Err(error) => return unwritable(transcript, flags.user_file.as_deref().unwrap_or(specification), &error),
    };
    let ((listener, runs), properties) = (mpsc::channel(), flags.properties.clone());
    let search = SearchOptions { checkpoints: checkpoints.clone(), ..searching(flags, seed, listener) };
    let options = CheckOptions { search, seed: seed as u64, allow_io: flags.allow_io, print, hosts: None, properties };
    terminal::out(&transcript.take());

    let (started, mut due, searched) = (Instant::now(), FIRST_PROGRESS, Model::clone(&model));
    let on_tick = |progress: &Progress, elapsed| {
        if let (Progress::Search(statistics), true) = (progress, elapsed >= due) {
            due = elapsed + LATER_PROGRESS;
            transcript.progress(*statistics, elapsed);
            terminal::out(&transcript.take());
        }
    };
    let outcome = supervisor::supervise(&limits, on_tick, move |control| options.run(&searched, control));
    let report = Report { model, notation: Arc::new(throng_tla::Tla), outcome: outcome.unwrap_or_else(|known| *known) };
    checkpoints.iter().for_each(|wishes| checkpoints::clean_up(wishes, &report.outcome));
    let status = transcript.outcome(&report.model, &report.outcome, started.elapsed());
    let dumps =
        flags.outputs.iter().filter_map(|(output, path)| Some((path.clone(), contents(&report, *output, path)?)));
    let runs = runs.try_iter().filter_map(|run| run_file(flags, &report.model, run));
    for (path, content) in dumps.chain(runs.map(|(path, text)| (path, Ok(text.into())))) {
        if let Err(error) = content.and_then(|content| std::fs::write(&path, content)) {
            return unwritable(transcript, &path, &error);
        }
    }
    status
}

/// The name and text of a random run's file. As in TLC, the name has the numbers of a worker and of that worker's run.
fn run_file(flags: &Flags, model: &Model, (number, run): (u64, Trace)) -> Option<(PathBuf, String)> {
    let (start, each) = (flags.run_files.as_ref()?, flags.runs?);
    let path = PathBuf::from(format!("{start}_{}_{}", number / each, number % each));
    let text = tlc::run_module(&path.file_name()?.to_string_lossy(), model, &run);
    Some((path, text))
}

fn unwritable(transcript: &mut Transcript, path: &Path, error: &io::Error) -> u8 {
    transcript.error(&format!("cannot write `{}`: {error}", path.display()));
    status::SYSTEM
}

fn reading(specification: &Path, flags: &Flags) -> throng_tla::Options {
    // TLC also looks for the .cfg beside the specification.
    let find = |config: &PathBuf| {
        let beside = specification.with_file_name(config);
        if !config.exists() && beside.exists() { beside } else { config.clone() }
    };
    throng_tla::Options {
        config: Some(flags.config.as_ref().map_or_else(|| specification.with_extension("cfg"), find)),
        libraries: options::libraries(&flags.libraries),
        invariants: flags.invariants.clone(),
        additions: flags.additions.clone(),
        as_tlc: true,
        ..Default::default()
    }
}

fn searching(flags: &Flags, seed: i64, listener: mpsc::Sender<(u64, Trace)>) -> SearchOptions {
    let simulation = flags.simulate.then(|| Simulation {
        seed: seed as u64,
        // TLC counts steps, and takes -1 for no limit.
        depth: flags.depth.unwrap_or(100).try_into().map_or(usize::MAX, |steps: usize| steps + 1),
        runs: flags.runs.map(|runs| runs.saturating_mul(flags.workers.unwrap_or(1) as u64)),
        generates: flags.generate,
        listener: flags.run_files.is_some().then_some(listener),
    });
    let graph = flags.outputs.iter().any(|(output, _)| matches!(output, Output::States | Output::Graph));
    // A checkpoint holds only for the same bound, and the same properties of the user's own.
    let is_own = |(name, _): &(String, String)| !name.starts_with("-Dtlc2.") && name != "-DTLA-Library";
    let bound = flags.additions.last_level.map(|level| ("-dfid".into(), level.to_string()));
    SearchOptions {
        settings: flags.properties.iter().filter(|&one| is_own(one)).cloned().chain(bound).collect(),
        keep_going: flags.keep_going,
        graph,
        coverage: flags.style.coverage,
        simulation,
        ..Default::default()
    }
}

fn printer(file: Option<&Path>) -> io::Result<Printer> {
    let file = file.map(File::create).transpose()?;
    Ok(Arc::new(move |values: &[Value]| {
        let line = values.iter().map(tlc::pretty).collect::<Vec<_>>().join("  ") + "\n";
        match file.as_ref().map(|mut file| file.write_all(line.as_bytes())) {
            Some(Ok(())) => {}
            // What the file does not take is not lost.
            _ => terminal::out(&tlc::unframed(&line)),
        }
    }))
}

fn contents(report: &Report, output: Output, path: &Path) -> Option<io::Result<Vec<u8>>> {
    let (graph, trace) = (report.outcome.graph.as_ref(), report.trace());
    let text = match output {
        Output::BinaryTrace => {
            let (record, symbols) = (report.model.trace_file_record(trace?), &report.model.symbols);
            let bytes = throng_eval::to_binary(&record, &mut symbols.model_values().to_vec(), true);
            return Some(bytes.map_err(|fault| io::Error::other(fault.to_string())));
        }
        Output::States => tlc::dump(graph?),
        Output::Graph => report.dot(graph?),
        Output::JsonTrace => json_text(&report.tlc_json(trace?)),
        Output::ItfTrace => json_text(&report.itf(trace?)),
        Output::GraphTrace => report.dot(&tlc::trace_graph(trace?)),
        Output::CounterexampleModule => {
            tlc::counterexample_module(&path.file_stem()?.to_string_lossy(), &report.model, trace?)
        }
        Output::ModuleTrace => tlc::trace_module(&path.file_stem()?.to_string_lossy(), trace?),
    };
    Some(Ok(text.into()))
}
