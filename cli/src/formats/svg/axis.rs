//! Axes whose ticks fall on round whole numbers.

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use std::ops::Range;

/// Marks the exponent in a label. Users' text is stripped of control characters, so it holds neither.
pub const RAISE: char = '\u{1}';
pub const END_RAISE: char = '\u{2}';

/// A straight scale with its ticks.
pub struct Axis {
    range: Range<f64>,
    ticks: Vec<f64>,
}

impl Axis {
    /// From 0 to `last`, with at most `most` ticks and room for a bar at either end.
    fn whole(last: f64, most: u32, below: f64, above: f64) -> Self {
        let step = round_step(last / f64::from(most));
        let ticks = (0..)
            .map(|n| f64::from(n) * step)
            .take_while(|&tick| tick <= last + above)
            .collect();
        Self {
            range: -below..last + above,
            ticks,
        }
    }

    /// The depths from 0 to `deepest`.
    pub fn depths(deepest: usize, most_ticks: u32) -> Self {
        let margin = 0.8 + deepest as f64 / 200.0;
        let mut axis = Self::whole(deepest as f64, most_ticks, margin, margin);
        axis.ticks.retain(|&tick| tick <= deepest as f64);
        axis
    }
}

/// The least of 1, 2, 5, 10, 20 ... that is at least `least`.
fn round_step(least: f64) -> f64 {
    let steps = (0..20).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    steps
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(least)
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let share = (value - self.range.start) / (self.range.end - self.range.start);
        first + (share * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() {
            Vec::new()
        } else {
            self.ticks.clone()
        }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

/// How counts become heights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    #[default]
    Linear,
    Log,
}

/// The vertical scale of a figure whose tallest layer has `widest` states, at least one.
#[derive(Clone, Copy)]
pub struct Heights {
    pub scale: Scale,
    pub widest: u64,
}

impl Heights {
    pub fn of(self, count: u64) -> f64 {
        match self.scale {
            Scale::Linear => count as f64,
            Scale::Log => (count as f64).log10(),
        }
    }

    /// Where bars start. On a logarithmic scale that is below 1, so that a single state shows.
    pub fn floor(self) -> f64 {
        match self.scale {
            Scale::Linear => 0.0,
            Scale::Log => -0.3 - self.of(self.widest) / 50.0,
        }
    }

    pub fn axis(self) -> Axis {
        let top = self.of(self.widest);
        match self.scale {
            Scale::Linear => Axis::whole(top, 7, 0.0, top * 0.05),
            Scale::Log => Axis::whole(top.ceil().max(1.0), 9, -self.floor(), 0.0),
        }
    }

    pub fn label(self, tick: f64) -> String {
        match self.scale {
            Scale::Linear => format!("{}", tick / self.unit().0),
            Scale::Log => format!("10{RAISE}{tick}{END_RAISE}"),
        }
    }

    /// The axis's name, for a plural `noun`.
    pub fn description(self, noun: &str) -> String {
        match self.scale {
            Scale::Linear => format!("Number of {noun}{}", self.unit().1),
            Scale::Log => format!("Number of {noun} (logarithmic)"),
        }
    }

    /// What one step of a linear axis stands for, which keeps its labels to three digits or so.
    fn unit(self) -> (f64, &'static str) {
        const NAMES: [&str; 7] = [
            "",
            " (thousands)",
            " (millions)",
            " (billions)",
            " (trillions)",
            " (quadrillions)",
            " (quintillions)",
        ];
        let thousands = self.widest.ilog(1000);
        (1000f64.powi(thousands as i32), NAMES[thousands as usize])
    }
}
