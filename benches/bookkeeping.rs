//! Times the serial part of a search, at the sizes of the widest layers of 4x4 and 3x6 on 128
//! threads. The packs are only records, so this takes neither their disk nor their time.

use puzgraph_engine::Bookkeeping;
use puzgraph_engine::puzzle::Puzzle;

const THREADS: usize = 128;

/// The rows and columns of a tray, and the packs of its widest layer. A run holds two such layers.
/// For 3x6 the figure is a projection, of about 70 TB in packs of 100 MB.
const SIZES: [(usize, usize, u64); 2] = [(4, 4, 18_000), (3, 6, 700_000)];

fn main() {
    for (rows, cols, packs) in SIZES {
        let dir = tempfile::tempdir().unwrap();
        let puzzle = Puzzle::tray(rows, cols).unwrap();
        let times = Bookkeeping::time(&puzzle, dir.path(), packs, THREADS).unwrap();
        println!("{rows}x{cols}, with {} packs in two layers", 2 * packs);
        println!("  each piece      {:.1?}", times.pieces / packs as u32);
        println!("  a commit        {:.1?}", times.commit);
        println!("  a report        {:.1?}", times.progress);
        println!("  between layers  {:.1?}", times.between_layers);
    }
}
