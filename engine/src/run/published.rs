//! Counts that other people have published, for comparison and for planning.

use crate::puzzle::{Metric, Puzzle, Shape};

const TABLES: &str = include_str!("published.txt");

pub(crate) struct Published {
    pub counts: Vec<u64>,
    /// Whether `counts` goes on to the last layer.
    pub complete: bool,
    pub credit: &'static str,
}

impl Published {
    /// The table of a tray, of its transpose, or of a reflection of either.
    pub fn of(puzzle: &Puzzle) -> Option<Self> {
        let Shape::Tray(grid) = puzzle.shape() else {
            return None;
        };
        let (row, col) = grid.position(puzzle.home());
        let side = |size: usize, at: usize| (size, at.min(size - 1 - at));
        let mut sides = [side(grid.rows(), row), side(grid.cols(), col)];
        sides.sort_unstable();
        let [(rows, row), (cols, col)] = sides;
        let metric = if puzzle.metric() == Metric::Single {
            "single"
        } else {
            "multi"
        };
        let name = format!("{metric} {rows} {cols} {row} {col} ");
        let table = TABLES
            .split("\n\n")
            .find_map(|table| table.strip_prefix(&name))?;
        let (extent, rest) = table.split_once(' ')?;
        let (credit, counts) = rest.split_once('\n')?;
        let counts = counts
            .split_whitespace()
            .map(|count| count.parse().ok())
            .collect::<Option<_>>()?;
        Some(Self {
            counts,
            complete: extent == "complete",
            credit,
        })
    }

    /// The published count at a depth, which past the end of a complete table is zero.
    pub fn count(&self, depth: usize) -> Option<u64> {
        self.counts
            .get(depth)
            .copied()
            .or(self.complete.then_some(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_is_found_from_its_far_corner_and_adds_up() {
        for table in TABLES.split("\n\n").skip(1) {
            let words: Vec<&str> = table.split(' ').collect();
            let [rows, cols, row, col] = [1, 2, 3, 4].map(|at| words[at].parse::<usize>().unwrap());
            let metric = if words[0] == "single" {
                Metric::Single
            } else {
                Metric::Multi
            };
            let tall = Puzzle::tray(cols, rows)
                .unwrap()
                .with_metric(metric)
                .unwrap();
            let home = tall
                .grid()
                .unwrap()
                .cell(cols - 1 - col, rows - 1 - row)
                .unwrap();
            let published = Published::of(&tall.with_home(home).unwrap()).unwrap();
            assert!(table.lines().next().unwrap().ends_with(published.credit));
            if published.complete {
                assert_eq!(
                    published.counts.iter().sum::<u64>(),
                    (3..=(rows * cols) as u64).product::<u64>()
                );
            }
        }
    }
}
