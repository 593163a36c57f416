//! Checks a run by making it a second time.
//!
//! The second run is an ordinary one in a directory of its own, so it has all the guards and can be
//! resumed. No digest of its states is needed: an error in either run changes the counts by depth
//! and by the blank's cell, and these are compared.

use super::comparison::{Comparison, compare_counts};
use crate::error::Result;
use crate::run::{Keep, Manifest, Method, Options};
use crate::search::Request;
use crate::store::Tally;
use crate::sweep::Engine;
use crate::{Depth, Event, Kernel, Provenance, Run};
use bytesize::ByteSize;
use std::path::Path;

/// The name of the second run's directory, inside that of the first.
const DIR_NAME: &str = "second-run";

/// Says what a second run would take, going by what the first took.
pub(super) fn describe_cost(first: &Provenance) -> String {
    let seconds = first.cpu_seconds;
    let time = match seconds {
        ..120.0 => format!("{seconds:.0} s"),
        120.0..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    };
    let disk = ByteSize(first.peak_disk_bytes).display().si();
    format!(
        "A second run, with another kernel and another layout, would check every layer. It would \
         take about {disk} of disk and {time} of processor time, or up to twice that time with a \
         slower kernel"
    )
}

/// Whether a second run of `manifest` gives its boards other addresses.
pub(super) fn has_other_layout(manifest: &Manifest) -> bool {
    matches!(manifest.method, Method::Block(_))
}

/// Makes the second run of the one in `dir`, or goes on with it, and compares the two. The second
/// run is deleted once it has served.
pub(super) fn compare(
    manifest: &Manifest,
    dir: &Path,
    options: Options,
    own_engine: Option<&dyn Engine>,
    kernel: Kernel,
    on_event: &mut dyn FnMut(&Event),
) -> Result<Option<Comparison>> {
    let Some(newest) = manifest.next_depth().back(1) else {
        return Ok(None);
    };
    let last = if manifest.complete {
        newest.next()
    } else {
        newest
    };
    let second_dir = dir.join(DIR_NAME);
    let method = match &manifest.method {
        Method::Block(layout) => Method::Block(layout.reversed()),
        Method::General => Method::General,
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
    request.run_with(&second_dir, own_engine)?;

    let second = Run::open_with(&second_dir, options)?;
    let comparison = compare_manifests(manifest, &second.manifest, newest, last)?;
    second.delete()?;
    Ok(Some(comparison))
}

fn compare_manifests(
    first: &Manifest,
    second: &Manifest,
    newest: Depth,
    last: Depth,
) -> Result<Comparison> {
    let empty = Tally::default();
    for depth in (0..=last.0).map(Depth) {
        let tally = second.counts.get(depth.index()).unwrap_or(&empty);
        let edges = depth
            .back(1)
            .and_then(|before| *second.edges.get(before.index())?);
        if let Some(mismatch) = compare_counts(first, depth, tally, edges) {
            return Comparison::differs(depth, mismatch);
        }
    }
    Ok(Comparison::Agrees {
        first: Depth(0),
        last: newest,
    })
}
