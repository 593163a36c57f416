//! Confirms the first counts of a pattern's export, and the depths of the states that it lists.
//!
//! It searches from the goal one state at a time, in a way that shares nothing with the engine. It
//! knows no regions: in an additive pattern the blank has a cell, and most of its moves are free.

use super::Args;
use super::depths::{DEFAULT_TIME_LIMIT, listed_boards, wrong_depth};
use crate::fact_list::FactList;
use crate::formats::Flaw;
use crate::formats::words::{counted, grouped};
use anyhow::{Result, bail};
use puzgraph_engine::Summary;
use puzgraph_engine::puzzle::{Board, Cell, Pattern, Slide};
use std::collections::HashMap;
use std::time::Instant;

/// No further layer is begun once so many states are held. The last may make them several times more.
const MAX_STATES: usize = 300_000;

/// Searches until the time or the room is used up, and compares the export with what it has found.
/// It adds to `facts` how far that reached.
pub fn confirm(
    summary: &Summary,
    pattern: &Pattern,
    args: &Args,
    facts: &mut FactList,
) -> Result<()> {
    if summary.counts.is_empty() {
        return Ok(());
    }
    let time_limit = args.time_limit.unwrap_or(DEFAULT_TIME_LIMIT);
    let started = Instant::now();
    let mut search = PlainSearch::new(pattern);
    while search.depth < summary.depth().index()
        && search.depths.len() < MAX_STATES
        && started.elapsed() < time_limit
    {
        let found = search.add_layer();
        let stated = summary.counts[search.depth];
        if stated != found {
            bail!(Flaw::FailsCheck(format!(
                "the count at depth {} is {stated}, but a plain search gives {found}",
                search.depth
            )));
        }
    }
    let recounted = format!("to depth {}, by a plain search", search.depth);
    facts.add("Counted again", recounted);

    let boards = listed_boards(summary);
    let mut confirmed = 0;
    for &(depth, board) in &boards {
        let finding = match search.depths.get(&search.state_of(board)) {
            Some(&found) if found == depth.index() => {
                confirmed += 1;
                continue;
            }
            Some(&found) => format!("needs {}", counted(found as u64, "move")),
            None if depth.index() <= search.depth => "cannot be solved in so few moves".into(),
            None => continue,
        };
        bail!(wrong_depth(pattern.puzzle(), board, depth, &finding));
    }
    let (confirmed, listed) = (grouped(confirmed), grouped(boards.len() as u64));
    let text = format!("{confirmed} of {listed} within reach, and each of those lies at its depth");
    facts.add("States", text);
    Ok(())
}

/// The cells of a pattern's tiles and of the blank.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    /// The items beyond the pattern's tiles are [`NO_CELL`].
    tiles: [u8; MAX_TILES],
    blank: u8,
}

/// The limit on a pattern's placements allows no more tiles than this.
const MAX_TILES: usize = 16;
const NO_CELL: u8 = u8::MAX;

struct PlainSearch<'a> {
    pattern: &'a Pattern,
    /// The moves for each cell of the blank.
    moves: Vec<Vec<Vec<Slide>>>,
    /// The depth of every state up to `depth`.
    depths: HashMap<State, usize>,
    depth: usize,
    /// The states at `depth`.
    layer: Vec<State>,
}

impl<'a> PlainSearch<'a> {
    fn new(pattern: &'a Pattern) -> Self {
        let puzzle = pattern.puzzle();
        let cells = 0..puzzle.cells() as u32;
        let mut search = Self {
            pattern,
            moves: cells.map(|cell| puzzle.moves(Cell(cell))).collect(),
            depths: HashMap::new(),
            depth: 0,
            layer: Vec::new(),
        };
        search.add(search.state_of(&puzzle.goal()));
        search
    }

    fn state_of(&self, board: &Board) -> State {
        let mut tiles = [NO_CELL; MAX_TILES];
        for (cell, tile) in (0..).zip(board.tiles()) {
            if let Ok(index) = self.pattern.tiles().binary_search(tile) {
                tiles[index] = cell;
            }
        }
        let blank = board.blank().0 as u8;
        State { tiles, blank }
    }

    /// Adds the next layer, and returns its count. States that free moves join are counted once.
    fn add_layer(&mut self) -> u64 {
        self.depth += 1;
        let mut count = 0;
        for state in std::mem::take(&mut self.layer) {
            for child in self.children(state) {
                count += u64::from(self.add(child));
            }
        }
        count
    }

    /// Adds a state to the newest layer, and with it all that free moves reach. Returns whether it
    /// was new.
    fn add(&mut self, state: State) -> bool {
        if self.depths.contains_key(&state) {
            return false;
        }
        self.depths.insert(state, self.depth);
        self.layer.push(state);
        if self.pattern.is_additive() {
            for child in self.children(state) {
                if child.tiles == state.tiles {
                    self.add(child);
                }
            }
        }
        true
    }

    fn children(&self, state: State) -> Vec<State> {
        let mut children = Vec::new();
        for slides in &self.moves[usize::from(state.blank)] {
            let mut child = state;
            for slide in slides {
                let from = slide.from.0 as u8;
                if let Some(cell) = child.tiles.iter_mut().find(|cell| **cell == from) {
                    *cell = child.blank;
                }
                child.blank = from;
            }
            children.push(child);
        }
        children
    }
}
