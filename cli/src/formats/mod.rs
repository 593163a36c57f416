//! Writes the summary of a run in each of the output formats.
//!
//! [`facts`] words what the formats say besides the counts, and [`words`] writes single values. The
//! b-file and CSV are written here, and every other format has a module of its own.

mod facts;
mod html;
mod json;
mod markdown;
pub mod rebuilt;
pub mod reproduce;
mod svg;
mod table;
pub mod words;

pub use json::read as read_json;
pub use svg::Scale;

use crate::exit;
use anyhow::{Result, bail};
use puzgraph_engine::Summary;
use puzgraph_engine::table::Table;
use std::io::{self, Write};

/// How a summary is written.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Aligned columns, with bars on a terminal
    #[default]
    Table,
    /// An OEIS b-file: "depth count" lines
    Bfile,
    /// The columns depth, count and cumulative
    Csv,
    /// Counts, farthest boards, checks and provenance
    Json,
    /// A page with the table and its provenance
    Markdown,
    /// A histogram
    Svg,
    /// A report in one file
    Html,
}

/// The settings that only some formats use.
#[derive(Default)]
pub struct Options {
    /// Whether the output goes to a terminal, where a table has bars.
    pub terminal: bool,
    /// The scale of a histogram.
    pub scale: Scale,
    /// The table of distances in which a report finds the solution that it replays.
    pub table: Option<Table>,
}

/// Writes `summary` to standard output. `terminal` says whether that is a terminal.
pub fn print(format: Format, summary: &Summary, terminal: bool) -> Result<()> {
    let options = Options {
        terminal,
        ..Options::default()
    };
    let text = render(format, std::slice::from_ref(summary), options)?;
    let mut out = io::stdout().lock();
    exit::allow_closed_pipe(out.write_all(text.as_bytes()))?;
    exit::allow_closed_pipe(out.flush())?;
    Ok(())
}

/// Returns the text of `runs` in a format. Only SVG can hold more than one run.
pub fn render(format: Format, runs: &[Summary], options: Options) -> Result<String> {
    let text = match (format, runs) {
        (Format::Table, [run]) => table::render(run, options.terminal)?,
        (Format::Bfile, [run]) => bfile(run),
        (Format::Csv, [run]) => csv(run),
        (Format::Json, [run]) => json::render(run)?,
        (Format::Markdown, [run]) => markdown::render(run)?,
        (Format::Html, [run]) => html::render(run, options.scale, options.table)?,
        (Format::Svg, _) => svg::Figure::new(options.scale).draw(runs)?,
        _ => bail!(
            "{} runs were given, and only a histogram holds several; give one, or --format svg",
            runs.len()
        ),
    };
    Ok(text)
}

/// One line of a table of counts.
struct Row {
    depth: usize,
    count: u64,
    /// The states at this depth or nearer.
    cumulative: u64,
}

fn rows(summary: &Summary) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut cumulative = 0;
    for (depth, &count) in summary.counts.iter().enumerate() {
        cumulative += count;
        rows.push(Row {
            depth,
            count,
            cumulative,
        });
    }
    rows
}

/// Writes a b-file for the OEIS. It must be ASCII, so it has no title, which may name a vertex.
fn bfile(summary: &Summary) -> String {
    let mut text = String::new();
    if !summary.complete {
        text += &format!("# {}\n", facts::extent(summary));
    }
    for row in rows(summary) {
        text += &format!("{} {}\n", row.depth, row.count);
    }
    text
}

/// Writes CSV. That has no comments, so a partial run is marked by a note on standard error.
fn csv(summary: &Summary) -> String {
    if !summary.complete {
        exit::note(format_args!("note: {}", facts::extent(summary)));
    }
    let mut text = String::from("depth,count,cumulative\n");
    for row in rows(summary) {
        text += &format!("{},{},{}\n", row.depth, row.count, row.cumulative);
    }
    text
}
