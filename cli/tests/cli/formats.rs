//! Tests of what each format says, for every kind of run.

use crate::support::{
    FORMATS, WorkDir, assert_contains, assert_lacks, bfile_counts, field_of_each,
};
use puzgraph_engine::{Permutations, Run, Search, Summary};
use serde_json::{Value, json};

/// A graph file in which one edge turns the tiles that slide along it.
pub const TWISTED_GRAPH: &str = "a b 1\nb c 0\nc a 0\nc d 0\nd a 0\n";

#[track_caller]
pub fn export(dir: &WorkDir, run: &str, format: &str) -> String {
    dir.stdout(&format!("export {run} --format {format}"))
}

/// Reads a run's summary through the library, to compare the formats with.
pub fn read_summary(dir: &WorkDir, run: &str) -> Summary {
    Run::open(dir.join(run)).unwrap().summary().unwrap()
}

/// Makes a run that only the library can start: a search of the group that `generators` generate.
fn run_permutations(dir: &WorkDir, run: &str, title: &str, generators: Vec<Vec<u8>>) {
    let permutations = Permutations::new(title, generators).unwrap();
    let search = Search::permutations(&permutations).dir(dir.join(run));
    search.run().unwrap();
}

/// Returns the depth, count and cumulative count in each line that starts with `row_start` and
/// holds three numbers.
fn table_rows(text: &str, row_start: &str) -> Vec<[u64; 3]> {
    let mut rows = Vec::new();
    for line in text.lines().filter(|line| line.starts_with(row_start)) {
        let numbers: Vec<u64> = line
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|digits| digits.parse().ok())
            .collect();
        if let [depth, count, cumulative] = numbers[..] {
            rows.push([depth, count, cumulative]);
        }
    }
    rows
}

/// Asserts that every format gives the counts of `run`, and says whether it is partial.
fn assert_formats_agree(dir: &WorkDir, run: &str) {
    let summary = read_summary(dir, run);
    let counts = &summary.counts;
    let is_partial = !summary.complete;
    let rows: Vec<[u64; 3]> = (0..counts.len())
        .map(|depth| [depth as u64, counts[depth], counts[..=depth].iter().sum()])
        .collect();
    let texts = FORMATS.map(|format| export(dir, run, format));
    let [table, bfile, csv, json, markdown, svg, html] = &texts;

    assert_eq!(&bfile_counts(bfile), counts);
    assert_eq!(csv.lines().next(), Some("depth,count,cumulative"));
    assert_eq!(table_rows(csv, ""), rows);
    assert_eq!(table_rows(table, " "), rows);
    assert_eq!(table_rows(&markdown.replace(',', ""), "| "), rows);
    assert_eq!(table_rows(&html.replace(',', ""), "<tr>"), rows);
    let json: Value = serde_json::from_str(json).unwrap();
    assert_eq!(json["counts"], json!(counts));

    assert_eq!(json["complete"], summary.complete);
    assert_eq!(json["radius"].is_null(), is_partial);
    for text in [table, bfile, markdown, svg, html] {
        let says_partial = text.to_lowercase().contains("partial: ");
        assert_eq!(says_partial, is_partial, "{run}: {text}");
    }
    let csv_note = dir.run(&format!("export {run} --format csv")).stderr;
    assert_eq!(csv_note.contains("partial: "), is_partial);
}

#[test]
fn every_format_gives_the_counts_of_every_kind_of_run() {
    let dir = WorkDir::new();
    dir.write("twisted", TWISTED_GRAPH);
    let searches = [
        "1x1",
        "1x400",
        "3x3",
        "2x4 --metric multi",
        "torus:2x3",
        "theta0",
        "graph:twisted --sides 3",
        "3x3 --max-depth 0",
        "6x6 --max-depth 5",
        "15+4 --max-depth 5",
    ];
    for (index, args) in searches.iter().enumerate() {
        let run = index.to_string();
        dir.stdout(&format!("run {args} --dir {run}"));
        assert_formats_agree(&dir, &run);
    }
    run_permutations(&dir, "swaps", "swaps", vec![vec![1, 0, 2], vec![0, 2, 1]]);
    assert_formats_agree(&dir, "swaps");
}

#[test]
fn json_holds_the_findings_and_the_provenance() {
    let dir = WorkDir::new();
    dir.stdout("run 3x3 --dir run --max-depth 9");
    let json = dir.json("resume run --format json");
    assert_eq!(json["total"], "181440");
    assert_eq!(json["radius"], 31);
    assert_eq!(json["mean"], 3_986_672.0 / 181_440.0);
    assert_eq!(json["widest"]["depth"], 24);
    assert_eq!(json["widest"]["count"], 24_047);
    assert_eq!(
        field_of_each(&json["farthest"], "tiles"),
        json!([[6, 4, 7, 8, 5, 0, 3, 2, 1], [8, 6, 7, 2, 5, 4, 3, 0, 1]])
    );
    let provenance = &json["provenance"];
    assert_eq!(provenance["goal"], "1 2 3/4 5 6/7 8 0");
    assert_eq!(provenance["metric"], "single");
    assert_eq!(provenance["resumes"], 1);
    assert_eq!(provenance["version"], env!("CARGO_PKG_VERSION"));
    assert!(provenance["peak_disk_bytes"].as_u64().unwrap() > 0);
    assert_eq!(provenance["checks"]["published"], "passed");
    assert_eq!(provenance["checks"]["total"], "passed");

    let partial = dir.json("run torus:2x3 --max-depth 3 --format json");
    let checks = &partial["provenance"]["checks"];
    assert_eq!(checks["published"], "no_reference");
    assert_eq!(checks["total"], "pending");
}

#[test]
fn users_text_stays_text() {
    let dir = WorkDir::new();
    // The name has markup of HTML and Markdown, a control character and a change of direction.
    let name = "<img/src=x>&copy;*[a](b)*|`$'\u{1}\u{202e}é";
    let vertex = name.replace('\u{1}', "");
    let graph = format!("graph {{ \"{vertex}\" -- b -- c -- \"{vertex}\" }}");
    dir.write("named", graph);
    dir.stdout("run graph:named --dir graph");
    // This title also has a line that looks like a count, and the code that clears a terminal.
    let title = format!("{name}\n0 9\u{1b}[2J");
    run_permutations(&dir, "titled", &title, vec![vec![1, 0]]);

    for run in ["graph", "titled"] {
        let text = |format| export(&dir, run, format);
        let svg_with_legend = export(&dir, &format!("{run} {run}"), "svg");
        for markup in [text("html"), text("svg"), svg_with_legend] {
            assert_contains(&markup, "&lt;img/src=x&gt;&amp;copy;*[a](b)*|`$");
            assert_lacks(&markup, "<img");
            assert_lacks(&markup, "&copy;");
        }
        let escaped = r"&lt;img/src=x&gt;&amp;copy;\*\[a\](b)\*\|\`\$";
        assert_contains(&text("markdown"), escaped);
        for format in ["table", "markdown", "svg", "html"] {
            let text = text(format);
            for harmful in ["\u{1}", "\u{1b}", "\u{202e}", "\n0 9"] {
                assert_lacks(&text, harmful);
            }
        }
        for row in text("csv").lines().skip(1) {
            assert!(row.chars().all(|c| c == ',' || c.is_ascii_digit()), "{row}");
        }
        assert_eq!(bfile_counts(&text("bfile"))[0], 1);
    }
}

/// A bar of a histogram, in the units of its SVG.
struct Bar {
    left: f64,
    height: f64,
    fill: String,
}

pub fn attribute<'a>(element: &'a str, name: &str) -> &'a str {
    let (_, rest) = element.split_once(&format!("{name}=\"")).unwrap();
    let (value, _) = rest.split_once('"').unwrap();
    value
}

/// Returns the bars of a histogram, without the two of its legend.
fn bars(svg: &str) -> Vec<Bar> {
    let mut bars = Vec::new();
    for polygon in svg.lines().filter(|line| line.starts_with("<polygon")) {
        let coordinates: Vec<f64> = attribute(polygon, "points")
            .split([' ', ','])
            .filter_map(|number| number.parse().ok())
            .collect();
        let [left, bottom, _, top, ..] = coordinates[..] else {
            panic!("too few corners: {polygon}");
        };
        bars.push(Bar {
            left,
            height: bottom - top,
            fill: attribute(polygon, "fill").into(),
        });
    }
    bars.truncate(bars.len() - 2);
    bars
}

/// Asserts that the bars of `svg` show `counts` on a scale on which a count has the height `scale`
/// of it. Heights are measured from the top of the first bar, whose count is 1.
fn assert_true_to_scale(svg: &str, counts: &[u64], scale: fn(f64) -> f64) {
    let bars = bars(svg);
    assert_eq!(bars.len(), counts.len());
    assert!(bars.is_sorted_by_key(|bar| bar.left));

    let drawn = |bar: &Bar| bar.height - bars[0].height;
    let expected = |count: u64| scale(count as f64) - scale(1.0);
    let tallest = bars.iter().map(drawn).fold(0.0, f64::max);
    assert!(tallest > 1000.0);
    let unit = tallest / expected(*counts.iter().max().unwrap());
    for (depth, bar) in bars.iter().enumerate() {
        let error = drawn(bar) - unit * expected(counts[depth]);
        assert!(error.abs() <= 2.0, "depth {depth} is off by {error}");
        assert_eq!(bar.fill == bars[0].fill, depth % 2 == 0);
    }
}

#[test]
fn a_histogram_is_true_to_scale_and_tells_even_depths_from_odd() {
    let dir = WorkDir::new();
    let counts = bfile_counts(&dir.stdout("run 2x4 --dir run --format bfile"));
    assert_true_to_scale(&export(&dir, "run", "svg"), &counts, |count| count);
    assert_true_to_scale(&export(&dir, "run", "svg --log"), &counts, f64::log10);

    dir.stdout("run 3x3 --dir other --max-depth 7");
    let both = export(&dir, "run other", "svg");
    assert_contains(&both, "Tray of 2 rows x 4 columns");
    assert_contains(&both, "(partial, to depth 7)");
}

#[test]
fn the_balance_of_edges_and_the_mended_faults_are_shown() {
    let dir = WorkDir::new();
    let mut saved = dir.json("run 2x3 --dir run --max-depth 6 --format json");
    let balance = match read_summary(&dir, "run").checks.balanced_through {
        Some(depth) => format!("holds to depth {depth}"),
        None => "not checked in any layer".into(),
    };
    for format in ["table", "markdown", "html"] {
        assert_contains(&export(&dir, "run", format), &balance);
    }
    assert_contains(&export(&dir, "run", "markdown"), "Faults mended: none");
    assert_contains(&dir.stdout("status run"), "faults mended  none");
    let status = dir.json("status run --json");
    assert_eq!(status["mendings"], json!({ "memory": 0, "disk": 0 }));
    assert_eq!(status.get("warning"), Some(&Value::Null));

    saved["provenance"]["mendings"] = json!({ "memory": 50, "disk": 1 });
    dir.write("saved", saved.to_string());
    for format in ["markdown", "html"] {
        let text = export(&dir, "saved", format);
        assert_contains(&text, "50 in memory and 1 on disk");
        assert_contains(&text, "memory is failing");
    }
}

/// Returns the points of each line that a histogram draws in the second of its colours.
fn second_colour_lines(svg: &str) -> Vec<Vec<&str>> {
    let lines = svg
        .lines()
        .filter(|line| line.contains(r##"stroke="#D55E00""##));
    lines
        .map(|line| attribute(line, "points").split_whitespace().collect())
        .collect()
}

#[test]
fn a_b_file_is_laid_over_the_bars_of_a_run() {
    let dir = WorkDir::new();
    dir.stdout("run 2x2 --dir run --max-depth 3");
    // This table goes deeper and higher than the run, and ends with an empty layer.
    dir.write(
        "b<1>.txt",
        "# theirs\r\n0 1\r\n1 2\r\n2 2\r\n3 2\r\n4 50\r\n5 0\r\n",
    );
    for format in ["svg", "svg --log"] {
        let svg = export(&dir, "run ./b<1>.txt", format);
        assert_contains(&svg, "\nb&lt;1&gt;.txt\n");
        let line = &second_colour_lines(&svg)[0];
        assert_eq!(line.len(), 5);
        let polygons = svg.lines().filter(|line| line.starts_with("<polygon"));
        let height_of = |point: &str| point.split_once(',').unwrap().1.parse::<i32>().unwrap();
        for (bar, point) in polygons.take(4).zip(line) {
            let top_left = attribute(bar, "points").split(' ').nth(1).unwrap();
            assert_eq!(height_of(point), height_of(top_left));
        }
        assert!((0..height_of(line[3])).contains(&height_of(line[4])));
    }
    assert_contains(&export(&dir, "b<1>.txt", "svg"), "<polyline");
    assert!(!second_colour_lines(&export(&dir, "b<1>.txt run", "html")).is_empty());
    for args in [
        "b<1>.txt b<1>.txt --format html",
        "run b<1>.txt --format json",
    ] {
        dir.run(&format!("export {args}"))
            .assert_refused("only counts");
    }
    dir.write("gap", "0 1\n2 2\n");
    dir.run("export run gap --format svg")
        .assert_refused("gap: line 2");
}
