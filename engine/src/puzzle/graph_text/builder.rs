//! Collects the vertices and edges that the reader of any format finds, and makes the puzzle.
//!
//! The checks and notes that do not depend on the format are all here.

use super::{GraphText, GraphTextError, Result, line_error, quoted};
use crate::puzzle::graph::opposite_twist;
use crate::puzzle::{Cell, Edge, Graph, Puzzle, PuzzleError, Shape};
use std::collections::BTreeMap;

/// A vertex's place in the order in which the text names the vertices. Its cell may differ, and is
/// settled only when all the vertices are known.
pub(super) type Vertex = usize;

/// A graph while its text is being read.
pub(super) struct GraphBuilder {
    /// The number of sides of a tile, if the caller gave it.
    sides: Option<u32>,
    /// The name of each [`Vertex`].
    names: Vec<String>,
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
            edges: BTreeMap::new(),
            notes: Vec::new(),
        })
    }

    /// The vertex called `name`, which is added if it is new.
    pub fn vertex(&mut self, line: usize, name: &str) -> Result<Vertex> {
        if let Some(vertex) = self.names.iter().position(|known| known == name) {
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
        self.names.push(name.to_owned());
        Ok(self.names.len() - 1)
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

    /// Records how something that could be read in two ways was read.
    pub fn add_note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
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
        const UNICODE_MINUS: char = '\u{2212}';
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

/// Turns a whole number that a spreadsheet or data frame wrote as `3.0` or `3E+00` back into `3`.
/// Any other text is returned as it is.
pub(super) fn plain_number(text: &str) -> String {
    if text.contains(['.', '+'])
        && let Ok(number) = text.parse::<f64>()
        && number.fract() == 0.0
    {
        // Adding zero turns -0 into 0.
        return (number + 0.0).to_string();
    }
    text.to_owned()
}

/// A note on a name that may be a typing mistake, which would give the graph an extra vertex.
///
/// A name is suspect if it is the only word among numbers, or if it differs from another name only
/// in case or in a final full stop. Single letters such as `a` and `A` are not suspect.
fn note_on_suspect_name(names: &[String]) -> Option<String> {
    // `NaN` and `inf` parse as numbers, but they count as words here.
    let is_word =
        |name: &&String| name.parse::<f64>().is_err() || name.contains(char::is_alphabetic);
    let words: Vec<&String> = names.iter().filter(is_word).collect();
    if words.len() == 1 && names.len() > 2 {
        let word = quoted(words[0]);
        return Some(format!(
            "{word} is read as a vertex, though all the others are numbers"
        ));
    }
    let normalised = |name: &str| name.trim_end_matches('.').to_lowercase();
    for (index, later) in words.iter().enumerate() {
        for earlier in &words[..index] {
            if earlier.len() > 1 && normalised(earlier) == normalised(later) {
                return Some(format!(
                    "{} and {} are read as two vertices",
                    quoted(earlier),
                    quoted(later)
                ));
            }
        }
    }
    None
}
