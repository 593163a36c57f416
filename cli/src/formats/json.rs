//! Writes and reads the JSON export, which holds a whole summary and the figures that follow from
//! it.
//!
//! Users keep these files, so the names and the order of the structs' fields are a stored format.

use super::reproduce::{self, NamedEdge};
use super::{facts, words};
use anyhow::{Result, anyhow, bail, ensure};
use puzgraph_engine::puzzle::{Board, Metric, Puzzle};
use puzgraph_engine::{Check, Checks, Depth, Provenance, Summary};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::to_raw_value;

const FORMAT: &str = "puzgraph-summary";
const FORMAT_VERSION: u32 = 1;

/// The fields that every version of the export has.
#[derive(Deserialize)]
struct Header {
    format: String,
    format_version: u32,
}

/// The whole file.
#[derive(Serialize, Deserialize)]
struct Export {
    format: String,
    format_version: u32,
    title: String,
    complete: bool,
    /// The deepest layer. Like `mean` and `widest`, it is null until a layer has been committed.
    depth: Option<Depth>,
    /// Like `farthest_count`, this is null until the run is complete.
    radius: Option<Depth>,
    /// This is a decimal string, since many readers of JSON round a number past 2^53.
    total: String,
    mean: Option<f64>,
    #[serde(serialize_with = "on_one_line")]
    widest: Option<Layer>,
    farthest_count: Option<u64>,
    #[serde(serialize_with = "on_one_line")]
    counts: Vec<u64>,
    provenance: ExportedProvenance,
    #[serde(serialize_with = "one_item_a_line")]
    farthest: Vec<Board>,
    #[serde(serialize_with = "one_item_a_line")]
    by_blank: Vec<Vec<u64>>,
}

#[derive(Serialize, Deserialize)]
struct Layer {
    depth: Depth,
    count: u64,
}

/// The engine's [`Provenance`], together with the puzzle, readable times and the checks.
#[derive(Serialize, Deserialize)]
struct ExportedProvenance {
    #[serde(serialize_with = "on_one_line")]
    puzzle: Option<Puzzle>,
    goal: Option<String>,
    metric: Option<Metric>,
    /// This and `edges` follow from the other fields, so they are not read back.
    #[serde(skip_deserializing)]
    command: Option<String>,
    #[serde(skip_deserializing, serialize_with = "on_one_line")]
    edges: Option<Vec<NamedEdge>>,
    started: String,
    committed: String,
    #[serde(flatten)]
    run: Provenance,
    checks: ExportedChecks,
}

/// The engine's [`Checks`], together with the outcome of the comparison with published counts.
#[derive(Serialize, Deserialize)]
struct ExportedChecks {
    published: Check,
    #[serde(flatten)]
    checks: Checks,
}

pub fn render(summary: &Summary) -> Result<String> {
    Ok(serde_json::to_string_pretty(&Export::new(summary))? + "\n")
}

/// Returns the summary in a JSON export.
pub fn read(bytes: &[u8]) -> Result<Summary> {
    // Some editors put a byte order mark at the start of a file that they save.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let version = match serde_json::from_slice::<Header>(bytes) {
        Ok(header) if header.format == FORMAT => header.format_version,
        _ => bail!(
            "this is not a whole JSON export; give a run's directory, or a file written with \
             --format json"
        ),
    };
    ensure!(
        version == FORMAT_VERSION,
        "the export has format version {version}; read it with a newer puzgraph"
    );
    let export = parse_and_check(bytes)
        .map_err(|cause| anyhow!("the export was changed ({cause}); export the run again"))?;
    Ok(export.into_summary())
}

fn parse_and_check(bytes: &[u8]) -> Result<Export> {
    let export: Export = serde_json::from_slice(bytes)?;
    export.check_counts()?;
    export.check_farthest()?;
    Ok(export)
}

impl Export {
    fn new(summary: &Summary) -> Self {
        let has_layers = !summary.counts.is_empty();
        let (depth, count) = summary.widest();
        Self {
            format: FORMAT.into(),
            format_version: FORMAT_VERSION,
            title: summary.title.clone(),
            complete: summary.complete,
            depth: has_layers.then(|| summary.depth()),
            radius: summary.complete.then(|| summary.depth()),
            total: summary.total().to_string(),
            mean: has_layers.then(|| summary.mean()),
            widest: has_layers.then_some(Layer { depth, count }),
            farthest_count: summary.complete.then(|| facts::last_count(summary)),
            counts: summary.counts.clone(),
            provenance: ExportedProvenance::new(summary),
            farthest: summary.farthest.clone(),
            by_blank: summary.by_blank.clone(),
        }
    }

    /// Returns the number of the puzzle's cells, which is zero if the run searched no puzzle.
    fn cells(&self) -> usize {
        self.provenance.puzzle.as_ref().map_or(0, Puzzle::cells)
    }

    /// Checks that the counts agree with the total and with the counts by the blank's cell.
    fn check_counts(&self) -> Result<()> {
        if self.counts.contains(&0) || (self.complete && self.counts.is_empty()) {
            bail!("a layer is empty");
        }
        ensure!(
            checked_sum(&self.counts).is_some_and(|sum| sum.to_string() == self.total),
            "the counts do not add up to the total"
        );
        ensure!(
            self.by_blank.is_empty() || self.by_blank_adds_up(),
            "the counts by the blank's cell do not add up to the counts"
        );
        Ok(())
    }

    fn by_blank_adds_up(&self) -> bool {
        if self.by_blank.len() != self.counts.len() {
            return false;
        }
        let mut layers = self.by_blank.iter().zip(&self.counts);
        layers.all(|(by_cell, &count)| {
            by_cell.len() == self.cells() && checked_sum(by_cell) == Some(count)
        })
    }

    /// Checks what the formats assume of the farthest boards when they draw them.
    fn check_farthest(&self) -> Result<()> {
        let sides = self.provenance.puzzle.as_ref().map_or(1, Puzzle::sides);
        for board in &self.farthest {
            let turns_fit = board.turns().iter().all(|&turn| turn < sides);
            ensure!(
                board.tiles().len() == self.cells() && turns_fit,
                "a farthest board does not fit the puzzle"
            );
        }
        ensure!(
            self.complete || self.farthest.is_empty(),
            "a partial run lists farthest boards"
        );
        Ok(())
    }

    fn into_summary(self) -> Summary {
        let mut summary = Summary::new(self.title, self.counts, self.complete);
        summary.puzzle = self.provenance.puzzle;
        summary.by_blank = self.by_blank;
        summary.farthest = self.farthest;
        summary.checks = self.provenance.checks.checks;
        summary.provenance = self.provenance.run;
        summary
    }
}

impl ExportedProvenance {
    fn new(summary: &Summary) -> Self {
        let puzzle = summary.puzzle.as_ref();
        let mut run = summary.provenance.clone();
        // Whole milliseconds read back exactly, so an export of an export is the same file.
        for seconds in [&mut run.wall_seconds, &mut run.cpu_seconds] {
            *seconds = (*seconds * 1000.0).round() / 1000.0;
        }
        let published = match summary.checks.published_through {
            Some(_) => Check::Passed,
            None if summary.counts.is_empty() => Check::Pending,
            None => Check::NoReference,
        };
        Self {
            puzzle: puzzle.cloned(),
            goal: puzzle.map(|puzzle| words::board(puzzle, &puzzle.goal())),
            metric: puzzle.map(Puzzle::metric),
            command: reproduce::command(summary),
            edges: reproduce::edges(summary),
            started: words::timestamp(run.started_unix),
            committed: words::timestamp(run.committed_unix),
            run,
            checks: ExportedChecks {
                published,
                checks: summary.checks.clone(),
            },
        }
    }
}

/// Adds up `counts`, or returns `None` if the sum overflows.
fn checked_sum(counts: &[u64]) -> Option<u64> {
    let mut sum: u64 = 0;
    for &count in counts {
        sum = sum.checked_add(count)?;
    }
    Some(sum)
}

/// Writes a value on one line, where the pretty printer would give each number a line of its own.
fn on_one_line<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    let line = to_raw_value(value).map_err(serde::ser::Error::custom)?;
    line.serialize(serializer)
}

/// Writes a list with each of its items on one line.
fn one_item_a_line<S: Serializer>(
    items: &[impl Serialize],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut lines = Vec::new();
    for item in items {
        lines.push(to_raw_value(item).map_err(serde::ser::Error::custom)?);
    }
    lines.serialize(serializer)
}
