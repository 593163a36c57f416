//! IDA* with the pattern databases: a depth-first search that drops every board whose lower bound
//! is more than the moves that are left.
//!
//! The lower bound is the taxicab sum plus twice the excesses of both patterns. Where a reflection
//! fixes the blank's home, the board's mirror image is just as far from the goal, so it is looked
//! up too and the larger bound counts. For example, a board with a taxicab sum of 30, excesses of 1
//! and 2, and mirrored excesses of 4 and 0 needs at least 30 + 2 * 4 = 38 moves.
//!
//! Nearly every look-up misses the processor's caches. So the search goes depth-first over
//! *batches* of boards, and reads the values for a whole batch in one tight loop, where the
//! processor can wait for many misses at once.

use super::pattern::{Placement, value_at};
use super::{MAX_CELLS, PatternDatabases};
use crate::Cancel;
use crate::puzzle::cell_map::CellMap;
use crate::puzzle::path::Path;
use crate::puzzle::{Board, Cell, Grid, Puzzle, taxicab};
use crate::solve::problem::Wanted;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The number of nodes that are expanded at once.
const BATCH_NODES: usize = 128;
/// The tree is shared among the threads at the first depth that has this many nodes for each.
const NODES_PER_THREAD: usize = 256;
/// A thread takes the subtrees of this many nodes of that depth at a time.
const ROOTS_PER_TASK: usize = 16;

const VIEWS: usize = 2;
const PATTERNS: usize = 2;

/// A board in the search tree. A tile is named by its cell in the goal.
#[derive(Clone, Copy, Default)]
struct Node {
    /// The tile on each cell, in four bits a cell. The bits of the blank's cell are 0.
    tiles: u64,
    /// Where each pattern's tiles are, by view and then by pattern.
    placements: [[Placement; PATTERNS]; VIEWS],
    /// The databases' values for those placements.
    excesses: [[u8; PATTERNS]; VIEWS],
    taxicab_sum: u8,
    blank: u8,
    /// The blank's cell in the parent. The root has its own blank here, which excludes no move.
    previous_blank: u8,
    /// The parent's index in the layer above.
    parent: u32,
}

impl Node {
    #[inline]
    fn lower_bound(&self) -> usize {
        let [first_view, second_view] = self.excesses;
        let excess = (first_view[0] + first_view[1]).max(second_view[0] + second_view[1]);
        usize::from(self.taxicab_sum + 2 * excess)
    }
}

/// One way to lay the board's tray on the tray of the databases.
#[derive(Clone, Copy, Default)]
struct View {
    /// The cell of the databases' tray that each cell lands on.
    image: [u8; MAX_CELLS],
    /// The pattern, 0 or 1, that each tile then belongs to.
    pattern_of: [u8; MAX_CELLS],
}

impl View {
    fn new(map: &CellMap, databases: &PatternDatabases) -> Self {
        let mut view = Self::default();
        for cell in 0..databases.puzzle.cells() {
            let image = map.cell(Cell(cell as u32)).0 as u8;
            view.image[cell] = image;
            view.pattern_of[cell] = u8::from(databases.patterns[1].tiles.contains(&image));
        }
        view
    }

    /// The placements of both patterns on a board, given the home of the tile on each cell.
    fn placements(&self, databases: &PatternDatabases, homes: &[Cell]) -> [Placement; PATTERNS] {
        // Both the tiles and the cells are named as on the databases' tray.
        let mut cell_of_tile = [0; MAX_CELLS];
        for (cell, home) in homes.iter().enumerate() {
            cell_of_tile[usize::from(self.image[home.index()])] = self.image[cell];
        }
        databases.patterns.each_ref().map(|pattern| {
            let cells: Vec<u8> = pattern
                .tiles
                .iter()
                .map(|&tile| cell_of_tile[usize::from(tile)])
                .collect();
            pattern.placement(&cells)
        })
    }
}

/// A pending or finished read from a database: a number, and the pattern that it is for.
///
/// The number is the index of a value until the read, and the value itself afterwards. It shares
/// one machine word with the pattern, to keep the loop of reads as short as possible.
#[derive(Clone, Copy, Default)]
struct Lookup(usize);

impl Lookup {
    #[inline]
    fn new(number: usize, pattern: usize) -> Self {
        Self(number * PATTERNS + pattern)
    }

    #[inline]
    fn number(self) -> usize {
        self.0 / PATTERNS
    }

    #[inline]
    fn pattern(self) -> usize {
        self.0 % PATTERNS
    }
}

/// The search for the solutions of one board.
pub(in crate::solve) struct IdaStar<'a> {
    databases: &'a PatternDatabases,
    /// The bytes of both databases.
    values: &'a [u8],
    /// The index in `values` of each pattern's first value.
    first_index: [usize; PATTERNS],
    /// If there is only one way to lay the tray, both views are the same.
    views: [View; VIEWS],
    /// The cells beside each cell, in increasing order, so that solutions are found in order.
    neighbours: Vec<Vec<u8>>,
    cell_distances: [[u8; MAX_CELLS]; MAX_CELLS],
    root: Node,
}

impl<'a> IdaStar<'a> {
    /// Prepares the search. `puzzle` must have its home on the blank of `goal`, and be the
    /// databases' puzzle or a mirror image of it.
    pub fn new(
        databases: &'a PatternDatabases,
        puzzle: &Puzzle,
        board: &Board,
        goal: &Board,
    ) -> Self {
        let grid = puzzle.grid().expect("only trays have patterns");
        let maps = CellMap::all(puzzle, &databases.puzzle);
        let mut neighbours = Vec::new();
        for cell in 0..grid.cells() as u32 {
            let slides = puzzle.slides(Cell(cell));
            neighbours.push(slides.iter().map(|slide| slide.from.0 as u8).collect());
        }
        let mut search = Self {
            databases,
            values: databases.file.unchecked_payload(),
            first_index: [0, 2 * databases.patterns[0].database_bytes()],
            views: [
                View::new(&maps[0], databases),
                View::new(&maps[maps.len() - 1], databases),
            ],
            neighbours,
            cell_distances: cell_distances(grid),
            root: Node::default(),
        };
        search.root = search.root_node(board, goal);
        search
    }

    fn root_node(&self, board: &Board, goal: &Board) -> Node {
        let homes = taxicab::goal_cells(board, goal);
        let blank = board.blank().0 as u8;
        let mut root = Node {
            blank,
            previous_blank: blank,
            ..Node::default()
        };
        for (cell, home) in homes.iter().enumerate() {
            if cell != usize::from(blank) {
                root.tiles |= u64::from(home.0) << (4 * cell);
                root.taxicab_sum += self.cell_distances[cell][home.index()];
            }
        }
        for view in 0..VIEWS {
            root.placements[view] = self.views[view].placements(self.databases, &homes);
            for pattern in 0..PATTERNS {
                let index = self.index(pattern, root.placements[view][pattern]);
                root.excesses[view][pattern] = value_at(self.values, index);
            }
        }
        root
    }

    /// A lower bound on the board's distance, which has the same parity as the distance.
    pub fn lower_bound(&self) -> usize {
        self.root.lower_bound()
    }

    /// The wanted solutions of `length` moves in order, given that there is no shorter one. The
    /// result is `None` if the work is cancelled.
    pub fn solutions(&self, length: usize, wanted: Wanted, cancel: &Cancel) -> Option<Vec<Path>> {
        let threads = rayon::current_num_threads();
        let (top_layers, roots) = self.top_of_tree(length, threads * NODES_PER_THREAD);
        let subtrees = Subtrees {
            search: self,
            top_layers: &top_layers,
            roots: &roots,
            length,
            wanted,
            cancel,
            next_root: AtomicUsize::new(0),
            end_of_roots: AtomicUsize::new(roots.len()),
        };
        let mut paths: Vec<Path> = (0..threads.min(roots.len()))
            .into_par_iter()
            .flat_map_iter(|_| Worker::new(&subtrees).run())
            .collect();
        if cancel.is_cancelled() {
            return None;
        }
        paths.sort_unstable();
        if wanted == Wanted::First {
            paths.truncate(1);
        }
        Some(paths)
    }

    /// Expands whole layers from the root until one has `enough_nodes`, is empty, or lies at depth
    /// `length`. Returns the layers above that one, and that layer itself.
    fn top_of_tree(&self, length: usize, enough_nodes: usize) -> (Vec<Vec<Node>>, Vec<Node>) {
        let mut layers_above = Vec::new();
        let mut layer = vec![self.root];
        let mut lookups = Vec::new();
        while layers_above.len() < length && !layer.is_empty() && layer.len() < enough_nodes {
            let moves_left = length - layers_above.len() - 1;
            let mut children = Vec::new();
            self.expand(&layer, 0, moves_left, &mut children, &mut lookups);
            layers_above.push(layer);
            layer = children;
        }
        (layers_above, layer)
    }

    /// Fills `children` with those children of `batch` that may be within `moves_left` moves of
    /// the goal. The batch starts at index `first_parent` of its layer. `lookups` is a buffer.
    fn expand(
        &self,
        batch: &[Node],
        first_parent: usize,
        moves_left: usize,
        children: &mut Vec<Node>,
        lookups: &mut Vec<[Lookup; VIEWS]>,
    ) {
        children.clear();
        lookups.clear();
        for (node, parent) in batch.iter().zip(first_parent as u32..) {
            for &from in &self.neighbours[usize::from(node.blank)] {
                if from != node.previous_blank {
                    lookups.push(self.push_child(node, parent, from, children));
                }
            }
        }

        // No read here depends on another, so their cache misses overlap.
        for lookup in lookups.as_flattened_mut() {
            let excess = value_at(self.values, lookup.number());
            *lookup = Lookup::new(excess.into(), lookup.pattern());
        }

        // Every child is copied and only the count depends on its bound, because a branch here
        // would be hard for the processor to predict.
        let mut kept = 0;
        for (index, child_lookups) in lookups.iter().enumerate() {
            let mut child = children[index];
            for (excesses, lookup) in child.excesses.iter_mut().zip(child_lookups) {
                excesses[lookup.pattern()] = lookup.number() as u8;
            }
            children[kept] = child;
            kept += usize::from(child.lower_bound() <= moves_left);
        }
        children.truncate(kept);
    }

    /// Adds the child of `node` in which the tile on `from_cell` has slid into the blank.
    ///
    /// In each view the slide changes the placement of one pattern. The child keeps its parent's
    /// excesses for now, and the result says which values must be read to bring them up to date.
    #[inline(always)]
    fn push_child(
        &self,
        node: &Node,
        parent: u32,
        from_cell: u8,
        children: &mut Vec<Node>,
    ) -> [Lookup; VIEWS] {
        // The remainders here change nothing, but let the compiler drop its checks of the indices.
        let from = usize::from(from_cell) % MAX_CELLS;
        let to = usize::from(node.blank) % MAX_CELLS;
        let tile_bits = (node.tiles >> (4 * from)) & 0xf;
        let tile = tile_bits as usize;
        children.push(Node {
            tiles: node.tiles ^ (tile_bits << (4 * from)) ^ (tile_bits << (4 * to)),
            taxicab_sum: node.taxicab_sum + self.cell_distances[to][tile]
                - self.cell_distances[from][tile],
            blank: from_cell,
            previous_blank: node.blank,
            parent,
            ..*node
        });

        let child = children.last_mut().expect("a child has just been added");
        let mut lookups = [Lookup::default(); VIEWS];
        for (number, view) in self.views.iter().enumerate() {
            let pattern = usize::from(view.pattern_of[tile]) % PATTERNS;
            let placement = self.databases.patterns[pattern].after_slide(
                node.placements[number][pattern],
                view.image[from],
                view.image[to],
            );
            child.placements[number][pattern] = placement;
            lookups[number] = Lookup::new(self.index(pattern, placement), pattern);
        }
        lookups
    }

    /// The index in `values` of the excess of a placement.
    #[inline]
    fn index(&self, pattern: usize, placement: Placement) -> usize {
        self.first_index[pattern] + self.databases.patterns[pattern].index(placement)
    }
}

fn cell_distances(grid: Grid) -> [[u8; MAX_CELLS]; MAX_CELLS] {
    let mut distances = [[0; MAX_CELLS]; MAX_CELLS];
    for from in (0..grid.cells() as u32).map(Cell) {
        for to in (0..grid.cells() as u32).map(Cell) {
            distances[from.index()][to.index()] = taxicab::between(grid, from, to) as u8;
        }
    }
    distances
}

/// The subtrees that the threads share out, in the search for solutions of one length.
struct Subtrees<'a> {
    search: &'a IdaStar<'a>,
    /// The layers of the tree above the subtrees.
    top_layers: &'a [Vec<Node>],
    /// The roots of the subtrees, in the order of the paths to them.
    roots: &'a [Node],
    length: usize,
    wanted: Wanted,
    cancel: &'a Cancel,
    /// The first root that no thread has taken.
    next_root: AtomicUsize,
    /// The roots from here on need no more work. If only the first solution is wanted, this drops
    /// to each task that finds one, since only earlier tasks can still find an earlier solution.
    end_of_roots: AtomicUsize,
}

/// One thread's depth-first search, which takes a few subtrees in each task.
struct Worker<'a> {
    subtrees: &'a Subtrees<'a>,
    /// The first root of the current task.
    first_root: usize,
    /// The task's roots, and then for each depth the children of the current batch above it.
    layers: Vec<Vec<Node>>,
    lookups: Vec<[Lookup; VIEWS]>,
    paths: Vec<Path>,
}

impl<'a> Worker<'a> {
    fn new(subtrees: &'a Subtrees<'a>) -> Self {
        Self {
            subtrees,
            first_root: 0,
            layers: vec![Vec::new(); subtrees.length + 1 - subtrees.top_layers.len()],
            lookups: Vec::new(),
            paths: Vec::new(),
        }
    }

    /// Takes tasks until no work is left, and returns the solutions that it found.
    fn run(mut self) -> Vec<Path> {
        let roots = self.subtrees.roots;
        loop {
            self.first_root = self.subtrees.next_root.fetch_add(ROOTS_PER_TASK, Relaxed);
            if self.should_stop() {
                return self.paths;
            }
            let end = roots.len().min(self.first_root + ROOTS_PER_TASK);
            self.layers[0] = roots[self.first_root..end].to_vec();
            self.search_below(0);
        }
    }

    fn should_stop(&self) -> bool {
        self.first_root >= self.subtrees.end_of_roots.load(Relaxed)
            || self.subtrees.cancel.is_cancelled()
    }

    /// Searches the subtrees of all nodes in `layers[depth]`.
    fn search_below(&mut self, depth: usize) {
        let last_depth = self.layers.len() - 1;
        if depth == last_depth {
            // With no move left, only a node whose lower bound is 0 is kept, and that is the goal.
            self.record_solutions();
            return;
        }
        let search = self.subtrees.search;
        let moves_left = last_depth - depth - 1;
        let nodes = self.layers[depth].len();
        for first in (0..nodes).step_by(BATCH_NODES) {
            if self.should_stop() {
                return;
            }
            let (above, below) = self.layers.split_at_mut(depth + 1);
            let batch = &above[depth][first..nodes.min(first + BATCH_NODES)];
            let children = &mut below[0];
            search.expand(batch, first, moves_left, children, &mut self.lookups);
            if !children.is_empty() {
                self.search_below(depth + 1);
            }
        }
    }

    /// Records the path to each node of the last layer.
    fn record_solutions(&mut self) {
        let leaves = self.layers[self.layers.len() - 1].len();
        for leaf in 0..leaves {
            self.paths.push(self.path_to(leaf));
        }
        if self.subtrees.wanted == Wanted::First {
            let end_of_roots = &self.subtrees.end_of_roots;
            end_of_roots.fetch_min(self.first_root, Relaxed);
        }
    }

    /// The slides from the root of the whole tree to a node of the last layer.
    fn path_to(&self, leaf: usize) -> Path {
        let mut blanks = Vec::new();
        let mut index = leaf;
        for layer in self.subtrees.top_layers.iter().chain(&self.layers).rev() {
            blanks.push(Cell(layer[index].blank.into()));
            index = layer[index].parent as usize;
        }
        // The last cell is where the blank starts, which is not a slide.
        blanks.pop();
        Path::through(blanks.into_iter().rev())
    }
}
