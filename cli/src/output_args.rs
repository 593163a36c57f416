//! The options of `run`, `resume` and `export` that say how the counts are written, and where.

use crate::formats::{self, Format, Options, Replay, Scale};
use crate::units::parse_duration;
use crate::{exit, output_file};
use anyhow::{Result, bail};
use puzgraph_engine::Summary;
use puzgraph_engine::table::Table;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How long a report looks for its solution, unless `--replay-limit` is given.
const DEFAULT_REPLAY_LIMIT: Duration = Duration::from_secs(10 * 60);

/// The endings of formats that cannot be written, in groups that share a remedy.
const FOREIGN_ENDINGS: [ForeignEndings; 4] = [
    ForeignEndings {
        endings: "png jpg jpeg gif webp avif heic bmp tif tiff eps ps emf wmf svgz",
        remedy: "write a .svg file and convert that",
    },
    ForeignEndings {
        endings: "pdf doc docx odt rtf ppt pptx epub tex latex typ rst ipynb",
        remedy: "write a .html, .md or .svg file and convert that",
    },
    ForeignEndings {
        endings: "xls xlsx ods tsv xml yaml yml toml jsonl parquet npy npz mat h5 hdf5 sqlite",
        remedy: "write a .csv or .json file and convert that",
    },
    ForeignEndings {
        endings: "gz bz2 xz zst zip 7z tar tgz",
        remedy: "write a plain file and compress that",
    },
];

struct ForeignEndings {
    /// The endings in lower case, with spaces between them.
    endings: &'static str,
    remedy: &'static str,
}

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// How the counts are written [default: by the ending of --output, or else table]
    #[arg(long, value_enum, value_name = "F")]
    pub format: Option<Format>,
    /// Replace this file in one step, instead of writing to standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The heading of a table, page, histogram or report [default: the puzzle]
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// Draw the histogram on a logarithmic scale
    #[arg(long)]
    pub log: bool,
    /// Replay the report's solution from this file of `puzgraph table`; a puzzle that `solve`
    /// can solve needs none
    #[arg(long, value_name = "FILE")]
    pub table: Option<PathBuf>,
    /// Write the report without a solution if none is found in this time; 0 seeks none [default:
    /// 10min]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub replay_limit: Option<Duration>,
}

/// An output whose options have been checked.
pub struct Output<'a> {
    pub format: Format,
    pub options: Options,
    /// The file to write, or `None` for standard output.
    file: Option<&'a Path>,
}

impl OutputArgs {
    /// Finds whatever is wrong with these options, so that it does not come to light only after a
    /// search of days. `inputs` and `run_dir` are what [`output_file::check`] protects.
    pub fn check(&self, inputs: &[&Path], run_dir: Option<&Path>) -> Result<Output<'_>> {
        let file = self.file();
        let format = self.chosen_format()?;
        self.check_options_suit(format)?;
        if let Some(file) = file {
            let mut inputs = inputs.to_vec();
            inputs.extend(self.table.as_deref());
            output_file::check(file, &inputs, run_dir)?;
        }
        let replay = Replay {
            table: self.table.as_deref().map(Table::open).transpose()?,
            time_limit: self.replay_limit.unwrap_or(DEFAULT_REPLAY_LIMIT),
            ..Replay::default()
        };
        let options = Options {
            terminal: file.is_none() && io::stdout().is_terminal(),
            title: self.title.clone(),
            scale: if self.log { Scale::Log } else { Scale::Linear },
            replay,
            ..Options::default()
        };
        Ok(Output {
            format,
            options,
            file,
        })
    }

    /// Returns the file to write, or `None` for standard output.
    fn file(&self) -> Option<&Path> {
        let path = self.output.as_deref()?;
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            return None;
        }
        Some(path)
    }

    /// Returns the format that `--format` names, or else the one that the file's ending implies.
    fn chosen_format(&self) -> Result<Format> {
        let file = self.file().unwrap_or(Path::new(""));
        let ending = file.extension().unwrap_or_default().to_string_lossy();
        let ending = ending.to_ascii_lowercase();
        if let Some(remedy) = remedy_for_foreign_ending(&ending) {
            let cause = format!(
                "--output {}: puzgraph cannot write the format .{ending}",
                file.display()
            );
            if self.format.is_none() {
                bail!("{cause}; {remedy}");
            }
            exit::note(format_args!(
                "warning: {cause}, so the file gets the one that --format names"
            ));
        }
        let implied = match ending.as_str() {
            "csv" => Format::Csv,
            "json" => Format::Json,
            "md" | "markdown" => Format::Markdown,
            "svg" => Format::Svg,
            "html" | "htm" => Format::Html,
            _ => Format::Table,
        };
        Ok(self.format.unwrap_or(implied))
    }

    fn check_options_suit(&self, format: Format) -> Result<()> {
        if self.log && !matches!(format, Format::Svg | Format::Html) {
            bail!(
                "--log scales a histogram, and this format has none; add --format svg or --format \
                 html"
            );
        }
        if self.table.is_some() && format != Format::Html {
            bail!("--table serves a report's solution; add --format html");
        }
        if self.replay_limit.is_some() && format != Format::Html {
            bail!("--replay-limit serves a report's solution; add --format html");
        }
        if let Some(title) = &self.title {
            if matches!(format, Format::Bfile | Format::Csv | Format::Json) {
                bail!(
                    "--title sets a heading, and this format has none; choose table, markdown, \
                     svg or html"
                );
            }
            if title.trim().is_empty() {
                bail!("--title is empty; give some words, or leave it out");
            }
        }
        Ok(())
    }
}

fn remedy_for_foreign_ending(ending: &str) -> Option<&'static str> {
    for group in FOREIGN_ENDINGS {
        if group.endings.split(' ').any(|known| known == ending) {
            return Some(group.remedy);
        }
    }
    None
}

impl Output<'_> {
    /// Writes `runs` to the file, or to standard output.
    pub fn write(self, runs: &[Summary]) -> Result<()> {
        let text = formats::render(self.format, runs, self.options)?;
        match self.file {
            Some(file) => output_file::write(file, &text),
            None => Ok(formats::print_text(&text)?),
        }
    }
}
