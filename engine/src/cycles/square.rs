//! Finds a tour for any 3-cycle quickly, though not a shortest one, by way of a square.
//!
//! The tour has three parts. It first *gathers* the blank and the three tiles on a square of four
//! cells, whatever that does to the other tiles. It then takes the blank once round the square:
//!
//! ```text
//! . A      A .      A C      A C      . C
//! B C  ->  B C  ->  B .  ->  . B  ->  A B
//! ```
//!
//! Now A is where B was, B is where C was, and C is where A was. The last part plays the gathering
//! backwards, which puts all other tiles back and takes each of the three to the old cell of the
//! next. In group theory this is called conjugation.
//!
//! Only four cells matter for the gathering, so one breadth-first search over all placements of the
//! blank and three tiles finds the shortest gathering for every 3-cycle.

use crate::puzzle::{Cell, Path, Puzzle};

/// The cells of the blank and of the three tiles.
#[derive(Clone, Copy)]
struct Placement {
    blank: u8,
    tiles: [u8; 3],
}

impl Placement {
    /// The placement after the tile on `from`, which may be any tile, has slid into the blank.
    #[inline]
    fn after_slide(self, from: u8) -> Self {
        let mut tiles = self.tiles;
        for cell in &mut tiles {
            if *cell == from {
                *cell = self.blank;
            }
        }
        Self { blank: from, tiles }
    }

    /// A different number below `cells` to the fourth power for each placement.
    #[inline]
    fn index(self, cells: usize) -> usize {
        let [a, b, c] = self.tiles.map(usize::from);
        ((c * cells + b) * cells + a) * cells + usize::from(self.blank)
    }
}

/// The mark of a placement from which the tiles cannot be gathered.
const UNREACHED: u8 = u8::MAX;
/// The mark of a placement that is gathered. Modulo 3 it equals that placement's distance, 0.
const GATHERED: u8 = 3;

/// How far every placement of the blank and three tiles is from being gathered.
pub(super) struct SquareTours {
    /// The cells beside each cell.
    neighbours: Vec<Vec<u8>>,
    /// For each placement, one of the two marks above or else its distance modulo 3. As in a table
    /// of distances, that is enough to tell which neighbours are nearer.
    marks: Vec<u8>,
}

impl SquareTours {
    pub fn of(puzzle: &Puzzle) -> Self {
        let cells = puzzle.cells();
        let mut neighbours: Vec<Vec<u8>> = Vec::new();
        for cell in 0..cells as u32 {
            let slides = puzzle.slides(Cell(cell));
            neighbours.push(slides.iter().map(|slide| slide.from.0 as u8).collect());
        }

        let mut marks = vec![UNREACHED; cells.pow(4)];
        let mut layer = gathered_placements(&neighbours);
        for placement in &layer {
            marks[placement.index(cells)] = GATHERED;
        }
        let mut residue = 0;
        while !layer.is_empty() {
            residue = (residue + 1) % 3;
            let mut next_layer = Vec::new();
            for placement in layer {
                for &from in &neighbours[usize::from(placement.blank)] {
                    let next = placement.after_slide(from);
                    let mark = &mut marks[next.index(cells)];
                    if *mark == UNREACHED {
                        *mark = residue;
                        next_layer.push(next);
                    }
                }
            }
            layer = next_layer;
        }
        Self { neighbours, marks }
    }

    /// A tour from `blank` that takes the tile on each of `cells` to the next. It is `None` if the
    /// tiles cannot be gathered on a square.
    pub fn tour(&self, blank: Cell, cells: [Cell; 3]) -> Option<Path> {
        let mut placement = Placement {
            blank: blank.0 as u8,
            tiles: cells.map(|cell| cell.0 as u8),
        };
        // The cells that the blank visits while it gathers the tiles, from its first one.
        let mut gathering = vec![placement.blank];
        while self.mark(placement) != GATHERED {
            placement = self.nearer_placement(placement)?;
            gathering.push(placement.blank);
        }

        let [a, b, c] = placement.tiles;
        let mut visited = gathering.clone();
        visited.extend([a, c, b]);
        visited.extend(gathering.iter().rev());
        let visited = without_reversals(&visited);
        let slides = visited[1..].iter().map(|&cell| Cell(cell.into()));
        Some(Path::through(slides))
    }

    fn mark(&self, placement: Placement) -> u8 {
        self.marks[placement.index(self.neighbours.len())]
    }

    /// The first placement, one slide away, that is nearer to being gathered.
    fn nearer_placement(&self, placement: Placement) -> Option<Placement> {
        let mark = self.mark(placement);
        for &from in &self.neighbours[usize::from(placement.blank)] {
            let next = placement.after_slide(from);
            let next_mark = self.mark(next);
            if next_mark != UNREACHED && (next_mark + 1) % 3 == mark {
                return Some(next);
            }
        }
        None
    }
}

/// Every placement on a square in which the first two tiles are beside the blank, and the third is
/// opposite it.
fn gathered_placements(neighbours: &[Vec<u8>]) -> Vec<Placement> {
    let beside = |cell: u8| &neighbours[usize::from(cell)];
    let mut placements = Vec::new();
    for blank in 0..neighbours.len() as u8 {
        for &a in beside(blank) {
            for &b in beside(blank) {
                for &c in beside(a) {
                    if a != b && c != blank && beside(b).contains(&c) {
                        let tiles = [a, b, c];
                        placements.push(Placement { blank, tiles });
                    }
                }
            }
        }
    }
    placements
}

/// The blank's cells without each pair of slides in which the second undoes the first.
fn without_reversals(visited: &[u8]) -> Vec<u8> {
    let mut kept: Vec<u8> = Vec::new();
    for &cell in visited {
        let goes_back = kept.len() >= 2 && kept[kept.len() - 2] == cell;
        if goes_back {
            kept.pop();
        } else {
            kept.push(cell);
        }
    }
    kept
}
