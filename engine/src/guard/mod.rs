//! Noticing bits that have flipped in memory.
//!
//! A search runs for days, often on a machine without error-correcting memory. A single false
//! state is enough to make every later layer wrong while all totals still add up, so nothing that
//! waits in memory is taken on trust. A value is [fingerprinted](Checked) when it is made, and
//! compared with its fingerprint after it has been used. A bit that has flipped stays flipped, so
//! the late comparison sees a flip at any earlier moment.
//!
//! A comparison that fails gives [`Stop::MemoryFault`]. Work that was not yet recorded is then
//! thrown away, and the search starts again from its last commit with all its tables made anew.
//! `docs/guards.md` lists the guards, and what each can and cannot see.

mod fingerprint;
#[cfg(test)]
mod injection;
mod mending;

pub(crate) use fingerprint::{Checked, fingerprint};
#[cfg(test)]
pub(crate) use injection::Injection;
pub use mending::Mendings;
pub(crate) use mending::{Hardware, Mending};

use crate::error::{Error, Result, Stop};

/// One of the defences against flipped bits. Tests switch each off in turn, to show that it is
/// needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guard {
    /// A pack's parity mends its bytes.
    Parity,
    /// A pack is compared with its checksums after its parity has been computed.
    NewPack,
    /// The indexes in memory keep their fingerprints.
    Indexes,
    /// The tasks of a sweep keep their fingerprints.
    Tasks,
    /// The manifest in memory keeps its fingerprints, and so do its records of packs.
    Manifest,
    /// The block engine's rules, perfect hash and move tables keep their fingerprints.
    BlockTables,
    /// Each segment group or pack in the plan of a task is listed with its complement.
    PlannedGroups,
    /// The lists of a job of the block engine keep their fingerprints.
    WorkLists,
    /// After its last use, a decoded segment has the checksum that it had before it was encoded.
    DecodedSegments,
    /// Each item of a worker's tables of block targets has a check field. Its indexes of a
    /// pattern's sources are compared with those sources or with a fingerprint.
    BlockTargets,
    /// The transfers of blocks that were carried out have the same sum as those that were listed.
    Transfers,
    /// The bits that are taken out of a block's bitmaps have the parity, or the number, of those
    /// that were put in.
    Bitmaps,
    /// The streams of a new segment agree with each other after they have been encoded.
    NewSegment,
    /// Each segment of a table has as many marks as its layers have boards.
    TableMarks,
    /// The segments of a table keep their fingerprints until they have their checksums.
    TableBytes,
    /// The keys of a table's segments keep their fingerprint, and the last one that was merged is
    /// the one that the length of the file gives.
    TableKeys,
    /// The general engine's tables of moves, weights and patterns keep their fingerprint.
    RankTables,
    /// The ranges of the general engine's jobs and readers keep their fingerprints.
    JobRanges,
    /// Decoded ranks have the same sum after use as they had in the decoder.
    DecodedRanks,
    /// Unranked parents keep their checksum until all their moves are made.
    UnrankedParents,
    /// As many ranks come out of a set as went in, and with the same sum.
    RankSets,
    /// A new chunk is decoded again before its pack is cut.
    NewChunks,
}

/// A kind of memory in which a test can flip a bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Site {
    /// The bytes of entries that have been read and wait to be decoded.
    FetchedBytes,
    /// The bytes of a pack that is being filled.
    DraftBytes,
    /// The index and the counts of a pack that is being filled.
    DraftIndex,
    /// A finished pack on its way to a file, or to its place in memory.
    FinishedPack,
    /// An index in the store's cache.
    Index,
    /// A task that waits for a worker.
    Task,
    /// The record of a finished pack.
    PackRecord,
    /// The counts of a finished layer.
    Counts,
    /// The manifest's text on its way to a file.
    ManifestText,
    /// The flag that says whether a run is complete.
    Completeness,
    /// The farthest boards, on their way into the manifest.
    Farthest,
    /// The block engine's perfect hash, with the puzzle's rules.
    PerfectHash,
    /// The placements of the word level.
    Levels,
    /// A permutation of a block's words.
    WordMove,
    /// A permutation of a word's bits.
    BitMove,
    /// The fingerprint of the kernels' constant tables.
    KernelConstants,
    /// A list of segment groups or of packs, while a sweep is planned.
    PlannedGroups,
    /// The targets, inputs, batches and extents of a job that waits for a worker.
    WaitingWorkList,
    /// The slot move of an input, once its job has begun.
    SlotMove,
    /// The streams of a decoded segment.
    DecodedStreams,
    /// The list of where the blocks of a decoded segment start.
    DecodedHeads,
    /// The list of which segments are decoded.
    DecodedList,
    /// A worker's table of block targets.
    BlockTargets,
    /// The indexes with which the blocks of a pattern's sources are found.
    PatternSources,
    /// The transfers of blocks into a new segment, and their counts.
    Transfers,
    /// The bitmap of a new block.
    NewBitmap,
    /// The bitmap of that block in an older layer.
    OlderBitmap,
    /// The streams and the count of a segment that waits to be encoded.
    NewSegment,
    /// Segments of a table that have been merged, and not yet checked.
    MergedSegments,
    /// Segments of a table that wait to be written.
    WaitingSegments,
    /// The keys of a table's segments, during its merge.
    TableKeys,
    /// The key of the last segment that has been merged.
    LastMergedKey,
    /// The general engine's tables of moves, weights and patterns.
    RankTables,
    /// The ranks that a job of the general engine has still to do.
    JobRange,
    /// How far a reader of chunks has come.
    ReaderCursor,
    /// A reader's list of the chunks that it has fetched.
    ReaderExtents,
    /// The gaps of a chunk, between zstd and the decoder.
    Decoder,
    /// The ranks of a chunk that has been decoded.
    DecodedRanks,
    /// The ranks of the states that are being expanded.
    Parents,
    /// Those states, once they are unranked.
    UnrankedParents,
    /// Their children, on the way into a set.
    Children,
    /// The bitmap of a set of ranks, while it is empty.
    IdleBitmap,
    /// That bitmap, while it is being filled.
    Bitmap,
    /// The flags that say which parts of that bitmap have been written.
    BitmapFlags,
    /// The list of a set of ranks.
    RankList,
    /// Ranks that have been taken out of a bitmap.
    DrainedRanks,
    /// The bytes of a chunk that has just been encoded.
    Encoder,
    /// The sampled boards of a finished layer.
    Sample,
}

/// The guards of one call. Outside tests this holds nothing, and all guards are always on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Guards {
    #[cfg(test)]
    pub injection: Option<&'static Injection>,
}

impl Guards {
    /// Whether `guard` is on.
    #[inline(always)]
    pub fn is_on(&self, guard: Guard) -> bool {
        #[cfg(test)]
        if let Some(injection) = &self.injection {
            return injection.leaves_on(guard);
        }
        let _ = guard;
        true
    }

    /// Fails unless `intact`, which `guard` has found out. `what` names the memory for the user,
    /// as in "a move table".
    #[inline]
    pub fn require(&self, guard: Guard, intact: bool, what: &str) -> Result<()> {
        if intact || !self.is_on(guard) {
            return Ok(());
        }
        Err(Self::fault(what))
    }

    /// The error for memory that is so wrong that the work could not go on even without a guard.
    pub fn fault(what: &str) -> Error {
        Error::Stopped(Stop::MemoryFault(what.into()))
    }

    /// Marks a moment at which a test may flip a bit at `site`. If it does, `flip` is called with
    /// a random number from which to choose the bit. Outside tests this compiles to nothing.
    #[inline(always)]
    pub fn expose(&self, site: Site, flip: impl FnOnce(u64)) {
        #[cfg(test)]
        if let Some(random) = self.injection.as_ref().and_then(|it| it.reach(site)) {
            return flip(random);
        }
        let _ = (site, flip);
    }

    /// Like [`Guards::expose`], for any bit of `bytes`.
    #[inline(always)]
    pub fn expose_bytes(&self, site: Site, bytes: &mut [u8]) {
        if !bytes.is_empty() {
            self.expose(site, |random| {
                bytes[(random / 8) as usize % bytes.len()] ^= 1 << (random % 8);
            });
        }
    }
}
