//! IDA* with the pattern databases, looked up for a board and for its mirror image.
//!
//! Nearly every look-up misses the processor's caches. So the search goes depth-first over *batches* of boards, and
//! reads all of a batch's entries in one tight loop, where the misses overlap.

use super::order::Jump;
use super::{MAX_CELLS, Patterns, Placement};
use crate::Cancel;
use crate::puzzle::frame::Frame;
use crate::puzzle::path::Path;
use crate::puzzle::taxicab;
use crate::puzzle::{Board, Cell, Puzzle};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The boards expanded at once.
const BATCH: usize = 128;
/// The tree is shared among threads at the first depth with this many boards for each thread.
const BOARDS_A_THREAD: usize = 256;
/// The boards whose subtrees make one task.
const TASK: usize = 16;

/// A board in the search tree. Tiles are named by their cells in the goal.
#[derive(Clone, Copy, Default)]
struct Node {
    /// Four bits a cell; the blank's are 0.
    tiles: u64,
    /// By view and pattern.
    placements: [[Placement; 2]; 2],
    /// The entries of those placements.
    excess: [[u8; 2]; 2],
    taxicab: u8,
    blank: u8,
    came_from: u8,
    /// The position of the parent in the layer above.
    parent: u32,
}

impl Node {
    /// A lower bound on the distance.
    fn estimate(&self) -> usize {
        let [[a, b], [c, d]] = self.excess;
        usize::from(self.taxicab + 2 * (a + b).max(c + d))
    }
}

/// One way to lay the tray on that of the databases.
#[derive(Clone, Copy, Default)]
struct View {
    cell: [u8; MAX_CELLS],
    /// The pattern of each tile.
    pattern: [u8; MAX_CELLS],
}

/// The search for one board's solutions.
pub(in crate::solve) struct Hunt<'a> {
    databases: &'a Patterns,
    entries: &'a [u8],
    /// The number of each pattern's first entry.
    first_entry: [usize; 2],
    /// Without a second way to lay the tray, the first stands twice.
    views: [View; 2],
    beside: Vec<Vec<u8>>,
    steps: [[u8; MAX_CELLS]; MAX_CELLS],
    root: Node,
}

impl<'a> Hunt<'a> {
    /// `puzzle` has the blank's home of `goal`, and is a mirror image of the databases' puzzle.
    pub fn new(databases: &'a Patterns, puzzle: &Puzzle, board: &Board, goal: &Board) -> Self {
        let grid = puzzle.grid().expect("only trays have patterns");
        let cells = || (0..grid.cells() as u32).map(Cell);
        let frames = Frame::all(puzzle, &databases.puzzle);
        let homes = taxicab::homes(board, goal);
        let blank = board.blank().0 as u8;
        let mut root = Node {
            blank,
            came_from: blank,
            ..Node::default()
        };
        let mut steps = [[0; MAX_CELLS]; MAX_CELLS];
        for (a, b) in cells().flat_map(|a| cells().map(move |b| (a, b))) {
            steps[a.index()][b.index()] = taxicab::between(grid, a, b) as u8;
        }
        for (cell, home) in homes
            .iter()
            .enumerate()
            .filter(|&(cell, _)| cell != usize::from(blank))
        {
            root.tiles |= u64::from(home.0) << (4 * cell);
            root.taxicab += steps[cell][home.index()];
        }
        let mut views = [View::default(); 2];
        for (number, frame) in [&frames[0], &frames[frames.len() - 1]]
            .into_iter()
            .enumerate()
        {
            let mut lies_on = [0; MAX_CELLS];
            for (cell, &home) in cells().zip(&homes) {
                let image = frame.cell(cell).0 as u8;
                views[number].cell[cell.index()] = image;
                views[number].pattern[cell.index()] =
                    databases.patterns[1].tiles.contains(&image).into();
                lies_on[frame.cell(home).index()] = image;
            }
            root.placements[number] = databases.patterns.each_ref().map(|pattern| {
                pattern.place(
                    &pattern
                        .tiles
                        .iter()
                        .map(|&tile| lies_on[usize::from(tile)])
                        .collect::<Vec<_>>(),
                )
            });
        }
        let beside = cells()
            .map(|cell| {
                puzzle
                    .slides(cell)
                    .iter()
                    .map(|slide| slide.from.0 as u8)
                    .collect()
            })
            .collect();
        let first_entry = [0, 2 * databases.patterns[0].bytes()];
        let mut hunt = Self {
            databases,
            entries: databases.file.unchecked(),
            first_entry,
            views,
            beside,
            steps,
            root,
        };
        hunt.root.excess = root
            .placements
            .map(|both| [0, 1].map(|which| hunt.read(hunt.entry(which, both[which]))));
        hunt
    }

    /// A lower bound on the distance, of the same parity.
    pub fn estimate(&self) -> usize {
        self.root.estimate()
    }

    /// The first or all solutions of `bound` moves, where there is no shorter one. `None` if the work is cancelled.
    pub fn solutions(&self, bound: usize, all: bool, cancel: &Cancel) -> Option<Vec<Path>> {
        let threads = rayon::current_num_threads();
        let (mut top, mut wanted) = (vec![vec![self.root]], Vec::new());
        while top.len() <= bound
            && (1..threads * BOARDS_A_THREAD).contains(&top[top.len() - 1].len())
        {
            let mut children = Vec::new();
            self.expand(
                &top[top.len() - 1],
                0,
                bound - top.len(),
                &mut children,
                &mut wanted,
            );
            top.push(children);
        }
        let (rim, above) = top.split_last()?;

        // Tasks are taken in order, so once one has a solution only those before it still matter.
        let (next, end) = (AtomicUsize::new(0), AtomicUsize::new(rim.len()));
        let work = |_| {
            let mut layers = vec![Vec::new(); bound + 1 - above.len()];
            let (mut paths, mut wanted) = (Vec::new(), Vec::new());
            loop {
                let start = next.fetch_add(TASK, Relaxed);
                let stop = || start >= end.load(Relaxed) || cancel.is_cancelled();
                if stop() {
                    return paths;
                }
                layers[0] = rim[start..rim.len().min(start + TASK)].to_vec();
                self.descend(&mut layers, 0, &mut wanted, &stop, &mut |layers| {
                    paths.extend(
                        (0..layers[layers.len() - 1].len()).map(|leaf| trace(above, layers, leaf)),
                    );
                    if !all {
                        end.fetch_min(start, Relaxed);
                    }
                });
            }
        };
        let mut paths: Vec<Path> = (0..threads.min(rim.len()))
            .into_par_iter()
            .flat_map_iter(work)
            .collect();
        paths.sort_unstable();
        paths.truncate(if all { usize::MAX } else { 1 });
        (!cancel.is_cancelled()).then_some(paths)
    }

    /// Searches below `layers[depth]`. The last layer has no move left, so whatever reaches it is the goal.
    fn descend(
        &self,
        layers: &mut [Vec<Node>],
        depth: usize,
        wanted: &mut Vec<[usize; 2]>,
        stop: &dyn Fn() -> bool,
        found: &mut dyn FnMut(&[Vec<Node>]),
    ) {
        let Some(moves_left) = layers.len().checked_sub(depth + 2) else {
            return found(layers);
        };
        for first in (0..layers[depth].len())
            .step_by(BATCH)
            .take_while(|_| !stop())
        {
            let (above, below) = layers.split_at_mut(depth + 1);
            let batch = &above[depth][first..above[depth].len().min(first + BATCH)];
            self.expand(batch, first, moves_left, &mut below[0], wanted);
            if !below[0].is_empty() {
                self.descend(layers, depth + 1, wanted, stop, found);
            }
        }
    }

    /// Fills `children` with those children of `batch` that may be within `moves_left` of the goal.
    fn expand(
        &self,
        batch: &[Node],
        first: usize,
        moves_left: usize,
        children: &mut Vec<Node>,
        wanted: &mut Vec<[usize; 2]>,
    ) {
        children.clear();
        wanted.clear();
        for (node, parent) in batch.iter().zip(first as u32..) {
            let to = usize::from(node.blank) % MAX_CELLS;
            for &from_cell in self.beside[to]
                .iter()
                .filter(|&&from| from != node.came_from)
            {
                let from = usize::from(from_cell) % MAX_CELLS;
                let tile = (node.tiles >> (4 * from) & 15) as usize;
                children.push(Node {
                    tiles: node.tiles ^ (tile as u64) << (4 * from) ^ (tile as u64) << (4 * to),
                    taxicab: node.taxicab + self.steps[to][tile] - self.steps[from][tile],
                    blank: from_cell,
                    came_from: node.blank,
                    parent,
                    ..*node
                });
                let last = children.len() - 1;
                wanted.push(std::array::from_fn(|number| {
                    let view = &self.views[number];
                    let which = usize::from(view.pattern[tile] & 1);
                    let Placement { set, word, bit } = node.placements[number][which];
                    let jump = Jump::of_slide(set, view.cell[from], view.cell[to]);
                    let (word, bit) = self.databases.patterns[which]
                        .orders
                        .step((word, bit), jump);
                    let placement = Placement {
                        set: set ^ 1 << view.cell[from] ^ 1 << view.cell[to],
                        word,
                        bit,
                    };
                    children[last].placements[number][which] = placement;
                    2 * self.entry(which, placement) + which
                }));
            }
        }
        for entry in wanted.as_flattened_mut() {
            *entry = 2 * usize::from(self.read(*entry / 2)) + *entry % 2;
        }
        let mut kept = 0;
        for (number, read) in wanted.iter().enumerate() {
            let mut child = children[number];
            for (excess, value) in child.excess.iter_mut().zip(read) {
                excess[value % 2] = (value / 2) as u8;
            }
            children[kept] = child;
            kept += usize::from(child.estimate() <= moves_left);
        }
        children.truncate(kept);
    }

    #[inline]
    fn entry(&self, which: usize, placement: Placement) -> usize {
        self.first_entry[which] + self.databases.patterns[which].entry(placement)
    }

    #[inline]
    fn read(&self, entry: usize) -> u8 {
        self.entries[entry / 2] >> (entry % 2 * 4) & 15
    }
}

/// The slides from the root to a node of the last layer.
fn trace(above: &[Vec<Node>], layers: &[Vec<Node>], mut at: usize) -> Path {
    let mut cells = Vec::new();
    for layer in above.iter().chain(layers).rev() {
        cells.push(Cell(layer[at].blank.into()));
        at = layer[at].parent as usize;
    }
    Path::through(cells.into_iter().rev().skip(1))
}
