//! Makes the children of a batch of boards, and keeps those whose lower bound is small enough.
//!
//! Nearly every look-up in a database misses the processor's caches. So the values for a whole
//! batch are read in one tight loop, where the processor can wait for many misses at once. The views
//! take turns, so that a child which one view has ruled out is not looked up in the others. Only
//! the children that pass all views are written out as boards.

use super::estimate::{Estimate, Location, MAX_VIEWS, NONE, Placement};
use super::moves::{Move, MoveCache};
use super::{Databases, MAX_CELLS};
use crate::puzzle::taxicab::goal_cells;
use crate::solve::problem::Problem;
use crate::table::TableError;
use std::ops::Range;
use std::sync::Arc;

/// A board in the search tree. Its alignment lets it be copied in whole vector registers.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct Node {
    /// For each cell, the cell that its tile has in the goal.
    tiles: [u8; MAX_CELLS],
    /// The total of each view.
    totals: [u16; MAX_VIEWS],
    /// The index of the move that has led here.
    pub last_move: u16,
    /// The parent's index in the layer above.
    pub parent: u32,
}

impl Node {
    pub fn lower_bound(&self) -> usize {
        self.totals.into_iter().max().unwrap_or(0).into()
    }

    pub fn is_goal(&self) -> bool {
        self.tiles.is_sorted()
    }
}

/// Some nodes at one depth of the tree, in the order of the paths to them.
#[derive(Clone, Default)]
pub(super) struct Layer {
    pub nodes: Vec<Node>,
    /// For each node in turn, its placement for each term.
    placements: Vec<Placement>,
}

/// A child that has not been written out.
#[derive(Clone, Copy)]
struct Child {
    parent: u32,
    last_move: u16,
    /// The first tile that slides, and its cells before and after.
    tile: u8,
    from: u8,
    to: u8,
}

/// How a child differs from its parent in one view.
#[derive(Clone, Copy, Default)]
struct Change {
    /// The new placement of the term with the index `term`, unless that is [`NONE`].
    placement: Placement,
    term: u16,
    total: u16,
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Scratch<'a> {
    children: Vec<Child>,
    /// By view, the change of each child.
    changes: [Vec<Change>; MAX_VIEWS],
    /// The indices of the children that no view has ruled out so far.
    survivors: Vec<u32>,
    /// For each survivor, where its value in the current view lies, and then the bits from there.
    locations: Vec<Location<'a>>,
    stored: Vec<u8>,
}

/// The tree of the paths from one board.
pub(super) struct Tree<'a> {
    estimate: Estimate<'a>,
    pub moves: Arc<[Move]>,
    cells: usize,
    /// The layer that holds only the board itself.
    pub root: Layer,
}

impl<'a> Tree<'a> {
    pub fn new(
        databases: &'a Databases,
        problem: Problem,
        moves: &mut MoveCache,
    ) -> Result<Self, TableError> {
        let estimate = Estimate::new(databases, problem.puzzle);
        let cells = problem.puzzle.cells();
        let blank = problem.board.blank();
        let mut node = Node {
            // The cells beyond the puzzle's hold their own tiles for ever.
            tiles: std::array::from_fn(|cell| cell as u8),
            totals: [0; MAX_VIEWS],
            last_move: blank.0 as u16,
            parent: 0,
        };
        for (cell, home) in goal_cells(problem.board, problem.goal).iter().enumerate() {
            node.tiles[cell] = home.0 as u8;
        }
        let tiles = &node.tiles[..cells];

        let mut placements = Vec::new();
        for term in &estimate.terms {
            placements.push(term.placement(tiles, blank.0 as u8)?);
        }
        for (view, total) in estimate.views.iter().zip(&mut node.totals) {
            for placement in &placements[view.terms.clone()] {
                *total += placement.value;
            }
            for (cell, &tile) in tiles.iter().enumerate() {
                *total += u16::from(view.costs[usize::from(tile)][cell]);
            }
        }
        let nodes = vec![node];
        Ok(Self {
            estimate,
            moves: moves.moves_for(problem),
            cells,
            root: Layer { nodes, placements },
        })
    }

    /// The most children that a node has.
    pub fn most_children(&self) -> usize {
        let children = self.moves.iter().map(|it| it.followers.len());
        children.max().unwrap_or(0)
    }

    /// The memory that a node takes in a [`Layer`].
    pub fn bytes_in_layer(&self) -> usize {
        size_of::<Node>() + self.estimate.terms.len() * size_of::<Placement>()
    }

    /// The memory that a child takes in a [`Scratch`], whose lists may be twice as long as needed.
    pub fn bytes_in_scratch(&self) -> usize {
        let changes = self.estimate.views.len() * size_of::<Change>();
        2 * (size_of::<Child>() + changes + size_of::<(u32, Location, u8)>())
    }

    /// Fills `next` with those children of a `batch` of `layer` that may be within `moves_left`
    /// moves of the goal. Returns the number of all its children.
    pub fn expand(
        &self,
        layer: &Layer,
        batch: Range<usize>,
        moves_left: usize,
        next: &mut Layer,
        scratch: &mut Scratch<'a>,
    ) -> u64 {
        self.list_children(layer, batch, scratch);
        for view in 0..self.estimate.views.len() {
            self.locate_values(layer, view, scratch);
            // No child's reads here depend on another's, so their cache misses overlap.
            scratch.stored.clear();
            let locations = scratch.locations.iter();
            scratch.stored.extend(locations.map(Location::read));
            self.drop_distant_children(view, moves_left, scratch);
        }
        self.write_survivors(layer, scratch, next);
        scratch.children.len() as u64
    }

    fn list_children(&self, layer: &Layer, batch: Range<usize>, scratch: &mut Scratch) {
        scratch.children.clear();
        for parent in batch {
            let node = &layer.nodes[parent];
            for &last_move in &self.moves[usize::from(node.last_move)].followers {
                let next = &self.moves[usize::from(last_move)];
                scratch.children.push(Child {
                    parent: parent as u32,
                    last_move,
                    tile: node.tiles[usize::from(next.first_cell)],
                    from: next.first_cell,
                    to: next.start,
                });
            }
        }
        scratch.survivors.clear();
        scratch.survivors.extend(0..scratch.children.len() as u32);
    }

    /// Works out each survivor's change in one view, but for the new value of its term.
    fn locate_values(&self, layer: &Layer, view_index: usize, scratch: &mut Scratch<'a>) {
        let Estimate { views, terms } = &self.estimate;
        let view = &views[view_index];
        let changes = &mut scratch.changes[view_index];
        if changes.len() < scratch.children.len() {
            changes.resize(scratch.children.len(), Change::default());
        }
        let locate = |&index: &u32| {
            let child = scratch.children[index as usize];
            let parent = &layer.nodes[child.parent as usize];
            let costs = &view.costs[usize::from(child.tile)];
            let change = &mut changes[index as usize];
            change.term = view.term_of[usize::from(child.tile)];
            change.total = parent.totals[view_index] + u16::from(costs[usize::from(child.to)])
                - u16::from(costs[usize::from(child.from)]);

            let term_index = usize::from(change.term);
            let Some(term) = terms.get(term_index) else {
                return Location::NOWHERE;
            };
            change.placement = layer.placements[child.parent as usize * terms.len() + term_index];
            if term.is_incremental() {
                term.slide(&mut change.placement, child.from, child.to)
            } else {
                let last_move = &self.moves[usize::from(child.last_move)];
                let mut tiles = parent.tiles;
                last_move.apply(&mut tiles);
                term.locate(&tiles[..self.cells], last_move.end)
            }
        };
        scratch.locations.clear();
        scratch
            .locations
            .extend(scratch.survivors.iter().map(locate));
    }

    /// Completes the changes in one view, and keeps the survivors whose total is small enough.
    fn drop_distant_children(&self, view_index: usize, moves_left: usize, scratch: &mut Scratch) {
        let changes = &mut scratch.changes[view_index];
        let mut kept = 0;
        for (position, &stored) in scratch.stored.iter().enumerate() {
            let index = scratch.survivors[position];
            let change = &mut changes[index as usize];
            if let Some(term) = self.estimate.terms.get(usize::from(change.term)) {
                let before = change.placement.value;
                change.placement.value = term.value(before, stored);
                change.total = (change.total - before).saturating_add(change.placement.value);
            }
            // Every index is copied and only the count depends on the total, because a branch here
            // would be hard for the processor to predict.
            scratch.survivors[kept] = index;
            kept += usize::from(usize::from(change.total) <= moves_left);
        }
        scratch.survivors.truncate(kept);
    }

    fn write_survivors(&self, layer: &Layer, scratch: &Scratch, next: &mut Layer) {
        let terms = self.estimate.terms.len();
        let changes_by_view = &scratch.changes[..self.estimate.views.len()];
        next.nodes.clear();
        next.placements.clear();
        next.nodes.reserve_exact(scratch.survivors.len());
        next.placements
            .reserve_exact(scratch.survivors.len() * terms);
        for (position, &index) in scratch.survivors.iter().enumerate() {
            let child = scratch.children[index as usize];
            let parent = child.parent as usize;
            next.nodes.push(layer.nodes[parent]);
            next.placements
                .extend_from_slice(&layer.placements[parent * terms..][..terms]);

            let node = &mut next.nodes[position];
            node.parent = child.parent;
            node.last_move = child.last_move;
            self.moves[usize::from(child.last_move)].apply(&mut node.tiles);
            for (changes, total) in changes_by_view.iter().zip(&mut node.totals) {
                let change = &changes[index as usize];
                *total = change.total;
                if change.term != NONE {
                    next.placements[position * terms + usize::from(change.term)] = change.placement;
                }
            }
        }
    }
}

#[cfg(test)]
impl Layer {
    /// The memory that the layer has reserved.
    pub fn reserved_bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>()
            + self.placements.capacity() * size_of::<Placement>()
    }
}
