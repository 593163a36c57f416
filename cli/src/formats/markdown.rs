//! A page in GitHub's Markdown.

use super::facts::{self, Fact};
use super::words::{self, grouped};
use super::{Row, rows};
use puzgraph_engine::Summary;
use std::fmt::{self, Write};

const FARTHEST_SHOWN: usize = 24;

pub fn render(summary: &Summary) -> Result<String, fmt::Error> {
    let mut out = String::new();
    writeln!(out, "# {}\n", escape(&words::capitalised(&summary.title)))?;
    writeln!(out, "This run is {}.\n", facts::extent(summary))?;
    write_list(&facts::findings(summary), &mut out)?;

    writeln!(out, "\n| depth | count | cumulative |\n|---:|---:|---:|")?;
    for Row {
        depth,
        count,
        cumulative,
    } in rows(summary)
    {
        writeln!(
            out,
            "| {depth} | {} | {} |",
            grouped(count),
            grouped(cumulative)
        )?;
    }

    let (boards, more) = facts::farthest(summary, FARTHEST_SHOWN);
    if !boards.is_empty() {
        writeln!(out, "\n## Farthest boards\n")?;
        let mut lines = boards.iter().map(|board| format!("`{board}`")).chain(more);
        lines.try_for_each(|line| writeln!(out, "- {line}"))?;
    }

    writeln!(out, "\n## Checks\n")?;
    write_list(&facts::checks(summary), &mut out)?;
    writeln!(out, "\n## Provenance\n")?;
    write_list(&facts::provenance(summary), &mut out)?;
    Ok(out)
}

fn write_list(facts: &[Fact], out: &mut String) -> fmt::Result {
    facts
        .iter()
        .try_for_each(|(label, value)| writeln!(out, "- {label}: {}", escape(value)))
}

/// Users' text, so that it starts no emphasis, link, tag, entity or formula.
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
