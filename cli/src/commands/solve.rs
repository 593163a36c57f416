//! `puzgraph solve`: shortest solutions.

use crate::boards::{
    BoardArgs, Meter, Mover, Place, Question, ShapeArgs, SolverArgs, draw, joined, spaced,
};
use crate::exit::{self, Exit};
use crate::formats::words::{self, counted, grouped};
use anyhow::Result;
use puzgraph_engine::notation::write_moves;
use puzgraph_engine::solve::{Path, Solutions, Solver};
use puzgraph_engine::table::Table;
use serde_json::{Value, json};
use std::io::{self, Write};

/// Find a shortest solution of a board (exit code 1 if there is none)
///
/// Puzzles of up to 12 cells are solved from a table, and single-tile trays of up to 16 cells with pattern databases.
/// Both are built on first use and kept. Any other board needs --table, unless a short search reaches its goal.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  puzgraph solve \"8 6 7/2 5 4/3 0 1\" --count\n  \
                        puzgraph solve 812043765 --goal snail --steps\n  \
                        puzgraph solve --batch boards.txt --goal blank-first --json"
)]
pub struct Args {
    #[command(flatten)]
    boards: BoardArgs,
    /// Whose direction the letters name
    #[arg(long, value_enum, default_value_t)]
    moves: Mover,
    /// Count the shortest solutions
    #[arg(long)]
    count: bool,
    /// List the shortest solutions
    #[arg(long)]
    all: bool,
    /// The most solutions that --all lists
    #[arg(long, value_name = "N", default_value_t = 100_000, requires = "all")]
    limit: usize,
    /// Show the board after each move
    #[arg(long)]
    steps: bool,
    #[command(flatten)]
    shape: ShapeArgs,
    #[command(flatten)]
    solver: SolverArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let (table, meter) = (args.solver.open_table()?, Meter::default());
    let reader = args.shape.reader(table.as_ref().map(Table::puzzle))?;
    let mut solver = args.solver.solver(table, &meter);
    let solve = if args.counts() {
        Solver::solve_all
    } else {
        Solver::solve
    };
    args.boards.for_each(|text, place, out| {
        let question = reader.read(text)?;
        let solutions = solve(
            &mut solver,
            &question.puzzle,
            &question.board,
            &question.goal,
        );
        meter.clear();
        let solutions = solutions?;
        let answer = solutions.as_ref().map(|solutions| Answer {
            args: &args,
            question: &question,
            solutions,
        });
        match &answer {
            _ if args.boards.json => {
                let more = answer
                    .as_ref()
                    .map_or(json!({ "distance": null, "tiles": null }), Answer::json);
                place.write_json(
                    out,
                    joined(question.json(answer.is_some(), &mut solver), more),
                )?;
            }
            Some(answer) => answer.write(place, out)?,
            None => writeln!(out, "{}{}", place.prefix(), question.refusal(&mut solver))?,
        }
        if solutions
            .as_ref()
            .is_some_and(|solutions| args.all && solutions.count() > args.limit.into())
        {
            exit::note(format_args!(
                "note: {}only {} solutions are listed; raise --limit",
                place.prefix(),
                args.limit
            ));
        }
        Ok(if solutions.is_some() {
            Exit::Done
        } else {
            Exit::No
        })
    })
}

impl Args {
    fn counts(&self) -> bool {
        self.count || self.all
    }
}

struct Answer<'a> {
    args: &'a Args,
    question: &'a Question,
    solutions: &'a Solutions,
}

impl Answer<'_> {
    fn moves(&self, path: &Path) -> String {
        write_moves(
            path,
            self.args.moves.letters(),
            &self.question.puzzle,
            &self.question.board,
        )
    }

    fn listed(&self) -> impl Iterator<Item = Path> {
        self.solutions
            .iter()
            .take(if self.args.all { self.args.limit } else { 0 })
    }

    fn json(&self) -> Value {
        let (Question { puzzle, board, .. }, first) = (self.question, self.solutions.first());
        let solution =
            |path: &Path| json!({ "moves": self.moves(path), "tiles": path.tiles(puzzle, board) });
        let mut object = json!({
            "distance": first.len(),
            "metric": puzzle.metric(),
            "moves_name": self.args.moves.key(puzzle),
            "method": self.solutions.method(),
        });
        if let Some((harder, boards)) = self.solutions.harder() {
            object["harder"] = harder.to_string().into();
            object["harder_share"] = (harder as f64 / boards as f64).into();
        }
        if self.args.counts() {
            object["count"] = self.solutions.count().to_string().into();
        }
        if self.args.all {
            object["solutions"] = self.listed().map(|path| solution(&path)).collect();
        }
        if self.args.steps {
            object["steps"] = first
                .boards(puzzle, board)
                .map(|board| words::board(puzzle, &board))
                .collect();
        }
        joined(object, solution(&first))
    }

    fn write(&self, place: Place, out: &mut dyn Write) -> io::Result<()> {
        let (Question { puzzle, board, .. }, first) = (self.question, self.solutions.first());
        let distance = counted(first.len() as u64, &format!("{} move", puzzle.metric()));
        let legend = self.args.moves.legend(puzzle);
        let moves = if first.is_empty() {
            "none".into()
        } else {
            self.moves(&first)
        };
        let count = self.args.counts().then(|| self.solutions.count());
        if place.0.is_some() {
            let count = count.map_or(String::new(), |count| {
                format!("; shortest solutions: {count}")
            });
            writeln!(
                out,
                "{}{distance}: {moves} ({legend}){count}",
                place.prefix()
            )?;
        } else {
            writeln!(out, "puzzle     {}", self.question.setting())?;
            writeln!(out, "distance   {distance}")?;
            writeln!(out, "moves      {moves} ({legend})")?;
            if puzzle.grid().is_some() && !first.is_empty() {
                writeln!(out, "tiles      {}", spaced(first.tiles(puzzle, board)))?;
            }
            if let Some((harder, boards)) = self.solutions.harder() {
                let of = counted(boards, "solvable board");
                writeln!(
                    out,
                    "harder     {} of {of} ({})",
                    grouped(harder),
                    percent(harder, boards)
                )?;
            }
            if let Some(count) = count {
                writeln!(out, "solutions  {count}")?;
            }
        }
        self.listed()
            .try_for_each(|path| writeln!(out, "  {}", self.moves(&path)))?;
        if self.args.steps {
            write!(out, "\nstart\n{}", draw(puzzle, board))?;
            let mut tiles = first.tiles(puzzle, board).into_iter();
            for ((slides, board), number) in first.moves().zip(first.boards(puzzle, board)).zip(1..)
            {
                let slid = spaced(tiles.by_ref().take(slides.len()));
                write!(
                    out,
                    "\nmove {number}: slide {slid}\n{}",
                    draw(puzzle, &board)
                )?;
            }
        }
        Ok(())
    }
}

/// A share with enough decimals that only none reads as 0% and only all as 100%.
fn percent(part: u64, whole: u64) -> String {
    let share = 100.0 * part as f64 / whole as f64;
    let margin = share.min(100.0 - share);
    let decimals = if margin > 0.0 {
        (1.0 - margin.log10()).ceil().max(1.0) as usize
    } else {
        0
    };
    format!("{share:.decimals$}%")
}
