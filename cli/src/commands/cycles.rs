//! `puzgraph cycles`: finds tours of the blank that cycle three tiles and leave the rest alone.

use crate::boards::{
    MoveNotation, Problem, ProgressDisplay, ShapeArgs, SolverArgs, Workload, add_fields,
    argument_or_stdin,
};
use crate::exit::{self, Exit};
use crate::formats::words::{counted, spaced};
use anyhow::Result;
use puzgraph_engine::cycles::{self, Tour};
use puzgraph_engine::notation::write_moves;
use puzgraph_engine::puzzle::{Board, Puzzle, Tile};
use puzgraph_engine::solve::{Path, Solver};
use serde_json::{Value, json};
use std::io::{self, Write};

/// Find tours of the blank that cycle three tiles, list them all, or solve a board by them alone
///
/// With only a PUZZLE, it counts the shortest tours of all 3-cycles by their length.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph cycles 3x3
  puzgraph cycles 4x4 --tiles 1,2,3
  puzgraph cycles --solve \"8 6 7/2 5 4/3 0 1\"")]
pub struct Args {
    /// ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE, graph6:TEXT or a built-in puzzle
    #[arg(value_name = "PUZZLE", required_unless_present_any = ["solve", "size", "puzzle", "run"])]
    #[arg(conflicts_with_all = ["size", "puzzle", "run"])]
    spelling: Option<String>,
    /// Give the shortest tour that takes tile A to B's cell, B to C's and C to A's
    #[arg(long, value_name = "A,B,C", value_parser = parse_three_tiles)]
    #[arg(conflicts_with_all = ["solve", "goal"])]
    tiles: Option<[Tile; 3]>,
    /// List every 3-cycle with its tour
    #[arg(long, conflicts_with_all = ["tiles", "solve"])]
    list: bool,
    /// Solve a board by the fewest 3-cycles; - reads it from standard input
    #[arg(long, value_name = "BOARD", allow_hyphen_values = true)]
    solve: Option<String>,
    /// Whose direction the letters name
    #[arg(long, value_enum, default_value_t)]
    moves: MoveNotation,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    shape: ShapeArgs,
    #[command(flatten)]
    solver: SolverArgs,
}

/// Reads `1,2,3` or `(1 2 3)`.
fn parse_three_tiles(text: &str) -> Result<[Tile; 3], &'static str> {
    const REMEDY: &str = "give three tiles, as in 1,2,3";
    let mut tiles: Vec<Tile> = Vec::new();
    for word in text.split([',', ' ', '(', ')']) {
        if !word.is_empty() {
            tiles.push(word.parse().map_err(|_| REMEDY)?);
        }
    }
    tiles.try_into().map_err(|_| REMEDY)
}

pub fn run(mut args: Args) -> Result<Exit> {
    // The argument PUZZLE is another way to give `--puzzle`.
    if args.spelling.is_some() {
        args.shape.puzzle = args.spelling;
    }
    let files = args.solver.open_files()?;
    let reader = args.shape.reader(files.puzzle())?;
    let display = ProgressDisplay::default();
    let mut finder = TourFinder {
        solver: args
            .solver
            .solver_with(files, Workload::ManyBoards, &display)?,
        notation: args.moves,
        display,
    };
    let answer = if let Some(board) = &args.solve {
        reader.note_differing_goal();
        finder.solve(&reader.read(&argument_or_stdin(board)?)?)?
    } else if let Some(tiles) = args.tiles {
        finder.shortest_tour(&reader.puzzle_without_board()?, tiles)?
    } else {
        finder.count_tours(&reader.puzzle_without_board()?, args.list)?
    };
    let text = if args.json {
        answer.json.to_string()
    } else {
        answer.lines.join("\n")
    };
    exit::allow_closed_pipe(writeln!(io::stdout(), "{text}"))?;
    Ok(answer.exit)
}

/// The command's answer, both as text and as JSON.
struct Answer {
    lines: Vec<String>,
    json: Value,
    exit: Exit,
}

/// A sequence of moves, both as a line of text and as a JSON object.
struct WrittenPath {
    line: String,
    json: Value,
}

/// Answers the three kinds of request that the command takes.
struct TourFinder {
    solver: Solver,
    notation: MoveNotation,
    display: ProgressDisplay,
}

impl TourFinder {
    /// Answers `--tiles`.
    fn shortest_tour(&mut self, puzzle: &Puzzle, tiles: [Tile; 3]) -> Result<Answer> {
        let found = cycles::shortest(&mut self.solver, puzzle, tiles);
        self.display.clear();
        let mut answer = self.heading(puzzle);
        if let Some(tour) = found? {
            let written = self.write_tour(puzzle, &puzzle.goal(), &tour);
            answer.lines.push(written.line);
            add_fields(&mut answer.json, written.json);
        } else {
            let line = format!("no tour cycles ({}) and nothing else", spaced(tiles));
            answer.lines.push(line);
            answer.json["length"] = Value::Null;
            answer.exit = Exit::No;
        }
        Ok(answer)
    }

    /// Counts the shortest tours of all 3-cycles by their length, and lists them if `list` is set.
    fn count_tours(&mut self, puzzle: &Puzzle, list: bool) -> Result<Answer> {
        let found = cycles::census_with_progress(&mut self.solver, puzzle, |done| {
            self.display.show_share("finding the tours", done);
        });
        self.display.clear();
        let tours = found?;

        let mut answer = self.heading(puzzle);
        answer.lines.push("length  3-cycles".into());
        let mut lengths = Vec::new();
        // The tours come sorted by length.
        for equally_long in tours.chunk_by(|a, b| a.path.len() == b.path.len()) {
            let length = equally_long[0].path.len();
            let count = equally_long.len();
            answer.lines.push(format!("{length:>6}  {count:>8}"));
            lengths.push(json!({ "length": length, "count": count }));
        }
        answer.lines.push(format!(" total  {:>8}", tours.len()));
        answer.json["total"] = tours.len().into();
        answer.json["lengths"] = lengths.into();

        if list {
            let mut objects = Vec::new();
            for tour in &tours {
                let written = self.write_tour(puzzle, &puzzle.goal(), tour);
                answer.lines.push(written.line);
                objects.push(written.json);
            }
            answer.json["tours"] = objects.into();
        }
        Ok(answer)
    }

    /// Answers `--solve`: the blank first goes home, and then makes one tour for each 3-cycle.
    fn solve(&mut self, problem: &Problem) -> Result<Answer> {
        let puzzle = &problem.puzzle;
        let start = &problem.board;
        let found = cycles::solve(&mut self.solver, puzzle, start, &problem.goal);
        self.display.clear();
        let Some(plan) = found? else {
            return Ok(Answer {
                lines: vec![problem.describe_unsolvable(&mut self.solver)],
                json: problem.json(false, &mut self.solver),
                exit: Exit::No,
            });
        };

        let legend = self.notation.legend(puzzle);
        let mut lines = vec![format!(
            "{} ({legend}){}",
            problem.describe(),
            problem.suffix()
        )];
        let approach = self.write_path(puzzle, start, &plan.approach);
        if !plan.approach.is_empty() {
            lines.push(format!("blank home in {}", approach.line));
        }
        let mut board = plan.approach.end(puzzle, start);
        let mut tours = Vec::new();
        for tour in &plan.tours {
            let written = self.write_tour(puzzle, &board, tour);
            lines.push(written.line);
            tours.push(written.json);
            board = tour.path.end(puzzle, &board);
        }
        let whole = self.write_path(puzzle, start, &plan.path());
        let cycles = counted(tours.len() as u64, "3-cycle");
        lines.push(format!("solved by {cycles} in {}", whole.line));

        let mut json = problem.json(true, &mut self.solver);
        add_fields(&mut json, whole.json);
        json["approach"] = approach.json;
        json["tours"] = tours.into();
        json["moves_name"] = self.notation.json_name(puzzle).into();
        Ok(Answer {
            lines,
            json,
            exit: Exit::Done,
        })
    }

    /// Begins an answer about a whole puzzle.
    fn heading(&self, puzzle: &Puzzle) -> Answer {
        Answer {
            lines: vec![format!("{puzzle} ({})", self.notation.legend(puzzle))],
            json: json!({
                "puzzle": puzzle.to_string(),
                "moves_name": self.notation.json_name(puzzle),
            }),
            exit: Exit::Done,
        }
    }

    fn write_path(&self, puzzle: &Puzzle, start: &Board, path: &Path) -> WrittenPath {
        let moves = write_moves(path, self.notation.letters(), puzzle, start);
        WrittenPath {
            line: format!("{}: {moves}", counted(path.len() as u64, "move")),
            json: json!({
                "length": path.len(),
                "moves": moves,
                "tiles": path.tiles(puzzle, start),
            }),
        }
    }

    fn write_tour(&self, puzzle: &Puzzle, start: &Board, tour: &Tour) -> WrittenPath {
        let mut written = self.write_path(puzzle, start, &tour.path);
        written.line = format!("({}) in {}", spaced(tour.tiles), written.line);
        written.json["cycle"] = json!(tour.tiles);
        written
    }
}
