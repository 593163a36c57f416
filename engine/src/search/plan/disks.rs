//! The user's disks: how much room they have, and how fast they are.

use crate::error::{During, Error, Result};
use crate::run::options::Options;
use crate::store::TEMP_PREFIX;
use memmap2::MmapMut;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A trial writes files of this size, like middling packs.
const FILE_BYTES: usize = 16 << 20;
const MAX_FILES: usize = 64;

/// Where the packs of a search would go: for each file system, a directory that exists.
pub(super) struct Disks(Vec<PathBuf>);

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
    pub fn of(options: &Options) -> Self {
        let dir = options.dir.as_deref().unwrap_or(Path::new("."));
        match &options.data_dirs[..] {
            [] => Self::holding([dir]),
            data_dirs => Self::holding(data_dirs.iter().map(PathBuf::as_path)),
        }
    }

    pub fn holding<'a>(dirs: impl IntoIterator<Item = &'a Path>) -> Self {
        let existing = |dir: &Path| {
            let mut nearest = dir.ancestors().chain([Path::new(".")]);
            nearest.find_map(|dir| Some((dir.metadata().ok()?.dev(), dir.to_owned())))
        };
        Self(
            dirs.into_iter()
                .filter_map(existing)
                .collect::<BTreeMap<_, _>>()
                .into_values()
                .collect(),
        )
    }

    pub fn free_bytes(&self, options: &Options) -> Result<u64> {
        self.0.iter().try_fold(0u64, |sum, dir| {
            Ok(sum.saturating_add(
                options
                    .storage
                    .free_space(dir)
                    .during("measure the free space of", dir)?,
            ))
        })
    }

    /// Times each disk for about `time`, with files that it removes again. Disks work side by side, so speeds add up.
    pub fn time(&self, options: &Options, time: Duration) -> Result<DiskSpeed> {
        let mut bytes =
            MmapMut::map_anon(FILE_BYTES).map_err(|error| Error::Unsupported(error.to_string()))?;
        // Packs do not compress, so neither may these.
        fastrand::Rng::new().fill(&mut bytes);
        self.0.iter().try_fold(
            DiskSpeed {
                write: 0.0,
                read: 0.0,
            },
            |sum, dir| {
                let mut files = Vec::new();
                let speed = time_one(options, dir, time, &mut bytes, &mut files);
                files
                    .iter()
                    .try_for_each(|file| options.storage.discard(file).during("delete", file))?;
                speed.map(|speed| DiskSpeed {
                    write: sum.write + speed.write,
                    read: sum.read + speed.read,
                })
            },
        )
    }
}

fn time_one(
    options: &Options,
    dir: &Path,
    time: Duration,
    bytes: &mut [u8],
    files: &mut Vec<PathBuf>,
) -> Result<DiskSpeed> {
    let Options {
        storage,
        caching,
        cancel,
        ..
    } = options;
    let room = storage
        .free_space(dir)
        .during("measure the free space of", dir)?
        / 2;
    let most = (room / FILE_BYTES as u64).clamp(1, MAX_FILES as u64) as usize;
    let began = Instant::now();
    while files.is_empty()
        || files.len() < most && began.elapsed() < time / 2 && !cancel.is_cancelled()
    {
        let name = format!("{TEMP_PREFIX}-trial-{:016x}", fastrand::u64(..));
        storage
            .put(dir, &name, bytes, *caching)
            .during("write a trial file in", dir)?;
        files.push(dir.join(name));
    }
    let written = began.elapsed();
    for path in files.iter() {
        storage
            .open(path, *caching)
            .and_then(|file| file.fill_at(0, bytes, FILE_BYTES))
            .during("read", path)?;
    }
    let rate = |time: Duration| (files.len() * FILE_BYTES) as f64 / time.as_secs_f64();
    Ok(DiskSpeed {
        write: rate(written),
        read: rate(began.elapsed() - written),
    })
}
