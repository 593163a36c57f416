//! Boards as pictures: a tray or torus as a grid of tiles, a graph with its vertices on a circle.

use crate::formats::words;
use puzgraph_engine::puzzle::{Board, Cell, Graph, Puzzle, Shape};
use std::f64::consts::TAU;
use std::fmt::{self, Write};

/// Draws `board`. Tiles that lie elsewhere on `before` are marked as just moved.
pub fn board(
    page: &mut String,
    puzzle: &Puzzle,
    board: &Board,
    before: Option<&Board>,
) -> fmt::Result {
    let class = |cell: usize| match board.tiles()[cell] {
        0 => r#" class="blank""#,
        tile if before.is_some_and(|before| before.tiles()[cell] != tile) => r#" class="moved""#,
        _ => "",
    };
    let label = format!(r#"role="img" aria-label="{}""#, words::board(puzzle, board));
    if let Shape::Graph(graph) = puzzle.shape() {
        return draw_graph(page, graph, board, &label, class);
    }
    let cols = puzzle.grid().map_or(puzzle.cells(), |grid| grid.cols());
    let wraps = if matches!(puzzle.shape(), Shape::Torus(_)) {
        " torus"
    } else {
        ""
    };
    write!(
        page,
        r#"<div class="tray{wraps}" style="--columns:{cols}" {label}>"#
    )?;
    for (cell, &tile) in board.tiles().iter().enumerate() {
        write!(page, "<b{}>{}</b>", class(cell), number(tile))?;
    }
    write!(page, "</div>")
}

fn number(tile: u32) -> String {
    if tile == 0 {
        String::new()
    } else {
        tile.to_string()
    }
}

fn draw_graph(
    page: &mut String,
    graph: &Graph,
    board: &Board,
    label: &str,
    class: impl Fn(usize) -> &'static str,
) -> fmt::Result {
    const TILE_RADIUS: f64 = 14.0;
    const NAME_LENGTH: usize = 7;
    let cells = graph.names().len() as f64;
    let radius = (cells * 3.2 * TILE_RADIUS / TAU).max(62.0);
    let place = |cell: Cell, radius: f64| {
        let (sin, cos) = (f64::from(cell.0) / cells * TAU).sin_cos();
        ((sin * radius).round(), (-cos * radius).round())
    };
    let (half_width, half_height) = ((radius + 64.0).round(), (radius + 36.0).round());
    let (width, height) = (2.0 * half_width, 2.0 * half_height);
    write!(
        page,
        r#"<svg class="graph" width="{width}" viewBox="-{half_width} -{half_height} {width} {height}" {label}>"#
    )?;
    for edge in graph.edges() {
        let ((x1, y1), (x2, y2)) = (place(edge.from, radius), place(edge.to, radius));
        let twisted = if edge.twist == 0 {
            ""
        } else {
            r#" class="twisted""#
        };
        write!(page, r#"<path{twisted} d="M{x1} {y1}L{x2} {y2}"/>"#)?;
    }
    for (cell, name) in (0..).map(Cell).zip(graph.names()) {
        let (x, y) = place(cell, radius);
        let degrees = board.turns()[cell.index()] % graph.sides() * 360 / graph.sides();
        write!(
            page,
            r#"<g{} transform="translate({x} {y}) rotate({degrees})">"#,
            class(cell.index())
        )?;
        write!(
            page,
            r#"<circle r="{TILE_RADIUS}"/><text>{}</text>"#,
            number(board.tiles()[cell.index()])
        )?;
        if graph.sides() > 1 && cell != board.blank() {
            write!(page, r#"<path class="top" d="M-4 -10L0 -17L4 -10z"/>"#)?;
        }
        let (x, y) = place(cell, radius + TILE_RADIUS + 9.0);
        let anchor = if x == 0.0 {
            "middle"
        } else if x > 0.0 {
            "start"
        } else {
            "end"
        };
        let (short, name) = (
            words::markup(&words::shortened(name, NAME_LENGTH)),
            words::markup(name),
        );
        write!(
            page,
            r#"</g><text class="name" x="{x}" y="{y}" text-anchor="{anchor}">{short}<title>{name}</title></text>"#
        )?;
    }
    write!(page, "</svg>")
}
