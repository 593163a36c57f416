//! What a run's counts are compared with.

use super::published::Published;
use super::subject::Subject;
use crate::error::{Error, Result};
use crate::general::SpaceRecord;
use crate::puzzle::group::Group;
use crate::store::Tally;
use crate::{Check, Checks, Depth};
use num_bigint::BigUint;

/// What is known of a subject without searching it.
#[derive(Default)]
pub(crate) struct Expectations {
    pub published: Option<Published>,
    /// The number of reachable states.
    pub total: Option<BigUint>,
    /// The number of reachable states with the blank on any one cell that it can reach.
    pub per_blank: Option<BigUint>,
    space: Option<SpaceRecord>,
}

fn compare(what: impl FnOnce() -> String, expected: &BigUint, found: u64) -> Result<()> {
    let mismatch = || Error::Mismatch {
        what: what(),
        expected: expected.to_string(),
        found,
    };
    (*expected == found.into())
        .then_some(())
        .ok_or_else(mismatch)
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
        let (total, per_blank) = (Some(group.reachable()), Some(group.order()));
        Self {
            published: Published::of(puzzle),
            total,
            per_blank,
            space: None,
        }
    }

    /// Compares a layer's count with the published one, and says whether there is one.
    fn check_layer(&self, depth: Depth, count: u64) -> Result<bool> {
        let Some(expected) = self
            .published
            .as_ref()
            .and_then(|table| table.count(depth.index()))
        else {
            return Ok(false);
        };
        compare(
            || format!("the count at depth {depth}, which has been published,"),
            &expected.into(),
            count,
        )?;
        Ok(true)
    }

    /// Checks a layer that is to follow `finished`, or if empty to end the run. Says whether its count is published.
    pub fn check_next(&self, finished: &[Tally], next: Tally) -> Result<bool> {
        let (published, is_last) = (
            self.check_layer(Depth(finished.len() as u32), next.states)?,
            next.states == 0,
        );
        if is_last {
            return self.check(finished, true).map(|_| published);
        }
        // A search may have a hundred thousand layers, so the earlier ones are only added up.
        let states = finished
            .iter()
            .fold(next.states, |sum, layer| sum.saturating_add(layer.states));
        self.check_total(states, false).map(|()| published)
    }

    /// A search that has gone wrong may never end, so it is stopped as soon as it has found too many.
    fn check_total(&self, states: u64, complete: bool) -> Result<()> {
        self.space
            .iter()
            .try_for_each(|space| space.check_total(states))?;
        let Some(total) = self
            .total
            .as_ref()
            .filter(|&total| complete || *total < states.into())
        else {
            return Ok(());
        };
        compare(
            || "the total, which the puzzle's group settles,".into(),
            total,
            states,
        )
    }

    /// Compares all of a run's layers with all that is known.
    pub fn check(&self, layers: &[Tally], complete: bool) -> Result<Checks> {
        let (mut checks, mut sum) = (Checks::default(), Tally::default());
        for (depth, layer) in (0..).map(Depth).zip(layers) {
            if self.check_layer(depth, layer.states)? {
                checks.published_through = Some(depth);
            }
            sum.merge(layer);
        }
        self.check_total(sum.states, complete)?;
        checks.published_by = self.published.as_ref().map(|table| table.credit.into());
        let verdict = if complete {
            Check::Passed
        } else {
            Check::Pending
        };
        if self.total.is_some() {
            checks.total = verdict;
        }
        if let Some(order) = &self.per_blank {
            for (cell, &states) in sum
                .by_blank
                .iter()
                .enumerate()
                .filter(|&(_, &states)| complete && states > 0)
            {
                compare(
                    || format!("the total with the blank on cell {cell}"),
                    order,
                    states,
                )?;
            }
            checks.blank_totals = verdict;
        }
        Ok(checks)
    }

    /// The states up to `max_depth`, or all of them, if that is known and fits 64 bits.
    pub fn states_through(&self, max_depth: Option<Depth>) -> Option<u64> {
        let Some(depth) = max_depth else {
            return self.total.as_ref()?.try_into().ok();
        };
        let table = self
            .published
            .as_ref()
            .filter(|table| table.count(depth.index()).is_some())?;
        Some(table.counts.iter().take(depth.index() + 1).sum())
    }
}
