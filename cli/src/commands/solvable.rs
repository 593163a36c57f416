//! `puzgraph solvable`: says whether a board can reach its goal.

use crate::boards::{BoardArgs, ShapeArgs, explain};
use crate::exit::Exit;
use anyhow::Result;
use puzgraph_engine::solve::Solver;

/// Say whether a board can be solved, without a search (exit code 1 if not)
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph solvable \"1 2 3/4 0 5/7 8 6\" --explain
  puzgraph solvable --batch boards.txt --size 2x3 --json")]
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
    let reader = args.shape.reader(None)?;
    reader.note_differing_goal();
    let mut solver = Solver::new();
    args.boards.answer_each(&reader, |problem, line, out| {
        let solvable = solver.is_solvable(&problem.puzzle, &problem.board, &problem.goal);
        if args.boards.json {
            let mut object = problem.json(solvable, &mut solver);
            if args.explain {
                object["explanation"] = explain(problem, solvable).into();
            }
            line.write_json(out, object)?;
        } else {
            let answer = if solvable {
                format!("solvable: {}{}", problem.describe(), problem.suffix())
            } else {
                problem.describe_unsolvable(&mut solver)
            };
            writeln!(out, "{}{answer}", line.prefix())?;
            if args.explain {
                for sentence in explain(problem, solvable) {
                    writeln!(out, "  {sentence}")?;
                }
            }
        }
        Ok(if solvable { Exit::Done } else { Exit::No })
    })
}
