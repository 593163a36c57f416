//! The group of a [`Permutations`] space, and the number of arrangements that it reaches.
//!
//! With distinct items, each element of the group gives another arrangement. With equal items, the
//! number of arrangements is the group's order divided by that of the start's *stabiliser*, which
//! is the subgroup that only exchanges equal items. No quick way is known to find that for every
//! group, so it is searched for, and the search gives up after a fixed number of steps.

use super::chain::Chain;
use super::element::Element;
use super::formula::factorial;
use crate::puzzle::permutations::{Permutations, orbits, rearranged};
use num_bigint::BigUint;
use std::collections::HashSet;

/// The most steps that are spent on one question, which take a fraction of a second.
const MAX_STEPS: usize = 300_000;

/// The group that the moves of a [`Permutations`] space generate.
///
/// ```
/// use puzgraph_engine::group::PermutationGroup;
/// use puzgraph_engine::puzzle::Family;
///
/// let group = PermutationGroup::of(&Family::TopSpin(4).on(9)?);
/// assert_eq!(group.order(), 181_440u32.into());
/// assert_eq!(group.reaches(&[1, 0, 2, 3, 4, 5, 6, 7, 8]), Some(false));
/// # Ok::<(), puzgraph_engine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PermutationGroup {
    space: Permutations,
    chain: Chain,
    /// For each place, the orbits of the subgroup that leaves the places before it alone.
    orbits_by_level: Vec<Vec<Vec<u8>>>,
}

impl PermutationGroup {
    /// Computes the group by the Schreier-Sims algorithm.
    pub fn of(space: &Permutations) -> Self {
        let places = space.places();
        let mut generators = Vec::new();
        for permutation in space.generators() {
            let mut element = Element::identity();
            element.to[..places].copy_from_slice(permutation);
            generators.push(element);
        }
        let chain = Chain::generated_by(generators, 1);

        let mut orbits_by_level = Vec::new();
        for level in 0..places {
            let ways = (level..places).flat_map(|place| chain.ways_to_fill(place));
            let elements: Vec<&[u8]> = ways.map(|(_, element)| &element.to[..]).collect();
            orbits_by_level.push(orbits(places, elements.iter().copied()));
        }
        Self {
            space: space.clone(),
            chain,
            orbits_by_level,
        }
    }

    /// The number of the group's elements.
    pub fn order(&self) -> BigUint {
        self.chain.order()
    }

    /// The number of arrangements that moves lead to from the start. It can be `None` only if some
    /// items are equal, and the group is too intricate for the start's stabiliser to be found.
    pub fn reachable(&self) -> Option<BigUint> {
        let start = self.space.start();
        let mut search = ReturnSearch::new(self);
        let mut stabiliser_order = BigUint::from(1u8);
        for place in 0..start.len() {
            // These are the places from which the stabiliser's own level can fill this one.
            let mut sources = 1u32;
            for (from, element) in self.chain.ways_to_fill(place) {
                if start[from] == start[place]
                    && search.returns(place + 1, rearranged(start, &element.to))?
                {
                    sources += 1;
                }
            }
            stabiliser_order *= sources;
        }
        Some(self.order() / stabiliser_order)
    }

    /// Whether moves lead from the start to `items`. As with [`PermutationGroup::reachable`], the
    /// answer may be unknown if some items are equal.
    pub fn reaches(&self, items: &[u8]) -> Option<bool> {
        if !self.space.has_items(items) {
            return Some(false);
        }
        ReturnSearch::new(self).returns(0, items.to_vec())
    }

    /// The number of classes into which all arrangements fall, when those that moves connect are in
    /// the same class. It is `None` if some items are equal, since the classes then differ in size.
    pub fn components(&self) -> Option<BigUint> {
        let has_equal_classes = !self.space.has_equal_items();
        has_equal_classes.then(|| factorial(self.space.places()) / self.order())
    }

    /// Names the group if its order and orbits settle what it is, and otherwise describes it.
    pub fn name(&self) -> String {
        let mut sizes: Vec<usize> = self.space.orbits().iter().map(Vec::len).collect();
        sizes.retain(|&size| size > 1);
        let order = self.order();
        let every_order: BigUint = sizes.iter().map(|&size| factorial(size)).product();
        let factors: Vec<String> = sizes.iter().map(|size| format!("S{size}")).collect();
        let product = factors.join(" x ");
        match sizes[..] {
            [] => "trivial group".into(),
            [_] if order == every_order => format!("symmetric group {product}"),
            [size] if &order * 2u8 == every_order => format!("alternating group A{size}"),
            [_] => format!("a transitive subgroup of {product}"),
            _ if order == every_order => format!("product of symmetric groups {product}"),
            _ => format!("a subgroup of {product}"),
        }
    }
}

/// Searches the group for an element that takes an arrangement back to the start. It fills one place
/// after another with a right item, and goes back when that leads nowhere.
struct ReturnSearch<'a> {
    group: &'a PermutationGroup,
    /// The arrangements that a level is known not to take back, each with that level.
    dead_ends: HashSet<(usize, Vec<u8>)>,
    steps: usize,
}

impl<'a> ReturnSearch<'a> {
    fn new(group: &'a PermutationGroup) -> Self {
        Self {
            group,
            dead_ends: HashSet::new(),
            steps: 0,
        }
    }

    /// Whether `items` can be taken to the start without moving the places before `place`, which
    /// must already agree with it. It is `None` once the steps are used up.
    fn returns(&mut self, place: usize, items: Vec<u8>) -> Option<bool> {
        let group = self.group;
        let start = group.space.start();
        if items == start {
            return Some(true);
        }
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return None;
        }
        if !self.orbits_hold_right_items(place, &items)
            || self.dead_ends.contains(&(place, items.clone()))
        {
            return Some(false);
        }
        if items[place] == start[place] && self.returns(place + 1, items.clone())? {
            return Some(true);
        }
        for (from, element) in group.chain.ways_to_fill(place) {
            if items[from] == start[place]
                && self.returns(place + 1, rearranged(&items, &element.to))?
            {
                return Some(true);
            }
        }
        self.dead_ends.insert((place, items));
        Some(false)
    }

    /// Whether each orbit of a level holds the same items as at the start. No element of that level
    /// can change which items those are.
    fn orbits_hold_right_items(&self, level: usize, items: &[u8]) -> bool {
        let start = self.group.space.start();
        let mut surplus = [0i8; 256];
        self.group.orbits_by_level[level].iter().all(|orbit| {
            let places = orbit.iter().map(|&place| usize::from(place));
            for place in places.clone() {
                surplus[usize::from(items[place])] += 1;
                surplus[usize::from(start[place])] -= 1;
            }
            places
                .into_iter()
                .all(|place| surplus[usize::from(items[place])] == 0)
        })
    }
}
