//! Tests that run the program as its users do, and look at its output, its exit code and its files.

mod board_input;
mod boards;
mod cayley;
mod cluster;
mod compare;
mod databases;
mod export;
mod faults;
mod formats;
mod group;
mod guards;
mod layers;
mod long_runs;
mod manual;
mod memory;
mod output;
mod patterns;
mod remedies;
mod report;
mod reproduce;
mod run;
mod support;
mod terminal;
mod verify_export;
