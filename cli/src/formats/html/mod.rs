//! Writes a summary as an HTML report.
//!
//! The report is one file that runs no script and loads nothing. Its controls are radio buttons and
//! a checkbox, and the rules in `report.css` show or hide parts of the page by which are checked.

mod drawing;
mod replay;

use super::facts::{self, Fact};
use super::rows;
use super::svg::{Figure, Scale};
use super::words::{self, escape_markup, grouped};
use anyhow::Result;
use puzgraph_engine::Summary;
use puzgraph_engine::puzzle::{Board, Puzzle, Shape};
use puzgraph_engine::table::Table;
use std::fmt::{self, Write};

const MAX_FARTHEST_SHOWN: usize = 24;
/// Forbids the browser to load or run anything but the page's own styles.
const SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// A radio button that chooses the scale of the histogram.
struct ScaleButton {
    scale: Scale,
    /// The button's id, which is also the class of the figures that it shows.
    id: &'static str,
    label: &'static str,
}

const SCALE_BUTTONS: [ScaleButton; 2] = [
    ScaleButton {
        scale: Scale::Linear,
        id: "linear",
        label: "Linear",
    },
    ScaleButton {
        scale: Scale::Log,
        id: "log",
        label: "Logarithmic",
    },
];

/// A size of the histogram. The style sheet shows the one whose class suits the screen.
struct FigureSize {
    class: &'static str,
    width: i32,
    chart_height: i32,
}

/// Each scale is drawn in two sizes, since the text of a wide figure would be too small on a phone.
const FIGURE_SIZES: [FigureSize; 2] = [
    FigureSize {
        class: "wide",
        width: 720,
        chart_height: 360,
    },
    FigureSize {
        class: "narrow",
        width: 360,
        chart_height: 280,
    },
];

/// Returns the whole page. Its histogram opens on `scale`, and its solution comes from `table` if
/// there is one.
pub fn render(summary: &Summary, scale: Scale, table: Option<Table>) -> Result<String> {
    let mut page = opening(summary);
    write_facts(&mut page, &facts::findings(summary))?;
    write_histogram(&mut page, summary, scale)?;
    if let Some(puzzle) = &summary.puzzle
        && let Some(board) = summary.farthest.first()
    {
        write_farthest(&mut page, summary, puzzle)?;
        replay::write_section(&mut page, summary, puzzle, board, table)?;
    }
    write_counts(&mut page, summary)?;
    writeln!(page, "<h2>Checks</h2>")?;
    write_facts(&mut page, &facts::checks(summary))?;
    writeln!(page, "<h2>Provenance</h2>")?;
    write_facts(&mut page, &facts::provenance(summary))?;
    writeln!(page, "</body>\n</html>")?;
    Ok(page)
}

/// Returns the page up to its title and the sentence that says whether the run is complete.
fn opening(summary: &Summary) -> String {
    let title = escape_markup(&words::capitalised(&summary.title));
    let style = include_str!("report.css");
    let extent = words::capitalised(&facts::extent(summary));
    let class = if summary.complete {
        "extent"
    } else {
        "extent partial"
    };
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{SECURITY_POLICY}">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
<p class="{class}">{extent}.</p>
"#
    )
}

fn write_facts(page: &mut String, facts: &[Fact]) -> fmt::Result {
    writeln!(page, "<dl>")?;
    for Fact { label, value } in facts {
        writeln!(page, "<dt>{label}</dt><dd>{}</dd>", escape_markup(value))?;
    }
    writeln!(page, "</dl>")
}

fn write_histogram(page: &mut String, summary: &Summary, first_scale: Scale) -> Result<()> {
    writeln!(page, "<h2>Histogram</h2>\n<section class=\"histogram\">")?;
    for ScaleButton { scale, id, label } in SCALE_BUTTONS {
        let checked = if scale == first_scale { " checked" } else { "" };
        write!(
            page,
            r#"<input type="radio" name="scale" id="{id}"{checked}>"#
        )?;
        writeln!(page, r#"<label for="{id}">{label}</label>"#)?;
    }
    for ScaleButton { scale, id, .. } in SCALE_BUTTONS {
        for size in FIGURE_SIZES {
            let figure = Figure {
                scale,
                width: size.width,
                chart_height: size.chart_height,
                has_heading: false,
            };
            let svg = figure.draw(std::slice::from_ref(summary))?;
            writeln!(page, "<div class=\"{id} {}\">\n{svg}</div>", size.class)?;
        }
    }
    writeln!(page, "</section>")?;
    Ok(())
}

/// Draws the goal and the first farthest boards, and says how to read the drawings.
fn write_farthest(page: &mut String, summary: &Summary, puzzle: &Puzzle) -> fmt::Result {
    writeln!(page, "<h2>Farthest boards</h2>\n<div class=\"boards\">")?;
    write_figure(page, puzzle, &puzzle.goal(), r#" class="goal""#, "The goal")?;
    let caption = format!("Depth {}", summary.depth());
    for board in summary.farthest.iter().take(MAX_FARTHEST_SHOWN) {
        write_figure(page, puzzle, board, "", &caption)?;
    }
    writeln!(page, "</div>")?;
    if let Some(more) = facts::farthest_not_shown(summary, MAX_FARTHEST_SHOWN) {
        writeln!(page, "<p>{}.</p>", words::capitalised(&more))?;
    }
    if matches!(puzzle.shape(), Shape::Torus(_)) {
        writeln!(
            page,
            "<p>A tile may slide out through the dashed frame, and comes in on the opposite \
             side.</p>"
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

fn write_figure(
    page: &mut String,
    puzzle: &Puzzle,
    board: &Board,
    attributes: &str,
    caption: &str,
) -> fmt::Result {
    write!(page, "<figure{attributes}>")?;
    drawing::write_board(page, puzzle, board, None)?;
    writeln!(page, "<figcaption>{caption}</figcaption></figure>")
}

fn write_counts(page: &mut String, summary: &Summary) -> fmt::Result {
    writeln!(page, "<h2>Counts</h2>\n<div class=\"scrolls\"><table>")?;
    writeln!(
        page,
        "<thead><tr><th>Depth</th><th>Count</th><th>Cumulative</th></tr></thead>\n<tbody>"
    )?;
    for row in rows(summary) {
        writeln!(
            page,
            "<tr><td>{}</td><td>{}</td><td>{}</td></tr>",
            row.depth,
            grouped(row.count),
            grouped(row.cumulative)
        )?;
    }
    writeln!(page, "</tbody>\n</table></div>")
}
