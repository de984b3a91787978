//! TLC's command line. Its flags have one dash and optional values, which clap does not parse.

use std::ffi::OsString;
use std::iter::Peekable;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use throng_report::tlc::Style;
use throng_tla::{Additions, TraceFormat};

pub const HELP: &str = "\
TLC's flags, output and exit codes, on throng's engines.

Usage: throng tlc [FLAGS] SPEC

  -config FILE             The .cfg [default: the one named like SPEC]
  -workers N|auto          The number of threads [default: every core]
  -deadlock                Do not check for deadlock
  -continue                Search on after a violation
  -inv EXPRESSION          Check one more invariant
  -invlevel N              Show a run of N states, as a violation
  -postCondition M!NAME    Check this definition of module M at the end
  -dfid N                  Search only the runs of up to N states
  -loadTrace FORMAT FILE   Search only along this counterexample, in the format json or tlc
  -simulate [num=N,file=F] Make random runs, N for each of -workers, and write each to a file
  -generate [num=N,file=F] Likewise, but never list all the steps from a state
  -depth N                 The most steps of each random run [default: 100]
  -seed N                  The seed of all random choices
  -coverage MINUTES        At the end, count the states and steps of each action
  -dump [dot] FILE         Write every state, or the state graph
  -dumpTrace FORMAT FILE   Write the counterexample as json, tlc, tla, tlcplain, dot or itf
  -checkpoint MINUTES      The time between checkpoints; 0 for none [default: 30]
  -metadir FOLDER          Where checkpoints go [default: states, beside SPEC]
  -recover FOLDER          Go on from this checkpoint
  -difftrace               Show only the variables that change
  -userFile FILE           Write what the spec prints there
  -tool                    Frame each message for an editor
  -nowarning               Show no warnings
  -suppressMessages CODES  Leave out these messages
  -DTLA-Library=FOLDERS    Where else to look for modules; also TLA_LIBRARY
  --allow-io               Let the spec write files and run programs

Flags that only tune TLC or Java, such as -fp, -cleanup and -Xmx, are accepted and change nothing.
";

const WITHOUT_EFFECT: [&str; 13] = [
    "-modelcheck",
    "-cleanup",
    "-gzip",
    "-terse",
    "-view",
    "-debug",
    "-generateSpecTE",
    "nomonolith",
    "-noGenerateSpecTE",
    "-noTE",
    "-noGenerateSpecTEBin",
    "-noTEBin",
    "-ea",
];
const VALUE_WITHOUT_EFFECT: [&str; 8] =
    ["-fp", "-fpmem", "-fpbits", "-lncheck", "-teSpecOutDir", "-maxSetSize", "-aril", "-cp"];
/// Ignoring one of these would answer another question than the one asked.
const UNSUPPORTED: [&str; 2] = ["-debugger", "-messagesAsErrors"];

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    States,
    Graph,
    JsonTrace,
    BinaryTrace,
    ItfTrace,
    ModuleTrace,
    CounterexampleModule,
    GraphTrace,
}

#[derive(Clone, Default)]
pub struct Flags {
    pub help: bool,
    pub specification: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub libraries: Vec<PathBuf>,
    pub invariants: Vec<String>,
    pub additions: Additions,
    /// Java's system properties, by their flags up to the `=`.
    pub properties: Vec<(String, String)>,
    pub stop_after: Option<Duration>,
    pub workers: Option<usize>,
    pub ignore_deadlock: bool,
    pub keep_going: bool,
    pub allow_io: bool,
    pub simulate: bool,
    pub generate: bool,
    pub runs: Option<u64>,
    /// What the names of the files of random runs start with.
    pub run_files: Option<String>,
    pub depth: Option<i64>,
    pub seed: Option<i64>,
    pub outputs: Vec<(Output, PathBuf)>,
    pub user_file: Option<PathBuf>,
    pub checkpoint_minutes: Option<u32>,
    pub metadir: Option<PathBuf>,
    pub recover: Option<PathBuf>,
    pub style: Style,
}

struct Words(Peekable<std::vec::IntoIter<OsString>>);

impl Words {
    fn next(&mut self, flag: &str) -> Result<OsString, String> {
        self.0.next().ok_or_else(|| format!("{flag} needs a value."))
    }

    fn text(&mut self, flag: &str) -> Result<String, String> {
        Ok(self.next(flag)?.to_string_lossy().into())
    }

    fn next_if(&mut self, fits: impl Fn(&str) -> bool) -> Option<String> {
        self.0.next_if(|word| fits(&word.to_string_lossy())).map(|word| word.to_string_lossy().into())
    }
}

fn number<T: FromStr>(flag: &str, text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| format!("{flag} needs a whole number, not `{text}`."))
}

/// TLC adds the extension where it is missing.
fn with_extension(mut path: OsString, extensions: &[&str]) -> PathBuf {
    let written = path.to_string_lossy().to_lowercase();
    if !extensions.iter().any(|extension| written.ends_with(extension)) {
        path.push(extensions[0]);
    }
    path.into()
}

impl Flags {
    /// On an error, the flags before it are set.
    pub fn read(&mut self, arguments: Vec<OsString>) -> Result<(), String> {
        let mut words = Words(arguments.into_iter().peekable());
        while let Some(word) = words.0.next() {
            let flag = word.to_string_lossy();
            if flag.starts_with('-') || flag == "nomonolith" {
                self.flag(&flag, &mut words)?;
            } else if let Some(first) = self.specification.replace(with_extension(word.clone(), &[".tla"])) {
                return Err(format!("more than one input file: {} and {flag}", first.display()));
            }
        }
        Ok(())
    }

    fn flag(&mut self, flag: &str, words: &mut Words) -> Result<(), String> {
        let is_in = |list: &[&str]| list.iter().any(|known| known.eq_ignore_ascii_case(flag));
        match flag {
            "-h" | "-help" | "--help" => self.help = true,
            "-config" => self.config = Some(with_extension(words.next(flag)?, &[".cfg", ".tla"])),
            "-workers" => self.workers(&words.text(flag)?)?,
            "-deadlock" => self.ignore_deadlock = true,
            "-continue" => self.keep_going = true,
            "--allow-io" | "-allow-io" => self.allow_io = true,
            "-inv" => self.invariants.push(words.text(flag)?),
            "-invlevel" => self.additions.forbidden_level = Some(number(flag, &words.text(flag)?)?),
            "-dfid" => self.additions.last_level = Some(number(flag, &words.text(flag)?)?),
            _ if is_in(&["-postCondition"]) => {
                let name = words.text(flag)?;
                let (module, name) =
                    name.split_once('!').ok_or("-postCondition needs a name such as `Module!Name`.")?;
                self.additions.postconditions.push((module.into(), name.into()));
            }
            _ if is_in(&["-loadTrace"]) => {
                let format = match &*words.text(flag)?.to_lowercase() {
                    "json" => TraceFormat::Json,
                    "tlc" => TraceFormat::Binary,
                    other => return Err(format!("-loadTrace reads json and tlc, but not {other}.")),
                };
                self.additions.trace = Some((format, words.text(flag)?));
            }
            "-simulate" | "-generate" => self.simulation(flag, words)?,
            "-depth" => self.depth = Some(number(flag, &words.text(flag)?)?),
            "-seed" => self.seed = Some(number(flag, &words.text(flag)?)?),
            "-coverage" => self.style.coverage = number::<u32>(flag, &words.text(flag)?).map(|_minutes| true)?,
            "-checkpoint" => self.checkpoint_minutes = Some(number(flag, &words.text(flag)?)?),
            "-metadir" => self.metadir = Some(words.next(flag)?.into()),
            "-recover" => self.recover = Some(words.next(flag)?.into()),
            "-difftrace" => self.style.only_changes = true,
            "-tool" => self.style.tool = true,
            "-nowarning" => self.style.no_warnings = true,
            "-suppressMessages" => {
                self.style.suppressed =
                    words.text(flag)?.split(',').map(|code| number(flag, code)).collect::<Result<_, _>>()?;
            }
            "-userFile" => self.user_file = Some(words.next(flag)?.into()),
            "-dump" => {
                let is_graph =
                    words.0.len() > 1 && words.next_if(|word| word == "dot" || word.starts_with("dot,")).is_some();
                let (output, extension) = if is_graph { (Output::Graph, ".dot") } else { (Output::States, ".dump") };
                self.outputs.push((output, with_extension(words.next(flag)?, &[extension])));
            }
            _ if is_in(&["-dumpTrace"]) => {
                let output = match &*words.text(flag)?.to_lowercase() {
                    "json" => Output::JsonTrace,
                    "tlc" => Output::BinaryTrace,
                    "itf" => Output::ItfTrace,
                    "tla" => Output::CounterexampleModule,
                    "dot" => Output::GraphTrace,
                    "tlcplain" => Output::ModuleTrace,
                    other => {
                        return Err(format!(
                            "-dumpTrace writes json, tlc, tla, tlcplain, dot and itf, but not {other}."
                        ));
                    }
                };
                self.outputs.push((output, words.next(flag)?.into()));
            }
            _ if is_in(&WITHOUT_EFFECT) => {}
            _ if is_in(&VALUE_WITHOUT_EFFECT) => drop(words.next(flag)?),
            _ if is_in(&UNSUPPORTED) => return Err(format!("throng does not support {flag}.")),
            _ if flag.starts_with("-D") => self.property(flag)?,
            _ if flag.starts_with("-X") => {}
            _ => return Err(format!("unrecognized option: {flag}")),
        }
        Ok(())
    }

    fn property(&mut self, flag: &str) -> Result<(), String> {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        match name {
            "-DTLA-Library" => self.libraries.extend(std::env::split_paths(value)),
            "-Dtlc2.TLC.stopAfter" => {
                // TLC takes -1 for no limit.
                self.stop_after = number::<i64>(name, value)?.try_into().ok().map(Duration::from_secs);
                self.style.stops_in_time = true;
            }
            "-Dtlc2.tool.impl.Tool.probabilistic" => self.generate |= value.eq_ignore_ascii_case("true"),
            _ => {}
        }
        self.properties.push((name.into(), value.into()));
        Ok(())
    }

    fn workers(&mut self, text: &str) -> Result<(), String> {
        self.workers = match text.eq_ignore_ascii_case("auto") {
            true => Some(throng::Control::default().workers),
            false => Some(crate::options::workers(text).map_err(|why| format!("-workers: {why}"))?),
        };
        Ok(())
    }

    fn simulation(&mut self, flag: &str, words: &mut Words) -> Result<(), String> {
        (self.simulate, self.generate) = (true, self.generate || flag == "-generate");
        let settings = words.next_if(|word| ["num=", "file=", "stats=", "sched="].iter().any(|key| word.contains(key)));
        for setting in settings.iter().flat_map(|settings| settings.split(',')) {
            match setting.split_once('=') {
                Some(("num", runs)) => self.runs = Some(number("num", runs)?),
                Some(("file", start)) => self.run_files = Some(start.into()),
                _ => {}
            }
        }
        if self.run_files.is_some() && self.runs.is_none() {
            return Err(format!("{flag} needs `num=N` to write its runs to files."));
        }
        Ok(())
    }
}
