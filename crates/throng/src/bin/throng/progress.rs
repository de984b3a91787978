//! The progress line, which only a terminal sees.

use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use throng_model::Progress;
use throng_report::{grouped, printable};

use crate::memory;

/// A run that is over sooner shows no progress.
const DELAY: Duration = Duration::from_millis(400);

static LINE: OnceLock<ProgressBar> = OnceLock::new();

pub fn show(progress: &Progress, elapsed: Duration) {
    if elapsed < DELAY {
        return;
    }
    let line = LINE.get_or_init(|| {
        ProgressBar::new_spinner()
            .with_style(ProgressStyle::with_template("{spinner} {wide_msg}").expect("a valid template"))
    });
    if line.is_hidden() {
        return;
    }
    let work = match progress {
        Progress::Search(counts) => format!(
            "depth {}, {} distinct, {} queued, {} generated/s",
            grouped(counts.depth),
            grouped(counts.distinct),
            grouped(counts.queued),
            grouped((counts.generated as f64 / elapsed.as_secs_f64()) as u64),
        ),
        Progress::Saving => "writing a checkpoint".into(),
        Progress::Activity(activity) => printable(activity),
    };
    let memory = memory::in_use().map(|bytes| format!(", {}", HumanBytes(bytes))).unwrap_or_default();
    line.set_message(format!("{} s: {work}{memory}", elapsed.as_secs()));
    line.tick();
}

pub fn clear() {
    if let Some(line) = LINE.get() {
        line.finish_and_clear();
    }
}

/// Takes the line off the screen while `write` runs.
pub fn hidden<T>(write: impl FnOnce() -> T) -> T {
    match LINE.get() {
        Some(line) => line.suspend(write),
        None => write(),
    }
}
