//! Cuts one line of an edge list, adjacency list or matrix into its fields.
//!
//! The line may come from a person (`a - b`), a spreadsheet (`New York;"Paris; Texas";1`) or
//! Python (`(0, 1),` or `0 1 {'twist': 1}`).

use super::Line;
use std::borrow::Cow;

/// The characters that may separate columns. The first of these that a line has is its delimiter.
pub(super) const DELIMITERS: [char; 4] = [';', ',', '\t', '|'];

/// Words that only draw the edge between two names, as in `a -- b`. Each comes before any other
/// that is a part of it.
pub(super) const CONNECTORS: [&str; 6] = ["<->", "--", "-", "\u{2194}", "\u{2013}", "\u{2014}"];

pub(super) const UNICODE_MINUS: char = '\u{2212}';

const QUOTES: [char; 2] = ['"', '\''];

/// One line of fields, or one inner list of a printed list of lists.
pub(super) struct Row<'a> {
    /// The number of the line, from 1.
    pub line: usize,
    /// The line without its comment and the white space at its ends.
    pub text: &'a str,
    /// The whole line.
    pub untrimmed: &'a str,
    /// The field in each column. A spreadsheet's empty cells are kept, except at the end.
    pub fields: Vec<&'a str>,
    /// What follows the opening brace of a dictionary of attributes, such as networkx writes.
    pub attributes: Option<&'a str>,
    /// Whether the first two fields were cut from one, such as `a-b`.
    pub was_hyphenated: bool,
}

impl<'a> Row<'a> {
    pub fn new(line: Line<'a>) -> Self {
        let text = strip_comment(line.text).trim();
        let mut columns = strip_python_brackets(text);
        let mut attributes = None;
        if let Some((before, after)) = columns.split_once('{') {
            // In a CSV file the dictionary is quoted, which leaves a quotation mark before it.
            columns = before.strip_suffix('"').unwrap_or(before);
            attributes = Some(after);
        }
        Self {
            untrimmed: line.untrimmed,
            attributes,
            ..Self::of_fields(line.number, text, split_fields(columns))
        }
    }

    /// A row whose fields are already known.
    pub fn of_fields(line: usize, text: &'a str, fields: Vec<&'a str>) -> Self {
        Self {
            line,
            text,
            untrimmed: text,
            fields,
            attributes: None,
            was_hyphenated: false,
        }
    }

    /// The number of empty columns on the left.
    pub fn padding(&self) -> usize {
        self.fields
            .iter()
            .take_while(|field| field.is_empty())
            .count()
    }

    /// The fields after any empty columns on the left.
    pub fn unpadded_fields(&self) -> &[&'a str] {
        &self.fields[self.padding()..]
    }

    /// The vertices that the row names if it is an edge: its first two fields.
    pub fn ends(&self) -> impl Iterator<Item = Cow<'a, str>> {
        self.unpadded_fields()
            .iter()
            .take(2)
            .map(|field| plain_number(field))
    }

    /// The fields as whole numbers, if they all are.
    pub fn whole_numbers(&self) -> Option<Vec<usize>> {
        self.unpadded_fields()
            .iter()
            .map(|field| field.parse().ok())
            .collect()
    }

    /// The text between the tabs of the line, with its empty cells. `fields` leaves those out,
    /// because several tabs in a row may be there only to line the columns up.
    pub fn cells_between_tabs(&self) -> Vec<&'a str> {
        strip_comment(self.untrimmed)
            .split('\t')
            .map(unquote)
            .collect()
    }

    /// Whether the row begins with two numbers.
    pub fn starts_with_two_numbers(&self) -> bool {
        match self.unpadded_fields() {
            [first, second, ..] => is_number(first) && is_number(second),
            _ => false,
        }
    }

    /// Whether the row has two names, and at most a twist or a weight after them.
    pub fn has_form_of_edge(&self) -> bool {
        match self.unpadded_fields() {
            [_, _] => true,
            [_, to, third] => !to.is_empty() && (is_weight(third) || is_nothing(third)),
            _ => false,
        }
    }

    /// Splits a first field such as `a-b` or `a--b` into the two ends of an edge.
    ///
    /// A name may contain a hyphen too, so this is done only if the field is the only one, or if
    /// the line is all numbers and the only other field can be a twist, as in `0-1 2`.
    pub fn split_hyphenated_edge(&mut self) {
        let Some(&first) = self.fields.first() else {
            return;
        };
        let Some((from, to)) = CONNECTORS.iter().find_map(|mark| first.split_once(mark)) else {
            return;
        };
        let is_edge = match self.fields[..] {
            [_] => !from.is_empty() && !to.is_empty(),
            [_, twist] => is_number(from) && is_number(to) && is_number(twist),
            _ => false,
        };
        if is_edge {
            self.fields[0] = unquote(from);
            self.fields.insert(1, unquote(to));
            self.was_hyphenated = true;
        }
    }

    /// The value of `twist` among the attributes.
    pub fn twist_attribute(&self) -> Option<&'a str> {
        find_twist(self.attributes?)
    }

    /// Whether the attributes are anything but one whole dictionary at the end of the line.
    pub fn has_broken_attributes(&self) -> bool {
        let Some(attributes) = self.attributes else {
            return false;
        };
        let Some(end) = closing_brace(attributes) else {
            return true;
        };
        let inside = attributes[..end].trim();
        let is_dictionary = inside.is_empty() || inside.contains([':', '=']);
        !is_dictionary || attributes[end..].contains(char::is_alphanumeric)
    }
}

/// Whether `text` is a number. It must have a digit, because `NaN` and `inf` also parse.
pub(super) fn is_number(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok()
}

/// Whether `text` is a number as any program or spreadsheet may write it, or R's missing number.
pub(super) fn is_weight(text: &str) -> bool {
    let number = text.replace(UNICODE_MINUS, "-").replacen(',', ".", 1);
    number.parse::<f64>().is_ok() || text == "NA"
}

/// Whether `text` is a number with a decimal point, a decimal comma or a negative exponent.
pub(super) fn is_decimal(text: &str) -> bool {
    is_weight(text) && (text.contains(['.', ',']) || text.to_ascii_lowercase().contains("e-"))
}

/// Whether `text` is what Python, Sage or JSON writes for a value that is absent.
pub(super) fn is_nothing(text: &str) -> bool {
    text == "None" || text == "null"
}

/// Turns a whole number that a spreadsheet or data frame wrote as `3.0` or `3E+00` back into `3`.
/// Any other text is returned as it is.
pub(super) fn plain_number(text: &str) -> Cow<'_, str> {
    if text.contains(['.', '+'])
        && let Ok(number) = text.parse::<f64>()
        && number.fract() == 0.0
    {
        // Adding zero turns -0 into 0.
        return Cow::Owned((number + 0.0).to_string());
    }
    Cow::Borrowed(text)
}

/// The offset of the brace that closes a dictionary, in the text after its opening brace.
fn closing_brace(text: &str) -> Option<usize> {
    let mut open_quote = None;
    let mut open_braces = 1;
    for (index, c) in text.char_indices() {
        match c {
            _ if open_quote == Some(c) => open_quote = None,
            _ if open_quote.is_some() => {}
            '"' | '\'' => open_quote = Some(c),
            '{' => open_braces += 1,
            '}' if open_braces == 1 => return Some(index),
            '}' => open_braces -= 1,
            _ => {}
        }
    }
    // An escaped quotation mark can hide the brace from the loop.
    open_quote.and(text.rfind('}'))
}

pub(super) fn strip_comment(text: &str) -> &str {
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
    if top_level_chars(item).count() == 1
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
        let Some((key, mut value)) = attribute.split_once([':', '=']) else {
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

fn split_fields(text: &str) -> Vec<&str> {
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
    fields.iter().map(|field| unquote(field)).collect()
}

/// Splits a line at its delimiter, if it has one, and drops the empty columns at the end.
fn split_columns(text: &str) -> Vec<&str> {
    let delimiter = DELIMITERS
        .into_iter()
        .find(|&delimiter| top_level_chars(text).any(|(_, c)| c == delimiter));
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
pub(super) fn split_words(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let mut words = split_top_level(text, is_separator);
    words.retain(|word| !word.is_empty() && !CONNECTORS.contains(word));
    words
}

/// Trims `text`, and removes any matching quotation marks from its ends.
pub(super) fn unquote(text: &str) -> &str {
    let text = text.trim();
    for quote in QUOTES {
        if text.starts_with(quote) && text.ends_with(quote) {
            return text.trim_matches(quote).trim();
        }
    }
    text
}

/// Splits `text` at the separators that are outside quotes and brackets, and trims the parts.
pub(super) fn split_top_level(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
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
pub(super) fn top_level_chars(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut in_quotes = false;
    let mut open_brackets = 0usize;
    text.char_indices().filter(move |&(_, c)| {
        let is_outside = !in_quotes && open_brackets == 0;
        match c {
            '"' => in_quotes = !in_quotes,
            '(' | '[' | '{' if !in_quotes => open_brackets += 1,
            ')' | ']' | '}' if !in_quotes => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
        is_outside
    })
}
