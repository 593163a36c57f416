//! The options that choose a pattern space of a puzzle.

use anyhow::{Context, Result};
use puzgraph_engine::puzzle::{Pattern, Puzzle, Tile};

/// The options that tell only some of a puzzle's tiles apart.
#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Puzzle")]
pub struct PatternArgs {
    /// Tell only these tiles apart, as in 1,2,5,6. They have the numbers that they have in the
    /// goal, and a state is their cells and the blank's
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    tiles: Option<String>,
    /// Count only the slides of those tiles as moves. A state is then their cells and the region
    /// that the blank is in
    #[arg(long, requires = "tiles")]
    additive: bool,
}

impl PatternArgs {
    /// Whether these options choose a pattern.
    pub fn is_given(&self) -> bool {
        self.tiles.is_some()
    }

    /// Returns the pattern of `puzzle` that these options choose, if they choose one.
    pub fn pattern(&self, puzzle: &Puzzle) -> Result<Option<Pattern>> {
        let Some(list) = &self.tiles else {
            return Ok(None);
        };
        let tiles = parse_tiles(list).context("--tiles")?;
        let pattern = Pattern::new(puzzle, &tiles, self.additive).context("--tiles")?;
        Ok(Some(pattern))
    }
}

/// Reads numbers that commas or spaces separate.
fn parse_tiles(list: &str) -> Result<Vec<Tile>> {
    let mut tiles = Vec::new();
    for word in list.split([',', ' ']).filter(|word| !word.is_empty()) {
        tiles.push(word.parse().ok().with_context(|| {
            let shown = word.escape_debug();
            format!("`{shown}` is no tile; give numbers with commas between them, as in 1,2,5,6")
        })?);
    }
    Ok(tiles)
}

/// Writes the tiles of a pattern as `--tiles` takes them.
pub fn tile_list(pattern: &Pattern) -> String {
    let tiles: Vec<String> = pattern.tiles().iter().map(Tile::to_string).collect();
    tiles.join(",")
}
