//! Cuts one line of an edge list into its fields.
//!
//! The line may come from a person (`a - b`), a spreadsheet (`New York;"Paris; Texas";1`) or
//! Python (`(0, 1),` or `0 1 {'twist': 1}`).

use super::Line;
use super::builder::plain_number;

/// The characters that may separate columns. The first of these that a line has is its delimiter.
const DELIMITERS: [char; 4] = [';', ',', '\t', '|'];

/// Words that only draw the edge between two names, as in `a -- b`.
const CONNECTORS: [&str; 3] = ["-", "--", "<->"];

const QUOTES: [char; 2] = ['"', '\''];

/// One line of an edge list.
pub(super) struct Row<'a> {
    /// The number of the line, from 1.
    pub line: usize,
    /// The line without its comment.
    pub text: &'a str,
    /// The field in each column. A spreadsheet's empty cells are kept, except at the end.
    pub fields: Vec<String>,
    /// The value of `twist` in a dictionary of attributes, such as networkx writes after an edge.
    pub twist_attribute: Option<&'a str>,
    /// Whether such a dictionary lacks its closing brace.
    pub has_unclosed_attributes: bool,
}

impl<'a> Row<'a> {
    pub fn new(line: Line<'a>) -> Self {
        let text = strip_comment(line.text).trim();
        let mut columns = strip_python_brackets(text);
        let mut twist_attribute = None;
        let mut has_unclosed_attributes = false;
        if let Some((before, attributes)) = columns.split_once('{') {
            // In a CSV file the dictionary is quoted, which leaves a quotation mark before it.
            columns = before.strip_suffix('"').unwrap_or(before);
            twist_attribute = find_twist(attributes);
            has_unclosed_attributes = !attributes.contains('}');
        }
        Self {
            line: line.number,
            text,
            fields: split_fields(columns),
            twist_attribute,
            has_unclosed_attributes,
        }
    }

    /// The fields after any empty columns on the left.
    pub fn unpadded_fields(&self) -> &[String] {
        let padding = self
            .fields
            .iter()
            .take_while(|field| field.is_empty())
            .count();
        &self.fields[padding..]
    }

    /// Whether the row begins with two numbers.
    pub fn starts_with_two_numbers(&self) -> bool {
        match self.unpadded_fields() {
            [first, second, ..] => is_number(first) && is_number(second),
            _ => false,
        }
    }
}

/// Whether `text` is a number. It must have a digit, because `NaN` and `inf` also parse.
pub(super) fn is_number(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok()
}

fn strip_comment(text: &str) -> &str {
    for (index, c) in top_level_chars(text) {
        if c == '#' || text[index..].starts_with("//") {
            return &text[..index];
        }
    }
    text
}

/// Removes the brackets from an edge that Python printed as a tuple or a list, such as `(0, 1),`.
///
/// They must enclose the whole line. In `(0, 0) (0, 1)` they belong to the names of the vertices.
fn strip_python_brackets(text: &str) -> &str {
    let item = text.trim_end_matches(',');
    if top_level_chars(item).len() == 1
        && let Some(opened) = item.strip_prefix(['(', '['])
        && let Some(inside) = opened.strip_suffix([')', ']'])
    {
        return inside;
    }
    text
}

/// The value of `twist` in the text of a dictionary, such as `'weight': 2, 'twist': 1}`.
fn find_twist(attributes: &str) -> Option<&str> {
    for attribute in attributes.split([',', '}']) {
        let Some((key, mut value)) = attribute.split_once(':') else {
            continue;
        };
        if !unquote(key).eq_ignore_ascii_case("twist") {
            continue;
        }
        // NumPy prints a number as `np.int64(1)`.
        if let Some((_, argument)) = value.split_once('(') {
            value = argument.trim_end_matches(')');
        }
        return Some(unquote(value));
    }
    None
}

fn split_fields(text: &str) -> Vec<String> {
    let columns = split_columns(text);
    let mut fields = Vec::new();
    if let [only_column] = columns[..] {
        fields = fields_of_only_column(only_column);
    } else {
        for column in columns {
            // Between delimiters a name may contain spaces. Numbers with spaces between them are
            // separate fields, though.
            let words = split_words(column, char::is_whitespace);
            if words.len() > 1 && words.iter().all(|word| is_number(word)) {
                fields.extend(words);
            } else {
                fields.push(column);
            }
        }
    }
    split_hyphenated_edge(&mut fields);
    fields
        .into_iter()
        .map(|field| plain_number(unquote(field)))
        .collect()
}

/// Splits a line at its delimiter, if it has one, and drops the empty columns at the end.
fn split_columns(text: &str) -> Vec<&str> {
    let top_level = top_level_chars(text);
    let delimiter = DELIMITERS
        .into_iter()
        .find(|&delimiter| top_level.iter().any(|&(_, c)| c == delimiter));
    let mut columns = split_top_level(text, |c| Some(c) == delimiter);
    while columns.last() == Some(&"") {
        columns.pop();
    }
    // Several tabs in a row may be there only to line the columns up.
    if delimiter == Some('\t') {
        columns.retain(|column| !column.is_empty());
    }
    columns
}

/// The fields of a line that has a single column, where spaces or commas separate them.
fn fields_of_only_column(mut column: &str) -> Vec<&str> {
    // A spreadsheet may have quoted the whole line, as in `"0,1"`. In `"a" "b"` the first and last
    // quotation marks belong to different names, and must stay.
    if !unquote(column).contains(QUOTES) {
        column = unquote(column);
    }
    let words = split_words(column, |c| c.is_whitespace() || c == ',');
    if words.len() > 1 { words } else { vec![column] }
}

/// The words of `text`, without any that only draw an edge.
fn split_words(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let mut words = split_top_level(text, is_separator);
    words.retain(|word| !word.is_empty() && !CONNECTORS.contains(word));
    words
}

/// Splits a first field such as `a-b` or `a--b` into the two ends of an edge.
///
/// A name may contain a hyphen too, so this is done only if the field is the only one, or if the
/// line is all numbers and the only other field can be a twist, as in `0-1 2`.
fn split_hyphenated_edge(fields: &mut Vec<&str>) {
    let Some(&first) = fields.first() else {
        return;
    };
    let Some((from, to)) = first.split_once("--").or(first.split_once('-')) else {
        return;
    };
    let is_edge = match fields[..] {
        [_] => true,
        [_, twist] => is_number(from) && is_number(to) && is_number(twist),
        _ => false,
    };
    if is_edge {
        fields[0] = from;
        fields.insert(1, to);
    }
}

/// Trims `text`, and removes any matching quotation marks from its ends.
fn unquote(text: &str) -> &str {
    let text = text.trim();
    for quote in QUOTES {
        if text.starts_with(quote) && text.ends_with(quote) {
            return text.trim_matches(quote).trim();
        }
    }
    text
}

/// Splits `text` at the separators that are outside quotes and brackets, and trims the parts.
fn split_top_level(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (index, c) in top_level_chars(text) {
        if is_separator(c) {
            parts.push(text[start..index].trim());
            start = index + c.len_utf8();
        }
    }
    parts.push(text[start..].trim());
    parts
}

/// The characters that are outside double quotes and brackets, with their byte offsets. An opening
/// quote or bracket counts as outside, and a closing one as inside: `a,(b,c)` gives `a`, `,`, `(`.
fn top_level_chars(text: &str) -> Vec<(usize, char)> {
    let mut top_level = Vec::new();
    let mut in_quotes = false;
    let mut open_brackets = 0usize;
    for (index, c) in text.char_indices() {
        if !in_quotes && open_brackets == 0 {
            top_level.push((index, c));
        }
        match c {
            '"' => in_quotes = !in_quotes,
            '(' | '[' | '{' if !in_quotes => open_brackets += 1,
            ')' | ']' | '}' if !in_quotes => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
    }
    top_level
}
