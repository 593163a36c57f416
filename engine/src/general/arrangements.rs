//! The ranks of the arrangements of a [`Permutations`] space.
//!
//! An item never leaves its *orbit*, which is the set of places to which moves can take it. The
//! equal items of one orbit form a *class*. Each class in turn gives one digit of the rank, which
//! says on which of the orbit's free places it lies, and then takes those places. The last class of
//! an orbit needs no digit, so the largest is put last.
//!
//! The free places are numbered from 0. A class on the numbers a < b < c has the digit
//! C(a,1) + C(b,2) + C(c,3), where C is the binomial coefficient. Here is an arrangement of one orbit:
//!
//! ```text
//! arrangement   2 1 2 0 1 2
//! item 0        on number 3 of 6 free places         digit C(3,1)          = 3 of C(6,1) =  6
//! item 1        on numbers 1 and 3 of 5 free places  digit C(1,1) + C(3,2) = 4 of C(5,2) = 10
//! rank          3 * 10 + 4 = 34
//! ```

use super::{General, States, Sum};
use crate::error::{Error, Result};
use crate::guard::{Guards, fingerprint};
use crate::puzzle::permutations::is_odd;
use crate::puzzle::{Permutations, Position, Rank, U192};
use crate::sweep::Engine;
use std::collections::BTreeMap;

const MAX_PLACES: usize = Permutations::MAX_GENERAL_PLACES;

/// The engine for a space of permutations. It uses the narrowest type of rank that will do.
pub(crate) fn for_permutations(space: &Permutations) -> Result<Box<dyn Engine>> {
    let Some(numbering) = Numbering::of(space) else {
        return Err(Error::Unsupported(format!(
            "{space}: this is past the limit of a search, whose arrangements must be numbered in \
             192 bits (46 places if all items differ and mix); give fewer places, or a start with \
             equal items"
        )));
    };
    Ok(match numbering.bound.bit_len() {
        ..=64 => General::boxed(Arrangements::<u64>::new(space, numbering)),
        65..=128 => General::boxed(Arrangements::<u128>::new(space, numbering)),
        _ => General::boxed(Arrangements::<U192>::new(space, numbering)),
    })
}

/// The equal items of one orbit.
#[derive(Hash)]
struct Class {
    item: u8,
    size: usize,
    /// The set of the orbit's places.
    orbit: u64,
    /// The number of values of the class's digit.
    radix: u64,
}

/// For each class that has a digit, the set of places on which it lies.
type PlaceSets = [u64; MAX_PLACES];

#[derive(Hash)]
struct Numbering {
    /// The classes that have a digit, from the highest digit down.
    classes: Vec<Class>,
    /// For each place, the item of its orbit's last class.
    last_items: Vec<u8>,
    /// `binomials[k][n]` is the number of ways to choose `k` things out of `n`.
    binomials: Vec<[u64; MAX_PLACES + 1]>,
    bound: U192,
}

impl Numbering {
    /// Returns `None` if the ranks would not fit in 192 bits.
    fn of(space: &Permutations) -> Option<Self> {
        let mut numbering = Self {
            classes: Vec::new(),
            last_items: vec![0; space.places()],
            binomials: binomials(space.places()),
            bound: U192::from(1u8),
        };
        for places in space.orbits() {
            let mut sizes = BTreeMap::new();
            let mut orbit = 0;
            for &place in &places {
                *sizes.entry(space.start()[usize::from(place)]).or_insert(0) += 1;
                orbit |= 1 << place;
            }
            let mut sizes: Vec<(u8, usize)> = sizes.into_iter().collect();
            sizes.sort_by_key(|&(_, size)| size);
            let (last_item, _) = sizes.pop()?;
            for &place in &places {
                numbering.last_items[usize::from(place)] = last_item;
            }
            let mut free = places.len();
            for (item, size) in sizes {
                let radix = numbering.binomials[size][free];
                numbering.bound = numbering.bound.checked_mul(U192::from(radix))?;
                numbering.classes.push(Class {
                    item,
                    size,
                    orbit,
                    radix,
                });
                free -= size;
            }
        }
        Some(numbering)
    }

    fn sets_of(&self, items: &[u8]) -> PlaceSets {
        let mut sets = [0; MAX_PLACES];
        for (set, class) in sets.iter_mut().zip(&self.classes) {
            for place in places_in(class.orbit).filter(|&place| items[place] == class.item) {
                *set |= 1 << place;
            }
        }
        sets
    }

    /// The rank of the arrangement in which the classes lie on `sets`.
    #[inline(always)]
    fn rank<R: Rank>(&self, sets: impl Iterator<Item = u64>) -> R {
        let mut rank = R::small(0);
        let mut taken = 0;
        for (class, set) in self.classes.iter().zip(sets) {
            let free = class.orbit & !taken;
            let mut digit = 0;
            for (index, place) in places_in(set).enumerate() {
                let number = (free & ((1 << place) - 1)).count_ones();
                digit += self.binomials[index + 1][number as usize];
            }
            rank = rank * R::small(class.radix) + R::small(digit);
            taken |= set;
        }
        rank
    }

    /// The inverse of [`Numbering::rank`].
    fn unrank<R: Rank>(&self, mut rank: R) -> PlaceSets {
        let mut digits = [0; MAX_PLACES];
        for (digit, class) in digits.iter_mut().zip(&self.classes).rev() {
            let higher = rank / R::small(class.radix);
            *digit = (rank - higher * R::small(class.radix)).low();
            rank = higher;
        }
        let mut sets = [0; MAX_PLACES];
        let mut taken = 0;
        for ((set, class), mut digit) in sets.iter_mut().zip(&self.classes).zip(digits) {
            // The free places are gone through from the highest down. Each is taken if the ways to
            // put the remaining items below it are too few to make up the digit.
            let mut free = class.orbit & !taken;
            let mut number = free.count_ones() as usize;
            let mut remaining = class.size;
            while remaining > 0 {
                let place = 1 << free.ilog2();
                free ^= place;
                number -= 1;
                let ways_below = self.binomials[remaining][number];
                if ways_below <= digit {
                    digit -= ways_below;
                    *set |= place;
                    remaining -= 1;
                }
            }
            taken |= *set;
        }
        sets
    }
}

/// Pascal's triangle, for choices of up to `most_chosen` things.
fn binomials(most_chosen: usize) -> Vec<[u64; MAX_PLACES + 1]> {
    let mut table = vec![[1; MAX_PLACES + 1]];
    for chosen in 1..=most_chosen {
        let mut row = [0; MAX_PLACES + 1];
        for things in 1..=MAX_PLACES {
            row[things] = row[things - 1] + table[chosen - 1][things - 1];
        }
        table.push(row);
    }
    table
}

/// The places of a set, in order.
#[inline(always)]
fn places_in(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (set != 0).then_some(set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        place
    })
}

/// The states of a space of permutations.
#[derive(Hash)]
pub(super) struct Arrangements<R> {
    numbering: Numbering,
    /// Each different move once.
    moves: Vec<Vec<u8>>,
    start: R,
    is_bipartite: bool,
}

impl<R: Rank> Arrangements<R> {
    /// The states of `space`, if their ranks fit in `R`.
    pub(super) fn of(space: &Permutations) -> Option<Self> {
        let numbering = Numbering::of(space)?;
        let fits = numbering.bound.byte_len() <= R::BYTES;
        fits.then(|| Self::new(space, numbering))
    }

    fn new(space: &Permutations, numbering: Numbering) -> Self {
        let moves: Vec<Vec<u8>> = space.move_set().into_iter().cloned().collect();
        Self {
            start: numbering.rank(numbering.sets_of(space.start()).into_iter()),
            is_bipartite: !space.has_equal_items() && moves.iter().all(|step| is_odd(step)),
            numbering,
            moves,
        }
    }
}

impl<R: Rank> States for Arrangements<R> {
    type Rank = R;

    fn start(&self) -> R {
        self.start
    }

    fn bound(&self) -> R {
        R::narrow(self.numbering.bound)
    }

    fn bipartite(&self) -> bool {
        self.is_bipartite
    }

    fn expand(&self, ranks: &[R], children: &mut Vec<R>, _: Guards) -> Result<Sum<R>> {
        let mut sum = Sum::zero();
        for &rank in ranks {
            let sets = self.numbering.unrank(rank);
            for to in &self.moves {
                let moved = |&set: &u64| places_in(set).fold(0, |all, place| all | 1 << to[place]);
                let child = self.numbering.rank(sets.iter().map(moved));
                sum.push(child);
                children.push(child);
            }
        }
        Ok(sum)
    }

    fn fingerprint(&self) -> u64 {
        fingerprint(self)
    }

    fn flip_bit(&mut self, random: u64) {
        let step = &mut self.moves[0];
        let place = random as usize % step.len();
        step[place] ^= 1;
    }

    fn position(&self, rank: R) -> Position {
        let mut items = self.numbering.last_items.clone();
        let sets = self.numbering.unrank(rank);
        for (class, set) in self.numbering.classes.iter().zip(sets) {
            for place in places_in(set) {
                items[place] = class.item;
            }
        }
        Position::Arrangement(items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::puzzle::Family;
    use std::collections::HashSet;

    #[test]
    fn the_ranks_are_dense_and_those_of_the_worked_example() {
        let items = vec![2, 1, 2, 0, 1, 2];
        let space = Family::Lrx.on(6).unwrap().with_start(items).unwrap();
        let states = Arrangements::<u64>::of(&space).unwrap();
        assert_eq!((states.start(), states.bound()), (34, 60));
        let all: HashSet<Position> = (0..60).map(|rank| states.position(rank)).collect();
        assert_eq!(all.len(), 60);
    }
}
