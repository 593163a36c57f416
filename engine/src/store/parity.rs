//! The parity at the end of a pack, and mending with it.
//!
//! Think of the file as written in rows of `period` bytes. The parity is the last `period` bytes,
//! and is chosen so that every column XORs to zero. With a period of 4:
//!
//! ```text
//! as written      damaged
//! 1 2 3 4         1 2 3 4
//! 5 6 7 8         5 0 0 8
//! 9 1 4 c   <--   9 1 4 c      the parity is `4 c d 5`, and starts where the content ends
//! d 5             d 5
//! -------         -------
//! 0 0 0 0         0 6 7 0      the XOR of each column: the syndrome
//! ```
//!
//! Damage that spans at most `period` bytes touches each column at most once, so the syndrome
//! says exactly how its bytes have changed. It does not say in which row they lie. The pack's
//! checksums settle that: the syndrome is tried at each possible place until the checksum fits.

use super::storage::PAGE;
use std::ops::Range;

/// A pack has about this many rows, so its parity adds a 64th to its size.
const ROWS: usize = 64;

/// The length of the parity for so many bytes of content. It is at least a sector, since a disk
/// loses whole sectors.
pub(super) fn period_for(content_bytes: usize) -> usize {
    content_bytes.div_ceil(ROWS).max(1).next_multiple_of(PAGE)
}

/// The XOR of each column of some bytes of a file.
pub(super) struct Columns(Vec<u8>);

impl Columns {
    /// The columns of no bytes at all.
    pub fn new(period: usize) -> Self {
        Self(vec![0; period])
    }

    /// The syndrome of a whole file.
    pub fn of(file: &[u8], period: usize) -> Self {
        let mut columns = Self::new(period);
        columns.add(0, file);
        columns
    }

    /// XORs in `bytes`, which lie at `offset` in the file.
    pub fn add(&mut self, offset: usize, mut bytes: &[u8]) {
        let mut column = offset % self.0.len();
        while !bytes.is_empty() {
            let (row, rest) = bytes.split_at(bytes.len().min(self.0.len() - column));
            for (sum, byte) in self.0[column..].iter_mut().zip(row) {
                *sum ^= byte;
            }
            bytes = rest;
            column = 0;
        }
    }

    /// XORs the columns into `bytes`, which lie at `offset` in the file. Applied to the last
    /// `period` bytes of a file, its syndrome makes these the right parity for the rest.
    pub fn apply(&self, offset: usize, mut bytes: &mut [u8]) {
        let mut column = offset % self.0.len();
        while !bytes.is_empty() {
            let (row, rest) = bytes.split_at_mut(bytes.len().min(self.0.len() - column));
            for (byte, sum) in row.iter_mut().zip(&self.0[column..]) {
                *byte ^= sum;
            }
            bytes = rest;
            column = 0;
        }
    }

    pub fn are_zero(&self) -> bool {
        self.0.iter().all(|&sum| sum == 0)
    }

    /// Mends `file[part]`, of which these columns are the syndrome, so that `is_sound` holds for
    /// its bytes. Returns whether it does; if not, nothing has changed.
    ///
    /// What is mended leaves the syndrome, so other parts can be mended afterwards.
    pub fn mend(
        &mut self,
        file: &mut [u8],
        part: Range<usize>,
        is_sound: impl Fn(&[u8]) -> bool,
    ) -> bool {
        if is_sound(&file[part.clone()]) {
            return true;
        }
        let period = self.0.len();
        // A whole row mends the longest damage. A single sector still works when damage elsewhere
        // in the file shows in other columns of the syndrome.
        for width in [period, PAGE] {
            // The damage may begin in the part before this one.
            let first_sector = (part.start / PAGE * PAGE).saturating_sub(width - PAGE);
            for sector in (first_sector..part.end).step_by(PAGE) {
                if sector > part.start && self.0[sector % period..][..PAGE] == [0; PAGE] {
                    continue;
                }
                let tried = sector.max(part.start)..part.end.min(sector + width);
                let before = file[tried.clone()].to_vec();
                self.apply(tried.start, &mut file[tried.clone()]);
                if is_sound(&file[part.clone()]) {
                    self.add(tried.start, &before);
                    self.add(tried.start, &file[tried]);
                    return true;
                }
                file[tried].copy_from_slice(&before);
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_parity(content: &[u8], period: usize) -> Vec<u8> {
        let mut file = [content, &vec![0; period]].concat();
        Columns::of(content, period).apply(content.len(), &mut file[content.len()..]);
        file
    }

    #[test]
    fn the_example_in_the_module_comment_is_right() {
        let file = with_parity(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 1], 4);
        assert_eq!(file[10..], [4, 0xc, 0xd, 5]);
    }

    #[test]
    fn any_run_of_sectors_up_to_the_period_is_mended_part_by_part() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut content = vec![0; rng.usize(1..12 * PAGE)];
            rng.fill(&mut content);
            let period = PAGE * rng.usize(1..4);
            let mut file = with_parity(&content, period);
            assert!(Columns::of(&file, period).are_zero());

            let start = rng.usize(..file.len()) / PAGE * PAGE;
            let end = file.len().min(start + rng.usize(1..=period));
            rng.fill(&mut file[start..end]);
            let mut syndrome = Columns::of(&file, period);
            let cut = rng.usize(..content.len());
            for part in [cut..content.len(), 0..cut] {
                let right = &content[part.clone()];
                assert!(syndrome.mend(&mut file, part, |bytes| bytes == right));
            }
            syndrome.apply(content.len(), &mut file[content.len()..]);
            assert!(file == with_parity(&content, period));
        }
    }

    #[test]
    fn two_flips_in_one_column_are_left_as_they_are() {
        let content = vec![7; 3 * PAGE];
        let mut file = with_parity(&content, PAGE);
        file[5] ^= 1;
        file[5 + PAGE] ^= 2;
        let damaged = file.clone();
        let mut syndrome = Columns::of(&file, PAGE);
        assert!(!syndrome.mend(&mut file, 0..content.len(), |bytes| bytes == content));
        assert!(file == damaged);
    }
}
