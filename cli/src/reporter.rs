//! Shows the progress of `run`, `resume` and `verify` on standard error: as finished layers above a
//! bar on a terminal, and as timestamped lines in a log.

use crate::formats::words::{counted, plural_ending, printable};
use crate::{exit, units};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use puzgraph_engine::{Depth, Event, Progress, Start, Summary};
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant, SystemTime};

/// A log that has been silent for this long gets a line of progress.
const LOG_INTERVAL: Duration = Duration::from_secs(30);
/// The same for a terminal that has no bar, where somebody is waiting.
const PLAIN_TERMINAL_INTERVAL: Duration = Duration::from_secs(3);
/// A finished layer is not logged if the last line is more recent than this.
const LAYER_INTERVAL: Duration = Duration::from_secs(1);
/// The position of a full progress bar.
pub const BAR_STEPS: u64 = 1000;

/// How progress is shown.
enum Style {
    /// Only warnings are shown.
    Quiet,
    /// A terminal shows each finished layer, and a bar below them.
    Bar(ProgressBar),
    /// A terminal that cannot redraw a line shows each finished layer, and lines of progress.
    PlainTerminal,
    /// A file or a pipe gets few lines, each with its time.
    Log,
}

/// Whether standard error can show a bar. It must be a terminal whose `TERM` is set and not `dumb`.
pub fn can_draw_bar() -> bool {
    !ProgressDrawTarget::stderr().is_hidden()
}

/// A listener for the events of a search.
pub struct Reporter {
    style: Style,
    last_line: Instant,
    /// Whether the search has begun any work. A finished run that is resumed never does.
    started: bool,
}

impl Reporter {
    pub fn new(quiet: bool) -> Self {
        let style = if quiet {
            Style::Quiet
        } else if can_draw_bar() {
            let template =
                ProgressStyle::with_template("{bar:16} {wide_msg}").expect("the template is valid");
            Style::Bar(ProgressBar::new(BAR_STEPS).with_style(template))
        } else if io::stderr().is_terminal() {
            Style::PlainTerminal
        } else {
            Style::Log
        };
        Self {
            style,
            last_line: Instant::now(),
            started: false,
        }
    }

    pub fn event(&mut self, event: &Event) {
        match event {
            Event::Warning(warning) => self.line(format_args!("warning: {warning}")),
            _ if matches!(self.style, Style::Quiet) => {}
            Event::Started(start) => self.show_start(start),
            Event::Progress(progress) => self.show_progress(progress),
            Event::Layer {
                depth,
                count,
                published,
                ..
            } => self.show_layer(*depth, *count, *published),
            _ => {}
        }
    }

    fn show_layer(&mut self, depth: Depth, count: u64, published: bool) {
        let check = if published { ", as published" } else { "" };
        if !matches!(self.style, Style::Log) {
            let states = counted(count, "state");
            self.line(format_args!("depth {depth} has {states}{check}"));
        } else if self.last_line.elapsed() >= LAYER_INTERVAL {
            self.line(format_args!("depth {depth} has {count} states{check}"));
        }
    }

    fn show_start(&mut self, start: &Start) {
        self.started = true;
        self.line(&start.title);
        self.line(describe_resources(start));
        if let Some(resumed) = &start.resumed {
            self.line(format_args!(
                "resuming {} at depth {}, {:.0}% built",
                start.dir.display(),
                resumed.depth,
                100.0 * resumed.layer_share
            ));
        }
    }

    fn show_progress(&mut self, progress: &Progress) {
        let interval = match &self.style {
            Style::Bar(bar) => {
                bar.set_position((share_done(progress) * BAR_STEPS as f64) as u64);
                bar.set_message(describe_progress(progress));
                return;
            }
            Style::PlainTerminal => PLAIN_TERMINAL_INTERVAL,
            Style::Log | Style::Quiet => LOG_INTERVAL,
        };
        if self.last_line.elapsed() >= interval {
            self.line(describe_progress(progress));
        }
    }

    /// Writes the closing line of a search that succeeded, unless it had no work to do.
    pub fn finish(&mut self, summary: &Summary) {
        if !self.started {
            return;
        }
        let provenance = &summary.provenance;
        let states = summary.total();
        let time = Duration::try_from_secs_f64(provenance.wall_seconds).unwrap_or_default();
        let bits = 8.0 * provenance.bytes_built as f64 / states as f64;
        self.line(format_args!(
            "{states} state{} to depth {} in {}, {bits:.2} bits a state, {} of disk at the peak",
            plural_ending(states),
            summary.depth(),
            units::duration(time),
            units::size(provenance.peak_disk_bytes),
        ));
    }

    /// Writes a line above the bar, or to the log. It is written even if the reporter is quiet.
    pub fn line(&mut self, line: impl std::fmt::Display) {
        let line = printable(&line.to_string());
        match &self.style {
            Style::Bar(bar) => bar.suspend(|| exit::note(line)),
            Style::Quiet | Style::PlainTerminal => exit::note(line),
            Style::Log => {
                let now = humantime::format_rfc3339_seconds(SystemTime::now());
                exit::note(format_args!("{now} {line}"));
            }
        }
        self.last_line = Instant::now();
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        if let Style::Bar(bar) = &self.style {
            bar.finish_and_clear();
        }
    }
}

/// Returns the share of the whole search that is done, from 0 to 1. If the size of the search is
/// unknown, the share of the current layer stands in for it.
pub fn share_done(progress: &Progress) -> f64 {
    match progress.expected_states {
        Some(expected) => progress.states as f64 / expected as f64,
        None => progress.layer_share,
    }
}

/// Gives the engine, the threads and the memory of a search on one line.
fn describe_resources(start: &Start) -> String {
    let provenance = &start.provenance;
    let mut line = format!("{} engine", provenance.engine);
    if provenance.symmetry {
        line += " with symmetry";
    }
    if let Some(kernel) = &provenance.kernel {
        line += &format!(", {kernel} kernel");
    }
    let threads = provenance.threads as u64;
    line += &format!(", {threads} thread{}", plural_ending(threads));
    line += &format!(", up to {} of memory", units::size(start.memory_bytes));
    if provenance.ranks > 1 {
        line += &format!(", on each of {} ranks", provenance.ranks);
    }
    line
}

/// Gives the depth, the rate, the disk in use and the time left on one short line.
fn describe_progress(progress: &Progress) -> String {
    let mut line = format!(
        "depth {} ({:.0}%), {} states/s, {} disk",
        progress.depth,
        100.0 * progress.layer_share,
        units::rounded(progress.states_per_second),
        units::size(progress.disk_bytes),
    );
    if let Some(left) = progress.time_left() {
        line += &format!(", {} left", units::duration(left));
    }
    line
}
