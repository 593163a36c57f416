//! The options of `solve` and `cycles` that set up the solver: its files, cache, threads, memory
//! and time limit.

use super::ProgressDisplay;
use crate::search_args::MachineArgs;
use crate::timer;
use crate::units::{parse_duration, parse_size};
use anyhow::Result;
use puzgraph_engine::Cancel;
use puzgraph_engine::puzzle::Puzzle;
use puzgraph_engine::solve::Solver;
use puzgraph_engine::table::{PatternDatabase, Table};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Solver")]
pub struct SolverArgs {
    /// Use a table from `puzgraph table`, which also gives the puzzle and metric unless they are
    /// named
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Use a pattern database from `puzgraph table --tiles`, which also gives the puzzle and metric
    /// unless they are named; repeat this to add databases that are additive and share no tile
    #[arg(long, value_name = "FILE", conflicts_with = "table")]
    patterns: Vec<PathBuf>,
    /// Give up with exit code 75 after this long in all, as in 90s or 2h; a single board is
    /// searched until then
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<Duration>,
    /// Worker threads [default: what the machine, the cgroup and Slurm allow]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The most memory to use, as in 4GiB [default: half of what the machine, the cgroup and Slurm
    /// allow]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// Where tables and pattern databases are kept [default: $PUZGRAPH_CACHE_DIR, or puzgraph in
    /// the user's cache directory]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

/// What a command has to solve. A single board may take all the time. When there are many, the
/// search for each is limited, so that a hard one does not keep the others from being answered.
#[derive(Clone, Copy)]
pub enum Workload {
    OneBoard,
    ManyBoards,
}

/// The files that the user gave to the solver.
pub struct GivenFiles {
    table: Option<Table>,
    databases: Vec<PatternDatabase>,
}

impl GivenFiles {
    /// Returns the puzzle that the files were made for, if there are any.
    pub fn puzzle(&self) -> Option<&Puzzle> {
        match &self.table {
            Some(table) => Some(table.puzzle()),
            None => Some(self.databases.first()?.pattern().puzzle()),
        }
    }
}

impl SolverArgs {
    /// The options for a command that solves boards only as a part of its work.
    pub fn within(time_limit: Duration, machine: &MachineArgs) -> Self {
        Self {
            time_limit: Some(time_limit),
            threads: machine.threads,
            ..Self::default()
        }
    }

    /// Opens the files of `--table` and `--patterns`.
    pub fn open_files(&self) -> Result<GivenFiles> {
        let databases = self.patterns.iter().map(PatternDatabase::open);
        Ok(GivenFiles {
            table: self.table.as_ref().map(Table::open).transpose()?,
            databases: databases.collect::<Result<_, _>>()?,
        })
    }

    /// Returns the solver for a command whose whole work is solving.
    pub fn solver_with(
        &self,
        files: GivenFiles,
        workload: Workload,
        display: &ProgressDisplay,
    ) -> Result<Solver> {
        let mut solver = self.solver(display)?.patterns(files.databases)?;
        if let Some(table) = files.table {
            solver = solver.table(table);
        }
        Ok(match (workload, self.time_limit) {
            (Workload::OneBoard, Some(_)) => solver.without_step_limit(),
            (Workload::OneBoard, None) => solver.limit_5x5(u64::MAX, Cancel::new()),
            // The other half of the time is kept for the boards that come after hard ones of 5x5.
            (Workload::ManyBoards, Some(limit)) => {
                solver.limit_5x5(u64::MAX, timer::cancel_after(limit / 2)?)
            }
            (Workload::ManyBoards, None) => solver,
        })
    }

    /// Returns a solver that shows its progress on `display`. Its time limit starts at once.
    pub fn solver(&self, display: &ProgressDisplay) -> Result<Solver> {
        let display = display.clone();
        let mut solver = Solver::new().on_event(move |event| display.show_solver_event(event));
        if let Some(limit) = self.time_limit {
            solver = solver.cancel(timer::cancel_after(limit)?);
        }
        if let Some(dir) = self.cache_dir.clone().or_else(default_cache_dir) {
            solver = solver.cache(dir);
        }
        if let Some(threads) = self.threads {
            solver = solver.threads(usize::from(threads));
        }
        if let Some(bytes) = self.memory {
            solver = solver.memory(bytes);
        }
        Ok(solver)
    }
}

fn default_cache_dir() -> Option<PathBuf> {
    if let Some(dir) = path_from_env("PUZGRAPH_CACHE_DIR") {
        return Some(dir);
    }
    // The XDG rules say that a relative path is to be ignored.
    if let Some(dir) = path_from_env("XDG_CACHE_HOME")
        && dir.is_absolute()
    {
        return Some(dir.join("puzgraph"));
    }
    let caches = if cfg!(target_os = "macos") {
        "Library/Caches"
    } else {
        ".cache"
    };
    Some(path_from_env("HOME")?.join(caches).join("puzgraph"))
}

/// Returns the path in an environment variable, unless it is unset or empty.
fn path_from_env(name: &str) -> Option<PathBuf> {
    let value = std::env::var_os(name)?;
    if value.is_empty() {
        return None;
    }
    Some(value.into())
}
