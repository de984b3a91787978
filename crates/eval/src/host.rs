//! The world outside a model.

use std::io;

use throng_model::Value;

/// Whatever a model may print, read, write or run goes through here. By default nothing gets out.
pub trait Host: Send + Sync {
    /// One line of `Print` or `PrintT`.
    fn print(&self, _values: &[Value]) {}

    fn read(&self, _path: &str) -> io::Result<Vec<u8>> {
        Err(io::Error::other("this run has no access to files"))
    }

    /// A host that allows no writing skips it, and succeeds.
    fn write(&self, _path: &str, _content: &[u8], _append: bool) -> io::Result<()> {
        Ok(())
    }

    /// Runs a program, with further environment variables.
    fn run(&self, _command: &[String], _environment: &[(String, String)]) -> io::Result<Finished> {
        Err(io::Error::other("a model may run a program only with `--allow-io`"))
    }

    fn environment(&self) -> Vec<(String, String)> {
        Vec::new()
    }
}

/// What a program left behind.
#[derive(Clone, Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The host that does nothing.
pub struct Quiet;

impl Host for Quiet {}
