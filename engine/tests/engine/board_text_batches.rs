//! Tests of reading lists of boards, with their titles, headers, labels and other columns.

use crate::board_text_forms::{pick, random_tiles, rows_and_tiles};
use fastrand::Rng;
use puzgraph_engine::notation::{BatchItem, BatchReader, BoardReader};
use puzgraph_engine::puzzle::Tile;

/// The items of a batch, each with the number of its line.
fn items(text: &str) -> Vec<(usize, BatchItem)> {
    let mut items = Vec::new();
    let mut receive = |line, item| {
        items.push((line, item));
        Ok::<(), ()>(())
    };
    let mut batch = BatchReader::new(BoardReader::new(None));
    for (index, line) in text.lines().enumerate() {
        batch.read_line(index + 1, line, &mut receive).unwrap();
    }
    batch.finish(&mut receive).unwrap();
    items
}

fn joined(tiles: &[Tile], separator: &str) -> String {
    let words: Vec<String> = tiles.iter().map(Tile::to_string).collect();
    words.join(separator)
}

/// Describes each item as `LINE:` and then `skip`, `bad` or the board's rows and packed tiles,
/// followed by any label and goal.
fn summary(text: &str) -> String {
    let mut parts = Vec::new();
    for (line, item) in items(text) {
        let (mut part, label, goal) = match item {
            BatchItem::Board(reading) => {
                let (rows, tiles) = rows_and_tiles(&reading);
                let goal = reading.goal.as_ref();
                let goal = goal.map(|goal| goal.board(&reading.puzzle).unwrap());
                (format!("{rows}r{}", joined(tiles, "")), reading.label, goal)
            }
            BatchItem::Bad { label, .. } => ("bad".into(), label, None),
            _ => ("skip".into(), None, None),
        };
        if let Some(label) = label {
            part += &format!("={label}");
        }
        if let Some(goal) = goal {
            part += &format!(">{}", joined(goal.tiles(), ""));
        }
        parts.push(format!("{line}:{part}"));
    }
    parts.join(" ")
}

#[test]
fn labels_goals_and_bad_lines_are_told_from_boards() {
    for (text, expected) in [
        (
            "N/A\n1203\n?\n--\n0\nnull\nno such board",
            "1:bad 2:2r1203 3:bad 4:bad 5:bad 6:bad 7:bad",
        ),
        ("My 3x2 boards\n1 0 2 4 5 3", "1:skip 2:3r102453"),
        ("7: 1 2 0 3\nhard: 1 0 2 3", "1:2r1203=7 2:2r1023=hard"),
        // The third line lacks tile 3, which its index must not replace.
        (
            "1 2 5 3 1 0 6 4 7 8\n2 2 5 3 1 0 6 4 7 8\n3 2 5 1 0 6 4 7 8",
            "1:3r253106478=1 2:3r253106478=2 3:bad=3",
        ),
        (
            "1 2 5 3 1 0 6 4 7 8\n2 5 3 1 0 6 4 7 8\n3 2 5 3 1 0 6 4 7 8",
            "1:3r253106478=1 2:bad=2 3:3r253106478=3",
        ),
        ("253106478\n1 2 5 3 1 0 6 4 7 8", "1:3r253106478 2:bad"),
        ("3,2 5 3 1 0 6 4 7 8,8", "1:3r253106478=3"),
        ("1 2 3 4,5 6 7 8,9 10 11 12,13 14 15 15", "1:bad"),
        ("[[1,2,3,4],[5,6,7,8],[9,10,11,12],[13,14,15,15]]", "1:bad"),
        ("253106478 123456780", "1:bad"),
        ("#7 253106478\n# fine", "1:skip"),
        (
            "goal;start;name\n0123;1 0 2 3;\"a;\"\"b\"\"\"\n0123;-;c\n1023;d",
            "1:skip 2:2r1023=a;\"b\">0123 3:bad=c 4:bad",
        ),
        (
            "id,board\n1230,\"1 0\n2 3\"\nid,board\n2,\"1 0",
            "1:skip 2:2r1023=1230 4:skip 5:bad",
        ),
        (
            "id,c0,c1,c2,c3,moves\n4,1,2,,3,1\n4,1,2,3",
            "1:skip 2:2r1203=4 3:bad",
        ),
        ("rows,cols,tiles\n3,2,102453", "1:skip 2:3r102453"),
        ("[[1,2,0,3], \"1023\"]", "1:2r1203 1:2r1023"),
        (
            "{\"board\": [1,2\n{\"board\": [1,2,\n{\"board\": \"1203\"}",
            "1:bad 2:bad 3:2r1203",
        ),
        (
            "{\n\"goal\": [0,1,2,3],\n\"puzzles\": [\n[1,2,0,3],\n\
             {\"id\": 5, \"state\": 1023}\n]\n}",
            "4:2r1203>0123 5:2r1023=5>0123",
        ),
        ("1203\n\"\"\n1023", "1:2r1203 2:bad 3:2r1023"),
        (
            "{\n\"board\": [\n\"1\",\n\"2\",\n\"\",\n\"3\"\n]\n}",
            "1:2r1203",
        ),
        (
            "{\n\"puzzles\": [\n\n[1,2,0,3],\n\n[1,0,2,3]\n]\n}",
            "4:2r1203 6:2r1023",
        ),
        ("[\n[1,2,0,3],", "2:2r1203 1:bad"),
        ("(define (problem p)\n(:objects a b))", "1:bad"),
    ] {
        assert_eq!(summary(text), expected, "{text:?}");
    }
}

/// One way to keep a benchmark set. In `line`, `L` stands for the label and `B` for the board.
struct Layout {
    header: &'static str,
    line: &'static str,
    between_cells: &'static str,
    between_lines: &'static str,
    footer: &'static str,
}

const fn table(header: &'static str, line: &'static str, between_cells: &'static str) -> Layout {
    Layout {
        header,
        line,
        between_cells,
        between_lines: "\n",
        footer: "\n",
    }
}

const LAYOUTS: [Layout; 15] = [
    table("", "B", " "),
    table("", "  L   B", " "),
    table("", "L. B", " "),
    table("", "L,B", ","),
    table("", "L\tB\t12", " "),
    table(
        "no. tiles estimate actual nodes\n",
        "L B 41 57 276,361",
        " ",
    ),
    table("id,board\n", "L,B", " "),
    table(",state,cost\n", "L,\"[B]\",17", ", "),
    table("length;Board;Name\n", "9;B;L", "-"),
    table("| id | start |\n|---|---|\n", "| L | B |", " "),
    table("Nummer\tStellung\n", "L\tB", ","),
    table("", "{\"id\": \"L\", \"board\": [B], \"moves\": 3}", ", "),
    table("", "{'name': 'L', 'state': (B)}", ", "),
    Layout {
        header: "[\n",
        line: "  {\n    \"id\": \"L\",\n    \"init\": [\n      B\n    ]\n  }",
        between_cells: ",\n      ",
        between_lines: ",\n",
        footer: "\n]\n",
    },
    Layout {
        header: "[",
        line: "{\"tiles\":[B],\"label\":\"L\"}",
        between_cells: ",",
        between_lines: ",",
        footer: "]",
    },
];

#[test]
fn each_board_of_a_batch_is_read_as_itself_or_refused() {
    const TITLES: [&str; 4] = [
        "",
        "100 random instances of the puzzle\n\n",
        "# seed 1 2 3\n",
        "Boards, as of 9/10/2026\n",
    ];
    let mut rng = Rng::with_seed(13);
    for _ in 0..400 {
        let layout = &LAYOUTS[rng.usize(..LAYOUTS.len())];
        let side = rng.usize(3..6);
        let prefix = pick(&mut rng, &["", "", "case-"]);
        let first_index = rng.usize(..2);
        // For each line, its label and its tiles, unless the line is damaged.
        let mut expected = Vec::new();
        let mut lines = Vec::new();
        for index in 0..rng.usize(1..20) {
            let label = format!("{prefix}{}", first_index + index);
            let mut tiles = random_tiles(&mut rng, side, side);
            // The first two lines are what shows that a column is an index.
            let is_damaged = index >= 2 && rng.usize(..5) == 0;
            let cell = rng.usize(1..tiles.len());
            match rng.usize(..3) {
                _ if !is_damaged => {}
                0 => tiles[cell] = tiles[0],
                1 => tiles.insert(cell, tiles[0]),
                _ => tiles.retain(|&tile| tile != 2),
            }
            let board = joined(&tiles, layout.between_cells);
            lines.push(layout.line.replace('L', &label).replace('B', &board));
            let label = layout.line.contains('L').then_some(label);
            expected.push((!is_damaged).then_some((label, side, tiles)));
        }
        let body = lines.join(layout.between_lines);
        let title = pick(&mut rng, &TITLES);
        let text = format!("{title}{}{body}{}", layout.header, layout.footer);
        let text = text.replace('\n', pick(&mut rng, &["\n", "\r\n"]));

        let mut found = Vec::new();
        for (_, item) in items(&text) {
            match item {
                BatchItem::Board(reading) => {
                    let (rows, tiles) = rows_and_tiles(&reading);
                    found.push(Some((reading.label.clone(), rows, tiles.to_vec())));
                }
                BatchItem::Bad { .. } => found.push(None),
                _ => {}
            }
        }
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn no_batch_panics_or_makes_a_message_of_two_lines() {
    let pieces: Vec<&str> = "1~2~3~0~1203~ ~,~;~\t~\n~\n~\"~'~[~]~{~}~{\"~\":~(~)~#~-~/~id~board~\
                             goal~é~0x~2x2:~dtype=~\\"
        .split('~')
        .collect();
    let mut rng = Rng::with_seed(13);
    for _ in 0..5000 {
        let length = rng.usize(..24);
        let text: String = (0..length).map(|_| pick(&mut rng, &pieces)).collect();
        let mut errors = Vec::from_iter(BoardReader::new(None).read(&text).err().map(|e| e.cause));
        for (_, item) in items(&text) {
            if let BatchItem::Bad { cause, .. } = item {
                errors.push(cause);
            }
        }
        for error in errors {
            assert!(!error.to_string().contains('\n'), "{text:?}");
        }
    }
}
