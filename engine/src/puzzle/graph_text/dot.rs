//! Reads Graphviz's DOT language, by recursive descent.
//!
//! ```text
//! graph {
//!     a -- b -- c;
//!     c -- {a d} [twist=1];
//! }
//! ```
//!
//! The `twist` of an edge is the only attribute that matters here. All others are read and ignored.

use super::builder::{GraphBuilder, Vertex};
use super::dot_tokens::Tokens;
use super::{DIRECTED, Result, line_error};
use std::collections::BTreeSet;

/// The deepest that subgraphs may nest. The limit keeps the recursion from overflowing the stack.
const MAX_NESTING: usize = 32;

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
    if read_opening(&mut tokens)? == Opening::Digraph {
        let problem = format!("{DIRECTED}; write `graph` for `digraph` and `--` for `->`");
        return Err(line_error(first_line, problem));
    }
    let mut parser = Parser { tokens, builder };
    parser.body(Scope::default())?;
    if !parser.tokens.is_at_end() {
        let problem = "more follows the graph's closing brace; give one graph a file";
        return Err(line_error(parser.tokens.line(), problem));
    }
    Ok(())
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

/// What a statement inherits from the braces round it.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    /// The twist of an edge that gives none, as set by `edge [twist=1]`.
    default_twist: Option<&'a str>,
    /// The number of subgraphs that enclose the statement.
    nesting: usize,
}

/// What stands on one side of `--`: one or more vertices, or a subgraph.
struct Operand {
    line: usize,
    vertices: BTreeSet<Vertex>,
}

/// Each method reads one construct of the language, and leaves `tokens` just after it.
struct Parser<'a, 'b> {
    tokens: Tokens<'a>,
    builder: &'b mut GraphBuilder,
}

impl<'a> Parser<'a, '_> {
    /// Reads statements in braces, and returns the vertices that they name.
    fn body(&mut self, mut scope: Scope<'a>) -> Result<BTreeSet<Vertex>> {
        if scope.nesting > MAX_NESTING {
            let problem = format!("subgraphs nest more than {MAX_NESTING} deep; flatten them");
            return Err(line_error(self.tokens.line(), problem));
        }
        self.tokens.expect_symbol("{")?;
        let mut vertices = BTreeSet::new();
        while !self.tokens.skip_symbol("}")? {
            if self.skip_separator()? {
                continue;
            }
            if self.tokens.skip_keyword("edge")? {
                if let Some(twist) = self.attribute_lists()? {
                    scope.default_twist = Some(twist);
                }
            } else if self.tokens.skip_keyword("node")? || self.tokens.skip_keyword("graph")? {
                self.attribute_lists()?;
            } else if self.tokens.is_followed_by("=") {
                self.attribute()?;
            } else {
                vertices.extend(self.edge_statement(scope)?);
            }
        }
        Ok(vertices)
    }

    /// Reads a statement such as `a -- b -- {c d} [twist=1]`, or a vertex or subgraph on its own.
    /// Returns the vertices that it names.
    fn edge_statement(&mut self, scope: Scope<'a>) -> Result<BTreeSet<Vertex>> {
        let mut operands = vec![self.operand(scope)?];
        while self.tokens.skip_symbol("--")? {
            operands.push(self.operand(scope)?);
        }
        if self.tokens.is_at_symbol("->") {
            let problem = format!("{DIRECTED}; write `--` for `->`");
            return Err(line_error(self.tokens.line(), problem));
        }
        let twist = self.attribute_lists()?.or(scope.default_twist);

        // Every vertex on the left of a `--` is joined to every vertex on its right.
        for pair in operands.windows(2) {
            let (left, right) = (&pair[0], &pair[1]);
            for &from in &left.vertices {
                for &to in &right.vertices {
                    self.builder.add_edge(right.line, from, to, twist)?;
                }
            }
        }
        Ok(operands
            .into_iter()
            .flat_map(|operand| operand.vertices)
            .collect())
    }

    fn operand(&mut self, scope: Scope<'a>) -> Result<Operand> {
        let line = self.tokens.line();
        let has_keyword = self.tokens.skip_keyword("subgraph")?;
        if has_keyword && !self.tokens.is_at_symbol("{") {
            self.tokens.expect_name()?;
        }
        let vertices = if has_keyword || self.tokens.is_at_symbol("{") {
            self.body(Scope {
                nesting: scope.nesting + 1,
                ..scope
            })?
        } else {
            self.vertex_list()?
        };
        Ok(Operand { line, vertices })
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
        let name = self.tokens.expect_name()?;
        let vertex = self.builder.vertex(line, name)?;
        while self.tokens.skip_symbol(":")? {
            self.tokens.expect_name()?;
        }
        Ok(vertex)
    }

    /// Reads any number of lists such as `[color=red, twist=1]`, and returns their last twist.
    fn attribute_lists(&mut self) -> Result<Option<&'a str>> {
        let mut twist = None;
        while self.tokens.skip_symbol("[")? {
            while !self.tokens.skip_symbol("]")? {
                if self.skip_separator()? {
                    continue;
                }
                let (key, value) = self.attribute()?;
                if key.eq_ignore_ascii_case("twist") {
                    twist = Some(value);
                }
            }
        }
        Ok(twist)
    }

    /// Reads `key = value`, and returns both.
    fn attribute(&mut self) -> Result<(&'a str, &'a str)> {
        let key = self.tokens.expect_name()?;
        self.tokens.expect_symbol("=")?;
        let value = self.tokens.expect_name()?;
        Ok((key, value))
    }

    /// Moves past a semicolon or comma, and says whether there was one.
    fn skip_separator(&mut self) -> Result<bool> {
        Ok(self.tokens.skip_symbol(";")? || self.tokens.skip_symbol(",")?)
    }
}
