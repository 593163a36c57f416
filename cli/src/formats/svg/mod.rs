//! Draws the counts by depth as an SVG histogram, with bars for one run and lines for several.
//!
//! Tables from other people, such as b-files, are laid over them as lines with crosses.
//!
//! Even depths are solid and odd ones hollow, so that the figure can be printed in black and white.
//! Lengths in this file are in pixels.

mod axis;
mod shapes;

pub use axis::Scale;

use super::{facts, words};
use anyhow::Result;
use axis::{Axis, EXPONENT_END, EXPONENT_START, VerticalScale};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use puzgraph_engine::Summary;
use shapes::{
    Area, GRID_LINE, INK, Point, ZOOM, draw_bar, draw_cross, draw_line, draw_mark, font, pen, point,
};

/// The height of a line of text.
const LINE_HEIGHT: i32 = 20;
/// The width of the margin that holds the vertical axis.
const LEFT_MARGIN: i32 = 58;
/// The space between the legend and what is above and below it.
const LEGEND_MARGIN: i32 = 6;
/// The least distance between two labels on the axis of depths.
const DEPTH_LABEL_SPACING: u32 = 60;
/// Half of the width of a bar, in depths.
const HALF_BAR: f64 = 0.36;
/// Past this depth, bars and marks would run together, so a run is drawn as a bare line.
const MAX_MARKED_DEPTH: usize = 300;

const TITLE_FONT_SIZE: i32 = 15;
const SUBTITLE_FONT_SIZE: i32 = 13;
const LABEL_FONT_SIZE: i32 = 12;

/// Counts that come from a b-file or from CSV, and of which nothing else is known.
pub struct Overlay {
    /// What the legend calls them.
    pub name: String,
    /// The count at each depth from 0. None is zero, which a logarithmic scale could not show.
    pub counts: Vec<u64>,
}

/// How the counts of a run are drawn.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Bars,
    LineWithMarks,
    BareLine,
}

/// The layout of a histogram. From the top it has a heading, a chart and a legend.
#[derive(Clone, Copy)]
pub struct Figure<'a> {
    pub scale: Scale,
    pub width: i32,
    /// The height of the chart with its axes, but without the heading and the legend.
    pub chart_height: i32,
    /// Whether a single run gets a heading. Several runs are always named in the legend instead.
    pub has_heading: bool,
    /// The user's heading, which goes above any other.
    pub title: Option<&'a str>,
    /// The counts that are drawn over those of the runs.
    pub overlays: &'a [Overlay],
}

impl<'a> Figure<'a> {
    /// Returns the layout of a figure that is a file of its own.
    pub fn new(scale: Scale, title: Option<&'a str>, overlays: &'a [Overlay]) -> Self {
        Self {
            scale,
            width: 720,
            chart_height: 380,
            has_heading: true,
            title,
            overlays,
        }
    }

    /// Returns the `svg` element that shows `runs`.
    pub fn draw(self, runs: &[Summary]) -> Result<String> {
        let heading = self.heading(runs);
        let named_runs = if runs.len() > 1 { runs.len() } else { 0 };
        let legend_lines = named_runs + self.overlays.len() + 1;
        let chart_top = LINE_HEIGHT * heading.len() as i32 + 12;
        let chart_bottom = chart_top + self.chart_height;
        let legend_top = chart_bottom + LEGEND_MARGIN;
        let height = legend_top + LINE_HEIGHT * legend_lines as i32 + LEGEND_MARGIN;

        let mut svg = String::new();
        let size = ((self.width * ZOOM) as u32, (height * ZOOM) as u32);
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        area.fill(&WHITE)?;
        self.draw_heading(&area, &heading)?;
        self.draw_chart(&area, runs, chart_top, height - chart_bottom)?;
        self.draw_legend(&area, runs, legend_top + LINE_HEIGHT / 2)?;
        area.present()?;
        drop(area);
        Ok(self.finish(&svg, runs, height))
    }

    /// Completes what plotters wrote. Its first line, the opening tag, is replaced by one that
    /// undoes [`ZOOM`] and has a title for screen readers, and exponents are raised.
    fn finish(self, svg: &str, runs: &[Summary], height: i32) -> String {
        let (_, body) = svg.split_once('\n').unwrap_or_default();
        let body = body
            .replace(EXPONENT_START, r#"<tspan dy="-0.55em" font-size="72%">"#)
            .replace(EXPONENT_END, "</tspan>");
        let mut titles: Vec<String> = runs
            .iter()
            .map(|run| format!("{} ({})", run.title, facts::extent(run)))
            .collect();
        titles.extend(self.overlays.iter().map(|overlay| overlay.name.clone()));
        let titles = words::escape_markup(&titles.join("; "));
        let heading = words::escape_markup(self.title.unwrap_or("Counts by depth"));
        let width = self.width;
        let view_box = format!("0 0 {} {}", width * ZOOM, height * ZOOM);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"{view_box}\" role=\"img\">\n<title>{heading}: {titles}</title>\n{body}"
        )
    }

    fn style(self, runs: &[Summary]) -> Style {
        if self.deepest(runs) > MAX_MARKED_DEPTH {
            Style::BareLine
        } else if runs.len() == 1 {
            Style::Bars
        } else {
            Style::LineWithMarks
        }
    }

    /// Returns the counts of each run and of each overlay.
    fn all_counts(self, runs: &'a [Summary]) -> impl Iterator<Item = &'a Vec<u64>> {
        let of_runs = runs.iter().map(|run| &run.counts);
        of_runs.chain(self.overlays.iter().map(|overlay| &overlay.counts))
    }

    fn deepest(self, runs: &[Summary]) -> usize {
        let layers = self.all_counts(runs).map(Vec::len).max();
        layers.unwrap_or(0).saturating_sub(1)
    }

    /// Returns the lines above the chart.
    fn heading(self, runs: &[Summary]) -> Vec<String> {
        let mut lines = Vec::new();
        lines.extend(self.title.map(String::from));
        if let [run] = runs
            && self.has_heading
        {
            lines.push(words::capitalised(&run.title));
            lines.push(words::capitalised(&facts::extent(run)));
        }
        lines
    }

    /// Draws the lines above the chart, the first of them larger than the others.
    fn draw_heading(self, area: &Area, lines: &[String]) -> Result<()> {
        let mut y = 16;
        let mut font_size = TITLE_FONT_SIZE;
        for line in lines {
            let line = self.cut_to_fit(line, "", LEFT_MARGIN, font_size);
            draw_text(area, &line, point(LEFT_MARGIN, y), font_size)?;
            y += LINE_HEIGHT;
            font_size = SUBTITLE_FONT_SIZE;
        }
        Ok(())
    }

    /// Draws the axes and the counts, and leaves the given margins free above and below them.
    fn draw_chart(
        self,
        area: &Area,
        runs: &[Summary],
        top_margin: i32,
        bottom_margin: i32,
    ) -> Result<()> {
        let widest = self.all_counts(runs).flatten().copied().max().unwrap_or(0);
        let vertical = VerticalScale {
            scale: self.scale,
            widest: widest.max(1),
        };
        let depths = Axis::depths(self.deepest(runs), self.width as u32 / DEPTH_LABEL_SPACING);
        let noun = if !runs.is_empty() && runs.iter().all(|run| run.puzzle.is_some()) {
            "boards"
        } else {
            "states"
        };
        let mut chart = ChartBuilder::on(area)
            .margin_top(top_margin * ZOOM)
            .margin_bottom(bottom_margin * ZOOM)
            .margin_left(6 * ZOOM)
            .margin_right(14 * ZOOM)
            .x_label_area_size(44 * ZOOM)
            .y_label_area_size((LEFT_MARGIN - 6) * ZOOM)
            .build_cartesian_2d(depths, vertical.axis())?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .bold_line_style(pen(GRID_LINE, 0.75))
            .axis_style(pen(INK, 1.0))
            .set_all_tick_mark_size(4 * ZOOM)
            .label_style(font(LABEL_FONT_SIZE))
            .axis_desc_style(font(SUBTITLE_FONT_SIZE))
            .x_desc("Depth (moves from the goal)")
            .y_desc(vertical.title(noun))
            .x_label_formatter(&|depth| depth.to_string())
            .y_label_formatter(&|&tick| vertical.tick_label(tick))
            .draw()?;
        let locate = |depth, height| chart.backend_coord(&(depth, height));
        let style = self.style(runs);
        draw_counts(area, runs, style, vertical, locate)?;
        for (index, overlay) in self.overlays.iter().enumerate() {
            let points = line_points(&overlay.counts, style, vertical, locate);
            let series = runs.len() + index;
            draw_line(area, &points, series)?;
            if style != Style::BareLine {
                for point in points {
                    draw_cross(area, point, series)?;
                }
            }
        }
        Ok(())
    }

    /// Names each of several runs and each overlay, and explains solid and hollow. `y` is the
    /// first line's middle.
    fn draw_legend(self, area: &Area, runs: &[Summary], mut y: i32) -> Result<()> {
        if runs.len() > 1 {
            for (index, run) in runs.iter().enumerate() {
                self.draw_run_name(area, run, index, y)?;
                y += LINE_HEIGHT;
            }
        }
        for (index, overlay) in self.overlays.iter().enumerate() {
            let series = runs.len() + index;
            let middle = draw_sample_line(area, series, y)?;
            draw_cross(area, middle, series)?;
            self.draw_name(area, &overlay.name, "", y)?;
            y += LINE_HEIGHT;
        }
        match self.style(runs) {
            _ if runs.is_empty() => Ok(()),
            Style::Bars => {
                draw_sample_bar(area, LEFT_MARGIN, y, true)?;
                draw_sample_bar(area, LEFT_MARGIN + 110, y, false)
            }
            Style::LineWithMarks => {
                let text = "Solid marks are even depths, hollow marks odd depths.";
                draw_text(area, text, point(LEFT_MARGIN, y), LABEL_FONT_SIZE)
            }
            Style::BareLine => Ok(()),
        }
    }

    /// Draws a run's line of the legend: a sample of its line and mark, and its title.
    fn draw_run_name(self, area: &Area, run: &Summary, index: usize, y: i32) -> Result<()> {
        let middle = draw_sample_line(area, index, y)?;
        draw_mark(area, middle, index, true)?;
        let ending = if run.complete {
            String::new()
        } else if run.counts.is_empty() {
            " (no layer yet)".into()
        } else {
            format!(" (partial, to depth {})", run.depth())
        };
        self.draw_name(area, &words::capitalised(&run.title), &ending, y)
    }

    /// Draws a name of the legend beside its sample, with `ending` after it.
    fn draw_name(self, area: &Area, name: &str, ending: &str, y: i32) -> Result<()> {
        let x = LEFT_MARGIN + 30;
        let name = self.cut_to_fit(name, ending, x, LABEL_FONT_SIZE);
        draw_text(area, &name, point(x, y), LABEL_FONT_SIZE)
    }

    /// Returns `text` in printable characters, with `ending` after it. The text, but never the
    /// ending, is cut short if the line would pass the figure's edge when it starts at `x`.
    fn cut_to_fit(self, text: &str, ending: &str, x: i32, font_size: i32) -> String {
        // A letter is about half as wide as the font is high.
        let letters = ((self.width - x) * 2 / font_size) as usize;
        let text = words::printable(text);
        words::shortened(&text, letters.saturating_sub(ending.len())) + ending
    }
}

/// Draws the bars or the lines. `locate` finds the point of a depth and a height on the axes.
fn draw_counts(
    area: &Area,
    runs: &[Summary],
    style: Style,
    vertical: VerticalScale,
    locate: impl Fn(f64, f64) -> Point,
) -> Result<()> {
    for (index, run) in runs.iter().enumerate() {
        if style == Style::Bars {
            let heights = run.counts.iter().map(|&count| vertical.height(count));
            for (depth, height) in heights.enumerate() {
                let top_left = locate(depth as f64 - HALF_BAR, height);
                let bottom_right = locate(depth as f64 + HALF_BAR, vertical.floor());
                draw_bar(area, top_left, bottom_right, depth.is_multiple_of(2))?;
            }
            continue;
        }
        let points = line_points(&run.counts, style, vertical, &locate);
        draw_line(area, &points, index)?;
        if style == Style::LineWithMarks {
            for (depth, &point) in points.iter().enumerate() {
                draw_mark(area, point, index, depth.is_multiple_of(2))?;
            }
        }
    }
    Ok(())
}

/// Returns the points of a line through `counts`.
fn line_points(
    counts: &[u64],
    style: Style,
    vertical: VerticalScale,
    locate: impl Fn(f64, f64) -> Point,
) -> Vec<Point> {
    let mut points = Vec::new();
    for (depth, &count) in counts.iter().enumerate() {
        points.push(locate(depth as f64, vertical.height(count)));
    }
    if style == Style::BareLine {
        // With so many depths, neighbours may fall on the same point.
        points.dedup();
    }
    points
}

/// Draws the legend's sample of the line numbered `series`, and returns the place for its mark.
fn draw_sample_line(area: &Area, series: usize, y: i32) -> Result<Point> {
    let ends = [point(LEFT_MARGIN, y), point(LEFT_MARGIN + 22, y)];
    draw_line(area, &ends, series)?;
    Ok(point(LEFT_MARGIN + 11, y))
}

/// Draws the legend's entry for the bars of even depths, or of odd ones.
fn draw_sample_bar(area: &Area, x: i32, y: i32, even: bool) -> Result<()> {
    draw_bar(area, point(x, y - 6), point(x + 11, y + 5), even)?;
    let name = if even { "Even depth" } else { "Odd depth" };
    draw_text(area, name, point(x + 17, y), LABEL_FONT_SIZE)
}

/// Draws one line of text, with the middle of its left edge at `start`.
fn draw_text(area: &Area, text: &str, start: Point, font_size: i32) -> Result<()> {
    let style = font(font_size).pos(Pos::new(HPos::Left, VPos::Center));
    area.draw(&Text::new(text, start, style))?;
    Ok(())
}
