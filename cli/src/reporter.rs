//! A search's progress on standard error: a bar on a terminal, timestamped lines anywhere else.

use crate::{exit, units};
use indicatif::{ProgressBar, ProgressStyle};
use puzgraph_engine::{Event, Progress, Start, Summary};
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant, SystemTime};

/// The longest silence in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);
/// Layers that take less than this are not each worth a line.
const LAYER_INTERVAL: Duration = Duration::from_secs(1);
const BAR_STEPS: u64 = 1000;

pub struct Reporter {
    quiet: bool,
    bar: Option<ProgressBar>,
    last_line: Instant,
    started: bool,
}

impl Reporter {
    pub fn new(quiet: bool) -> Self {
        let style =
            ProgressStyle::with_template("{bar:16} {wide_msg}").expect("the template is valid");
        let bar = (!quiet && io::stderr().is_terminal())
            .then(|| ProgressBar::new(BAR_STEPS).with_style(style));
        Self {
            quiet,
            bar,
            last_line: Instant::now(),
            started: false,
        }
    }

    pub fn event(&mut self, event: &Event) {
        match event {
            Event::Warning(warning) => self.line(format_args!("warning: {warning}")),
            _ if self.quiet => {}
            Event::Started(start) => self.start(start),
            Event::Progress(progress) => match &self.bar {
                Some(bar) => {
                    let share = progress
                        .expected_states
                        .map(|expected| progress.states as f64 / expected as f64);
                    bar.set_position(
                        (share.unwrap_or(progress.layer_share) * BAR_STEPS as f64) as u64,
                    );
                    bar.set_message(describe(progress));
                }
                None if self.last_line.elapsed() >= LOG_INTERVAL => self.line(describe(progress)),
                None => {}
            },
            Event::Layer {
                depth,
                count,
                published,
                ..
            } if self.bar.is_none() && self.last_line.elapsed() >= LAYER_INTERVAL => {
                let check = if *published { ", as published" } else { "" };
                self.line(format_args!("depth {depth} has {count} states{check}"));
            }
            _ => {}
        }
    }

    fn start(&mut self, start: &Start) {
        self.started = true;
        let Start {
            title,
            provenance,
            memory_bytes,
            ..
        } = start;
        self.line(title);
        let kernel = provenance
            .kernel
            .as_ref()
            .map_or(String::new(), |kernel| format!(", {kernel} kernel"));
        let symmetry = if provenance.symmetry {
            " with symmetry"
        } else {
            ""
        };
        let (engine, threads, memory) = (
            &provenance.engine,
            provenance.threads,
            units::size(*memory_bytes),
        );
        let ranks = if provenance.ranks > 1 {
            format!(", on each of {} ranks", provenance.ranks)
        } else {
            String::new()
        };
        let plural = if threads == 1 { "" } else { "s" };
        self.line(format_args!(
            "{engine} engine{symmetry}{kernel}, {threads} thread{plural}, up to {memory} of memory{ranks}"
        ));
        if let Some(Progress {
            depth, layer_share, ..
        }) = start.resumed
        {
            let dir = start.dir.display();
            self.line(format_args!(
                "resuming {dir} at depth {depth}, {:.0}% built",
                100.0 * layer_share
            ));
        }
    }

    /// The closing line of a search that had work to do, and did it.
    pub fn finish(&mut self, summary: &Summary) {
        if self.started {
            let provenance = &summary.provenance;
            self.line(format_args!(
                "{} state{} to depth {} in {}, {:.2} bits a state, {} of disk at the peak",
                summary.total(),
                if summary.total() == 1 { "" } else { "s" },
                summary.depth(),
                units::duration(
                    Duration::try_from_secs_f64(provenance.wall_seconds).unwrap_or_default()
                ),
                8.0 * provenance.bytes_written as f64 / summary.total() as f64,
                units::size(provenance.peak_disk_bytes),
            ));
        }
    }

    pub fn line(&mut self, line: impl std::fmt::Display) {
        match &self.bar {
            Some(bar) => bar.suspend(|| exit::note(line)),
            None if self.quiet => exit::note(line),
            None => exit::note(format_args!(
                "{} {line}",
                humantime::format_rfc3339_seconds(SystemTime::now())
            )),
        }
        self.last_line = Instant::now();
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// Depth, rate, disk and time left, on one short line.
pub fn describe(progress: &Progress) -> String {
    let (depth, share) = (progress.depth, 100.0 * progress.layer_share);
    let (rate, disk) = (
        units::rounded(progress.states_per_second),
        units::size(progress.disk_bytes),
    );
    let left = progress.time_left().map_or(String::new(), |left| {
        format!(", {} left", units::duration(left))
    });
    format!("depth {depth} ({share:.0}%), {rate} states/s, {disk} disk{left}")
}
