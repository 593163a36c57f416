//! Graphviz's DOT language. Of all its attributes only an edge's `twist` matters here.

use super::{DIRECTED, Draft, GraphTextError, Result, fault, quoted};
use std::collections::BTreeSet;

/// Bounds the recursion over subgraphs.
const MAX_NESTING: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    /// Unlike a word, this is never a keyword.
    Quoted(&'a str),
    Mark(&'a str),
    End,
}

/// The rest of the text, and its next token.
struct Reader<'a> {
    rest: &'a str,
    token: Token<'a>,
    line: usize,
    /// The line on which `rest` begins.
    rest_line: usize,
}

pub(super) fn recognises(text: &str) -> bool {
    Reader::new(text)
        .and_then(|mut reader| reader.opening())
        .is_ok_and(|directed| directed.is_some())
}

pub(super) fn read(text: &str, draft: &mut Draft) -> Result<()> {
    let mut reader = Reader::new(text)?;
    let line = reader.line;
    if reader.opening()? == Some(true) {
        return Err(fault(
            line,
            format!("{DIRECTED}; write `graph` for `digraph` and `--` for `->`"),
        ));
    }
    reader.body(draft, None, 0)?;
    match reader.token {
        Token::End => Ok(()),
        _ => Err(fault(
            reader.line,
            "more follows the graph's closing brace; give one graph a file",
        )),
    }
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Result<Self> {
        let mut reader = Self {
            rest: text,
            token: Token::End,
            line: 1,
            rest_line: 1,
        };
        reader.advance()?;
        Ok(reader)
    }

    /// Reads up to the first brace of what is DOT, and says whether its graph is directed.
    fn opening(&mut self) -> Result<Option<bool>> {
        self.keyword("strict")?;
        let directed = self.keyword("digraph")?;
        if !directed && !self.keyword("graph")? {
            return Ok(None);
        }
        if self.token != Token::Mark("{") {
            self.name()?;
        }
        Ok((self.token == Token::Mark("{")).then_some(directed))
    }

    /// Reads statements in braces, whose edges have `twist` unless they say otherwise. Returns the vertices named.
    fn body(
        &mut self,
        draft: &mut Draft,
        mut twist: Option<&'a str>,
        nesting: usize,
    ) -> Result<BTreeSet<usize>> {
        if nesting > MAX_NESTING {
            return Err(fault(
                self.line,
                format!("subgraphs nest more than {MAX_NESTING} deep; flatten them"),
            ));
        }
        self.expect("{")?;
        let mut named = BTreeSet::new();
        while !self.mark("}")? {
            if self.keyword("edge")? {
                twist = self.attributes()?.or(twist);
            } else if self.keyword("node")? || self.keyword("graph")? {
                self.attributes()?;
            } else if self.mark(";")? || self.mark(",")? {
                continue;
            } else if self.rest.trim_start().starts_with('=') {
                self.attribute()?;
            } else {
                named.extend(self.path(draft, twist, nesting)?);
            }
        }
        Ok(named)
    }

    /// Reads `a -- b -- {c d} [twist=1]`, or one vertex or subgraph alone. Returns the vertices named.
    fn path(
        &mut self,
        draft: &mut Draft,
        twist: Option<&'a str>,
        nesting: usize,
    ) -> Result<BTreeSet<usize>> {
        let mut stops = vec![(self.line, self.stop(draft, twist, nesting)?)];
        while self.mark("--")? {
            stops.push((self.line, self.stop(draft, twist, nesting)?));
        }
        if self.token == Token::Mark("->") {
            return Err(fault(self.line, format!("{DIRECTED}; write `--` for `->`")));
        }
        let twist = self.attributes()?.or(twist);
        for ((_, tails), (line, heads)) in stops.iter().zip(&stops[1..]) {
            for &tail in tails {
                heads
                    .iter()
                    .try_for_each(|&head| draft.edge(*line, tail, head, twist))?;
            }
        }
        Ok(stops
            .into_iter()
            .flat_map(|(_, vertices)| vertices)
            .collect())
    }

    fn stop(
        &mut self,
        draft: &mut Draft,
        twist: Option<&'a str>,
        nesting: usize,
    ) -> Result<BTreeSet<usize>> {
        let subgraph = self.keyword("subgraph")?;
        if subgraph && self.token != Token::Mark("{") {
            self.name()?;
        }
        if subgraph || self.token == Token::Mark("{") {
            return self.body(draft, twist, nesting + 1);
        }
        let mut vertices = BTreeSet::new();
        loop {
            vertices.insert(draft.vertex(self.line, self.name()?)?);
            // Ports only say where to draw.
            while self.mark(":")? {
                self.name()?;
            }
            let line = self.line;
            if !self.mark(",")? || self.token == Token::Mark("}") {
                return Ok(vertices);
            }
            // Graphviz takes `a -- b, c -- d` for `a -- {b c} -- d`, which is rarely what its author meant.
            if self.rest.trim_start().starts_with("--") {
                return Err(fault(
                    line,
                    "a comma before an edge is ambiguous; end each edge with `;`, or use braces",
                ));
            }
        }
    }

    /// Reads any lists of attributes, and returns the twist among them.
    fn attributes(&mut self) -> Result<Option<&'a str>> {
        let mut twist = None;
        while self.mark("[")? {
            while !self.mark("]")? {
                if !self.mark(",")? && !self.mark(";")? {
                    twist = self.attribute()?.or(twist);
                }
            }
        }
        Ok(twist)
    }

    /// Reads `key = value`, and returns the value if it is a twist.
    fn attribute(&mut self) -> Result<Option<&'a str>> {
        let key = self.name()?;
        self.expect("=")?;
        let value = self.name()?;
        Ok(key.eq_ignore_ascii_case("twist").then_some(value))
    }

    fn name(&mut self) -> Result<&'a str> {
        let (Token::Word(name) | Token::Quoted(name)) = self.token else {
            return Err(self.unexpected("a name"));
        };
        self.advance()?;
        Ok(name)
    }

    fn expect(&mut self, mark: &str) -> Result<()> {
        if self.mark(mark)? {
            Ok(())
        } else {
            Err(self.unexpected(&quoted(mark)))
        }
    }

    fn unexpected(&self, wanted: &str) -> GraphTextError {
        match self.token {
            Token::End => fault(
                self.line,
                "the graph ends before its closing brace; check that the file is whole",
            ),
            Token::Word(found) | Token::Quoted(found) | Token::Mark(found) => fault(
                self.line,
                format!("{} is not valid DOT here; write {wanted}", quoted(found)),
            ),
        }
    }

    fn mark(&mut self, mark: &str) -> Result<bool> {
        self.skip_if(self.token == Token::Mark(mark))
    }

    fn keyword(&mut self, keyword: &str) -> Result<bool> {
        self.skip_if(matches!(self.token, Token::Word(word) if word.eq_ignore_ascii_case(keyword)))
    }

    fn skip_if(&mut self, found: bool) -> Result<bool> {
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn advance(&mut self) -> Result<()> {
        self.skip_comments()?;
        let Some(first) = self.rest.chars().next() else {
            self.token = Token::End;
            return Ok(());
        };
        self.line = self.rest_line;
        let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
        self.token = match first {
            '"' | '<' => {
                let length = quoted_length(self.rest).ok_or_else(|| self.unclosed())?;
                Token::Quoted(&self.take(length)[1..length - 1])
            }
            '-' if self.rest[1..].starts_with(['-', '>']) => Token::Mark(self.take(2)),
            _ if first == '-' || in_word(first) => {
                let end = self.rest.char_indices().skip(1).find(|&(_, c)| !in_word(c));
                Token::Word(self.take(end.map_or(self.rest.len(), |(at, _)| at)))
            }
            _ => Token::Mark(self.take(first.len_utf8())),
        };
        Ok(())
    }

    fn skip_comments(&mut self) -> Result<()> {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            let length = match self.rest.as_bytes() {
                [b'#', ..] | [b'/', b'/', ..] => self.rest.find('\n').unwrap_or(self.rest.len()),
                [b'/', b'*', ..] => self.rest[2..].find("*/").ok_or_else(|| self.unclosed())? + 4,
                _ => return Ok(()),
            };
            self.take(length);
        }
    }

    fn unclosed(&self) -> GraphTextError {
        fault(
            self.rest_line,
            format!("{} is never closed; close it", quoted(self.rest)),
        )
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.rest_line += taken.matches('\n').count();
        taken
    }
}

/// The length of the `"string"` or `<html>` with which `text` begins.
fn quoted_length(text: &str) -> Option<usize> {
    let html = text.starts_with('<');
    let (mut open, mut escaped) = (1, false);
    let mut closes = |byte: u8| {
        match byte {
            b'<' if html => open += 1,
            b'>' if html => open -= 1,
            b'"' if !html && !escaped => open -= 1,
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
        open == 0
    };
    text.bytes().skip(1).position(&mut closes).map(|at| at + 2)
}
