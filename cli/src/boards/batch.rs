//! Answers the boards of a batch, each as soon as its line has arrived.

use super::input::{Answerer, BatchLine};
use super::problem::ProblemReader;
use super::source::{Line, Source};
use crate::exit::{self, Exit};
use crate::formats::words::printable;
use crate::remedies;
use anyhow::{Context, Result};
use puzgraph_engine::notation::{BatchItem, BatchReader, Note, Reading};
use puzgraph_engine::text::LineError;
use serde_json::json;
use std::collections::HashSet;
use std::io;
use std::mem::{Discriminant, discriminant};
use std::path::Path;

/// Answers every line of a file, even after a bad one, and returns the greatest exit code.
///
/// Once the reader of the answers has gone, the rest of a file is still judged, so that the exit
/// code stays the same. A stream may never end, so only the lines that have arrived count.
pub fn answer_batch(
    path: &Path,
    reader: &ProblemReader,
    answerer: Answerer,
    json: bool,
) -> Result<Exit> {
    let mut source = Source::open(path)?;
    let mut lines = BatchReader::new(reader.board_reader());
    let mut batch = Batch {
        name: source.name.clone(),
        reader,
        answerer,
        json,
        greatest: None,
        noted: HashSet::new(),
    };
    loop {
        if batch.answerer.is_pipe_closed() && source.may_wait() {
            break;
        }
        let line = source.next_line()?;
        let number = source.line_number;
        match line {
            Line::Text(text) => {
                lines.read_line(number, &text, &mut |number, item| batch.take(number, item))?;
            }
            Line::TooLong => batch.refuse(number, None, LineError::TooLong.into())?,
            Line::End => {
                lines.finish(&mut |number, item| batch.take(number, item))?;
                break;
            }
        }
    }
    let name = &source.name;
    let greatest = batch.greatest;
    greatest.with_context(|| format!("{name}: there is no board in it; give one board a line"))
}

/// A batch that is being answered.
struct Batch<'a, 'b> {
    name: String,
    reader: &'a ProblemReader,
    answerer: Answerer<'b>,
    json: bool,
    /// The greatest exit code of any line so far.
    greatest: Option<Exit>,
    /// The kinds of note that have been printed.
    noted: HashSet<Discriminant<Note>>,
}

impl Batch<'_, '_> {
    fn take(&mut self, number: usize, item: BatchItem) -> Result<()> {
        match item {
            BatchItem::Board(reading) => self.answer(number, reading),
            BatchItem::Bad { label, cause } => self.refuse(number, label, cause.into()),
            BatchItem::Skipped(note) => {
                exit::note(format_args!("note: {}, line {number}: {note}", self.name));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn answer(&mut self, number: usize, reading: Reading) -> Result<()> {
        for note in &reading.notes {
            if self.noted.insert(discriminant(note)) {
                exit::note(format_args!(
                    "note: {}, line {number}: {note} (later lines may be read likewise)",
                    self.name
                ));
            }
        }
        let label = reading.label.clone();
        let problem = self.reader.problem(reading);
        match problem.and_then(|problem| self.answerer.answer(&problem, BatchLine::at(number))) {
            Ok(code) => {
                self.greatest = self.greatest.max(Some(code));
                Ok(())
            }
            // A bare I/O error means that an answer could not be written. Nor could the rest.
            Err(error) if error.is::<io::Error>() => Err(error),
            Err(error) => self.refuse(number, label, error),
        }
    }

    fn refuse(&mut self, number: usize, label: Option<String>, error: anyhow::Error) -> Result<()> {
        let mut place = format!("{}, line {number}", self.name);
        let mut object = json!({ "line": number, "error": remedies::message(&error) });
        if let Some(label) = label {
            place += &format!(": label {}", printable(&label));
            object["label"] = label.into();
        }
        if self.json {
            self.answerer.write_line(&object)?;
        }
        let code = exit::report(&error.context(place));
        self.greatest = self.greatest.max(Some(code));
        Ok(())
    }
}
