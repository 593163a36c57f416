//! The `puzgraph` command line.
//!
//! Start reading at [`commands`], which has one module for each command. The `*_args` modules hold
//! options that several commands share, [`boards`] serves the commands about single boards, and
//! [`formats`] writes the counts of a run. Results go to standard output and all else to standard
//! error.
//!
//! The doc comments on clap's options and commands are the text of `--help` and of the manual
//! pages, so a change to one changes what the program prints.

mod boards;
mod cayley_args;
mod cluster_args;
mod commands;
mod counts_file;
mod exit;
mod fact_list;
mod formats;
mod out_of_memory;
mod output_args;
mod output_file;
mod pattern_args;
mod puzzle_args;
mod remedies;
mod reporter;
mod resume_hint;
mod saved_run;
mod search_args;
mod searching;
mod signals;
mod subject;
#[cfg(test)]
mod tests;
mod timer;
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
  74  another failure to read or write, or to get memory
  75  stopped; run, resume and table carry on from where they were")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    out_of_memory::watch();
    let exit = match Cli::parse().command.run() {
        Ok(exit) => exit,
        Err(error) => exit::report(&error),
    };
    exit.into()
}
