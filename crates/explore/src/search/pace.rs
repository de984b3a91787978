//! Keeps time, seldom enough for a level of one state to cost nothing. Time decides who does the work, never its result.

use std::time::{Duration, Instant};

/// Less work than this is done sooner than other threads wake up.
const WORTH_SHARING: Duration = Duration::from_micros(120);
const WORK_BETWEEN_LOOKS: Duration = Duration::from_micros(20);
const MOST_BETWEEN_LOOKS: usize = 256;
const BETWEEN_REPORTS: Duration = Duration::from_millis(50);

pub struct Pace {
    looked: Instant,
    reported: Instant,
    /// The sources, and the sources and steps, since the last look.
    sources: usize,
    volume: usize,
    nanos_per_source: u64,
}

impl Pace {
    pub fn new() -> Pace {
        let now = Instant::now();
        Pace {
            looked: now,
            reported: now,
            sources: 0,
            volume: 0,
            nanos_per_source: WORK_BETWEEN_LOOKS.as_nanos() as u64,
        }
    }

    #[inline]
    pub fn is_worth_sharing(&self, sources: usize) -> bool {
        sources > 1 && self.is_longer(sources, WORTH_SHARING)
    }

    #[inline]
    fn is_longer(&self, sources: usize, time: Duration) -> bool {
        self.nanos_per_source.saturating_mul(sources as u64) >= time.as_nanos() as u64
    }

    /// Counts a round, and says whether it has looked at the clock.
    #[inline]
    pub fn count(&mut self, sources: usize, steps: usize, threads: usize) -> bool {
        self.sources += sources;
        self.volume += sources + steps;
        if self.volume < MOST_BETWEEN_LOOKS && !self.is_longer(self.sources, WORK_BETWEEN_LOOKS) {
            return false;
        }
        if let Some(nanos) = (self.looked.elapsed().as_nanos() as usize * threads).checked_div(self.sources) {
            self.nanos_per_source = nanos as u64;
        }
        self.restart();
        true
    }

    /// Leaves the time so far out of the estimate.
    pub fn restart(&mut self) {
        (self.looked, self.sources, self.volume) = (Instant::now(), 0, 0);
    }

    pub fn is_time_to_report(&mut self) -> bool {
        let is_time = self.looked - self.reported >= BETWEEN_REPORTS;
        if is_time {
            self.reported = self.looked;
        }
        is_time
    }
}
