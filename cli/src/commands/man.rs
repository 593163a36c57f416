//! `puzgraph man`: manual pages, made from the same text as `--help`.

use crate::Cli;
use crate::exit::Exit;
use anyhow::{Context, Result};
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Print the manual page, or write one page for each command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph man run | man -l -
  puzgraph man --dir ~/.local/share/man/man1")]
pub struct Args {
    /// The command whose page is printed [default: the overview]
    #[arg(conflicts_with = "dir")]
    command: Option<String>,
    /// Write puzgraph.1, puzgraph-run.1 and so on into this directory
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    if let Some(name) = args.command {
        let found = command.find_subcommand(&name).cloned();
        command = found.with_context(|| {
            format!("there is no command {name:?}; `puzgraph --help` lists them")
        })?;
    }
    match args.dir {
        None => io::stdout().write_all(&page(&command)?)?,
        Some(dir) => fs::create_dir_all(&dir)
            .and_then(|()| write_pages(&command, &dir))
            .with_context(|| {
                format!(
                    "cannot write into --dir {}; name a writable directory",
                    dir.display()
                )
            })?,
    }
    Ok(Exit::Done)
}

fn write_pages(command: &Command, dir: &Path) -> io::Result<()> {
    fs::write(
        dir.join(Man::new(command.clone()).get_filename()),
        page(command)?,
    )?;
    command
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .try_for_each(|command| write_pages(command, dir))
}

/// The closing text of `--help` is laid out here, since the generator would run its lines together.
fn page(command: &Command) -> io::Result<Vec<u8>> {
    let mut page = Vec::new();
    let source = concat!("puzgraph ", env!("CARGO_PKG_VERSION"));
    Man::new(command.clone().after_help(None).after_long_help(None))
        .source(source)
        .render(&mut page)?;

    let closing = command
        .get_after_long_help()
        .or(command.get_after_help())
        .map(ToString::to_string);
    let mut roff = Roff::new();
    for paragraph in closing.unwrap_or_default().split_terminator("\n\n") {
        let (heading, body) = match paragraph.split_once(":\n") {
            Some((heading, body)) if !heading.contains('\n') => (heading, body),
            _ => ("Notes", paragraph),
        };
        roff.control("SH", [heading.to_uppercase().as_str()])
            .control("nf", []);
        for line in body.lines() {
            roff.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
        }
        roff.control("fi", []);
    }
    roff.to_writer(&mut page)?;
    Ok(page)
}
