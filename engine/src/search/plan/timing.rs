//! From a search's work to a range for its wall time.

use super::DiskSpeed;
use std::ops::RangeInclusive;

/// Without a trial: a processor's time over the fitted one, at best and at worst.
const ASSUMED_SLOWNESS: [f64; 2] = [0.5, 2.5];
/// Without a trial: a disk's bytes a second, at best and at worst.
const ASSUMED_SPEED: [f64; 2] = [3e9, 4e8];
/// How far the time may be from what a trial gives.
const TRIAL_SPREAD: [f64; 2] = [0.6, 1.6];

/// What one machine has to do.
pub(super) struct Work {
    /// The seconds of each worker, on the processor that the costs were fitted on.
    pub busy: f64,
    pub written: f64,
    pub read: f64,
}

impl Work {
    pub fn assumed(&self) -> RangeInclusive<f64> {
        let disks = ASSUMED_SPEED.map(|speed| (self.written + self.read) / speed);
        range(ASSUMED_SLOWNESS.map(|slowness| slowness * self.busy), disks)
    }

    pub fn tried(&self, slowness: f64, speed: DiskSpeed) -> RangeInclusive<f64> {
        let spread = |seconds: f64| TRIAL_SPREAD.map(|factor| factor * seconds);
        range(
            spread(slowness * self.busy),
            spread(self.written / speed.write + self.read / speed.read),
        )
    }
}

/// At best the disks work while the processors do, and at worst they take turns.
fn range(processors: [f64; 2], disks: [f64; 2]) -> RangeInclusive<f64> {
    processors[0].max(disks[0])..=processors[1] + disks[1]
}
