//! The Schreier-Sims algorithm, in Knuth's deterministic form.
//!
//! Tiles have up to 360 sides, so acting on every (cell, turn) pair would be slow. The chain of stabilisers acts on
//! cells alone and carries the turns along. What sifts through to the bottom moves no tile, and those leftovers
//! generate, as a normal subgroup, exactly the elements that only turn tiles.

use super::element::{CELLS, Element, Turns};
use super::lattice::Lattice;
use num_bigint::BigUint;

/// A group of [`Element`]s, ready for counting and for tests of membership.
#[derive(Clone, Debug)]
pub(super) struct Chain {
    sides: u16,
    /// Level `k` is the subgroup that fixes the cells before `k`.
    levels: Vec<Level>,
    kernel: Lattice,
}

#[derive(Clone, Debug)]
struct Level {
    generators: Vec<Element>,
    /// For each other cell to which this level can take its own, an element that brings it back.
    returns: Vec<Option<Box<Element>>>,
}

impl Chain {
    pub fn generated_by(mut generators: Vec<Element>, sides: u16) -> Self {
        stir(&mut generators, sides);
        let level = Level {
            generators: Vec::new(),
            returns: vec![None; CELLS],
        };
        let mut chain = Self {
            sides,
            levels: vec![level; CELLS],
            kernel: Lattice::new(sides),
        };
        for generator in generators {
            chain.insert(0, generator);
        }
        let mut unturned = chain.kernel.basis();
        while let Some(turns) = unturned.pop() {
            let images = chain.levels[0]
                .generators
                .iter()
                .map(|generator| generator.carry(&turns));
            unturned.extend(images.filter(|&image| chain.kernel.insert(image)));
        }
        chain
    }

    pub fn contains(&self, element: &Element) -> bool {
        self.sift(0, element)
            .is_some_and(|turns| self.kernel.contains(turns))
    }

    /// The number of ways to arrange the tiles, whatever their turns.
    pub fn arrangements(&self) -> BigUint {
        self.levels
            .iter()
            .map(|level| BigUint::from(1 + level.returns.iter().flatten().count()))
            .product()
    }

    /// The number of ways to turn the tiles of any one arrangement.
    pub fn turnings(&self) -> BigUint {
        self.kernel.order()
    }

    /// The turns that remain when the levels from `first` have put every tile back, if they can.
    fn sift(&self, first: usize, element: &Element) -> Option<Turns> {
        let mut rest = element.clone();
        for (cell, level) in self.levels.iter().enumerate().skip(first) {
            let to = usize::from(rest.to[cell]);
            if to != cell {
                rest = rest.then(level.returns[to].as_ref()?, self.sides);
            }
        }
        Some(rest.turns)
    }

    /// Extends level `cell` by an element that fixes the cells before it. That level and all below end complete.
    fn insert(&mut self, cell: usize, element: Element) {
        if let Some(turns) = self.sift(cell, &element) {
            self.kernel.insert(turns);
            return;
        }
        let sides = self.sides;
        let level = &mut self.levels[cell];
        let mut pending: Vec<_> = level
            .returns
            .iter()
            .flatten()
            .map(|back| back.inverse(sides).then(&element, sides))
            .collect();
        pending.push(element.clone());
        level.generators.push(element);
        while let Some(product) = pending.pop() {
            let level = &mut self.levels[cell];
            let to = usize::from(product.to[cell]);
            if to == cell {
                self.insert(cell + 1, product);
            } else if let Some(back) = &level.returns[to] {
                let schreier = product.then(back, sides);
                self.insert(cell + 1, schreier);
            } else {
                level.returns[to] = Some(Box::new(product.inverse(sides)));
                pending.extend(
                    level
                        .generators
                        .iter()
                        .map(|generator| product.then(generator, sides)),
                );
            }
        }
    }
}

/// Multiplies generators into one another, which leaves the group as it is.
///
/// Short loops would each add a generator to every level; well-mixed elements need two or three. Only the speed
/// depends on the random choices.
fn stir(generators: &mut [Element], sides: u16) {
    let count = generators.len();
    if count < 2 {
        return;
    }
    let mut rng = fastrand::Rng::with_seed(0);
    for target in (0..count).cycle().take(8 * count + 64) {
        let other = (target + rng.usize(1..count)) % count;
        generators[target] = generators[target].then(&generators[other], sides);
    }
}
