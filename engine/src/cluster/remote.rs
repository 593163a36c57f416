//! Access to another rank's files. [`RemoteStorage`] is the client, and [`serve_files`] the server.
//!
//! Packs are sent exactly as they are stored, so the store's checksums cover the network too. A
//! rank writes new packs only to its own disks. Writing to another's is slow, and serves for small
//! files and rare events.

use super::message::{Queue, TRAILER_BYTES, encode};
use super::rpc::{Request, Rpc};
use crate::run::Folder;
use crate::store::{Caching, DirId, Disk, Locking, PAGE, Sink, Source, Storage};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The most bytes of a file that one reply carries. Each thread that reads or serves holds one
/// reply at a time, so this bounds their memory.
const MAX_READ_BYTES: usize = 1 << 20;

/// What to do with a path. The body of a request is an operation and the path as JSON, then
/// [`END_OF_JSON`], and then a *payload* of plain bytes, which may be a whole pack.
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
    CreateDir,
    SyncDir,
    DirId,
    /// Writes the request's payload as a whole file, and syncs its bytes.
    Put,
    Duplicate {
        from: OsString,
    },
}

/// No JSON text has this byte.
const END_OF_JSON: u8 = 0;

// The last byte of a reply is its status. The bytes before it are the result if the status is
// `STATUS_OK`, and otherwise the text of the error.
const STATUS_OK: u8 = 0;
const STATUS_FAILED: u8 = 1;
/// The errors that callers tell apart have a status of their own.
const STATUS_BY_KIND: [(ErrorKind, u8); 7] = [
    (ErrorKind::NotFound, 2),
    (ErrorKind::NotADirectory, 3),
    (ErrorKind::AlreadyExists, 4),
    (ErrorKind::PermissionDenied, 5),
    (ErrorKind::ReadOnlyFilesystem, 6),
    (ErrorKind::StorageFull, 7),
    (ErrorKind::QuotaExceeded, 8),
];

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
        self.call_with(operation, path, &[])
    }

    fn call_with(&self, operation: Operation, path: &Path, payload: &[u8]) -> io::Result<Vec<u8>> {
        let mut request = encode(&(operation, path.as_os_str()));
        request.reserve_exact(1 + payload.len() + TRAILER_BYTES);
        request.push(END_OF_JSON);
        request.extend_from_slice(payload);
        let mut reply = self
            .rpc
            .call(self.owner, Queue::Files, request)
            .map_err(io::Error::other)?;
        let status = reply.pop().unwrap_or(STATUS_FAILED);
        if status == STATUS_OK {
            return Ok(reply);
        }
        let known = STATUS_BY_KIND.iter().find(|(_, known)| *known == status);
        let kind = known.map_or(ErrorKind::Other, |&(kind, _)| kind);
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
}

impl Storage for RemoteStorage {
    fn create_dir(&self, dir: &Path) -> io::Result<()> {
        self.call_and_decode(Operation::CreateDir, dir)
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
        Ok(Box::new(RemoteSink {
            storage: self.clone(),
            bytes: Vec::new(),
        }))
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        self.call_and_decode(Operation::SyncDir, dir)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.call_and_decode(Operation::Remove, path)
    }

    fn free_space(&self, _: &Path) -> io::Result<u64> {
        let text = format!("only rank {} puts new packs there", self.owner);
        Err(io::Error::new(ErrorKind::Unsupported, text))
    }

    /// There is nothing to do here, because the owner locks its own directories.
    fn lock(&self, _: &Path) -> io::Result<Locking> {
        Ok(Locking::Unsupported)
    }

    fn dir_id(&self, dir: &Path) -> io::Result<DirId> {
        self.call_and_decode(Operation::DirId, dir)
    }

    fn duplicate(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.call_and_decode(Operation::Duplicate { from: from.into() }, to)
    }
}

/// A file that is being written for another rank. It stays in memory until it gets its name, and
/// that rank then writes and syncs it in one step.
struct RemoteSink {
    storage: RemoteStorage,
    bytes: Vec<u8>,
}

impl io::Write for RemoteSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for RemoteSink {
    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn rename(self: Box<Self>, path: &Path) -> io::Result<()> {
        self.storage
            .call_with(Operation::Put, path, &self.bytes)
            .map(drop)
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
    let mut parts = request.body.splitn(2, |&byte| byte == END_OF_JSON);
    let json = parts.next().unwrap_or_default();
    let payload = parts.next().unwrap_or_default();
    let (operation, path): (Operation, OsString) =
        rpc.decode(request.from, json).map_err(io::Error::other)?;
    let path = Path::new(&path);
    match operation {
        Operation::List => Ok(encode(&storage.list(path)?)),
        Operation::Len => {
            let file = storage.open(path, Caching::Cached)?;
            Ok(encode(&file.len()?))
        }
        Operation::Remove => storage.remove(path).map(encode_done),
        Operation::CreateDir => storage.create_dir(path).map(encode_done),
        Operation::SyncDir => storage.sync_dir(path).map(encode_done),
        Operation::DirId => Ok(encode(&storage.dir_id(path)?)),
        Operation::Put => {
            let mut file = storage.create_temp(path.parent().unwrap_or(path), Caching::Cached)?;
            file.write_all(payload)?;
            file.sync()?;
            file.rename(path).map(encode_done)
        }
        Operation::Duplicate { from } => storage.duplicate(from.as_ref(), path).map(encode_done),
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

/// The reply to an operation that has no result.
fn encode_done((): ()) -> Vec<u8> {
    encode(&())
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
            let known = STATUS_BY_KIND
                .iter()
                .find(|(kind, _)| *kind == error.kind());
            reply.push(known.map_or(STATUS_FAILED, |&(_, status)| status));
            reply
        }
    }
}
