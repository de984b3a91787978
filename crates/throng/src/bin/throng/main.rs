//! The command line.

mod cubicle;
mod eval;
mod exports;
mod memory;
mod options;
mod progress;
mod supervisor;
mod terminal;
mod tlc;
mod verify;
mod watch;

use std::ffi::OsString;
use std::path::Path;

use clap::{CommandFactory, Parser};

use options::{Command, CommandLine};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let command = supervisor::spawn(|| dispatch(arguments()));
    let status = command.map_or(verify::FAILURE, |thread| thread.join().unwrap_or(verify::FAILURE));
    // Exiting outright ends abandoned work, and leaves freeing to the system, which is quicker.
    std::process::exit(status.into());
}

/// A link named `tlc` or `cubicle` stands for that subcommand.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let link = arguments.first().and_then(|program| Path::new(program).file_stem()).map(OsString::from);
    if let Some(name) = link.filter(|name| name == "tlc" || name == "cubicle") {
        arguments.splice(..1, ["throng".into(), name]);
    }
    arguments
}

fn dispatch(arguments: Vec<OsString>) -> u8 {
    let command = match CommandLine::try_parse_from(&arguments) {
        Ok(line) => line.command,
        Err(error) => return verify::refuse(&error, arguments.iter().any(|argument| argument == "--json")),
    };
    match command {
        Command::Check(check) if check.output.watch => watch::run(&check.input(), throng::Question::Check, &arguments),
        Command::Prove(prove) if prove.output.watch => watch::run(&prove.input(), throng::Question::Prove, &arguments),
        Command::Check(check) => verify::check(&check),
        Command::Prove(prove) => verify::prove(&prove),
        Command::Tlc { arguments } => tlc::run(arguments),
        Command::Eval(options) => eval::run(&options),
        Command::Cubicle { arguments } => cubicle::run(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "throng", &mut script);
            terminal::out(&String::from_utf8_lossy(&script));
            0
        }
    }
}
