//! The binary, run as its users run it.

mod boards;
mod cluster;
mod faults;
mod group;
mod long_runs;
mod run;
