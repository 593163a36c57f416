//! The kernel and the codec on real segments, and whole small runs. Throughput is in states.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use puzgraph_engine::puzzle::Puzzle;
use puzgraph_engine::{Kernel, Run, Search, Workbench};
use std::time::Duration;

/// A crowded segment, and a nearly empty one.
const SAMPLES: [(usize, usize, u32); 2] = [(2, 7, 48), (4, 4, 24)];

fn segments(criterion: &mut Criterion) {
    for (rows, cols, depth) in SAMPLES {
        let dir = tempfile::tempdir().unwrap();
        Search::new(&Puzzle::tray(rows, cols).unwrap())
            .dir(dir.path())
            .max_depth(depth)
            .run()
            .unwrap();
        let run = Run::open(dir.path()).unwrap();
        let mut group = criterion.benchmark_group(format!("{rows}x{cols} at depth {depth}"));
        for kernel in Kernel::available() {
            let mut bench = Workbench::new(&run, kernel).unwrap();
            group.throughput(Throughput::Elements(bench.merge()));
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

fn runs(criterion: &mut Criterion) {
    let puzzle = Puzzle::tray(3, 4).unwrap();
    let count = |threads| Search::new(&puzzle).threads(threads).run().unwrap().total();
    let mut group = criterion.benchmark_group("3x4 complete");
    group
        .sample_size(10)
        .measurement_time(Duration::from_secs(8))
        .throughput(Throughput::Elements(count(2)));
    for threads in [1, 2] {
        group.bench_function(format!("threads/{threads}"), |timer| {
            timer.iter(|| count(threads))
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = segments, runs
}
criterion_main!(benches);
