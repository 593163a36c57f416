//! The memory that a solver may use for one piece of work.

use super::SolveError;
use crate::table::TableError;
use crate::{Error, address_space, machine};
use std::sync::LazyLock;

/// The memory that is set aside for the program, its stacks and its small tables.
const FIXED_BYTES: u64 = 12 << 20;

/// The memory for one search or one file.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    /// What the caller has allowed, or else the default.
    allowed: u64,
    /// Whether the caller has set `allowed`. The default gives way to work that needs more.
    is_set: bool,
    /// What the limits on address space leave.
    room: u64,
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
        }
    }

    /// The bytes that the work's own data may take.
    pub fn bytes(self) -> u64 {
        self.allowed.min(self.room).saturating_sub(FIXED_BYTES)
    }

    /// The setting that permits work whose data takes `bytes`.
    pub fn needed_for(bytes: u64) -> u64 {
        bytes + FIXED_BYTES
    }

    /// Whether work whose data takes at least `bytes` may go ahead.
    pub fn permits(self, bytes: u64) -> bool {
        let needed = Self::needed_for(bytes);
        needed <= self.room && (needed <= self.allowed || !self.is_set)
    }

    /// The error for a board of `at_least` moves, whose solving takes `bytes` of data.
    pub fn too_little(self, bytes: u64, at_least: usize) -> SolveError {
        let needed = Self::needed_for(bytes);
        if needed > self.room && (needed <= self.allowed || !self.is_set) {
            let message = format!(
                "the board needs at least {at_least} moves, and cannot be solved here: {}",
                address_space::shortage(needed - self.room)
            );
            return TableError::from(Error::Unsupported(message)).into();
        }
        SolveError::TooLittleMemory { needed, at_least }
    }
}
