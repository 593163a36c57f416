//! Histograms: bars for one run, lines for several. Even depths are solid and odd ones hollow, so that the figure
//! survives black-and-white print.

mod axis;

pub use axis::Scale;

use super::{facts, words};
use anyhow::Result;
use axis::{Axis, END_RAISE, Heights, RAISE};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use puzgraph_engine::Summary;

/// plotters rounds to whole units, so the figure is drawn this many times too large and scaled back by its view box.
const ZOOM: i32 = 8;
/// The height of a line of text, in pixels like every length here.
const LINE: i32 = 20;
/// The margin that holds the vertical axis.
const LEFT: i32 = 58;
/// Past this many depths, bars and marks would run together.
const MOST_MARKS: usize = 300;
const INK: RGBColor = RGBColor(0x1a, 0x1a, 0x1a);
const GRID: RGBColor = RGBColor(0xe2, 0xe2, 0xe2);
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x00, 0x00, 0x00),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Point = (i32, i32);

/// How a histogram is laid out.
#[derive(Clone, Copy)]
pub struct Figure {
    pub scale: Scale,
    /// The whole width, and the height of the chart with its axes.
    pub size: (i32, i32),
    /// Whether a lone run's title stands above the chart. Several runs are always named below it.
    pub titled: bool,
}

impl Figure {
    /// A figure that stands by itself.
    pub fn new(scale: Scale) -> Self {
        Self {
            scale,
            size: (720, 380),
            titled: true,
        }
    }

    /// The `svg` element that shows `runs`.
    pub fn draw(self, runs: &[Summary]) -> Result<String> {
        let heading = match runs {
            [run] if self.titled => vec![run.title.clone(), facts::extent(run)],
            _ => Vec::new(),
        };
        let legend_lines = if runs.len() > 1 {
            runs.len() as i32 + 1
        } else {
            1
        };
        let top = LINE * heading.len() as i32 + 12;
        let bottom = top + self.size.1;
        let legend_top = bottom + 6;
        let (width, height) = (self.size.0, legend_top + LINE * legend_lines + 6);

        let mut drawn = String::new();
        let area =
            SVGBackend::with_string(&mut drawn, ((width * ZOOM) as u32, (height * ZOOM) as u32));
        let area = area.into_drawing_area();
        area.fill(&WHITE)?;
        for ((text, size), line) in heading.iter().zip([15, 13]).zip(0..) {
            self.text(
                &area,
                &words::capitalised(text),
                "",
                (LEFT, 16 + line * LINE),
                size,
            )?;
        }
        self.chart(&area, runs, top, height - bottom)?;
        self.legend(&area, runs, legend_top + LINE / 2)?;
        area.present()?;
        drop(area);

        let body = drawn.split_once('\n').map_or("", |(_, body)| body);
        let body = body
            .replace(RAISE, r#"<tspan dy="-0.55em" font-size="72%">"#)
            .replace(END_RAISE, "</tspan>");
        let titles = runs
            .iter()
            .map(|run| format!("{} ({})", run.title, facts::extent(run)));
        let title = words::markup(&format!(
            "Counts by depth: {}",
            titles.collect::<Vec<_>>().join("; ")
        ));
        let view = format!("0 0 {} {}", width * ZOOM, height * ZOOM);
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"{view}\" \
             role=\"img\">\n<title>{title}</title>\n{body}"
        ))
    }

    fn chart(self, area: &Area, runs: &[Summary], top: i32, bottom: i32) -> Result<()> {
        let heights = Heights {
            scale: self.scale,
            widest: runs.iter().map(|run| run.widest().1).fold(1, u64::max),
        };
        let noun = if runs.iter().all(|run| run.puzzle.is_some()) {
            "boards"
        } else {
            "states"
        };
        let mut chart = ChartBuilder::on(area)
            .margin_top(top * ZOOM)
            .margin_bottom(bottom * ZOOM)
            .margin_left(6 * ZOOM)
            .margin_right(14 * ZOOM)
            .x_label_area_size(44 * ZOOM)
            .y_label_area_size((LEFT - 6) * ZOOM)
            .build_cartesian_2d(
                Axis::depths(deepest(runs), self.size.0 as u32 / 60),
                heights.axis(),
            )?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .bold_line_style(pen(GRID, 0.75))
            .axis_style(pen(INK, 1.0))
            .set_all_tick_mark_size(4 * ZOOM)
            .label_style(font(12))
            .axis_desc_style(font(13))
            .x_desc("Depth (moves from the goal)")
            .y_desc(heights.description(noun))
            .x_label_formatter(&|depth| format!("{depth}"))
            .y_label_formatter(&|&tick| heights.label(tick))
            .draw()?;

        for (index, run) in runs.iter().enumerate() {
            let at = |depth: f64, height: f64| chart.backend_coord(&(depth, height));
            let tops = run
                .counts
                .iter()
                .enumerate()
                .map(|(depth, &count)| (depth as f64, heights.of(count)));
            if has_bars(runs) {
                for ((depth, top), even) in tops.zip(alternating()) {
                    bar(
                        area,
                        at(depth - 0.36, top),
                        at(depth + 0.36, heights.floor()),
                        even,
                    )?;
                }
                continue;
            }
            let mut points: Vec<Point> = tops.map(|(depth, top)| at(depth, top)).collect();
            if deepest(runs) > MOST_MARKS {
                points.dedup();
            }
            area.draw(&PathElement::new(points.clone(), pen(colour(index), 1.0)))?;
            if deepest(runs) <= MOST_MARKS {
                points
                    .into_iter()
                    .zip(alternating())
                    .try_for_each(|(point, even)| mark(area, point, index, even))?;
            }
        }
        Ok(())
    }

    /// Explains solid and hollow, and names each of several runs.
    fn legend(self, area: &Area, runs: &[Summary], mut y: i32) -> Result<()> {
        let zoomed = |x: i32, y: i32| (x * ZOOM, y * ZOOM);
        for (index, run) in runs.iter().enumerate().filter(|_| runs.len() > 1) {
            area.draw(&PathElement::new(
                [zoomed(LEFT, y), zoomed(LEFT + 22, y)],
                pen(colour(index), 1.0),
            ))?;
            mark(area, zoomed(LEFT + 11, y), index, true)?;
            let partial = if run.complete {
                String::new()
            } else {
                format!(" (partial, to depth {})", run.depth())
            };
            self.text(
                area,
                &words::capitalised(&run.title),
                &partial,
                (LEFT + 30, y),
                12,
            )?;
            y += LINE;
        }
        if has_bars(runs) {
            for (x, name, even) in [(LEFT, "Even depth", true), (LEFT + 110, "Odd depth", false)] {
                bar(area, zoomed(x, y - 6), zoomed(x + 11, y + 5), even)?;
                self.text(area, name, "", (x + 17, y), 12)?;
            }
        } else if deepest(runs) <= MOST_MARKS {
            self.text(
                area,
                "Solid marks are even depths, hollow marks odd depths.",
                "",
                (LEFT, y),
                12,
            )?;
        }
        Ok(())
    }

    /// One line of text, cut to fit the figure. `ending` is never cut.
    fn text(self, area: &Area, text: &str, ending: &str, (x, y): Point, size: i32) -> Result<()> {
        // A letter is about half as wide as the font is high.
        let room = ((self.size.0 - x) * 2 / size) as usize;
        let text =
            words::shortened(&words::printable(text), room.saturating_sub(ending.len())) + ending;
        let style = font(size).pos(Pos::new(HPos::Left, VPos::Center));
        Ok(area.draw(&Text::new(text, (x * ZOOM, y * ZOOM), style))?)
    }
}

fn deepest(runs: &[Summary]) -> usize {
    runs.iter()
        .map(|run| run.depth().index())
        .max()
        .unwrap_or(0)
}

fn has_bars(runs: &[Summary]) -> bool {
    runs.len() == 1 && deepest(runs) <= MOST_MARKS
}

/// Whether each depth from 0 is even.
fn alternating() -> impl Iterator<Item = bool> {
    [true, false].into_iter().cycle()
}

fn colour(run: usize) -> RGBColor {
    COLOURS[run % COLOURS.len()]
}

fn pen(colour: RGBColor, width: f64) -> ShapeStyle {
    colour.stroke_width((width * f64::from(ZOOM)) as u32)
}

fn font(size: i32) -> TextStyle<'static> {
    // plotters divides a font's size by this when it writes SVG.
    const SHRINK: f64 = 1.24;
    (
        "Helvetica, Arial, sans-serif",
        f64::from(size * ZOOM) * SHRINK,
    )
        .into_font()
        .color(&INK)
}

fn bar(area: &Area, (left, top): Point, (right, bottom): Point, even: bool) -> Result<()> {
    const PALE: RGBColor = RGBColor(0xdd, 0xec, 0xf5);
    let corners = vec![(left, bottom), (left, top), (right, top), (right, bottom)];
    outlined(
        area,
        corners,
        if even { colour(0) } else { PALE },
        pen(colour(0), 0.75),
    )
}

/// A regular polygon whose corners, like its colour, tell the runs apart.
fn mark(area: &Area, (x, y): Point, run: usize, even: bool) -> Result<()> {
    // Corners, turn in degrees and radius: a disc, a square, a triangle, a diamond and a triangle on its tip.
    const SHAPES: [(i32, f64, f64); 5] = [
        (12, 0.0, 2.5),
        (4, 45.0, 3.1),
        (3, 0.0, 3.4),
        (4, 0.0, 3.1),
        (3, 180.0, 3.4),
    ];
    let (corners, turn, radius) = SHAPES[run % SHAPES.len()];
    let corner = |n: i32| {
        let (sin, cos) = (turn + f64::from(360 * n / corners)).to_radians().sin_cos();
        let reach = radius * f64::from(ZOOM);
        (
            x + (sin * reach).round() as i32,
            y - (cos * reach).round() as i32,
        )
    };
    outlined(
        area,
        (0..corners).map(corner).collect(),
        if even { colour(run) } else { WHITE },
        pen(colour(run), 0.9),
    )
}

fn outlined(
    area: &Area,
    mut corners: Vec<Point>,
    fill: RGBColor,
    outline: ShapeStyle,
) -> Result<()> {
    area.draw(&Polygon::new(corners.clone(), fill))?;
    // Going on to the second corner joins the line's ends without a notch.
    corners.extend_from_within(..2);
    Ok(area.draw(&PathElement::new(corners, outline))?)
}
