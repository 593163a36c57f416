//! Adds chunks to a pack, and reads each back at once.
//!
//! A pack's checksums and parity are computed from what the encoder gave. If a bit had flipped in
//! the encoder, they would vouch for a chunk that is wrong for good.

use super::chunk::Codec;
use super::sum::Sum;
use super::{Rank, key};
use crate::error::Result;
use crate::guard::{Guard, Guards};
use crate::store::{Draft, Stage};

/// Writes the chunks of one job.
pub(super) struct Writer<'a, R> {
    pub codec: &'a mut Codec<R>,
    pub stage: Stage,
    /// Ascending ranks, before each of which a chunk must end.
    pub cut_points: &'a [R],
    /// A number above every rank.
    pub bound: R,
    pub guards: Guards,
}

impl<R: Rank> Writer<'_, R> {
    /// Adds `ranks` to `draft`, as one entry unless cut points lie among them. Returns the sum of
    /// what the entries decode to.
    pub fn push(&mut self, mut ranks: &[R], draft: &mut Draft) -> Result<Sum<R>> {
        let mut sum = Sum::zero();
        while let Some(&first) = ranks.first() {
            let next_point = self.cut_points.partition_point(|&point| point <= first);
            let len = match self.cut_points.get(next_point) {
                Some(&point) => 1 + ranks[1..].partition_point(|&rank| rank < point),
                None => ranks.len(),
            };
            let (chunk, rest) = ranks.split_at(len);
            sum += self.push_chunk(chunk, draft)?;
            ranks = rest;
        }
        Ok(sum)
    }

    fn push_chunk(&mut self, ranks: &[R], draft: &mut Draft) -> Result<Sum<R>> {
        let guards = self.guards;
        let first = key(ranks[0]);
        let last = key(ranks[ranks.len() - 1]);
        let follows_others = draft
            .last_entry()
            .is_none_or(|(entry, _)| entry.last < first);
        let in_order = follows_others && first <= last;
        guards.require(Guard::RankSets, in_order, "a set of states")?;

        let sum = self.codec.push(ranks, self.stage, draft, guards);
        let read_back = draft
            .last_entry()
            .map(|(entry, bytes)| self.codec.decode(entry, bytes, self.bound, guards));
        let is_right = read_back == Some(Ok(sum));
        guards.require(Guard::NewChunks, is_right, "states that were being encoded")?;
        Ok(sum)
    }
}
