//! Text from users: decoding the files that editors and spreadsheets save, whole or a line at a
//! time, and quoting such text in messages.

mod lines;

pub use lines::{LineError, LineReader, MAX_LINE_BYTES};

/// The character that may begin a Unicode file to show its encoding.
const BYTE_ORDER_MARK: char = '\u{feff}';
/// The character with which DOS programs end a file.
const DOS_END_OF_FILE: char = '\x1a';

/// What a spreadsheet saves in a cell whose formula failed. A reader must refuse these. They begin
/// like comments, and taking one for a comment would silently drop the rest of its row.
pub(crate) const SPREADSHEET_ERRORS: [&str; 9] = [
    "#N/A", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#DIV/0!", "#NULL!", "#SPILL!", "#CALC!",
];

/// Decodes a file's bytes, and turns every kind of line end into `\n`.
///
/// UTF-16 is recognised by its byte-order mark, or by the zero bytes of its ASCII characters.
/// Anything else is read as UTF-8 if it is valid, and as Latin-1 if not. Byte-order marks are
/// dropped, even in the middle, where joining two files leaves one. So is the end-of-file mark of
/// DOS.
///
/// ```
/// assert_eq!(puzgraph_engine::text::decode(b"\xff\xfe1\0\r\0\n\x002\0"), "1\n2");
/// ```
pub fn decode(bytes: &[u8]) -> String {
    Encoding::of(bytes)
        .decode(bytes)
        .trim_end_matches(DOS_END_OF_FILE)
        .replace(BYTE_ORDER_MARK, "")
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Utf8OrLatin1,
    Utf16LittleEndian,
    Utf16BigEndian,
}

impl Encoding {
    /// Works out the encoding of a file that begins with `bytes`.
    fn of(bytes: &[u8]) -> Self {
        if bytes.starts_with(b"\xff\xfe") {
            Self::Utf16LittleEndian
        } else if bytes.starts_with(b"\xfe\xff") {
            Self::Utf16BigEndian
        } else if every_other_byte_is_mostly_zero(bytes, 1) {
            Self::Utf16LittleEndian
        } else if every_other_byte_is_mostly_zero(bytes, 0) {
            Self::Utf16BigEndian
        } else {
            Self::Utf8OrLatin1
        }
    }

    fn decode(self, bytes: &[u8]) -> String {
        match self {
            Self::Utf16LittleEndian => decode_utf16(bytes, u16::from_le_bytes),
            Self::Utf16BigEndian => decode_utf16(bytes, u16::from_be_bytes),
            Self::Utf8OrLatin1 => match std::str::from_utf8(bytes) {
                Ok(text) => text.to_owned(),
                Err(_) => decode_latin1(bytes),
            },
        }
    }

    /// The bytes that an ASCII character takes.
    fn unit_bytes(self) -> usize {
        if self == Self::Utf8OrLatin1 { 1 } else { 2 }
    }

    /// The character that the bytes of one unit stand for, if it is `\n` or `\r`.
    fn line_end(self, unit: &[u8]) -> Option<u8> {
        match (self, unit) {
            (Self::Utf8OrLatin1, &[byte])
            | (Self::Utf16LittleEndian, &[byte, 0])
            | (Self::Utf16BigEndian, &[0, byte]) => matches!(byte, b'\n' | b'\r').then_some(byte),
            _ => None,
        }
    }
}

/// Whether most of the bytes at `first`, `first + 2` and so on are zero. That is a sign of UTF-16,
/// in which the high byte of every ASCII character is zero.
fn every_other_byte_is_mostly_zero(bytes: &[u8], first: usize) -> bool {
    let every_other = bytes.iter().skip(first).step_by(2);
    let zeros = every_other.filter(|&&byte| byte == 0).count();
    zeros > bytes.len() / 4
}

fn decode_utf16(bytes: &[u8], unit_from_bytes: fn([u8; 2]) -> u16) -> String {
    let (pairs, odd_byte) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(unit_from_bytes).collect();
    let mut text = String::from_utf16_lossy(&units);
    // An odd byte means that the file was cut short. It is kept visible, so that the damaged file
    // is not taken for a whole one.
    if !odd_byte.is_empty() {
        text.push(char::REPLACEMENT_CHARACTER);
    }
    text
}

fn decode_latin1(bytes: &[u8]) -> String {
    // A file may begin with the byte-order mark of UTF-8 although the rest is not valid UTF-8.
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    bytes.iter().copied().map(char::from).collect()
}

/// The start of a user's text, in a form that is safe to quote in a one-line message. Control
/// characters become spaces, and `...` shows that more follows.
pub(crate) fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 40;
    let mut excerpt = String::new();
    for (index, c) in text.chars().enumerate() {
        if index == MAX_CHARS {
            excerpt.push_str("...");
            break;
        }
        excerpt.push(if c.is_control() { ' ' } else { c });
    }
    excerpt
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let expected = "café 1\n2 3\n";
        for line_end in ["\n", "\r\n", "\r"] {
            let plain = expected.replace('\n', line_end);
            let latin1: Vec<u8> = plain.chars().map(|c| c as u8).collect();
            assert_eq!(decode(&latin1), expected);

            let with_byte_order_mark = format!("\u{feff}{plain}");
            let with_end_of_file = format!("{plain}\x1a");
            for text in [with_byte_order_mark, with_end_of_file, plain] {
                assert_eq!(decode(text.as_bytes()), expected);
                for unit_to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
                    let utf16: Vec<u8> = text.encode_utf16().flat_map(unit_to_bytes).collect();
                    assert_eq!(decode(&utf16), expected);
                }
            }
        }
    }

    #[test]
    fn half_a_character_stays_visible() {
        assert_eq!(decode(b"\xff\xfe1\x002"), "1\u{fffd}");
        assert_eq!(decode(b""), "");
    }
}
