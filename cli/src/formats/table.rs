//! Aligned columns. In a pipe every line but the rows starts with `#`; a terminal gets digit groups and bars.

use super::{Row, facts, rows, words};
use puzgraph_engine::Summary;
use std::fmt::{self, Write};

const LINE_WIDTH: usize = 80;
const FARTHEST_SHOWN: usize = 4;

pub fn render(summary: &Summary, terminal: bool) -> Result<String, fmt::Error> {
    let mut out = String::new();
    let comment = if terminal { "" } else { "# " };
    let number = |number: u64| {
        if terminal {
            words::grouped(number)
        } else {
            number.to_string()
        }
    };
    let widest = summary.widest().1;
    let heading = format!("{comment}depth");
    let (a, b, c) = (
        heading.len(),
        number(widest).len().max(5),
        number(summary.total()).len().max(10),
    );
    let bar_width = LINE_WIDTH.saturating_sub(a + b + c + 6);

    writeln!(out, "{comment}{}", words::printable(&summary.title))?;
    writeln!(out, "{heading}  {:>b$}  {:>c$}", "count", "cumulative")?;
    for Row {
        depth,
        count,
        cumulative,
    } in rows(summary)
    {
        write!(
            out,
            "{depth:>a$}  {:>b$}  {:>c$}",
            number(count),
            number(cumulative)
        )?;
        if terminal {
            write!(out, "  {}", bar(count as f64 / widest as f64, bar_width))?;
        }
        writeln!(out)?;
    }

    writeln!(out, "{comment}{}", facts::extent(summary))?;
    let line = |(label, value): facts::Fact| {
        format!("{}: {}", label.to_lowercase(), words::printable(&value))
    };
    let (boards, more) = facts::farthest(summary, FARTHEST_SHOWN);
    let findings = facts::findings(summary).into_iter().map(line);
    let boards = boards
        .into_iter()
        .chain(more)
        .map(|board| format!("  {board}"));
    let checks = facts::checks(summary).into_iter().map(line);
    findings
        .chain(boards)
        .chain(checks)
        .try_for_each(|line| writeln!(out, "{comment}{line}"))?;
    Ok(out)
}

/// A bar of `share` of `width` characters, to the eighth. Even the smallest layer shows.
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
        let text = render(&summary, true).unwrap();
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
        assert!(render(&summary, false).unwrap().is_ascii());
    }
}
