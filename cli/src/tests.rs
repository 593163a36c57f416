//! The examples that take too long to run must at least be understood.

use crate::Cli;
use clap::{CommandFactory, Parser};
use std::fs;
use std::path::Path;

/// The arguments of each call of the program in some lines of shell.
fn calls(script: &str) -> Vec<Vec<String>> {
    let script = script.replace("\\\n", " ");
    let call = |line: &str| {
        let mut words = Vec::new();
        for (part, quoted) in line
            .split(['"', '\''])
            .zip([false, true].into_iter().cycle())
        {
            if quoted {
                words.push(part)
            } else {
                words.extend(part.split_whitespace())
            }
        }
        let words = words
            .into_iter()
            .take_while(|word| !word.starts_with(['#', '>', '<', ';', '&']));
        let call = words
            .skip_while(|&word| word != "puzgraph")
            .take_while(|word| !word.starts_with('|'));
        // Most variables stand for numbers, and a number also serves as a path.
        call.map(|word| if word.starts_with('$') { "1" } else { word }.into())
            .collect::<Vec<String>>()
    };
    script
        .lines()
        .map(call)
        .filter(|call| call.len() > 1)
        .collect()
}

fn assert_understood(call: &[String]) {
    if let Err(error) = Cli::try_parse_from(call) {
        assert!(!error.use_stderr(), "{}: {error}", call.join(" "));
    }
}

#[test]
fn the_help_of_every_command_has_examples() {
    Cli::command().debug_assert();
    for command in Cli::command().get_subcommands() {
        let closing = command
            .get_after_help()
            .map(ToString::to_string)
            .unwrap_or_default();
        let examples = calls(
            closing
                .split_once("Example")
                .map_or("", |(_, examples)| examples),
        );
        assert!(
            examples.iter().any(|call| call[1] == command.get_name()),
            "{} has none",
            command.get_name()
        );
        examples.iter().for_each(|call| assert_understood(call));
    }
}

#[test]
fn the_shell_blocks_of_the_manual_use_options_that_exist() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|page| page.unwrap().path());
    let pages: String = docs
        .chain([root.join("README.md")])
        .flat_map(fs::read_to_string)
        .collect();
    let blocks = pages
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let examples: Vec<_> = blocks.flat_map(calls).collect();
    assert!(!examples.is_empty());
    examples.iter().for_each(|call| assert_understood(call));
}
