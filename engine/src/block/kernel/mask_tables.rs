//! Tables with an item for each mask of eight bits.

/// The control byte for which a shuffle gives zero.
const ZERO_BYTE: u8 = 0x80;

/// The controls of two shuffles for each byte mask. AVX2 and NEON can both use them.
#[derive(Hash)]
pub(super) struct Shuffles {
    /// Spreads the lowest bytes of a word over the bytes that the mask names.
    pub expand: [[u8; 8]; 256],
    /// Gathers the bytes that the mask names into the lowest bytes.
    pub compact: [[u8; 8]; 256],
}

pub(super) static SHUFFLES: Shuffles = {
    let mut expand = [[ZERO_BYTE; 8]; 256];
    let mut compact = [[ZERO_BYTE; 8]; 256];
    let mut mask = 0;
    while mask < 256 {
        let mut present_below = 0;
        let mut byte = 0;
        while byte < 8 {
            if mask >> byte & 1 == 1 {
                expand[mask][byte] = present_below as u8;
                compact[mask][present_below] = byte as u8;
                present_below += 1;
            }
            byte += 1;
        }
        mask += 1;
    }
    Shuffles { expand, compact }
};

/// For each mask, the positions of its set bits, followed by zeros.
pub(super) static BIT_POSITIONS: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut mask = 0;
    while mask < 256 {
        let mut count = 0;
        let mut bit = 0;
        while bit < 8 {
            if mask >> bit & 1 == 1 {
                table[mask][count] = bit;
                count += 1;
            }
            bit += 1;
        }
        mask += 1;
    }
    table
};
