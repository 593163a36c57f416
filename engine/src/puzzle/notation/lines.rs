//! Finds the lines that hold a board's tiles among comments, titles and the borders of tables.

use super::rows::words;
use super::size::find_size;
use super::written_tile::WrittenTile;
use crate::puzzle::Grid;
use crate::text::SPREADSHEET_ERRORS;

/// The part of a text that holds a board, and what the rest of the text says of the board's size.
#[derive(Default)]
pub(super) struct BoardLines {
    /// The lines with tiles, in order, without their comments and labels.
    pub tile_lines: Vec<String>,
    /// A size that has a line to itself. The board must have this size.
    pub stated_size: Option<Grid>,
    /// Sizes in titles and labels. These are only hints, since they may be about something else.
    pub mentioned_sizes: Vec<Grid>,
}

impl BoardLines {
    pub fn of(text: &str) -> Self {
        let mut found = Self::default();
        // The lines of text since the last line of tiles. Text above or below the board is dropped.
        // Text between two rows may be a mistyped row, so it is kept, to be refused later.
        let mut text_lines = Vec::new();
        for line in text.split(['\n', '\r']).map(clean) {
            if is_empty_or_border(&line) {
                continue;
            }
            if let Some(size) = find_size(&line)
                && size.is_whole_line
            {
                found.stated_size = Some(size.grid);
                continue;
            }
            let (label, rest) = split_label(&line);
            if is_title(rest) || is_labelled_value(label, rest) {
                found.note_size_in(&line);
                text_lines.push(line);
                continue;
            }
            found.note_size_in(label);
            if found.tile_lines.is_empty() {
                text_lines.clear();
            }
            found.tile_lines.append(&mut text_lines);
            found.tile_lines.push(rest.to_owned());
        }
        found
    }

    fn note_size_in(&mut self, text: &str) {
        if let Some(size) = find_size(text) {
            self.mentioned_sizes.push(size.grid);
        }
    }
}

/// Whether a line in a list of boards is not meant to hold a board. That is so of an empty line, a
/// comment, the border of a table, a Markdown fence and a spreadsheet's `sep=` line.
pub fn is_filler(line: &str) -> bool {
    let cleaned = clean(line);
    is_empty_or_border(&cleaned) || line.starts_with("```") || cleaned.starts_with("sep=")
}

/// Drops a line's comment and quotation marks, and replaces look-alike characters with ASCII.
fn clean(line: &str) -> String {
    strip_comment(line)
        .chars()
        .filter_map(plain_character)
        .collect()
}

/// Drops everything from the first `#` that does not begin a spreadsheet's error. An error stays in
/// its row, to be refused there.
fn strip_comment(line: &str) -> &str {
    for (index, _) in line.match_indices('#') {
        let rest = &line[index..];
        if !SPREADSHEET_ERRORS
            .iter()
            .any(|error| rest.starts_with(error))
        {
            return &line[..index];
        }
    }
    line
}

/// The character that `c` stands for, or `None` if it should be dropped.
fn plain_character(c: char) -> Option<char> {
    match c {
        '"' | '\'' | '`' | '‘' | '’' | '“' | '”' => None,
        // The byte-order mark and the zero-width space are invisible.
        '\u{feff}' | '\u{200b}' => None,
        // These are the hyphens, the dashes and the minus sign.
        '‐'..='―' | '−' => Some('-'),
        '×' => Some('x'),
        // Of the box-drawing characters, the upright ones separate cells and the rest draw borders.
        '│' | '┃' | '║' => Some('|'),
        '─'..='╿' => Some('+'),
        // The full-width forms are in the same order as ASCII.
        '！'..='～' => char::from_u32(c as u32 - '！' as u32 + '!' as u32),
        '\t' => Some(c),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    }
}

/// Whether a line holds only separators, or only draws a border such as `+---+---+`. A lone dash is
/// not a border, because it may be the blank.
fn is_empty_or_border(line: &str) -> bool {
    let has_border = line.contains(['+', '=']) || line.contains("--");
    line.chars()
        .all(|c| " \t,;|".contains(c) || (has_border && "+=-:".contains(c)))
}

/// Splits a line into a label, which may be empty, and the rest. The labels of `start: 1 2 3`,
/// `b = 1 2 3` and `array([1, 2, 3])` are `start:`, `b =` and `array`.
fn split_label(line: &str) -> (&str, &str) {
    let mut label_end = 0;
    for (index, sign) in line.match_indices([':', '=']) {
        if sign == "=" || !is_turn_colon(line, index) {
            label_end = index + 1;
            break;
        }
    }
    let rest = &line[label_end..];
    if let Some(bracket) = rest.find(['[', '('])
        && is_function_name(rest[..bracket].trim())
    {
        label_end += bracket;
    }
    line.split_at(label_end)
}

/// Whether the colon at `index` stands between a tile and its turn, as in `5:1` or `5:-1`.
fn is_turn_colon(line: &str, index: usize) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let after = &line[index + 1..];
    let unsigned = after.strip_prefix('-').unwrap_or(after);
    line[..index].ends_with(is_digit) && unsigned.starts_with(is_digit)
}

/// Whether `text` is a name such as `np.array` or `vec!`. A single character may be the blank.
fn is_function_name(text: &str) -> bool {
    text.len() > 1 && text.chars().all(|c| c.is_alphabetic() || "._!".contains(c))
}

/// Whether a line such as `Puzzle: 7` has too little after its label to be a board. The shortest
/// board that is expected there is a packed one of 2x2.
fn is_labelled_value(label: &str, rest: &str) -> bool {
    const SHORTEST_PACKED_BOARD: usize = 4;
    !label.is_empty() && words(rest).count() < 2 && rest.trim().len() < SHORTEST_PACKED_BOARD
}

/// Whether a line is prose or the header of a table, and not a row of tiles.
///
/// A row with a mistake in it, such as `six 7 8` or `1 2.5 3`, must still count as a row, so that
/// the mistake is reported.
fn is_title(line: &str) -> bool {
    /// A word with at least this many letters is taken for a word of prose.
    const PROSE_LETTERS: usize = 3;
    // The comment has been dropped, so this sign belongs to a spreadsheet's error in a row.
    if line.contains('#') {
        return false;
    }
    let mut tile_words = 0;
    let mut other_words = 0;
    let mut prose_words = 0;
    let mut has_letters = false;
    for word in words(line) {
        if WrittenTile::parse(word).is_some() || WrittenTile::parse_packed(word).is_some() {
            tile_words += 1;
            continue;
        }
        other_words += 1;
        let letters = word.chars().filter(|c| c.is_alphabetic()).count();
        if letters > 0 {
            has_letters = true;
        }
        if letters >= PROSE_LETTERS {
            prose_words += 1;
        }
    }
    match prose_words {
        // A header such as `A B C` has letters and no tiles.
        0 => has_letters && tile_words == 0,
        1 => tile_words <= other_words || has_date(line),
        _ => true,
    }
}

/// Whether a line holds a date such as `1/2/2026`, whose parts would otherwise pass for tiles.
fn has_date(line: &str) -> bool {
    line.split(' ').any(|word| {
        let parts: Vec<&str> = word.split('/').collect();
        parts.len() == 3 && !parts.contains(&"")
    })
}
