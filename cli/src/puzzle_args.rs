//! The arguments that name a puzzle.

use crate::exit;
use anyhow::{Context, Result, anyhow, bail};
use puzgraph_engine::puzzle::{
    Builtin, Cell, Graph, GraphText, GraphTextError, Grid, Metric, Puzzle, Shape,
};
use puzgraph_engine::text;
use std::fs::File;
use std::io::Read;
use std::num::IntErrorKind;
use std::path::Path;

/// The size of the largest graph file, which is ample for the most vertices that a graph may have.
const MAX_FILE_MIB: u64 = 1;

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
    #[arg(long, value_name = "M", allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Graph::MAX_SIDES)))]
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
        let (kind, rest) = spelling.split_once(':').unwrap_or_default();
        let puzzle = match kind.to_ascii_lowercase().as_str() {
            "torus" => Puzzle::new(Shape::Torus(parse_grid(rest)?)),
            "graph" => adopt(rest, GraphText::parse(&read_graph_file(rest)?, self.sides))?,
            "graph6" => adopt("graph6", GraphText::parse_graph6(rest, self.sides))?,
            _ => named(spelling)?,
        };
        self.qualify(puzzle)
    }

    /// Applies `--blank` and `--metric`, and holds the puzzle to `--sides`.
    pub fn qualify(&self, mut puzzle: Puzzle) -> Result<Puzzle> {
        match (
            self.sides.filter(|&sides| sides != puzzle.sides()),
            puzzle.sides(),
        ) {
            (None, _) => {}
            (Some(sides), 1) => bail!(
                "--sides {sides}: tiles never turn on this {}; drop --sides, or give the twists in a graph:FILE",
                puzzle.shape()
            ),
            (Some(sides), own) => {
                bail!("--sides {sides}: this puzzle's tiles have {own} sides; drop --sides")
            }
        }
        if let Some(text) = &self.blank {
            let home = parse_cell(&puzzle, text).context("--blank")?;
            puzzle = puzzle.with_home(home)?;
        }
        let metric = if self.metric == Some(MetricName::Multi) {
            Metric::Multi
        } else {
            Metric::Single
        };
        puzzle.with_metric(metric).context("--metric")
    }
}

/// A built-in puzzle or a tray.
fn named(spelling: &str) -> Result<Puzzle> {
    let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
    if let Some(builtin) = Builtin::ALL
        .iter()
        .find(|builtin| plain(builtin.name()) == plain(spelling))
    {
        if let Some(caveat) = builtin.caveat() {
            exit::note(format_args!("note: {}: {caveat}", builtin.name()));
        }
        return Ok(builtin.puzzle());
    }
    if spelling
        .chars()
        .all(|c| c.is_ascii_digit() || TIMES.contains(&c) || " -*,".contains(c))
    {
        return Ok(Puzzle::new(Shape::Tray(parse_grid(spelling)?)));
    }
    let shown = spelling.escape_debug();
    if Path::new(spelling).is_file() {
        bail!("`{shown}` is a file, not a puzzle; write graph:{shown} for the graph in it");
    }
    let builtins: Vec<_> = Builtin::ALL.iter().map(|builtin| builtin.name()).collect();
    bail!(
        "`{shown}` is not a puzzle; give ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE, graph6:TEXT or one of {}",
        builtins.join(", ")
    )
}

fn read_graph_file(path: &str) -> Result<String> {
    if path.is_empty() {
        bail!("`graph:` names no file; write its path after the colon, as in graph:edges.txt");
    }
    let (mut bytes, limit) = (Vec::new(), MAX_FILE_MIB << 20);
    // The cause goes in as text: a file that cannot be read is a bad argument, not a failure of I/O.
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            anyhow!("{path}: {error}; give the path of a graph file that you can read")
        })?;
    if bytes.len() as u64 > limit {
        let line = text::decode(&bytes).lines().count();
        bail!(
            "{path}: line {line}: the file is past the limit of {MAX_FILE_MIB} MiB; give a graph of at most {} vertices",
            Graph::MAX_VERTICES
        );
    }
    Ok(text::decode(&bytes))
}

/// Takes the puzzle that was read from `source`, and passes on what the reader had to say.
fn adopt(source: &str, parsed: Result<GraphText, GraphTextError>) -> Result<Puzzle> {
    let parsed = parsed.map_err(|error| match error {
        GraphTextError::SidesNeeded { .. } => {
            anyhow!("{source}: {error}; give --sides M, or --sides 1 if the numbers are not twists")
        }
        _ => anyhow!("{source}: {error}"),
    })?;
    for note in &parsed.notes {
        exit::note(format_args!("note: {source}: {note}"));
    }
    Ok(parsed.puzzle)
}

/// Reads `ROW,COLUMN` on a grid, and a vertex's name on a graph.
fn parse_cell(puzzle: &Puzzle, text: &str) -> Result<Cell> {
    let shown = text.escape_debug();
    if let Some(grid) = puzzle.grid() {
        let Some((row, col)) = pair(text.trim_matches(['(', ')']), &[',']) else {
            bail!("`{shown}` is not a cell; give ROW,COLUMN from 0, as in 0,1");
        };
        return Ok(grid.cell(row, col)?);
    }
    let names: Vec<String> = (0..puzzle.cells() as u32)
        .map(|cell| puzzle.cell_name(Cell(cell)))
        .collect();
    // networkx names a grid's vertices `(0, 1)`, which is awkward to type.
    let plain = |name: &str| name.replace(['(', ')', ' '], "");
    let exact = names.iter().position(|name| name == text);
    match exact.or_else(|| names.iter().position(|name| plain(name) == plain(text))) {
        Some(cell) => Ok(Cell(cell as u32)),
        None => bail!(
            "the graph has no vertex `{shown}`; choose one of {}",
            names.join(", ")
        ),
    }
}

const TIMES: [char; 3] = ['x', 'X', '×'];

/// Reads `3x4`, `3X4` or `3×4`.
pub fn parse_grid(text: &str) -> Result<Grid> {
    let overflows = |side: &str| {
        side.parse::<usize>()
            .is_err_and(|error| *error.kind() == IntErrorKind::PosOverflow)
    };
    match pair(text, &TIMES) {
        Some((rows, cols)) => Ok(Grid::new(rows, cols)?),
        None if text.split(TIMES).any(overflows) => {
            bail!(
                "{text} is past the limit of {} cells; choose a smaller size",
                Grid::MAX_CELLS
            )
        }
        None => bail!(
            "`{}` is not a size; give ROWSxCOLUMNS, as in 3x4",
            text.escape_debug()
        ),
    }
}

fn pair(text: &str, separators: &[char]) -> Option<(usize, usize)> {
    let (first, second) = text.split_once(separators)?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}
