//! Measures how fast a store's disks take packs, so that it never holds more unsaved ones than it
//! can write in a few seconds.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// Before anything is measured, the disks are taken to have written so many bytes in so many
/// seconds. That is slow for any disk, and the first real writes outweigh it.
const ASSUMED_BYTES: f64 = 10e6;
const ASSUMED_SECONDS: f64 = 0.2;
/// Once writes have been timed for this long, the earlier ones count only half as much. A flash
/// disk slows down as it fills.
const REMEMBERED_SECONDS: f64 = 30.0;

pub(super) struct WriteSpeed(Mutex<Measure>);

struct Measure {
    bytes: f64,
    /// The time during which at least one write was under way.
    seconds: f64,
    writes_under_way: usize,
    /// When a write last began or ended.
    last_change: Instant,
}

impl WriteSpeed {
    pub fn new() -> Self {
        Self(Mutex::new(Measure {
            bytes: ASSUMED_BYTES,
            seconds: ASSUMED_SECONDS,
            writes_under_way: 0,
            last_change: Instant::now(),
        }))
    }

    /// Calls `write`, which writes and syncs so many `bytes`, and takes its time into account.
    pub fn time<T>(&self, bytes: u64, write: impl FnOnce() -> T) -> T {
        self.measure().begin(Instant::now());
        let result = write();
        self.measure().end(Instant::now(), bytes);
        result
    }

    pub fn bytes_per_second(&self) -> f64 {
        let measure = self.measure();
        measure.bytes / measure.seconds
    }

    fn measure(&self) -> MutexGuard<'_, Measure> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Measure {
    fn begin(&mut self, now: Instant) {
        self.advance_to(now);
        self.writes_under_way += 1;
    }

    fn end(&mut self, now: Instant, bytes: u64) {
        self.advance_to(now);
        self.writes_under_way -= 1;
        self.bytes += bytes as f64;
        if self.seconds > REMEMBERED_SECONDS {
            self.bytes /= 2.0;
            self.seconds /= 2.0;
        }
    }

    fn advance_to(&mut self, now: Instant) {
        if self.writes_under_way > 0 {
            self.seconds += (now - self.last_change).as_secs_f64();
        }
        self.last_change = now;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn writes_at_the_same_time_share_their_seconds_and_a_pause_counts_for_nothing() {
        let speed = WriteSpeed::new();
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut measure = speed.measure();
        measure.begin(at(10));
        measure.begin(at(11));
        measure.end(at(12), 1000);
        measure.end(at(13), 1000);
        measure.begin(at(20));
        measure.end(at(21), 1000);
        assert_eq!(measure.bytes, ASSUMED_BYTES + 3000.0);
        assert!((measure.seconds - ASSUMED_SECONDS - 4.0).abs() < 1e-9);
    }
}
