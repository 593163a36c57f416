//! The options of `table` and `stats`, which run a search only as a step towards their result.

use super::ProgressDisplay;
use crate::reporter::share_done;
use crate::search_args::MachineArgs;
use crate::signals;
use crate::units::parse_duration;
use anyhow::Result;
use puzgraph_engine::{Event, Search};
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct InnerSearchArgs {
    /// Stop and exit with 75 after this long, as in 8h or 90min
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<Duration>,
    /// Store both of each pair of mirrored segments
    #[arg(long)]
    no_symmetry: bool,
    /// Print nothing on standard error but warnings and errors
    #[arg(long, short)]
    pub quiet: bool,
    #[command(flatten)]
    machine: MachineArgs,
}

impl InnerSearchArgs {
    /// Applies these options to `search`, and makes it heed signals and show its progress under
    /// `title`. The search fills `search_share` of the bar, and writing a table fills the rest.
    pub fn configure<'a>(
        &'a self,
        search: Search<'a>,
        display: &'a ProgressDisplay,
        title: &'a str,
        search_share: f64,
    ) -> Result<Search<'a>> {
        let cancel = signals::watch()?;
        let mut search = self
            .machine
            .configure(search)
            .symmetry(!self.no_symmetry)
            .cancel(&cancel);
        if let Some(limit) = self.time_limit {
            search = search.time_limit(limit);
        }
        Ok(search.on_event(move |event| match event {
            Event::Warning(warning) => display.note(format_args!("warning: {warning}")),
            _ if self.quiet => {}
            Event::Progress(progress) => {
                display.show_share(title, search_share * share_done(progress));
            }
            Event::TableWritten { share } => {
                display.show_share(title, search_share + (1.0 - search_share) * share);
            }
            _ => {}
        }))
    }
}
