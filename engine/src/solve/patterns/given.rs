//! The caller's own pattern databases, and the checks that their values make a lower bound.

use super::{Databases, Source};
use crate::puzzle::Puzzle;
use crate::puzzle::cell_map::CellMap;
use crate::solve::SolveError;
use crate::table::PatternDatabase;

impl Databases {
    /// Checks that the values of `databases` may be added. The result is `None` if there is none.
    pub(in crate::solve) fn given(
        databases: Vec<PatternDatabase>,
    ) -> Result<Option<Self>, SolveError> {
        let Some(first) = databases.first() else {
            return Ok(None);
        };
        let puzzle = first.pattern().puzzle().clone();
        for (index, database) in databases.iter().enumerate() {
            check_puzzle(database, &puzzle)?;
            if databases.len() > 1 && !database.pattern().is_additive() {
                let path = database.path().into();
                return Err(SolveError::NotAdditive { path });
            }
            for earlier in &databases[..index] {
                check_disjoint(earlier, database)?;
            }
        }
        let boxed = databases.into_iter().map(Box::new);
        let sources = boxed.map(Source::Distances).collect();
        Ok(Some(Self::unmapped(puzzle, sources)))
    }

    /// Fails unless the databases were made for `puzzle`, with its home and its metric.
    pub(in crate::solve) fn check_made_for(&self, puzzle: &Puzzle) -> Result<(), SolveError> {
        match self.sources.first() {
            Some(Source::Distances(database)) => check_puzzle(database, puzzle),
            _ => Ok(()),
        }
    }
}

fn check_puzzle(database: &PatternDatabase, wanted: &Puzzle) -> Result<(), SolveError> {
    let holds = database.pattern().puzzle();
    // The puzzles need not be equal, since the names of a graph's vertices play no part.
    let keeps_cells = |map: &CellMap| wanted.all_cells().all(|cell| map.cell(cell) == cell);
    if CellMap::all(wanted, holds).iter().any(keeps_cells) {
        return Ok(());
    }
    Err(SolveError::OtherPatterns {
        path: database.path().into(),
        holds: Box::new(holds.clone()),
        wanted: Box::new(wanted.clone()),
    })
}

fn check_disjoint(first: &PatternDatabase, second: &PatternDatabase) -> Result<(), SolveError> {
    let mut tiles = first.pattern().tiles().iter();
    match tiles.find(|tile| second.pattern().tiles().contains(tile)) {
        Some(&tile) => Err(SolveError::PatternsOverlap {
            first: first.path().into(),
            second: second.path().into(),
            tile,
        }),
        None => Ok(()),
    }
}
