//! What a spec may do to the world outside it.

use std::collections::BTreeSet;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::process::Command;
use std::sync::{Arc, Mutex};

use throng_eval::{Finished, Host, Quiet};
use throng_model::{Diagnostic, Span, Value};

use crate::files::read_bytes;

/// Receives the operands of each `Print` and `PrintT`.
pub type Printer = Arc<dyn Fn(&[Value]) + Send + Sync>;

/// A spec may write to a new file for each state.
const MOST_WARNINGS: usize = 8;

/// Lets a spec read files and the environment. It may write files and run programs only with `allow_io`.
pub struct SystemHost {
    allow_io: bool,
    print: Option<Printer>,
    skipped: Mutex<BTreeSet<String>>,
}

impl SystemHost {
    pub fn new(allow_io: bool, print: Option<Printer>) -> SystemHost {
        SystemHost { allow_io, print, skipped: Mutex::default() }
    }

    /// The writes that were skipped since the last call.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let skipped = std::mem::take(&mut *self.skipped.lock().expect("no holder panics"));
        let warning = |path| Diagnostic::warning("write-skipped", Span::NONE, format!("`{path}` was not written"));
        skipped.iter().map(|path| warning(path).help("`--allow-io` lets the spec write files")).collect()
    }
}

impl Host for SystemHost {
    fn print(&self, values: &[Value]) {
        if let Some(print) = &self.print {
            print(values);
        }
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        read_bytes(path.as_ref())
    }

    fn write(&self, path: &str, content: &[u8], append: bool) -> io::Result<()> {
        if self.allow_io {
            return OpenOptions::new()
                .create(true)
                .write(true)
                .append(append)
                .truncate(!append)
                .open(path)?
                .write_all(content);
        }
        let mut skipped = self.skipped.lock().expect("no holder panics");
        skipped.insert(path.to_owned());
        if skipped.len() > MOST_WARNINGS {
            skipped.pop_last();
        }
        Ok(())
    }

    fn run(&self, command: &[String], environment: &[(String, String)]) -> io::Result<Finished> {
        if !self.allow_io {
            return Quiet.run(command, environment);
        }
        let (program, arguments) = command.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
        let output = Command::new(program).args(arguments).envs(environment.iter().cloned()).output()?;
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Finished { status: output.status.code().unwrap_or(-1), stdout, stderr })
    }

    fn environment(&self) -> Vec<(String, String)> {
        std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
            .collect()
    }
}
