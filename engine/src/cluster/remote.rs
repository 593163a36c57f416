//! Access to another rank's files. [`RemoteStorage`] is the client, and [`serve_files`] the server.
//!
//! Packs are sent exactly as they are stored, so the store's checksums cover the network too. A
//! rank may list, read and remove another's files, but writes only its own.

use super::message::{Queue, TRAILER_BYTES, encode};
use super::rpc::{Request, Rpc};
use crate::run::Folder;
use crate::store::{Caching, Disk, Locking, PAGE, Sink, Source, Storage};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The most bytes of a file that one reply carries. Each thread that reads or serves holds one
/// reply at a time, so this bounds their memory.
const MAX_READ_BYTES: usize = 1 << 20;

/// What to do with a path. The body of a request is an operation and the path.
#[derive(Serialize, Deserialize)]
enum Operation {
    List,
    Len,
    Read {
        offset: u64,
        len: usize,
        /// Whether to bypass the operating system's cache.
        direct: bool,
    },
    Remove,
}

// The last byte of a reply is its status. The bytes before it are the result if the status is
// `STATUS_OK`, and otherwise the text of the error.
const STATUS_OK: u8 = 0;
const STATUS_NOT_FOUND: u8 = 1;
const STATUS_FAILED: u8 = 2;

/// The disk through which this rank reaches `folder`. `local` is this rank's own file system.
pub(super) fn disk_of(folder: &Folder, rpc: &Arc<Rpc>, local: &Arc<dyn Storage>) -> Disk {
    // Each rank treats a shared folder as its own.
    let owner = folder.owner.unwrap_or(rpc.rank());
    Disk {
        storage: storage_of(owner, rpc, local),
        dir: folder.dir.clone().into(),
        writable: folder.writable && owner == rpc.rank(),
    }
}

/// The file system of `rank`. `local` is this rank's own file system.
pub(super) fn storage_of(
    rank: usize,
    rpc: &Arc<Rpc>,
    local: &Arc<dyn Storage>,
) -> Arc<dyn Storage> {
    if rank == rpc.rank() {
        return local.clone();
    }
    Arc::new(RemoteStorage {
        rpc: rpc.clone(),
        owner: rank,
    })
}

/// The file system of the rank `owner`.
#[derive(Clone)]
struct RemoteStorage {
    rpc: Arc<Rpc>,
    owner: usize,
}

impl RemoteStorage {
    /// Has the owner perform an operation, and returns the bytes of the result.
    fn call(&self, operation: Operation, path: &Path) -> io::Result<Vec<u8>> {
        let request = (operation, path.as_os_str());
        let mut reply = self
            .rpc
            .call(self.owner, Queue::Files, &request)
            .map_err(io::Error::other)?;
        let kind = match reply.pop() {
            Some(STATUS_OK) => return Ok(reply),
            Some(STATUS_NOT_FOUND) => ErrorKind::NotFound,
            _ => ErrorKind::Other,
        };
        let text = format!(
            "{}, on rank {}",
            String::from_utf8_lossy(&reply),
            self.owner
        );
        Err(io::Error::new(kind, text))
    }

    fn call_and_decode<T: DeserializeOwned>(
        &self,
        operation: Operation,
        path: &Path,
    ) -> io::Result<T> {
        let result = self.call(operation, path)?;
        self.rpc
            .decode(self.owner, &result)
            .map_err(io::Error::other)
    }

    fn owner_only_error(&self) -> io::Error {
        let text = format!("only rank {} writes there", self.owner);
        io::Error::new(ErrorKind::Unsupported, text)
    }
}

impl Storage for RemoteStorage {
    fn create_dir(&self, _: &Path) -> io::Result<()> {
        Err(self.owner_only_error())
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        self.call_and_decode(Operation::List, dir)
    }

    fn open(&self, path: &Path, caching: Caching) -> io::Result<Box<dyn Source>> {
        let len = self.call_and_decode(Operation::Len, path)?;
        Ok(Box::new(RemoteFile {
            storage: self.clone(),
            path: path.into(),
            len,
            caching,
        }))
    }

    fn create_temp(&self, _: &Path, _: Caching) -> io::Result<Box<dyn Sink>> {
        Err(self.owner_only_error())
    }

    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        Err(self.owner_only_error())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.call_and_decode(Operation::Remove, path)
    }

    fn free_space(&self, _: &Path) -> io::Result<u64> {
        Err(self.owner_only_error())
    }

    /// There is nothing to do here, because the owner locks its own directories.
    fn lock(&self, _: &Path) -> io::Result<Locking> {
        Ok(Locking::Unsupported)
    }
}

/// A file on another rank. That rank keeps no handle to it, and opens it again for each read.
struct RemoteFile {
    storage: RemoteStorage,
    path: PathBuf,
    len: u64,
    caching: Caching,
}

impl Source for RemoteFile {
    fn len(&self) -> io::Result<u64> {
        Ok(self.len)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let operation = Operation::Read {
            offset,
            len: buffer.len(),
            direct: self.caching == Caching::Direct,
        };
        let bytes = self.storage.call(operation, &self.path)?;
        if bytes.len() > buffer.len() {
            return Err(ErrorKind::InvalidData.into());
        }
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.storage.rpc.add_fetched_bytes(bytes.len() as u64);
        Ok(bytes.len())
    }
}

/// Answers other ranks' requests for the files of `storage` until the connection closes.
pub(super) fn serve_files(rpc: &Rpc, storage: &dyn Storage) {
    // A direct read needs a buffer that starts at the start of a page.
    let mut allocation = vec![0; MAX_READ_BYTES + PAGE];
    let padding = allocation.as_ptr().addr().wrapping_neg() % PAGE;
    let buffer = &mut allocation[padding..padding + MAX_READ_BYTES];
    while let Some(request) = rpc.next_request(Queue::Files) {
        let outcome = perform(rpc, storage, &request, buffer);
        rpc.reply(&request, encode_reply(outcome));
    }
}

/// Does what `request` asks, and returns the bytes of the result.
fn perform(
    rpc: &Rpc,
    storage: &dyn Storage,
    request: &Request,
    buffer: &mut [u8],
) -> io::Result<Vec<u8>> {
    let (operation, path): (Operation, OsString) = rpc
        .decode(request.from, &request.body)
        .map_err(io::Error::other)?;
    let path = Path::new(&path);
    match operation {
        Operation::List => Ok(encode(&storage.list(path)?)),
        Operation::Len => {
            let file = storage.open(path, Caching::Cached)?;
            Ok(encode(&file.len()?))
        }
        Operation::Remove => {
            storage.remove(path)?;
            Ok(encode(&()))
        }
        Operation::Read {
            offset,
            len,
            direct,
        } => {
            let caching = if direct {
                Caching::Direct
            } else {
                Caching::Cached
            };
            let file = storage.open(path, caching)?;
            read_part(&*file, offset, &mut buffer[..len.min(MAX_READ_BYTES)])
        }
    }
}

/// Reads from `offset` until `buffer` is full or the file ends, and returns a copy of the bytes.
fn read_part(file: &dyn Source, offset: u64, buffer: &mut [u8]) -> io::Result<Vec<u8>> {
    let left_in_file = file.len()?.saturating_sub(offset);
    let len = left_in_file.min(buffer.len() as u64) as usize;
    file.fill_at(offset, buffer, len)?;
    // With room for the status and the message's trailer, the bytes need not be copied again.
    let mut result = Vec::with_capacity(len + 1 + TRAILER_BYTES);
    result.extend_from_slice(&buffer[..len]);
    Ok(result)
}

fn encode_reply(outcome: io::Result<Vec<u8>>) -> Vec<u8> {
    match outcome {
        Ok(mut reply) => {
            reply.push(STATUS_OK);
            reply
        }
        Err(error) => {
            let mut reply = error.to_string().into_bytes();
            reply.push(match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => STATUS_NOT_FOUND,
                _ => STATUS_FAILED,
            });
            reply
        }
    }
}
