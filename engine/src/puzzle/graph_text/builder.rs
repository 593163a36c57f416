//! Collects the vertices and edges that the reader of any format finds, and makes the puzzle.
//!
//! The checks and notes that do not depend on the format are all here.

use super::doubts::note_on_suspect_name;
use super::fields::{UNICODE_MINUS, is_decimal, plain_number};
use super::{GraphText, GraphTextError, Result, line_error, quoted};
use crate::puzzle::graph::{normal_name, opposite_twist};
use crate::puzzle::{Cell, Edge, Graph, Puzzle, PuzzleError, Shape};
use std::collections::BTreeMap;

/// A vertex's place in the order in which the text names the vertices. Its cell may differ, and is
/// settled only when all the vertices are known.
pub(super) type Vertex = usize;

/// A graph while its text is being read.
pub(super) struct GraphBuilder {
    /// The number of sides of a tile, if the caller gave it.
    sides: Option<u32>,
    /// The name of each [`Vertex`], as it was first spelled.
    names: Vec<String>,
    /// The vertex of each name in its normal form.
    vertices: BTreeMap<String, Vertex>,
    /// For each ordered pair of vertices, the twists that were written from the first to the
    /// second. Each twist maps to the first line that has it.
    edges: BTreeMap<(Vertex, Vertex), BTreeMap<u32, usize>>,
    notes: Vec<String>,
}

/// A twist, and the line on which it was written.
struct WrittenTwist {
    twist: u32,
    line: usize,
}

impl GraphBuilder {
    pub fn new(sides: Option<u32>) -> Result<Self> {
        if let Some(sides) = sides {
            Graph::check_sides(sides)?;
        }
        Ok(Self {
            sides,
            names: Vec::new(),
            vertices: BTreeMap::new(),
            edges: BTreeMap::new(),
            notes: Vec::new(),
        })
    }

    /// The vertex called `name`, which is added if it is new.
    pub fn vertex(&mut self, line: usize, name: &str) -> Result<Vertex> {
        if let Some(vertex) = self.find(name) {
            return Ok(vertex);
        }
        let is_damaged = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
        if name.is_empty() || name.contains(is_damaged) {
            let name = quoted(name);
            let problem = format!("{name} is not a vertex; name it by a number or a word");
            return Err(line_error(line, problem));
        }
        if self.names.len() == Graph::MAX_VERTICES {
            let problem = format!(
                "vertex {} is past the limit of {} vertices; give fewer",
                quoted(name),
                Graph::MAX_VERTICES
            );
            return Err(line_error(line, problem));
        }
        let vertex = self.names.len();
        self.names.push(name.to_owned());
        self.vertices.insert(normal_name(name), vertex);
        Ok(vertex)
    }

    /// Adds a vertex from a list that must name each vertex once.
    pub fn declare_vertex(&mut self, line: usize, name: &str) -> Result<Vertex> {
        if self.find(name).is_some() {
            let name = crate::text::excerpt(name);
            return Err(line_error(line, PuzzleError::RepeatedName { name }));
        }
        self.vertex(line, name)
    }

    /// The vertex called `name`, which must have been added before.
    pub fn declared_vertex(&mut self, line: usize, name: &str) -> Result<Vertex> {
        self.find(name).ok_or_else(|| {
            let name = quoted(name);
            let problem = format!("{name} is not among the vertices; list it, or mend the edge");
            line_error(line, problem)
        })
    }

    /// Adds `count` vertices that are named by the numbers from `first`. In an empty builder, the
    /// one named `first + k` becomes [`Vertex`] `k`.
    pub fn add_numbered_vertices(&mut self, line: usize, first: usize, count: usize) -> Result<()> {
        check_vertex_count(line, count)?;
        for number in first..first + count {
            self.vertex(line, &number.to_string())?;
        }
        Ok(())
    }

    pub fn vertex_count(&self) -> usize {
        self.names.len()
    }

    pub fn has_edge_at(&self, vertex: Vertex) -> bool {
        self.edges
            .keys()
            .any(|&(from, to)| from == vertex || to == vertex)
    }

    fn find(&mut self, name: &str) -> Option<Vertex> {
        let vertex = *self.vertices.get(&normal_name(name))?;
        if self.names[vertex] != name {
            let name = quoted(&self.names[vertex]);
            self.add_note(format!(
                "{name} is spelled in two ways in Unicode, which are read as one vertex"
            ));
        }
        Some(vertex)
    }

    /// Adds an edge. `twist` is the text of its twist, if it has one.
    pub fn add_edge(
        &mut self,
        line: usize,
        from: Vertex,
        to: Vertex,
        twist: Option<&str>,
    ) -> Result<()> {
        if from == to {
            let vertex = self.names[from].clone();
            return Err(line_error(line, PuzzleError::Loop { vertex }));
        }
        let twist = match twist {
            Some(text) => self.parse_twist(line, text)?,
            None => 0,
        };
        let twists = self.edges.entry((from, to)).or_default();
        twists.entry(twist).or_insert(line);
        Ok(())
    }

    /// Records how something that could be read in two ways was read. A repeated note is dropped.
    pub fn add_note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Records that a line is not read as part of the graph, but as `read_as`.
    pub fn note_skipped_line(&mut self, line: usize, text: &str, read_as: &str) {
        self.add_note(format!(
            "line {line} is read as {read_as}: {}",
            quoted(text)
        ));
    }

    /// Decides whether the unnamed numbers that follow the edges are weights or twists. Many
    /// programs write a weight there. If the tiles cannot turn, a decimal point is taken as the
    /// sign of weights. `numbers` has each with its line.
    pub fn takes_for_weights<'a>(
        &mut self,
        mut numbers: impl Iterator<Item = (usize, &'a str)>,
    ) -> bool {
        let Some((line, decimal)) = numbers.find(|(_, number)| is_decimal(number)) else {
            return false;
        };
        if self.tiles_can_turn() {
            self.add_note(format!(
                "line {line}: {} is read as a twist, though such numbers are often weights",
                quoted(decimal)
            ));
            return false;
        }
        self.add_note(
            "the third column has decimal points, so it is read as weights, which are ignored",
        );
        true
    }

    /// Adds a note if some edges are written in both directions and others in only one. In an
    /// adjacency list, that suggests a directed graph or a slip.
    pub fn note_if_partly_one_way(&mut self) {
        let has_way_back = |&(from, to): &(Vertex, Vertex)| self.edges.contains_key(&(to, from));
        let one_way = self.edges.keys().find(|ends| !has_way_back(ends));
        if let Some(&(from, to)) = one_way
            && self.edges.keys().any(has_way_back)
        {
            let from = quoted(&self.names[from]);
            let to = quoted(&self.names[to]);
            self.add_note(format!(
                "{from} lists {to} but {to} does not list {from}; every edge is read as going \
                 both ways"
            ));
        }
    }

    /// Whether the caller gave the number of sides, even if it is 1.
    pub fn has_sides(&self) -> bool {
        self.sides.is_some()
    }

    /// Whether tiles can turn. If they can, a number beside an edge must be its twist.
    pub fn tiles_can_turn(&self) -> bool {
        self.sides() > 1
    }

    /// Checks the graph as a whole, and makes its puzzle.
    pub fn finish(mut self) -> Result<GraphText> {
        if self.names.is_empty() {
            return Err(GraphTextError::Empty);
        }
        self.check_twists_agree()?;

        let mut names = Vec::new();
        let mut cell_of_vertex = vec![Cell(0); self.names.len()];
        for (cell, vertex) in self.vertices_in_cell_order().into_iter().enumerate() {
            names.push(self.names[vertex].clone());
            cell_of_vertex[vertex] = Cell(cell as u32);
        }
        let mut edges = Vec::new();
        for (&(from, to), twists) in &self.edges {
            for &twist in twists.keys() {
                edges.push(Edge {
                    from: cell_of_vertex[from],
                    to: cell_of_vertex[to],
                    twist,
                });
            }
        }
        let graph = Graph::new(names, edges, self.sides())?;
        self.add_notes_about(&graph);

        // The blank's home is the vertex that was named first.
        let puzzle = Puzzle::new(Shape::Graph(graph)).with_home(cell_of_vertex[0])?;
        Ok(GraphText {
            puzzle,
            notes: self.notes,
        })
    }

    fn sides(&self) -> u32 {
        self.sides.unwrap_or(1)
    }

    /// Reads a twist, and reduces it modulo the number of sides.
    fn parse_twist(&self, line: usize, text: &str) -> Result<u32> {
        let number = plain_number(text).replace(UNICODE_MINUS, "-");
        let Ok(twist) = number.parse::<i64>() else {
            let text = quoted(text);
            let problem = format!("{text} is not a twist; give a whole number of turns");
            return Err(line_error(line, problem));
        };
        if twist != 0 && self.sides.is_none() {
            return Err(GraphTextError::SidesNeeded { line, twist });
        }
        Ok(twist.rem_euclid(i64::from(self.sides())) as u32)
    }

    /// Checks the edges that are written in both directions. The way back must undo the twist of
    /// the way out.
    ///
    /// With four sides, `0 1 1` and `1 0 3` are the same edge. `0 1 1` and `1 0 1` could be two
    /// parallel edges, but are more likely a mistake, so they are refused.
    fn check_twists_agree(&self) -> Result<()> {
        for &(from, to) in self.edges.keys() {
            let Some(out) = self.twist_without_opposite(from, to) else {
                continue;
            };
            let Some(back) = self.twist_without_opposite(to, from) else {
                continue;
            };
            // Each pair comes up in both orders. The error is reported at the later line.
            if out.line > back.line {
                continue;
            }
            let problem = format!(
                "the twist {back_twist} from {to} to {from} contradicts the twist {out_twist} from \
                 {from} to {to} on line {out_line}; make it {needed}, or write parallel edges in \
                 the same direction",
                from = self.names[from],
                to = self.names[to],
                out_twist = out.twist,
                out_line = out.line,
                back_twist = back.twist,
                needed = opposite_twist(out.twist, self.sides()),
            );
            return Err(line_error(back.line, problem));
        }
        Ok(())
    }

    /// A twist from `from` to `to` that no twist written in the other direction undoes. The result
    /// is `None` unless the two vertices are joined in both directions.
    fn twist_without_opposite(&self, from: Vertex, to: Vertex) -> Option<WrittenTwist> {
        let twists_out = self.edges.get(&(from, to))?;
        let twists_back = self.edges.get(&(to, from))?;
        for (&twist, &line) in twists_out {
            if !twists_back.contains_key(&opposite_twist(twist, self.sides())) {
                return Some(WrittenTwist { twist, line });
            }
        }
        None
    }

    /// The vertices in numeric order if all their names are whole numbers, and otherwise in the
    /// order in which they were named.
    fn vertices_in_cell_order(&self) -> Vec<Vertex> {
        let mut vertices: Vec<Vertex> = (0..self.names.len()).collect();
        let numbers: Option<Vec<i128>> = self.names.iter().map(|name| name.parse().ok()).collect();
        if let Some(numbers) = numbers {
            vertices.sort_by_key(|&vertex| numbers[vertex]);
        }
        vertices
    }

    /// Adds a note for anything in the finished graph that its author may not have meant.
    fn add_notes_about(&mut self, graph: &Graph) {
        let names = graph.names();
        if let Some(note) = note_on_suspect_name(names) {
            self.add_note(note);
        }
        if let Some(edge) = graph.parallel_edge() {
            let from = &names[edge.from.index()];
            let to = &names[edge.to.index()];
            self.add_note(format!(
                "{from} and {to} are joined with different twists, read as parallel edges"
            ));
        }
        if self.tiles_can_turn() && graph.edges().iter().all(|edge| edge.twist == 0) {
            self.add_note("no edge has a twist, so no tile ever turns");
        }
    }
}

/// Checks the number of vertices that a line declares.
pub(super) fn check_vertex_count(line: usize, found: usize) -> Result<()> {
    if (1..=Graph::MAX_VERTICES).contains(&found) {
        Ok(())
    } else {
        Err(line_error(line, PuzzleError::VertexCount { found }))
    }
}
