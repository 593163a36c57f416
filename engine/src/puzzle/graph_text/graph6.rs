//! graph6: the number of vertices, then the upper triangle of the adjacency matrix by columns, six bits a character.

use super::{DIRECTED, Draft, Result, fault, lines, quoted};
use crate::puzzle::{Graph, PuzzleError};

const HEADERS: [&str; 3] = [">>graph6<<", ">>sparse6<<", ">>digraph6<<"];

fn codes(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bare = lines(text).map(|(line, text)| {
        (
            line,
            HEADERS
                .iter()
                .find_map(|h| text.strip_prefix(h))
                .unwrap_or(text),
        )
    });
    bare.filter(|(_, code)| !code.is_empty())
}

fn sextets(code: &str) -> Option<Vec<usize>> {
    code.bytes()
        .map(|byte| {
            (b'?'..=b'~')
                .contains(&byte)
                .then(|| usize::from(byte - b'?'))
        })
        .collect()
}

pub(super) fn recognises(text: &str) -> bool {
    codes(text).all(|(_, code)| sextets(code.trim_start_matches([':', '&'])).is_some())
}

pub(super) fn read(text: &str, draft: &mut Draft) -> Result<()> {
    let mut codes = codes(text);
    let Some((line, code)) = codes.next() else {
        return Ok(());
    };
    if code.starts_with('&') {
        return Err(fault(
            line,
            format!("{DIRECTED}; give graph6 in place of digraph6"),
        ));
    }
    if code.starts_with(':') {
        return Err(fault(
            line,
            "this is sparse6; convert it to graph6, as `copyg -g` does",
        ));
    }
    let not_graph6 = |why: &str| {
        fault(
            line,
            format!(
                "{} is not graph6, {why}; check that it is whole",
                quoted(code)
            ),
        )
    };
    let sextets =
        sextets(code).ok_or_else(|| not_graph6("whose characters run from `?` to `~`"))?;
    let (vertices, matrix) = match sextets[..] {
        [63, high, middle, low, ref matrix @ ..] => (high << 12 | middle << 6 | low, matrix),
        [vertices @ ..63, ref matrix @ ..] => (vertices, matrix),
        _ => return Err(not_graph6("which begins with the number of vertices")),
    };
    if !(1..=Graph::MAX_VERTICES).contains(&vertices) {
        return Err(fault(line, PuzzleError::VertexCount { found: vertices }));
    }
    let needed = (vertices * (vertices - 1) / 2).div_ceil(6);
    if matrix.len() != needed {
        let length = sextets.len() - matrix.len() + needed;
        return Err(not_graph6(&format!(
            "which takes {length} characters for {vertices} vertices"
        )));
    }
    if let Some((line, _)) = codes.next() {
        return Err(fault(
            line,
            "a second graph begins here; give one graph a file",
        ));
    }
    for vertex in 0..vertices {
        draft.vertex(line, &vertex.to_string())?;
    }
    let pairs = (0..vertices).flat_map(|to| (0..to).map(move |from| (from, to)));
    let mut joined = pairs
        .enumerate()
        .filter(|(bit, _)| matrix[bit / 6] & 32 >> (bit % 6) != 0);
    joined.try_for_each(|(_, (from, to))| draft.edge(line, from, to, None))
}
