//! The Schreier-Sims algorithm, in Knuth's deterministic form. From the generators of a group it
//! builds a *stabiliser chain*, which gives the group's order and tests membership.
//!
//! Level `k` of the chain is the subgroup that leaves the tiles on the cells before `k` where they
//! are. For each other cell to which that subgroup can take the tile on cell `k`, the level keeps
//! one element that brings the tile back. For example, if every permutation of three cells is in
//! the group:
//!
//! ```text
//! level 0 can take the tile on cell 0 to cell 0, 1 or 2    3 choices
//! level 1 can take the tile on cell 1 to cell 1 or 2       2 choices
//! level 2 must leave the tile on cell 2 where it is        1 choice
//! ```
//!
//! The order is the product of the choices, here 6. To test an element we *sift* it: level 0 brings
//! the first tile back, level 1 brings the second back without disturbing the first, and so on. If
//! some level cannot do its part, the element is not in the group.
//!
//! Tiles have up to 360 sides, so a level for every pair of a cell and a turn would be slow. The
//! levels therefore look at cells alone, although their elements keep track of turns. An element
//! that sifts through every level moves no tile but may still turn some. Those remainders and their
//! conjugates generate all the elements that only turn tiles, which a [`Lattice`] holds.

use super::element::{CELLS, Element, Turns};
use super::lattice::Lattice;
use crate::puzzle::Cell;
use num_bigint::BigUint;

/// A group of [`Element`]s, in a form that can be counted and tested for membership.
#[derive(Clone, Debug)]
pub(super) struct Chain {
    sides: u16,
    /// Level `k` is the subgroup that fixes the cells before `k`.
    levels: Vec<Level>,
    /// The elements of the group that move no tile.
    pure_turns: Lattice,
}

#[derive(Clone, Debug)]
struct Level {
    generators: Vec<Element>,
    /// For each other cell to which this level can take the tile on its own cell, an element that
    /// brings the tile back from there.
    back_from: Vec<Option<Box<Element>>>,
}

impl Level {
    /// The number of cells to which this level can take the tile on its own cell.
    fn choices(&self) -> usize {
        1 + self.back_from.iter().flatten().count()
    }
}

impl Chain {
    /// The group of all products of `generators`.
    pub fn generated_by(mut generators: Vec<Element>, sides: u16) -> Self {
        randomise_generators(&mut generators, sides);
        let empty_level = Level {
            generators: Vec::new(),
            back_from: vec![None; CELLS],
        };
        let mut chain = Self {
            sides,
            levels: vec![empty_level; CELLS],
            pure_turns: Lattice::new(sides),
        };
        for generator in generators {
            chain.insert(0, generator);
        }
        chain.add_conjugates_of_pure_turns();
        chain
    }

    pub fn contains(&self, element: &Element) -> bool {
        match self.sift(0, element) {
            Some(turns) => self.pure_turns.contains(turns),
            None => false,
        }
    }

    /// The number of elements: the ways to arrange the tiles, times the ways to turn the tiles of
    /// any one arrangement.
    pub fn order(&self) -> BigUint {
        let mut order = self.pure_turns.order();
        for level in &self.levels {
            order *= level.choices();
        }
        order
    }

    /// The number of ways in which the group can place the tiles that start on `cells`.
    ///
    /// The first levels of a chain count just that for the first cells. So the cells are renamed to
    /// put these first, and the chain of the renamed group is built.
    pub fn placements_of(&self, cells: &[Cell]) -> BigUint {
        let mut to_old_names = Element::identity();
        let is_listed = |cell: u8| cells.contains(&Cell(cell.into()));
        to_old_names.to.sort_by_key(|&cell| !is_listed(cell));
        let to_new_names = to_old_names.inverse(self.sides);

        let mut generators = Vec::new();
        for generator in &self.levels[0].generators {
            let from_new_names = to_old_names.then(generator, self.sides);
            generators.push(from_new_names.then(&to_new_names, self.sides));
        }
        let renamed = Self::generated_by(generators, self.sides);
        renamed.levels[..cells.len()]
            .iter()
            .map(Level::choices)
            .product()
    }

    /// The ways in which level `cell` can fill that cell from another. Each is that other cell, with
    /// an element that brings its tile.
    pub fn ways_to_fill(&self, cell: usize) -> impl Iterator<Item = (usize, &Element)> {
        let ways = self.levels[cell].back_from.iter().enumerate();
        ways.filter_map(|(from, back)| Some((from, back.as_deref()?)))
    }

    /// Uses the levels from `first_level` on to bring back every tile that `element` moves. Returns
    /// the turns that remain, or `None` if some tile cannot be brought back.
    fn sift(&self, first_level: usize, element: &Element) -> Option<Turns> {
        let mut remainder = element.clone();
        for cell in first_level..CELLS {
            let destination = usize::from(remainder.to[cell]);
            if destination != cell {
                let back = self.levels[cell].back_from[destination].as_ref()?;
                remainder = remainder.then(back, self.sides);
            }
        }
        Some(remainder.turns)
    }

    /// Adds `element`, which must fix the cells before `cell`, to the subgroup of level `cell`. On
    /// return, that level and all later ones describe the larger subgroup completely.
    fn insert(&mut self, cell: usize, element: Element) {
        if let Some(turns) = self.sift(cell, &element) {
            // The level can already arrange the tiles in this way, so only the turns can be new.
            self.pure_turns.insert(turns);
            return;
        }
        let sides = self.sides;

        // Every generator must be tried from every cell that the tile can reach. For a start, that
        // means the new generator from each of the cells that are already known.
        let level = &mut self.levels[cell];
        let mut pending = Vec::new();
        for back in level.back_from.iter().flatten() {
            pending.push(back.inverse(sides).then(&element, sides));
        }
        pending.push(element.clone());
        level.generators.push(element);

        while let Some(product) = pending.pop() {
            let level = &mut self.levels[cell];
            let destination = usize::from(product.to[cell]);
            if destination == cell {
                self.insert(cell + 1, product);
            } else if let Some(back) = &level.back_from[destination] {
                // Going out by the new way and back by the known one fixes this cell. By Schreier's
                // lemma, such elements generate the next level.
                let round_trip = product.then(back, sides);
                self.insert(cell + 1, round_trip);
            } else {
                // The tile has reached a new cell, from which every generator must be tried.
                level.back_from[destination] = Some(Box::new(product.inverse(sides)));
                for generator in &level.generators {
                    pending.push(product.then(generator, sides));
                }
            }
        }
    }

    /// Completes `pure_turns`. If the group can turn some tiles without moving any, it can also
    /// rearrange the tiles, make those turns and undo the rearrangement, which turns other tiles.
    fn add_conjugates_of_pure_turns(&mut self) {
        let mut pending = self.pure_turns.basis();
        while let Some(turns) = pending.pop() {
            for generator in &self.levels[0].generators {
                let conjugate = generator.conjugate(&turns);
                if self.pure_turns.insert(conjugate) {
                    pending.push(conjugate);
                }
            }
        }
    }
}

/// Multiplies the generators by one another at random, which does not change their group.
///
/// A short tour moves only a few tiles, so each one would add a generator to every level. Two or
/// three random elements usually generate the whole group, and the rest then sift through at little
/// cost. Only the speed depends on the random choices.
fn randomise_generators(generators: &mut [Element], sides: u16) {
    const PRODUCTS_PER_GENERATOR: usize = 8;
    const EXTRA_PRODUCTS: usize = 64;
    let count = generators.len();
    if count < 2 {
        return;
    }
    let mut rng = fastrand::Rng::with_seed(0);
    for step in 0..PRODUCTS_PER_GENERATOR * count + EXTRA_PRODUCTS {
        let target = step % count;
        let other = (target + rng.usize(1..count)) % count;
        generators[target] = generators[target].then(&generators[other], sides);
    }
}
