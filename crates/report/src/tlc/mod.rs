//! TLC's output and exit status, for the scripts and editors that parse them.

mod findings;
mod states;
mod statistics;

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use throng_model::{Diagnostic, Model, Sources, Span};

use crate::{Palette, diagnostics, printable};

pub use states::{counterexample_module, dump, pretty, run_module, trace_graph, trace_module};

/// TLC's exit statuses.
pub mod status {
    pub const SUCCESS: u8 = 0;
    pub const ASSUMPTION: u8 = 10;
    pub const DEADLOCK: u8 = 11;
    pub const INVARIANT: u8 = 12;
    pub const PROPERTY: u8 = 13;
    pub const ASSERTION: u8 = 14;
    pub const SPECIFICATION_FAILED: u8 = 75;
    pub const INVARIANT_FAILED: u8 = 76;
    pub const PROPERTY_FAILED: u8 = 77;
    pub const PARSE: u8 = 150;
    pub const CONFIGURATION: u8 = 151;
    pub const TOO_MANY_STATES: u8 = 152;
    pub const SYSTEM: u8 = 153;
    pub const OTHER: u8 = 255;
}

/// What the flags say about the output.
#[derive(Clone, Debug, Default)]
pub struct Style {
    /// Frame each message with its code.
    pub tool: bool,
    pub only_changes: bool,
    pub coverage: bool,
    pub no_warnings: bool,
    /// The codes of messages to leave out.
    pub suppressed: Vec<u32>,
    /// The seed, in a simulation.
    pub simulation: Option<i64>,
    /// The time limit is the run's planned end.
    pub stops_in_time: bool,
}

/// The messages of one run. Each method adds some, and [`Transcript::take`] hands over those that are new.
///
/// ```
/// use throng_report::tlc::{Style, Transcript};
/// let mut transcript = Transcript::new(Style { tool: true, ..Style::default() });
/// transcript.error("No such luck.");
/// assert_eq!(transcript.take(), "@!@!@STARTMSG 1000:1 @!@!@\nNo such luck.\n@!@!@ENDMSG 1000 @!@!@\n");
/// ```
pub struct Transcript {
    style: Style,
    text: String,
    has_initial_states: bool,
}

#[derive(Clone, Copy)]
enum Class {
    Plain = 0,
    Error = 1,
    Warning = 3,
    State = 4,
}

const GENERAL: u32 = 1000;

impl Transcript {
    pub fn new(style: Style) -> Transcript {
        Transcript { style, text: String::new(), has_initial_states: false }
    }

    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    fn message(&mut self, code: u32, class: Class, text: &str) {
        let prefix = match class {
            Class::Warning if self.style.no_warnings => return,
            Class::Plain | Class::Warning if self.style.suppressed.contains(&code) => return,
            _ if self.style.tool => {
                let (class, text) = (class as u8, unframed(text));
                return self.text += &format!("@!@!@STARTMSG {code}:{class} @!@!@\n{text}\n@!@!@ENDMSG {code} @!@!@\n");
            }
            Class::Error => "Error: ",
            Class::Warning => "Warning: ",
            Class::Plain | Class::State => "",
        };
        self.text += &format!("{prefix}{}\n", printable(text));
    }

    fn say(&mut self, code: u32, text: &str) {
        self.message(code, Class::Plain, text);
    }

    pub fn error(&mut self, text: &str) {
        self.message(GENERAL, Class::Error, text);
    }

    pub fn usage_error(&mut self, text: &str) {
        self.message(1102, Class::Error, &format!("{text}\nUsage: throng tlc [-help] [-option] inputfile"));
    }

    pub fn banner(&mut self, version: &str, seed: i64, workers: usize) {
        self.say(2262, &format!("TLC2 Version {version} (throng)"));
        let workers = format!("{workers} worker{}", if workers == 1 { "" } else { "s" });
        match self.style.simulation {
            Some(_) => self.say(2188, &format!("Running Random Simulation with seed {seed} with {workers}.")),
            None => {
                self.say(2187, &format!("Running breadth-first search Model-Checking with seed {seed} with {workers}."))
            }
        }
    }

    /// Reports on reading. Returns the exit status if the run ends here.
    pub fn parsed(&mut self, model: &Model, found: &[Diagnostic]) -> Option<u8> {
        let errors = found.iter().filter(|diagnostic| diagnostic.is_error());
        let (in_configuration, in_modules): (Vec<_>, Vec<_>) =
            errors.partition(|error| error.code.starts_with("config"));
        if self.style.tool {
            self.say(2220, "Starting SANY...");
        }
        self.sany(&model.sources, &in_modules);
        if self.style.tool {
            self.say(2219, "SANY finished.");
        }
        self.say(2185, &format!("Starting... ({})", now()));
        self.warnings(&model.sources, found);
        if !in_modules.is_empty() {
            self.message(3002, Class::Error, "Parsing or semantic analysis failed.");
            return Some(status::PARSE);
        }
        for error in &in_configuration {
            self.error(&explained(&model.sources, error));
        }
        let is_invariant = in_configuration.first()?.code == "config-invariant";
        Some(if is_invariant { status::INVARIANT_FAILED } else { status::CONFIGURATION })
    }

    /// What TLC's parser writes, outside any frame.
    fn sany(&mut self, sources: &Sources, errors: &[&Diagnostic]) {
        let mut modules: Vec<_> = sources.iter().map(|source| &source.name).collect();
        // A module that carries its configuration is read twice.
        let mut seen = HashSet::new();
        modules.retain(|&name| name.to_lowercase().ends_with(".tla") && seen.insert(module_name(name)));
        let mut lines: Vec<_> = modules.iter().map(|name| format!("Parsing file {name}")).collect();
        lines.extend(modules.iter().rev().map(|name| format!("Semantic processing of module {}", module_name(name))));
        if !errors.is_empty() {
            lines.push(format!("Semantic errors:\n\n*** Errors: {}\n", errors.len()));
        }
        for error in errors {
            let help = error.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
            lines.push(format!("{}\n\n{}{help}\n\n", location(sources, error.span), error.message));
        }
        self.text += &(unframed(&lines.join("\n")) + "\n");
    }

    fn warnings(&mut self, sources: &Sources, found: &[Diagnostic]) {
        for warning in found.iter().filter(|diagnostic| !diagnostic.is_error()) {
            self.message(GENERAL, Class::Warning, &explained(sources, warning));
        }
    }

    pub fn finished(&mut self, elapsed: Duration) {
        let seconds = elapsed.as_secs();
        let took = match seconds {
            _ if self.style.tool => format!("{}ms", elapsed.as_millis()),
            ..=60 => format!("{seconds:02}s"),
            61..=3600 => format!("{:02}min {:02}s", seconds / 60, seconds % 60),
            3601..=86400 => format!("{:02}h {:02}min", seconds / 3600, seconds / 60 % 60),
            _ => format!("{}d {:02}h", seconds / 86400, seconds / 3600 % 24),
        };
        self.say(2186, &format!("Finished in {took} at ({})", now()));
    }
}

/// A model's text must not pass for the frame around it.
pub fn unframed(text: &str) -> String {
    printable(text).replace("@!@!@", "@!@ !@")
}

fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace('T', " ").replace('Z', "")
}

fn module_name(file: &str) -> std::borrow::Cow<'_, str> {
    std::path::Path::new(file).file_stem().unwrap_or_default().to_string_lossy()
}

fn location(sources: &Sources, span: Span) -> String {
    let Some(source) = sources.get(span) else { return "Unknown location".into() };
    let ((line, column), (last_line, after)) = (source.line_column(span.start), source.line_column(span.end));
    let (last_column, module) = (after.saturating_sub(1).max(1), module_name(&source.name));
    format!("line {line}, col {column} to line {last_line}, col {last_column} of module {module}")
}

/// A diagnostic with its source lines, and then its place in the form that editors link.
fn explained(sources: &Sources, diagnostic: &Diagnostic) -> String {
    let text = diagnostics(sources, std::slice::from_ref(diagnostic), Palette::Plain);
    let text = text.split_once(": ").map_or(&*text, |(_severity, rest)| rest).trim_end();
    match sources.get(diagnostic.span) {
        Some(source) if source.name.ends_with(".tla") => format!("{text}\n{}", location(sources, diagnostic.span)),
        _ => text.into(),
    }
}
