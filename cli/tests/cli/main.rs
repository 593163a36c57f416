//! The binary, run as its users run it.

mod boards;
mod group;
mod run;
