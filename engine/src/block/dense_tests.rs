//! Tests that a job keeps to a thread's least memory on a dense graph, at its widest layers.
//!
//! A search takes too long to get there, so the layers are made up. They have only the segments
//! that one segment group needs, and half of all states in each.

use super::memory::Shares;
use super::tests::{WITH_SYMMETRY, new_engine};
use super::work_list::WorkList;
use super::*;
use crate::Depth;
use crate::guard::{Checked, Guards};
use crate::puzzle::GraphText;
use crate::store::{
    Caching, Digest, Edges, Entry, Identity, KeyRange, Layer, Limits, Placement, Stage, Store,
};
use crate::sweep::{Budget, Engine, Pipeline, Step, Sweep, Task};
use std::collections::BTreeSet;
use std::ops::ControlFlow;

const VERTICES: usize = 13;
const DEPTH: Depth = Depth(10);

fn complete_graph_engine() -> BlockEngine {
    let mut edges = String::new();
    for from in 0..VERTICES {
        for to in 0..from {
            edges += &format!("v{from} v{to}\n");
        }
    }
    let puzzle = GraphText::parse(&edges, None).unwrap().puzzle;
    new_engine(&puzzle, WITH_SYMMETRY, Kernel::Auto)
}

/// A store that has no disk, and keeps all its packs in memory.
fn store_in_memory() -> Store {
    let identity = Identity {
        run: Digest(1),
        subject: Digest(2),
    };
    let limits = Limits {
        index_bytes: 1 << 30,
        resident_bytes: 1 << 30,
        disk_bytes: None,
        caching: Caching::Direct,
        guards: Guards::default(),
    };
    Store::new(identity, Vec::new(), limits)
}

/// A layer in which each of `segments` has random states.
fn random_layer(
    engine: &BlockEngine,
    store: &Store,
    depth: Depth,
    segments: BTreeSet<Segment>,
) -> Layer {
    let mut rng = fastrand::Rng::with_seed(depth.0.into());
    let mut draft = store.draft(depth, Stage::Layer);
    engine.with_scratch(|scratch| {
        for segment in segments {
            scratch.builder.clear();
            for number in 0..engine.blocks() {
                let block = Block(std::array::from_fn(|_| rng.u64(..1 << BITS)));
                scratch.builder.push(engine.cpu, number, &block);
            }
            engine.write_segment(segment, &scratch.builder, &mut scratch.codec, &mut draft);
        }
    });
    let sealed = draft.seal(KeyRange::ALL).unwrap().unwrap();
    let mut layer = Layer::default();
    layer.insert(store.add(sealed, Placement::MEMORY).unwrap());
    layer
}

/// Carries out `task`, and returns the entries and the edges that come of it.
fn carry_out(engine: &BlockEngine, step: &Step, task: &Task) -> (Vec<Entry>, Edges) {
    let sweep = Sweep {
        engine,
        step,
        tasks: &[Checked::new(task.clone())],
        placement: Placement::MEMORY,
    };
    let mut entries = Vec::new();
    let mut edges = Edges::default();
    let outcome = Pipeline::new(1).unwrap().run(sweep, &mut |piece| {
        if let Some(piece) = piece {
            edges.add(*piece.edges);
            entries.extend(step.store.index(&piece.pack.unwrap()).unwrap().iter());
        }
        ControlFlow::Continue(())
    });
    outcome.unwrap();
    (entries, edges)
}

#[test]
fn a_segment_group_whose_inputs_outgrow_the_memory_is_built_in_batches() {
    let engine = complete_graph_engine();
    let hash = engine.perfect_hash();
    let store = store_in_memory();
    let group = hash.address(&[]).segment.group();
    let targets: BTreeSet<_> = hash.members(group, DEPTH.index()).collect();
    let sources = targets.iter().flat_map(|&it| hash.neighbours(it)).collect();
    let memory = engine.memory_per_thread();
    let mut step = Step {
        store: &store,
        depth: DEPTH,
        stage: Stage::Layer,
        previous: random_layer(&engine, &store, Depth(DEPTH.0 - 2), targets),
        current: random_layer(&engine, &store, Depth(DEPTH.0 - 1), sources),
        spill: Layer::default(),
        budget: Budget {
            threads: 1,
            memory,
            processes: 1,
            task_weight: None,
        },
    };
    let task = Task {
        range: KeyRange::ALL,
        weight: 1,
        groups: vec![group.0],
    };
    // The inputs would not fit together with their decoded copies, which are no smaller.
    assert!(2 * (step.previous.bytes() + step.current.bytes()) > memory);

    let in_batches = carry_out(&engine, &step, &task);
    let work = WorkList::new(
        engine.addressing(),
        &step,
        &task,
        Shares::of(step.budget).batch,
    )
    .unwrap();
    let bytes_of = |batch| {
        work.extents_of(batch)
            .map(|it| u64::from(it.entry.len))
            .sum()
    };
    let fetched: u64 = work.batches.iter().map(bytes_of).max().unwrap();
    // Buffers are dropped only beyond their share, so those that are left show the peak.
    let decoded: usize =
        engine.with_scratch(|scratch| scratch.free_buffers.iter().map(|it| it.memory()).sum());
    let written: u64 = in_batches.0.iter().map(|entry| u64::from(entry.len)).sum();
    assert!(
        fetched + decoded as u64 + written <= memory,
        "{fetched} + {decoded} + {written} bytes are more than {memory}"
    );

    step.budget.memory = 1 << 30;
    assert_eq!(carry_out(&engine, &step, &task), in_batches);
}
