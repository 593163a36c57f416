//! Tests of reading graphs from text.

mod notations;
mod round_trip;
mod writers;

use crate::naive::graph;
use fastrand::Rng;
use puzgraph_engine::puzzle::{Cell, GraphText, Puzzle, Shape};

/// The puzzle that `text` describes. The text must be valid.
fn parse(text: &str, sides: Option<u32>) -> Puzzle {
    GraphText::parse(text, sides)
        .unwrap_or_else(|error| panic!("{text:?}: {error}"))
        .puzzle
}

/// The same puzzle with each vertex named by its cell, so that names do not affect a comparison.
fn without_names(puzzle: &Puzzle) -> Puzzle {
    let Shape::Graph(named) = puzzle.shape() else {
        panic!("{puzzle} is no graph")
    };
    let edges = named
        .edges()
        .iter()
        .map(|edge| (edge.from.0, edge.to.0, edge.twist));
    graph(puzzle.cells() as u32, edges, puzzle.sides())
        .with_home(puzzle.home())
        .unwrap()
}

/// Ways to write a triangle with a fourth vertex joined to one corner.
const PLAIN: &[&str] = &[
    "0 1\n1 2\n2 0\n2 3\n",
    "# from 1\n1 2\n2 3 # a side\n\n3 1\n3 4",
    "a b\nb c\nc a\nc d\nd c\n",
    "p q\nq e\ne p\ne c\n",
    "0 1 {}\n1 2 {'weight': 3}\n2 0 {'weight': 0.5, 'colour': '#f00'}\n2 3 {}\n",
    "0 1 0.5\n1 2 1.0\n2 0 2.5\n2 3 1e-05\n",
    "(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n(1, 1) (0, 0) {}\n(1, 1) (2, 1) {}\n",
    "(0, 1),\n(1, 2),\n[2, 0],\n(2, 3)\n",
    "0-1\n1 - 2\n2--0\n2 -- 3;\n",
    "source,target\n0,1\n1, 2\n2,0,\n,\n\"2\",\"3\"\n",
    "sep=;\nMy graph;\nFrom;To\n\
     New York;Oslo\nOslo;Rome\nRome;New York\nRome;\"Paris; Texas\"\n",
    ",source,target,weight\n0,0.0,1.0,7\n1,1.0,2.0,7\n2,2.0,0.0,7\n3,2E+00,3.0,7\n",
    "Edges of my graph\nleft\tright\n0\t1\n1\t\t2\n2\t0\n2\t3\n",
    "4 4\n0 1\n1 2\n2 0\n2 3\n",
    "4\n1 2\n2 3\n3 1\n3 4\n",
    "graph{0--1--2--0 2--3}",
    "/* x */ strict Graph \"G\" {\n rankdir=LR; node [shape=box]\n a [label=<<b>--</b>>]\n \
     a -- b // c\n \"c\":n -- {a b d} [label=\"\\\" -> }\"];\n}\n",
    "graph { subgraph s { a, b } a -- b; subgraph { a b } -- c -- d }",
    "c a paw\np edge 4 4\ne 1 2\ne 2 3\ne 3 1\ne 3 4\n",
    "Cx",
    "```\n0 1\n1 2\n2 0\n2 3\n```\n",
    "\n```dot\ngraph{0--1--2--0 2--3}\n```",
    ">>graph6<<Cx\n",
    ">>sparse6<<:CcM\n",
    "a|b\nb|c\nc|a\nc|d\n",
    "0<->1\n1 \u{2013} 2\n2 <-> 0\n2\u{2014}3\n",
    "0;1;0,5\n1;2;1\n2;0;NA\n2;3;2\n",
    "   source  target\n0       0       1\n1       1       2\n2       2       0\n\
     3       2       3\n",
    "from,to\n0,1\n1,2\nfrom,to\n2,0\n2,3\n",
    "graph {\n graph [\n  rankdir=LR\n ]\n 0 -- 1 -- 2 -- 0; 2 -- 3 }",
    "0 1 2\n1 2\n2 3\n3\n",
    "My graph\n1 2 3\n2 1 3\n3 1 2 4\n4 3\n",
    "a-x,b-x,c-x\nb-x,c-x\nc-x,d-x\nd-x\n",
    "4 4\n2 3\n1 3\n1 2 4\n3\n",
    "0 [1, 2]\n1 [0, 2]\n2 [0, 1, 3]\n3 [2]\n",
    "a ['b', 'c']\nb ['c']\nc ['d']\nd []\n",
    "0: 1 2\n1: 2\n2: 3\n",
    "0:1,2\n1:2\n2:3\n3:\n",
    "New York: Oslo, San Juan\nOslo: San Juan\nSan Juan: [La Paz]\n",
    "\nGraph 1, order 4.\n  0 : 1 2;\n  1 : 0 2;\n  2 : 0 1\n 3;\n  3 : 2;\n",
    "\nGraph 1, order 4.\n4 4\n0 1  0 2  1 2\n2 3\n",
    "Graph 1, order 4.\n0 1\n0 2\n1 2\n2 3\n",
    "4 4\n1 2  1 3  2 3  3 4\n",
    "4\n0110\n1010\n1101\n0010\n",
    "[0 1 1 0]\n[1 0 1 0]\n[1 1 0 1]\n[0 0 1 0]\n",
    "0 1 1 0\n0 0 1 0\n0 0 0 1\n0 0 0 0\n",
    ",a,b,c,d\na,0,1,1,0\nb,1,0,1,0\nc,1,1,0,2.5\nd,0,0,2.5,0\n",
    "a b c d\n0 1 1 0\n1 0 1 0\n1 1 0 1\n0 0 1 0\n",
    "array([[0., 1., 1., 0.],\n [1., 0., 1., 0.],\n [1., 1., 0., 1.],\n \
     [0., 0., 1., 0.]], dtype=float32)",
    "edges = [(0, 1), (1, 2),  # two\n  (2, 0), (2, 3)]\n",
    "(0, 1), (1, 2),\n(2, 0), (2, 3)\n",
    "(0, 1, None),\n(1, 2, None),\n(2, 0, None),\n(2, 3, None)\n",
    "EdgeView([('a', 'b'), ('b', \"c'\"), ('c\\'', 'a'), (\"c'\", np.str_('d'))])",
    "[(0, 1, 0.5), (1, 2, 1), (2, 0, None), (2, 3, 2.0)]",
    "[[1, 2], [0, 2], [0, 1, 3], [2]]",
    "Graph({0: [1, 2], 1: [2], 2: [3]})",
    "Out[2]= Graph[{a, b, c, d}, {a <-> b, UndirectedEdge[b, c], c \\[UndirectedEdge] a, c<->d}]",
    r#"{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "d"}], "links": [
        {"source": 0, "target": 1}, {"source": 1, "target": 2}, {"source": 2, "target": 0},
        {"source": 2, "target": 3}]}"#,
];

#[test]
fn every_notation_gives_the_same_graph() {
    let expected = graph(4, [(0, 1, 0), (1, 2, 0), (2, 0, 0), (2, 3, 0)], 1);
    for text in PLAIN {
        assert_eq!(without_names(&parse(text, None)), expected, "{text}");
    }
}

/// Ways to write a triangle in which one edge has a twist of 1, modulo 4.
const TWISTED: &[&str] = &[
    "0 1 1\n1 2\n2 0 0\n",
    "0 1 5\n1 0 -1\n1 2 4\n2 0 0\n",
    "0 1 {'weight': 2, 'twist': 1}\n1 2 {}\n2 0 {\"twist\": np.int64(0)}\n",
    "0,1,{'twist': 1, 'weight': 2}\n1,2,\"{'twist': 0, 'weight': 2}\"\n2,0,{}\n",
    "Twist;U;V\n1.0;0;1\n;1;2\n0;2;0\n",
    "graph { edge [twist=1]; 0 -- 1; { edge [twist=0] 1 -- 2 } 2 -- 0 [twist=\"-4\"] }",
    "p edge 3 3\ne 1 2 1\ne 2 3\ne 3 1\n",
    "St. Louis,Paris,1\nParis,Rome,0\nRome,St. Louis,0\n",
    "from\tto\ttwist\tweight\n0\t1\t1\t2\n1\t2\t\t3\n2\t0\t0\t3\n",
    "[(0, 1, 1), (1, 2, None), (2, 0, {'weight': 3})]",
    "{0: {1: {'twist': 1}, 2: {}}, 1: {2: {}}, 2: {}}",
    "{\"from\": 0, \"to\": 1, \"twist\": 1}\n{\"from\": 1, \"to\": 2}\n{\"from\": 2, \"to\": 0}\n",
    r#"<graphml><key id="k" for="edge" attr.name="twist"><default>1</default></key><graph>
        <node id="a"/><node id="b"/><node id="c"/><edge source="a" target="b"/>
        <edge source="b" target="c"><data key="k">0</data></edge>
        <edge source="c" target="a"><data key="k"/></edge></graph></graphml>"#,
];

#[test]
fn every_notation_gives_the_same_twists() {
    let twisted = graph(3, [(0, 1, 1), (1, 2, 0), (2, 0, 0)], 4);
    let untwisted = graph(3, [(0, 1, 0), (1, 2, 0), (2, 0, 0)], 1);
    for text in TWISTED {
        assert_eq!(without_names(&parse(text, Some(4))), twisted, "{text}");
        assert_eq!(without_names(&parse(text, Some(1))), untwisted, "{text}");
        let error = GraphText::parse(text, None).unwrap_err();
        assert!(error.to_string().contains("number of sides"), "{text}");
    }
}

#[test]
fn numbers_take_cells_in_order_and_the_first_named_is_home() {
    let puzzle = parse("10 2\n2 9\n", None);
    assert_eq!(
        [0, 1, 2].map(|cell| puzzle.cell_name(Cell(cell))),
        ["2", "9", "10"]
    );
    assert_eq!(puzzle.home(), Cell(2));
}

#[test]
fn edges_that_resemble_a_heading_stay_edges() {
    for (text, cells) in [
        ("u v\nv w\n", 3),
        ("3 2\n2 1\n1 0\n", 4),
        ("u v\nu v\n", 2),
        ("(f(0) <-> f(1))\n", 2),
        ("hub 1\n1 2\n", 3),
        ("a b\nc d\n", 4),
    ] {
        assert_eq!(parse(text, None).cells(), cells, "{text}");
    }
}

#[test]
fn a_name_that_may_be_mistyped_gets_a_note() {
    for (text, notes) in [
        ("0 1\n1 2\n2 NaN\n", 1),
        ("ann bob\nbob Ann\n", 1),
        ("a b\nb A\n", 0),
        ("0 1\n1 2\n", 0),
    ] {
        let parsed = GraphText::parse(text, None).unwrap();
        assert_eq!(parsed.notes.len(), notes, "{text}");
    }
}

#[test]
fn declared_vertices_and_parallel_edges_are_kept() {
    assert_eq!(parse("p edge 5 1\ne 1 2\n", None).cells(), 5);
    assert_eq!(parse("graph { a -- b; c }", None).cells(), 3);
    let parallel = GraphText::parse("0 1 0\n1 0 0\n0 1 1\n", Some(3)).unwrap();
    assert_eq!(parallel.puzzle, graph(2, [(0, 1, 0), (0, 1, 1)], 3));
    assert_eq!(parallel.notes.len(), 1);
}

#[test]
fn the_largest_graph_can_be_written_in_graph6() {
    // `~?@?` is the number 64, and each further `~` is six edges.
    let complete = parse(&format!("~?@?{}", "~".repeat(336)), None);
    assert_eq!(
        complete.shape().to_string(),
        "graph of 64 vertices and 2016 edges"
    );
}

#[test]
fn faults_are_named_with_their_line() {
    let path_of_65_vertices: String = (0..64)
        .map(|from| format!("{from} {}\n", from + 1))
        .collect();
    for (text, start) in [
        ("0 1\n\n1 1\n", "line 3: an edge joins vertex 1 to itself"),
        (
            "0 1 1\n1 2\n1 0 1\n",
            "line 3: the twist 1 from 1 to 0 contradicts the twist 1 from 0 to 1 on line 1",
        ),
        ("0 1\n1 2 0.5\n", "line 2: `0.5` is not a twist"),
        ("0 1\n1 2 3 4\n", "line 2: `1 2 3 4` is not an edge"),
        ("0 1\n1\n", "line 2: `1` is not an edge"),
        ("0,1\n1,,2\n", "line 2: `1,,2` is not an edge"),
        ("0 1 {}\n1 2 {'twi", "line 2: `1 2 {'twi` is not an edge"),
        ("0 1\n1 -> 2\n", "line 2: the graph is directed"),
        ("// g\ndigraph { a -> b }", "line 2: the graph is directed"),
        ("graph {\n a -> b }", "line 2: the graph is directed"),
        (
            "graph {\n a -- b\n b -- b }",
            "line 3: an edge joins vertex b to itself",
        ),
        (
            "graph {\n a -- b\n",
            "line 2: the graph ends before its closing brace",
        ),
        ("graph {\n a -- \"b }", "line 2: `\"b }` is never closed"),
        (
            "graph { a -- b, c -- d }",
            "line 1: a comma before an edge is ambiguous",
        ),
        (
            &format!("graph {}", "{".repeat(100_000)),
            "line 1: subgraphs nest",
        ),
        ("p sp 2 1\na 1 2 1\n", "line 2: the graph is directed"),
        ("p edge 2 1\ne 0 1\n", "line 2: there is no vertex `0`"),
        (
            "p edge 3 3\ne 1 2\n",
            "line 1: 3 edges are declared but 1 follow",
        ),
        (
            "p edge 99999999999 1\n",
            "line 1: the graph has 99999999999 vertices",
        ),
        ("&BP_\n", "line 1: the graph is directed"),
        (
            "FhEK",
            "line 1: `FhEK` is not graph6, which takes 5 characters",
        ),
        ("Cx\nCx\n", "line 2: a second graph"),
        (
            &path_of_65_vertices,
            "line 64: vertex `64` is past the limit of 64 vertices",
        ),
        ("0,1\n#REF!,2\n", "line 2: `#REF!` is a spreadsheet's error"),
        ("source,target\n", "there is no graph"),
        ("# nothing\n", "there is no graph"),
    ] {
        let error = GraphText::parse(text, Some(4)).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn a_spreadsheet_error_is_never_taken_for_a_comment() {
    for cell in [
        "#N/A", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#DIV/0!", "#NULL!", "#SPILL!", "#CALC!",
    ] {
        for text in [format!("0,1\n{cell},2\n"), format!("0,1\n1,2,{cell}\n")] {
            let error = GraphText::parse(&text, Some(4)).unwrap_err().to_string();
            let expected = format!("line 2: `{cell}` is a spreadsheet's error");
            assert!(error.starts_with(&expected), "{error}");
        }
    }
}

/// `text` with one to three random edits. Each replaces up to three characters with one character
/// that means something in some format.
fn damage(text: &str, rng: &mut Rng) -> String {
    let replacements: Vec<char> = "\n\t \"'\\#,;:-<>{}[]()=/*.09~é\u{0}".chars().collect();
    let mut chars: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=chars.len());
        let end = rng.usize(start..=chars.len().min(start + 3));
        let replacement = *rng.choice(&replacements).unwrap();
        chars.splice(start..end, [replacement]);
    }
    String::from_iter(chars)
}

#[test]
fn damaged_text_gives_a_graph_or_a_one_line_error() {
    let mut rng = Rng::with_seed(6);
    for text in [PLAIN, TWISTED].concat().repeat(200) {
        let damaged = damage(text, &mut rng);
        let sides = rng.choice([None, Some(3)]).unwrap();
        if let Err(error) = GraphText::parse(&damaged, sides) {
            assert_eq!(error.to_string().lines().count(), 1, "{error}");
        }
    }
}
