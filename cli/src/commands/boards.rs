//! `puzgraph boards`: prints the boards of one layer, or a uniform sample of them.

use crate::exit::{self, Exit};
use crate::formats::facts;
use crate::formats::words::{self, counted, grouped, printable};
use crate::reporter::Reporter;
use crate::saved_run::load_summary;
use crate::search_args::MachineArgs;
use crate::signals;
use crate::subject::SubjectOptions;
use anyhow::{Context, Result, bail};
use puzgraph_engine::{Cancel, Depth, Error, Position, Run, Search, Stop, Summary};
use std::io::{self, BufWriter, StdoutLock, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// Print the boards at one distance from the solved one, or a sample of them
///
/// Each line is a board as `solve --batch` reads it, or starts with #. A run gives any layer that
/// it has on disk. Of the other depths it has a few sampled boards, and so has its JSON export.
/// The distances are to the run's goal, which `solve --run` takes from the run.
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("layer").required(true)))]
#[command(after_help = "Examples:
  puzgraph boards 3x3 --farthest
  puzgraph boards fifteen --depth 33 --sample 100 --seed 7
  puzgraph boards run-3x4 --depth 40 --sample 16 | puzgraph solve --batch - --run run-3x4")]
pub struct Args {
    /// A run's directory or JSON export. If there is no such path, a PUZZLE as `run` takes it, which
    /// is searched in a temporary directory
    #[arg(value_name = "RUN|PUZZLE")]
    source: PathBuf,
    /// Print the boards that are N moves from the solved one
    #[arg(long, value_name = "N", group = "layer")]
    depth: Option<u32>,
    /// Print the boards of the last layer
    #[arg(long, group = "layer")]
    farthest: bool,
    /// Print only K of them, drawn uniformly and without repeats
    #[arg(long, value_name = "K")]
    sample: Option<u64>,
    /// The same seed draws the same sample [default: 0]
    #[arg(long, value_name = "S", requires = "sample")]
    seed: Option<u64>,
    /// Do not show the progress of a search
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    subject: SubjectOptions,
    #[command(flatten)]
    machine: MachineArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let path = &args.source;
    if !path.exists() {
        search_and_print(&args)?;
        return Ok(Exit::Done);
    }
    if args.subject.is_given() {
        bail!(
            "{} is a run, whose puzzle is settled; leave out the options that describe a puzzle",
            path.display()
        );
    }
    if path.is_dir() {
        let run = args.machine.configure(Search::resume(path)).open()?;
        Listing::new(&args, &run.summary()?, Cancel::new())?.print(Some(&run))?;
    } else {
        Listing::new(&args, &load_summary(path)?, Cancel::new())?.print(None)?;
    }
    Ok(Exit::Done)
}

/// Searches the PUZZLE as deep as the wanted layer, which is then the newest and so is on disk.
fn search_and_print(args: &Args) -> Result<()> {
    let spec = args.source.to_string_lossy();
    let subject = args.subject.resolve(&spec).with_context(|| {
        let shown = printable(&spec);
        format!("there is no run at {shown}, so it is taken for a puzzle")
    })?;
    if !args.machine.data_dir.is_empty() {
        bail!("--data-dir would leave packs behind; search with `puzgraph run`, and give that run");
    }
    // Signals are caught so that the temporary directory gets deleted.
    let cancel = signals::watch()?;
    let dir = tempfile::Builder::new()
        .prefix("puzgraph-")
        .tempdir()
        .context("cannot make a temporary directory; set TMPDIR")?;
    let mut search = args.machine.configure(subject.search());
    if let Some(depth) = args.depth {
        search = search.max_depth(depth);
    }
    let mut reporter = Reporter::new(args.quiet);
    let summary = search
        .dir(dir.path())
        .samples(0)
        .cancel(&cancel)
        .on_event(move |event| reporter.event(event))
        .run()?;
    let run = args.machine.configure(Search::resume(dir.path())).open()?;
    Listing::new(args, &summary, cancel)?.print(Some(&run))
}

/// The boards that are to be printed.
struct Listing<'a> {
    source: &'a Path,
    summary: &'a Summary,
    depth: Depth,
    /// The size of the whole layer.
    count: u64,
    /// How many of those are wanted.
    wanted: u64,
    seed: u64,
    /// Whether all farthest boards were asked for.
    wants_farthest: bool,
    cancel: Cancel,
}

impl<'a> Listing<'a> {
    /// It is an error if the run has no such layer as `args` ask for.
    fn new(args: &'a Args, summary: &'a Summary, cancel: Cancel) -> Result<Self> {
        let source = args.source.display();
        let last = summary.depth();
        if args.farthest && !summary.complete {
            bail!(
                "{source}: the run is partial, so its farthest boards are not known; resume it, \
                 or ask for a --depth up to {last}"
            );
        }
        let depth = args.depth.map_or(last, Depth);
        let Some(&count) = summary.counts.get(depth.index()) else {
            if summary.complete {
                bail!("{source}: no board lies at depth {depth}; give a --depth up to {last}");
            }
            bail!("{source}: the run has not finished depth {depth}; resume it to that depth");
        };
        Ok(Self {
            source: &args.source,
            summary,
            depth,
            count,
            wanted: args.sample.map_or(count, |sample| sample.min(count)),
            seed: args.seed.unwrap_or(0),
            wants_farthest: args.farthest && args.sample.is_none(),
            cancel,
        })
    }

    /// Prints the boards from the layer if `run` has that on disk, and otherwise from the summary.
    fn print(&self, run: Option<&Run>) -> Result<()> {
        if let Some(run) = run
            && run.kept_layers().contains(&self.depth)
        {
            return self.print_from_layer(run);
        }
        let held = self.summary.sampled_positions(self.depth).len() as u64;
        if self.wanted <= held {
            let mut extent = self.extent();
            if self.wanted < self.count {
                extent += &format!(" from the {} that the run sampled", grouped(held));
            }
            let boards = self
                .summary
                .draw_positions(self.depth, self.wanted, self.seed);
            return self.print_boards(&extent, &boards);
        }
        if self.wants_farthest && !self.summary.farthest_positions().is_empty() {
            return self.print_some_farthest();
        }
        bail!(self.explain_shortage(held))
    }

    /// Says how much of the layer is wanted.
    fn extent(&self) -> String {
        if self.wanted == self.count {
            return format!("the whole layer of {}", counted(self.count, "board"));
        }
        format!(
            "{} of {}, drawn with seed {}",
            grouped(self.wanted),
            counted(self.count, "board"),
            self.seed
        )
    }

    /// Writes the comment that comes before the boards, and returns the writer for those.
    fn start(&self, extent: &str) -> io::Result<BufWriter<StdoutLock<'static>>> {
        let mut out = BufWriter::new(io::stdout().lock());
        writeln!(out, "# {}", printable(&self.summary.title))?;
        writeln!(out, "# depth {}: {extent}", self.depth)?;
        if let Some(note) = facts::how_boards_stand_for_states(self.summary) {
            writeln!(out, "# {note}")?;
        }
        Ok(out)
    }

    fn print_from_layer(&self, run: &Run) -> Result<()> {
        let mut out = self.start(&self.extent())?;
        let mut written = Ok(());
        run.sample_layer(self.depth, self.wanted, self.seed, |position| {
            written = writeln!(out, "{}", words::position(self.summary, &position));
            if written.is_err() || self.cancel.is_cancelled() {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })?;
        written?;
        out.flush()?;
        if self.cancel.is_cancelled() {
            bail!(Error::Stopped(Stop::Cancelled));
        }
        Ok(())
    }

    fn print_boards(&self, extent: &str, boards: &[Position]) -> Result<()> {
        let mut out = self.start(extent)?;
        for board in boards {
            writeln!(out, "{}", words::position(self.summary, board))?;
        }
        Ok(out.flush()?)
    }

    fn print_some_farthest(&self) -> Result<()> {
        let boards = self.summary.farthest_positions();
        let extent = format!(
            "only {} of {}, and not a uniform sample",
            grouped(boards.len() as u64),
            counted(self.count, "farthest board")
        );
        exit::note(format_args!(
            "warning: {} holds {extent}; the run's directory has them all, while its packs are kept",
            self.source.display()
        ));
        self.print_boards(&extent, &boards)
    }

    /// Says that the layer is not at hand and only `held` of its boards are, and what would help.
    fn explain_shortage(&self, held: u64) -> String {
        let mut message = format!(
            "{}: layer {} is not kept, and of its {} {} sampled; ",
            self.source.display(),
            self.depth,
            counted(self.count, "board"),
            match held {
                0 => "none was".into(),
                1 => "only 1 was".into(),
                _ => format!("only {} were", grouped(held)),
            }
        );
        if held > 0 {
            message += &format!("ask for --sample {held}, or ");
        }
        message + "give the PUZZLE to search it again, or run it with --keep-layers all"
    }
}
