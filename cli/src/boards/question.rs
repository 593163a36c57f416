//! A board with its puzzle and its goal.

use crate::formats::words;
use crate::puzzle_args::{MetricName, PuzzleOptions, parse_grid};
use anyhow::{Context, Result, bail};
use puzgraph_engine::notation::{Goal, NotationError, parse_board};
use puzgraph_engine::puzzle::{Board, Metric, Puzzle, Shape};
use puzgraph_engine::solve::Solver;
use serde_json::{Value, json};

/// A goal of more cells than this is not written out.
const GOAL_CELLS_SHOWN: usize = 100;

/// The options that say what a board lies on, and where it should go.
#[derive(clap::Args)]
pub struct ShapeArgs {
    /// The tray's rows and columns, which a flat list needs unless it is square
    #[arg(long, value_name = "RxC", conflicts_with = "puzzle")]
    size: Option<String>,
    /// Any puzzle: ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE, graph6:TEXT or a built-in one
    #[arg(long)]
    pub puzzle: Option<String>,
    /// blank-last, blank-first, snail or a board [default: blank-last; with --blank, the tiles in order round that cell]
    #[arg(long, value_name = "G", allow_hyphen_values = true)]
    goal: Option<String>,
    #[command(flatten)]
    options: PuzzleOptions,
}

/// Turns the text of boards into questions.
pub struct Reader {
    puzzle: Option<Puzzle>,
    /// The puzzle of a flat list that shows no shape of its own.
    fallback: Option<Puzzle>,
    goal: Option<Goal>,
    /// Whether the goal, unless one is given, has its blank on the puzzle's home instead of last.
    follows_home: bool,
    options: PuzzleOptions,
}

impl ShapeArgs {
    /// `table` is the puzzle of a table that was given. It supplies the shape and metric that the options leave open.
    pub fn reader(&self, table: Option<&Puzzle>) -> Result<Reader> {
        let mut options = self.options.clone();
        options.metric = options.metric.or(table
            .filter(|table| table.metric() == Metric::Multi)
            .map(|_| MetricName::Multi));
        let puzzle = match (&self.size, &self.puzzle, table) {
            (Some(size), ..) => Some(options.qualify(Puzzle::new(Shape::Tray(
                parse_grid(size).context("--size")?,
            )))?),
            (_, Some(spelling), _) => Some(options.resolve(spelling)?),
            (.., Some(table)) => match table.shape() {
                Shape::Tray(_) => None,
                Shape::Torus(_) => Some(options.qualify(Puzzle::new(table.shape().clone()))?),
                _ => Some(options.qualify(table.clone())?),
            },
            _ => None,
        };
        let goal = self.goal.as_deref().map(Goal::new);
        // No mirror lets a graph's table serve another home than its own.
        let graph_table = table.filter(|table| table.grid().is_none());
        let puzzle = match (puzzle, graph_table) {
            (Some(puzzle), Some(table))
                if options.blank.is_none() && puzzle.shape() == table.shape() =>
            {
                Some(table.clone())
            }
            (puzzle, _) => puzzle,
        };
        let follows_home = options.blank.is_some() || graph_table.is_some();
        let mut fallback = table.map(|table| Puzzle::new(table.shape().clone()));
        // A faulty goal is reported once, not with each line of a batch.
        match (&goal, &puzzle) {
            (Some(goal), Some(puzzle)) => _ = goal.board(puzzle).context("--goal")?,
            (Some(Goal::Written(text)), None) => match parse_board(text, None) {
                Ok((shown, _)) => fallback = Some(shown),
                Err(NotationError::AmbiguousShape { .. }) => {}
                Err(NotationError::NoTiles { found }) => {
                    bail!(
                        "--goal: `{found}` is no goal; give blank-last, blank-first, snail or a board"
                    )
                }
                Err(error) => return Err(error).context("--goal"),
            },
            _ => {}
        }
        Ok(Reader {
            puzzle,
            fallback,
            goal,
            follows_home,
            options,
        })
    }
}

impl Reader {
    /// The puzzle that the options name, for a question about no board in particular.
    pub fn puzzle_alone(&self) -> Result<Puzzle> {
        if self.goal.is_some() {
            bail!("--goal needs a board to lead from; drop it, and use --blank for another home");
        }
        self.puzzle
            .clone()
            .context("no puzzle was given; give one, as in 3x3")
    }

    pub fn read(&self, text: &str) -> Result<Question> {
        let (puzzle, board) = match (parse_board(text, self.puzzle.as_ref()), &self.fallback) {
            (Err(NotationError::AmbiguousShape { .. }), Some(fallback)) => {
                parse_board(text, Some(fallback))?
            }
            (parsed, _) => parsed?,
        };
        let puzzle = if self.puzzle.is_some() {
            puzzle
        } else {
            self.options.qualify(puzzle)?
        };
        let goal = match &self.goal {
            None if self.follows_home => puzzle.goal(),
            goal => goal
                .as_ref()
                .unwrap_or(&Goal::BlankLast)
                .board(&puzzle)
                .context("--goal")?,
        };
        if self.options.blank.is_some() && goal.blank() != puzzle.home() {
            bail!(
                "--goal has its blank at {}, unlike --blank; drop one of them",
                puzzle.cell_name(goal.blank())
            );
        }
        Ok(Question {
            puzzle,
            board,
            goal,
        })
    }
}

pub struct Question {
    pub puzzle: Puzzle,
    pub board: Board,
    pub goal: Board,
}

impl Question {
    fn named_goals(&self) -> impl Iterator<Item = (&'static str, Board)> {
        let goals = [Goal::BlankLast, Goal::BlankFirst, Goal::Snail].into_iter();
        goals.filter_map(|goal| Some((goal.name()?, goal.board(&self.puzzle).ok()?)))
    }

    /// The goal by its name, or else written out.
    fn goal_name(&self) -> String {
        match self.named_goals().find(|(_, board)| *board == self.goal) {
            Some((name, _)) => name.into(),
            None if self.puzzle.cells() > GOAL_CELLS_SHOWN => "as given".into(),
            None => words::board(&self.puzzle, &self.goal),
        }
    }

    /// The shape and the goal, in words.
    pub fn setting(&self) -> String {
        format!("{}, goal {}", self.puzzle.shape(), self.goal_name())
    }

    /// The named goals that an unsolvable board can reach instead.
    pub fn other_goals(&self, solver: &mut Solver) -> Vec<&'static str> {
        let reached = self
            .named_goals()
            .filter(|(_, goal)| solver.is_solvable(&self.puzzle, &self.board, goal));
        reached.map(|(name, _)| name).collect()
    }

    /// The answer to an unsolvable board, in words.
    pub fn refusal(&self, solver: &mut Solver) -> String {
        let hint = self
            .other_goals(solver)
            .first()
            .map(|name| format!("; it is solvable with --goal {name}"));
        format!("unsolvable: {}{}", self.setting(), hint.unwrap_or_default())
    }

    /// The fields that every JSON answer has.
    pub fn json(&self, solvable: bool, solver: &mut Solver) -> Value {
        let mut object = json!({ "solvable": solvable, "puzzle": self.puzzle.shape().to_string(), "goal": self.goal_name() });
        if let Some(grid) = self.puzzle.grid() {
            (object["rows"], object["columns"]) = (grid.rows().into(), grid.cols().into());
        }
        if !solvable {
            object["other_goals"] = self.other_goals(solver).into();
        }
        object
    }
}
