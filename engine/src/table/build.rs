//! Builds a table: searches the puzzle in a work directory, and merges the layers into the file.
//!
//! The search is an ordinary run, and the merge keeps its files in that run's directory. What is
//! found there tells a later call how far the work had come:
//!
//! | The run's directory holds | What is left to do |
//! |---|---|
//! | No unfinished table and no log | The rest of the search, and then the merge |
//! | An unfinished table, or a log | The rest of the merge |
//! | A complete log, and no unfinished table | Removing the directory |

use super::checked_file::{self, parent_dir};
use super::commit_log::{self, LOG_FILE};
use super::layers::merge_memory_per_thread;
use super::merge::Merge;
use super::partial::{PARTIAL_FILE, Place};
use super::{Description, SMALL_TABLE_BYTES, Table, TableError, engine_for, estimate_bytes, room};
use crate::block::MAX_CELLS;
use crate::error::{Advice, During, Error, Result};
use crate::puzzle::Puzzle;
use crate::run::manifest::COPIES;
use crate::run::{Manifest, Options, names_in};
use crate::search::Request;
use crate::store::{Caching, FileSystem, Locking, Pack, Storage, Unsynced};
use crate::sweep::Engine;
use crate::{EngineChoice, Event, Keep, Run};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

/// The work directory's name is the table's with this added.
const WORK_DIR_SUFFIX: &str = ".building";
/// The name of the run's directory, inside the work directory.
pub(crate) const RUN_DIR: &str = "search";
/// Version 0.1.0 gave a run this name when it began to merge it, or if the table was small.
pub(crate) const OLD_RUN_DIR: &str = "spent";

/// Searches a puzzle to the end, and writes the table of its distances to `path`.
pub(crate) fn build(request: Request, path: &Path) -> Result<Table, TableError> {
    let path = resolve_destination(path)?;
    let mut work_dir = path.clone();
    work_dir.as_mut_os_string().push(WORK_DIR_SUFFIX);
    let build = TableBuild::new(request, &path, &work_dir)?;
    build.check_room()?;

    let _lock = create_and_lock(&work_dir, &path)?;
    let built = build.run();
    // Only an empty directory is removed, so this fails, as it should, if a run is left to resume.
    let _ = std::fs::remove_dir(&work_dir);
    built?;
    Table::open_lazily(&path)
}

/// Builds a table in `scratch`, an empty directory on the disk of `path`. The caller deletes that
/// directory whatever happens, so the search's files need not be durable.
pub(crate) fn build_in(request: Request, path: &Path, scratch: &Path) -> Result<()> {
    let mut build = TableBuild::new(request, path, scratch)?;
    build.request.options.storage = Arc::new(Unsynced);
    build.run()
}

/// One call's work on a table.
pub(crate) struct TableBuild<'a> {
    request: Request<'a>,
    puzzle: Puzzle,
    /// The storage of the table's own file, which is always synced.
    storage: Arc<dyn Storage>,
    path: &'a Path,
    work_dir: &'a Path,
    /// When the time limit ends. It covers the search and the merge together.
    deadline: Option<Instant>,
    table_bytes: u64,
    /// The work on a table up to this size takes seconds, so it is thrown away rather than be the
    /// cause of an error. Only tests change this.
    pub small_table_bytes: u64,
}

impl<'a> TableBuild<'a> {
    /// Refuses a puzzle that can have no table, and too little memory for either step.
    pub fn new(mut request: Request<'a>, path: &'a Path, work_dir: &'a Path) -> Result<Self> {
        let puzzle = request.puzzle()?.clone();
        let options = &mut request.options;
        let engine = engine_for(&puzzle, options.layout_options);
        let table_bytes = estimate_bytes(&puzzle, options.layout_options);
        let (Some((_, engine)), Some(table_bytes)) = (engine, table_bytes) else {
            return Err(Error::Unsupported(format!(
                "a table takes up to {MAX_CELLS} cells and tiles that do not turn, not a {}; {}",
                puzzle.shape(),
                Advice::SolveWithoutTable
            )));
        };
        options.resources(merge_memory_per_thread(&engine).max(engine.memory_need().least))?;

        options.max_depth = None;
        options.engine = EngineChoice::Block;
        options.keep = Some(Keep::ForTable);
        if table_bytes <= SMALL_TABLE_BYTES {
            options.caching = Caching::Cached;
        }
        let time_limit = options.time_limit;
        Ok(Self {
            storage: options.storage.clone(),
            request,
            puzzle,
            path,
            work_dir,
            deadline: time_limit.and_then(|limit| Instant::now().checked_add(limit)),
            table_bytes,
            small_table_bytes: SMALL_TABLE_BYTES,
        })
    }

    fn options(&self) -> &Options {
        &self.request.options
    }

    fn names_in(&self, dir: &Path) -> Result<Vec<String>> {
        Ok(names_in(&*self.storage, dir)?.unwrap_or_default())
    }

    fn check_room(&self) -> Result<()> {
        // Work that is under way already holds some of the room that it needs.
        if !self.names_in(self.work_dir)?.is_empty() {
            return Ok(());
        }
        room::check(self.options(), self.path, self.table_bytes)
    }

    /// Does what is left of the work, in a work directory that nobody else is using.
    pub fn run(mut self) -> Result<()> {
        let run_dir = self.work_dir.join(RUN_DIR);
        let old_run_dir = self.work_dir.join(OLD_RUN_DIR);
        if self.remove_if_finished(&run_dir)? || self.remove_if_finished(&old_run_dir)? {
            return Ok(());
        }
        if self.keeps_old_run(&old_run_dir)? {
            match self.merge(&old_run_dir) {
                // Without a log, this means that the merged boards could not be salvaged.
                Err(Error::Damaged { path, .. })
                    if is_pack(&path) && !self.has_file(&old_run_dir, LOG_FILE)? =>
                {
                    self.start_again(&old_run_dir)?;
                }
                outcome => return outcome,
            }
        }

        let was_under_way = !self.names_in(&run_dir)?.is_empty();
        match self.search_and_merge(&run_dir) {
            Err(Error::Damaged { .. })
                if was_under_way && self.table_bytes <= self.small_table_bytes =>
            {
                self.start_again(&run_dir)?;
                self.search_and_merge(&run_dir)
            }
            outcome => outcome,
        }
    }

    fn search_and_merge(&mut self, run_dir: &Path) -> Result<()> {
        if let Ok(run) = Run::open_with(run_dir, self.options().clone()) {
            self.make_way_for_this_table(&run)?;
        }
        if !self.has_file(run_dir, PARTIAL_FILE)? && !self.has_file(run_dir, LOG_FILE)? {
            self.request.again_in(run_dir).run()?;
        }
        self.merge(run_dir)
    }

    fn merge(&mut self, run_dir: &Path) -> Result<()> {
        let place = Place {
            storage: &*self.storage,
            dir: run_dir,
            options: &self.request.options,
        };
        Merge::new(place, self.path, self.deadline, &mut self.request.on_event).run()?;
        self.remove_run(run_dir)
    }

    fn has_file(&self, dir: &Path, name: &str) -> Result<bool> {
        Ok(self.names_in(dir)?.iter().any(|found| found == name))
    }

    fn start_again(&mut self, run_dir: &Path) -> Result<()> {
        let dir = run_dir.display();
        let warning = format!("the work in {dir} is damaged, so the table is built from the start");
        (self.request.on_event)(&Event::Warning(warning));
        self.remove_run(run_dir)
    }

    /// Whether `manifest` is that of a search for a small table.
    fn is_small(&self, manifest: &Manifest) -> bool {
        let Some(puzzle) = manifest.subject.puzzle() else {
            return false;
        };
        let bytes = estimate_bytes(puzzle, self.options().layout_options);
        bytes.is_some_and(|bytes| bytes <= self.small_table_bytes)
    }

    /// If `run` is the search for another table, removes it if that table is small, and otherwise
    /// refuses to go on.
    fn make_way_for_this_table(&self, run: &Run) -> Result<()> {
        let manifest = &run.manifest;
        let matches =
            manifest.check_matches(self.request.subject.as_ref(), self.options(), &run.dir);
        if matches.is_err() && self.is_small(manifest) {
            return self.remove_run(&run.dir);
        }
        if manifest.subject.puzzle() != Some(&self.puzzle) {
            return Err(Error::refused(
                self.work_dir,
                "it holds the unfinished table of another puzzle; delete it, or choose another \
                 file",
            ));
        }
        matches
    }

    /// Whether `dir` holds a finished search by version 0.1.0 that can be merged. Anything else
    /// there is removed: either it was never synced, or that version was already removing it.
    fn keeps_old_run(&self, dir: &Path) -> Result<bool> {
        match Run::open_with(dir, self.options().clone()) {
            Ok(run) if run.manifest.complete && !self.is_small(&run.manifest) => {
                self.make_way_for_this_table(&run)?;
                return Ok(true);
            }
            Ok(_) | Err(Error::Damaged { .. } | Error::Refused { .. }) => self.remove_run(dir)?,
            Err(error) => return Err(error),
        }
        Ok(false)
    }

    /// Removes the run in `dir` if its table has already been given its name. Returns whether that
    /// table is still there, and is the one that this call is to build.
    fn remove_if_finished(&self, dir: &Path) -> Result<bool> {
        let storage = &*self.storage;
        let names = self.names_in(dir)?;
        if names.iter().any(|name| name == PARTIAL_FILE) {
            return Ok(false);
        }
        let log = commit_log::read(storage, dir, |_| Ok(()))?;
        let Some(log) = log.filter(|log| log.last.is_last()) else {
            if names == [LOG_FILE] {
                self.remove_run(dir)?;
            }
            return Ok(false);
        };

        // The last call may have died before the table's name became durable.
        let parent = parent_dir(self.path);
        storage.sync_dir(parent).during("sync", parent)?;
        let description: Option<Description> =
            checked_file::description_if(storage, self.path, log.last.header_checksum)?;
        self.remove_run(dir)?;
        let allows_symmetry = self.options().layout_options.symmetry;
        Ok(description.is_some_and(|found| {
            found.puzzle == self.puzzle && (allows_symmetry || !found.method.has_symmetry())
        }))
    }

    /// Removes the run in `dir`, if there is one, together with its folders in data directories.
    ///
    /// The manifest goes after the packs, since only it knows the data directories. The log goes
    /// last, since it tells a later call that the rest is of no more use.
    fn remove_run(&self, dir: &Path) -> Result<()> {
        let folders = self.folders_of(dir);
        for folder in &folders {
            self.remove_files(folder, Pack::is_name)?;
        }
        // The marks that show the folders to be this run's stay until no folder has any pack.
        for folder in &folders {
            self.remove_files(folder, |_| true)?;
            self.remove_dir(folder)?;
        }
        self.remove_files(dir, |name| name != LOG_FILE && !COPIES.contains(&name))?;
        self.remove_files(dir, |name| name != LOG_FILE)?;
        self.remove_files(dir, |_| true)?;
        self.remove_dir(dir)
    }

    /// The folders that the run in `dir` owns in data directories, as far as they can be found.
    fn folders_of(&self, dir: &Path) -> Vec<PathBuf> {
        // If directories are given, a remembered one without packs is passed over. So the folders
        // are looked for both with the given directories and without them.
        let mut without_given = self.options().clone();
        without_given.data_dirs.clear();
        let mut folders = Vec::new();
        for options in [self.options().clone(), without_given] {
            if let Ok(run) = Run::open_with(dir, options)
                && let Ok(own_folders) = run.own_folders()
            {
                folders.extend(own_folders);
            }
        }
        folders
    }

    /// Durably removes those files in `dir` whose names are `unwanted`.
    fn remove_files(&self, dir: &Path, unwanted: impl Fn(&str) -> bool) -> Result<()> {
        let Some(names) = names_in(&*self.storage, dir)? else {
            return Ok(());
        };
        for name in names.iter().filter(|name| unwanted(name)) {
            let path = dir.join(name);
            self.storage.discard(&path).during("delete", &path)?;
        }
        self.storage.sync_dir(dir).during("sync", dir)
    }

    fn remove_dir(&self, dir: &Path) -> Result<()> {
        match self.storage.remove_dir(dir) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            result => result.during("remove", dir),
        }
    }
}

fn is_pack(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| Pack::is_name(&name.to_string_lossy()))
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
