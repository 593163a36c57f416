//! The options of a search whose counts are not the result.

use super::Meter;
use crate::search_args::MachineArgs;
use crate::signals;
use crate::units::parse_duration;
use anyhow::{Context, Result};
use puzgraph_engine::{Event, Search};
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct WorkArgs {
    /// Stop and exit with 75 after this long, as in 8h or 90min
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<Duration>,
    /// Store both of each pair of mirrored segments
    #[arg(long)]
    no_symmetry: bool,
    /// Print nothing on standard error but warnings and errors
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    machine: MachineArgs,
}

impl WorkArgs {
    /// Adds these options, signals and a display on `meter`, of which the search itself fills `search_share`.
    pub fn configure<'a>(
        &'a self,
        search: Search<'a>,
        meter: &'a Meter,
        title: &'a str,
        search_share: f64,
    ) -> Result<Search<'a>> {
        let cancel = signals::watch().context("cannot watch for signals")?;
        let search = self
            .machine
            .configure(search)
            .symmetry(!self.no_symmetry)
            .cancel(&cancel);
        Ok(self
            .time_limit
            .into_iter()
            .fold(search, Search::time_limit)
            .on_event(move |event| match event {
                Event::Warning(warning) => meter.note(format_args!("warning: {warning}")),
                _ if self.quiet => {}
                Event::Progress(progress) => {
                    let share = progress
                        .expected_states
                        .map(|expected| progress.states as f64 / expected as f64);
                    meter.show(title, search_share * share.unwrap_or(progress.layer_share));
                }
                Event::TableWritten { share } => {
                    meter.show(title, search_share + (1.0 - search_share) * share)
                }
                _ => {}
            }))
    }
}
