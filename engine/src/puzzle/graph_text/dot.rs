//! Reads Graphviz's DOT language, by recursive descent.
//!
//! ```text
//! graph {
//!     a -- b -- c;
//!     c -- {a d} [twist=1];
//! }
//! ```
//!
//! Only two attributes of an edge matter here: its `twist`, and the `key` by which a later
//! statement can refer to it. All others are read and ignored.

use super::builder::{GraphBuilder, Vertex};
use super::dot_edges::{EdgeAttributes, Edges};
use super::dot_tokens::Tokens;
use super::{DIRECTED, MAX_NESTING, Result, line_error, quoted};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The most subgraphs of a graph. Each is kept to the end, since it may be opened again.
const MAX_SUBGRAPHS: usize = 50_000;

/// What the opening of a text shows it to be.
#[derive(PartialEq)]
enum Opening {
    Graph,
    Digraph,
    NotDot,
}

pub(super) fn recognises(text: &str) -> bool {
    let Ok(mut tokens) = Tokens::new(text) else {
        return false;
    };
    matches!(
        read_opening(&mut tokens),
        Ok(Opening::Graph | Opening::Digraph)
    )
}

pub(super) fn read(text: &str, builder: &mut GraphBuilder) -> Result<()> {
    let mut tokens = Tokens::new(text)?;
    let first_line = tokens.line();
    let is_strict = tokens.skip_keyword("strict")?;
    if read_opening(&mut tokens)? == Opening::Digraph {
        let problem = format!("{DIRECTED}; write `graph` for `digraph` and `--` for `->`");
        return Err(line_error(first_line, problem));
    }
    let mut parser = Parser {
        tokens,
        builder,
        edges: Edges::new(is_strict),
        subgraphs: vec![Subgraph::default()],
    };
    parser.body(ROOT)?;
    if !parser.tokens.is_at_end() {
        let problem = "more follows the graph's closing brace; give one graph a file";
        return Err(line_error(parser.tokens.line(), problem));
    }
    parser.edges.finish(builder)
}

/// Reads an opening such as `strict graph NAME`, and stops at the brace that follows it.
fn read_opening(tokens: &mut Tokens) -> Result<Opening> {
    tokens.skip_keyword("strict")?;
    let opening = if tokens.skip_keyword("digraph")? {
        Opening::Digraph
    } else if tokens.skip_keyword("graph")? {
        Opening::Graph
    } else {
        return Ok(Opening::NotDot);
    };
    if !tokens.is_at_symbol("{") {
        tokens.expect_name()?;
    }
    if !tokens.is_at_symbol("{") {
        return Ok(Opening::NotDot);
    }
    Ok(opening)
}

/// An index into [`Parser::subgraphs`].
type SubgraphId = usize;

/// The graph itself, which encloses all its subgraphs.
const ROOT: SubgraphId = 0;

/// What a subgraph keeps when its braces close. A later `subgraph NAME` with the same parent opens
/// it again.
#[derive(Default)]
struct Subgraph {
    parent: Option<SubgraphId>,
    /// The number of subgraphs that enclose it.
    nesting: usize,
    named_children: BTreeMap<String, SubgraphId>,
    /// Its vertices, with those of the subgraphs inside it.
    vertices: BTreeSet<Vertex>,
    /// What `edge [twist=1]` has set in it. Without that, it follows its parent.
    default_twist: Option<Rc<str>>,
}

/// What stands on one side of `--`.
enum Operand {
    Vertices(BTreeSet<Vertex>),
    Subgraph(SubgraphId),
}

/// Each method reads one construct of the language, and leaves `tokens` just after it. A `scope`
/// is the subgraph in which the construct stands.
struct Parser<'a, 'b> {
    tokens: Tokens<'a>,
    builder: &'b mut GraphBuilder,
    edges: Edges,
    subgraphs: Vec<Subgraph>,
}

impl Parser<'_, '_> {
    /// Reads statements in braces.
    fn body(&mut self, scope: SubgraphId) -> Result<()> {
        self.tokens.expect_symbol("{")?;
        while !self.tokens.skip_symbol("}")? {
            if self.skip_separator()? {
                continue;
            }
            if self.tokens.skip_keyword("edge")? {
                if let Some(twist) = self.attribute_lists()?.twist {
                    self.subgraphs[scope].default_twist = Some(twist);
                }
            } else if self.tokens.skip_keyword("node")? || self.tokens.skip_keyword("graph")? {
                let attributes = self.attribute_lists()?;
                self.note_misplaced_twist(&attributes);
            } else if self.tokens.is_followed_by("=") {
                let mut attributes = EdgeAttributes::default();
                self.attribute(&mut attributes)?;
                self.note_misplaced_twist(&attributes);
            } else {
                self.edge_statement(scope)?;
            }
        }
        Ok(())
    }

    /// Reads a statement such as `a -- b -- {c d} [twist=1]`, or a vertex or subgraph on its own.
    fn edge_statement(&mut self, scope: SubgraphId) -> Result<()> {
        let mut left = self.operand(scope)?;
        let mut others = Vec::new();
        while self.tokens.skip_symbol("--")? {
            others.push((self.tokens.line(), self.operand(scope)?));
        }
        if self.tokens.is_at_symbol("->") {
            let problem = format!("{DIRECTED}; write `--` for `->`");
            return Err(line_error(self.tokens.line(), problem));
        }
        let mut attributes = self.attribute_lists()?;
        if others.is_empty() {
            self.note_misplaced_twist(&attributes);
        }
        attributes.default_twist = self.default_twist(scope);

        // Every vertex on the left of a `--` is joined to every vertex on its right. A subgraph
        // counts with all the vertices that it has at the end of the statement.
        for (line, right) in others {
            let right_vertices = self.vertices_of(&right);
            for from in self.vertices_of(&left) {
                for &to in &right_vertices {
                    self.edges.add(line, from, to, &attributes, self.builder)?;
                }
            }
            left = right;
        }
        Ok(())
    }

    fn vertices_of(&self, operand: &Operand) -> BTreeSet<Vertex> {
        match operand {
            Operand::Vertices(vertices) => vertices.clone(),
            Operand::Subgraph(subgraph) => self.subgraphs[*subgraph].vertices.clone(),
        }
    }

    /// The twist that the innermost `edge [twist=...]` round `scope` has set.
    fn default_twist(&self, scope: SubgraphId) -> Option<Rc<str>> {
        let subgraph = &self.subgraphs[scope];
        match &subgraph.default_twist {
            Some(twist) => Some(Rc::clone(twist)),
            None => self.default_twist(subgraph.parent?),
        }
    }

    fn operand(&mut self, scope: SubgraphId) -> Result<Operand> {
        let has_keyword = self.tokens.skip_keyword("subgraph")?;
        let mut name = None;
        if has_keyword && !self.tokens.is_at_symbol("{") {
            name = Some(self.tokens.expect_name()?);
        }
        let operand = if has_keyword || self.tokens.is_at_symbol("{") {
            let subgraph = self.open_subgraph(scope, name)?;
            self.body(subgraph)?;
            Operand::Subgraph(subgraph)
        } else {
            Operand::Vertices(self.vertex_list()?)
        };
        let vertices = self.vertices_of(&operand);
        self.subgraphs[scope].vertices.extend(vertices);
        Ok(operand)
    }

    /// The subgraph of `parent` that is called `name`. It is made if it is new or has no name.
    fn open_subgraph(&mut self, parent: SubgraphId, name: Option<String>) -> Result<SubgraphId> {
        let new = self.subgraphs.len();
        if let Some(name) = name {
            let named = *self.subgraphs[parent]
                .named_children
                .entry(name)
                .or_insert(new);
            if named != new {
                return Ok(named);
            }
        }
        let nesting = self.subgraphs[parent].nesting + 1;
        if nesting > MAX_NESTING {
            let problem = format!("subgraphs nest more than {MAX_NESTING} deep; flatten them");
            return Err(line_error(self.tokens.line(), problem));
        }
        if new > MAX_SUBGRAPHS {
            let problem = format!("there are more than {MAX_SUBGRAPHS} subgraphs; give fewer");
            return Err(line_error(self.tokens.line(), problem));
        }
        self.subgraphs.push(Subgraph {
            parent: Some(parent),
            nesting,
            ..Subgraph::default()
        });
        Ok(new)
    }

    /// Reads one vertex, or several with commas between them.
    fn vertex_list(&mut self) -> Result<BTreeSet<Vertex>> {
        let mut vertices = BTreeSet::new();
        loop {
            vertices.insert(self.vertex()?);
            let comma_line = self.tokens.line();
            if !self.tokens.skip_symbol(",")? || self.tokens.is_at_symbol("}") {
                return Ok(vertices);
            }
            // Graphviz takes `a -- b, c -- d` for `a -- {b c} -- d`, which is rarely what the
            // author meant.
            if self.tokens.is_followed_by("--") {
                let problem =
                    "a comma before an edge is ambiguous; end each edge with `;`, or use braces";
                return Err(line_error(comma_line, problem));
            }
        }
    }

    /// Reads the name of a vertex. A port after it, as in `a:north`, only says where to draw the
    /// edge, and is ignored.
    fn vertex(&mut self) -> Result<Vertex> {
        let line = self.tokens.line();
        if let Some(word) = self.tokens.badly_delimited_number() {
            self.builder.add_note(format!(
                "{} is read as one name, though Graphviz would cut it after the number",
                quoted(word)
            ));
        }
        let name = self.tokens.expect_name()?;
        let vertex = self.builder.vertex(line, &name)?;
        while self.tokens.skip_symbol(":")? {
            self.tokens.expect_name()?;
        }
        Ok(vertex)
    }

    /// Reads any number of lists such as `[color=red, twist=1]`.
    fn attribute_lists(&mut self) -> Result<EdgeAttributes> {
        let mut attributes = EdgeAttributes::default();
        while self.tokens.skip_symbol("[")? {
            while !self.tokens.skip_symbol("]")? {
                if !self.skip_separator()? {
                    self.attribute(&mut attributes)?;
                }
            }
        }
        Ok(attributes)
    }

    /// Reads `name = value`, and records it in `attributes` if it matters.
    fn attribute(&mut self, attributes: &mut EdgeAttributes) -> Result<()> {
        let name = self.tokens.expect_name()?;
        self.tokens.expect_symbol("=")?;
        let value = self.tokens.expect_name()?;
        if name.eq_ignore_ascii_case("twist") {
            // To Graphviz an empty value is the same as none, but it still overrides a default.
            let twist = if value.is_empty() { "0" } else { &value };
            attributes.twist = Some(twist.into());
        } else if name == "key" {
            attributes.key = Some(value.into());
        }
        Ok(())
    }

    /// Adds a note if the attributes of a graph, subgraph or vertex include a twist.
    fn note_misplaced_twist(&mut self, attributes: &EdgeAttributes) {
        if attributes.twist.is_some() {
            self.builder
                .add_note("a twist is given to something that is not an edge, and is ignored");
        }
    }

    /// Moves past a semicolon or comma, and says whether there was one.
    fn skip_separator(&mut self) -> Result<bool> {
        Ok(self.tokens.skip_symbol(";")? || self.tokens.skip_symbol(",")?)
    }
}
