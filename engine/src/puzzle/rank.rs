//! The integer types that can hold a rank, which is a state's number in the general engine.
//!
//! The engine is written once over the [`Rank`] trait, so that a space can use the narrowest type
//! that holds all of its ranks.

use super::U192;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::{Add, BitAnd, Div, Mul, Rem, Sub};

/// The number that stands for a state: `u64`, `u128` or [`U192`].
pub trait Rank: Copy + Ord + Debug + Display + Send + Sync + 'static + Arithmetic {}

/// The operations that the engine needs on ranks. This trait cannot be named outside the crate, so
/// no other type can implement [`Rank`].
pub trait Arithmetic:
    Copy
    + Hash
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + BitAnd<Output = Self>
{
    /// The size of the type in bytes.
    const BYTES: usize = size_of::<Self>();

    /// Converts from a `u64`, which always fits.
    fn small(value: u64) -> Self;

    /// The low 64 bits.
    fn low(self) -> u64;

    /// The wrapping sum of the value's 64-bit words.
    #[inline]
    fn sum_of_words(self) -> u64 {
        let mut bytes = [0; size_of::<U192>()];
        self.put(&mut bytes);
        let (words, _) = bytes.as_chunks();
        let words = words.iter().map(|&word| u64::from_le_bytes(word));
        words.fold(0, u64::wrapping_add)
    }

    /// Converts to the widest type of rank.
    fn wide(self) -> U192;

    /// Converts from the widest type of rank. A value that does not fit becomes the greatest value
    /// of this type.
    fn narrow(value: U192) -> Self;

    /// The number of bits up to the highest one that is set, or 0 if none is.
    fn bits(self) -> usize;

    /// Adds, wrapping on overflow, and also says whether the sum overflowed.
    fn plus(self, other: Self) -> (Self, bool);

    /// Subtracts, wrapping on overflow.
    fn minus(self, other: Self) -> Self;

    /// Writes the value to the first `BYTES` bytes of `bytes`, in little-endian order.
    fn put(self, bytes: &mut [u8]);

    /// Reads a value that `put` wrote.
    fn get(bytes: &[u8]) -> Self;
}

/// Implements [`Rank`] for an integer type of `bytes` bytes. The three types have the same methods
/// for everything but the conversions from and to `u64`, which are therefore arguments.
macro_rules! impl_rank {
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
                let encoded: [u8; $bytes] = self.to_le_bytes();
                bytes[..$bytes].copy_from_slice(&encoded);
            }

            #[inline]
            fn get(bytes: &[u8]) -> Self {
                let mut encoded = [0; $bytes];
                encoded.copy_from_slice(&bytes[..$bytes]);
                Self::from_le_bytes(encoded)
            }
        }
    };
}

impl_rank!(u64, small: u64::from, low: u64::from, bytes: 8);
impl_rank!(u128, small: u128::from, low: |rank| rank as u64, bytes: 16);
impl_rank!(
    U192,
    small: |value| U192::from_limbs([value, 0, 0]),
    low: |rank: U192| rank.as_limbs()[0],
    bytes: 24
);
