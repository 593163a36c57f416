//! `puzgraph group`: the group of solvable boards, without a search.

use crate::exit::Exit;
use crate::puzzle_args::PuzzleArgs;
use crate::rows;
use anyhow::{Result, bail};
use puzgraph_engine::group::Group;
use std::io::{self, Write};

/// A grid of this many cells has an order of 35,000 digits.
const MAX_CELLS: usize = 10_000;

/// Give the group of solvable boards and the number of reachable states, without a search
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  puzgraph group 4x4\n  puzgraph group graph:edges.txt --sides 4 --json"
)]
pub struct Args {
    /// Print one JSON object, with the counts as decimal strings
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    puzzle: PuzzleArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let puzzle = args.puzzle.resolve()?;
    if puzzle.cells() > MAX_CELLS {
        bail!(
            "a {} is past the limit of {MAX_CELLS} cells for writing out its group's order; choose a smaller size, or \
             ask `puzgraph solvable` about one board",
            puzzle.shape()
        );
    }
    let group = Group::of(&puzzle);
    let explanation = group.explanation();
    let [order, reachable, components] =
        [group.order(), group.reachable(), group.components()].map(|n| n.to_string());
    let name = format!(
        "{}, blank at {}",
        puzzle.shape(),
        puzzle.cell_name(puzzle.home())
    );
    let mut stdout = io::stdout().lock();
    if args.json {
        let object = serde_json::json!({
            "puzzle": name,
            "cells": puzzle.cells(),
            "sides": puzzle.sides(),
            "group": explanation.group,
            "group_order": order,
            "reachable": reachable,
            "components": components,
            "theorem": explanation.theorem,
            "case": explanation.case,
            "reason": explanation.reason,
        });
        writeln!(stdout, "{object}")?;
        return Ok(Exit::Done);
    }
    let theorem = explanation
        .theorem
        .map_or("none applies".to_owned(), |theorem| theorem.to_string());
    let facts = [
        ("puzzle", name),
        ("group", explanation.group),
        ("order", order),
        ("reachable", reachable),
        ("components", components),
        ("theorem", theorem),
        ("reason", explanation.reason),
    ];
    rows::print(&facts)?;
    Ok(Exit::Done)
}
