//! `--watch`: runs again whenever one of the model's files is saved.
//!
//! Each run is a process of its own, so a save cuts a long search short and its memory goes with it.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use signal_hook::consts::{SIGINT, SIGTERM};
use throng::{Input, Question};

use crate::terminal;
use crate::verify::FAILURE;

const POLL: Duration = Duration::from_millis(100);
const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

pub fn run(input: &Input, question: Question, arguments: &[OsString]) -> u8 {
    watch(input, question, arguments).unwrap_or_else(|error| {
        terminal::err(&format!("error: cannot watch: {error}\n"));
        FAILURE
    })
}

/// Returns the status of the last run that finished.
fn watch(input: &Input, question: Question, arguments: &[OsString]) -> io::Result<u8> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&stop))?;
    }
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments[1..].iter().filter(|&argument| argument != "--watch"));
    #[cfg(target_os = "linux")]
    throng_prove::smt::die_with_parent(&mut command);
    let mut status = None;
    while !stop.load(Ordering::Relaxed) {
        if io::stderr().is_terminal() {
            terminal::err(CLEAR_SCREEN);
        }
        let files = files(input, question);
        let seen = stamps(&files);
        let mut run = command.spawn()?;
        status = None;
        while !stop.load(Ordering::Relaxed) && stamps(&files) == seen {
            if status.is_none()
                && let Some(ended) = run.try_wait()?
            {
                status = Some(ended.code().map_or(FAILURE, |code| code as u8));
                terminal::err("\nWaiting for a change. Ctrl-C stops.\n");
            }
            std::thread::sleep(POLL);
        }
        run.kill()?;
        run.wait()?;
        // An editor may save in several writes.
        std::thread::sleep(POLL);
    }
    Ok(status.unwrap_or(crate::verify::status(throng::Verdict::Unknown)))
}

/// Every file that was read, and those that would be if they were there.
fn files(input: &Input, question: Question) -> Vec<PathBuf> {
    let sources = throng::load(input, question).model.sources;
    let expected = [input.path.clone(), input.path.with_extension("cfg"), input.path.with_extension("spec")];
    let named = input.config.iter().chain(&input.spec).cloned();
    sources.iter().map(|source| PathBuf::from(&source.name)).chain(expected).chain(named).collect()
}

fn stamps(files: &[PathBuf]) -> Vec<Option<(SystemTime, u64)>> {
    files.iter().map(|file| file.metadata().and_then(|facts| Ok((facts.modified()?, facts.len()))).ok()).collect()
}
