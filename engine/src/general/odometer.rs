//! From rising ranks to the order of the tiles, redoing only the digits that change.

use super::Rank;
use std::array::from_fn;

/// The label in each slot, a byte each, in `W` words.
#[derive(Clone, Copy)]
pub(super) struct Slots<const W: usize>([[u8; 8]; W]);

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
    pub fn label(&self, slot: usize) -> usize {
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
            (words[at] & before[at] | everywhere & (before[at] ^ through[at]) | moved & !through[at]).to_le_bytes()
        }))
    }
}

/// The digits of the last rank that was read.
pub(super) struct Odometer<'a, R, const W: usize> {
    /// The weight of each label's digit. Label 0 has only one place, and its weight is that of the turns above it.
    weights: &'a [R],
    /// For each label: the rank with all later digits zero, and the order of the labels up to it.
    levels: Vec<(R, Slots<W>)>,
    /// The digits above all labels'.
    turns: R,
}

impl<'a, R: Rank, const W: usize> Odometer<'a, R, W> {
    /// An odometer at rank 0. There is at least one weight.
    pub fn new(weights: &'a [R]) -> Self {
        let zero = R::small(0);
        let mut odometer = Self { weights, levels: vec![(zero, Slots([[0; 8]; W])); weights.len()], turns: zero };
        odometer.redo(0, zero);
        odometer
    }

    /// The order of the labels in `rank`, and its digits for the turns.
    #[inline]
    pub fn read(&mut self, rank: R) -> (Slots<W>, R) {
        // The last digit changes so often that asking whether it has costs more than redoing it.
        let mut kept = self.levels.len().saturating_sub(2);
        while rank.minus(self.levels[kept].0) >= self.weights[kept] {
            if kept == 0 {
                self.turns = rank / self.weights[0];
                self.levels[0].0 = rank - rank % self.weights[0];
                break;
            }
            kept -= 1;
        }
        (self.redo(kept, rank), self.turns)
    }

    /// Works out the digits of the labels after `kept`.
    #[inline]
    fn redo(&mut self, kept: usize, rank: R) -> Slots<W> {
        let (base, mut slots) = self.levels[kept];
        let mut rest = rank.minus(base);
        let later = self.levels[kept + 1..].iter_mut().zip(&self.weights[kept + 1..]);
        for (label, (level, &weight)) in (kept + 1..).zip(later) {
            let mut slot = 0;
            if rest.max(weight) <= R::small(u64::MAX) {
                (slot, rest) = ((rest.low() / weight.low()) as usize, R::small(rest.low() % weight.low()));
            } else {
                // A digit is small, and wide division is slow.
                while rest >= weight {
                    (slot, rest) = (slot + 1, rest.minus(weight));
                }
            }
            slots = slots.with(slot, label);
            *level = (rank.minus(rest), slots);
        }
        slots
    }
}
