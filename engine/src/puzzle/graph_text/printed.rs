//! Reads graphs as programs print them: in brackets, and with line ends that mean nothing.
//!
//! ```text
//! [(0, 1), (1, 2, {'twist': 1})]      Python
//! [(0, 1, None), (1, 2, None)]        Sage
//! Graph[{0 <-> 1, 1 <-> 2}]           Mathematica
//! array([[0, 1], [1, 0]])             a matrix
//! ```
//!
//! `literal` parses the text, and `node_link` reads the forms that are dictionaries. A text with
//! one tuple on each line is not read here, but as an edge list.

use super::adjacency::ListsByPosition;
use super::builder::GraphBuilder;
use super::fields::{Row, is_weight, strip_comment, top_level_chars};
use super::literal::{Kind, Mark, Parser, Value};
use super::matrix::Matrix;
use super::{
    DIRECTED, Line, MAX_HEADING_LINES, Result, content_lines, doubts, line_error, node_link, quoted,
};
use std::collections::BTreeSet;

/// The functions whose argument is the graph, in lower case and without any module.
const WRAPPERS: [&str; 16] = [
    "graph",
    "multigraph",
    "edgeview",
    "edgedataview",
    "multiedgeview",
    "multiedgedataview",
    "adjacencyview",
    "from_edgelist",
    "add_edges_from",
    "adjacencygraph",
    "array",
    "matrix",
    "tensor",
    "list",
    "set",
    "dict",
];

/// A text that has been recognised as printed values.
pub(super) struct Printed<'a> {
    title: Vec<Line<'a>>,
    /// The values at the top level, of which there is at least one, or the fault in their syntax.
    values: Result<Vec<Value<'a>>>,
}

pub(super) fn recognise(text: &str) -> Option<Printed<'_>> {
    let mut title = Vec::new();
    for line in content_lines(text).take(MAX_HEADING_LINES + 1) {
        let opening = strip_assignment(line.text);
        if !opens_value(opening) {
            // A line that starts with a digit is data, and so is one with a bracket in it.
            if line.text.starts_with(|c: char| c.is_ascii_digit()) || line.text.contains(['[', '{'])
            {
                return None;
            }
            title.push(line);
            continue;
        }
        let rest = &text[offset_of(line, text) + line.untrimmed.trim_end().len() - opening.len()..];
        let values = Parser::new(rest, line.number).all_values();
        let is_printed = match &values {
            Ok(values) => is_one_structure(values) || is_loose_list(values, rest),
            Err(_) => {
                is_unfinished(opening) || (content_lines(rest).count() == 1 && is_nested(opening))
            }
        };
        return is_printed.then_some(Printed { title, values });
    }
    None
}

/// The offset at which `line` begins in `text`.
fn offset_of(line: Line, text: &str) -> usize {
    text.split_inclusive('\n')
        .take(line.number - 1)
        .map(str::len)
        .sum()
}

/// Removes a start such as `edges =`, `g :=`, `Edges:` or `Out[3]=`.
fn strip_assignment(line: &str) -> &str {
    let Some((name, rest)) = line.split_once([':', '=']) else {
        return line;
    };
    let name = name.trim_end();
    let is_name = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let value = rest.strip_prefix('=').unwrap_or(rest).trim_start();
    // `a: [b, c]` is a line of an adjacency list.
    let is_assigned = line[..line.len() - value.len()].contains('=')
        || (value.starts_with('[') && is_nested(value));
    if (is_name && is_assigned) || name.starts_with("Out[") {
        value
    } else {
        line
    }
}

/// Whether `text` begins with a bracket, a call, or one of several edges such as `1 <-> 2,`.
fn opens_value(text: &str) -> bool {
    let after_name =
        text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.');
    after_name.starts_with(['(', '[', '{'])
        || text.matches("<->").count() > 1
        || text.contains("\\[")
}

/// Whether a line ends inside brackets.
fn is_unfinished(line: &str) -> bool {
    // A space is put after the line, to see whether it falls outside.
    let extended = format!("{line} ");
    top_level_chars(&extended).last() != Some((line.len(), ' '))
}

/// Whether a line is one bracket with others in it.
fn is_nested(line: &str) -> bool {
    line.starts_with('{')
        || (line.starts_with('[') && line[1..].trim_start().starts_with(['(', '[', '{']))
}

/// Whether the first value is a whole graph, and not just one edge or one row of a matrix.
fn is_one_structure(values: &[Value]) -> bool {
    let Some(first) = values.first() else {
        return false;
    };
    let has_parts = |items: &[Value]| items.iter().any(|item| item.scalar().is_none());
    let is_alone = values.len() == 1;
    match &first.kind {
        _ if first.text.contains('\n') => true,
        Kind::Call(_, arguments) => is_alone && has_parts(arguments),
        Kind::List(_) if first.text.starts_with('{') => is_alone || first.entries().is_some(),
        // `((0, 0), (0, 1))`, `((0, 0), (0, 1), 1)` and `(0, 1, {})` are single edges.
        Kind::List(items) => {
            let has_twist = matches!(&items[..], [_, _, twist] if twist.scalar().is_some());
            let is_edge = first.text.starts_with('(') && (items.len() <= 2 || has_twist);
            is_alone && !is_edge && items.first().is_some_and(|item| item.scalar().is_none())
        }
        _ => false,
    }
}

/// Whether the values are edges that have no brackets round them all, and that are not simply one
/// on each line.
///
/// `(0, 1), (0, 2)` could also be one edge between two vertices with tuples for names. In a list of
/// such edges some name would come twice, and the lines would not end with commas.
fn is_loose_list(values: &[Value], text: &str) -> bool {
    let Some(first) = values.first() else {
        return false;
    };
    let has_line_of = |count: usize| {
        values
            .windows(count)
            .any(|run| run[0].line == run[count - 1].line)
    };
    let is_drawn_edge = |value: &Value| {
        matches!(
            value.kind,
            Kind::Pair(_, Mark::Undirected | Mark::Directed, _)
        )
    };
    if values.iter().all(is_drawn_edge) {
        return has_line_of(2) || first.text.contains("\\[");
    }
    let mut seen = BTreeSet::new();
    for value in values {
        let has_same_bracket = value.text.chars().next() == first.text.chars().next();
        if value.items().is_none() || !has_same_bracket || !seen.insert(value.text) {
            return false;
        }
    }
    let first_line = text.lines().next().unwrap_or_default();
    // `(0,2),(0,1),` on its own is a spreadsheet's row with an empty last cell.
    let is_one_row = values.len() == 2 && first_line.contains("),(");
    let is_continued = !is_one_row && strip_comment(first_line).trim_end().ends_with(',');
    first.text.starts_with('{') || has_line_of(3) || (has_line_of(2) && is_continued)
}

impl Printed<'_> {
    pub fn read(self, builder: &mut GraphBuilder) -> Result<()> {
        let values = self.values?;
        for line in self.title {
            builder.note_skipped_line(line.number, line.text, "a title");
        }
        match &values[..] {
            [value] if !matches!(value.kind, Kind::Pair(..)) => read_graph(value, builder),
            [first, second, ..] if is_one_structure(&values) && !node_link::is_edge(first) => {
                Err(second
                    .error("follows the graph; give one graph a file, and put `#` before a remark"))
            }
            _ => read_loose_list(&values, builder),
        }
    }
}

fn read_loose_list(edges: &[Value], builder: &mut GraphBuilder) -> Result<()> {
    if let [first, second, ..] = edges
        && first.line == second.line
        && first.items().is_some()
    {
        // Cycles that touch are a product, as in `(1,2)(3,4)`.
        if let Some(pair) = edges.windows(2).find(|pair| touch(&pair[0], &pair[1])) {
            return Err(pair[1].error(&format!(
                "ends a product of cycles, and {}; write one edge a line",
                doubts::GENERATORS
            )));
        }
        builder.add_note(format!(
            "{} is read as an edge, and not as a vertex",
            quoted(first.text)
        ));
    }
    if let Some(note) = rows_of(edges).and_then(|rows| doubts::note_on_transpositions(&rows, false))
    {
        builder.add_note(note);
    }
    read_edges(edges, Ends::Any, builder)
}

/// Whether `second` begins just where `first` ends.
fn touch(first: &Value, second: &Value) -> bool {
    first.text.as_bytes().as_ptr_range().end == second.text.as_ptr()
}

fn read_graph(value: &Value, builder: &mut GraphBuilder) -> Result<()> {
    match &value.kind {
        Kind::Call(name, arguments) => read_call(value, name, arguments, builder),
        Kind::List(items) if value.entries().is_some() && !items.is_empty() => {
            node_link::read(value, builder)
        }
        Kind::List(items)
            if value.text.starts_with('{')
                && items.len() == 2
                && items.iter().all(|item| item.scalar().is_some()) =>
        {
            read_edges(std::slice::from_ref(value), Ends::Any, builder)
        }
        Kind::List(items) => read_list(items, builder),
        _ => Err(value.error("is not a graph; give a list of edges")),
    }
}

/// Reads a call such as `Graph(EDGES)`, `Graph[VERTICES, EDGES]` or `array(ROWS, dtype=int8)`.
fn read_call(
    call: &Value,
    name: &str,
    arguments: &[Value],
    builder: &mut GraphBuilder,
) -> Result<()> {
    let function = name.rsplit('.').next().unwrap_or(name).to_lowercase();
    if function.contains("digraph") || function.starts_with("out") {
        return Err(line_error(
            call.line,
            format!("{DIRECTED}; print an undirected graph"),
        ));
    }
    if !WRAPPERS.contains(&function.as_str()) {
        let problem = format!(
            "{} is not read; print the graph's list of edges",
            quoted(name)
        );
        return Err(line_error(call.line, problem));
    }
    let mut data = Vec::new();
    for argument in arguments {
        match &argument.kind {
            Kind::Pair(option, ..) if option.text == "dtype" => {}
            Kind::Pair(..) => {
                builder.add_note(format!("the options of {} are ignored", quoted(name)))
            }
            _ => data.push(argument),
        }
    }
    match data[..] {
        [graph] => read_graph(graph, builder),
        // Maple gives the size of a matrix before its rows.
        [rows, columns, matrix]
            if function == "matrix"
                && rows.text == columns.text
                && matrix
                    .items()
                    .is_some_and(|items| items.len().to_string() == rows.text) =>
        {
            read_graph(matrix, builder)
        }
        [vertices, edges] if function == "graph" => {
            for vertex in node_link::list(vertices)? {
                builder.declare_vertex(vertex.line, &vertex.vertex_name()?)?;
            }
            read_edges(node_link::list(edges)?, Ends::Declared, builder)
        }
        _ => Err(call.error("has arguments that are not read; give only a list of edges")),
    }
}

/// Reads a list whose items are the rows of a matrix, lists of neighbours, or edges.
fn read_list(items: &[Value], builder: &mut GraphBuilder) -> Result<()> {
    if let Some(first) = items.first()
        && items.iter().all(is_vertex_with_list)
    {
        return Err(first.error("is a vertex with a list, and not an edge; write `{U: [V, W]}`"));
    }
    let Some(rows) = rows_of(items) else {
        return read_edges(items, Ends::Any, builder);
    };
    if let Some(matrix) = Matrix::find_bare(&rows, builder.tiles_can_turn()) {
        return matrix.read(builder);
    }
    if !items.iter().any(|item| item.text.starts_with('(')) {
        if rows.iter().any(|row| row.fields.len() != 2)
            && let Some(lists) = ListsByPosition::find(&rows)
        {
            return lists.read(builder);
        }
        if let Some(note) = doubts::note_on_lists_by_position(&rows) {
            builder.add_note(note);
        }
    }
    if let Some(note) = doubts::note_on_transpositions(&rows, true) {
        builder.add_note(note);
    }
    read_edges(items, Ends::Any, builder)
}

/// Whether `item` is like `(0, [1, 2])`, as Python prints an item of a dictionary of neighbours.
fn is_vertex_with_list(item: &Value) -> bool {
    let is_list = |value: &Value| value.text.starts_with(['[', '{']);
    matches!(item.items(), Some([vertex, list]) if !is_list(vertex) && is_list(list))
}

/// The items as rows, if each is a list of words and strings.
fn rows_of<'a>(items: &'a [Value]) -> Option<Vec<Row<'a>>> {
    let mut rows = Vec::new();
    for item in items {
        let fields: Option<Vec<&str>> = item.items()?.iter().map(Value::scalar).collect();
        rows.push(Row::of_fields(item.line, item.text, fields?));
    }
    Some(rows)
}

/// Which vertices an edge may name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ends {
    /// Any, since the edges are all that there is.
    Any,
    /// Only those that a list of vertices has declared.
    Declared,
}

/// The values that describe one edge.
pub(super) struct PrintedEdge<'a> {
    pub from: &'a Value<'a>,
    pub to: &'a Value<'a>,
    /// A dictionary of attributes, or a bare twist or weight.
    pub label: Option<&'a Value<'a>>,
}

impl<'a> PrintedEdge<'a> {
    pub fn of(edge: &'a Value<'a>) -> Result<Self> {
        let directed = || {
            line_error(
                edge.line,
                format!("{DIRECTED}; write `U <-> V` for each edge"),
            )
        };
        if edge.entries().is_some_and(|entries| !entries.is_empty()) {
            return node_link::edge_in_dictionary(edge);
        }
        let parts = match &edge.kind {
            Kind::Pair(from, Mark::Undirected, to) => {
                return Ok(Self {
                    from,
                    to,
                    label: None,
                });
            }
            Kind::Pair(_, Mark::Directed, _) | Kind::Call("DirectedEdge" | "Rule", _) => {
                return Err(directed());
            }
            Kind::List(parts) | Kind::Call("UndirectedEdge" | "TwoWayRule", parts) => &parts[..],
            _ => &[],
        };
        match parts {
            [from, to] => Ok(Self {
                from,
                to,
                label: None,
            }),
            [from, to, label] => Ok(Self {
                from,
                to,
                label: Some(label),
            }),
            // A multigraph of networkx has a key before the attributes.
            [from, to, _key, label] if label.entries().is_some() => Ok(Self {
                from,
                to,
                label: Some(label),
            }),
            _ if doubts::is_cycle_notation(edge.text) => Err(edge.error(&format!(
                "is not an edge, and {}; write `(U, V)`",
                doubts::GENERATORS
            ))),
            _ => Err(edge.error(
                "is not an edge; write `(U, V)` or `(U, V, TWIST)`, or `{U: [V, W]}` for an \
                 adjacency list",
            )),
        }
    }
}

pub(super) fn read_edges(edges: &[Value], ends: Ends, builder: &mut GraphBuilder) -> Result<()> {
    let edges: Result<Vec<PrintedEdge>> = edges.iter().map(PrintedEdge::of).collect();
    add_edges(&edges?, ends, builder)
}

pub(super) fn add_edges(
    edges: &[PrintedEdge],
    ends: Ends,
    builder: &mut GraphBuilder,
) -> Result<()> {
    let labels = edges.iter().filter_map(|edge| edge.label);
    let has_weights =
        builder.takes_for_weights(labels.filter_map(|label| Some((label.line, label.scalar()?))));
    for edge in edges {
        let mut vertex = |end: &Value| match ends {
            Ends::Any => builder.vertex(end.line, &end.vertex_name()?),
            Ends::Declared => builder.declared_vertex(end.line, &end.vertex_name()?),
        };
        let from = vertex(edge.from)?;
        let to = vertex(edge.to)?;
        let twist = match edge.label {
            Some(label) if label.entries().is_some() => twist_attribute(label)?,
            Some(label) if has_weights && label.scalar().is_some_and(is_weight) => None,
            label => label,
        };
        match twist.filter(|twist| !twist.is_nothing()) {
            Some(twist) => builder.add_edge(
                twist.line,
                from,
                to,
                Some(twist.scalar().unwrap_or(twist.text)),
            )?,
            None => builder.add_edge(edge.to.line, from, to, None)?,
        }
    }
    Ok(())
}

/// The twist in a dictionary of attributes. One in a dictionary further in is refused, since it may
/// belong to the edge or to something else.
fn twist_attribute<'a>(attributes: &'a Value<'a>) -> Result<Option<&'a Value<'a>>> {
    let twist = attributes.get(&["twist"])?;
    if twist.is_none() {
        for (_, value) in attributes.entries().unwrap_or_default() {
            if value.get(&["twist"])?.is_some() {
                return Err(value.error("has a twist too far in; make it an attribute of the edge"));
            }
        }
    }
    Ok(twist)
}
