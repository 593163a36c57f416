//! Reads adjacency lists that are plain rows of names.
//!
//! In the usual kind, which networkx writes, a row is a vertex and then its neighbours. Many other
//! things are rows of names too, so such a list is read only if it is *whole*: every vertex has
//! exactly one row, and the edges are listed either all once or all twice.
//!
//! In the other kind, a row has only the neighbours, and its position says whose they are.

use super::builder::GraphBuilder;
use super::fields::{Row, is_number, split_words, unquote};
use super::{GraphTextError, Result, line_error, quoted};
use crate::puzzle::Graph;
use crate::puzzle::graph::normal_name;
use std::collections::BTreeSet;

/// The vertices and edges that rows would have as an adjacency list, with names in normal form.
struct Listing {
    /// The vertices that have a row.
    heads: BTreeSet<String>,
    /// Each vertex with each of its neighbours.
    arcs: BTreeSet<(String, String)>,
}

impl Listing {
    /// Returns `None` if a vertex has two rows, or a row has a name twice or anything but names.
    fn of(rows: &[Row]) -> Option<Self> {
        let mut heads = BTreeSet::new();
        let mut arcs = BTreeSet::new();
        for row in rows {
            let (head, neighbours) = row.unpadded_fields().split_first()?;
            let head = normal_name(head);
            // The last test bounds the memory, and lets a graph that is just too large through to
            // the error that says so.
            if row.attributes.is_some()
                || row.was_hyphenated
                || !heads.insert(head.clone())
                || arcs.len() > 4 * Graph::MAX_VERTICES * Graph::MAX_VERTICES
            {
                return None;
            }
            for neighbour in neighbours {
                let neighbour = normal_name(neighbour);
                if neighbour.is_empty()
                    || neighbour == head
                    || !arcs.insert((head.clone(), neighbour))
                {
                    return None;
                }
            }
        }
        Some(Self { heads, arcs })
    }

    /// Whether the edges are listed all once or all twice.
    fn is_consistent(&self) -> bool {
        let has_way_back =
            |(from, to): &(String, String)| self.arcs.contains(&(to.clone(), from.clone()));
        self.arcs.iter().all(has_way_back) || !self.arcs.iter().any(has_way_back)
    }

    fn is_neighbour(&self, name: &str) -> bool {
        let name = normal_name(name);
        self.arcs.iter().any(|(_, to)| *to == name)
    }
}

pub(super) fn is_whole_list(rows: &[Row]) -> bool {
    Listing::of(rows).is_some_and(|listing| {
        listing.is_consistent()
            && listing
                .arcs
                .iter()
                .all(|(_, to)| listing.heads.contains(to))
    })
}

/// Whether a whole list is as likely to be an edge list whose last line was cut short, a list with
/// a title or a count above it, or only a list of names.
pub(super) fn may_be_something_else(rows: &[Row], tiles_can_turn: bool) -> bool {
    let (Some(listing), [first, .., _]) = (Listing::of(rows), rows) else {
        return true;
    };
    let is_edge =
        |row: &Row| row.has_form_of_edge() && (tiles_can_turn || row.unpadded_fields().len() == 2);
    let is_cut_edge_list = rows[..rows.len() - 1].iter().all(is_edge);
    let has_title = match first.unpadded_fields() {
        [name] if listing.is_neighbour(name) => false,
        [name] => !is_number(name) || *name == (rows.len() - 1).to_string(),
        _ => false,
    };
    is_cut_edge_list || has_title || listing.arcs.is_empty()
}

/// Whether the third numbers of rows that are all edges could be second neighbours instead.
pub(super) fn could_explain_third_column(rows: &[Row]) -> bool {
    rows.iter().all(|row| row.whole_numbers().is_some())
        && rows.iter().any(|row| row.unpadded_fields().len() > 2)
        && Listing::of(rows).is_some_and(|listing| listing.is_consistent())
}

/// The error for rows that are mostly not edges, and would be a whole list but for a missing row.
pub(super) fn explain_near_miss(rows: &[Row]) -> Option<GraphTextError> {
    let not_edges = rows.iter().filter(|row| !row.has_form_of_edge()).count();
    if not_edges < 2 || not_edges * 2 < rows.len() {
        return None;
    }
    let listing = Listing::of(rows)?;
    for row in rows {
        for name in row.unpadded_fields() {
            if !listing.heads.contains(&normal_name(name)) {
                let problem = format!(
                    "this is not an edge list, and as an adjacency list it has no line for {}; \
                     add that line, or put a colon after the first vertex of each line",
                    quoted(name)
                );
                return Some(line_error(row.line, problem));
            }
        }
    }
    None
}

/// Reads a whole list.
pub(super) fn read(rows: &[Row], builder: &mut GraphBuilder) -> Result<()> {
    builder.add_note(
        "this is read as an adjacency list: each line is a vertex and then its neighbours",
    );
    for row in rows {
        let fields = row.unpadded_fields();
        let from = builder.vertex(row.line, fields[0])?;
        for neighbour in &fields[1..] {
            let to = builder.vertex(row.line, neighbour)?;
            builder.add_edge(row.line, from, to, None)?;
        }
    }
    Ok(())
}

/// Whether most rows are a vertex and then a list in brackets, such as `0 [1, 2]`.
pub(super) fn has_bracketed_lists(rows: &[Row]) -> bool {
    rows.iter().filter_map(without_brackets).count() * 2 > rows.len()
}

/// Reads rows such as `0 [1, 2]`, which must be a whole list.
pub(super) fn read_bracketed_lists(rows: &[Row], builder: &mut GraphBuilder) -> Result<()> {
    let mut plain_rows = Vec::new();
    for row in rows {
        let Some(plain_row) = without_brackets(row) else {
            let problem = format!(
                "{} is not a vertex with a list; write `U [V, W]`, or put `#` before a title",
                quoted(row.text)
            );
            return Err(line_error(row.line, problem));
        };
        plain_rows.push(plain_row);
    }
    if let Some(first) = rows.first()
        && !is_whole_list(&plain_rows)
    {
        let problem = "this looks like an adjacency list, but not a whole one; put a colon after \
                       the first vertex of each line";
        return Err(line_error(first.line, problem));
    }
    read(&plain_rows, builder)
}

/// Turns a row such as `0 [1, 2]` into the row `0 1 2`. Any other row gives `None`.
fn without_brackets<'a>(row: &Row<'a>) -> Option<Row<'a>> {
    let [head, list] = row.unpadded_fields()[..] else {
        return None;
    };
    if head.starts_with('[') || row.attributes.is_some() {
        return None;
    }
    let inside = list.strip_prefix('[')?.strip_suffix(']')?;
    let mut fields = vec![head];
    for neighbour in split_words(inside, |c| c == ',' || c.is_whitespace()) {
        fields.push(unquote(neighbour));
    }
    Some(Row::of_fields(row.line, row.text, fields))
}

/// Lists of which the first has the neighbours of the first vertex, and so on. Only a listing that
/// has every edge from both ends is taken for this, which hardly happens by chance.
pub(super) struct ListsByPosition {
    /// The number of the first vertex: 0 or 1.
    first: usize,
    /// The line of each list, with its neighbours counted from 0.
    lists: Vec<(usize, BTreeSet<usize>)>,
}

impl ListsByPosition {
    pub fn find(rows: &[Row]) -> Option<Self> {
        Self::below_size(rows)
            .or_else(|| Self::counted_from(0, rows))
            .or_else(|| Self::counted_from(1, rows))
    }

    /// Finds lists below the numbers of vertices and edges, as METIS writes them.
    fn below_size(rows: &[Row]) -> Option<Self> {
        let (size, below) = rows.split_first()?;
        let found = Self::counted_from(1, below)?;
        let ends: usize = found.lists.iter().map(|(_, list)| list.len()).sum();
        (size.whole_numbers()? == [below.len(), ends / 2]).then_some(found)
    }

    fn counted_from(first: usize, rows: &[Row]) -> Option<Self> {
        if !(2..=Graph::MAX_VERTICES).contains(&rows.len()) {
            return None;
        }
        let mut lists = Vec::new();
        for row in rows {
            let mut neighbours = BTreeSet::new();
            for number in row.whole_numbers()? {
                if row.attributes.is_some() || !neighbours.insert(number.checked_sub(first)?) {
                    return None;
                }
            }
            lists.push((row.line, neighbours));
        }
        for (vertex, (_, neighbours)) in lists.iter().enumerate() {
            for &neighbour in neighbours {
                let (_, back) = lists.get(neighbour)?;
                if neighbour == vertex || !back.contains(&vertex) {
                    return None;
                }
            }
        }
        Some(Self { first, lists })
    }

    pub fn read(&self, builder: &mut GraphBuilder) -> Result<()> {
        let (first_line, _) = self.lists[0];
        builder.add_note(format!(
            "this is read as an adjacency list: the neighbours of vertex {} on line {first_line}, \
             then those of vertex {}, and so on",
            self.first,
            self.first + 1
        ));
        builder.add_numbered_vertices(first_line, self.first, self.lists.len())?;
        for (from, (line, neighbours)) in self.lists.iter().enumerate() {
            for &to in neighbours {
                builder.add_edge(*line, from, to, None)?;
            }
        }
        Ok(())
    }
}
