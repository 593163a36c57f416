//! Finds which rank can read each pack of a run, and where each rank will write new packs.
//!
//! A rank is given *base* directories. Rank `R` writes under `rank-R` in each of them, so ranks on
//! one machine can be given the same ones. With the base `/scratch`, for example, rank 2 has the
//! *data directory* `/scratch/rank-2`, and its packs are in the run's *folder* inside that.
//!
//! Old packs are found by their names, and are served by whichever rank can see them. So the nodes
//! may come back in another order when a run is resumed, and one node may take over a copy of
//! another's directory.

use super::absolute;
use super::protocol::{Command, RankInfo};
use super::remote::{disk_of, storage_of};
use super::rpc::Rpc;
use crate::error::{Advice, Error, Result};
use crate::run::{
    DataDir, Folder, Manifest, Options, PackDirs, folder, names_in, rank_dir, rank_dirs,
};
use crate::store::Pack;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Does for a whole cluster what [`PackDirs::find`] does for one process. It changes nothing.
pub(super) fn find_pack_dirs(
    rpc: &Arc<Rpc>,
    options: &Options,
    run_dir: &Path,
    manifest: &Manifest,
) -> Result<PackDirs> {
    if rpc.rank() > 0 {
        return Err(Error::Unsupported(
            "only rank 0 opens a run; the others must follow it".into(),
        ));
    }
    let mut ranks = vec![RankInfo::of_this_rank(options)];
    ranks.extend(rpc.call_followers(&Command::Describe)?);
    check_versions(&ranks)?;

    let has_own_dirs = ranks.iter().any(|rank| !rank.data_dirs.is_empty());
    let had_own_dirs = manifest.data_dirs.iter().any(|old| old.rank().is_some());
    if !has_own_dirs && !had_own_dirs {
        return find_shared_dirs(options, run_dir, manifest);
    }
    let discovery = Discovery {
        rpc,
        options,
        run_dir,
        manifest,
        ranks,
        missing_packs: manifest
            .packs()
            .map(|pack| (pack.name(), &**pack))
            .collect(),
        seen_dirs: Vec::new(),
        found: PackDirs::default(),
    };
    discovery.run()
}

fn check_versions(ranks: &[RankInfo]) -> Result<()> {
    let ours = &ranks[0].version;
    for (rank, info) in ranks.iter().enumerate() {
        if info.version != *ours {
            return Err(Error::Unsupported(format!(
                "rank {rank} on {} runs puzgraph {}, and rank 0 runs {ours}; install one on all",
                info.host, info.version
            )));
        }
    }
    Ok(())
}

/// Handles the simple case, in which every rank sees the same directories as rank 0.
fn find_shared_dirs(options: &Options, run_dir: &Path, manifest: &Manifest) -> Result<PackDirs> {
    let mut found = PackDirs::find(&options.storage, run_dir, &[], manifest)?;
    found.folders = found
        .disks
        .iter()
        .map(|disk| Folder {
            dir: absolute(&disk.dir),
            owner: None,
            writable: disk.writable,
        })
        .collect();
    Ok(found)
}

/// Why a data directory is visited.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// The rank will write there, so the directory is used whatever it holds.
    NewPacks,
    /// The directory is used only if it holds a pack that has not been found elsewhere.
    OldPacks,
}

/// A look through the directories of all ranks.
struct Discovery<'a> {
    rpc: &'a Arc<Rpc>,
    options: &'a Options,
    run_dir: &'a Path,
    manifest: &'a Manifest,
    ranks: Vec<RankInfo>,
    /// The packs that have not been found yet, by name.
    missing_packs: HashMap<String, &'a Pack>,
    /// The data directories in which the run's folder exists.
    seen_dirs: Vec<DataDir>,
    found: PackDirs,
}

impl Discovery<'_> {
    /// A pack is served from the first place in which it is seen, so the likeliest come first.
    fn run(mut self) -> Result<PackDirs> {
        let mut bases_by_rank = Vec::new();
        for rank in 0..self.ranks.len() {
            bases_by_rank.push(self.bases_of(rank)?);
        }

        self.visit_run_dir()?;
        for (rank, bases) in bases_by_rank.iter().enumerate() {
            for base in bases {
                self.visit(rank, &rank_dir(base, rank), Purpose::NewPacks)?;
            }
        }
        for (rank, bases) in bases_by_rank.iter().enumerate() {
            for base in bases {
                self.visit_all_in_base(rank, base)?;
            }
        }
        for recorded in &self.manifest.data_dirs {
            self.visit_recorded_dir(recorded)?;
        }

        if let Some(missing) = self.missing_dir() {
            return Err(missing.lost());
        }
        if let Some(rank) = bases_by_rank.iter().position(Vec::is_empty) {
            return Err(Error::Unsupported(format!(
                "rank {rank} on {} has nowhere to keep its packs; {}",
                self.ranks[rank].host,
                Advice::GiveDataDirs
            )));
        }
        Ok(self.found)
    }

    /// The base directories of `rank`. They are those that it was given, or else those that it had
    /// in an earlier call, or else the first that it can see of those that other ranks had.
    fn bases_of(&self, rank: usize) -> Result<Vec<PathBuf>> {
        let given = &self.ranks[rank].data_dirs;
        let mut bases: Vec<PathBuf> = given.iter().map(PathBuf::from).collect();
        if bases.is_empty() {
            for recorded in &self.manifest.data_dirs {
                if recorded.rank() == Some(rank)
                    && let Some(base) = self.visible_base(rank, recorded)?
                {
                    bases.push(base);
                }
            }
        }
        if bases.is_empty() {
            for recorded in &self.manifest.data_dirs {
                if recorded.rank().is_some_and(|writer| writer != rank)
                    && let Some(base) = self.visible_base(rank, recorded)?
                {
                    bases.push(base);
                    break;
                }
            }
        }
        bases.sort_unstable();
        bases.dedup();
        Ok(bases)
    }

    /// The base of a data directory that the manifest records, if `rank` sees the run's folder
    /// there.
    fn visible_base(&self, rank: usize, recorded: &DataDir) -> Result<Option<PathBuf>> {
        for data_dir in recorded.paths(self.run_dir) {
            if self
                .list(rank, &folder(&data_dir, self.manifest))?
                .is_some()
            {
                return Ok(data_dir.parent().map(|base| absolute(base).into()));
            }
        }
        Ok(None)
    }

    /// Adds the run's own directory, which belongs to rank 0 and gets no new packs.
    fn visit_run_dir(&mut self) -> Result<()> {
        let names = self.list(0, self.run_dir)?.unwrap_or_default();
        let folder = Folder {
            dir: absolute(self.run_dir),
            owner: Some(0),
            writable: false,
        };
        self.add_folder(folder, &names);
        Ok(())
    }

    /// Has `rank` look for old packs in every rank's directory under `base`, and in `base` itself.
    fn visit_all_in_base(&mut self, rank: usize, base: &Path) -> Result<()> {
        let storage = storage_of(rank, self.rpc, &self.options.storage);
        for data_dir in rank_dirs(&*storage, base)? {
            self.visit(rank, &data_dir, Purpose::OldPacks)?;
        }
        self.visit(rank, base, Purpose::OldPacks)
    }

    /// Has every rank look for old packs in a data directory that the manifest records. The rank
    /// that wrote there looks first.
    fn visit_recorded_dir(&mut self, recorded: &DataDir) -> Result<()> {
        let mut ranks: Vec<usize> = (0..self.ranks.len()).collect();
        if let Some(writer) = recorded.rank()
            && writer < self.ranks.len()
        {
            ranks.insert(0, writer);
        }
        for rank in ranks {
            for data_dir in recorded.paths(self.run_dir) {
                self.visit(rank, &data_dir, Purpose::OldPacks)?;
            }
        }
        Ok(())
    }

    /// Makes `rank` the owner of the run's folder in `data_dir`, if that folder is needed.
    fn visit(&mut self, rank: usize, data_dir: &Path, purpose: Purpose) -> Result<()> {
        if purpose == Purpose::OldPacks && self.missing_packs.is_empty() {
            return Ok(());
        }
        let data_dir = PathBuf::from(absolute(data_dir));
        let dir = folder(&data_dir, self.manifest);
        let listing = self.list(rank, &dir)?;
        let mut record = DataDir::new(self.run_dir, &data_dir);
        if listing.is_some() {
            self.seen_dirs.push(record.clone());
        }
        let names = listing.unwrap_or_default();
        let has_missing_pack = names
            .iter()
            .any(|name| self.missing_packs.contains_key(name));
        if purpose == Purpose::OldPacks && !has_missing_pack {
            return Ok(());
        }

        if let Some(writer) = record.rank() {
            let host = &self.ranks[rank].host;
            record.host = Some(host.clone());
            if writer != rank && writer < self.ranks.len() {
                self.found.warnings.push(format!(
                    "{} holds the packs of rank {writer}, but is now with rank {rank} on {host}: \
                     node directories have been swapped or moved, which costs some traffic and \
                     does no harm",
                    data_dir.display()
                ));
            }
        } else {
            record.host = None;
        }
        self.found.data_dirs.push(record);
        let folder = Folder {
            dir: dir.into(),
            owner: Some(rank),
            writable: purpose == Purpose::NewPacks,
        };
        self.add_folder(folder, &names);
        Ok(())
    }

    /// Adds a folder as the next disk, and assigns to it the missing packs among its files.
    fn add_folder(&mut self, folder: Folder, file_names: &[String]) {
        let disk_number = self.found.disks.len();
        for name in file_names {
            if let Some(pack) = self.missing_packs.remove(name) {
                pack.disk.get_or_init(|| disk_number);
            }
        }
        let disk = disk_of(&folder, self.rpc, &self.options.storage);
        self.found.disks.push(disk);
        self.found.folders.push(folder);
    }

    /// The directory to blame if packs are missing. It is one that the manifest records, and that
    /// was seen neither where it used to be nor in a new place.
    fn missing_dir(&self) -> Option<&DataDir> {
        if self.missing_packs.is_empty() {
            return None;
        }
        let recorded = &self.manifest.data_dirs;
        let is_new = |seen: &DataDir| !recorded.iter().any(|old| old.is_at(seen));
        let was_seen = |old: &DataDir| {
            self.seen_dirs.iter().any(|seen| {
                let has_moved_here = seen.rank() == old.rank() && is_new(seen);
                seen.is_at(old) || has_moved_here
            })
        };
        recorded.iter().find(|old| !was_seen(old))
    }

    /// The names in `dir` as `rank` sees it, or `None` if that rank has no such directory.
    fn list(&self, rank: usize, dir: &Path) -> Result<Option<Vec<String>>> {
        let storage = storage_of(rank, self.rpc, &self.options.storage);
        names_in(&*storage, dir)
    }
}
