//! Draws boards for the report: a tray or torus as a grid of tiles, and a graph with its vertices
//! on a circle. The classes that are used here get their looks from `report.css`.

use crate::formats::words::{self, escape_markup};
use puzgraph_engine::puzzle::{Board, Cell, Graph, Puzzle, Shape};
use std::f64::consts::TAU;
use std::fmt::{self, Write};

/// The radius of a tile on a graph. Like every length in this file, it is in pixels.
const TILE_RADIUS: f64 = 14.0;
/// The distance between neighbouring vertices along the circle, in radii of a tile.
const VERTEX_SPACING: f64 = 3.2;
const MIN_CIRCLE_RADIUS: f64 = 62.0;
/// The space between a tile and its vertex's name.
const NAME_GAP: f64 = 9.0;
/// The room for tiles and names beside the circle, and above and below it.
const SIDE_MARGIN: f64 = 64.0;
const TOP_MARGIN: f64 = 36.0;
/// A longer name of a vertex is cut short, and shown whole only under the pointer.
const MAX_NAME_LENGTH: usize = 7;

/// Draws `board`. If the board `before` it is given, the tiles that have moved are highlighted.
pub fn write_board(
    page: &mut String,
    puzzle: &Puzzle,
    board: &Board,
    before: Option<&Board>,
) -> fmt::Result {
    let drawing = Drawing {
        puzzle,
        board,
        before,
    };
    match puzzle.shape() {
        Shape::Graph(graph) => drawing.write_graph(page, graph),
        _ => drawing.write_grid(page),
    }
}

struct Drawing<'a> {
    puzzle: &'a Puzzle,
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
        let circle = Circle::new(graph.names().len());
        let half_width = (circle.radius + SIDE_MARGIN).round();
        let half_height = (circle.radius + TOP_MARGIN).round();
        let width = 2.0 * half_width;
        let height = 2.0 * half_height;
        let view_box = format!("-{half_width} -{half_height} {width} {height}");
        let aria = self.aria_attributes();
        write!(
            page,
            r#"<svg class="graph" width="{width}" viewBox="{view_box}" {aria}>"#
        )?;
        for edge in graph.edges() {
            let (x1, y1) = circle.position(edge.from);
            let (x2, y2) = circle.position(edge.to);
            let class = if edge.twist == 0 {
                ""
            } else {
                r#" class="twisted""#
            };
            write!(page, r#"<path{class} d="M{x1} {y1}L{x2} {y2}"/>"#)?;
        }
        for (index, name) in graph.names().iter().enumerate() {
            let cell = Cell(index as u32);
            self.write_graph_tile(page, graph, circle, cell)?;
            write_vertex_name(page, circle, cell, name)?;
        }
        write!(page, "</svg>")
    }

    /// Draws the tile on `cell` as a disc, which is rotated as far as the tile has been turned.
    fn write_graph_tile(
        &self,
        page: &mut String,
        graph: &Graph,
        circle: Circle,
        cell: Cell,
    ) -> fmt::Result {
        let (x, y) = circle.position(cell);
        let turn = self.board.turns()[cell.index()] % graph.sides();
        let degrees = turn * 360 / graph.sides();
        let class = self.class_attribute(cell.index());
        let text = self.tile_text(cell.index());
        write!(
            page,
            r#"<g{class} transform="translate({x} {y}) rotate({degrees})">"#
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

    /// Returns the number of the tile on `cell`, or nothing for the blank.
    fn tile_text(&self, cell: usize) -> String {
        match self.board.tiles()[cell] {
            0 => String::new(),
            tile => tile.to_string(),
        }
    }
}

/// Writes a vertex's name outside the circle, so that it runs away from its tile.
fn write_vertex_name(page: &mut String, tiles: Circle, cell: Cell, name: &str) -> fmt::Result {
    let names = Circle {
        radius: tiles.radius + TILE_RADIUS + NAME_GAP,
        ..tiles
    };
    let (x, y) = names.position(cell);
    let anchor = if x == 0.0 {
        "middle"
    } else if x > 0.0 {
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

/// A circle round the origin, on which the vertices lie evenly, clockwise from the top.
#[derive(Clone, Copy)]
struct Circle {
    vertices: f64,
    radius: f64,
}

impl Circle {
    fn new(vertices: usize) -> Self {
        let vertices = vertices as f64;
        let circumference = vertices * VERTEX_SPACING * TILE_RADIUS;
        let radius = (circumference / TAU).max(MIN_CIRCLE_RADIUS);
        Self { vertices, radius }
    }

    fn position(self, cell: Cell) -> (f64, f64) {
        let (sin, cos) = (f64::from(cell.0) / self.vertices * TAU).sin_cos();
        ((sin * self.radius).round(), (-cos * self.radius).round())
    }
}
