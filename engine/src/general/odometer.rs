//! From rising ranks to the order of the tiles, redoing only the digits that change.

use super::Rank;
use std::array::from_fn;

/// The label in each slot, a byte each, in `W` words.
#[derive(Clone, Copy)]
struct Slots<const W: usize>([[u8; 8]; W]);

impl<const W: usize> Slots<W> {
    /// For each slot, the bytes before it.
    const BEFORE: [[u64; W]; 64] = {
        let mut masks = [[0; W]; 64];
        let mut slot = 1;
        while slot < 64 {
            masks[slot] = masks[slot - 1];
            if slot <= 8 * W {
                masks[slot][(slot - 1) / 8] |= 0xff << (8 * ((slot - 1) % 8));
            }
            slot += 1;
        }
        masks
    };

    #[inline]
    fn label(&self, slot: usize) -> usize {
        usize::from(self.0.as_flattened()[slot])
    }

    /// These labels, with those from `slot` on moved up to make room for `label`.
    #[inline]
    fn with(&self, slot: usize, label: usize) -> Self {
        let words = self.0.map(u64::from_le_bytes);
        let (before, through) = (&Self::BEFORE[slot % 64], &Self::BEFORE[(slot + 1) % 64]);
        let everywhere = label as u64 * 0x0101_0101_0101_0101;
        Self(from_fn(|at| {
            let moved = words[at] << 8 | if at > 0 { words[at - 1] >> 56 } else { 0 };
            (words[at] & before[at]
                | everywhere & (before[at] ^ through[at])
                | moved & !through[at])
                .to_le_bytes()
        }))
    }
}

/// The most ways in which the last labels may be placed, for these to be listed.
const MAX_ENDINGS: usize = 2048;

/// Every way to place the last few labels, whose digits change too often to be worked out each time.
pub(super) struct Endings<const W: usize> {
    /// The labels before those.
    early: usize,
    /// By the last digits: for each slot, a late label or the slot that an early one has among the early ones.
    slots: Vec<Slots<W>>,
    /// The early slots empty, and each late label in the slot of its own number.
    late: [u64; W],
}

impl<const W: usize> Endings<W> {
    pub fn new(labels: usize) -> Self {
        let ways = |early: usize| (early + 1..=labels).fold(1, usize::saturating_mul);
        let early = (1..labels)
            .find(|&early| ways(early) <= MAX_ENDINGS)
            .unwrap_or(1);
        let plain = Slots(from_fn(|word| from_fn(|byte| (8 * word + byte) as u8)));
        let place = |ways: Vec<Slots<W>>, label| {
            ways.iter()
                .flat_map(|slots| (0..=label).map(move |slot| slots.with(slot, label)))
                .collect()
        };
        let late =
            from_fn(|word| u64::from_le_bytes(plain.0[word]) & !Slots::<W>::BEFORE[early][word]);
        Self {
            early,
            slots: (early..labels).fold(vec![plain], place),
            late,
        }
    }
}

/// A rank taken apart.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a, R, const W: usize> {
    pub rank: R,
    /// The digits above all labels'.
    pub turns: R,
    early: Slots<W>,
    ending: &'a Slots<W>,
}

impl<R, const W: usize> Reading<'_, R, W> {
    #[inline]
    pub fn label(&self, slot: usize) -> usize {
        self.early.label(self.ending.label(slot))
    }
}

/// The digits of the last rank that was read.
pub(super) struct Odometer<'a, R, const W: usize> {
    /// The weight of each label's digit. Label 0 has only one place, and its weight is that of the turns above it.
    weights: &'a [R],
    endings: &'a Endings<W>,
    /// The bits below the last label's digit.
    shift: u32,
    /// For each early label: the rank with all later digits zero, and the order of the labels up to it.
    levels: Vec<(R, Slots<W>)>,
    /// The order of all early labels, and then the late ones.
    early: Slots<W>,
    turns: R,
}

impl<'a, R: Rank, const W: usize> Odometer<'a, R, W> {
    /// An odometer at rank 0. There is at least one weight, and the last is a power of two.
    pub fn new(weights: &'a [R], endings: &'a Endings<W>) -> Self {
        let (zero, early, shift) = (
            R::small(0),
            Slots([[0; 8]; W]),
            weights[weights.len() - 1].low().ilog2(),
        );
        let mut odometer = Self {
            weights,
            endings,
            shift,
            levels: vec![(zero, early); endings.early],
            early,
            turns: zero,
        };
        odometer.redo(0, zero);
        odometer
    }

    #[inline(always)]
    pub fn read(&mut self, rank: R) -> Reading<'a, R, W> {
        let last = self.levels.len() - 1;
        if !self.holds(last, rank) {
            self.advance(rank);
        }
        let ending =
            &self.endings.slots[(rank.minus(self.levels[last].0).low() >> self.shift) as usize];
        Reading {
            rank,
            turns: self.turns,
            early: self.early,
            ending,
        }
    }

    /// Whether `rank` has the digits of the last rank, down to that of `label`.
    fn holds(&self, label: usize, rank: R) -> bool {
        rank.minus(self.levels[label].0) < self.weights[label]
    }

    fn advance(&mut self, rank: R) {
        let kept = (0..self.levels.len())
            .rev()
            .find(|&label| self.holds(label, rank));
        if kept.is_none() {
            self.turns = rank / self.weights[0];
            self.levels[0].0 = self.turns * self.weights[0];
        }
        self.redo(kept.unwrap_or(0), rank);
    }

    /// Works out the levels after `kept`.
    fn redo(&mut self, kept: usize, rank: R) {
        let (base, mut slots) = self.levels[kept];
        let mut rest = rank.minus(base);
        let later = self.levels[kept + 1..]
            .iter_mut()
            .zip(&self.weights[kept + 1..]);
        for (label, (level, &weight)) in (kept + 1..).zip(later) {
            let mut slot = 0;
            if rest.max(weight) <= R::small(u64::MAX) {
                (slot, rest) = (
                    (rest.low() / weight.low()) as usize,
                    R::small(rest.low() % weight.low()),
                );
            } else {
                // A digit is small, and wide division is slow.
                while rest >= weight {
                    (slot, rest) = (slot + 1, rest.minus(weight));
                }
            }
            slots = slots.with(slot, label);
            *level = (rank.minus(rest), slots);
        }
        self.early = Slots(from_fn(|word| {
            (u64::from_le_bytes(slots.0[word]) | self.endings.late[word]).to_le_bytes()
        }));
    }
}
