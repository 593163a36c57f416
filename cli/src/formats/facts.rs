//! What a summary says besides its counts, worded once for every format.

use super::words::{self, counted, grouped};
use bytesize::ByteSize;
use puzgraph_engine::{Check, Summary};

/// A label and its value. The value may hold users' text.
pub type Fact = (&'static str, String);

/// What one state is called.
pub fn noun(summary: &Summary) -> &'static str {
    if summary.puzzle.is_some() {
        "board"
    } else {
        "state"
    }
}

/// Whether the counts cover everything, in ASCII.
pub fn extent(summary: &Summary) -> String {
    let (total, depth) = (counted(summary.total(), noun(summary)), summary.depth());
    match summary.complete {
        true => format!("complete: {total}, radius {depth}"),
        false if summary.counts.is_empty() => "partial: no layer has been committed yet".into(),
        false => format!("partial: {total} to depth {depth}; deeper layers have not been counted"),
    }
}

/// The size of the last layer.
pub fn last_count(summary: &Summary) -> u64 {
    summary.counts.last().copied().unwrap_or(0)
}

/// The mean, the widest layer and the last.
pub fn findings(summary: &Summary) -> Vec<Fact> {
    if summary.counts.is_empty() {
        return Vec::new();
    }
    let layer = |count, depth| format!("{} at depth {depth}", counted(count, noun(summary)));
    let (widest_depth, widest_count) = summary.widest();
    let (mean, widest) = (
        format!("{:.4}", summary.mean()),
        layer(widest_count, widest_depth),
    );
    if !summary.complete {
        return vec![("Mean depth so far", mean), ("Widest layer so far", widest)];
    }
    vec![
        ("Mean depth", mean),
        ("Widest layer", widest),
        ("Farthest", layer(last_count(summary), summary.depth())),
    ]
}

/// Which comparisons the counts have passed, and which could not be made.
pub fn checks(summary: &Summary) -> Vec<Fact> {
    let checks = &summary.checks;
    let source = checks
        .published_by
        .as_ref()
        .map(|by| format!(" ({by})"))
        .unwrap_or_default();
    let published = match checks.published_through {
        None if summary.counts.is_empty() => "nothing to compare yet".into(),
        None => "no reference table is known".into(),
        Some(depth) if depth < summary.depth() => {
            format!("agree to depth {depth}, where the table ends{source}")
        }
        Some(_) => format!("agree at every depth{source}"),
    };
    let outcome = |check, passed: &str| match check {
        Check::Passed => passed.to_owned(),
        Check::Pending => "not checked until the run is complete".into(),
        Check::NoReference => "no reference value is known".into(),
    };
    let mut facts = vec![
        ("Published counts", published),
        (
            "Total",
            outcome(checks.total, "equals the number of reachable states"),
        ),
    ];
    if summary.puzzle.is_some() {
        facts.push((
            "Totals by the blank's cell",
            outcome(checks.blank_totals, "each equals the group's order"),
        ));
    }
    facts
}

/// What was searched, where, when and at what cost.
pub fn provenance(summary: &Summary) -> Vec<Fact> {
    let made = &summary.provenance;
    let mut facts = Vec::new();
    if let Some(puzzle) = &summary.puzzle {
        facts.extend([
            ("Puzzle", puzzle.shape().to_string()),
            ("Goal", words::board(puzzle, &puzzle.goal())),
            ("Metric", puzzle.metric().to_string()),
        ]);
    }
    let engine = [
        Some(made.engine.clone()),
        made.kernel
            .as_ref()
            .map(|kernel| format!("{kernel} kernel")),
        made.symmetry.then(|| "with symmetry".into()),
        Some(counted(made.threads as u64, "thread")),
        (made.ranks > 1).then(|| format!("on each of {} ranks", made.ranks)),
    ];
    let time = format!(
        "{} wall, {} processor",
        words::duration(made.wall_seconds),
        words::duration(made.cpu_seconds)
    );
    facts.extend([
        ("Program", format!("puzgraph {}", made.version)),
        (
            "Engine",
            engine.into_iter().flatten().collect::<Vec<_>>().join(", "),
        ),
        ("Machine", made.machine.clone()),
        ("Started", words::time(made.started_unix)),
        ("Last commit", words::time(made.committed_unix)),
        ("Time", time),
        ("Resumes", grouped(made.resumes.into())),
        (
            "Peak disk",
            ByteSize(made.peak_disk_bytes).display().si().to_string(),
        ),
    ]);
    facts
}

/// The first `limit` farthest boards as text, and a line that tells of the rest if there are any.
pub fn farthest(summary: &Summary, limit: usize) -> (Vec<String>, Option<String>) {
    let Some(puzzle) = &summary.puzzle else {
        return Default::default();
    };
    let boards: Vec<String> = summary
        .farthest
        .iter()
        .take(limit)
        .map(|board| words::board(puzzle, board))
        .collect();
    (boards, more_farthest(summary, limit))
}

/// Tells of the farthest boards that a list of `limit` leaves out.
pub fn more_farthest(summary: &Summary, limit: usize) -> Option<String> {
    let kept = summary.farthest.len();
    let more = last_count(summary).saturating_sub(limit.min(kept) as u64);
    (kept > 0 && more > 0).then(|| {
        format!(
            "and {} more; the JSON export lists {}",
            grouped(more),
            grouped(kept as u64)
        )
    })
}
