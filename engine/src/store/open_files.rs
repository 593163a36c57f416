//! A limit on the number of files that are open at once.

use crossbeam_channel::{Receiver, Sender};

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
