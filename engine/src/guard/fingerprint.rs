//! Fingerprints of values in memory. They are never stored, so they may differ between releases.

use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use twox_hash::XxHash3_64;

/// A number that changes when any one bit of `value` does.
pub(crate) fn fingerprint<T: Hash + ?Sized>(value: &T) -> u64 {
    let mut hasher = Mixer(0);
    // The compiler knows that a value behind a shared reference cannot change. Without this it
    // might answer from what it computed earlier, and never look at the memory.
    std::hint::black_box(value).hash(&mut hasher);
    hasher.0
}

/// Takes in a word at a time. Each step is a bijection both of the state and of the word, so a
/// change to one word always changes the result.
struct Mixer(u64);

impl Mixer {
    /// Any odd number would do. This is 2^64 divided by the golden ratio.
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    /// From this many bytes on, a real checksum is faster than one word after another.
    const LONG: usize = 64;
}

impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        if bytes.len() >= Self::LONG {
            return self.write_u64(XxHash3_64::oneshot(bytes));
        }
        for part in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..part.len()].copy_from_slice(part);
            self.write_u64(u64::from_le_bytes(word));
        }
    }

    #[inline]
    fn write_u8(&mut self, byte: u8) {
        self.write_u64(byte.into());
    }

    #[inline]
    fn write_u16(&mut self, number: u16) {
        self.write_u64(number.into());
    }

    #[inline]
    fn write_u32(&mut self, number: u32) {
        self.write_u64(number.into());
    }

    #[inline]
    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0.rotate_left(23) ^ word).wrapping_mul(Self::MULTIPLIER);
    }
}

/// A value with the fingerprint that it had when it was made. It is read like the value itself,
/// and keeps its fingerprint when it is sent to another process of a cluster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Checked<T> {
    value: T,
    fingerprint: u64,
}

impl<T: Hash> Checked<T> {
    pub fn new(value: T) -> Self {
        Self {
            fingerprint: fingerprint(&value),
            value,
        }
    }

    /// Whether the value is still what it was made as.
    pub fn is_intact(&self) -> bool {
        fingerprint(&self.value) == self.fingerprint
    }

    /// Changes the value on purpose. If it was damaged before, it still counts as damaged.
    pub fn update<R>(&mut self, change: impl FnOnce(&mut T) -> R) -> R {
        let damage = self.fingerprint ^ fingerprint(&self.value);
        let result = change(&mut self.value);
        self.fingerprint = fingerprint(&self.value) ^ damage;
        result
    }

    /// The value, to be changed behind the fingerprint's back where a test flips a bit.
    pub fn unguarded(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T> Deref for Checked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Hash + Default> Default for Checked<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_flipped_bit_of_short_and_long_values_is_seen() {
        for len in [1, 7, 8, 9, 63, 64, 300] {
            let mut bytes = Checked::new(vec![0u8; len]);
            for bit in 0..8 * len {
                bytes.unguarded()[bit / 8] ^= 1 << (bit % 8);
                assert!(!bytes.is_intact(), "bit {bit} of {len} bytes");
                bytes.unguarded()[bit / 8] ^= 1 << (bit % 8);
                assert!(bytes.is_intact());
            }
        }
    }

    #[test]
    fn an_update_does_not_hide_earlier_damage() {
        let mut list = Checked::new(vec![1u64, 2]);
        list.update(|list| list.push(3));
        assert!(list.is_intact());
        list.unguarded()[0] ^= 4;
        list.update(|list| list[0] = 9);
        assert!(!list.is_intact());
    }
}
