//! The manifest, which records all that a run has committed. A pack that it does not list is no
//! part of the run, even if its file exists.
//!
//! This file has the data. `file` reads and writes it, and `report` turns it into what callers see.
//! The names of the fields are part of the stored format, which `docs/file-format.md` describes.

mod file;
mod report;

pub(super) use file::is_bad_sector;

use super::data_dir::DataDir;
use super::failed_check::FailedCheck;
use super::options::{Keep, Options};
use super::ownership::mark::CommitId;
use super::sampling::KeptSamples;
use super::subject::{EngineChoice, Method, Subject};
use crate::error::{Error, Result};
use crate::machine;
use crate::puzzle::Position;
use crate::store::{Digest, Edges, Identity, KeySet, Layer, Pack, Stage, Tally, checksum};
use crate::sweep::{Engine, Sources};
use crate::{Depth, Kernel, Provenance, Rebuilt};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

pub(crate) const MAIN_COPY: &str = "manifest.json";
pub(crate) const SPARE_COPY: &str = "manifest.spare.json";
/// The manifest is stored twice, so that one flipped bit cannot cost days of work.
pub(crate) const COPIES: [&str; 2] = [MAIN_COPY, SPARE_COPY];
/// The version of the stored format that is written. Format 1 lacks the fields that have a default.
const FORMAT: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u32,
    pub identity: Identity,
    /// The number of commits so far.
    pub sequence: u64,
    pub subject: Subject,
    pub method: Method,
    /// The counts of the finished layers, from depth 0. The depth after them is being built.
    pub counts: Vec<Tally>,
    /// For each finished layer, the moves that lead out of it, if they have been counted. That
    /// happens while the next layer is built, so the list may be shorter than `counts`.
    #[serde(default)]
    pub edges: Vec<Option<Edges>>,
    /// A check that has failed, until the layers that it put in doubt have been built again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_check: Option<FailedCheck>,
    /// The layers that deep checks have built again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rebuilt: Vec<Rebuilt>,
    /// Whether every reachable state has been counted.
    pub complete: bool,
    /// Some states of the last layer, once the run is complete.
    pub farthest: Vec<Position>,
    /// A few states of each finished layer.
    #[serde(default)]
    pub samples: KeptSamples,
    pub provenance: Provenance,
    pub pace: Pace,
    pub keep: Keep,
    pub data_dirs: Vec<DataDir>,
    /// The number in the names of the run's folders, if that is not the run's identity. A run takes
    /// a new one when it cannot tell whether its folders belong to another copy of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder_id: Option<Digest>,
    /// The last commit of each call that has used data directories, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<CommitId>,
    /// Whether the run's folders are still those that it had in format 1, which name no owner.
    #[serde(skip)]
    pub has_folders_of_format_1: bool,
    pub building: Building,
    /// The packs that remain of the finished layers.
    pub layers: BTreeMap<Depth, Layer>,
}

/// The goal and the speed of the last call, from which another process can tell the time left.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pace {
    pub max_depth: Option<Depth>,
    pub states_per_second: f64,
}

/// The layer that is being built.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Building {
    /// The keys that the spill stage has swept, for an engine that has such a stage.
    pub spilled: KeySet,
    /// The packs that came of those keys, and are still needed.
    pub spill: Layer,
    /// The keys that the last stage has swept.
    pub done: KeySet,
    /// The packs that came of those keys.
    pub layer: Layer,
    /// The moves out of the newest finished layer that the sweeps have counted so far. It is `None`
    /// if some keys were swept without counting them.
    #[serde(default)]
    pub edges: Option<Edges>,
}

impl Default for Building {
    fn default() -> Self {
        Self {
            spilled: KeySet::default(),
            spill: Layer::default(),
            done: KeySet::default(),
            layer: Layer::default(),
            edges: Some(Edges::default()),
        }
    }
}

impl Building {
    /// The keys that `stage` has swept.
    pub fn swept(&self, stage: Stage) -> &KeySet {
        match stage {
            Stage::Spill => &self.spilled,
            Stage::Layer => &self.done,
        }
    }

    /// The keys that `stage` has swept and the packs that it has made, for changing them.
    pub fn stage(&mut self, stage: Stage) -> (&mut KeySet, &mut Layer) {
        match stage {
            Stage::Spill => (&mut self.spilled, &mut self.spill),
            Stage::Layer => (&mut self.done, &mut self.layer),
        }
    }
}

impl Manifest {
    /// The manifest of a new run.
    pub fn new(subject: Subject, method: Method) -> Self {
        let description = serde_json::to_vec(&(&subject, &method)).expect("they are plain data");
        let identity = Identity {
            run: Digest(fastrand::Rng::new().u64(..)),
            subject: Digest(checksum(&description)),
        };
        let provenance = Provenance {
            engine: method.name().into(),
            symmetry: method.has_symmetry(),
            started_unix: machine::now_unix(),
            ..Provenance::default()
        };
        Self {
            format: FORMAT,
            identity,
            sequence: 0,
            subject,
            method,
            counts: Vec::new(),
            edges: Vec::new(),
            failed_check: None,
            rebuilt: Vec::new(),
            complete: false,
            farthest: Vec::new(),
            samples: KeptSamples::default(),
            provenance,
            pace: Pace::default(),
            keep: Keep::default(),
            data_dirs: Vec::new(),
            folder_id: None,
            history: Vec::new(),
            has_folders_of_format_1: false,
            building: Building::default(),
            layers: BTreeMap::new(),
        }
    }

    /// The depth that is being built.
    pub fn next_depth(&self) -> Depth {
        Depth(self.counts.len() as u32)
    }

    /// The packs that remain of the layer `moves` before the one being built.
    pub fn layer_back(&self, moves: u32) -> Layer {
        let Some(depth) = self.next_depth().back(moves) else {
            return Layer::default();
        };
        self.layers.get(&depth).cloned().unwrap_or_default()
    }

    /// A finished layer, if it is *whole*, which means that it still has all of its packs.
    pub fn whole_layer(&self, depth: Depth) -> Option<&Layer> {
        let layer = self.layers.get(&depth)?;
        let count = self.counts.get(depth.index())?;
        (layer.tally() == *count).then_some(layer)
    }

    /// The two layers from which the one at `depth` is built, if both are whole.
    pub fn sources(&self, depth: Depth) -> Option<Sources> {
        let source = |moves| match depth.back(moves) {
            Some(earlier) => self.whole_layer(earlier).cloned(),
            None => Some(Layer::default()),
        };
        Some([source(2)?, source(1)?])
    }

    /// Keeps only the first `layers` finished layers, and returns the packs of all that came later.
    pub fn step_back(&mut self, layers: usize) -> Vec<Arc<Pack>> {
        let later_packs = self.packs().filter(|pack| pack.depth.index() >= layers);
        let dropped = later_packs.cloned().collect();
        self.layers.retain(|depth, _| depth.index() < layers);
        self.counts.truncate(layers);
        // The edges of the newest layer are counted again when the next is built.
        self.edges.truncate(layers.saturating_sub(1));
        self.rebuilt.retain(|rebuilt| rebuilt.last.index() < layers);
        self.building = Building::default();
        self.complete = false;
        self.farthest = Vec::new();
        self.samples.drawn.retain(|it| it.depth.index() < layers);
        dropped
    }

    /// Forgets the finished layers that have no packs left. Their counts stay.
    pub fn drop_empty_layers(&mut self) {
        self.layers.retain(|_, layer| !layer.packs().is_empty());
    }

    /// Every pack of the run: those of the finished layers, of the spill, and of the next layer.
    pub fn packs(&self) -> impl Iterator<Item = &Arc<Pack>> {
        self.layers
            .values()
            .chain([&self.building.spill, &self.building.layer])
            .flat_map(Layer::packs)
    }

    pub fn pack_checksums(&self) -> HashSet<Digest> {
        self.packs().map(|pack| pack.checksum).collect()
    }

    /// The size of all packs.
    pub fn disk_bytes(&self) -> u64 {
        let sizes = self.packs().map(|pack| pack.bytes);
        sizes.fold(0, u64::saturating_add)
    }

    /// Makes the run's engine. `dir` serves only to name the manifest in an error.
    pub fn engine(&self, kernel: Kernel, dir: &Path) -> Result<Box<dyn Engine>> {
        match self.method.engine(&self.subject, kernel)? {
            Some(engine) => Ok(engine),
            None => Err(Error::damaged(
                dir.join(MAIN_COPY),
                "its method does not suit its puzzle",
            )),
        }
    }

    /// Refuses the run in `dir` if it is not the one that `wanted` and `options` ask for.
    pub fn check_matches(
        &self,
        wanted: Option<&Subject>,
        options: &Options,
        dir: &Path,
    ) -> Result<()> {
        let Some(difference) = self.difference(wanted, options) else {
            return Ok(());
        };
        let mut found = format!("{}; {} engine", self.subject, self.method.name());
        if self.method.has_symmetry() {
            found.push_str(", with symmetry");
        }
        let cause = format!(
            "it holds a run with another {difference} ({found}); ask for the same, or choose \
             another directory"
        );
        Err(Error::refused(dir, cause))
    }

    /// Names the first thing in which this run differs from the one that is asked for.
    fn difference(&self, wanted: Option<&Subject>, options: &Options) -> Option<&'static str> {
        if let Some(wanted) = wanted
            && let Some(difference) = self.subject.difference(wanted)
        {
            return Some(difference);
        }
        if options.engine != EngineChoice::Auto && options.engine != self.method.kind() {
            return Some("engine");
        }
        // The option only allows symmetry, so a run that has none suits either setting.
        // Version 0.1.0 accepts the option for any run of the general engine, so that only warns.
        let is_general = self.method.kind() == EngineChoice::General;
        if !options.layout_options.symmetry && self.method.has_symmetry() && !is_general {
            return Some("symmetry setting");
        }
        None
    }
}
