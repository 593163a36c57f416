//! Keys, which order a layer's entries, and ranges and sets of them.

use ruint::aliases::U192;
use serde::{Deserialize, Serialize};

/// Names an entry of a layer. Its meaning is the engine's; the store only orders it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Key(pub U192);

impl Key {
    pub const MIN: Self = Self(U192::ZERO);
    /// Greater than the key of any entry.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

    /// Whether the range holds any key from `first` to `last`.
    pub fn meets(self, first: Key, last: Key) -> bool {
        first < self.end && self.start <= last
    }
}

/// Ranges in order, which neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<KeyRange>")]
pub(crate) struct KeySet(Vec<KeyRange>);

impl KeySet {
    pub fn all() -> Self {
        Self(vec![KeyRange::ALL])
    }

    pub fn ranges(&self) -> &[KeyRange] {
        &self.0
    }

    pub fn insert(&mut self, mut range: KeyRange) {
        if range.start >= range.end {
            return;
        }
        let from = self.0.partition_point(|held| held.end < range.start);
        let to = self.0.partition_point(|held| held.start <= range.end);
        if from < to {
            range = KeyRange {
                start: range.start.min(self.0[from].start),
                end: range.end.max(self.0[to - 1].end),
            };
        }
        self.0.splice(from..to, [range]);
    }

    /// Whether the set holds every key from `first` to `last`.
    pub fn holds(&self, first: Key, last: Key) -> bool {
        let range = self.0.get(self.0.partition_point(|held| held.end <= first));
        range.is_some_and(|range| range.start <= first && last < range.end)
    }

    /// Whether the set holds any key of `range`.
    pub fn overlaps(&self, range: KeyRange) -> bool {
        let held = self
            .0
            .get(self.0.partition_point(|held| held.end <= range.start));
        held.is_some_and(|held| held.start < range.end)
    }

    /// The keys that the set lacks.
    pub fn complement(&self) -> Self {
        let starts = [Key::MIN]
            .into_iter()
            .chain(self.0.iter().map(|held| held.end));
        let ends = self.0.iter().map(|held| held.start).chain([Key::END]);
        Self(
            starts
                .zip(ends)
                .filter(|(start, end)| start < end)
                .map(|(start, end)| KeyRange { start, end })
                .collect(),
        )
    }
}

impl From<Vec<KeyRange>> for KeySet {
    fn from(ranges: Vec<KeyRange>) -> Self {
        let mut set = Self::default();
        ranges.into_iter().for_each(|range| set.insert(range));
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_agrees_with_a_list_of_flags() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (mut set, mut flags) = (KeySet::default(), [false; 40]);
            for _ in 0..rng.usize(..8) {
                let start = rng.u64(..32);
                let end = start + rng.u64(..8);
                set.insert(KeyRange {
                    start: start.into(),
                    end: end.into(),
                });
                flags[start as usize..end as usize].fill(true);
            }
            assert!(
                set.ranges()
                    .windows(2)
                    .all(|pair| pair[0].end < pair[1].start)
            );
            let rest = set.complement();
            for (first, last) in
                (0..40u64).flat_map(|first| (first..40).map(move |last| (first, last)))
            {
                let flags = &flags[first as usize..=last as usize];
                assert_eq!(
                    set.holds(first.into(), last.into()),
                    !flags.contains(&false)
                );
                assert_eq!(
                    rest.holds(first.into(), last.into()),
                    !flags.contains(&true)
                );
                let range = KeyRange {
                    start: first.into(),
                    end: (last + 1).into(),
                };
                assert_eq!(set.overlaps(range), flags.contains(&true));
            }
        }
    }
}
