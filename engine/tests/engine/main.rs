//! The library, used as its users use it.

mod general;
mod group;
mod naive;
mod notation;
mod space;
