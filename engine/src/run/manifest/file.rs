//! Reads and writes the two copies of a manifest.
//!
//! Each is one line of JSON, whose first field is a checksum of all the bytes that follow its
//! digits:
//!
//! ```text
//! {"puzgraph_checksum":"5f0c83d1a29b47e6","format":2,"identity":...}
//! ```
//!
//! Every version of the format starts in this way, so any release can tell a damaged manifest from
//! one that is too new for it.

use super::{COPIES, FORMAT, MAIN_COPY, Manifest, SPARE_COPY};
use crate::Depth;
use crate::error::{During, Error, Result};
use crate::guard::{Guard, Guards, Site};
use crate::store::{Caching, Digest, Edges, Layer, Stage, Storage, checksum};
use serde::Deserialize;
use std::io::ErrorKind;
use std::path::Path;

/// The text that comes before the checksum's digits.
const OPENING: &str = r#"{"puzgraph_checksum":""#;
/// A larger file is taken for damage, and is not read into memory.
const MAX_BYTES: u64 = 16 << 30;

/// The one field that a manifest of any version has, beside the checksum.
#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

impl Manifest {
    /// Replaces both copies durably, and returns the size of one. Nothing is written unless `audit`
    /// passes, which it is asked to once the text has been made.
    pub fn write(
        &self,
        storage: &dyn Storage,
        dir: &Path,
        guards: Guards,
        audit: impl FnOnce() -> Result<()>,
    ) -> Result<u64> {
        // Each copy gets a text of its own. A bit that flips before they are compared stops the
        // commit, and one that flips afterwards damages only one of them.
        let mut bytes = self.to_bytes();
        guards.expose_bytes(Site::ManifestText, &mut bytes);
        let spare_bytes = self.to_bytes();
        guards.require(
            Guard::Manifest,
            bytes == spare_bytes,
            "the text of the manifest",
        )?;
        // A manifest that could not be read back would lock the run for good.
        let is_readable = self.format == FORMAT && self.is_consistent();
        guards.require(Guard::Manifest, is_readable, "the manifest")?;
        audit()?;
        for (name, text) in COPIES.into_iter().zip([&bytes, &spare_bytes]) {
            storage
                .put(dir, name, text, Caching::Cached)
                .during("write the manifest in", dir)?;
        }
        storage.sync_dir(dir).during("sync", dir)?;
        Ok(bytes.len() as u64)
    }

    /// Reads the newer of the sound copies. If the other is damaged, that is returned as well.
    ///
    /// After a crash either copy would do, since no pack is deleted until both have been replaced.
    /// But an older one may also have been put back from a backup, and its packs may be gone.
    pub fn read(storage: &dyn Storage, dir: &Path) -> Result<(Self, Option<Error>)> {
        let main = Self::read_copy(storage, &dir.join(MAIN_COPY));
        let spare = Self::read_copy(storage, &dir.join(SPARE_COPY));
        match (main, spare) {
            (Ok(main), Ok(spare)) => Ok((Self::newer_of(main, spare, dir)?, None)),
            (Ok(sound), Err(damage @ Error::Damaged { .. }))
            | (Err(damage @ Error::Damaged { .. }), Ok(sound)) => {
                if sound.counts.is_empty() {
                    // A run's very first commit may have been cut off between the two copies.
                    Ok((sound, None))
                } else {
                    Ok((sound, Some(damage)))
                }
            }
            (Err(Error::Damaged { path, cause }), Err(Error::Damaged { .. })) => {
                let cause =
                    format!("{cause}, and its spare is no better; only they hold the counts");
                Err(Error::damaged(path, cause))
            }
            (Ok(sound), Err(Error::Io { path, cause, .. }))
            | (Err(Error::Io { path, cause, .. }), Ok(sound))
                if is_bad_sector(&cause) =>
            {
                let damage = Error::damaged(path, format!("it cannot be read: {cause}"));
                Ok((sound, Some(damage)))
            }
            (Err(error), _) | (_, Err(error)) => Err(error),
        }
    }

    fn newer_of(main: Self, spare: Self, dir: &Path) -> Result<Self> {
        if main.identity != spare.identity {
            let cause = format!(
                "it is of another run than {SPARE_COPY}, and the stray one must be deleted"
            );
            return Err(Error::damaged(dir.join(MAIN_COPY), cause));
        }
        if spare.sequence > main.sequence {
            Ok(spare)
        } else {
            Ok(main)
        }
    }

    /// Reads one of the [`COPIES`].
    pub fn read_copy(storage: &dyn Storage, path: &Path) -> Result<Self> {
        match storage.read(path, MAX_BYTES) {
            Ok(bytes) => Self::from_bytes(&bytes, path),
            Err(error) => Err(match error.kind() {
                ErrorKind::NotFound => Error::damaged(path, "it is missing"),
                ErrorKind::FileTooLarge => Error::damaged(path, "it is too large"),
                _ => Error::from_io(error, "read", path),
            }),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let json = serde_json::to_string(self).expect("a manifest is plain data");
        // The checksum goes in as the first field, so the object's own opening brace is left out.
        let fields = &json[1..];
        let rest = format!("\",{fields}\n");
        let digest = Digest(checksum(rest.as_bytes()));
        format!("{OPENING}{digest}{rest}").into_bytes()
    }

    /// Parses and checks the content of a file. `path` serves only to name the file in an error.
    pub fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        let Some((stated_digest, rest)) = split_digest(bytes) else {
            return Err(Error::damaged(path, "it does not start like a manifest"));
        };
        if stated_digest != Digest(checksum(rest)).to_string().as_bytes() {
            return Err(Error::damaged(path, "its checksum is wrong"));
        }

        let unreadable = |error| Error::damaged(path, error);
        let Versioned { format } = serde_json::from_slice(bytes).map_err(unreadable)?;
        if !(1..=FORMAT).contains(&format) {
            let cause = format!("it has format {format}, not {FORMAT}; upgrade puzgraph");
            return Err(Error::refused(path, cause));
        }
        let mut manifest: Self = serde_json::from_slice(bytes).map_err(unreadable)?;
        if !manifest.is_consistent() {
            return Err(Error::damaged(path, "it contradicts itself"));
        }
        manifest.upgrade();
        Ok(manifest)
    }

    /// Brings a manifest of an older format up to the one that is written.
    fn upgrade(&mut self) {
        if self.format == 1 {
            self.has_folders_of_format_1 = true;
            // Format 1 counts every pack as written, even one that never got a file.
            self.provenance.bytes_built = self.provenance.bytes_written;
        }
        self.format = FORMAT;
        // The edges of a layer can be counted as long as none of its keys has been swept.
        let building = &mut self.building;
        if building.spilled.ranges().is_empty() && building.done.ranges().is_empty() {
            building.edges = Some(Edges::default());
        }
    }

    /// Whether the manifest obeys the rules that the rest of the engine relies on. A right checksum
    /// does not prove that, since a file may have been edited or written by a faulty program.
    fn is_consistent(&self) -> bool {
        let next_depth = self.next_depth();
        let building = &self.building;

        let finished_layers_are_valid = self
            .layers
            .iter()
            .all(|(&depth, layer)| depth < next_depth && is_valid(layer, depth, Stage::Layer));
        let new_packs_are_valid = is_valid(&building.spill, next_depth, Stage::Spill)
            && is_valid(&building.layer, next_depth, Stage::Layer);
        let new_packs_are_swept = building
            .layer
            .packs()
            .iter()
            .all(|pack| building.done.holds(pack.first, pack.last));
        let mut counts = self.counts.iter().map(|layer| layer.states);
        let total_fits = counts.try_fold(0, u64::checked_add).is_some();
        // An unfinished search goes on from its newest layer, and so needs all of it.
        let can_go_on = match next_depth.back(1) {
            Some(newest) => self.complete || self.whole_layer(newest).is_some(),
            None => true,
        };

        finished_layers_are_valid
            && new_packs_are_valid
            && new_packs_are_swept
            && total_fits
            && self.edges.len() <= self.counts.len()
            && can_go_on
    }
}

/// Whether the system has failed a read in the way in which it reports a sector that is lost.
pub(crate) fn is_bad_sector(error: &std::io::Error) -> bool {
    error.raw_os_error() == Some(rustix::io::Errno::IO.raw_os_error())
}

/// Splits a file into the digits of its checksum and the bytes that the checksum covers.
fn split_digest(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let after_opening = bytes.strip_prefix(OPENING.as_bytes())?;
    after_opening.split_at_checked(Digest::DIGITS)
}

/// Whether all packs of `layer` have this depth and stage, and their keys are in order.
fn is_valid(layer: &Layer, depth: Depth, stage: Stage) -> bool {
    let packs = layer.packs();
    for pack in packs {
        if pack.depth != depth
            || pack.stage != stage
            || pack.first > pack.last
            || !pack.has_valid_parity()
        {
            return false;
        }
    }
    // Only the packs of a spill may overlap.
    stage == Stage::Spill || packs.windows(2).all(|pair| pair[0].last < pair[1].first)
}
