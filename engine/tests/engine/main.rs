//! The library, used as its users use it.

mod board_text;
mod general;
mod group;
mod layering;
mod naive;
mod notation;
mod search;
mod solving;
mod space;
mod stats;
mod stored;
mod tables;
mod tours;
