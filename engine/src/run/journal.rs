//! The manifest as it grows, and the one routine that commits it.

use super::directory::OpenRun;
use super::manifest::Manifest;
use crate::Provenance;
use crate::error::Result;
use crate::machine;
use crate::store::{Digest, Pack, Stage};
use crate::sweep::Piece;
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Retired packs are worth a commit once they take this much, and this share of the disk in use.
const MIN_GARBAGE_BYTES: u64 = 32 << 20;
const GARBAGE_SHARE: u64 = 32;
const FIRST_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Journal<'a> {
    home: &'a OpenRun,
    pub manifest: Manifest,
    /// The packs that a manifest on disk lists, or may list.
    listed: HashSet<Digest>,
    /// Packs that the next commit will drop.
    garbage: Vec<Arc<Pack>>,
    last_commit: Instant,
    /// After a failed commit nothing is known of the disk, so nothing more is written or deleted.
    broken: bool,
    /// The provenance and the clocks when this call began.
    earlier: (Provenance, Instant, Duration),
}

impl<'a> Journal<'a> {
    pub fn new(home: &'a OpenRun, manifest: Manifest) -> Self {
        Self {
            home,
            listed: manifest.packs().map(|pack| pack.checksum).collect(),
            garbage: Vec::new(),
            last_commit: Instant::now(),
            broken: false,
            earlier: (
                manifest.provenance.clone(),
                Instant::now(),
                machine::cpu_time(),
            ),
            manifest,
        }
    }

    /// Takes in a finished part of the layer being built, and retires the packs that only that part needed.
    pub fn record(&mut self, stage: Stage, Piece { covers, pack }: Piece) -> Result<()> {
        let (swept, packs) = self.manifest.building.stage(stage);
        assert!(!swept.overlaps(covers), "a range was swept twice");
        swept.insert(covers);
        pack.into_iter().for_each(|pack| packs.insert(pack));
        self.retire_spent()
    }

    /// Closes the layer being built, whose sweeps are all done. An empty layer ends the run.
    pub fn finish_layer(&mut self) -> Result<()> {
        let (depth, building) = (
            self.manifest.next_depth(),
            std::mem::take(&mut self.manifest.building),
        );
        let tally = building.layer.tally();
        if tally.states == 0 {
            self.manifest.complete = true;
        } else {
            self.manifest.counts.push(tally);
            self.manifest.layers.insert(depth, building.layer);
        }
        self.retire(building.spill.packs().to_vec())?;
        self.retire_spent()
    }

    fn retire_spent(&mut self) -> Result<()> {
        let next = self.manifest.next_depth();
        let Manifest {
            layers,
            building,
            keep,
            ..
        } = &mut self.manifest;
        let swept = |pack: &Pack| building.done.holds(pack.first, pack.last);
        let mut spent = building.spill.remove(swept);
        for (&depth, layer) in layers
            .iter_mut()
            .filter(|(depth, _)| !keep.keeps(**depth, next))
        {
            // The layer two back is read only for the keys being built, and older ones not at all.
            spent.extend(layer.remove(|pack| next.back(2) != Some(depth) || swept(pack)));
        }
        layers.retain(|_, layer| !layer.packs().is_empty());
        self.retire(spent)
    }

    /// Lets go of packs that the manifest has lost: at once if no commit ever listed them, or else after the next.
    pub fn retire(&mut self, packs: Vec<Arc<Pack>>) -> Result<()> {
        let (listed, unlisted): (Vec<_>, Vec<_>) = packs
            .into_iter()
            .partition(|p| self.listed.contains(&p.checksum));
        self.garbage.extend(listed);
        unlisted
            .iter()
            .filter(|_| !self.broken)
            .try_for_each(|pack| self.home.store.delete(pack))
    }

    /// The bytes that a commit would free.
    pub fn garbage_bytes(&self) -> u64 {
        self.garbage.iter().map(|pack| pack.bytes).sum()
    }

    pub fn is_due(&self, interval: Duration) -> bool {
        let held = self.home.store.traffic.held.load(Relaxed);
        // A young call commits sooner, so that even one that is killed again and again gets on.
        let interval = interval.min((self.last_commit - self.earlier.1).max(FIRST_INTERVAL));
        self.last_commit.elapsed() >= interval
            || self.garbage_bytes() >= MIN_GARBAGE_BYTES.max(held / GARBAGE_SHARE)
    }

    pub fn is_broken(&self) -> bool {
        self.broken
    }

    /// Adds this call's time and traffic to the provenance.
    pub fn account(&mut self) {
        let ((earlier, began, cpu), traffic) = (&self.earlier, &self.home.store.traffic);
        let provenance = &mut self.manifest.provenance;
        provenance.committed_unix = machine::now_unix();
        provenance.wall_seconds = earlier.wall_seconds + began.elapsed().as_secs_f64();
        let cpu = machine::cpu_time().saturating_sub(*cpu)
            + Duration::from_micros(traffic.lent_micros.load(Relaxed));
        provenance.cpu_seconds = earlier.cpu_seconds + cpu.as_secs_f64();
        provenance.peak_disk_bytes = earlier.peak_disk_bytes.max(traffic.peak.load(Relaxed));
        provenance.bytes_read = earlier
            .bytes_read
            .saturating_add(traffic.read.load(Relaxed));
        provenance.bytes_sent = earlier
            .bytes_sent
            .saturating_add(traffic.sent.load(Relaxed));
        provenance.bytes_written = earlier
            .bytes_written
            .saturating_add(traffic.written.load(Relaxed));
    }

    /// Makes the manifest durable: first its packs' bytes and names, then itself, and only then is anything deleted.
    pub fn commit(&mut self) -> Result<()> {
        assert!(
            !std::mem::replace(&mut self.broken, true),
            "a failed commit must not be tried again"
        );
        let OpenRun { store, claim, .. } = self.home;
        self.manifest
            .packs()
            .try_for_each(|pack| store.flush(pack))?;
        store.sync()?;
        claim.check()?;
        self.manifest.sequence = self.manifest.sequence.wrapping_add(1);
        let home = &store.disks()[0];
        // The next commit needs room for a third copy, and all three may have grown.
        store.reserve(2 * self.manifest.write(&*home.storage, &home.dir)?);
        self.listed = self.manifest.packs().map(|pack| pack.checksum).collect();
        // A pack that was made again has the name of the one that it replaces.
        for pack in self
            .garbage
            .drain(..)
            .filter(|pack| !self.listed.contains(&pack.checksum))
        {
            store.delete(&pack)?;
        }
        (self.last_commit, self.broken) = (Instant::now(), false);
        Ok(())
    }
}
