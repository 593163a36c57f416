//! Remembers the first move of each board of a tiny puzzle, so that a long batch of such boards
//! does not look the same ones up in the table again and again.
//!
//! The first solution of a board is its first move that leads nearer to the goal, followed by the
//! first solution of the board after that move. One remembered move for each board is therefore
//! enough to give the very solution that [`table_walk`](super::table_walk) finds.

use super::Solutions;
use super::problem::{Problem, Wanted};
use super::solutions::SolutionGraph;
use crate::puzzle::cell_map::CellMap;
use crate::puzzle::path::board_after;
use crate::puzzle::taxicab::goal_cells;
use crate::puzzle::{Board, Cell, Path, Puzzle, Slide};
use crate::table::{Table, TableError};
use std::collections::HashMap;

/// A puzzle of this many cells has at most 362,880 boards, whose moves take a few megabytes.
const MAX_CELLS: usize = 9;
/// The bits that one cell takes in the key of a board.
const BITS_PER_CELL: usize = 4;

/// The first moves that have been found so far on one puzzle with one home.
pub(super) struct FirstMoves {
    /// The map from the puzzle onto that of its table.
    map: CellMap,
    /// The puzzle's moves for each cell of the blank.
    moves: Vec<Vec<Vec<Slide>>>,
    /// The index of a board's first move among those of its blank's cell. A board's key lists the
    /// goal's cell of each of its tiles, so that it serves every goal with this home.
    choices: HashMap<u64, u8>,
}

impl FirstMoves {
    /// Whether `problem` is one whose moves are worth remembering.
    pub fn suits(problem: Problem) -> bool {
        problem.wanted == Wanted::First
            && problem.puzzle.cells() <= MAX_CELLS
            && problem.puzzle.sides() == 1
    }

    pub fn new(puzzle: &Puzzle, table: &Table) -> Result<Self, TableError> {
        let Some(map) = CellMap::all(puzzle, table.puzzle()).pop() else {
            return Err(table.other_puzzle_error(puzzle));
        };
        let cells = (0..puzzle.cells() as u32).map(Cell);
        Ok(Self {
            map,
            moves: cells.map(|blank| puzzle.moves(blank)).collect(),
            choices: HashMap::new(),
        })
    }

    /// The first solution of `problem`, whose puzzle and table must be those given to `new`.
    pub fn solve(&mut self, problem: Problem, table: &Table) -> Result<Solutions, TableError> {
        let mut board = problem.board.clone();
        let mut homes = goal_cells(&board, problem.goal);
        let mut path = Path::default();
        while board != *problem.goal {
            // No solution is as long as the list of counts. That ends the walk on a wrong table.
            if path.len() == table.counts().len() {
                return Err(misleading(table));
            }
            let key = key_of(&homes);
            let choice = match self.choices.get(&key) {
                Some(&choice) => choice,
                None => {
                    let choice = self.look_up(problem, table, &board)?;
                    self.choices.insert(key, choice);
                    choice
                }
            };
            let slides = &self.moves[board.blank().index()][usize::from(choice)];
            for &slide in slides {
                homes.swap(board.blank().index(), slide.from.index());
                board.slide(slide, problem.puzzle.sides());
            }
            path.push(slides);
        }
        let graph = SolutionGraph::from_paths(&[path]);
        Ok(Solutions::from_table(graph, table.counts()))
    }

    /// Finds in the table the first move that takes `board` nearer to the goal.
    fn look_up(&self, problem: Problem, table: &Table, board: &Board) -> Result<u8, TableError> {
        let residue =
            |board: &Board| table.residue(&self.map.board(table.puzzle(), board, problem.goal));
        let own_residue = residue(board)?;
        for (choice, slides) in self.moves[board.blank().index()].iter().enumerate() {
            let child = board_after(problem.puzzle, board, slides);
            if (residue(&child)? + 1) % 3 == own_residue {
                return Ok(choice as u8);
            }
        }
        Err(misleading(table))
    }
}

fn key_of(homes: &[Cell]) -> u64 {
    let mut key = 0;
    for home in homes {
        key = (key << BITS_PER_CELL) | u64::from(home.0);
    }
    key
}

fn misleading(table: &Table) -> TableError {
    table.damaged_error("its distances do not lead to the goal")
}
