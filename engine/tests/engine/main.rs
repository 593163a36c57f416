//! The library, used as its users use it.

mod group;
mod naive;
mod notation;
