//! Tests of what only the HTML report has: its replay, its drawings and its dark mode.

use crate::formats::{TWISTED_GRAPH, attribute, export, read_summary};
use crate::support::{WorkDir, assert_contains, assert_lacks};
use puzgraph_engine::notation::parse_board;
use puzgraph_engine::puzzle::{Board, Puzzle};
use serde_json::json;
use std::fs;
use std::path::Path;

/// Returns the boards that a report draws for its solution.
fn replayed_boards(html: &str, puzzle: &Puzzle) -> Vec<Board> {
    let (_, replay) = html.split_once(r#"<section class="replay">"#).unwrap();
    let mut boards = Vec::new();
    for drawing in replay.split(r#"role="img""#).skip(1) {
        let (_, board) = parse_board(attribute(drawing, "aria-label"), Some(puzzle)).unwrap();
        boards.push(board);
    }
    boards
}

fn are_one_move_apart(puzzle: &Puzzle, before: &Board, after: &Board) -> bool {
    puzzle.moves(before.blank()).iter().any(|slides| {
        let mut board = before.clone();
        for &slide in slides {
            board.slide(slide, puzzle.sides());
        }
        board == *after
    })
}

#[test]
fn a_report_replays_a_shortest_solution_and_needs_nothing_else() {
    let dir = WorkDir::new();
    dir.write("twisted", TWISTED_GRAPH);
    let searches = [
        "3x3 --blank 1,1",
        "4x2 --metric multi",
        "1x20",
        "torus:2x3",
        "theta0",
        "graph:twisted --sides 3",
    ];
    for (index, args) in searches.iter().enumerate() {
        let run = index.to_string();
        let html = dir.stdout(&format!("run {args} --dir {run} --format html"));
        let summary = read_summary(&dir, &run);
        let puzzle = summary.puzzle.as_ref().unwrap();
        let boards = replayed_boards(&html, puzzle);
        assert_eq!(boards.len(), summary.counts.len(), "{args}");
        assert_eq!(boards.first(), summary.farthest.first());
        assert_eq!(boards.last(), Some(&puzzle.goal()));
        for pair in boards.windows(2) {
            assert!(
                are_one_move_apart(puzzle, &pair[0], &pair[1]),
                "{args}: {pair:?}"
            );
        }
        for request in ["<script", "src=", "href=", "url(", "@import"] {
            assert_lacks(&html, request);
        }
    }
}

#[test]
fn a_puzzle_that_is_too_large_for_a_table_is_replayed_as_solve_solves_it() {
    let dir = WorkDir::new();
    let results = Path::new(env!("CARGO_MANIFEST_DIR")).join("../results");
    fs::copy(results.join("2x7/2x7-r1c6-single.json"), dir.join("saved")).unwrap();
    let puzzle = Puzzle::tray(2, 7).unwrap();
    let boards = replayed_boards(&export(&dir, "saved", "html"), &puzzle);
    assert_eq!(boards.len(), 109);
    assert_eq!(boards.last(), Some(&puzzle.goal()));
}

#[test]
fn a_replay_can_be_left_out_or_come_from_a_table() {
    let dir = WorkDir::new();
    let mut saved = dir.json("run 2x3 --dir run --format json");
    let without = export(&dir, "run", "html --replay-limit 0");
    assert_contains(&without, "None is shown");

    dir.stdout("table 2x3 --output right");
    dir.stdout("table 2x4 --output wrong");
    let html = export(&dir, "run", "html --replay-limit 0 --table right");
    let puzzle = Puzzle::tray(2, 3).unwrap();
    assert_eq!(replayed_boards(&html, &puzzle).len(), 22);
    dir.run("export run --format html --table wrong")
        .assert_says(2, "another puzzle");

    // This board has its blank where the farthest has, so only solving it shows that it is false.
    saved["farthest"][0]["tiles"] = json!([1, 2, 0, 4, 5, 3]);
    saved["samples"] = json!([]);
    dir.write("near", saved.to_string());
    dir.run("export near --format html --table right")
        .assert_says(2, "is not 21 moves from the goal");
}

#[test]
fn many_farthest_boards_are_folded_away() {
    let dir = WorkDir::new();
    let html = dir.stdout("run 3x3 --blank 1,1 --format html");
    let (open, folded) = html.split_once("<details>").unwrap();
    let (folded, _) = folded.split_once("</details>").unwrap();
    assert_eq!(open.matches("<figcaption>Depth 30").count(), 4);
    assert_eq!(folded.matches("<figcaption>Depth 30").count(), 116);
    assert_contains(&html, "And 28 more");
}

#[test]
fn dark_mode_replaces_every_colour_of_the_histogram() {
    let html = WorkDir::new().stdout("run 2x2 --format html");
    let (style, body) = html.split_once("</style>").unwrap();
    for paint in ["fill", "stroke"] {
        let colours: Vec<&str> = body.split(&format!(" {paint}=\"#")).skip(1).collect();
        assert!(!colours.is_empty());
        for colour in colours {
            assert_contains(style, &format!("[{paint}=\"#{}\"]", &colour[..6]));
        }
    }
}

#[test]
fn a_report_and_a_page_say_how_to_repeat_the_run() {
    let dir = WorkDir::new();
    dir.write("twisted", TWISTED_GRAPH);
    let json = dir.json("run graph:twisted --sides 3 --dir run --format json");
    for format in ["html", "markdown"] {
        let text = export(&dir, "run", format);
        assert_contains(&text, json["provenance"]["command"].as_str().unwrap());
        assert_contains(&text, "a → b (twist 1)");
        assert_contains(&text, "c – d");
    }
}
