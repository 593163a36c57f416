//! What ranks with directories of their own will keep and send, computed from the graph of segments.
//!
//! In the wide layers, which hold nearly all of the bytes, groups weigh about the same. So groups drawn at random are
//! dealt to the ranks as tasks would be, and a segment is sent once for each group of another rank that it leads to.

use super::dealer::{Dealer, FEW_RANKS};
use crate::block::{PerfectHash, SegmentGroup};

/// The groups drawn for each rank, within bounds for all ranks together.
const DRAWS: (usize, usize, usize) = (256, 1 << 15, 1 << 20);
/// The stretches that a share is taken to have come apart into, among more than a few ranks.
const STRETCHES: usize = 24;
/// Tasks change hands to keep the shares even. For each byte written, that sends so many more for each of a few ranks.
const BALANCING: f64 = 0.06;
/// A rank that takes over tasks keeps so much more than its share.
const DISK_MARGIN: f64 = 1.15;

/// What each node of a cluster needs, if each keeps its own packs. The figures are those of the busiest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodePlan {
    /// The number of nodes.
    pub ranks: usize,
    /// The share of all moves that lead from one node's boards to another's.
    pub crossing_moves: f64,
    /// The most disk in use on one node, with a margin.
    pub peak_disk_bytes: f64,
    /// The most that one node sends in all. It receives about as much.
    pub bytes_sent: f64,
    /// What all nodes send together.
    pub total_bytes_sent: f64,
}

/// A cluster's needs, as shares of one machine's.
pub(crate) struct Partition {
    ranks: usize,
    crossing_moves: f64,
    /// The largest share of the packs.
    pub largest: f64,
    /// For each byte written, the bytes sent by the busiest rank, and by all.
    sent: (f64, f64),
}

impl Partition {
    pub fn new(perfect_hash: &PerfectHash, ranks: usize) -> Self {
        let (mut rng, mut board) = (
            fastrand::Rng::with_seed(0),
            (0..perfect_hash.cells() as u8).collect::<Vec<_>>(),
        );
        let mut draw = || {
            rng.shuffle(&mut board);
            perfect_hash
                .stored(perfect_hash.address(&board).segment)
                .0
                .group()
        };
        let mut drawn: Vec<SegmentGroup> =
            (0..ranks.saturating_mul(DRAWS.0).clamp(DRAWS.1, DRAWS.2))
                .map(|_| draw())
                .collect();
        drawn.sort_unstable();
        let groups: Vec<&[SegmentGroup]> = drawn.chunk_by(|a, b| a == b).collect();
        let home = |at: usize| Some(at * ranks * STRETCHES / groups.len() % ranks);
        let owners = Dealer::new(
            groups.iter().map(|draws| draws.len() as u64).collect(),
            ranks,
            home,
        )
        .owners();
        let owner = |group: SegmentGroup| {
            owners[groups
                .partition_point(|draws| draws[0] <= group)
                .saturating_sub(1)]
        };

        let (mut kept, mut sent, mut moves, mut crossing) =
            (vec![0.0; ranks], vec![0.0; ranks], 0.0, 0.0);
        for draws in &groups {
            let (rank, weight) = (owner(draws[0]), draws.len() as f64);
            for segment in [0, 1]
                .into_iter()
                .flat_map(|depth| perfect_hash.members(draws[0], depth))
            {
                let mut abroad: Vec<SegmentGroup> = perfect_hash
                    .neighbours(segment)
                    .map(|next| next.group())
                    .collect();
                moves += weight * abroad.len() as f64;
                abroad.retain(|&group| owner(group) != rank);
                crossing += weight * abroad.len() as f64;
                abroad.sort_unstable();
                abroad.dedup();
                kept[rank] += weight;
                sent[rank] += weight * abroad.len() as f64;
            }
        }
        let (all, most) = (kept.iter().sum::<f64>(), |of: &[f64]| {
            of.iter().copied().fold(0.0, f64::max)
        });
        let balancing = if groups.len() > 1 {
            BALANCING * ranks.min(FEW_RANKS) as f64
        } else {
            0.0
        };
        let largest = (DISK_MARGIN * most(&kept) / all).min(1.0);
        let sent = (
            most(&sent) / all + balancing * most(&kept) / all,
            sent.iter().sum::<f64>() / all + balancing,
        );
        Self {
            ranks,
            crossing_moves: crossing / moves.max(1.0),
            largest,
            sent,
        }
    }

    /// For a search that takes so much disk at its peak, and writes so much in all.
    pub fn plan(&self, peak_disk_bytes: f64, bytes_written: f64) -> NodePlan {
        NodePlan {
            ranks: self.ranks,
            crossing_moves: self.crossing_moves,
            peak_disk_bytes: (self.largest * peak_disk_bytes).ceil(),
            bytes_sent: (self.sent.0 * bytes_written).ceil(),
            total_bytes_sent: (self.sent.1 * bytes_written).ceil(),
        }
    }
}
