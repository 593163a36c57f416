//! A run's summary, written for people, programs and papers.

mod facts;
mod json;
mod markdown;
mod table;
mod words;

use crate::exit;
use anyhow::Result;
use puzgraph_engine::Summary;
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

/// Writes `summary` to `out`, which is shown to a person if `terminal` is set.
pub fn write(format: Format, summary: &Summary, out: &mut dyn Write, terminal: bool) -> Result<()> {
    let mut out = io::BufWriter::new(out);
    match format {
        Format::Table => table::write(summary, &mut out, terminal)?,
        Format::Bfile => write_bfile(summary, &mut out)?,
        Format::Csv => write_csv(summary, &mut out)?,
        Format::Json => json::write(summary, &mut out)?,
        Format::Markdown => markdown::write(summary, &mut out)?,
        Format::Svg | Format::Html => anyhow::bail!("this format is not available; choose a text format"),
    }
    Ok(out.flush()?)
}

/// One line of a table of counts.
struct Row {
    depth: usize,
    count: u64,
    /// The states at this depth or nearer.
    cumulative: u64,
}

fn rows(summary: &Summary) -> impl Iterator<Item = Row> {
    summary.counts.iter().enumerate().scan(0, |cumulative, (depth, &count)| {
        *cumulative += count;
        Some(Row { depth, count, cumulative: *cumulative })
    })
}

/// A b-file is ASCII, so it carries no title: that may hold a vertex's name.
fn write_bfile(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    if !summary.complete {
        writeln!(out, "# {}", facts::extent(summary))?;
    }
    rows(summary).try_for_each(|Row { depth, count, .. }| writeln!(out, "{depth} {count}"))
}

/// CSV has no comments, so a partial run is marked on standard error.
fn write_csv(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    if !summary.complete {
        exit::note(format_args!("note: {}", facts::extent(summary)));
    }
    writeln!(out, "depth,count,cumulative")?;
    rows(summary).try_for_each(|Row { depth, count, cumulative }| writeln!(out, "{depth},{count},{cumulative}"))
}
