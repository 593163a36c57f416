//! Tests of what the readers say: their notes on two readings, their refusals and their limits.

use super::parse;
use puzgraph_engine::puzzle::{Cell, Graph, GraphText, GraphTextError, PuzzleError, Shape};

/// The edges of the graph in `text`, as in `a-b b-c:1`, for tiles with four sides.
fn edges(text: &str) -> String {
    let puzzle = parse(text, Some(4));
    let Shape::Graph(graph) = puzzle.shape() else {
        panic!("{puzzle} is no graph")
    };
    let mut words = Vec::new();
    for edge in graph.edges() {
        let ends = format!(
            "{}-{}",
            puzzle.cell_name(edge.from),
            puzzle.cell_name(edge.to)
        );
        words.push(match edge.twist {
            0 => ends,
            twist => format!("{ends}:{twist}"),
        });
    }
    words.join(" ")
}

#[track_caller]
fn assert_refused(text: &str, start: &str) {
    let error = GraphText::parse(text, None).expect_err(text).to_string();
    assert!(error.starts_with(start), "{start}\n{error}");
    assert!(error.contains("; "), "no remedy: {error}");
}

/// The expected edges are those that Graphviz 2.43 finds.
#[test]
fn dot_is_read_as_graphviz_reads_it() {
    for (text, expected) in [
        ("strict graph { a -- b; a -- b [twist=1] }", "a-b:1"),
        ("strict graph { a -- b [twist=1]; a -- b }", "a-b:1"),
        (
            "strict graph { a -- b [twist=1]; b -- a [twist=3] }",
            "a-b:3",
        ),
        (
            "strict graph { a -- b; edge [twist=1]; a -- b -- c }",
            "a-b b-c:1",
        ),
        ("graph { a -- b; a -- b [twist=1] }", "a-b a-b:1"),
        (
            "graph { a -- b [key=k, twist=1]; a -- b [key=k, twist=2] }",
            "a-b:2",
        ),
        (
            "graph { edge [twist=1]; a -- b [twist=\"\"]; b -- c }",
            "a-b b-c:1",
        ),
        ("graph { subgraph s {a} b -- subgraph s {c} }", "a-b b-c"),
        ("graph { subgraph s {a} -- b -- subgraph s {c} }", "a-b b-c"),
        (
            "graph { subgraph s {a} { subgraph s {b} } c -- subgraph s {} }",
            "a-c",
        ),
        (
            "graph { subgraph s { edge [twist=1] } subgraph s { a -- b } }",
            "a-b:1",
        ),
        (
            "graph { subgraph s {} edge [twist=2] subgraph s { a -- b } }",
            "a-b:2",
        ),
        (
            "graph { \"a\" + /* c */ \"b\" -- c; \"a\\\nb\" -- \"\\\"\" }",
            "ab-c ab-\"",
        ),
    ] {
        assert_eq!(edges(text), expected, "{text}");
    }
}

#[test]
fn names_are_compared_after_unicode_normalisation() {
    let (composed, decomposed) = ("n\u{e9}", "ne\u{301}");
    for text in [
        format!("{decomposed} b\nc {composed}\n"),
        format!("graph {{ {decomposed} -- b; c -- {composed} }}"),
        format!("[[\"{decomposed}\", \"b\"], [\"c\", \"n\\u00e9\"]]"),
    ] {
        assert_eq!(edges(&text), format!("{decomposed}-b {decomposed}-c"));
    }
    let graph = |names: [&str; 2]| Graph::new(names.map(String::from).into(), Vec::new(), 1);
    assert_eq!(
        graph(["a", decomposed]).unwrap().cell_named(composed),
        Some(Cell(1))
    );
    for names in [["a", "a"], [composed, decomposed]] {
        assert!(matches!(
            graph(names),
            Err(PuzzleError::RepeatedName { .. })
        ));
    }
}

#[test]
fn a_stored_graph_opens_although_it_has_a_name_twice() {
    let stored = r#"{"names": ["n\u00e9", "ne\u0301"], "edges": [], "sides": 1}"#;
    let graph: Graph = serde_json::from_str(stored).unwrap();
    assert_eq!(graph.cell_named("ne\u{301}"), Some(Cell(1)));
}

#[test]
fn a_choice_between_two_readings_gets_a_note() {
    for (text, sides, cells, note) in [
        (
            "4 3\n0 1\n0 2\n0 3\n",
            None,
            5,
            "numbers of vertices and edges",
        ),
        ("a b 2.0\nb c 1.0\n", Some(4), 3, "`2.0` is read as a twist"),
        ("[(0, 1, 1.0)]", Some(4), 2, "`1.0` is read as a twist"),
        ("0 1 3\n1 2\n2 3\n", Some(4), 4, "adjacency list"),
        ("a b c\nb c\nc\n", None, 3, "adjacency list"),
        ("1 3\n0 2\n1 3\n0 2\n", None, 4, "neighbours of each vertex"),
        ("0 1 0\n1 0 1\n0 1 0\n", None, 3, "adjacency matrix"),
        ("0: 1 2\n1: 0\n2:\n", None, 3, "does not list"),
        ("left right\nann bob\nbob cy\n", None, 5, "touches no other"),
        ("u v\nx y\ny z\n", None, 3, "names of the columns"),
        ("from,to,cost\na,b,1\n", None, 2, "ignored: `cost`"),
        (
            "from,to,kind\na,b,Directed\n",
            None,
            2,
            "marked as directed",
        ),
        (
            "(0, 1) (1, 2)\n(2, 3) (3, 0)\n",
            None,
            4,
            "read as a vertex",
        ),
        ("(0, 1), (1, 2),\n(2, 0)\n", None, 3, "read as an edge"),
        ("(0,2),(0,1),\n", None, 2, "read as a vertex"),
        ("((0,2), (0,1), 1)\n", Some(4), 2, "read as a vertex"),
        ("(1,2)\n(1,3)\n", None, 3, "generators"),
        ("[ (1,2), (2,3) ]", None, 3, "generators"),
        ("a-b-c\na d\n", None, 3, "if it is a path"),
        ("F C#\nF G\n", None, 3, "read as a comment"),
        ("1 2\n2 01\n", None, 3, "two vertices"),
        ("p edge 2 1\nn 1 5\ne 1 2\n", None, 2, "`n` lines"),
        ("graph { a [twist=1]; a -- b }", None, 2, "not an edge"),
    ] {
        let parsed = GraphText::parse(text, sides).expect(text);
        assert_eq!(parsed.puzzle.cells(), cells, "{text}");
        let notes = parsed.notes.join("\n");
        assert!(notes.contains(note), "{text}{notes}");
    }
}

#[test]
fn text_with_one_reading_gets_no_note() {
    for (text, sides) in [
        ("0 1\n1 2\n2 3\n3 0\n", None),
        ("0 1 1\n1 2 0\n2 0 0\n", Some(4)),
        ("source,target\na,b\nb,c\n", None),
        ("[(1, 2), (2, 3)]", None),
        ("(0, 0) (0, 1)\n(0, 1) (1, 1)\n", None),
        ("0: 1\n1: 0 2\n2: 1\n", None),
    ] {
        let notes = GraphText::parse(text, sides).expect(text).notes;
        assert!(notes.is_empty(), "{text}{notes:?}");
    }
}

#[test]
fn twists_without_sides_may_be_an_adjacency_list() {
    for (text, could_be) in [("0 1 3\n1 2\n2 3\n", true), ("0 1 1\n1 2\n", false)] {
        let error = GraphText::parse(text, None).unwrap_err();
        assert!(matches!(error, GraphTextError::SidesNeeded { line: 1, .. }));
        assert_eq!(GraphText::could_be_adjacency_list(text), could_be);
    }
}

#[test]
fn a_notation_that_is_not_read_is_refused_by_name() {
    for (text, start) in [
        ("graph [\n node [\n id 0\n ]\n]\n", "line 1: this is GML"),
        ("Creator \"x\"\ngraph\n[\n]\n", "line 2: this is GML"),
        (
            "<?xml version='1.0'?>\n<gexf>\n</gexf>",
            "line 2: this is GEXF",
        ),
        (
            "<?xml version='1.0'?>\n<svg/>",
            "line 2: this is XML with the root `svg`",
        ),
        ("*Vertices 2\n*Edges\n1 2\n", "line 1: this is Pajek"),
        (
            "%%MatrixMarket matrix\n2 2 1\n2 1\n",
            "line 1: this is Matrix Market",
        ),
        (
            "  (0, 1)\t1\n  (1, 0)\t1\n",
            "line 1: this is a sparse matrix",
        ),
        (
            "\u{2559}\u{2500} 0\n  \u{2514}\u{2500} 1\n",
            "line 1: this is a drawing",
        ),
        ("LEDA.GRAPH\nstring\nint\n", "line 1: this is LEDA"),
        ("G := Graph< 3 | [{2}, {3}, {}] >;", "line 1: this is Magma"),
        (
            "rec( isGraph := true,\n order := 2 )",
            "line 1: this is a record of GAP",
        ),
        ("n=2 $=0 g\n 0 : 1;\n", "line 1: this is dreadnaut"),
        (";n3g1;2.\n", "line 1: this is nauty's compact"),
        ("NAME : G\nTYPE : HCP\n", "line 2: this is TSPLIB"),
        ("graph LR\n a --- b\n", "line 1: this is a Mermaid"),
        (
            "1 Ann\n2 Bob\n#\n1 2\n",
            "line 3: this is Trivial Graph Format",
        ),
        (
            "0 1\n1 {}\n1 0\n",
            "line 2: this is a multiline adjacency list",
        ),
        (
            "{\"elements\": {\"nodes\": []}}",
            "line 1: this is Cytoscape",
        ),
        ("\u{1f}\u{8b}\u{8}", "line 1: this is a gzip file"),
    ] {
        assert_refused(text, start);
    }
}

#[test]
fn a_fault_is_blamed_on_its_line() {
    let graphml = |body: &str| format!("\n<graphml><graph>\n<node id='a'/><node id='b'/>\n{body}");
    let closed = |body: &str| graphml(&format!("{body}\n</graph></graphml>"));
    for (text, start) in [
        (
            "My list of edges\n0 1\n1\n1 2\n",
            "line 3: `1` is not an edge",
        ),
        ("0 1 5\n1 2 3 4\n", "line 2: `1 2 3 4` is not an edge"),
        ("\n```\n0 1\n1 2 3 4\n```\n", "line 4: `1 2 3 4` is not"),
        (
            "0 [1]\n1 [0, 2]\n2 1\n",
            "line 3: `2 1` is not a vertex with",
        ),
        ("0 [1, 2]\n1 [2]\n", "line 1: this looks like an adjacency"),
        (
            "[(0, [1]), (1, [0])]",
            "line 1: `(0, [1])` is a vertex with",
        ),
        ("0,1,0\n,2,0\n", "line 2: `,2,0` is not an edge"),
        ("0 1 {} 1 2 {}\n", "line 1: `0 1 {} 1 2 {}` is not an edge"),
        ("0 1\n{1, 2}\n", "line 2: `{1, 2}` is not an edge"),
        ("0 1 0.5\n1 2 x\n", "line 2: `x` is not a twist"),
        ("a b c\nb c d\nc a\n", "line 2: this is not an edge list"),
        ("0: 1\n1: 2\n2 0\n3: 0\n", "line 3: `2 0` is not a line"),
        ("0: 1\n1: 2(5)\n", "line 2: `2(5)` is not a vertex"),
        ("0 1 1 0\n1 0 1\n1 1 0 1\n0 0 1 0\n", "line 2: this row"),
        ("0110\n1010\n1101\n", "line 3: the matrix has 3 rows and 4"),
        ("0110\n1010\n0101\n0010\n", "line 3: the graph is directed"),
        (
            "2 -1 -1 0\n-1 2 -1 0\n-1 -1 3 -1\n0 0 -1 1\n",
            "line 1: an edge joins vertex 0",
        ),
        ("4 4\n0 1  0 2  1 2\n", "line 1: 4 edges are declared but 3"),
        (
            "Graph 1, order 2.\n01\n10\nGraph 2, order 2.\n",
            "line 4: a second graph",
        ),
        (
            "[(0, 1),\n (1, 2),\n (2,)]",
            "line 3: `(2,)` is not an edge",
        ),
        ("[(0, 1),\n (1, 2),\n", "line 1: `[` is never closed"),
        ("[(0, 1),\n (1, 2)]\n[(2, 3)]", "line 3: `[(2, 3)]` follows"),
        ("[[0 1 ... 0]\n [1 0 ... 0]]", "line 1: `...` stands for"),
        ("{1 <-> 2,\n 2 -> 3}", "line 2: the graph is directed"),
        ("DiGraph([(0, 1)])", "line 1: the graph is directed"),
        (
            "(1,2), (1,2,3,4),\n",
            "line 1: `(1,2,3,4)` is not an edge, and the generators",
        ),
        (
            "(1,2)(3,4), (2,3)\n",
            "line 1: `(3,4)` ends a product of cycles",
        ),
        ("{0: [1],\n 0: [2]}", "line 2: `0` repeats an earlier key"),
        (
            "{\"rows\": [[0, 1], [1, 0]]}",
            "line 1: `[0, 1]` is not a neighbour",
        ),
        (
            "{\"edges\": [],\n\"directed\": true}",
            "line 2: the graph is directed",
        ),
        (
            "{\"nodes\": [0, 1],\n\"edges\": [[0, 2]]}",
            "line 2: `2` is not among",
        ),
        (
            &closed("<node id='a'/>"),
            "line 4: two vertices are named `a`",
        ),
        (
            &closed("<edge source='a' target='c'/>"),
            "line 4: `c` is not among",
        ),
        (
            &closed("<edge source='a' target='b' directed='true'/>"),
            "line 4: the graph is directed",
        ),
        (&closed("<hyperedge/>"), "line 4: the element `hyperedge`"),
        (
            &closed("<node id='c'><graph/></node>"),
            "line 4: a nested graph",
        ),
        (&closed("<edge source=a/>"), "line 4: this is not valid XML"),
        (&graphml("<node id='c'/>\n"), "line 4: the XML ends"),
        (
            "strict graph { a -- b [twist=0]\n b -- a [key=k] }",
            "line 2: a strict graph",
        ),
        (":CcM~~", "line 1: `:CcM~~` is not sparse6"),
    ] {
        assert_refused(text, start);
    }
}

#[test]
fn text_past_a_limit_is_refused() {
    let left: String = (0..32).map(|vertex| format!("a{vertex} ")).collect();
    let right = left.replace('a', "b");
    let joins = "subgraph s {} -- subgraph t {} ".repeat(400);
    for (text, start) in [
        (
            format!("0 1\n{}", "1 ".repeat(40_000)),
            "line 2: the line is past the limit of 64 KiB",
        ),
        (
            format!("[0,\n{}", "[".repeat(100_000)),
            "line 2: brackets nest",
        ),
        (
            format!("<graphml>{}", "<a b='/>'>".repeat(50_000)),
            "line 1: elements nest",
        ),
        (
            format!("[{}]", "(0,1),".repeat(70_000)),
            "line 1: the text is past the limit",
        ),
        (
            format!("graph {{ subgraph s {{{left}}} subgraph t {{{right}}} {joins} }}"),
            "line 1: more than 400000 edges",
        ),
    ] {
        assert_refused(&text, start);
    }
}
