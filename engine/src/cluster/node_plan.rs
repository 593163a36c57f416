//! Estimates how much each rank will store and send, if each keeps its packs on its own disks.
//!
//! Nearly all of a search's bytes are in its wide layers, and there all segment groups weigh about
//! the same. So the estimate draws segment groups at random, and has the real scheduler assign them
//! to ranks as if they were tasks. It then follows the moves out of each segment. A segment is sent
//! once for each segment group of another rank that those moves lead to.

use super::scheduler::{FEW_RANKS, Scheduler};
use crate::block::{PerfectHash, SegmentGroup};

/// The number of segment groups drawn for each rank, and the limits for all ranks together.
const DRAWS_PER_RANK: usize = 256;
const MIN_DRAWS: usize = 1 << 15;
const MAX_DRAWS: usize = 1 << 20;
/// With more than [`FEW_RANKS`], a rank's share breaks up over time. It is taken to consist of this
/// many separate ranges of keys.
const RANGES_PER_SHARE: usize = 24;
/// Tasks move between ranks to keep the shares even. For each byte written, that sends this many
/// more bytes for each rank, up to [`FEW_RANKS`] of them.
const BALANCING_TRAFFIC: f64 = 0.06;
/// A rank that steals tasks stores up to this many times its share.
const DISK_MARGIN: f64 = 1.15;

/// What each node of a cluster needs if each keeps its own packs. The figures for one node are
/// those of the busiest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodePlan {
    /// The number of nodes.
    pub ranks: usize,
    /// The fraction of all moves that lead from one node's boards to another's.
    pub crossing_moves: f64,
    /// The most disk in use on one node, with a margin.
    pub peak_disk_bytes: f64,
    /// The most that one node sends during the whole search. It receives about as much.
    pub bytes_sent: f64,
    /// What all nodes send together.
    pub total_bytes_sent: f64,
}

/// How a search divides among the ranks, in ratios that do not depend on the size of the search.
pub(crate) struct Partition {
    ranks: usize,
    crossing_moves: f64,
    /// The largest fraction of the packs' bytes that one rank stores.
    pub largest: f64,
    /// The bytes that the busiest rank sends, for each byte that the search writes.
    most_sent: f64,
    /// The bytes that all ranks send, for each byte that the search writes.
    total_sent: f64,
}

impl Partition {
    pub fn new(perfect_hash: &PerfectHash, ranks: usize) -> Self {
        let sample = Sample::draw(perfect_hash, ranks);
        let load = Load::of(&sample, perfect_hash, ranks);
        let total_stored: f64 = load.stored.iter().sum();
        let total_sent: f64 = load.sent.iter().sum();
        let most_stored = maximum(&load.stored);
        let balancing = if sample.groups.len() > 1 {
            BALANCING_TRAFFIC * ranks.min(FEW_RANKS) as f64
        } else {
            0.0
        };
        Self {
            ranks,
            crossing_moves: load.crossing_moves / load.moves.max(1.0),
            largest: (DISK_MARGIN * most_stored / total_stored).min(1.0),
            most_sent: maximum(&load.sent) / total_stored + balancing * most_stored / total_stored,
            total_sent: total_sent / total_stored + balancing,
        }
    }

    /// Scales the ratios to a search with this peak of disk in use and this total of bytes written.
    pub fn plan(&self, peak_disk_bytes: f64, bytes_written: f64) -> NodePlan {
        NodePlan {
            ranks: self.ranks,
            crossing_moves: self.crossing_moves,
            peak_disk_bytes: (self.largest * peak_disk_bytes).ceil(),
            bytes_sent: (self.most_sent * bytes_written).ceil(),
            total_bytes_sent: (self.total_sent * bytes_written).ceil(),
        }
    }
}

/// The segment groups of random boards, assigned to ranks. The three lists are parallel.
struct Sample {
    /// The distinct segment groups, in order.
    groups: Vec<SegmentGroup>,
    /// How often each was drawn.
    weights: Vec<u64>,
    /// The rank to which each is assigned.
    owners: Vec<usize>,
}

impl Sample {
    fn draw(perfect_hash: &PerfectHash, ranks: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut board: Vec<u8> = (0..perfect_hash.cells() as u8).collect();
        let draws = ranks
            .saturating_mul(DRAWS_PER_RANK)
            .clamp(MIN_DRAWS, MAX_DRAWS);
        let mut drawn = Vec::with_capacity(draws);
        for _ in 0..draws {
            rng.shuffle(&mut board);
            let (segment, _) = perfect_hash.stored(perfect_hash.address(&board).segment);
            drawn.push(segment.group());
        }
        drawn.sort_unstable();

        let mut groups = Vec::new();
        let mut weights = Vec::new();
        for repeats in drawn.chunk_by(|a, b| a == b) {
            groups.push(repeats[0]);
            weights.push(repeats.len() as u64);
        }
        // The keys are cut into equal ranges, which go to the ranks in rotation.
        let preferred_rank = |index: usize| {
            let range = index * ranks * RANGES_PER_SHARE / groups.len();
            Some(range % ranks)
        };
        let owners = Scheduler::new(weights.clone(), ranks, preferred_rank).assignments();
        Self {
            groups,
            weights,
            owners,
        }
    }

    /// The rank of any segment group. One that was not drawn goes with the drawn one before it.
    fn owner(&self, group: SegmentGroup) -> usize {
        let after = self.groups.partition_point(|&drawn| drawn <= group);
        self.owners[after.saturating_sub(1)]
    }
}

/// Totals over the segments of a [`Sample`], in which each counts as often as it was drawn.
struct Load {
    /// The segments that each rank stores.
    stored: Vec<f64>,
    /// The segments that each rank sends.
    sent: Vec<f64>,
    moves: f64,
    /// The moves that lead to another rank's segment.
    crossing_moves: f64,
}

impl Load {
    fn of(sample: &Sample, perfect_hash: &PerfectHash, ranks: usize) -> Self {
        let mut load = Self {
            stored: vec![0.0; ranks],
            sent: vec![0.0; ranks],
            moves: 0.0,
            crossing_moves: 0.0,
        };
        for (index, &group) in sample.groups.iter().enumerate() {
            let rank = sample.owners[index];
            let weight = sample.weights[index] as f64;
            // Even and odd layers may use different segments of a group.
            for depth in [0, 1] {
                for segment in perfect_hash.members(group, depth) {
                    let mut targets: Vec<SegmentGroup> = perfect_hash
                        .neighbours(segment)
                        .map(|neighbour| neighbour.group())
                        .collect();
                    load.moves += weight * targets.len() as f64;
                    targets.retain(|&target| sample.owner(target) != rank);
                    load.crossing_moves += weight * targets.len() as f64;
                    targets.sort_unstable();
                    targets.dedup();
                    load.stored[rank] += weight;
                    load.sent[rank] += weight * targets.len() as f64;
                }
            }
        }
        load
    }
}

fn maximum(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}
