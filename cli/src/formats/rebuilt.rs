//! Describes the layers that a deep check has built a second time.

use puzgraph_engine::{Rebuilt, Summary};

/// Says which layers were built again, how much of the run they are, and how they were built.
pub fn describe_rebuilt(rebuilt: &Rebuilt, summary: &Summary) -> String {
    let states = rebuilt.states(&summary.counts);
    let mut text = format!("depths {} to {}, ", rebuilt.first, rebuilt.last);
    if states == summary.total() {
        text += &format!("which hold all {states} states");
    } else {
        text += &format!("which hold {states} of {} states", summary.total());
    }
    if let Some(kernel) = &rebuilt.kernel {
        text += &format!(", with the {kernel} kernel");
    }
    if rebuilt.other_layout {
        text += " and another layout";
    }
    text
}
