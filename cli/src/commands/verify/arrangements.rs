//! Confirms the first counts of a Cayley graph's export, and the depths of the arrangements that it
//! lists. A plain search in memory does this, which shares no code with the engines.
//!
//! The search goes some way out from the start. An arrangement that lies deeper is searched from
//! too, until the two searches meet.

use super::Args;
use super::depths::DEFAULT_TIME_LIMIT;
use crate::fact_list::FactList;
use crate::formats::Flaw;
use crate::formats::words::{self, grouped};
use anyhow::{Result, bail};
use puzgraph_engine::group::PermutationGroup;
use puzgraph_engine::{Permutations, Position, Summary};
use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

/// The search from the start begins no layer that would take more moves than this.
const MAX_MOVES_FROM_START: usize = 400_000;
/// The same for the search from each listed arrangement.
const MAX_MOVES_FROM_LISTED: usize = 10_000;

/// The arrangements within some distance of one of them.
struct Ball<'a> {
    space: &'a Permutations,
    depths: HashMap<Vec<u8>, usize>,
    /// The arrangements at the depth `radius`. It is empty once all have been found.
    last_layer: Vec<Vec<u8>>,
    radius: usize,
}

impl<'a> Ball<'a> {
    fn new(space: &'a Permutations, centre: &[u8]) -> Self {
        Self {
            space,
            depths: HashMap::from([(centre.to_vec(), 0)]),
            last_layer: vec![centre.to_vec()],
            radius: 0,
        }
    }

    /// Adds a layer if there is any to add, and if the ball then has taken at most `max_moves`.
    fn grow(&mut self, max_moves: usize) -> bool {
        if self.last_layer.is_empty() || self.depths.len() * self.space.moves().len() > max_moves {
            return false;
        }
        self.radius += 1;
        for items in std::mem::take(&mut self.last_layer) {
            for next in self.space.neighbours(&items) {
                if !self.depths.contains_key(&next) {
                    self.depths.insert(next.clone(), self.radius);
                    self.last_layer.push(next);
                }
            }
        }
        true
    }

    /// Says whether `items` lies at `depth` from the centre, unless that is out of reach.
    fn has_at_depth(&self, items: &[u8], depth: usize) -> Option<bool> {
        let mut other = Ball::new(self.space, items);
        loop {
            let met = other.last_layer.iter().filter_map(|it| self.depths.get(it));
            if let Some(nearest) = met.min() {
                return Some(nearest + other.radius == depth);
            }
            if self.radius + other.radius >= depth {
                return Some(false);
            }
            if !other.grow(MAX_MOVES_FROM_LISTED) {
                return None;
            }
        }
    }
}

/// Makes the checks, and adds to `facts` how far they reached.
pub fn confirm(
    summary: &Summary,
    space: &Permutations,
    args: &Args,
    facts: &mut FactList,
) -> Result<()> {
    let started = Instant::now();
    let mut ball = Ball::new(space, space.start());
    while ball.radius < summary.depth().index() && ball.grow(MAX_MOVES_FROM_START) {
        let (depth, found) = (ball.radius, ball.last_layer.len() as u64);
        let stated = summary.counts[depth];
        if stated != found {
            bail!(Flaw::FailsCheck(format!(
                "the count at depth {depth} is {stated}, but its generators give {found}"
            )));
        }
    }
    if !summary.counts.is_empty() {
        let recounted = format!("to depth {}, by a plain search", ball.radius);
        facts.add("Counted again", recounted);
    }

    let group = PermutationGroup::of(space);
    let time_limit = args.time_limit.unwrap_or(DEFAULT_TIME_LIMIT);
    let listed = listed_arrangements(summary);
    let mut confirmed = 0;
    let mut deepest = 0;
    let mut is_in_reach = true;
    for (depth, items) in &listed {
        let wrong = |finding| {
            let items = words::spaced(items);
            Flaw::FailsCheck(format!(
                "the arrangement {items} is listed at depth {depth}, but {finding}"
            ))
        };
        if started.elapsed() >= time_limit {
            break;
        }
        if group.reaches(items) == Some(false) {
            bail!(wrong("no moves lead to it"));
        }
        // Past the first that is out of reach, only the ball itself is looked at.
        let verdict = if is_in_reach || ball.depths.contains_key(items) {
            ball.has_at_depth(items, *depth)
        } else {
            None
        };
        match verdict {
            Some(true) => {
                confirmed += 1;
                deepest = *depth;
            }
            Some(false) => bail!(wrong("lies at another")),
            None => is_in_reach = false,
        }
    }
    let listed = grouped(listed.len() as u64);
    let mut text = format!("{} of {listed} within reach", grouped(confirmed));
    if confirmed > 0 {
        text += &format!(", to depth {deepest}, and each lies at its depth");
    }
    facts.add("Arrangements", text);
    Ok(())
}

/// Each arrangement that the summary lists, with its depth, in the order of the depths.
fn listed_arrangements(summary: &Summary) -> BTreeSet<(usize, Vec<u8>)> {
    let mut layers = vec![(summary.depth(), &summary.other_farthest)];
    layers.extend(summary.samples.iter().map(|it| (it.depth, &it.positions)));
    let mut listed = BTreeSet::new();
    for (depth, positions) in layers {
        for position in positions {
            if let Position::Arrangement(items) = position {
                listed.insert((depth.index(), items.clone()));
            }
        }
    }
    listed
}
