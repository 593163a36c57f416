//! Sizes the buffers of IDA* to its memory.
//!
//! Half of the memory is for the top of the tree. The other half is for the workers, each of which
//! holds the children of one batch at every depth. The sizes allow for the worst case, in which no
//! child is dropped.

use super::expand::Tree;

/// The number of nodes that are expanded at once, if there is memory for that.
const MAX_BATCH_NODES: u64 = 128;

/// How the search for the solutions of one length uses its memory.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub workers: usize,
    pub batch_nodes: usize,
    /// The most nodes in all the layers at the top of the tree.
    pub top_nodes: usize,
}

impl Sizes {
    /// The memory for one worker that expands one node at a time, and for a top of the tree.
    pub fn least_bytes(tree: &Tree, length: usize) -> u64 {
        2 * bytes_per_batch_node(tree, length)
    }

    /// The sizes for up to so many `threads`. They fit in `bytes`, unless that is less than
    /// [`Sizes::least_bytes`].
    pub fn within(bytes: u64, tree: &Tree, length: usize, threads: usize) -> Self {
        let half = bytes / 2;
        let nodes_in_all_batches = half / bytes_per_batch_node(tree, length);
        let workers = nodes_in_all_batches.clamp(1, threads as u64);
        let bytes_per_top_node = tree.bytes_in_layer() + tree.bytes_in_scratch();
        Self {
            workers: workers as usize,
            batch_nodes: (nodes_in_all_batches / workers).clamp(1, MAX_BATCH_NODES) as usize,
            top_nodes: (half / bytes_per_top_node as u64) as usize,
        }
    }
}

/// What a worker needs for each node of its batches.
fn bytes_per_batch_node(tree: &Tree, length: usize) -> u64 {
    let per_child = length * tree.bytes_in_layer() + tree.bytes_in_scratch();
    (tree.most_children().max(1) * per_child) as u64
}
