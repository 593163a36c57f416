//! Orders the 256 values of a byte by how common they are in a stream.

/// A stream is sampled in evenly spaced stretches of this many bytes.
const STRETCH_LEN: usize = 16;
/// About one part in this many of a stream is sampled,
const SAMPLED_DIVISOR: usize = 16;
/// but no fewer and no more stretches than these.
const MIN_STRETCHES: usize = 32;
const MAX_STRETCHES: usize = 512;
/// A value is listed only if the sample has it this often. A lower count is too much a matter of
/// chance to be worth the byte that listing it takes.
const MIN_LISTED_COUNT: u16 = 3;

/// The order of the values that are not listed. Those with few set bits are the likeliest, and among
/// them the lowest comes first. Zero comes last, since only the stream of heads has it.
pub(super) static USUAL_ORDER: [u8; 256] = {
    let mut order = [0; 256];
    let mut len = 0;
    let mut set_bits = 1;
    while set_bits <= 8 {
        let mut value = 1usize;
        while value < 256 {
            if value.count_ones() == set_bits {
                order[len] = value as u8;
                len += 1;
            }
            value += 1;
        }
        set_bits += 1;
    }
    order
};

/// The 256 values of a byte in some order. A value's place in it is its *rank*.
pub(crate) struct Alphabet(pub [u8; 256]);

impl Alphabet {
    /// The `listed` values, and then all others in their [usual order](USUAL_ORDER). It is `None` if
    /// a value is listed twice.
    pub fn starting_with(listed: &[u8]) -> Option<Self> {
        let mut is_listed = [false; 256];
        for &value in listed {
            if std::mem::replace(&mut is_listed[usize::from(value)], true) {
                return None;
            }
        }
        // To avoid a branch, a listed value is stored too, but is overwritten by the next.
        let mut order = [0; 257];
        order[..listed.len()].copy_from_slice(listed);
        let mut len = listed.len();
        for value in USUAL_ORDER {
            order[len] = value;
            len += usize::from(!is_listed[usize::from(value)]);
        }
        order.first_chunk().copied().map(Self)
    }

    /// The rank of each value.
    pub fn ranks(&self) -> [u8; 256] {
        let mut ranks = [0; 256];
        for (rank, &value) in self.0.iter().enumerate() {
            ranks[usize::from(value)] = rank as u8;
        }
        ranks
    }
}

/// What some bytes of a stream say about the whole. That is enough to choose a code by, because a
/// poor choice only costs space.
pub(super) struct Sample {
    alphabet: Alphabet,
    /// The number of values at the start of the alphabet that the sample has put there.
    listed_len: usize,
    /// For each rank, how many of the sampled bytes have that rank or a higher one.
    counts_from: [u16; 256],
}

impl Sample {
    pub fn of(stream: &[u8]) -> Self {
        let stretches = stream.len() / (SAMPLED_DIVISOR * STRETCH_LEN);
        let spacing = stream
            .len()
            .div_ceil(stretches.clamp(MIN_STRETCHES, MAX_STRETCHES));
        let mut counts = [0u16; 256];
        for part in stream.chunks(spacing.max(STRETCH_LEN)) {
            for &byte in part.iter().take(STRETCH_LEN) {
                counts[usize::from(byte)] += 1;
            }
        }

        // A value and its count are joined into one integer, which is quick to sort.
        let mut sort_keys = [0u32; 256];
        let mut common_len = 0;
        for (value, count) in (0..).zip(counts) {
            sort_keys[common_len] = u32::from(u16::MAX - count) << 8 | value;
            common_len += usize::from(count >= MIN_LISTED_COUNT);
        }
        sort_keys[..common_len].sort_unstable();
        // The last value of an alphabet follows from the others.
        let listed_len = common_len.min(255);
        let listed = &sort_keys.map(|key| key as u8)[..listed_len];
        let alphabet = Alphabet::starting_with(listed).expect("each value has one key");

        let mut counts_from = [0; 256];
        let mut sum = 0;
        for (count_from, &value) in counts_from.iter_mut().zip(&alphabet.0).rev() {
            sum += counts[usize::from(value)];
            *count_from = sum;
        }
        Self {
            alphabet,
            listed_len,
            counts_from,
        }
    }

    /// An alphabet with the commonest values first.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The values from which [`Alphabet::starting_with`] makes that alphabet.
    pub fn listed(&self) -> &[u8] {
        &self.alphabet.0[..self.listed_len]
    }

    /// How many of the sampled bytes have this `rank` or a higher one.
    pub fn count_from(&self, rank: usize) -> u32 {
        self.counts_from.get(rank).map_or(0, |&count| count.into())
    }
}
