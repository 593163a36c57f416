//! The errors that the constructors of puzzles, grids, graphs and boards return.

use super::{Graph, Grid, Pattern, Tile};

/// Why a description does not make a valid puzzle or board.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it is")]
pub enum PuzzleError {
    #[error(
        "{rows} rows x {cols} columns has no cells; give at least one row and one column, as in \
         3x4"
    )]
    EmptyGrid { rows: usize, cols: usize },
    #[error(
        "{rows} rows x {cols} columns is past the limit of {} cells; choose a smaller size",
        Grid::MAX_CELLS
    )]
    GridTooLarge { rows: usize, cols: usize },
    #[error(
        "{row},{col} is off a grid of {grid}; count from 0, up to {},{}",
        grid.rows() - 1,
        grid.cols() - 1
    )]
    OffGrid { row: usize, col: usize, grid: Grid },
    #[error("there is no cell {cell} among {cells}; count from 0")]
    NoSuchCell { cell: usize, cells: usize },
    #[error(
        "multi-tile moves need rows and columns, which a graph lacks; use the single-tile metric"
    )]
    MultiOnGraph,
    #[error(
        "the graph has {found} vertices; give from 1 to {}",
        Graph::MAX_VERTICES
    )]
    VertexCount { found: usize },
    #[error(
        "a tile cannot have {found} sides; give from 1 to {}",
        Graph::MAX_SIDES
    )]
    Sides { found: u32 },
    #[error("an edge joins vertex {vertex} to itself; remove the loop")]
    Loop { vertex: String },
    #[error("the board is empty; list its tiles")]
    EmptyBoard,
    #[error("{}", describe_no_such_tile(*tile, *cells))]
    NoSuchTile { tile: Tile, cells: usize },
    #[error(
        "{} is repeated and {} is missing; give each once",
        tile_name(*repeated),
        tile_name(*missing)
    )]
    RepeatedTile { repeated: Tile, missing: Tile },
    #[error("{found} turns were given for {cells} cells; give one for each cell")]
    TurnCount { found: usize, cells: usize },
    #[error("two vertices are named `{name}`; give each a name of its own")]
    RepeatedName { name: String },
    #[error(
        "a pattern takes a puzzle of up to {} cells, and this one has {cells}; choose a smaller \
         puzzle",
        Pattern::MAX_CELLS
    )]
    PatternCells { cells: usize },
    #[error("a pattern takes tiles that do not turn; choose a puzzle without twists")]
    PatternOfTurningTiles,
    #[error(
        "the distances of patterns do not add up when one move slides several tiles; use the \
         single-tile metric, or a pattern that is not additive"
    )]
    AdditiveMulti,
    #[error("the pattern has no tile; give at least one")]
    EmptyPattern,
    #[error("0 is the blank, which is a part of every pattern; give only tiles, from 1")]
    BlankInPattern,
    #[error(
        "tile {tile} is not on a board of {cells} cells; give tiles from 1 to {}",
        cells - 1
    )]
    PatternTileOffBoard { tile: Tile, cells: usize },
    #[error("tile {tile} is repeated in the pattern; give each once")]
    RepeatedPatternTile { tile: Tile },
    #[error(
        "{tiles} tiles and the blank can lie on {cells} cells in more ways than the limit of \
         10^{}; give at most {most} tiles",
        Pattern::MAX_PLACEMENTS.ilog10()
    )]
    PatternTooLarge {
        tiles: usize,
        cells: usize,
        most: usize,
    },
}

/// The message for a tile whose number is too high. A number that stands alone is more likely an
/// index or a count than a board, so that message asks for the other tiles.
fn describe_no_such_tile(tile: Tile, cells: usize) -> String {
    if cells == 1 {
        return format!("`{tile}` is a single cell and not a board; list all the tiles");
    }
    let last = cells - 1;
    format!(
        "tile {tile} does not belong on a board of {cells} cells; number the tiles from 1 to {last}"
    )
}

/// What a message calls a tile.
fn tile_name(tile: Tile) -> String {
    if tile == 0 {
        "the blank".into()
    } else {
        format!("tile {tile}")
    }
}
