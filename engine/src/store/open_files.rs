//! Shares out the files that the process may have open at once, which `ulimit -n` limits.

use crossbeam_channel::{Receiver, Sender};
use rustix::process::{Resource, getrlimit};

/// The files that are left for the manifest, the locks, the output and a calling program.
const OTHER_FILES: u64 = 24;
/// No machine has the threads to use more files than this.
const MAX_FILES: u64 = 1 << 12;

/// The most packs that are open for reading at once.
pub(super) fn most_for_reading() -> usize {
    tenths_of_limit(6)
}

/// The most threads that write the packs of a sweep.
pub(crate) fn most_for_writing() -> usize {
    tenths_of_limit(3)
}

/// The most threads that write the packs of a commit.
pub(super) fn most_for_flushing() -> usize {
    tenths_of_limit(1)
}

fn tenths_of_limit(tenths: u64) -> usize {
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(MAX_FILES);
    let for_packs = limit.min(MAX_FILES).saturating_sub(OTHER_FILES);
    (for_packs * tenths / 10).max(1) as usize
}

/// A counting semaphore. It is a bounded channel that holds one message for each open file.
pub(super) struct OpenFileLimit {
    sender: Sender<()>,
    receiver: Receiver<()>,
}

/// The right to have one file open. It is given back when dropped, so that a thread which panics
/// does not leave the others waiting for ever.
pub(super) struct Permit<'a>(&'a OpenFileLimit);

impl OpenFileLimit {
    pub fn new(max_open_files: usize) -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(max_open_files);
        Self { sender, receiver }
    }

    /// Waits until one more file may be opened.
    pub fn acquire(&self) -> Permit<'_> {
        // Sending cannot fail, because `self` keeps the receiver alive.
        let _ = self.sender.send(());
        Permit(self)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        // This neither waits nor fails, because `acquire` put a message in the channel.
        let _ = self.0.receiver.recv();
    }
}
