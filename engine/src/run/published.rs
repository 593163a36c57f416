//! The counts that other people have published for some trays. A search compares its own counts
//! with them, and a plan uses them to predict sizes. They are never reported as results.

use crate::puzzle::{Metric, Puzzle, Shape};

/// The file's opening comment gives its format and its sources.
const TABLES: &str = include_str!("published.txt");

/// The published counts of one puzzle.
pub(crate) struct Published {
    /// The number of boards at each depth, from depth 0.
    pub counts: Vec<u64>,
    /// Whether `counts` goes on to the last layer.
    pub complete: bool,
    /// Who published them.
    pub credit: &'static str,
}

/// The rows or the columns of a tray, described in a way that no reflection changes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Axis {
    len: usize,
    /// The distance of the blank's home from the nearer end.
    home: usize,
}

impl Axis {
    fn new(len: usize, home: usize) -> Self {
        let home = home.min(len - 1 - home);
        Self { len, home }
    }
}

impl Published {
    /// The published counts of a puzzle, if there are any.
    pub fn of(puzzle: &Puzzle) -> Option<Self> {
        let heading = heading_of(puzzle)?;
        let table = TABLES
            .split("\n\n")
            .find_map(|table| table.strip_prefix(&heading))?;
        let (extent, rest) = table.split_once(' ')?;
        let (credit, numbers) = rest.split_once('\n')?;
        let mut counts = Vec::new();
        for number in numbers.split_whitespace() {
            counts.push(number.parse().ok()?);
        }
        Some(Self {
            counts,
            complete: extent == "complete",
            credit,
        })
    }

    /// The published count at a depth. Past the end of a complete table it is zero.
    pub fn count(&self, depth: usize) -> Option<u64> {
        match self.counts.get(depth) {
            Some(&count) => Some(count),
            None if self.complete => Some(0),
            None => None,
        }
    }
}

/// The words that a tray's table starts with. Transposing or reflecting a tray changes no count, so
/// all such variants share a table: the one with the fewest rows and the home nearest the top left.
fn heading_of(puzzle: &Puzzle) -> Option<String> {
    let Shape::Tray(grid) = puzzle.shape() else {
        return None;
    };
    let (home_row, home_col) = grid.position(puzzle.home());
    let mut rows = Axis::new(grid.rows(), home_row);
    let mut cols = Axis::new(grid.cols(), home_col);
    if rows > cols {
        std::mem::swap(&mut rows, &mut cols);
    }
    let metric = if puzzle.metric() == Metric::Single {
        "single"
    } else {
        "multi"
    };
    Some(format!(
        "{metric} {} {} {} {} ",
        rows.len, cols.len, rows.home, cols.home
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_is_found_from_a_transposed_and_reflected_tray_and_adds_up() {
        // The first paragraph of the file is its comment.
        for table in TABLES.split("\n\n").skip(1) {
            let heading = table.lines().next().unwrap();
            let words: Vec<&str> = heading.split(' ').collect();
            let metric = if words[0] == "single" {
                Metric::Single
            } else {
                Metric::Multi
            };
            let rows: usize = words[1].parse().unwrap();
            let cols: usize = words[2].parse().unwrap();
            let home_row: usize = words[3].parse().unwrap();
            let home_col: usize = words[4].parse().unwrap();

            let transposed = Puzzle::tray(cols, rows).unwrap();
            let transposed = transposed.with_metric(metric).unwrap();
            let grid = transposed.grid().unwrap();
            let far_home = grid.cell(cols - 1 - home_col, rows - 1 - home_row).unwrap();
            let published = Published::of(&transposed.with_home(far_home).unwrap()).unwrap();

            assert!(heading.ends_with(published.credit));
            if published.complete {
                let half_of_all_boards: u64 = (3..=(rows * cols) as u64).product();
                assert_eq!(published.counts.iter().sum::<u64>(), half_of_all_boards);
            }
        }
    }
}
