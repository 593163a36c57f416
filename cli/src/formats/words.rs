//! Numbers, boards and users' text as they appear in a sentence.

use puzgraph_engine::puzzle::{Board, Puzzle};
use std::time::{Duration, UNIX_EPOCH};

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 board`, `2 boards`.
pub fn counted(number: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(number),
        if number == 1 { "" } else { "s" }
    )
}

/// A board on one line, as `solve` reads it.
pub fn board(puzzle: &Puzzle, board: &Board) -> String {
    let cell = |(tile, &turn)| {
        if turn == 0 {
            format!("{tile}")
        } else {
            format!("{tile}:{turn}")
        }
    };
    let cells: Vec<String> = board.tiles().iter().zip(board.turns()).map(cell).collect();
    let cols = puzzle.grid().map_or(cells.len(), |grid| grid.cols());
    cells
        .chunks(cols)
        .map(|row| row.join(" "))
        .collect::<Vec<_>>()
        .join("/")
}

/// Seconds since 1970 as an RFC 3339 time.
pub fn time(unix: u64) -> String {
    const END_OF_9999: u64 = 253_402_300_799;
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(unix.min(END_OF_9999)))
        .to_string()
}

/// Seconds, and for a long time also hours.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..100.0 => format!("{seconds:.2} s"),
        ..3600.0 => format!("{seconds:.0} s"),
        _ => format!("{seconds:.0} s ({:.1} h)", seconds / 3600.0),
    }
}

/// Users' text on one line, without the characters that steer a terminal, reverse what follows, or break XML.
pub fn printable(text: &str) -> String {
    let reverses = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(
        |c: char| c.is_control() || reverses(c) || matches!(c, '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}

/// Users' text as it may stand in HTML or SVG, in an element or in a quoted attribute.
pub fn markup(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// `text` as the start of a sentence.
pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(chars)
        .collect()
}

/// At most `limit` characters of `text`, with an ellipsis for the rest.
pub fn shortened(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        None => text.to_owned(),
        Some(_) => text
            .chars()
            .take(limit.saturating_sub(1))
            .chain(['…'])
            .collect(),
    }
}
