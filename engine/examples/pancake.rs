//! A search of permutations on the block engine.
//!
//! A flip turns over the top few pancakes of a stack. `pancake N` prints how many stacks of N
//! pancakes need each number of flips to be sorted.

use puzgraph_engine::{Permutations, Search};
use std::error::Error;
use std::io::{Write, stdout};

/// The permutation that reverses the top `count` pancakes of a stack, and leaves the rest in place.
fn flip(count: u8, pancakes: u8) -> Vec<u8> {
    let mut permutation: Vec<u8> = (0..pancakes).collect();
    permutation[..usize::from(count)].reverse();
    permutation
}

fn main() -> Result<(), Box<dyn Error>> {
    let argument = std::env::args().nth(1).unwrap_or_default();
    let Ok(pancakes @ 1..) = argument.parse::<u8>() else {
        return Err("usage: pancake N, with N from 1".into());
    };

    // Flipping one pancake changes nothing, so it is a move only if there is no other.
    let smallest_flip = pancakes.min(2);
    let flips = (smallest_flip..=pancakes)
        .map(|count| flip(count, pancakes))
        .collect();
    let space = Permutations::new(format!("{pancakes} pancakes"), flips)?;

    let summary = Search::permutations(&space).run()?;
    for (depth, count) in summary.counts.iter().enumerate() {
        writeln!(stdout(), "{depth} {count}")?;
    }
    Ok(())
}
