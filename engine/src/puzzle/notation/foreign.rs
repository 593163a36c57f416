//! Recognises forms that are not read, so that they are refused by name and with a remedy.

use super::characters::lines;
use super::error::NotationError;

const SAVE_AS_TEXT: &str = "save the board as plain text or CSV";

/// The first characters of a kind of file, its name, and the way to convert it.
const SIGNATURES: [(&str, &str, &str); 9] = [
    (
        "(define",
        "PDDL",
        "list the tile on each cell in reading order, as in \"1 2 3/4 0 5/7 8 6\"",
    ),
    (
        "SAVEFILE:",
        "a saved game of Simon Tatham's puzzles",
        "give the game ID that the game shows under Specific",
    ),
    ("PK\u{3}\u{4}", "a workbook or a zip archive", SAVE_AS_TEXT),
    ("\u{d0}\u{cf}\u{11}\u{e0}", "a workbook", SAVE_AS_TEXT),
    ("\u{1f}\u{8b}", "a gzip file", "unpack it with gunzip"),
    (
        "\u{93}NUMPY",
        "numpy's binary format",
        "write the array with numpy.savetxt",
    ),
    ("%PDF-", "PDF", SAVE_AS_TEXT),
    ("{\\rtf", "RTF", SAVE_AS_TEXT),
    ("\u{89}PNG", "a picture", "type the board's tiles"),
];

/// The error for a text that begins as a kind of file that is not read.
pub(super) fn by_signature(text: &str) -> Option<NotationError> {
    // A semicolon begins a comment in PDDL.
    let first_line = lines(text)
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with(';'))?;
    for (signature, form, remedy) in SIGNATURES {
        let start = first_line.get(..signature.len());
        if start.is_some_and(|start| start.eq_ignore_ascii_case(signature)) {
            return Some(NotationError::ForeignForm { form, remedy });
        }
    }
    None
}

/// A better error for a text in which no board was found, if the text shows the marks of a form
/// that is not read. A title may have these marks too, so they are no reason to refuse a board.
pub(super) fn by_marks(text: &str) -> Option<NotationError> {
    let (form, remedy) = if text.contains("</") || text.contains("<?xml") {
        ("XML or HTML", SAVE_AS_TEXT)
    } else if text.contains("\\begin{") {
        (
            "LaTeX",
            "put spaces for each & and a line end for each \\\\",
        )
    } else if text.contains('[') && (text.contains(" ... ") || text.contains(" ...,")) {
        (
            "an array that is printed with `...` for some of its cells",
            "print it whole, as with print(board.tolist())",
        )
    } else if is_random_seed(text.trim()) {
        (
            "a random seed of Simon Tatham's Fifteen",
            "give the game ID, which has a colon and the tiles after the size",
        )
    } else {
        return None;
    };
    Some(NotationError::ForeignForm { form, remedy })
}

/// Whether `text` is like `4x4#718263`.
fn is_random_seed(text: &str) -> bool {
    let Some((size, seed)) = text.split_once('#') else {
        return false;
    };
    let is_size = size.contains('x') && size.chars().all(|c| c == 'x' || c.is_ascii_digit());
    is_size && seed.parse::<u128>().is_ok()
}
