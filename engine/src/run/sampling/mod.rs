//! Gets states out of a layer: all of them, or a uniform sample.
//!
//! The states of a layer are numbered from 0, in an order that does not depend on how the layer is
//! cut into packs. `choice` chooses some of those numbers, and `selection` fetches the states that
//! have them. `kept` uses both for the few boards of each depth that a run keeps in its manifest.

mod choice;
mod kept;
mod selection;

pub(crate) use choice::Choice;
pub(crate) use kept::KeptSamples;
pub use kept::Sample;
pub(crate) use selection::Selector;
