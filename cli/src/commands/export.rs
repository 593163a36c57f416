//! `puzgraph export`: writes the counts of a run's finished layers in any format.

use crate::exit::Exit;
use crate::formats::{self, Format, Options, Scale};
use crate::saved_run::load_summary;
use anyhow::{Context, Result, bail};
use puzgraph_engine::Run;
use puzgraph_engine::table::Table;
use rustix::io::Errno;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

/// Write a run's counts as a table, b-file, CSV, JSON, Markdown, histogram or report
///
/// Only finished layers are shown, and the run is only read, so this is safe while the run goes on.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph export run-3x4 --format bfile --output b3x4.txt
  puzgraph export run-3x4 --format html --output report.html
  puzgraph export run-3x4 run-2x6 --format svg --log --output both.svg")]
pub struct Args {
    /// A run's directory, or a JSON export of one. A histogram overlays several
    #[arg(required = true, value_name = "DIR")]
    runs: Vec<PathBuf>,
    /// The format [default: by the ending of --output, or else table]
    #[arg(long, value_enum, value_name = "F")]
    format: Option<Format>,
    /// Replace this file in one step, instead of writing to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the histogram on a logarithmic scale
    #[arg(long)]
    log: bool,
    /// Replay the report's solution from this file of `puzgraph table`; puzzles of up to 12 cells
    /// need none
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
}

impl Args {
    /// Returns the file to write, or `None` for standard output.
    fn output_file(&self) -> Option<&Path> {
        let path = self.output.as_deref()?;
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            return None;
        }
        Some(path)
    }

    /// Returns the format to write, and checks that the other options suit it.
    fn checked_format(&self) -> Result<Format> {
        let implied = self.output_file().and_then(format_of_extension);
        let format = self.format.or(implied).unwrap_or_default();
        if self.log && !matches!(format, Format::Svg | Format::Html) {
            bail!(
                "--log scales a histogram, and this format has none; add --format svg or --format \
                 html"
            );
        }
        if self.table.is_some() && format != Format::Html {
            bail!("--table serves a report's solution; add --format html");
        }
        Ok(format)
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let output = args.output_file();
    let format = args.checked_format()?;
    if let Some(output) = output {
        check_output_harms_nothing(output, &args)?;
    }

    let mut runs = Vec::new();
    for path in &args.runs {
        runs.push(load_summary(path)?);
    }
    let options = Options {
        terminal: output.is_none() && io::stdout().is_terminal(),
        scale: if args.log { Scale::Log } else { Scale::Linear },
        table: args.table.as_deref().map(Table::open).transpose()?,
    };
    let text = formats::render(format, &runs, options)?;
    match output {
        None => io::stdout().write_all(text.as_bytes())?,
        Some(path) => replace_file(path, text.as_bytes()).with_context(|| {
            format!(
                "cannot write --output {}; name a file in a writable directory",
                path.display()
            )
        })?,
    }
    Ok(Exit::Done)
}

fn format_of_extension(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "csv" => Some(Format::Csv),
        "json" => Some(Format::Json),
        "md" => Some(Format::Markdown),
        "svg" => Some(Format::Svg),
        "html" | "htm" => Some(Format::Html),
        _ => None,
    }
}

/// Refuses an output that would replace one of the inputs, or a file of any run.
fn check_output_harms_nothing(output: &Path, args: &Args) -> Result<()> {
    let target = real_path(output)?;
    let shown = output.display();
    if belongs_to_a_run(&target) {
        bail!("--output {shown} is a name that a run uses for its own files; name another file");
    }
    for input in args.runs.iter().chain(&args.table) {
        if input.canonicalize().is_ok_and(|input| input == target) {
            bail!("--output {shown} would replace what is being exported; name another file");
        }
    }
    Ok(())
}

/// Whether a run has, or may later have, a file at `path`.
fn belongs_to_a_run(path: &Path) -> bool {
    const MANIFEST: &str = "manifest.json";
    const SPARE_MANIFEST: &str = "manifest.spare.json";
    // Some file systems ignore case.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_lowercase();
    // Packs may also lie in a data directory, which has no manifest to be recognised by.
    if name.ends_with(".pack") {
        return true;
    }
    if name != MANIFEST && name != SPARE_MANIFEST && !name.starts_with("claim-") {
        return false;
    }
    path.parent()
        .is_some_and(|dir| dir.join(SPARE_MANIFEST).exists() || Run::open(dir).is_ok())
}

/// Returns `path` as an absolute path, with its links followed if the file exists.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

/// Puts `bytes` at `path` whole or not at all, by renaming a temporary file. A link is followed. A
/// device or pipe cannot be replaced, so it is written directly.
fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let path = real_path(path)?;
    let dir = path.parent().unwrap_or(&path);
    // tempfile would make the file private. Created this way, it follows the user's umask.
    let mut new = tempfile::Builder::new().make_in(dir, |name| File::create_new(name))?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(bytes)?;
    match new.as_file().sync_all() {
        // macOS refuses its strongest kind of sync on some file systems, such as SMB.
        Err(error) if Errno::from_io_error(&error) == Some(Errno::NOTSUP) => {
            rustix::fs::fsync(new.as_file())?;
        }
        synced => synced?,
    }
    new.persist(path)?;
    Ok(())
}
