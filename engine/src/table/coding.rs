//! The two ways in which a file gives a distance in fewer bits than the distance has.
//!
//! A move changes a state's distance by at most one. So whoever knows the distance of a state needs
//! only a small *code* to learn that of a neighbour.

use crate::{Depth, Keep};

/// Which part of each distance is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Coding {
    /// The distance modulo 3, in two bits.
    ModThree,
    /// The bit of the distance that is worth 2. It serves where every move changes the distance,
    /// since the distances one above and one below any other differ in that bit (Clausecker and
    /// Reinefeld, 2019).
    SecondBit,
}

impl Coding {
    /// The bits that one code takes.
    #[inline]
    pub fn bits(self) -> usize {
        match self {
            Self::ModThree => 2,
            Self::SecondBit => 1,
        }
    }

    /// The codes repeat after this many distances.
    pub fn period(self) -> usize {
        match self {
            Self::ModThree => 3,
            Self::SecondBit => 4,
        }
    }

    #[inline]
    pub fn code(self, distance: usize) -> u8 {
        match self {
            Self::ModThree => (distance % 3) as u8,
            Self::SecondBit => (distance / 2 % 2) as u8,
        }
    }

    /// The distance of a state that has `code`, and is one move from a state at `distance`.
    #[inline]
    pub fn neighbour_distance(self, distance: u16, code: u8) -> u16 {
        let is_farther = self.code(usize::from(distance) + 1) == code;
        let is_level = self == Self::ModThree && self.code(distance.into()) == code;
        // This is arithmetic and not a choice, because the processor could not predict a branch.
        let step = 2 * u16::from(is_farther) + u16::from(is_level);
        distance.wrapping_add(step).wrapping_sub(1)
    }

    /// Which bit of the code is set for the states at `depth`, if any is. No code has two.
    pub fn plane(self, depth: Depth) -> Option<usize> {
        usize::from(self.code(depth.index())).checked_sub(1)
    }

    /// What a search must keep: the layers whose code is not 0.
    pub fn keep(self) -> Keep {
        match self {
            Self::ModThree => Keep::ForTable,
            Self::SecondBit => Keep::ForOneBitTable,
        }
    }
}
