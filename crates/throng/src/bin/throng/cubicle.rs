//! `throng cubicle`: the prover behind Cubicle's flags, verdict lines and exit status.

use std::ffi::OsString;
use std::io::Read;
use std::path::PathBuf;

use throng::{FILE_SIZE_LIMIT, Loaded, Outcome, ProveOptions, Report, Verdict};
use throng_cubicle::Cubicle;
use throng_model::{Diagnostic, Sources, Unfinished, Violation};
use throng_report::printable;

use crate::options::Limits;
use crate::{exports, progress, supervisor, terminal};

const SAFE: u8 = 0;
const NOT_SAFE: u8 = 1;
const BAD_INPUT: u8 = 2;

/// The flags that change nothing here, by the number of values that they take.
const IGNORED: [&str; 3] = [
    "-debug -sfdp -profiling -only-forward -geninv -local -upto -murphi -stateless -forward-nosym -nodelete \
     -nosubtyping -simpl -noqe -refine-universal -dsmt -dmcmt -bitsolver -enumsolver -notyping",
    "-max-procs -depth -nodes -search -dot -dot-colors -symbolic -enumerative -brab -murphi-opt -mu -mu-opt -cpp \
     -forward-depth -max-forward -max-cands -candheur -postpone -solver",
    "-abstr-num",
];

const USAGE: &str = "\
Usage: throng cubicle [flags] [file.cub]

Proves a Cubicle model safe for any number of processes. Without a file, reads standard input.

  -quiet        Print the verdict only
  -v            Also print the states of an error trace
  -nocolor      No colour codes
  -type-only    Stop after reading the model
  -j N          The number of threads (default: every core)
  -trace KIND   Write the proof's obligations, in SMT-LIB whatever the kind
  -out DIR      Where to write them (default: beside the model)
  -version      Print the version
  -help         Print this

Cubicle's other flags, such as -brab, are accepted and change nothing.
";

#[derive(Default)]
struct Flags {
    file: Option<PathBuf>,
    quiet: bool,
    verbose: bool,
    type_only: bool,
    certify: bool,
    out: Option<PathBuf>,
    limits: Limits,
    /// What to print in place of a run.
    answer: Option<String>,
}

fn parse(arguments: Vec<OsString>) -> Result<Flags, String> {
    let (mut flags, mut arguments) = (Flags::default(), arguments.into_iter());
    while let Some(argument) = arguments.next() {
        let flag = argument.to_string_lossy();
        let mut value = || arguments.next().ok_or_else(|| format!("`{flag}` needs a value"));
        match &*flag {
            "-quiet" => flags.quiet = true,
            "-v" => flags.verbose = true,
            "-nocolor" => terminal::choose_colour(clap::ColorChoice::Never),
            "-type-only" => flags.type_only = true,
            "-trace" => flags.certify = value().map(|_| true)?,
            "-out" => flags.out = Some(value()?.into()),
            "-j" => {
                let workers = value()?.to_string_lossy().parse().map_err(|_| "`-j` needs a number")?;
                flags.limits.workers = Some(workers).filter(|&workers| workers > 0);
            }
            "-version" => flags.answer = Some(format!("throng {}\n", env!("CARGO_PKG_VERSION"))),
            "-help" | "--help" | "-h" => flags.answer = Some(USAGE.into()),
            _ if flag.starts_with('-') => {
                let count = IGNORED.iter().position(|names| names.split(' ').any(|name| name == flag));
                (0..count.ok_or_else(|| format!("unknown option `{flag}`"))?).try_for_each(|_| value().map(drop))?;
            }
            _ if !flag.ends_with(".cub") => return Err(format!("`{flag}` has no .cub extension")),
            _ if flags.file.is_some() => return Err("there is more than one file".into()),
            _ => flags.file = Some(argument.clone().into()),
        }
    }
    Ok(flags)
}

pub fn run(arguments: Vec<OsString>) -> u8 {
    let result =
        parse(arguments).map_err(|error| format!("{error}\n\n{USAGE}")).and_then(|flags| match &flags.answer {
            Some(answer) => {
                terminal::out(answer);
                Ok(SAFE)
            }
            None => read(&flags).map(|loaded| verify(loaded, &flags)),
        });
    result.unwrap_or_else(|error| {
        let lines = error.lines().map(|line| printable(line) + "\n");
        terminal::err(&format!("throng cubicle: {}", lines.collect::<String>()));
        BAD_INPUT
    })
}

fn read(flags: &Flags) -> Result<Loaded, String> {
    let name = flags.file.as_ref().map_or("standard input".into(), |path| path.to_string_lossy());
    let text = flags.file.as_deref().map_or_else(standard_input, throng::read_text);
    let text = text.map_err(|error| format!("cannot read `{name}`: {error}"))?;
    let options = throng_cubicle::Options { prove: true, split_unsafe: true, ..Default::default() };
    Ok(Loaded::new(throng_cubicle::read(&name, &text, &options), Cubicle))
}

fn standard_input() -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if std::io::stdin().take(FILE_SIZE_LIMIT + 1).read_to_end(&mut bytes)? as u64 > FILE_SIZE_LIMIT {
        return Err(std::io::ErrorKind::FileTooLarge.into());
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn verify(loaded: Loaded, flags: &Flags) -> u8 {
    if !loaded.is_usable() {
        let errors = loaded.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        errors.for_each(|error| terminal::err(&error_text(&loaded.model.sources, error)));
        return BAD_INPUT;
    } else if flags.type_only {
        return SAFE;
    }
    let options = ProveOptions { certificate: flags.certify, ..ProveOptions::default() };
    let job = move |control: &_| loaded.answer(|model| throng_prove::prove(model, &options, control));
    let unfinished = |known: Box<Outcome>| Loaded::nothing().answer(|_| *known);
    let mut report = supervisor::supervise(&flags.limits, progress::show, job).unwrap_or_else(unfinished);
    let beside = flags.file.as_deref().and_then(|file| file.parent()).unwrap_or(".".as_ref());
    let folder = flags.out.as_deref().unwrap_or(beside).join(format!("{}_certif", report.model.name));
    exports::save(&mut report, flags.certify.then_some(&folder), exports::certificate);
    if !flags.quiet || report.outcome.verdict == Verdict::Error {
        terminal::err(&report.messages(terminal::err_palette()));
    }
    present(&report, flags)
}

/// The form that editors parse: the place on one line, then the kind of error.
fn error_text(sources: &Sources, error: &Diagnostic) -> String {
    let place = sources.get(error.span).map_or(String::new(), |source| {
        let (line, column) = source.line_column(error.span.start);
        let end = column + sources.text(error.span).chars().count();
        format!("File \"{}\", line {line}, characters {column}-{end}:", source.name)
    });
    let kind = if matches!(error.code, "syntax" | "lexical") { error.code } else { "typing" };
    let help = error.help.as_ref().map_or(String::new(), |help| format!(" ({help})"));
    printable(&format!("{place}{kind} error: {}{help}", error.message)) + "\n"
}

fn present(report: &Report, flags: &Flags) -> u8 {
    let outcome = &report.outcome;
    if !flags.quiet && (flags.verbose || outcome.verdict != Verdict::Violated) {
        terminal::out(&report.text(terminal::out_palette()));
    }
    match (outcome.verdict, &outcome.violation) {
        (Verdict::Holds, _) => {
            terminal::out("\nThe system is SAFE\n\n");
            return SAFE;
        }
        (Verdict::Violated, Some(violation)) => {
            let trace =
                if flags.quiet { String::new() } else { format!("\nError trace: {}\n", trace(report, violation)) };
            terminal::out(&format!("{trace}\nUNSAFE !\n\n"));
        }
        (Verdict::Unknown, _) if outcome.unfinished == Some(Unfinished::Interrupted) => terminal::err("\nABORT !\n"),
        (Verdict::Unknown, _) => terminal::err("\nReached Limit !\n"),
        _ => {}
    }
    NOT_SAFE
}

/// `Init -> t(#1, #2) -> unsafe[1]`.
fn trace(report: &Report, violation: &Violation) -> String {
    let steps = violation.trace.steps.iter().filter_map(|step| step.label.as_ref()).map(|label| {
        let processes: Vec<_> = label.arguments.iter().map(|process| format!("#{process}")).collect();
        format!("{}({}) -> ", report.model[label.action].name, processes.join(", "))
    });
    let broken = report.model.properties.iter().position(|one| Some(&one.name) == violation.property.as_ref());
    format!("Init -> {}unsafe[{}]", steps.collect::<String>(), broken.unwrap_or(0) + 1)
}
