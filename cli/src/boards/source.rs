//! Reads the text of boards and moves from a file or from standard input, in bounded memory.

use crate::puzzle_args::check_stdin_is_unused;
use anyhow::{Result, anyhow, bail};
use puzgraph_engine::text::{LineError, LineReader};
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;

/// The file name that stands for standard input.
pub const STDIN: &str = "-";
/// The most text that is held for one board. A board of a million cells takes 7 MiB.
const MAX_TEXT_MIB: usize = 64;

/// A file or standard input, which is read a line at a time.
pub struct Source {
    /// What a message calls it.
    pub name: String,
    /// The number of the last line that was read, from 1.
    pub line_number: usize,
    lines: LineReader<File>,
    /// Whether it is a regular file, and so is sure to end.
    is_file: bool,
}

/// What [`Source::next_line`] found.
pub enum Line {
    Text(String),
    /// A line that is past the limit. The next one can still be read.
    TooLong,
    End,
}

impl Source {
    /// Opens a file, or standard input if `path` is `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let (name, opened) = if path == Path::new(STDIN) {
            check_stdin_is_unused()?;
            let stdin = io::stdin().as_fd().try_clone_to_owned();
            ("standard input".into(), stdin.map(File::from))
        } else {
            (path.display().to_string(), File::open(path))
        };
        let file = opened.map_err(|error| unreadable(&name, &error))?;
        Ok(Self {
            name,
            line_number: 0,
            is_file: file.metadata().is_ok_and(|metadata| metadata.is_file()),
            lines: LineReader::new(file),
        })
    }

    pub fn next_line(&mut self) -> Result<Line> {
        let line = match self.lines.next_line() {
            Ok(Some(text)) => Line::Text(text),
            Ok(None) => return Ok(Line::End),
            Err(LineError::TooLong) => Line::TooLong,
            Err(LineError::Io(error)) => return Err(unreadable(&self.name, &error)),
            Err(error) => bail!("{}, line {}: {error}", self.name, self.line_number),
        };
        self.line_number += 1;
        Ok(line)
    }

    /// Whether asking for another line could mean waiting for another program.
    pub fn may_wait(&self) -> bool {
        !self.is_file && !self.lines.has_line_at_hand()
    }

    /// Reads all the text, but for the comments that have no number in them.
    pub fn read_all(&mut self) -> Result<String> {
        let mut text = String::new();
        loop {
            match self.next_line()? {
                Line::Text(line) if is_remark(&line) => {}
                Line::Text(line) => text.push_str(&line),
                Line::TooLong => {
                    let error = LineError::TooLong;
                    bail!("{}, line {}: {error}", self.name, self.line_number)
                }
                Line::End => break,
            }
            text.push('\n');
            if text.len() > MAX_TEXT_MIB << 20 {
                bail!(
                    "{} is past the limit of {MAX_TEXT_MIB} MiB for one board; give a list of \
                     boards to --batch",
                    self.name
                );
            }
        }
        text.shrink_to_fit();
        Ok(text)
    }
}

fn is_remark(line: &str) -> bool {
    line.starts_with("# ")
        && line.contains(char::is_alphabetic)
        && !line.contains(|c: char| c.is_numeric())
}

/// Only the error's text is kept, so that the exit code is that of a bad argument.
fn unreadable(name: &str, error: &io::Error) -> anyhow::Error {
    anyhow!("{name}: {error}; give the path of a text file that you can read")
}

/// Returns `argument`, or the text of standard input if `argument` is `-`.
pub fn argument_or_stdin(argument: &str) -> Result<String> {
    if argument == STDIN {
        Source::open(Path::new(STDIN))?.read_all()
    } else {
        Ok(argument.into())
    }
}
