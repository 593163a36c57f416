//! Reads a stream of text a line at a time, in bounded memory.

use super::{BYTE_ORDER_MARK, DOS_END_OF_FILE, Encoding};
use std::io::{self, Read};

/// The longest line that [`LineReader`] reads. A board of a million cells takes 7 MiB, or 24 MiB as
/// `numpy.savetxt` writes numbers.
pub const MAX_LINE_BYTES: usize = 32 << 20;
/// The bytes that [`LineReader`] passes over to find the end of a line that it has refused.
const MAX_SKIPPED_BYTES: usize = 256 << 20;
/// The most bytes that [`LineReader`] asks for at once.
const READ_BYTES: usize = 64 << 10;

/// Why [`LineReader`] could not give a line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LineError {
    /// The line is longer than [`MAX_LINE_BYTES`]. The next line can still be read.
    #[error(
        "the line is past the limit of {} MiB; split it into shorter ones",
        MAX_LINE_BYTES >> 20
    )]
    TooLong,
    /// The line that was too long shows no sign of ending.
    #[error("the line does not end; give a text file")]
    Endless,
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Gives the lines of a stream, decoded as by [`decode`](super::decode), each as soon as it has
/// arrived. It holds no more than one line in memory.
pub struct LineReader<R> {
    source: R,
    /// Bytes from the source. Those before `start` have been given out.
    buffer: Vec<u8>,
    start: usize,
    /// The encoding, once the first bytes have shown it.
    encoding: Option<Encoding>,
    has_ended: bool,
    /// Whether the last line ended with `\r`, so that a `\n` after it ends no further line.
    after_return: bool,
    /// Whether the start of the current line has been refused, and the rest is to be passed over.
    is_in_long_line: bool,
}

impl<R: Read> LineReader<R> {
    /// A reader at the start of `source`.
    pub fn new(source: R) -> Self {
        Self {
            source,
            buffer: Vec::new(),
            start: 0,
            encoding: None,
            has_ended: false,
            after_return: false,
            is_in_long_line: false,
        }
    }

    /// The next line without its end, or `None` after the last.
    pub fn next_line(&mut self) -> Result<Option<String>, LineError> {
        let encoding = self.encoding()?;
        let mut skipped = 0;
        while self.is_in_long_line {
            match self.next_raw_line(encoding) {
                Err(LineError::TooLong) if skipped < MAX_SKIPPED_BYTES => skipped += MAX_LINE_BYTES,
                Err(LineError::TooLong) => return Err(LineError::Endless),
                outcome => self.is_in_long_line = outcome.map(|_| false)?,
            }
        }
        let Some(bytes) = self.next_raw_line(encoding)? else {
            return Ok(None);
        };
        let mut line = encoding.decode(bytes);
        line.truncate(line.trim_end_matches(DOS_END_OF_FILE).len());
        if line.contains(BYTE_ORDER_MARK) {
            line.retain(|c| c != BYTE_ORDER_MARK);
        }
        Ok(Some(line))
    }

    /// Whether a further line has arrived already, so that asking for it will not wait.
    pub fn has_line_at_hand(&self) -> bool {
        let Some(encoding) = self.encoding else {
            return false;
        };
        let units = self.buffer[self.start..].chunks_exact(encoding.unit_bytes());
        let mut ends = units.filter_map(|unit| encoding.line_end(unit));
        let first = ends.next();
        first.is_some() && (!self.after_return || first == Some(b'\r') || ends.next().is_some())
    }

    fn encoding(&mut self) -> io::Result<Encoding> {
        while self.encoding.is_none() && self.buffer.len() < 2 && !self.has_ended {
            self.read_more()?;
        }
        let first_bytes = &self.buffer;
        Ok(*self
            .encoding
            .get_or_insert_with(|| Encoding::of(first_bytes)))
    }

    fn next_raw_line(&mut self, encoding: Encoding) -> Result<Option<&[u8]>, LineError> {
        let unit_bytes = encoding.unit_bytes();
        // The bytes of the line that are known to hold no line end.
        let mut length = 0;
        loop {
            let index = self.start + length;
            let Some(unit) = self.buffer.get(index..index + unit_bytes) else {
                if !self.has_ended {
                    self.read_more()?;
                    continue;
                }
                let start = std::mem::replace(&mut self.start, self.buffer.len());
                return Ok(Some(&self.buffer[start..]).filter(|rest| !rest.is_empty()));
            };
            let end = encoding.line_end(unit);
            let after_return = std::mem::replace(&mut self.after_return, end == Some(b'\r'));
            if end == Some(b'\n') && after_return {
                self.start += unit_bytes;
            } else if end.is_some() {
                let start = std::mem::replace(&mut self.start, index + unit_bytes);
                return Ok(Some(&self.buffer[start..index]));
            } else if length >= MAX_LINE_BYTES {
                self.start = index;
                self.is_in_long_line = true;
                return Err(LineError::TooLong);
            } else {
                length += unit_bytes;
            }
        }
    }

    /// Drops the bytes that have been given out, and waits for at least one more or for the end.
    fn read_more(&mut self) -> io::Result<()> {
        self.buffer.drain(..self.start);
        self.start = 0;
        let mut bytes = [0; READ_BYTES];
        match self.source.read(&mut bytes) {
            Ok(0) => self.has_ended = true,
            Ok(count) => self.buffer.extend_from_slice(&bytes[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::decode;

    /// A source that gives one byte at a time, as a slow pipe may.
    struct Trickle<'a>(&'a [u8]);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(&mut buffer[..1])
        }
    }

    fn all_lines(source: impl Read) -> String {
        let mut reader = LineReader::new(source);
        let mut text = String::new();
        while let Some(line) = reader.next_line().unwrap() {
            text += &format!("{line}\n");
        }
        text
    }

    #[test]
    fn lines_are_those_of_the_whole_text_however_it_arrives() {
        for line_end in ["\n", "\r\n", "\r"] {
            for mark in ["", "\u{feff}"] {
                let text = format!("{mark}café 1\n\n2 3\nlast").replace('\n', line_end);
                let mut files = vec![text.as_bytes().to_vec()];
                for unit_to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
                    files.push(text.encode_utf16().flat_map(unit_to_bytes).collect());
                }
                for file in files {
                    assert_eq!(all_lines(&file[..]), decode(&file) + "\n");
                    assert_eq!(all_lines(Trickle(&file)), decode(&file) + "\n");
                }
            }
        }
    }

    #[test]
    fn a_line_past_the_limit_is_refused_and_the_next_is_read() {
        let long_line = io::repeat(b'1').take(MAX_LINE_BYTES as u64 + 1);
        let mut reader = LineReader::new(long_line.chain(&b"\nnext\n"[..]));
        assert!(matches!(reader.next_line(), Err(LineError::TooLong)));
        assert_eq!(reader.next_line().unwrap().unwrap(), "next");
        assert!(reader.next_line().unwrap().is_none());
    }
}
