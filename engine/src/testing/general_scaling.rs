//! Shows that the general engine's work is in proportion to the size of a layer.
//!
//! What matters is the number of tasks in a sweep, so small tasks stand in for huge layers.
//! Without cut points, the largest layers here would decode 2.2 to 3.9 ranks for each useful one,
//! and a task on the tray would search 31 to 40 indexes. Both figures would grow with the layer.

use crate::general::digits::Digits;
use crate::general::mirror::Mirrored;
use crate::general::sliding::Sliding;
use crate::general::work::{Work, WorkCounter};
use crate::general::{General, Mirror, States};
use crate::puzzle::Puzzle;
use crate::{Event, Search, Space};

const TASK_WEIGHT: u64 = 4096;

/// Runs `search` with `states`, and returns the work that building each layer took.
fn work_by_layer(mut search: Search<'static>, states: impl States + 'static) -> Vec<Work> {
    let counter = WorkCounter::default();
    search.request.own_engine = Some(Ok(General::counting_work(states, counter.clone())));
    search.request.options.task_weight = Some(TASK_WEIGHT);
    let (sender, receiver) = std::sync::mpsc::channel();
    let search = search.threads(1).on_event(move |event| {
        if matches!(event, Event::Layer { .. }) {
            let work = std::mem::take(&mut *counter.work.lock().unwrap());
            sender.send(work).unwrap();
        }
    });
    search.run().unwrap();
    // Before depth 0, a call may try the engine out to estimate the disk that it needs.
    receiver.try_iter().skip(1).collect()
}

/// Checks the layers that took 8 tasks' worth of ranks or more, of which the largest must have
/// taken 128.
fn assert_is_linear(layers: &[Work], max_decoded_per_useful: f64, max_searches_per_task: u64) {
    let tasks = |work: &Work| work.useful_ranks / TASK_WEIGHT;
    assert!(layers.iter().any(|work| tasks(work) >= 128), "{layers:?}");
    for work in layers.iter().filter(|work| tasks(work) >= 8) {
        let decoded_per_useful = work.decoded_ranks as f64 / work.useful_ranks as f64;
        assert!(decoded_per_useful < max_decoded_per_useful, "{work:?}");
        assert!(
            work.index_searches / tasks(work) < max_searches_per_task,
            "{work:?}"
        );
    }
}

#[test]
fn a_task_reads_little_in_vain_however_many_packs_the_spill_of_a_tray_has() {
    let tray = Puzzle::tray(5, 5).unwrap();
    let plain = Sliding::<u128, 3>::new(&tray, Digits::of(&tray).unwrap());
    let search = Search::new(&tray).symmetry(false).max_depth(15);
    assert_is_linear(&work_by_layer(search, plain), 1.3, 20);

    let mirrored = Mirrored::<u128, 3>::new(&tray, Mirror::of(&tray).unwrap());
    let search = Search::new(&tray).max_depth(16);
    assert_is_linear(&work_by_layer(search, mirrored), 1.3, 20);
}

/// Switches, of which a move flips one. The ranks are scrambled, so the children of any range of
/// parents are spread over all ranks.
#[derive(Clone, Copy)]
struct Scrambled;

const SWITCHES: u32 = 18;
/// The product of these is 1 modulo 2^64.
const SCRAMBLE: u64 = 0x9e37_79b9_7f4a_7c15;
const UNSCRAMBLE: u64 = 0xf1de_83e1_9937_733d;

impl Space for Scrambled {
    type Rank = u64;

    fn name(&self) -> String {
        "scrambled switches".into()
    }

    fn start(&self) -> u64 {
        0
    }

    fn bound(&self) -> u64 {
        u64::MAX
    }

    fn neighbours(&self, rank: u64, mut visit: impl FnMut(u64)) {
        let switches = rank.wrapping_mul(UNSCRAMBLE);
        for switch in 0..SWITCHES {
            visit((switches ^ (1 << switch)).wrapping_mul(SCRAMBLE));
        }
    }
}

#[test]
fn a_task_decodes_little_in_vain_even_if_it_has_children_in_every_pack() {
    let search = Search::space(Scrambled).max_depth(8);
    assert_is_linear(&work_by_layer(search, Scrambled), 2.3, u64::MAX);
}
