//! Derives from a manifest what callers are told: the results so far, and the progress.

use super::Manifest;
use crate::Depth;
use crate::error::Result;
use crate::run::{Counts, Expectations, FailedCheck, Judgement, Progress, Summary};
use crate::store::{KeySet, Layer};

impl Manifest {
    /// Judges the layer that is being built, which must be whole.
    pub fn judge_next(&self, expectations: &Expectations) -> Result<Judgement> {
        let finished = Counts {
            layers: &self.counts,
            edges: &self.edges,
        };
        let layer = self.building.layer.tally();
        if let Some(failure) = &self.failed_check
            && let Some(repeated) = failure.repeated_by(self.next_depth(), &layer)?
        {
            return Ok(Judgement::Failed(repeated));
        }
        expectations.judge_next(finished, &layer, self.building.edges)
    }

    /// The check that this run has failed, if any.
    ///
    /// A layer that fails a check is committed as built but not finished. The failure is worked out
    /// from that layer, so it stands even if the call ended before it could write it down.
    pub fn find_failed_check(&self, expectations: &Expectations) -> Option<FailedCheck> {
        if self.building.done == KeySet::all()
            && let Ok(Judgement::Failed(failure)) = self.judge_next(expectations)
        {
            return Some(failure);
        }
        self.failed_check.clone()
    }

    /// The finished layers up to `max_depth`. It fails if the run has failed a check.
    pub fn summary(
        &self,
        expectations: &Expectations,
        max_depth: Option<Depth>,
    ) -> Result<Summary> {
        match self.find_failed_check(expectations) {
            Some(failure) => Err(failure.to_error()),
            None => self.summary_through(expectations, max_depth),
        }
    }

    /// The finished layers that no failed check has put in doubt.
    pub fn trusted_summary(&self, expectations: &Expectations) -> Result<Summary> {
        let failure = self.find_failed_check(expectations);
        let mut summary =
            self.summary_through(expectations, failure.as_ref().map(|it| it.trusted_through))?;
        summary.complete &= failure.is_none();
        Ok(summary)
    }

    /// The finished layers up to `max_depth`. It fails if their counts contradict `expectations`.
    fn summary_through(
        &self,
        expectations: &Expectations,
        max_depth: Option<Depth>,
    ) -> Result<Summary> {
        let mut layers = &self.counts[..];
        if let Some(depth) = max_depth
            && depth.index() < layers.len()
        {
            layers = &layers[..=depth.index()];
        }
        let complete = self.complete && layers.len() == self.counts.len();

        let counts = layers.iter().map(|layer| layer.states).collect();
        let mut summary = Summary::new(self.subject.to_string(), counts, complete);
        if let Some(puzzle) = self.subject.puzzle_of_boards() {
            for layer in layers {
                let mut by_cell = layer.by_blank.clone();
                by_cell.resize(puzzle.cells(), 0);
                summary.by_blank.push(by_cell);
            }
        }
        self.subject.record_in(&mut summary);
        if complete {
            summary.set_farthest(self.farthest.clone());
        }
        let edges = &self.edges[..self.edges.len().min(layers.len())];
        summary.edges = edges.to_vec();
        let samples = self.samples.drawn.iter();
        let in_summary = samples.filter(|sample| sample.depth.index() < layers.len());
        summary.samples = in_summary.cloned().collect();
        summary.checks = expectations.check_summary(&summary, layers, &self.rebuilt)?;
        summary.provenance = self.provenance.clone();
        Ok(summary)
    }

    pub fn progress(&self, expectations: &Expectations) -> Progress {
        let new_states = self.building.layer.tally().states;
        let finished_counts = self.counts.iter().map(|layer| layer.states);
        Progress {
            depth: self.next_depth(),
            layer_share: self.layer_share(new_states),
            states: finished_counts.fold(new_states, u64::saturating_add),
            expected_states: expectations.states_through(self.pace.max_depth),
            states_per_second: self.pace.states_per_second,
            disk_bytes: self.disk_bytes(),
        }
    }

    /// Estimates how much of the next layer is built, from 0 to 1. It has `new_states` so far.
    fn layer_share(&self, new_states: u64) -> f64 {
        let current = self.layer_back(1);
        if self.building.spilled.ranges().is_empty() {
            // The keys of a layer are spread much like those of the layer before it.
            return share_passed(&current, &self.building.done);
        }
        // With a spill, each stage counts as half of the work. The first sweeps the current layer.
        // The second cannot be judged by keys, since those of odd and even layers may lie far
        // apart. It is judged by states, assuming that this layer grows as much as the last did.
        let spilled = share_passed(&current, &self.building.spilled);
        let current_states = self.states_back(1);
        let previous_states = self.states_back(2);
        let merged = new_states as f64 * previous_states / current_states.powi(2);
        (spilled + merged.min(1.0)) / 2.0
    }

    /// The count of the layer `moves` before the one being built. It is at least 1, even where
    /// there is no such layer, so that it can be divided by.
    fn states_back(&self, moves: usize) -> f64 {
        match self.counts.iter().nth_back(moves - 1) {
            Some(layer) => layer.states.max(1) as f64,
            None => 1.0,
        }
    }
}

/// The share of a layer's bytes that lie in packs whose last key has been swept.
fn share_passed(layer: &Layer, swept: &KeySet) -> f64 {
    let mut passed_bytes = 0.0;
    for pack in layer.packs() {
        if swept.holds(pack.last, pack.last) {
            passed_bytes += pack.bytes as f64;
        }
    }
    passed_bytes / layer.bytes().max(1) as f64
}
