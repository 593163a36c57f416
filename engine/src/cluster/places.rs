//! Where a run's packs are, when each rank has directories of its own.
//!
//! Rank `R` writes under `rank-R` in its data directories, so ranks on one machine can be given the same ones. Old
//! packs are found by name, and are served by whichever rank can see them: nodes may come back in another order, and
//! one node may take over a copy of another's directory.

use super::protocol::{Introduction, Order};
use super::remote::storage_of;
use super::rpc::Post;
use crate::error::{Advice, Error, Result};
use crate::machine;
use crate::run::Folder;
use crate::run::{DataDir, Manifest, Options, PackDirs, folder, names_in, rank_dir, rank_dirs};
use crate::store::Pack;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) fn introduce(options: &Options) -> Introduction {
    let data_dirs = options
        .data_dirs
        .iter()
        .map(|dir| super::absolute(dir))
        .collect();
    Introduction {
        version: env!("CARGO_PKG_VERSION").into(),
        host: machine::host_name(),
        data_dirs,
    }
}

/// [`PackDirs::find`] for all ranks. Changes nothing.
pub(crate) fn find(
    post: &Arc<Post>,
    options: &Options,
    dir: &Path,
    manifest: &Manifest,
) -> Result<PackDirs> {
    if post.rank() > 0 {
        return Err(Error::Unsupported(
            "only rank 0 opens a run; the others must follow it".into(),
        ));
    }
    let mut ranks = vec![introduce(options)];
    ranks.extend(post.ask_all(&Order::Introduce)?);
    if let Some((rank, other)) = ranks
        .iter()
        .enumerate()
        .find(|(_, other)| other.version != ranks[0].version)
    {
        let (host, theirs, ours) = (&other.host, &other.version, &ranks[0].version);
        let cause = format!(
            "rank {rank} on {host} runs puzgraph {theirs}, and rank 0 runs {ours}; install one on all"
        );
        return Err(Error::Unsupported(cause));
    }
    if ranks.iter().all(|rank| rank.data_dirs.is_empty())
        && manifest.data_dirs.iter().all(|old| old.rank().is_none())
    {
        let mut places = PackDirs::find(&options.storage, dir, &[], manifest)?;
        let shared = |dir, writable| Folder {
            dir: super::absolute(dir),
            keeper: None,
            writable,
        };
        places.folders = places
            .disks
            .iter()
            .map(|disk| shared(&disk.dir, disk.writable))
            .collect();
        return Ok(places);
    }
    let lost = manifest
        .packs()
        .map(|pack| (pack.name(), &**pack))
        .collect();
    Survey {
        post,
        options,
        dir,
        manifest,
        ranks,
        lost,
        seen: Vec::new(),
        places: PackDirs::default(),
    }
    .run()
}

struct Survey<'a> {
    post: &'a Arc<Post>,
    options: &'a Options,
    dir: &'a Path,
    manifest: &'a Manifest,
    ranks: Vec<Introduction>,
    /// The packs that have yet to be found, by name.
    lost: HashMap<String, &'a Pack>,
    /// The data directories in which the run's folder was found.
    seen: Vec<DataDir>,
    places: PackDirs,
}

impl Survey<'_> {
    fn run(mut self) -> Result<PackDirs> {
        let ranks = 0..self.ranks.len();
        let bases = ranks
            .clone()
            .map(|rank| self.bases(rank))
            .collect::<Result<Vec<_>>>()?;
        let home = Folder {
            dir: super::absolute(self.dir),
            keeper: Some(0),
            writable: false,
        };
        self.add(
            home,
            names_in(&*self.options.storage, self.dir)?.unwrap_or_default(),
        );
        let bases_by_rank = || {
            bases
                .iter()
                .enumerate()
                .flat_map(|(rank, own)| own.iter().map(move |base| (rank, base)))
        };
        // Each rank's own directories come first, then what lies beside them, then what the run remembers.
        for (rank, base) in bases_by_rank() {
            self.visit(rank, &rank_dir(base, rank), true)?;
        }
        for (rank, base) in bases_by_rank() {
            let beside = rank_dirs(&*storage_of(rank, self.post, &self.options.storage), base)?;
            beside
                .iter()
                .chain([base])
                .try_for_each(|data_dir| self.visit(rank, data_dir, false))?;
        }
        for old in &self.manifest.data_dirs {
            let likeliest = old.rank().filter(|rank| ranks.contains(rank));
            for rank in likeliest.into_iter().chain(ranks.clone()) {
                old.paths(self.dir)
                    .iter()
                    .try_for_each(|data_dir| self.visit(rank, data_dir, false))?;
            }
        }
        if let Some(missing) = self.missing() {
            return Err(missing.lost());
        }
        if let Some(rank) = bases.iter().position(Vec::is_empty) {
            let host = &self.ranks[rank].host;
            let cause = format!(
                "rank {rank} on {host} has nowhere to keep its packs; {}",
                Advice::GiveDataDirs
            );
            return Err(Error::Unsupported(cause));
        }
        Ok(self.places)
    }

    /// A remembered directory that was seen neither in its place nor in a new one, if any packs are lost.
    fn missing(&self) -> Option<&DataDir> {
        let remembered = &self.manifest.data_dirs;
        let is_new = |seen: &DataDir| !remembered.iter().any(|old| old.is_at(seen));
        let was_seen = |old: &DataDir| {
            self.seen
                .iter()
                .any(|seen| seen.is_at(old) || seen.rank() == old.rank() && is_new(seen))
        };
        remembered
            .iter()
            .find(|old| !self.lost.is_empty() && !was_seen(old))
    }

    fn list(&self, rank: usize, dir: &Path) -> Result<Option<Vec<String>>> {
        names_in(&*storage_of(rank, self.post, &self.options.storage), dir)
    }

    /// The data directories that `rank` was given, or else those that it had before, or else any old one that it sees.
    fn bases(&self, rank: usize) -> Result<Vec<PathBuf>> {
        let mut bases: Vec<PathBuf> = self.ranks[rank]
            .data_dirs
            .iter()
            .map(PathBuf::from)
            .collect();
        let on_nodes = self
            .manifest
            .data_dirs
            .iter()
            .filter_map(|old| Some((old, old.rank()?)));
        let (own, others): (Vec<_>, Vec<_>) = on_nodes.partition(|&(_, old_rank)| old_rank == rank);
        for candidates in [&own[..]].into_iter().chain(others.chunks(1)) {
            if !bases.is_empty() {
                break;
            }
            for (old, _) in candidates {
                for data_dir in old.paths(self.dir) {
                    if self
                        .list(rank, &folder(&data_dir, self.manifest))?
                        .is_some()
                    {
                        bases.extend(data_dir.parent().map(|base| super::absolute(base).into()));
                        break;
                    }
                }
            }
        }
        bases.sort_unstable();
        bases.dedup();
        Ok(bases)
    }

    /// Has `rank` keep the run's folder in `data_dir`, if that is for new packs or holds lost ones.
    fn visit(&mut self, rank: usize, data_dir: &Path, writable: bool) -> Result<()> {
        if !writable && self.lost.is_empty() {
            return Ok(());
        }
        let data_dir = PathBuf::from(super::absolute(data_dir));
        let dir = folder(&data_dir, self.manifest);
        let (names, mut record) = (self.list(rank, &dir)?, DataDir::new(self.dir, &data_dir));
        self.seen.extend(names.is_some().then(|| record.clone()));
        let names = names.unwrap_or_default();
        if !writable && !names.iter().any(|name| self.lost.contains_key(name)) {
            return Ok(());
        }
        let host = &self.ranks[rank].host;
        if let Some(writer) = record
            .rank()
            .filter(|&writer| writer != rank && writer < self.ranks.len())
        {
            self.places.warnings.push(format!(
                "{} holds the packs of rank {writer}, but is now with rank {rank} on {host}: node directories have \
                 been swapped or moved, which costs some traffic and does no harm",
                data_dir.display()
            ));
        }
        record.host = record.rank().map(|_| host.clone());
        self.places.data_dirs.push(record);
        self.add(
            Folder {
                dir: dir.into(),
                keeper: Some(rank),
                writable,
            },
            names,
        );
        Ok(())
    }

    fn add(&mut self, folder: Folder, names: Vec<String>) {
        for pack in names.iter().filter_map(|name| self.lost.remove(name)) {
            pack.disk.get_or_init(|| self.places.disks.len());
        }
        self.places.disks.push(super::remote::disk_of(
            &folder,
            self.post,
            &self.options.storage,
        ));
        self.places.folders.push(folder);
    }
}
