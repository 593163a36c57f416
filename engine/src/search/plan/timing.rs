//! Turns the work of a search into a range for its wall time.

use super::DiskSpeed;
use std::ops::RangeInclusive;

/// A quantity in the best case and in the worst.
#[derive(Clone, Copy)]
struct Cases {
    best: f64,
    worst: f64,
}

impl Cases {
    fn times(self, factor: f64) -> Self {
        Self {
            best: self.best * factor,
            worst: self.worst * factor,
        }
    }
}

/// Without a trial: how many times longer a processor takes than the one the costs were fitted on.
const ASSUMED_SLOWDOWN: Cases = Cases {
    best: 0.4,
    worst: 2.5,
};
/// Without a trial: the bytes that a disk moves in a second.
const ASSUMED_DISK_SPEED: Cases = Cases {
    best: 3e9,
    worst: 4e8,
};
/// With a trial: the true time divided by the time that the trial predicts.
const TRIAL_ERROR: Cases = Cases {
    best: 0.6,
    worst: 1.6,
};

/// The slowdown of the processor in the best case, the likeliest and the worst. `measured` is what a
/// trial has found, if there was one.
pub(super) fn slowdowns(measured: Option<f64>) -> [f64; 3] {
    let Cases { best, worst } = match measured {
        Some(slowdown) => TRIAL_ERROR.times(slowdown),
        None => ASSUMED_SLOWDOWN,
    };
    [best, (best * worst).sqrt(), worst]
}

/// The bytes that the disks are expected to take in a second.
pub(super) fn write_speed(measured: Option<DiskSpeed>) -> f64 {
    let Cases { best, worst } = ASSUMED_DISK_SPEED;
    measured.map_or((best * worst).sqrt(), |speed| speed.write)
}

/// What one machine has to do.
pub(super) struct Work {
    /// The processor time of each worker, on the processor that the costs were fitted on.
    pub worker_seconds: f64,
    pub bytes_written: f64,
    pub bytes_read: f64,
}

impl Work {
    /// The wall time on a machine of which nothing has been measured.
    pub fn seconds_without_trial(&self) -> RangeInclusive<f64> {
        let bytes = self.bytes_written + self.bytes_read;
        let disk_seconds = Cases {
            best: bytes / ASSUMED_DISK_SPEED.best,
            worst: bytes / ASSUMED_DISK_SPEED.worst,
        };
        wall_seconds(ASSUMED_SLOWDOWN.times(self.worker_seconds), disk_seconds)
    }

    /// The wall time, given what a trial measured of the processor and of the disks.
    pub fn seconds_after_trial(&self, slowdown: f64, speed: DiskSpeed) -> RangeInclusive<f64> {
        let disk_seconds = self.bytes_written / speed.write + self.bytes_read / speed.read;
        wall_seconds(
            TRIAL_ERROR.times(slowdown * self.worker_seconds),
            TRIAL_ERROR.times(disk_seconds),
        )
    }
}

/// At best the disks work while the processors do, and at worst each waits for the other.
fn wall_seconds(processor: Cases, disk: Cases) -> RangeInclusive<f64> {
    processor.best.max(disk.best)..=processor.worst + disk.worst
}
