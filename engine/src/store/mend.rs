//! Mends a pack whose bytes are damaged, in its file or in memory.
//!
//! A reader that meets a wrong checksum, a wrong size or an unreadable sector asks for the pack's
//! [sound bytes](Store::sound_bytes), and goes on with those. They are found by reading the whole
//! pack again and, if that is not enough, applying its parity. A store whose process has claimed
//! the run also replaces the damaged file.

use super::buffer::Buffer;
use super::pack::{Digest, Entry, Identity, Pack, checksum};
use super::pack_format::HEADER_BYTES;
use super::pack_store::Store;
use super::parity::Columns;
use super::storage::{PAGE, Source};
use crate::error::{Error, Malformed, Result};
use crate::guard::{Guard, Hardware, Mending};
use std::collections::HashMap;
use std::sync::{Arc, MutexGuard};

/// A damaged file is read in parts of this size, and only a part that fails by single sectors.
const READ_BYTES: usize = 1 << 20;

/// What a store knows of the packs that it has mended.
#[derive(Default)]
pub(super) struct Mender {
    /// Whether damaged files may be replaced.
    may_rewrite: bool,
    /// The last pack that was mended. Its other entries are likely to be wanted soon.
    last: Option<(Digest, Arc<Buffer>)>,
    /// What was wrong with each pack that was damaged. A pack is counted only once.
    damaged: HashMap<Digest, String>,
    /// The mendings that nobody has taken yet.
    untaken: Vec<Mending>,
}

impl Store {
    fn mender(&self) -> MutexGuard<'_, Mender> {
        self.mender
            .lock()
            .unwrap_or_else(|poison| poison.into_inner())
    }

    /// Lets the store replace damaged files. The caller must have claimed the run.
    pub fn allow_rewrites(&self) {
        let mut mender = self.mender();
        mender.may_rewrite = true;
        mender.last = None;
    }

    /// The mendings since this was last called.
    pub fn take_mendings(&self) -> Vec<Mending> {
        std::mem::take(&mut self.mender().untaken)
    }

    /// Adds mendings that were made elsewhere, such as in another process of a cluster.
    pub fn add_mendings(&self, mendings: Vec<Mending>) {
        self.mender().untaken.extend(mendings);
    }

    /// What was wrong with `pack`, if it has been found damaged and was mended.
    pub fn mended_damage(&self, pack: &Pack) -> Option<String> {
        self.mender().damaged.get(&pack.checksum).cloned()
    }

    /// Lets go of the mended bytes of a pack that is being deleted.
    pub(super) fn forget_mended(&self, pack: &Pack) {
        self.mender()
            .last
            .take_if(|(checksum, _)| *checksum == pack.checksum);
    }

    /// All the bytes of a pack, as they were written. `symptom` is the error that the caller has
    /// met in reading it, and is returned if the pack cannot be mended.
    pub(super) fn sound_bytes(&self, pack: &Pack, symptom: Error) -> Result<Arc<Buffer>> {
        let guards = self.limits().guards;
        guards.require(Guard::Manifest, pack.is_intact(), "the record of a pack")?;
        // The lock is held throughout, so that only one pack at a time takes extra memory.
        let mut mender = self.mender();
        if let Some((checksum, bytes)) = mender.last.take()
            && checksum == pack.checksum
            && is_sound(pack, self.identity, &bytes)
        {
            mender.last = Some((checksum, bytes.clone()));
            return Ok(bytes);
        }

        let resident = pack.resident.get();
        let left = match &resident {
            Some(resident) => Some((copy_of(resident), true)),
            None => self.read_whatever_is_left(pack),
        };
        let Some((mut bytes, was_readable)) = left else {
            return Err(symptom);
        };
        let was_sound = was_readable && is_sound(pack, self.identity, &bytes);
        let is_sound =
            was_sound || guards.is_on(Guard::Parity) && mend(pack, self.identity, &mut bytes);
        if !is_sound {
            return Err(symptom);
        }
        if !was_sound && resident.is_none() && mender.may_rewrite {
            // If this fails, the search goes on all the same, and mends the pack whenever it must.
            let _ = self.rewrite(pack, &bytes);
        }
        self.note_mending(&mut mender, pack, &symptom, was_sound);
        let bytes = Arc::new(bytes);
        mender.last = Some((pack.checksum, bytes.clone()));
        Ok(bytes)
    }

    /// Mends a pack and replaces its file, and fails if the file cannot be replaced.
    pub fn mend_file(&self, pack: &Pack, cause: &str) -> Result<()> {
        let bytes = self.sound_bytes(pack, Error::damaged(self.path(pack), cause))?;
        self.rewrite(pack, &bytes)
    }

    fn note_mending(&self, mender: &mut Mender, pack: &Pack, symptom: &Error, was_sound: bool) {
        if mender.damaged.contains_key(&pack.checksum) {
            return;
        }
        let cause = match symptom {
            Error::Damaged { cause, .. } => cause.clone(),
            Error::Io { cause, .. } => format!("it cannot be read: {cause}"),
            other => other.to_string(),
        };
        // Bytes that are wrong at first and right when they are read again went wrong on their way.
        let is_in_memory =
            pack.resident.is_occupied() || was_sound && !matches!(symptom, Error::Io { .. });
        let path = self.path(pack);
        let path = path.display();
        let what = if was_sound {
            format!("{path} was read wrongly ({cause}), and has been read again")
        } else if is_in_memory {
            format!("{path} was damaged in memory ({cause}), and has been mended from its parity")
        } else {
            format!("{path} was damaged ({cause}), and has been mended from its parity")
        };
        let hardware = if is_in_memory {
            Hardware::Memory
        } else {
            Hardware::Disk
        };
        mender.untaken.push(Mending { hardware, what });
        if !was_sound {
            mender.damaged.insert(pack.checksum, cause);
        }
    }

    /// A file's bytes, with zeros for whatever cannot be read, and whether there was no such place
    /// and the file has the right size. It is `None` if too much is lost for the parity to mend.
    fn read_whatever_is_left(&self, pack: &Pack) -> Option<(Buffer, bool)> {
        let mut bytes = Buffer::default();
        let _permit = self.open_files.acquire();
        let storage = &self.disk_of(pack).storage;
        let file = storage.open(&self.path(pack), self.limits().caching).ok()?;
        let file_len = file.len().ok()?;
        if file_len < pack.parity_at() {
            return None;
        }
        bytes.resize((pack.bytes as usize).next_multiple_of(PAGE));
        let present = file_len.min(pack.bytes) as usize;
        let lost = read_around_errors(&*file, &mut bytes, present, pack.parity as usize)?;
        bytes.resize(pack.bytes as usize);
        Some((bytes, lost == 0 && file_len == pack.bytes))
    }

    /// Like [`Store::scan`], but also checks the parity, which a scan does not read.
    pub fn scan_with_parity(
        &self,
        pack: &Pack,
        mut parse: impl FnMut(&Entry, &[u8]) -> Result<(), Malformed>,
    ) -> Result<()> {
        if pack.parity == 0 {
            return self.scan(pack, parse);
        }
        // This makes sure that the file is as long as the record says, before memory is spent on
        // the record's word.
        self.index(pack)?;
        let mut syndrome = Columns::new(pack.parity as usize);
        self.scan(pack, |entry, bytes| {
            syndrome.add(entry.offset as usize, bytes);
            parse(entry, bytes)
        })?;
        for part in [0..HEADER_BYTES as u64, pack.index_at..pack.bytes] {
            let start = part.start as usize;
            match self.read_part(pack, part) {
                Ok(bytes) => syndrome.add(start, &bytes),
                Err(symptom) => return self.sound_bytes(pack, symptom).map(drop),
            }
        }
        if !syndrome.are_zero() {
            self.sound_bytes(pack, self.wrong_parity(pack))?;
        }
        Ok(())
    }

    pub(super) fn wrong_parity(&self, pack: &Pack) -> Error {
        Error::damaged(self.path(pack), "its parity is wrong")
    }
}

fn copy_of(bytes: &[u8]) -> Buffer {
    let mut copy = Buffer::default();
    copy.extend_from_slice(bytes);
    copy
}

/// Reads the first `len` bytes of a file into `buffer`, and leaves zeros for each sector that
/// cannot be read. Returns how many bytes those are, or `None` as soon as they pass `most_lost`.
fn read_around_errors(
    file: &dyn Source,
    buffer: &mut [u8],
    len: usize,
    most_lost: usize,
) -> Option<usize> {
    let mut read = |start: usize, size: usize| {
        let needed = size.min(len - start);
        let room = &mut buffer[start..start + needed.next_multiple_of(PAGE)];
        let is_read = file.fill_at(start as u64, room, needed).is_ok();
        if !is_read {
            room.fill(0);
        }
        is_read
    };
    let mut lost = 0;
    for start in (0..len).step_by(READ_BYTES) {
        if read(start, READ_BYTES) {
            continue;
        }
        for sector in (start..len.min(start + READ_BYTES)).step_by(PAGE) {
            if !read(sector, PAGE) {
                lost += PAGE;
            }
            if lost > most_lost {
                return None;
            }
        }
    }
    Some(lost)
}

/// Whether `file` is all of `pack`, without a flaw.
fn is_sound(pack: &Pack, identity: Identity, file: &[u8]) -> bool {
    let Some(entries) = entries_of(pack, identity, file) else {
        return false;
    };
    let has_checksum = |entry: &Entry| checksum(&file[entry.range()]) == entry.checksum;
    entries.iter().all(has_checksum)
        && (pack.parity == 0 || Columns::of(file, pack.parity as usize).are_zero())
}

fn entries_of(pack: &Pack, identity: Identity, file: &[u8]) -> Option<Vec<Entry>> {
    let tail = file.get(pack.index_at as usize..pack.parity_at() as usize)?;
    pack.parse_index(identity, file, tail).ok()
}

/// Mends `file` from its parity, and returns whether that has made it sound.
///
/// The parts are mended in the order in which they vouch for each other. The header is known from
/// the record, which also has the checksum of the index, and the index has those of the entries.
fn mend(pack: &Pack, identity: Identity, file: &mut [u8]) -> bool {
    let index_at = pack.index_at as usize;
    let parity_at = pack.parity_at() as usize;
    if pack.parity == 0 || !(HEADER_BYTES..parity_at).contains(&index_at) {
        return false;
    }
    let header = pack.header(identity);
    file[..HEADER_BYTES].copy_from_slice(&header);
    let mut syndrome = Columns::of(file, pack.parity as usize);
    syndrome.mend(file, index_at..parity_at, |tail| {
        pack.parse_index(identity, &header, tail).is_ok()
    });
    let Some(entries) = entries_of(pack, identity, file) else {
        return false;
    };
    for entry in entries {
        if !syndrome.mend(file, entry.range(), |bytes| {
            checksum(bytes) == entry.checksum
        }) {
            return false;
        }
    }
    // All else is right by now, so whatever is left of the syndrome lies in the parity.
    syndrome.apply(parity_at, &mut file[parity_at..]);
    is_sound(pack, identity, file)
}
