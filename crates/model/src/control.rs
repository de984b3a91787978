//! How a caller limits and watches a long run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::{Statistics, Unfinished};

/// What an engine has done so far.
#[derive(Clone, Debug)]
pub enum Progress {
    Search(Statistics),
    Activity(String),
    /// A checkpoint is being written. A caller that is about to give up on the run should wait for it.
    Saving,
}

/// The resources of a run, shared by `check` and `prove`.
///
/// ```
/// let control = throng_model::Control::default();
/// assert!(control.must_stop().is_none());
/// ```
#[derive(Clone)]
pub struct Control {
    pub workers: usize,
    /// In bytes.
    pub memory: Option<u64>,
    /// The bytes that the whole process has in memory. Without an answer, an engine counts only its own.
    pub memory_in_use: fn() -> Option<u64>,
    /// Has the allocator give the free memory of the calling thread back to the system.
    pub give_back_memory: fn(),
    pub deadline: Option<Instant>,
    pub interrupted: Arc<AtomicBool>,
    pub progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

impl Default for Control {
    fn default() -> Self {
        Control {
            workers: std::thread::available_parallelism().map_or(1, usize::from),
            memory: None,
            memory_in_use: || None,
            give_back_memory: || (),
            deadline: None,
            interrupted: Arc::default(),
            progress: Arc::new(|_| ()),
        }
    }
}

impl Control {
    pub fn must_stop(&self) -> Option<Unfinished> {
        if self.interrupted.load(Ordering::Relaxed) {
            return Some(Unfinished::Interrupted);
        }
        self.deadline.filter(|&deadline| Instant::now() >= deadline).map(|_| Unfinished::OutOfTime)
    }
}
