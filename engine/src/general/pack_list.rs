//! The packs that a task has to read, found without a look at all the others.
//!
//! The packs of a layer are in order and do not overlap, so a binary search finds them. Those of a
//! spill may each reach across all keys, so the plan lists for each task the ones in which it has a
//! chunk.

use crate::error::Result;
use crate::guard::{Guard, Guards};
use crate::store::{KeyRange, Layer, Pack};
use crate::sweep::Task;
use std::sync::Arc;

/// What the user is told has changed, if an item of a list is damaged.
const A_LIST: &str = "the list of what a task reads";

/// The item of [`Task::groups`] that stands for the spill's pack at `position`. Its upper half is
/// the complement of its lower half, which shows a bit that flips while the sweep is planned.
pub(super) fn item_for(position: usize) -> u64 {
    let position = position as u32;
    u64::from(position) | u64::from(!position) << 32
}

/// Some packs of a layer or of a spill.
#[derive(Clone, Copy)]
pub(super) enum PackList<'a> {
    Successive(&'a [Arc<Pack>]),
    Listed { spill: &'a Layer, items: &'a [u64] },
}

impl<'a> PackList<'a> {
    /// The packs of a layer that meet `keys`.
    pub fn of_layer(layer: &'a Layer, keys: KeyRange) -> Self {
        let packs = layer.packs();
        let rest = &packs[packs.partition_point(|pack| pack.last < keys.start)..];
        Self::Successive(&rest[..rest.partition_point(|pack| pack.first < keys.end)])
    }

    /// The packs of the spill that were listed for a merge task.
    pub fn of_spill(spill: &'a Layer, task: &'a Task) -> Self {
        let items = &task.groups;
        Self::Listed { spill, items }
    }

    pub fn len(self) -> usize {
        match self {
            Self::Successive(packs) => packs.len(),
            Self::Listed { items, .. } => items.len(),
        }
    }

    /// The pack with this number in the list. It fails if a bit of its item has flipped.
    pub fn get(self, number: usize, guards: Guards) -> Result<&'a Pack> {
        match self {
            Self::Successive(packs) => Ok(&packs[number]),
            Self::Listed { spill, items } => {
                let item = items[number];
                let position = item as u32 as usize;
                guards.require(Guard::PlannedGroups, item == item_for(position), A_LIST)?;
                match spill.packs().get(position) {
                    Some(pack) => Ok(pack),
                    None => Err(Guards::fault(A_LIST)),
                }
            }
        }
    }
}
