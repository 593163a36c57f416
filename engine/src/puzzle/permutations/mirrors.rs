//! Finds the *mirrors* of a set of generators.
//!
//! A mirror exchanges places in pairs, and perhaps leaves some alone, in such a way that each
//! generator becomes a generator again. For example, numbering the places of a row from the other
//! end turns each exchange of neighbours into another. An arrangement and its mirror image then lie
//! at the same depth.
//!
//! The search gives one place after another its image. For each generator it keeps the generators
//! that could still be its image, and goes back when one has none left.

/// The search ends after this many choices of an image, which take some milliseconds.
const MAX_CHOICES: usize = 20_000;
/// It also ends once it has this many mirrors. A set with so many has good ones among any of them.
const MAX_MIRRORS: usize = 64;

/// Some or all mirrors of `moves`, which are permutations of the same places. Each leaves alone the
/// places that no move changes, and none is the identity.
pub(crate) fn mirrors(moves: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let places = moves.first().map_or(0, Vec::len) as u8;
    let is_still = |place: u8| moves.iter().all(|to| to[usize::from(place)] == place);
    let mut search = MirrorSearch {
        moves,
        images: (0..places).map(|it| is_still(it).then_some(it)).collect(),
        choices: 0,
        found: Vec::new(),
    };
    search.extend(&vec![(0..moves.len()).collect(); moves.len()]);
    search.found
}

struct MirrorSearch<'a> {
    moves: &'a [Vec<u8>],
    /// The image of each place, as far as it has been chosen.
    images: Vec<Option<u8>>,
    choices: usize,
    found: Vec<Vec<u8>>,
}

impl MirrorSearch<'_> {
    /// Tries every way to give the other places their images. `candidates` has, for each move, the
    /// indexes of the moves that could be its image.
    fn extend(&mut self, candidates: &[Vec<usize>]) {
        let Some(place) = self.next_place() else {
            let mirror: Vec<u8> = self.images.iter().flatten().copied().collect();
            if !mirror.is_sorted() {
                self.found.push(mirror);
            }
            return;
        };
        // Mirrors that move many places save the most, so the place itself is tried last.
        let others = (0..self.images.len()).rev().filter(|&other| other != place);
        for image in others.chain([place]) {
            if self.choices == MAX_CHOICES || self.found.len() == MAX_MIRRORS {
                return;
            }
            if self.images[image].is_some() {
                continue;
            }
            self.choices += 1;
            self.images[place] = Some(image as u8);
            self.images[image] = Some(place as u8);
            if let Some(narrowed) = self.narrow(candidates, [place, image]) {
                self.extend(&narrowed);
            }
            self.images[place] = None;
            self.images[image] = None;
        }
    }

    /// A place without an image. It is one move from a place with an image if it can be, since few
    /// images can then be right.
    fn next_place(&self) -> Option<usize> {
        let has_image = |place: usize| self.images[place].is_some();
        let mut open = (0..self.images.len()).filter(|&place| !has_image(place));
        let follows = |&place: &usize| self.moves.iter().any(|to| has_image(to[place].into()));
        open.clone().find(follows).or_else(|| open.next())
    }

    /// The candidates that agree with the images of the `new` places, unless a move has none.
    fn narrow(&self, candidates: &[Vec<usize>], new: [usize; 2]) -> Option<Vec<Vec<usize>>> {
        let mut narrowed = Vec::new();
        for (step, list) in self.moves.iter().zip(candidates) {
            // The step matters at the new places, and at those from which it leads to them.
            let touches =
                |&place: &usize| new.contains(&place) || new.contains(&step[place].into());
            let touched: Vec<usize> = (0..step.len()).filter(touches).collect();
            let mut list = list.clone();
            list.retain(|&index| {
                let image = &self.moves[index];
                touched.iter().all(|&place| self.agrees(step, image, place))
            });
            if list.is_empty() {
                return None;
            }
            narrowed.push(list);
        }
        Some(narrowed)
    }

    /// Whether `image` could do at the mirror image of `place` what `step` does at `place`.
    fn agrees(&self, step: &[u8], image: &[u8], place: usize) -> bool {
        let Some(from) = self.images[place] else {
            return true;
        };
        let to = image[usize::from(from)];
        match self.images[usize::from(step[place])] {
            Some(expected) => to == expected,
            None => self.images[usize::from(to)].is_none(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Family, Permutations, identity, rearranged};
    use super::*;
    use std::collections::BTreeSet;

    /// Every permutation of `places` things that is its own inverse.
    fn involutions(places: usize) -> Vec<Vec<u8>> {
        let mut all = vec![identity(places)];
        for high in 0..places {
            for known in all.clone() {
                for low in (0..high).filter(|&low| usize::from(known[low]) == low) {
                    let mut more = known.clone();
                    more.swap(low, high);
                    all.push(more);
                }
            }
        }
        all
    }

    fn renamed(step: &[u8], mirror: &[u8]) -> Vec<u8> {
        let images: Vec<u8> = step.iter().map(|&to| mirror[usize::from(to)]).collect();
        rearranged(&images, mirror)
    }

    #[test]
    fn the_mirrors_are_those_that_trying_every_pairing_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let pairings = involutions(6);
        for round in 0..100 {
            let mut step = identity(6);
            rng.shuffle(&mut step);
            let image = renamed(&step, &pairings[round % pairings.len()]);
            let space = Permutations::generated_by("random", vec![step, image]).unwrap();
            let moves = space.moves();
            let still = space.orbits().into_iter().filter(|orbit| orbit.len() == 1);
            let still: Vec<u8> = still.flatten().collect();

            let mut expected = pairings[1..].to_vec();
            expected.retain(|it| moves.iter().all(|step| moves.contains(&renamed(step, it))));
            expected.retain(|it| still.iter().all(|&place| it[usize::from(place)] == place));
            assert_eq!(
                BTreeSet::from_iter(mirrors(moves)),
                BTreeSet::from_iter(expected)
            );
        }
    }

    #[test]
    fn the_families_have_their_mirrors_at_the_largest_size() {
        let count = |family: Family| mirrors(family.on(19).unwrap().moves()).len();
        assert_eq!(count(Family::Pancake), 0);
        assert_eq!(count(Family::Lrx), 1);
        assert_eq!(count(Family::TopSpin(4)), 1);
        assert_eq!(count(Family::Coxeter), 1);
        assert_eq!(count(Family::Reversals), 1);
        assert_eq!(count(Family::CyclicCoxeter), 19);
        assert_eq!(count(Family::Transpositions), MAX_MIRRORS);
    }
}
