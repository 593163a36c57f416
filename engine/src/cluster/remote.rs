//! Another rank's directories as a [`Storage`], and the threads that serve a rank's own.
//!
//! Packs travel as they lie on disk, so the store's checksums cover the journey too.

use super::rpc::{Desk, ENVELOPE_BYTES, Post, encode};
use crate::run::Folder;
use crate::store::{Caching, Disk, Locking, PAGE, Sink, Source, Storage};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The most that one answer carries. Each thread that reads or serves has one answer in hand at a time.
const CHUNK_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
enum Request {
    List,
    Len,
    Read {
        offset: u64,
        len: usize,
        direct: bool,
    },
    Remove,
}

/// An answer ends in one of these. Before it is what was asked for, or else the system's complaint.
const DONE: u8 = 0;
const NOT_FOUND: u8 = 1;
const FAILED: u8 = 2;

/// The folder as this rank reaches it, whose own file system is `storage`.
pub(super) fn disk_of(folder: &Folder, post: &Arc<Post>, storage: &Arc<dyn Storage>) -> Disk {
    let keeper = folder.keeper.unwrap_or(post.rank());
    let writable = folder.writable && keeper == post.rank();
    Disk {
        storage: storage_of(keeper, post, storage),
        dir: folder.dir.clone().into(),
        writable,
    }
}

/// The file system of `rank`, where that of this rank is `own`.
pub(super) fn storage_of(
    rank: usize,
    post: &Arc<Post>,
    own: &Arc<dyn Storage>,
) -> Arc<dyn Storage> {
    if rank == post.rank() {
        own.clone()
    } else {
        Arc::new(Remote {
            post: post.clone(),
            keeper: rank,
        })
    }
}

#[derive(Clone)]
struct Remote {
    post: Arc<Post>,
    keeper: usize,
}

impl Remote {
    fn bytes(&self, request: Request, path: &Path) -> io::Result<Vec<u8>> {
        let answer = self
            .post
            .ask(self.keeper, Desk::Files, &(request, path.as_os_str()));
        let mut answer = answer.map_err(io::Error::other)?;
        let kind = match answer.pop() {
            Some(DONE) => return Ok(answer),
            Some(NOT_FOUND) => ErrorKind::NotFound,
            _ => ErrorKind::Other,
        };
        Err(io::Error::new(
            kind,
            format!(
                "{}, on rank {}",
                String::from_utf8_lossy(&answer),
                self.keeper
            ),
        ))
    }

    fn value<T: serde::de::DeserializeOwned>(
        &self,
        request: Request,
        path: &Path,
    ) -> io::Result<T> {
        self.post
            .decode(self.keeper, &self.bytes(request, path)?)
            .map_err(io::Error::other)
    }

    fn not_ours<T>(&self) -> io::Result<T> {
        Err(io::Error::new(
            ErrorKind::Unsupported,
            format!("only rank {} writes there", self.keeper),
        ))
    }
}

impl Storage for Remote {
    fn create_dir(&self, _: &Path) -> io::Result<()> {
        self.not_ours()
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        self.value(Request::List, dir)
    }

    fn open(&self, path: &Path, caching: Caching) -> io::Result<Box<dyn Source>> {
        let len = self.value(Request::Len, path)?;
        Ok(Box::new(RemoteFile {
            remote: self.clone(),
            path: path.into(),
            len,
            caching,
        }))
    }

    fn create_temp(&self, _: &Path, _: Caching) -> io::Result<Box<dyn Sink>> {
        self.not_ours()
    }

    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        self.not_ours()
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.value(Request::Remove, path)
    }

    fn free_space(&self, _: &Path) -> io::Result<u64> {
        self.not_ours()
    }

    /// The keeper holds the lock.
    fn lock(&self, _: &Path) -> io::Result<Locking> {
        Ok(Locking::Unsupported)
    }
}

struct RemoteFile {
    remote: Remote,
    path: std::path::PathBuf,
    len: u64,
    caching: Caching,
}

impl Source for RemoteFile {
    fn len(&self) -> io::Result<u64> {
        Ok(self.len)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let request = Request::Read {
            offset,
            len: buffer.len(),
            direct: self.caching == Caching::Direct,
        };
        let bytes = self.remote.bytes(request, &self.path)?;
        buffer
            .get_mut(..bytes.len())
            .ok_or(ErrorKind::InvalidData)?
            .copy_from_slice(&bytes);
        self.remote
            .post
            .fetched
            .fetch_add(bytes.len() as u64, Relaxed);
        Ok(bytes.len())
    }
}

/// Answers other ranks' requests until the post closes.
pub(super) fn serve(post: &Post, storage: &dyn Storage) {
    let mut room = vec![0; CHUNK_BYTES + PAGE];
    let skip = room.as_ptr().addr().wrapping_neg() % PAGE;
    let chunk = &mut room[skip..skip + CHUNK_BYTES];
    while let Some(question) = post.next(Desk::Files) {
        let request = post
            .decode::<(Request, OsString)>(question.from, &question.body)
            .map_err(io::Error::other);
        let (mut answer, end) = match request
            .and_then(|(request, path)| obey(storage, request, path.as_ref(), chunk))
        {
            Ok(answer) => (answer, DONE),
            Err(error) => {
                let absent = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
                (
                    error.to_string().into(),
                    if absent { NOT_FOUND } else { FAILED },
                )
            }
        };
        answer.push(end);
        post.answer(&question, answer);
    }
}

fn obey(
    storage: &dyn Storage,
    request: Request,
    path: &Path,
    chunk: &mut [u8],
) -> io::Result<Vec<u8>> {
    Ok(match request {
        Request::List => encode(&storage.list(path)?),
        Request::Len => encode(&storage.open(path, Caching::Cached)?.len()?),
        Request::Remove => encode(&storage.remove(path)?),
        Request::Read {
            offset,
            len,
            direct,
        } => {
            let file = storage.open(
                path,
                if direct {
                    Caching::Direct
                } else {
                    Caching::Cached
                },
            )?;
            let wanted =
                len.min(file.len()?.saturating_sub(offset).min(CHUNK_BYTES as u64) as usize);
            file.fill_at(offset, &mut chunk[..len.min(CHUNK_BYTES)], wanted)?;
            let mut answer = Vec::with_capacity(wanted + 1 + ENVELOPE_BYTES);
            answer.extend_from_slice(&chunk[..wanted]);
            answer
        }
    })
}
