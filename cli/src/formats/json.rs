//! The JSON export: everything in a summary, and the figures that follow from it.

use super::{facts, words};
use puzgraph_engine::puzzle::{Board, Metric, Puzzle};
use puzgraph_engine::{Checks, Depth, Provenance, Summary};
use serde::{Serialize, Serializer};
use serde_json::value::to_raw_value;
use std::io::{self, Write};

const FORMAT: &str = "puzgraph-summary";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Export<'a> {
    format: &'static str,
    format_version: u32,
    title: &'a str,
    complete: bool,
    depth: Depth,
    radius: Option<Depth>,
    /// A decimal string, since it can pass 2^53.
    total: String,
    mean: f64,
    #[serde(serialize_with = "one_line")]
    widest: Layer,
    farthest_count: Option<u64>,
    #[serde(serialize_with = "one_line")]
    counts: &'a [u64],
    provenance: Origin<'a>,
    #[serde(serialize_with = "line_each")]
    farthest: &'a [Board],
    #[serde(serialize_with = "line_each")]
    by_blank: &'a [Vec<u64>],
}

#[derive(Serialize)]
struct Layer {
    depth: Depth,
    count: u64,
}

#[derive(Serialize)]
struct Origin<'a> {
    #[serde(serialize_with = "one_line")]
    puzzle: Option<&'a Puzzle>,
    goal: Option<String>,
    metric: Option<Metric>,
    started: String,
    committed: String,
    #[serde(flatten)]
    run: Provenance,
    checks: Verdicts<'a>,
}

#[derive(Serialize)]
struct Verdicts<'a> {
    published: puzgraph_engine::Check,
    #[serde(flatten)]
    checks: &'a Checks,
}

pub fn write(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    use puzgraph_engine::Check::{NoReference, Passed};
    let puzzle = summary.puzzle.as_ref();
    let (depth, count) = summary.widest();
    let mut run = summary.provenance.clone();
    // Whole milliseconds read back exactly, so an export of an export is the same file.
    for seconds in [&mut run.wall_seconds, &mut run.cpu_seconds] {
        *seconds = (*seconds * 1000.0).round() / 1000.0;
    }
    let published = if summary.checks.published_through.is_some() { Passed } else { NoReference };
    let export = Export {
        format: FORMAT,
        format_version: FORMAT_VERSION,
        title: &summary.title,
        complete: summary.complete,
        depth: summary.depth(),
        radius: summary.complete.then(|| summary.depth()),
        total: summary.total().to_string(),
        mean: summary.mean(),
        widest: Layer { depth, count },
        farthest_count: summary.complete.then(|| facts::last_count(summary)),
        counts: &summary.counts,
        provenance: Origin {
            puzzle,
            goal: puzzle.map(|puzzle| words::board(puzzle, &puzzle.goal())),
            metric: puzzle.map(Puzzle::metric),
            started: words::time(run.started_unix),
            committed: words::time(run.committed_unix),
            run,
            checks: Verdicts { published, checks: &summary.checks },
        },
        farthest: &summary.farthest,
        by_blank: &summary.by_blank,
    };
    writeln!(out, "{}", serde_json::to_string_pretty(&export)?)
}

fn one_line<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    to_raw_value(value).map_err(serde::ser::Error::custom)?.serialize(serializer)
}

fn line_each<S: Serializer>(values: &[impl Serialize], serializer: S) -> Result<S::Ok, S::Error> {
    let lines: Result<Vec<_>, _> = values.iter().map(to_raw_value).collect();
    lines.map_err(serde::ser::Error::custom)?.serialize(serializer)
}
