//! Reads the text of boards from the arguments, a file or standard input, and passes each board to
//! the command that answers it.

use super::Workload;
use super::batch::answer_batch;
use super::problem::{Problem, ProblemReader};
use super::source::{STDIN, Source};
use crate::exit::{self, Exit};
use anyhow::{Context, Result, bail};
use puzgraph_engine::solve::Solver;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::{Path, PathBuf};

/// The arguments that give one board, or a batch of them.
#[derive(clap::Args)]
pub struct BoardArgs {
    /// The tiles in reading order with 0 for the blank, as in "1 2 3/4 0 5/7 8 6" or 123405786
    #[arg(allow_hyphen_values = true, conflicts_with_all = ["file", "batch"])]
    board: Option<String>,
    /// The rest of a board that was typed without quotes.
    #[arg(hide = true)]
    rest: Vec<String>,
    /// Read one board from a file; - is standard input
    #[arg(long, value_name = "F", conflicts_with = "batch")]
    file: Option<PathBuf>,
    /// Read boards from a file, one a line or as a table or JSON records, and answer each as it
    /// arrives; - is standard input
    #[arg(long, value_name = "F")]
    batch: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
}

/// The number of a board's line in its batch, from 1. A board that was given alone has none.
#[derive(Clone, Copy)]
pub struct BatchLine(Option<usize>);

impl BatchLine {
    const NONE: Self = Self(None);

    pub(super) fn at(number: usize) -> Self {
        Self(Some(number))
    }

    pub fn is_in_batch(self) -> bool {
        self.0.is_some()
    }

    /// Writes a JSON answer on one line. In a batch it adds the field `line`.
    pub fn write_json(self, out: &mut dyn Write, mut object: serde_json::Value) -> io::Result<()> {
        if let Some(number) = self.0 {
            object["line"] = number.into();
        }
        writeln!(out, "{}", serde_json::to_string(&object)?)
    }

    /// Returns the text that goes before an answer in words.
    pub fn prefix(self) -> String {
        match self.0 {
            Some(number) => format!("line {number}: "),
            None => String::new(),
        }
    }
}

impl BoardArgs {
    pub fn workload(&self) -> Workload {
        match self.batch {
            Some(_) => Workload::ManyBoards,
            None => Workload::OneBoard,
        }
    }

    /// Calls `answer` with each board, its line, and the output to write to. `answer` must return
    /// [`Exit::No`] for an unsolvable board and [`Exit::Done`] for any other that it answers.
    pub fn answer_each(
        &self,
        reader: &ProblemReader,
        mut answer: impl FnMut(&Problem, BatchLine, &mut dyn Write) -> Result<Exit>,
    ) -> Result<Exit> {
        let mut answerer = Answerer {
            answer: &mut answer,
            out: BufWriter::new(io::stdout().lock()),
            judge: None,
        };
        if let Some(batch) = &self.batch {
            return answer_batch(batch, reader, answerer, self.json);
        }
        let mut answer_text = |text: &str| answerer.answer(&reader.read(text)?, BatchLine::NONE);
        let file = match (&self.file, self.typed_board()) {
            (Some(file), _) => file,
            (None, Some(typed)) if typed == STDIN => Path::new(STDIN),
            (None, Some(typed)) => return answer_text(&typed),
            (None, None) => bail!(
                "no board was given; give one, as in \"1 2 3/4 0 5/7 8 6\", or --file F, or \
                 --batch F"
            ),
        };
        let mut source = Source::open(file)?;
        answer_text(&source.read_all()?).context(source.name)
    }

    /// Returns the board on the command line, which is several arguments if it was not quoted.
    fn typed_board(&self) -> Option<String> {
        let mut typed = self.board.clone()?;
        for word in &self.rest {
            typed.push(' ');
            typed.push_str(word);
        }
        Some(typed)
    }
}

/// The function with which a command answers one board.
type Answer<'a> = &'a mut dyn FnMut(&Problem, BatchLine, &mut dyn Write) -> Result<Exit>;

/// Writes a command's answers to standard output, and still gives its verdicts if that is a pipe
/// whose reader has gone.
pub(super) struct Answerer<'a> {
    answer: Answer<'a>,
    out: BufWriter<StdoutLock<'static>>,
    /// The solver that says which boards are solvable, once the pipe has closed.
    judge: Option<Solver>,
}

impl Answerer<'_> {
    pub fn is_pipe_closed(&self) -> bool {
        self.judge.is_some()
    }

    /// Answers one board and flushes the answer, since another program may be waiting for it.
    pub fn answer(&mut self, problem: &Problem, line: BatchLine) -> Result<Exit> {
        if !self.is_pipe_closed() {
            let outcome = (self.answer)(problem, line, &mut self.out).and_then(|code| {
                self.out.flush()?;
                Ok(code)
            });
            if !outcome.as_ref().is_err_and(exit::is_closed_pipe) {
                return outcome;
            }
        }
        let judge = self.judge.get_or_insert_with(Solver::new);
        let solvable = judge.is_solvable(&problem.puzzle, &problem.board, &problem.goal);
        Ok(if solvable { Exit::Done } else { Exit::No })
    }

    /// Writes and flushes a line that stands in place of an answer.
    pub fn write_line(&mut self, line: impl std::fmt::Display) -> Result<()> {
        if self.is_pipe_closed() {
            return Ok(());
        }
        let written = writeln!(self.out, "{line}").and_then(|()| self.out.flush());
        match written.map_err(anyhow::Error::from) {
            Err(error) if exit::is_closed_pipe(&error) => {
                self.judge = Some(Solver::new());
                Ok(())
            }
            outcome => outcome,
        }
    }
}
