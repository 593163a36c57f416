//! `puzgraph solve`: finds, counts and lists the shortest solutions of boards.

use crate::boards::{
    BatchLine, BoardArgs, MoveNotation, Problem, ProgressDisplay, ShapeArgs, SolverArgs,
    add_fields, draw,
};
use crate::exit::{self, Exit};
use crate::formats::words::{self, counted, grouped, spaced};
use anyhow::Result;
use puzgraph_engine::notation::write_moves;
use puzgraph_engine::solve::{Path, Solutions, Solver};
use serde_json::{Value, json};
use std::io::{self, Write};

/// Find a shortest solution of a board (exit code 1 if there is none)
///
/// Puzzles of up to 12 cells are solved from a table. Single-tile trays of up to 16 cells, and 5x5,
/// are solved with pattern databases. Both are built on first use and kept. Any other board needs
/// --table or --patterns, unless a short search reaches its goal. A board that is not in a batch is
/// searched for as long as --time-limit allows.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph solve \"8 6 7/2 5 4/3 0 1\" --count
  puzgraph solve 812043765 --goal snail --steps
  puzgraph solve \"5 1 6 2 4 0 3\" --run theta.json
  puzgraph solve --file board.txt --patterns left.pdb --patterns right.pdb
  puzgraph solve --batch boards.txt --goal blank-first --json")]
pub struct Args {
    #[command(flatten)]
    boards: BoardArgs,
    /// Whose direction the letters name
    #[arg(long, value_enum, default_value_t)]
    moves: MoveNotation,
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

impl Args {
    /// Whether every shortest solution must be found, and not only one.
    fn needs_all_solutions(&self) -> bool {
        self.count || self.all
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let files = args.solver.open_files()?;
    let reader = args.shape.reader(files.puzzle())?;
    reader.note_differing_goal();
    let display = ProgressDisplay::default();
    let mut solver = args
        .solver
        .solver_with(files, args.boards.workload(), &display)?;
    args.boards.answer_each(&reader, |problem, line, out| {
        let found = if args.needs_all_solutions() {
            solver.solve_all(&problem.puzzle, &problem.board, &problem.goal)
        } else {
            solver.solve(&problem.puzzle, &problem.board, &problem.goal)
        };
        display.clear();
        let Some(solutions) = found? else {
            write_unsolvable(&args, problem, &mut solver, line, out)?;
            return Ok(Exit::No);
        };

        let answer = Answer {
            args: &args,
            problem,
            first: solutions.first(),
            solutions: &solutions,
        };
        if args.boards.json {
            line.write_json(out, answer.json(&mut solver))?;
        } else {
            answer.write_text(line, out)?;
        }
        if args.all && solutions.count() > args.limit.into() {
            exit::note(format_args!(
                "note: {}only {} solutions are listed; raise --limit",
                line.prefix(),
                args.limit
            ));
        }
        Ok(Exit::Done)
    })
}

fn write_unsolvable(
    args: &Args,
    problem: &Problem,
    solver: &mut Solver,
    line: BatchLine,
    out: &mut dyn Write,
) -> io::Result<()> {
    if args.boards.json {
        let mut object = problem.json(false, solver);
        object["distance"] = Value::Null;
        object["tiles"] = Value::Null;
        line.write_json(out, object)
    } else {
        let answer = problem.describe_unsolvable(solver);
        writeln!(out, "{}{answer}", line.prefix())
    }
}

/// The solutions of one board, with the options that say how much of them to write.
struct Answer<'a> {
    args: &'a Args,
    problem: &'a Problem,
    solutions: &'a Solutions,
    /// The solution that is always shown.
    first: Path,
}

impl Answer<'_> {
    fn moves(&self, path: &Path) -> String {
        let Problem { puzzle, board, .. } = self.problem;
        write_moves(path, self.args.moves.letters(), puzzle, board)
    }

    /// Returns the solutions that `--all` lists.
    fn listed(&self) -> impl Iterator<Item = Path> {
        self.solutions.iter().take(self.args.limit)
    }

    fn json(&self, solver: &mut Solver) -> Value {
        let Problem { puzzle, board, .. } = self.problem;
        let mut object = self.problem.json(true, solver);
        object["distance"] = self.first.len().into();
        object["metric"] = json!(puzzle.metric());
        object["moves_name"] = self.args.moves.json_name(puzzle).into();
        object["method"] = json!(self.solutions.method());
        object["lower_bound"] = self.solutions.lower_bound().into();
        if let Some(nodes) = self.solutions.nodes() {
            object["nodes"] = nodes.into();
        }
        if let Some((harder, boards)) = self.solutions.harder() {
            object["harder"] = harder.to_string().into();
            object["harder_share"] = (harder as f64 / boards as f64).into();
        }
        if self.args.needs_all_solutions() {
            object["count"] = self.solutions.count().to_string().into();
        }
        if self.args.all {
            object["solutions"] = self.listed().map(|path| self.path_json(&path)).collect();
        }
        if self.args.steps {
            let steps = self.first.boards(puzzle, board);
            object["steps"] = steps.map(|step| words::board(puzzle, &step)).collect();
        }
        add_fields(&mut object, self.path_json(&self.first));
        object
    }

    fn path_json(&self, path: &Path) -> Value {
        let Problem { puzzle, board, .. } = self.problem;
        json!({ "moves": self.moves(path), "tiles": path.tiles(puzzle, board) })
    }

    fn write_text(&self, line: BatchLine, out: &mut dyn Write) -> io::Result<()> {
        if line.is_in_batch() {
            self.write_on_one_line(line, out)?;
        } else {
            self.write_in_full(out)?;
        }
        if self.args.all {
            for path in self.listed() {
                writeln!(out, "  {}", self.moves(&path))?;
            }
        }
        if self.args.steps {
            self.write_steps(out)?;
        }
        Ok(())
    }

    /// Gives the distance with its metric, as in `31 single-tile moves`.
    fn distance(&self) -> String {
        let noun = format!("{} move", self.problem.puzzle.metric());
        counted(self.first.len() as u64, &noun)
    }

    /// Gives the moves of the first solution, and says how to read them.
    fn first_moves(&self) -> String {
        let legend = self.args.moves.legend(&self.problem.puzzle);
        if self.first.is_empty() {
            format!("none ({legend})")
        } else {
            format!("{} ({legend})", self.moves(&self.first))
        }
    }

    fn write_on_one_line(&self, line: BatchLine, out: &mut dyn Write) -> io::Result<()> {
        let mut text = format!("{}: {}", self.distance(), self.first_moves());
        if self.args.needs_all_solutions() {
            text += &format!("; shortest solutions: {}", self.solutions.count());
        }
        let (shape, suffix) = (self.problem.describe(), self.problem.suffix());
        writeln!(out, "{}{text}; {shape}{suffix}", line.prefix())
    }

    fn write_in_full(&self, out: &mut dyn Write) -> io::Result<()> {
        let Problem { puzzle, board, .. } = self.problem;
        writeln!(out, "puzzle     {}", self.problem.describe())?;
        if let Some(label) = self.problem.label() {
            writeln!(out, "label      {label}")?;
        }
        writeln!(out, "distance   {}", self.distance())?;
        writeln!(out, "moves      {}", self.first_moves())?;
        // On a graph the moves are already written as tiles.
        if puzzle.grid().is_some() && !self.first.is_empty() {
            let tiles = self.first.tiles(puzzle, board);
            writeln!(out, "tiles      {}", spaced(tiles))?;
        }
        if let Some((harder, boards)) = self.solutions.harder() {
            writeln!(
                out,
                "harder     {} of {} ({})",
                grouped(harder),
                counted(boards, "solvable board"),
                percent(harder, boards)
            )?;
        }
        if self.args.needs_all_solutions() {
            writeln!(out, "solutions  {}", self.solutions.count())?;
        }
        Ok(())
    }

    /// Draws the board at the start and after each move of the first solution.
    fn write_steps(&self, out: &mut dyn Write) -> io::Result<()> {
        let Problem { puzzle, board, .. } = self.problem;
        write!(out, "\nstart\n{}", draw(puzzle, board))?;
        // There is one tile for each slide, and a multi-tile move is several slides.
        let mut tiles = self.first.tiles(puzzle, board).into_iter();
        let steps = self.first.moves().zip(self.first.boards(puzzle, board));
        for (index, (slides, after)) in steps.enumerate() {
            let moved_tiles = spaced(tiles.by_ref().take(slides.len()));
            writeln!(out, "\nmove {}: slide {moved_tiles}", index + 1)?;
            write!(out, "{}", draw(puzzle, &after))?;
        }
        Ok(())
    }
}

/// Writes a share as a percentage, with enough decimals that it reads as 0% or 100% only if it is.
fn percent(part: u64, whole: u64) -> String {
    let percentage = 100.0 * part as f64 / whole as f64;
    let to_nearer_end = percentage.min(100.0 - percentage);
    let decimals = if to_nearer_end > 0.0 {
        // This many decimals show two significant digits of that difference.
        (1.0 - to_nearer_end.log10()).ceil().max(1.0) as usize
    } else {
        0
    };
    format!("{percentage:.decimals$}%")
}
