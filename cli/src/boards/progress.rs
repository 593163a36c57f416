//! Shows the progress of work that is usually over at once but sometimes takes long, such as
//! solving a board or building a table.

use crate::reporter::{BAR_STEPS, can_draw_bar};
use crate::{exit, remedies};
use indicatif::{ProgressBar, ProgressStyle};
use puzgraph_engine::solve::{Event, Method};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Work that is over sooner than this is not shown.
const SHOW_AFTER: Duration = Duration::from_millis(500);
/// The time between two lines about one activity, when there is no terminal for a bar.
const LINE_INTERVAL: Duration = Duration::from_secs(20);
/// The time between two redrawings of a bar.
const TICK_INTERVAL: Duration = Duration::from_millis(200);

const BAR_TEMPLATE: &str = "{prefix} [{wide_bar}] {percent}% {elapsed}";
const SPINNER_TEMPLATE: &str = "{spinner} {prefix}: {msg} ({elapsed})";

/// Shows one activity at a time on standard error: as a bar on a terminal, and as an occasional
/// line anywhere else. Clones share one display.
#[derive(Clone, Default)]
pub struct ProgressDisplay {
    current: Arc<Mutex<Option<Activity>>>,
}

impl ProgressDisplay {
    /// Shows the share of the activity called `title` that is done, from 0 to 1.
    pub fn show_share(&self, title: &str, done: f64) {
        self.update(title, BAR_TEMPLATE, |activity| {
            if let Some(bar) = &activity.bar {
                bar.set_position((done * BAR_STEPS as f64) as u64);
            } else if activity.line_is_due() {
                exit::note(format_args!("{title}: {:.0}%", done * 100.0));
                activity.last_line = Some(Instant::now());
            }
        });
    }

    /// Ends the current activity and erases its bar, so that a result can be written.
    pub fn clear(&self) {
        if let Ok(mut current) = self.current.lock() {
            *current = None;
        }
    }

    /// Ends the current activity, and writes a line in its place.
    pub fn note(&self, line: impl std::fmt::Display) {
        self.clear();
        exit::note(line);
    }

    pub fn show_solver_event(&self, event: Event) {
        match event {
            Event::Building { method, path, done } => self.show_building(method, path, done),
            Event::Bound(moves) => self.show_lower_bound(moves),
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
            Event::Abandoned(method) => self.note(format_args!(
                "note: building {} cannot be resumed, so the next solve begins it again",
                file_of(method)
            )),
            Event::NoRoomForPatterns(bytes) => self.note(format_args!(
                "warning: searching without pattern databases, which is far slower; they need \
                 {}MiB of memory (see --memory)",
                bytes.div_ceil(1 << 20)
            )),
            _ => {}
        }
    }

    fn show_building(&self, method: Method, path: &Path, done: f64) {
        let what = file_of(method);
        self.show_share(&format!("building {what} for this and later solves"), done);
        if done == 1.0 {
            self.note(format_args!("note: built {what}: {}", path.display()));
        }
    }

    /// Shows how many moves the solver has so far proved that a board needs.
    fn show_lower_bound(&self, moves: usize) {
        // The share of a long series of searches says more than the bound of one of them.
        if self.is_showing_a_share() {
            return;
        }
        self.update("searching", SPINNER_TEMPLATE, |activity| {
            let message = format!("at least {moves} moves");
            if let Some(bar) = &activity.bar {
                bar.set_message(message);
            } else {
                let seconds = activity.began.elapsed().as_secs_f64();
                exit::note(format_args!("searching: {message} ({seconds:.1} s)"));
            }
        });
    }

    fn is_showing_a_share(&self) -> bool {
        let Ok(current) = self.current.lock() else {
            return false;
        };
        current.as_ref().is_some_and(|activity| activity.has_share)
    }

    /// Makes `title` the current activity, and calls `show` if it has lasted long enough to matter.
    fn update(&self, title: &str, template: &str, show: impl FnOnce(&mut Activity)) {
        let Ok(mut current) = self.current.lock() else {
            return;
        };
        if let Some(activity) = &*current
            && activity.title != title
        {
            *current = None;
        }
        let activity = current.get_or_insert_with(|| Activity::new(title));
        activity.has_share = template == BAR_TEMPLATE;
        if activity.began.elapsed() < SHOW_AFTER {
            return;
        }
        if activity.bar.is_none() && can_draw_bar() {
            activity.start_bar(template);
        }
        show(activity);
    }
}

/// Names the file that `method` needs.
fn file_of(method: Method) -> &'static str {
    if method == Method::Table {
        "a table"
    } else {
        "pattern databases"
    }
}

/// The work that is being shown. Dropping it erases its bar.
struct Activity {
    title: String,
    /// Whether it is known what share of the work is done.
    has_share: bool,
    began: Instant,
    bar: Option<ProgressBar>,
    last_line: Option<Instant>,
}

impl Activity {
    fn new(title: &str) -> Self {
        Self {
            title: title.into(),
            has_share: false,
            began: Instant::now(),
            bar: None,
            last_line: None,
        }
    }

    fn line_is_due(&self) -> bool {
        self.last_line
            .is_none_or(|last| last.elapsed() > LINE_INTERVAL)
    }

    fn start_bar(&mut self, template: &str) {
        let style = ProgressStyle::with_template(template)
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("=> ");
        let bar = ProgressBar::new(BAR_STEPS)
            .with_style(style)
            .with_prefix(self.title.clone())
            .with_elapsed(self.began.elapsed());
        bar.enable_steady_tick(TICK_INTERVAL);
        self.bar = Some(bar);
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
