//! The report: one file with no script and no request. Radio buttons and its style sheet do all the switching.

mod drawing;
mod replay;

use super::facts::{self, Fact};
use super::svg::{Figure, Scale};
use super::words::{self, grouped, markup};
use super::{Row, rows};
use anyhow::Result;
use puzgraph_engine::Summary;
use puzgraph_engine::puzzle::{Puzzle, Shape};
use puzgraph_engine::table::Table;
use std::fmt::{self, Write};

const FARTHEST_SHOWN: usize = 24;

/// The whole page. Its histogram opens on `scale`, and its solution comes from `table` if there is one.
pub fn render(summary: &Summary, scale: Scale, table: Option<Table>) -> Result<String> {
    let title = markup(&words::capitalised(&summary.title));
    let mut page = format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
<p class="{class}">{extent}.</p>
"#,
        style = include_str!("report.css"),
        class = if summary.complete {
            "extent"
        } else {
            "extent partial"
        },
        extent = words::capitalised(&facts::extent(summary)),
    );
    list(&mut page, &facts::findings(summary))?;
    histogram(&mut page, summary, scale)?;
    if let Some((puzzle, board)) = summary.puzzle.as_ref().zip(summary.farthest.first()) {
        farthest(&mut page, summary, puzzle)?;
        replay::section(&mut page, summary, puzzle, board, table)?;
    }
    counts(&mut page, summary)?;
    writeln!(page, "<h2>Checks</h2>")?;
    list(&mut page, &facts::checks(summary))?;
    writeln!(page, "<h2>Provenance</h2>")?;
    list(&mut page, &facts::provenance(summary))?;
    Ok(page + "</body>\n</html>\n")
}

fn list(page: &mut String, facts: &[Fact]) -> fmt::Result {
    writeln!(page, "<dl>")?;
    facts.iter().try_for_each(|(label, value)| {
        writeln!(page, "<dt>{label}</dt><dd>{}</dd>", markup(value))
    })?;
    writeln!(page, "</dl>")
}

/// Each scale is drawn twice, since the text of a wide figure would be too small on a phone.
fn histogram(page: &mut String, summary: &Summary, opening: Scale) -> Result<()> {
    let scales = [
        (Scale::Linear, "linear", "Linear"),
        (Scale::Log, "log", "Logarithmic"),
    ];
    writeln!(page, "<h2>Histogram</h2>\n<section class=\"histogram\">")?;
    for (scale, id, name) in scales {
        let checked = if scale == opening { " checked" } else { "" };
        writeln!(
            page,
            r#"<input type="radio" name="scale" id="{id}"{checked}><label for="{id}">{name}</label>"#
        )?;
    }
    for (scale, id, _) in scales {
        for (class, size) in [("wide", (720, 360)), ("narrow", (360, 280))] {
            let figure = Figure {
                scale,
                size,
                titled: false,
            }
            .draw(std::slice::from_ref(summary))?;
            writeln!(page, "<div class=\"{id} {class}\">\n{figure}</div>")?;
        }
    }
    Ok(writeln!(page, "</section>")?)
}

fn farthest(page: &mut String, summary: &Summary, puzzle: &Puzzle) -> fmt::Result {
    writeln!(page, "<h2>Farthest boards</h2>\n<div class=\"boards\">")?;
    let goal = puzzle.goal();
    let farthest = format!("Depth {}", summary.depth());
    let boards = summary
        .farthest
        .iter()
        .take(FARTHEST_SHOWN)
        .map(|board| (board, "", farthest.as_str()));
    for (board, class, caption) in [(&goal, r#" class="goal""#, "The goal")]
        .into_iter()
        .chain(boards)
    {
        write!(page, "<figure{class}>")?;
        drawing::board(page, puzzle, board, None)?;
        writeln!(page, "<figcaption>{caption}</figcaption></figure>")?;
    }
    writeln!(page, "</div>")?;
    if let Some(more) = facts::more_farthest(summary, FARTHEST_SHOWN) {
        writeln!(page, "<p>{}.</p>", words::capitalised(&more))?;
    }
    if matches!(puzzle.shape(), Shape::Torus(_)) {
        writeln!(
            page,
            "<p>A tile may slide out through the dashed frame, and comes in on the opposite side.</p>"
        )?;
    }
    if puzzle.sides() > 1 {
        writeln!(
            page,
            "<p>A dashed edge turns the tile that slides along it. An unturned tile points up.</p>"
        )?;
    }
    Ok(())
}

fn counts(page: &mut String, summary: &Summary) -> fmt::Result {
    writeln!(page, "<h2>Counts</h2>\n<div class=\"scrolls\"><table>")?;
    writeln!(
        page,
        "<thead><tr><th>Depth</th><th>Count</th><th>Cumulative</th></tr></thead>\n<tbody>"
    )?;
    for Row {
        depth,
        count,
        cumulative,
    } in rows(summary)
    {
        writeln!(
            page,
            "<tr><td>{depth}</td><td>{}</td><td>{}</td></tr>",
            grouped(count),
            grouped(cumulative)
        )?;
    }
    writeln!(page, "</tbody>\n</table></div>")
}
