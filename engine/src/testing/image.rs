//! The content of a model file system, and what a power cut may leave of it.

use crate::run::claim::CLAIM_PREFIX;
use crate::store::{TEMP_PREFIX, checksum};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a path leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Dir,
    File { bytes: Arc<Vec<u8>>, synced: bool },
}

/// What a power cut does to a file that was not synced.
#[derive(Clone, Copy)]
enum Loss {
    /// The file is empty.
    Emptied,
    /// Only its first half is left.
    Torn,
    /// It has the right length, but some bytes are wrong.
    Garbled,
}

impl Loss {
    const ALL: [Self; 3] = [Self::Emptied, Self::Torn, Self::Garbled];

    fn apply(self, bytes: &mut Vec<u8>) {
        match self {
            Self::Emptied => bytes.clear(),
            Self::Torn => bytes.truncate(bytes.len() / 2),
            Self::Garbled => {
                // The header is spared, so that the file looks sound at first.
                for byte in bytes.iter_mut().skip(41).step_by(7) {
                    *byte ^= 0x55;
                }
            }
        }
    }
}

/// A file system at one moment, both as processes see it and as it has reached the disk.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// What processes see.
    pub names: BTreeMap<PathBuf, Node>,
    /// The names that a power cut cannot undo, because their directory was synced.
    durable: BTreeMap<PathBuf, Node>,
    /// The changes to directories that have not been synced, oldest first. `None` is a removal.
    pending: Vec<(PathBuf, Option<Node>)>,
    /// The inodes of the directories that were moved or copied. See [`Image::inode`].
    inodes: BTreeMap<PathBuf, u64>,
    /// For each file that is appended to in place, how many of its first bytes have been synced.
    pub synced_lengths: BTreeMap<PathBuf, usize>,
    /// The old and new names of files that have moved to a directory which has not been synced. A
    /// move is one step, so the old name lasts until the new one is durable.
    moves: Vec<(PathBuf, PathBuf)>,
    /// The sequence number of the last commit that the program was told is safely on disk.
    pub durable_commit: u64,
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

    /// Makes the changes in `dir` durable.
    pub fn sync_dir(&mut self, dir: &Path) {
        for (path, node) in self
            .pending
            .extract_if(.., |(path, _)| path.parent() == Some(dir))
        {
            apply(&mut self.durable, &path, &node);
        }
        for (old, _) in self
            .moves
            .extract_if(.., |(_, new)| new.parent() == Some(dir))
        {
            self.durable.remove(&old);
        }
    }

    /// Makes the bytes of a file that is appended to durable, under its name if that is durable.
    pub fn sync_file(&mut self, path: &Path) {
        let Some(Node::File { bytes, synced }) = self.names.get_mut(path) else {
            return;
        };
        *synced = true;
        self.synced_lengths.insert(path.into(), bytes.len());
        let node = self.names[path].clone();
        self.pending.retain(|(changed, _)| changed != path);
        match self.durable.get_mut(path) {
            Some(durable) => *durable = node,
            None => self.pending.push((path.into(), Some(node))),
        }
    }

    /// Renames a file that is appended to.
    pub fn move_file(&mut self, old: &Path, new: &Path) {
        let node = self.names.remove(old);
        self.synced_lengths.remove(old);
        self.set(new, node);
        self.moves.push((old.into(), new.into()));
    }

    pub fn bytes(&self, path: &Path) -> Option<&[u8]> {
        if let Node::File { bytes, .. } = self.names.get(path)? {
            Some(bytes)
        } else {
            None
        }
    }

    /// The number of a directory. It keeps that when it is moved, and a copy gets another.
    pub fn inode(&self, dir: &Path) -> u64 {
        match self.inodes.get(dir) {
            Some(&inode) => inode,
            None => checksum(dir.as_os_str().as_encoded_bytes()),
        }
    }

    /// Every file with its bytes, in the order of the paths.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        self.names
            .keys()
            .filter_map(|path| Some((&**path, self.bytes(path)?)))
    }

    /// This image with a file replaced, or removed if `bytes` is `None`.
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

    /// This image with the directory `from` copied to `to`, or moved there if `copied` is false.
    pub fn with_tree(&self, from: &str, to: &str, copied: bool) -> Self {
        let mut image = self.clone();
        for (path, node) in &self.names {
            let Ok(relative) = path.strip_prefix(from) else {
                continue;
            };
            let mut new_path = PathBuf::from(to);
            new_path.extend(relative);
            image.set(&new_path, Some(node.clone()));
            let mut inode = self.inode(path);
            if copied {
                inode = checksum(format!("a copy of {inode} at {to}").as_bytes());
            }
            image.inodes.insert(new_path, inode);
            let left_behind = if copied { Some(node.clone()) } else { None };
            image.set(path, left_behind);
        }
        image
    }

    /// The distinct images that a power cut may leave.
    ///
    /// Of the changes to directories that were not synced, there may survive none, all, any one, or
    /// all but any one. Each of those cases is combined with each kind of [`Loss`]. The first image
    /// is the one that keeps nothing that was not synced.
    pub fn power_cuts(&self) -> Vec<Self> {
        let mut seen = HashSet::new();
        let mut cuts = Vec::new();
        for survives in self.survival_patterns() {
            for loss in Loss::ALL {
                let cut = self.power_cut(&survives, loss);
                if seen.insert(cut.fingerprint()) {
                    cuts.push(cut);
                }
            }
        }
        cuts
    }

    /// Each pattern says, for every pending change, whether it survives.
    fn survival_patterns(&self) -> Vec<Vec<bool>> {
        let count = self.pending.len();
        let mut patterns = vec![vec![false; count], vec![true; count]];
        for (index, (path, _)) in self.pending.iter().enumerate() {
            if !is_transient(path) {
                patterns.push((0..count).map(|other| other == index).collect());
                patterns.push((0..count).map(|other| other != index).collect());
            }
        }
        patterns
    }

    fn power_cut(&self, survives: &[bool], loss: Loss) -> Self {
        let mut on_disk = self.durable.clone();
        for ((path, node), &survived) in self.pending.iter().zip(survives) {
            if survived {
                apply(&mut on_disk, path, node);
            }
        }
        let mut names = BTreeMap::new();
        for (path, mut node) in on_disk {
            if let Node::File { bytes, synced } = &mut node
                && !*synced
            {
                let bytes = Arc::make_mut(bytes);
                let safe = self.synced_lengths.get(&path).copied().unwrap_or(0);
                let mut unsynced = bytes.split_off(safe.min(bytes.len()));
                loss.apply(&mut unsynced);
                bytes.extend(unsynced);
                *synced = true;
            }
            // A directory that is lost takes its files with it.
            let has_parent = path
                .parent()
                .is_none_or(|parent| parent == "/" || names.contains_key(parent));
            if has_parent {
                names.insert(path, node);
            }
        }
        Self {
            durable: names.clone(),
            names,
            inodes: self.inodes.clone(),
            durable_commit: self.durable_commit,
            ..Self::default()
        }
    }

    /// A value that is equal for images that differ only in their transient files' names and bytes.
    pub fn fingerprint(&self) -> Fingerprint {
        let mut checksums = Vec::new();
        for path in self.names.keys() {
            if is_transient(path) {
                // The start of the name is enough to tell a claim from a temporary file.
                checksums.push((path.with_file_name(&file_name(path)[..5]), 0));
            } else {
                checksums.push((path.clone(), self.bytes(path).map_or(0, checksum)));
            }
        }
        Fingerprint {
            durable_commit: self.durable_commit,
            checksums,
        }
    }
}

/// See [`Image::fingerprint`].
#[derive(PartialEq, Eq, Hash)]
pub struct Fingerprint {
    durable_commit: u64,
    checksums: Vec<(PathBuf, u64)>,
}

fn apply(names: &mut BTreeMap<PathBuf, Node>, path: &Path, node: &Option<Node>) {
    match node {
        Some(node) => names.insert(path.into(), node.clone()),
        None => names.remove(path),
    };
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

/// Whether a file is a temporary one or a claim. Neither holds any of a run's work.
pub fn is_transient(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with(TEMP_PREFIX) || name.starts_with(CLAIM_PREFIX)
}
