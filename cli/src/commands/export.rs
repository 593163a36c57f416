//! `puzgraph export`: a run's finished layers in any format.

use crate::exit::Exit;
use crate::formats::{self, Format, Options, Scale};
use anyhow::{Context, Result, ensure};
use puzgraph_engine::table::Table;
use puzgraph_engine::{Run, Summary};
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

/// The largest JSON export that is read.
const MAX_EXPORT_BYTES: u64 = 256 << 20;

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
    /// Replay the report's solution from this file of `puzgraph table`; puzzles of up to 12 cells need none
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit> {
    let output = args
        .output
        .as_deref()
        .filter(|&path| path != Path::new("-") && path != Path::new("/dev/stdout"));
    let format = args
        .format
        .or_else(|| format_of(output?))
        .unwrap_or_default();
    ensure!(
        !args.log || matches!(format, Format::Svg | Format::Html),
        "--log scales a histogram, and this format has none; add --format svg or --format html"
    );
    ensure!(
        args.table.is_none() || format == Format::Html,
        "--table serves a report's solution; add --format html"
    );
    output.map_or(Ok(()), |output| {
        spare(output, args.runs.iter().chain(&args.table))
    })?;

    let runs = args
        .runs
        .iter()
        .map(|path| load(path))
        .collect::<Result<Vec<_>>>()?;
    let options = Options {
        terminal: output.is_none() && io::stdout().is_terminal(),
        scale: if args.log { Scale::Log } else { Scale::Linear },
        table: args.table.as_deref().map(Table::open).transpose()?,
    };
    let text = formats::render(format, &runs, options)?;
    match output {
        None => io::stdout().write_all(text.as_bytes())?,
        Some(path) => replace(path, text.as_bytes()).with_context(|| {
            format!(
                "cannot write --output {}; name a file in a writable directory",
                path.display()
            )
        })?,
    }
    Ok(Exit::Done)
}

fn format_of(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "csv" => Some(Format::Csv),
        "json" => Some(Format::Json),
        "md" => Some(Format::Markdown),
        "svg" => Some(Format::Svg),
        "html" | "htm" => Some(Format::Html),
        _ => None,
    }
}

fn load(path: &Path) -> Result<Summary> {
    if path.is_dir() || !path.exists() {
        return Ok(Run::open(path)?.summary()?);
    }
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_EXPORT_BYTES).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    formats::read(&bytes).with_context(|| path.display().to_string())
}

/// Refuses an output that would replace an input, or a file of any run.
fn spare(output: &Path, mut inputs: impl Iterator<Item = impl AsRef<Path>>) -> Result<()> {
    let target = resolved(output)?;
    let name = target
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let holds_run = |dir: &Path| dir.join("manifest.spare.json").exists() || Run::open(dir).is_ok();
    let is_record =
        matches!(&*name, "manifest.json" | "manifest.spare.json") || name.starts_with("claim-");
    let shown = output.display();
    ensure!(
        !(name.ends_with(".pack") || is_record && target.parent().is_some_and(holds_run)),
        "--output {shown} is a name that a run uses for its own files; name another file"
    );
    ensure!(
        !inputs.any(|input| input
            .as_ref()
            .canonicalize()
            .is_ok_and(|input| input == target)),
        "--output {shown} would replace what is being exported; name another file"
    );
    Ok(())
}

/// Where `path` leads, whether or not there is a file.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

/// Puts `bytes` at `path` whole or not at all. A link is followed, and a device or pipe is written in place.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let path = resolved(path)?;
    // An ordinary new file gets the permissions that the user's umask gives, where a temporary one would be private.
    let create = |name: &Path| File::create_new(name);
    let mut new = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(bytes)?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}
