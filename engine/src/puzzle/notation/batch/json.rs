//! Cuts JSON into the values that hold one board each, a line at a time. The values may stand one
//! after another or in one list, and each may take any number of lines.

use crate::puzzle::notation::fields::Nesting;
use crate::text::MAX_LINE_BYTES;

/// One value, with the number of the line on which it begins.
pub(super) struct Value {
    pub line: usize,
    /// The text, unless it is longer than a line may be.
    pub text: Option<String>,
}

#[derive(Default)]
pub(super) struct Splitter {
    /// The line on which the list began, while it is open.
    list_line: Option<usize>,
    /// The value that has begun and not yet ended.
    value: Option<Value>,
    nesting: Nesting,
}

/// Whether `line` begins an object, a list of objects, or a list that is spread over lines.
pub(super) fn opens(line: &str) -> bool {
    let line = line.trim();
    let item = line.strip_prefix('[').unwrap_or(line).trim_start();
    let Some(members) = item.strip_prefix('{') else {
        return line == "[";
    };
    let members = members.trim_start();
    members.is_empty() || (members.starts_with(['"', '\'']) && members.contains(':'))
}

impl Splitter {
    /// Whether the next line carries on what an earlier one began.
    pub fn is_open(&self) -> bool {
        self.list_line.is_some() || self.value.is_some()
    }

    /// Whether the current value began as the records of JSON Lines do.
    pub fn is_in_one_line_record(&self) -> bool {
        let text = self.value.as_ref().and_then(|value| value.text.as_deref());
        let first_line = text.and_then(|text| text.lines().next());
        self.list_line.is_none()
            && first_line.is_some_and(|line| line.starts_with("{\"") && !line.ends_with('['))
    }

    /// The line of a list that has begun and not ended.
    pub fn unclosed_list(&self) -> Option<usize> {
        self.list_line
    }

    /// Ends the current value, whether or not it is whole.
    pub fn take_value(&mut self) -> Option<Value> {
        self.value.take()
    }

    /// Reads from the start of `rest`, which is what remains of the line with this `number`, up to
    /// the end of the next value. The result is `None` once the line is used up.
    pub fn next_value(&mut self, number: usize, rest: &mut &str) -> Option<Value> {
        while let Some(c) = rest.chars().next() {
            if c == '#' && !self.nesting.is_in_quotes() {
                *rest = "";
                break;
            }
            if c == ']' && self.value.is_some() && self.nesting.is_closed() {
                return self.take_value();
            }
            *rest = &rest[c.len_utf8()..];
            if self.value.is_none() && !self.begins_value(number, c) {
                continue;
            }
            self.push(c);
            self.nesting.step(c);
            if self.nesting.is_closed() && "])}\"'".contains(c) {
                return self.take_value();
            }
        }

        // A value goes on only if its first line is broken off where a printer would break it.
        // Otherwise one damaged line would swallow those after it.
        let value = self.value.as_ref()?;
        let text = value.text.as_deref().unwrap_or(",").trim_end();
        let is_cut_short = value.line == number && !text.ends_with([',', '[', '{', '(']);
        if self.nesting.is_closed() || self.nesting.is_in_quotes() || is_cut_short {
            return self.take_value();
        }
        self.push('\n');
        None
    }

    /// Takes in a character between two values, and returns whether it is the first of the next.
    fn begins_value(&mut self, number: usize, c: char) -> bool {
        self.nesting = Nesting::of_code();
        match c {
            '[' if self.list_line.is_none() => self.list_line = Some(number),
            ']' => self.list_line = None,
            _ if c == ',' || c.is_whitespace() => {}
            _ => {
                self.value = Some(Value {
                    line: number,
                    text: Some(String::new()),
                });
            }
        }
        self.value.is_some()
    }

    fn push(&mut self, c: char) {
        if let Some(value) = &mut self.value
            && let Some(text) = &mut value.text
        {
            text.push(c);
            if text.len() > MAX_LINE_BYTES {
                value.text = None;
            }
        }
    }
}

/// The values of a list whose whole text is at hand, and which begins on the line `first_line`.
pub(super) fn items(list: &str, first_line: usize) -> impl Iterator<Item = Value> {
    let mut splitter = Splitter::default();
    let mut lines = list.lines();
    let mut rest = lines.next().unwrap_or_default();
    let mut number = first_line;
    std::iter::from_fn(move || {
        loop {
            if let Some(value) = splitter.next_value(number, &mut rest) {
                return Some(value);
            }
            let Some(line) = lines.next() else {
                return splitter.take_value();
            };
            rest = line;
            number += 1;
        }
    })
}
