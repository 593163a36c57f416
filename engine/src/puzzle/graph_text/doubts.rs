//! Notes on text that was read as a graph, but may have been meant in another way.
//!
//! Nothing here changes the graph. Each kind of doubt gives at most one note.

use super::adjacency::{self, ListsByPosition};
use super::builder::GraphBuilder;
use super::fields::{CONNECTORS, Row, is_number, strip_comment};
use super::heading::vertex_names;
use super::{all_lines, quoted};
use std::collections::{BTreeMap, BTreeSet};
use unicode_normalization::UnicodeNormalization;

/// What is said of text that looks like permutations in cycle notation.
pub(super) const GENERATORS: &str =
    "the generators of a permutation group are another thing than the edges of a sliding puzzle";

/// Adds a note for each other way to read `rows`, which were read as one edge each.
pub(super) fn note_other_readings(rows: &[Row], builder: &mut GraphBuilder) {
    let notes = [
        note_on_size(rows).or_else(|| note_on_lone_edge(rows)),
        note_on_third_column(rows),
        note_on_lists_by_position(rows),
        note_on_pairs_as_names(rows),
        note_on_path(rows),
        note_on_stray_punctuation(rows),
        note_on_transpositions(rows, false),
    ];
    for note in notes.into_iter().flatten() {
        builder.add_note(note);
    }
}

/// A first edge may be the numbers of vertices and edges instead.
fn note_on_size(rows: &[Row]) -> Option<String> {
    let (first, below) = rows.split_first()?;
    let [vertices, edges] = first.whole_numbers()?[..] else {
        return None;
    };
    let names = vertex_names(below);
    let is_in_range = |name: &str| name.parse::<usize>().is_ok_and(|number| number <= vertices);
    let vertices_fit = names.len() == vertices
        || (names.len() < vertices && names.iter().all(|name| is_in_range(name)));
    let edges_fit = edges == below.len() || edges.checked_mul(2) == Some(below.len());
    (vertices_fit && edges_fit && !below.is_empty()).then(|| {
        format!(
            "line {} is read as an edge, though {} could be the numbers of vertices and edges; \
             if so, put `#` before it",
            first.line,
            quoted(first.text)
        )
    })
}

/// An edge that touches no other may be a title, an unknown header row or a footer.
fn note_on_lone_edge(rows: &[Row]) -> Option<String> {
    let mut mentions = BTreeMap::new();
    for name in rows.iter().flat_map(Row::ends) {
        *mentions.entry(name).or_insert(0) += 1;
    }
    let lone = rows
        .iter()
        .find(|row| row.ends().all(|name| mentions[&name] == 1))?;
    (rows.len() > 1).then(|| {
        format!(
            "line {} is read as an edge, though {} touches no other; if it is not one, put `#` \
             before it",
            lone.line,
            quoted(lone.text)
        )
    })
}

fn note_on_third_column(rows: &[Row]) -> Option<String> {
    adjacency::could_explain_third_column(rows).then(|| {
        "the third numbers are read as twists; if this is an adjacency list, put a colon after \
         the first vertex of each line"
            .to_owned()
    })
}

/// Rows of edges may each be the neighbours of one vertex. For a triangle that is the same graph.
pub(super) fn note_on_lists_by_position(rows: &[Row]) -> Option<String> {
    (rows.len() > 3 && ListsByPosition::find(rows).is_some()).then(|| {
        "each row is read as an edge, though the rows could list the neighbours of each vertex \
         in turn; if so, write `U: V W`"
            .to_owned()
    })
}

/// `(0, 1) (1, 2)` and `0-1 1-2` may be two edges each. They probably are names if any comes twice.
fn note_on_pairs_as_names(rows: &[Row]) -> Option<String> {
    let is_pair =
        |name: &str| name.starts_with(['(', '[']) || name.contains('-') && !is_number(name);
    let names = vertex_names(rows);
    let first = rows.first()?;
    let is_doubtful = names.len() == 2 * rows.len() || first.text.ends_with("),");
    (is_doubtful && names.iter().all(|name| is_pair(name))).then(|| {
        format!(
            "line {}: {} is read as a vertex; if it is an edge, write one edge a line",
            first.line,
            quoted(first.unpadded_fields()[0])
        )
    })
}

/// `0 - 1 - 2` and `a-b-c` may be paths.
fn note_on_path(rows: &[Row]) -> Option<String> {
    let path = rows.iter().find(|row| {
        let connectors = row
            .text
            .split_whitespace()
            .filter(|word| CONNECTORS.contains(word));
        connectors.count() > 1 || (row.was_hyphenated && row.fields[1].contains('-'))
    })?;
    Some(format!(
        "line {}: {} is read as one edge; if it is a path, write one edge a line",
        path.line,
        quoted(path.text)
    ))
}

/// A name such as `[0` or `x=` is probably a piece of some other notation.
fn note_on_stray_punctuation(rows: &[Row]) -> Option<String> {
    for row in rows {
        for name in row.ends() {
            let is_unbalanced =
                name.matches(['(', '[', '<']).count() != name.matches([')', ']', '>', '}']).count();
            if is_unbalanced || name.contains(['=', '"']) || name.ends_with(':') {
                return Some(format!(
                    "line {}: {} is read as a vertex, with its punctuation",
                    row.line,
                    quoted(&name)
                ));
            }
        }
    }
    None
}

/// `(1,2)` may be a transposition. Python's `(0, 1)` is not taken for one, nor is its `(1, 2)` if
/// that `is_in_list`.
pub(super) fn note_on_transpositions(rows: &[Row], is_in_list: bool) -> Option<String> {
    let is_transposition = |row: &Row| {
        let Some(numbers) = row.whole_numbers() else {
            return false;
        };
        let is_from_python = row.text.contains(", ") && (is_in_list || numbers.contains(&0));
        row.text.starts_with('(') && numbers.len() == 2 && !is_from_python
    };
    let first = rows.first()?;
    rows.iter().all(is_transposition).then(|| {
        format!(
            "{} is read as an edge, and not as a transposition; {GENERATORS}",
            quoted(first.text.trim_end_matches(','))
        )
    })
}

/// Whether `text` has a long cycle such as `(1,2,3,4)`, or a product such as `(1,2)(3,4)`.
pub(super) fn is_cycle_notation(text: &str) -> bool {
    text.starts_with('(')
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || "(), ".contains(c))
        && (text.contains(")(")
            || text.split(')').any(|cycle| {
                cycle
                    .split(|c: char| !c.is_ascii_digit())
                    .filter(|number| !number.is_empty())
                    .count()
                    > 3
            }))
}

/// Adds a note on the first comment that may be data: `#1 #2`, or the end of `C#` or `http://a`.
pub(super) fn note_comments_like_data(text: &str, builder: &mut GraphBuilder) {
    for line in all_lines(text) {
        let before = strip_comment(line.text);
        let comment = &line.text[before.len()..];
        let starts_with_number = comment
            .strip_prefix('#')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let cuts_name =
            !comment.is_empty() && before.ends_with(|c: char| c.is_alphanumeric() || c == ':');
        if starts_with_number || (cuts_name && !line.is_comment()) {
            builder.add_note(format!(
                "line {}: {} is read as a comment; quote a name that contains its mark",
                line.number,
                quoted(comment)
            ));
            return;
        }
    }
}

/// A note on a name that may be a typing mistake, which would give the graph an extra vertex.
///
/// A name is suspect if it is the only word among numbers, or if it looks like another name. Single
/// letters such as `a` and `A` are not suspect.
pub(super) fn note_on_suspect_name(names: &[String]) -> Option<String> {
    // `NaN` and `inf` parse as numbers, but they count as words here.
    let is_word =
        |name: &&String| name.parse::<f64>().is_err() || name.contains(char::is_alphabetic);
    let words: Vec<&String> = names.iter().filter(is_word).collect();
    if words.len() == 1 && names.len() > 2 {
        let word = quoted(words[0]);
        return Some(format!(
            "{word} is read as a vertex, though all the others are numbers"
        ));
    }
    let mut seen = BTreeSet::new();
    for later in names {
        if !seen.insert(appearance(later)) {
            let earlier = names
                .iter()
                .find(|name| appearance(name) == appearance(later))?;
            return Some(format!(
                "{} and {} are read as two vertices",
                quoted(earlier),
                quoted(later)
            ));
        }
    }
    None
}

/// What is left of a name without its case, spaces, invisible characters, final full stop and
/// leading zeros.
fn appearance(name: &str) -> String {
    const INVISIBLE: [char; 7] = [
        '\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{200e}', '\u{200f}', '\u{2060}',
    ];
    let visible: String = name
        .nfkc()
        .filter(|c| !c.is_whitespace() && !INVISIBLE.contains(c))
        .collect();
    let visible = visible.trim_end_matches('.');
    match visible.parse::<i128>() {
        Ok(number) => number.to_string(),
        Err(_) if visible.len() == 1 => visible.to_owned(),
        Err(_) => visible.to_lowercase(),
    }
}
