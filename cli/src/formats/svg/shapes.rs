//! The colours, pens, font, bars and marks with which a histogram is drawn.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

/// plotters rounds coordinates to whole units. The figure is therefore drawn this many times too
/// large, and its view box scales it back.
pub const ZOOM: i32 = 8;

/// The colour of text and axes.
pub const INK: RGBColor = RGBColor(0x1a, 0x1a, 0x1a);
pub const GRID_LINE: RGBColor = RGBColor(0xe2, 0xe2, 0xe2);
const ODD_BAR_FILL: RGBColor = RGBColor(0xdd, 0xec, 0xf5);
/// The colour of each run. These are Okabe and Ito's, which colour-blind readers can tell apart.
const RUN_COLOURS: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x00, 0x00, 0x00),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
];

/// A regular polygon that marks the points of a run.
struct MarkShape {
    corners: i32,
    /// The angle of the first corner, clockwise from straight up.
    degrees: f64,
    /// The distance from the centre to a corner, in pixels.
    radius: f64,
}

const DISC: MarkShape = MarkShape {
    corners: 12,
    degrees: 0.0,
    radius: 2.5,
};
const SQUARE: MarkShape = MarkShape {
    corners: 4,
    degrees: 45.0,
    radius: 3.1,
};
const TRIANGLE: MarkShape = MarkShape {
    corners: 3,
    degrees: 0.0,
    radius: 3.4,
};
const DIAMOND: MarkShape = MarkShape {
    degrees: 0.0,
    ..SQUARE
};
const INVERTED_TRIANGLE: MarkShape = MarkShape {
    degrees: 180.0,
    ..TRIANGLE
};
/// The mark of each run.
const RUN_MARKS: [MarkShape; 5] = [DISC, SQUARE, TRIANGLE, DIAMOND, INVERTED_TRIANGLE];

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
/// A position in plotters' units, of which a pixel has [`ZOOM`].
pub type Point = (i32, i32);

/// Turns a position in pixels into plotters' units.
pub fn point(x: i32, y: i32) -> Point {
    (x * ZOOM, y * ZOOM)
}

/// Returns the style of a line that is `width` pixels wide.
pub fn pen(colour: RGBColor, width: f64) -> ShapeStyle {
    colour.stroke_width((width * f64::from(ZOOM)) as u32)
}

/// Returns the style of text that is `size` pixels high.
pub fn font(size: i32) -> TextStyle<'static> {
    // plotters divides a font's size by this when it writes SVG.
    const SHRINK: f64 = 1.24;
    let size = f64::from(size * ZOOM) * SHRINK;
    let font = ("Helvetica, Arial, sans-serif", size).into_font();
    font.color(&INK)
}

fn run_colour(run: usize) -> RGBColor {
    RUN_COLOURS[run % RUN_COLOURS.len()]
}

/// Draws a line through `points` in the colour of the run numbered `run`.
pub fn draw_line(area: &Area, points: &[Point], run: usize) -> Result<()> {
    area.draw(&PathElement::new(points, pen(run_colour(run), 1.0)))?;
    Ok(())
}

/// Draws a solid bar for an even depth, and a pale one for an odd depth.
pub fn draw_bar(area: &Area, top_left: Point, bottom_right: Point, even: bool) -> Result<()> {
    let (left, top) = top_left;
    let (right, bottom) = bottom_right;
    let corners = vec![(left, bottom), (left, top), (right, top), (right, bottom)];
    let colour = run_colour(0);
    let fill = if even { colour } else { ODD_BAR_FILL };
    draw_polygon(area, corners, fill, pen(colour, 0.75))
}

/// Draws the mark of the run numbered `run`: solid for an even depth, and hollow for an odd one.
pub fn draw_mark(area: &Area, (x, y): Point, run: usize, even: bool) -> Result<()> {
    let shape = &RUN_MARKS[run % RUN_MARKS.len()];
    let radius = shape.radius * f64::from(ZOOM);
    let mut corners = Vec::new();
    for corner in 0..shape.corners {
        let degrees = shape.degrees + f64::from(360 * corner / shape.corners);
        let (sin, cos) = degrees.to_radians().sin_cos();
        let right = (sin * radius).round() as i32;
        let up = (cos * radius).round() as i32;
        corners.push((x + right, y - up));
    }
    let colour = run_colour(run);
    let fill = if even { colour } else { WHITE };
    draw_polygon(area, corners, fill, pen(colour, 0.9))
}

/// Draws a cross in the colour of the line numbered `series`. A mark or a bar beneath it stays in
/// view, which matters most where two tables agree. Every other line has its crosses upright.
pub fn draw_cross(area: &Area, (x, y): Point, series: usize) -> Result<()> {
    let (right, down) = if series.is_multiple_of(2) {
        point(4, 0)
    } else {
        point(3, 3)
    };
    for (right, down) in [(right, down), (-down, right)] {
        let ends = [(x - right, y - down), (x + right, y + down)];
        area.draw(&PathElement::new(ends, pen(run_colour(series), 1.25)))?;
    }
    Ok(())
}

fn draw_polygon(
    area: &Area,
    mut corners: Vec<Point>,
    fill: RGBColor,
    outline: ShapeStyle,
) -> Result<()> {
    area.draw(&Polygon::new(corners.clone(), fill))?;
    // The outline goes on past its start to the second corner, so that its ends leave no notch.
    corners.extend_from_within(..2);
    area.draw(&PathElement::new(corners, outline))?;
    Ok(())
}
