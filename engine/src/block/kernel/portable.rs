//! Word operations in plain integers, without branches, for any processor.

use super::BitMove;
use super::wordwise::WordOps;

/// How the bytes that one mask names are packed: each falls by its number of missing bytes below, which is done in
/// three rounds, of one, two and four bytes.
#[derive(Clone, Copy)]
struct Route {
    /// The bytes that move in each round, at their places before it.
    rounds: [u64; 3],
    present: u64,
}

static ROUTES: [Route; 256] = {
    let (mut routes, mut mask) = (
        [Route {
            rounds: [0; 3],
            present: 0,
        }; 256],
        0usize,
    );
    while mask < 256 {
        let (mut rest, mut packed) = (mask, 0);
        while rest != 0 {
            let mut at = rest.trailing_zeros();
            let (fall, mut round) = (at - packed, 0);
            routes[mask].present |= 0xff << (8 * at);
            while round < 3 {
                if fall >> round & 1 == 1 {
                    routes[mask].rounds[round] |= 0xff << (8 * at);
                    at -= 1 << round;
                }
                round += 1;
            }
            (rest, packed) = (rest & (rest - 1), packed + 1);
        }
        mask += 1;
    }
    routes
};

/// Not every processor counts bits in one instruction.
static COUNTS: [u8; 256] = {
    let (mut counts, mut mask) = ([0; 256], 0usize);
    while mask < 256 {
        counts[mask] = mask.count_ones() as u8;
        mask += 1;
    }
    counts
};

pub(super) struct Portable;

impl WordOps for Portable {
    #[inline(always)]
    unsafe fn expand(mut packed: u64, present: u8) -> u64 {
        let route = &ROUTES[usize::from(present)];
        for round in [2, 1, 0] {
            packed ^= (packed ^ packed << (8 << round)) & route.rounds[round];
        }
        packed & route.present
    }

    #[inline(always)]
    unsafe fn compress(mut word: u64) -> (u64, u8) {
        const LOW_SEVEN: u64 = u64::from_ne_bytes([0x7f; 8]);
        // The sum carries into a byte's top bit if any lower bit is set; the product gathers the eight top bits.
        let tops = (((word & LOW_SEVEN) + LOW_SEVEN) | word) & !LOW_SEVEN;
        let present = (tops.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8;
        for (round, moving) in ROUTES[usize::from(present)].rounds.into_iter().enumerate() {
            word = word & !moving | (word & moving) >> (8 << round);
        }
        (word, present)
    }

    #[inline(always)]
    unsafe fn permute(word: u64, bit_move: &BitMove) -> u64 {
        let by_byte = bit_move.images().iter().zip(word.to_le_bytes());
        by_byte.fold(0, |moved, (images, byte)| moved | images[usize::from(byte)])
    }

    #[inline(always)]
    unsafe fn word_mask(line: &[u64; 8]) -> u8 {
        line.iter()
            .rev()
            .fold(0, |mask, &word| mask << 1 | u8::from(word != 0))
    }

    #[inline(always)]
    unsafe fn count(mask: u8) -> usize {
        COUNTS[usize::from(mask)].into()
    }

    #[inline(always)]
    unsafe fn prefetch(_: *const u8) {}
}
