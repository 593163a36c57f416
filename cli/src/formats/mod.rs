//! A run's summary, written for people, programs and papers.

mod facts;
mod html;
mod json;
mod markdown;
mod svg;
mod table;
pub mod words;

pub use json::read;
pub use svg::Scale;

use crate::exit;
use anyhow::{Result, bail};
use puzgraph_engine::Summary;
use puzgraph_engine::table::Table;
use std::io::Write;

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

/// What only some formats heed.
#[derive(Default)]
pub struct Options {
    /// Whether a person sees the output, so that a table has bars.
    pub terminal: bool,
    /// The scale of a histogram.
    pub scale: Scale,
    /// The distances from which a report replays a solution.
    pub table: Option<Table>,
}

/// Writes `summary` to `out`, which is shown to a person if `terminal` is set.
pub fn write(format: Format, summary: &Summary, out: &mut dyn Write, terminal: bool) -> Result<()> {
    let text = render(
        format,
        std::slice::from_ref(summary),
        Options {
            terminal,
            ..Options::default()
        },
    )?;
    out.write_all(text.as_bytes())?;
    Ok(out.flush()?)
}

/// The text of `runs` in a format. Only SVG holds several.
pub fn render(format: Format, runs: &[Summary], options: Options) -> Result<String> {
    let Options {
        terminal,
        scale,
        table,
    } = options;
    Ok(match (format, runs) {
        (Format::Table, [run]) => table::render(run, terminal)?,
        (Format::Bfile, [run]) => bfile(run),
        (Format::Csv, [run]) => csv(run),
        (Format::Json, [run]) => json::render(run)?,
        (Format::Markdown, [run]) => markdown::render(run)?,
        (Format::Html, [run]) => html::render(run, scale, table)?,
        (Format::Svg, _) => svg::Figure::new(scale).draw(runs)?,
        _ => bail!(
            "{} runs were given, and only a histogram holds several; give one, or --format svg",
            runs.len()
        ),
    })
}

/// One line of a table of counts.
struct Row {
    depth: usize,
    count: u64,
    /// The states at this depth or nearer.
    cumulative: u64,
}

fn rows(summary: &Summary) -> impl Iterator<Item = Row> {
    summary
        .counts
        .iter()
        .enumerate()
        .scan(0, |cumulative, (depth, &count)| {
            *cumulative += count;
            Some(Row {
                depth,
                count,
                cumulative: *cumulative,
            })
        })
}

/// A b-file is ASCII, so it carries no title: that may hold a vertex's name.
fn bfile(summary: &Summary) -> String {
    let comment = (!summary.complete).then(|| format!("# {}\n", facts::extent(summary)));
    comment
        .into_iter()
        .chain(rows(summary).map(|Row { depth, count, .. }| format!("{depth} {count}\n")))
        .collect()
}

/// CSV has no comments, so a partial run is marked on standard error.
fn csv(summary: &Summary) -> String {
    if !summary.complete {
        exit::note(format_args!("note: {}", facts::extent(summary)));
    }
    let lines = rows(summary).map(
        |Row {
             depth,
             count,
             cumulative,
         }| format!("{depth},{count},{cumulative}\n"),
    );
    String::from("depth,count,cumulative\n") + &lines.collect::<String>()
}
