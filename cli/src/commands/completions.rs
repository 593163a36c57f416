//! `puzgraph completions`: prints a completion script for a shell.

use crate::Cli;
use crate::exit::Exit;
use anyhow::Result;
use clap::CommandFactory;
use std::io::{self, Write};

/// Print a script that completes puzgraph's commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph completions bash > ~/.local/share/bash-completion/completions/puzgraph
  puzgraph completions fish > ~/.config/fish/completions/puzgraph.fish")]
pub struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<Exit> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "puzgraph", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Done)
}
