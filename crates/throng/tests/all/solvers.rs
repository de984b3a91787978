//! `throng prove` with stand-ins for Z3 that misbehave.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::sandbox::{Sandbox, finish};

const MODELS: [&str; 4] =
    ["locks/Locks.tla", "ticket-lock/ticket_lock.cub", "early-deciding/consensus.arca", "ring/election.trans"];

/// With the examples, and a `z3` that gives a recent version and then runs `script`.
fn with_solver(script: &str) -> Sandbox {
    let script = format!("#!/bin/sh\nread -r _\necho '(:version \"5.5.0\")'\n{script}\n");
    let sandbox = Sandbox::with_examples().with("z3", script);
    std::fs::set_permissions(sandbox.path("z3"), std::fs::Permissions::from_mode(0o755)).unwrap();
    sandbox
}

fn prove(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(&format!("prove examples/{arguments}"));
    command.env("THRONG_Z3", sandbox.path("z3"));
    command
}

#[test]
fn a_solver_that_calls_everything_unsat_proves_nothing() {
    let sandbox = with_solver("while read -r line; do case $line in *check-sat*) echo unsat;; esac; done");
    for model in MODELS {
        assert_eq!(finish(&mut prove(&sandbox, &format!("{model} --timeout 2"))).status, 3, "{model}");
    }
}

#[test]
fn a_solver_that_keeps_failing_is_given_up() {
    for (script, cause) in [("exit 1", "Z3 ended without an answer"), ("exec yes", "cannot be used")] {
        let finished = finish(&mut prove(&with_solver(script), MODELS[2]));
        assert!(finished.status == 3 && finished.out.contains(cause), "{finished:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_solver_that_hangs_does_not_outlive_throng() {
    for (options, signal) in [("", "INT"), ("", "KILL"), (" --watch", "KILL")] {
        // The solver holds a named pipe open, so the pipe ends when the solver does.
        let sandbox = with_solver("exec 3>alive\necho started >&3\nexec sleep 600");
        assert!(sandbox.program("mkfifo").arg("alive").status().unwrap().success());
        let mut command = prove(&sandbox, &format!("{} --workers 1{options}", MODELS[1]));
        let child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut alive = BufReader::new(std::fs::File::open(sandbox.path("alive")).unwrap());
        alive.read_line(&mut String::new()).unwrap();
        crate::process::signal(&child, signal);
        assert_eq!(child.wait_with_output().unwrap().stdout.ends_with(b"unknown: interrupted\n"), signal == "INT");
        alive.read_to_end(&mut Vec::new()).unwrap();
    }
}
