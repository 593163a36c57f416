//! Writes the JSON export, which holds a whole summary and the figures that follow from it. The
//! module `reading` reads one back.
//!
//! Users keep these files, so the names and the order of the structs' fields are a stored format.

mod reading;

pub use reading::{Flaw, read, read_strictly};

use super::reproduce::{self, NamedEdge};
use super::{facts, words};
use anyhow::Result;
use puzgraph_engine::puzzle::{Metric, Pattern, Puzzle};
use puzgraph_engine::{
    Check, Checks, Depth, Edges, Permutations, Position, Provenance, Sample, Summary,
};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::to_raw_value;

const FORMAT: &str = "puzgraph-summary";
const FORMAT_VERSION: u32 = 1;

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
    farthest: Vec<Position>,
    #[serde(serialize_with = "one_item_a_line")]
    by_blank: Vec<Vec<u64>>,
    /// The first release wrote neither this nor `samples`.
    #[serde(default, serialize_with = "one_item_a_line")]
    layer_edges: Vec<Option<Edges>>,
    #[serde(default, serialize_with = "one_item_a_line")]
    samples: Vec<Sample>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Layer {
    depth: Depth,
    count: u64,
}

/// The engine's [`Provenance`], together with the puzzle, readable times and the checks.
#[derive(Serialize, Deserialize)]
struct ExportedProvenance {
    #[serde(serialize_with = "on_one_line")]
    puzzle: Option<Puzzle>,
    /// Only the export of a pattern space has this. Its `puzzle` is null, so that no reader takes its
    /// counts for those of the whole puzzle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(serialize_with = "on_one_line")]
    pattern: Option<Pattern>,
    /// Only the export of a Cayley graph has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(serialize_with = "with_generators")]
    permutations: Option<Permutations>,
    goal: Option<String>,
    metric: Option<Metric>,
    /// This follows from the other fields, so it is not read back.
    #[serde(skip_deserializing)]
    command: Option<String>,
    /// These follow from the puzzle, and are read only to be checked. The first release wrote none.
    #[serde(default, serialize_with = "on_one_line")]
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
            farthest: summary.farthest_positions(),
            by_blank: summary.by_blank.clone(),
            layer_edges: summary.edges.clone(),
            samples: summary.samples.clone(),
        }
    }
}

impl ExportedProvenance {
    fn new(summary: &Summary) -> Self {
        let puzzle = summary.puzzle_of_boards();
        let mut run = summary.provenance.clone();
        // Whole milliseconds read back exactly, so an export of an export is the same file.
        for seconds in [&mut run.wall_seconds, &mut run.cpu_seconds] {
            *seconds = words::round_to_milliseconds(*seconds);
        }
        let published = match summary.checks.published_through {
            Some(_) => Check::Passed,
            None if summary.counts.is_empty() => Check::Pending,
            None => Check::NoReference,
        };
        Self {
            puzzle: summary.puzzle.clone(),
            pattern: summary.pattern.clone(),
            permutations: summary.permutations.clone(),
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

/// Writes a value on one line, where the pretty printer would give each number a line of its own.
fn on_one_line<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    let line = to_raw_value(value).map_err(serde::ser::Error::custom)?;
    line.serialize(serializer)
}

/// Writes a Cayley graph on one line, with its moves under the name `generators`.
fn with_generators<S: Serializer>(
    space: &Option<Permutations>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let object = space.as_ref().map(|space| {
        serde_json::json!({
            "name": space.name(),
            "generators": space.moves(),
            "added_inverses": space.added_inverses().len(),
            "start": space.start(),
        })
    });
    on_one_line(&object, serializer)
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
