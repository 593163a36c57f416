//! What `run`, `plan` and `boards` search and `group` describes, and the arguments that name it.

use crate::boards::note_goal_of_search;
use crate::cayley_args;
use crate::pattern_args::{PatternArgs, tile_list};
use crate::puzzle_args::PuzzleOptions;
use anyhow::{Result, bail};
use puzgraph_engine::group::{Group, PermutationGroup};
use puzgraph_engine::puzzle::{Cell, Metric, Pattern, Puzzle, Shape};
use puzgraph_engine::{Permutations, Search};

/// A search of fewer states than this takes seconds, so it runs in a temporary directory.
const SMALL_SEARCH_STATES: u64 = 1_000_000_000;
/// The most characters in a directory's name that the program chooses.
const MAX_DIR_NAME_LENGTH: usize = 100;

/// The options that, together with a PUZZLE, say what is searched.
#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Puzzle")]
pub struct SubjectOptions {
    #[command(flatten)]
    pub puzzle: PuzzleOptions,
    #[command(flatten)]
    pub pattern: PatternArgs,
    /// The items on the places of a Cayley graph, as in 0,0,1,1,2. Equal items are not told apart
    /// [default: 0,1,2,...]
    #[arg(long, value_name = "ITEMS", allow_hyphen_values = true)]
    pub start: Option<String>,
}

/// A PUZZLE that is to be searched, with its options.
#[derive(clap::Args, Clone, Debug)]
pub struct SubjectArgs {
    /// ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE (- is standard input), graph6:TEXT, theta0,
    /// 15+4, hyperbolic29 or continental-drift; or a Cayley graph: perm:GENERATORS, perm:FILE,
    /// pancake:N, lrx:N, topspin:N,K, coxeter:N, cyclic-coxeter:N, reversals:N or transpositions:N
    pub puzzle: String,
    #[command(flatten)]
    pub options: SubjectOptions,
}

/// What is searched.
pub enum Subject {
    Puzzle(Puzzle),
    Pattern(Pattern),
    Permutations(Permutations),
}

impl SubjectArgs {
    pub fn resolve(&self) -> Result<Subject> {
        self.options.resolve(&self.puzzle)
    }
}

impl SubjectOptions {
    /// Whether any of these options was given.
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// Returns what the argument PUZZLE, which is `spec`, names with these options.
    pub fn resolve(&self, spec: &str) -> Result<Subject> {
        if cayley_args::is_cayley_graph(spec) {
            self.refuse_options_of_tiles()?;
            let space = cayley_args::resolve(spec, self.start.as_deref())?;
            return Ok(Subject::Permutations(space));
        }
        let puzzle = self.puzzle.resolve(spec)?;
        if self.start.is_some() {
            bail!(
                "--start gives the items of a Cayley graph, and a search of a {} starts from its \
                 solved board; drop --start",
                puzzle.shape()
            );
        }
        Ok(match self.pattern.pattern(&puzzle)? {
            Some(pattern) => Subject::Pattern(pattern),
            None => Subject::Puzzle(puzzle),
        })
    }

    fn refuse_options_of_tiles(&self) -> Result<()> {
        for (flag, is_given) in [
            ("--blank", self.puzzle.blank.is_some()),
            ("--metric", self.puzzle.metric.is_some()),
            ("--sides", self.puzzle.sides.is_some()),
            ("--tiles", self.pattern.is_given()),
        ] {
            if is_given {
                bail!(
                    "{flag} is for sliding tiles, and a Cayley graph has only its generators and \
                     its --start; drop {flag}"
                );
            }
        }
        Ok(())
    }
}

impl Subject {
    /// Returns a search of this subject, with the default options.
    pub fn search<'a>(&self) -> Search<'a> {
        match self {
            Self::Puzzle(puzzle) => Search::new(puzzle),
            Self::Pattern(pattern) => Search::pattern(pattern),
            Self::Permutations(space) => Search::permutations(space),
        }
    }

    /// Says on standard error which state the distances count from, where that may surprise.
    pub fn note_goal(&self) {
        match self {
            Self::Puzzle(puzzle) => note_goal_of_search(puzzle),
            Self::Pattern(_) | Self::Permutations(_) => {}
        }
    }

    /// Whether the search is expected to meet fewer than [`SMALL_SEARCH_STATES`] states.
    pub fn is_small(&self, max_depth: Option<u32>) -> bool {
        match self {
            Self::Puzzle(puzzle) => is_small_puzzle(puzzle, max_depth),
            Self::Pattern(pattern) => is_small_pattern(pattern, max_depth),
            Self::Permutations(space) => is_small_space(space, max_depth),
        }
    }

    /// Names a directory after the subject, as in `puzgraph-4x4-multi`. `spec` is the argument
    /// PUZZLE.
    ///
    /// Different subjects get different names, except for graph files that have the same name.
    pub fn dir_name(&self, spec: &str) -> String {
        let name = match self {
            Self::Puzzle(puzzle) => puzzle_dir_name(puzzle, spec),
            Self::Pattern(pattern) => {
                let puzzle = puzzle_dir_name(pattern.puzzle(), spec);
                let kind = if pattern.is_additive() {
                    "additive"
                } else {
                    "tiles"
                };
                format!("{puzzle}-{kind}-{}", tile_list(pattern))
            }
            Self::Permutations(space) => cayley_args::dir_name(space),
        };
        let mut name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '+', "-");
        name.truncate(MAX_DIR_NAME_LENGTH);
        name
    }
}

fn is_small_puzzle(puzzle: &Puzzle, max_depth: Option<u32>) -> bool {
    // Past 64 cells, the only grids that can be searched at all are single rows and columns, which
    // have few boards.
    if puzzle.cells() > 64 || Group::of(puzzle).reachable() < SMALL_SEARCH_STATES.into() {
        return true;
    }
    let Some(depth) = max_depth else {
        return false;
    };
    // Each layer is larger than the one before by a factor of about the blank's mean number of
    // moves, less an allowance for the move that leads back.
    const BACKWARD_MOVES: f64 = 0.8;
    let moves: usize = (0..puzzle.cells() as u32)
        .map(|cell| puzzle.moves(Cell(cell)).len())
        .sum();
    let growth = moves as f64 / puzzle.cells() as f64 - BACKWARD_MOVES;
    growth.powf(depth.into()) < SMALL_SEARCH_STATES as f64
}

fn is_small_space(space: &Permutations, max_depth: Option<u32>) -> bool {
    let group = PermutationGroup::of(space);
    if group.reachable().unwrap_or_else(|| group.order()) < SMALL_SEARCH_STATES.into() {
        return true;
    }
    // Of a state's moves, one leads back.
    let growth = (space.moves().len() - 1) as f64;
    max_depth.is_some_and(|depth| growth.powf(depth.into()) < SMALL_SEARCH_STATES as f64)
}

fn is_small_pattern(pattern: &Pattern, max_depth: Option<u32>) -> bool {
    if pattern.reachable().unwrap_or(pattern.placements()) < SMALL_SEARCH_STATES {
        return true;
    }
    if !pattern.is_additive() {
        return is_small_puzzle(pattern.puzzle(), max_depth);
    }
    // Each layer of a large additive pattern on a tray is about this many times the one before.
    const GROWTH: f64 = 4.0;
    max_depth.is_some_and(|depth| GROWTH.powf(depth.into()) < SMALL_SEARCH_STATES as f64)
}

fn puzzle_dir_name(puzzle: &Puzzle, spec: &str) -> String {
    let mut name = match puzzle.shape() {
        Shape::Tray(grid) => format!("puzgraph-{}x{}", grid.rows(), grid.cols()),
        // Of a graph file's path, only the last part is used.
        _ => format!("puzgraph-{}", spec.rsplit('/').next().unwrap_or(spec)),
    };
    let default_home = Puzzle::new(puzzle.shape().clone()).home();
    if puzzle.home() != default_home {
        name += &format!("-blank-{}", puzzle.cell_name(puzzle.home()));
    }
    if puzzle.metric() == Metric::Multi {
        name += "-multi";
    }
    if puzzle.sides() > 1 {
        name += &format!("-sides-{}", puzzle.sides());
    }
    name
}
