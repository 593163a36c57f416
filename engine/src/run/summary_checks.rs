//! Checks a whole summary, whether it comes from a run's manifest or from a file that anyone may
//! have edited.
//!
//! `checks` compares the counts with what is known of the puzzle. This file adds that the parts of
//! the summary must agree with each other.

use super::checks::{Counts, Expectations, require_equal};
use super::subject::Subject;
use crate::error::Result;
use crate::puzzle::{Position, Puzzle};
use crate::store::Tally;
use crate::{Checks, Depth, Rebuilt, Summary};
use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;

impl Summary {
    /// Makes every check again from the summary's numbers and boards, and replaces
    /// [`checks`](Summary::checks) with the outcome. [`Run::summary`](crate::Run::summary) has
    /// already done so. This is for a summary that was read from a file.
    ///
    /// [`Checks::rebuilt`] records work that cannot be redone from numbers, so it is kept.
    ///
    /// ```
    /// # use puzgraph_engine::{Error, Search, puzzle::Puzzle};
    /// let mut summary = Search::new(&Puzzle::tray(2, 3)?).run()?;
    /// summary.recheck()?;
    /// summary.counts.swap(3, 4);
    /// assert!(matches!(summary.recheck(), Err(Error::Mismatch { .. })));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn recheck(&mut self) -> Result<()> {
        let expectations = match Subject::of_summary(self) {
            Some(subject) => Expectations::of(&subject).without_tallied_moves(),
            None => Expectations::default(),
        };
        let mut layers = Vec::new();
        for (index, &states) in self.counts.iter().enumerate() {
            let by_blank = self.by_blank.get(index).cloned().unwrap_or_default();
            layers.push(Tally {
                states,
                by_blank,
                moves: 0,
            });
        }
        self.checks = expectations.check_summary(self, &layers, &self.checks.rebuilt)?;
        Ok(())
    }
}

impl Expectations {
    /// Makes every check of a summary, and lists those that passed. `layers` are its counts in the
    /// form that a manifest has. `rebuilt` is listed as far as the summary reaches.
    pub fn check_summary(
        &self,
        summary: &Summary,
        layers: &[Tally],
        rebuilt: &[Rebuilt],
    ) -> Result<Checks> {
        let edges = &summary.edges;
        check_ends(summary)?;
        if let Some(puzzle) = summary.puzzle_of_boards() {
            check_by_blank(puzzle, layers)?;
        }
        let mut checks = self.check(Counts { layers, edges }, summary.complete)?;
        check_boards(summary, layers)?;
        for record in rebuilt.iter().filter(|it| it.first.index() < layers.len()) {
            checks.rebuilt.push(Rebuilt {
                last: record.last.min(summary.depth()),
                ..record.clone()
            });
        }
        Ok(checks)
    }
}

fn require(what: impl Display, expected: u64, found: u64) -> Result<()> {
    require_equal(what, &expected.into(), found)
}

/// Checks that the search starts from one state, and that no move leads on from a last layer.
fn check_ends(summary: &Summary) -> Result<()> {
    if let Some(&first) = summary.counts.first() {
        require("the count at depth 0", 1, first)?;
    }
    let past_the_end = summary.edges.len().saturating_sub(summary.counts.len());
    require(
        "the number of layers that have edges but no count",
        0,
        past_the_end as u64,
    )?;
    if summary.complete
        && let Some(Some(edges)) = summary.edges.get(summary.depth().index())
    {
        require("the number of moves beyond the last layer", 0, edges.up)?;
    }
    Ok(())
}

fn check_by_blank(puzzle: &Puzzle, layers: &[Tally]) -> Result<()> {
    for (depth, layer) in layers.iter().enumerate() {
        let on_cells = layer.by_blank.iter().take(puzzle.cells());
        require(
            format_args!("the sum of the counts by the blank's cell at depth {depth}"),
            layer.states,
            on_cells.copied().fold(0, u64::saturating_add),
        )?;
    }
    if let Some(first) = layers.first() {
        let at_home = count_on_cell(first, puzzle.home().index());
        require("the count with the blank at home at depth 0", 1, at_home)?;
    }
    Ok(())
}

fn count_on_cell(layer: &Tally, cell: usize) -> u64 {
    layer.by_blank.get(cell).copied().unwrap_or(0)
}

/// Checks the farthest boards and the samples, as far as that can be done without solving them.
fn check_boards(summary: &Summary, layers: &[Tally]) -> Result<()> {
    let listed_farthest = summary.farthest_positions();
    // A run of the first release has farthest states only if they are boards.
    let may_list_none = summary.puzzle_of_boards().is_none() && listed_farthest.is_empty();
    let expected_farthest = match summary.counts.last() {
        Some(&last) if summary.complete && !may_list_none => last.min(Summary::MAX_FARTHEST as u64),
        _ => 0,
    };
    let farthest: HashSet<&Position> = listed_farthest.iter().collect();
    for listed in [listed_farthest.len(), farthest.len()] {
        require(
            "the number of different farthest boards that are listed",
            expected_farthest,
            listed as u64,
        )?;
    }

    let mut by_depth: BTreeMap<Depth, HashSet<&Position>> = BTreeMap::new();
    let mut sampled = HashSet::new();
    for sample in &summary.samples {
        for board in &sample.positions {
            let is_repeat = !sampled.insert(board);
            let is_farthest_too = sample.depth != summary.depth() && farthest.contains(board);
            require(
                format_args!(
                    "the number of times that a board of depth {} is listed",
                    sample.depth
                ),
                1,
                1 + u64::from(is_repeat || is_farthest_too),
            )?;
            by_depth.entry(sample.depth).or_default().insert(board);
        }
    }
    let last_layer = by_depth.entry(summary.depth()).or_default();
    last_layer.extend(farthest);

    let subject = Subject::of_summary(summary);
    let empty = Tally::default();
    for (depth, boards) in by_depth {
        let layer = layers.get(depth.index()).unwrap_or(&empty);
        require(
            format_args!("the number of listed boards for which layer {depth} has no room"),
            0,
            count_misfits(subject.as_ref(), layer, boards),
        )?;
    }
    Ok(())
}

/// Counts the states that cannot be in `layer`: those that are not of the subject, and those beyond
/// the layer's count. For boards, that is the count for the cell of their blank.
fn count_misfits(subject: Option<&Subject>, layer: &Tally, positions: HashSet<&Position>) -> u64 {
    let mut listed_on_cell = BTreeMap::new();
    let mut misfits = 0;
    for position in positions {
        let cell = position.board().map(|board| board.blank().index());
        let listed = listed_on_cell.entry(cell).or_insert(0);
        *listed += 1;
        let room = cell.map_or(layer.states, |cell| count_on_cell(layer, cell));
        let is_of_subject = match subject {
            Some(subject) => subject.admits(position),
            None => matches!(position, Position::Rank(_)),
        };
        if !is_of_subject || *listed > room {
            misfits += 1;
        }
    }
    misfits
}
