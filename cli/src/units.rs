//! Reads and writes sizes, times and large numbers in the units that people use.

use crate::formats::words::grouped;
use bytesize::ByteSize;
use std::time::Duration;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// Reads a positive size such as `512MiB` or `40GB` as a number of bytes.
pub fn parse_size(text: &str) -> Result<u64, String> {
    match text.parse::<ByteSize>() {
        Ok(ByteSize(bytes)) if bytes > 0 => Ok(bytes),
        _ => Err("give a size above zero, as in 512MiB or 40GB".into()),
    }
}

/// Reads a time such as `90min` or `1h 30m`. A bare number is a number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    if let Ok(seconds) = text.parse()
        && let Ok(duration) = Duration::try_from_secs_f64(seconds)
    {
        return Ok(duration);
    }
    humantime::parse_duration(text)
        .map_err(|_| "give a time with its unit, as in 30s, 90min, 8h or 2d".into())
}

/// Writes a size in powers of 1000, as disks are sold.
pub fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

/// Writes a time in its two largest units.
pub fn duration(time: Duration) -> String {
    let seconds = time.as_secs();
    if seconds < 10 {
        format!("{:.1} s", time.as_secs_f64())
    } else if seconds < MINUTE {
        format!("{seconds} s")
    } else if seconds < HOUR {
        format!("{} min {} s", seconds / MINUTE, seconds % MINUTE)
    } else if seconds < 2 * DAY {
        format!("{} h {} min", seconds / HOUR, seconds % HOUR / MINUTE)
    } else {
        format!("{} days {} h", seconds / DAY, seconds % DAY / HOUR)
    }
}

/// Writes a size so that [`parse_size`] reads exactly the same number of bytes.
pub fn exact_size(bytes: u64) -> String {
    const UNITS: [(u64, &str); 8] = [
        (1 << 40, "TiB"),
        (1_000_000_000_000, "TB"),
        (1 << 30, "GiB"),
        (1_000_000_000, "GB"),
        (1 << 20, "MiB"),
        (1_000_000, "MB"),
        (1 << 10, "KiB"),
        (1000, "kB"),
    ];
    // A size with a unit is read as a floating-point number, which is exact only up to here.
    if bytes <= 1 << f64::MANTISSA_DIGITS {
        for (unit, name) in UNITS {
            if bytes.is_multiple_of(unit) {
                return format!("{}{name}", bytes / unit);
            }
        }
    }
    bytes.to_string()
}

/// Writes a time as one word, from which [`parse_duration`] reads exactly the same time.
pub fn exact_duration(time: Duration) -> String {
    humantime::format_duration(time)
        .to_string()
        .replace(' ', "")
}

/// Writes a number to about three digits, with the suffix k, M, G or T.
pub fn rounded(number: f64) -> String {
    in_thousands(number, ["k", "M", "G", "T"])
}

/// Writes a number as people say it: in full below a million, and otherwise as in `43.6 billion`.
pub fn spoken(number: f64) -> String {
    if number.round() < 1e6 {
        return grouped(number.round() as u64);
    }
    in_thousands(number, [" thousand", " million", " billion", " trillion"])
}

/// Rounds a number to its first three digits, or to a whole number if it has no more than three.
pub fn to_three_digits(number: f64) -> f64 {
    let dropped_digits = (number.log10().floor() - 2.0).max(0.0);
    let step = 10f64.powi(dropped_digits as i32);
    (number / step).round() * step
}

/// Writes three digits of a number, and the one of `suffixes` that names its power of 1000.
fn in_thousands(number: f64, suffixes: [&str; 4]) -> String {
    // Rounding comes first, since it may carry the number into the next unit.
    let number = to_three_digits(number);
    for (index, suffix) in suffixes.iter().enumerate().rev() {
        let scaled = number / 1000f64.powi(index as i32 + 1);
        let decimals = match scaled {
            ..1.0 => continue,
            1.0..10.0 => 2,
            10.0..100.0 => 1,
            _ => 0,
        };
        return format!("{scaled:.decimals$}{suffix}");
    }
    format!("{number:.0}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read() {
        assert_eq!(parse_size("1GiB"), Ok(1 << 30));
        assert_eq!(parse_size("1.5 kB"), Ok(1500));
        assert_eq!(parse_size("7"), Ok(7));
        for text in ["0", "-1", "lots", ""] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn times_are_read() {
        for (text, seconds) in [("8h", 28_800), ("1h 30m", 5400), ("45", 45)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(seconds)));
        }
        for text in ["-1", "inf", "soon"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn times_are_written_in_two_units() {
        assert_eq!(duration(Duration::from_secs(59)), "59 s");
        assert_eq!(duration(Duration::from_secs(61)), "1 min 1 s");
        assert_eq!(duration(Duration::from_secs(3661)), "1 h 1 min");
    }

    #[test]
    fn large_numbers_are_written_to_three_digits() {
        assert_eq!(rounded(999.0), "999");
        assert_eq!(rounded(1234.0), "1.23k");
        assert_eq!(rounded(45.6e6), "45.6M");
        assert_eq!(rounded(789e9), "789G");
        assert_eq!(rounded(0.0), "0");
    }

    #[test]
    fn rounding_carries_into_the_next_digit_and_the_next_unit() {
        assert_eq!(rounded(999.6), "1.00k");
        assert_eq!(rounded(9_999.0), "10.0k");
        assert_eq!(rounded(99_990.0), "100k");
        assert_eq!(rounded(999_999.0), "1.00M");
        assert_eq!(spoken(999_999.0), "999,999");
        assert_eq!(spoken(999_999_999.0), "1.00 billion");
        assert_eq!(spoken(43_589_145_600.0), "43.6 billion");
    }

    #[test]
    fn exact_sizes_and_times_are_read_back_unchanged() {
        for text in ["1GiB", "450GB", "1500MB", "2TB", "7"] {
            assert_eq!(exact_size(parse_size(text).unwrap()), text);
        }
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let bytes = rng.u64(1..2000) << rng.u32(..53);
            assert_eq!(parse_size(&exact_size(bytes)), Ok(bytes));
            let time = Duration::from_nanos(rng.u64(..) >> rng.u32(..64));
            assert_eq!(parse_duration(&exact_duration(time)), Ok(time));
        }
    }
}
