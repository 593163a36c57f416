//! Reads and writes sizes, times and large numbers in the units that people use.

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

/// Writes a number to about three digits, with the suffix k, M, G or T.
pub fn rounded(number: f64) -> String {
    for (unit, suffix) in [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")] {
        if number >= unit {
            let scaled = number / unit;
            let decimals = match scaled {
                ..10.0 => 2,
                ..100.0 => 1,
                _ => 0,
            };
            return format!("{scaled:.decimals$}{suffix}");
        }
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
    }
}
