//! Describes what a summary says besides its counts, so that every format says it in one way.

use super::rebuilt::describe_rebuilt;
use super::reproduce;
use super::words::{self, counted, grouped};
use crate::pattern_args::tile_list;
use crate::units;
use puzgraph_engine::{Check, Mendings, Permutations, Provenance, Summary};

/// A label and its value.
pub struct Fact {
    pub label: &'static str,
    /// This may hold users' text, so each format must escape it.
    pub value: String,
}

impl Fact {
    fn new(label: &'static str, value: impl ToString) -> Self {
        let value = value.to_string();
        Self { label, value }
    }
}

/// Returns what one state of this run is called.
pub fn state_noun(summary: &Summary) -> &'static str {
    if summary.puzzle.is_some() {
        "board"
    } else {
        "state"
    }
}

/// Says whether the run is complete or partial, and how much it has counted. The text is ASCII.
pub fn extent(summary: &Summary) -> String {
    let total = counted(summary.total(), state_noun(summary));
    let depth = summary.depth();
    if summary.complete {
        format!("complete: {total}, radius {depth}")
    } else if summary.counts.is_empty() {
        "partial: no layer has been committed yet".into()
    } else {
        format!("partial: {total} to depth {depth}; deeper layers have not been counted")
    }
}

/// Returns the number of states in the last layer.
pub fn last_count(summary: &Summary) -> u64 {
    summary.counts.last().copied().unwrap_or(0)
}

/// Gives the mean depth, the widest layer and, for a complete run, the last layer.
pub fn findings(summary: &Summary) -> Vec<Fact> {
    if summary.counts.is_empty() {
        return Vec::new();
    }
    let layer = |count, depth| format!("{} at depth {depth}", counted(count, state_noun(summary)));
    let mean = format!("{:.4}", summary.mean());
    let (widest_depth, widest_count) = summary.widest();
    let widest = layer(widest_count, widest_depth);
    if !summary.complete {
        return vec![
            Fact::new("Mean depth so far", mean),
            Fact::new("Widest layer so far", widest),
        ];
    }
    vec![
        Fact::new("Mean depth", mean),
        Fact::new("Widest layer", widest),
        Fact::new("Farthest", layer(last_count(summary), summary.depth())),
    ]
}

/// Says which comparisons the counts have passed, and which could not be made.
pub fn checks(summary: &Summary) -> Vec<Fact> {
    let checks = &summary.checks;
    let if_passed = match &summary.permutations {
        Some(space) if space.has_equal_items() => "equals the size of the start's orbit",
        Some(_) => "equals the group's order",
        None => "equals the number of reachable states",
    };
    let total = describe_check(checks.total, if_passed);
    let mut facts = vec![
        Fact::new("Published counts", describe_published_check(summary)),
        Fact::new("Total", total),
    ];
    if summary.puzzle.is_some() {
        let totals = describe_check(checks.blank_totals, "each equals the group's order");
        facts.push(Fact::new("Totals by the blank's cell", totals));
    }
    if summary.pattern.as_ref().is_some_and(|it| !it.is_additive()) {
        let passed = "each equals the number of ways in which the group places the tiles";
        let totals = describe_check(checks.blank_totals, passed);
        facts.push(Fact::new("Totals by the blank's cell", totals));
    }
    facts.push(Fact::new("Balance of edges", describe_balance(summary)));
    for rebuilt in &checks.rebuilt {
        facts.push(Fact::new("Built again", describe_rebuilt(rebuilt, summary)));
    }
    facts
}

/// Says in which layers the moves to the neighbouring layers were counted and found to balance.
fn describe_balance(summary: &Summary) -> String {
    let layers = summary.checks.balanced_layers;
    match summary.checks.balanced_through {
        None => "not checked in any layer".into(),
        Some(_) if layers == summary.counts.len() => "holds at every depth".into(),
        Some(depth) if layers == depth.index() + 1 => format!("holds to depth {depth}"),
        Some(depth) => format!(
            "holds in {}, the deepest at depth {depth}; the others were not checked",
            counted(layers as u64, "layer")
        ),
    }
}

fn describe_check(check: Check, if_passed: &'static str) -> &'static str {
    match check {
        Check::Passed => if_passed,
        Check::Pending => "not checked until the run is complete",
        Check::NoReference => "no reference value is known",
    }
}

fn describe_published_check(summary: &Summary) -> String {
    let credit = match &summary.checks.published_by {
        Some(publisher) => format!(" ({publisher})"),
        None => String::new(),
    };
    match summary.checks.published_through {
        None if summary.counts.is_empty() => "nothing to compare yet".into(),
        None => "no reference table is known".into(),
        Some(depth) if depth < summary.depth() => {
            format!("agree to depth {depth}, where the table ends{credit}")
        }
        Some(_) => format!("agree at every depth{credit}"),
    }
}

/// Says what was searched, where, when and at what cost.
pub fn provenance(summary: &Summary) -> Vec<Fact> {
    let provenance = &summary.provenance;
    let mut facts = Vec::new();
    if let Some(puzzle) = summary.puzzle_of_boards() {
        facts.extend([
            Fact::new("Puzzle", puzzle.shape()),
            Fact::new("Goal", words::board(puzzle, &puzzle.goal())),
            Fact::new("Metric", puzzle.metric()),
        ]);
    }
    if let Some(pattern) = &summary.pattern {
        let moves = if pattern.is_additive() {
            "additive: only their slides count as moves"
        } else {
            "every move counts"
        };
        let tiles = tile_list(pattern);
        facts.push(Fact::new("Pattern", format!("tiles {tiles}; {moves}")));
    }
    if let Some(space) = &summary.permutations {
        facts.extend(describe_permutations(space));
    }
    let time = format!(
        "{} wall, {} processor",
        words::seconds(provenance.wall_seconds),
        words::seconds(provenance.cpu_seconds)
    );
    facts.extend([
        Fact::new("Program", format!("puzgraph {}", provenance.version)),
        Fact::new("Engine", describe_engine(provenance)),
        Fact::new("Machine", &provenance.machine),
        Fact::new("Started", words::timestamp(provenance.started_unix)),
        Fact::new("Last commit", words::timestamp(provenance.committed_unix)),
        Fact::new("Time", time),
        Fact::new("Resumes", grouped(provenance.resumes.into())),
        Fact::new("Peak disk", units::size(provenance.peak_disk_bytes)),
        Fact::new("Faults mended", describe_mendings(provenance.mendings)),
    ]);
    if let Some(warning) = provenance.mendings.warning() {
        facts.push(Fact::new("Warning", warning));
    }
    facts
}

fn describe_permutations(space: &Permutations) -> Vec<Fact> {
    let in_cycles = |moves: &[Vec<u8>]| {
        let written = moves.iter().map(|it| Permutations::cycle_notation(it));
        written.collect::<Vec<_>>().join(", ")
    };
    let mut facts = vec![Fact::new("Generators", in_cycles(space.generators()))];
    if !space.added_inverses().is_empty() {
        facts.push(Fact::new(
            "Inverses added",
            in_cycles(space.added_inverses()),
        ));
    }
    facts.push(Fact::new("Start", words::spaced(space.start())));
    facts
}

/// Says how many faults of the machine a run has noticed and mended.
pub fn describe_mendings(mendings: Mendings) -> String {
    if mendings.total() == 0 {
        return "none".into();
    }
    format!(
        "{} in memory and {} on disk",
        grouped(mendings.memory),
        grouped(mendings.disk)
    )
}

fn describe_engine(provenance: &Provenance) -> String {
    let mut parts = vec![provenance.engine.clone()];
    if let Some(kernel) = &provenance.kernel {
        parts.push(format!("{kernel} kernel"));
    }
    if provenance.symmetry {
        parts.push("with symmetry".into());
    }
    parts.push(counted(provenance.threads as u64, "thread"));
    if provenance.ranks > 1 {
        parts.push(format!("on each of {} ranks", provenance.ranks));
    }
    parts.join(", ")
}

/// Writes out each edge of the run's graph, unless it has none. A twist is that of a slide in the
/// direction of the arrow.
pub fn edges(summary: &Summary) -> Option<Vec<String>> {
    let mut written = Vec::new();
    for edge in reproduce::edges(summary)? {
        written.push(match edge.twist {
            0 => format!("{} – {}", edge.from, edge.to),
            twist => format!("{} → {} (twist {twist})", edge.from, edge.to),
        });
    }
    (!written.is_empty()).then_some(written)
}

/// Says how a whole board stands for a state, if the run is of a pattern.
pub fn how_boards_stand_for_states(summary: &Summary) -> Option<String> {
    let pattern = summary.pattern.as_ref()?;
    let blank = if pattern.is_additive() {
        "the blank's region"
    } else {
        "the blank"
    };
    Some(format!(
        "only the tiles {} and {blank} make a state; the other tiles fill the board",
        tile_list(pattern)
    ))
}

/// Writes out the first `limit` farthest boards, or other states.
pub fn farthest_boards(summary: &Summary, limit: usize) -> Vec<String> {
    let positions = summary.farthest_positions();
    let shown = positions.iter().take(limit);
    shown.map(|it| words::position(summary, it)).collect()
}

/// Says how many farthest boards a list of at most `limit` leaves out, if it leaves out any. The
/// summary itself may hold only some of them.
pub fn farthest_not_shown(summary: &Summary, limit: usize) -> Option<String> {
    let stored = summary.farthest_positions().len();
    let not_shown = last_count(summary).saturating_sub(limit.min(stored) as u64);
    if stored == 0 || not_shown == 0 {
        return None;
    }
    Some(format!(
        "and {} more; the JSON export lists {}",
        grouped(not_shown),
        grouped(stored as u64)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use puzgraph_engine::Depth;

    #[test]
    fn the_balance_of_edges_is_claimed_only_for_the_layers_that_were_checked() {
        let mut summary = Summary::new("steps", vec![1, 2, 2, 1], true);
        for (layers, through, expected) in [
            (0, None, "not checked in any layer"),
            (4, Some(Depth(3)), "holds at every depth"),
            (3, Some(Depth(2)), "holds to depth 2"),
            (
                2,
                Some(Depth(3)),
                "holds in 2 layers, the deepest at depth 3;",
            ),
        ] {
            summary.checks.balanced_layers = layers;
            summary.checks.balanced_through = through;
            let text = describe_balance(&summary);
            assert!(text.starts_with(expected), "{text}");
        }
    }
}
