//! A library user's own spaces.

use puzgraph_engine::{Cancel, Error, Event, Position, Run, Search, Space, Stop, U192};

/// The numbers below `len` in a ring, with moves that add one of `steps`. A rank is a number times `spread`.
#[derive(Clone, Copy)]
struct Ring<'a> {
    len: u128,
    steps: &'a [u128],
    spread: u128,
    bipartite: bool,
}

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

    fn neighbours(&self, rank: u128, visit: impl FnMut(u128)) {
        self.steps
            .iter()
            .map(|step| (rank / self.spread + step) % self.len * self.spread)
            .for_each(visit);
    }

    fn bipartite(&self) -> bool {
        self.bipartite
    }
}

/// A path of 600 ranks from 0, whose last leads back, and also to the given rank.
struct PathTo(u64);

impl Space for PathTo {
    type Rank = u64;

    fn name(&self) -> String {
        format!("path to {}", self.0)
    }

    fn start(&self) -> u64 {
        0
    }

    fn bound(&self) -> u64 {
        600
    }

    fn neighbours(&self, rank: u64, visit: impl FnMut(u64)) {
        [
            rank.saturating_sub(1),
            if rank == 599 { self.0 } else { rank + 1 },
        ]
        .into_iter()
        .for_each(visit);
    }
}

fn refusal(search: Search) -> String {
    match search.threads(1).run() {
        Err(error @ (Error::Unsupported(_) | Error::Refused { .. })) => error.to_string(),
        other => panic!("not refused: {other:?}"),
    }
}

#[test]
fn loops_repeats_and_odd_cycles_do_no_harm() {
    assert_eq!(
        Search::space(Ring {
            steps: &[0, 1, 8, 1],
            ..RING
        })
        .run()
        .unwrap()
        .counts,
        [1, 2, 2, 2, 2]
    );
    assert_eq!(
        Search::space(Ring { steps: &[], ..RING })
            .run()
            .unwrap()
            .counts,
        [1]
    );
}

#[test]
fn a_stopped_run_is_read_without_its_space_and_resumed_only_with_it() {
    let (dir, cancel) = (tempfile::tempdir().unwrap(), Cancel::new());
    let stop = |event: &Event| {
        if matches!(event, Event::Layer { depth, .. } if depth.0 == 2) {
            cancel.cancel();
        }
    };
    let stopped = Search::space(RING)
        .dir(dir.path())
        .cancel(&cancel)
        .on_event(stop)
        .run();
    assert!(matches!(stopped, Err(Error::Stopped(Stop::Cancelled))));

    let (run, mut states) = (Run::open(dir.path()).unwrap(), Vec::new());
    assert_eq!(run.summary().unwrap().title, "ring of 9");
    run.read_layer(2, |state| states.push(state)).unwrap();
    assert_eq!(
        states,
        [2, 7].map(|number| Position::Rank(U192::from(number * RING.spread)))
    );

    assert!(refusal(Search::resume(dir.path())).contains("use the program that began the run"));
    assert!(
        refusal(Search::space(Ring { spread: 2, ..RING }).dir(dir.path()))
            .contains("another space")
    );
    assert_eq!(
        Search::space(RING).dir(dir.path()).run().unwrap().counts,
        [1, 2, 2, 2, 2]
    );
    assert!(Search::resume(dir.path()).run().unwrap().complete);
}

#[test]
fn a_broken_promise_is_named() {
    assert!(
        refusal(Search::space(Ring {
            steps: &[1],
            ..RING
        }))
        .contains("add its inverse")
    );
    assert!(
        refusal(Search::space(Ring {
            bipartite: true,
            ..RING
        }))
        .contains("do not call it bipartite")
    );
    assert!(refusal(Search::space(Ring { len: 0, ..RING })).contains("keep ranks below the bound"));
    // These two show only far from the start.
    assert!(refusal(Search::space(PathTo(600))).contains("has rank 600"));
    assert!(refusal(Search::space(PathTo(0))).contains("counted twice"));
}
