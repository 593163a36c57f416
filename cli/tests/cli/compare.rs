//! Tests of `puzgraph compare`.

use crate::support::{WorkDir, assert_contains};

#[test]
fn a_run_agrees_with_each_of_its_exports() {
    let dir = WorkDir::new();
    dir.stdout("run 2x3 --dir run");
    for format in ["json", "csv", "bfile"] {
        dir.stdout(&format!("export run --format {format} --output {format}"));
    }
    let all = dir.stdout("compare run json csv bfile");
    assert_eq!(
        all,
        "they agree at the 22 depths that all have, from 0 to 21\n"
    );

    dir.stdout("run 2x3 --dir part --max-depth 4");
    let outcome = dir.run("compare part csv");
    outcome.assert_says(0, "the 5 depths");
    outcome.assert_says(0, "csv goes on to depth 21");
    for format in ["json", "bfile"] {
        let piped = dir.run_with_input("compare run /dev/stdin", dir.read(format).as_bytes());
        piped.assert_says(0, "the 22 depths");
    }
}

#[test]
fn the_first_depth_that_differs_is_the_answer_even_in_a_closed_pipe() {
    let dir = WorkDir::new();
    dir.write("a", "0 1\n1 2\n2 3\n3 5\n");
    dir.write("b", "0 1\n1 2\n2 4\n3 6\n4 7\n");
    let expected = "they differ first at depth 2\n  a has 3\n  a has 3\n  b has 4\n";
    dir.run("compare a a b").assert_says(1, expected);

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = dir.command("compare a b").stdout(writer).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.is_empty());
}

#[test]
fn counts_past_the_end_of_a_complete_run_get_a_warning() {
    let dir = WorkDir::new();
    let bfile = dir.stdout("run 2x2 --dir run --format bfile");
    dir.write("longer", format!("{bfile}7 3\n"));
    let outcome = dir.run("compare run longer");
    outcome.assert_says(0, "the 7 depths");
    assert_contains(&outcome.stderr, "longer has 3 states at depth 7");

    dir.write("ended", format!("{bfile}7 0\n"));
    assert_eq!(dir.run("compare run ended").stderr, "");
    dir.run("compare ended longer").assert_says(1, "depth 7");
}

#[test]
fn what_is_not_a_table_is_refused_by_name() {
    let dir = WorkDir::new();
    dir.write("good", "0 1\n");
    dir.write("gap", "0 1\n2 2\n");
    dir.write("other.json", "{}");
    dir.run("compare good gap").assert_refused("gap: line 2");
    dir.run("compare good absent").assert_refused("absent: ");
    dir.run("compare good other.json")
        .assert_refused("other.json: this is not a whole JSON export");
    dir.run("compare good").assert_code(2);
}
