//! Checks that the examples in the help texts and in the manual are valid command lines.
//!
//! These examples take too long to run, so they are only parsed.

use crate::Cli;
use clap::{CommandFactory, Parser};
use std::fs;
use std::path::Path;

/// Splits a line of shell into words. Quoted text is one word.
fn shell_words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for (index, part) in line.split(['"', '\'']).enumerate() {
        let is_quoted = index % 2 == 1;
        if is_quoted {
            words.push(part);
        } else {
            words.extend(part.split_whitespace());
        }
    }
    words
}

/// Returns the words from `puzgraph` to the end of that command, or none if the line has no call.
fn call_in(line: &str) -> Vec<String> {
    let mut call = Vec::new();
    for word in shell_words(line) {
        if word.starts_with(['#', '>', '<', ';', '&']) {
            break;
        }
        if call.is_empty() && word != "puzgraph" {
            continue;
        }
        if word.starts_with('|') {
            break;
        }
        // Most variables stand for numbers, and a number also serves as a path.
        let argument = if word.starts_with('$') { "1" } else { word };
        call.push(argument.to_owned());
    }
    call
}

/// Returns the words of each call of the program in `script` that has any arguments.
fn calls_in(script: &str) -> Vec<Vec<String>> {
    let script = script.replace("\\\n", " ");
    let calls = script.lines().map(call_in);
    calls.filter(|call| call.len() > 1).collect()
}

fn assert_parses(call: &[String]) {
    // clap also returns `--help` and `--version` as errors, but sends those to standard output.
    if let Err(error) = Cli::try_parse_from(call) {
        assert!(!error.use_stderr(), "{}: {error}", call.join(" "));
    }
}

#[test]
fn the_help_of_every_command_has_examples() {
    Cli::command().debug_assert();
    for command in Cli::command().get_subcommands() {
        let name = command.get_name();
        let after_help = command.get_after_help().expect(name).to_string();
        let (_, examples) = after_help.split_once("Example").expect(name);
        let calls = calls_in(examples);
        assert!(calls.iter().any(|call| call[1] == name), "{name} has none");
        for call in &calls {
            assert_parses(call);
        }
    }
}

#[test]
fn the_shell_blocks_of_the_manual_use_options_that_exist() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut manual = fs::read_to_string(root.join("README.md")).unwrap();
    for entry in fs::read_dir(root.join("docs")).unwrap() {
        // Whatever cannot be read as text, such as a directory or an image, is not a page.
        if let Ok(page) = fs::read_to_string(entry.unwrap().path()) {
            manual += &page;
        }
    }
    let mut calls = Vec::new();
    for rest in manual.split("```sh\n").skip(1) {
        let (block, _) = rest.split_once("```").expect("a block is not closed");
        calls.extend(calls_in(block));
    }
    assert!(!calls.is_empty());
    for call in &calls {
        assert_parses(call);
    }
}
