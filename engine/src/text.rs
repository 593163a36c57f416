//! Text as editors and spreadsheets save it.

/// Decodes a file's bytes, and ends every line with `\n` alone.
///
/// UTF-16 is known by its byte-order mark or by the zero bytes of its ASCII characters. Anything else is UTF-8
/// if it can be, and Latin-1 if not. Byte-order marks are dropped, also where files were joined, and so is the
/// end-of-file mark of DOS.
///
/// ```
/// assert_eq!(puzgraph_engine::text::decode(b"\xff\xfe1\0\r\0\n\x002\0"), "1\n2");
/// ```
pub fn decode(bytes: &[u8]) -> String {
    let zeros = |first: usize| {
        bytes
            .iter()
            .skip(first)
            .step_by(2)
            .filter(|&&byte| byte == 0)
            .count()
    };
    let text = match bytes {
        [0xff, 0xfe, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(bytes, u16::from_be_bytes),
        _ if zeros(1) > bytes.len() / 4 => utf16(bytes, u16::from_le_bytes),
        _ if zeros(0) > bytes.len() / 4 => utf16(bytes, u16::from_be_bytes),
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => text.to_owned(),
            Err(_) => bytes
                .strip_prefix(b"\xef\xbb\xbf")
                .unwrap_or(bytes)
                .iter()
                .copied()
                .map(char::from)
                .collect(),
        },
    };
    text.trim_end_matches('\x1a')
        .replace('\u{feff}', "")
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

/// Users' text, cut short and made safe to quote in a one-line message.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 40;
    let mut chars = text
        .trim()
        .chars()
        .map(|c| if c.is_control() { ' ' } else { c });
    let start: String = chars.by_ref().take(LONGEST).collect();
    if chars.next().is_some() {
        start + "..."
    } else {
        start
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let (pairs, odd) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    // Half a character means a file cut short, which must not read as a sound one.
    String::from_utf16_lossy(&units) + if odd.is_empty() { "" } else { "\u{fffd}" }
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let clean = "café 1\n2 3\n";
        for end in ["\n", "\r\n", "\r"] {
            let text = clean.replace('\n', end);
            assert_eq!(
                decode(&text.chars().map(|c| c as u8).collect::<Vec<_>>()),
                clean
            );
            for text in [format!("\u{feff}{text}"), format!("{text}\x1a"), text] {
                assert_eq!(decode(text.as_bytes()), clean);
                for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
                    assert_eq!(
                        decode(&text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()),
                        clean
                    );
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
