//! Draws boards for the report: a tray or torus as a grid of tiles, and a graph as discs joined by
//! lines. The classes that are used here get their looks from `report.css`.

use super::layout::{self, Point};
use crate::formats::words::{self, escape_markup};
use puzgraph_engine::puzzle::{Board, Cell, Graph, Pattern, Puzzle, Shape, Tile};
use std::fmt::{self, Write};

/// The radius of a tile on a graph. Like every length in this file, it is in pixels.
const TILE_RADIUS: f64 = 14.0;
/// The length of one unit of a graph's layout, which is about that of an edge.
const EDGE_LENGTH: f64 = 58.0;
/// The distance from the middle of a tile to its vertex's name.
const NAME_DISTANCE: f64 = 22.0;
/// About the width of one character of a name.
const NAME_CHARACTER_WIDTH: f64 = 6.0;
/// The room for tiles and names round the outermost vertices.
const MARGIN: f64 = 30.0;
/// How far each further edge between the same two vertices bends away from the one before.
const PARALLEL_BEND: f64 = 18.0;
/// A longer name of a vertex is cut short, and shown whole only under the pointer.
const MAX_NAME_LENGTH: usize = 7;

/// Draws the boards of one puzzle.
pub struct Painter<'a> {
    pub puzzle: &'a Puzzle,
    /// The place of each vertex, in pixels. A tray or torus has none.
    places: Vec<Point>,
    /// The tiles whose numbers are drawn, unless those of all are.
    numbered: Option<&'a [Tile]>,
}

impl<'a> Painter<'a> {
    pub fn new(puzzle: &'a Puzzle) -> Self {
        let mut places = Vec::new();
        if let Shape::Graph(graph) = puzzle.shape() {
            for place in layout::of(graph) {
                places.push((place * EDGE_LENGTH).rounded());
            }
        }
        Self {
            puzzle,
            places,
            numbered: None,
        }
    }

    /// Returns a painter that leaves out the numbers of the tiles that are not in `pattern`.
    pub fn of_pattern(pattern: &'a Pattern) -> Self {
        Self {
            numbered: Some(pattern.tiles()),
            ..Self::new(pattern.puzzle())
        }
    }

    /// Draws `board`. If the board `before` it is given, the tiles that have moved are highlighted.
    pub fn write_board(
        &self,
        page: &mut String,
        board: &Board,
        before: Option<&Board>,
    ) -> fmt::Result {
        let drawing = Drawing {
            puzzle: self.puzzle,
            places: &self.places,
            numbered: self.numbered,
            board,
            before,
        };
        match self.puzzle.shape() {
            Shape::Graph(graph) => drawing.write_graph(page, graph),
            _ => drawing.write_grid(page),
        }
    }
}

struct Drawing<'a> {
    puzzle: &'a Puzzle,
    places: &'a [Point],
    numbered: Option<&'a [Tile]>,
    board: &'a Board,
    before: Option<&'a Board>,
}

impl Drawing<'_> {
    fn write_grid(&self, page: &mut String) -> fmt::Result {
        let cells = self.puzzle.cells();
        let cols = self.puzzle.grid().map_or(cells, |grid| grid.cols());
        let class = match self.puzzle.shape() {
            Shape::Torus(_) => "tray torus",
            _ => "tray",
        };
        let aria = self.aria_attributes();
        write!(
            page,
            r#"<div class="{class}" style="--columns:{cols}" {aria}>"#
        )?;
        for cell in 0..cells {
            let class = self.class_attribute(cell);
            write!(page, "<b{class}>{}</b>", self.tile_text(cell))?;
        }
        write!(page, "</div>")
    }

    fn write_graph(&self, page: &mut String, graph: &Graph) -> fmt::Result {
        let longest_name = graph.names().iter().map(|name| name.chars().count()).max();
        let name_width =
            longest_name.unwrap_or(0).min(MAX_NAME_LENGTH) as f64 * NAME_CHARACTER_WIDTH;
        let side_margin = NAME_DISTANCE + name_width + 2.0;
        // The layout starts at the origin.
        let right = self.places.iter().map(|place| place.x).fold(0.0, f64::max);
        let bottom = self.places.iter().map(|place| place.y).fold(0.0, f64::max);
        let width = right + 2.0 * side_margin;
        let height = bottom + 2.0 * MARGIN;
        let view_box = format!("-{side_margin} -{MARGIN} {width} {height}");
        let aria = self.aria_attributes();
        write!(
            page,
            r#"<svg class="graph" width="{width}" viewBox="{view_box}" {aria}>"#
        )?;
        self.write_edges(page, graph)?;
        for (index, name) in graph.names().iter().enumerate() {
            let cell = Cell(index as u32);
            self.write_graph_tile(page, graph, cell)?;
            self.write_vertex_name(page, cell, name)?;
        }
        write!(page, "</svg>")
    }

    fn write_edges(&self, page: &mut String, graph: &Graph) -> fmt::Result {
        // The edges are sorted, so those with the same ends follow each other.
        for parallel in graph
            .edges()
            .chunk_by(|a, b| a.from == b.from && a.to == b.to)
        {
            for (index, edge) in parallel.iter().enumerate() {
                let from = self.places[edge.from.index()];
                let to = self.places[edge.to.index()];
                let class = if edge.twist == 0 {
                    ""
                } else {
                    r#" class="twisted""#
                };
                write!(page, r#"<path{class} d="M{from}"#)?;
                if parallel.len() == 1 {
                    write!(page, r#"L{to}"/>"#)?;
                    continue;
                }
                let bend = PARALLEL_BEND * (index as f64 - (parallel.len() - 1) as f64 / 2.0);
                let sideways = (to - from).direction().quarter_turned();
                let control = ((from + to) * 0.5 + sideways * bend).rounded();
                write!(page, r#"Q{control} {to}"/>"#)?;
            }
        }
        Ok(())
    }

    /// Writes a vertex's name beside its tile, so that it runs away from the tile.
    fn write_vertex_name(&self, page: &mut String, cell: Cell, name: &str) -> fmt::Result {
        let direction = self.free_direction(cell);
        let Point { x, y } = (self.places[cell.index()] + direction * NAME_DISTANCE).rounded();
        let anchor = if direction.x == 0.0 {
            "middle"
        } else if direction.x > 0.0 {
            "start"
        } else {
            "end"
        };
        let short = escape_markup(&words::shortened(name, MAX_NAME_LENGTH));
        write!(
            page,
            r#"<text class="name" x="{x}" y="{y}" text-anchor="{anchor}">"#
        )?;
        write!(page, "{short}<title>{}</title></text>", escape_markup(name))
    }

    /// Returns a direction from `cell` that is free of its edges and of nearby tiles. Up and to the
    /// right is tried first, so that all the names of a grid stand alike.
    fn free_direction(&self, cell: Cell) -> Point {
        const DIRECTIONS: [(f64, f64); 8] = [
            (1.0, -1.0),
            (-1.0, -1.0),
            (1.0, 1.0),
            (-1.0, 1.0),
            (0.0, -1.0),
            (0.0, 1.0),
            (1.0, 0.0),
            (-1.0, 0.0),
        ];
        /// The cosine of the smallest angle between a name and an edge that is good enough.
        const CLEAR: f64 = 0.72;

        let place = self.places[cell.index()];
        let mut obstacles = Vec::new();
        for slide in self.puzzle.slides(cell) {
            obstacles.push(self.places[slide.from.index()]);
        }
        let is_near = |other: &&Point| (**other - place).length() < 1.2 * EDGE_LENGTH;
        obstacles.extend(self.places.iter().filter(is_near));
        let crowding = |direction: &Point| {
            let mut greatest_cosine = CLEAR;
            for &obstacle in &obstacles {
                greatest_cosine =
                    greatest_cosine.max((obstacle - place).direction().dot(*direction));
            }
            greatest_cosine
        };
        let directions = DIRECTIONS
            .into_iter()
            .map(|(x, y)| Point { x, y }.direction());
        directions
            .min_by(|a, b| crowding(a).total_cmp(&crowding(b)))
            .unwrap_or_default()
    }

    /// Draws the tile on `cell` as a disc, which is rotated as far as the tile has been turned.
    fn write_graph_tile(&self, page: &mut String, graph: &Graph, cell: Cell) -> fmt::Result {
        let place = self.places[cell.index()];
        let turn = self.board.turns()[cell.index()] % graph.sides();
        let degrees = turn * 360 / graph.sides();
        let class = self.class_attribute(cell.index());
        let text = self.tile_text(cell.index());
        write!(
            page,
            r#"<g{class} transform="translate({place}) rotate({degrees})">"#
        )?;
        write!(page, r#"<circle r="{TILE_RADIUS}"/><text>{text}</text>"#)?;
        // A tile that can turn has a small triangle on its top.
        if graph.sides() > 1 && cell != self.board.blank() {
            write!(page, r#"<path class="top" d="M-4 -10L0 -17L4 -10z"/>"#)?;
        }
        write!(page, "</g>")
    }

    /// Returns the attributes that make a screen reader say the board as one line.
    fn aria_attributes(&self) -> String {
        let written = words::board(self.puzzle, self.board);
        format!(r#"role="img" aria-label="{written}""#)
    }

    fn class_attribute(&self, cell: usize) -> &'static str {
        let tile = self.board.tiles()[cell];
        if tile == 0 {
            r#" class="blank""#
        } else if self
            .before
            .is_some_and(|before| before.tiles()[cell] != tile)
        {
            r#" class="moved""#
        } else {
            ""
        }
    }

    /// Returns the number of the tile on `cell`, or nothing for the blank or an unnumbered tile.
    fn tile_text(&self, cell: usize) -> String {
        match self.board.tiles()[cell] {
            0 => String::new(),
            tile if self.numbered.is_some_and(|tiles| !tiles.contains(&tile)) => String::new(),
            tile => tile.to_string(),
        }
    }
}
