//! `puzgraph stats`: searches a puzzle and describes how its distances are spread.
//!
//! A board's taxicab sum (or Manhattan distance) adds up how far each tile is from its place in the
//! goal. Its gap is its true distance less that sum.

use crate::boards::{InnerSearchArgs, ProgressDisplay, note_goal_of_search};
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
const MAX_FARTHEST_SHOWN: usize = 20;

/// Search a puzzle, and give its mean distance, its farthest boards, and its counts by parity,
/// blank and taxicab sum
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph stats 3x3
  puzgraph stats 3x4 --blank 1,1 --json
  puzgraph stats 4x4 --max-depth 25")]
pub struct Args {
    /// Count only the boards within N moves
    #[arg(long, value_name = "N")]
    max_depth: Option<u32>,
    /// Keep the layers under this directory while they are needed [default: the temporary
    /// directory]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    puzzle: PuzzleArgs,
    #[command(flatten)]
    search: InnerSearchArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let puzzle = args.puzzle.resolve()?;
    if !args.search.quiet {
        note_goal_of_search(&puzzle);
    }
    let display = ProgressDisplay::default();
    let mut search = args
        .search
        .configure(Search::new(&puzzle), &display, "searching", 1.0)?;
    if let Some(depth) = args.max_depth {
        search = search.max_depth(depth);
    }
    if let Some(dir) = &args.dir {
        search = search.dir(dir);
    }
    let outcome = search.stats();
    display.clear();

    let report = Report {
        puzzle: &puzzle,
        stats: &outcome?,
    };
    let out = &mut io::stdout().lock();
    if args.json {
        writeln!(out, "{}", report.json())?;
    } else {
        report.write_text(out)?;
    }
    Ok(Exit::Done)
}

/// Derives figures from the engine's counts, and writes them as text or JSON.
struct Report<'a> {
    puzzle: &'a Puzzle,
    stats: &'a Stats,
}

/// The figures of the boards that have their blank on one cell.
struct BlankCell {
    name: String,
    boards: u64,
    mean_distance: f64,
    greatest_distance: usize,
}

impl Report<'_> {
    /// Counts the boards by their gap, which is negative only if a move can slide several tiles.
    fn boards_by_gap(&self) -> BTreeMap<i64, u64> {
        let mut gaps = BTreeMap::new();
        for (distance, by_sum) in self.stats.by_taxicab.iter().enumerate() {
            for (sum, &boards) in by_sum.iter().enumerate() {
                if boards > 0 {
                    *gaps.entry(distance as i64 - sum as i64).or_default() += boards;
                }
            }
        }
        gaps
    }

    fn mean_taxicab(&self) -> f64 {
        let mut total = 0;
        for by_sum in &self.stats.by_taxicab {
            for (sum, &boards) in by_sum.iter().enumerate() {
                total += sum as u128 * u128::from(boards);
            }
        }
        total as f64 / self.stats.summary.total() as f64
    }

    /// Returns the figures of each cell that the blank reaches.
    fn blank_cells(&self) -> Vec<BlankCell> {
        let mut cells = Vec::new();
        for cell in 0..self.puzzle.cells() {
            let mut boards = 0;
            let mut total_distance = 0;
            let mut greatest_distance = 0;
            for (distance, layer) in self.stats.summary.by_blank.iter().enumerate() {
                if layer[cell] > 0 {
                    boards += layer[cell];
                    total_distance += distance as u128 * u128::from(layer[cell]);
                    greatest_distance = distance;
                }
            }
            if boards > 0 {
                cells.push(BlankCell {
                    name: self.puzzle.cell_name(Cell(cell as u32)),
                    boards,
                    mean_distance: total_distance as f64 / boards as f64,
                    greatest_distance,
                });
            }
        }
        cells
    }

    fn json(&self) -> Value {
        let summary = &self.stats.summary;
        let [even, odd] = self.stats.by_parity();
        let mut by_blank = Vec::new();
        for cell in self.blank_cells() {
            by_blank.push(json!({
                "cell": cell.name,
                "count": cell.boards,
                "mean": cell.mean_distance,
                "farthest": cell.greatest_distance,
            }));
        }
        let mut gaps = Vec::new();
        for (gap, boards) in self.boards_by_gap() {
            gaps.push(json!({ "gap": gap, "count": boards }));
        }
        let farthest: Vec<String> = summary
            .farthest
            .iter()
            .map(|board| words::board(self.puzzle, board))
            .collect();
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
            "by_blank": by_blank,
            "by_taxicab": self.stats.by_taxicab,
            "gaps": gaps,
            "farthest": farthest,
        })
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_overview(out)?;
        write_table(out, "By the blank's cell", &self.blank_table())?;
        write_table(out, "By distance less taxicab sum", &self.gap_table())?;
        let title = "By distance (down) and taxicab sum (across)";
        write_table(out, title, &self.taxicab_table())
    }

    fn write_overview(&self, out: &mut dyn Write) -> io::Result<()> {
        let summary = &self.stats.summary;
        let moves = counted(summary.depth().0.into(), "move");
        writeln!(out, "puzzle    {}", words::printable(&summary.title))?;
        write!(out, "boards    {}", grouped(summary.total()))?;
        if !summary.complete {
            write!(out, " within {moves} (a partial search)")?;
        }
        writeln!(out)?;
        writeln!(
            out,
            "mean      {:.4} moves, {:.4} taxicab sum",
            summary.mean(),
            self.mean_taxicab()
        )?;
        let [even, odd] = self.stats.by_parity().map(grouped);
        writeln!(
            out,
            "parity    {even} at an even distance, {odd} at an odd one"
        )?;
        let (widest_depth, widest_count) = summary.widest();
        let widest = counted(widest_count, "board");
        writeln!(out, "widest    {widest} at distance {widest_depth}")?;

        if summary.complete
            && let Some(&farthest) = summary.counts.last()
        {
            writeln!(out, "farthest  {} at {moves}", counted(farthest, "board"))?;
            for board in summary.farthest.iter().take(MAX_FARTHEST_SHOWN) {
                writeln!(out, "          {}", words::board(self.puzzle, board))?;
            }
            let not_shown = farthest.saturating_sub(MAX_FARTHEST_SHOWN as u64);
            if not_shown > 0 {
                writeln!(out, "          and {} more", grouped(not_shown))?;
            }
        }
        Ok(())
    }

    fn blank_table(&self) -> Vec<Vec<String>> {
        let heading = ["cell", "boards", "mean", "farthest"];
        let mut rows = vec![heading.map(String::from).to_vec()];
        for cell in self.blank_cells() {
            rows.push(vec![
                words::printable(&cell.name),
                cell.boards.to_string(),
                format!("{:.4}", cell.mean_distance),
                cell.greatest_distance.to_string(),
            ]);
        }
        rows
    }

    fn gap_table(&self) -> Vec<Vec<String>> {
        let mut rows = vec![vec!["gap".into(), "boards".into()]];
        for (gap, boards) in self.boards_by_gap() {
            rows.push(vec![gap.to_string(), boards.to_string()]);
        }
        rows
    }

    /// Returns a row for each distance and a column for each taxicab sum. A dot stands for zero.
    fn taxicab_table(&self) -> Vec<Vec<String>> {
        let by_taxicab = &self.stats.by_taxicab;
        let sums = by_taxicab.iter().map(Vec::len).max().unwrap_or(0);
        let mut heading = vec![String::new()];
        heading.extend((0..sums).map(|sum| sum.to_string()));
        let mut rows = vec![heading];
        for (distance, by_sum) in by_taxicab.iter().enumerate() {
            let mut row = vec![distance.to_string()];
            for sum in 0..sums {
                row.push(match by_sum.get(sum) {
                    None | Some(0) => ".".into(),
                    Some(boards) => boards.to_string(),
                });
            }
            rows.push(row);
        }
        rows
    }
}

/// Writes an empty line, a title, and then `rows` in columns that are aligned to the right. The
/// first row is the heading.
fn write_table(out: &mut dyn Write, title: &str, rows: &[Vec<String>]) -> io::Result<()> {
    let mut widths = vec![0; rows[0].len()];
    for row in rows {
        for (width, text) in widths.iter_mut().zip(row) {
            *width = text.chars().count().max(*width);
        }
    }
    writeln!(out, "\n{title}")?;
    for row in rows {
        let padded: Vec<String> = row
            .iter()
            .zip(&widths)
            .map(|(text, width)| format!("{text:>width$}"))
            .collect();
        writeln!(out, "{}", padded.join("  "))?;
    }
    Ok(())
}
