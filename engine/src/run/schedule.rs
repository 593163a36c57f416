//! Decides when a search commits, and whether its new packs may stay unsaved until then.
//!
//! A commit must give a file to every pack that is still needed. The rarer commits are, the more
//! layers are built and used up between two of them, and so are never written. But a kill loses all
//! work since the last commit, and a stop must wait for the unsaved packs. So the rules are:
//!
//! - Each commit has a *deadline*, at most [`LONGEST_INTERVAL`] after the one before.
//! - A sweep *defers* its writes if its layer should be used up before that deadline. Otherwise its
//!   packs are written as they are made, while the workers go on. By the deadline the commit then
//!   finds little left to write.
//! - The unsaved packs never take more than the disks can write in [`FLUSH_TIME`].
//! - While little is unsaved, a commit is cheap, and one is made every few seconds.
//!
//! All times are counted from the start of the call. Nothing here reads a clock, so a plan can
//! follow the same rules.

use super::options::{Keep, Options};
use crate::store::Placement;
use std::time::Duration;

/// With the work that is not yet recorded and the commit itself, a kill costs less than a minute.
const LONGEST_INTERVAL: Duration = Duration::from_secs(30);
/// The time between commits at the start of a call.
const FIRST_INTERVAL: Duration = Duration::from_secs(1);
/// An interval lasts at most this many times as long as the call had run before it. That way a
/// search makes progress even if each of its calls is killed after a few seconds.
const INTERVAL_GROWTH: u32 = 3;
/// The unsaved packs are limited to what the disks write in this time.
const FLUSH_TIME: Duration = Duration::from_secs(8);
/// A commit is cheap if no more than this is unsaved.
const CHEAP_BYTES: u64 = 64 << 20;
/// Between two cheap commits passes at least this many times the processor time of the first. That
/// matters once the manifest lists hundreds of thousands of packs.
const COMMIT_SPACING: u32 = 4;

/// Retired packs bring a commit forward only if they take at least this many bytes.
const MIN_RETIRED_BYTES: u64 = 32 << 20;
/// They must also take at least one part in this many of the size of all packs.
const RETIRED_SHARE_DIVISOR: u64 = 32;

/// Rare commits leave the packs of the last one on the disk for long, which may double the space
/// that a run takes. So writes are deferred only if the disk has room for so many current layers,
const ROOM_IN_LAYERS: u64 = 8;
/// and only if at least one part in this many of a layer can stay unsaved.
const WORTHWHILE_DIVISOR: u64 = 2;

/// Deferred packs are left uncompressed if so many current layers can stay unsaved.
const PLENTY_IN_LAYERS: u64 = 3;

/// What is known when a sweep begins.
#[derive(Clone, Copy)]
pub(crate) struct Outlook {
    /// The size of the current layer. The new one will be about as large.
    pub layer_bytes: u64,
    /// How long the current layer took to build, if this call has built it.
    pub layer_time: Option<Duration>,
    pub keep: Keep,
    /// How many layers the call may build after the new one, if it has a depth limit.
    pub later_layers: Option<u32>,
    /// The bytes of packs that the memory can hold.
    pub memory_bytes: u64,
    /// The bytes that may still be written to the disks.
    pub disk_room: u64,
    /// The bytes that the disks take in a second.
    pub write_speed: f64,
}

/// The sizes of a run's packs at one moment.
#[derive(Clone, Copy, Default)]
pub(crate) struct Holdings {
    pub all: u64,
    pub unsaved: u64,
    /// The packs that may be deleted after the next commit.
    pub retired: u64,
}

pub(crate) struct Schedule {
    /// The longest time between two cheap commits.
    cheap_interval: Duration,
    small_layer_bytes: u64,
    /// When the last commit began. It holds no work that was finished later.
    last_commit: Duration,
    last_commit_ended: Duration,
    /// The processor time that it took to write the manifest.
    commit_time: Duration,
    /// Whether the sweep that is under way defers the writes of a layer that is not small.
    is_deferring: bool,
}

impl Schedule {
    pub fn new(options: &Options) -> Self {
        Self {
            cheap_interval: options.commit_interval,
            small_layer_bytes: options.small_layer_bytes,
            last_commit: Duration::ZERO,
            last_commit_ended: Duration::ZERO,
            commit_time: Duration::ZERO,
            is_deferring: false,
        }
    }

    /// Returns where the packs of a sweep that begins `now` should go.
    pub fn begin_sweep(&mut self, now: Duration, outlook: Outlook) -> Placement {
        let can_be_flushed = (outlook.write_speed * FLUSH_TIME.as_secs_f64()) as u64;
        let most = can_be_flushed
            .min(outlook.memory_bytes)
            .min(outlook.disk_room / 2);
        if outlook.layer_bytes <= self.small_layer_bytes {
            self.is_deferring = false;
            return Placement::unsaved_up_to(most);
        }
        self.is_deferring = self.is_spent_by_deadline(now, outlook)
            && outlook.disk_room / ROOM_IN_LAYERS >= outlook.layer_bytes
            && most >= outlook.layer_bytes / WORTHWHILE_DIVISOR;
        if outlook.later_layers == Some(0) {
            // No sweep of this call will read the layer, so memory for it would be wasted.
            return Placement::FILE;
        }
        if !self.is_deferring {
            return Placement {
                max_unsaved_bytes_at_end: most.min(CHEAP_BYTES / 2),
                ..Placement::unsaved_up_to(0)
            };
        }
        Placement {
            is_short_lived: most / PLENTY_IN_LAYERS >= outlook.layer_bytes,
            ..Placement::unsaved_up_to(most)
        }
    }

    /// Whether the layer that is begun `now` should be gone again before the next commit.
    fn is_spent_by_deadline(&self, now: Duration, outlook: Outlook) -> bool {
        let (Keep::Newest(kept), Some(layer_time)) = (outlook.keep, outlook.layer_time) else {
            return false;
        };
        // It lasts while it is built itself, and while the next two are, or more if it is kept.
        let outlived = kept.max(2);
        let lifetime = layer_time.saturating_mul(outlived.saturating_add(1));
        outlook.later_layers.is_none_or(|later| later >= outlived)
            && now.saturating_add(lifetime) < self.deadline()
    }

    fn deadline(&self) -> Duration {
        if self.cheap_interval > LONGEST_INTERVAL {
            // A test has asked for rare commits.
            return self.last_commit.saturating_add(self.cheap_interval);
        }
        let interval = self.last_commit * INTERVAL_GROWTH;
        let deadline = self.last_commit + interval.clamp(FIRST_INTERVAL, LONGEST_INTERVAL);
        // However slow commits are, some work is recorded between them.
        deadline.max(self.last_commit_ended + FIRST_INTERVAL)
    }

    pub fn commit_is_due(&self, now: Duration, holdings: Holdings) -> bool {
        if now >= self.deadline() {
            return true;
        }
        let waited = now.saturating_sub(self.last_commit_ended);
        if self.is_deferring || holdings.unsaved > CHEAP_BYTES {
            return false;
        }
        let pause = if self.cheap_interval.is_zero() {
            Duration::ZERO
        } else {
            self.commit_time * COMMIT_SPACING
        };
        let worth_freeing = MIN_RETIRED_BYTES.max(holdings.all / RETIRED_SHARE_DIVISOR);
        waited >= pause && (waited >= self.cheap_interval || holdings.retired >= worth_freeing)
    }

    /// Takes note of a commit that lasted from `began` to `ended`, and whose manifest took
    /// `commit_time`.
    pub fn note_commit(&mut self, began: Duration, ended: Duration, commit_time: Duration) {
        self.last_commit = began;
        self.last_commit_ended = ended;
        self.commit_time = commit_time;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GB: u64 = 1_000_000_000;

    fn seconds(seconds: u64) -> Duration {
        Duration::from_secs(seconds)
    }

    /// A schedule whose last commit was made after 100 seconds.
    fn schedule() -> Schedule {
        let mut schedule = Schedule::new(&Options::default());
        schedule.note_commit(seconds(100), seconds(100), Duration::ZERO);
        schedule
    }

    /// Layers of 1 GB that take 2 seconds each, on a machine with plenty of everything.
    fn roomy() -> Outlook {
        Outlook {
            layer_bytes: GB,
            layer_time: Some(seconds(2)),
            keep: Keep::default(),
            later_layers: None,
            memory_bytes: 500 * GB,
            disk_room: 4000 * GB,
            write_speed: 1e9,
        }
    }

    /// The bytes that may stay unsaved in a sweep that begins at this second.
    fn unsaved(second: u64, outlook: Outlook) -> u64 {
        let placement = schedule().begin_sweep(seconds(second), outlook);
        placement.max_unsaved_bytes
    }

    #[test]
    fn packs_are_left_uncompressed_only_if_all_of_them_can_stay_unsaved() {
        let is_short_lived = |second, memory_bytes| {
            let outlook = Outlook {
                memory_bytes,
                ..roomy()
            };
            schedule()
                .begin_sweep(seconds(second), outlook)
                .is_short_lived
        };
        assert!(is_short_lived(101, 4 * GB));
        assert!(!is_short_lived(101, 2 * GB));
        assert!(!is_short_lived(125, 4 * GB));
    }

    #[test]
    fn no_more_stays_unsaved_than_the_disk_writes_in_a_few_seconds() {
        assert_eq!(unsaved(101, roomy()), 8 * GB);
        let slow_disk = Outlook {
            write_speed: 1e8,
            ..roomy()
        };
        assert_eq!(unsaved(101, slow_disk), 8 * GB / 10);
    }

    #[test]
    fn writes_are_not_deferred_where_that_would_gain_little_or_cost_the_disk() {
        let changes: [fn(&mut Outlook); 7] = [
            |outlook| outlook.later_layers = Some(1),
            |outlook| outlook.layer_time = Some(seconds(10)),
            |outlook| outlook.layer_time = None,
            |outlook| outlook.keep = Keep::All,
            |outlook| outlook.keep = Keep::Newest(20),
            |outlook| outlook.memory_bytes = GB / 4,
            |outlook| outlook.disk_room = 5 * GB,
        ];
        for change in changes {
            let mut outlook = roomy();
            change(&mut outlook);
            assert_eq!(unsaved(101, outlook), 0);
        }
        assert_eq!(unsaved(125, roomy()), 0);
    }

    #[test]
    fn the_last_layer_of_a_call_takes_no_memory_unless_it_is_small() {
        let stays_in_memory = |later_layers, layer_bytes| {
            let outlook = Outlook {
                later_layers,
                layer_bytes,
                ..roomy()
            };
            let placement = schedule().begin_sweep(seconds(101), outlook);
            placement.stays_in_memory
        };
        assert!(!stays_in_memory(Some(0), GB));
        assert!(stays_in_memory(Some(0), 1000));
        assert!(stays_in_memory(Some(1), GB));
        assert!(stays_in_memory(None, GB));
    }

    #[test]
    fn a_commit_waits_for_unsaved_packs_but_never_past_its_deadline() {
        let much_unsaved = Holdings {
            all: 4 * GB,
            unsaved: 2 * GB,
            retired: 2 * GB,
        };
        assert!(!schedule().commit_is_due(seconds(129), much_unsaved));
        assert!(schedule().commit_is_due(seconds(130), much_unsaved));
        assert!(Schedule::new(&Options::default()).commit_is_due(seconds(1), much_unsaved));

        let nothing_unsaved = Holdings::default();
        assert!(!schedule().commit_is_due(seconds(104), nothing_unsaved));
        assert!(schedule().commit_is_due(seconds(105), nothing_unsaved));
        let much_retired = Holdings {
            unsaved: 0,
            ..much_unsaved
        };
        assert!(schedule().commit_is_due(seconds(101), much_retired));
    }
}
