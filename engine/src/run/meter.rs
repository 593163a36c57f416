//! Measures how many states a search has recently been finding each second.

use crate::Depth;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The least time between two readings.
const INTERVAL: Duration = Duration::from_millis(100);
/// A reading goes through the records of all packs. If that takes long, this many times as long
/// passes before the next.
const READING_SPACING: u32 = 20;
/// The rate of a steady search is taken over this many readings, which is about half a minute.
const STEADY_READINGS: usize = 300;
/// The rate of any other search is taken over the first readings of this many layers.
const UNSTEADY_READINGS: usize = 2;

pub(crate) struct Meter {
    /// Whether the search finds states all the time. An engine that writes a spill finds none
    /// during half of each layer, so its rate is measured from the start of the layer before.
    steady: bool,
    /// The readings that the rate is measured over, oldest first.
    window: VecDeque<Reading>,
    latest: Option<Reading>,
    interval: Duration,
}

#[derive(Clone, Copy)]
struct Reading {
    time: Instant,
    /// The layer that was being built.
    depth: Depth,
    /// The states that had been found by then.
    states: u64,
}

impl Meter {
    pub fn new(steady: bool) -> Self {
        Self {
            steady,
            window: VecDeque::new(),
            latest: None,
            interval: INTERVAL,
        }
    }

    /// Whether it is time for another reading.
    pub fn is_due(&self, now: Instant) -> bool {
        self.latest
            .is_none_or(|latest| now - latest.time >= self.interval)
    }

    /// Takes note of how long the latest reading took.
    pub fn pause_after(&mut self, cost: Duration) {
        self.interval = INTERVAL.max(cost * READING_SPACING);
    }

    /// Takes a reading while the layer at `depth` is being built, and returns the states found each
    /// second. There is no rate if no state has been found since the oldest reading that is kept.
    pub fn measure(&mut self, time: Instant, depth: Depth, states: u64) -> Option<f64> {
        let reading = Reading {
            time,
            depth,
            states,
        };
        let starts_layer = self.latest.is_none_or(|latest| latest.depth != depth);
        self.latest = Some(reading);
        if self.steady || starts_layer {
            self.window.push_back(reading);
        }
        let max_readings = if self.steady {
            STEADY_READINGS
        } else {
            UNSTEADY_READINGS
        };
        if self.window.len() > max_readings {
            self.window.pop_front();
        }

        let oldest = self.window.front()?;
        if states <= oldest.states {
            return None;
        }
        Some((states - oldest.states) as f64 / (time - oldest.time).as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rate that `meter` shows after `seconds` of a search in which each layer spills for
    /// 1,000 seconds, and then finds ten states a second for another 1,000.
    fn rate_after(seconds: u64, mut meter: Meter) -> Option<f64> {
        let start = Instant::now();
        let mut rate = None;
        for second in 0..=seconds {
            let finished_layers = second / 2000;
            let seconds_finding = finished_layers * 1000 + (second % 2000).saturating_sub(1000);
            let time = start + Duration::from_secs(second);
            rate = meter.measure(time, Depth(finished_layers as u32), 10 * seconds_finding);
        }
        rate
    }

    #[test]
    fn a_steady_rate_is_that_of_the_latest_readings() {
        assert_eq!(rate_after(500, Meter::new(true)), None);
        assert_eq!(rate_after(5900, Meter::new(true)), Some(10.0));
    }

    #[test]
    fn an_unsteady_rate_includes_the_time_spent_spilling() {
        assert_eq!(rate_after(500, Meter::new(false)), None);
        assert_eq!(rate_after(4500, Meter::new(false)), Some(4.0));
        assert_eq!(rate_after(6000, Meter::new(false)), Some(5.0));
    }
}
