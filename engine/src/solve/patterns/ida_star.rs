//! IDA*: a depth-first search that drops every board whose lower bound is more than the moves that
//! are left, and that is repeated with more moves until it finds a solution.
//!
//! The search goes depth-first over *batches* of boards, which are [expanded](super::expand)
//! together. The top of the tree is expanded whole, and the threads share out the subtrees below.

use super::Databases;
use super::expand::{Layer, Scratch, Tree};
use super::moves::MoveCache;
use super::sizes::Sizes;
use crate::Cancel;
use crate::puzzle::{Metric, Path, Puzzle, taxicab};
use crate::solve::problem::{Problem, Wanted};
use crate::table::TableError;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The tree is shared out at the first depth that has enough subtrees for each thread. Their sizes
/// differ widely, so a long search needs more of them to keep all threads busy to its end.
const MIN_ROOTS_PER_THREAD: u64 = 256;
const MAX_ROOTS_PER_THREAD: u64 = 4096;
/// Between those limits, there is a subtree for each so many nodes that have been made so far.
const NODES_PER_ROOT: u64 = 1024;
/// A thread takes this many subtrees at a time.
const ROOTS_PER_TASK: usize = 16;

/// The search for the solutions of one board.
pub(in crate::solve) struct IdaStar<'a> {
    tree: Tree<'a>,
    wanted: Wanted,
    /// The least amount by which the lengths of two solutions can differ.
    length_step: usize,
    nodes: AtomicU64,
}

impl<'a> IdaStar<'a> {
    /// Prepares the search. The problem's puzzle must be that of the databases, which must have
    /// been loaded, or a mirror image of it.
    pub fn new(
        databases: &'a Databases,
        problem: Problem,
        moves: &mut MoveCache,
    ) -> Result<Self, TableError> {
        Ok(Self {
            tree: Tree::new(databases, problem, moves)?,
            wanted: problem.wanted,
            length_step: if has_odd_tours(problem.puzzle) { 1 } else { 2 },
            nodes: AtomicU64::new(0),
        })
    }

    /// A lower bound on the board's distance. If the lengths of all solutions have one parity, then
    /// so has the bound.
    pub fn lower_bound(&self) -> usize {
        self.tree.root.nodes[0].lower_bound()
    }

    /// The next length to try, if there is no solution of this `length`.
    pub fn length_after(&self, length: usize) -> usize {
        length + self.length_step
    }

    /// The number of boards that have been generated so far, including those that were dropped.
    pub fn nodes(&self) -> u64 {
        self.nodes.load(Relaxed)
    }

    /// The least memory in which the solutions of `length` moves can be looked for.
    pub fn least_bytes(&self, length: usize) -> u64 {
        Sizes::least_bytes(&self.tree, length)
    }

    /// The wanted solutions of `length` moves in order, given that there is no shorter one. The
    /// search's buffers take at most `bytes`, if that is [enough](IdaStar::least_bytes).
    ///
    /// The result is `None` if `cancel` cuts the work short. But if only the first solution is
    /// wanted and some have been found by then, the first of those is returned.
    pub fn solutions(&self, length: usize, bytes: u64, cancel: &Cancel) -> Option<Vec<Path>> {
        let sizes = Sizes::within(bytes, &self.tree, length, rayon::current_num_threads());
        let threads = sizes.workers;
        let roots_per_thread = (self.nodes() / NODES_PER_ROOT / threads as u64)
            .clamp(MIN_ROOTS_PER_THREAD, MAX_ROOTS_PER_THREAD);
        let enough_roots = threads * roots_per_thread as usize;
        let top_layers = self.top_of_tree(length, enough_roots, sizes.top_nodes);
        let roots = top_layers[top_layers.len() - 1].nodes.len();
        let subtrees = Subtrees {
            search: self,
            top_layers: &top_layers,
            length,
            batch_nodes: sizes.batch_nodes,
            cancel,
            is_cut_short: AtomicBool::new(false),
            next_root: AtomicUsize::new(0),
            end_of_roots: AtomicUsize::new(roots),
        };
        let mut paths: Vec<Path> = (0..threads.min(roots.div_ceil(ROOTS_PER_TASK)))
            .into_par_iter()
            .flat_map_iter(|_| Worker::new(&subtrees).run())
            .collect();
        let is_answered = self.wanted == Wanted::First && !paths.is_empty();
        if subtrees.is_cut_short.into_inner() && !is_answered {
            return None;
        }
        paths.sort_unstable_by(|a, b| a.moves().cmp(b.moves()));
        if self.wanted == Wanted::First {
            paths.truncate(1);
        }
        Some(paths)
    }

    /// Expands whole layers from the root until one has `enough_nodes`, is empty, or lies at depth
    /// `length`, or until one more might make over `most_nodes` in all. Returns them all.
    fn top_of_tree(&self, length: usize, enough_nodes: usize, most_nodes: usize) -> Vec<Layer> {
        let most_children = self.tree.most_children();
        let mut layers = vec![self.tree.root.clone()];
        let mut nodes_held = 0;
        let mut scratch = Scratch::default();
        for moves_left in (0..length).rev() {
            let layer = &layers[layers.len() - 1];
            nodes_held += layer.nodes.len();
            let next_fits = nodes_held + layer.nodes.len() * most_children <= most_nodes;
            if layer.nodes.is_empty() || layer.nodes.len() >= enough_nodes || !next_fits {
                break;
            }
            let mut next = Layer::default();
            let all = 0..layer.nodes.len();
            let nodes = self
                .tree
                .expand(layer, all, moves_left, &mut next, &mut scratch);
            self.nodes.fetch_add(nodes, Relaxed);
            layers.push(next);
        }
        layers
    }
}

/// Whether the blank may come back to its home after an odd number of moves.
fn has_odd_tours(puzzle: &Puzzle) -> bool {
    if puzzle.metric() == Metric::Multi {
        return true;
    }
    let distances = taxicab::distances_from(puzzle, puzzle.home());
    puzzle.all_cells().any(|cell| {
        let distance = distances[cell.index()];
        let mut slides = puzzle.slides(cell).into_iter();
        distance.is_some() && slides.any(|slide| distances[slide.from.index()] == distance)
    })
}

/// The subtrees that the threads share out, in the search for solutions of one length.
struct Subtrees<'s, 'a> {
    search: &'s IdaStar<'a>,
    /// The top of the tree. The nodes of its last layer are the roots of the subtrees.
    top_layers: &'s [Layer],
    length: usize,
    batch_nodes: usize,
    cancel: &'s Cancel,
    /// Whether a worker has left some work undone because of `cancel`.
    is_cut_short: AtomicBool,
    /// The first root that no thread has taken.
    next_root: AtomicUsize,
    /// The roots from here on need no more work. If only the first solution is wanted, this drops
    /// to each task that finds one, since only earlier tasks can still find an earlier solution.
    end_of_roots: AtomicUsize,
}

/// One thread's depth-first search, which takes a few subtrees in each task.
struct Worker<'s, 'a> {
    subtrees: &'s Subtrees<'s, 'a>,
    roots: &'s Layer,
    /// The first root of the current task.
    first_root: usize,
    /// For each depth below the roots, the children of the current batch above it.
    layers: Vec<Layer>,
    scratch: Scratch<'a>,
    nodes: u64,
    paths: Vec<Path>,
}

impl<'s, 'a> Worker<'s, 'a> {
    fn new(subtrees: &'s Subtrees<'s, 'a>) -> Self {
        let depth_of_roots = subtrees.top_layers.len() - 1;
        Self {
            subtrees,
            roots: &subtrees.top_layers[depth_of_roots],
            first_root: 0,
            layers: vec![Layer::default(); subtrees.length - depth_of_roots],
            scratch: Scratch::default(),
            nodes: 0,
            paths: Vec::new(),
        }
    }

    /// Takes tasks until no work is left, and returns the solutions that it found.
    fn run(mut self) -> Vec<Path> {
        loop {
            self.first_root = self.subtrees.next_root.fetch_add(ROOTS_PER_TASK, Relaxed);
            if self.should_stop() {
                self.subtrees.search.nodes.fetch_add(self.nodes, Relaxed);
                return self.paths;
            }
            let end = self.roots.nodes.len().min(self.first_root + ROOTS_PER_TASK);
            self.search_below(0, self.first_root..end);
        }
    }

    fn should_stop(&self) -> bool {
        self.first_root >= self.subtrees.end_of_roots.load(Relaxed)
            || self.subtrees.is_cut_short.load(Relaxed)
    }

    /// Searches the subtrees of some `nodes` of the layer that lies `depth` below the roots.
    fn search_below(&mut self, depth: usize, nodes: Range<usize>) {
        if depth == self.layers.len() {
            self.record_solutions(nodes);
            return;
        }
        let tree = &self.subtrees.search.tree;
        let moves_left = self.layers.len() - depth - 1;
        let batch_nodes = self.subtrees.batch_nodes;
        for first in nodes.clone().step_by(batch_nodes) {
            if self.should_stop() {
                return;
            }
            if self.subtrees.cancel.is_cancelled() {
                self.subtrees.is_cut_short.store(true, Relaxed);
                return;
            }
            let (above, below) = self.layers.split_at_mut(depth);
            let layer = above.last().unwrap_or(self.roots);
            let batch = first..nodes.end.min(first + batch_nodes);
            let next = &mut below[0];
            self.nodes += tree.expand(layer, batch, moves_left, next, &mut self.scratch);
            let children = next.nodes.len();
            if children > 0 {
                self.search_below(depth + 1, 0..children);
            }
        }
    }

    /// Records the path to each of these nodes of the last layer that is the goal.
    fn record_solutions(&mut self, leaves: Range<usize>) {
        let layer = self.layers.last().unwrap_or(self.roots);
        for leaf in leaves.filter(|&leaf| layer.nodes[leaf].is_goal()) {
            self.paths.push(self.path_to(leaf));
            if self.subtrees.search.wanted == Wanted::First {
                let end_of_roots = &self.subtrees.end_of_roots;
                end_of_roots.fetch_min(self.first_root, Relaxed);
            }
        }
    }

    /// The moves from the root of the whole tree to a node of the last layer.
    fn path_to(&self, leaf: usize) -> Path {
        let mut moves = Vec::new();
        let mut index = leaf;
        let below_root = self.subtrees.top_layers[1..].iter().chain(&self.layers);
        for layer in below_root.rev() {
            let node = &layer.nodes[index];
            moves.push(&self.subtrees.search.tree.moves[usize::from(node.last_move)]);
            index = node.parent as usize;
        }
        let mut path = Path::default();
        for next in moves.into_iter().rev() {
            path.push(&next.slides);
        }
        path
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notation::parse_board;
    use crate::solve::cache::Cache;

    #[test]
    fn the_layers_stay_within_the_memory_of_the_search() {
        const LENGTH: usize = 35;
        const THREADS: usize = 4;
        let (puzzle, board) = parse_board("8 6 7/2 5 4/3 0 1", None).unwrap();
        let databases = Databases::own(&puzzle, &Cache::default()).unwrap();
        let problem = Problem {
            puzzle: &puzzle,
            board: &board,
            goal: &puzzle.goal(),
            wanted: Wanted::All,
        };
        let search = IdaStar::new(&databases, problem, &mut MoveCache::default()).unwrap();
        let reserved = |layers: &[Layer]| layers.iter().map(Layer::reserved_bytes).sum::<usize>();
        for multiple in [1, 3, 16] {
            let bytes = multiple * search.least_bytes(LENGTH);
            let sizes = Sizes::within(bytes, &search.tree, LENGTH, THREADS);
            let top_layers = search.top_of_tree(LENGTH, usize::MAX, sizes.top_nodes);
            let roots = top_layers[top_layers.len() - 1].nodes.len();
            let subtrees = Subtrees {
                search: &search,
                top_layers: &top_layers,
                length: LENGTH,
                batch_nodes: sizes.batch_nodes,
                cancel: &Cancel::new(),
                is_cut_short: AtomicBool::new(false),
                next_root: AtomicUsize::new(0),
                end_of_roots: AtomicUsize::new(roots),
            };
            let mut worker = Worker::new(&subtrees);
            worker.search_below(0, 0..roots);
            assert!(!worker.paths.is_empty());
            let in_all = reserved(&top_layers) + sizes.workers * reserved(&worker.layers);
            assert!(in_all as u64 <= bytes, "{in_all} of {bytes}");
        }
    }
}
