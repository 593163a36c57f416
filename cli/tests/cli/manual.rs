//! The manual's examples, the manual pages and the completions.

use crate::formats::output;
use crate::run::puzgraph;
use assert_cmd::cargo::cargo_bin;
use std::fs;
use std::path::Path;

/// A page with the empty line that trycmd wants after each output. What it shows with `cat` is saved in `dir`.
fn staged(page: &str, dir: &Path) -> String {
    for shown in page.split("\n$ cat ").skip(1) {
        let (name, rest) = shown.split_once('\n').unwrap();
        let lines = rest
            .split_inclusive('\n')
            .take_while(|line| !ends_output(line));
        fs::write(dir.join(name), lines.collect::<String>()).unwrap();
    }
    let mut staged = String::new();
    for line in page.split_inclusive('\n') {
        if ends_output(line) && !staged.ends_with("\n\n") && !staged.ends_with("```console\n") {
            staged.push('\n');
        }
        staged.push_str(line);
    }
    staged
}

fn ends_output(line: &str) -> bool {
    line.starts_with("$ ") || line.trim_end() == "```"
}

/// Runs the `console` blocks of each page, in order, in a directory of its own.
#[test]
fn the_quick_commands_of_the_manual_print_what_it_shows() {
    let (root, dir) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join(".."),
        tempfile::tempdir().unwrap(),
    );
    let cases = trycmd::TestCases::new();
    cases.register_bin("puzgraph", cargo_bin!("puzgraph"));
    cases.env(
        "PUZGRAPH_CACHE_DIR",
        dir.path().join("cache").to_str().unwrap(),
    );
    let docs = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|page| page.unwrap().path());
    for page in docs
        .chain([root.join("README.md")])
        .filter(|page| page.extension().is_some_and(|end| end == "md"))
    {
        let copy = dir.path().join(page.file_name().unwrap());
        fs::create_dir(copy.with_extension("in")).unwrap();
        fs::write(
            &copy,
            staged(
                &fs::read_to_string(page).unwrap(),
                &copy.with_extension("in"),
            ),
        )
        .unwrap();
        cases.case(copy);
    }
    cases.run();
}

#[test]
fn every_command_has_a_manual_page_and_is_completed() {
    let dir = tempfile::tempdir().unwrap();
    let help = output(dir.path(), "--help");
    let listed = help
        .split_once("Commands:\n")
        .unwrap()
        .1
        .lines()
        .take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = names
        .filter(|&name| !name.is_empty() && name != "help")
        .collect();
    assert!(commands.contains(&"export"), "{commands:?}");

    output(dir.path(), "man --dir pages");
    let page = |name: &str| fs::read_to_string(dir.path().join("pages").join(name)).unwrap();
    assert_eq!(page("puzgraph.1"), output(dir.path(), "man"));
    assert_eq!(page("puzgraph-run.1"), output(dir.path(), "man run"));
    for command in &commands {
        let page = page(&format!("puzgraph-{command}.1"));
        assert!(
            page.contains(&format!(".TH puzgraph-{command} 1")) && page.contains(".SH EXAMPLE"),
            "{page}"
        );
    }
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = output(dir.path(), &format!("completions {shell}"));
        assert!(
            commands
                .iter()
                .chain(&["max-depth"])
                .all(|word| script.contains(word)),
            "{shell}"
        );
    }
    assert_eq!(
        (
            puzgraph(dir.path(), "man walk").0,
            puzgraph(dir.path(), "completions cmd").0
        ),
        (2, 2)
    );
}
