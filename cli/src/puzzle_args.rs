//! Turns the argument PUZZLE, with `--blank`, `--metric` and `--sides`, into a [`Puzzle`].

use crate::{cayley_args, exit};
use anyhow::{Context, Result, bail};
use puzgraph_engine::puzzle::{
    Builtin, Cell, Graph, GraphText, GraphTextError, Grid, Metric, Puzzle, Shape,
};
use puzgraph_engine::text;
use std::fs::File;
use std::io::{self, Read};
use std::num::IntErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

/// The size of the largest graph file, which is ample for the most vertices that a graph may have.
const MAX_FILE_MIB: u64 = 1;
/// The file name that stands for standard input.
const STDIN: &str = "-";
/// The signs that may stand between the rows and the columns of a size.
const TIMES_SIGNS: [char; 3] = ['x', 'X', '×'];

/// Whether `graph:-` or `perm:-` has read standard input, which it does to the end.
static STDIN_HELD_GRAPH: AtomicBool = AtomicBool::new(false);

/// Fails if standard input has been used up by `graph:-`.
pub fn check_stdin_is_unused() -> Result<()> {
    if STDIN_HELD_GRAPH.load(Ordering::Relaxed) {
        bail!("standard input is already used by graph:-; put the graph in a file");
    }
    Ok(())
}

/// The options that modify a PUZZLE.
#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Puzzle")]
pub struct PuzzleOptions {
    /// The blank's home: ROW,COLUMN from 0 [default: bottom-right], or a vertex [default: the first
    /// one named]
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
    /// ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE (- is standard input), graph6:TEXT, theta0,
    /// 15+4, hyperbolic29 or continental-drift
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
    /// Returns the puzzle that `spec` names, such as `3x4` or `graph:edges.txt`, with these
    /// options.
    pub fn resolve(&self, spec: &str) -> Result<Puzzle> {
        if cayley_args::is_cayley_graph(spec) {
            bail!(
                "`{}` is a Cayley graph, which has no blank and no tiles to slide; give this \
                 command a tray, a torus or a graph, or count it with `puzgraph run`",
                cayley_args::shown(spec)
            );
        }
        let (kind, rest) = spec.split_once(':').unwrap_or_default();
        let puzzle = match kind.to_ascii_lowercase().as_str() {
            "torus" => Puzzle::new(Shape::Torus(parse_grid(rest)?)),
            "graph" => self.graph_in_file(rest)?,
            "graph6" => graph_puzzle("graph6", GraphText::parse_graph6(rest, self.sides))?,
            "sparse6" => {
                // The word's own colon may be left out, since the prefix ends with one.
                let word = format!(":{}", rest.strip_prefix(':').unwrap_or(rest));
                graph_puzzle("sparse6", GraphText::parse_graph6(&word, self.sides))?
            }
            _ => builtin_or_tray(spec)?,
        };
        self.apply(puzzle)
    }

    /// Reads the graph in the file at `path`, or on standard input if `path` is `-`.
    fn graph_in_file(&self, path: &str) -> Result<Puzzle> {
        if path.is_empty() {
            bail!("`graph:` names no file; write its path after the colon, as in graph:edges.txt");
        }
        let source = source_name(path);
        let within_limit = format!("a graph of at most {} vertices", Graph::MAX_VERTICES);
        let text = read_text(path, "a graph file", &within_limit)?;
        let parsed = GraphText::parse(&text, self.sides);
        if let Err(GraphTextError::SidesNeeded { line, twist }) = parsed
            && GraphText::could_be_adjacency_list(&text)
        {
            bail!(
                "{source}: line {line}: the edge has a twist of {twist}, unless this is an \
                 adjacency list; give --sides M for twists, or put a colon after the first vertex \
                 of each line for an adjacency list"
            );
        }
        graph_puzzle(source, parsed)
    }

    /// Applies `--blank` and `--metric` to `puzzle`, and checks that it agrees with `--sides`.
    pub fn apply(&self, mut puzzle: Puzzle) -> Result<Puzzle> {
        if let Some(sides) = self.sides {
            check_sides(&puzzle, sides)?;
        }
        if let Some(text) = &self.blank {
            let home = parse_cell(&puzzle, text).context("--blank")?;
            puzzle = puzzle.with_home(home)?;
        }
        let metric = match self.metric {
            None | Some(MetricName::Single) => Metric::Single,
            Some(MetricName::Multi) => Metric::Multi,
        };
        puzzle.with_metric(metric).context("--metric")
    }
}

fn check_sides(puzzle: &Puzzle, sides: u32) -> Result<()> {
    let actual = puzzle.sides();
    if actual == sides {
        return Ok(());
    }
    if actual == 1 {
        bail!(
            "--sides {sides}: tiles never turn on this {}; drop --sides, or give the twists in a \
             graph:FILE",
            puzzle.shape()
        );
    }
    bail!("--sides {sides}: this puzzle's tiles have {actual} sides; drop --sides")
}

/// Resolves a PUZZLE that has no prefix such as `torus:`.
fn builtin_or_tray(spec: &str) -> Result<Puzzle> {
    let normalised = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
    for builtin in Builtin::ALL {
        if normalised(builtin.name()) == normalised(spec) {
            if let Some(caveat) = builtin.caveat() {
                exit::note(format_args!("note: {}: {caveat}", builtin.name()));
            }
            return Ok(builtin.puzzle());
        }
    }
    // A mistyped size, such as `3*4`, gets the error that explains how to write one.
    let fits_a_size =
        |c: char| c.is_ascii_digit() || TIMES_SIGNS.contains(&c) || " -*,".contains(c);
    if spec.chars().all(fits_a_size) {
        return Ok(Puzzle::new(Shape::Tray(parse_grid(spec)?)));
    }
    let shown = spec.escape_debug();
    if Path::new(spec).is_file() {
        bail!(
            "`{shown}` is a file, not a puzzle; write graph:{shown} for a graph in it, or \
 perm:{shown} for generators"
        );
    }
    let builtins: Vec<_> = Builtin::ALL.iter().map(|builtin| builtin.name()).collect();
    bail!(
        "`{shown}` is not a puzzle; give ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE, graph6:TEXT \
         or one of {}; or for a Cayley graph perm:GENERATORS, {}",
        builtins.join(", "),
        cayley_args::FAMILIES
    )
}

/// Returns what messages call the file at `path`.
pub fn source_name(path: &str) -> &str {
    if path == STDIN {
        "standard input"
    } else {
        path
    }
}

/// Reads the text at `path`, or on standard input if `path` is `-`. Errors ask for the `kind` of
/// file, or for content that is `within_limit`.
pub fn read_text(path: &str, kind: &str, within_limit: &str) -> Result<String> {
    let source = source_name(path);
    let limit = MAX_FILE_MIB << 20;
    let mut bytes = Vec::new();
    let outcome = if path == STDIN {
        check_stdin_is_unused()?;
        STDIN_HELD_GRAPH.store(true, Ordering::Relaxed);
        io::stdin().take(limit + 1).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
    };
    if let Err(error) = outcome {
        // Only the error's text is kept, so that the exit code is that of a bad argument.
        bail!("{source}: {error}; give the path of {kind} that you can read");
    }
    let text = text::decode(&bytes);
    if bytes.len() as u64 > limit {
        bail!(
            "{source}: line {}: the file is past the limit of {MAX_FILE_MIB} MiB; give {within_limit}",
            text.lines().count()
        );
    }
    Ok(text)
}

/// Returns the puzzle of a parsed graph and prints the parser's notes. Notes and errors begin with
/// `source`, which says where the graph came from.
fn graph_puzzle(source: &str, parsed: Result<GraphText, GraphTextError>) -> Result<Puzzle> {
    let graph = match parsed {
        Ok(graph) => graph,
        Err(error @ GraphTextError::SidesNeeded { .. }) => {
            bail!("{source}: {error}; give --sides M, or --sides 1 if the numbers are not twists")
        }
        Err(error) => bail!("{source}: {}", with_perm_hint(&error.to_string())),
    };
    for note in &graph.notes {
        exit::note(format_args!(
            "note: {source}: {}",
            with_perm_hint(&note.to_string())
        ));
    }
    Ok(graph.puzzle)
}

/// Adds the remedy to a message of the graph reader that speaks of generators.
fn with_perm_hint(message: &str) -> String {
    if message.contains("generators of a permutation group") {
        return format!("{message} (perm:FILE reads generators)");
    }
    message.into()
}

/// Reads `ROW,COLUMN` on a grid, and a vertex's name on a graph.
fn parse_cell(puzzle: &Puzzle, text: &str) -> Result<Cell> {
    let shown = text.escape_debug();
    if let Some(grid) = puzzle.grid() {
        let Some((row, col)) = parse_pair(text.trim_matches(['(', ')']), &[',']) else {
            bail!("`{shown}` is not a cell; give ROW,COLUMN from 0, as in 0,1");
        };
        return Ok(grid.cell(row, col)?);
    }
    if let Shape::Graph(graph) = puzzle.shape()
        && let Some(cell) = graph.cell_named(text)
    {
        return Ok(cell);
    }
    let names: Vec<String> = (0..puzzle.cells() as u32)
        .map(|cell| puzzle.cell_name(Cell(cell)))
        .collect();
    // networkx gives a grid's vertices names such as `(0, 1)`, for which `0,1` is easier to type.
    let bare = |name: &str| name.replace(['(', ')', ' '], "");
    if let Some(cell) = names.iter().position(|name| bare(name) == bare(text)) {
        return Ok(Cell(cell as u32));
    }
    bail!(
        "the graph has no vertex `{shown}`; choose one of {}",
        names.join(", ")
    )
}

/// Reads `3x4`, `3X4` or `3×4`.
pub fn parse_grid(text: &str) -> Result<Grid> {
    if let Some((rows, cols)) = parse_pair(text, &TIMES_SIGNS) {
        return Ok(Grid::new(rows, cols)?);
    }
    let overflows = |number: &str| {
        number
            .parse::<usize>()
            .is_err_and(|error| *error.kind() == IntErrorKind::PosOverflow)
    };
    if text.split(TIMES_SIGNS).any(overflows) {
        bail!(
            "{text} is past the limit of {} cells; choose a smaller size",
            Grid::MAX_CELLS
        );
    }
    bail!(
        "`{}` is not a size; give ROWSxCOLUMNS, as in 3x4",
        text.escape_debug()
    )
}

/// Reads two numbers with one of `separators` between them.
fn parse_pair(text: &str, separators: &[char]) -> Option<(usize, usize)> {
    let (first, second) = text.split_once(separators)?;
    let first = first.trim().parse().ok()?;
    let second = second.trim().parse().ok()?;
    Some((first, second))
}
