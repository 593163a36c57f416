//! Cuts text in Graphviz's DOT language into tokens, and skips its comments.

use super::{GraphTextError, Result, line_error, quoted};

#[derive(Clone, Debug, PartialEq)]
enum Token<'a> {
    /// A name, a number or a keyword.
    Word(&'a str),
    /// The contents of a `"string"` or of `<html>`. Unlike a word, this is never a keyword.
    Quoted(String),
    /// `--`, `->` or a single character of punctuation.
    Symbol(&'a str),
    /// The end of the text.
    End,
}

/// A position in the text. The token there is called the current token.
pub(super) struct Tokens<'a> {
    current: Token<'a>,
    /// The line of the current token. At the end of the text, it is the line of the last token.
    line: usize,
    /// The text from the next token on.
    rest: &'a str,
    /// The line on which `rest` begins.
    rest_line: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let mut tokens = Self {
            current: Token::End,
            line: 1,
            rest: text,
            rest_line: 1,
        };
        tokens.skip_space_and_comments()?;
        tokens.advance()?;
        Ok(tokens)
    }

    /// The line of the current token, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    pub fn is_at_end(&self) -> bool {
        self.current == Token::End
    }

    pub fn is_at_symbol(&self, symbol: &str) -> bool {
        self.current == Token::Symbol(symbol)
    }

    /// Whether `symbol` comes after the current token, with at most space and comments between.
    pub fn is_followed_by(&self, symbol: &str) -> bool {
        self.rest.starts_with(symbol)
    }

    /// The current token if it is a word that Graphviz would cut in two, such as `1a`.
    pub fn badly_delimited_number(&self) -> Option<&'a str> {
        let Token::Word(word) = self.current else {
            return None;
        };
        let starts_as_number = word.starts_with(|c: char| c.is_ascii_digit());
        (starts_as_number && word.contains(char::is_alphabetic)).then_some(word)
    }

    /// Moves past the current token if it is `symbol`, and says whether it was.
    pub fn skip_symbol(&mut self, symbol: &str) -> Result<bool> {
        let found = self.is_at_symbol(symbol);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    /// Moves past the current token if it is `keyword`, in any case, and says whether it was.
    pub fn skip_keyword(&mut self, keyword: &str) -> Result<bool> {
        let found = matches!(self.current, Token::Word(word) if word.eq_ignore_ascii_case(keyword));
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    /// Moves past the current token, which must be `symbol`.
    pub fn expect_symbol(&mut self, symbol: &str) -> Result<()> {
        if !self.skip_symbol(symbol)? {
            return Err(self.unexpected(&quoted(symbol)));
        }
        Ok(())
    }

    /// Moves past the current token, which must be a name, and returns the name.
    pub fn expect_name(&mut self) -> Result<String> {
        let name = match &self.current {
            Token::Word(name) => name.to_string(),
            Token::Quoted(name) => name.clone(),
            _ => return Err(self.unexpected("a name")),
        };
        self.advance()?;
        Ok(name)
    }

    /// Makes the next token the current one.
    fn advance(&mut self) -> Result<()> {
        let Some(first) = self.rest.chars().next() else {
            self.current = Token::End;
            return Ok(());
        };
        self.line = self.rest_line;
        self.current = if first == '"' || first == '<' {
            Token::Quoted(self.take_joined_strings()?)
        } else if self.rest.starts_with("--") || self.rest.starts_with("->") {
            Token::Symbol(self.take(2))
        } else if first == '-' || is_word_character(first) {
            // A word may begin with a minus sign, since it may be a negative number.
            let after_word = self.rest[first.len_utf8()..].trim_start_matches(is_word_character);
            Token::Word(self.take(self.rest.len() - after_word.len()))
        } else {
            Token::Symbol(self.take(first.len_utf8()))
        };
        self.skip_space_and_comments()
    }

    /// Removes a string from the rest of the text, with any others that `+` joins to it.
    fn take_joined_strings(&mut self) -> Result<String> {
        let mut joined = String::new();
        loop {
            let length = quoted_length(self.rest).ok_or_else(|| self.unclosed())?;
            let with_quotes = self.take(length);
            let contents = &with_quotes[1..length - 1];
            if with_quotes.starts_with('<') {
                joined.push_str(contents);
            } else {
                joined.push_str(&unescape(contents));
            }
            self.skip_space_and_comments()?;
            if !self.rest.starts_with('+') {
                return Ok(joined);
            }
            let plus_line = self.rest_line;
            self.take(1);
            self.skip_space_and_comments()?;
            if !self.rest.starts_with(['"', '<']) {
                let problem = "`+` joins only quoted strings; quote what follows it";
                return Err(line_error(plus_line, problem));
            }
        }
    }

    fn skip_space_and_comments(&mut self) -> Result<()> {
        loop {
            let space = self.rest.len() - self.rest.trim_start().len();
            self.take(space);
            if self.rest.starts_with('#') || self.rest.starts_with("//") {
                let line_end = self.rest.find('\n').unwrap_or(self.rest.len());
                self.take(line_end);
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                let Some((_, after_comment)) = comment.split_once("*/") else {
                    return Err(self.unclosed());
                };
                self.take(self.rest.len() - after_comment.len());
            } else {
                return Ok(());
            }
        }
    }

    /// Removes `length` bytes from the start of the rest of the text, and returns them.
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.rest_line += taken.matches('\n').count();
        taken
    }

    /// The error for finding the current token where `wanted` should be.
    fn unexpected(&self, wanted: &str) -> GraphTextError {
        let found = match &self.current {
            Token::End => {
                let problem =
                    "the graph ends before its closing brace; check that the file is whole";
                return line_error(self.line, problem);
            }
            Token::Word(found) | Token::Symbol(found) => quoted(found),
            Token::Quoted(found) => quoted(found),
        };
        let problem = format!("{found} is not valid DOT here; write {wanted}");
        line_error(self.line, problem)
    }

    /// The error for a string or comment that begins the rest of the text and never ends.
    fn unclosed(&self) -> GraphTextError {
        let problem = format!("{} is never closed; close it", quoted(self.rest));
        line_error(self.rest_line, problem)
    }
}

/// As in Graphviz, characters outside ASCII count as letters. That includes combining accents.
fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '.' || !(c.is_ascii() || c.is_whitespace())
}

/// The value of a string. A backslash escapes a quotation mark or joins two lines. Any other
/// backslash stays, even a doubled one.
fn unescape(contents: &str) -> String {
    let mut parts = Vec::new();
    for part in contents.split(r"\\") {
        parts.push(
            part.replace("\\\"", "\"")
                .replace("\\\r\n", "")
                .replace("\\\n", ""),
        );
    }
    parts.join(r"\\")
}

/// The length in bytes of the `"string"` or `<html>` with which `text` begins, or `None` if it is
/// never closed.
fn quoted_length(text: &str) -> Option<usize> {
    if text.starts_with('<') {
        html_length(text)
    } else {
        string_length(text)
    }
}

/// A string ends at the first quotation mark that no backslash escapes.
fn string_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(1) {
        if escaped {
            escaped = false;
        } else if byte == b'\\' {
            escaped = true;
        } else if byte == b'"' {
            return Some(index + 1);
        }
    }
    None
}

/// HTML ends at the angle bracket that matches its first.
fn html_length(text: &str) -> Option<usize> {
    let mut open_brackets = 0usize;
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'<' => open_brackets += 1,
            b'>' => open_brackets -= 1,
            _ => {}
        }
        if open_brackets == 0 {
            return Some(index + 1);
        }
    }
    None
}
