//! Times throng beside its peers.

mod case;
mod compare;
mod floodset;
mod measure;
mod table;
mod tool;

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Times throng beside TLC, Cubicle and a search written by hand.
#[derive(Parser)]
enum Command {
    /// Run throng and a peer from PATH (`tlc` or `cubicle`) in turn, and print a Markdown table
    #[command(after_help = "\
Examples:
  throng-bench compare examples/flood/Flood.tla
  throng-bench compare --table corpus/tla/expected.tsv --feature bench --only ^sync/ -- --no-reduce
  throng-bench compare --table corpus/cubicle/expected.tsv --at-least 0.5

Exit status: 0 if the tools agree wherever both answer, 1 if not, 2 on an error.")]
    Compare(Box<compare::Options>),
    /// Search Stoilkovska et al.'s floodset.tla for Agreement, with code written for that spec alone
    Floodset {
        #[command(flatten)]
        instance: floodset::Instance,
        /// The number of threads [default: every core]
        #[arg(long)]
        workers: Option<std::num::NonZeroUsize>,
    },
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn run(command: Command) -> Result<bool> {
    match command {
        Command::Compare(options) => compare::run(&options),
        Command::Floodset { instance, workers } => {
            let started = Instant::now();
            let found = floodset::search(instance, workers.map_or_else(std::thread::available_parallelism, Ok)?.get())?;
            let verdict = if found.agreement { "holds" } else { "is violated" };
            let seconds = started.elapsed().as_secs_f64();
            println!(
                "Agreement {verdict}: {} distinct states, {} generated, {seconds:.3} s",
                found.distinct, found.generated
            );
            Ok(found.agreement)
        }
    }
}
