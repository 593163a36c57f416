//! Compares a run's counts with what is known without searching: the counts that others have
//! published, and the totals that follow from the puzzle's group.

use super::published::Published;
use super::subject::Subject;
use crate::error::{Error, Result};
use crate::general::SpaceRecord;
use crate::puzzle::group::Group;
use crate::store::Tally;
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
}

impl Expectations {
    pub fn of(subject: &Subject) -> Self {
        let Some(puzzle) = subject.puzzle() else {
            return Self {
                space: subject.space().cloned(),
                ..Self::default()
            };
        };
        let group = Group::of(puzzle);
        Self {
            published: Published::of(puzzle),
            total: Some(group.reachable()),
            per_blank: Some(group.order()),
            space: None,
        }
    }

    /// Checks the layer that is to follow `finished`. If that layer is empty, the run is complete
    /// and its totals are checked too. Returns whether the layer's count has been published.
    pub fn check_next(&self, finished: &[Tally], next: Tally) -> Result<bool> {
        let depth = Depth(finished.len() as u32);
        let is_published = self.check_layer(depth, next.states)?;
        if next.states == 0 {
            self.check(finished, true)?;
        } else {
            // A search may have a hundred thousand layers, so the earlier ones are not checked
            // again each time. They are only added up.
            let counts = finished.iter().map(|layer| layer.states);
            let states = counts.fold(next.states, u64::saturating_add);
            self.check_total(states, false)?;
        }
        Ok(is_published)
    }

    /// Compares all of a run's layers with all that is known, and lists the checks that passed.
    pub fn check(&self, layers: &[Tally], complete: bool) -> Result<Checks> {
        let mut checks = Checks::default();
        let mut sum = Tally::default();
        for (index, layer) in layers.iter().enumerate() {
            let depth = Depth(index as u32);
            if self.check_layer(depth, layer.states)? {
                checks.published_through = Some(depth);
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
fn require_equal(what: impl fmt::Display, expected: &BigUint, found: u64) -> Result<()> {
    if *expected == found.into() {
        return Ok(());
    }
    Err(Error::Mismatch {
        what: what.to_string(),
        expected: expected.to_string(),
        found,
    })
}
