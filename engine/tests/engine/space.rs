//! Searches of spaces that a user of the library defines, both correct and faulty ones.

use puzgraph_engine::{Cancel, Error, Event, Position, Run, Search, Space, Stop, U192};

/// The numbers below `len`, where a move adds one of `steps` modulo `len`. The rank of a number is
/// the number times `spread`, so a large `spread` makes the ranks wide and sparse.
#[derive(Clone, Copy)]
struct Ring<'a> {
    len: u128,
    steps: &'a [u128],
    spread: u128,
    bipartite: bool,
}

/// A correct space: a ring of nine states, with moves in both directions.
const RING: Ring = Ring {
    len: 9,
    steps: &[1, 8],
    spread: 1 << 100,
    bipartite: false,
};

impl Space for Ring<'_> {
    type Rank = u128;

    fn name(&self) -> String {
        format!("ring of {}", self.len)
    }

    fn start(&self) -> u128 {
        0
    }

    fn bound(&self) -> u128 {
        self.len * self.spread
    }

    fn neighbours(&self, rank: u128, mut visit: impl FnMut(u128)) {
        let number = rank / self.spread;
        for step in self.steps {
            let neighbour = (number + step) % self.len;
            visit(neighbour * self.spread);
        }
    }

    fn bipartite(&self) -> bool {
        self.bipartite
    }
}

/// A path whose last state has an extra move to `target`. The path is so long that the checks
/// before a search do not reach that move.
struct LongPath {
    target: u64,
}

const PATH_LEN: u64 = 600;

impl Space for LongPath {
    type Rank = u64;

    fn name(&self) -> String {
        format!("path to {}", self.target)
    }

    fn start(&self) -> u64 {
        0
    }

    fn bound(&self) -> u64 {
        PATH_LEN
    }

    fn neighbours(&self, rank: u64, mut visit: impl FnMut(u64)) {
        visit(rank.saturating_sub(1));
        if rank == PATH_LEN - 1 {
            visit(self.target);
        } else {
            visit(rank + 1);
        }
    }
}

/// A path with a one-way move far from its start, which leaves the total below the bound.
struct Shortcut;

impl Space for Shortcut {
    type Rank = u64;

    fn name(&self) -> String {
        "shortcut".into()
    }

    fn start(&self) -> u64 {
        0
    }

    fn bound(&self) -> u64 {
        PATH_LEN + 1
    }

    fn neighbours(&self, rank: u64, mut visit: impl FnMut(u64)) {
        if rank < PATH_LEN {
            visit(rank.saturating_sub(1));
            visit((rank + 1).min(PATH_LEN - 1));
        }
        if rank == 550 {
            visit(PATH_LEN);
        }
    }
}

#[track_caller]
fn assert_refused(search: Search, cause: &str) {
    match search.threads(1).run() {
        Err(error @ (Error::Unsupported(_) | Error::Refused { .. })) => {
            assert!(error.to_string().contains(cause), "{error}");
        }
        other => panic!("not refused: {other:?}"),
    }
}

fn counts(search: Search) -> Vec<u64> {
    search.run().unwrap().counts
}

#[test]
fn loops_repeats_and_odd_cycles_do_no_harm() {
    let with_loops_and_repeats = Ring {
        steps: &[0, 1, 8, 1],
        ..RING
    };
    assert_eq!(
        counts(Search::space(with_loops_and_repeats)),
        [1, 2, 2, 2, 2]
    );
    let without_moves = Ring { steps: &[], ..RING };
    assert_eq!(counts(Search::space(without_moves)), [1]);
}

#[test]
fn a_finished_run_gives_its_farthest_ranks() {
    let dir = tempfile::tempdir().unwrap();
    let summary = Search::space(RING).dir(dir.path()).run().unwrap();
    let expected = [4, 5].map(|number| Position::Rank(U192::from(number * RING.spread)));
    assert_eq!(summary.farthest_positions(), expected);
    let stored = Run::open(dir.path()).unwrap().summary().unwrap();
    assert_eq!(stored.farthest_positions(), expected);

    let unfinished = Search::space(RING).max_depth(2).run().unwrap();
    assert_eq!(unfinished.farthest_positions(), []);
}

#[test]
fn a_stopped_run_is_read_without_its_space_and_resumed_only_with_it() {
    let temp = tempfile::tempdir().unwrap();
    let dir = temp.path();
    let cancel = Cancel::new();
    let cancel_at_depth_2 = |event: &Event| {
        if matches!(event, Event::Layer { depth, .. } if depth.0 == 2) {
            cancel.cancel();
        }
    };
    let stopped = Search::space(RING)
        .dir(dir)
        .cancel(&cancel)
        .on_event(cancel_at_depth_2)
        .run();
    assert!(matches!(stopped, Err(Error::Stopped(Stop::Cancelled))));

    let run = Run::open(dir).unwrap();
    assert_eq!(run.summary().unwrap().title, "ring of 9");
    let mut states = Vec::new();
    run.read_layer(2, |state| states.push(state)).unwrap();
    let expected = [2, 7].map(|number| Position::Rank(U192::from(number * RING.spread)));
    assert_eq!(states, expected);

    assert_refused(Search::resume(dir), "use the program that began the run");
    let other_ranks = Ring { spread: 2, ..RING };
    assert_refused(Search::space(other_ranks).dir(dir), "another space");
    assert_eq!(counts(Search::space(RING).dir(dir)), [1, 2, 2, 2, 2]);
    // A finished run needs no more moves, so it resumes without its space.
    assert!(Search::resume(dir).run().unwrap().complete);
}

#[test]
fn the_fault_of_a_space_is_named() {
    let one_way = Ring {
        steps: &[1],
        ..RING
    };
    assert_refused(Search::space(one_way), "add its inverse");
    let odd_cycle = Ring {
        bipartite: true,
        ..RING
    };
    assert_refused(Search::space(odd_cycle), "do not call it bipartite");
    let start_at_bound = Ring { len: 0, ..RING };
    assert_refused(Search::space(start_at_bound), "keep ranks below the bound");

    // These faults show only far from the start, during the search itself.
    let past_the_bound = LongPath { target: PATH_LEN };
    assert_refused(Search::space(past_the_bound), "has rank 600");
    let back_to_the_start = LongPath { target: 0 };
    assert_refused(Search::space(back_to_the_start), "counted twice");
    assert_refused(
        Search::space(Shortcut),
        "2 moves lead to depth 551 and 1 lead back",
    );
}
