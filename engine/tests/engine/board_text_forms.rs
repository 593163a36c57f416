//! Tests of the notations that other programs write, of the notes on how a text was read, and of
//! the rule that a board is read as itself or refused, and never as another.

use fastrand::Rng;
use puzgraph_engine::notation::{BoardReader, Goal, Note, Reading};
use puzgraph_engine::puzzle::{Puzzle, Tile};

const EIGHT: [Tile; 9] = [2, 5, 3, 1, 0, 6, 4, 7, 8];

#[track_caller]
fn read(text: &str) -> Reading {
    let outcome = BoardReader::new(None).read(text);
    outcome.unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

pub fn rows_and_tiles(reading: &Reading) -> (usize, &[Tile]) {
    (reading.puzzle.grid().unwrap().rows(), reading.board.tiles())
}

#[test]
fn what_other_programs_print_is_read() {
    for text in [
        "array([[2, 5, 3],\n       [1, 0, 6],\n       [4, 7, 8]], dtype=int8)",
        "array([2, 5, 3, 1, 0, 6, 4, 7, 8],\n      dtype=uint16)",
        "tensor([[2., 5., 3.],\n [1., 0., 6.],\n [4., 7., 8.]], device='cuda:0', dtype=torch.half)",
        "tf.Tensor(\n[[2 5 3]\n [1 0 6]\n [4 7 8]], shape=(3, 3), dtype=int32)",
        "<tf.Tensor: shape=(3, 3), dtype=int32, numpy=\n\
         array([[2, 5, 3],\n [1, 0, 6],\n [4, 7, 8]], dtype=int32)>",
        "[np.uint8(2), np.uint8(5), np.uint8(3), tensor(1), tensor(0), 6, 4, 7, 8]",
        "3×3 Matrix{Int64}:\n 2  5  3\n 1  0  6\n 4  7  8",
        "   0  1  2\n0  2  5  3\n1  1  0  6\n2  4  7  8",
        "     [,1] [,2] [,3]\n[1,]    2    5    3\n[2,]    1    0    6\n[3,]    4    7    8",
        "[\n2,\n5,\n3,\n1,\n\"\",\n6,\n4,\n7,\n8\n]",
        "2-5-3\n1-0-6\n4-7-8",
        "2-5-3-1-x-6-4-7-8",
        "2 - 5 - 3/1 - 0 - 6/4 - 7 - 8",
        "253-106-478",
        "0x253106478",
        "0x2, 0x5, 0x3, 0x1, 0x0, 0x6, 0x4, 0x7, 0x8",
        "{\n \"moves\": 8,\n \"board\": [\n  [2, 5, 3],\n  [1, 0, 6],\n  [4, 7, 8]\n ]\n}",
        "{'start': {'tiles': (2, 5, 3, 1, 0, 6, 4, 7, 8)}}",
    ] {
        assert_eq!(rows_and_tiles(&read(text)), (3, &EIGHT[..]), "{text:?}");
    }
    let wide = (2, &[1, 0, 2, 4, 5, 3][..]);
    for text in [
        "3x2:1,0,2,4,5,3",
        "1/0/2\n4/5/3",
        "https://example.org/js/fifteen.html#3x2:1,0,2,4,5,3",
        "np.array([1, 0, 2, 4, 5, 3]).reshape(2, 3)",
        "{\"width\": 3, \"tiles\": [1, 0, 2, 4, 5, 3]}",
        "{\"init\": \"102453\", \"goal\": \"123/450\"}",
    ] {
        assert_eq!(rows_and_tiles(&read(text)), wide, "{text:?}");
    }
    let sorted: Vec<Tile> = (0..25).collect();
    let wrapped = format!("array({sorted:2?})").replace(" 17,", "\n      17,");
    assert_eq!(rows_and_tiles(&read(&wrapped)), (5, &sorted[..]));
    // Torch wraps 36 cells into two lines of 18, which are not rows.
    let larger: Vec<Tile> = (0..36).collect();
    let halved = format!("tensor({larger:2?})").replace(" 18,", "\n        18,");
    assert_eq!(rows_and_tiles(&read(&halved)), (6, &larger[..]));
    assert_eq!(read("0x123456789abcdefULL").board.tiles(), &sorted[..16]);
}

#[test]
fn a_choice_between_readings_is_noted() {
    let set_aside = |line, text: &str| Note::SetAside {
        line,
        text: text.into(),
    };
    for (text, note) in [
        (
            "2 5 3\n1   6\n4 7 8",
            Note::GapIsBlank { row: 2, column: 2 },
        ),
        ("253\n1 6\n478", Note::GapIsBlank { row: 2, column: 2 }),
        ("2 5 3\n1 # 6\n4 7 8", Note::HashIsBlank),
        ("2531#6478", Note::HashIsBlank),
        ("2 5 3/1 9 6/4 7 8", Note::HighestTileIsBlank { tile: 9 }),
        ("2/5/3/1/0/6/4/7/8", Note::SlashesBetweenCells),
        ("3x3:2,5,3,1,0,6,4,7,8", Note::GameId),
        ("Day 9 of 10\n253106478", set_aside(1, "Day 9 of 10")),
        ("253106478\n\n# 9 moves", set_aside(3, "# 9 moves")),
    ] {
        let reading = read(text);
        assert_eq!(rows_and_tiles(&reading), (3, &EIGHT[..]), "{text:?}");
        assert_eq!(reading.notes, [note], "{text:?}");
    }
    assert_eq!(read("# mine\n2 5 3 # top\n1 0 6\n4 7 8").notes, []);
    assert_eq!(read("1/0/2").notes, [Note::SlashesBetweenRows]);

    let record = read("[{\"id\": 7, \"board\": \"253106478\", \"goal\": \"snail\", \"h\": 3}]");
    assert_eq!(record.label.as_deref(), Some("7"));
    assert_eq!(read("{\"rows\": [[1, 2], [0, 3]]}").label, None);
    assert_eq!(record.goal, Some(Goal::Snail));
    let fields = "`h`".into();
    assert_eq!(record.notes, [Note::UnreadFields { fields }]);
}

#[test]
fn a_refusal_names_the_form_or_the_line() {
    for (text, message) in [
        (
            "1 2 3\n4 5 0\n6 7 8 cost=4",
            "line 3: `6 7 8 cost=4` may be",
        ),
        ("7 8 0 is on top\n1 2 3\n4 5 6", "line 1: `7 8 0 is on top`"),
        (
            "123\n456\n780 the end",
            "line 3: `780 the end` may be a row",
        ),
        (
            "2 5 3\n1 0 7\n4 6 8 cost=4",
            "line 3: `4 6 8 cost=4` may be",
        ),
        ("1 2 3\n4 5 6\n# 8 8", "line 3: the comment `# 8 8`"),
        (
            "Mine\n\n3\n2 5 3\n1 0 6\n4 7 8 9",
            "line 6: the rows are ragged: row 3 has 4 cells",
        ),
        (
            "1 2 3 4\n5 6 7\n8 9 10\n11 0 12 13\n14 15 16 17",
            "line 2: the rows are ragged",
        ),
        ("2 5 3\n 1 6\n4 7 8", "line 2: the rows are ragged"),
        ("2x2\n3x3\n253106478", "the size is given both as"),
        ("nan", "`nan` is a single cell"),
        ("7", "`7` is a single cell and not a board"),
        ("; made by hand\n(define (problem p))", "this is PDDL"),
        ("<td>1</td><td>0</td>", "this is XML or HTML"),
        ("[ 1  2  3 ... 98 99  0]", "printed with `...`"),
        ("{\"a\": [1, 2, 3, 4], \"b\": [5, 6, 0, 7]}", "`a`, `b`"),
        ("4x4#81726354", "a random seed"),
        ("[{\"a\": \"1230\"}, {\"a\": \"1203\"}]", "several boards"),
        ("{\"a\": \"1 2 3 0\", \"b\": \"1 2 0 3\"}", "`a`, `b`"),
    ] {
        let error = BoardReader::new(None).read(text).unwrap_err().to_string();
        assert!(error.contains(message), "{text:?}: {error}");
    }
}

#[test]
fn cells_between_hyphens_count_towards_the_limit() {
    let text = "1-".repeat(1_200_000) + "0";
    let error = BoardReader::new(None).read(&text).unwrap_err().to_string();
    assert!(error.contains("which is the limit"), "{error}");
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// The tiles of a tray, in a random order. In half of all cases the rows are shuffled only among
/// themselves and the last row, so that the board still looks whole if that row is lost.
pub fn random_tiles(rng: &mut Rng, rows: usize, cols: usize) -> Vec<Tile> {
    let mut tiles = Puzzle::tray(rows, cols).unwrap().goal().tiles().to_vec();
    if rng.bool() {
        rng.shuffle(&mut tiles);
    } else {
        let (upper, last_row) = tiles.split_at_mut((rows - 1) * cols);
        rng.shuffle(upper);
        rng.shuffle(last_row);
    }
    tiles
}

/// Writes a board in a random notation that shows its shape.
fn write_board(rng: &mut Rng, tiles: &[Tile], cols: usize) -> String {
    let rows = |separator: &str, cell: &dyn Fn(Tile) -> String| -> Vec<String> {
        let cells: Vec<String> = tiles.iter().map(|&tile| cell(tile)).collect();
        cells.chunks(cols).map(|row| row.join(separator)).collect()
    };
    let with_blank = |blank: &'static str, width: usize| {
        move |tile: Tile| match tile {
            0 => format!("{blank:>width$}"),
            _ => format!("{tile:>width$}"),
        }
    };
    let plain = with_blank("0", 0);
    let height = tiles.len() / cols;
    match rng.usize(..10) {
        0 => format!(
            "{}([[{}]]{})",
            pick(rng, &["array", "tensor"]),
            rows(", ", &with_blank("0", 2)).join("],\n       ["),
            pick(rng, &["", ", dtype=uint8", ",\n  device='cuda:0'"])
        ),
        1 => {
            let scalar = |tile| format!("np.int64({tile})");
            format!("[[{}]]", rows(", ", &scalar).join("], ["))
        }
        2 => rows(" ", &with_blank("", 2)).join("\n"),
        3 => rows("-", &with_blank(pick(rng, &["0", "_", "x"]), 0)).join(pick(rng, &["\n", "/"])),
        4 => format!("{cols}x{height}:{}", rows(",", &plain).join(",")),
        5 if tiles.len() <= 16 && tiles.len() > 4 => {
            let digits = rows("", &|tile| format!("{tile:x}")).concat();
            format!("{height}x{cols}\n0x{digits}")
        }
        6 => format!("{height}x{cols}\n{}", rows("/", &plain).join("/")),
        7 => format!("{height} {cols}\n{}", rows(" ", &plain).join("\n")),
        8 => rows(" ", &with_blank("#", 2)).join("\n"),
        _ => {
            let blank = with_blank(pick(rng, &["0", "_", "-", "."]), 0);
            rows(pick(rng, &[" ", ",", ";", "\t", " | "]), &blank).join("\n")
        }
    }
}

#[test]
fn a_board_is_read_as_itself_or_refused() {
    const TITLES: [&str; 6] = [
        "",
        "Puzzle of the day\n",
        "# 1 2 3\n\n",
        "Saved 9/10/2026\n",
        "Level: 12\n",
        "\u{feff}",
    ];
    const FOOTERS: [&str; 4] = ["", "\n", "\nsolved in 31 moves\n", "\n# the end"];
    const NOTES: [&str; 6] = [
        "  h=2",
        " <- last row",
        " // two moves",
        " (cost: 3)",
        " so far so good",
        ", depth = 7",
    ];
    let mut rng = Rng::with_seed(13);
    for _ in 0..4000 {
        let (rows, cols) = (rng.usize(2..6), rng.usize(2..6));
        let tiles = random_tiles(&mut rng, rows, cols);
        let board = write_board(&mut rng, &tiles, cols);
        let mut lines: Vec<String> = board.lines().map(String::from).collect();
        let has_note = rng.usize(..3) == 0;
        if has_note {
            let index = pick(&mut rng, &[0, lines.len() / 2, lines.len() - 1]);
            lines[index] += pick(&mut rng, &NOTES);
        }
        let (title, footer) = (pick(&mut rng, &TITLES), pick(&mut rng, &FOOTERS));
        let text = format!("{title}{}{footer}", lines.join("\n"));
        let text = text.replace('\n', pick(&mut rng, &["\n", "\r\n", "\r"]));

        match BoardReader::new(None).read(&text) {
            Ok(reading) => assert_eq!(rows_and_tiles(&reading), (rows, &tiles[..]), "{text:?}"),
            // Only a note that is not marked as a comment is a reason to refuse.
            Err(error) => assert!(has_note, "{text:?}: {error}"),
        }
    }
}
