//! Reads the text of boards from the arguments, a file or standard input, and passes each board to
//! the command that answers it.

use crate::exit::{self, Exit};
use crate::remedies;
use anyhow::{Context, Result, bail};
use puzgraph_engine::notation::is_filler;
use puzgraph_engine::text;
use serde_json::json;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// The size of the largest input. A board of a million cells takes 7 MiB.
const MAX_INPUT_MIB: u64 = 256;
/// The file name that stands for standard input.
const STDIN: &str = "-";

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
    /// Read one board a line from a file; - is standard input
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

    pub fn is_in_batch(self) -> bool {
        self.0.is_some()
    }

    /// Writes a JSON answer on one line. In a batch it adds the field `line`.
    pub fn write_json(self, out: &mut dyn Write, mut object: serde_json::Value) -> io::Result<()> {
        if let Some(number) = self.0 {
            object["line"] = number.into();
        }
        writeln!(out, "{object}")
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
    /// Calls `answer` with the text of each board, its line, and the output to write to.
    pub fn answer_each(
        &self,
        mut answer: impl FnMut(&str, BatchLine, &mut dyn Write) -> Result<Exit>,
    ) -> Result<Exit> {
        if let Some(batch) = &self.batch {
            return self.answer_batch(batch, answer);
        }
        let out = &mut io::stdout().lock();
        let file = match (&self.file, self.typed_board()) {
            (Some(file), _) => file,
            (None, Some(typed)) if typed == STDIN => Path::new(STDIN),
            (None, Some(typed)) => return answer(&typed, BatchLine::NONE, out),
            (None, None) => bail!(
                "no board was given; give one, as in \"1 2 3/4 0 5/7 8 6\", or --file F, or \
                 --batch F"
            ),
        };
        let text = read_text(file)?;
        answer(&text, BatchLine::NONE, out).with_context(|| input_name(file))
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

    /// Answers every line of a file, even after a bad one, and returns the greatest exit code.
    fn answer_batch(
        &self,
        batch: &Path,
        mut answer: impl FnMut(&str, BatchLine, &mut dyn Write) -> Result<Exit>,
    ) -> Result<Exit> {
        let out = &mut io::stdout().lock();
        let name = input_name(batch);
        let mut greatest = None;
        for (index, text) in read_text(batch)?.lines().enumerate() {
            if is_filler(text) {
                continue;
            }
            let number = index + 1;
            let line = BatchLine(Some(number));
            let code = match answer(text, line, out) {
                Ok(code) => code,
                // A bare I/O error means that an answer could not be written. Nor could the rest.
                Err(error) if error.is::<io::Error>() => return Err(error),
                Err(error) => {
                    if self.json {
                        line.write_json(out, json!({ "error": remedies::message(&error) }))?;
                    }
                    exit::report(&error.context(format!("{name}, line {number}")))
                }
            };
            greatest = greatest.max(Some(code));
        }
        greatest.with_context(|| format!("{name}: there is no board in it; give one board a line"))
    }
}

/// Returns `argument`, or the text of standard input if `argument` is `-`.
pub fn argument_or_stdin(argument: &str) -> Result<String> {
    if argument == STDIN {
        read_text(Path::new(STDIN))
    } else {
        Ok(argument.into())
    }
}

/// Returns what a message calls the input at `path`.
fn input_name(path: &Path) -> String {
    if path == Path::new(STDIN) {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

/// Reads the text of a file, or of standard input if `path` is `-`.
fn read_text(path: &Path) -> Result<String> {
    let name = input_name(path);
    let limit = MAX_INPUT_MIB << 20;
    let mut bytes = Vec::new();
    let outcome = if path == Path::new(STDIN) {
        io::stdin().take(limit + 1).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
    };
    if let Err(error) = outcome {
        // Only the error's text is kept, so that the exit code is that of a bad argument.
        bail!("{name}: {error}; give the path of a text file that you can read");
    }
    if bytes.len() as u64 > limit {
        bail!("{name} is past the limit of {MAX_INPUT_MIB} MiB; split it");
    }
    Ok(text::decode(&bytes))
}
