//! Compares a run's counts with what is known without searching: the counts that others have
//! published, the totals that follow from the puzzle's group, and the balance of edges.

use super::balance::Degrees;
use super::failed_check::FailedCheck;
use super::published::Published;
use super::subject::Subject;
use crate::error::{Error, Result};
use crate::general::SpaceRecord;
use crate::puzzle::group::{Group, PermutationGroup};
use crate::store::{Edges, Tally};
use crate::{Check, Checks, Depth};
use num_bigint::BigUint;
use std::fmt;

/// What is known about a subject before it is searched.
#[derive(Default)]
pub(crate) struct Expectations {
    pub published: Option<Published>,
    /// The number of reachable states.
    pub total: Option<BigUint>,
    /// The number of reachable states with the blank on any one cell that it can reach.
    pub per_blank: Option<BigUint>,
    /// A library user's space, whose size bounds the total.
    space: Option<SpaceRecord>,
    degrees: Degrees,
}

/// The counts of some finished layers, from depth 0.
#[derive(Clone, Copy)]
pub(crate) struct Counts<'a> {
    pub layers: &'a [Tally],
    /// The moves out of each of them, as far as those have been counted.
    pub edges: &'a [Option<Edges>],
}

/// What the checks say of a layer that has just been built.
pub(crate) enum Judgement {
    Passed { is_published: bool },
    Failed(FailedCheck),
}

impl Expectations {
    pub fn of(subject: &Subject) -> Self {
        let mut expectations = Self {
            degrees: Degrees::of(subject),
            ..Self::default()
        };
        match subject {
            Subject::Puzzle(puzzle) => {
                let group = Group::of(puzzle);
                expectations.published = Published::of(puzzle);
                expectations.total = Some(group.reachable());
                expectations.per_blank = Some(group.order());
            }
            Subject::Pattern(pattern) => {
                expectations.total = pattern.reachable().map(BigUint::from);
                if !pattern.is_additive() {
                    let group = Group::of(pattern.puzzle());
                    expectations.per_blank = group.placements_of(&pattern.homes());
                }
            }
            Subject::Permutations(space) => {
                expectations.total = PermutationGroup::of(space).reachable();
            }
            Subject::Space(space) => expectations.space = Some(space.clone()),
        }
        expectations
    }

    /// These expectations, for counts that come from a summary. Its layers have no tally of moves.
    pub(super) fn without_tallied_moves(mut self) -> Self {
        if matches!(self.degrees, Degrees::Tallied) {
            self.degrees = Degrees::Unknown;
        }
        self
    }

    /// Judges the layer that is to follow `finished`, and the `edges` that were counted in building
    /// it. If that layer is empty, the run is complete and its totals are checked too.
    pub fn judge_next(
        &self,
        finished: Counts,
        next: &Tally,
        edges: Option<Edges>,
    ) -> Result<Judgement> {
        let depth = Depth(finished.layers.len() as u32);
        let failed = |error, trusted_through| {
            FailedCheck::new(error, depth, trusted_through).map(Judgement::Failed)
        };
        let moves_back = |moves| depth.back(moves).unwrap_or_default();

        if let (Some(edges), Some(current)) = (edges, finished.layers.last()) {
            let balance = self
                .degrees
                .check_balance(moves_back(1), current, edges, finished.edges);
            if let Err(error) = balance {
                // The fault may lie in the layer whose moves these are, as well as in the new one.
                return failed(error, moves_back(2));
            }
        }
        let is_published = match self.check_layer(depth, next.states) {
            Ok(is_published) => is_published,
            Err(error) => return failed(error, moves_back(1)),
        };
        let totals = if next.states == 0 {
            self.check(finished, true).map(drop)
        } else {
            // A search may have a hundred thousand layers, so the earlier ones are not checked
            // again each time. They are only added up.
            let counts = finished.layers.iter().map(|layer| layer.states);
            self.check_total(counts.fold(next.states, u64::saturating_add), false)
        };
        if let Err(error) = totals {
            // A total does not say where the fault lies, so only published counts can be trusted.
            let published = self
                .published
                .as_ref()
                .map_or(0, |table| table.counts.len());
            let last_published = Depth(published.saturating_sub(1) as u32);
            return failed(error, last_published.min(moves_back(1)));
        }
        Ok(Judgement::Passed { is_published })
    }

    /// Compares all of a run's layers with all that is known, and lists the checks that passed.
    pub fn check(&self, counts: Counts, complete: bool) -> Result<Checks> {
        let mut checks = Checks::default();
        let mut sum = Tally::default();
        for (index, layer) in counts.layers.iter().enumerate() {
            let depth = Depth(index as u32);
            if self.check_layer(depth, layer.states)? {
                checks.published_through = Some(depth);
            }
            if let Some(&Some(edges)) = counts.edges.get(index) {
                self.degrees
                    .check_balance(depth, layer, edges, counts.edges)?;
                checks.balanced_layers += 1;
                checks.balanced_through = Some(depth);
            }
            sum.merge(layer);
        }
        self.check_total(sum.states, complete)?;
        if complete {
            self.check_blank_totals(&sum)?;
        }

        checks.published_by = self.published.as_ref().map(|table| table.credit.into());
        let outcome = if complete {
            Check::Passed
        } else {
            Check::Pending
        };
        if self.total.is_some() {
            checks.total = outcome;
        }
        if self.per_blank.is_some() {
            checks.blank_totals = outcome;
        }
        Ok(checks)
    }

    /// Compares a layer's count with the published one. Returns whether there is a published one.
    fn check_layer(&self, depth: Depth, count: u64) -> Result<bool> {
        let Some(table) = &self.published else {
            return Ok(false);
        };
        let Some(expected) = table.count(depth.index()) else {
            return Ok(false);
        };
        require_equal(
            format_args!("the count at depth {depth}, which has been published,"),
            &expected.into(),
            count,
        )?;
        Ok(true)
    }

    /// Checks the number of states found. A search that has gone wrong might never end, so even an
    /// unfinished one fails as soon as it has found too many.
    fn check_total(&self, states: u64, complete: bool) -> Result<()> {
        if let Some(space) = &self.space {
            space.check_total(states)?;
        }
        if let Some(total) = &self.total
            && (complete || *total < states.into())
        {
            require_equal(
                "the total, which the puzzle's group settles,",
                total,
                states,
            )?;
        }
        Ok(())
    }

    /// Checks a complete run's total for each cell that the blank has reached.
    fn check_blank_totals(&self, sum: &Tally) -> Result<()> {
        let Some(expected) = &self.per_blank else {
            return Ok(());
        };
        for (cell, &states) in sum.by_blank.iter().enumerate() {
            if states > 0 {
                require_equal(
                    format_args!("the total with the blank on cell {cell}"),
                    expected,
                    states,
                )?;
            }
        }
        Ok(())
    }

    /// The number of states up to `max_depth`, or of all states if there is no such limit. It is
    /// `None` if that number is not known, or does not fit in 64 bits.
    pub fn states_through(&self, max_depth: Option<Depth>) -> Option<u64> {
        let Some(depth) = max_depth else {
            return self.total.as_ref()?.try_into().ok();
        };
        let table = self.published.as_ref()?;
        // The table must reach as far as `depth`.
        table.count(depth.index())?;
        Some(table.counts.iter().take(depth.index() + 1).sum())
    }
}

/// Fails unless a count has its expected value. `what` names the count in the error.
pub(super) fn require_equal(what: impl fmt::Display, expected: &BigUint, found: u64) -> Result<()> {
    if *expected == found.into() {
        return Ok(());
    }
    Err(Error::Mismatch {
        what: what.to_string(),
        expected: expected.to_string(),
        found,
    })
}
