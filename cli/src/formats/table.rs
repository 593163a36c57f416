//! Writes a summary as plain text with aligned columns.
//!
//! On a terminal the numbers have their digits grouped, and each row has a bar. Anywhere else the
//! text is meant for programs too, so every line that is not a row starts with `#`.

use super::facts::{self, Fact};
use super::{rows, words};
use puzgraph_engine::Summary;
use std::fmt::{self, Write};

/// The width of a row with the longest bar.
const LINE_WIDTH: usize = 80;
/// What stands between two columns.
const GAP: &str = "  ";
const MAX_FARTHEST_SHOWN: usize = 4;

pub fn render(
    summary: &Summary,
    title: Option<&str>,
    terminal: bool,
) -> Result<String, fmt::Error> {
    let mut out = String::new();
    let comment = if terminal { "" } else { "# " };
    if let Some(title) = title {
        writeln!(out, "{comment}{}", words::printable(title))?;
    }
    writeln!(out, "{comment}{}", words::printable(&summary.title))?;
    write_columns(&mut out, summary, comment, terminal)?;
    for line in closing_lines(summary) {
        writeln!(out, "{comment}{line}")?;
    }
    Ok(out)
}

fn write_columns(
    out: &mut String,
    summary: &Summary,
    comment: &str,
    terminal: bool,
) -> fmt::Result {
    let number = |number: u64| {
        if terminal {
            words::grouped(number)
        } else {
            number.to_string()
        }
    };
    let (_, widest) = summary.widest();
    let depth_heading = format!("{comment}depth");
    let depth_width = depth_heading.len();
    let count_width = number(widest).len().max("count".len());
    let total_width = number(summary.total()).len().max("cumulative".len());
    let columns = |depth: &str, count: &str, total: &str| {
        format!("{depth:>depth_width$}{GAP}{count:>count_width$}{GAP}{total:>total_width$}")
    };

    let heading = columns(&depth_heading, "count", "cumulative");
    let bar_width = LINE_WIDTH.saturating_sub(heading.len() + GAP.len());
    writeln!(out, "{heading}")?;
    for row in rows(summary) {
        let depth = row.depth.to_string();
        out.push_str(&columns(
            &depth,
            &number(row.count),
            &number(row.cumulative),
        ));
        if terminal {
            let share = row.count as f64 / widest as f64;
            write!(out, "{GAP}{}", bar(share, bar_width))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Returns the lines below the rows: the findings, the farthest boards and the checks.
fn closing_lines(summary: &Summary) -> Vec<String> {
    let mut lines = vec![facts::extent(summary)];
    lines.extend(facts::findings(summary).iter().map(fact_line));
    for board in facts::farthest_boards(summary, MAX_FARTHEST_SHOWN) {
        lines.push(format!("  {board}"));
    }
    if let Some(more) = facts::farthest_not_shown(summary, MAX_FARTHEST_SHOWN) {
        lines.push(format!("  {more}"));
    }
    lines.extend(facts::checks(summary).iter().map(fact_line));
    lines
}

fn fact_line(fact: &Fact) -> String {
    let label = fact.label.to_lowercase();
    format!("{label}: {}", words::printable(&fact.value))
}

/// Draws a bar that fills `share` of `width` characters, to an eighth of a character. It is never
/// empty, so that even the smallest layer shows.
fn bar(share: f64, width: usize) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = ((share * 8.0 * width as f64).round() as usize).max(1);
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_terminal_gets_bars_and_they_fit_its_width() {
        let summary = Summary::new("steps", vec![1, 4_000_000, 2_000_000], true);
        let text = render(&summary, None, true).unwrap();
        let rows: Vec<&str> = text.lines().skip(2).take(3).collect();
        assert_eq!(rows[0], "    0          1           1  ▏");
        assert_eq!(
            rows[1],
            format!("    1  4,000,000   4,000,001  {}", "█".repeat(50))
        );
        assert_eq!(
            rows[2],
            format!("    2  2,000,000   6,000,001  {}", "█".repeat(25))
        );
        assert!(render(&summary, None, false).unwrap().is_ascii());
    }
}
