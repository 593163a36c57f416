//! What a cluster needs of a network. MPI provides it in a real run, and channels do in the tests.

use crossbeam_channel::Receiver;
use std::convert::Infallible;
use std::time::Duration;

/// A signal that something has happened. The channel never carries a value, so `recv` blocks until
/// the sender is dropped, and returns at once ever after.
pub(crate) type Latch = Receiver<Infallible>;

/// A message as it comes off the network.
pub(crate) struct Received {
    /// The rank that sent it.
    pub from: usize,
    pub bytes: Vec<u8>,
}

/// Carries messages between numbered processes. The messages from one rank to another arrive in
/// the order in which they were sent.
pub(crate) trait Transport: Send + Sync {
    /// This process's number.
    fn rank(&self) -> usize;

    /// The number of processes.
    fn ranks(&self) -> usize;

    /// The number of processes that share this one's machine, itself included.
    fn ranks_on_host(&self) -> usize;

    /// Queues a message without waiting. The latch opens once the message's memory has been freed.
    fn send(&self, to: usize, bytes: Vec<u8>) -> Latch;

    /// Waits up to `timeout` for the next message.
    fn receive(&self, timeout: Duration) -> Option<Received>;

    /// Sends whatever is queued, and shuts down cleanly. Every other rank must call this too.
    fn finish(&self);

    /// Ends every rank at once.
    fn abort(&self);
}
