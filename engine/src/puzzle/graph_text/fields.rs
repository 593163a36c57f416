//! One line of an edge list, cut into its fields.

use super::draft::plain_number;

/// What a line says.
pub(super) struct Row<'a> {
    pub line: usize,
    pub text: &'a str,
    /// By column. A spreadsheet's empty cells keep their places, except at the end.
    pub fields: Vec<String>,
    /// The value of `twist` in a dictionary of attributes, as networkx writes them.
    pub twist: Option<&'a str>,
    /// Whether a dictionary of attributes was left open.
    pub unclosed: bool,
}

impl<'a> Row<'a> {
    pub fn new(line: usize, text: &'a str) -> Self {
        let comment = unenclosed(text).find(|&(at, c)| c == '#' || text[at..].starts_with("//"));
        let text = text[..comment.map_or(text.len(), |(at, _)| at)].trim();
        // Python prints an edge as a tuple or a list.
        let inner = text
            .trim_end_matches(',')
            .strip_prefix(['(', '['])
            .and_then(|rest| rest.strip_suffix([')', ']']));
        let whole = unenclosed(text.trim_end_matches(',')).count() == 1;
        let content = inner.filter(|_| whole).unwrap_or(text);
        let (ends, attributes) = content
            .split_once('{')
            .map_or((content, None), |(ends, rest)| (ends, Some(rest)));
        let ends = ends
            .strip_suffix('"')
            .filter(|_| attributes.is_some())
            .unwrap_or(ends);
        let unclosed = attributes.is_some_and(|attributes| !attributes.contains('}'));
        Self {
            line,
            text,
            fields: fields(ends),
            twist: attributes.and_then(twist),
            unclosed,
        }
    }

    /// The fields after any empty columns on the left.
    pub fn filled(&self) -> &[String] {
        &self.fields[self
            .fields
            .iter()
            .take_while(|field| field.is_empty())
            .count()..]
    }

    /// Whether the row begins with two numbers.
    pub fn is_numeric(&self) -> bool {
        self.filled()
            .first_chunk::<2>()
            .is_some_and(|ends| ends.iter().all(|end| is_number(end)))
    }
}

pub(super) fn is_number(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok()
}

fn twist(attributes: &str) -> Option<&str> {
    let mut pairs = attributes
        .split([',', '}'])
        .filter_map(|pair| pair.split_once(':'));
    let (_, value) = pairs.find(|(key, _)| unquote(key).eq_ignore_ascii_case("twist"))?;
    // NumPy prints its numbers as `np.int64(1)`.
    Some(unquote(
        value
            .split_once('(')
            .map_or(value, |(_, number)| number.trim_end_matches(')')),
    ))
}

fn fields(text: &str) -> Vec<String> {
    let delimiter = [';', ',', '\t', '|']
        .into_iter()
        .find(|&mark| unenclosed(text).any(|(_, c)| c == mark));
    let mut cells = split(text, |c| Some(c) == delimiter);
    while cells.last().is_some_and(|cell| cell.is_empty()) {
        cells.pop();
    }
    // Tabs may only align the columns.
    cells.retain(|cell| delimiter != Some('\t') || !cell.is_empty());
    // Between delimiters a name may hold spaces, but a number may not.
    let alone = cells.len() == 1;
    let mut fields = Vec::new();
    for cell in cells {
        let cell = if alone && !unquote(cell).contains(['"', '\'']) {
            unquote(cell)
        } else {
            cell
        };
        let mut words = split(cell, |c| c.is_whitespace() || alone && c == ',');
        words.retain(|word| !["", "-", "--", "<->"].contains(word));
        if words.len() > 1 && (alone || words.iter().all(|word| is_number(word))) {
            fields.extend(words);
        } else {
            fields.push(cell);
        }
    }
    // `a-b` and `a--b`, perhaps with a twist after a space.
    if let Some((from, to)) = fields
        .first()
        .and_then(|first| first.split_once("--").or(first.split_once('-')))
        && (fields.len() == 1
            || is_number(from) && is_number(to) && fields.len() == 2 && is_number(fields[1]))
    {
        fields.splice(..1, [from, to]);
    }
    fields
        .into_iter()
        .map(|field| plain_number(unquote(field)))
        .collect()
}

fn unquote(text: &str) -> &str {
    let text = text.trim();
    let quote = ['"', '\'']
        .into_iter()
        .find(|&quote| text.starts_with(quote) && text.ends_with(quote));
    quote.map_or(text, |quote| text.trim_matches(quote).trim())
}

fn split(text: &str, is_delimiter: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, delimiter) in unenclosed(text).filter(|&(_, c)| is_delimiter(c)) {
        pieces.push(text[start..at].trim());
        start = at + delimiter.len_utf8();
    }
    pieces.push(text[start..].trim());
    pieces
}

/// The characters outside double quotes and brackets, and the first of each stretch inside.
fn unenclosed(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut quoted, mut depth) = (false, 0usize);
    text.char_indices().filter(move |&(_, c)| {
        let outside = !quoted && depth == 0;
        match c {
            '"' => quoted = !quoted,
            '(' | '[' | '{' if !quoted => depth += 1,
            ')' | ']' | '}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        outside
    })
}
