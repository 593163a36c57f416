//! What each format says, for every kind of run.

use crate::run::puzgraph;
use puzgraph_engine::notation::parse_board;
use puzgraph_engine::puzzle::{Board, Puzzle};
use puzgraph_engine::{Permutations, Run, Search};
use serde_json::Value;
use std::fs;
use std::path::Path;

pub const FORMATS: [&str; 7] = ["table", "bfile", "csv", "json", "markdown", "svg", "html"];
const TWISTED: &str = "a b 1\nb c 0\nc a 0\nc d 0\nd a 0\n";

/// The standard output of a command line that succeeds.
pub fn output(dir: &Path, args: &str) -> String {
    let (code, stdout, stderr) = puzgraph(dir, args);
    assert_eq!(code, 0, "{args}: {stderr}");
    stdout
}

fn exported(dir: &Path, run: &str, format: &str) -> String {
    output(dir, &format!("export {run} --format {format}"))
}

/// The counts in a b-file, which must follow the OEIS's rules.
pub fn bfile_counts(text: &str) -> Vec<u64> {
    assert!(
        text.is_ascii() && text.ends_with('\n') && !text.contains('\r'),
        "{text}"
    );
    let terms = text
        .lines()
        .filter(|line| !line.starts_with('#'))
        .enumerate();
    let count = |(depth, line): (usize, &str)| {
        let count = line.strip_prefix(&format!("{depth} ")).unwrap();
        assert!(
            count.starts_with(|digit| matches!(digit, '1'..='9')),
            "{line}"
        );
        count.parse().unwrap()
    };
    terms.map(count).collect()
}

/// The numbers in each line that starts with `row` and holds three, which are depth, count and cumulative count.
fn columns(text: &str, row: &str) -> Vec<[u64; 3]> {
    let numbers = |line: &str| {
        let fields = line
            .split(|c: char| !c.is_ascii_digit())
            .flat_map(str::parse);
        fields.collect::<Vec<u64>>().try_into().ok()
    };
    text.lines()
        .filter(|line| line.starts_with(row))
        .filter_map(numbers)
        .collect()
}

#[test]
fn every_format_gives_the_counts_of_every_kind_of_run() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    fs::write(dir.join("twisted"), TWISTED).unwrap();
    let puzzles = [
        "1x1",
        "1x400",
        "3x3",
        "2x4 --metric multi",
        "torus:2x3",
        "theta0",
        "graph:twisted --sides 3",
    ];
    let partial = [
        "3x3 --max-depth 0",
        "6x6 --max-depth 5",
        "15+4 --max-depth 5",
    ];
    for (run, puzzle) in puzzles.iter().chain(&partial).enumerate() {
        output(dir, &format!("run {puzzle} --dir {run}"));
    }
    let swaps = Permutations::new("swaps", vec![vec![1, 0, 2], vec![0, 2, 1]]).unwrap();
    Search::permutations(&swaps)
        .dir(dir.join("own"))
        .run()
        .unwrap();

    for run in (0..puzzles.len() + partial.len())
        .map(|run| run.to_string())
        .chain(["own".into()])
    {
        let summary = Run::open(dir.join(&run)).unwrap().summary().unwrap();
        let counts = &summary.counts;
        let row = |depth: usize| [depth as u64, counts[depth], counts[..=depth].iter().sum()];
        let rows: Vec<_> = (0..counts.len()).map(row).collect();
        let texts = FORMATS.map(|format| exported(dir, &run, format));
        let [table, bfile, csv, json, markdown, svg, html] = &texts;

        assert_eq!(&bfile_counts(bfile), counts);
        assert_eq!(
            (csv.lines().next(), columns(csv, "")),
            (Some("depth,count,cumulative"), rows.clone())
        );
        assert_eq!(columns(table, " "), rows);
        assert_eq!(columns(&markdown.replace(',', ""), "| "), rows);
        assert_eq!(columns(&html.replace(',', ""), "<tr>"), rows);
        let json: Value = serde_json::from_str(json).unwrap();
        assert!(
            json["counts"] == Value::from(counts.clone()) && json["complete"] == summary.complete
        );
        assert_eq!(json["radius"].is_null(), !summary.complete);
        for text in [table, bfile, markdown, svg, html] {
            assert_eq!(
                text.to_lowercase().contains("partial: "),
                !summary.complete,
                "{run}: {text}"
            );
        }
        let note = puzgraph(dir, &format!("export {run} --format csv")).2;
        assert_eq!(note.contains("partial: "), !summary.complete);
    }
}

#[test]
fn json_holds_the_findings_and_the_provenance() {
    let dir = tempfile::tempdir().unwrap();
    output(dir.path(), "run 3x3 --dir run --max-depth 9");
    let json: Value =
        serde_json::from_str(&output(dir.path(), "resume run --format json")).unwrap();
    assert!(
        json["total"] == "181440"
            && json["radius"] == 31
            && json["mean"] == 3_986_672.0 / 181_440.0
    );
    assert!(json["widest"]["depth"] == 24 && json["widest"]["count"] == 24_047);
    let farthest: Vec<_> = json["farthest"]
        .as_array()
        .unwrap()
        .iter()
        .map(|board| board["tiles"].to_string())
        .collect();
    assert_eq!(farthest, ["[6,4,7,8,5,0,3,2,1]", "[8,6,7,2,5,4,3,0,1]"]);
    let made = &json["provenance"];
    assert!(
        made["goal"] == "1 2 3/4 5 6/7 8 0" && made["metric"] == "single" && made["resumes"] == 1
    );
    assert!(
        made["version"] == env!("CARGO_PKG_VERSION") && made["peak_disk_bytes"].as_u64() > Some(0)
    );
    assert!(made["checks"]["published"] == "passed" && made["checks"]["total"] == "passed");

    let json: Value = serde_json::from_str(&output(
        dir.path(),
        "run torus:2x3 --max-depth 3 --format json",
    ))
    .unwrap();
    let checks = &json["provenance"]["checks"];
    assert!(checks["published"] == "no_reference" && checks["total"] == "pending");
}

#[test]
fn users_text_stays_text() {
    let dir = tempfile::tempdir().unwrap();
    let name = "<img/src=x>&copy;*[a](b)*|`$'\u{1}\u{202e}é";
    let dot = format!("graph {{ \"{name}\" -- b -- c -- \"{name}\" }}");
    fs::write(dir.path().join("named"), dot.replace('\u{1}', "")).unwrap();
    output(dir.path(), "run graph:named --dir graph");
    let own = Permutations::new(format!("{name}\n0 9\u{1b}[2J"), vec![vec![1, 0]]).unwrap();
    Search::permutations(&own)
        .dir(dir.path().join("own"))
        .run()
        .unwrap();

    for run in ["graph", "own"] {
        let text = |format| exported(dir.path(), run, format);
        for markup in [
            text("html"),
            text("svg"),
            exported(dir.path(), &format!("{run} {run}"), "svg"),
        ] {
            assert!(
                markup.contains("&lt;img/src=x&gt;&amp;copy;*[a](b)*|`$"),
                "{markup}"
            );
            assert!(
                !markup.contains("<img") && !markup.contains("&copy;"),
                "{markup}"
            );
        }
        let markdown = text("markdown");
        assert!(
            markdown.contains(r"&lt;img/src=x&gt;&amp;copy;\*\[a\](b)\*\|\`\$"),
            "{markdown}"
        );
        for format in ["table", "markdown", "svg", "html"] {
            assert!(
                !text(format).contains(['\u{1}', '\u{1b}', '\u{202e}'])
                    && !text(format).contains("\n0 9")
            );
        }
        assert!(
            text("csv")
                .lines()
                .skip(1)
                .all(|line| line.bytes().all(|c| c == b',' || c.is_ascii_digit()))
        );
        assert_eq!(bfile_counts(&text("bfile"))[0], 1);
    }
}

/// The left edge, height and colour of each bar of a histogram, without the two of its legend.
fn bars(svg: &str) -> Vec<(f64, f64, String)> {
    let bar = |line: &str| {
        let value = |name| line.split(name).nth(1).unwrap().split('"').next().unwrap();
        let points: Vec<f64> = value("points=\"")
            .split([' ', ','])
            .flat_map(str::parse)
            .collect();
        (points[0], points[1] - points[3], value("fill=\"").into())
    };
    let bars: Vec<_> = svg
        .lines()
        .filter(|line| line.starts_with("<polygon"))
        .map(bar)
        .collect();
    bars[..bars.len() - 2].into()
}

#[test]
fn a_histogram_is_true_to_scale_and_tells_even_depths_from_odd() {
    let dir = tempfile::tempdir().unwrap();
    let counts = bfile_counts(&output(dir.path(), "run 2x4 --dir run --format bfile"));
    for (scale, height_of) in [
        ("svg", (|count| count) as fn(f64) -> f64),
        ("svg --log", f64::log10),
    ] {
        let bars = bars(&exported(dir.path(), "run", scale));
        let heights: Vec<f64> = counts
            .iter()
            .map(|&count| height_of(count as f64) - height_of(1.0))
            .collect();
        let tallest = bars.iter().map(|bar| bar.1 - bars[0].1).fold(0.0, f64::max);
        let unit = tallest / heights.iter().copied().fold(0.0, f64::max);
        assert!(
            bars.len() == counts.len() && tallest > 1000.0 && bars.is_sorted_by_key(|bar| bar.0)
        );
        for (depth, (bar, height)) in bars.iter().zip(heights).enumerate() {
            assert!(
                (bar.1 - bars[0].1 - unit * height).abs() <= 2.0,
                "{scale}: depth {depth}"
            );
            assert_eq!(bar.2 == bars[0].2, depth % 2 == 0);
        }
    }
    output(dir.path(), "run 3x3 --dir other --max-depth 7");
    let both = exported(dir.path(), "run other", "svg");
    assert!(
        both.contains("Tray of 2 rows x 4 columns") && both.contains("(partial, to depth 7)"),
        "{both}"
    );
}

/// The boards of a report's replay.
fn replayed(html: &str, puzzle: &Puzzle) -> Vec<Board> {
    let steps = html
        .split_once(r#"<section class="replay">"#)
        .unwrap()
        .1
        .split(r#"role="img" aria-label=""#);
    steps
        .skip(1)
        .map(|step| {
            parse_board(step.split('"').next().unwrap(), Some(puzzle))
                .unwrap()
                .1
        })
        .collect()
}

#[test]
fn a_report_replays_a_shortest_solution_and_needs_nothing_else() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("twisted"), TWISTED).unwrap();
    let puzzles = [
        "3x3 --blank 1,1",
        "4x2 --metric multi",
        "1x20",
        "torus:2x3",
        "theta0",
        "graph:twisted --sides 3",
    ];
    for (run, args) in puzzles.iter().enumerate() {
        let html = output(dir.path(), &format!("run {args} --dir {run} --format html"));
        let summary = Run::open(dir.path().join(run.to_string()))
            .unwrap()
            .summary()
            .unwrap();
        let puzzle = summary.puzzle.as_ref().unwrap();
        let boards = replayed(&html, puzzle);
        assert_eq!(boards.len(), summary.counts.len(), "{args}");
        assert_eq!(
            (boards.first(), boards.last()),
            (summary.farthest.first(), Some(&puzzle.goal()))
        );
        for pair in boards.windows(2) {
            let leads_on = |slides: &Vec<_>| {
                let mut board = pair[0].clone();
                slides
                    .iter()
                    .for_each(|&slide| _ = board.slide(slide, puzzle.sides()));
                board == pair[1]
            };
            assert!(
                puzzle.moves(pair[0].blank()).iter().any(leads_on),
                "{args}: {pair:?}"
            );
        }
        assert!(
            ["<script", "src=", "href=", "url(", "@import"]
                .iter()
                .all(|request| !html.contains(request))
        );
    }
}

#[test]
fn a_large_puzzle_is_replayed_only_from_a_given_table() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let mut export: Value = serde_json::from_str(&output(dir, "run 2x3 --format json")).unwrap();
    (export["counts"][1], export["total"]) = (1_000_000_002.into(), "1000000360".into());
    export["by_blank"] = Value::Array(Vec::new());
    fs::write(dir.join("large"), export.to_string()).unwrap();
    assert!(exported(dir, "large", "html").contains("None is shown"));

    output(dir, "table 2x3 --output right");
    output(dir, "table 2x4 --output wrong");
    assert_eq!(
        replayed(
            &exported(dir, "large", "html --table right"),
            &Puzzle::tray(2, 3).unwrap()
        )
        .len(),
        22
    );
    let (code, _, stderr) = puzgraph(dir, "export large --format html --table wrong");
    assert!(code == 2 && stderr.contains("another puzzle"), "{stderr}");

    export["farthest"][0]["tiles"] = vec![1, 2, 3, 4, 0, 5].into();
    fs::write(dir.join("near"), export.to_string()).unwrap();
    assert!(
        puzgraph(dir, "export near --format html --table right")
            .2
            .contains("is not 21 moves from the goal")
    );
}
