//! The content of a model file system, and what a power cut may leave of it.

use crate::run::claim::CLAIM_PREFIX;
use crate::store::{TEMP_PREFIX, checksum};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Dir,
    File { bytes: Arc<Vec<u8>>, synced: bool },
}

/// What a power cut does to a file that was not synced.
#[derive(Clone, Copy)]
enum Fate {
    Dropped,
    Torn,
    Garbled,
}

/// A file system as processes see it, and as the disk has it.
#[derive(Clone, Debug, Default)]
pub struct Image {
    pub names: BTreeMap<PathBuf, Node>,
    durable: BTreeMap<PathBuf, Node>,
    /// The changes to directories that have not been synced, oldest first. `None` is a removal.
    pending: Vec<(PathBuf, Option<Node>)>,
    /// The last commit that the program was told is durable.
    pub promised: u64,
}

impl Image {
    /// Makes, replaces or removes a name.
    pub fn set(&mut self, path: &Path, node: Option<Node>) {
        apply(&mut self.names, path, &node);
        self.pending.push((path.into(), node));
    }

    /// The changes in `dir` that have not been synced.
    pub fn pending_in(
        &self,
        dir: &Path,
    ) -> impl DoubleEndedIterator<Item = &(PathBuf, Option<Node>)> {
        self.pending
            .iter()
            .filter(move |(path, _)| path.parent() == Some(dir))
    }

    pub fn sync_dir(&mut self, dir: &Path) {
        for (path, node) in self
            .pending
            .extract_if(.., |(path, _)| path.parent() == Some(dir))
        {
            apply(&mut self.durable, &path, &node);
        }
    }

    pub fn bytes(&self, path: &Path) -> Option<&[u8]> {
        if let Node::File { bytes, .. } = self.names.get(path)? {
            Some(bytes)
        } else {
            None
        }
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        self.names
            .keys()
            .filter_map(|path| Some((&**path, self.bytes(path)?)))
    }

    /// This image with a file replaced or removed.
    pub fn with(&self, path: &Path, bytes: Option<&[u8]>) -> Self {
        let mut image = self.clone();
        image.set(
            path,
            bytes.map(|bytes| Node::File {
                bytes: Arc::new(bytes.into()),
                synced: true,
            }),
        );
        image
    }

    /// This image with a directory copied, or else moved.
    pub fn with_tree(&self, from: &str, to: &str, copied: bool) -> Self {
        let mut image = self.clone();
        for (path, node) in &self.names {
            if let Ok(rest) = path.strip_prefix(from) {
                image.set(
                    &Path::new(to)
                        .components()
                        .chain(rest.components())
                        .collect::<PathBuf>(),
                    Some(node.clone()),
                );
                image.set(path, copied.then(|| node.clone()));
            }
        }
        image
    }

    /// What a power cut may leave. Of the changes that were not synced, there survive: none, all, any one, or all but
    /// any one. Bytes that were not synced meet each fate.
    pub fn power_cuts(&self) -> Vec<Self> {
        let count = self.pending.len();
        let lone = (0..count).filter(|&at| !is_litter(&self.pending[at].0));
        let singled_out = [None].into_iter().chain(lone.map(Some));
        let choices = singled_out.flat_map(|one| [false, true].map(|rest| (one, rest)));
        let fates = choices.flat_map(|choice| {
            [Fate::Dropped, Fate::Torn, Fate::Garbled].map(|fate| (choice, fate))
        });
        let cuts =
            fates.map(|((one, rest), fate)| self.power_cut(|at| rest != (Some(at) == one), fate));
        let mut seen = HashSet::new();
        cuts.filter(|cut| seen.insert(cut.fingerprint())).collect()
    }

    fn power_cut(&self, survives: impl Fn(usize) -> bool, fate: Fate) -> Self {
        let mut left = self.durable.clone();
        for (_, (path, node)) in self
            .pending
            .iter()
            .enumerate()
            .filter(|&(at, _)| survives(at))
        {
            apply(&mut left, path, node);
        }
        let mut names = BTreeMap::new();
        for (path, mut node) in left {
            if let Node::File {
                bytes,
                synced: synced @ false,
            } = &mut node
            {
                let bytes = Arc::make_mut(bytes);
                match fate {
                    Fate::Dropped => bytes.clear(),
                    Fate::Torn => bytes.truncate(bytes.len() / 2),
                    Fate::Garbled => bytes
                        .iter_mut()
                        .skip(41)
                        .step_by(7)
                        .for_each(|byte| *byte ^= 0x55),
                }
                *synced = true;
            }
            // A directory that is lost takes its files with it.
            if path
                .parent()
                .is_none_or(|parent| parent == "/" || names.contains_key(parent))
            {
                names.insert(path, node);
            }
        }
        Self {
            durable: names.clone(),
            names,
            pending: Vec::new(),
            promised: self.promised,
        }
    }

    /// Equal for images that differ only in the names and bytes of their litter.
    pub fn fingerprint(&self) -> (u64, Vec<(PathBuf, u64)>) {
        let print = |path: &PathBuf| match is_litter(path) {
            true => (
                path.with_file_name(&path.file_name().unwrap().to_str().unwrap()[..5]),
                0,
            ),
            false => (path.clone(), self.bytes(path).map_or(0, checksum)),
        };
        (self.promised, self.names.keys().map(print).collect())
    }
}

fn apply(names: &mut BTreeMap<PathBuf, Node>, path: &Path, node: &Option<Node>) {
    match node {
        Some(node) => names.insert(path.into(), node.clone()),
        None => names.remove(path),
    };
}

/// Whether a file is a temporary one or a claim.
pub fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap().to_str().unwrap();
    name.starts_with(TEMP_PREFIX) || name.starts_with(CLAIM_PREFIX)
}
