//! `puzgraph compare`: says whether several tables of counts agree at the depths that all have.

use crate::exit::{self, Exit};
use crate::formats::words::{counted, printable};
use crate::saved_run::{Saved, load_summary_or_counts};
use anyhow::{Result, bail};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Compare the counts of runs, exports and b-files
///
/// It exits with 0 if the depths that all of them have agree, and says how many those are.
/// Otherwise it exits with 1, and prints the first depth that differs.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph compare run-3x3 b089473.txt
  puzgraph compare fifteen fifteen.json fifteen.csv")]
pub struct Args {
    /// Two or more of: a run's directory, a JSON or CSV export, a b-file
    #[arg(required = true, num_args = 2.., value_name = "TABLE")]
    tables: Vec<PathBuf>,
}

/// One of the tables that are compared.
struct Table {
    name: String,
    counts: Vec<u64>,
    /// Whether it is of a run that has counted every state.
    complete: bool,
}

impl Table {
    fn read(path: &Path) -> Result<Self> {
        let name = printable(&path.display().to_string());
        let (counts, complete) = match load_summary_or_counts(path)? {
            Saved::Summary(summary) => (summary.counts, summary.complete),
            Saved::Counts(counts) => (counts, false),
        };
        if counts.is_empty() {
            bail!("{name}: no layer has been committed yet; compare the run once it has one");
        }
        Ok(Self {
            name,
            counts,
            complete,
        })
    }

    fn last_depth(&self) -> usize {
        self.counts.len() - 1
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let mut tables = Vec::new();
    for path in &args.tables {
        tables.push(Table::read(path)?);
    }
    let shared = tables.iter().map(|table| table.counts.len()).min();
    let shared = shared.unwrap_or(0);
    let differs_at = |&depth: &usize| {
        let first = tables[0].counts[depth];
        tables.iter().any(|table| table.counts[depth] != first)
    };
    let (text, exit) = match (0..shared).find(differs_at) {
        Some(depth) => (describe_difference(&tables, depth), Exit::No),
        None => {
            warn_of_counts_past_a_radius(&tables);
            (describe_agreement(&tables, shared), Exit::Done)
        }
    };
    exit::allow_closed_pipe(io::stdout().write_all(text.as_bytes()))?;
    Ok(exit)
}

fn describe_difference(tables: &[Table], depth: usize) -> String {
    let mut text = format!("they differ first at depth {depth}\n");
    for table in tables {
        text += &format!("  {} has {}\n", table.name, table.counts[depth]);
    }
    text
}

fn describe_agreement(tables: &[Table], shared: usize) -> String {
    // The number is not grouped in thousands, so that a script can pick it out.
    let ending = if shared == 1 { "" } else { "s" };
    let mut text = format!(
        "they agree at the {shared} depth{ending} that all have, from 0 to {}\n",
        shared - 1
    );
    for table in tables {
        if table.counts.len() > shared {
            text += &format!("  {} goes on to depth {}\n", table.name, table.last_depth());
        }
    }
    text
}

/// Only shared depths decide the answer. But a table cannot be right if it counts states deeper
/// than a complete run has any, and that deserves a word.
fn warn_of_counts_past_a_radius(tables: &[Table]) {
    let complete = tables.iter().filter(|table| table.complete);
    let Some(shortest) = complete.min_by_key(|table| table.counts.len()) else {
        return;
    };
    let beyond = shortest.counts.len();
    for table in tables {
        if let Some(&count @ 1..) = table.counts.get(beyond) {
            exit::note(format_args!(
                "warning: {} is complete at depth {}, but {} has {} at depth {beyond}",
                shortest.name,
                shortest.last_depth(),
                table.name,
                counted(count, "state")
            ));
        }
    }
}
