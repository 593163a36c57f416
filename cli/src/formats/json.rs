//! The JSON export: everything in a summary, and the figures that follow from it. It reads back without loss.

use super::{facts, words};
use anyhow::{Context, Result, ensure};
use puzgraph_engine::puzzle::{Board, Metric, Puzzle};
use puzgraph_engine::{Check, Checks, Depth, Provenance, Summary};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::to_raw_value;

const FORMAT: &str = "puzgraph-summary";
const FORMAT_VERSION: u32 = 1;

/// What every version of the export begins with.
#[derive(Deserialize)]
struct Header {
    format: String,
    format_version: u32,
}

#[derive(Serialize, Deserialize)]
struct Export {
    format: String,
    format_version: u32,
    title: String,
    complete: bool,
    /// This, the mean and the widest layer are null until a layer has been committed.
    depth: Option<Depth>,
    radius: Option<Depth>,
    /// A decimal string, since it can pass 2^53.
    total: String,
    mean: Option<f64>,
    #[serde(serialize_with = "one_line")]
    widest: Option<Layer>,
    farthest_count: Option<u64>,
    #[serde(serialize_with = "one_line")]
    counts: Vec<u64>,
    provenance: Origin,
    #[serde(serialize_with = "line_each")]
    farthest: Vec<Board>,
    #[serde(serialize_with = "line_each")]
    by_blank: Vec<Vec<u64>>,
}

#[derive(Serialize, Deserialize)]
struct Layer {
    depth: Depth,
    count: u64,
}

#[derive(Serialize, Deserialize)]
struct Origin {
    #[serde(serialize_with = "one_line")]
    puzzle: Option<Puzzle>,
    goal: Option<String>,
    metric: Option<Metric>,
    started: String,
    committed: String,
    #[serde(flatten)]
    run: Provenance,
    checks: Outcomes,
}

#[derive(Serialize, Deserialize)]
struct Outcomes {
    published: Check,
    #[serde(flatten)]
    checks: Checks,
}

pub fn render(summary: &Summary) -> Result<String> {
    let puzzle = summary.puzzle.as_ref();
    let (depth, count) = summary.widest();
    let begun = !summary.counts.is_empty();
    let mut run = summary.provenance.clone();
    // Whole milliseconds read back exactly, so an export of an export is the same file.
    for seconds in [&mut run.wall_seconds, &mut run.cpu_seconds] {
        *seconds = (*seconds * 1000.0).round() / 1000.0;
    }
    let published = match summary.checks.published_through {
        Some(_) => Check::Passed,
        None if begun => Check::NoReference,
        None => Check::Pending,
    };
    let export = Export {
        format: FORMAT.into(),
        format_version: FORMAT_VERSION,
        title: summary.title.clone(),
        complete: summary.complete,
        depth: begun.then(|| summary.depth()),
        radius: summary.complete.then(|| summary.depth()),
        total: summary.total().to_string(),
        mean: begun.then(|| summary.mean()),
        widest: begun.then_some(Layer { depth, count }),
        farthest_count: summary.complete.then(|| facts::last_count(summary)),
        counts: summary.counts.clone(),
        provenance: Origin {
            puzzle: puzzle.cloned(),
            goal: puzzle.map(|puzzle| words::board(puzzle, &puzzle.goal())),
            metric: puzzle.map(Puzzle::metric),
            started: words::time(run.started_unix),
            committed: words::time(run.committed_unix),
            run,
            checks: Outcomes {
                published,
                checks: summary.checks.clone(),
            },
        },
        farthest: summary.farthest.clone(),
        by_blank: summary.by_blank.clone(),
    };
    Ok(serde_json::to_string_pretty(&export)? + "\n")
}

/// The summary in a JSON export.
pub fn read(bytes: &[u8]) -> Result<Summary> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let header = serde_json::from_slice::<Header>(bytes)
        .ok()
        .filter(|header| header.format == FORMAT);
    let version = header
        .context("this is not a whole JSON export; give a run's directory, or a file written with --format json")?
        .format_version;
    ensure!(
        version == FORMAT_VERSION,
        "the export has format version {version}; read it with a newer puzgraph"
    );
    let summary = serde_json::from_slice::<Export>(bytes)
        .map_err(anyhow::Error::from)
        .and_then(Export::into_summary);
    summary
        .map_err(|cause| anyhow::anyhow!("the export was changed ({cause}); export the run again"))
}

impl Export {
    /// Checks all that the writers rely on, and that the counts still agree with what was derived from them.
    fn into_summary(self) -> Result<Summary> {
        let Self {
            title,
            complete,
            total,
            counts,
            provenance,
            farthest,
            by_blank,
            ..
        } = self;
        ensure!(
            !(counts.contains(&0) || complete && counts.is_empty()),
            "a layer is empty"
        );
        ensure!(
            sum(&counts).is_some_and(|sum| sum.to_string() == total),
            "the counts do not add up to the total"
        );
        let cells = provenance.puzzle.as_ref().map_or(0, Puzzle::cells);
        let splits = by_blank
            .iter()
            .map(|split| sum(split).filter(|_| split.len() == cells));
        ensure!(
            by_blank.is_empty() || splits.eq(counts.iter().copied().map(Some)),
            "the counts by the blank's cell do not add up to the counts"
        );
        let sides = provenance.puzzle.as_ref().map_or(1, Puzzle::sides);
        let fits = |board: &Board| {
            board.tiles().len() == cells && board.turns().iter().all(|&turn| turn < sides)
        };
        ensure!(
            farthest.iter().all(fits),
            "a farthest board does not fit the puzzle"
        );
        ensure!(
            complete || farthest.is_empty(),
            "a partial run lists farthest boards"
        );

        let mut summary = Summary::new(title, counts, complete);
        summary.puzzle = provenance.puzzle;
        summary.by_blank = by_blank;
        summary.farthest = farthest;
        summary.checks = provenance.checks.checks;
        summary.provenance = provenance.run;
        Ok(summary)
    }
}

fn sum(counts: &[u64]) -> Option<u64> {
    counts
        .iter()
        .try_fold(0u64, |sum, &count| sum.checked_add(count))
}

fn one_line<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    to_raw_value(value)
        .map_err(serde::ser::Error::custom)?
        .serialize(serializer)
}

fn line_each<S: Serializer>(values: &[impl Serialize], serializer: S) -> Result<S::Ok, S::Error> {
    let lines: Result<Vec<_>, _> = values.iter().map(to_raw_value).collect();
    lines
        .map_err(serde::ser::Error::custom)?
        .serialize(serializer)
}
