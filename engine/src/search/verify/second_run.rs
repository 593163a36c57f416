//! Checks a run by making it a second time.
//!
//! The second run is an ordinary one in a directory of its own, so it has all the guards and can be
//! resumed. No digest of its states is needed: an error in either run changes the counts by depth
//! and by the blank's cell, and these are compared.

use super::comparison::{Comparison, compare_counts};
use crate::error::{Error, Result};
use crate::puzzle::Position;
use crate::run::directory::require_run;
use crate::run::{Keep, Manifest, Method, Options};
use crate::search::Request;
use crate::store::Tally;
use crate::sweep::Engine;
use crate::{Depth, Event, Kernel, Run};
use bytesize::ByteSize;
use std::path::Path;

/// The name of the second run's directory, inside that of the first.
const DIR_NAME: &str = "second-run";
/// If the second run differs from the first, it is made again in this directory. The second stays
/// meanwhile, so that a call that follows an interrupted one finds the difference without any work.
const REPEAT_DIR_NAME: &str = "third-run";

/// Says what a second run would take, going by what the first took.
pub(super) fn describe_cost(manifest: &Manifest) -> String {
    let first = &manifest.provenance;
    let seconds = first.cpu_seconds;
    let time = match seconds {
        ..120.0 => format!("{seconds:.0} s"),
        120.0..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    };
    let disk = ByteSize(first.peak_disk_bytes).display().si();
    if !has_other_layout(manifest) {
        return format!(
            "A second run would check every layer. It would take about {disk} of disk and {time} \
             of processor time"
        );
    }
    format!(
        "A second run, with another kernel and another layout, would check every layer. It would \
         take about {disk} of disk and {time} of processor time, or up to twice that time with a \
         slower kernel"
    )
}

/// Whether a second run of `manifest` gives its boards other addresses.
pub(super) fn has_other_layout(manifest: &Manifest) -> bool {
    matches!(manifest.method, Method::Block(_) | Method::Pattern(_))
}

/// The second run of the one in `dir`, which has this `manifest`.
pub(super) struct SecondRun<'a> {
    pub manifest: &'a Manifest,
    pub dir: &'a Path,
    pub options: &'a Options,
    pub own_engine: Option<&'a dyn Engine>,
    pub kernel: Kernel,
}

impl SecondRun<'_> {
    /// Makes the second run, or goes on with it, and compares the two. With a `suspect` depth it
    /// uses a third run instead, and builds no later layer if that differs there or before.
    pub fn compare(
        &self,
        suspect: Option<Depth>,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<Option<Comparison>> {
        let Some(newest) = self.manifest.next_depth().back(1) else {
            return Ok(None);
        };
        let last = if self.manifest.complete {
            newest.next()
        } else {
            newest
        };
        let name = match suspect {
            Some(_) => REPEAT_DIR_NAME,
            None => DIR_NAME,
        };
        if let Some(suspect) = suspect.filter(|&depth| depth < newest) {
            let comparison = self.compare_through(name, suspect, on_event)?;
            if matches!(comparison, Comparison::Differs(_)) {
                return Ok(Some(comparison));
            }
        }
        self.compare_through(name, last, on_event).map(Some)
    }

    fn compare_through(
        &self,
        dir_name: &str,
        last: Depth,
        on_event: &mut dyn FnMut(&Event),
    ) -> Result<Comparison> {
        let Self {
            manifest,
            dir,
            options,
            own_engine,
            kernel,
        } = *self;
        let second_dir = dir.join(dir_name);
        let method = match &manifest.method {
            Method::Block(layout) => Method::Block(layout.reversed()),
            Method::Pattern(layout) => Method::Pattern(layout.reversed()),
            general => general.clone(),
        };
        let mut request = Request::new(Some(manifest.subject.clone()));
        request.on_event = Box::new(on_event);
        request.options = Options {
            max_depth: Some(last),
            keep: Some(Keep::default()),
            samples: Some(0),
            method: Some(method),
            kernel,
            ..options.clone()
        };
        match request.run_with(&second_dir, own_engine) {
            Err(error @ (Error::Mismatch { .. } | Error::Damaged { .. })) => {
                let cause = format!(
                    "this second run has gone wrong ({error}), which says nothing against the first; \
                 delete it, and check again"
                );
                return Err(Error::refused(second_dir, cause));
            }
            outcome => outcome?,
        };
        let second = Run::open_with(&second_dir, options.clone())?;
        compare_manifests(manifest, &second.manifest, last)
    }
}

/// Deletes the second run of the one in `dir`, and the third if there is one. Until their result has
/// been recorded they must stay, so that the comparison can be repeated without the work.
pub(super) fn delete(dir: &Path, options: Options) -> Result<()> {
    let repeat_dir = dir.join(REPEAT_DIR_NAME);
    if require_run(&*options.storage, &repeat_dir).is_ok() {
        Run::open_with(&repeat_dir, options.clone())?.delete()?;
    }
    Run::open_with(&dir.join(DIR_NAME), options)?.delete()
}

fn compare_manifests(first: &Manifest, second: &Manifest, last: Depth) -> Result<Comparison> {
    let empty = Tally::default();
    for depth in (0..=last.0).map(Depth) {
        let tally = second.counts.get(depth.index()).unwrap_or(&empty);
        let edges = depth
            .back(1)
            .and_then(|before| *second.edges.get(before.index())?);
        if let Some(mismatch) = compare_counts(first, depth, tally, edges) {
            return Comparison::differs(depth, mismatch, tally);
        }
    }
    // Of a large last layer, each run lists only those boards that come first in its own layout.
    let lists_all = second.complete
        && second.counts.last().map(|layer| layer.states) == Some(second.farthest.len() as u64);
    let is_stray = |state: &&Position| lists_all && second.farthest.binary_search(state).is_err();
    let strays = first.farthest.iter().filter(is_stray).count();
    Comparison::of_farthest(first, Depth(0), strays)
}
