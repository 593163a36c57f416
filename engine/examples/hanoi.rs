//! A search of a space of your own on the general engine: the Towers of Hanoi with four pegs.
//!
//! `hanoi N` starts with N discs on one peg, and prints the number of states at each depth.

use puzgraph_engine::{Search, Space};
use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

/// The most discs whose bound fits in a `u64`.
const MAX_DISCS: u32 = 31;

/// A rank holds the peg of each disc in two bits. The small discs move most often, so they take the
/// low bits, and most moves then lead to a nearby rank.
struct Hanoi {
    discs: u32,
}

impl Space for Hanoi {
    type Rank = u64;

    fn name(&self) -> String {
        format!("Towers of Hanoi with 4 pegs and {} discs", self.discs)
    }

    fn start(&self) -> u64 {
        0
    }

    fn bound(&self) -> u64 {
        4u64.pow(self.discs)
    }

    fn neighbours(&self, rank: u64, mut visit: impl FnMut(u64)) {
        // The discs are taken from the smallest up. A disc can move only if there is no smaller one
        // on its own peg, and only to a peg that has no smaller one either.
        let mut has_smaller_disc = [false; 4];
        for disc in 0..self.discs {
            let shift = 2 * disc;
            let from = (rank >> shift) & 3;
            if has_smaller_disc[from as usize] {
                continue;
            }
            has_smaller_disc[from as usize] = true;
            let without_disc = rank & !(3 << shift);
            for to in 0..4 {
                if !has_smaller_disc[to as usize] {
                    visit(without_disc | (to << shift));
                }
            }
        }
    }
}

fn print_counts(counts: &[u64]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    for (depth, count) in counts.iter().enumerate() {
        writeln!(stdout, "{depth} {count}")?;
    }
    Ok(())
}

fn run() -> Result<(), Box<dyn Error>> {
    let argument = std::env::args().nth(1).unwrap_or_default();
    let Ok(discs @ ..=MAX_DISCS) = argument.parse::<u32>() else {
        return Err(format!("usage: hanoi N, for up to {MAX_DISCS} discs").into());
    };
    let summary = Search::space(Hanoi { discs }).run()?;
    match print_counts(&summary.counts) {
        // A reader such as `head` may close the pipe early, which is not an error.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
