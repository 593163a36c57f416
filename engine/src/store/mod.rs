//! Stores layers on disk. Nothing here knows about puzzles.
//!
//! A [`Layer`] is a list of *packs*. A [`Pack`] is an immutable file of *entries*, followed by an
//! index of them. An [`Entry`] is a string of bytes that is filed under a [`Key`] and guarded by a
//! checksum. What the bytes and the keys mean is up to the engine that wrote them.
//!
//! A good order for reading this module:
//!
//! - `key`, `pack` and `layer` define the data, and `pack_format` gives the bytes of a pack.
//! - `pack_store` has the [`Store`], which spreads packs over directories and finds them again.
//!   `draft` fills a new pack, `writing` adds it, `resident` keeps it in memory, and `fetch` reads
//!   entries.
//! - `parity` is the code that lets a damaged pack be mended, and `mend` uses it.
//! - `storage` is the interface to the file system, which `file_system` and `unsynced` implement.

mod buffer;
mod draft;
mod edges;
mod fetch;
mod file_system;
mod index_cache;
mod key;
mod layer;
mod mend;
mod open_files;
mod pack;
mod pack_format;
mod pack_store;
mod parity;
mod resident;
mod storage;
mod unsynced;
pub(crate) mod varint;
mod write_speed;
mod writing;

pub(crate) use buffer::{Buffer, Pool};
pub(crate) use draft::{Draft, SealedPack};
pub use edges::Edges;
pub(crate) use fetch::{Extent, Fetched};
pub(crate) use file_system::FileSystem;
pub(crate) use key::{Key, KeyRange, KeySet};
pub(crate) use layer::{Finder, Layer};
pub(crate) use open_files::most_for_writing;
pub(crate) use pack::{Digest, Entry, Identity, Pack, Stage, Tally, checksum};
pub(crate) use pack_store::{Disk, Limits, Store};
pub(crate) use resident::{Placement, usable_part};
pub(crate) use storage::{Caching, DirId, Locking, PAGE, Sink, Source, Storage, TEMP_PREFIX};
pub(crate) use unsynced::Unsynced;
