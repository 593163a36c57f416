//! Defines small searches on the model, and checks that what a fault leaves of one can be resumed.

use super::image::{Image, is_transient};
use super::model::{Model, Quirks};
use crate::puzzle::{GraphText, Metric, Pattern, Puzzle};
use crate::run::manifest::{COPIES, Manifest};
use crate::run::ownership::mark::MARK_NAME;
use crate::store::Storage;
use crate::{EngineChoice, Keep, Scrutiny, Search, Summary};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// The directory of every run on the model.
pub const DIR: &str = "/home/run";

/// The settings of a small search, which a test can run many times on different models.
#[derive(Clone, Debug)]
pub struct Scenario {
    puzzle: Puzzle,
    /// The pattern of the puzzle, if that is what is searched.
    pattern: Option<Pattern>,
    engine: EngineChoice,
    max_depth: Option<u32>,
    /// The size of a task in a [slow](Self::slow) search. It is so small that a layer has several
    /// packs.
    task_weight: u64,
    pub data_dirs: &'static [&'static str],
    pub keep: Keep,
    /// The bytes of packs that may stay in memory in a slow search.
    pub resident_bytes: u64,
    /// The result of a clean run, which is computed when it is first needed.
    expected: OnceLock<Summary>,
}

impl Scenario {
    fn new(puzzle: Puzzle, engine: EngineChoice, max_depth: Option<u32>) -> Self {
        Self {
            puzzle,
            pattern: None,
            engine,
            max_depth,
            task_weight: 1,
            data_dirs: &[],
            keep: Keep::default(),
            resident_bytes: 0,
            expected: OnceLock::new(),
        }
    }

    /// The block engine, on a tray large enough to have several segment groups.
    pub fn block(max_depth: u32) -> Self {
        let puzzle = Puzzle::tray(2, 5)
            .unwrap()
            .with_metric(Metric::Multi)
            .unwrap();
        Self::new(puzzle, EngineChoice::Block, Some(max_depth))
    }

    /// The block engine, on an additive pattern that has several segment groups.
    pub fn pattern(max_depth: u32) -> Self {
        let puzzle = Puzzle::tray(3, 3).unwrap();
        Self {
            pattern: Some(Pattern::new(&puzzle, &[2, 4, 5, 6], true).unwrap()),
            ..Self::new(puzzle, EngineChoice::Block, Some(max_depth))
        }
    }

    /// The general engine, on the tray of [`Scenario::block`].
    pub fn general(max_depth: u32) -> Self {
        Self {
            engine: EngineChoice::General,
            task_weight: 4 << max_depth.saturating_sub(4),
            ..Self::block(max_depth)
        }
    }

    /// The general engine, on a tray whose ranks are dense enough for its bitmaps.
    pub fn general_dense() -> Self {
        Self {
            task_weight: 8,
            ..Self::new(Puzzle::tray(2, 3).unwrap(), EngineChoice::General, Some(10))
        }
    }

    /// The general engine, on a tray of which it stores only one of each pair of mirror images.
    pub fn general_mirrored() -> Self {
        Self {
            task_weight: 8,
            ..Self::new(Puzzle::tray(3, 3).unwrap(), EngineChoice::General, Some(8))
        }
    }

    /// A search that runs to its end. The puzzle is a triangle, which has six boards.
    pub fn whole(engine: EngineChoice) -> Self {
        let triangle = GraphText::parse("a b\nb c\nc a", None).unwrap();
        Self::new(triangle.puzzle, engine, None)
    }

    pub fn on_two_disks(self) -> Self {
        Self {
            data_dirs: &["/a", "/b/data"],
            ..self
        }
    }

    pub fn keeping(self, keep: Keep) -> Self {
        Self { keep, ..self }
    }

    pub fn in_memory(self) -> Self {
        Self {
            resident_bytes: u64::MAX,
            ..self
        }
    }

    /// The search with a user's settings, which make few packs and few commits.
    pub fn quick(&self, model: &Model) -> Search<'static> {
        let search = match &self.pattern {
            Some(pattern) => Search::pattern(pattern),
            None => Search::new(&self.puzzle),
        };
        let mut search = search
            .engine(self.engine)
            .dir(DIR)
            .samples(1)
            .keep(self.keep);
        if let Some(depth) = self.max_depth {
            search = search.max_depth(depth);
        }
        for dir in self.data_dirs {
            search = search.data_dir(dir);
        }
        on(model, search)
    }

    /// The search with many packs and a commit after each, which gives a fault many places.
    pub fn slow(&self, model: &Model) -> Search<'static> {
        let mut search = self.quick(model);
        let options = &mut search.request.options;
        options.max_resident_bytes = self.resident_bytes;
        options.task_weight = Some(self.task_weight);
        options.commit_interval = Duration::ZERO;
        search
    }

    /// Every image that the disk passes through in a slow search that starts from `image`.
    pub fn history(&self, image: &Image, quirks: Quirks) -> Vec<Image> {
        let model = Model::new(image, quirks);
        self.assert_right(&self.slow(&model).run().unwrap());
        model.take_history()
    }

    /// The disk as it would be if the search had stopped cleanly at the last commit that `wanted`
    /// accepts.
    pub fn stopped_when(&self, wanted: impl Fn(&Manifest) -> bool) -> Image {
        // A search in memory has no reader or writer threads beside its one worker, so its packs
        // come in the same order each time.
        let in_memory = self.clone().in_memory();
        let history = in_memory.history(&Image::default(), Quirks::default());
        for pair in history.windows(2).rev() {
            let (before, after) = (&pair[0], &pair[1]);
            let is_commit = before.durable_commit < after.durable_commit;
            if is_commit && wanted(&manifest(after).unwrap()) {
                return without_unlisted_files(after);
            }
        }
        panic!("no commit of {self:?} is the wanted one");
    }

    /// The disk with the last layer begun, and less than two thirds of it built.
    pub fn midway(&self) -> Image {
        self.stopped_when(|manifest| {
            let built = manifest.building.layer.tally().states;
            built > 0 && 3 * built < 2 * self.expected().counts[manifest.counts.len()]
        })
    }

    /// The result of a clean run.
    fn expected(&self) -> &Summary {
        self.expected
            .get_or_init(|| self.quick(&Model::sound(&Image::default())).run().unwrap())
    }

    /// Whether `found` has the result of a clean run.
    pub fn is_right(&self, found: &Summary) -> bool {
        let expected = self.expected();
        found.counts == expected.counts
            && found.by_blank == expected.by_blank
            && found.complete == expected.complete
            && found.farthest == expected.farthest
            && found.samples == expected.samples
    }

    pub fn assert_right(&self, found: &Summary) {
        assert!(
            self.is_right(found),
            "{found:?} is not {:?}",
            self.expected()
        );
    }

    /// Says what goes wrong, if anything, when a run is resumed from `image`.
    ///
    /// The run must have its last durable commit, pass verification, end with the right result, and
    /// leave no file behind that its manifest does not list.
    pub fn recovery_problem(&self, image: &Image) -> Option<String> {
        let model = Model::sound(image);
        let sequence = manifest(image).map_or(0, |manifest| manifest.sequence);
        if sequence < image.durable_commit {
            return Some(format!("commit {} was lost", image.durable_commit));
        }
        if sequence > 0 {
            match self.quick(&model).verify(Scrutiny::Stored) {
                Err(error) => return Some(format!("it cannot be verified: {error}")),
                Ok(verdict) if !verdict.damage.is_empty() => {
                    return Some(format!("{:?}", verdict.damage));
                }
                Ok(_) => {}
            }
        }
        match self.quick(&model).run() {
            Err(error) => Some(format!("it cannot be resumed: {error}")),
            Ok(summary) if !self.is_right(&summary) => Some(format!("it ends with {summary:?}")),
            Ok(_) => stray_files(&model.image()),
        }
    }

    /// Panics if there is a [`recovery_problem`](Self::recovery_problem).
    pub fn assert_recovers(&self, image: &Image) {
        if let Some(problem) = self.recovery_problem(image) {
            panic!("{problem}\nfrom {:?}\nin {self:?}", image.names.keys());
        }
    }
}

/// `image` with only the manifest, the packs that it lists, and the marks of their folders.
fn without_unlisted_files(image: &Image) -> Image {
    let manifest = manifest(image).unwrap();
    let mut listed: Vec<String> = manifest.packs().map(|pack| pack.name()).collect();
    listed.extend(COPIES.map(String::from));
    listed.push(MARK_NAME.into());
    let mut tidy = image.clone();
    for (path, _) in image.files() {
        if !listed.iter().any(|name| path.ends_with(name)) {
            tidy.set(path, None);
        }
    }
    tidy
}

/// Describes the files of `image`, if they are more or fewer than its manifest accounts for.
fn stray_files(image: &Image) -> Option<String> {
    // A run tries out a data directory by writing an empty file in it. A crash may leave that file
    // in a directory that no run is entitled to clean, so it is not counted.
    let files = image
        .files()
        .filter(|(path, bytes)| !bytes.is_empty() || path.parent() == Some(DIR.as_ref()))
        .filter(|(path, _)| !path.ends_with(MARK_NAME))
        .count();
    let listed = manifest(image)?.packs().count() + COPIES.len();
    if files == listed {
        None
    } else {
        Some(format!("it leaves {:?}", image.names.keys()))
    }
}

/// Makes `search` use the model for its files, with one thread and little memory.
pub fn on<'a>(model: &Model, mut search: Search<'a>) -> Search<'a> {
    search.request.options.storage = Arc::new(model.clone());
    // The model keeps an image for each write, so a large file would be costly.
    search.request.options.commit_margin = 1 << 10;
    search.threads(1).memory(256 << 20)
}

/// The manifest of the run in `image`, if it has one that can be read.
pub fn manifest(image: &Image) -> Option<Manifest> {
    let storage: &dyn Storage = &Model::sound(image);
    let (manifest, _) = Manifest::read(storage, DIR.as_ref()).ok()?;
    Some(manifest)
}

/// The paths of the manifests and packs in `image`.
pub fn paths(image: &Image) -> Vec<PathBuf> {
    image
        .files()
        .map(|(path, _)| path.to_owned())
        .filter(|path| !is_transient(path) && !path.ends_with(MARK_NAME))
        .collect()
}

pub fn is_pack(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "pack")
}
