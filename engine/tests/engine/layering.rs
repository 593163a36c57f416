//! The engine's modules depend one way: each may use only those that come before it in [`ORDER`].
//!
//! The test reads the source. It follows every path that starts at the crate's root, whether by
//! `crate::` or by enough `super::`, and also those that go through a re-export of `lib.rs`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The top-level modules, lowest first. `docs/architecture.md` says what each is for.
const ORDER: [&str; 24] = [
    "cancel",
    "depth",
    "error",
    "guard",
    "machine",
    "address_space",
    "temp_dir",
    "text",
    "threads",
    "puzzle",
    "store",
    "sweep",
    "block",
    "general",
    "run",
    "cluster",
    "search",
    "table",
    "solve",
    "cycles",
    "stats",
    "builder",
    "testing",
    "lib",
];

/// Cuts source code into words and single marks. Comments are left out, since a link in the docs
/// may point anywhere.
fn tokens(source: &str) -> Vec<String> {
    let mut tokens = Vec::new();
    for line in source.lines() {
        if line.trim_start().starts_with("//") {
            continue;
        }
        let mut word = String::new();
        for mark in line.chars().chain([' ']) {
            if mark.is_alphanumeric() || mark == '_' {
                word.push(mark);
                continue;
            }
            if !word.is_empty() {
                tokens.push(std::mem::take(&mut word));
            }
            if !mark.is_whitespace() && mark != ':' {
                tokens.push(mark.to_string());
            }
        }
    }
    tokens
}

/// The first name of each path at the start of `tokens`: `a` of `a::b`, or `a` and `c` of
/// `{a::{b}, c}`.
fn first_names(tokens: &[String]) -> Vec<String> {
    if tokens[0] != "{" {
        return vec![tokens[0].clone()];
    }
    let mut names = Vec::new();
    let mut nesting = 0;
    for pair in tokens.windows(2) {
        match pair[0].as_str() {
            "{" => nesting += 1,
            "}" if nesting == 1 => break,
            "}" => nesting -= 1,
            _ => {}
        }
        if nesting == 1 && matches!(pair[0].as_str(), "{" | ",") {
            names.push(pair[1].clone());
        }
    }
    names
}

/// The names at the crate's root that a file uses. The file's module is `depth` below the root.
fn names_at_root(source: &str, depth: usize) -> BTreeSet<String> {
    let tokens = tokens(source);
    let mut names = BTreeSet::new();
    for (at, token) in tokens.iter().enumerate() {
        let supers = tokens[at..].iter().take_while(|token| *token == "super");
        if token == "crate" {
            names.extend(first_names(&tokens[at + 1..]));
        } else if supers.count() == depth {
            names.extend(first_names(&tokens[at + depth..]));
        }
    }
    names
}

/// For each name at the crate's root, the module that it is, or that it comes from.
fn owners(lib: &str) -> BTreeMap<String, String> {
    let mut owners = BTreeMap::new();
    for statement in tokens(lib).split(|token| token == ";") {
        let Some(at) = statement.iter().position(|token| token == "use") else {
            continue;
        };
        for name in &statement[at + 2..] {
            if name.starts_with(char::is_alphabetic) {
                owners.insert(name.clone(), statement[at + 1].clone());
            }
        }
    }
    owners.extend(ORDER.map(|module| (module.to_owned(), module.to_owned())));
    owners
}

/// The modules that a file of `module` uses although they come after it.
fn uses_out_of_order(lib: &str, module: &str, depth: usize, source: &str) -> BTreeSet<String> {
    let place = |module: &str| match ORDER.iter().position(|listed| *listed == module) {
        Some(place) => place,
        None => panic!("the module {module} needs a place in ORDER"),
    };
    let own_place = place(module);
    let owners = owners(lib);
    let mut later = BTreeSet::new();
    for name in names_at_root(source, depth) {
        if let Some(owner) = owners.get(&name)
            && place(owner) > own_place
        {
            later.insert(owner.clone());
        }
    }
    later
}

fn source_files(dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(source_files(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            files.push(path);
        }
    }
    files
}

#[test]
fn no_module_uses_one_that_comes_after_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(src.join("lib.rs")).unwrap();
    let mut modules_seen = BTreeSet::new();
    let mut faults = Vec::new();
    for path in source_files(&src) {
        let relative = path.strip_prefix(&src).unwrap().with_extension("");
        let parts: Vec<&str> = relative.iter().map(|part| part.to_str().unwrap()).collect();
        let depth = parts.iter().filter(|part| **part != "mod").count();
        let source = fs::read_to_string(&path).unwrap();
        for later in uses_out_of_order(&lib, parts[0], depth, &source) {
            faults.push(format!("{} uses {later}", relative.display()));
        }
        modules_seen.insert(parts[0].to_owned());
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert_eq!(modules_seen, ORDER.map(String::from).into());
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let lib = "pub use builder::Search;\npub use run::{Keep, Run};\npub use depth::Depth;";
    let found = |source| Vec::from_iter(uses_out_of_order(lib, "store", 2, source));
    assert_eq!(found("use crate::run::Manifest;"), ["run"]);
    assert_eq!(found("use crate::{Depth, error::{a, b}, Run};"), ["run"]);
    assert_eq!(found("use crate::{\n    Search,\n};"), ["builder"]);
    assert_eq!(found("fn f() { super::super::sweep::g() }"), ["sweep"]);
    assert!(found("use crate::Depth;\nuse super::run;\n/// See [`crate::Run`].").is_empty());
}
