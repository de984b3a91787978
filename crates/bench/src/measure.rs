//! Runs one whole process and asks the system what it used.
//!
//! The standard library can neither report a child's resources nor signal its group, hence the two `unsafe` calls.
#![allow(unsafe_code)]

use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
}

pub struct Run {
    pub usage: Usage,
    /// Absent if a signal ended the process, as at the time limit.
    pub status: Option<i32>,
    pub output: String,
}

/// Keeps the last `kept` bytes of the output. A child's peak memory starts from this process's own, which a long trace
/// would raise for all later runs.
pub fn measure(command: &mut Command, limit: Duration, kept: u64, interrupted: &AtomicBool) -> io::Result<Run> {
    let mut file = tempfile::tempfile()?;
    // A group of its own lets the limit reach the program behind a wrapper script.
    command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(Stdio::null()).process_group(0);
    let started = Instant::now();
    let process = command.spawn()?.id() as libc::pid_t;
    let (running, ended) = channel::<()>();
    let (status, usage) = std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                if started.elapsed() > limit || interrupted.load(Ordering::Relaxed) {
                    // SAFETY: the call takes plain numbers, and the group is the one made above.
                    unsafe { libc::killpg(process, libc::SIGKILL) };
                }
            }
        });
        let result = wait(process, started);
        drop(running);
        result
    })?;
    let mut bytes = Vec::new();
    file.seek(io::SeekFrom::Start(file.metadata()?.len().saturating_sub(kept)))?;
    file.read_to_end(&mut bytes)?;
    Ok(Run { usage, status, output: String::from_utf8_lossy(&bytes).into_owned() })
}

fn wait(process: libc::pid_t, started: Instant) -> io::Result<(Option<i32>, Usage)> {
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, so zeros are valid, and both pointers outlive the call.
    let (waited, used) = unsafe {
        let mut used: libc::rusage = std::mem::zeroed();
        (libc::wait4(process, &mut status, 0, &mut used), used)
    };
    if waited < 0 {
        return Err(io::Error::last_os_error());
    }
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let usage = Usage {
        wall_seconds: started.elapsed().as_secs_f64(),
        cpu_seconds: seconds(used.ru_utime) + seconds(used.ru_stime),
        peak_bytes: used.ru_maxrss as f64 * if cfg!(target_os = "macos") { 1.0 } else { 1024.0 },
    };
    Ok((libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)), usage))
}
