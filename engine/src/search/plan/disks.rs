//! Measures the user's disks: how much room they have, and how fast they are.

use super::pools::pool_of;
use crate::error::{During, Error, Result};
use crate::run::options::Options;
use crate::store::TEMP_PREFIX;
use memmap2::MmapMut;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A trial writes files of this size, which is that of a typical pack.
const TRIAL_FILE_BYTES: usize = 16 << 20;
const MAX_TRIAL_FILES: u64 = 64;

/// The file systems that the packs of a search would go to.
pub(crate) struct Disks {
    /// The existing directories on each disk. A pool of disks counts as one.
    dirs_by_disk: BTreeMap<DiskName, Vec<PathBuf>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum DiskName {
    Pool(String),
    Device(u64),
}

/// The speeds that a trial measured.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DiskSpeed {
    /// Bytes a second, written and synced.
    pub write: f64,
    /// Bytes a second, read back.
    pub read: f64,
}

impl Disks {
    /// The disks of the data directories, or of the run's directory if there are none.
    pub fn for_options(options: &Options) -> Self {
        if options.data_dirs.is_empty() {
            Self::holding([options.dir.as_deref().unwrap_or(Path::new("."))])
        } else {
            Self::holding(options.data_dirs.iter().map(PathBuf::as_path))
        }
    }

    /// The disks that `dirs` are on. A directory that has yet to be made counts as being on the
    /// disk of its nearest existing ancestor.
    pub fn holding<'a>(dirs: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut dirs_by_disk: BTreeMap<DiskName, Vec<PathBuf>> = BTreeMap::new();
        for dir in dirs {
            for ancestor in dir.ancestors().chain([Path::new(".")]) {
                if let Ok(metadata) = ancestor.metadata() {
                    let disk = match pool_of(ancestor) {
                        Some(pool) => DiskName::Pool(pool),
                        None => DiskName::Device(metadata.dev()),
                    };
                    dirs_by_disk.entry(disk).or_default().push(ancestor.into());
                    break;
                }
            }
        }
        Self { dirs_by_disk }
    }

    /// The free space of all the disks together.
    pub fn free_bytes(&self, options: &Options) -> Result<u64> {
        let mut total = 0u64;
        for dirs in self.dirs_by_disk.values() {
            // Directories of one pool differ only if some have a quota.
            let mut most = 0;
            for dir in dirs {
                most = most.max(free_space(options, dir)?);
            }
            total = total.saturating_add(most);
        }
        Ok(total)
    }

    /// Times each disk for about `time`, with files that are removed afterwards.
    ///
    /// A search uses its disks at the same time, so the result is the sum of their speeds.
    pub fn measure_speed(&self, options: &Options, time: Duration) -> Result<DiskSpeed> {
        // A mapping is aligned to a page, as direct I/O requires.
        let mut buffer = MmapMut::map_anon(TRIAL_FILE_BYTES)
            .map_err(|error| Error::Unsupported(error.to_string()))?;
        // A file system cannot compress packs, so it must not be able to compress these files.
        fastrand::Rng::new().fill(&mut buffer);

        let mut total = DiskSpeed {
            write: 0.0,
            read: 0.0,
        };
        for dirs in self.dirs_by_disk.values() {
            let mut files = Vec::new();
            let outcome = write_and_read(options, &dirs[0], time, &mut buffer, &mut files);
            for file in &files {
                options.storage.discard(file).during("delete", file)?;
            }
            let speed = outcome?;
            total.write += speed.write;
            total.read += speed.read;
        }
        Ok(total)
    }
}

fn free_space(options: &Options, dir: &Path) -> Result<u64> {
    let free = options.storage.free_space(dir);
    free.during("measure the free space of", dir)
}

/// Writes files in `dir` for half of `time`, and then reads them back. It writes at least one file,
/// and beyond that fills no more than half of the free space.
///
/// Each file is added to `files`, so that the caller can remove them even after an error.
fn write_and_read(
    options: &Options,
    dir: &Path,
    time: Duration,
    buffer: &mut [u8],
    files: &mut Vec<PathBuf>,
) -> Result<DiskSpeed> {
    let storage = &options.storage;
    let room = free_space(options, dir)? / 2;
    let max_files = (room / TRIAL_FILE_BYTES as u64).clamp(1, MAX_TRIAL_FILES);

    let began = Instant::now();
    for _ in 0..max_files {
        let name = format!("{TEMP_PREFIX}-trial-{:016x}", fastrand::u64(..));
        storage
            .put(dir, &name, buffer, options.caching)
            .during("write a trial file in", dir)?;
        files.push(dir.join(name));
        if began.elapsed() >= time / 2 || options.cancel.is_cancelled() {
            break;
        }
    }
    let write_time = began.elapsed();

    for path in files.iter() {
        storage
            .open(path, options.caching)
            .and_then(|file| file.fill_at(0, buffer, TRIAL_FILE_BYTES))
            .during("read", path)?;
    }
    let read_time = began.elapsed() - write_time;

    let bytes = (files.len() * TRIAL_FILE_BYTES) as f64;
    Ok(DiskSpeed {
        write: bytes / write_time.as_secs_f64(),
        read: bytes / read_time.as_secs_f64(),
    })
}
