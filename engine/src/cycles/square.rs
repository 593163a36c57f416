//! Tours by conjugation: gather three tiles on a square with the blank, go round once, and undo the gathering.

use crate::puzzle::Path;
use crate::puzzle::{Cell, Puzzle};

/// The cells of the blank and of the three tiles.
type Spot = [u8; 4];

const UNSEEN: u8 = u8::MAX;
const GATHERED: u8 = 3;

/// How far every placement of the blank and three tiles is from being gathered.
pub(super) struct Squares {
    beside: Vec<Vec<u8>>,
    /// The slides modulo 3, or one of the two marks.
    residues: Vec<u8>,
}

impl Squares {
    pub fn of(puzzle: &Puzzle) -> Self {
        let beside = |cell| {
            puzzle
                .slides(Cell(cell))
                .iter()
                .map(|slide| slide.from.0 as u8)
                .collect()
        };
        let beside: Vec<Vec<u8>> = (0..puzzle.cells() as u32).map(beside).collect();
        let mut layer: Vec<Spot> = Vec::new();
        for (blank, near) in (0..).zip(&beside) {
            for (&a, &b) in near
                .iter()
                .flat_map(|a| near.iter().map(move |b| (a, b)))
                .filter(|(a, b)| a != b)
            {
                let is_corner = |c: &&u8| **c != blank && beside[usize::from(b)].contains(c);
                layer.extend(
                    beside[usize::from(a)]
                        .iter()
                        .filter(is_corner)
                        .map(|&c| [blank, a, b, c]),
                );
            }
        }
        let mut residues = vec![UNSEEN; beside.len().pow(4)];
        layer
            .iter()
            .for_each(|&spot| residues[index(&beside, spot)] = GATHERED);
        for residue in [1, 2, 0].into_iter().cycle() {
            let mut next = Vec::new();
            for spot in layer.iter().flat_map(|&spot| neighbours(&beside, spot)) {
                if let unseen @ &mut UNSEEN = &mut residues[index(&beside, spot)] {
                    *unseen = residue;
                    next.push(spot);
                }
            }
            if next.is_empty() {
                break;
            }
            layer = next;
        }
        Self { beside, residues }
    }

    /// A tour from `blank` that takes the tile on each of `cells` to the next, if they can be gathered.
    pub fn tour(&self, blank: Cell, cells: [Cell; 3]) -> Option<Path> {
        let residue = |spot: Spot| {
            Some(self.residues[index(&self.beside, spot)]).filter(|&mark| mark != UNSEEN)
        };
        let mut spot = [blank, cells[0], cells[1], cells[2]].map(|cell| cell.0 as u8);
        let mut way = vec![spot[0]];
        while let here @ ..GATHERED = residue(spot)? {
            spot = neighbours(&self.beside, spot)
                .find(|&next| residue(next).is_some_and(|it| (it + 1) % 3 == here))?;
            way.push(spot[0]);
        }
        let [_, a, b, c] = spot;
        let mut tour: Vec<u8> = Vec::new();
        for &cell in way.iter().chain(&[a, c, b]).chain(way.iter().rev()) {
            // A step that undoes the last one takes it away.
            if tour.len() >= 2 && tour[tour.len() - 2] == cell {
                tour.truncate(tour.len() - 1)
            } else {
                tour.push(cell)
            }
        }
        Some(Path::through(
            tour[1..].iter().map(|&cell| Cell(cell.into())),
        ))
    }
}

fn index(beside: &[Vec<u8>], spot: Spot) -> usize {
    spot.iter()
        .rev()
        .fold(0, |index, &cell| index * beside.len() + usize::from(cell))
}

fn neighbours(beside: &[Vec<u8>], [blank, a, b, c]: Spot) -> impl Iterator<Item = Spot> {
    beside[usize::from(blank)].iter().map(move |&from| {
        let slid = |cell| if cell == from { blank } else { cell };
        [from, slid(a), slid(b), slid(c)]
    })
}
