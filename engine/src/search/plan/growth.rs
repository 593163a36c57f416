//! Estimates the counts of the layers that nobody has counted.
//!
//! The *rate* of a layer is the natural logarithm of its count divided by that of the layer before.
//! In the published tables the rate stays level at first, and then falls through zero roughly like
//! a parabola. The last known layers give the height of that parabola. Its *width*, the number of
//! layers until the rate is zero, is chosen so that the counts add up to the number of states.

/// A slower rate is raised to this one, which bounds the number of estimated layers.
const MIN_RATE: f64 = 0.01;
/// The rate is averaged over this many layers. It is even, since odd and even layers may differ.
const RATE_WINDOW: usize = 4;
const BISECTION_STEPS: usize = 40;

/// Estimates the counts that follow `known` in a space of `total` states.
///
/// `known` must not be empty.
pub(super) fn extrapolate(known: &[f64], total: f64) -> Vec<f64> {
    let last_depth = known.len() - 1;
    let last_count = known[last_depth];
    let remaining = total - known.iter().sum::<f64>();
    let window = RATE_WINDOW.min(last_depth);
    let growth = last_count / known[last_depth - window];
    let rate = (growth.ln() / window.max(1) as f64).max(MIN_RATE);

    // A wider parabola gives more states, so bisection finds the width that gives the right number.
    let mut too_narrow = 0.0;
    let mut wide_enough = 2.0 * total.ln() / rate + 2.0;
    for _ in 0..BISECTION_STEPS {
        let width = (too_narrow + wide_enough) / 2.0;
        let states: f64 = counts_after(last_count, rate, width).iter().sum();
        if states < remaining {
            too_narrow = width;
        } else {
            wide_enough = width;
        }
    }
    let counts = counts_after(last_count, rate, wide_enough);
    counts.into_iter().map(f64::round).collect()
}

/// The counts that follow a layer of `count` states, if the rate falls from `rate` to zero in
/// `width` layers. They end where a layer would have less than one state.
fn counts_after(mut count: f64, rate: f64, width: f64) -> Vec<f64> {
    let mut counts = Vec::new();
    for step in 1.. {
        let falloff = 1.0 - (f64::from(step) / width).powi(2);
        count *= (rate * falloff).exp();
        if count < 1.0 || count.is_nan() {
            break;
        }
        counts.push(count);
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::puzzle::{Metric, Puzzle};
    use crate::run::published::Published;

    #[test]
    fn the_first_layers_foretell_the_widest() {
        for (rows, cols) in [(2, 6), (3, 4), (2, 7), (3, 5), (2, 8), (4, 4)] {
            for metric in [Metric::Single, Metric::Multi] {
                let puzzle = Puzzle::tray(rows, cols)
                    .unwrap()
                    .with_metric(metric)
                    .unwrap();
                let published = Published::of(&puzzle).unwrap().counts;
                let counts: Vec<f64> = published.iter().map(|&count| count as f64).collect();
                let last_known = counts.iter().position(|&count| count >= 100_000.0).unwrap();
                let known = &counts[..=last_known];
                let total = counts.iter().sum();

                let estimated = extrapolate(known, total);
                let ratio = widest(&estimated) / widest(&counts);
                assert!((0.75..1.6).contains(&ratio), "{puzzle}: {ratio}");
                let estimated_total: f64 = known.iter().chain(&estimated).sum();
                assert!((estimated_total / total - 1.0).abs() < 1e-3);
            }
        }
    }

    fn widest(counts: &[f64]) -> f64 {
        counts.iter().copied().fold(0.0, f64::max)
    }
}
