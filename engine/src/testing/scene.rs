//! Small runs on the model, and the judge of whatever a fault leaves of them.

use super::image::{Image, is_litter};
use super::model::{Model, Quirks};
use crate::puzzle::{GraphText, Metric, Puzzle};
use crate::run::manifest::{COPIES, Manifest};
use crate::store::Storage;
use crate::{EngineChoice, Keep, Scrutiny, Search, Summary};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub const DIR: &str = "/home/run";

#[derive(Clone, Debug)]
pub struct Scene {
    puzzle: Puzzle,
    engine: EngineChoice,
    max_depth: Option<u32>,
    /// The weight of a task, which is low enough for a layer to have several packs.
    weight: u64,
    pub data_dirs: &'static [&'static str],
    pub keep: Keep,
    /// Whether packs stay in memory until a commit.
    pub resident: bool,
    expected: OnceLock<Summary>,
}

impl Scene {
    fn new(puzzle: Puzzle, engine: EngineChoice, max_depth: Option<u32>, weight: u64) -> Self {
        let (data_dirs, keep, resident, expected) = Default::default();
        Self {
            puzzle,
            engine,
            max_depth,
            weight,
            data_dirs,
            keep,
            resident,
            expected,
        }
    }

    /// The block engine, on a tray large enough to have several groups.
    pub fn block(max_depth: u32) -> Self {
        let puzzle = Puzzle::tray(2, 5)
            .unwrap()
            .with_metric(Metric::Multi)
            .unwrap();
        Self::new(puzzle, EngineChoice::Block, Some(max_depth), 1)
    }

    /// The general engine, on the same tray.
    pub fn general(max_depth: u32) -> Self {
        Self {
            engine: EngineChoice::General,
            weight: 4 << max_depth.saturating_sub(4),
            ..Self::block(max_depth)
        }
    }

    /// A search to the end: of a triangle, which has six boards.
    pub fn whole(engine: EngineChoice) -> Self {
        Self::new(
            GraphText::parse("a b\nb c\nc a", None).unwrap().puzzle,
            engine,
            None,
            1,
        )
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
            resident: true,
            ..self
        }
    }

    /// The search as a user's would go: few packs, and few commits.
    pub fn quick(&self, model: &Model) -> Search<'static> {
        let search = Search::new(&self.puzzle)
            .engine(self.engine)
            .dir(DIR)
            .keep(self.keep);
        let search = self.max_depth.into_iter().fold(search, Search::max_depth);
        on(model, self.data_dirs.iter().fold(search, Search::data_dir))
    }

    /// The search with many packs, and a commit after each.
    pub fn slow(&self, model: &Model) -> Search<'static> {
        let mut search = self.quick(model);
        search.request.options.resident = self.resident;
        (
            search.request.options.task_weight,
            search.request.options.commit_interval,
        ) = (Some(self.weight), Duration::ZERO);
        search
    }

    /// Every state that the disk passes through in a slow search from `image`.
    pub fn history(&self, image: &Image, quirks: Quirks) -> Vec<Image> {
        let model = Model::new(image, quirks);
        self.assert_right(&self.slow(&model).run().unwrap());
        std::mem::take(&mut model.state().history)
    }

    /// The disk just after the last commit that `wanted` picks, less the writer's claim.
    pub fn stopped_when(&self, wanted: impl Fn(&Manifest) -> bool) -> Image {
        // With no readers and writers beside the one worker, the packs come in the same order each time.
        let history = self
            .clone()
            .in_memory()
            .history(&Image::default(), Quirks::default());
        let mut commits = history
            .windows(2)
            .filter(|pair| pair[0].promised < pair[1].promised)
            .map(|pair| &pair[1]);
        let image = commits
            .rfind(|image| wanted(&manifest(image).unwrap()))
            .expect("there is such a commit");
        let listed: Vec<_> = manifest(image)
            .unwrap()
            .packs()
            .map(|pack| pack.name())
            .collect();
        let belongs = |path: &Path| {
            listed
                .iter()
                .map(String::as_str)
                .chain(COPIES)
                .any(|name| path.ends_with(name))
        };
        image
            .files()
            .filter(|(path, _)| !belongs(path))
            .fold(image.clone(), |image, (path, _)| image.with(path, None))
    }

    /// The disk with the last layer partly built.
    pub fn midway(&self) -> Image {
        self.stopped_when(|manifest| {
            let building = &manifest.building;
            let built = building.layer.tally().states;
            built > 0 && 3 * built < 2 * self.expected().counts[manifest.counts.len()]
        })
    }

    /// The result of a clean run.
    fn expected(&self) -> &Summary {
        self.expected
            .get_or_init(|| self.quick(&Model::sound(&Image::default())).run().unwrap())
    }

    pub fn is_right(&self, found: &Summary) -> bool {
        let Summary {
            counts,
            by_blank,
            complete,
            farthest,
            ..
        } = self.expected();
        (counts, by_blank, complete, farthest)
            == (
                &found.counts,
                &found.by_blank,
                &found.complete,
                &found.farthest,
            )
    }

    pub fn assert_right(&self, found: &Summary) {
        assert!(
            self.is_right(found),
            "{found:?} is not {:?}",
            self.expected()
        );
    }

    /// Why `image` is not a sound run that has all it was promised, resumes to the right end, and then is tidy.
    pub fn flaw(&self, image: &Image) -> Option<String> {
        let model = Model::sound(image);
        let sequence = manifest(image).map_or(0, |manifest| manifest.sequence);
        if sequence < image.promised {
            return Some(format!("commit {} was lost", image.promised));
        }
        match (sequence > 0).then(|| self.quick(&model).verify(Scrutiny::Stored)) {
            Some(Err(error)) => return Some(format!("it cannot be verified: {error}")),
            Some(Ok(verdict)) if !verdict.damage.is_empty() => {
                return Some(format!("{:?}", verdict.damage));
            }
            _ => {}
        }
        match self.quick(&model).run() {
            Err(error) => return Some(format!("it cannot be resumed: {error}")),
            Ok(summary) if !self.is_right(&summary) => {
                return Some(format!("it ends with {summary:?}"));
            }
            Ok(_) => {}
        }
        // A try at writing in a data directory may leave an empty file, where no run has the right to tidy.
        let image = model.image();
        let files = image
            .files()
            .filter(|(path, bytes)| !bytes.is_empty() || path.parent() == Some(DIR.as_ref()));
        let (files, listed) = (
            files.count(),
            manifest(&image)?.packs().count() + COPIES.len(),
        );
        (files != listed).then(|| format!("it leaves {:?}", image.names.keys()))
    }

    pub fn assert_recovers(&self, image: &Image) {
        if let Some(flaw) = self.flaw(image) {
            panic!("{flaw}\nfrom {:?}\nin {self:?}", image.names.keys());
        }
    }
}

/// A search that uses the model, and little of the machine.
pub fn on<'a>(model: &Model, mut search: Search<'a>) -> Search<'a> {
    search.request.options.storage = Arc::new(model.clone());
    search.threads(1).memory(256 << 20)
}

pub fn manifest(image: &Image) -> Option<Manifest> {
    let storage: &dyn Storage = &Model::sound(image);
    Manifest::read(storage, DIR.as_ref())
        .ok()
        .map(|(manifest, _)| manifest)
}

/// The files of a run.
pub fn paths(image: &Image) -> Vec<PathBuf> {
    image
        .files()
        .map(|(path, _)| path.to_owned())
        .filter(|path| !is_litter(path))
        .collect()
}
