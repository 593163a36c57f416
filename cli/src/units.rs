//! Sizes, times and large numbers, as people write and read them.

use bytesize::ByteSize;
use std::time::Duration;

pub fn parse_size(text: &str) -> Result<u64, String> {
    match text.parse::<ByteSize>() {
        Ok(ByteSize(bytes @ 1..)) => Ok(bytes),
        _ => Err("give a size above zero, as in 512MiB or 40GB".into()),
    }
}

/// A bare number is a number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let parsed = seconds.or_else(|| humantime::parse_duration(text).ok());
    parsed.ok_or_else(|| "give a time with its unit, as in 30s, 90min, 8h or 2d".into())
}

/// In powers of 1000, as disks are sold.
pub fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

/// In its two largest units.
pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        0..10 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds} s"),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds @ 3600..172_800 => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{} days {} h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// A number to about three digits, with k, M, G or T.
pub fn rounded(number: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let Some((unit, letter)) = units.into_iter().find(|&(unit, _)| number >= unit) else {
        return format!("{number:.0}");
    };
    let decimals = [100.0, 10.0]
        .into_iter()
        .filter(|&bound| number / unit < bound)
        .count();
    format!("{:.decimals$}{letter}", number / unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_read_and_written() {
        assert_eq!(
            ["1GiB", "1.5 kB", "7"].map(parse_size),
            [Ok(1 << 30), Ok(1500), Ok(7)]
        );
        assert!(
            ["0", "-1", "lots", ""]
                .map(parse_size)
                .iter()
                .all(Result::is_err)
        );
        assert_eq!(
            ["8h", "1h 30m", "45"].map(|text| parse_duration(text).unwrap().as_secs()),
            [28_800, 5400, 45]
        );
        assert!(
            ["-1", "inf", "soon"]
                .map(parse_duration)
                .iter()
                .all(Result::is_err)
        );
        assert_eq!(
            [59, 61, 3661].map(Duration::from_secs).map(duration),
            ["59 s", "1 min 1 s", "1 h 1 min"]
        );
        assert_eq!(
            [999.0, 1234.0, 45.6e6, 789e9].map(rounded),
            ["999", "1.23k", "45.6M", "789G"]
        );
    }
}
