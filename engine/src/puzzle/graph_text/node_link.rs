//! Reads graphs that are dictionaries, in JSON or as Python prints them.
//!
//! ```text
//! {"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": "a", "target": "b"}]}    node-link
//! {0: [1, 2], 1: [2]}                                                   the neighbours of each
//! {0: {1: {'twist': 1}}}                                                the same, with attributes
//! ```

use super::builder::GraphBuilder;
use super::heading::END_NAMES;
use super::literal::Value;
use super::printed::{Ends, PrintedEdge, add_edges, read_edges};
use super::{DIRECTED, Result, line_error, quoted};
use std::collections::BTreeSet;

const VERTEX_KEYS: [&str; 2] = ["nodes", "vertices"];
const EDGE_KEYS: [&str; 2] = ["links", "edges"];
/// The other keys that networkx writes, which hold no vertex and no edge.
const OTHER_KEYS: [&str; 3] = ["directed", "multigraph", "graph"];

/// The keys that show a kind of JSON that is not read, with its name and networkx's reader for it.
const REFUSED: [[&str; 3]; 3] = [
    ["elements", "Cytoscape's JSON", "cytoscape_graph"],
    [
        "adjacency",
        "the adjacency JSON of networkx",
        "adjacency_graph",
    ],
    ["children", "the tree JSON of networkx", "tree_graph"],
];

/// Reads a dictionary that is not empty.
pub(super) fn read(graph: &Value, builder: &mut GraphBuilder) -> Result<()> {
    for [key, name, reader] in REFUSED {
        if let Some(value) = graph.get(&[key])?
            && value
                .items()
                .is_some_and(|items| items.iter().any(|item| item.scalar().is_none()))
        {
            let problem = format!(
                "this is {name}, which is not read; convert it with networkx's `{reader}` and \
                 `node_link_data`"
            );
            return Err(line_error(value.line, problem));
        }
    }
    if let Some(edges) = graph.get(&EDGE_KEYS)? {
        read_node_link(graph, edges, builder)
    } else if graph.get(&VERTEX_KEYS)?.is_some() {
        Err(graph.error("has vertices but no list of edges; add one called `edges`"))
    } else if is_edge(graph) {
        Err(graph.error("is one edge or a table of columns; give a list of edges"))
    } else {
        read_neighbours(graph, builder)
    }
}

fn read_node_link(graph: &Value, edges: &Value, builder: &mut GraphBuilder) -> Result<()> {
    refuse_directed(graph)?;
    note_ignored_keys(graph, builder);
    let edges = list(edges)?;
    let Some(vertices) = graph.get(&VERTEX_KEYS)? else {
        return read_edges(edges, Ends::Any, builder);
    };
    let mut names = Vec::new();
    let mut has_ids = false;
    for vertex in list(vertices)? {
        let id = vertex.get(&["id"])?;
        has_ids |= id.is_some() || vertex.entries().is_none();
        let name = id
            .or(vertex.get(&["name"])?)
            .or(vertex.get(&["key"])?)
            .unwrap_or(vertex);
        builder.declare_vertex(name.line, &name.vertex_name()?)?;
        names.push(name);
    }
    let mut printed_edges = Vec::new();
    for edge in edges {
        let mut edge = PrintedEdge::of(edge)?;
        // Where the vertices have no ids, D3 refers to each by its position.
        if !has_ids {
            for end in [&mut edge.from, &mut edge.to] {
                if let Ok(position) = end.text.parse::<usize>() {
                    let remedy = "is past the end of the list of vertices; count from 0";
                    *end = names.get(position).ok_or_else(|| end.error(remedy))?;
                    builder.add_note(
                        "the vertices have no `id`, so a number in an edge is read as a position \
                         in their list, from 0",
                    );
                }
            }
        }
        printed_edges.push(edge);
    }
    add_edges(&printed_edges, Ends::Declared, builder)
}

pub(super) fn list<'a>(value: &'a Value) -> Result<&'a [Value<'a>]> {
    match value.items() {
        Some(items) if items.is_empty() || value.entries().is_none() => Ok(items),
        _ => Err(value.error("is not a list; write the vertices and the edges in `[` and `]`")),
    }
}

/// Refuses a graph or an edge that says it is directed.
fn refuse_directed(dictionary: &Value) -> Result<()> {
    if let Some(directed) = dictionary.get(&["directed"])?
        && !["false", "0", "null", "none"].contains(
            &directed
                .scalar()
                .unwrap_or_default()
                .to_lowercase()
                .as_str(),
        )
    {
        return Err(line_error(
            directed.line,
            format!("{DIRECTED}; make `directed` false"),
        ));
    }
    Ok(())
}

/// Adds a note on any keys that node-link JSON does not have.
fn note_ignored_keys(graph: &Value, builder: &mut GraphBuilder) {
    let known = [&VERTEX_KEYS[..], &EDGE_KEYS, &OTHER_KEYS].concat();
    let mut ignored = Vec::new();
    for (key, _) in graph.entries().unwrap_or_default() {
        let name = key.scalar().unwrap_or(key.text);
        if !known.contains(&name.to_lowercase().as_str()) {
            ignored.push(quoted(name));
        }
    }
    if !ignored.is_empty() {
        builder.add_note(format!("these keys are ignored: {}", ignored.join(", ")));
    }
}

/// Whether a dictionary has keys such as `source` and `target`. Keys such as `u` and `v` count
/// only if their values are not lists, because they could be vertices with their neighbours.
pub(super) fn is_edge(dictionary: &Value) -> bool {
    let has_columns = matches!(
        (dictionary.get(&["source"]), dictionary.get(&["target"])),
        (Ok(Some(_)), Ok(Some(_)))
    );
    has_columns || edge_in_dictionary(dictionary).is_ok_and(|edge| edge.from.scalar().is_some())
}

pub(super) fn edge_in_dictionary<'a>(edge: &'a Value<'a>) -> Result<PrintedEdge<'a>> {
    refuse_directed(edge)?;
    for [from_key, to_key] in END_NAMES {
        if let Some(from) = edge.get(&[from_key])?
            && let Some(to) = edge.get(&[to_key])?
        {
            return Ok(PrintedEdge {
                from,
                to,
                label: Some(edge),
            });
        }
    }
    Err(edge.error("is not an edge; give it a `source` and a `target`"))
}

/// Reads a dictionary from each vertex to its neighbours.
fn read_neighbours(graph: &Value, builder: &mut GraphBuilder) -> Result<()> {
    let entries = graph.entries().unwrap_or_default();
    let mut keys = BTreeSet::new();
    let mut edges = Vec::new();
    for &(from, neighbours) in &entries {
        let name = from.vertex_name()?;
        builder.vertex(from.line, &name)?;
        if !keys.insert(name.clone()) {
            return Err(from.error("repeats an earlier key; join their lists"));
        }
        let Some(items) = neighbours.items() else {
            return Err(neighbours
                .error("is not a list of neighbours; write `{U: [V, W]}`, or node-link JSON"));
        };
        let labelled = match neighbours.entries() {
            Some(entries) => entries
                .into_iter()
                .map(|(to, label)| (to, Some(label)))
                .collect(),
            None => items.iter().map(|to| (to, None)).collect::<Vec<_>>(),
        };
        for (to, label) in labelled {
            // Such a list is a neighbour with a weight, or the dictionary is not of neighbours.
            if to.scalar().is_none() && !name.starts_with('(') {
                return Err(to.error("is not a neighbour; list only the names of vertices"));
            }
            builder.vertex(to.line, &to.vertex_name()?)?;
            edges.push(PrintedEdge { from, to, label });
        }
    }
    add_edges(&edges, Ends::Declared, builder)?;
    if builder.vertex_count() > keys.len() {
        builder.add_note(
            "each key is read as a vertex with its neighbours, though not every vertex is a key",
        );
    }
    builder.note_if_partly_one_way();
    Ok(())
}
