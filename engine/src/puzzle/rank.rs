//! The three widths of rank.

use super::U192;
use std::fmt::{Debug, Display};
use std::ops::{Add, BitAnd, Div, Mul, Rem, Sub};

/// The number that stands for a state: `u64`, `u128` or [`U192`].
pub trait Rank: Copy + Ord + Debug + Display + Send + Sync + 'static + Arithmetic {}

/// What the engine does with ranks. It cannot be named outside the crate, which seals [`Rank`].
pub trait Arithmetic:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + BitAnd<Output = Self>
{
    const BYTES: usize = size_of::<Self>();

    fn small(value: u64) -> Self;
    /// The low 64 bits.
    fn low(self) -> u64;
    fn wide(self) -> U192;
    /// The greatest rank, for a value beyond it.
    fn narrow(value: U192) -> Self;
    fn bits(self) -> usize;
    /// The wrapped sum, and whether it wrapped.
    fn plus(self, other: Self) -> (Self, bool);
    /// The wrapped difference.
    fn minus(self, other: Self) -> Self;
    /// Writes `BYTES` bytes, lowest first.
    fn put(self, bytes: &mut [u8]);
    /// Reads what `put` wrote.
    fn get(bytes: &[u8]) -> Self;
}

macro_rules! rank {
    ($type:ty, small: $small:expr, low: $low:expr, bytes: $bytes:literal) => {
        impl Rank for $type {}

        impl Arithmetic for $type {
            #[inline]
            fn small(value: u64) -> Self {
                $small(value)
            }

            #[inline]
            fn low(self) -> u64 {
                $low(self)
            }

            #[inline]
            fn wide(self) -> U192 {
                U192::from(self)
            }

            #[inline]
            fn narrow(value: U192) -> Self {
                value.saturating_to()
            }

            #[inline]
            fn bits(self) -> usize {
                8 * $bytes - self.leading_zeros() as usize
            }

            #[inline]
            fn plus(self, other: Self) -> (Self, bool) {
                self.overflowing_add(other)
            }

            #[inline]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline]
            fn put(self, bytes: &mut [u8]) {
                let own: [u8; $bytes] = self.to_le_bytes();
                bytes[..$bytes].copy_from_slice(&own);
            }

            #[inline]
            fn get(bytes: &[u8]) -> Self {
                let mut own = [0; $bytes];
                own.copy_from_slice(&bytes[..$bytes]);
                Self::from_le_bytes(own)
            }
        }
    };
}

rank!(u64, small: u64::from, low: u64::from, bytes: 8);
rank!(u128, small: u128::from, low: |rank| rank as u64, bytes: 16);
rank!(U192, small: |value| U192::from_limbs([value, 0, 0]), low: |rank: U192| rank.as_limbs()[0], bytes: 24);
