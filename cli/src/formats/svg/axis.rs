//! The axes of a histogram. Unlike plotters' own axes, they have ticks only at round whole numbers.

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use std::ops::Range;

/// plotters cannot write superscripts, so a label holds its exponent between this character and
/// [`EXPONENT_END`], which are later replaced by markup. Users' text never holds either, because
/// its control characters are removed.
pub const EXPONENT_START: char = '\u{1}';
pub const EXPONENT_END: char = '\u{2}';

const MAX_LINEAR_TICKS: u32 = 7;
const MAX_LOG_TICKS: u32 = 9;

/// A linear range of values with its ticks.
pub struct Axis {
    range: Range<f64>,
    ticks: Vec<f64>,
}

impl Axis {
    /// Returns an axis over `range`, whose ticks cut 0 to `last` into at most `max_steps` steps.
    fn new(range: Range<f64>, last: f64, max_steps: u32) -> Self {
        let step = round_step(last / f64::from(max_steps));
        let ticks = (0..)
            .map(|n| f64::from(n) * step)
            .take_while(|&tick| tick <= range.end)
            .collect();
        Self { range, ticks }
    }

    /// Returns the axis of the depths from 0 to `deepest`, with room for a bar at either end.
    pub fn depths(deepest: usize, max_steps: u32) -> Self {
        let deepest = deepest as f64;
        let margin = 0.8 + deepest / 200.0;
        let mut axis = Self::new(-margin..deepest + margin, deepest, max_steps);
        axis.ticks.retain(|&tick| tick <= deepest);
        axis
    }
}

/// Returns the first of 1, 2, 5, 10, 20 and so on that is at least `minimum`.
fn round_step(minimum: f64) -> f64 {
    // Twenty powers of ten cover every count of 64 bits.
    for power in 0..20 {
        for digit in [1.0, 2.0, 5.0] {
            let step = digit * 10f64.powi(power);
            if step >= minimum {
                return step;
            }
        }
    }
    minimum
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let share = (value - self.range.start) / (self.range.end - self.range.start);
        first + (share * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        // "Light points" are plotters' minor grid lines, and the histogram has none.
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

/// Turns counts into heights on the vertical axis, and labels that axis.
#[derive(Clone, Copy)]
pub struct VerticalScale {
    pub scale: Scale,
    /// The greatest count in the figure, which must be at least 1.
    pub widest: u64,
}

impl VerticalScale {
    pub fn height(self, count: u64) -> f64 {
        match self.scale {
            Scale::Linear => count as f64,
            Scale::Log => (count as f64).log10(),
        }
    }

    /// Returns the height at which bars start. On a logarithmic scale it lies below that of the
    /// count 1, so that a layer of one state still has a bar.
    pub fn floor(self) -> f64 {
        match self.scale {
            Scale::Linear => 0.0,
            Scale::Log => -0.3 - self.height(self.widest) / 50.0,
        }
    }

    pub fn axis(self) -> Axis {
        let top = self.height(self.widest);
        match self.scale {
            Scale::Linear => {
                let headroom = top * 0.05;
                Axis::new(self.floor()..top + headroom, top, MAX_LINEAR_TICKS)
            }
            Scale::Log => {
                let top_power = top.ceil().max(1.0);
                Axis::new(self.floor()..top_power, top_power, MAX_LOG_TICKS)
            }
        }
    }

    pub fn tick_label(self, tick: f64) -> String {
        match self.scale {
            Scale::Linear => (tick / 1000f64.powi(self.unit_power() as i32)).to_string(),
            Scale::Log => format!("10{EXPONENT_START}{tick}{EXPONENT_END}"),
        }
    }

    /// Returns the title of an axis that counts `plural_noun`.
    pub fn title(self, plural_noun: &str) -> String {
        const UNITS: [&str; 7] = [
            "",
            " (thousands)",
            " (millions)",
            " (billions)",
            " (trillions)",
            " (quadrillions)",
            " (quintillions)",
        ];
        match self.scale {
            Scale::Linear => format!("Number of {plural_noun}{}", UNITS[self.unit_power()]),
            Scale::Log => format!("Number of {plural_noun} (logarithmic)"),
        }
    }

    /// Returns the power of 1000 in which a linear axis is labelled, to keep its labels short.
    fn unit_power(self) -> usize {
        self.widest.ilog(1000) as usize
    }
}
