//! Chooses numbers at random, without repeats, and gives them in ascending order.
//!
//! To choose 5 of the numbers below 100, we first find how many of them are below 50. That is done
//! by acting out five draws from an urn with 50 low and 50 high balls. If 2 are low, it remains to
//! choose 2 from the lower half and then 3 from the upper half, in the same way. Every set is
//! equally likely, and only the halves that wait are in memory, however many numbers are chosen.

use crate::store::checksum;

/// An iterator over a uniformly chosen set of numbers.
pub(crate) struct Choice {
    /// The ranges that have yet to be chosen from. The lowest is last.
    pending: Vec<Part>,
    random: Random,
}

/// A range of numbers, of which `wanted` are to be chosen.
struct Part {
    start: u64,
    len: u64,
    wanted: u64,
}

impl Choice {
    /// Chooses `wanted` of the numbers below `len`, or all of them if there are no more than that.
    pub fn new(len: u64, wanted: u64, seed: u64) -> Self {
        let whole = Part {
            start: 0,
            len,
            wanted: wanted.min(len),
        };
        Self {
            pending: vec![whole],
            random: Random { seed, drawn: 0 },
        }
    }

    fn split(&mut self, part: Part) {
        let low_len = part.len / 2;
        let mut low_wanted = 0;
        for drawn in 0..part.wanted {
            if self.random.below(part.len - drawn) < low_len - low_wanted {
                low_wanted += 1;
            }
        }
        self.pending.push(Part {
            start: part.start + low_len,
            len: part.len - low_len,
            wanted: part.wanted - low_wanted,
        });
        self.pending.push(Part {
            start: part.start,
            len: low_len,
            wanted: low_wanted,
        });
    }
}

impl Iterator for Choice {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        loop {
            let part = self.pending.pop()?;
            if part.wanted == 1 {
                return Some(part.start + self.random.below(part.len));
            }
            if part.wanted == 0 {
                continue;
            }
            if part.wanted == part.len {
                self.pending.push(Part {
                    start: part.start + 1,
                    len: part.len - 1,
                    wanted: part.wanted - 1,
                });
                return Some(part.start);
            }
            self.split(part);
        }
    }
}

/// Random numbers, each of which is the checksum of the seed and a counter. Stored runs depend on
/// that checksum, so unlike a library's generator it cannot change, and a published seed goes on
/// giving the same sample.
struct Random {
    seed: u64,
    drawn: u64,
}

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        // Values from the last multiple of `bound` on would make small remainders likelier.
        let fair_values = u64::MAX - u64::MAX % bound;
        loop {
            let input = [self.seed.to_le_bytes(), self.drawn.to_le_bytes()];
            self.drawn = self.drawn.wrapping_add(1);
            let value = checksum(input.as_flattened());
            if value < fair_values {
                return value % bound;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Choice;
    use std::collections::BTreeMap;

    #[test]
    fn the_numbers_ascend_and_are_as_many_as_can_be_had() {
        for len in [0, 1, 2, 7, 100, 100_000_000_000, u64::MAX] {
            for wanted in [0, 1, 2, 7, 99, 1000] {
                let numbers: Vec<u64> = Choice::new(len, wanted, 1).collect();
                assert_eq!(numbers.len() as u64, wanted.min(len));
                assert!(numbers.is_sorted_by(|a, b| a < b));
                assert!(numbers.iter().all(|&number| number < len));
            }
        }
    }

    #[test]
    fn every_set_is_equally_likely() {
        const SETS: u64 = 35;
        const EXPECTED: u64 = 400;
        let mut times_chosen = BTreeMap::new();
        for seed in 0..SETS * EXPECTED {
            let set: Vec<u64> = Choice::new(7, 3, seed).collect();
            *times_chosen.entry(set).or_insert(0u64) += 1;
        }
        assert_eq!(times_chosen.len() as u64, SETS);
        let squares = times_chosen.values().map(|n| n.abs_diff(EXPECTED).pow(2));
        let chi_squared = squares.sum::<u64>() / EXPECTED;
        // A fair choice passes 65 once in a thousand times, at 34 degrees of freedom.
        assert!(chi_squared < 65, "{times_chosen:?}");
    }
}
