//! Recognises the size of a board in a line of text, such as `3x4` or `size: 3 rows by 4 columns`.

use super::written_tile::WrittenTile;
use crate::puzzle::Grid;

/// Words that make a size of the two numbers on either side of them.
const JOINING_WORDS: [&str; 6] = ["by", "rows", "rows x", "rows by", "cols", "columns"];

/// A longer line than this is not searched for a size.
const MAX_LINE_LENGTH: usize = 10_000;

/// A size that was found in a line.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub grid: Grid,
    /// Whether the line says nothing besides the size.
    pub is_whole_line: bool,
}

/// Finds the first two numbers in `line` that are joined as in `3x4`, `3 by 4` or `3 rows x 4`.
pub(super) fn find_size(line: &str) -> Option<Size> {
    if line.len() > MAX_LINE_LENGTH || !line.contains(char::is_alphabetic) {
        return None;
    }
    let line = line.to_lowercase();
    let (opening, numbers) = split_numbers(&line);
    let opening = trim_to_letters(opening);
    for pair in numbers.windows(2) {
        let (first, second) = (&pair[0], &pair[1]);
        let between = first.text_after;
        let closing = trim_to_letters(second.text_after);

        // With spaces round the x, `4 x 5` is a row with a blank in it, unless the line opens with
        // a word.
        let opens_with_word = !opening.is_empty() && opening != "x";
        let joined_by_x = between == "x" || (between.trim() == "x" && opens_with_word);
        if !joined_by_x && !JOINING_WORDS.contains(&trim_to_letters(between)) {
            continue;
        }
        let Some(mut grid) = parse_grid(first.digits, second.digits) else {
            continue;
        };
        if names_columns_first(opening, trim_to_letters(between), closing) {
            grid = grid.transposed();
        }

        // A line such as `1x23` is a packed board with x for its blank, and is not a size.
        let is_packed_board = WrittenTile::parse_packed(line.trim()).is_some()
            && (first.digits.len() > 1 || second.digits.len() > 1);
        let is_whole_line = numbers.len() == 2
            && ["", "size"].contains(&opening)
            && ["", "cols", "columns"].contains(&closing)
            && !is_packed_board;
        // Without any word, `1x2` among other numbers is part of a board whose blank is `x`.
        let has_words = !joined_by_x || !opening.is_empty() || !closing.is_empty();
        if is_whole_line || has_words {
            return Some(Size {
                grid,
                is_whole_line,
            });
        }
    }
    None
}

/// Whether the words round two numbers say that the first counts the columns, as they do in
/// `3 columns, 2 rows` and in `cols 3, rows 2`.
fn names_columns_first(before: &str, between: &str, after: &str) -> bool {
    let is_columns = |text: &str| text.ends_with("cols") || text.ends_with("columns");
    let words_follow_numbers = is_columns(between) && after.starts_with("rows");
    let words_precede_numbers = is_columns(before) && between == "rows";
    words_follow_numbers || words_precede_numbers
}

/// The grid with these numbers of rows and columns, if both are numbers and such a grid is allowed.
pub(super) fn parse_grid(rows: &str, cols: &str) -> Option<Grid> {
    Grid::new(rows.parse().ok()?, cols.parse().ok()?).ok()
}

/// A run of digits in a line, and what follows it up to the next run.
struct Number<'a> {
    digits: &'a str,
    text_after: &'a str,
}

/// Splits a line into the text before its first number, and its numbers.
fn split_numbers(line: &str) -> (&str, Vec<Number<'_>>) {
    let (opening, mut rest) = split_while(line, |c| !c.is_ascii_digit());
    let mut numbers = Vec::new();
    while !rest.is_empty() {
        let (digits, after_digits) = split_while(rest, |c| c.is_ascii_digit());
        let (text_after, after_text) = split_while(after_digits, |c| !c.is_ascii_digit());
        numbers.push(Number { digits, text_after });
        rest = after_text;
    }
    (opening, numbers)
}

/// Splits `text` before the first character that `belongs` rejects.
pub(super) fn split_while(text: &str, belongs: fn(char) -> bool) -> (&str, &str) {
    let end = text.find(|c| !belongs(c)).unwrap_or(text.len());
    text.split_at(end)
}

/// Drops the spaces and punctuation from both ends of `text`.
fn trim_to_letters(text: &str) -> &str {
    text.trim_matches(|c: char| !c.is_alphabetic())
}
