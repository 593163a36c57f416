//! Runs IDA*: chooses between the taxicab sum and pattern databases, and keeps it within its limits.

use super::Solver;
use super::methods::load;
use crate::Error;
use crate::puzzle::cell_map::canonical_puzzle;
use crate::puzzle::{Grid, Puzzle};
use crate::solve::memory::Memory;
use crate::solve::patterns::{Databases, IdaStar, has_own_databases, is_5x5};
use crate::solve::problem::{GaveUp, Problem};
use crate::solve::solutions::{Effort, SolutionGraph};
use crate::solve::{Event, Method, Solutions, SolveError, taxicab_search};
use crate::table::TableError;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The steps that the taxicab search may take before pattern databases are built or read. An easy
/// board is solved within them, and so does not wait for a large file.
const STEPS_BEFORE_PATTERNS: usize = 2_000_000;
/// The steps that the taxicab search may take when there is no other algorithm to turn to.
const STEPS_WITHOUT_PATTERNS: usize = 50_000_000;
/// With pattern databases, these nodes take about as long as those steps, and reach much farther.
const NODES_IN_SHORT_SEARCH: u64 = 2_000_000;
/// The memory that pattern databases must leave for the search. It is enough for one thread on any
/// tray that has databases of its own.
const LEAST_SEARCH_BYTES: u64 = 2 << 20;
const NO_NODE_LIMIT: u64 = u64::MAX;

impl Solver {
    pub(super) fn solve_by_given_databases(
        &mut self,
        problem: Problem,
    ) -> Result<Solutions, SolveError> {
        let databases = self.given_databases.as_mut();
        let databases = databases.expect("the caller has given databases");
        databases.check_made_for(problem.puzzle)?;
        if !databases.is_loaded() {
            let memory = self.cache.memory();
            let needed = databases.bytes() + LEAST_SEARCH_BYTES;
            if !memory.permits(needed) {
                return Err(memory.too_little(needed, 0));
            }
            databases.load()?;
        }
        self.solve_by_open_databases(problem, 0, NO_NODE_LIMIT)
    }

    pub(super) fn solve_single_tile_tray(
        &mut self,
        problem: Problem,
        grid: Grid,
    ) -> Result<Solutions, SolveError> {
        if !self.uses_patterns || !has_own_databases(problem.puzzle) {
            self.make_room();
            let outcome = self.last_search_by_taxicab(problem, grid);
            self.finish_short_search(problem.puzzle, outcome)
        } else if is_5x5(grid) {
            self.solve_5x5(problem, grid)
        } else {
            self.solve_by_own_databases(problem, grid, NO_NODE_LIMIT)
        }
    }

    /// Uses the databases within [their limit](Solver::limit_5x5), and makes a short search beyond it.
    fn solve_5x5(&mut self, problem: Problem, grid: Grid) -> Result<Solutions, SolveError> {
        let are_open = self
            .databases
            .contains_key(&canonical_puzzle(problem.puzzle));
        if are_open && self.cancel_for_5x5.is_cancelled() {
            return self.solve_by_open_databases(problem, 0, NODES_IN_SHORT_SEARCH);
        }
        let cancel = self.cache.cancel.clone();
        self.cache.cancel = cancel.or(&self.cancel_for_5x5);
        let outcome = self.solve_by_own_databases(problem, grid, self.nodes_for_5x5);
        self.cache.cancel = cancel;

        match outcome {
            Err(SolveError::Cancelled { at_least }) if !self.cache.cancel.is_cancelled() => {
                let mut outcome = self.last_search_by_taxicab(problem, grid);
                if let Err(gave_up) = &mut outcome {
                    gave_up.at_least = gave_up.at_least.max(at_least);
                }
                self.finish_short_search(problem.puzzle, outcome)
            }
            outcome => outcome,
        }
    }

    /// Runs IDA* with the taxicab sum while that is quick, and then with pattern databases.
    fn solve_by_own_databases(
        &mut self,
        problem: Problem,
        grid: Grid,
        most_nodes: u64,
    ) -> Result<Solutions, SolveError> {
        // Databases that are already open are faster than the taxicab search on any board.
        let canonical = canonical_puzzle(problem.puzzle);
        if self.databases.contains_key(&canonical) {
            return self.solve_by_open_databases(problem, 0, most_nodes);
        }
        let budget = self.taxicab_budget(STEPS_BEFORE_PATTERNS);
        let at_least = match taxicab_search::search(problem, grid, budget, |_| {}) {
            Err(gave_up) if !self.cache.cancel.is_cancelled() => gave_up.at_least,
            outcome => return self.finish_short_search(problem.puzzle, outcome),
        };

        self.make_room();
        let to_use = Databases::own_bytes(&canonical) + LEAST_SEARCH_BYTES;
        let to_build = Databases::least_memory_to_build(&canonical, &self.cache)?;
        let needed_from = |memory: Memory| to_use.max(memory.for_build(to_build));
        // The stacks of the threads take address space, so fewer threads may make the work fit.
        for threads in (1..=self.cache.threads).rev() {
            let memory = Memory::new(self.cache.memory, threads);
            if memory.permits(needed_from(memory)) {
                self.cache.threads = threads;
                let open = |puzzle: &Puzzle| Databases::own(puzzle, &self.cache);
                load(&mut self.databases, canonical, at_least, open)?;
                return self.solve_by_open_databases(problem, at_least, most_nodes);
            }
        }

        // The databases do not fit, but a longer taxicab search may still succeed.
        let cache = &self.cache;
        let memory = Memory::new(cache.memory, 1);
        let needed = needed_from(memory);
        if self.is_patient {
            cache.report(Event::NoRoomForPatterns(Memory::needed_for(needed)));
        }
        match self.last_search_by_taxicab(problem, grid) {
            Err(gave_up) if !cache.cancel.is_cancelled() => {
                Err(memory.too_little(needed, gave_up.at_least))
            }
            outcome => self.finish_short_search(problem.puzzle, outcome),
        }
    }

    /// Runs IDA* with the caller's databases, or else with the solver's own, for a board that is
    /// known to need `at_least` moves. It begins no further length after `most_nodes`.
    fn solve_by_open_databases(
        &mut self,
        problem: Problem,
        at_least: usize,
        most_nodes: u64,
    ) -> Result<Solutions, SolveError> {
        let databases = match &self.given_databases {
            Some(given) => given,
            None => &self.databases[&canonical_puzzle(problem.puzzle)],
        };
        let search = IdaStar::new(databases, problem, &mut self.moves)?;
        let memory = self.cache.memory().beside(self.open_bytes());
        let bytes = memory.bytes().max(LEAST_SEARCH_BYTES);
        let pool = match &mut self.pool {
            Some(pool) => pool,
            unstarted => unstarted.insert(start_pool(self.cache.threads)?),
        };

        let mut bound = search.lower_bound().max(at_least);
        while search.nodes() < most_nodes {
            self.cache.report(Event::Bound(bound));
            let least_bytes = search.least_bytes(bound);
            if least_bytes > bytes && !memory.permits(least_bytes) {
                // Twice as much also does for solutions that are twice as long.
                return Err(memory.too_little(2 * least_bytes, bound));
            }
            let cancel = &self.cache.cancel;
            let Some(paths) = pool.install(|| search.solutions(bound, bytes, cancel)) else {
                return Err(SolveError::Cancelled { at_least: bound });
            };
            if !paths.is_empty() {
                let effort = Effort {
                    lower_bound: search.lower_bound(),
                    nodes: search.nodes(),
                };
                let graph = SolutionGraph::from_paths(&paths);
                return Ok(Solutions::from_search(graph, Method::Patterns, effort));
            }
            bound = search.length_after(bound);
        }
        self.finish_short_search(problem.puzzle, Err(GaveUp::at(bound)))
    }

    /// Runs IDA* with the taxicab sum, when there is no other algorithm to turn to.
    fn last_search_by_taxicab(&self, problem: Problem, grid: Grid) -> Result<Solutions, GaveUp> {
        if self.is_patient {
            let on_bound = |bound| self.cache.report(Event::Bound(bound));
            taxicab_search::search(problem, grid, self.taxicab_budget(usize::MAX), on_bound)
        } else {
            let budget = self.taxicab_budget(STEPS_WITHOUT_PATTERNS);
            taxicab_search::search(problem, grid, budget, |_| {})
        }
    }

    fn taxicab_budget(&self, steps: usize) -> taxicab_search::Budget<'_> {
        taxicab_search::Budget {
            steps,
            bytes: self.cache.memory().bytes(),
            cancel: &self.cache.cancel,
        }
    }
}

fn start_pool(threads: usize) -> Result<ThreadPool, TableError> {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(|error| TableError::Run(Error::Thread(error.to_string())))
}
