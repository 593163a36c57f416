//! The `puzgraph` command line.

mod commands;
mod exit;
#[allow(dead_code)]
mod formats;
mod puzzle_args;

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
