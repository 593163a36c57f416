//! Reads a table of counts that is a b-file or a CSV export, whoever wrote it.
//!
//! The reader accepts what editors and spreadsheets do to a file without changing its meaning, such
//! as other encodings, line ends and spacing. It refuses whatever would need a guess, because a row
//! that is skipped or misread could make two different tables agree.

use crate::formats::words::{printable, shortened};
use anyhow::{Context, Result, anyhow, bail, ensure};
use puzgraph_engine::text;
use std::io::Read;

/// The size of the largest table, which is ample for the most layers that a search can have.
const MAX_MIB: u64 = 256;
/// The most characters of a file that an error quotes.
const MAX_QUOTED_CHARS: usize = 40;

/// How the rows of a table are written.
#[derive(Clone, Copy)]
enum Layout {
    Bfile,
    Csv {
        separator: char,
        has_cumulative: bool,
    },
}

/// Returns the count at each depth from 0. There is at least one, and their sum fits in 64 bits.
/// Zeros can come only at the end, where some tables show with them that the search is over.
pub fn read(input: impl Read) -> Result<Vec<u64>> {
    let limit = MAX_MIB << 20;
    let mut bytes = Vec::new();
    input.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= limit,
        "it is past the limit of {MAX_MIB} MiB for a table of counts; give a b-file or a CSV export"
    );
    parse(&text::decode(&bytes))
}

fn parse(text: &str) -> Result<Vec<u64>> {
    let mut table = Table::default();
    for (index, line) in text.lines().enumerate() {
        table
            .add_line(line.trim())
            .with_context(|| format!("line {}", index + 1))?;
    }
    ensure!(
        !table.counts.is_empty(),
        "it holds no counts; give a b-file or a CSV export"
    );
    Ok(table.counts)
}

/// The rows that have been read so far.
#[derive(Default)]
struct Table {
    /// The first line that is not a comment settles this.
    layout: Option<Layout>,
    counts: Vec<u64>,
    total: u64,
}

impl Table {
    fn add_line(&mut self, line: &str) -> Result<()> {
        // CSV has no comments. There a `#` starts what a spreadsheet saves for a failed formula.
        let is_csv = matches!(self.layout, Some(Layout::Csv { .. }));
        if line.is_empty() || (line.starts_with('#') && !is_csv) {
            return Ok(());
        }
        if self.layout.is_none()
            && let Some(layout) = layout_of_heading(line)
        {
            self.layout = Some(layout);
            return Ok(());
        }
        match *self.layout.get_or_insert(Layout::Bfile) {
            Layout::Bfile => self.add_bfile_row(line),
            Layout::Csv {
                separator,
                has_cumulative,
            } => self.add_csv_row(line, separator, has_cumulative),
        }
    }

    fn add_bfile_row(&mut self, line: &str) -> Result<()> {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [depth, count] = fields[..] else {
            bail!(
                "{} is not a depth and a count; a b-file has two numbers a line and comments on \
                 `#` lines, and CSV starts with `depth,count`",
                quoted(line)
            );
        };
        self.add_count(depth, count)
    }

    fn add_csv_row(&mut self, line: &str, separator: char, has_cumulative: bool) -> Result<()> {
        match csv_fields(line, separator)[..] {
            [depth, count] if !has_cumulative => self.add_count(depth, count),
            [depth, count, cumulative] if has_cumulative => {
                self.add_count(depth, count)?;
                ensure!(
                    number(cumulative)? == self.total,
                    "the counts so far add up to {}, not to {cumulative}; correct the file",
                    self.total
                );
                Ok(())
            }
            _ => bail!(
                "{} does not have the columns of the heading; give one number for each",
                quoted(line)
            ),
        }
    }

    fn add_count(&mut self, depth: &str, count: &str) -> Result<()> {
        let depth = number(depth)?;
        let count = number(count)?;
        let expected = self.counts.len() as u64;
        ensure!(
            depth == expected,
            "depth {depth} stands where depth {expected} should; list each depth once, in order, \
             from 0"
        );
        ensure!(
            count > 0 || depth > 0,
            "depth 0 is empty; a table starts with the count of the solved board"
        );
        ensure!(
            count == 0 || self.counts.last() != Some(&0),
            "depth {depth} has a count although the depth before it is empty; correct the file"
        );
        let Some(total) = self.total.checked_add(count) else {
            bail!("the counts add up to more than 64 bits hold; cut the table before this line");
        };
        self.total = total;
        self.counts.push(count);
        Ok(())
    }
}

/// Recognises the heading of a CSV export, which may have lost its last column. In some countries a
/// spreadsheet saves it with semicolons.
fn layout_of_heading(line: &str) -> Option<Layout> {
    let line = line.to_ascii_lowercase();
    for separator in [',', ';'] {
        let has_cumulative = match csv_fields(&line, separator)[..] {
            ["depth", "count"] => false,
            ["depth", "count", "cumulative"] => true,
            _ => continue,
        };
        return Some(Layout::Csv {
            separator,
            has_cumulative,
        });
    }
    None
}

/// Splits a line of CSV, and takes the quotes off each field. No field that is valid here has a
/// separator or a quote inside it.
fn csv_fields(line: &str, separator: char) -> Vec<&str> {
    let mut fields = Vec::new();
    for field in line.split(separator).map(str::trim) {
        let inside_quotes = field.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        fields.push(inside_quotes.unwrap_or(field));
    }
    fields
}

fn number(field: &str) -> Result<u64> {
    ensure!(
        !field.is_empty() && field.bytes().all(|byte| byte.is_ascii_digit()),
        "{} is not a whole number; write all of its digits, and nothing else",
        quoted(field)
    );
    field.parse().map_err(|_| {
        anyhow!(
            "{} is more than 64 bits hold; cut the table before this line",
            quoted(field)
        )
    })
}

fn quoted(text: &str) -> String {
    format!("`{}`", printable(&shortened(text, MAX_QUOTED_CHARS)))
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn a_table_is_read_however_it_was_saved() {
        for text in [
            "0 1\n1 2\n2 4\n",
            "# A089473, café\n\n0 1\r\n# more\r\n 1\t2 \r\n2   4",
            "\u{feff}depth,count,cumulative\n0,1,1\n1,2,3\n2,4,7\n",
            "\"Depth\";\"Count\"\r\n\"0\";\"1\"\r\n1; 2\r\n2;4\r\n\r\n",
        ] {
            assert_eq!(read(text.as_bytes()).unwrap(), [1, 2, 4], "{text}");
            let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert_eq!(read(&utf16[..]).unwrap(), [1, 2, 4], "{text}");
        }
        assert_eq!(read(&b"0 1\n1 0\n2 0\n"[..]).unwrap(), [1, 0, 0]);
    }

    #[test]
    fn whatever_needs_a_guess_is_refused_with_its_line() {
        for (text, cause) in [
            ("# nothing\n", "no counts"),
            ("depth,count\n", "no counts"),
            ("1 1\n2 2\n", "line 1: depth 1 stands where depth 0"),
            ("0 1\n2 4\n", "line 2: depth 2 stands where depth 1"),
            ("0 1\n0 1\n", "line 2: depth 0 stands where depth 1"),
            ("0 1\n1 2 3\n", "line 2: `1 2 3` is not a depth and a count"),
            ("0 1\n1\n", "line 2: `1` is not a depth and a count"),
            ("0 1 # start\n", "line 1: `0 1 # start` is not"),
            ("0 1\n1 -2\n", "line 2: `-2` is not a whole number"),
            ("0 1\n1 +2\n", "line 2: `+2` is not a whole number"),
            ("0 1\n1 1,024\n", "line 2: `1,024` is not a whole number"),
            ("0 0\n", "line 1: depth 0 is empty"),
            ("0 1\n1 0\n2 1\n", "line 3: depth 2 has a count"),
            ("0 18446744073709551616\n", "more than 64 bits"),
            ("0 18446744073709551615\n1 1\n", "line 2: the counts add up"),
            ("depth,count\n0,1.2E+11\n", "line 2: `1.2E+11` is not"),
            ("depth,count\n0,1\n#REF!,2\n", "line 3: `#REF!` is not"),
            ("depth,count\n0,1,1\n", "line 2: `0,1,1` does not have"),
            ("depth,count,cumulative\n0,1,2\n", "add up to 1, not to 2"),
        ] {
            let message = format!("{:#}", read(text.as_bytes()).unwrap_err());
            assert!(message.contains(cause), "{text:?}: {message}");
        }
    }
}
