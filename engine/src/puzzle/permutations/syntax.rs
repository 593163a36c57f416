//! Splits a text of generators into numbers, words and brackets, without giving them a meaning.
//!
//! What stands between two values matters here: `(1,2)(3,4)` is one generator, and `(1,2),(3,4)` is
//! two. So each value records the [`Gap`] before it.

use crate::error::{Error, Result};
use crate::text::excerpt;

/// No program prints generators in more brackets than this.
const MAX_NESTING: usize = 12;
const OPENING: [char; 3] = ['(', '[', '{'];
const CLOSING: [char; 3] = [')', ']', '}'];
const QUOTES: [char; 2] = ['\'', '"'];
/// The prompts of GAP, Sage and Python, which a pasted session may have.
const PROMPTS: [&str; 3] = ["gap>", "sage:", ">>>"];

#[derive(Clone)]
pub(super) struct Value<'a> {
    /// The value as it is written.
    pub text: &'a str,
    pub line: usize,
    /// The number of blank characters at the start of that line.
    pub indent: usize,
    pub gap: Gap,
    /// The name before a `=`, `:=` or `:`, if there is one.
    pub label: Option<&'a str>,
    pub kind: Kind<'a>,
}

/// What stands between a value and the one before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Gap {
    pub space: bool,
    pub new_line: bool,
    pub comma: bool,
    pub semicolon: bool,
}

#[derive(Clone)]
pub(super) enum Kind<'a> {
    /// A whole number from 0. One that is too large for the type is the largest that it has.
    Number(usize),
    Word,
    /// What stands between quotes.
    Text(&'a str),
    /// The opening bracket, and the values up to the closing one.
    List(char, Vec<Value<'a>>),
    /// A name without its module, and its arguments.
    Call(&'a str, Vec<Value<'a>>),
}

impl Value<'_> {
    pub fn number(&self) -> Option<usize> {
        match self.kind {
            Kind::Number(number) => Some(number),
            _ => None,
        }
    }
}

/// The numbers that `values` are, if all of them are numbers.
pub(super) fn numbers(values: &[Value]) -> Option<Vec<usize>> {
    values.iter().map(Value::number).collect()
}

/// Writes some of a user's text for a message: on one line, short, and between backticks.
pub(super) fn quoted(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    format!("`{}`", excerpt(&words.join(" ")))
}

/// Parses `text`, which begins on the given line.
pub(super) fn parse(text: &str, line: usize) -> Result<Vec<Value<'_>>> {
    let mut parser = Parser {
        rest: text,
        line,
        indent: indent_of(text),
    };
    let values = parser.values(0)?;
    match parser.rest.chars().next() {
        Some(bracket) => Err(parser.error(&format!("`{bracket}` closes no bracket; remove it"))),
        None => Ok(values),
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

struct Parser<'a> {
    rest: &'a str,
    line: usize,
    indent: usize,
}

impl<'a> Parser<'a> {
    fn error(&self, cause: &str) -> Error {
        Error::Unsupported(format!("line {}: {cause}", self.line))
    }

    /// Parses values up to a closing bracket or the end of the text.
    fn values(&mut self, nesting: usize) -> Result<Vec<Value<'a>>> {
        let mut values = Vec::new();
        loop {
            let gap = self.skip_gap();
            if self.rest.is_empty() || self.rest.starts_with(CLOSING) {
                return Ok(values);
            }
            let mut value = self.value(nesting)?;
            let name = match value.kind {
                Kind::Word => Some(value.text),
                Kind::Text(text) => Some(text),
                _ => None,
            };
            if name.is_some() && self.skip_label_mark() {
                self.skip_gap();
                if self.rest.is_empty() || self.rest.starts_with(CLOSING) {
                    let name = quoted(value.text);
                    return Err(self.error(&format!("{name} has no value; give it a generator")));
                }
                value = self.value(nesting)?;
                value.label = name;
            }
            values.push(Value { gap, ..value });
        }
    }

    /// Skips separators, comments and prompts.
    fn skip_gap(&mut self) -> Gap {
        let mut gap = Gap::default();
        while let Some(next) = self.rest.chars().next() {
            let mut skipped = next.len_utf8();
            if let Some(prompt) = PROMPTS.iter().find(|&it| self.rest.starts_with(it)) {
                skipped = prompt.len();
            } else if self.rest.starts_with(['#', '%']) || self.rest.starts_with("//") {
                skipped = self.rest.find('\n').unwrap_or(self.rest.len());
            } else if next == '\n' {
                gap.new_line = true;
                self.line += 1;
                self.indent = indent_of(&self.rest[1..]);
            } else if next == ',' {
                gap.comma = true;
            } else if next == ';' {
                gap.semicolon = true;
            } else if next.is_whitespace() {
                gap.space = true;
            } else {
                break;
            }
            self.rest = &self.rest[skipped..];
        }
        gap
    }

    /// Skips the mark that makes a label of the name before it, and says whether there was one.
    fn skip_label_mark(&mut self) -> bool {
        let rest = self.rest.trim_start_matches([' ', '\t']);
        let after = [":=", "=", ":"].iter().find_map(|it| rest.strip_prefix(it));
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    /// Parses one value. The text must not be at its end, a gap or a closing bracket.
    fn value(&mut self, nesting: usize) -> Result<Value<'a>> {
        let (start, line, indent) = (self.rest, self.line, self.indent);
        let kind = if start.starts_with(OPENING) {
            let (bracket, values) = self.list(nesting)?;
            Kind::List(bracket, values)
        } else if start.starts_with(QUOTES) {
            self.text()?
        } else {
            self.word_or_call(nesting)?
        };
        Ok(Value {
            text: &start[..start.len() - self.rest.len()],
            line,
            indent,
            gap: Gap::default(),
            label: None,
            kind,
        })
    }

    fn list(&mut self, nesting: usize) -> Result<(char, Vec<Value<'a>>)> {
        if nesting == MAX_NESTING {
            return Err(self.error("the brackets are nested too deeply; give a list of generators"));
        }
        let (start, line) = (self.rest, self.line);
        let pair = OPENING.iter().position(|&it| start.starts_with(it));
        let pair = pair.expect("the caller has seen the bracket");
        self.rest = &start[1..];
        let values = self.values(nesting + 1)?;
        let Some(rest) = self.rest.strip_prefix(CLOSING[pair]) else {
            return Err(Error::Unsupported(format!(
                "line {line}: the first bracket of {} is not closed; add a `{}`",
                quoted(start),
                CLOSING[pair]
            )));
        };
        self.rest = rest;
        Ok((OPENING[pair], values))
    }

    fn text(&mut self) -> Result<Kind<'a>> {
        let (quote, rest) = self.rest.split_at(1);
        match rest.split_once(quote) {
            Some((text, rest)) if !text.contains('\n') => {
                self.rest = rest;
                Ok(Kind::Text(text))
            }
            _ => Err(self.error("a quote is not closed on its line; close or remove it")),
        }
    }

    fn word_or_call(&mut self, nesting: usize) -> Result<Kind<'a>> {
        let ends_word = |&(index, c): &(usize, char)| {
            index > 0 && (c.is_whitespace() || "()[]{},;:=#%'\"".contains(c))
        };
        let end = self.rest.char_indices().find(ends_word);
        let (word, rest) = self.rest.split_at(end.map_or(self.rest.len(), |it| it.0));
        self.rest = rest;
        if let Some(number) = whole_number(word) {
            return Ok(Kind::Number(number));
        }
        if !word.starts_with(char::is_alphabetic) || !rest.starts_with(OPENING) {
            return Ok(Kind::Word);
        }
        let name = word.rsplit('.').next().unwrap_or(word);
        let (_, arguments) = self.list(nesting)?;
        // NumPy prints the numbers of a plain list as `np.int64(3)`.
        if name.trim_start_matches('u').starts_with("int")
            && let Some(&[number]) = numbers(&arguments).as_deref()
        {
            return Ok(Kind::Number(number));
        }
        Ok(Kind::Call(name, arguments))
    }
}

/// Reads a whole number, which NumPy may have written as `2.` or `2.000e+00`.
fn whole_number(word: &str) -> Option<usize> {
    if !word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let number: f64 = word.parse().ok()?;
    (number.fract() == 0.0).then_some(number as usize)
}
