//! Keys, by which a layer's entries are ordered and found, and ranges and sets of keys.

use ruint::aliases::U192;
use serde::{Deserialize, Serialize};

/// Names an entry of a layer. Each engine gives keys its own meaning, and the store only compares
/// them. In JSON a key is a string of hexadecimal digits.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Key(pub U192);

impl Key {
    pub const MIN: Self = Self(U192::ZERO);
    /// A key that is greater than that of any entry.
    pub const END: Self = Self(U192::MAX);

    /// The low 64 bits.
    pub fn low(self) -> u64 {
        self.0.as_limbs()[0]
    }
}

impl From<u64> for Key {
    fn from(key: u64) -> Self {
        Self(U192::from_limbs([key, 0, 0]))
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        format!("{:x}", key.0)
    }
}

impl TryFrom<String> for Key {
    type Error = ruint::ParseError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        U192::from_str_radix(&hex, 16).map(Self)
    }
}

/// The keys from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct KeyRange {
    pub start: Key,
    pub end: Key,
}

impl KeyRange {
    pub const ALL: Self = Self {
        start: Key::MIN,
        end: Key::END,
    };

    pub fn contains(self, key: Key) -> bool {
        self.start <= key && key < self.end
    }

    /// Whether the range holds any key from `first` to `last`, both included.
    pub fn meets(self, first: Key, last: Key) -> bool {
        first < self.end && self.start <= last
    }
}

/// A set of keys, kept as a sorted list of ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<KeyRange>")]
pub(crate) struct KeySet(Vec<KeyRange>);

impl KeySet {
    pub fn all() -> Self {
        Self(vec![KeyRange::ALL])
    }

    pub fn ranges(&self) -> &[KeyRange] {
        &self.0
    }

    /// Adds the keys of `range`.
    pub fn insert(&mut self, mut range: KeyRange) {
        if range.start >= range.end {
            return;
        }
        // The ranges at `from..to` overlap or touch the new one, so they are merged into it.
        let from = self.0.partition_point(|other| other.end < range.start);
        let to = self.0.partition_point(|other| other.start <= range.end);
        if from < to {
            range.start = range.start.min(self.0[from].start);
            range.end = range.end.max(self.0[to - 1].end);
        }
        self.0.splice(from..to, [range]);
    }

    /// Whether the set holds every key from `first` to `last`, both included.
    pub fn holds(&self, first: Key, last: Key) -> bool {
        self.first_ending_after(first)
            .is_some_and(|range| range.start <= first && last < range.end)
    }

    /// Whether the set holds any key of `range`.
    pub fn overlaps(&self, range: KeyRange) -> bool {
        self.first_ending_after(range.start)
            .is_some_and(|other| other.start < range.end)
    }

    /// The longest range of the set that holds `key`, if the set has it.
    pub fn range_around(&self, key: Key) -> Option<KeyRange> {
        let range = *self.first_ending_after(key)?;
        range.contains(key).then_some(range)
    }

    /// The range that holds `key`, or else the next one above it.
    fn first_ending_after(&self, key: Key) -> Option<&KeyRange> {
        let position = self.0.partition_point(|range| range.end <= key);
        self.0.get(position)
    }

    /// The keys that the set lacks.
    pub fn complement(&self) -> Self {
        let mut gaps = Vec::new();
        let mut start = Key::MIN;
        for range in &self.0 {
            if start < range.start {
                let end = range.start;
                gaps.push(KeyRange { start, end });
            }
            start = range.end;
        }
        if start < Key::END {
            let end = Key::END;
            gaps.push(KeyRange { start, end });
        }
        Self(gaps)
    }
}

/// The ranges may come in any order and may overlap, so a set that is read from a file is valid.
impl From<Vec<KeyRange>> for KeySet {
    fn from(ranges: Vec<KeyRange>) -> Self {
        let mut set = Self::default();
        for range in ranges {
            set.insert(range);
        }
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEYS: usize = 40;

    fn key(number: usize) -> Key {
        Key::from(number as u64)
    }

    fn range(start: usize, end: usize) -> KeyRange {
        KeyRange {
            start: key(start),
            end: key(end),
        }
    }

    #[test]
    fn a_set_agrees_with_a_list_of_flags() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut set = KeySet::default();
            let mut flags = [false; KEYS];
            for _ in 0..rng.usize(..8) {
                let start = rng.usize(..32);
                let end = start + rng.usize(..8);
                set.insert(range(start, end));
                flags[start..end].fill(true);
            }
            for pair in set.ranges().windows(2) {
                assert!(pair[0].end < pair[1].start);
            }

            let complement = set.complement();
            for first in 0..KEYS {
                for last in first..KEYS {
                    let has_all = !flags[first..=last].contains(&false);
                    let has_any = flags[first..=last].contains(&true);
                    assert_eq!(set.holds(key(first), key(last)), has_all);
                    assert_eq!(complement.holds(key(first), key(last)), !has_any);
                    assert_eq!(set.overlaps(range(first, last + 1)), has_any);
                }
            }
        }
    }
}
