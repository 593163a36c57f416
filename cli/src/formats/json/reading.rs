//! Reads a JSON export back. Anyone may have edited the file, so no check that it records is
//! believed: the engine makes them all again.

use super::{Export, FORMAT, FORMAT_VERSION};
use anyhow::{Result, bail, ensure};
use puzgraph_engine::puzzle::{Pattern, Puzzle};
use puzgraph_engine::{Check, Depth, Error, Position, Summary};
use serde::Deserialize;
use serde_json::{Value, json};
use std::fmt;

/// A mean may differ by this much from the true one, which allows for the rounding of its digits.
const MEAN_TOLERANCE: f64 = 1e-6;

/// What is wrong with a file that says it is an export.
#[derive(Debug)]
pub enum Flaw {
    /// It does not have the form in which an export is written.
    Changed(String),
    /// It has that form, but a check contradicts what it says.
    FailsCheck(String),
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed(cause) => {
                write!(f, "the export was changed ({cause}); export the run again")
            }
            Self::FailsCheck(cause) => write!(
                f,
                "the export fails a check: {cause}; do not rely on it, and verify its run"
            ),
        }
    }
}

impl std::error::Error for Flaw {}

/// The fields that every version of the export has.
#[derive(Deserialize)]
struct Header {
    format: String,
    format_version: u32,
}

/// Returns the summary in a JSON export, with its checks made again.
pub fn read(bytes: &[u8]) -> Result<Summary> {
    rechecked(parse(bytes)?.into_summary())
}

/// Like [`read`], but the figures that follow from the summary must be right too, and the export
/// must claim no check that cannot be made again.
pub fn read_strictly(bytes: &[u8]) -> Result<Summary> {
    let mut stated = parse(bytes)?;
    let stated_edges = stated.provenance.edges.take();
    let stated_figures = stated.figures();
    let stated_mean = stated.mean;
    let stated_checks = stated.passed_checks();
    let summary = rechecked(stated.into_summary())?;
    let right = Export::new(&summary);

    for ((field, stated), (_, right)) in stated_figures.iter().zip(right.figures()) {
        if *stated != right {
            bail!(wrong_figure(field, stated, &right));
        }
    }
    if stated_edges.is_some() && stated_edges != right.provenance.edges {
        let cause = "its `edges` are not those of the puzzle that was searched";
        bail!(Flaw::FailsCheck(cause.into()));
    }
    let mean_is_right = match (stated_mean, right.mean) {
        (Some(stated), Some(right)) => (stated - right).abs() <= MEAN_TOLERANCE,
        (stated, right) => stated == right,
    };
    if !mean_is_right {
        bail!(wrong_figure(
            "mean",
            &json!(stated_mean),
            &json!(right.mean)
        ));
    }
    // The export may claim less than passes today, since later releases know more published counts.
    for ((field, stated), (_, right)) in stated_checks.into_iter().zip(right.passed_checks()) {
        if stated > right {
            let cause = format!("its check `{field}` claims more than this release can confirm");
            bail!(Flaw::FailsCheck(cause));
        }
    }
    Ok(summary)
}

fn wrong_figure(field: &str, stated: &Value, right: &Value) -> Flaw {
    Flaw::FailsCheck(format!("its `{field}` is {stated}, but should be {right}"))
}

fn parse(bytes: &[u8]) -> Result<Export> {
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
    parse_and_check_form(bytes).map_err(|cause| Flaw::Changed(cause.to_string()).into())
}

fn parse_and_check_form(bytes: &[u8]) -> Result<Export> {
    let export: Export = serde_json::from_slice(bytes)?;
    let provenance = &export.provenance;
    ensure!(
        provenance.puzzle.is_none() || provenance.permutations.is_none(),
        "it has both a puzzle and generators"
    );
    let provenance = &export.provenance;
    let has_other_subject = provenance.puzzle.is_some() || provenance.permutations.is_some();
    ensure!(
        provenance.pattern.is_none() || !has_other_subject,
        "it names both a pattern and something else as what was searched"
    );
    export.check_counts()?;
    export.check_farthest()?;
    Ok(export)
}

fn rechecked(mut summary: Summary) -> Result<Summary> {
    match summary.recheck() {
        Ok(()) => Ok(summary),
        // The engine's own words would blame the machine that reads the file.
        Err(Error::Mismatch {
            what,
            expected,
            found,
        }) => bail!(Flaw::FailsCheck(format!(
            "{what} is {found}, but should be {expected}"
        ))),
        Err(error) => Err(error.into()),
    }
}

impl Export {
    /// The fields that follow exactly from the others, with their names.
    fn figures(&self) -> [(&'static str, Value); 6] {
        [
            ("depth", json!(self.depth)),
            ("radius", json!(self.radius)),
            ("widest", json!(self.widest)),
            ("farthest_count", json!(self.farthest_count)),
            ("goal", json!(self.provenance.goal)),
            ("metric", json!(self.provenance.metric)),
        ]
    }

    /// For each field of the checks, its name and how much it says has passed: a number of layers,
    /// or else 1 for a check that has passed and 0 for one that has not.
    fn passed_checks(&self) -> [(&'static str, usize); 6] {
        let exported = &self.provenance.checks;
        let checks = &exported.checks;
        let passed = |check| usize::from(check == Check::Passed);
        let layers_through = |depth: Option<Depth>| depth.map_or(0, |depth| depth.index() + 1);
        [
            ("published", passed(exported.published)),
            (
                "published_through",
                layers_through(checks.published_through),
            ),
            ("total", passed(checks.total)),
            ("blank_totals", passed(checks.blank_totals)),
            ("balanced_layers", checks.balanced_layers),
            ("balanced_through", layers_through(checks.balanced_through)),
        ]
    }

    /// Returns the number of the puzzle's cells, which is zero if the run searched no puzzle.
    fn cells(&self) -> usize {
        let of_pattern = self.provenance.pattern.as_ref().map(Pattern::puzzle);
        let puzzle = self.provenance.puzzle.as_ref().or(of_pattern);
        puzzle.map_or(0, Puzzle::cells)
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
        for board in self.farthest.iter().filter_map(Position::board) {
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
        summary.pattern = self.provenance.pattern;
        summary.permutations = self.provenance.permutations;
        summary.by_blank = self.by_blank;
        summary.edges = self.layer_edges;
        summary.set_farthest(self.farthest);
        summary.samples = self.samples;
        summary.checks = self.provenance.checks.checks;
        summary.provenance = self.provenance.run;
        summary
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
