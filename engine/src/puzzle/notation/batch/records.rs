//! Reads the JSON of a batch: records, lists of boards, and objects that enclose such a list.

use super::{BatchItem, BatchReader, Outcome, Receiver, json, read_record};
use crate::puzzle::notation::error::NotationError;
use crate::puzzle::notation::fields::unquote_value;
use crate::puzzle::notation::note::Note;
use crate::puzzle::notation::record::{Field, Record, Role, list};
use crate::puzzle::notation::rows::offset_in;

impl BatchReader<'_> {
    /// Reads a line that begins a piece of JSON or carries one on.
    pub(super) fn read_json_line<E>(
        &mut self,
        number: usize,
        line: &str,
        receive: Receiver<E>,
    ) -> Result<(), E> {
        // Where each record has one line, a record that is cut short ends at the next.
        if line.starts_with("{\"")
            && self.json.is_in_one_line_record()
            && let Some(value) = self.json.take_value()
        {
            self.pass_on(value.line, Err(NotationError::Unclosed.into()), receive)?;
        }
        let mut rest = line;
        while let Some(value) = self.json.next_value(number, &mut rest) {
            let record = value.text.as_deref().and_then(Record::of_object);
            if let (Some(text), Some(record)) = (&value.text, &record)
                && let Some(index) = self.field_with_boards(record)
            {
                self.read_enclosed_list(text, value.line, record, index, receive)?;
            } else {
                let outcome = self.read_value(value.text.as_deref(), record, &[]);
                self.pass_on(value.line, outcome, receive)?;
            }
        }
        Ok(())
    }

    /// Whether `text` is a list that begins with a record or with two boards. One board is not
    /// enough, since the first row of a 4x4 board may pass for a 2x2 one.
    pub(super) fn is_list_of_boards(&self, text: &str) -> bool {
        if !text.trim_start().starts_with('[') {
            return false;
        }
        let mut boards = 0;
        for item in json::items(text, 0).take(2) {
            let item = item.text.unwrap_or_default();
            if self.reader.cells_in(&unquote_value(&item)).is_none() {
                break;
            }
            boards += if item.starts_with('{') { 2 } else { 1 };
        }
        boards >= 2
    }

    /// The field with the list of a record such as `{"goal": ..., "puzzles": [...]}`.
    fn field_with_boards(&self, record: &Record) -> Option<usize> {
        let mut candidates = record.fields.iter().enumerate();
        let has_own_board = record.fields.iter().any(|field| field.role == Role::Board);
        let (index, _) = candidates.find(|(_, field)| {
            let may_hold_list = field.role == Role::Board || !has_own_board;
            may_hold_list && self.is_list_of_boards(&field.text)
        })?;
        // A record with a board of its own may list the boards of its solution too.
        record.read(self.reader).is_err().then_some(index)
    }

    /// Reads the list in one field of a record. The record's goal and size hold for every board.
    fn read_enclosed_list<E>(
        &mut self,
        text: &str,
        line: usize,
        record: &Record,
        index: usize,
        receive: Receiver<E>,
    ) -> Result<(), E> {
        let mut shared = record.fields.clone();
        let boards = shared.remove(index).text;
        let is_shared = |field: &Field| {
            use Role::{Columns, Goal, PerhapsGoal, Rows, Size};
            matches!(field.role, Goal | PerhapsGoal | Rows | Columns | Size)
        };
        let (shared, unread): (Vec<_>, Vec<_>) = shared.into_iter().partition(is_shared);
        if !unread.is_empty() {
            let fields = list(unread.iter().map(|field| &*field.name));
            receive(line, BatchItem::Skipped(Note::UnreadFields { fields }))?;
        }
        let above = text.get(..offset_in(text, &boards)).unwrap_or_default();
        self.read_list(
            &boards,
            line + above.matches('\n').count(),
            &shared,
            receive,
        )
    }

    /// Reads each item of a list, together with the fields that all of them share.
    pub(super) fn read_list<E>(
        &mut self,
        list: &str,
        first_line: usize,
        shared: &[Field],
        receive: Receiver<E>,
    ) -> Result<(), E> {
        for item in json::items(list, first_line) {
            let text = item.text.as_deref();
            let outcome = self.read_value(text, text.and_then(Record::of_object), shared);
            self.pass_on(item.line, outcome, receive)?;
        }
        Ok(())
    }

    /// Reads one JSON value, which is `record` if it is an object, and otherwise a bare board.
    fn read_value(&self, text: Option<&str>, record: Option<Record>, shared: &[Field]) -> Outcome {
        let text = text.ok_or(NotationError::RecordTooLong)?;
        if record.is_none() && json::opens(text) {
            return Err(NotationError::Unclosed.into());
        }
        let mut fields = match record {
            Some(record) => record.fields,
            None => vec![Field {
                name: "board".into(),
                role: Role::Board,
                text: unquote_value(text),
            }],
        };
        fields.extend_from_slice(shared);
        match read_record(self.reader, &Record { fields }) {
            // An object whose keys say nothing may still hold the rows of a board.
            Err(fault) if matches!(fault.cause, NotationError::NoBoardField { .. }) => {
                self.reader.read(text).or(Err(fault))
            }
            outcome => outcome,
        }
    }
}
