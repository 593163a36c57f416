//! A model of the layers that nobody has counted.
//!
//! In the published tables the logarithm of the growth from one layer to the next stays level at first, and then falls
//! through zero about like a parabola. The known layers give its height, and the number of states settles its width.

/// Even the slowest growth is taken as this, which bounds the number of modelled layers.
const MIN_RATE: f64 = 0.01;
/// The growth is measured over this many layers: an even number, since odd and even layers may differ.
const WINDOW: usize = 4;

/// The layers after `known`, which must not be empty, in a space of `total` states.
pub(super) fn beyond(known: &[f64], total: f64) -> Vec<f64> {
    let (last, left) = (known[known.len() - 1], total - known.iter().sum::<f64>());
    let span = WINDOW.min(known.len() - 1);
    let rate = ((last / known[known.len() - 1 - span]).ln() / span.max(1) as f64).max(MIN_RATE);
    let layers = |width: f64| {
        let counts = (1..).scan(last, move |count, step| {
            *count *= (rate * (1.0 - (f64::from(step) / width).powi(2))).exp();
            Some(*count)
        });
        counts.take_while(|&count| count >= 1.0)
    };
    let (mut narrow, mut wide) = (0.0, 2.0 * total.ln() / rate + 2.0);
    for _ in 0..40 {
        let width = (narrow + wide) / 2.0;
        *if layers(width).sum::<f64>() < left {
            &mut narrow
        } else {
            &mut wide
        } = width;
    }
    layers(wide).map(f64::round).collect()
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
                let counts: Vec<f64> = Published::of(&puzzle)
                    .unwrap()
                    .counts
                    .iter()
                    .map(|&n| n as f64)
                    .collect();
                let known =
                    &counts[..=counts.iter().position(|&count| count >= 100_000.0).unwrap()];
                let total = counts.iter().sum();
                let modelled = beyond(known, total);
                let widest = |counts: &[f64]| counts.iter().copied().fold(0.0, f64::max);
                let ratio = widest(&modelled) / widest(&counts);
                assert!((0.75..1.6).contains(&ratio), "{puzzle}: {ratio}");
                assert!((known.iter().chain(&modelled).sum::<f64>() / total - 1.0).abs() < 1e-3);
            }
        }
    }
}
