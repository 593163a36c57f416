//! The recent rate of a search.

use crate::Depth;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(100);
/// A steady search's rate is that of about this many readings.
const READINGS: usize = 300;

pub(crate) struct Meter {
    /// Whether states are found all the time. An engine that first spills finds none for half of each layer, so its rate
    /// is taken from the start of the layer before.
    steady: bool,
    /// Earlier times, and the states found by then.
    marks: VecDeque<(Instant, u64)>,
    last: Option<(Instant, Depth)>,
}

impl Meter {
    pub fn new(steady: bool) -> Self {
        Self {
            steady,
            marks: VecDeque::new(),
            last: None,
        }
    }

    pub fn is_due(&self, now: Instant) -> bool {
        self.last.is_none_or(|(then, _)| now - then >= INTERVAL)
    }

    /// Takes a reading, and gives the states a second, if any have been found since the meter was made.
    pub fn read(&mut self, now: Instant, building: Depth, states: u64) -> Option<f64> {
        let before = self.last.replace((now, building));
        if self.steady || before.is_none_or(|(_, depth)| depth != building) {
            self.marks.push_back((now, states));
        }
        if self.marks.len() > if self.steady { READINGS } else { 2 } {
            self.marks.pop_front();
        }
        let &(then, found) = self.marks.front()?;
        (states > found).then(|| (states - found) as f64 / (now - then).as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_rate_forgets_the_past_and_an_unsteady_one_spans_a_spill() {
        let start = Instant::now();
        // Each layer spills for 1,000 s, and then finds ten states a second for as long.
        let rate_at = |steady, end: u64| {
            let mut meter = Meter::new(steady);
            let states = |time: u64| 10 * (time / 2000 * 1000 + (time % 2000).saturating_sub(1000));
            let read = |time| {
                meter.read(
                    start + Duration::from_secs(time),
                    Depth((time / 2000) as u32),
                    states(time),
                )
            };
            (0..=end).map(read).collect::<Vec<_>>()[end as usize]
        };
        assert_eq!(
            [rate_at(true, 500), rate_at(true, 5900)],
            [None, Some(10.0)]
        );
        assert_eq!(
            [
                rate_at(false, 500),
                rate_at(false, 4500),
                rate_at(false, 6000)
            ],
            [None, Some(4.0), Some(5.0)]
        );
    }
}
