//! Facts for people, one to a line.

use std::io::{self, Write};

/// Writes labels and their values to standard output, in two columns.
pub fn print(rows: &[(&str, String)]) -> io::Result<()> {
    let width = rows
        .iter()
        .map(|(label, _)| label.len() + 2)
        .max()
        .unwrap_or(0);
    let mut stdout = io::stdout().lock();
    rows.iter()
        .try_for_each(|(label, value)| writeln!(stdout, "{label:<width$}{value}"))
}
