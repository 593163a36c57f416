//! Stores unsigned integers in as few bytes as they need, in the encoding known as LEB128.
//!
//! Each byte holds seven bits of the number, starting from the lowest. Its top bit is set if
//! another byte follows. For example, 300 is stored as `0xac, 0x02`.

use crate::error::Malformed;
use ruint::aliases::U192;

/// The bit of a byte which says that another byte follows.
const MORE: u8 = 0x80;
/// The bits of a byte that belong to the number.
const PAYLOAD: u8 = 0x7f;
const PAYLOAD_BITS: usize = 7;

const BAD_NUMBER: Malformed = Malformed("a number is cut short or too long");

/// Appends a number to `out`.
pub(crate) fn put(out: &mut Vec<u8>, mut value: u64) {
    while value > u64::from(PAYLOAD) {
        out.push(value as u8 | MORE);
        value >>= PAYLOAD_BITS;
    }
    out.push(value as u8);
}

/// Like [`put`], for a number of up to 192 bits.
pub(crate) fn put_wide(out: &mut Vec<u8>, mut value: U192) {
    while value.bit_len() > 64 {
        out.push(value.byte(0) | MORE);
        value >>= PAYLOAD_BITS;
    }
    put(out, value.as_limbs()[0]);
}

/// Takes a number off the front of `bytes`.
pub(crate) fn take(bytes: &mut &[u8]) -> Result<u64, Malformed> {
    let mut value = 0;
    for shift in (0..64).step_by(PAYLOAD_BITS) {
        let byte = *bytes.split_off_first().ok_or(BAD_NUMBER)?;
        value |= u64::from(byte & PAYLOAD) << shift;
        if byte & MORE == 0 {
            // Nine bytes give 63 bits, so a tenth has room for only one more.
            if shift == 63 && byte > 1 {
                return Err(BAD_NUMBER);
            }
            return Ok(value);
        }
    }
    Err(BAD_NUMBER)
}

/// Like [`take`], for a number of up to 192 bits.
pub(crate) fn take_wide(bytes: &mut &[u8]) -> Result<U192, Malformed> {
    let mut value = U192::ZERO;
    for shift in (0..192).step_by(PAYLOAD_BITS) {
        let byte = *bytes.split_off_first().ok_or(BAD_NUMBER)?;
        let payload = U192::from(byte & PAYLOAD);
        value |= payload.checked_shl(shift).ok_or(BAD_NUMBER)?;
        if byte & MORE == 0 {
            return Ok(value);
        }
    }
    Err(BAD_NUMBER)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_width_are_read_back_unless_cut_short() {
        for shift in 0..=192 {
            let value = U192::MAX.wrapping_shr(shift);
            let mut bytes = Vec::new();
            put_wide(&mut bytes, value);
            assert_eq!(take_wide(&mut &bytes[..]), Ok(value));
            assert_eq!(take(&mut &bytes[..]).ok(), u64::try_from(value).ok());

            let mut cut_short = &bytes[..bytes.len() - 1];
            assert!(take_wide(&mut cut_short).is_err());
        }
    }
}
