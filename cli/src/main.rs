//! The `puzgraph` command line.

mod boards;
mod cluster_args;
mod commands;
mod exit;
mod formats;
mod puzzle_args;
mod reporter;
mod rows;
mod search_args;
mod searching;
mod signals;
mod units;

use clap::Parser;
use std::process::ExitCode;

/// Count, solve and publish sliding-tile puzzles.
#[derive(Parser)]
#[command(name = "puzgraph", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    Cli::parse().command.run().unwrap_or_else(|error| exit::report(&error)).into()
}
