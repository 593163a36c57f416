//! A graph while it is being read, and the checks that every notation shares.

use super::{GraphText, GraphTextError, Result, fault, quoted};
use crate::puzzle::{Cell, Edge, Graph, Puzzle, PuzzleError, Shape};
use std::collections::BTreeMap;

/// Vertices are known by their place in the order of naming.
pub(super) struct Draft {
    sides: Option<u32>,
    names: Vec<String>,
    /// The twists written for each ordered pair of vertices, each with its first line.
    edges: BTreeMap<(usize, usize), BTreeMap<u32, usize>>,
    pub notes: Vec<String>,
}

impl Draft {
    /// Has `read` fill a draft from `text`, and makes the puzzle.
    pub fn fill(
        text: &str,
        sides: Option<u32>,
        read: fn(&str, &mut Self) -> Result<()>,
    ) -> Result<GraphText> {
        sides.map(Graph::check_sides).transpose()?;
        let mut draft = Self {
            sides,
            names: Vec::new(),
            edges: BTreeMap::new(),
            notes: Vec::new(),
        };
        read(text, &mut draft)?;
        draft.check_directions()?;
        draft.finish()
    }

    pub fn vertex(&mut self, line: usize, name: &str) -> Result<usize> {
        if let Some(known) = self.names.iter().position(|known| known == name) {
            return Ok(known);
        }
        if name.is_empty()
            || name
                .chars()
                .any(|c| c.is_control() || c == char::REPLACEMENT_CHARACTER)
        {
            return Err(fault(
                line,
                format!(
                    "{} is not a vertex; name it by a number or a word",
                    quoted(name)
                ),
            ));
        }
        if self.names.len() == Graph::MAX_VERTICES {
            let (name, limit) = (quoted(name), Graph::MAX_VERTICES);
            return Err(fault(
                line,
                format!("vertex {name} is past the limit of {limit} vertices; give fewer"),
            ));
        }
        self.names.push(name.to_owned());
        Ok(self.names.len() - 1)
    }

    pub fn edge(&mut self, line: usize, from: usize, to: usize, twist: Option<&str>) -> Result<()> {
        if from == to {
            return Err(fault(
                line,
                PuzzleError::Loop {
                    vertex: self.names[from].clone(),
                },
            ));
        }
        let twist = twist.map_or(Ok(0), |text| self.twist(line, text))?;
        self.edges
            .entry((from, to))
            .or_default()
            .entry(twist)
            .or_insert(line);
        Ok(())
    }

    /// Whether tiles can turn, so that a number beside an edge must be its twist.
    pub fn turns(&self) -> bool {
        self.sides() > 1
    }

    fn sides(&self) -> u32 {
        self.sides.unwrap_or(1)
    }

    fn twist(&self, line: usize, text: &str) -> Result<u32> {
        match (
            plain_number(text).replace('\u{2212}', "-").parse::<i64>(),
            self.sides,
        ) {
            (Ok(0), _) => Ok(0),
            (Ok(twist), None) => Err(GraphTextError::SidesNeeded { line, twist }),
            (Ok(twist), Some(sides)) => Ok(twist.rem_euclid(sides.into()) as u32),
            (Err(_), _) => Err(fault(
                line,
                format!(
                    "{} is not a twist; give a whole number of turns",
                    quoted(text)
                ),
            )),
        }
    }

    /// An edge may be written both ways round, but then the way back must undo its twist.
    fn check_directions(&self) -> Result<()> {
        let unmatched = |from: usize, to: usize| {
            let (out, back) = (self.edges.get(&(from, to))?, self.edges.get(&(to, from))?);
            out.iter()
                .find(|(twist, _)| !back.contains_key(&self.reversed(**twist)))
        };
        for &(from, to) in self.edges.keys() {
            if let (Some((&twist, &first)), Some((&back, &line))) =
                (unmatched(from, to), unmatched(to, from))
                && first <= line
            {
                let (from, to, needed) = (&self.names[from], &self.names[to], self.reversed(twist));
                let problem = format!(
                    "the twist {back} from {to} to {from} contradicts the twist {twist} from {from} to {to} on line \
                     {first}; make it {needed}, or write parallel edges in the same direction"
                );
                return Err(fault(line, problem));
            }
        }
        Ok(())
    }

    fn reversed(&self, twist: u32) -> u32 {
        (self.sides() - twist) % self.sides()
    }

    fn finish(mut self) -> Result<GraphText> {
        if self.names.is_empty() {
            return Err(GraphTextError::Empty);
        }
        let mut by_cell: Vec<usize> = (0..self.names.len()).collect();
        if let Ok(numbers) = self
            .names
            .iter()
            .map(|name| name.parse())
            .collect::<Result<Vec<i128>, _>>()
        {
            by_cell.sort_by_key(|&vertex| numbers[vertex]);
        }
        let mut cells = vec![Cell(0); by_cell.len()];
        for (cell, &vertex) in (0..).zip(&by_cell) {
            cells[vertex] = Cell(cell);
        }
        let mut edges = Vec::new();
        for (&(from, to), twists) in &self.edges {
            edges.extend(twists.keys().map(|&twist| Edge {
                from: cells[from],
                to: cells[to],
                twist,
            }));
        }
        let names = by_cell
            .iter()
            .map(|&vertex| self.names[vertex].clone())
            .collect();
        let graph = Graph::new(names, edges, self.sides())?;
        self.notes.extend(odd_name(graph.names()));
        if let Some(edge) = graph.parallel_edge() {
            let [from, to] = [edge.from, edge.to].map(|cell| &graph.names()[cell.index()]);
            self.notes.push(format!(
                "{from} and {to} are joined with different twists, read as parallel edges"
            ));
        }
        if self.turns() && graph.edges().iter().all(|edge| edge.twist == 0) {
            self.notes
                .push("no edge has a twist, so no tile ever turns".to_owned());
        }
        Ok(GraphText {
            puzzle: Puzzle::new(Shape::Graph(graph)).with_home(cells[0])?,
            notes: self.notes,
        })
    }
}

/// `3` for the `3.0` or `3E+00` that spreadsheets and data frames make of it, and any other text as it is.
pub(super) fn plain_number(text: &str) -> String {
    match text.parse::<f64>() {
        Ok(number) if text.contains(['.', '+']) && number.fract() == 0.0 => {
            (number + 0.0).to_string()
        }
        _ => text.to_owned(),
    }
}

/// A warning of a name that may be a slip, and so a vertex too many.
fn odd_name(names: &[String]) -> Option<String> {
    let words: Vec<_> = names
        .iter()
        .filter(|name| name.parse::<f64>().is_err() || name.contains(char::is_alphabetic))
        .collect();
    if let [word] = words[..]
        && names.len() > 2
    {
        return Some(format!(
            "{} is read as a vertex, though all the others are numbers",
            quoted(word)
        ));
    }
    let folded = |name: &str| name.trim_end_matches('.').to_lowercase();
    let mut pairs = words
        .iter()
        .enumerate()
        .flat_map(|(at, b)| words[..at].iter().map(move |a| (a, b)));
    let (a, b) = pairs.find(|(a, b)| a.len() > 1 && folded(a) == folded(b))?;
    Some(format!(
        "{} and {} are read as two vertices",
        quoted(a),
        quoted(b)
    ))
}
