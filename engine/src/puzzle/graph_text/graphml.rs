//! Reads GraphML.
//!
//! ```text
//! <graphml>
//!   <key id="d0" for="edge" attr.name="twist" attr.type="int"/>
//!   <graph edgedefault="undirected">
//!     <node id="a"/> <node id="b"/>
//!     <edge source="a" target="b"><data key="d0">1</data></edge>
//!   </graph>
//! </graphml>
//! ```
//!
//! A vertex is named by its `id`. Of the data, only the twists of the edges are read.

use super::builder::GraphBuilder;
use super::{DIRECTED, GraphTextError, MAX_NESTING, Result, SECOND_GRAPH, line_error, quoted};
use roxmltree::{Document, Node};

pub(super) fn recognises(text: &str) -> bool {
    let text = text.trim_start();
    ["<?xml", "<!--", "<!DOCTYPE", "<graphml"]
        .iter()
        .any(|start| text.starts_with(start))
}

pub(super) fn read(text: &str, builder: &mut GraphBuilder) -> Result<()> {
    // XML allows nothing before its declaration, but pasted text often has an empty line there.
    let xml = text.trim_start();
    let lines = Lines::new(text, xml);
    check_nesting(xml, &lines)?;
    let document = Document::parse(xml).map_err(|error| syntax_error(&error, xml, &lines))?;
    let root = document.root_element();
    if root.tag_name().name() != "graphml" {
        let tag = quoted(root.tag_name().name());
        let problem = format!("this is XML with the root {tag}, which is not read; export GraphML");
        return Err(line_error(lines.of(root), problem));
    }
    let mut graphs = children(root, "graph");
    let Some(graph) = graphs.next() else {
        return Ok(());
    };
    if let Some(second) = graphs.next() {
        return Err(line_error(lines.of(second), SECOND_GRAPH));
    }
    refuse_unread_parts(graph, &lines)?;

    for node in children(graph, "node") {
        builder.declare_vertex(lines.of(node), required(node, "id", &lines)?)?;
    }
    let twist_keys: Vec<Node> = children(root, "key")
        .filter(|key| is_twist_key(*key))
        .collect();
    if let Some(&second) = twist_keys.get(2) {
        return Err(line_error(
            lines.of(second),
            "too many keys are named `twist`; keep one",
        ));
    }
    for edge in children(graph, "edge") {
        let line = lines.of(edge);
        let is_directed = match edge.attribute("directed") {
            Some(directed) => directed == "true" || directed == "1",
            None => graph.attribute("edgedefault") == Some("directed"),
        };
        if is_directed {
            let problem =
                format!("{DIRECTED}; write `edgedefault=\"undirected\"`, and no `directed`");
            return Err(line_error(line, problem));
        }
        let from = builder.declared_vertex(line, required(edge, "source", &lines)?)?;
        let to = builder.declared_vertex(line, required(edge, "target", &lines)?)?;
        match twist_element(edge, &twist_keys) {
            Some(element) => {
                let twist = text_of(element);
                let twist = Some(twist.trim()).filter(|twist| !twist.is_empty());
                builder.add_edge(lines.of(element), from, to, twist)?;
            }
            None => builder.add_edge(line, from, to, None)?,
        }
    }
    Ok(())
}

/// Turns offsets in the XML into the lines of the whole text.
struct Lines {
    /// The line on which the XML begins.
    first: usize,
    /// The offset of each line end in the XML.
    ends: Vec<usize>,
}

impl Lines {
    /// `xml` is the end of `text`.
    fn new(text: &str, xml: &str) -> Self {
        Self {
            first: 1 + text[..text.len() - xml.len()].matches('\n').count(),
            ends: xml.match_indices('\n').map(|(offset, _)| offset).collect(),
        }
    }

    fn at(&self, offset: usize) -> usize {
        self.first + self.ends.partition_point(|&end| end < offset)
    }

    fn of(&self, node: Node) -> usize {
        self.at(node.range().start)
    }
}

/// Refuses elements that nest too deeply. This must come before the XML parser, which is recursive
/// and has no limit of its own. Anything malformed is left for that parser to report.
fn check_nesting(xml: &str, lines: &Lines) -> Result<()> {
    const NOT_ELEMENTS: [[&str; 2]; 3] = [["<!--", "-->"], ["<![CDATA[", "]]>"], ["<?", "?>"]];
    let mut nesting = 0usize;
    let mut offset = 0;
    while let Some(distance) = xml[offset..].find('<') {
        offset += distance;
        let rest = &xml[offset..];
        if let Some([start, end]) = NOT_ELEMENTS
            .iter()
            .find(|[start, _]| rest.starts_with(start))
        {
            offset += start.len();
            offset += xml[offset..].find(end).unwrap_or(xml.len() - offset);
            continue;
        }
        let tag = opening_tag(rest);
        if tag.starts_with("</") {
            nesting = nesting.saturating_sub(1);
        } else if !tag.ends_with("/>") {
            nesting += 1;
        }
        if nesting > MAX_NESTING {
            let problem = format!("elements nest more than {MAX_NESTING} deep; flatten them");
            return Err(line_error(lines.at(offset), problem));
        }
        offset += tag.len();
    }
    Ok(())
}

/// The tag with which `text` begins. It ends at the first `>` outside quotation marks.
fn opening_tag(text: &str) -> &str {
    let mut open_quote = None;
    for (index, c) in text.char_indices() {
        match c {
            _ if open_quote == Some(c) => open_quote = None,
            _ if open_quote.is_some() => {}
            '"' | '\'' => open_quote = Some(c),
            '>' => return &text[..=index],
            _ => {}
        }
    }
    text
}

fn syntax_error(error: &roxmltree::Error, xml: &str, lines: &Lines) -> GraphTextError {
    use roxmltree::Error::{DtdDetected, UnclosedRootNode, UnexpectedEndOfStream};
    match error {
        DtdDetected => {
            let line = lines.at(xml.find("<!DOCTYPE").unwrap_or(0));
            line_error(
                line,
                "XML with a DOCTYPE is not read; give GraphML without one",
            )
        }
        UnclosedRootNode | UnexpectedEndOfStream => {
            let problem = "the XML ends before its closing tag; check that the file is whole";
            line_error(lines.at(xml.trim_end().len()), problem)
        }
        _ => {
            let cause = error.to_string().replace(char::is_control, " ");
            let line = lines.first + error.pos().row as usize - 1;
            line_error(line, format!("this is not valid XML ({cause}); mend it"))
        }
    }
}

/// Refuses any element that would add vertices or edges if it were understood.
fn refuse_unread_parts(graph: Node, lines: &Lines) -> Result<()> {
    for child in graph.children().filter(Node::is_element) {
        let tag = child.tag_name().name();
        if !["node", "edge", "data", "desc"].contains(&tag) {
            let problem = format!(
                "the element {} is not read; give only nodes and edges",
                quoted(tag)
            );
            return Err(line_error(lines.of(child), problem));
        }
        for tag in ["graph", "node", "edge"] {
            if let Some(nested) = children(child, tag).next() {
                let problem = "a nested graph is not read; ungroup its nodes";
                return Err(line_error(lines.of(nested), problem));
            }
        }
    }
    Ok(())
}

fn children<'a, 'input>(
    parent: Node<'a, 'input>,
    tag: &'static str,
) -> impl Iterator<Item = Node<'a, 'input>> {
    parent
        .children()
        .filter(move |child| child.tag_name().name() == tag)
}

fn required<'a>(element: Node<'a, '_>, attribute: &str, lines: &Lines) -> Result<&'a str> {
    element.attribute(attribute).ok_or_else(|| {
        let tag = element.tag_name().name();
        line_error(
            lines.of(element),
            format!("the {tag} has no `{attribute}`; give it one"),
        )
    })
}

/// Whether a key declares the twists of edges. networkx writes two such keys if some twists are
/// integers and others are floats.
fn is_twist_key(key: Node) -> bool {
    let name = key.attribute("attr.name").or(key.attribute("id"));
    name.is_some_and(|name| name.eq_ignore_ascii_case("twist"))
        && matches!(key.attribute("for"), None | Some("edge" | "all"))
}

/// The element that holds the twist of `edge`: its own data, or else the default of the key.
fn twist_element<'a, 'input>(
    edge: Node<'a, 'input>,
    keys: &[Node<'a, 'input>],
) -> Option<Node<'a, 'input>> {
    for data in children(edge, "data") {
        let id = data.attribute("key");
        if id == Some("twist") || keys.iter().any(|key| key.attribute("id") == id) {
            return Some(data);
        }
    }
    children(*keys.first()?, "default").next()
}

/// All the text in an element, which comments may have cut into parts.
fn text_of(element: Node) -> String {
    element
        .descendants()
        .filter(Node::is_text)
        .filter_map(|part| part.text())
        .collect()
}
