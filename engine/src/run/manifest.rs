//! The manifest: all that a run has committed. A pack that it does not list does not exist.

use super::checks::Expectations;
use super::data_dir::DataDir;
use super::events::Progress;
use super::options::{Keep, Options};
use super::subject::{EngineChoice, Method, Subject};
use crate::error::{During, Error, Result};
use crate::puzzle::Board;
use crate::store::{
    Caching, Digest, Identity, KeySet, Layer, Pack, Stage, Storage, Tally, checksum,
};
use crate::sweep::Engine;
use crate::{Depth, Kernel, Provenance, Summary};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

/// The manifest and its spare copy: one flipped bit must not cost days of work.
pub(crate) const COPIES: [&str; 2] = ["manifest.json", "manifest.spare.json"];
const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 1 << 30;
/// A file is this, the checksum of the rest in 16 digits, and the rest. Every format version keeps to that.
const OPENING: &str = r#"{"puzgraph_checksum":""#;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u32,
    pub identity: Identity,
    /// The number of commits so far.
    pub sequence: u64,
    pub subject: Subject,
    pub method: Method,
    /// The finished layers, from depth 0. The next depth is being built.
    pub counts: Vec<Tally>,
    pub complete: bool,
    pub farthest: Vec<Board>,
    pub provenance: Provenance,
    pub pace: Pace,
    pub keep: Keep,
    pub data_dirs: Vec<DataDir>,
    pub building: Building,
    /// What remains of the finished layers' packs.
    pub layers: BTreeMap<Depth, Layer>,
}

/// How the last call was going, for whoever watches it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pace {
    pub max_depth: Option<Depth>,
    pub states_per_second: f64,
}

/// The layer being built.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Building {
    /// The keys that the spill stage has swept, for an engine that has one.
    pub spilled: KeySet,
    pub spill: Layer,
    /// The keys for which `layer` is final.
    pub done: KeySet,
    pub layer: Layer,
}

impl Building {
    pub fn stage(&mut self, stage: Stage) -> (&mut KeySet, &mut Layer) {
        match stage {
            Stage::Spill => (&mut self.spilled, &mut self.spill),
            Stage::Layer => (&mut self.done, &mut self.layer),
        }
    }
}

impl Manifest {
    pub fn new(subject: Subject, method: Method) -> Self {
        let described = serde_json::to_vec(&(&subject, &method)).expect("they are plain data");
        let identity = Identity {
            run: Digest(fastrand::Rng::new().u64(..)),
            subject: Digest(checksum(&described)),
        };
        let mut provenance = Provenance {
            engine: method.name().into(),
            ..Provenance::default()
        };
        (provenance.symmetry, provenance.started_unix) =
            (method.has_symmetry(), crate::machine::now_unix());
        let (counts, farthest, pace, keep, data_dirs, building, layers) = Default::default();
        let (format, sequence, complete) = (FORMAT, 0, false);
        Self {
            format,
            identity,
            sequence,
            subject,
            method,
            counts,
            complete,
            farthest,
            provenance,
            pace,
            keep,
            data_dirs,
            building,
            layers,
        }
    }

    /// The depth being built.
    pub fn next_depth(&self) -> Depth {
        Depth(self.counts.len() as u32)
    }

    /// What remains of the layer `moves` before the one being built.
    pub fn layer_back(&self, moves: u32) -> Layer {
        self.next_depth()
            .back(moves)
            .and_then(|depth| self.layers.get(&depth))
            .cloned()
            .unwrap_or_default()
    }

    /// A finished layer, if none of its packs has been deleted.
    pub fn whole_layer(&self, depth: Depth) -> Option<&Layer> {
        self.layers
            .get(&depth)
            .filter(|layer| Some(&layer.tally()) == self.counts.get(depth.index()))
    }

    /// The two layers from which the one at `depth` is built, the nearer last, if both are whole.
    pub fn sources(&self, depth: Depth) -> Option<[Layer; 2]> {
        let back = |moves| {
            depth.back(moves).map_or(Some(Layer::default()), |depth| {
                self.whole_layer(depth).cloned()
            })
        };
        Some([back(2)?, back(1)?])
    }

    pub fn disk_bytes(&self) -> u64 {
        self.packs()
            .fold(0, |sum, pack| sum.saturating_add(pack.bytes))
    }

    pub fn packs(&self) -> impl Iterator<Item = &Arc<Pack>> {
        self.layers
            .values()
            .chain([&self.building.spill, &self.building.layer])
            .flat_map(Layer::packs)
    }

    /// The run's engine. `dir` is only named in an error.
    pub fn engine(&self, kernel: Kernel, dir: &Path) -> Result<Box<dyn Engine>> {
        let unfit = || Error::damaged(dir.join(COPIES[0]), "its method does not suit its puzzle");
        self.method.engine(&self.subject, kernel)?.ok_or_else(unfit)
    }

    /// Refuses a run that is not the one asked for.
    pub fn check_matches(
        &self,
        wanted: Option<&Subject>,
        options: &Options,
        dir: &Path,
    ) -> Result<()> {
        let Options {
            engine,
            layout_options,
            ..
        } = *options;
        let difference = (wanted.and_then(|wanted| self.subject.difference(wanted)))
            .or((engine != EngineChoice::Auto && engine != self.method.kind()).then_some("engine"))
            .or((!layout_options.symmetry && self.method.has_symmetry())
                .then_some("symmetry setting"));
        let Some(field) = difference else {
            return Ok(());
        };
        let symmetry = if self.method.has_symmetry() {
            ", with symmetry"
        } else {
            ""
        };
        let held = format!("{}; {} engine{symmetry}", self.subject, self.method.name());
        Err(Error::refused(
            dir,
            format_args!(
                "it holds a run with another {field} ({held}); ask for the same, or choose another directory"
            ),
        ))
    }

    /// The layers up to `max_depth`, compared afresh with all that is known.
    pub fn summary(
        &self,
        expectations: &Expectations,
        max_depth: Option<Depth>,
    ) -> Result<Summary> {
        let layers = &self.counts[..max_depth
            .map_or(usize::MAX, |depth| depth.index() + 1)
            .min(self.counts.len())];
        let complete = self.complete && layers.len() == self.counts.len();
        let counts = layers.iter().map(|layer| layer.states).collect();
        let mut summary = Summary::new(self.subject.to_string(), counts, complete);
        if let Some(puzzle) = self.subject.puzzle() {
            summary.by_blank = layers.iter().map(|layer| layer.by_blank.clone()).collect();
            summary
                .by_blank
                .iter_mut()
                .for_each(|cells| cells.resize(puzzle.cells(), 0));
            summary.puzzle = Some(puzzle.clone());
        }
        summary.farthest = if complete {
            self.farthest.clone()
        } else {
            Vec::new()
        };
        summary.checks = expectations.check(layers, complete)?;
        summary.provenance = self.provenance.clone();
        Ok(summary)
    }

    pub fn progress(&self, expectations: &Expectations) -> Progress {
        // A layer's keys are spread much like those of the layer before it.
        let current = self.layer_back(1);
        let share = |swept: &KeySet| {
            let passed = current
                .packs()
                .iter()
                .filter(|pack| swept.holds(pack.last, pack.last));
            passed.fold(0.0, |sum, pack| sum + pack.bytes as f64) / current.bytes().max(1) as f64
        };
        let Building {
            spilled,
            done,
            layer,
            ..
        } = &self.building;
        // After a spill, odd and even layers may have keys far apart, so the growth is taken as steady instead.
        let states = |back| {
            self.counts
                .iter()
                .nth_back(back)
                .map_or(1.0, |layer| layer.states.max(1) as f64)
        };
        let merged = (layer.tally().states as f64 * states(1) / states(0).powi(2)).min(1.0);
        let layer_share = if spilled.ranges().is_empty() {
            share(done)
        } else {
            (share(spilled) + merged) / 2.0
        };
        Progress {
            depth: self.next_depth(),
            layer_share,
            states: self.counts.iter().fold(layer.tally().states, |sum, layer| {
                sum.saturating_add(layer.states)
            }),
            expected_states: expectations.states_through(self.pace.max_depth),
            states_per_second: self.pace.states_per_second,
            disk_bytes: self.disk_bytes(),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let json = serde_json::to_string(self).expect("a manifest is plain data");
        let rest = format!("\",{}\n", &json[1..]);
        format!("{OPENING}{}{rest}", Digest(checksum(rest.as_bytes()))).into_bytes()
    }

    /// `path` is only named in an error.
    pub fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let sealed = bytes
            .strip_prefix(OPENING.as_bytes())
            .and_then(|bytes| bytes.split_at_checked(16));
        let (stated, rest) =
            sealed.ok_or_else(|| Error::damaged(path, "it does not start like a manifest"))?;
        if stated != Digest(checksum(rest)).to_string().as_bytes() {
            return Err(Error::damaged(path, "its checksum is wrong"));
        }
        let unreadable = |error| Error::damaged(path, error);
        let Versioned { format } = serde_json::from_slice(bytes).map_err(unreadable)?;
        if format != FORMAT {
            return Err(Error::refused(
                path,
                format_args!("it has format {format}, not {FORMAT}; upgrade puzgraph"),
            ));
        }
        let manifest: Self = serde_json::from_slice(bytes).map_err(unreadable)?;
        manifest
            .is_coherent()
            .then_some(manifest)
            .ok_or_else(|| Error::damaged(path, "it contradicts itself"))
    }

    fn is_coherent(&self) -> bool {
        let ordered = |layer: &Layer| {
            layer
                .packs()
                .windows(2)
                .all(|pair| pair[0].last < pair[1].first)
        };
        let holds = |layer: &Layer, depth: Depth, stage: Stage| {
            let fits = |pack: &Arc<Pack>| {
                (pack.depth, pack.stage) == (depth, stage) && pack.first <= pack.last
            };
            layer.packs().iter().all(fits) && (stage == Stage::Spill || ordered(layer))
        };
        let (next, building) = (self.next_depth(), &self.building);
        self.layers
            .iter()
            .all(|(&depth, layer)| depth < next && holds(layer, depth, Stage::Layer))
            && holds(&building.spill, next, Stage::Spill)
            && holds(&building.layer, next, Stage::Layer)
            && building
                .layer
                .packs()
                .iter()
                .all(|pack| building.done.holds(pack.first, pack.last))
            && self
                .counts
                .iter()
                .try_fold(0u64, |sum, layer| sum.checked_add(layer.states))
                .is_some()
            && next
                .back(1)
                .is_none_or(|depth| self.complete || self.whole_layer(depth).is_some())
    }

    /// Reads one of the [`COPIES`].
    pub fn read_copy(storage: &dyn Storage, path: &Path) -> Result<Self> {
        match storage.read(path, MAX_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(Error::damaged(path, "it is missing"))
            }
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                Err(Error::damaged(path, "it is too large"))
            }
            bytes => Self::from_bytes(&bytes.during("read", path)?, path),
        }
    }

    /// Reads the newer of the sound copies, and says what is wrong with the other.
    ///
    /// After a crash either would do, since no pack is deleted until both have been replaced. But one may also have
    /// been put back from a backup.
    pub fn read(storage: &dyn Storage, dir: &Path) -> Result<(Self, Option<Error>)> {
        match COPIES.map(|name| Self::read_copy(storage, &dir.join(name))) {
            [Ok(first), Ok(spare)] if first.identity != spare.identity => {
                let cause = format!(
                    "it is of another run than {}, and the stray one must be deleted",
                    COPIES[1]
                );
                Err(Error::damaged(dir.join(COPIES[0]), cause))
            }
            [Ok(first), Ok(spare)] => Ok((
                if spare.sequence > first.sequence {
                    spare
                } else {
                    first
                },
                None,
            )),
            [Ok(sound), Err(damage @ Error::Damaged { .. })]
            | [Err(damage @ Error::Damaged { .. }), Ok(sound)] => {
                // The first commit of all may have been cut off between the two copies.
                let damage = Some(damage).filter(|_| !sound.counts.is_empty());
                Ok((sound, damage))
            }
            [
                Err(Error::Damaged { path, cause }),
                Err(Error::Damaged { .. }),
            ] => Err(Error::damaged(
                path,
                format_args!("{cause}, and its spare is no better; only they hold the counts"),
            )),
            [Err(error), _] | [_, Err(error)] => Err(error),
        }
    }

    /// Replaces both copies, durably, and returns the size of one.
    pub fn write(&self, storage: &dyn Storage, dir: &Path) -> Result<u64> {
        let bytes = self.to_bytes();
        for name in COPIES {
            storage
                .put(dir, name, &bytes, Caching::Cached)
                .during("write the manifest in", dir)?;
        }
        storage
            .sync_dir(dir)
            .during("sync", dir)
            .map(|()| bytes.len() as u64)
    }
}
