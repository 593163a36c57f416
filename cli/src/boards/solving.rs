//! A solver with the user's cache directory, a time limit and a display of its progress.

use super::Meter;
use crate::units::parse_duration;
use anyhow::Result;
use puzgraph_engine::Cancel;
use puzgraph_engine::solve::Solver;
use puzgraph_engine::table::Table;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Solver")]
pub struct SolverArgs {
    /// Use a table from `puzgraph table`, which also gives the puzzle and metric unless they are named
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Give up after so long in all, as in 90s or 2h, with exit code 75
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<Duration>,
    /// Worker threads [default: what the machine, the cgroup and Slurm allow]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where tables and pattern databases are kept [default: $PUZGRAPH_CACHE_DIR, or puzgraph in the user's cache
    /// directory]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

impl SolverArgs {
    pub fn open_table(&self) -> Result<Option<Table>> {
        Ok(self.table.as_deref().map(Table::open).transpose()?)
    }

    /// The time limit runs from this call.
    pub fn solver(&self, table: Option<Table>, meter: &Meter) -> Solver {
        let cancel = Cancel::new();
        if let Some(limit) = self.time_limit {
            let cancel = cancel.clone();
            std::thread::spawn(move || {
                std::thread::sleep(limit);
                cancel.cancel();
            });
        }
        let meter = meter.clone();
        let mut solver = Solver::new()
            .cancel(cancel)
            .on_event(move |event| meter.follow(event));
        if let Some(dir) = self.cache_dir.clone().or_else(cache_dir) {
            solver = solver.cache(dir);
        }
        solver = self
            .threads
            .map(usize::from)
            .into_iter()
            .fold(solver, Solver::threads);
        table.into_iter().fold(solver, Solver::table)
    }
}

fn cache_dir() -> Option<PathBuf> {
    let variable = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let under_home = if cfg!(target_os = "macos") {
        "Library/Caches"
    } else {
        ".cache"
    };
    // The XDG rules say that a relative path is to be ignored.
    let user = variable("XDG_CACHE_HOME").filter(|dir| dir.is_absolute());
    let user = user.or_else(|| Some(variable("HOME")?.join(under_home)));
    variable("PUZGRAPH_CACHE_DIR").or(user.map(|dir| dir.join("puzgraph")))
}
