//! Chooses how each board is solved, and keeps the files that this takes.

use super::cache::{Cache, Cached};
use super::patterns::{self, Hunt, Patterns};
use super::solutions::Ways;
use super::taxicab_search;
use super::{Method, Parity, Solutions, SolveError, meet};
use crate::puzzle::frame::{Frame, standard};
use crate::puzzle::group::Group;
use crate::puzzle::{Board, Grid, Metric, Puzzle, Shape};
use crate::run::Subject;
use crate::search::Request;
use crate::table::{SMALL_BYTES, Table, TableError};
use crate::{Cancel, Error, Stop};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

/// The steps of the taxicab search that are tried before pattern databases are built or read.
const STEPS_BEFORE_PATTERNS: usize = 2_000_000;
/// The steps of the taxicab search where nothing else can help.
const LAST_STEPS: usize = 50_000_000;
/// The cells of all boards that a search from both ends may meet.
const MEETING_CELLS: usize = 16_000_000;
/// A twist graph has no table. With up to so many boards it gets a longer search, which is then likely to succeed.
const SMALL_TWISTS: u64 = 1_000_000_000;

/// News of a solve that takes a while.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A file is being built.
    Building {
        /// What it is for.
        method: Method,
        /// Where it will be.
        path: &'a Path,
        /// The share of the work that is done. The last event has 1.
        done: f64,
    },
    /// Another process is building in this cache directory.
    Waiting(&'a Path),
    /// A kept file is unfit, and will be built again.
    Damaged(&'a TableError),
    /// The cache directory cannot be written, so a file will be built for this solver alone.
    NotKept(&'a Error),
    /// IDA* has shown that the board needs at least so many moves.
    Bound(usize),
}

/// Finds shortest solutions.
///
/// Puzzles of up to 12 cells are solved from a [`Table`], and single-tile trays of up to 16 by IDA* with pattern
/// databases; both are built on first use. Any other board gets a short search, and is refused if that
/// does not reach the goal.
pub struct Solver {
    cache: Cache,
    given: Option<Table>,
    builds_patterns: bool,
    /// The threads that build and search the patterns, once they are needed.
    pool: Option<ThreadPool>,
    group: Option<(Shape, Group)>,
    tables: HashMap<Puzzle, Table>,
    patterns: HashMap<Puzzle, Patterns>,
}

impl Default for Solver {
    fn default() -> Self {
        Self::new()
    }
}

impl Solver {
    /// A solver that leaves no file behind.
    pub fn new() -> Self {
        let (cache, given, pool, group, tables, patterns) = Default::default();
        Self {
            cache,
            given,
            builds_patterns: true,
            pool,
            group,
            tables,
            patterns,
        }
    }

    /// Keeps tables and pattern databases in `dir`, and uses those that are there. Processes may share it.
    pub fn cache(mut self, dir: impl Into<PathBuf>) -> Self {
        self.cache.dir = Some(dir.into());
        self
    }

    /// Solves every board from `table`, which also serves its puzzle's mirror images.
    pub fn table(self, table: Table) -> Self {
        Self {
            given: Some(table),
            ..self
        }
    }

    /// Does without pattern databases, so that no answer takes more than a few seconds.
    pub fn without_patterns(self) -> Self {
        Self {
            builds_patterns: false,
            ..self
        }
    }

    /// The number of workers; by default, as many as the machine, the cgroup and Slurm allow.
    pub fn threads(mut self, threads: usize) -> Self {
        (self.cache.threads, self.pool) = (threads.max(1), None);
        self
    }

    /// Stops long work once `cancel` is raised.
    pub fn cancel(mut self, cancel: Cancel) -> Self {
        self.cache.cancel = cancel;
        self
    }

    /// Tells `report` how long work is going.
    pub fn on_event(mut self, report: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.cache.report = Box::new(report);
        self
    }

    /// Whether slides lead from `board` to `goal`. This needs no search and no file.
    pub fn is_solvable(&mut self, puzzle: &Puzzle, board: &Board, goal: &Board) -> bool {
        if let Some(parity) = Parity::of(puzzle, board, goal) {
            return parity.is_solvable();
        }
        self.group.take_if(|(shape, _)| shape != puzzle.shape());
        self.group
            .get_or_insert_with(|| (puzzle.shape().clone(), Group::of(puzzle)))
            .1
            .connects(board, goal)
    }

    /// The first shortest solution from `board` to `goal`, or `None` if there is no solution.
    ///
    /// The goal's blank may lie anywhere: the puzzle's home plays no part.
    pub fn solve(
        &mut self,
        puzzle: &Puzzle,
        board: &Board,
        goal: &Board,
    ) -> Result<Option<Solutions>, SolveError> {
        self.answer(puzzle, board, goal, false)
    }

    /// All shortest solutions from `board` to `goal`, or `None` if there is no solution.
    pub fn solve_all(
        &mut self,
        puzzle: &Puzzle,
        board: &Board,
        goal: &Board,
    ) -> Result<Option<Solutions>, SolveError> {
        self.answer(puzzle, board, goal, true)
    }

    fn answer(
        &mut self,
        puzzle: &Puzzle,
        board: &Board,
        goal: &Board,
        all: bool,
    ) -> Result<Option<Solutions>, SolveError> {
        let (board, goal) = (&fitted(puzzle, board)?, &fitted(puzzle, goal)?);
        if !self.is_solvable(puzzle, board, goal) {
            return Ok(None);
        }
        let puzzle = &puzzle
            .clone()
            .with_home(goal.blank())
            .expect("the goal fits the puzzle");
        let task = Task {
            puzzle,
            board,
            goal,
            all,
        };
        if let Some(table) = &self.given {
            return task.walk(table).map(Some);
        }
        let solutions = match *puzzle.shape() {
            _ if has_small_table(puzzle) => {
                task.walk(load(&mut self.tables, &self.cache, standard(puzzle), 0)?)
            }
            Shape::Tray(grid) if puzzle.metric() == Metric::Single => self.deepen(task, grid),
            _ => {
                let is_small = |(_, group): &(_, Group)| {
                    puzzle.sides() > 1 && group.reachable() <= SMALL_TWISTS.into()
                };
                let budget = MEETING_CELLS
                    * if self.group.as_ref().is_some_and(is_small) {
                        8
                    } else {
                        1
                    };
                self.bounded(
                    puzzle,
                    meet::search(puzzle, (board, goal), all, budget, &self.cache.cancel),
                )
            }
        };
        solutions.map(Some)
    }

    /// IDA* on a single-tile tray: by the taxicab sum while that is quick, and then by pattern databases.
    fn deepen(
        &mut self,
        Task {
            puzzle,
            board,
            goal,
            all,
        }: Task,
        grid: Grid,
    ) -> Result<Solutions, SolveError> {
        let by_taxicab =
            |budget| taxicab_search::search(grid, board, goal, all, budget).map(Ways::of_paths);
        if !self.builds_patterns
            || grid.cells() > patterns::MAX_CELLS
            || grid.rows().min(grid.cols()) == 1
        {
            return self.bounded(puzzle, by_taxicab(LAST_STEPS));
        }
        let standard = standard(puzzle);
        let at_least = match by_taxicab(if self.patterns.contains_key(&standard) {
            0
        } else {
            STEPS_BEFORE_PATTERNS
        }) {
            Ok(ways) => return Ok(Solutions::new(ways, Method::Search, None)),
            Err(at_least) => at_least,
        };
        let pool = match &mut self.pool {
            Some(pool) => pool,
            idle => {
                let pool = ThreadPoolBuilder::new()
                    .num_threads(self.cache.threads)
                    .build();
                idle.insert(
                    pool.map_err(|error| TableError::Run(Error::Thread(error.to_string())))?,
                )
            }
        };
        let databases =
            pool.install(|| load(&mut self.patterns, &self.cache, standard, at_least))?;
        let hunt = Hunt::new(databases, puzzle, board, goal);
        let mut bound = hunt.estimate().max(at_least);
        loop {
            (self.cache.report)(Event::Bound(bound));
            let paths = pool.install(|| hunt.solutions(bound, all, &self.cache.cancel));
            let paths = paths.ok_or(SolveError::Cancelled { at_least: bound })?;
            if !paths.is_empty() {
                return Ok(Solutions::new(
                    Ways::of_paths(paths),
                    Method::Patterns,
                    None,
                ));
            }
            bound += 2;
        }
    }

    /// The outcome of a search of bounded size, which fails with a lower bound on the distance.
    fn bounded(
        &self,
        puzzle: &Puzzle,
        outcome: Result<Ways, usize>,
    ) -> Result<Solutions, SolveError> {
        match outcome {
            Ok(ways) => Ok(Solutions::new(ways, Method::Search, None)),
            Err(at_least) if self.cache.cancel.is_cancelled() => {
                Err(SolveError::Cancelled { at_least })
            }
            Err(at_least) => Err(SolveError::OutOfReach {
                puzzle: Box::new(puzzle.clone()),
                at_least,
            }),
        }
    }
}

/// One solvable board. The puzzle's home is the cell of the goal's blank.
#[derive(Clone, Copy)]
struct Task<'a> {
    puzzle: &'a Puzzle,
    board: &'a Board,
    goal: &'a Board,
    all: bool,
}

impl Task<'_> {
    /// A neighbour is one move nearer, as near, or one move farther, so its distance modulo 3 tells which.
    fn walk(self, table: &Table) -> Result<Solutions, SolveError> {
        let Self {
            puzzle,
            board,
            goal,
            all,
        } = self;
        let frame = Frame::all(puzzle, table.puzzle())
            .pop()
            .ok_or_else(|| table.is_not_of(puzzle))?;
        let residue = |board: &Board| table.residue(&frame.board(table.puzzle(), board, goal));
        let start = residue(board)?;
        let is_nearer = |board: &Board, made| Ok((residue(board)? + made) % 3 == start);
        let ways = Ways::downhill::<TableError>(
            puzzle,
            (board, goal),
            (all, table.counts().len()),
            is_nearer,
        )?;
        let ways = ways.ok_or_else(|| table.damaged("its distances do not lead to the goal"))?;
        Ok(Solutions::new(
            ways,
            Method::Table,
            Some(table.counts().to_vec()),
        ))
    }
}

/// `board` with its turns reduced, if it has the puzzle's number of cells.
fn fitted(puzzle: &Puzzle, board: &Board) -> Result<Board, SolveError> {
    let misfit = || SolveError::Misfit {
        found: board.tiles().len(),
        expected: puzzle.cells(),
    };
    let turns = board
        .turns()
        .iter()
        .map(|turn| turn % puzzle.sides())
        .collect();
    board
        .clone()
        .with_turns(turns)
        .ok()
        .filter(|board| board.tiles().len() == puzzle.cells())
        .ok_or_else(misfit)
}

/// Tiles in a line keep their order, and a table of all orders would be nearly empty.
fn has_small_table(puzzle: &Puzzle) -> bool {
    let is_line = puzzle
        .grid()
        .is_some_and(|grid| grid.rows().min(grid.cols()) == 1);
    !is_line && Table::estimate_bytes(puzzle).is_some_and(|bytes| bytes <= SMALL_BYTES)
}

/// The file of `puzzle`, from those that are open or from the cache, for a board that needs `at_least` moves.
fn load<'a, T: Cached>(
    open: &'a mut HashMap<Puzzle, T>,
    cache: &Cache,
    puzzle: Puzzle,
    at_least: usize,
) -> Result<&'a T, SolveError> {
    match open.entry(puzzle) {
        Entry::Occupied(entry) => Ok(entry.into_mut()),
        Entry::Vacant(entry) => match cache.get(entry.key()) {
            Ok(file) => Ok(entry.insert(file)),
            Err(TableError::Run(Error::Stopped(Stop::Cancelled))) => {
                Err(SolveError::Cancelled { at_least })
            }
            Err(error) => Err(error.into()),
        },
    }
}

impl Cached for Table {
    const EXTENSION: &str = "v1.table";

    fn open(puzzle: &Puzzle, path: &Path) -> Result<Self, TableError> {
        let table = Table::open(path)?;
        table.verify()?;
        if Frame::all(puzzle, table.puzzle()).is_empty() {
            Err(table.is_not_of(puzzle))
        } else {
            Ok(table)
        }
    }

    fn build(
        puzzle: &Puzzle,
        path: &Path,
        scratch: &Path,
        cache: &Cache,
    ) -> Result<(), TableError> {
        let report = |done| {
            (cache.report)(Event::Building {
                method: Method::Table,
                path,
                done,
            })
        };
        let follow = |event: &crate::Event| {
            if let crate::Event::Progress(progress) = event {
                report(
                    0.99 * progress.states as f64
                        / progress.expected_states.unwrap_or(u64::MAX) as f64,
                );
            }
        };
        let mut request = Request::new(Some(Subject::Puzzle(puzzle.clone())));
        request.options.threads = Some(cache.threads);
        request.options.cancel = cache.cancel.clone();
        request.on_event = Box::new(follow);
        crate::table::build_in(request, path, scratch)?;
        report(1.0);
        Ok(())
    }
}
