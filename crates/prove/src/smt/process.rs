//! Z3 as a child process. Nothing else in the prover starts one.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use throng_model::{Control, Diagnostic, Span};

use super::{Sexp, locate};
use crate::{Options, Stop};

const OLDEST: (u32, u32) = (4, 13);
const POLL: Duration = Duration::from_millis(5);
const START_LIMIT: Duration = Duration::from_secs(20);
const LONGEST_REPLY: usize = 256 << 20;

/// A running Z3, which is killed when this is dropped or when the thread that started it ends.
pub struct Process {
    child: Child,
    stream: UnixStream,
    received: Vec<u8>,
    control: Control,
}

impl Process {
    /// Starts the first Z3 that is new enough.
    pub fn start(options: &Options, control: &Control) -> Result<Process, Stop> {
        let mut missing =
            Diagnostic::error("no-solver", Span::NONE, "this model needs Z3, and no usable one was found")
                .help("run `pip install z3-solver`, or `scripts/install-z3` in a checkout, or set THRONG_Z3 to a `z3`");
        for program in locate::candidates(options) {
            let fault = match Process::spawn(&program, control) {
                Ok(mut process) => match process.version()? {
                    Some(version) if version >= OLDEST => return Ok(process),
                    Some(_) => format!("is older than {}.{}", OLDEST.0, OLDEST.1),
                    None => "does not answer as Z3 does".into(),
                },
                Err(error) => format!("cannot be started: {error}"),
            };
            missing = missing.note(Span::NONE, format!("{} {fault}", program.display()));
        }
        Err(missing.into())
    }

    fn spawn(program: &Path, control: &Control) -> io::Result<Process> {
        // Unlike a pipe, a socket can time out.
        let (stream, theirs) = UnixStream::pair()?;
        stream.set_read_timeout(Some(POLL))?;
        stream.set_write_timeout(Some(POLL))?;
        let mut command = Command::new(program);
        command.arg("-in").args(control.memory.map(|bytes| format!("-memory:{}", (bytes >> 20).max(256))));
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs)).stderr(Stdio::null());
        #[cfg(target_os = "linux")]
        die_with_parent(&mut command);
        Ok(Process { child: command.spawn()?, stream, received: Vec::new(), control: control.clone() })
    }

    fn version(&mut self) -> Result<Option<(u32, u32)>, Stop> {
        let reply = self.ask("(get-info :version)\n", Some(START_LIMIT))?;
        Ok(reply.and_then(|reply| {
            let mut parts = reply.list()?.get(1)?.atom()?.trim_matches('"').split('.');
            Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
        }))
    }

    /// Sends commands and reads one reply. `None` means that Z3 ended or overran `limit`; drop it then.
    pub fn ask(&mut self, commands: &str, limit: Option<Duration>) -> Result<Option<Sexp>, Stop> {
        let deadline = limit.map(|limit| Instant::now() + limit);
        let (mut unsent, mut buffer) = (commands.as_bytes(), [0; 1 << 14]);
        loop {
            Stop::poll(&self.control)?;
            if unsent.is_empty()
                && self.received.ends_with(b"\n")
                && let Some((reply, length)) = Sexp::parse(&self.received)
            {
                self.received.drain(..length);
                return Ok(Some(reply));
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) || self.received.len() > LONGEST_REPLY {
                return Ok(None);
            }
            let waiting = |error: &io::Error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted);
            if !unsent.is_empty() {
                match self.stream.write(unsent) {
                    Ok(sent) => {
                        unsent = &unsent[sent..];
                        continue;
                    }
                    // Z3 may itself be waiting for its complaints to be read.
                    Err(error) if waiting(&error) => {}
                    Err(_) => return Ok(None),
                }
            }
            match self.stream.read(&mut buffer) {
                Ok(count @ 1..) => self.received.extend(&buffer[..count]),
                Err(error) if waiting(&error) => {}
                _ => return Ok(None),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Has a child killed when the thread that starts it ends. A busy Z3 would not notice that its input has closed.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn die_with_parent(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: the closure makes one system call, which is safe between fork and exec, and touches no memory.
    unsafe {
        command.pre_exec(|| match libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        });
    }
}
