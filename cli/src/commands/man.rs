//! `puzgraph man`: makes manual pages from the same text as `--help`.

use crate::Cli;
use crate::exit::Exit;
use anyhow::{Context, Result, bail};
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
        let Some(subcommand) = command.find_subcommand(&name) else {
            bail!("there is no command {name:?}; `puzgraph --help` lists them");
        };
        command = subcommand.clone();
    }
    match args.dir {
        None => io::stdout().write_all(&render_page(&command)?)?,
        Some(dir) => write_pages(&command, &dir).with_context(|| {
            format!(
                "cannot write into --dir {}; name a writable directory",
                dir.display()
            )
        })?,
    }
    Ok(Exit::Done)
}

/// Writes the pages of `command` and of its subcommands into `dir`.
fn write_pages(command: &Command, dir: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)?;
    let file_name = Man::new(command.clone()).get_filename();
    fs::write(dir.join(file_name), render_page(command)?)?;
    for subcommand in command.get_subcommands() {
        if !subcommand.is_hide_set() {
            write_pages(subcommand, dir)?;
        }
    }
    Ok(())
}

fn render_page(command: &Command) -> io::Result<Vec<u8>> {
    // The generator would run the lines of the text that ends `--help` together. That text is
    // therefore hidden from the generator and laid out here.
    let without_after_help = command.clone().after_help(None).after_long_help(None);
    let mut page = Vec::new();
    Man::new(without_after_help)
        .source(concat!("puzgraph ", env!("CARGO_PKG_VERSION")))
        .render(&mut page)?;
    let after_help = command.get_after_long_help().or(command.get_after_help());
    let after_help = after_help.map(ToString::to_string).unwrap_or_default();
    paragraphs_as_sections(&after_help).to_writer(&mut page)?;
    Ok(page)
}

/// Makes a section of each paragraph, and keeps its line breaks. A first line that ends in a colon
/// is the section's heading.
fn paragraphs_as_sections(text: &str) -> Roff {
    let mut roff = Roff::new();
    for paragraph in text.split_terminator("\n\n") {
        let (heading, body) = match paragraph.split_once(":\n") {
            Some((heading, body)) if !heading.contains('\n') => (heading, body),
            _ => ("Notes", paragraph),
        };
        // In roff, `SH` starts a section, and the lines between `nf` and `fi` are not refilled.
        roff.control("SH", [heading.to_uppercase().as_str()]);
        roff.control("nf", []);
        for line in body.lines() {
            roff.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
        }
        roff.control("fi", []);
    }
    roff
}
