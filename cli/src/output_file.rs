//! Writes the file of `--output`, which is replaced in one step and never harms a run or an input.

use anyhow::{Context, Result, bail};
use puzgraph_engine::Run;
use rustix::io::Errno;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// The most symbolic links that are followed in a row, which is also the limit of Linux.
const MAX_LINKS: usize = 40;

/// Checks that `output` can be written, and that it would replace neither one of `inputs` nor a
/// file of any run. `run_dir` is the directory of a search that is about to start, and which may
/// not exist yet.
pub fn check(output: &Path, inputs: &[&Path], run_dir: Option<&Path>) -> Result<()> {
    let shown = output.display();
    let target = real_path(output).with_context(|| cannot_write(output))?;
    let run_dir = run_dir.and_then(|dir| real_path(dir).ok());
    let is_in_run_dir = run_dir.is_some() && target.parent() == run_dir.as_deref();

    if belongs_to_a_run(&target, is_in_run_dir) {
        bail!("--output {shown} is a name that a run uses for its own files; name another file");
    }
    if run_dir.is_some_and(|dir| dir.starts_with(&target)) {
        bail!("--output {shown} is where the run will be kept; name another file");
    }
    for input in inputs {
        if input.canonicalize().is_ok_and(|input| input == target) {
            bail!("--output {shown} would replace what is being read; name another file");
        }
    }
    // The search makes its own directory, and fails at once if it cannot write there.
    if is_in_run_dir && !target.exists() {
        return Ok(());
    }
    try_writing(output).with_context(|| cannot_write(output))
}

/// Puts `text` at `output` whole or not at all.
pub fn write(output: &Path, text: &str) -> Result<()> {
    replace_file(output, text.as_bytes()).with_context(|| cannot_write(output))
}

fn cannot_write(output: &Path) -> String {
    let shown = output.display();
    format!("cannot write --output {shown}; name a file in a writable directory")
}

/// Whether a run has, or may later have, a file at `path`.
fn belongs_to_a_run(path: &Path, is_in_run_dir: bool) -> bool {
    const MANIFEST: &str = "manifest.json";
    const SPARE_MANIFEST: &str = "manifest.spare.json";
    // Some file systems ignore case.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_lowercase();
    // Packs may also lie in a data directory, which has no manifest to be recognised by.
    if name.ends_with(".pack") {
        return true;
    }
    if name != MANIFEST && name != SPARE_MANIFEST && !name.starts_with("claim-") {
        return false;
    }
    let holds_a_run = |dir: &Path| dir.join(SPARE_MANIFEST).exists() || Run::open(dir).is_ok();
    is_in_run_dir || path.parent().is_some_and(holds_a_run)
}

/// Returns `path` as an absolute path with its links followed. Unlike [`Path::canonicalize`], it
/// also serves a file that does not exist yet, and a link to such a file.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        if let Ok(real) = path.canonicalize() {
            return Ok(real);
        }
        let (Some(dir), Some(name)) = (path.parent(), path.file_name()) else {
            return Ok(path);
        };
        let dir = dir.canonicalize().unwrap_or_else(|_| dir.into());
        match fs::read_link(&path) {
            Ok(target) => path = dir.join(target),
            Err(_) => return Ok(dir.join(name)),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// Fails if [`replace_file`] would fail now for lack of a place to write. It leaves nothing behind.
fn try_writing(path: &Path) -> io::Result<()> {
    if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    if !is_device_or_pipe(path) {
        temporary_file_beside(&real_path(path)?)?;
    }
    Ok(())
}

fn is_device_or_pipe(path: &Path) -> bool {
    path.exists() && !path.is_file() && !path.is_dir()
}

/// Puts `bytes` at `path` by renaming a temporary file. A link is followed. A device or pipe cannot
/// be replaced, so it is written directly.
fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if is_device_or_pipe(path) {
        return fs::write(path, bytes);
    }
    let path = real_path(path)?;
    let mut new = temporary_file_beside(&path)?;
    if let Ok(old) = fs::metadata(&path) {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(bytes)?;
    match new.as_file().sync_all() {
        // macOS refuses its strongest kind of sync on some file systems, such as SMB.
        Err(error) if Errno::from_io_error(&error) == Some(Errno::NOTSUP) => {
            rustix::fs::fsync(new.as_file())?;
        }
        synced => synced?,
    }
    new.persist(path)?;
    Ok(())
}

fn temporary_file_beside(path: &Path) -> io::Result<NamedTempFile> {
    let dir = path.parent().unwrap_or(path);
    // tempfile would make the file private. Created this way, it follows the user's umask.
    tempfile::Builder::new().make_in(dir, |name| File::create_new(name))
}
