//! A list of labelled values that commands such as `status` and `plan` print in two columns.

use crate::exit;
use crate::formats::words::printable;
use std::io::{self, Write};

/// The spaces between the longest label and its value.
const GAP: usize = 2;

/// Labels and their values, in the order in which they were added.
#[derive(Default)]
pub struct FactList {
    facts: Vec<(&'static str, String)>,
}

impl FactList {
    /// Adds a fact. Its value may hold users' text, so it is made safe for a terminal.
    pub fn add(&mut self, label: &'static str, value: impl ToString) {
        self.facts.push((label, printable(&value.to_string())));
    }

    /// Writes one fact a line to standard output, with the values aligned.
    pub fn print(&self) -> io::Result<()> {
        let longest_label = self.facts.iter().map(|(label, _)| label.len()).max();
        let width = longest_label.unwrap_or(0) + GAP;
        let mut stdout = io::stdout().lock();
        for (label, value) in &self.facts {
            exit::allow_closed_pipe(writeln!(stdout, "{label:<width$}{value}"))?;
        }
        Ok(())
    }
}
