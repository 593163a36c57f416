//! `puzgraph group`: describes the group of a puzzle or a Cayley graph, without a search.

use crate::exit::Exit;
use crate::fact_list::FactList;
use crate::formats::words;
use crate::subject::{Subject, SubjectArgs};
use anyhow::{Result, bail};
use puzgraph_engine::group::{Group, PermutationGroup};
use puzgraph_engine::puzzle::{Pattern, Permutations, Puzzle, Shape};
use std::io::{self, Write};

/// The most cells of a puzzle. The order of such a grid's group already has 35,000 digits.
const MAX_CELLS: usize = 10_000;

/// Give the group of solvable boards and the number of reachable states, without a search
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph group 4x4
  puzgraph group graph:edges.txt --sides 4 --json
  puzgraph group topspin:20,4")]
pub struct Args {
    /// Print one JSON object, with the counts as decimal strings
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    subject: SubjectArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    match args.subject.resolve()? {
        Subject::Puzzle(puzzle) => describe_puzzle(&puzzle, args.json),
        Subject::Pattern(pattern) => describe_pattern(&pattern, args.json),
        Subject::Permutations(space) => describe_permutations(&space, args.json),
    }
}

/// The states of a pattern form no group, so only their number is given.
fn describe_pattern(pattern: &Pattern, as_json: bool) -> Result<Exit> {
    let reachable = pattern.reachable().map(|count| count.to_string());
    if as_json {
        let object = serde_json::json!({ "puzzle": pattern.to_string(), "reachable": reachable });
        writeln!(io::stdout(), "{object}")?;
        return Ok(Exit::Done);
    }
    let mut facts = FactList::default();
    facts.add("puzzle", pattern);
    let reachable = reachable.as_deref().unwrap_or("not known without a search");
    facts.add("reachable", reachable);
    facts.print()?;
    Ok(Exit::Done)
}

fn describe_permutations(space: &Permutations, as_json: bool) -> Result<Exit> {
    let group = PermutationGroup::of(space);
    let reachable = group.reachable().map(|count| count.to_string());
    let components = group.components().map(|count| count.to_string());
    if as_json {
        let object = serde_json::json!({
            "puzzle": space.to_string(),
            "places": space.places(),
            "generators": space.moves(),
            "added_inverses": space.added_inverses().len(),
            "start": space.start(),
            "orbits": space.orbits(),
            "group": group.name(),
            "group_order": group.order().to_string(),
            "reachable": reachable,
            "components": components,
        });
        writeln!(io::stdout(), "{object}")?;
        return Ok(Exit::Done);
    }
    let mut facts = FactList::default();
    facts.add("puzzle", space);
    facts.add("group", group.name());
    facts.add("order", group.order());
    match reachable {
        Some(count) => facts.add("reachable", count),
        None => facts.add(
            "reachable",
            "not known without a search; it divides the order",
        ),
    }
    if let Some(count) = components {
        facts.add("components", count);
    }
    facts.add(
        "orbit sizes",
        words::spaced(space.orbits().iter().map(Vec::len)),
    );
    facts.print()?;
    Ok(Exit::Done)
}

fn describe_puzzle(puzzle: &Puzzle, as_json: bool) -> Result<Exit> {
    if puzzle.cells() > MAX_CELLS {
        bail!(
            "a {} is past the limit of {MAX_CELLS} cells for writing out its group's order; \
             choose a smaller size, or ask `puzgraph solvable` about one board",
            puzzle.shape()
        );
    }
    let group = Group::of(puzzle);
    let explanation = group.explanation();
    let name = format!(
        "{}, blank at {}",
        puzzle.shape(),
        puzzle.cell_name(puzzle.home())
    );
    if as_json {
        let mut object = serde_json::json!({
            "puzzle": name,
            "cells": puzzle.cells(),
            "sides": puzzle.sides(),
            "group": explanation.group,
            "group_order": group.order().to_string(),
            "reachable": group.reachable().to_string(),
            "components": group.components().to_string(),
            "theorem": explanation.theorem,
            "case": explanation.case,
            "reason": explanation.reason,
        });
        if let Shape::Graph(graph) = puzzle.shape() {
            object["vertices"] = graph.names().len().into();
            object["edges"] = graph.edges().len().into();
        }
        writeln!(io::stdout(), "{object}")?;
        return Ok(Exit::Done);
    }
    let mut facts = FactList::default();
    facts.add("puzzle", name);
    facts.add("group", explanation.group);
    facts.add("order", group.order());
    facts.add("reachable", group.reachable());
    facts.add("components", group.components());
    match explanation.theorem {
        Some(theorem) => facts.add("theorem", theorem),
        None => facts.add("theorem", "none applies"),
    }
    facts.add("reason", explanation.reason);
    facts.print()?;
    Ok(Exit::Done)
}
