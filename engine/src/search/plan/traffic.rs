//! Projects how much of a search reaches the disk, by following the run's own [`Schedule`] through
//! the planned layers.

use super::PlannedLayer;
use super::costs::Costs;
use crate::Keep;
use crate::run::options::{Options, Resources};
use crate::run::schedule::{Holdings, Outlook, Schedule};
use crate::store::usable_part;
use std::collections::VecDeque;
use std::time::Duration;

/// The schedule treats all layers alike that take longer than this, and a projection may be too
/// long for a [`Duration`].
const LONG_LAYER_SECONDS: f64 = 3600.0;

/// A pack that is left uncompressed is larger by this share.
const UNCOMPRESSED_GROWTH: f64 = 0.3;

/// The machine that a search is followed on.
#[derive(Clone, Copy)]
pub(super) struct Machine {
    /// The wall seconds that it takes for a second of processor time in the cost model.
    pub seconds_per_cpu_second: f64,
    /// The bytes that its disks take in a second.
    pub write_speed: f64,
    pub disk_room: u64,
}

/// What a search does with its packs, in bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub built: f64,
    pub written: f64,
    pub read: f64,
    /// The most disk in use at once. It includes the packs that wait for a rare commit.
    pub peak_disk: f64,
}

/// A layer that the search still holds.
#[derive(Default)]
struct HeldLayer {
    bytes: f64,
    /// The part of it that has no file.
    unsaved: f64,
    is_committed: bool,
}

impl Traffic {
    pub fn of(
        layers: &[PlannedLayer],
        costs: &Costs,
        options: &Options,
        resources: Resources,
        machine: Machine,
    ) -> Self {
        let memory_bytes = usable_part(resources.limits.resident_bytes);
        let mut traffic = Self::default();
        let mut schedule = Schedule::new(options);
        let mut now = Duration::ZERO;
        let mut layer_time = None;
        let keep = options.keep.unwrap_or_default();
        let most_held = match keep {
            Keep::Newest(layers) => layers.max(2) as usize,
            _ => 2,
        };
        // The oldest comes first.
        let mut held: VecDeque<HeldLayer> = VecDeque::new();
        // The layers that the last commit listed, and that have been used up since.
        let mut retired = 0.0;
        let mut parent_bytes = 0.0;

        for layer in layers {
            let outlook = Outlook {
                layer_bytes: parent_bytes as u64,
                layer_time,
                keep,
                later_layers: options.max_depth.map(|last| last.0 - layer.depth.0),
                memory_bytes,
                disk_room: machine.disk_room,
                write_speed: machine.write_speed,
            };
            let placement = schedule.begin_sweep(now, outlook);
            let may_be_unsaved = placement.max_unsaved_bytes as f64;
            let new_bytes = layer.bytes + costs.spill_bytes(parent_bytes, layer.bytes);
            let live_bytes = parent_bytes + new_bytes;
            let unsaved_share = (may_be_unsaved / live_bytes).min(1.0);
            let resident_share = (memory_bytes as f64 / live_bytes).min(1.0);
            traffic.built += new_bytes;
            traffic.written += new_bytes * (1.0 - unsaved_share);
            traffic.read += costs.bytes_read(new_bytes) * (1.0 - resident_share);

            let waits_for_commit = unsaved_share > 0.0 || unsaved_bytes(&held) > 0.0;
            if held.len() == most_held {
                let oldest = held.pop_front().unwrap_or_default();
                if !matches!(keep, Keep::Newest(_)) {
                    // The layer that is left behind is kept, and so is written after all.
                    traffic.written += oldest.unsaved;
                } else if oldest.is_committed {
                    retired += oldest.bytes;
                }
            }
            held.push_back(HeldLayer {
                bytes: layer.bytes,
                unsaved: layer.bytes * unsaved_share,
                is_committed: false,
            });
            let waiting = if waits_for_commit { retired } else { 0.0 };
            let growth = if placement.is_short_lived {
                UNCOMPRESSED_GROWTH
            } else {
                0.0
            };
            let disk_bytes = layer.disk_bytes + waiting + growth * live_bytes;
            traffic.peak_disk = traffic.peak_disk.max(disk_bytes);
            traffic.built += growth * layer.bytes;

            let seconds = costs.cpu_seconds(layer.states) * machine.seconds_per_cpu_second;
            let time = Duration::from_secs_f64(seconds.min(LONG_LAYER_SECONDS));
            now += time;
            layer_time = Some(time);
            let holdings = Holdings {
                all: live_bytes as u64,
                unsaved: unsaved_bytes(&held) as u64,
                retired: retired as u64,
            };
            if schedule.commit_is_due(now, holdings) {
                schedule.note_commit(now, now, Duration::ZERO);
                for layer in &mut held {
                    traffic.written += std::mem::take(&mut layer.unsaved);
                    layer.is_committed = true;
                }
                retired = 0.0;
            }
            parent_bytes = layer.bytes;
        }
        traffic.written += unsaved_bytes(&held);
        traffic
    }
}

fn unsaved_bytes(layers: &VecDeque<HeldLayer>) -> f64 {
    layers.iter().map(|layer| layer.unsaved).sum()
}
