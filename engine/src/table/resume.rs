//! Finds the point from which a merge goes on.
//!
//! Normally the log gives that point. If there is no usable log and all packs are still there, the
//! merge begins at the start. If some packs are gone, their boards exist only in the unfinished
//! table, which is then *salvaged*: it is trusted if it has exactly the marks that the packs lack.
//! That serves a damaged log, and also the merges of version 0.1.0, which kept no log.

use super::checked_file::{self, Checksummer, NewHeader};
use super::commit_log;
use super::layers::Layers;
use super::partial::{PARTIAL_FILE, PartialTable, Place, Remains, bytes_of_keys};
use crate::error::{During, Error, Result, Stop};
use crate::guard::Checked;
use crate::store::{Key, Pack, TEMP_PREFIX, checksum};

/// An unfinished table, ready for its next segment.
pub(super) struct Resumed<'a> {
    pub table: PartialTable<'a>,
    /// The keys of all its segments, in increasing order.
    pub keys: Checked<Vec<Key>>,
    /// The number of segments that it already has.
    pub merged: usize,
}

/// Opens the unfinished table at its last commit. The result is `None` if there is no such commit,
/// or if it does not agree with the file and the packs.
pub(super) fn from_log<'a>(place: Place<'a>, layers: &Layers) -> Result<Option<Resumed<'a>>> {
    let Some(log) = commit_log::read(place.storage, place.dir, |_| Ok(()))? else {
        return Ok(None);
    };
    let Some(remains) = Remains::open(place.storage, &place.table_path())? else {
        return Ok(None);
    };
    let segments = layers.payload.listed_keys_in(log.last.payload_bytes);
    let header = layers.header(segments);
    let Some(key_bytes) = remains.read_keys(&header, segments)? else {
        return Ok(None);
    };
    // The keys get their fingerprint first, so that they are never without a check.
    let keys = Checked::new(layers.payload.keys(&key_bytes));
    if header.checksum != log.last.header_checksum
        || checksum(&bytes_of_keys(layers.payload.listed(&keys))) != log.last.keys_checksum
    {
        return Ok(None);
    }

    let merged = layers
        .payload
        .segments_within(&keys, log.last.written_bytes);
    if let Some(missing) = layers.last_missing_pack()
        && keys[..merged].last() < Some(&missing.last)
    {
        return Ok(None);
    }
    // The keys are listed a second time before any pack is deleted, in case a bit had flipped.
    if merged == 0 && *keys != layers.keys_from(Key::MIN)? {
        return Ok(None);
    }
    let table = PartialTable::resume(place, &header, &log, &remains)?;
    Ok(table.map(|table| Resumed {
        table,
        keys,
        merged,
    }))
}

/// Writes a new log, from which [`from_log`] can go on.
pub(super) fn start_log(place: Place, layers: &Layers) -> Result<()> {
    let names = place.storage.list(place.dir).during("list", place.dir)?;
    let mut temporary: Vec<&str> = names.iter().map(String::as_str).collect();
    temporary.retain(|name| name.starts_with(TEMP_PREFIX));

    let Some(missing) = layers.last_missing_pack() else {
        for name in temporary {
            let path = place.dir.join(name);
            place.storage.discard(&path).during("delete", &path)?;
        }
        let keys = layers.keys_from(Key::MIN)?;
        let listed = layers.payload.listed(&keys);
        return PartialTable::begin(place, &layers.header(listed.len()), listed);
    };

    for name in [PARTIAL_FILE].into_iter().chain(temporary) {
        let path = place.dir.join(name);
        if let Some(remains) = Remains::open(place.storage, &path)?
            && let Some(salvage) = Salvage::check(place, layers, missing, &remains)?
        {
            if name != PARTIAL_FILE {
                let len = salvage.header.bytes.len() as u64 + salvage.checksummer.position();
                let file = place.storage.append(&path, len).during("write", &path)?;
                file.rename(&place.table_path()).during("rename", &path)?;
            }
            let Salvage {
                header,
                keys_checksum,
                checksummer,
            } = salvage;
            return PartialTable::adopt(place, &header, keys_checksum, checksummer);
        }
    }
    Err(Error::damaged(
        layers.store().path(missing),
        format!(
            "it is missing, and {PARTIAL_FILE} does not hold its boards (to build the table from \
             the start, delete {})",
            place.dir.display()
        ),
    ))
}

/// The start of a table that has been found to hold the boards of all missing packs.
struct Salvage {
    header: NewHeader,
    keys_checksum: u64,
    /// It has been given the payload, as far as that is needed.
    checksummer: Checksummer,
}

impl Salvage {
    /// Reads `remains` up to the last segment of the `missing` pack. Its marks and the boards that
    /// the packs have beyond that point must add up to the counts of the search.
    fn check(
        place: Place,
        layers: &Layers,
        missing: &Pack,
        remains: &Remains,
    ) -> Result<Option<Self>> {
        let Some(fields) = remains.read(0, checked_file::DESCRIPTION_OFFSET)? else {
            return Ok(None);
        };
        let payload_bytes = checked_file::claimed_payload_bytes(&fields);
        let segments = layers.payload.listed_keys_in(payload_bytes);
        let header = layers.header(segments);
        let Some(key_bytes) = remains.read_keys(&header, segments)? else {
            return Ok(None);
        };
        let keys = layers.payload.keys(&key_bytes);
        let last_merged = keys.partition_point(|&key| key < missing.last);
        let Some((merged, rest)) = keys.split_at_checked(last_merged + 1) else {
            return Ok(None);
        };
        let start_of_rest = Key::from(keys[last_merged].low().saturating_add(1));
        if !keys.is_sorted_by(|a, b| a < b) || rest != layers.keys_from(start_of_rest)? {
            return Ok(None);
        }

        let mut boards = 0;
        let mut checksummer = Checksummer::new(&header);
        checksummer.add(&key_bytes);
        let mut offset = (header.bytes.len() + key_bytes.len()) as u64;
        for &key in merged {
            if place.options.cancel.is_cancelled() {
                return Err(Error::Stopped(Stop::Cancelled));
            }
            let len = layers.payload.segment_bytes(key);
            let Some(segment) = remains.read(offset, len)? else {
                return Ok(None);
            };
            checksummer.add(&segment);
            boards += layers.payload.marks(&segment) * layers.payload.states_per_mark(key);
            offset += len as u64;
        }
        for pack in layers.packs().filter(|pack| pack.last >= start_of_rest) {
            let index = layers.store().index(pack)?;
            for entry in index.iter().filter(|entry| entry.key >= start_of_rest) {
                boards += entry.states * layers.payload.states_per_mark(entry.key);
            }
        }

        let expected: u64 = layers.marked.iter().map(|it| it.tally().states).sum();
        Ok((boards == expected).then(|| Self {
            header,
            keys_checksum: checksum(&key_bytes),
            checksummer,
        }))
    }
}
