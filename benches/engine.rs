//! Benchmarks of the block engine's kernel and codec on real segments, and of whole small runs.
//!
//! Every throughput is in states.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use puzgraph_engine::puzzle::Puzzle;
use puzgraph_engine::{Kernel, Run, Search, Workbench};
use std::time::Duration;

/// The layer of a tray from which a benchmark takes its segment.
struct Sample {
    rows: usize,
    cols: usize,
    depth: u32,
}

/// A layer whose segments hold many states.
const CROWDED: Sample = Sample {
    rows: 2,
    cols: 7,
    depth: 48,
};

/// A layer whose segments are nearly empty.
const SPARSE: Sample = Sample {
    rows: 4,
    cols: 4,
    depth: 24,
};

/// Times the building, encoding and decoding of one segment, with each kernel.
fn single_segments(criterion: &mut Criterion) {
    for Sample { rows, cols, depth } in [CROWDED, SPARSE] {
        let dir = tempfile::tempdir().unwrap();
        let puzzle = Puzzle::tray(rows, cols).unwrap();
        let search = Search::new(&puzzle).dir(dir.path()).max_depth(depth);
        search.run().unwrap();
        let run = Run::open(dir.path()).unwrap();

        let mut group = criterion.benchmark_group(format!("{rows}x{cols} at depth {depth}"));
        for kernel in Kernel::available() {
            let mut bench = Workbench::new(&run, kernel).unwrap();
            let states = bench.merge();
            group.throughput(Throughput::Elements(states));
            group.bench_function(format!("kernel/{kernel}"), |timer| {
                timer.iter(|| bench.merge())
            });
            group.bench_function(format!("encode/{kernel}"), |timer| {
                timer.iter(|| bench.encode())
            });
            group.bench_function(format!("decode/{kernel}"), |timer| {
                timer.iter(|| assert!(bench.decode()))
            });
        }
    }
}

/// Times a complete search of the 3x4 tray, with one thread and with two.
fn whole_runs(criterion: &mut Criterion) {
    let puzzle = Puzzle::tray(3, 4).unwrap();
    let count_states = |threads| Search::new(&puzzle).threads(threads).run().unwrap().total();
    let mut group = criterion.benchmark_group("3x4 complete");
    group.sample_size(10);
    group.measurement_time(Duration::from_secs(8));
    group.throughput(Throughput::Elements(count_states(2)));
    for threads in [1, 2] {
        group.bench_function(format!("threads/{threads}"), |timer| {
            timer.iter(|| count_states(threads))
        });
    }
}

/// Criterion's settings, with shorter times than its defaults.
fn settings() -> Criterion {
    Criterion::default()
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
}

criterion_group! {
    name = benches;
    config = settings();
    targets = single_segments, whole_runs
}
criterion_main!(benches);
