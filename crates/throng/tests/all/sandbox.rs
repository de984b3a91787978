//! A scratch folder to run the binary in.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;

pub const THRONG: &str = env!("CARGO_BIN_EXE_throng");

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    /// With `M.tla`, a module of these definitions, and `M.cfg`.
    pub fn with_spec(definitions: &str, config: &str) -> Sandbox {
        let module = format!("---- MODULE M ----\nEXTENDS Integers, Sequences, TLC\n{definitions}\n====\n");
        Sandbox::new().with("M.tla", module).with("M.cfg", config)
    }

    /// With a copy of the checkout's `examples`.
    pub fn with_examples() -> Sandbox {
        let sandbox = Sandbox::new();
        assert!(
            Command::new("cp")
                .arg("-R")
                .arg(checkout().join("examples"))
                .arg(sandbox.path(""))
                .status()
                .unwrap()
                .success()
        );
        sandbox
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Sandbox {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in one of its folders, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A program to run here, free of the settings of whoever runs the tests.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for variable in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "TLA_LIBRARY"] {
            command.env_remove(variable);
        }
        command.current_dir(self.path(""));
        command
    }

    /// `throng` with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(THRONG);
        command.args(arguments.split(' '));
        command
    }

    pub fn run(&self, arguments: &str) -> Finished {
        finish(&mut self.command(arguments))
    }

    /// The object of `--json`, whose verdict must match the exit status.
    pub fn json(&self, arguments: &str) -> Json {
        let finished = self.run(&format!("{arguments} --json"));
        let json: Json = serde_json::from_str(&finished.out).unwrap_or_else(|error| panic!("{error}: {finished:?}"));
        assert_eq!(json["verdict"], ["holds", "violated", "error", "unknown"][finished.status as usize]);
        json
    }
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { status: output.status.code().unwrap_or_else(|| panic!("killed by a signal: {err}")), out, err }
}
