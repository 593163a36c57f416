//! The progress of work that may or may not take long.

use crate::{exit, remedies};
use indicatif::{ProgressBar, ProgressStyle};
use puzgraph_engine::solve::{Event, Method};
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Work that is over sooner than this is not reported.
const PATIENCE: Duration = Duration::from_millis(500);
/// The time between two lines about one task, away from a terminal.
const LINE_INTERVAL: Duration = Duration::from_secs(20);

/// Shows on standard error how long work is going: by a bar on a terminal, and by a line now and then elsewhere.
#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<Option<Task>>>);

struct Task {
    title: String,
    began: Instant,
    bar: Option<ProgressBar>,
    last_line: Option<Instant>,
}

impl Drop for Task {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl Meter {
    /// Shows the share of a task that is done.
    pub fn show(&self, title: &str, done: f64) {
        self.update(
            title,
            "{prefix} [{wide_bar}] {percent}% {elapsed}",
            |task| match &task.bar {
                Some(bar) => bar.set_position((done * 1000.0) as u64),
                None if task
                    .last_line
                    .is_none_or(|last| last.elapsed() > LINE_INTERVAL) =>
                {
                    exit::note(format_args!("{title}: {:.0}%", done * 100.0));
                    task.last_line = Some(Instant::now());
                }
                None => {}
            },
        );
    }

    /// Ends the display, so that a result can be written.
    pub fn clear(&self) {
        drop(self.0.lock().map(|mut task| task.take()));
    }

    /// Ends the display, and writes a line in its place.
    pub fn note(&self, line: impl std::fmt::Display) {
        self.clear();
        exit::note(line);
    }

    /// Shows a solver's news.
    pub fn follow(&self, event: Event) {
        match event {
            Event::Building { method, path, done } => {
                let what = if method == Method::Table {
                    "a table"
                } else {
                    "pattern databases"
                };
                self.show(&format!("building {what} for this and later solves"), done);
                if done == 1.0 {
                    self.note(format_args!("note: built {what}: {}", path.display()));
                }
            }
            Event::Bound(bound) => self.update(
                "searching",
                "{spinner} {prefix}: {msg} ({elapsed})",
                |task| {
                    let message = format!("at least {bound} moves");
                    match &task.bar {
                        Some(bar) => bar.set_message(message),
                        None => exit::note(format_args!(
                            "searching: {message} ({:.1} s)",
                            task.began.elapsed().as_secs_f64()
                        )),
                    }
                },
            ),
            Event::Waiting(dir) => self.note(format_args!(
                "note: waiting for another process to build in {}",
                dir.display()
            )),
            Event::Damaged(cause) => self.note(format_args!(
                "warning: rebuilding a cached file, since {}",
                remedies::cause_message(cause)
            )),
            Event::NotKept(cause) => self.note(format_args!(
                "warning: nothing is cached (see --cache-dir): {}",
                remedies::cause_message(cause)
            )),
            _ => {}
        }
    }

    /// Begins the task unless it is under way, and calls `show` once it has lasted long enough to matter.
    fn update(&self, title: &str, template: &str, show: impl FnOnce(&mut Task)) {
        let Ok(mut task) = self.0.lock() else { return };
        task.take_if(|task| task.title != title);
        let begin = || Task {
            title: title.into(),
            began: Instant::now(),
            bar: None,
            last_line: None,
        };
        let task = task.get_or_insert_with(begin);
        if task.began.elapsed() < PATIENCE {
            return;
        }
        if task.bar.is_none() && io::stderr().is_terminal() {
            let style = ProgressStyle::with_template(template)
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(1000)
                .with_style(style.progress_chars("=> "))
                .with_prefix(task.title.clone());
            let bar = task.bar.insert(bar.with_elapsed(task.began.elapsed()));
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        show(task);
    }
}
