//! Building the groups of one task.

use super::BlockEngine;
use super::codec::Codec;
use super::kernel::{Merger, Processor, Source, Sparse, Streams};
use super::levels::Shuffle;
use super::perfect_hash::{Segment, SegmentGroup};
use crate::error::Result;
use crate::store::{Extent, Fetched, Finder};
use crate::sweep::{Job, Output, Step, Task};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

/// The scratch space of one worker.
pub(super) struct Scratch {
    pub codec: Codec,
    pub streams: Streams,
    pub merger: Merger,
    /// Buffers to decode into; the last is the likeliest to be in the cache.
    pub spare: Vec<Sparse>,
}

impl Scratch {
    pub fn new(cpu: Processor, blocks: usize) -> Self {
        Self {
            codec: Codec::new(cpu),
            streams: Streams::new(blocks),
            merger: Merger::default(),
            spare: Vec::new(),
        }
    }
}

/// A stored segment that goes into a target: shuffled and added, or without a shuffle taken out.
struct Ingredient {
    /// Its place among the fetched entries.
    input: usize,
    shuffle: Option<Shuffle>,
}

struct Target {
    segment: Segment,
    ingredients: Range<usize>,
}

pub(super) struct BlockJob<'a> {
    engine: &'a BlockEngine,
    targets: Vec<Target>,
    ingredients: Vec<Ingredient>,
    inputs: Fetched<'a>,
    /// For each input, the last target that needs it.
    last_use: Vec<usize>,
    /// The memory for decoded inputs that wait for a later group.
    keep_bytes: usize,
}

/// Lists each stored segment once, however many targets need it.
struct Inputs<'a> {
    finder: Finder<'a>,
    places: HashMap<Segment, Option<usize>>,
}

impl<'a> Inputs<'a> {
    fn place(&mut self, segment: Segment, extents: &mut Vec<Extent<'a>>) -> Result<Option<usize>> {
        Ok(match self.places.entry(segment) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let found = self.finder.find(segment.key())?;
                extents.extend(found);
                *new.insert(found.map(|_| extents.len() - 1))
            }
        })
    }
}

impl<'a> BlockJob<'a> {
    pub fn prepare(engine: &'a BlockEngine, step: &'a Step, task: &Task) -> Result<Self> {
        let [mut current, mut previous] = [&step.current, &step.previous].map(|layer| Inputs {
            finder: layer.finder(step.store),
            places: HashMap::new(),
        });
        let (mut targets, mut ingredients, mut extents) = (Vec::new(), Vec::new(), Vec::new());
        let (perfect_hash, odd_cycles) =
            (&engine.perfect_hash, !engine.perfect_hash.is_bipartite());
        for segment in task
            .groups
            .iter()
            .flat_map(|&group| perfect_hash.members(SegmentGroup(group), step.depth.index()))
        {
            let start = ingredients.len();
            for link in perfect_hash.links(segment) {
                let input = current.place(link.source, &mut extents)?;
                ingredients.extend(input.map(|input| Ingredient {
                    input,
                    shuffle: Some(link.shuffle),
                }));
            }
            if ingredients.len() == start {
                continue;
            }
            let same_depth = if odd_cycles {
                current.place(segment, &mut extents)?
            } else {
                None
            };
            let older = [previous.place(segment, &mut extents)?, same_depth]
                .into_iter()
                .flatten();
            ingredients.extend(older.map(|input| Ingredient {
                input,
                shuffle: None,
            }));
            targets.push(Target {
                segment,
                ingredients: start..ingredients.len(),
            });
        }
        let mut last_use = vec![0; extents.len()];
        for (at, target) in targets.iter().enumerate() {
            ingredients[target.ingredients.clone()]
                .iter()
                .for_each(|ingredient| last_use[ingredient.input] = at);
        }
        let keep_bytes = (step.budget.memory / (8 * step.budget.threads as u64)) as usize;
        Ok(Self {
            engine,
            targets,
            ingredients,
            inputs: step.store.fetch(extents)?,
            last_use,
            keep_bytes,
        })
    }

    fn build_with(&self, scratch: &mut Scratch, output: &mut Output) -> Result<()> {
        let BlockEngine { levels, cpu, .. } = self.engine;
        let Scratch {
            codec,
            streams,
            merger,
            spare,
        } = scratch;
        // The inputs that are decoded, which are few, and a map to them.
        let (mut decoded, mut place) = (
            Vec::<(usize, Sparse)>::new(),
            vec![None; self.last_use.len()],
        );
        let release =
            |decoded: &mut Vec<(usize, Sparse)>, place: &mut [Option<usize>], at: usize| {
                let (input, sparse) = decoded.swap_remove(at);
                place[input] = None;
                decoded.get(at).inspect(|moved| place[moved.0] = Some(at));
                sparse
            };
        for (at, target) in self.targets.iter().enumerate() {
            let ingredients = &self.ingredients[target.ingredients.clone()];
            for &Ingredient { input, .. } in ingredients {
                if place[input].is_none() {
                    let mut sparse = spare.pop().unwrap_or_default();
                    self.inputs.parse(input, |_, bytes| {
                        codec.decode(bytes, levels.blocks(), &mut sparse)
                    })?;
                    place[input] = Some(decoded.len());
                    decoded.push((input, sparse));
                }
            }
            let source = |&Ingredient { input, shuffle }| Source {
                sparse: &decoded[place[input].expect("decoded above")].1,
                shuffle,
            };
            merger.merge(
                *cpu,
                levels,
                &ingredients.iter().map(source).collect::<Vec<_>>(),
                streams,
            );
            self.engine
                .push(target.segment, streams, codec, output.draft());

            for ingredient in ingredients
                .iter()
                .filter(|ingredient| self.last_use[ingredient.input] == at)
            {
                spare.extend(
                    place[ingredient.input].map(|held| release(&mut decoded, &mut place, held)),
                );
            }
            let group = target.segment.group();
            if self
                .targets
                .get(at + 1)
                .is_some_and(|next| next.segment.group() != group)
            {
                let mut held: usize = decoded.iter().map(|(_, sparse)| sparse.footprint()).sum();
                while held > self.keep_bytes {
                    let latest =
                        (0..decoded.len()).max_by_key(|&held| self.last_use[decoded[held].0]);
                    spare.push(release(
                        &mut decoded,
                        &mut place,
                        latest.expect("something takes up the memory"),
                    ));
                    held -= spare[spare.len() - 1].footprint();
                }
                if !output.checkpoint(group.end())? {
                    break;
                }
            }
        }
        Ok(())
    }
}

impl Job for BlockJob<'_> {
    fn build(self: Box<Self>, output: &mut Output) -> Result<()> {
        self.engine
            .with_scratch(|scratch| self.build_with(scratch, output))
    }
}
