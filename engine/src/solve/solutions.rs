//! The shortest solutions of one board.

use crate::puzzle::path::{Path, after};
use crate::puzzle::{Board, Puzzle, Slide};
use num_bigint::BigUint;
use std::collections::HashMap;

/// How a board was solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// By walking downhill in a table of distances.
    Table,
    /// By IDA* with pattern databases.
    Patterns,
    /// By a search of bounded size, which needs no file.
    Search,
}

/// Shortest solutions of a board: the first one or all, as they were asked for.
///
/// Solutions are ordered by the cells that the blank visits, so the first is the same by every [`Method`].
#[derive(Clone, Debug)]
pub struct Solutions {
    ways: Ways,
    method: Method,
    counts: Option<Vec<u64>>,
}

impl Solutions {
    pub(super) fn new(ways: Ways, method: Method, counts: Option<Vec<u64>>) -> Self {
        Self {
            ways,
            method,
            counts,
        }
    }

    /// The number of moves in each solution.
    pub fn distance(&self) -> usize {
        std::iter::successors(Some(0), |&node| self.ways.0[node].first().map(|way| way.to)).count()
            - 1
    }

    /// The first solution.
    pub fn first(&self) -> Path {
        self.iter().next().unwrap_or_default()
    }

    /// The number of solutions held, found without listing them.
    pub fn count(&self) -> BigUint {
        let mut counts = vec![BigUint::from(1u8); self.ways.0.len()];
        for (node, ways) in self
            .ways
            .0
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, ways)| !ways.is_empty())
        {
            counts[node] = ways.iter().map(|way| &counts[way.to]).sum();
        }
        counts.swap_remove(0)
    }

    /// The solutions held, in order.
    pub fn iter(&self) -> impl Iterator<Item = Path> {
        // The ways still open at each step of the current solution; the first of each is the one taken.
        let mut open: Option<Vec<&[Way]>> = Some(Vec::new());
        std::iter::from_fn(move || {
            let mut steps = open.take()?;
            while let ways @ [_, ..] = &self.ways.0[steps.last().map_or(0, |ways| ways[0].to)][..] {
                steps.push(ways);
            }
            let mut path = Path::default();
            steps.iter().for_each(|ways| path.push(&ways[0].slides));
            if let Some(fork) = steps.iter().rposition(|ways| ways.len() > 1) {
                steps.truncate(fork + 1);
                steps[fork] = &steps[fork][1..];
                open = Some(steps);
            }
            Some(path)
        })
    }

    /// How the solutions were found.
    pub fn method(&self) -> Method {
        self.method
    }

    /// How many solvable boards lie farther from the goal, and how many there are in all. Only a table knows.
    pub fn harder(&self) -> Option<(u64, u64)> {
        let counts = self.counts.as_ref()?;
        Some((
            counts.iter().skip(self.distance() + 1).sum(),
            counts.iter().sum(),
        ))
    }
}

#[derive(Clone, Debug)]
struct Way {
    slides: Vec<Slide>,
    to: usize,
}

/// The moves that lead nearer to the goal from each board on a solution. The start is 0, and every move leads to a
/// higher number.
#[derive(Clone, Debug)]
pub(super) struct Ways(Vec<Vec<Way>>);

impl Ways {
    /// Joins paths of one length, which are in order.
    pub fn of_paths(paths: impl IntoIterator<Item = Path>) -> Self {
        let mut nodes: Vec<Vec<Way>> = vec![Vec::new()];
        for path in paths {
            let mut node = 0;
            for slides in path.moves() {
                if nodes[node].last().is_none_or(|way| way.slides != slides) {
                    let to = nodes.len();
                    nodes[node].push(Way {
                        slides: slides.to_vec(),
                        to,
                    });
                    nodes.push(Vec::new());
                }
                node = nodes[node].last().map_or(node, |way| way.to);
            }
        }
        Self(nodes)
    }

    /// Walks from `start` to `goal` by the moves that `is_nearer(board, moves made)` accepts: all, or only the first.
    ///
    /// Returns `None` if the walk gets stuck, or is not over after `limit` moves.
    pub fn downhill<E>(
        puzzle: &Puzzle,
        (start, goal): (&Board, &Board),
        (all, limit): (bool, usize),
        mut is_nearer: impl FnMut(&Board, usize) -> Result<bool, E>,
    ) -> Result<Option<Self>, E> {
        let mut nodes: Vec<Vec<Way>> = vec![Vec::new()];
        let mut layer = HashMap::from([(start.clone(), 0)]);
        for made in 1..=limit {
            if layer.contains_key(goal) {
                break;
            }
            let mut next = HashMap::new();
            for (board, node) in layer {
                for slides in puzzle.moves(board.blank()) {
                    let child = after(puzzle, &board, &slides);
                    if (all || nodes[node].is_empty()) && is_nearer(&child, made)? {
                        let to = *next.entry(child).or_insert_with(|| {
                            nodes.push(Vec::new());
                            nodes.len() - 1
                        });
                        nodes[node].push(Way { slides, to });
                    }
                }
                if nodes[node].is_empty() {
                    return Ok(None);
                }
            }
            layer = next;
        }
        Ok((layer.len() == 1 && layer.contains_key(goal)).then_some(Self(nodes)))
    }
}
