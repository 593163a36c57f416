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
use super::database::{self, PatternDatabase, Rows};
use super::destination::{create_and_lock, resolve_destination};
use super::merge::Merge;
use super::partial::{PARTIAL_FILE, Place};
use super::payload::{coding_for, memory_per_thread};
use super::{Description, SMALL_TABLE_BYTES, Table, TableError, estimate_bytes, room};
use crate::block::{LayoutOptions, MAX_CELLS, Processor};
use crate::error::{Advice, During, Error, Result};
use crate::run::manifest::COPIES;
use crate::run::options::least_memory;
use crate::run::{Manifest, Method, Options, Subject, names_in};
use crate::search::Request;
use crate::store::{Caching, Pack, Storage, Unsynced};
use crate::{EngineChoice, Event, Kernel, Run};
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
pub(crate) fn build_table(request: Request, path: &Path) -> Result<Table, TableError> {
    request.puzzle()?;
    Table::open_lazily(&build(request, path)?)
}

/// Searches a pattern to the end, and writes its database to `path`.
pub(crate) fn build_database(request: Request, path: &Path) -> Result<PatternDatabase, TableError> {
    if !matches!(request.subject, Some(Subject::Pattern(_))) {
        let message = "only the search of a pattern makes a pattern database; give it a pattern";
        return Err(Error::Unsupported(message.into()).into());
    }
    PatternDatabase::open(build(request, path)?)
}

/// Builds the file of the request's subject, and returns where it is.
fn build(request: Request, path: &Path) -> Result<PathBuf> {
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
    Ok(path)
}

/// Builds a table in `scratch`, an empty directory on the disk of `path`. The caller deletes that
/// directory whatever happens, so the search's files need not be durable.
pub(crate) fn build_in(request: Request, path: &Path, scratch: &Path) -> Result<()> {
    let mut build = TableBuild::new(request, path, scratch)?;
    build.request.options.storage = Arc::new(Unsynced);
    build.run()
}

/// The least memory with which [`build_in`] takes on the file of `subject`.
pub(crate) fn least_memory_to_build(subject: &Subject) -> Result<u64> {
    let bytes = least_for_one_thread(subject, Options::default().layout_options)?;
    Ok(least_memory(bytes))
}

fn least_for_one_thread(subject: &Subject, layout_options: LayoutOptions) -> Result<u64> {
    let method = Method::choose(subject, EngineChoice::Block, layout_options, None)?;
    let bytes = memory_per_thread(subject, &method, Processor::new(Kernel::Auto)?);
    bytes.ok_or_else(|| too_large(subject))
}

/// One call's work on a table.
pub(crate) struct TableBuild<'a> {
    request: Request<'a>,
    subject: Subject,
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
        let subject = match &request.subject {
            Some(pattern @ Subject::Pattern(_)) => pattern.clone(),
            _ => Subject::Puzzle(request.puzzle()?.clone()),
        };
        let options = &mut request.options;
        let table_bytes = file_bytes(&subject, options.layout_options);
        let table_bytes = table_bytes.ok_or_else(|| too_large(&subject))?;
        options.resources(least_for_one_thread(&subject, options.layout_options)?)?;

        options.max_depth = None;
        options.engine = EngineChoice::Block;
        options.keep = Some(coding_for(&subject).keep());
        if table_bytes <= SMALL_TABLE_BYTES {
            options.caching = Caching::Cached;
        }
        let time_limit = options.time_limit;
        Ok(Self {
            storage: options.storage.clone(),
            request,
            subject,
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
        let bytes = file_bytes(&manifest.subject, self.options().layout_options);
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
        if manifest.subject != self.subject {
            return Err(Error::refused(
                self.work_dir,
                "it holds the unfinished table of another puzzle or pattern; delete it, or \
                 choose another file",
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
        let is_wanted = self.is_wanted_table(log.last.header_checksum)?;
        self.remove_run(dir)?;
        Ok(is_wanted)
    }

    /// Whether the table has a header with this checksum, and is the one that this call is to build.
    fn is_wanted_table(&self, header_checksum: u64) -> Result<bool> {
        let storage = &*self.storage;
        if let Subject::Pattern(pattern) = &self.subject {
            let description: Option<database::Description> =
                checked_file::description_if(storage, self.path, header_checksum)?;
            return Ok(description.is_some_and(|found| found.pattern == *pattern));
        }
        let description: Option<Description> =
            checked_file::description_if(storage, self.path, header_checksum)?;
        let allows_symmetry = self.options().layout_options.symmetry;
        Ok(description.is_some_and(|found| {
            Subject::Puzzle(found.puzzle) == self.subject
                && (allows_symmetry || !found.method.has_symmetry())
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

/// About the size of the file of `subject`, if it can have one.
fn file_bytes(subject: &Subject, layout_options: LayoutOptions) -> Option<u64> {
    match subject {
        Subject::Puzzle(puzzle) => estimate_bytes(puzzle, layout_options),
        Subject::Pattern(pattern) if Rows::can_number(pattern) => {
            Some(PatternDatabase::payload_bytes_of(pattern))
        }
        _ => None,
    }
}

/// The error for a puzzle or a pattern that can have no file.
fn too_large(subject: &Subject) -> Error {
    Error::Unsupported(match subject {
        Subject::Puzzle(puzzle) => format!(
            "a table takes up to {MAX_CELLS} cells and tiles that do not turn, not a {}; {}",
            puzzle.shape(),
            Advice::SolveWithoutTable
        ),
        _ => "a pattern database takes up to 173 trillion placements of its tiles and the blank; \
              choose fewer tiles"
            .into(),
    })
}

fn is_pack(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| Pack::is_name(&name.to_string_lossy()))
}
