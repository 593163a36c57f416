//! The commands, each in its own module.
//!
//! A command's module has an `Args` struct, whose doc comments are its help text, and a function
//! `run` that carries the command out.

mod apply;
mod boards;
mod compare;
mod completions;
mod cycles;
mod export;
mod group;
mod man;
mod plan;
mod resume;
mod run;
mod solvable;
mod solve;
mod stats;
mod status;
mod table;
mod verify;

use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Resume(resume::Args),
    Plan(plan::Args),
    Status(status::Args),
    Verify(verify::Args),
    Export(export::Args),
    Compare(compare::Args),
    Boards(boards::Args),
    Solvable(solvable::Args),
    Solve(solve::Args),
    Apply(apply::Args),
    Table(table::Args),
    Stats(stats::Args),
    Cycles(cycles::Args),
    Group(group::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Resume(args) => resume::run(args),
            Self::Plan(args) => plan::run(args),
            Self::Status(args) => status::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Export(args) => export::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Boards(args) => boards::run(args),
            Self::Solvable(args) => solvable::run(args),
            Self::Solve(args) => solve::run(args),
            Self::Apply(args) => apply::run(args),
            Self::Table(args) => table::run(args),
            Self::Stats(args) => stats::run(args),
            Self::Cycles(args) => cycles::run(args),
            Self::Group(args) => group::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}
