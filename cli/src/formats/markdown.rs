//! Writes a summary as a page in GitHub's Markdown.

use super::facts::{self, Fact};
use super::words::{self, grouped};
use super::{reproduce, rows};
use puzgraph_engine::Summary;
use std::fmt::{self, Write};

const MAX_FARTHEST_SHOWN: usize = 24;

pub fn render(summary: &Summary, title: Option<&str>) -> Result<String, fmt::Error> {
    let mut out = String::new();
    match title {
        Some(title) => writeln!(
            out,
            "# {}\n\nSearched: {}.\n",
            escape(title),
            escape(&summary.title)
        )?,
        None => writeln!(out, "# {}\n", escape(&words::capitalised(&summary.title)))?,
    }
    writeln!(out, "This run is {}.\n", facts::extent(summary))?;
    write_list(&facts::findings(summary), &mut out)?;

    writeln!(out, "\n| depth | count | cumulative |\n|---:|---:|---:|")?;
    for row in rows(summary) {
        let count = grouped(row.count);
        let cumulative = grouped(row.cumulative);
        writeln!(out, "| {} | {count} | {cumulative} |", row.depth)?;
    }

    let boards = facts::farthest_boards(summary, MAX_FARTHEST_SHOWN);
    if !boards.is_empty() {
        writeln!(out, "\n## Farthest {}s\n", facts::state_noun(summary))?;
        if let Some(note) = facts::how_boards_stand_for_states(summary) {
            writeln!(out, "{}.\n", words::capitalised(&note))?;
        }
        for board in boards {
            writeln!(out, "- `{board}`")?;
        }
        if let Some(more) = facts::farthest_not_shown(summary, MAX_FARTHEST_SHOWN) {
            writeln!(out, "- {more}")?;
        }
    }

    writeln!(out, "\n## Checks\n")?;
    write_list(&facts::checks(summary), &mut out)?;
    writeln!(out, "\n## Provenance\n")?;
    write_list(&facts::provenance(summary), &mut out)?;
    if let Some(command) = reproduce::command(summary) {
        writeln!(out, "\n## Repeating the run\n\n```sh\n{command}\n```")?;
    }
    if let Some(edges) = facts::edges(summary) {
        writeln!(out, "\nEdges: {}.", escape(&edges.join(", ")))?;
    }
    Ok(out)
}

fn write_list(facts: &[Fact], out: &mut String) -> fmt::Result {
    for fact in facts {
        writeln!(out, "- {}: {}", fact.label, escape(&fact.value))?;
    }
    Ok(())
}

/// Escapes users' text, so that it starts no emphasis, link, tag, entity or formula.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in words::printable(text).chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
