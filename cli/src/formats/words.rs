//! Writes single values, such as numbers, boards and users' text, as they appear in a sentence.

use puzgraph_engine::puzzle::{Board, Puzzle};
use puzgraph_engine::{Position, Summary};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

/// Writes `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    if number < 1000 {
        return number.to_string();
    }
    format!("{},{:03}", grouped(number / 1000), number % 1000)
}

/// Writes a number with its noun, as in `1 board` and `2 boards`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), plural_ending(number))
}

/// Returns the ending of a noun that follows `number`.
pub fn plural_ending(number: u64) -> &'static str {
    if number == 1 { "" } else { "s" }
}

/// Writes items with spaces between them.
pub fn spaced<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let words: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    words.join(" ")
}

/// Writes a board on one line, as `solve` reads it. A turned tile is written as `TILE:TURN`.
pub fn board(puzzle: &Puzzle, board: &Board) -> String {
    let mut cells = Vec::new();
    for (tile, &turn) in board.tiles().iter().zip(board.turns()) {
        if turn == 0 {
            cells.push(tile.to_string());
        } else {
            cells.push(format!("{tile}:{turn}"));
        }
    }
    let cols = puzzle.grid().map_or(cells.len(), |grid| grid.cols());
    let rows: Vec<String> = cells.chunks(cols).map(|row| row.join(" ")).collect();
    rows.join("/")
}

/// Writes one state of the run that `summary` describes, on one line.
pub fn position(summary: &Summary, position: &Position) -> String {
    match (position, summary.puzzle_of_boards()) {
        (Position::Board(state), Some(puzzle)) => board(puzzle, state),
        (Position::Board(state), None) => spaced(state.tiles()),
        (Position::Arrangement(items), _) => spaced(items),
        (Position::Rank(rank), _) => rank.to_string(),
        (other, _) => format!("{other:?}"),
    }
}

/// Writes the seconds since 1970 as an RFC 3339 time. That notation ends with the year 9999.
pub fn timestamp(unix_seconds: u64) -> String {
    const END_OF_9999: u64 = 253_402_300_799;
    let time = UNIX_EPOCH + Duration::from_secs(unix_seconds.min(END_OF_9999));
    humantime::format_rfc3339_seconds(time).to_string()
}

/// Rounds a time in seconds to whole milliseconds, which is what a JSON export keeps of it.
pub fn round_to_milliseconds(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

/// Writes a measured time in seconds, and a long one in hours as well.
pub fn seconds(seconds: f64) -> String {
    // Rounding in two steps can differ from rounding in one, and a run must read like its export.
    let seconds = round_to_milliseconds(seconds);
    match seconds {
        ..100.0 => format!("{seconds:.2} s"),
        ..3600.0 => format!("{seconds:.0} s"),
        _ => format!("{seconds:.0} s ({:.1} h)", seconds / 3600.0),
    }
}

/// Writes a path so that it can be pasted into a shell, and is not taken for an option there.
pub fn shell_quoted(path: &Path) -> String {
    let text = path.display().to_string();
    if text.starts_with('-') && text != "-" {
        return shell_word(&format!("./{text}"));
    }
    shell_word(&text)
}

/// Writes `text` so that a shell reads it as one word.
pub fn shell_word(text: &str) -> String {
    let needs_no_quotes = |c: char| c.is_alphanumeric() || "/._-+:,".contains(c);
    if !text.is_empty() && text.chars().all(needs_no_quotes) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Replaces the characters of users' text that would break a line, steer a terminal, reverse the
/// text that follows, or make XML invalid.
pub fn printable(text: &str) -> String {
    text.replace(is_unprintable, "\u{fffd}")
}

fn is_unprintable(c: char) -> bool {
    let changes_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_invalid_in_xml = matches!(c, '\u{fffe}' | '\u{ffff}');
    c.is_control() || changes_direction || is_invalid_in_xml
}

/// Escapes users' text for HTML or SVG, both in an element and in a double-quoted attribute.
pub fn escape_markup(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// Returns `text` with a capital first letter.
pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    let Some(first) = chars.next() else {
        return String::new();
    };
    first.to_uppercase().to_string() + chars.as_str()
}

/// Cuts `text` to at most `limit` characters. If it was longer, the last of them is an ellipsis.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_owned();
    }
    let mut short: String = text.chars().take(limit.saturating_sub(1)).collect();
    short.push('…');
    short
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_reads_the_same_before_and_after_an_export() {
        // This rounds to 0.015, whose nearest binary fraction is a little less.
        assert_eq!(seconds(0.0154), "0.01 s");
        assert_eq!(seconds(99.9996), "100 s");
        for step in 0..2000 {
            let time = f64::from(step) / 7000.0;
            assert_eq!(seconds(time), seconds(round_to_milliseconds(time)));
        }
    }
}
