//! The Towers of Hanoi with four pegs, on the general engine: `hanoi N` prints the number of states at each depth.

use puzgraph_engine::{Search, Space};
use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

/// A rank holds each disc's peg in two bits. Small discs move most often, so they take the low bits.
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
        // The pegs that hold no smaller disc: only from and to these can a disc move.
        let mut open = [true; 4];
        for shift in (0..self.discs).map(|disc| 2 * disc) {
            let from = rank >> shift & 3;
            if std::mem::take(&mut open[from as usize]) {
                (0..4)
                    .filter(|&to| open[to as usize])
                    .for_each(|to| visit(rank ^ (from ^ to) << shift));
            }
        }
    }
}

fn search() -> Result<(), Box<dyn Error>> {
    let discs = std::env::args()
        .nth(1)
        .and_then(|discs| discs.parse().ok())
        .filter(|&discs| discs < 32);
    let summary = Search::space(Hanoi {
        discs: discs.ok_or("usage: hanoi N, for up to 31 discs")?,
    })
    .run()?;
    let lines: String = summary
        .counts
        .iter()
        .enumerate()
        .map(|(depth, count)| format!("{depth} {count}\n"))
        .collect();
    match io::stdout().write_all(lines.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    search()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::from(2), |()| ExitCode::SUCCESS)
}
