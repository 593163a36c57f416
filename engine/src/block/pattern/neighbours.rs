//! Finding the segments that one move leads to from a segment, without going through its sets.

use super::families::SetBounds;
use super::hash::{PatternHash, Scope};
use super::outline::Outline;
use crate::block::address::Segment;
use crate::puzzle::pattern::numbering::cells_of;

impl PatternHash {
    /// The segments that may hold a state one move from one of `scope`, in order and each once.
    /// Every move can be undone, so these are the segment's sources as well as its targets.
    pub(super) fn neighbours_of(&self, scope: &Scope) -> Vec<Segment> {
        let mut found = Vec::new();
        let Scope { high, family, .. } = *scope;
        if let Some(blank) = scope.blank {
            let low = family.fixed;
            let possible = family.varying & !(1 << blank);
            for path in &self.moves[blank] {
                self.follow(Outline { high, low, blank }, possible, path, &mut found);
            }
        } else {
            let taken = high.set | family.fixed;
            for from in cells_of(taken | family.varying) {
                let low = family.fixed | family.varying & 1 << from;
                for blank in cells_of(self.adjacency.neighbours(from) & !taken) {
                    let possible = family.varying & !(1 << from | 1 << blank);
                    let outline = Outline { high, low, blank };
                    self.follow(outline, possible, &[from as u8], &mut found);
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Adds the segments to which the blank's `path` takes some states. Those have the given
    /// `outline`, except that its missing low tiles may lie on any of the `possible` cells.
    fn follow(
        &self,
        mut outline: Outline,
        mut possible: u64,
        path: &[u8],
        found: &mut Vec<Segment>,
    ) {
        for from in path.iter().map(|&cell| usize::from(cell)) {
            if possible >> from & 1 == 1 {
                possible ^= 1 << from | 1 << outline.blank;
            }
            outline.slide(from, self.cells);
        }
        let bounds = SetBounds {
            sure: outline.low,
            possible,
        };
        let all_sets = self.all_sets(outline.high);
        all_sets.for_each_part(bounds, self.layout.family_sets, &mut |family| {
            found.push(self.segment_of(outline.high, family, outline.blank));
        });
    }
}
