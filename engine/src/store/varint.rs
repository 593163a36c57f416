//! Unsigned integers in as few bytes as they need: seven bits a byte, lowest first (LEB128).

use crate::error::Malformed;
use ruint::aliases::U192;

const CUT_SHORT: Malformed = Malformed("a number is cut short or too long");

pub(crate) fn put(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub(crate) fn put_wide(out: &mut Vec<u8>, mut value: U192) {
    while value.bit_len() > 64 {
        out.push(value.byte(0) | 0x80);
        value >>= 7;
    }
    put(out, value.as_limbs()[0]);
}

/// Takes a number off the front of `bytes`.
pub(crate) fn take(bytes: &mut &[u8]) -> Result<u64, Malformed> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first().ok_or(CUT_SHORT)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return if shift < 63 || byte <= 1 {
                Ok(value)
            } else {
                Err(CUT_SHORT)
            };
        }
    }
    Err(CUT_SHORT)
}

pub(crate) fn take_wide(bytes: &mut &[u8]) -> Result<U192, Malformed> {
    let mut value = U192::ZERO;
    for shift in (0..192).step_by(7) {
        let byte = *bytes.split_off_first().ok_or(CUT_SHORT)?;
        value |= U192::from(byte & 0x7f)
            .checked_shl(shift)
            .ok_or(CUT_SHORT)?;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(CUT_SHORT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_width_come_back_and_cut_ones_do_not() {
        for value in (0..=192).map(|shift| U192::MAX.wrapping_shr(shift)) {
            let mut bytes = Vec::new();
            put_wide(&mut bytes, value);
            assert_eq!(take_wide(&mut &bytes[..]), Ok(value));
            assert_eq!(take(&mut &bytes[..]).ok(), u64::try_from(value).ok());
            assert!(take_wide(&mut &bytes[..bytes.len() - 1]).is_err());
        }
    }
}
