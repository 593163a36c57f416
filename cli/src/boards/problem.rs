//! Works out the puzzle and the goal that belong to a board, from the board's text, the options
//! and any table that was given.

use crate::exit;
use crate::formats::words;
use crate::puzzle_args::{MetricName, PuzzleOptions, parse_grid};
use crate::saved_run::load_summary;
use anyhow::{Context, Result, bail};
use puzgraph_engine::notation::{BoardReader, Goal, NotationError, Note, Reading, parse_board};
use puzgraph_engine::puzzle::{Board, Metric, Puzzle, Shape};
use puzgraph_engine::solve::Solver;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// A goal of more cells than this is not written out.
const MAX_GOAL_CELLS_SHOWN: usize = 100;

/// The options that say which puzzle a board belongs to, and what its goal is.
#[derive(clap::Args)]
pub struct ShapeArgs {
    /// The tray's rows and columns, which a flat list needs unless it is square
    #[arg(long, value_name = "RxC", conflicts_with = "puzzle")]
    size: Option<String>,
    /// Any puzzle: ROWSxCOLUMNS, torus:ROWSxCOLUMNS, graph:FILE, graph6:TEXT or a built-in one
    #[arg(long)]
    pub puzzle: Option<String>,
    /// Take the puzzle, the metric and the goal from a run's directory or JSON export
    #[arg(long, value_name = "RUN")]
    #[arg(conflicts_with_all = ["size", "puzzle", "goal", "blank", "metric", "sides"])]
    run: Option<PathBuf>,
    /// blank-last, blank-first, snail or a board [default: blank-last, even on a graph, where a
    /// search puts the blank on the first vertex named; with --blank, the tiles in order round that
    /// cell]
    #[arg(long, value_name = "G", allow_hyphen_values = true)]
    goal: Option<String>,
    #[command(flatten)]
    options: PuzzleOptions,
}

impl ShapeArgs {
    /// Checks these options and returns a reader of boards. `table` is the puzzle of the table that
    /// was given, if any. It supplies the shape and the metric where the options do not.
    pub fn reader(&self, table: Option<&Puzzle>) -> Result<ProblemReader> {
        if let Some(run) = &self.run {
            return ProblemReader::of_run(run);
        }
        let mut options = self.options.clone();
        if options.metric.is_none() && table.is_some_and(|table| table.metric() == Metric::Multi) {
            options.metric = Some(MetricName::Multi);
        }
        let mut puzzle = self.fixed_puzzle(&options, table)?;
        let mut goal_follows_home = options.blank.is_some();

        // A grid's table serves other homes through the grid's symmetries, but a graph's table
        // serves only its own home. That home is therefore the default.
        if let Some(table) = table
            && table.grid().is_none()
        {
            goal_follows_home = true;
            let same_shape = puzzle.as_ref().map(Puzzle::shape) == Some(table.shape());
            if same_shape && options.blank.is_none() {
                puzzle = Some(table.clone());
            }
        }

        // The goal is checked here, so that a fault in it is not reported for each line of a batch.
        let goal = self.goal.as_deref().map(Goal::new);
        let mut fallback = table.map(|table| Puzzle::new(table.shape().clone()));
        if let (Some(goal), Some(puzzle)) = (&goal, &puzzle) {
            goal.board(puzzle).context("--goal")?;
        } else if let Some(Goal::Written(text)) = &goal {
            fallback = puzzle_of_goal(text)?.or(fallback);
        }
        Ok(ProblemReader {
            puzzle,
            fallback,
            goal,
            goal_follows_home,
            is_of_run: false,
            options,
        })
    }

    /// Returns the puzzle that every board must fit, or `None` if each board gives its own tray.
    fn fixed_puzzle(
        &self,
        options: &PuzzleOptions,
        table: Option<&Puzzle>,
    ) -> Result<Option<Puzzle>> {
        if let Some(size) = &self.size {
            let tray = Puzzle::new(Shape::Tray(parse_grid(size).context("--size")?));
            return Ok(Some(options.apply(tray)?));
        }
        if let Some(spec) = &self.puzzle {
            return Ok(Some(options.resolve(spec)?));
        }
        let Some(table) = table else {
            return Ok(None);
        };
        let puzzle = match table.shape() {
            Shape::Tray(_) => return Ok(None),
            Shape::Torus(_) => Puzzle::new(table.shape().clone()),
            _ => table.clone(),
        };
        Ok(Some(options.apply(puzzle)?))
    }
}

/// Whether the default goal of `solve` is the board from which a search of `puzzle` starts.
fn is_home_last(puzzle: &Puzzle) -> bool {
    puzzle.home().index() + 1 == puzzle.cells()
}

/// Warns that `solve` will not give the distances that a search of the graph `puzzle` counts,
/// unless it is told the goal. A grid has another home only if the user chose one.
pub fn note_goal_of_search(puzzle: &Puzzle) {
    if puzzle.grid().is_none() && !is_home_last(puzzle) {
        exit::note(format_args!(
            "note: distances are counted from the board with the blank on {}, but the default \
             goal of `puzgraph solve` is blank-last; give it --run RUN or --blank {0}",
            words::printable(&puzzle.cell_name(puzzle.home()))
        ));
    }
}

/// Returns the tray that a goal's text implies, or `None` if its shape is ambiguous.
fn puzzle_of_goal(text: &str) -> Result<Option<Puzzle>> {
    match parse_board(text, None) {
        Ok((puzzle, _)) => Ok(Some(puzzle)),
        Err(NotationError::AmbiguousShape { .. }) => Ok(None),
        Err(NotationError::NoTiles { found }) => {
            bail!("--goal: `{found}` is no goal; give blank-last, blank-first, snail or a board")
        }
        Err(error) => Err(error).context("--goal"),
    }
}

/// Turns the text of a board into a [`Problem`].
pub struct ProblemReader {
    /// The puzzle that every board must fit, if there is one.
    puzzle: Option<Puzzle>,
    /// The puzzle of a board that is a flat list and so shows no shape of its own.
    fallback: Option<Puzzle>,
    goal: Option<Goal>,
    /// Whether the default goal has its blank on the puzzle's home, instead of on the last cell.
    goal_follows_home: bool,
    /// Whether the puzzle and the goal are those of `--run`.
    is_of_run: bool,
    options: PuzzleOptions,
}

impl ProblemReader {
    /// Returns a reader of boards of the run at `path`, whose goal is the board that the run
    /// counted its distances from.
    fn of_run(path: &Path) -> Result<Self> {
        let summary = load_summary(path).context("--run")?;
        let Some(puzzle) = summary.puzzle_of_boards().cloned() else {
            bail!(
                "--run: {} is a search of {}, which has no boards to slide; give the run of a \
                 tray, a torus or a graph",
                path.display(),
                words::printable(&summary.title)
            );
        };
        Ok(Self {
            puzzle: Some(puzzle),
            fallback: None,
            goal: None,
            goal_follows_home: true,
            is_of_run: true,
            options: PuzzleOptions::default(),
        })
    }

    /// Warns if the goal is the default one, and a search of the same puzzle counts its distances
    /// from another board. That is so of most graphs.
    pub fn note_differing_goal(&self) {
        if let Some(puzzle) = &self.puzzle
            && self.goal.is_none()
            && !self.goal_follows_home
            && !is_home_last(puzzle)
        {
            exit::note(format_args!(
                "note: the goal is blank-last, but `puzgraph run` counts this puzzle's distances \
                 from the board with the blank on {}; for those, give --run RUN or --blank {0}",
                words::printable(&puzzle.cell_name(puzzle.home()))
            ));
        }
    }

    /// Returns the puzzle that the options name, for a command that was given no board.
    pub fn puzzle_without_board(&self) -> Result<Puzzle> {
        if self.goal.is_some() {
            bail!("--goal needs a board to lead from; drop it, and use --blank for another home");
        }
        self.puzzle
            .clone()
            .context("no puzzle was given; give one, as in 3x3")
    }

    /// Returns the engine's reader of the boards that these options allow.
    pub(super) fn board_reader(&self) -> BoardReader<'_> {
        BoardReader::new(self.puzzle.as_ref()).fallback(self.fallback.as_ref())
    }

    /// Reads a board that is given alone, and prints the notes on how it was read.
    pub fn read(&self, text: &str) -> Result<Problem> {
        let reading = self.board_reader().read(text).map_err(|error| {
            let cause = anyhow::Error::from(error.cause);
            match error.line {
                Some(line) => cause.context(format!("line {line}")),
                None => cause,
            }
        })?;
        for note in &reading.notes {
            exit::note(format_args!("note: {note}"));
        }
        self.problem(reading)
    }

    /// Applies the options to a board that has been read, and finds its goal.
    pub(super) fn problem(&self, reading: Reading) -> Result<Problem> {
        let mut puzzle = reading.puzzle;
        if self.puzzle.is_none() {
            puzzle = self.options.apply(puzzle)?;
        }
        let goal = match &reading.goal {
            Some(own_goal) => self.goal_of_record(own_goal, &puzzle)?,
            None => self.goal_on(&puzzle)?,
        };
        Ok(Problem {
            puzzle,
            board: reading.board,
            goal,
            label: reading.label,
            notes: reading.notes,
        })
    }

    /// Returns a record's own goal, which overrules the default but must agree with the options.
    fn goal_of_record(&self, own_goal: &Goal, puzzle: &Puzzle) -> Result<Board> {
        let goal = own_goal.board(puzzle).context("the record's goal")?;
        if (self.goal.is_some() || self.is_of_run) && goal != self.goal_on(puzzle)? {
            bail!("the record's goal differs from that of --goal or --run; drop one of them");
        }
        if self.options.blank.is_some() && goal.blank() != puzzle.home() {
            bail!(
                "the record's goal has its blank at {}, unlike --blank; drop one of them",
                puzzle.cell_name(goal.blank())
            );
        }
        Ok(goal)
    }

    fn goal_on(&self, puzzle: &Puzzle) -> Result<Board> {
        let goal = match &self.goal {
            Some(goal) => goal.board(puzzle).context("--goal")?,
            None if self.goal_follows_home => puzzle.goal(),
            None => Goal::BlankLast.board(puzzle).context("--goal")?,
        };
        if self.options.blank.is_some() && goal.blank() != puzzle.home() {
            bail!(
                "--goal has its blank at {}, unlike --blank; drop one of them",
                puzzle.cell_name(goal.blank())
            );
        }
        Ok(goal)
    }
}

/// A board with its puzzle and its goal.
pub struct Problem {
    pub puzzle: Puzzle,
    pub board: Board,
    pub goal: Board,
    /// The name or the number that the input gives to the board.
    label: Option<String>,
    /// How the board's text was read, where it could be read in several ways.
    notes: Vec<Note>,
}

impl Problem {
    /// Gives the shape and the goal in words.
    pub fn describe(&self) -> String {
        format!("{}, goal {}", self.puzzle.shape(), self.goal_name())
    }

    /// Returns the label in a form that is safe to print.
    pub fn label(&self) -> Option<String> {
        self.label.as_deref().map(words::printable)
    }

    /// Returns the text that ends an answer of one line, which is the label if there is one.
    pub fn suffix(&self) -> String {
        match self.label() {
            Some(label) => format!("; label {label}"),
            None => String::new(),
        }
    }

    /// Says that the board is unsolvable, and names a goal that it can reach if there is one.
    pub fn describe_unsolvable(&self, solver: &mut Solver) -> String {
        let mut line = format!("unsolvable: {}", self.describe());
        if let Some(name) = self.reachable_goals(solver).first() {
            line += &format!("; it is solvable with --goal {name}");
        }
        line + &self.suffix()
    }

    /// Returns the JSON fields that say what was read.
    pub fn json_as_read(&self) -> Value {
        let mut object = json!({
            "puzzle": self.puzzle.shape().to_string(),
            "goal": self.goal_name(),
        });
        if let Some(grid) = self.puzzle.grid() {
            object["rows"] = grid.rows().into();
            object["columns"] = grid.cols().into();
        }
        if let Some(label) = &self.label {
            object["label"] = label.as_str().into();
        }
        if !self.notes.is_empty() {
            object["notes"] = self.notes.iter().map(Note::to_string).collect();
        }
        object
    }

    /// Returns the fields that every JSON verdict on a board has.
    pub fn json(&self, solvable: bool, solver: &mut Solver) -> Value {
        let mut object = self.json_as_read();
        object["solvable"] = solvable.into();
        if !solvable {
            object["other_goals"] = self.reachable_goals(solver).into();
        }
        object
    }

    /// Returns the name and the board of each named goal that this puzzle has.
    fn named_goals(&self) -> impl Iterator<Item = (&'static str, Board)> {
        let goals = [Goal::BlankLast, Goal::BlankFirst, Goal::Snail];
        goals.into_iter().filter_map(|goal| {
            let board = goal.board(&self.puzzle).ok()?;
            Some((goal.name()?, board))
        })
    }

    /// Returns the goal's name, or writes the goal out if it has none.
    fn goal_name(&self) -> String {
        for (name, board) in self.named_goals() {
            if board == self.goal {
                return name.into();
            }
        }
        if self.puzzle.cells() > MAX_GOAL_CELLS_SHOWN {
            return "as given".into();
        }
        words::board(&self.puzzle, &self.goal)
    }

    /// Returns the names of the named goals that the board can reach.
    fn reachable_goals(&self, solver: &mut Solver) -> Vec<&'static str> {
        let mut names = Vec::new();
        for (name, goal) in self.named_goals() {
            if solver.is_solvable(&self.puzzle, &self.board, &goal) {
                names.push(name);
            }
        }
        names
    }
}
