//! Cuts text into lines and comments, and replaces look-alike characters with ASCII.

use crate::text::SPREADSHEET_ERRORS;

/// The lines of `text`, whichever kind of line end it has.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Whether a line in a list of boards is not meant to hold a board. That is so of an empty line, a
/// comment, the border of a table, a Markdown fence and a spreadsheet's `sep=` line.
pub fn is_filler(line: &str) -> bool {
    // Most lines begin with a tile, and need no closer look.
    if line.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let cleaned = clean(line);
    is_empty_or_border(&cleaned) || line.starts_with("```") || cleaned.starts_with("sep=")
}

/// Drops a line's comment and quotation marks, and replaces look-alike characters with ASCII.
pub(super) fn clean(line: &str) -> String {
    let (content, _) = split_comment(line);
    let mut cleaned = String::with_capacity(content.len());
    cleaned.extend(content.chars().filter_map(plain_character));
    cleaned
}

/// Splits a line before the first `#` that does not begin a spreadsheet's error. An error stays in
/// its row, to be refused there.
pub(super) fn split_comment(line: &str) -> (&str, &str) {
    for (index, _) in line.match_indices('#') {
        let rest = &line[index..];
        if !SPREADSHEET_ERRORS
            .iter()
            .any(|error| rest.starts_with(error))
        {
            return line.split_at(index);
        }
    }
    (line, "")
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
pub(super) fn is_empty_or_border(line: &str) -> bool {
    let has_border = line.contains(['+', '=']) || line.contains("--");
    line.chars()
        .all(|c| " \t,;|".contains(c) || (has_border && "+=-:".contains(c)))
}
