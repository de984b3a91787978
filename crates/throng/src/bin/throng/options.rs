//! The one table of commands and options.

use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use throng::{CheckOptions, Checkpoints, Hosts, Input, Language, SearchOptions, Simulation};

/// A verifier for fault-tolerant distributed algorithms, in TLA+ and the languages of Cubicle, ArcaSim and STeP.
#[derive(Parser)]
#[command(
    name = "throng",
    version,
    after_help = "\
Examples:
  throng check flood.tla                  Search the instance in flood.cfg
  throng prove flood.tla --for-all N,T    Prove it for every N and T
  throng prove mutex.cub                  Prove a Cubicle model for any number of processes

Exit status: 0 holds, 1 violated, 2 error, 3 unknown."
)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Do the properties hold on one finite instance?
    #[command(after_help = "\
Examples:
  throng check flood.tla --set N=4 --property Agreement
  throng check flood.tla --config small.cfg --report flood.html --watch
  throng check mutex.cub --procs 3
  throng check consensus.arca --set N=7 --set t=2
  throng check ring.trans --ints 0..3")]
    Check(Check),
    /// Do they hold for every number of processes and every value of the parameters?
    #[command(after_help = "\
Examples:
  throng prove flood.tla --for-all N,T --assume 'T < N'
  throng prove mutex.cub --certificate proof/
  throng prove ring.trans --property unique_leader")]
    Prove(Prove),
    /// Stand in for TLC, with its flags, output and exit codes
    #[command(disable_help_flag = true)]
    Tlc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// What is this TLA+ expression's value? Without one, a prompt
    #[command(after_help = "\
Examples:
  throng eval '{n * n : n \\in 1..5}'
  throng eval --in flood.tla --set N=4 'Cardinality(SUBSET Procs)'
  throng eval")]
    Eval(Eval),
    /// `prove`, with Cubicle's flags, output and exit status
    #[command(disable_help_flag = true)]
    Cubicle {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(throng completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub model: ModelOptions,
    /// Cubicle: the number of processes
    #[arg(long, value_name = "N", value_parser = positive)]
    pub procs: Option<usize>,
    /// The range of each integer whose value the model leaves open
    #[arg(long, value_name = "A..B", value_parser = range, allow_hyphen_values = true)]
    pub ints: Option<RangeInclusive<i64>>,
    /// Search on after a violation
    #[arg(long = "continue", help_heading = "Search")]
    pub keep_going: bool,
    /// Use no symmetry but the one that the .cfg declares
    #[arg(long, help_heading = "Search")]
    pub no_reduce: bool,
    /// Follow random runs in place of a full search, without end or this many of them
    #[arg(long, value_name = "RUNS", num_args = 0..=1, require_equals = true, help_heading = "Search")]
    pub simulate: Option<Option<NonZeroU64>>,
    /// The most states in each random run
    #[arg(long, value_name = "N", default_value = "100", requires = "simulate", help_heading = "Search")]
    pub depth: NonZeroUsize,
    /// Decides the random runs, and the spec's own random choices
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Search")]
    pub seed: u64,
    /// Write the state graph there, in Graphviz's language
    #[arg(long, value_name = "FILE", conflicts_with = "simulate", help_heading = "Output")]
    pub dot: Option<PathBuf>,
    /// Print how many steps each action generated
    #[arg(long, help_heading = "Output")]
    pub coverage: bool,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub large: Large,
}

#[derive(Args)]
#[command(next_help_heading = "Large searches")]
pub struct Large {
    /// Where the search goes on once --memory is full [default: TMPDIR, else /var/tmp]
    #[arg(long, value_name = "DIR")]
    pub scratch: Option<PathBuf>,
    /// Save the search there: at intervals, and when it is stopped
    #[arg(long, value_name = "DIR", conflicts_with_all = ["simulate", "watch"])]
    pub checkpoint: Option<PathBuf>,
    /// The time between two checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub checkpoint_every: Duration,
    /// Go on from the checkpoint there, and keep saving there unless --checkpoint is given
    #[arg(long, value_name = "DIR", conflicts_with_all = ["simulate", "watch"])]
    pub resume: Option<PathBuf>,
    /// Share the search among these hosts, one ADDRESS:PORT a line. The network must be trusted
    #[arg(long, value_name = "FILE", requires = "host", conflicts_with_all = ["simulate", "watch", "dot"])]
    pub hosts: Option<PathBuf>,
    /// Which of them this process is, from 0
    #[arg(long, value_name = "N", requires = "hosts")]
    pub host: Option<usize>,
    /// How long to wait for the other hosts to start
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    pub join_timeout: Duration,
}

#[derive(Args)]
pub struct Prove {
    #[command(flatten)]
    pub model: ModelOptions,
    /// TLA+: free these constants from the .cfg
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub for_all: Vec<String>,
    /// TLA+: one more ASSUME (repeatable)
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub assume: Vec<String>,
    /// Write the proof's obligations there, as SMT-LIB files that must each be unsat
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    pub certificate: Option<PathBuf>,
    /// ArcaSim, STeP: first write the system and its invariants there, as SMT-LIB Horn clauses
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub horn: Option<PathBuf>,
    /// TLA+: write the invariant there, as a module that extends the spec
    #[arg(long, value_name = "FILE.tla", help_heading = "Output")]
    pub save_invariant: Option<PathBuf>,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args)]
pub struct Eval {
    /// Any definitions, and then the expression
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    pub expression: Option<String>,
    /// Use this module's definitions, and the constants of its .cfg
    #[arg(long = "in", value_name = "MODULE")]
    pub module: Option<PathBuf>,
    /// The .cfg [default: the one named like the module]
    #[arg(long, value_name = "FILE", requires = "module")]
    pub config: Option<PathBuf>,
    /// Fix a constant, over the .cfg (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Where else to look for modules, before the folders in TLA_LIBRARY (repeatable)
    #[arg(long, value_name = "DIR")]
    pub library: Vec<PathBuf>,
    /// Let the expression write files and run programs
    #[arg(long)]
    pub allow_io: bool,
    /// Decides random choices [default: new ones each time]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Print one JSON object, and nothing else on standard output
    #[arg(long, requires = "expression")]
    pub json: bool,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// A .tla, .cub, .arca or .trans file
    #[arg(value_name = "MODEL", help_heading = None)]
    pub path: PathBuf,
    /// Read the model as this language, whatever its extension
    #[arg(long)]
    pub language: Option<Language>,
    /// Check this and not the configured properties (repeatable)
    #[arg(long, value_name = "NAME")]
    pub property: Vec<String>,
    /// Fix a constant or parameter, over the .cfg (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// TLA+: the .cfg [default: the one named like the model]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// TLA+: where else to look for modules, before the folders in TLA_LIBRARY (repeatable)
    #[arg(long, value_name = "DIR")]
    pub library: Vec<PathBuf>,
    /// TLA+: let the spec write files and run programs
    #[arg(long)]
    pub allow_io: bool,
    /// STeP: the property file [default: the .spec named like the model]
    #[arg(long, value_name = "FILE")]
    pub spec: Option<PathBuf>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print one JSON object, and nothing else on standard output
    #[arg(long)]
    pub json: bool,
    /// Write a page there: the verdicts beside the source, and the trace or the proof
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write the trace there, if there is one
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// The format of --trace
    #[arg(long, value_name = "FORMAT", default_value = "itf", requires = "trace")]
    pub trace_format: TraceFormat,
    /// Run again whenever one of the model's files is saved
    #[arg(long)]
    pub watch: bool,
    /// When to use colour; `auto` means on a terminal, unless NO_COLOR is set
    #[arg(long, alias = "colour", value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TraceFormat {
    Itf,
    Tlc,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// The number of threads [default: every core]
    #[arg(long, value_name = "N", value_parser = workers)]
    pub workers: Option<usize>,
    /// The most memory to use, such as 512M or 8G [default: four fifths of the free memory]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory: Option<u64>,
    /// Answer `unknown` after this long [default: none]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// The run has work to save when it is stopped.
    #[arg(skip)]
    pub is_saving: bool,
}

impl Check {
    pub fn input(&self) -> Input {
        Input { procs: self.procs, ints: self.ints.clone(), ..self.model.input() }
    }

    pub fn settings(&self) -> CheckOptions {
        let (seed, depth) = (self.seed, self.depth.get());
        let Large { scratch, checkpoint, checkpoint_every: every, resume, hosts, host, join_timeout } = &self.large;
        let checkpoints = checkpoint.clone().or(resume.clone());
        let search = SearchOptions {
            keep_going: self.keep_going,
            reduce: !self.no_reduce,
            graph: self.dot.is_some(),
            simulation: self.simulate.map(|runs| Simulation {
                seed,
                depth,
                runs: runs.map(NonZeroU64::get),
                ..Simulation::default()
            }),
            scratch: scratch.clone().or(SearchOptions::default().scratch),
            checkpoints: checkpoints.map(|folder| Checkpoints {
                folder,
                every: *every,
                resume: resume.clone(),
                is_optional: false,
            }),
            ..SearchOptions::default()
        };
        let hosts = hosts.clone().zip(*host).map(|(file, index)| Hosts { file, index, patience: *join_timeout });
        CheckOptions { search, seed, allow_io: self.model.allow_io, hosts, ..CheckOptions::default() }
    }
}

impl Prove {
    pub fn input(&self) -> Input {
        let for_all = self.for_all.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect();
        Input { for_all, assume: self.assume.clone(), ..self.model.input() }
    }
}

impl ModelOptions {
    fn input(&self) -> Input {
        Input {
            language: self.language,
            properties: self.property.clone(),
            set: self.set.clone(),
            config: self.config.clone(),
            libraries: libraries(&self.library),
            spec: self.spec.clone(),
            ..Input::new(&self.path)
        }
    }
}

/// The given folders, then those in `TLA_LIBRARY`.
pub fn libraries(given: &[PathBuf]) -> Vec<PathBuf> {
    let listed = std::env::var_os("TLA_LIBRARY").unwrap_or_default();
    given
        .iter()
        .cloned()
        .chain(std::env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty()))
        .collect()
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("expected a name and a value, such as N=3"),
    }
}

fn positive(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("expected a whole number above 0")
}

pub fn workers(text: &str) -> Result<usize, &'static str> {
    positive(text).ok().filter(|&count| count <= 1024).ok_or("expected a whole number from 1 to 1024")
}

fn range(text: &str) -> Result<RangeInclusive<i64>, &'static str> {
    let bounds =
        text.split_once("..").and_then(|(low, high)| Some(low.trim().parse().ok()?..=high.trim().parse().ok()?));
    bounds.filter(|range| !range.is_empty()).ok_or("expected the least and the greatest value, such as -1..3")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

/// Units are powers of 1024, however they are spelt.
fn size(text: &str) -> Result<u64, &'static str> {
    let (amount, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_lowercase();
    let power =
        ["", "k", "m", "g", "t"].iter().position(|&prefix| prefix == unit.trim_end_matches('b').trim_end_matches('i'));
    let bytes = amount
        .trim()
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(amount, power)| (amount * 1024f64.powi(power as i32)) as u64);
    bytes.filter(|&bytes| bytes >= 1 << 20).ok_or("expected a size of at least 1M, such as 512M or 8G")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_have_units() {
        assert_eq!(
            ["512M", "1.5g", "2 GiB", "3MB", "1048576"].map(size),
            [512 << 20, 3 << 29, 2 << 30, 3 << 20, 1 << 20].map(Ok)
        );
        assert!(["512", "-1G", "G", "4X", ""].map(size).iter().all(Result::is_err));
    }

    #[test]
    fn a_range_may_be_negative_but_not_empty() {
        assert_eq!(range("-2..-1"), Ok(-2..=-1));
        assert!(range("3..1").is_err() && range("3").is_err());
    }

    #[test]
    fn a_value_may_hold_an_equals_sign() {
        assert_eq!(assignment("Ok = 1 = 1"), Ok(("Ok".into(), "1 = 1".into())));
    }
}
