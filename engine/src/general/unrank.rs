//! Finds the label in each slot of a board from the board's rank. [`super::digits`] has the terms.
//!
//! The digit of a label is the number of lower labels before it. So the order is rebuilt by taking
//! the labels from 0 upwards, and inserting each at the position that its digit gives. The digits
//! 0, 0, 0 and 2 give `[0]`, then `[1 0]`, then `[2 1 0]`, and last `[2 1 3 0]`.
//!
//! To do that in full for every rank would be slow. Ranks arrive in ascending order, so the high
//! digits change seldom and the low ones all the time, and each kind has its own shortcut:
//!
//! - The *early* labels have the high digits. An [`Unranker`] keeps their order after each
//!   insertion, and starts again only from the first digit that differs from the last rank's.
//! - The few *late* labels have the low digits. [`LatePatterns`] lists the result of inserting them
//!   for every value of those digits, with placeholders for the early labels.
//!
//! Say that labels 0 and 1 are early in the example, so that their order is `[1 0]`. The pattern
//! for the late digits 0 and 2 is `[2 0 3 1]`, in which 0 and 1 stand for the first and the second
//! of the early labels. Each entry of the pattern is looked up in `[1 0 2 3]`, which is the early
//! order followed by the late labels, and that gives `[2 1 3 0]` again.

use super::Rank;
use super::sum::flip_bit;
use std::array::from_fn;

/// More than the slots of any puzzle whose ranks fit in 192 bits.
const MAX_SLOTS: usize = 64;
/// The most patterns in the table. As many labels as fit within this limit are made late.
const MAX_PATTERNS: usize = 2048;

/// The label in each slot, as one byte each in `W` words.
#[derive(Clone, Copy, Hash)]
struct Slots<const W: usize>([[u8; 8]; W]);

impl<const W: usize> Slots<W> {
    const ZERO: Self = Self([[0; 8]; W]);

    /// For each slot, a mask of the bytes before it.
    const BYTES_BEFORE: [[u64; W]; MAX_SLOTS] = {
        let mut masks = [[0; W]; MAX_SLOTS];
        let mut slot = 1;
        while slot < MAX_SLOTS {
            masks[slot] = masks[slot - 1];
            let byte = slot - 1;
            if byte < 8 * W {
                masks[slot][byte / 8] |= 0xff << (8 * (byte % 8));
            }
            slot += 1;
        }
        masks
    };

    /// Each slot holds its own number.
    fn identity() -> Self {
        Self(from_fn(|word| from_fn(|byte| (8 * word + byte) as u8)))
    }

    #[inline]
    fn label(&self, slot: usize) -> usize {
        usize::from(self.0.as_flattened()[slot])
    }

    /// Flips a bit in one of the first four slots for a test.
    fn flip_bit(&mut self, random: u64) {
        self.0[0][(random / 8 % 4) as usize] ^= 1 << (random % 8);
    }

    /// A copy with `label` inserted at `slot`, and the labels from there on moved up by one. It
    /// works on whole words with masks, so that it needs no branch.
    #[inline]
    fn with_inserted(&self, slot: usize, label: usize) -> Self {
        let words = self.0.map(u64::from_le_bytes);
        // The remainders change nothing, but they save the bounds checks.
        let before = &Self::BYTES_BEFORE[slot % MAX_SLOTS];
        let up_to_and_including = &Self::BYTES_BEFORE[(slot + 1) % MAX_SLOTS];
        let label_in_every_byte = label as u64 * 0x0101_0101_0101_0101;
        Self(from_fn(|index| {
            let carried = if index > 0 { words[index - 1] >> 56 } else { 0 };
            let shifted = (words[index] << 8) | carried;
            let unmoved = words[index] & before[index];
            let inserted = label_in_every_byte & (before[index] ^ up_to_and_including[index]);
            let moved = shifted & !up_to_and_including[index];
            (unmoved | inserted | moved).to_le_bytes()
        }))
    }
}

/// Every way to insert the late labels among the early ones.
#[derive(Hash)]
pub(super) struct LatePatterns<const W: usize> {
    /// The number of early labels, which is at least 1.
    early_labels: usize,
    /// Indexed by the digits of the late labels, read as one number. Each slot of a pattern holds
    /// either a late label, or the position of an early label among the early ones.
    patterns: Vec<Slots<W>>,
    /// The words of a [`Slots`] with zeros for the early labels, and each late label in the slot of
    /// its own number.
    late_labels: [u64; W],
}

impl<const W: usize> LatePatterns<W> {
    pub fn new(labels: usize) -> Self {
        let pattern_count = |early: usize| (early + 1..=labels).fold(1, usize::saturating_mul);
        let early_labels = (1..labels)
            .find(|&early| pattern_count(early) <= MAX_PATTERNS)
            .unwrap_or(1);

        let identity = Slots::identity();
        let mut patterns = vec![identity];
        for label in early_labels..labels {
            let mut longer = Vec::with_capacity(patterns.len() * (label + 1));
            for pattern in &patterns {
                for slot in 0..=label {
                    longer.push(pattern.with_inserted(slot, label));
                }
            }
            patterns = longer;
        }

        let early_mask = Slots::<W>::BYTES_BEFORE[early_labels];
        Self {
            early_labels,
            patterns,
            late_labels: from_fn(|word| u64::from_le_bytes(identity.0[word]) & !early_mask[word]),
        }
    }

    /// Flips a bit of a pattern for a test.
    pub fn flip_bit(&mut self, random: u64) {
        let at = (random >> 8) as usize % self.patterns.len();
        self.patterns[at].flip_bit(random);
    }
}

/// A rank, together with what is needed to find the label in any slot of its board.
#[derive(Clone, Copy)]
pub(super) struct Unranked<'a, R, const W: usize> {
    pub rank: R,
    /// The digits that hold the turns of the tiles, as one number.
    pub turns: R,
    /// The order of the early labels, followed by the late labels.
    lookup: Slots<W>,
    pattern: &'a Slots<W>,
}

impl<R: Rank, const W: usize> Unranked<'_, R, W> {
    #[inline]
    pub fn label(&self, slot: usize) -> usize {
        self.lookup.label(self.pattern.label(slot))
    }

    /// Gives the same as [`Unranked::label`], but faster if it is called for many slots.
    #[inline(always)]
    pub fn labels(&self) -> impl Fn(usize) -> usize {
        // With room for any entry of a pattern, the look-ups need no bounds checks.
        let mut lookup = [0; MAX_SLOTS];
        lookup[..8 * W].copy_from_slice(self.lookup.0.as_flattened());
        move |slot| usize::from(lookup[self.pattern.label(slot) % MAX_SLOTS])
    }

    /// The sum of all its words, which changes when any one bit does. It is computed twice for every
    /// state, for which a fingerprint would be too slow.
    #[inline(always)]
    pub fn checksum(&self) -> u64 {
        let mut sum = std::ptr::from_ref(self.pattern).addr() as u64;
        for word in self.lookup.0 {
            sum = sum.wrapping_add(u64::from_le_bytes(word));
        }
        sum.wrapping_add(self.rank.sum_of_words())
            .wrapping_add(self.turns.sum_of_words())
    }

    /// Flips a bit for a test.
    pub fn flip_bit(&mut self, random: u64) {
        if random.is_multiple_of(2) {
            self.lookup.flip_bit(random / 2);
        } else {
            flip_bit(std::slice::from_mut(&mut self.rank), random / 2);
        }
    }
}

/// The state of unranking just after one early label has been inserted.
#[derive(Clone, Copy)]
struct Prefix<R, const W: usize> {
    /// The rank, with all digits below this label's set to zero.
    rank: R,
    /// The order of the labels up to this one.
    order: Slots<W>,
}

/// Unranks one rank after another. It is fastest when each is close to the one before.
pub(super) struct Unranker<'a, R, const W: usize> {
    /// The result of [`Digits::weights`](super::digits::Digits::weights).
    weights: &'a [R],
    late: &'a LatePatterns<W>,
    /// The number of bits in the last digit, which holds the blank's cell.
    blank_bits: u32,
    /// The prefix of the last rank at each early label.
    prefixes: Vec<Prefix<R, W>>,
    /// [`Unranked::lookup`] for the last rank.
    lookup: Slots<W>,
    /// [`Unranked::turns`] for the last rank.
    turns: R,
}

impl<'a, R: Rank, const W: usize> Unranker<'a, R, W> {
    /// Starts as if the last rank had been 0. There must be at least one weight, and the last must
    /// be a power of two.
    pub fn new(weights: &'a [R], late: &'a LatePatterns<W>) -> Self {
        let zero = R::small(0);
        let empty_prefix = Prefix {
            rank: zero,
            order: Slots::ZERO,
        };
        let mut unranker = Self {
            weights,
            late,
            blank_bits: weights[weights.len() - 1].low().ilog2(),
            prefixes: vec![empty_prefix; late.early_labels],
            lookup: Slots::ZERO,
            turns: zero,
        };
        unranker.recompute_after(0, zero);
        unranker
    }

    #[inline(always)]
    pub fn unrank(&mut self, rank: R) -> Unranked<'a, R, W> {
        let last_early = self.prefixes.len() - 1;
        if !self.shares_prefix(last_early, rank) {
            self.update_prefixes(rank);
        }
        let late_digits = rank.minus(self.prefixes[last_early].rank).low() >> self.blank_bits;
        Unranked {
            rank,
            turns: self.turns,
            lookup: self.lookup,
            pattern: &self.late.patterns[late_digits as usize],
        }
    }

    /// Whether `rank` has the same digits as the last rank, from the top down to that of `label`.
    fn shares_prefix(&self, label: usize, rank: R) -> bool {
        rank.minus(self.prefixes[label].rank) < self.weights[label]
    }

    fn update_prefixes(&mut self, rank: R) {
        let last_shared = (0..self.prefixes.len())
            .rev()
            .find(|&label| self.shares_prefix(label, rank));
        if last_shared.is_none() {
            // Even the turns differ. They are all that the prefix of label 0 holds.
            self.turns = rank / self.weights[0];
            self.prefixes[0].rank = self.turns * self.weights[0];
        }
        self.recompute_after(last_shared.unwrap_or(0), rank);
    }

    /// Recomputes the prefixes of `rank` after that of the label `last_shared`, which is still
    /// right.
    fn recompute_after(&mut self, last_shared: usize, rank: R) {
        let mut order = self.prefixes[last_shared].order;
        let mut rest = rank.minus(self.prefixes[last_shared].rank);
        let first = last_shared + 1;
        let stale = self.prefixes[first..]
            .iter_mut()
            .zip(&self.weights[first..]);
        for (label, (prefix, &weight)) in (first..).zip(stale) {
            let digit = take_digit(&mut rest, weight);
            order = order.with_inserted(digit, label);
            *prefix = Prefix {
                rank: rank.minus(rest),
                order,
            };
        }
        self.lookup = Slots(from_fn(|word| {
            (u64::from_le_bytes(order.0[word]) | self.late.late_labels[word]).to_le_bytes()
        }));
    }
}

/// Divides `rest` by `weight`. It returns the quotient and leaves the remainder in `rest`.
#[inline(always)]
fn take_digit<R: Rank>(rest: &mut R, weight: R) -> usize {
    if (*rest).max(weight) <= R::small(u64::MAX) {
        let digit = rest.low() / weight.low();
        *rest = R::small(rest.low() % weight.low());
        return digit as usize;
    }
    // Division of wider numbers is slow, and a digit is small, so it is faster to subtract.
    let mut digit = 0;
    while *rest >= weight {
        *rest = rest.minus(weight);
        digit += 1;
    }
    digit
}
