//! Builds a table: searches the puzzle in a work directory, and merges the layers into the file.
//!
//! The work directory holds the run under one of two names, which tell a later call what it may do
//! with a run that it finds there. The search of a large table runs in [`RESUMABLE_DIR`]. The merge
//! deletes packs as it goes, so before it begins the run is renamed to [`DISPOSABLE_DIR`]. The
//! search of a small table is never synced, and so runs under the second name from the start.

use super::checked_file::parent_dir;
use super::merge::Merge;
use super::{
    CheckedFileWriter, Description, FileKind, KEY_BYTES, SMALL_TABLE_BYTES, Table, TableError,
    estimate_bytes, segment_bytes,
};
use crate::block::{MAX_CELLS, Processor};
use crate::error::{Advice, During, Error, Result};
use crate::puzzle::Puzzle;
use crate::run::Options;
use crate::search::Request;
use crate::store::{FileSystem, Locking, Storage, Unsynced};
use crate::{EngineChoice, Event, Keep, Run};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

/// The work directory's name is the table's with this added.
const WORK_DIR_SUFFIX: &str = ".building";
/// The name of a run that a later call resumes.
const RESUMABLE_DIR: &str = "search";
/// The name of a run that a later call deletes, because some of its packs may be missing.
const DISPOSABLE_DIR: &str = "spent";

/// Searches a puzzle to the end, and writes the table of its distances to `path`.
pub(crate) fn build(request: Request, path: &Path) -> Result<Table, TableError> {
    let path = resolve_destination(path)?;
    let mut work_dir = path.clone();
    work_dir.as_mut_os_string().push(WORK_DIR_SUFFIX);
    check_feasible(&request, &path, &work_dir)?;

    let _lock = create_and_lock(&work_dir, &path)?;
    let table = build_in(request, &path, &work_dir);
    // Only an empty directory is removed, so this fails, as it should, if a run is left to resume.
    let _ = std::fs::remove_dir(&work_dir);
    table
}

/// Builds the table in `work_dir`, which is on the disk of `path` and which nobody else is using.
pub(crate) fn build_in(
    request: Request,
    path: &Path,
    work_dir: &Path,
) -> Result<Table, TableError> {
    TableBuild::new(request, path, work_dir)?.run()
}

/// One call's work on a table.
struct TableBuild<'a> {
    request: Request<'a>,
    puzzle: Puzzle,
    path: &'a Path,
    work_dir: &'a Path,
    /// When the time limit ends. It covers the search and the merge together.
    deadline: Option<Instant>,
    /// The largest table whose search is not made resumable. Only tests change it.
    small_table_bytes: u64,
}

impl<'a> TableBuild<'a> {
    fn new(mut request: Request<'a>, path: &'a Path, work_dir: &'a Path) -> Result<Self> {
        let puzzle = request.puzzle()?.clone();
        let time_limit = request.options.time_limit;
        request.options.max_depth = None;
        request.options.engine = EngineChoice::Block;
        request.options.keep = Some(Keep::ForTable);
        Ok(Self {
            request,
            puzzle,
            path,
            work_dir,
            deadline: time_limit.and_then(|limit| Instant::now().checked_add(limit)),
            small_table_bytes: SMALL_TABLE_BYTES,
        })
    }

    fn run(mut self) -> Result<Table, TableError> {
        // A call that was killed may have left a run here.
        remove_run(&self.disposable_dir(), &self.request.options)?;

        let written = self.search().and_then(|counts| self.write_file(counts));
        // The run is removed after a failure too, and then that failure is the one to report.
        let removed = remove_run(&self.disposable_dir(), &self.request.options);
        written?;
        removed?;
        Table::open_lazily(self.path)
    }

    fn disposable_dir(&self) -> PathBuf {
        self.work_dir.join(DISPOSABLE_DIR)
    }

    /// Searches to the end, leaves the run in [`DISPOSABLE_DIR`], and returns its counts.
    fn search(&mut self) -> Result<Vec<u64>> {
        let resumable_dir = self.work_dir.join(RESUMABLE_DIR);
        let disposable_dir = self.disposable_dir();
        if let Ok(run) = Run::open(&resumable_dir)
            && run.manifest.subject.puzzle() != Some(&self.puzzle)
        {
            return Err(Error::refused(
                self.work_dir,
                "it holds the unfinished table of another puzzle; delete it, or choose another \
                 file",
            ));
        }

        let bytes = estimate_bytes(&self.puzzle, self.request.options.layout_options);
        if bytes.is_some_and(|bytes| bytes <= self.small_table_bytes) {
            // A small search is over sooner than its packs could be made durable.
            self.request.options.storage = Arc::new(Unsynced);
            let summary = self.request.again_in(&disposable_dir).run()?;
            return Ok(summary.counts);
        }

        let summary = self.request.again_in(&resumable_dir).run()?;
        // The new name must be durable before the merge deletes the first pack.
        std::fs::rename(&resumable_dir, &disposable_dir).during("rename", &resumable_dir)?;
        FileSystem
            .sync_dir(self.work_dir)
            .during("sync", self.work_dir)?;
        Ok(summary.counts)
    }

    /// Merges the finished run into the table's file.
    fn write_file(&mut self, counts: Vec<u64>) -> Result<()> {
        let run_dir = self.disposable_dir();
        let run = Run::open_with(&run_dir, self.request.options.clone())?;
        let method = run.manifest.method.clone();
        let processor = Processor::new(self.request.options.kernel)?;
        let engine = method
            .block_engine(&run.manifest.subject, processor)
            .expect("the block engine has just searched this run");
        let merge = Merge::plan(&run, &engine, self.deadline)?;

        let segments = merge.keys().len();
        let description = Description {
            puzzle: self.puzzle.clone(),
            method,
            counts,
            segments,
        };
        let payload_bytes = segments as u64 * (KEY_BYTES + segment_bytes(&engine)) as u64;
        let mut file = CheckedFileWriter::create(
            self.path,
            &run_dir,
            FileKind::Distances,
            &description,
            payload_bytes,
        )?;

        let mut key_bytes = Vec::with_capacity(segments * KEY_BYTES);
        for key in merge.keys() {
            key_bytes.extend(key.low().to_le_bytes());
        }
        file.write(&key_bytes)?;
        let on_event = &mut self.request.on_event;
        merge.write(&mut file, &mut |share| {
            on_event(&Event::TableWritten { share });
        })?;
        file.finish()
    }
}

/// The file that writing to `path` should replace. A symbolic link is followed, and anything but a
/// plain file is refused.
fn resolve_destination(path: &Path) -> Result<PathBuf> {
    let not_a_file = || {
        Error::refused(
            path,
            "it is not a plain file; give the name of a file to write",
        )
    };
    if let Ok(existing) = path.metadata() {
        if !existing.is_file() {
            return Err(not_a_file());
        }
        if path.is_symlink() {
            return path.canonicalize().during("follow", path);
        }
        return Ok(path.into());
    }
    if !parent_dir(path).is_dir() {
        return Err(Error::refused(
            path,
            "its directory does not exist; make it first",
        ));
    }
    if !ends_in_file_name(path) {
        return Err(not_a_file());
    }
    Ok(path.into())
}

/// Whether the text of `path` ends in a name. [`Path::file_name`] alone would accept `folder/`.
fn ends_in_file_name(path: &Path) -> bool {
    let Some(name) = path.file_name() else {
        return false;
    };
    path.to_string_lossy().ends_with(&*name.to_string_lossy())
}

/// Refuses a puzzle that can have no table, or whose table cannot fit, before any work is done.
fn check_feasible(request: &Request, path: &Path, work_dir: &Path) -> Result<()> {
    let puzzle = request.puzzle()?;
    let Some(table_bytes) = estimate_bytes(puzzle, request.options.layout_options) else {
        return Err(Error::Unsupported(format!(
            "a table takes up to {MAX_CELLS} cells and tiles that do not turn, not a {}; {}",
            puzzle.shape(),
            Advice::SolveWithoutTable
        )));
    };
    // Work that is under way already holds some of the room that it needs.
    if work_dir.exists() {
        return Ok(());
    }
    // If the directory cannot be examined, the attempt to write in it gives the better message.
    let Ok(free_bytes) = FileSystem.free_space(parent_dir(path)) else {
        return Ok(());
    };
    if free_bytes < table_bytes {
        let table_gb = table_bytes as f64 / 1e9;
        let free_gb = free_bytes as f64 / 1e9;
        let cause = format!(
            "the table takes about {table_gb:.2} GB, and half as much again while it is built, but \
             {free_gb:.2} GB are free; make room, or choose another disk"
        );
        return Err(Error::refused(path, cause));
    }
    Ok(())
}

/// Makes the work directory of the table at `path`, and locks it until the result is dropped.
fn create_and_lock(work_dir: &Path, path: &Path) -> Result<Locking> {
    let storage: &dyn Storage = &FileSystem;
    if let Err(error) = storage.create_dirs(work_dir) {
        let cause = format!("cannot write beside it ({error}); choose another");
        return Err(Error::refused(path, cause));
    }
    match storage.lock(work_dir).during("lock", work_dir)? {
        Locking::Busy => Err(Error::InUse {
            path: work_dir.into(),
            holder: "another process that builds this table".into(),
        }),
        lock => Ok(lock),
    }
}

/// Removes the run in `dir`, if there is one, together with its folders in data directories.
fn remove_run(dir: &Path, options: &Options) -> Result<()> {
    // Only the manifest knows the data directories, so they go first. If it cannot be read, the
    // run's own directory is all that can be removed.
    if let Ok(run) = Run::open_with(dir, options.clone())
        && let Ok(folders) = run.own_folders()
    {
        for folder in &folders {
            remove_dir_if_present(folder)?;
        }
    }
    remove_dir_if_present(dir)
}

fn remove_dir_if_present(dir: &Path) -> Result<()> {
    match std::fs::remove_dir_all(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.during("remove", dir),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::Subject;
    use crate::{Cancel, Stop};
    use std::fs;

    fn request_for<'a>(puzzle: &Puzzle) -> Request<'a> {
        Request::new(Some(Subject::Puzzle(puzzle.clone())))
    }

    /// Builds a table by the route of a large one, however small it is.
    fn build_as_large(request: Request, path: &Path, work_dir: &Path) -> Result<Table, TableError> {
        let mut build = TableBuild::new(request, path, work_dir)?;
        build.small_table_bytes = 0;
        build.run()
    }

    #[test]
    fn the_route_of_a_large_table_resumes_and_gives_the_same_bytes() {
        let puzzle = Puzzle::tray(2, 3).unwrap();
        let dir = tempfile::tempdir().unwrap();
        let small_path = dir.path().join("small");
        let large_path = dir.path().join("large");
        let work_dir = dir.path().join("work");
        let data_dir = dir.path().join("data");
        fs::create_dir(&work_dir).unwrap();
        build(request_for(&puzzle), &small_path).unwrap();

        let cancel = Cancel::new();
        let mut request = request_for(&puzzle);
        request.options.data_dirs.push(data_dir.clone());
        request.options.cancel = cancel.clone();
        request.on_event = Box::new(|event| {
            if matches!(event, Event::Layer { depth, .. } if depth.0 == 10) {
                cancel.cancel();
            }
        });
        assert!(matches!(
            build_as_large(request, &large_path, &work_dir),
            Err(TableError::Run(Error::Stopped(Stop::Cancelled)))
        ));
        assert!(!large_path.exists());
        assert_eq!(data_dir.read_dir().unwrap().count(), 1);

        let mut resumed = false;
        let mut merged = false;
        let mut request = request_for(&puzzle);
        request.on_event = Box::new(|event| match event {
            Event::Started(start) => resumed = start.resumed.is_some(),
            Event::TableWritten { .. } => {
                // A kill at this point must not leave a run that looks as if it could be resumed.
                assert!(!work_dir.join(RESUMABLE_DIR).exists());
                merged = true;
            }
            _ => {}
        });
        build_as_large(request, &large_path, &work_dir).unwrap();
        assert!(resumed);
        assert!(merged);
        assert!(fs::read(large_path).unwrap() == fs::read(small_path).unwrap());
        assert_eq!(work_dir.read_dir().unwrap().count(), 0);
        assert_eq!(data_dir.read_dir().unwrap().count(), 0);
    }
}
