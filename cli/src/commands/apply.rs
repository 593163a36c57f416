//! `puzgraph apply`: replays moves on a board.

use crate::boards::{Mover, Question, ShapeArgs, draw, read_text};
use crate::exit::{self, Exit};
use crate::formats::words::{self, counted};
use anyhow::{Result, bail};
use puzgraph_engine::notation::parse_moves;
use serde_json::json;
use std::io::{self, Write};
use std::path::Path;

/// Replay moves on a board and print the result, or name the first illegal move (exit code 2)
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  puzgraph apply \"1 2 3/4 0 5/7 8 6\" LU\n  \
                        puzgraph apply 123456780 R2 D2 --steps\n  puzgraph apply 123405786 \"5 6\""
)]
pub struct Args {
    /// The tiles in reading order with 0 for the blank; - reads them from standard input
    #[arg(allow_hyphen_values = true)]
    board: String,
    /// Letters U, D, L and R with optional counts (L2 is two slides), or the tiles that slide; - reads standard input
    #[arg(value_name = "MOVES", required = true)]
    written: Vec<String>,
    /// Whose direction the letters name
    #[arg(long, value_enum, default_value_t)]
    moves: Mover,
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
    let text = |argument: String| {
        if argument == "-" {
            read_text(Path::new("-"))
        } else {
            Ok(argument)
        }
    };
    let question = args.shape.reader(None)?.read(&text(args.board)?)?;
    let Question {
        puzzle,
        board,
        goal,
    } = &question;
    let path = parse_moves(&text(written)?, args.moves.letters(), puzzle, board)?;
    let (end, tiles) = (path.end(puzzle, board), path.tiles(puzzle, board));

    let mut out = io::stdout().lock();
    if args.json {
        let object = json!({
            "board": words::board(puzzle, &end),
            "cells": end.tiles(),
            "solved": end == *goal,
            "tiles": tiles,
            "moves_name": args.moves.key(puzzle),
        });
        writeln!(out, "{object}")?;
        return Ok(Exit::Done);
    }
    if args.steps {
        writeln!(out, "start\n{}", draw(puzzle, board))?;
        for ((tile, board), number) in tiles.iter().zip(path.boards(puzzle, board)).zip(1..) {
            writeln!(out, "move {number}: slide {tile}\n{}", draw(puzzle, &board))?;
        }
    }
    writeln!(out, "{}", words::board(puzzle, &end))?;
    let (slides, legend) = (
        counted(path.len() as u64, "slide"),
        args.moves.legend(puzzle),
    );
    let verdict = if end == *goal {
        "solved"
    } else {
        "not at the goal"
    };
    exit::note(format_args!(
        "{verdict} after {slides} ({legend}): {}",
        question.setting()
    ));
    Ok(Exit::Done)
}
