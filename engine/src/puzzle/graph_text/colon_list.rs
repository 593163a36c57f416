//! Reads adjacency lists that have a colon after each vertex, such as `a: b c` or `0: [1, 2]`.
//!
//! nauty ends each list with a semicolon, as in `0 : 1 5;`. Such a list may run over several lines.

use super::builder::GraphBuilder;
use super::fields::{
    DELIMITERS, is_number, plain_number, split_top_level, split_words, strip_comment,
    top_level_chars, unquote,
};
use super::rows::refuse_arrow;
use super::{Line, MAX_HEADING_LINES, Result, line_error, quoted};
use crate::puzzle::graph::normal_name;
use std::collections::BTreeSet;

/// A line of the form `HEAD: REST`.
struct Entry<'a> {
    head: &'a str,
    rest: &'a str,
}

impl<'a> Entry<'a> {
    fn of(line: &Line<'a>) -> Option<Self> {
        let text = strip_comment(line.text).trim();
        let [head, rest] = split_top_level(text, |c| c == ':')[..] else {
            return None;
        };
        // In `GO:0001` and `12:30` the colon is part of a name. It needs a space after it, unless
        // the line has only numbers.
        let before_rest = &text[..text.len() - rest.len()];
        let words = || split_words(rest, |c| c.is_whitespace() || DELIMITERS.contains(&c));
        let colon_divides = rest.is_empty()
            || !before_rest.ends_with(':')
            || (is_number(head) && words().into_iter().all(is_number));
        let head_words: Vec<&str> = head.split_whitespace().collect();
        let is_one_name = !top_level_chars(head).any(|(_, c)| DELIMITERS.contains(&c))
            && (head_words.len() == 1 || head_words.first().is_some_and(|word| !is_number(word)));
        (colon_divides && is_one_name).then_some(Self {
            head: unquote(head),
            rest,
        })
    }
}

pub(super) fn recognises(lines: &[Line]) -> bool {
    let body = &lines[heading_length(lines)..];
    let entries = body.iter().filter_map(Entry::of).count();
    let first = body.first().and_then(Entry::of);
    let is_wrapped =
        first.is_some_and(|entry| is_number(entry.head)) && ends_with_semicolon(body.last());
    entries * 2 > body.len() || is_wrapped
}

pub(super) fn read(lines: &[Line], builder: &mut GraphBuilder) -> Result<()> {
    let (heading, body) = lines.split_at(heading_length(lines));
    let mut heads = BTreeSet::new();
    let mut has_commas = false;
    for line in body {
        if let Some(entry) = Entry::of(line) {
            has_commas |= split_list(entry.rest).len() > 1;
            if !heads.insert(normal_name(entry.head)) {
                builder.add_note("a vertex has several lines, which are read as one list");
            }
        }
    }
    let has_semicolons = ends_with_semicolon(body.last());
    // This is the vertex whose list still awaits its semicolon.
    let mut unfinished = None;
    for line in body {
        refuse_arrow(line.number, strip_comment(line.text))?;
        let (from, rest) = match (Entry::of(line), unfinished) {
            (Some(entry), _) => (
                builder.vertex(line.number, &plain_number(entry.head))?,
                entry.rest,
            ),
            (None, Some(from)) => (from, strip_comment(line.text).trim()),
            (None, None) => {
                let problem = format!(
                    "{} is not a line of an adjacency list; write `U: V W`, or put `#` before a \
                     title",
                    quoted(line.text)
                );
                return Err(line_error(line.number, problem));
            }
        };
        for name in neighbours(rest, &heads, has_commas) {
            check_name(line.number, name)?;
            let to = builder.vertex(line.number, &plain_number(name))?;
            builder.add_edge(line.number, from, to, None)?;
        }
        unfinished = (has_semicolons && !rest.ends_with(';')).then_some(from);
    }

    refuse_title_like_vertex(body, builder)?;
    for line in heading {
        match line.text.parse::<usize>() {
            Ok(count) if count == builder.vertex_count() => {}
            Ok(count) => {
                let found = builder.vertex_count();
                let problem = format!(
                    "{count} vertices are declared but {found} follow; mend the number or the list"
                );
                return Err(line_error(line.number, problem));
            }
            Err(_) => builder.note_skipped_line(line.number, line.text, "a heading"),
        }
    }
    if builder.vertex_count() > heads.len() {
        builder.add_note("this is read as an adjacency list, though not every vertex has a line");
    }
    builder.note_if_partly_one_way();
    Ok(())
}

/// Refuses a first line such as `Results:` if no other line names it, since it may be a title or a
/// vertex without edges.
fn refuse_title_like_vertex(body: &[Line], builder: &GraphBuilder) -> Result<()> {
    if let Some(line) = body.first()
        && let Some(entry) = Entry::of(line)
        && entry.rest.is_empty()
        && entry.head.starts_with(char::is_alphabetic)
        && !builder.has_edge_at(0)
    {
        let problem = format!(
            "{} may be a title or a vertex without edges; put `#` before a title, or `[]` after \
             a vertex",
            quoted(line.text)
        );
        return Err(line_error(line.number, problem));
    }
    Ok(())
}

fn ends_with_semicolon(line: Option<&Line>) -> bool {
    line.is_some_and(|line| strip_comment(line.text).trim_end().ends_with(';'))
}

/// The number of lines above the list: lines of words if the vertices are numbers, and then perhaps
/// the number of vertices.
fn heading_length(lines: &[Line]) -> usize {
    let starts_with_digit = |line: &Line| line.text.starts_with(|c: char| c.is_ascii_digit());
    // `hub: 1 2` is a vertex with its neighbours, and no title.
    let lists_numbers = |line: &Line| {
        Entry::of(line).is_some_and(|entry| {
            entry.rest.contains(char::is_numeric) && !entry.rest.contains(char::is_alphabetic)
        })
    };
    let mut length = lines.iter().position(starts_with_digit).unwrap_or(0);
    let (title, body) = lines.split_at(length);
    let is_list = body.iter().any(|line| Entry::of(line).is_some());
    if length > MAX_HEADING_LINES
        || (is_list
            && (title.iter().any(lists_numbers)
                || body
                    .iter()
                    .any(|line| strip_comment(line.text).contains(char::is_alphabetic))))
    {
        length = 0;
    }
    if lines
        .get(length)
        .is_some_and(|line| line.text.parse::<usize>().is_ok())
    {
        length += 1;
    }
    length
}

/// The parts of a list between its commas, without any brackets round the whole.
fn split_list(list: &str) -> Vec<&str> {
    let mut list = list.trim_end_matches([';', ',']).trim();
    if top_level_chars(list).count() == 1
        && let Some(opened) = list.strip_prefix(['[', '{'])
        && let Some(inside) = opened.strip_suffix([']', '}'])
    {
        list = inside;
    }
    split_top_level(list, |c| c == ',' || c == ';')
}

/// The names in a list. A name may contain spaces if commas divide the lists, or if it has a line
/// of its own.
fn neighbours<'a>(list: &'a str, heads: &BTreeSet<String>, has_commas: bool) -> Vec<&'a str> {
    let mut names = Vec::new();
    for part in split_list(list) {
        let words = split_words(part, char::is_whitespace);
        let is_vertex =
            |word: &&str| is_number(word) || heads.contains(&normal_name(unquote(word)));
        if is_vertex(&part) || (has_commas && !words.iter().all(is_vertex)) {
            names.push(unquote(part));
        } else {
            names.extend(words.into_iter().map(unquote));
        }
    }
    names
}

/// Refuses a neighbour with a weight, such as `b(3)` or `b:3`, and a word for an empty list.
fn check_name(line: usize, name: &str) -> Result<()> {
    let is_tuple = name.starts_with('(') && name.ends_with(')');
    if (!is_tuple && name.contains([':', '=', '(', ')', '[', ']', '{', '}']))
        || name.eq_ignore_ascii_case("none")
    {
        let problem = format!(
            "{} is not a vertex; list only the names of the neighbours",
            quoted(name)
        );
        return Err(line_error(line, problem));
    }
    Ok(())
}
