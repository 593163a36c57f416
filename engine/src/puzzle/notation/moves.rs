//! Reads and writes moves: as directions with counts, such as `L2 U`, or as the tiles that slide.

use super::error::{Illegal, NotationError};
use super::size::split_while;
use crate::puzzle::grid::Direction;
use crate::puzzle::{Board, Cell, Metric, Path, Puzzle, Slide, Tile};
use crate::text::excerpt;

/// The most slides that [`parse_moves`] replays. A limit is needed because on a torus no edge stops
/// a move with a huge count.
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

impl Letters {
    /// Converts a written direction into the tile's direction. The same conversion also goes back.
    fn convert(self, direction: Direction) -> Direction {
        match self {
            Self::Tile => direction,
            Self::Blank => direction.opposite(),
        }
    }
}

/// The ways to write one direction.
struct Spelling {
    letter: char,
    word: &'static str,
    arrow: char,
}

fn spelling(direction: Direction) -> Spelling {
    let (letter, word, arrow) = match direction {
        Direction::Up => ('U', "up", '↑'),
        Direction::Down => ('D', "down", '↓'),
        Direction::Left => ('L', "left", '←'),
        Direction::Right => ('R', "right", '→'),
    };
    Spelling {
        letter,
        word,
        arrow,
    }
}

/// One move as the text gives it.
#[derive(Clone, Copy)]
enum WrittenMove {
    /// `count` slides in one direction, as in `L2`.
    Direction { direction: Direction, count: usize },
    /// One slide of a tile, as in `5`, perhaps along the edge with a given twist, as in `5:1`.
    Tile { tile: Tile, twist: Option<u32> },
}

impl WrittenMove {
    fn slide_count(self) -> usize {
        match self {
            Self::Direction { count, .. } => count,
            Self::Tile { .. } => 1,
        }
    }

    fn append_to(self, text: &mut String) {
        match self {
            Self::Direction { direction, count } => {
                text.push(spelling(direction).letter);
                if count > 1 {
                    text.push_str(&count.to_string());
                }
            }
            Self::Tile { tile, twist } => {
                text.push_str(&tile.to_string());
                if let Some(twist) = twist {
                    text.push_str(&format!(":{twist}"));
                }
            }
        }
    }

    /// The next slide that this move makes on `board`.
    fn slide(self, letters: Letters, puzzle: &Puzzle, board: &Board) -> Result<Slide, Illegal> {
        match self {
            Self::Direction { direction, .. } => {
                slide_in_direction(letters.convert(direction), puzzle, board.blank())
            }
            Self::Tile { tile, twist } => slide_of_tile(tile, twist, puzzle, board),
        }
    }
}

/// Replays `text` from `board`, and fails at the first move that cannot be read or made.
///
/// A move is a direction with an optional count (`L`, `l2`, `left`, `←`), or the number of the tile
/// that slides. Where several edges with different twists lead from a tile to the blank, `5:1`
/// picks one. In the path that is returned, each slide is a move of its own.
pub fn parse_moves(
    text: &str,
    letters: Letters,
    puzzle: &Puzzle,
    board: &Board,
) -> Result<Path, NotationError> {
    let mut board = board.clone();
    let mut path = Path::default();
    let mut move_number = 0;
    for word in words(text) {
        // One word may hold several moves, as `R2D` does.
        let mut rest = word;
        while !rest.is_empty() {
            let Some((written, after)) = split_first_move(rest) else {
                return Err(NotationError::NotAMove {
                    found: excerpt(rest.trim()),
                });
            };
            let move_text = &rest[..rest.len() - after.len()];
            move_number += 1;
            for _ in 0..written.slide_count() {
                if path.len() == MAX_SLIDES {
                    return Err(NotationError::TooManySlides {
                        found: excerpt(move_text.trim()),
                    });
                }
                let slide = written.slide(letters, puzzle, &board).map_err(|reason| {
                    NotationError::IllegalMove {
                        number: move_number,
                        found: excerpt(move_text.trim()),
                        slide: path.len() + 1,
                        reason,
                    }
                })?;
                board.slide(slide, puzzle.sides());
                path.push(&[slide]);
            }
            rest = after;
        }
    }
    Ok(path)
}

/// The words of a list of moves, without its comments and punctuation. Some may be empty.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| c.is_whitespace() || ",;[](){}\"'".contains(c);
    text.lines().flat_map(move |line| {
        let (before_comment, _) = split_while(line, |c| c != '#');
        before_comment.split(is_separator)
    })
}

/// Reads the move at the start of a word, and returns it with the rest of the word. The number of a
/// tile must be the whole word.
fn split_first_move(word: &str) -> Option<(WrittenMove, &str)> {
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        let (tile, twist) = match word.split_once([':', '^']) {
            Some((tile, twist)) => (tile, Some(twist.parse().ok()?)),
            None => (word, None),
        };
        let tile = tile.parse().ok()?;
        return Some((WrittenMove::Tile { tile, twist }, ""));
    }
    let (direction, rest) = split_direction(word)?;
    let (digits, rest) = split_while(rest, |c| c.is_ascii_digit());
    // A count that is too large to hold is still a count. It fails later, like any other large one.
    let count = if digits.is_empty() {
        1
    } else {
        digits.parse().unwrap_or(usize::MAX)
    };
    if count == 0 {
        return None;
    }
    Some((WrittenMove::Direction { direction, count }, rest))
}

/// Reads the direction at the start of `text`, and returns it with the rest of the text.
fn split_direction(text: &str) -> Option<(Direction, &str)> {
    for direction in Direction::ALL {
        let Spelling {
            letter,
            word,
            arrow,
        } = spelling(direction);
        // The word is tried first, because it begins with the letter.
        if let Some((start, rest)) = text.split_at_checked(word.len())
            && start.eq_ignore_ascii_case(word)
        {
            return Some((direction, rest));
        }
        if let Some(rest) = text.strip_prefix([letter, letter.to_ascii_lowercase(), arrow]) {
            return Some((direction, rest));
        }
    }
    None
}

/// The slide in which a tile goes in `direction` into a blank on `blank`.
fn slide_in_direction(
    direction: Direction,
    puzzle: &Puzzle,
    blank: Cell,
) -> Result<Slide, Illegal> {
    if puzzle.grid().is_none() {
        return Err(Illegal::LetterOnGraph);
    }
    match puzzle.neighbour(blank, direction.opposite()) {
        Some(from) => Ok(Slide { from, twist: 0 }),
        None => Err(Illegal::Edge {
            blank: puzzle.cell_name(blank),
            direction: spelling(direction).word,
        }),
    }
}

/// The slide that takes `tile` into the blank. `twist` is needed only if there are several.
fn slide_of_tile(
    tile: Tile,
    twist: Option<u32>,
    puzzle: &Puzzle,
    board: &Board,
) -> Result<Slide, Illegal> {
    let mut slides = puzzle.slides(board.blank());
    slides.retain(|slide| board.tiles()[slide.from.index()] == tile);
    let Some(&first) = slides.first() else {
        let blank = puzzle.cell_name(board.blank());
        return Err(Illegal::NotBeside { tile, blank });
    };
    match twist {
        Some(twist) => slides
            .into_iter()
            .find(|slide| slide.twist == twist)
            .ok_or(Illegal::NoSuchTwist { tile, twist }),
        None if slides.len() == 1 => Ok(first),
        None => Err(Illegal::SeveralEdges {
            tile,
            twist: first.twist,
        }),
    }
}

/// Writes a path that starts at `board` as text that [`parse_moves`] reads. On a grid it uses
/// letters with counts, and on a graph the numbers of the tiles.
///
/// In the multi-tile metric each word is one move.
pub fn write_moves(path: &Path, letters: Letters, puzzle: &Puzzle, board: &Board) -> String {
    let merges_repeats = puzzle.metric() == Metric::Single;
    let mut board = board.clone();
    let mut moves: Vec<WrittenMove> = Vec::with_capacity(path.len());
    for slides in path.moves() {
        match (
            moves.last_mut(),
            written_move(slides, letters, puzzle, &board),
        ) {
            (
                Some(WrittenMove::Direction { direction, count }),
                WrittenMove::Direction {
                    direction: next, ..
                },
            ) if merges_repeats && *direction == next => *count += slides.len(),
            (_, written) => moves.push(written),
        }
        for &slide in slides {
            board.slide(slide, puzzle.sides());
        }
    }

    let mut text = String::with_capacity(3 * moves.len());
    for written in moves {
        if !text.is_empty() {
            text.push(' ');
        }
        written.append_to(&mut text);
    }
    text
}

/// How one move on `board` is written: as a letter, a tile, or a tile with a twist.
fn written_move(slides: &[Slide], letters: Letters, puzzle: &Puzzle, board: &Board) -> WrittenMove {
    let slide = slides[0];
    if let Some(direction) = tile_direction(puzzle, board.blank(), slide.from) {
        return WrittenMove::Direction {
            direction: letters.convert(direction),
            count: slides.len(),
        };
    }
    let possible = puzzle.slides(board.blank());
    let edges_from_tile = possible.iter().filter(|other| other.from == slide.from);
    WrittenMove::Tile {
        tile: board.tiles()[slide.from.index()],
        twist: (edges_from_tile.count() > 1).then_some(slide.twist),
    }
}

/// The direction in which the tile on `from` slides to `blank`, if the puzzle has a grid.
///
/// On a torus that is two cells wide two directions fit, and the one that does not wrap is chosen.
fn tile_direction(puzzle: &Puzzle, blank: Cell, from: Cell) -> Option<Direction> {
    let grid = puzzle.grid()?;
    for direction in Direction::ALL {
        if grid.neighbour(from, direction) == Some(blank) {
            return Some(direction);
        }
    }
    Direction::ALL
        .into_iter()
        .find(|&direction| grid.wrapping_neighbour(from, direction) == Some(blank))
}
