//! The number of a pattern's states, from the puzzle's group and without a search.

use super::Pattern;
use super::numbering::order_count;
use super::regions::Adjacency;
use crate::puzzle::group::Group;
use std::collections::HashMap;

/// The counting of regions gives up on a graph that needs more cases than this at any one cell.
const MAX_CASES: usize = 50_000;

impl Pattern {
    /// The number of states that can be reached from the goal, where that is known without a search.
    ///
    /// It is known for every pattern that is not additive. For an additive one, the puzzle must
    /// allow all even permutations of its tiles, as every tray and torus with two rows and two
    /// columns or more does. A large graph with very tangled edges may also be left unknown.
    pub fn reachable(&self) -> Option<u64> {
        let group = Group::of(&self.puzzle);
        let per_blank = u64::try_from(group.placements_of(&self.homes())?).ok()?;
        let with_single_cells = per_blank * group.blank_cells() as u64;
        if !self.additive {
            return Some(with_single_cells);
        }
        let tiles = self.tiles.len();
        let has_free_cells = tiles + 1 < self.puzzle.cells();
        if !has_free_cells {
            return Some(with_single_cells);
        }
        let mut orders = order_count(tiles);
        if with_single_cells != self.placements() {
            // With at most one other tile, a bipartite graph allows only half of the orders. Among
            // the other graphs that allow half of the placements, there is no such simple rule.
            let is_half = 2 * with_single_cells == self.placements();
            let is_connected = group.blank_cells() == self.puzzle.cells();
            if !(is_half && is_connected && self.is_bipartite())
                || tiles + 2 != self.puzzle.cells()
                || tiles < 2
            {
                return None;
            }
            orders /= 2;
        }
        Some(count_regions(&self.adjacency(), tiles)? * orders)
    }
}

/// The ways to put some number of tiles on the cells so far.
#[derive(Clone, Copy, Default)]
struct Ways {
    sets: u64,
    /// The sum, over those sets, of the regions that cannot grow any more.
    finished_regions: u64,
}

/// The sum, over all sets of `tiles` cells, of the number of regions that the set leaves.
///
/// The sets are too many to list, so the cells are decided one at a time. All that matters of a
/// region that may still grow is which undecided cells it adjoins. The sets that agree in that, for
/// all their regions, are one *case*, and are counted together.
fn count_regions(adjacency: &Adjacency, tiles: usize) -> Option<u64> {
    let mut nothing_decided = vec![Ways::default(); tiles + 1];
    nothing_decided[0].sets = 1;
    // Each case has its ways by the number of tiles that have been put down.
    let mut cases = HashMap::from([(Vec::new(), nothing_decided)]);
    for cell in 0..adjacency.all_cells().count_ones() as usize {
        let mut next_cases: HashMap<Vec<u64>, Vec<Ways>> = HashMap::new();
        for (regions, ways_by_tiles) in &cases {
            for has_tile in [false, true] {
                let added = usize::from(has_tile);
                let possible = &ways_by_tiles[..=tiles - added];
                if possible.iter().all(|ways| ways.sets == 0) {
                    continue;
                }
                let (growing, finished) = decide_cell(adjacency, regions, cell, has_tile);
                let sums = next_cases
                    .entry(growing)
                    .or_insert_with(|| vec![Ways::default(); tiles + 1]);
                for (ways, sum) in possible.iter().zip(&mut sums[added..]) {
                    sum.sets += ways.sets;
                    sum.finished_regions += ways.finished_regions + finished * ways.sets;
                }
            }
        }
        if next_cases.len() > MAX_CASES {
            return None;
        }
        cases = next_cases;
    }
    Some(cases.get(&Vec::new())?[tiles].finished_regions)
}

/// Decides whether `cell` has a tile. Each of `regions` is given by the undecided cells that it
/// adjoins. Returns the regions that may still grow, in order, and the number of those that cannot.
fn decide_cell(
    adjacency: &Adjacency,
    regions: &[u64],
    cell: usize,
    has_tile: bool,
) -> (Vec<u64>, u64) {
    let undecided = u64::MAX << (cell + 1);
    let mut growing = Vec::new();
    let mut joined = adjacency.neighbours(cell);
    for &region in regions {
        if !has_tile && region >> cell & 1 == 1 {
            joined |= region;
        } else {
            growing.push(region & undecided);
        }
    }
    if !has_tile {
        growing.push(joined & undecided);
    }
    let all = growing.len();
    growing.retain(|&region| region != 0);
    growing.sort_unstable();
    let finished = (all - growing.len()) as u64;
    (growing, finished)
}

#[cfg(test)]
mod tests {
    use crate::puzzle::{Pattern, Puzzle};

    /// Robert Clausecker's search of eight tiles on 5x5 found this many states.
    #[test]
    fn the_total_of_eight_tiles_on_5x5_is_the_published_one() {
        let tiles = [1, 2, 3, 4, 5, 6, 7, 8];
        let pattern = Pattern::new(&Puzzle::tray(5, 5).unwrap(), &tiles, true).unwrap();
        assert_eq!(pattern.reachable(), Some(87_358_400_640));
    }

    #[test]
    fn the_total_of_the_most_tiles_on_the_largest_torus_is_known() {
        let tiles = [1, 2, 3, 4, 5, 6, 7, 8, 9];
        let pattern = Pattern::new(&Puzzle::torus(6, 6).unwrap(), &tiles, true).unwrap();
        let without_blank = pattern.placements() / 27;
        assert!(pattern.reachable().unwrap() > without_blank);
    }
}
