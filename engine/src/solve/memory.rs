//! The memory that a solver may use for one piece of work.

use super::SolveError;
use crate::table::TableError;
use crate::{Error, address_space, machine};
use std::sync::LazyLock;

/// The memory that is set aside for the program, its stacks and its small tables.
const FIXED_BYTES: u64 = 12 << 20;
/// The stacks of a thread of a build, and of the one that reads or writes for it.
const STACKS_OF_BUILD_THREAD: u64 = 4 << 20;

/// The memory for one search or one file.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    /// What the caller has allowed, or else the default.
    allowed: u64,
    /// Whether the caller has set `allowed`. The default gives way to work that needs more.
    is_set: bool,
    /// What the limits on address space leave.
    room: u64,
    /// The part of `allowed` that is already in use. It is no part of `room`.
    held: u64,
    threads: usize,
}

impl Memory {
    /// The memory for work on `threads` threads, if the caller has allowed `setting` in all.
    pub fn new(setting: Option<u64>, threads: usize) -> Self {
        // Reading the machine's limits takes longer than solving an easy board.
        static DEFAULT: LazyLock<u64> = LazyLock::new(|| machine::memory(1) / 2);
        Self {
            allowed: setting.unwrap_or_else(|| *DEFAULT),
            is_set: setting.is_some(),
            room: address_space::room(threads),
            held: 0,
            threads,
        }
    }

    /// The bytes that the work's own data may take.
    pub fn bytes(self) -> u64 {
        let unused = self.allowed.saturating_sub(self.held);
        unused.min(self.room).saturating_sub(FIXED_BYTES)
    }

    /// What is left beside open files and their indexes, which already take `bytes`.
    pub fn beside(self, bytes: u64) -> Self {
        Self {
            held: bytes,
            ..self
        }
    }

    /// The bytes to ask for on behalf of a file's build, which needs a setting of `least`.
    pub fn for_build(self, least: u64) -> u64 {
        // Each step of a build asks for twice the address space that it fills. What an earlier
        // step has filled may stay reserved, as freed blocks, and so may its threads' stacks.
        let reserved = 3 * least + self.threads as u64 * STACKS_OF_BUILD_THREAD;
        let needed = if self.room < reserved {
            reserved
        } else {
            least
        };
        needed.saturating_sub(FIXED_BYTES)
    }

    /// The setting that permits work whose data takes `bytes`.
    pub fn needed_for(bytes: u64) -> u64 {
        bytes + FIXED_BYTES
    }

    /// Whether work whose data takes at least `bytes` may go ahead.
    pub fn permits(self, bytes: u64) -> bool {
        let needed = Self::needed_for(bytes);
        needed <= self.room && (self.held + needed <= self.allowed || !self.is_set)
    }

    /// The error for a board of `at_least` moves, whose solving takes `bytes` of data.
    pub fn too_little(self, bytes: u64, at_least: usize) -> SolveError {
        let needed = Self::needed_for(bytes);
        // If both limits are too low, the lower one is named, since that is where the work stops.
        if needed > self.room && (self.held + self.room < self.allowed || !self.is_set) {
            let message = format!(
                "the board needs at least {at_least} moves, and cannot be solved here: {}",
                address_space::shortage(needed - self.room)
            );
            return TableError::from(Error::Unsupported(message)).into();
        }
        SolveError::TooLittleMemory {
            needed: self.held + needed,
            at_least,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn memory(allowed_mib: u64, room_mib: u64) -> Memory {
        Memory {
            allowed: allowed_mib * MIB,
            is_set: true,
            room: room_mib * MIB,
            held: 0,
            threads: 1,
        }
    }

    #[test]
    fn the_lower_of_two_limits_is_named() {
        let message = |memory: Memory| memory.too_little(500 * MIB, 0).to_string();
        assert!(message(memory(100, 200)).contains("allow 512MiB"));
        assert!(message(memory(200, 100)).contains("address space"));
    }

    #[test]
    fn open_files_count_against_the_setting_but_not_twice_against_the_room() {
        assert_eq!(memory(100, 200).beside(30 * MIB).bytes(), 58 * MIB);
        assert_eq!(memory(200, 100).beside(30 * MIB).bytes(), 88 * MIB);
    }
}
