//! Points in the plane, with the little arithmetic that drawing a graph needs.

use std::fmt;
use std::ops::{Add, Mul, Sub};

/// A point, or the step from one point to another. As in SVG, `y` grows downwards.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    /// Returns the point at distance 1 from the origin, `radians` clockwise from the right.
    pub fn at_angle(radians: f64) -> Self {
        let (y, x) = radians.sin_cos();
        Self { x, y }
    }

    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// Returns the step of length 1 that points the same way. A step of length 0 stays as it is.
    pub fn direction(self) -> Self {
        self * (1.0 / self.length().max(f64::MIN_POSITIVE))
    }

    /// Turns the point clockwise round the origin by a right angle.
    pub fn quarter_turned(self) -> Self {
        Self {
            x: -self.y,
            y: self.x,
        }
    }

    /// Turns the point round the origin so that `right`, of length 1, would point to the right.
    pub fn seen_along(self, right: Self) -> Self {
        Self {
            x: self.dot(right),
            y: self.dot(right.quarter_turned()),
        }
    }

    pub fn rounded(self) -> Self {
        // Adding zero turns -0 into 0.
        Self {
            x: self.x.round() + 0.0,
            y: self.y.round() + 0.0,
        }
    }

    /// Returns the distance to the nearest point of the straight line from `start` to `end`.
    pub fn distance_to_line(self, start: Self, end: Self) -> f64 {
        let line = end - start;
        let along = (self - start)
            .dot(line.direction())
            .clamp(0.0, line.length());
        (self - (start + line.direction() * along)).length()
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            x: self.x + other.x,
            y: self.y + other.y,
        }
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            x: self.x - other.x,
            y: self.y - other.y,
        }
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            x: self.x * factor,
            y: self.y * factor,
        }
    }
}

/// Writes the two coordinates as SVG reads them.
impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.x, self.y)
    }
}
