//! One file a command.

mod completions;
mod export;
mod group;
mod man;
mod resume;
mod run;

use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Resume(resume::Args),
    Export(export::Args),
    Group(group::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Resume(args) => resume::run(args),
            Self::Export(args) => export::run(args),
            Self::Group(args) => group::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}
