//! `puzgraph solvable`: whether a board can reach its goal.

use crate::boards::{BoardArgs, ShapeArgs, explain};
use crate::exit::Exit;
use anyhow::Result;
use puzgraph_engine::solve::Solver;

/// Say whether a board can be solved, without a search (exit code 1 if not)
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  puzgraph solvable \"1 2 3/4 0 5/7 8 6\" --explain\n  \
                        puzgraph solvable --batch boards.txt --size 2x3 --json"
)]
pub struct Args {
    #[command(flatten)]
    boards: BoardArgs,
    /// Give the argument for this board
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    shape: ShapeArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let (reader, mut solver) = (args.shape.reader(None)?, Solver::new());
    args.boards.for_each(|text, place, out| {
        let question = reader.read(text)?;
        let solvable = solver.is_solvable(&question.puzzle, &question.board, &question.goal);
        let explanation = args.explain.then(|| explain(&question, solvable));
        if args.boards.json {
            let mut object = question.json(solvable, &mut solver);
            if let Some(explanation) = explanation {
                object["explanation"] = explanation.into();
            }
            place.write_json(out, object)?;
        } else {
            let answer = if solvable {
                format!("solvable: {}", question.setting())
            } else {
                question.refusal(&mut solver)
            };
            writeln!(out, "{}{answer}", place.prefix())?;
            explanation
                .iter()
                .flatten()
                .try_for_each(|line| writeln!(out, "  {line}"))?;
        }
        Ok(if solvable { Exit::Done } else { Exit::No })
    })
}
