//! The binary, run as its users run it.

mod boards;
mod cluster;
mod export;
mod faults;
mod formats;
mod group;
mod long_runs;
mod manual;
mod remedies;
mod run;
