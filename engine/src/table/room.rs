//! Refuses a table for which the disks have no room, before any work is done.

use super::SMALL_TABLE_BYTES;
use super::checked_file::parent_dir;
use crate::error::{Error, Result};
use crate::run::Options;
use crate::search::Disks;
use std::path::Path;

/// The disk that a build takes at its peak, as a multiple of the table's size. The search's files
/// are larger than the table that is made from them. `docs/tables.md` has the measurements.
const PEAK_FACTOR: f64 = 1.45;
/// The same for a small table, whose builds have been measured to peak higher.
const SMALL_PEAK_FACTOR: f64 = 2.0;

/// Fails unless a table of `table_bytes` can be built at `path`, with the search's files in the data
/// directories or, if there are none, beside the table.
pub(super) fn check(options: &Options, path: &Path, table_bytes: u64) -> Result<()> {
    let table_dir = parent_dir(path);
    // If a directory cannot be examined, the attempt to write in it gives the better message.
    let Ok(beside_table) = options.storage.free_space(table_dir) else {
        return Ok(());
    };
    let table = table_bytes as f64;
    let peak = if table_bytes <= SMALL_TABLE_BYTES {
        SMALL_PEAK_FACTOR * table
    } else {
        PEAK_FACTOR * table
    };
    let size = |bytes: f64| format!("{:.2} GB", bytes / 1e9);
    let refuse = |free: u64, place: &str| {
        let cause = format!(
            "the table takes about {}, and {} while it is built, but {} are free{place}; make \
             room, or choose another disk",
            size(table),
            size(peak),
            size(free as f64)
        );
        Err(Error::refused(path, cause))
    };

    if options.data_dirs.is_empty() {
        if (beside_table as f64) < peak {
            return refuse(beside_table, "");
        }
    } else if beside_table < table_bytes {
        return refuse(beside_table, " beside it");
    } else if let Ok(free) = Disks::for_options(options).free_bytes(options)
        && (free as f64) < peak
    {
        return refuse(free, " in the data directories");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{FileSystem, Storage};

    #[test]
    fn room_for_the_table_alone_is_not_enough_and_a_disk_counts_once() {
        let dir = tempfile::tempdir().unwrap();
        let free = FileSystem.free_space(dir.path()).unwrap();
        let path = dir.path().join("table");
        let data_dirs = vec![dir.path().join("a"), dir.path().join("b")];
        for data_dirs in [Vec::new(), data_dirs] {
            let options = Options {
                data_dirs,
                ..Options::default()
            };
            assert!(check(&options, &path, free / 3).is_ok());
            let error = check(&options, &path, free / 6 * 5).unwrap_err();
            assert!(error.to_string().contains("while it is built"), "{error}");
        }
    }
}
