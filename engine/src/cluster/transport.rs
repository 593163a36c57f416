//! All that a cluster needs of a network.

use crossbeam_channel::Receiver;
use std::convert::Infallible;
use std::time::Duration;

/// Carries nothing, and disconnects when something is over.
pub(crate) type Latch = Receiver<Infallible>;

/// Carries letters between numbered processes. Those from one rank to another arrive in order.
pub(crate) trait Transport: Send + Sync {
    fn rank(&self) -> usize;
    fn ranks(&self) -> usize;
    /// Queues a letter without waiting. The latch opens once its bytes no longer take up memory here.
    fn send(&self, to: usize, letter: Vec<u8>) -> Latch;
    /// The next letter and its sender, if one comes in time.
    fn receive(&self, patience: Duration) -> Option<(usize, Vec<u8>)>;
    /// Sends what is queued and leaves in good order, as every other rank must too.
    fn finish(&self);
    /// Ends every rank at once.
    fn abort(&self);
}
