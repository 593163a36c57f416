//! Tests of the reader of generators, on the forms that other programs print.

use puzgraph_engine::Permutations;
use puzgraph_engine::puzzle::GeneratorText;

fn read(text: &str) -> GeneratorText {
    GeneratorText::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// The number of places and the generators, as in `3: (1,2) (1,2,3)`.
fn described(space: &Permutations) -> String {
    let cycles = space.generators().iter();
    let cycles: Vec<String> = cycles.map(|it| Permutations::cycle_notation(it)).collect();
    format!("{}: {}", space.places(), cycles.join(" "))
}

#[test]
fn each_program_s_print_gives_the_same_generators() {
    for text in [
        "(1,2)(3,4), (1,2,3)",
        "# two of them\n(1,2)(3,4)   # an involution\n\n(1,2,3)\n",
        "a := (1,2)(3,4);;\nb := (1,2,3);;",
        "gap> G := Group([ ( 1, 2)( 3, 4), ( 1, 2, 3) ]);",
        "Group((1,2)(3,4),(1,2,3))",
        "[ (1,2)\n    (3,4), (1,2,3) ]",
        "[ PermList([2,1,4,3]), PermList([2,3,1,4]) ]",
        "Permutation Group with generators [(1,2)(3,4), (1,2,3)]",
        "((1,2)(3,4), (1,2,3))",
        "PermutationGroup([[(1,2),(3,4)], [(1,2,3)]])",
        "PermutationGroup(['(1,2)(3,4)', '(1,2,3)'])",
        "PermutationGroup([\n    (0 1)(2 3),\n    (3)(0 1 2)])",
        "[Permutation(0, 1)(2, 3), Permutation(3)(0, 1, 2)]",
        "[Permutation([1, 0, 3, 2]), Permutation([1, 2, 0], size=4)]",
        "[Permutation([[0, 1], [2, 3]]), Permutation(0, 1, 2, size=4)]",
        "[[[0, 1], [2, 3]], [[0, 1, 2]]]",
        "{Cycles[{{1, 2}, {3, 4}}], Cycles[{{1, 2, 3}}]}",
        "[[1,0,3,2],[1,2,0,3]]",
        "[[2, 1, 4, 3], [2, 3, 1, 4]]",
        "[(1, 0, 3, 2), (1, 2, 0, 3)]",
        "[[1 0 3 2]\n [1 2 0 3]]",
        "[[1. 0. 3. 2.]\n [1. 2.\n  0. 3.]]",
        "array([[1, 0, 3, 2],\n       [1, 2, 0, 3]], dtype=int8)",
        "[array([1, 0, 3, 2]), np.array([1, 2, 0, 3], dtype=np.int64)]",
        "[[np.int64(1), np.int64(0), np.int64(3), np.int64(2)], [1, 2, 0, 3]]",
        "tensor([[1, 0, 3, 2],\n        [1, 2, 0, 3]], device='cuda:0')",
        "{'X': [1, 0, 3, 2], 'Y': [1, 2, 0, 3]}",
        r#"{"name": "a", "generators": [[1,0,3,2], [1,2,0,3]], "central_state": [0,1,2,3]}"#,
        "CayleyGraphDef(generators_type=<GeneratorType.PERMUTATION: 1>, \
         generators_permutations=[[1, 0, 3, 2], [1, 2, 0, 3]], name='')",
        "1 0 3 2\n1 2 0 3\n",
        "1,0,3,2,\n1,2,0,3,\n",
        "X: 1 0 3 2\nY: 1 2 0 3",
        "1.0e+00 0.0e+00 3.0e+00 2.0e+00\n1 2 0 3",
        "[2 1 4 3; 2 3 1 4]",
        "[1, 0, 3, 2]\n[1, 2, 0, 3]",
    ] {
        assert_eq!(
            described(&read(text).space),
            "4: (1,2)(3,4) (1,2,3)",
            "{text}"
        );
    }
}

#[test]
fn a_reading_that_is_in_doubt_gets_a_note() {
    for (text, expected, note) in [
        ("(1,2), (2,3)", "3: (1,2) (2,3)", ""),
        ("[(1,2), (3,4)]", "4: (1,2) (3,4)", ""),
        ("(1,2)", "2: (1,2)", ""),
        ("[1,0]", "2: (1,2)", ""),
        ("()", "1: ()", ""),
        ("[[0]]", "1: ()", ""),
        ("(), (1,2)(5)", "5: () (1,2)", ""),
        (
            "L=[1,2,0]\nX=[1,0,2]\nstart=[0,2,1]",
            "3: (1,2,3) (1,2)",
            "start beside",
        ),
        ("(11), (0 1)", "12: () (1,2)", "from 0"),
        ("[[2,1]]", "2: (1,2)", "from 1"),
        ("(1 2), (2 3)", "3: (1,2) (2,3)", "from 1"),
        ("(0,1), (1,2)", "3: (1,2) (2,3)", "from 0"),
        ("Permutation(1, 2)", "3: (2,3)", "from 0"),
        ("(1,2) (3,4)", "4: (1,2)(3,4)", "one permutation"),
        ("[[(1,2), (3,4)]]", "4: (1,2)(3,4)", "one permutation"),
        ("(1,0,2), (0,2,1)", "3: (1,2) (2,3)", "lists of images"),
        ("(2,1,3), (1,2,3)", "3: (1,3,2) (1,2,3)", "read as cycles"),
        ("(1,2), (2,1), (2,3)", "3: (1,2) (2,3)", "1 repeated"),
        ("(1,2,3)", "3: (1,2,3)", "added 1 missing inverse, (1,3,2)"),
    ] {
        let read = read(text);
        assert_eq!(described(&read.space), expected, "{text}");
        let notes = read.notes.join("\n");
        assert!(notes.contains(note), "{text}: {notes}");
        assert_eq!(notes.is_empty(), note.is_empty(), "{text}: {notes}");
    }
}

#[test]
fn an_error_names_the_generator_and_the_cause() {
    let many: Vec<String> = (3..64)
        .map(|it| format!("(1,2,{it}), (2,{it},64)"))
        .collect();
    for (text, expected) in [
        (
            "[[1,0,2],[1,1,0]]",
            "generator 2, `[1,1,0]`, is no permutation",
        ),
        (
            "[[1,0,2],[1,2,3]]",
            "generator 2, `[1,2,3]`, is no permutation",
        ),
        (
            "[[2,1,3],[1,2,0]]",
            "generator 2, `[1,2,0]`, is no permutation",
        ),
        ("[[1,0,2],[1,0]]", "generator 2, `[1,0]`, has 2 places"),
        ("[2,1], (1 2 3)", "generator 2, `(1 2 3)`, has 3 places"),
        ("(1,2)\n(1,2,1)", "line 2: generator 2, `(1,2,1)`, repeats"),
        (
            "(1,2)(2,3)",
            "generator 1, `(1,2)(2,3)`, repeats the point 2",
        ),
        ("(1,2), (1,65)", "generator 2, `(1,65)`, is past the limit"),
        ("(0,99999999999999999999999)", "past the limit"),
        (&many.join(","), "generator 101 is past the limit"),
        ("(12), (23)", "generator 1, `(12)`, has only cycles of one"),
        ("(01), (02)", "generator 1, `(01)`, has a cycle of one"),
        ("(1,2)(34)", "has a cycle of one point"),
        ("(1,2), (1,-2)", "generator 2, `(1,-2)`, is neither"),
        ("(1,2), (a,b)", "generator 2, `(a,b)`, is neither"),
        ("[[1,0],[0.5,1]]", "generator 2"),
        ("[[1 0 ... 9]]", "generator 1"),
        ("(1,2)*(2,3)", "is neither"),
        ("{0: 1, 1: 0}", "is neither"),
        ("(1,2), (2,3", "`(2,3` is not closed"),
        ("(1,2))", "closes no bracket"),
        (&"[".repeat(10_000), "nested too deeply"),
        ("# nothing\n", "no generator"),
        ("[]", "no generator"),
    ] {
        let error = GeneratorText::parse(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn no_text_makes_the_readers_panic() {
    let pieces = [
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        ",",
        ";",
        " ",
        "\n",
        "0",
        "1",
        "2",
        "3",
        "é",
        "'",
        "=",
        "#",
        "size=",
        "dtype=",
        "gens:",
        "Permutation(",
        "array(",
        "Group(",
        "(1,2)",
        "[1,0]",
        "()",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..100_000 {
        let text: String = (0..rng.usize(..8))
            .map(|_| pieces[rng.usize(..pieces.len())])
            .collect();
        accepted += usize::from(GeneratorText::parse(&text).is_ok());
        accepted += usize::from(GeneratorText::parse_start(&text).is_ok());
    }
    assert!(accepted > 1000);
}

#[test]
fn a_start_is_a_list_or_a_word_of_digits() {
    for text in [
        "0,0,1,2",
        "0 0 1 2",
        "[0, 0, 1, 2]",
        "0012",
        "array([0, 0, 1, 2], dtype=int8)",
    ] {
        assert_eq!(GeneratorText::parse_start(text).unwrap(), [0, 0, 1, 2]);
    }
    for text in ["", "a,b", "0,256", "0,-1", "[0,1"] {
        assert!(GeneratorText::parse_start(text).is_err(), "{text}");
    }
}
