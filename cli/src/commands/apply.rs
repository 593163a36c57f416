//! `puzgraph apply`: replays moves on a board.

use crate::boards::{MoveNotation, Problem, ShapeArgs, add_fields, argument_or_stdin, draw};
use crate::exit::{self, Exit};
use crate::formats::words::{self, counted};
use anyhow::{Result, bail};
use puzgraph_engine::notation::parse_moves;
use serde_json::json;
use std::io::{self, Write};

/// Replay moves on a board and print the result, or name the first illegal move (exit code 2)
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzgraph apply \"1 2 3/4 0 5/7 8 6\" LU
  puzgraph apply 123456780 R2 D2 --steps
  puzgraph apply 123405786 \"5 6\"")]
pub struct Args {
    /// The tiles in reading order with 0 for the blank; - reads them from standard input
    #[arg(allow_hyphen_values = true)]
    board: String,
    /// Letters U, D, L and R with optional counts (L2 is two slides), or the tiles that slide; -
    /// reads standard input
    #[arg(value_name = "MOVES", required = true)]
    written: Vec<String>,
    /// Whose direction the letters name
    #[arg(long, value_enum, default_value_t)]
    moves: MoveNotation,
    /// Show the board after each slide
    #[arg(long, conflicts_with = "json")]
    steps: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    shape: ShapeArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let written = args.written.join(" ");
    if args.board == "-" && written == "-" {
        bail!("standard input cannot hold both BOARD and MOVES; give one of them as an argument");
    }
    let reader = args.shape.reader(None)?;
    reader.note_differing_goal();
    let problem = reader.read(&argument_or_stdin(&args.board)?)?;
    let Problem { puzzle, board, .. } = &problem;
    let written = argument_or_stdin(&written)?;
    let path = parse_moves(&written, args.moves.letters(), puzzle, board)?;
    let end = path.end(puzzle, board);
    let tiles = path.tiles(puzzle, board);
    let solved = end == problem.goal;

    let mut out = io::stdout().lock();
    if args.json {
        let mut object = json!({
            "board": words::board(puzzle, &end),
            "cells": end.tiles(),
            "solved": solved,
            "tiles": tiles,
            "moves_name": args.moves.json_name(puzzle),
        });
        add_fields(&mut object, problem.json_as_read());
        writeln!(out, "{object}")?;
        return Ok(Exit::Done);
    }
    if args.steps {
        writeln!(out, "start\n{}", draw(puzzle, board))?;
        for (index, after) in path.boards(puzzle, board).enumerate() {
            writeln!(out, "move {}: slide {}", index + 1, tiles[index])?;
            writeln!(out, "{}", draw(puzzle, &after))?;
        }
    }
    writeln!(out, "{}", words::board(puzzle, &end))?;
    let verdict = if solved { "solved" } else { "not at the goal" };
    exit::note(format_args!(
        "{verdict} after {} ({}): {}",
        counted(path.len() as u64, "slide"),
        args.moves.legend(puzzle),
        problem.describe()
    ));
    Ok(Exit::Done)
}
