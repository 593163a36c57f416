//! The sets of generators that have names of their own.

use super::{Permutations, counted, identity, inverse};
use crate::error::{Error, Result};
use std::ops::Range;

/// A rule that gives generators for any number of places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// Reverse the first two or more places.
    Pancake,
    /// Shift all items left or right round a ring, or exchange the first two.
    Lrx,
    /// Shift all items left or right round a ring, or reverse the first so many.
    TopSpin(usize),
    /// Exchange two neighbours.
    Coxeter,
    /// Exchange two neighbours, or the first item and the last.
    CyclicCoxeter,
    /// Reverse any stretch of two or more places.
    Reversals,
    /// Exchange any two items.
    Transpositions,
}

impl Family {
    /// The families that need nothing but a number of places.
    const PLAIN: [Self; 6] = [
        Self::Pancake,
        Self::Lrx,
        Self::Coxeter,
        Self::CyclicCoxeter,
        Self::Reversals,
        Self::Transpositions,
    ];

    /// The family's space on so many places.
    pub fn on(self, places: usize) -> Result<Permutations> {
        let limit = Permutations::MAX_GENERAL_PLACES;
        if !(1..=limit).contains(&places) {
            return Err(Error::Unsupported(format!(
                "the generators cannot have {places} places; give 1 to the limit of {limit}"
            )));
        }
        if let Self::TopSpin(reversed) = self
            && !(2..=places).contains(&reversed)
        {
            return Err(Error::Unsupported(format!(
                "TopSpin's generator cannot reverse {reversed} of {}; let it reverse at least 2, \
                 and at most all",
                counted(places, "place")
            )));
        }
        let name = format!("{} on {}", self.title(), counted(places, "place"));
        Permutations::generated_by(name, self.generators(places))
    }

    /// The family that made `space`, if any did. The start makes no difference.
    pub fn of(space: &Permutations) -> Option<Self> {
        let top_spins = (2..=space.places()).map(Self::TopSpin);
        Self::PLAIN.into_iter().chain(top_spins).find(|family| {
            let own = family.on(space.places());
            own.is_ok_and(|own| own.name() == space.name() && own.moves() == space.moves())
        })
    }

    fn title(self) -> String {
        match self {
            Self::Pancake => "pancake flips".into(),
            Self::Lrx => "LRX".into(),
            Self::TopSpin(reversed) => format!("TopSpin with a reversal of {reversed}"),
            Self::Coxeter => "Coxeter generators".into(),
            Self::CyclicCoxeter => "cyclic Coxeter generators".into(),
            Self::Reversals => "all reversals".into(),
            Self::Transpositions => "all transpositions".into(),
        }
    }

    fn generators(self, places: usize) -> Vec<Vec<u8>> {
        if places == 1 {
            return vec![identity(1)];
        }
        let reversal = |stretch: Range<usize>| {
            let mut permutation = identity(places);
            permutation[stretch].reverse();
            permutation
        };
        let exchange = |(first, second): (usize, usize)| {
            let mut permutation = identity(places);
            permutation.swap(first, second);
            permutation
        };
        let mut shift = identity(places);
        shift.rotate_left(1);
        let pairs = (0..places).flat_map(|low| (low + 1..places).map(move |high| (low, high)));
        let neighbours = (1..places).map(|high| (high - 1, high));

        match self {
            Self::Pancake => (2..=places).map(|end| reversal(0..end)).collect(),
            Self::Lrx => vec![shift.clone(), inverse(&shift), reversal(0..2)],
            Self::TopSpin(reversed) => vec![shift.clone(), inverse(&shift), reversal(0..reversed)],
            Self::Coxeter => neighbours.map(exchange).collect(),
            Self::CyclicCoxeter => neighbours.chain([(0, places - 1)]).map(exchange).collect(),
            Self::Reversals => pairs.map(|(low, high)| reversal(low..high + 1)).collect(),
            Self::Transpositions => pairs.map(exchange).collect(),
        }
    }
}
