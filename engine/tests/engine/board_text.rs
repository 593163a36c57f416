//! Tests of reading boards, goals and moves from text, and of writing moves.

use crate::naive;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use puzgraph_engine::notation::{Goal, Letters, parse_board, parse_moves, write_moves};
use puzgraph_engine::puzzle::{Board, Puzzle};

/// The tiles of a tray in reading order, and its number of rows.
#[derive(Clone, Debug, PartialEq)]
struct TrayBoard {
    rows: usize,
    tiles: Vec<u32>,
}

impl TrayBoard {
    fn new(rows: usize, tiles: &[u32]) -> Self {
        Self {
            rows,
            tiles: tiles.to_vec(),
        }
    }

    fn cols(&self) -> usize {
        self.tiles.len() / self.rows
    }

    /// The text of each row, with `blank` for the blank and `separator` between the cells.
    fn row_texts(&self, blank: &str, separator: &str) -> Vec<String> {
        let word = |&tile: &u32| {
            if tile == 0 {
                blank.to_owned()
            } else {
                tile.to_string()
            }
        };
        let words: Vec<String> = self.tiles.iter().map(word).collect();
        words
            .chunks(self.cols())
            .map(|row| row.join(separator))
            .collect()
    }
}

/// The board that `text` describes, or the message of the error.
fn read(text: &str, puzzle: Option<&Puzzle>) -> Result<TrayBoard, String> {
    let (puzzle, board) = parse_board(text, puzzle).map_err(|error| error.to_string())?;
    Ok(TrayBoard::new(puzzle.grid().unwrap().rows(), board.tiles()))
}

#[test]
fn every_form_is_the_same_board() {
    for text in [
        "1 2 3/4 0 5/7 8 6",
        "1 2 3 4 0 5 7 8 6",
        "1,2,3,4,0,5,7,8,6",
        "1,2,3,4,,5,7,8,6",
        "1,2,3,4,0,5,7,8,6,",
        "123405786",
        "1234-5786",
        "1234x5786",
        "123495786",
        "123/405/786",
        "123 405 786",
        "123\n4.5\n786\n",
        "[[1,2,3],[4,0,5],[7,8,6]]",
        "[[1, 2, 3], [4, null, 5], [7, 8, 6]]",
        "[\n  [\n    1,\n    2,\n    3\n  ],\n  [4, 0, 5],\n  [7, 8, 6],\n]",
        "[[1 2 3]\n [4 0 5]\n [7 8 6]]",
        "array([[1, 2, 3],\n       [4, 0, 5],\n       [7, 8, 6]])",
        "{{1,2,3},{4,0,5},{7,8,6}}",
        "{\"board\": [[1,2,3],[4,0,5],[7,8,6]]}",
        "[1 2 3; 4 0 5; 7 8 6]",
        "(1, 2, 3, 4, 0, 5, 7, 8, 6)",
        "1 2 3, 4 0 5, 7 8 6",
        "1,2,3|4,0,5|7,8,6",
        "1 2 3/4 _ 5/7 8 6",
        "1 2 3/4 9 5/7 8 6",
        "1 2 3\n4 x 5\n7 8 6",
        "1 2 3/4 * 5/7 8 6",
        "1 2 3/4 – 5/7\u{a0}8 6",
        "01 02 03/04 00 05/07 08 06",
        "1.0,2.0,3.0\n4.0,,5.0\n7.0,8.0,6.0",
        "1E+00,2E+00,3E+00\n4E+00,0E+00,5E+00\n7E+00,8E+00,6E+00",
        "start = 1 2 3/4 0 5/7 8 6",
        "12: 1 2 3 4 0 5 7 8 6",
        "\u{feff}# mine\r\n\r\n1\t2\t3 # top\r\n4\t\t5\r\n7\t8\t6\r\n",
        "Puzzle 7\n3x3\n1 2 3\n4 0 5\n7 8 6\nthe end",
        "Puzzle: 7\n1 2 3\n4 0 5\n7 8 6",
        "The 8-puzzle, saved 1/2/2026\n3\n1 2 3\n4 0 5\n7 8 6",
        "3 3\n1 2 3\n4 0 5\n7 8 6",
        "3 x 3\n1 2 3\n4 0 5\n7 8 6",
        "3\n123405786",
        "size: 3\n1 2 3 4 0 5 7 8 6",
        "sep=;\nA;B;C\n\"1\";\"2\";\"3\"\n\"4\";\"\";\"5\"\n\"7\";\"8\";\"6\"\n;;\n",
        "My board,,,,\n,,,,\n,1,2,3,\n,4,,5,\n,7,8,6,\n",
        "+---+---+---+\n| 1 | 2 | 3 |\n| 4 |   | 5 |\n| 7 | 8 | 6 |\n+---+---+---+",
        "1\n2\n3\n4\n0\n5\n7\n8\n6\n",
    ] {
        let expected = TrayBoard::new(3, &[1, 2, 3, 4, 0, 5, 7, 8, 6]);
        assert_eq!(read(text, None), Ok(expected), "{text:?}");
    }
}

#[test]
fn packed_boards_may_hold_letters() {
    let solved = Puzzle::tray(4, 4).unwrap().goal();
    assert_eq!(
        read("123456789abcdef0", None).unwrap().tiles,
        solved.tiles()
    );
    // The x is the blank here, although `1x23` also looks like a size.
    assert_eq!(read("x123", None), Ok(TrayBoard::new(2, &[0, 1, 2, 3])));
    assert_eq!(read("1x23", None), Ok(TrayBoard::new(2, &[1, 0, 2, 3])));
}

#[test]
fn a_shape_is_read_and_never_guessed() {
    let tiles = [1, 0, 2, 4, 5, 3];
    for (text, rows) in [
        ("1 0 2/4 5 3", 2),
        ("1 0/2 4/5 3", 3),
        ("2x3\n1 0 2 4 5 3", 2),
        ("3 2\n1 0 2 4 5 3", 3),
        ("size: 3 rows x 2 columns\n1 0 2 4 5 3", 3),
        ("2 rows, 3 columns\n1 0 2 4 5 3", 2),
        ("3 columns, 2 rows\n1 0 2 4 5 3", 2),
        ("rows 2, cols 3\n1 0 2 4 5 3", 2),
        ("cols 3, rows 2\n1 0 2 4 5 3", 2),
        ("My 3x2 puzzle\n1 0 2 4 5 3", 3),
        ("3 2\n1 0 2\n4 5 3", 2),
        ("3 2\n1 0\n2 4\n5 3", 3),
        ("1/0/2/4/5/3", 6),
    ] {
        assert_eq!(
            read(text, None),
            Ok(TrayBoard::new(rows, &tiles)),
            "{text:?}"
        );
    }
    // The first row looks like the size of the rest, but its numbers are needed as tiles.
    assert_eq!(read("2 3\n1 4\n5 6\n7 0", None).unwrap().rows, 4);

    let tall = Puzzle::tray(3, 2).unwrap();
    assert_eq!(
        read("1 0 2 4 5 3", Some(&tall)),
        Ok(TrayBoard::new(3, &tiles))
    );
}

#[test]
fn the_error_for_a_faulty_board_names_the_fault() {
    let wide = Puzzle::tray(2, 3).unwrap();
    for (text, puzzle, message) in [
        (
            "1 2 3/4 0 5/7 8 8",
            None,
            "tile 8 is repeated and tile 6 is missing",
        ),
        (
            "1 2 3/4 0 5/7 8 0",
            None,
            "the blank is repeated and tile 6 is missing",
        ),
        (
            "1 2 3/4 0 5/7 8 16",
            None,
            "tile 16 does not belong on a board of 9 cells, and tile 6 is missing",
        ),
        ("1 2 3 4 0 5 7 8", None, "tile 6 is missing"),
        (
            "1 2/4 0 5/7 8 6",
            None,
            "row 1 has 2 cells where row 2 has 3",
        ),
        (
            "1 2 3/4 0 5/7 8 6 9",
            None,
            "row 3 has 4 cells where row 1 has 3",
        ),
        ("1 0 2 4 5 3", None, "6 cells is ambiguous"),
        ("102453", None, "6 cells is ambiguous"),
        ("0 1 2\n3 4 5\n6 7 B", None, "`B` in row 3 is not a tile"),
        (
            "0 1 2\n3 4 5\nsix 7 8",
            None,
            "`six` in row 3 is not a tile",
        ),
        (
            "0 1 2\nand then\n3 4 5",
            None,
            "`and` in row 2 is not a tile",
        ),
        ("1 2.5/3 0", None, "`2.5` in row 1"),
        (
            "1 2/3 99999999999999999999",
            None,
            "`99999999999999999999` in row 2",
        ),
        ("[0,1],[2,3],4,5", None, "6 cells is ambiguous"),
        (
            "4x4\n1 2 3/4 0 5/7 8 6",
            None,
            "has 9 cells, but the tray of 4 rows x 4 columns has 16",
        ),
        (
            "1 0/2 4/5 3",
            Some(&wide),
            "written as 3 rows x 2 columns, but its size is given as 2 rows x 3 columns",
        ),
        ("1 2:1/3 0", None, "tile 2 is turned"),
        ("1 2/1 0", None, "tile 1 is repeated and tile 3 is missing"),
        (
            "1,2\n3,0\n#SPILL!,4",
            None,
            "`#SPILL!` in row 3 is not a tile",
        ),
        ("#REF!,4\n1,2\n3,0", None, "`#REF!` in row 1 is not a tile"),
        (
            ",2,3\n4,0,5\n7,8,6",
            None,
            "row 1 has 2 cells where row 2 has 3",
        ),
        ("3\n1 2 3\n4 0 5\n7 8 8", None, "tile 8 is repeated"),
        ("hello", None, "no tiles were found in `hello`"),
        (" \n", None, "the board is empty"),
    ] {
        let error = read(text, puzzle).unwrap_err();
        assert!(error.contains(message), "{text:?}: {error}");
    }
}

#[test]
fn goals_fit_tall_and_wide_trays() {
    let goal = |name, rows, cols| {
        let tray = Puzzle::tray(rows, cols).unwrap();
        let board = Goal::new(name).board(&tray).unwrap();
        board.tiles().to_vec()
    };
    assert_eq!(goal("snail", 3, 3), [1, 2, 3, 8, 0, 4, 7, 6, 5]);
    assert_eq!(goal("snail", 2, 3), [1, 2, 3, 0, 5, 4]);
    assert_eq!(goal("Snail", 3, 2), [1, 2, 0, 3, 5, 4]);
    assert_eq!(goal("snail", 3, 1), [1, 2, 0]);
    assert_eq!(goal("blank-first", 2, 2), [0, 1, 2, 3]);
    assert_eq!(goal("3 0 1 2 5 4", 3, 2), [3, 0, 1, 2, 5, 4]);
}

#[test]
fn moves_replay_and_the_first_illegal_one_is_named() {
    let (tray, board) = parse_board("1 2 3/4 5 6/7 8 0", None).unwrap();
    // This gives the tiles that slide.
    let replay = |text, letters| {
        parse_moves(text, letters, &tray, &board).map(|path| path.tiles(&tray, &board))
    };
    for text in [
        "RRD",
        "r2 d",
        "R2D1",
        "right, right, down",
        "→→↓",
        "8 7 4",
        "[8, 7, 4]",
        "R 7 # so far\nD",
    ] {
        assert_eq!(replay(text, Letters::Tile), Ok(vec![8, 7, 4]), "{text}");
    }
    assert_eq!(replay("L2U", Letters::Blank), Ok(vec![8, 7, 4]));
    for (text, message) in [
        ("R D3 U", "move 2, `D3`, is illegal at slide 4"),
        (
            "U10000000000",
            "move 1, `U10000000000`, is illegal at slide 1",
        ),
        ("R999999999999999999999999", "illegal at slide 3"),
        ("8 1", "tile 1 is not beside the blank at 2,1"),
        ("RQ", "`Q` is not a move"),
        ("2R", "`2R` is not a move"),
        ("R0", "`R0` is not a move"),
    ] {
        let error = replay(text, Letters::Tile).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn a_huge_count_is_refused_on_a_torus() {
    let torus = Puzzle::torus(3, 3).unwrap();
    let endless = parse_moves("U10000000000", Letters::Tile, &torus, &torus.goal()).unwrap_err();
    assert!(endless.to_string().contains("more than 10000000 slides"));
}

#[test]
fn a_twist_picks_one_of_two_edges() {
    let puzzle = naive::graph(2, [(0, 1, 0), (0, 1, 1)], 3);
    let (_, board) = parse_board("0 1:-1", Some(&puzzle)).unwrap();
    assert_eq!(board.turns(), [0, 2]);

    let ambiguous = parse_moves("1", Letters::Tile, &puzzle, &board).unwrap_err();
    assert!(ambiguous.to_string().contains("several edges"));

    let path = parse_moves("1:0 1:1", Letters::Tile, &puzzle, &board).unwrap();
    assert_eq!(path.end(&puzzle, &board), puzzle.goal());
    assert_eq!(
        write_moves(&path, Letters::Tile, &puzzle, &board),
        "1:0 1:1"
    );
}

/// A shuffled tray with 2 to 6 rows and columns.
fn any_board() -> impl Strategy<Value = TrayBoard> {
    (2..7usize, 2..7usize).prop_flat_map(|(rows, cols)| {
        let sorted: Vec<u32> = (0..(rows * cols) as u32).collect();
        Just(sorted)
            .prop_shuffle()
            .prop_map(move |tiles| TrayBoard { rows, tiles })
    })
}

/// A way to write the blank. The word `cells` stands for the number of cells.
fn any_blank() -> impl Strategy<Value = &'static str> {
    select(vec!["0", "-", "_", "*", ".", "x", "X", "", "cells"])
}

fn any_cell_separator() -> impl Strategy<Value = &'static str> {
    select(vec![" ", "   ", ",", ", ", ";", "\t"])
}

/// What is written before, between and after the rows.
fn any_row_style() -> impl Strategy<Value = (&'static str, &'static str, &'static str)> {
    select(vec![
        ("", "/", ""),
        ("", " / ", ""),
        ("", "\n", "\n"),
        ("", "\r\n\r\n", ""),
        ("", " # note\n", ""),
        ("[[", "],[", "]]"),
        ("((", "),\n (", "))"),
    ])
}

/// What is written above a board. `R` and `C` stand for its numbers of rows and columns.
fn any_title() -> impl Strategy<Value = &'static str> {
    select(vec![
        "",
        "\u{feff}",
        "# 1 2 3\n",
        "Board of the day\n",
        "RxC\n",
        "R C\n",
    ])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_board_reads_back_in_any_style(
        board in any_board(),
        blank in any_blank(),
        separator in any_cell_separator(),
        (before_rows, between_rows, after_rows) in any_row_style(),
        title in any_title(),
    ) {
        // An empty cell cannot be seen between spaces.
        prop_assume!(!blank.is_empty() || separator.contains([',', ';', '\t']));
        let blank = blank.replace("cells", &board.tiles.len().to_string());
        let title = title
            .replace('R', &board.rows.to_string())
            .replace('C', &board.cols().to_string());
        let rows = board.row_texts(&blank, separator);

        let text = format!("{title}{before_rows}{}{after_rows}", rows.join(between_rows));
        prop_assert_eq!(read(&text, None), Ok(board.clone()), "{:?}", text);

        let flat = rows.join(separator);
        let puzzle = Puzzle::tray(board.rows, board.cols()).unwrap();
        prop_assert_eq!(read(&flat, Some(&puzzle)), Ok(board), "{:?}", flat);
    }

    #[test]
    fn a_board_with_one_tile_changed_is_refused(
        mut board in any_board(),
        cell: Index,
        new_tile in 0..40u32,
    ) {
        let cells = board.tiles.len();
        let cell = cell.index(cells);
        let old_tile = board.tiles[cell];
        let is_still_the_blank = old_tile == 0 && new_tile as usize == cells;
        prop_assume!(new_tile != old_tile && !is_still_the_blank);

        board.tiles[cell] = new_tile;
        let text = board.row_texts("0", " ").join("/");
        prop_assert!(read(&text, None).is_err(), "{}", text);
    }

    #[test]
    fn no_text_panics_or_makes_a_message_of_two_lines(
        text in "[0-3 ,;/|xX:=#.\\n\\t\\[\\]()UL×é–-]{0,24}",
    ) {
        let tray = Puzzle::tray(2, 2).unwrap();
        let errors = [
            parse_board(&text, None).err(),
            parse_board(&text, Some(&tray)).err(),
            parse_moves(&text, Letters::Tile, &tray, &tray.goal()).err(),
        ];
        for error in errors.iter().flatten() {
            prop_assert!(!error.to_string().contains('\n'));
        }
    }

    #[test]
    fn written_moves_read_back(
        board in any_board(),
        is_torus: bool,
        letters in select(vec![Letters::Tile, Letters::Blank]),
        choices: Vec<Index>,
    ) {
        let puzzle = if is_torus {
            Puzzle::torus(board.rows, board.cols()).unwrap()
        } else {
            Puzzle::tray(board.rows, board.cols()).unwrap()
        };
        let start = Board::new(board.tiles).unwrap();

        // Make a random path, by listing the tiles that slide on a random walk.
        let mut end = start.clone();
        let mut tiles = Vec::new();
        for choice in choices {
            let slide = *choice.get(&puzzle.slides(end.blank()));
            tiles.push(end.slide(slide, puzzle.sides()).to_string());
        }
        let path = parse_moves(&tiles.join(" "), Letters::Tile, &puzzle, &start).unwrap();

        let text = write_moves(&path, letters, &puzzle, &start);
        let read_back = parse_moves(&text, letters, &puzzle, &start).unwrap();
        prop_assert_eq!(read_back.end(&puzzle, &start), end);
    }
}
