//! The arguments that name a puzzle.

use anyhow::{Context, Result, bail};
use puzgraph_engine::puzzle::{Grid, Metric, Puzzle, Shape};

/// The options that qualify a PUZZLE.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Puzzle")]
pub struct PuzzleOptions {
    /// The blank's home: ROW,COLUMN from 0 [default: bottom-right], or a vertex [default: the first one named]
    #[arg(long, value_name = "CELL", allow_hyphen_values = true)]
    pub blank: Option<String>,
    /// What counts as one move [default: single]
    #[arg(long, value_enum)]
    pub metric: Option<MetricName>,
    /// Sides of a tile on a twist graph: twists count modulo M
    #[arg(long, value_name = "M")]
    pub sides: Option<u32>,
}

/// A PUZZLE with its options.
#[derive(clap::Args, Clone, Debug)]
pub struct PuzzleArgs {
    /// ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE, graph6:TEXT, theta0, 15+4, hyperbolic29 or continental-drift
    pub puzzle: String,
    #[command(flatten)]
    pub options: PuzzleOptions,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricName {
    /// One tile slides
    Single,
    /// Any number of tiles in a row or column slide together
    Multi,
}

impl PuzzleArgs {
    pub fn resolve(&self) -> Result<Puzzle> {
        self.options.resolve(&self.puzzle)
    }
}

impl PuzzleOptions {
    /// The puzzle that `spelling` names, with these options.
    pub fn resolve(&self, spelling: &str) -> Result<Puzzle> {
        let shape = match spelling.strip_prefix("torus:") {
            Some(size) => Shape::Torus(parse_grid(size)?),
            None => Shape::Tray(parse_grid(spelling)?),
        };
        self.qualify(Puzzle::new(shape))
    }

    /// Applies `--blank` and `--metric`.
    pub fn qualify(&self, mut puzzle: Puzzle) -> Result<Puzzle> {
        if let (Some(text), Some(grid)) = (&self.blank, puzzle.grid()) {
            let Some((row, col)) = pair(text, &[',']) else {
                bail!("--blank {text} is not a cell; give ROW,COLUMN from 0, as in 0,1");
            };
            puzzle = puzzle.with_home(grid.cell(row, col).context("--blank")?)?;
        }
        let metric = if self.metric == Some(MetricName::Multi) { Metric::Multi } else { Metric::Single };
        Ok(puzzle.with_metric(metric)?)
    }
}

/// Reads `3x4`, `3X4` or `3×4`.
pub fn parse_grid(text: &str) -> Result<Grid> {
    let Some((rows, cols)) = pair(text, &['x', 'X', '×']) else {
        bail!("`{text}` is not a size; give ROWSxCOLUMNS, as in 3x4");
    };
    Ok(Grid::new(rows, cols)?)
}

fn pair(text: &str, separators: &[char]) -> Option<(usize, usize)> {
    let (first, second) = text.split_once(separators)?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}
