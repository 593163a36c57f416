//! Builds a pattern database by a breadth-first search that moves 120 placements with each word.
//!
//! Slides of the other tiles are free, so the blank is anywhere in a *region*: a connected part of the cells that
//! the pattern leaves empty. Each region of each set of cells has a bitmap of the orders reached so far.

use super::order::Jump;
use super::{Pattern, WORD_BYTES};
use crate::Cancel;
use rayon::prelude::*;

/// The orders of five tiles, a bit each.
type Word = u128;

/// The search's state for one set of cells.
struct Set<'a> {
    cells: u16,
    regions: Vec<Region>,
    /// The four lowest bits of half the distance of each order.
    entries: &'a mut [u8],
    /// The fifth bit.
    carries: Vec<Word>,
}

struct Region {
    /// The slides that end with the blank in this region.
    sources: Vec<Source>,
    reached: Vec<Word>,
    /// Whether `reached` grew at its last turn.
    grew: bool,
}

struct Source {
    /// The set's position among those of its colour.
    set: usize,
    region: usize,
    jump: Jump,
}

/// The database of `pattern`, unless the work is cancelled.
pub(super) fn entries(
    pattern: &Pattern,
    cancel: &Cancel,
    progress: &dyn Fn(f64),
) -> Option<Vec<u8>> {
    let mut entries = vec![0; pattern.bytes()];
    let mut sets = start(pattern, &mut entries);
    let shuffle = Shuffle::new(pattern);
    let placements = pattern.sets.len() * pattern.orders.words.len() * pattern.orders.bits.len();
    let mut found = 1;
    // Each slide changes a set's colour, so one colour is read while the other is written.
    for distance in 1usize.. {
        let [even, odd] = &mut sets;
        let (targets, sources) = if distance % 2 == 0 {
            (even, &*odd)
        } else {
            (odd, &*even)
        };
        let half = (distance / 2 % 32) as u8;
        let advance = |set: &mut Set| {
            (!cancel.is_cancelled()).then(|| set.advance(pattern, &shuffle, sources, half))
        };
        found += targets.par_iter_mut().map(advance).sum::<Option<usize>>()?;
        progress(found as f64 / placements as f64);
        if !targets
            .iter()
            .flat_map(|set| &set.regions)
            .any(|region| region.grew)
        {
            break;
        }
    }
    sets.into_par_iter()
        .flatten()
        .for_each(|set| subtract_taxicab(pattern, set));
    Some(entries)
}

/// The sets at an even and at an odd distance, with only the solved placement reached.
fn start<'a>(pattern: &Pattern, entries: &'a mut [u8]) -> [Vec<Set<'a>>; 2] {
    let solved = pattern.place(&pattern.tiles);
    let colour = |set: u16| {
        cells(set ^ solved.set)
            .map(|cell| usize::from(pattern.steps(cell, 0)))
            .sum::<usize>()
            % 2
    };
    let beside: Vec<u16> = (0..pattern.grid.cells() as u8)
        .map(|a| {
            (0..pattern.grid.cells() as u8)
                .filter(|&b| pattern.steps(a, b) == 1)
                .map(|b| 1 << b)
                .sum()
        })
        .collect();
    let mut counts = [0; 2];
    let number = |&set: &u16| {
        counts[colour(set)] += 1;
        (counts[colour(set)] - 1, regions(set, &beside))
    };
    let numbered: Vec<(usize, Vec<u16>)> = pattern.sets.iter().map(number).collect();

    let region = |set: u16, empty: u16| {
        let slides = cells(empty)
            .flat_map(|from| cells(beside[usize::from(from)] & set).map(move |to| (from, to)));
        let source = |(from, to): (u8, u8)| {
            let before = set ^ 1 << from ^ 1 << to;
            let (set, regions) = &numbered[usize::from(pattern.rank[usize::from(before)])];
            let region = regions
                .iter()
                .take_while(|&region| region >> to & 1 == 0)
                .count();
            Source {
                set: *set,
                region,
                jump: Jump::of_slide(before, from, to),
            }
        };
        let mut reached = vec![0; pattern.orders.words.len()];
        let grew = set == solved.set && empty >> pattern.home & 1 == 1;
        reached[usize::from(solved.word)] = Word::from(grew) << solved.bit;
        Region {
            sources: slides.map(source).collect(),
            reached,
            grew,
        }
    };
    let rows = entries
        .par_chunks_mut(pattern.row_bytes())
        .zip(&pattern.sets)
        .zip(&numbered);
    let (even, odd) = rows.partition_map(|((entries, &set), (_, empty))| {
        let regions = empty.iter().map(|&empty| region(set, empty)).collect();
        let state = Set {
            cells: set,
            regions,
            entries,
            carries: vec![0; pattern.orders.words.len()],
        };
        if colour(set) == 0 {
            rayon::iter::Either::Left(state)
        } else {
            rayon::iter::Either::Right(state)
        }
    });
    [even, odd]
}

fn cells(set: u16) -> impl Iterator<Item = u8> + Clone {
    (0..16).filter(move |cell| set >> cell & 1 == 1)
}

/// The connected parts of the cells outside `set`.
fn regions(set: u16, beside: &[u16]) -> Vec<u16> {
    let mut regions: Vec<u16> = Vec::new();
    for cell in cells(!set).take_while(|&cell| usize::from(cell) < beside.len()) {
        let joined = regions
            .extract_if(.., |region| *region & beside[usize::from(cell)] != 0)
            .sum::<u16>();
        regions.push(joined | 1 << cell);
    }
    regions
}

impl Set<'_> {
    /// Takes in the neighbours of what `sources` have reached, and counts the orders that are new to every region.
    fn advance(
        &mut self,
        pattern: &Pattern,
        shuffle: &Shuffle,
        sources: &[Set],
        half: u8,
    ) -> usize {
        let words = &pattern.orders.words;
        let full = Word::MAX >> (Word::BITS as usize - pattern.orders.bits.len());
        let mut found = 0;
        let mut incoming = vec![0; words.len()];
        for number in 0..self.regions.len() {
            let region = &mut self.regions[number];
            region.grew = false;
            let fresh = region
                .sources
                .iter()
                .map(|source| (source.jump, &sources[source.set].regions[source.region]));
            let mut fresh = fresh.filter(|(_, source)| source.grew).peekable();
            if fresh.peek().is_none() {
                continue;
            }
            incoming.copy_from_slice(&region.reached);
            for (jump, source) in fresh {
                if jump == Jump::NONE {
                    incoming
                        .iter_mut()
                        .zip(&source.reached)
                        .for_each(|(to, from)| *to |= from);
                    continue;
                }
                for (&word, &(to, left)) in source.reached.iter().zip(words.steps(jump)) {
                    let to = &mut incoming[usize::from(to)];
                    if left == Jump::NONE || word == full {
                        *to |= word;
                    } else if word != 0 && *to != full {
                        *to |= shuffle.apply(left, word);
                    }
                }
            }
            for (word, &now) in incoming.iter().enumerate() {
                if now != self.regions[number].reached[word] {
                    let new = self
                        .regions
                        .iter()
                        .fold(now, |new, region| new & !region.reached[word]);
                    record(
                        &mut self.entries[word * WORD_BYTES..][..WORD_BYTES],
                        new,
                        half % 16,
                    );
                    self.carries[word] |= new * Word::from(half / 16);
                    found += new.count_ones() as usize;
                    self.regions[number].reached[word] = now;
                    self.regions[number].grew = true;
                }
            }
        }
        found
    }
}

/// Writes `value` into the empty entries that `bits` names.
fn record(entries: &mut [u8], bits: Word, value: u8) {
    for (entries, byte) in entries.as_chunks_mut().0.iter_mut().zip(bits.to_le_bytes()) {
        // Spreads eight bits to the lowest bits of eight entries.
        let spread = (u32::from(byte) | u32::from(byte) << 12) & 0x000f_000f;
        let spread = (spread | spread << 6) & 0x0303_0303;
        let spread = (spread | spread << 3) & 0x1111_1111;
        *entries = (u32::from_le_bytes(*entries) | (spread * u32::from(value))).to_le_bytes();
    }
}

/// Permutes the bits of a word: by jump, the image of each value of each byte.
struct Shuffle(Vec<[[Word; 256]; 15]>);

impl Shuffle {
    fn new(pattern: &Pattern) -> Self {
        let table = |jump| {
            let steps = pattern.orders.bits.steps(jump);
            let image = |byte: usize, value: usize| {
                let set = steps
                    .iter()
                    .skip(8 * byte)
                    .take(8)
                    .enumerate()
                    .filter(|(bit, _)| value >> bit & 1 == 1);
                set.fold(0, |image, (_, &(to, _))| image | 1 << to)
            };
            std::array::from_fn(|byte| std::array::from_fn(|value| image(byte, value)))
        };
        Self(Jump::all().map(table).collect())
    }

    fn apply(&self, jump: Jump, word: Word) -> Word {
        let images = self.0[jump.index()].iter().zip(word.to_le_bytes());
        images.fold(0, |image, (images, byte)| image | images[usize::from(byte)])
    }
}

/// Turns half the distances on one set of cells into half their excess over the taxicab sum.
///
/// An excess above 30, which only trays of two columns have, is stored as 30. That leaves a lower bound.
fn subtract_taxicab(pattern: &Pattern, set: Set) {
    let cells: Vec<u8> = cells(set.cells).collect();
    let steps: Vec<Vec<u8>> = pattern
        .tiles
        .iter()
        .map(|&home| {
            cells
                .iter()
                .map(|&cell| pattern.steps(cell, home))
                .collect()
        })
        .collect();
    // The last tiles' sums depend only on which slots the first ones take.
    let mut last_sums: [Option<[u8; 2 * WORD_BYTES]>; 256] = [None; 256];
    let words = set.entries.chunks_exact_mut(WORD_BYTES).zip(set.carries);
    for (first, (entries, carries)) in pattern.orders.words.placements.iter().zip(words) {
        let taken: usize = first.iter().map(|slot| 1 << slot).sum();
        let sums = last_sums[taken].get_or_insert_with(|| {
            let free: Vec<usize> = (0..cells.len())
                .filter(|slot| taken >> slot & 1 == 0)
                .collect();
            let mut sums = [0; 2 * WORD_BYTES];
            for (sum, last) in sums.iter_mut().zip(&pattern.orders.bits.placements) {
                *sum = last
                    .iter()
                    .zip(&steps[first.len()..])
                    .map(|(&slot, steps)| steps[free[usize::from(slot)]])
                    .sum();
            }
            sums
        });
        let first_sum: u8 = first
            .iter()
            .zip(&steps)
            .map(|(&slot, steps)| steps[usize::from(slot)])
            .sum();
        let mut fifth = [0; WORD_BYTES];
        record(&mut fifth, carries, 1);
        for ((pair, fifth), sums) in entries.iter_mut().zip(fifth).zip(sums.as_chunks::<2>().0) {
            let excess =
                |half: u8, sum: u8| (half.wrapping_sub((first_sum + sum) / 2) % 32).min(15);
            *pair = excess(*pair & 15 | fifth << 4, sums[0])
                | excess(*pair >> 4 | fifth & 16, sums[1]) << 4;
        }
    }
}
