//! The `puzgraph` command line.

mod boards;
mod cluster_args;
mod commands;
mod exit;
mod formats;
mod puzzle_args;
mod remedies;
mod reporter;
mod rows;
mod search_args;
mod searching;
mod signals;
#[cfg(test)]
mod tests;
mod units;

use clap::Parser;
use std::process::ExitCode;

/// Count, solve and publish sliding-tile puzzles.
#[derive(Parser)]
#[command(name = "puzgraph", version)]
#[command(after_help = "Examples:
  puzgraph run 3x4
  puzgraph solve '8 6 7/2 5 4/3 0 1'
  puzgraph run --help

Exit codes:
  0   done
  1   the answer is no
  2   bad arguments or input
  3   damaged data, or a count that contradicts a check
  74  another failure to read or write
  75  stopped, and resumable")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    Cli::parse()
        .command
        .run()
        .unwrap_or_else(|error| exit::report(&error))
        .into()
}
