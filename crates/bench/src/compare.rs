//! Runs throng and a peer in turn on each case.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use regex_lite::Regex;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::Result;
use crate::case::Case;
use crate::measure::{Run, measure};
use crate::table::{self, Row};
use crate::tool::Peer;

/// A peer gives its answer last.
const PEER_SUMMARY_BYTES: u64 = 1 << 16;

/// So that both simulations take about as long.
const MORE_RUNS: u64 = 30;

#[derive(clap::Args)]
pub struct Options {
    /// .tla or .cub files
    #[arg(required_unless_present = "table")]
    models: Vec<PathBuf>,
    /// The .cfg for the given models
    #[arg(long, value_name = "FILE", requires = "models")]
    config: Option<PathBuf>,
    /// A tab-separated table of cases: `model`, and optionally `config`, `features` and `best_options`
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Only the cases whose model or configuration matches
    #[arg(long, value_name = "REGEX")]
    only: Option<Regex>,
    /// Only the rows with this feature (repeatable)
    #[arg(long, value_name = "NAME")]
    feature: Vec<String>,
    /// Only the rows without this feature (repeatable)
    #[arg(long, value_name = "NAME")]
    without: Vec<String>,
    /// Only the rows that the peer settled, in at least this much recorded CPU time
    #[arg(long, value_name = "SECONDS")]
    at_least: Option<f64>,
    /// The program to time
    #[arg(long, value_name = "PATH", default_value = "target/release/throng")]
    throng: PathBuf,
    /// Run each tool this often, and keep the run of median wall time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Stop a run after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
    /// Time random runs of 100 states: so many for TLC, and more for throng. Times are then for TLC's steps
    #[arg(long, value_name = "RUNS")]
    simulate: Option<u64>,
    /// More options for throng
    #[arg(last = true)]
    flags: Vec<OsString>,
}

/// Prints the table, and returns whether the tools agree.
pub fn run(options: &Options) -> Result<bool> {
    let cases = options.cases()?;
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    println!("{}", table::HEADER);
    let mut rows = Vec::new();
    for case in &cases {
        let peer = Peer::of(case).ok_or_else(|| format!("no peer reads `{}`", case.model.display()))?;
        let ours = options.median(&interrupted, u64::MAX, |_| {
            let mut command = peer.throng_command(&options.throng, case);
            command.args(&options.flags).args(options.simulate.map(|runs| format!("--simulate={}", runs * MORE_RUNS)));
            Ok(command)
        })?;
        let theirs = options
            .median(&interrupted, PEER_SUMMARY_BYTES, |scratch| peer.command(case, options.simulate, scratch))?;
        let answers = [peer.throng_answer(&ours), peer.answer(&theirs)];
        let row = Row { title: case.title(), answers, usages: [ours.usage, theirs.usage] }.for_the_same_steps();
        println!("{row}");
        rows.push(row);
    }
    println!("{}", table::footer(&rows));
    Ok(!rows.iter().any(Row::disagrees))
}

impl Options {
    fn cases(&self) -> Result<Vec<Case>> {
        let mut cases: Vec<_> = self.models.iter().map(|model| Case::of_model(model, self.config.as_deref())).collect();
        if let Some(path) = &self.table {
            let text =
                std::fs::read_to_string(path).map_err(|error| format!("cannot read `{}`: {error}", path.display()))?;
            cases.extend(Case::of_table(&text, path.parent().unwrap_or(path))?);
        }
        cases.retain(|case| self.selects(case));
        if cases.is_empty() { Err("no case passes the filters".into()) } else { Ok(cases) }
    }

    fn selects(&self, case: &Case) -> bool {
        self.only.as_ref().is_none_or(|pattern| pattern.is_match(&case.name))
            && self.feature.iter().all(|feature| case.has(feature))
            && !self.without.iter().any(|feature| case.has(feature))
            && self.at_least.is_none_or(|least| case.recorded_seconds.is_some_and(|seconds| seconds >= least))
    }

    fn median(
        &self,
        interrupted: &AtomicBool,
        kept: u64,
        command: impl Fn(&Path) -> std::io::Result<Command>,
    ) -> Result<Run> {
        let mut runs = Vec::new();
        for _ in 0..self.runs {
            let scratch = tempfile::tempdir()?;
            let mut command = command(scratch.path())?;
            let run = measure(&mut command, Duration::from_secs(self.timeout), kept, interrupted);
            runs.push(run.map_err(|error| format!("cannot run `{}`: {error}", command.get_program().display()))?);
            if interrupted.load(Ordering::Relaxed) {
                return Err("interrupted".into());
            }
        }
        runs.sort_by(|a, b| a.usage.wall_seconds.total_cmp(&b.usage.wall_seconds));
        Ok(runs.swap_remove(runs.len() / 2))
    }
}
