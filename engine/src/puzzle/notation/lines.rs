//! Finds the lines that hold tiles among comments, titles and rules.

use super::rows::{Entry, is_separator};
use crate::puzzle::Grid;

/// The part of a text that holds a board.
pub(super) struct Lines {
    /// The lines with tiles, in order.
    pub body: Vec<String>,
    /// A size that stands alone on a line, which the board must have.
    pub stated: Option<Grid>,
    /// Sizes mentioned in titles, which may be about something else.
    pub mentioned: Vec<Grid>,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        let lines: Vec<String> = text
            .split(['\n', '\r'])
            .map(clean)
            .filter(|line| !is_rule(line))
            .collect();
        let mut found = Self {
            body: Vec::new(),
            stated: None,
            mentioned: Vec::new(),
        };
        // Text between two rows stays in the body, and is refused there: it may be a mistyped row.
        let mut pending = Vec::new();
        for line in &lines {
            let (label, rest) = split_label(line);
            let size = size_in(line);
            if let Some((grid, true)) = size {
                found.stated = Some(grid);
            } else if is_title(rest)
                || !label.is_empty() && words(rest).count() < 2 && rest.trim().len() < 4
            {
                found.mentioned.extend(size.map(|(grid, _)| grid));
                pending.push(line.clone());
            } else {
                found.mentioned.extend(size_in(label).map(|(grid, _)| grid));
                if !found.body.is_empty() {
                    found.body.append(&mut pending);
                }
                pending.clear();
                found.body.push(rest.to_owned());
            }
        }
        found
    }
}

/// Drops a line's comment and quotes, and gives look-alike characters their plain form.
fn clean(line: &str) -> String {
    let plain = |c: char| match c {
        '"' | '\'' | '`' | '‘' | '’' | '“' | '”' | '\u{feff}' | '\u{200b}' => None,
        '‐'..='―' | '−' => Some('-'),
        '×' => Some('x'),
        '│' | '┃' | '║' => Some('|'),
        '─'..='╿' => Some('+'),
        '！'..='～' => char::from_u32(c as u32 - '！' as u32 + '!' as u32),
        '\t' => Some(c),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    };
    // What a spreadsheet saves for a failed formula is a faulty cell. As a comment it would hide its row.
    const FAILURES: [&str; 7] = [
        "#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!",
    ];
    let is_comment = |&at: &usize| {
        !FAILURES
            .iter()
            .any(|failure| line[at..].starts_with(failure))
    };
    let end = line
        .match_indices('#')
        .map(|(at, _)| at)
        .find(is_comment)
        .unwrap_or(line.len());
    line[..end].chars().filter_map(plain).collect()
}

/// Whether a line of a list of boards is not meant to hold one: it is empty, a comment, a rule, a Markdown fence or
/// a spreadsheet's `sep=` line.
pub fn is_filler(line: &str) -> bool {
    let cleaned = clean(line);
    is_rule(&cleaned) || line.starts_with("```") || cleaned.starts_with("sep=")
}

/// Whether a line is empty, or only draws the frame of a table. A lone dash is a blank.
fn is_rule(line: &str) -> bool {
    let drawn = line.contains(['+', '=']) || line.contains("--");
    line.chars()
        .all(|c| " \t,;|".contains(c) || drawn && "+=-:".contains(c))
}

/// Splits off what precedes the tiles in `start: 1 2 3`, `b = 1 2 3` or `array([1, 2, 3])`.
fn split_label(line: &str) -> (&str, &str) {
    let bytes = line.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let is_number = |at: usize| is_digit(at) || bytes.get(at) == Some(&b'-') && is_digit(at + 1);
    // A colon between numbers gives a tile's turn.
    let ends_label = |&at: &usize| {
        bytes[at] == b'='
            || bytes[at] == b':' && !(is_digit(at.wrapping_sub(1)) && is_number(at + 1))
    };
    let mut start = (0..bytes.len()).find(ends_label).map_or(0, |at| at + 1);
    if let Some(bracket) = line[start..].find(['[', '('])
        && line[start..][..bracket]
            .trim()
            .chars()
            .all(|c| c.is_alphabetic() || "._!".contains(c))
        && line[start..][..bracket].trim().len() > 1
    {
        start += bracket;
    }
    line.split_at(start)
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_separator).filter(|word| !word.is_empty())
}

/// Whether a line is prose or a header, as opposed to a row, even a row with a slip in it.
fn is_title(line: &str) -> bool {
    let is_tiles = |word: &str| Entry::parse(word).is_some() || Entry::unpack(word).is_some();
    let (tiles, others): (Vec<&str>, Vec<&str>) = words(line).partition(|word| is_tiles(word));
    let is_prose = |word: &&str| word.chars().filter(|c| c.is_alphabetic()).count() >= 3;
    let prose = others.iter().filter(|word| is_prose(word)).count();
    // Outside words with letters, a line such as `1 2.5 3` is a faulty row.
    let lettered = others.iter().any(|word| word.contains(char::is_alphabetic));
    let reads_as_prose = prose > 1 || prose == 1 && (tiles.len() <= others.len() || is_dated(line));
    !line.contains('#') && (lettered && tiles.is_empty() || reads_as_prose)
}

/// Whether a line holds a date such as `1/2/2026`, whose parts would pass for tiles.
fn is_dated(line: &str) -> bool {
    line.split(' ')
        .any(|word| word.matches('/').count() == 2 && word.split('/').all(|part| !part.is_empty()))
}

/// The size in `3x4`, `3 by 4` or `3 rows x 4 columns`, and whether the line says nothing else.
fn size_in(line: &str) -> Option<(Grid, bool)> {
    let line = line.to_lowercase();
    let texts: Vec<&str> = line
        .split(|c: char| c.is_ascii_digit())
        .filter(|text| !text.is_empty())
        .collect();
    let numbers: Vec<&str> = line
        .split(|c: char| !c.is_ascii_digit())
        .filter(|text| !text.is_empty())
        .collect();
    let lead = usize::from(!line.starts_with(|c: char| c.is_ascii_digit()));
    let bare = |at: usize| {
        texts
            .get(at)
            .map_or("", |text| text.trim_matches(|c: char| !c.is_alphabetic()))
    };
    let before = if lead == 1 { bare(0) } else { "" };
    numbers.windows(2).enumerate().find_map(|(at, pair)| {
        let between = texts[lead + at];
        // With spaces, `4 x 5` is a row whose blank is an x, unless a word says otherwise.
        let joined = between == "x" || between.trim() == "x" && !before.is_empty() && before != "x";
        let worded =
            ["by", "rows", "rows x", "rows by", "cols", "columns"].contains(&bare(lead + at));
        let grid = Grid::new(pair[0].parse().ok()?, pair[1].parse().ok()?)
            .ok()
            .filter(|_| joined || worded)?;
        let alone = numbers.len() == 2
            && ["", "size"].contains(&before)
            && ["", "cols", "columns"].contains(&bare(lead + 1))
            && Entry::unpack(line.trim())
                .is_none_or(|_| pair.iter().all(|number| number.len() == 1));
        // `1x23` and the like are packed boards, not sizes.
        (alone || !joined || !before.is_empty() || !bare(lead + at + 1).is_empty())
            .then_some((grid, alone))
    })
}
