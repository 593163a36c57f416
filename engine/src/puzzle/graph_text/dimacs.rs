//! DIMACS: `p edge VERTICES EDGES`, then `e U V` for each edge, with vertices from 1.

use super::{DIRECTED, Draft, Result, fault, lines, quoted};
use crate::puzzle::{Graph, PuzzleError};
use std::collections::BTreeSet;

fn records(text: &str) -> impl Iterator<Item = (usize, Vec<&str>)> {
    let records =
        lines(text).map(|(line, text)| (line, text.split_whitespace().collect::<Vec<_>>()));
    records.filter(|(_, words)| !words[0].starts_with('c'))
}

/// The line of the problem statement, and the numbers of vertices and edges that it declares.
fn header(text: &str) -> Option<(usize, usize, usize)> {
    let (line, words) = records(text).next()?;
    let ["p", _, vertices, edges] = words[..] else {
        return None;
    };
    Some((line, vertices.parse().ok()?, edges.parse().ok()?))
}

pub(super) fn recognises(text: &str) -> bool {
    header(text).is_some()
}

pub(super) fn read(text: &str, draft: &mut Draft) -> Result<()> {
    let Some((header, vertices, declared)) = header(text) else {
        return Ok(());
    };
    if !(1..=Graph::MAX_VERTICES).contains(&vertices) {
        return Err(fault(header, PuzzleError::VertexCount { found: vertices }));
    }
    let (mut listed, mut distinct) = (0, BTreeSet::new());
    for (line, words) in records(text).skip(1) {
        let (from, to, twist) = match words[..] {
            ["a", ..] => {
                return Err(fault(
                    line,
                    format!("{DIRECTED}; write edges (`e`) in place of arcs (`a`)"),
                ));
            }
            ["n", ..] => continue,
            ["e", from, to, twist] => (from, to, Some(twist)),
            ["e", from, to] => (from, to, None),
            [from, to] if from != "e" => (from, to, None),
            _ => {
                return Err(fault(
                    line,
                    format!("{} is not an edge; write `e U V`", quoted(&words.join(" "))),
                ));
            }
        };
        let mut vertex = |word: &str| match word.parse::<usize>() {
            Ok(number) if (1..=vertices).contains(&number) => {
                draft.vertex(line, &number.to_string())
            }
            _ => Err(fault(
                line,
                format!(
                    "there is no vertex {}; number them from 1 to {vertices}",
                    quoted(word)
                ),
            )),
        };
        let (from, to) = (vertex(from)?, vertex(to)?);
        draft.edge(line, from, to, twist)?;
        listed += 1;
        distinct.insert((from.min(to), from.max(to)));
    }
    // Files that list each edge both ways round differ on how to count them.
    if declared != listed && declared != distinct.len() {
        let problem = format!(
            "{declared} edges are declared but {listed} follow; mend the number or the list"
        );
        return Err(fault(header, problem));
    }
    (1..=vertices).try_for_each(|number| draft.vertex(header, &number.to_string()).map(drop))
}
