//! Lets a benchmark time the work that one thread does for all workers, at sizes that no test could
//! reach. The records and the manifest are real, but the packs that they describe do not exist.

use super::checks::Expectations;
use super::directory::LockedRun;
use super::journal::Journal;
use super::manifest::Manifest;
use super::options::Options;
use super::subject::{EngineChoice, Method, Subject};
use crate::Depth;
use crate::error::Result;
use crate::guard::Checked;
use crate::puzzle::Puzzle;
use crate::store::{KeyRange, Pack, Stage, Tally};
use crate::sweep::Piece;
use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// About the size of a pack of a very large layer.
const PACK_BYTES: u64 = 100_000_000;
const STATES_PER_BLANK_CELL: u64 = 15_000_000;
const KEYS_PER_PACK: u64 = 64;

/// The times of the bookkeeping for one layer. This is not part of the library's interface, and may
/// change.
#[derive(Debug)]
#[non_exhaustive]
pub struct Bookkeeping {
    /// Recording all pieces of the layer, and retiring the packs that they have used up.
    pub pieces: Duration,
    /// One commit in the middle of the layer, without the deleting of packs.
    pub commit: Duration,
    /// One report of progress.
    pub progress: Duration,
    /// Ending the layer and handing the next its inputs, during which the workers wait.
    pub between_layers: Duration,
}

impl Bookkeeping {
    /// Follows a run of `puzzle` in the empty directory `dir` through three layers of
    /// `packs_per_layer` packs, and times the third. Its pieces arrive out of order, as they do from
    /// so many `threads`.
    pub fn time(puzzle: &Puzzle, dir: &Path, packs_per_layer: u64, threads: usize) -> Result<Self> {
        let options = Options::default();
        let subject = Subject::Puzzle(puzzle.clone());
        let expectations = Expectations::of(&subject);
        let method = Method::choose(&subject, EngineChoice::Block, options.layout_options, None)?;
        let locked = LockedRun::create(&options, dir, Manifest::new(subject, method))?;
        let (run, manifest) = locked.claim(&options, dir, options.resources(1)?.limits, true)?;
        let mut journal = Journal::new(&run, manifest);

        let mut order: Vec<u64> = (0..packs_per_layer).collect();
        let mut rng = fastrand::Rng::with_seed(1);
        for at_one_time in order.chunks_mut(threads) {
            rng.shuffle(at_one_time);
        }
        let record = |journal: &mut Journal, numbers: &[u64]| -> Result<Duration> {
            let depth = journal.manifest.next_depth();
            let pieces: Vec<_> = numbers.iter().map(|&it| piece(puzzle, depth, it)).collect();
            let began = Instant::now();
            for piece in pieces {
                if let Some(pack) = &piece.pack {
                    run.store.adopt(pack);
                }
                journal.record(Stage::Layer, piece)?;
            }
            Ok(began.elapsed())
        };

        for _ in 0..2 {
            record(&mut journal, &order)?;
            journal.finish_layer()?;
        }
        let (first_half, second_half) = order.split_at(order.len() / 2);
        let mut pieces = record(&mut journal, first_half)?;

        let began = Instant::now();
        journal.commit()?;
        let commit = began.elapsed();
        let began = Instant::now();
        black_box(journal.manifest.progress(&expectations));
        let progress = began.elapsed();
        pieces += record(&mut journal, second_half)?;

        let began = Instant::now();
        // A sweep ends with an audit of all records, and the check of a layer adds up its packs.
        journal.audit()?;
        black_box(journal.manifest.building.layer.tally());
        journal.finish_layer()?;
        black_box([1, 2].map(|moves| journal.manifest.layer_back(moves)));
        Ok(Self {
            pieces,
            commit,
            progress,
            between_layers: began.elapsed(),
        })
    }
}

/// The piece with this `number` in the layer at `depth`.
fn piece(puzzle: &Puzzle, depth: Depth, number: u64) -> Piece {
    let covers = KeyRange {
        start: (number * KEYS_PER_PACK).into(),
        end: ((number + 1) * KEYS_PER_PACK).into(),
    };
    let mut tally = Tally::default();
    for cell in (0..puzzle.cells()).step_by(2) {
        tally.add(Some(cell), STATES_PER_BLANK_CELL);
    }
    Piece {
        covers,
        pack: Some(Arc::new(Pack::stand_in(depth, covers, PACK_BYTES, tally))),
        edges: Checked::default(),
    }
}
