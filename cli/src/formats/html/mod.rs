//! Writes a summary as an HTML report.
//!
//! The report is one file that runs no script and loads nothing. Its controls are radio buttons and
//! a checkbox, and the rules in `report.css` show or hide parts of the page by which are checked.

mod drawing;
mod layout;
mod replay;
mod solution;

pub use solution::Replay;

use super::facts::{self, Fact};
use super::svg::{Figure, Scale};
use super::words::{self, escape_markup, grouped};
use super::{Options, reproduce, rows};
use anyhow::Result;
use drawing::Painter;
use puzgraph_engine::Summary;
use puzgraph_engine::puzzle::{Board, Shape};
use std::fmt::{self, Write};

/// Of more farthest boards than this, the later ones are folded away.
const MAX_FARTHEST_OPEN: usize = 4;
/// The most farthest boards that are drawn at all, which keeps the file small.
const MAX_FARTHEST_SHOWN: usize = 120;
/// A longer list of a graph's edges is folded away.
const MAX_EDGES_OPEN: usize = 40;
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

/// Returns the whole page.
pub fn render(summary: &Summary, options: Options) -> Result<String> {
    let mut page = opening(summary, options.title.as_deref());
    write_facts(&mut page, &facts::findings(summary))?;
    write_histogram(&mut page, summary, &options)?;
    if let Some(puzzle) = &summary.puzzle {
        let painter = Painter::new(puzzle);
        write_boards(&mut page, summary, &painter)?;
        if let Some(board) = summary.farthest.first() {
            let solution = options.replay.find(summary, puzzle, board, options.quiet)?;
            replay::write_section(&mut page, &painter, board, &solution)?;
        }
    } else if let Some(pattern) = &summary.pattern {
        write_boards(&mut page, summary, &Painter::of_pattern(pattern))?;
    } else {
        write_farthest_as_text(&mut page, summary)?;
    }
    write_counts(&mut page, summary)?;
    writeln!(page, "<h2>Checks</h2>")?;
    write_facts(&mut page, &facts::checks(summary))?;
    writeln!(page, "<h2>Provenance</h2>")?;
    write_facts(&mut page, &facts::provenance(summary))?;
    write_reproduction(&mut page, summary)?;
    writeln!(page, "</body>\n</html>")?;
    Ok(page)
}

/// Returns the page up to its title and the sentence that says whether the run is complete.
fn opening(summary: &Summary, title: Option<&str>) -> String {
    let subject = escape_markup(&words::capitalised(&summary.title));
    let (title, subtitle) = match title {
        Some(title) => (
            escape_markup(title),
            format!("<p class=\"subject\">{subject}</p>\n"),
        ),
        None => (subject, String::new()),
    };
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
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="{SECURITY_POLICY}">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
{subtitle}<p class="{class}">{extent}.</p>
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

fn write_histogram(page: &mut String, summary: &Summary, options: &Options) -> Result<()> {
    writeln!(page, "<h2>Histogram</h2>\n<section class=\"histogram\">")?;
    for ScaleButton { scale, id, label } in SCALE_BUTTONS {
        let checked = if scale == options.scale {
            " checked"
        } else {
            ""
        };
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
                title: None,
                overlays: &options.overlays,
            };
            let svg = figure.draw(std::slice::from_ref(summary))?;
            writeln!(page, "<div class=\"{id} {}\">\n{svg}</div>", size.class)?;
        }
    }
    writeln!(page, "</section>")?;
    Ok(())
}

/// Draws the goal and any farthest boards, and says how to read the drawings.
fn write_boards(page: &mut String, summary: &Summary, painter: &Painter) -> fmt::Result {
    let puzzle = painter.puzzle;
    let shown = &summary.farthest[..summary.farthest.len().min(MAX_FARTHEST_SHOWN)];
    let (open, folded) = shown.split_at(shown.len().min(MAX_FARTHEST_OPEN));
    let caption = format!("Depth {}", summary.depth());

    let heading = if shown.is_empty() {
        "The puzzle"
    } else {
        "Farthest boards"
    };
    writeln!(page, "<h2>{heading}</h2>\n<div class=\"boards\">")?;
    write_figure(
        page,
        painter,
        &puzzle.goal(),
        r#" class="goal""#,
        "The goal",
    )?;
    for board in open {
        write_figure(page, painter, board, "", &caption)?;
    }
    writeln!(page, "</div>")?;
    if !folded.is_empty() {
        let more = words::counted(folded.len() as u64, "more farthest board");
        writeln!(
            page,
            "<details><summary>{more}</summary>\n<div class=\"boards\">"
        )?;
        for board in folded {
            write_figure(page, painter, board, "", &caption)?;
        }
        writeln!(page, "</div></details>")?;
    }
    if let Some(more) = facts::farthest_not_shown(summary, MAX_FARTHEST_SHOWN) {
        writeln!(page, "<p>{}.</p>", words::capitalised(&more))?;
    }
    if let Some(pattern) = &summary.pattern {
        write!(page, "<p>The tiles without a number are not told apart.")?;
        if pattern.is_additive() {
            write!(
                page,
                " They slide at no cost, so the blank may be on any cell that it can reach \
                 through them."
            )?;
        }
        writeln!(page, "</p>")?;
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

/// Lists the farthest states of a run that has no boards to draw.
fn write_farthest_as_text(page: &mut String, summary: &Summary) -> fmt::Result {
    let lines = facts::farthest_boards(summary, MAX_FARTHEST_SHOWN);
    if lines.is_empty() {
        return Ok(());
    }
    writeln!(page, "<h2>Farthest {}s</h2>", facts::state_noun(summary))?;
    writeln!(page, "<pre>{}</pre>", lines.join("\n"))?;
    if let Some(more) = facts::farthest_not_shown(summary, MAX_FARTHEST_SHOWN) {
        writeln!(page, "<p>{}.</p>", words::capitalised(&more))?;
    }
    Ok(())
}

fn write_figure(
    page: &mut String,
    painter: &Painter,
    board: &Board,
    attributes: &str,
    caption: &str,
) -> fmt::Result {
    write!(page, "<figure{attributes}>")?;
    painter.write_board(page, board, None)?;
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

/// Gives the command that repeats the run, and the edges of its graph.
fn write_reproduction(page: &mut String, summary: &Summary) -> fmt::Result {
    if let Some(command) = reproduce::command(summary) {
        writeln!(page, "<h2>Repeating the run</h2>")?;
        writeln!(page, "<pre><code>{}</code></pre>", escape_markup(&command))?;
    }
    let Some(edges) = facts::edges(summary) else {
        return Ok(());
    };
    let open = if edges.len() <= MAX_EDGES_OPEN {
        " open"
    } else {
        ""
    };
    let count = words::counted(edges.len() as u64, "edge");
    writeln!(
        page,
        "<details{open}><summary>The graph's {count}</summary>\n<ul class=\"edges\">"
    )?;
    for edge in edges {
        writeln!(page, "<li>{}</li>", escape_markup(&edge))?;
    }
    writeln!(page, "</ul></details>")
}
