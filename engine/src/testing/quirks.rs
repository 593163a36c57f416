//! The ways in which a test can tell the model file system to misbehave.

use std::io::ErrorKind;

/// How calls to the model fail.
///
/// A fault of the kind `Other` can strike any call. Any other kind stands for a full disk, and
/// strikes only the calls that need room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// One call fails.
    Once(ErrorKind),
    /// One call fails, and so do all later ones.
    Permanent(ErrorKind),
    /// One call panics, on a thread of the sweep.
    Panic,
}

impl Fault {
    /// Whether the fault can strike a call that the current thread is making.
    pub fn can_strike(self, needs_room: bool) -> bool {
        match self {
            Self::Once(kind) | Self::Permanent(kind) => needs_room || kind == ErrorKind::Other,
            Self::Panic => is_sweep_thread() && !std::thread::panicking(),
        }
    }
}

fn is_sweep_thread() -> bool {
    let thread = std::thread::current();
    let name = thread.name().unwrap_or_default();
    ["worker", "reader", "writer"]
        .iter()
        .any(|role| name.starts_with(role))
}

/// The syncs that a run makes, by what each one makes durable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncKind {
    PackBytes,
    PackNames,
    /// The bytes of the copy of the manifest that has this index in `COPIES`.
    ManifestBytes(usize),
    ManifestNames,
    DirectoryNames,
}

/// How the model departs from a sound disk.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quirks {
    /// A fault, and how many of the calls that it could strike succeed before it does.
    pub fault: Option<(Fault, usize)>,
    /// A sync that does nothing.
    pub skipped_sync: Option<SyncKind>,
    /// Whether reads and writes move only a few bytes at a time, and are sometimes interrupted.
    pub short_transfers: bool,
    /// Whether the file system has no locks, like some network ones.
    pub no_locks: bool,
    /// The size of each disk in bytes. Every directory directly under the root is a disk.
    pub capacity: Option<u64>,
    /// The bytes that may be stored on each disk, although it reports more free space. Once they
    /// are used up, not even an empty file can be made.
    pub quota: Option<u64>,
    /// A sector that cannot be read: the checksum of its file's bytes, and its offset there.
    pub unreadable: Option<(u64, u64)>,
}
