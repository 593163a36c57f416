//! Writes the summary of a run in each of the output formats.
//!
//! [`facts`] words what the formats say besides the counts, and [`words`] writes single values. The
//! b-file and CSV are written here, and every other format has a module of its own.

pub mod facts;
mod html;
mod json;
mod markdown;
pub mod rebuilt;
pub mod reproduce;
mod svg;
mod table;
pub mod words;

pub use facts::describe_mendings;
pub use html::Replay;
pub use json::{Flaw, read as read_json, read_strictly as read_json_strictly};
pub use svg::{Overlay, Scale};

use crate::exit;
use anyhow::{Result, bail, ensure};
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

/// The settings that only some formats use.
#[derive(Default)]
pub struct Options {
    /// Whether the output goes to a terminal, where a table has bars.
    pub terminal: bool,
    /// Whether standard error gets nothing but warnings.
    pub quiet: bool,
    /// The user's heading, which stands above the words that say what was searched.
    pub title: Option<String>,
    /// The scale of a histogram.
    pub scale: Scale,
    /// The counts that a histogram draws over those of the runs.
    pub overlays: Vec<Overlay>,
    /// How a report finds the solution that it replays.
    pub replay: Replay,
}

/// Writes `summary` to standard output. `terminal` says whether that is a terminal.
pub fn print(format: Format, summary: &Summary, terminal: bool) -> Result<()> {
    let options = Options {
        terminal,
        ..Options::default()
    };
    let text = render(format, std::slice::from_ref(summary), options)?;
    Ok(print_text(&text)?)
}

/// Writes `text` to standard output.
pub fn print_text(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    exit::allow_closed_pipe(out.write_all(text.as_bytes()))?;
    exit::allow_closed_pipe(out.flush())
}

/// Returns the text of `runs` in a format. Only SVG can hold more than one run.
pub fn render(format: Format, runs: &[Summary], options: Options) -> Result<String> {
    if let Some(overlay) = options.overlays.first() {
        let has_histogram = format == Format::Svg || (format == Format::Html && !runs.is_empty());
        ensure!(
            has_histogram,
            "{} holds only counts, which can only be drawn in a histogram; add --format svg, or \
             give a run's directory or its JSON export",
            overlay.name
        );
    }
    let title = options.title.as_deref();
    let text = match (format, runs) {
        (Format::Table, [run]) => table::render(run, title, options.terminal)?,
        (Format::Bfile, [run]) => bfile(run),
        (Format::Csv, [run]) => csv(run, options.quiet),
        (Format::Json, [run]) => json::render(run)?,
        (Format::Markdown, [run]) => markdown::render(run, title)?,
        (Format::Html, [run]) => html::render(run, options)?,
        (Format::Svg, _) => svg::Figure::new(options.scale, title, &options.overlays).draw(runs)?,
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
fn csv(summary: &Summary, quiet: bool) -> String {
    if !summary.complete && !quiet {
        exit::note(format_args!("note: {}", facts::extent(summary)));
    }
    let mut text = String::from("depth,count,cumulative\n");
    for row in rows(summary) {
        text += &format!("{},{},{}\n", row.depth, row.count, row.cumulative);
    }
    text
}
