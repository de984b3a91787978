//! Running several strategies side by side until one settles the question.

use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use throng_model::Control;

/// Terms are walked recursively. Untouched stack costs nothing.
const STACK_BYTES: usize = 256 << 20;
const POLL: Duration = Duration::from_millis(10);

/// A strategy must return soon after `Control::must_stop` says so.
pub type Strategy<'a, T> = Box<dyn FnOnce(&Control) -> T + Send + 'a>;

/// Runs each strategy on a thread of its own, with a share of the workers, and interrupts the rest at the first result
/// that `settles`. Returns that result, or else all of them in the strategies' order.
///
/// ```
/// use throng_model::Control;
/// let endless = Box::new(|control: &Control| loop {
///     if control.must_stop().is_some() {
///         return None;
///     }
/// });
/// let won = throng_prove::race(&Control::default(), vec![endless, Box::new(|_| Some(7))], Option::is_some);
/// assert_eq!(won, Ok(Some(7)));
/// ```
pub fn race<T: Send>(
    control: &Control,
    strategies: Vec<Strategy<T>>,
    settles: impl Fn(&T) -> bool,
) -> Result<T, Vec<T>> {
    let workers = (control.workers / strategies.len().max(1)).max(1);
    let interrupted = Arc::new(control.interrupted.load(Ordering::Relaxed).into());
    let shared = &Control { workers, interrupted, ..control.clone() };
    let (sender, results) = mpsc::channel();
    thread::scope(|scope| {
        for (place, strategy) in strategies.into_iter().enumerate() {
            let sender = sender.clone();
            let run = move || drop(sender.send((place, strategy(shared))));
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).expect("a thread can be started");
        }
        drop(sender);
        let mut unsettled = Vec::new();
        loop {
            match results.recv_timeout(POLL) {
                Ok((_, result)) if settles(&result) => {
                    shared.interrupted.store(true, Ordering::Relaxed);
                    return Ok(result);
                }
                Ok(result) => unsettled.push(result),
                Err(mpsc::RecvTimeoutError::Timeout) => {
                    shared.interrupted.fetch_or(control.interrupted.load(Ordering::Relaxed), Ordering::Relaxed);
                }
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
            }
        }
        unsettled.sort_by_key(|(place, _)| *place);
        Err(unsettled.into_iter().map(|(_, result)| result).collect())
    })
}

/// `control`, for at most `time` more.
pub(crate) fn limited(control: &Control, time: Duration) -> Control {
    let deadline = std::time::Instant::now() + time;
    Control { deadline: Some(control.deadline.map_or(deadline, |own| own.min(deadline))), ..control.clone() }
}
