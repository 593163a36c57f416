//! Parses the nested values that Python, Sage, Mathematica and GAP print, and JSON.
//!
//! One grammar covers them all, since they differ only in their brackets and marks:
//!
//! ```text
//! value = term | term MARK term           0: [1]    1 <-> 2    dtype=int
//! term  = WORD | STRING | list | WORD list          Graph[{1 <-> 2}]
//! list  = values between ( ), [ ] or { }, divided by commas or, as NumPy prints them, by spaces
//! ```
//!
//! Unlike a JSON parser, it keeps the line of each value and any key that comes twice. `printed`
//! and `node_link` give the values their meaning.

use super::fields::{is_nothing, plain_number};
use super::{GraphTextError, MAX_NESTING, Result, line_error, quoted};

/// The most values of a text. The largest graph has about 20,000 with a few attributes an edge.
const MAX_VALUES: usize = 200_000;

/// What joins the two sides of a pair.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Colon,
    Equals,
    Undirected,
    Directed,
}

/// The spellings of the marks. Mathematica has characters of its own, and long names for them.
const MARKS: [(&str, Mark); 12] = [
    (":", Mark::Colon),
    ("=", Mark::Equals),
    ("<->", Mark::Undirected),
    ("--", Mark::Undirected),
    ("\u{2194}", Mark::Undirected),
    ("\u{f3d4}", Mark::Undirected),
    ("\\[UndirectedEdge]", Mark::Undirected),
    ("\\[TwoWayRule]", Mark::Undirected),
    ("->", Mark::Directed),
    ("\u{2192}", Mark::Directed),
    ("\u{f3d5}", Mark::Directed),
    ("\\[DirectedEdge]", Mark::Directed),
];

pub(super) struct Value<'a> {
    /// The line on which the value begins.
    pub line: usize,
    /// The value as it is written.
    pub text: &'a str,
    pub kind: Kind<'a>,
}

pub(super) enum Kind<'a> {
    /// A number or a bare name.
    Word,
    String(String),
    /// A list, tuple, set or dictionary.
    List(Vec<Value<'a>>),
    /// A name with its arguments.
    Call(&'a str, Vec<Value<'a>>),
    Pair(Box<Value<'a>>, Mark, Box<Value<'a>>),
}

impl<'a> Value<'a> {
    /// The items of a list, tuple, set or dictionary.
    pub fn items(&self) -> Option<&[Value<'a>]> {
        match &self.kind {
            Kind::List(items) => Some(items),
            _ => None,
        }
    }

    /// The keys and values of a dictionary.
    pub fn entries(&self) -> Option<Vec<(&Value<'a>, &Value<'a>)>> {
        if !self.text.starts_with('{') {
            return None;
        }
        let mut entries = Vec::new();
        for item in self.items()? {
            let Kind::Pair(key, Mark::Colon, value) = &item.kind else {
                return None;
            };
            entries.push((&**key, &**value));
        }
        Some(entries)
    }

    /// The value that a dictionary has for any of `keys`, in any case. Two such are an error.
    pub fn get(&self, keys: &[&str]) -> Result<Option<&Value<'a>>> {
        let mut found = None;
        for (key, value) in self.entries().unwrap_or_default() {
            let name = key.scalar().unwrap_or_default();
            if keys.iter().any(|wanted| name.eq_ignore_ascii_case(wanted)) {
                if found.is_some() {
                    return Err(key.error("repeats an earlier key; keep one of them"));
                }
                found = Some(value);
            }
        }
        Ok(found)
    }

    /// The text of a word or string, even in a wrapper such as NumPy's `np.int64(1)`.
    pub fn scalar(&self) -> Option<&str> {
        match &self.kind {
            Kind::Word => Some(self.text),
            Kind::String(contents) => Some(contents),
            Kind::Call(name, arguments) if name.starts_with("np.") && arguments.len() == 1 => {
                arguments[0].scalar()
            }
            _ => None,
        }
    }

    pub fn is_nothing(&self) -> bool {
        is_nothing(self.text)
    }

    /// The name of the vertex that the value stands for. JSON writes a tuple as a list, so both are
    /// named as Python prints a tuple: `(0, 1)`.
    pub fn vertex_name(&self) -> Result<String> {
        match (&self.kind, self.scalar()) {
            (Kind::String(name), _) => Ok(name.clone()),
            (_, Some(word)) if !self.is_nothing() => Ok(plain_number(word).into_owned()),
            (Kind::List(items), _) if !items.is_empty() => {
                let names: Result<Vec<String>> = items.iter().map(Self::vertex_name).collect();
                Ok(format!("({})", names?.join(", ")))
            }
            _ => Err(self.error("is not a vertex; name it by a number, a string or a tuple")),
        }
    }

    /// The error that quotes the value, and goes on with `predicate`.
    pub fn error(&self, predicate: &str) -> GraphTextError {
        line_error(self.line, format!("{} {predicate}", quoted(self.text)))
    }
}

/// Reads values one after another.
pub(super) struct Parser<'a> {
    rest: &'a str,
    /// The line on which `rest` begins.
    line: usize,
    values: usize,
}

impl<'a> Parser<'a> {
    /// `text` begins on `line`.
    pub fn new(text: &'a str, line: usize) -> Self {
        Self {
            rest: text,
            line,
            values: 0,
        }
    }

    /// Reads all the values of the text. Commas and semicolons between them are optional.
    pub fn all_values(mut self) -> Result<Vec<Value<'a>>> {
        let mut values = Vec::new();
        loop {
            self.skip_space();
            if self.rest.is_empty() {
                return Ok(values);
            }
            if !self.skip(",") && !self.skip(";") {
                values.push(self.value(0)?);
            }
        }
    }

    fn value(&mut self, nesting: usize) -> Result<Value<'a>> {
        let start = self.rest;
        let left = self.term(nesting)?;
        self.skip_space();
        let Some((spelling, mark)) = mark_at_start(self.rest) else {
            return Ok(left);
        };
        self.take(spelling.len());
        self.skip_space();
        let right = self.term(nesting)?;
        Ok(Value {
            line: left.line,
            text: &start[..start.len() - self.rest.len()],
            kind: Kind::Pair(Box::new(left), mark, Box::new(right)),
        })
    }

    fn term(&mut self, nesting: usize) -> Result<Value<'a>> {
        let start = self.rest;
        let line = self.line;
        self.values += 1;
        if self.values > MAX_VALUES {
            let problem =
                format!("the text is past the limit of {MAX_VALUES} values; give only the edges");
            return Err(line_error(line, problem));
        }
        let kind = if self.rest.starts_with(['(', '[', '{']) {
            Kind::List(self.list(nesting + 1)?)
        } else if self.rest.starts_with(['"', '\'']) {
            Kind::String(self.string()?)
        } else {
            let word = self.word()?;
            if word.starts_with(char::is_alphabetic) && self.rest.starts_with(['(', '[']) {
                Kind::Call(word, self.list(nesting + 1)?)
            } else {
                Kind::Word
            }
        };
        let text = &start[..start.len() - self.rest.len()];
        Ok(Value { line, text, kind })
    }

    /// Reads from an opening bracket to its closing one.
    fn list(&mut self, nesting: usize) -> Result<Vec<Value<'a>>> {
        let opening_line = self.line;
        if nesting > MAX_NESTING {
            let problem =
                format!("brackets nest more than {MAX_NESTING} deep; give a list of edges");
            return Err(line_error(opening_line, problem));
        }
        let opening = self.take(1);
        let closing = match opening {
            "(" => ")",
            "[" => "]",
            _ => "}",
        };
        let mut items: Vec<Value> = Vec::new();
        let mut commas = 0;
        loop {
            self.skip_space();
            if self.skip(closing) {
                items.shrink_to_fit();
                return Ok(items);
            }
            if self.rest.is_empty() {
                let problem = format!("`{opening}` is never closed; check that the file is whole");
                return Err(line_error(opening_line, problem));
            }
            let item = self.value(nesting)?;
            if commas != 0 && commas != items.len() {
                return Err(item.error("is in a list that lacks a comma; add it"));
            }
            items.push(item);
            self.skip_space();
            if self.skip(",") {
                commas += 1;
            }
        }
    }

    /// Reads a string. Python's escapes are close enough to JSON's to be decoded as those.
    fn string(&mut self) -> Result<String> {
        let mut characters = self.rest.char_indices();
        let quote = characters.next().map(|(_, quote)| quote);
        let mut json = String::from('"');
        while let Some((index, c)) = characters.next() {
            match c {
                '\n' => break,
                _ if Some(c) == quote => {
                    json.push('"');
                    let written = self.take(index + 1);
                    // A string with other escapes is kept as it is written.
                    return Ok(serde_json::from_str(&json)
                        .unwrap_or_else(|_| written[1..index].to_owned()));
                }
                '"' => json.push_str("\\\""),
                '\\' => match characters.next() {
                    Some((_, '\'')) => json.push('\''),
                    Some((_, escaped)) => json.extend(['\\', escaped]),
                    None => break,
                },
                _ => json.push(c),
            }
        }
        let problem = format!("{} is never closed; close it", self.rest_of_line());
        Err(line_error(self.line, problem))
    }

    fn word(&mut self) -> Result<&'a str> {
        let mut length = 0;
        for c in self.rest.chars() {
            let fits = c.is_ascii_alphanumeric()
                || "_.+-".contains(c)
                || !(c.is_ascii() || c.is_whitespace());
            if !fits || mark_at_start(&self.rest[length..]).is_some() {
                break;
            }
            length += c.len_utf8();
        }
        let problem = match &self.rest[..length] {
            "" if self.rest.is_empty() => {
                "the text ends too early; check that the file is whole".to_owned()
            }
            "" => format!(
                "{} is not valid here; check the brackets and commas",
                self.rest_of_line()
            ),
            "..." | "\u{2026}" => {
                "`...` stands for entries that were left out; print them all, as `tolist()` does"
                    .to_owned()
            }
            _ => return Ok(self.take(length)),
        };
        Err(line_error(self.line, problem))
    }

    fn rest_of_line(&self) -> String {
        quoted(self.rest.lines().next().unwrap_or_default())
    }

    /// Moves past white space and comments.
    fn skip_space(&mut self) {
        loop {
            let space = self.take(self.rest.len() - self.rest.trim_start().len());
            let starts_line = space.contains('\n');
            if self.rest.starts_with('#')
                || self.rest.starts_with("//")
                || (starts_line && self.rest.starts_with('%'))
            {
                self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else {
                return;
            }
        }
    }

    /// Moves past `symbol` if it comes next, and says whether it did.
    fn skip(&mut self, symbol: &str) -> bool {
        let found = self.rest.starts_with(symbol);
        if found {
            self.take(symbol.len());
        }
        found
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.line += taken.matches('\n').count();
        taken
    }
}

fn mark_at_start(text: &str) -> Option<(&'static str, Mark)> {
    MARKS
        .into_iter()
        .find(|(spelling, _)| text.starts_with(spelling))
}
