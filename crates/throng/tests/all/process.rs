//! The binary among other processes: limits, signals, pipes and colour.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use crate::check::{COUNTER_CONFIG, counter};
use crate::sandbox::{Sandbox, finish};

const ENDLESS_SEARCH: &str = "VARIABLE x\nInit == PrintT(0) /\\ x = 0\nNext == x' \\in {x + 1, x + 1000, x + 1000000}";
const ENDLESS_EVALUATION: &str =
    "S == 1..100000\nASSUME PrintT(0) /\\ \\A a \\in S : \\A b \\in S : \\A c \\in S : a + b + c > 0";

fn endless() -> [Sandbox; 2] {
    [Sandbox::with_spec(ENDLESS_SEARCH, "INIT Init NEXT Next"), Sandbox::with_spec(ENDLESS_EVALUATION, "")]
}

pub fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", child.id())).status().unwrap().success());
}

#[test]
fn a_timeout_gives_unknown() {
    for sandbox in endless() {
        assert_eq!(sandbox.json("check M.tla --timeout 0.2")["unfinished"]["reason"], "time");
    }
}

#[test]
fn the_memory_limit_gives_unknown() {
    let [search, _] = endless();
    assert_eq!(search.json("check M.tla --memory 4M")["unfinished"]["reason"], "memory");
}

#[test]
fn ctrl_c_prints_what_is_known() {
    for sandbox in endless() {
        let mut child = sandbox.command("check M.tla").stdout(Stdio::piped()).spawn().unwrap();
        let (mut out, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        out.read_line(&mut text).unwrap();
        signal(&child, "INT");
        out.read_to_string(&mut text).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(3));
        assert!(text.ends_with("unknown: interrupted\n"), "{text}");
    }
}

#[test]
fn ctrl_c_also_ends_the_printing() {
    // The trace is more than a pipe holds, and nobody reads it.
    let definitions = "VARIABLE x\nInit == x = 1..100000\nNext == FALSE";
    let sandbox = Sandbox::with_spec(definitions, "INIT Init NEXT Next");
    let mut child = sandbox.command("check M.tla").stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    signal(&child, "INT");
    assert_eq!(child.wait().unwrap().signal(), Some(signal_hook::consts::SIGINT));
}

#[test]
fn a_closed_pipe_leaves_the_status_alone() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = counter();
    let finished = finish(sandbox.command("check M.tla --property Tiny").stdout(writer));
    assert_eq!((finished.status, finished.err.as_str()), (1, ""));
}

#[test]
fn a_pipe_gets_colour_only_on_request() {
    let sandbox = counter();
    let is_coloured = |command: &mut Command| finish(command).out.contains('\x1b');
    assert!(!is_coloured(&mut sandbox.command("check M.tla")));
    assert!(is_coloured(&mut sandbox.command("check M.tla --color always")));
    assert!(is_coloured(sandbox.command("check M.tla").env("CLICOLOR_FORCE", "1")));
    assert!(!is_coloured(sandbox.command("check M.tla").env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")));
}

#[test]
fn watch_runs_again_on_a_save() {
    let sandbox = counter();
    let mut child =
        sandbox.command("check M.tla --watch").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut verdicts = lines.filter(|line| line.starts_with("holds:") || line.starts_with("violated:"));
    let first = verdicts.next();
    let sandbox = sandbox.with("M.new", COUNTER_CONFIG.replace("Small", "Tiny"));
    std::fs::rename(sandbox.path("M.new"), sandbox.path("M.cfg")).unwrap();
    let second = verdicts.next();
    signal(&child, "INT");
    child.wait().unwrap();
    assert_eq!(first.unwrap(), "holds: Small, on this instance");
    assert_eq!(second.unwrap(), "violated: invariant Tiny, after 2 steps");
}

#[test]
fn completions_know_the_options() {
    assert!(Sandbox::new().run("completions bash").out.contains("--certificate"));
}
