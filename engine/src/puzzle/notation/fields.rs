//! Cuts a line of CSV, or the inside of a JSON object, into fields.

use std::borrow::Cow;

/// A text with more fields than this is no record. It may still be a flat list of tiles.
const MAX_FIELDS: usize = 10_000;

/// Follows the quotes and brackets of a text, one character at a time.
#[derive(Clone, Copy, Default)]
pub(super) struct Nesting {
    /// Whether the text is JSON or Python, which have backslashes and single quotes.
    is_code: bool,
    open_brackets: usize,
    open_quote: Option<char>,
    after_backslash: bool,
}

impl Nesting {
    pub fn of_code() -> Self {
        Self {
            is_code: true,
            ..Self::default()
        }
    }

    pub fn step(&mut self, c: char) {
        if self.after_backslash {
            self.after_backslash = false;
        } else if let Some(quote) = self.open_quote {
            self.after_backslash = self.is_code && c == '\\';
            if c == quote {
                self.open_quote = None;
            }
        } else if c == '"' || (c == '\'' && self.is_code) {
            self.open_quote = Some(c);
        } else if "[({".contains(c) {
            self.open_brackets += 1;
        } else if "])}".contains(c) {
            self.open_brackets = self.open_brackets.saturating_sub(1);
        }
    }

    pub fn is_in_quotes(self) -> bool {
        self.open_quote.is_some()
    }

    /// Whether every quote and every bracket so far has been closed.
    pub fn is_closed(self) -> bool {
        self.open_brackets == 0 && !self.is_in_quotes()
    }
}

/// The fields of a line of a table, trimmed but with their quotes. Several spaces count as one.
pub(super) fn split_line(line: &str, delimiter: char) -> Option<Vec<&str>> {
    split(line, delimiter, Nesting::default())
}

/// The parts of a piece of JSON or Python between the delimiters that no quote or bracket encloses.
pub(super) fn split_code(text: &str, delimiter: char) -> Option<Vec<&str>> {
    split(text, delimiter, Nesting::of_code())
}

fn split(text: &str, delimiter: char, mut nesting: Nesting) -> Option<Vec<&str>> {
    let mut fields = Vec::new();
    let mut start = 0;
    for (index, c) in text.char_indices().chain([(text.len(), delimiter)]) {
        if c == delimiter && nesting.is_closed() {
            if delimiter != ' ' || start < index {
                fields.push(text[start..index].trim());
            }
            start = index + 1;
        }
        if fields.len() > MAX_FIELDS {
            return None;
        }
        nesting.step(c);
    }
    nesting.is_closed().then_some(fields)
}

/// The text of a field of a table, without the quotes of CSV.
pub(super) fn unquote_field(field: &str) -> Cow<'_, str> {
    match between(field, '"', '"') {
        Some(inner) => inner.replace("\"\"", "\"").into(),
        None => field.into(),
    }
}

/// The text of a string of JSON or Python. Any other value stays as it is written.
pub(super) fn unquote_value(value: &str) -> Cow<'_, str> {
    if value.starts_with('"')
        && let Ok(text) = serde_json::from_str::<String>(value)
    {
        return text.into();
    }
    between(value, '\'', '\'').unwrap_or(value).into()
}

/// The rest of a text that begins with `first` and ends with `last`.
pub(super) fn between(text: &str, first: char, last: char) -> Option<&str> {
    text.trim().strip_prefix(first)?.strip_suffix(last)
}
