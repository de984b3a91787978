//! Runs an engine under limits, and answers in its place if it does not stop when it should.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use throng_model::{Control, Diagnostic, Outcome, Progress, Span, Statistics, Unfinished};

use crate::options::Limits;
use crate::{memory, progress};

/// Deeply nested values are compared, printed and dropped by recursion. Untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;
const STARTING: &str = "starting";
const TICK: Duration = Duration::from_millis(100);
/// What the program needs besides the structures that `--memory` is about.
const MEMORY_SLACK: u64 = 64 << 20;

/// Between jobs nobody watches for a signal, so it ends the program as usual. Printing a long answer can take a while.
static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn spawn<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> io::Result<JoinHandle<T>> {
    Builder::new().stack_size(STACK_BYTES).spawn(job).inspect_err(|error| {
        crate::terminal::err(&format!("error: cannot start a thread: {error}\n"));
    })
}

/// The job's result, or what is known without it. `on_tick` gets the latest progress and the time so far.
pub fn supervise<T: Send + 'static>(
    limits: &Limits,
    mut on_tick: impl FnMut(&Progress, Duration),
    job: impl FnOnce(&Control) -> T + Send + 'static,
) -> Result<T, Box<Outcome>> {
    let started = Instant::now();
    IS_IDLE.store(false, Ordering::Relaxed);
    let latest = Arc::new(Mutex::new(Latest { progress: Progress::Activity(STARTING.into()), statistics: None }));
    let control = control(limits, Arc::clone(&latest));
    let (sender, receiver) = channel();
    let job_control = control.clone();
    spawn(move || drop(sender.send(job(&job_control)))).map_err(|_| crashed())?;

    let mut asked_to_stop = None;
    let result = loop {
        match receiver.recv_timeout(TICK) {
            Ok(result) => break Ok(result),
            Err(RecvTimeoutError::Disconnected) => break Err(crashed()),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let Latest { progress, statistics } = latest.lock().expect("no holder panics").clone();
        asked_to_stop.take_if(|_| matches!(progress, Progress::Saving));
        if let Some(reason) = overdue(&control, limits, &progress, &mut asked_to_stop) {
            break Err(Box::new(Outcome { statistics, unfinished: Some(reason), ..Outcome::default() }));
        }
        on_tick(&progress, started.elapsed());
    };
    progress::clear();
    IS_IDLE.store(true, Ordering::Relaxed);
    result
}

#[derive(Clone)]
struct Latest {
    progress: Progress,
    statistics: Option<Statistics>,
}

fn control(limits: &Limits, latest: Arc<Mutex<Latest>>) -> Control {
    let default = Control::default();
    for signal in [SIGINT, SIGTERM] {
        if limits.is_saving {
            // Saving can take a while, and a second signal cuts it short. The last checkpoint stays whole.
            let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&default.interrupted));
        }
        // Without a handler the signal still ends the run, only with no report.
        let _ = signal_hook::flag::register(signal, Arc::clone(&default.interrupted));
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&IS_IDLE));
    }
    // A limit on the size of files then makes a write fail, and does not end the process.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
    let record = move |progress: Progress| {
        let mut latest = latest.lock().expect("no holder panics");
        if let Progress::Search(statistics) = progress {
            latest.statistics = Some(statistics);
        }
        latest.progress = progress;
    };
    Control {
        workers: limits.workers.unwrap_or(default.workers),
        memory: limits.memory.or_else(memory::default_limit),
        memory_in_use: memory::in_use,
        give_back_memory: memory::give_back,
        deadline: limits.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
        progress: Arc::new(record),
        ..default
    }
}

/// Engines watch the limits themselves and can say more, so they get a moment. One long evaluation may not look up.
fn overdue(
    control: &Control,
    limits: &Limits,
    progress: &Progress,
    asked_to_stop: &mut Option<Instant>,
) -> Option<Unfinished> {
    if let (Some(limit), Some(used)) = (control.memory, memory::held())
        && used > limit.saturating_add(limit / 8 + MEMORY_SLACK)
    {
        return Some(Unfinished::OutOfMemory);
    }
    let reason = control.must_stop()?;
    let grace = Duration::from_millis(match reason {
        _ if limits.is_saving => 120_000,
        Unfinished::Interrupted => 600,
        // An engine that is still setting up has nothing to say.
        _ if matches!(progress, Progress::Activity(activity) if activity == STARTING) => 600,
        _ => 2000,
    });
    (asked_to_stop.get_or_insert_with(Instant::now).elapsed() >= grace).then_some(reason)
}

fn crashed() -> Box<Outcome> {
    let error = Diagnostic::error("internal", Span::NONE, "throng failed before it had an answer");
    Box::new(Outcome::error(vec![
        error.help("this is a fault in throng, not in the model; standard error has the cause"),
    ]))
}
