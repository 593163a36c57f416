//! Moves as letters, run lengths and tile numbers.

use super::error::{Illegal, NotationError};
use crate::puzzle::Path;
use crate::puzzle::{Board, Cell, Metric, Puzzle, Shape, Slide, Tile};
use crate::text::excerpt;

/// The most slides that [`parse_moves`] replays. On a torus a run never meets an edge.
pub const MAX_SLIDES: usize = 10_000_000;

/// Whose direction the letters `U`, `D`, `L` and `R` name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Letters {
    /// That of the tile that slides.
    #[default]
    Tile,
    /// That of the blank, which goes the other way.
    Blank,
}

/// The way that a tile slides. Opposites are neighbours in [`DIRECTIONS`].
#[derive(Clone, Copy, PartialEq, Eq)]
struct Direction(usize);

/// Letter, word, arrow, and the step in rows and columns.
const DIRECTIONS: [(char, &str, char, (isize, isize)); 4] = [
    ('U', "up", '↑', (-1, 0)),
    ('D', "down", '↓', (1, 0)),
    ('L', "left", '←', (0, -1)),
    ('R', "right", '→', (0, 1)),
];

impl Direction {
    /// Turns the tile's direction into the written one, or the written one into the tile's.
    fn seen_by(self, letters: Letters) -> Self {
        Self(self.0 ^ usize::from(letters == Letters::Blank))
    }

    /// The cell whose tile slides this way into `blank`, round the edge only with `wrap`.
    fn source(self, puzzle: &Puzzle, blank: Cell, wrap: bool) -> Option<Cell> {
        let (grid, step) = (puzzle.grid()?, DIRECTIONS[self.0].3);
        let back = |at: usize, by: isize, size: usize| match wrap {
            true => (at + size).wrapping_add_signed(-by) % size,
            false => at.wrapping_add_signed(-by),
        };
        let (row, col) = grid.position(blank);
        grid.cell(
            back(row, step.0, grid.rows()),
            back(col, step.1, grid.cols()),
        )
        .ok()
        .filter(|&cell| cell != blank)
    }

    /// The direction of a slide on a grid. Where a torus is two cells wide, it is the one that does not wrap.
    fn of(puzzle: &Puzzle, blank: Cell, from: Cell) -> Option<Self> {
        let find = |wrap| {
            (0..4)
                .map(Self)
                .find(|way| way.source(puzzle, blank, wrap) == Some(from))
        };
        find(false).or_else(|| find(true))
    }
}

/// One written move.
#[derive(Clone, Copy)]
enum Step {
    Run(Direction, usize),
    Tile(Tile, Option<u32>),
}

/// Replays `text` from `board`, and fails at the first move that cannot be read or made.
///
/// A move is a direction with an optional count (`L`, `l2`, `left`, `←`), or the number of the tile that slides. Where
/// edges with different twists lead the same way, `5:1` picks one. In the path, each slide is a move of its own.
pub fn parse_moves(
    text: &str,
    letters: Letters,
    puzzle: &Puzzle,
    board: &Board,
) -> Result<Path, NotationError> {
    let (mut board, mut path) = (board.clone(), Path::default());
    let lines = text
        .lines()
        .map(|line| line.split('#').next().unwrap_or(line));
    let words =
        lines.flat_map(|line| line.split(|c: char| c.is_whitespace() || ",;[](){}\"'".contains(c)));
    let mut number = 0;
    for mut rest in words {
        while !rest.is_empty() {
            let (step, after) = first_step(rest).ok_or_else(|| NotationError::NotAMove {
                found: excerpt(rest),
            })?;
            let found = || excerpt(&rest[..rest.len() - after.len()]);
            number += 1;
            for _ in 0..if let Step::Run(_, count) = step {
                count
            } else {
                1
            } {
                if path.len() == MAX_SLIDES {
                    return Err(NotationError::TooManySlides { found: found() });
                }
                let illegal = |reason| NotationError::IllegalMove {
                    number,
                    found: found(),
                    slide: path.len() + 1,
                    reason,
                };
                let slide = slide_for(step, letters, puzzle, &board).map_err(illegal)?;
                board.slide(slide, puzzle.sides());
                path.push(&[slide]);
            }
            rest = after;
        }
    }
    Ok(path)
}

/// The move at the start of a word, and the rest of the word.
fn first_step(word: &str) -> Option<(Step, &str)> {
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        let step = match word.split_once([':', '^']) {
            Some((tile, twist)) => Step::Tile(tile.parse().ok()?, Some(twist.parse().ok()?)),
            None => Step::Tile(word.parse().ok()?, None),
        };
        return Some((step, ""));
    }
    let (way, rest) =
        DIRECTIONS
            .iter()
            .enumerate()
            .find_map(|(way, &(letter, name, arrow, _))| {
                let spelled = word
                    .split_at_checked(name.len())
                    .filter(|(start, _)| start.eq_ignore_ascii_case(name));
                let rest = spelled.map(|(_, rest)| rest).or(word.strip_prefix([
                    letter,
                    letter.to_ascii_lowercase(),
                    arrow,
                ]));
                Some((Direction(way), rest?))
            })?;
    let (digits, rest) = rest.split_at(
        rest.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(rest.len()),
    );
    let count = if digits.is_empty() {
        1
    } else {
        digits.parse().unwrap_or(usize::MAX)
    };
    (count > 0).then_some((Step::Run(way, count), rest))
}

fn slide_for(
    step: Step,
    letters: Letters,
    puzzle: &Puzzle,
    board: &Board,
) -> Result<Slide, Illegal> {
    let blank = || puzzle.cell_name(board.blank());
    match step {
        Step::Run(..) if puzzle.grid().is_none() => Err(Illegal::LetterOnGraph),
        Step::Run(way, _) => {
            let way = way.seen_by(letters);
            let from = way.source(
                puzzle,
                board.blank(),
                matches!(puzzle.shape(), Shape::Torus(_)),
            );
            let from = from.ok_or_else(|| Illegal::Edge {
                blank: blank(),
                direction: DIRECTIONS[way.0].1,
            })?;
            Ok(Slide { from, twist: 0 })
        }
        Step::Tile(tile, twist) => {
            let mut slides = puzzle.slides(board.blank());
            slides.retain(|slide| board.tiles()[slide.from.index()] == tile);
            match (&slides[..], twist) {
                ([], _) => Err(Illegal::NotBeside {
                    tile,
                    blank: blank(),
                }),
                ([slide], None) => Ok(*slide),
                ([slide, ..], None) => Err(Illegal::SeveralEdges {
                    tile,
                    twist: slide.twist,
                }),
                (_, Some(twist)) => slides
                    .into_iter()
                    .find(|slide| slide.twist == twist)
                    .ok_or(Illegal::NoSuchTwist { tile, twist }),
            }
        }
    }
}

/// A path from `board` as text that [`parse_moves`] reads: letters with run lengths on a grid, tiles on a graph.
///
/// In the multi-tile metric each word is one move.
pub fn write_moves(path: &Path, letters: Letters, puzzle: &Puzzle, board: &Board) -> String {
    let mut board = board.clone();
    let mut words: Vec<(String, usize)> = Vec::new();
    for slides in path.moves() {
        let blank = board.blank();
        let first = slides[0];
        let tile = board.tiles()[first.from.index()];
        let word = match Direction::of(puzzle, blank, first.from) {
            Some(way) => DIRECTIONS[way.seen_by(letters).0].0.to_string(),
            None if puzzle
                .slides(blank)
                .iter()
                .filter(|slide| slide.from == first.from)
                .count()
                == 1 =>
            {
                tile.to_string()
            }
            None => format!("{tile}:{}", first.twist),
        };
        let joins = puzzle.grid().is_some() && puzzle.metric() == Metric::Single;
        match words.last_mut() {
            Some((last, count)) if joins && *last == word => *count += slides.len(),
            _ => words.push((word, slides.len())),
        }
        slides
            .iter()
            .for_each(|&slide| _ = board.slide(slide, puzzle.sides()));
    }
    let text = |(word, count)| {
        if count == 1 {
            word
        } else {
            format!("{word}{count}")
        }
    };
    words.into_iter().map(text).collect::<Vec<_>>().join(" ")
}
