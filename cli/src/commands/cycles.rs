//! `puzgraph cycles`: tours of the blank that cycle three tiles.

use crate::boards::{Meter, Mover, Question, ShapeArgs, SolverArgs, joined, read_text, spaced};
use crate::exit::Exit;
use crate::formats::words::counted;
use anyhow::Result;
use puzgraph_engine::cycles::{self, Plan, Tour};
use puzgraph_engine::notation::write_moves;
use puzgraph_engine::puzzle::{Board, Puzzle, Tile};
use puzgraph_engine::solve::{Path, Solver};
use puzgraph_engine::table::Table;
use serde_json::{Value, json};
use std::io::{self, Write};

/// Find tours of the blank that cycle three tiles, list them all, or solve a board by them alone
///
/// With only a PUZZLE, it counts the shortest tours of all 3-cycles by their length.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  puzgraph cycles 3x3\n  puzgraph cycles 4x4 --tiles 1,2,3\n  \
                        puzgraph cycles --solve \"8 6 7/2 5 4/3 0 1\""
)]
pub struct Args {
    /// ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE, graph6:TEXT or a built-in puzzle
    #[arg(value_name = "PUZZLE", required_unless_present_any = ["solve", "size", "puzzle"])]
    #[arg(conflicts_with_all = ["size", "puzzle"])]
    spelling: Option<String>,
    /// Give the shortest tour that takes tile A to B's cell, B to C's and C to A's
    #[arg(long, value_name = "A,B,C", value_parser = three_tiles, conflicts_with_all = ["solve", "goal"])]
    tiles: Option<[Tile; 3]>,
    /// List every 3-cycle with its tour
    #[arg(long, conflicts_with_all = ["tiles", "solve"])]
    list: bool,
    /// Solve a board by the fewest 3-cycles; - reads it from standard input
    #[arg(long, value_name = "BOARD", allow_hyphen_values = true)]
    solve: Option<String>,
    /// Whose direction the letters name
    #[arg(long, value_enum, default_value_t)]
    moves: Mover,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    shape: ShapeArgs,
    #[command(flatten)]
    solver: SolverArgs,
}

fn three_tiles(text: &str) -> Result<[Tile; 3], &'static str> {
    let words = text
        .split([',', ' ', '(', ')'])
        .filter(|word| !word.is_empty());
    let tiles: Option<Vec<Tile>> = words.map(|word| word.parse().ok()).collect();
    tiles
        .and_then(|tiles| tiles.try_into().ok())
        .ok_or("give three tiles, as in 1,2,3")
}

pub fn run(mut args: Args) -> Result<Exit> {
    args.shape.puzzle = args.shape.puzzle.or(args.spelling.take());
    let (table, meter) = (args.solver.open_table()?, Meter::default());
    let reader = args.shape.reader(table.as_ref().map(Table::puzzle))?;
    let mut solver = args.solver.solver(table, &meter);
    let report = Report {
        mover: args.moves,
        meter,
    };
    let (answer, code) = match (&args.solve, args.tiles) {
        (Some(text), _) => {
            let text = if text == "-" {
                read_text("-".as_ref())?
            } else {
                text.clone()
            };
            report.solution(&mut solver, &reader.read(&text)?)?
        }
        (_, Some(tiles)) => report.tour(&mut solver, &reader.puzzle_alone()?, tiles)?,
        _ => (
            report.census(&mut solver, &reader.puzzle_alone()?, args.list)?,
            Exit::Done,
        ),
    };
    let text = if args.json {
        answer.json.to_string()
    } else {
        answer.lines.join("\n")
    };
    writeln!(io::stdout(), "{text}")?;
    Ok(code)
}

/// An answer in both forms.
struct Answer {
    lines: Vec<String>,
    json: Value,
}

struct Report {
    mover: Mover,
    meter: Meter,
}

impl Report {
    fn finished<T>(&self, result: Result<T, cycles::CycleError>) -> Result<T> {
        self.meter.clear();
        Ok(result?)
    }

    /// A path from `board` as a line of words and as JSON.
    fn path(&self, puzzle: &Puzzle, board: &Board, path: &Path) -> (String, Value) {
        let moves = write_moves(path, self.mover.letters(), puzzle, board);
        let json =
            json!({ "length": path.len(), "moves": moves, "tiles": path.tiles(puzzle, board) });
        (
            format!("{}: {moves}", counted(path.len() as u64, "move")),
            json,
        )
    }

    fn cycle(&self, puzzle: &Puzzle, board: &Board, tour: &Tour) -> (String, Value) {
        let (line, json) = self.path(puzzle, board, &tour.path);
        (
            format!("({}) in {line}", spaced(tour.tiles)),
            joined(json, json!({ "cycle": tour.tiles })),
        )
    }

    fn heading(&self, puzzle: &Puzzle) -> Answer {
        Answer {
            lines: vec![format!("{puzzle} ({})", self.mover.legend(puzzle))],
            json: json!({ "puzzle": puzzle.to_string(), "moves_name": self.mover.key(puzzle) }),
        }
    }

    fn tour(
        &self,
        solver: &mut Solver,
        puzzle: &Puzzle,
        tiles: [Tile; 3],
    ) -> Result<(Answer, Exit)> {
        let tour = self.finished(cycles::shortest(solver, puzzle, tiles))?;
        let (line, more) = match &tour {
            Some(tour) => self.cycle(puzzle, &puzzle.goal(), tour),
            None => (
                format!("no tour cycles ({}) and nothing else", spaced(tiles)),
                json!({ "length": null }),
            ),
        };
        let Answer { mut lines, json } = self.heading(puzzle);
        lines.push(line);
        Ok((
            Answer {
                lines,
                json: joined(json, more),
            },
            if tour.is_some() { Exit::Done } else { Exit::No },
        ))
    }

    fn census(&self, solver: &mut Solver, puzzle: &Puzzle, list: bool) -> Result<Answer> {
        let tours = self.finished(cycles::census(solver, puzzle))?;
        let lengths = || {
            tours
                .chunk_by(|a, b| a.path.len() == b.path.len())
                .map(|same| (same[0].path.len(), same.len()))
        };
        let Answer {
            mut lines,
            mut json,
        } = self.heading(puzzle);
        lines.push("length  3-cycles".into());
        lines.extend(lengths().map(|(length, count)| format!("{length:>6}  {count:>8}")));
        lines.push(format!(" total  {:>8}", tours.len()));
        json["total"] = tours.len().into();
        json["lengths"] = lengths()
            .map(|(length, count)| json!({ "length": length, "count": count }))
            .collect();
        if list {
            let (more, objects): (Vec<_>, Vec<_>) = tours
                .iter()
                .map(|tour| self.cycle(puzzle, &puzzle.goal(), tour))
                .unzip();
            lines.extend(more);
            json["tours"] = objects.into();
        }
        Ok(Answer { lines, json })
    }

    fn solution(&self, solver: &mut Solver, question: &Question) -> Result<(Answer, Exit)> {
        let Question {
            puzzle,
            board: start,
            goal,
        } = question;
        let Some(plan) = self.finished(cycles::solve(solver, puzzle, start, goal))? else {
            return Ok((
                Answer {
                    lines: vec![question.refusal(solver)],
                    json: question.json(false, solver),
                },
                Exit::No,
            ));
        };
        let Plan {
            approach, tours, ..
        } = &plan;
        let mut lines = vec![format!(
            "{} ({})",
            question.setting(),
            self.mover.legend(puzzle)
        )];
        let (line, approach_json) = self.path(puzzle, start, approach);
        lines.extend((!approach.is_empty()).then(|| format!("blank home in {line}")));
        let (mut board, mut objects) = (approach.end(puzzle, start), Vec::new());
        for tour in tours {
            let (line, object) = self.cycle(puzzle, &board, tour);
            lines.push(line);
            objects.push(object);
            board = tour.path.end(puzzle, &board);
        }
        let (line, whole) = self.path(puzzle, start, &plan.path());
        lines.push(format!(
            "solved by {} in {line}",
            counted(tours.len() as u64, "3-cycle")
        ));
        let parts = json!({ "approach": approach_json, "tours": objects, "moves_name": self.mover.key(puzzle) });
        Ok((
            Answer {
                lines,
                json: [whole, parts]
                    .into_iter()
                    .fold(question.json(true, solver), joined),
            },
            Exit::Done,
        ))
    }
}
