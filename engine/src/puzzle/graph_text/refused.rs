//! Recognises notations that are not read, so that each is refused by its name and with a way to
//! convert it. Most of them would otherwise pass for an edge list with odd names.

use super::fields::is_number;
use super::{Line, MAX_HEADING_LINES, Result, all_lines, content_lines, line_error};
use std::collections::BTreeSet;

/// A notation that is not read.
struct Refused {
    name: &'static str,
    /// Whether a line near the top shows the notation. It is given in lower case, without spaces.
    is_shown_by: fn(&str) -> bool,
    remedy: &'static str,
}

const FROM_NAUTY: &str = "give the graph6 that it came from, or the output of `listg -e`";
const SPARSE_MATRIX: &str = "a sparse matrix of SciPy";
const PRINT_IN_FULL: &str = "print its `toarray().tolist()`";
const WRITE_EDGES: &str = "write one edge a line, as in `0 1`";

const NOTATIONS: [Refused; 15] = [
    Refused {
        name: "GML",
        is_shown_by: |line| {
            line == "graph["
                || line.starts_with("graph[node[")
                || line.starts_with("graph[directed")
        },
        remedy: "convert it with Graphviz's `gml2gv`, or networkx's `read_gml` and `write_graphml`",
    },
    Refused {
        name: "GEXF",
        is_shown_by: |line| line.starts_with('<') && line.contains("<gexf"),
        remedy: "convert it with networkx's `read_gexf` and `write_graphml`",
    },
    Refused {
        name: "Pajek's format",
        is_shown_by: |line| line.starts_with("*vertices") || line.starts_with("*network"),
        remedy: "convert it with networkx's `read_pajek` and `write_edgelist`",
    },
    Refused {
        name: "Matrix Market",
        is_shown_by: |line| line.starts_with("%%matrixmarket"),
        remedy: "print it in full with SciPy, as `mmread(FILE).toarray().tolist()`",
    },
    Refused {
        name: SPARSE_MATRIX,
        is_shown_by: |line| {
            line.starts_with('<')
                && (line.contains("sparsearrayof") || line.contains("sparsematrixof"))
        },
        remedy: PRINT_IN_FULL,
    },
    Refused {
        name: "LEDA's format",
        is_shown_by: |line| line == "leda.graph",
        remedy: "convert it with networkx's `read_leda` and `write_edgelist`",
    },
    Refused {
        name: "Magma's notation",
        is_shown_by: |line| {
            line.starts_with("graph<") && line.contains('|') || line.contains(":=graph<")
        },
        remedy: "print the graph's `AdjacencyMatrix`, or give the output of nauty's `listg -e`",
    },
    Refused {
        name: "a record of GAP's GRAPE",
        is_shown_by: |line| line.contains("isgraph:=true") || line.contains("adjacencies:="),
        remedy: "print the graph's `UndirectedEdges`",
    },
    Refused {
        name: "dreadnaut's notation",
        is_shown_by: |line| line.starts_with("n=") && line.contains('$') && line.ends_with('g'),
        remedy: "convert it with nauty's `dretog`",
    },
    Refused {
        name: "nauty's compact notation",
        is_shown_by: |line| {
            line.starts_with(";n")
                && line
                    .trim_start_matches(|c: char| ";n".contains(c) || c.is_ascii_digit())
                    .starts_with('g')
                && line.contains(char::is_numeric)
        },
        remedy: FROM_NAUTY,
    },
    Refused {
        name: "TSPLIB",
        is_shown_by: |line| ["type:hcp", "type:tsp", "type:atsp"].contains(&line),
        remedy: "keep only the pairs of its EDGE_DATA_SECTION",
    },
    Refused {
        name: "UCINET's DL",
        is_shown_by: |line| line.starts_with("dln=") || line.starts_with("dl,n="),
        remedy: "keep only the matrix or the edges below `data:`",
    },
    Refused {
        name: "Tulip's format",
        is_shown_by: |line| line.starts_with("(tlp\""),
        remedy: "export it as GraphML",
    },
    Refused {
        name: "a Mermaid diagram",
        is_shown_by: |line| {
            ["graphtd", "graphlr", "flowcharttd", "flowchartlr"]
                .contains(&line.trim_end_matches(';'))
        },
        remedy: WRITE_EDGES,
    },
    Refused {
        name: "a drawing by networkx's `write_network_text`",
        is_shown_by: |line| line.starts_with(['\u{2559}', '\u{255f}']),
        remedy: "save the graph with `write_edgelist`",
    },
];

/// How binary files begin when they are decoded as Latin-1, with their names and remedies.
const BINARY_FILES: [[&str; 3]; 4] = [
    ["\u{1f}\u{8b}", "a gzip file", "unpack it first"],
    [
        "PK\u{3}\u{4}",
        "a workbook or a zip file",
        "save it as CSV, or unpack it",
    ],
    [
        "\u{80}",
        "a Python pickle",
        "load it, and save it with networkx's `write_graphml`",
    ],
    [
        ">>planar_code",
        "planar code",
        "convert it with nauty's `planarg`, or ask plantri for graph6",
    ],
];

/// The number of characters of a line that are searched for the sign of a notation.
const SIGN_LENGTH: usize = 200;

/// Fails if `text` is in a notation that is known and not read.
pub(super) fn check(text: &str) -> Result<()> {
    for [start, name, remedy] in BINARY_FILES {
        if text.starts_with(start) {
            return refuse(1, name, remedy);
        }
    }
    // Of the comments only the first line counts, since that is where Matrix Market names itself.
    let banner = all_lines(text)
        .take(1)
        .filter(|line| line.text.starts_with("%%"));
    let top: Vec<Line> = content_lines(text).take(MAX_HEADING_LINES).collect();
    for line in banner.chain(top.iter().copied()) {
        let squeezed = squeeze(line.text);
        for notation in &NOTATIONS {
            if (notation.is_shown_by)(&squeezed) {
                return refuse(line.number, notation.name, notation.remedy);
            }
        }
    }
    // igraph writes the bracket of GML on a line of its own.
    for pair in top.windows(2) {
        if pair[0].text == "graph" && pair[1].text.starts_with('[') {
            return refuse(pair[0].number, NOTATIONS[0].name, NOTATIONS[0].remedy);
        }
    }
    if let Some(first) = top.first()
        && content_lines(text).all(is_entry_of_sparse_matrix)
    {
        return refuse(first.number, SPARSE_MATRIX, PRINT_IN_FULL);
    }
    if let Some(line) = divider_of_trivial_graph_format(text) {
        return refuse(
            line,
            "Trivial Graph Format",
            "keep only the edges below the `#`",
        );
    }
    Ok(())
}

fn refuse(line: usize, name: &str, remedy: &str) -> Result<()> {
    Err(line_error(
        line,
        format!("this is {name}, which is not read; {remedy}"),
    ))
}

/// Whether a line is `(ROW, COLUMN)`, a tab and a number. Older versions of SciPy print a sparse
/// matrix as such lines alone.
fn is_entry_of_sparse_matrix(line: Line) -> bool {
    let Some((place, value)) = line.text.split_once(")\t") else {
        return false;
    };
    let Some((row, column)) = place
        .strip_prefix('(')
        .and_then(|pair| pair.split_once(", "))
    else {
        return false;
    };
    [row, column, value].into_iter().all(is_number)
}

/// The start of a line, in lower case and without spaces.
fn squeeze(line: &str) -> String {
    let characters = line
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(SIGN_LENGTH);
    characters.map(|c| c.to_ascii_lowercase()).collect()
}

/// The line of a lone `#` that has vertices with their labels above it, and edges below it.
fn divider_of_trivial_graph_format(text: &str) -> Option<usize> {
    let first = content_lines(text).next()?.number;
    let divider = all_lines(text)
        .skip(first)
        .find(|line| line.text == "#")?
        .number;
    let mut numbers = BTreeSet::new();
    let mut has_edges = false;
    for line in content_lines(text) {
        let mut words = line
            .text
            .split_whitespace()
            .map(|word| word.parse::<u64>().ok());
        let first = words.next()??;
        let second = words.next().flatten();
        let fits = if line.number < divider {
            second.is_none() && numbers.insert(first)
        } else {
            has_edges = true;
            numbers.contains(&first) && numbers.contains(&second?)
        };
        if !fits {
            return None;
        }
    }
    has_edges.then_some(divider)
}
