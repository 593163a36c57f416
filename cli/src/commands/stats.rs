//! `puzgraph stats`: how a puzzle's distances are spread.

use crate::boards::{Meter, WorkArgs};
use crate::exit::Exit;
use crate::formats::words::{self, counted, grouped};
use crate::puzzle_args::PuzzleArgs;
use anyhow::Result;
use puzgraph_engine::Search;
use puzgraph_engine::puzzle::{Cell, Puzzle};
use puzgraph_engine::stats::Stats;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

/// The text lists no more of the farthest boards than this.
const FARTHEST_SHOWN: usize = 20;

/// Search a puzzle, and give its mean distance, its farthest boards, and its counts by parity, blank and taxicab sum
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  puzgraph stats 3x3\n  puzgraph stats 3x4 --blank 1,1 --json\n  \
                        puzgraph stats 4x4 --max-depth 25"
)]
pub struct Args {
    /// Count only the boards within N moves
    #[arg(long, value_name = "N")]
    max_depth: Option<u32>,
    /// Keep the layers under this directory while they are needed [default: the temporary directory]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    puzzle: PuzzleArgs,
    #[command(flatten)]
    work: WorkArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let (puzzle, meter) = (args.puzzle.resolve()?, Meter::default());
    let search = args
        .work
        .configure(Search::new(&puzzle), &meter, "searching", 1.0)?;
    let search = args.max_depth.into_iter().fold(search, Search::max_depth);
    let stats = args.dir.iter().fold(search, Search::dir).stats();
    meter.clear();
    let (report, out) = (
        Report {
            puzzle: &puzzle,
            stats: &stats?,
        },
        &mut io::stdout().lock(),
    );
    if args.json {
        writeln!(out, "{}", report.json())
    } else {
        report.write(out)
    }?;
    Ok(Exit::Done)
}

struct Report<'a> {
    puzzle: &'a Puzzle,
    stats: &'a Stats,
}

impl Report<'_> {
    /// Distance, taxicab sum and boards, wherever there are any.
    fn entries(&self) -> impl Iterator<Item = (usize, usize, u64)> {
        let rows = self.stats.by_taxicab.iter().enumerate();
        let all = rows.flat_map(|(distance, row)| {
            row.iter()
                .enumerate()
                .map(move |(sum, &n)| (distance, sum, n))
        });
        all.filter(|&(.., boards)| boards > 0)
    }

    /// The boards by distance less taxicab sum, which is negative only where a move slides several tiles.
    fn gaps(&self) -> BTreeMap<i64, u64> {
        let mut gaps = BTreeMap::new();
        self.entries().for_each(|(distance, sum, n)| {
            *gaps.entry(distance as i64 - sum as i64).or_default() += n
        });
        gaps
    }

    fn mean_taxicab(&self) -> f64 {
        let sums: u128 = self
            .entries()
            .map(|(_, sum, boards)| sum as u128 * u128::from(boards))
            .sum();
        sums as f64 / self.stats.summary.total() as f64
    }

    /// Each cell that the blank reaches, with its boards, their mean distance and their greatest.
    fn by_blank(&self) -> impl Iterator<Item = (String, u64, f64, usize)> {
        (0..self.puzzle.cells()).filter_map(|cell| {
            let counts = || self.stats.summary.by_blank.iter().map(|layer| layer[cell]);
            let moves: u128 = counts()
                .zip(0..)
                .map(|(count, distance)| u128::from(count) * distance)
                .sum();
            let (boards, farthest) = (counts().sum(), counts().rposition(|count| count > 0)?);
            Some((
                self.puzzle.cell_name(Cell(cell as u32)),
                boards,
                moves as f64 / boards as f64,
                farthest,
            ))
        })
    }

    fn json(&self) -> Value {
        let (summary, [even, odd]) = (&self.stats.summary, self.stats.by_parity());
        let by_blank = self.by_blank().map(
            |(cell, count, mean, farthest)| json!({ "cell": cell, "count": count, "mean": mean, "farthest": farthest }),
        );
        let gaps = self
            .gaps()
            .into_iter()
            .map(|(gap, count)| json!({ "gap": gap, "count": count }));
        json!({
            "puzzle": summary.title,
            "complete": summary.complete,
            "boards": summary.total().to_string(),
            "counts": summary.counts,
            "radius": summary.complete.then(|| summary.depth()),
            "mean": summary.mean(),
            "mean_taxicab": self.mean_taxicab(),
            "even": even,
            "odd": odd,
            "by_blank": by_blank.collect::<Value>(),
            "by_taxicab": self.stats.by_taxicab,
            "gaps": gaps.collect::<Value>(),
            "farthest": summary.farthest.iter().map(|board| words::board(self.puzzle, board)).collect::<Value>(),
        })
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (summary, [even, odd]) = (&self.stats.summary, self.stats.by_parity());
        let (moves, (widest, most)) = (counted(summary.depth().0.into(), "move"), summary.widest());
        let partial = if summary.complete {
            String::new()
        } else {
            format!(" within {moves} (a partial search)")
        };
        writeln!(out, "puzzle    {}", words::printable(&summary.title))?;
        writeln!(out, "boards    {}{partial}", grouped(summary.total()))?;
        writeln!(
            out,
            "mean      {:.4} moves, {:.4} taxicab sum",
            summary.mean(),
            self.mean_taxicab()
        )?;
        writeln!(
            out,
            "parity    {} at an even distance, {} at an odd one",
            grouped(even),
            grouped(odd)
        )?;
        writeln!(
            out,
            "widest    {} at distance {widest}",
            counted(most, "board")
        )?;
        if let Some(&farthest) = summary.counts.last().filter(|_| summary.complete) {
            writeln!(out, "farthest  {} at {moves}", counted(farthest, "board"))?;
            for board in summary.farthest.iter().take(FARTHEST_SHOWN) {
                writeln!(out, "          {}", words::board(self.puzzle, board))?;
            }
            if farthest > FARTHEST_SHOWN as u64 {
                writeln!(
                    out,
                    "          and {} more",
                    grouped(farthest - FARTHEST_SHOWN as u64)
                )?;
            }
        }
        let blank = |(cell, boards, mean, farthest): (String, u64, f64, usize)| {
            vec![
                words::printable(&cell),
                boards.to_string(),
                format!("{mean:.4}"),
                farthest.to_string(),
            ]
        };
        table(
            out,
            "By the blank's cell",
            ["cell", "boards", "mean", "farthest"],
            self.by_blank().map(blank),
        )?;
        let gaps = self
            .gaps()
            .into_iter()
            .map(|(gap, boards)| vec![gap.to_string(), boards.to_string()]);
        table(out, "By distance less taxicab sum", ["gap", "boards"], gaps)?;

        let sums = self
            .stats
            .by_taxicab
            .iter()
            .map(Vec::len)
            .max()
            .unwrap_or(0);
        let row = |(distance, row): (usize, &Vec<u64>)| {
            let count = |sum: usize| {
                row.get(sum)
                    .filter(|&&boards| boards > 0)
                    .map_or(".".into(), u64::to_string)
            };
            [distance.to_string()]
                .into_iter()
                .chain((0..sums).map(count))
                .collect()
        };
        let heading = [String::new()]
            .into_iter()
            .chain((0..sums).map(|sum| sum.to_string()));
        let rows = self.stats.by_taxicab.iter().enumerate().map(row);
        table(
            out,
            "By distance (down) and taxicab sum (across)",
            heading,
            rows,
        )
    }
}

/// Writes columns that are aligned to the right, after an empty line and a title.
fn table(
    out: &mut dyn Write,
    title: &str,
    heading: impl IntoIterator<Item = impl Into<String>>,
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let rows: Vec<Vec<String>> = [heading.into_iter().map(Into::into).collect()]
        .into_iter()
        .chain(rows)
        .collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    writeln!(out, "\n{title}")?;
    rows.iter().try_for_each(|row| {
        let cells: Vec<String> = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:>width$}"))
            .collect();
        writeln!(out, "{}", cells.join("  "))
    })
}
