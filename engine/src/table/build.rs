//! From a search to a table: the directory to work in, the search, and the file.

use super::checked_file::parent;
use super::{
    CheckedFileWriter, Description, Kind, SMALL_BYTES, Table, TableError, estimate_bytes,
    fill::Fill, segment_bytes,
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

/// The run, while it can be resumed.
const SEARCH: &str = "search";
/// The run, once it cannot be resumed: its packs are being used up, or were never synced.
const SPENT: &str = "spent";

/// Searches a puzzle to the end, and writes the table of its distances to `path`.
pub(crate) fn build(request: Request, path: &Path) -> Result<Table, TableError> {
    let path = &destination(path)?;
    let mut work = path.clone();
    work.as_mut_os_string().push(".building");
    check_room(&request, path, &work)?;
    let unwritable = |error| {
        Error::refused(
            path,
            format_args!("cannot write beside it ({error}); choose another"),
        )
    };
    (&FileSystem as &dyn Storage)
        .create_dirs(&work)
        .map_err(unwritable)?;
    let lock = FileSystem.lock(&work).during("lock", &work)?;
    if let Locking::Busy = lock {
        return Err(Error::InUse {
            path: work,
            holder: "another process that builds this table".into(),
        }
        .into());
    }
    let table = build_in(request, path, &work);
    // This fails, as it should, where a search is left to resume.
    let _ = std::fs::remove_dir(&work);
    table
}

/// Builds the table in `work`, a directory on the disk of `path` that nobody else is using.
pub(crate) fn build_in(
    mut request: Request,
    path: &Path,
    work: &Path,
) -> Result<Table, TableError> {
    let puzzle = request.puzzle()?.clone();
    let deadline = request
        .options
        .time_limit
        .and_then(|limit| Instant::now().checked_add(limit));
    let spent = work.join(SPENT);
    discard(&spent, &request.options)?;
    let written = search_into(&mut request, work, &puzzle)
        .and_then(|counts| write_table(&mut request, path, &spent, (puzzle, counts), deadline));
    let discarded = discard(&spent, &request.options);
    written.and(discarded)?;
    Table::map(path)
}

/// Leaves the finished run in [`SPENT`], and returns its counts.
fn search_into(request: &mut Request, work: &Path, puzzle: &Puzzle) -> Result<Vec<u64>> {
    let (search, spent) = (work.join(SEARCH), work.join(SPENT));
    if Run::open(&search).is_ok_and(|run| run.manifest.subject.puzzle() != Some(puzzle)) {
        let cause =
            "it holds the unfinished table of another puzzle; delete it, or choose another file";
        return Err(Error::refused(work, cause));
    }
    (request.options.max_depth, request.options.engine) = (None, EngineChoice::Block);
    request.options.keep = Some(Keep::ForTable);
    // A small search is over sooner than its packs could be made durable.
    if estimate_bytes(puzzle, request.options.layout_options)
        .is_some_and(|bytes| bytes <= SMALL_BYTES)
    {
        request.options.storage = Arc::new(Unsynced);
        return Ok(request.again_in(&spent).run()?.counts);
    }
    let counts = request.again_in(&search).run()?.counts;
    std::fs::rename(&search, &spent).during("rename", &search)?;
    FileSystem.sync_dir(work).during("sync", work)?;
    Ok(counts)
}

fn write_table(
    request: &mut Request,
    path: &Path,
    dir: &Path,
    (puzzle, counts): (Puzzle, Vec<u64>),
    deadline: Option<Instant>,
) -> Result<()> {
    let run = Run::open_with(dir, request.options.clone())?;
    let method = run.manifest.method.clone();
    let engine = method.block_engine(
        &run.manifest.subject,
        Processor::new(request.options.kernel)?,
    );
    let engine = engine.expect("the block engine has just searched this run");
    let fill = Fill::plan(&run, &engine, deadline)?;
    let keys: Vec<u8> = fill
        .keys()
        .iter()
        .flat_map(|key| key.low().to_le_bytes())
        .collect();
    let payload = keys.len() as u64 + fill.keys().len() as u64 * segment_bytes(&engine) as u64;
    let description = Description {
        puzzle,
        method,
        counts,
        segments: fill.keys().len(),
    };
    let mut file = CheckedFileWriter::create((path, dir), Kind::Distances, &description, payload)?;
    file.write(&keys)?;
    fill.write(&mut file, &mut |share| {
        (request.on_event)(&Event::TableWritten { share })
    })?;
    file.finish()
}

/// Refuses at once a table that cannot be, or cannot fit.
fn check_room(request: &Request, path: &Path, work: &Path) -> Result<()> {
    let puzzle = request.puzzle()?;
    let bytes = estimate_bytes(puzzle, request.options.layout_options).ok_or_else(|| {
        Error::Unsupported(format!(
            "a table takes up to {MAX_CELLS} cells and tiles that do not turn, not a {}; {}",
            puzzle.shape(),
            Advice::SolveWithoutTable
        ))
    })?;
    // A missing directory gets its own message later, and work under way already holds some of its room.
    let free = FileSystem
        .free_space(parent(path))
        .ok()
        .filter(|&free| free < bytes && !work.exists());
    let Some(free) = free else { return Ok(()) };
    let [bytes, free] = [bytes, free].map(|bytes| bytes as f64 / 1e9);
    let cause = format_args!(
        "the table takes about {bytes:.2} GB, and half as much again while it is built, but {free:.2} GB are free; \
             make room, or choose another disk"
    );
    Err(Error::refused(path, cause))
}

/// The file that writing to `path` should replace: a link is followed, and anything but a plain file is refused.
fn destination(path: &Path) -> Result<PathBuf> {
    let names_a_file = path
        .file_name()
        .is_some_and(|name| path.to_string_lossy().ends_with(&*name.to_string_lossy()));
    match path.metadata() {
        Ok(found) if found.is_file() && path.is_symlink() => {
            path.canonicalize().during("follow", path)
        }
        Ok(found) if found.is_file() => Ok(path.into()),
        Err(_) if !parent(path).is_dir() => Err(Error::refused(
            path,
            "its directory does not exist; make it first",
        )),
        Err(_) if names_a_file => Ok(path.into()),
        _ => Err(Error::refused(
            path,
            "it is not a plain file; give the name of a file to write",
        )),
    }
}

/// Removes a run, if it is there, with its folders in data directories.
fn discard(dir: &Path, options: &Options) -> Result<()> {
    let store = Run::open_with(dir, options.clone()).and_then(|run| run.store(1));
    let folders = store
        .iter()
        .flat_map(|store| &store.disks()[1..])
        .map(|disk| disk.dir.as_path());
    folders
        .chain([dir])
        .try_for_each(|dir| match std::fs::remove_dir_all(dir) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.during("remove", dir),
        })
}
