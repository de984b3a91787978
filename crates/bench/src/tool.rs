//! How each tool is called, and how its answer is read.

use std::fmt;
use std::io;
use std::path::{Path, absolute};
use std::process::Command;

use regex_lite::Regex;

use crate::case::Case;
use crate::measure::Run;

const STATES_ON_A_RUN: u64 = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    /// With the number of distinct states, from a search of one instance.
    Holds(Option<u64>),
    /// Random runs with so many states in all have found nothing.
    Walked(u64),
    Violated,
    Error,
    /// Out of time, or given up.
    None,
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Answer::Holds(Some(states)) => write!(f, "{states} states"),
            Answer::Holds(None) => f.write_str("holds"),
            Answer::Walked(steps) => write!(f, "{steps} steps"),
            Answer::Violated => f.write_str("violated"),
            Answer::Error => f.write_str("error"),
            Answer::None => f.write_str("no answer"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    Tlc,
    Cubicle,
}

impl Peer {
    pub fn of(case: &Case) -> Option<Peer> {
        match case.model.extension()?.to_ascii_lowercase().to_str()? {
            "tla" => Some(Peer::Tlc),
            "cub" => Some(Peer::Cubicle),
            _ => None,
        }
    }

    /// The peer works in `scratch`, since TLC leaves files behind.
    pub fn command(self, case: &Case, runs: Option<u64>, scratch: &Path) -> io::Result<Command> {
        let mut command = Command::new(if self == Peer::Tlc { "tlc" } else { "cubicle" });
        if self == Peer::Tlc {
            command.args(["-workers", if case.has("one-worker") { "1" } else { "auto" }, "-noGenerateSpecTE"]);
            command.arg("-metadir").arg(scratch.join("states"));
            if let Some(runs) = runs {
                // TLC makes so many runs on each worker.
                let each = runs.div_ceil(std::thread::available_parallelism()?.get() as u64);
                command.args(["-simulate", &format!("num={each}"), "-depth", &(STATES_ON_A_RUN - 1).to_string()]);
            }
            if let Some(config) = &case.config {
                command.arg("-config").arg(absolute(config)?);
            }
        }
        command.args(&case.peer_options).arg(absolute(&case.model)?).current_dir(scratch);
        Ok(command)
    }

    pub fn answer(self, run: &Run) -> Answer {
        match (self, run.status) {
            (_, None) => Answer::None,
            // The mean length that TLC prints is too low, so each of its runs counts in full, even if it ended early.
            (Peer::Tlc, Some(0)) if run.output.contains("Simulation using seed") => {
                let summary = Regex::new(r"(\d+) traces generated").expect("a valid pattern");
                let runs = summary.captures_iter(&run.output).last().and_then(|found| found[1].parse::<u64>().ok());
                runs.map_or(Answer::None, |runs| Answer::Walked(runs * STATES_ON_A_RUN))
            }
            (Peer::Tlc, Some(0)) => {
                let summary = Regex::new(r"states generated, (\d+) distinct states found").expect("a valid pattern");
                Answer::Holds(summary.captures_iter(&run.output).last().and_then(|found| found[1].parse().ok()))
            }
            (Peer::Tlc, Some(10..=14)) => Answer::Violated,
            (Peer::Cubicle, _) if run.output.contains("UNSAFE") => Answer::Violated,
            (Peer::Cubicle, Some(0)) if run.output.contains("SAFE") => Answer::Holds(None),
            (Peer::Cubicle, Some(1)) => Answer::None,
            _ => Answer::Error,
        }
    }

    /// Asks throng the question that this peer answers.
    pub fn throng_command(self, throng: &Path, case: &Case) -> Command {
        let mut command = Command::new(throng);
        command.arg(if self == Peer::Tlc { "check" } else { "prove" }).arg(&case.model).arg("--json");
        if let Some(config) = &case.config {
            command.arg("--config").arg(config);
        }
        if case.has("one-worker") {
            command.args(["--workers", "1"]);
        }
        command
    }

    pub fn throng_answer(self, run: &Run) -> Answer {
        let json: serde_json::Value = serde_json::from_str(&run.output).unwrap_or_default();
        match (run.status, json["verdict"].as_str()) {
            (Some(0), Some("holds")) => {
                Answer::Holds(json["states"]["distinct"].as_u64().filter(|_| self == Peer::Tlc))
            }
            (Some(1), Some("violated")) => Answer::Violated,
            (Some(3), _) if json["unfinished"]["code"] == "simulation" => {
                json["states"]["generated"].as_u64().map_or(Answer::None, Answer::Walked)
            }
            (None | Some(3), _) => Answer::None,
            _ => Answer::Error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Usage;

    fn run(status: Option<i32>, output: &str) -> Run {
        Run { usage: Usage { wall_seconds: 1.0, cpu_seconds: 1.0, peak_bytes: 1.0 }, status, output: output.into() }
    }

    #[test]
    fn the_last_count_of_a_finished_run_is_the_answer() {
        let output = "3 states generated, 2 distinct states found\n9 states generated, 5 distinct states found";
        assert_eq!(Peer::Tlc.answer(&run(Some(0), output)), Answer::Holds(Some(5)));
        assert_eq!(Peer::Tlc.answer(&run(None, output)), Answer::None);
    }

    #[test]
    fn unsafe_is_not_safe() {
        assert_eq!(Peer::Cubicle.answer(&run(Some(1), "UNSAFE !")), Answer::Violated);
        assert_eq!(Peer::Cubicle.answer(&run(Some(1), "Spurious trace")), Answer::None);
    }
}
