//! Where boards come from, and the loop that answers each.

use crate::exit::{self, Exit};
use crate::remedies;
use anyhow::{Context, Result, anyhow, bail};
use puzgraph_engine::notation::is_filler;
use puzgraph_engine::text;
use serde_json::json;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// The largest input. A board of a million cells takes 7 MiB.
const MAX_INPUT_MIB: u64 = 256;

/// One board, or a batch.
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

/// A board's line in its batch, if it is in one.
#[derive(Clone, Copy)]
pub struct Place(pub Option<usize>);

impl Place {
    /// Writes a JSON answer on one line.
    pub fn write_json(self, out: &mut dyn Write, mut object: serde_json::Value) -> io::Result<()> {
        if let Some(line) = self.0 {
            object["line"] = line.into();
        }
        writeln!(out, "{object}")
    }

    /// What starts an answer in words.
    pub fn prefix(self) -> String {
        self.0
            .map_or(String::new(), |line| format!("line {line}: "))
    }
}

impl BoardArgs {
    /// Calls `answer` with the text of each board. A batch goes on past a bad line, and ends with its highest code.
    pub fn for_each(
        &self,
        mut answer: impl FnMut(&str, Place, &mut dyn Write) -> Result<Exit>,
    ) -> Result<Exit> {
        let out = &mut io::stdout().lock();
        let Some(batch) = &self.batch else {
            let typed = self
                .board
                .iter()
                .chain(&self.rest)
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(" ");
            return match self
                .file
                .as_deref()
                .or((typed == "-").then_some(Path::new("-")))
            {
                Some(file) => {
                    answer(&read_text(file)?, Place(None), out).with_context(|| name(file))
                }
                None if self.board.is_some() => answer(&typed, Place(None), out),
                None => bail!(
                    "no board was given; give one, as in \"1 2 3/4 0 5/7 8 6\", or --file F, or --batch F"
                ),
            };
        };
        let text = read_text(batch)?;
        let mut highest = None;
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !is_filler(line)) {
            let place = Place(Some(number));
            let code = match answer(line, place, out) {
                Ok(code) => code,
                // Only the answers are written with bare I/O errors, and nobody would see any more of them.
                Err(error) if error.is::<io::Error>() => return Err(error),
                Err(error) => {
                    if self.json {
                        place.write_json(out, json!({ "error": remedies::message(&error) }))?;
                    }
                    exit::report(&error.context(format!("{}, line {number}", name(batch))))
                }
            };
            highest = highest.max(Some(code));
        }
        highest.ok_or_else(|| {
            anyhow!(
                "{}: there is no board in it; give one board a line",
                name(batch)
            )
        })
    }
}

fn name(path: &Path) -> String {
    if path == Path::new("-") {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

/// The text of a file, or of standard input for `-`.
pub fn read_text(path: &Path) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), MAX_INPUT_MIB << 20);
    let read = match path == Path::new("-") {
        true => io::stdin().take(limit + 1).read_to_end(&mut bytes),
        false => File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)),
    };
    // The cause goes in as text: a file that cannot be read is a bad argument, not a failure of I/O.
    read.map_err(|error| {
        anyhow!(
            "{}: {error}; give the path of a text file that you can read",
            name(path)
        )
    })?;
    if bytes.len() as u64 > limit {
        bail!(
            "{} is past the limit of {MAX_INPUT_MIB} MiB; split it",
            name(path)
        );
    }
    Ok(text::decode(&bytes))
}
