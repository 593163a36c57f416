//! `pancake N` counts the stacks of N pancakes by the number of flips that sort them, on the block engine.

use puzgraph_engine::{Permutations, Search};
use std::error::Error;
use std::io::{Write, stdout};

fn main() -> Result<(), Box<dyn Error>> {
    let pancakes = std::env::args()
        .nth(1)
        .and_then(|text| text.parse::<u8>().ok());
    let pancakes = pancakes
        .filter(|&pancakes| pancakes > 0)
        .ok_or("usage: pancake N, with N from 1")?;
    let flip = |top: u8| (0..top).rev().chain(top..pancakes).collect();
    let space = Permutations::new(
        format!("{pancakes} pancakes"),
        (pancakes.min(2)..=pancakes).map(flip).collect(),
    )?;
    for (depth, count) in Search::permutations(&space)
        .run()?
        .counts
        .iter()
        .enumerate()
    {
        writeln!(stdout(), "{depth} {count}")?;
    }
    Ok(())
}
