//! Writes a graph in each notation, with random separators, for the test in `round_trip`.

use fastrand::Rng;

/// A simple graph. Each edge goes from its lower vertex to its higher.
pub struct Sample {
    pub names: Vec<String>,
    /// The two ends and the twist of each edge.
    pub edges: Vec<(usize, usize, u32)>,
}

/// A way to write a graph, and what it can hold.
pub struct Notation {
    pub name: &'static str,
    pub write: fn(&Sample, &mut Rng) -> String,
    /// Whether it has names. Without them the vertices are numbers from `first_number`.
    pub has_names: bool,
    pub first_number: usize,
    pub has_twists: bool,
    pub has_lone_vertices: bool,
    /// What begins a comment that runs to the end of its line, if anything does.
    pub comment: Option<&'static str>,
}

const FULL: Notation = Notation {
    name: "",
    write: edge_list,
    has_names: true,
    first_number: 0,
    has_twists: true,
    has_lone_vertices: true,
    comment: Some("#"),
};
const EDGES_ONLY: Notation = Notation {
    has_lone_vertices: false,
    ..FULL
};
const UNTWISTED: Notation = Notation {
    has_twists: false,
    ..FULL
};
const NUMBERED: Notation = Notation {
    has_names: false,
    ..UNTWISTED
};

pub const NOTATIONS: [Notation; 18] = [
    Notation {
        name: "edge list",
        write: edge_list,
        ..EDGES_ONLY
    },
    Notation {
        name: "table",
        write: table,
        ..EDGES_ONLY
    },
    Notation {
        name: "Python",
        write: python,
        ..EDGES_ONLY
    },
    Notation {
        name: "Sage",
        write: sage,
        ..EDGES_ONLY
    },
    Notation {
        name: "Mathematica",
        write: mathematica,
        has_twists: false,
        ..EDGES_ONLY
    },
    Notation {
        name: "adjacency list",
        write: adjacency_list,
        ..UNTWISTED
    },
    Notation {
        name: "list with colons",
        write: colon_list,
        ..UNTWISTED
    },
    Notation {
        name: "dictionary",
        write: dictionary,
        ..UNTWISTED
    },
    Notation {
        name: "matrix with names",
        write: named_matrix,
        ..UNTWISTED
    },
    Notation {
        name: "matrix",
        write: matrix,
        ..NUMBERED
    },
    Notation {
        name: "printed matrix",
        write: printed_matrix,
        ..NUMBERED
    },
    Notation {
        name: "nauty",
        write: nauty,
        ..NUMBERED
    },
    Notation {
        name: "graph6",
        write: graph6,
        ..NUMBERED
    },
    Notation {
        name: "sparse6",
        write: sparse6,
        ..NUMBERED
    },
    Notation {
        name: "DIMACS",
        write: dimacs,
        first_number: 1,
        has_twists: true,
        ..NUMBERED
    },
    Notation {
        name: "DOT",
        write: dot,
        comment: Some("//"),
        ..FULL
    },
    Notation {
        name: "node-link JSON",
        write: node_link,
        ..FULL
    },
    Notation {
        name: "GraphML",
        write: graphml,
        comment: None,
        ..FULL
    },
];

pub fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

impl Sample {
    fn has_edge(&self, one: usize, other: usize) -> bool {
        let ends = (one.min(other), one.max(other));
        self.edges.iter().any(|&(from, to, _)| (from, to) == ends)
    }

    /// What `write` makes of the two names and the twist of each edge.
    fn each_edge(&self, write: impl Fn(&str, &str, u32) -> String) -> Vec<String> {
        let edges = self.edges.iter();
        edges
            .map(|&(from, to, twist)| write(&self.names[from], &self.names[to], twist))
            .collect()
    }

    /// What `write` makes of each vertex and its neighbours. Each edge comes once or twice.
    fn each_list(&self, rng: &mut Rng, write: impl Fn(&str, Vec<&str>) -> String) -> Vec<String> {
        let both_ways = rng.bool();
        let mut lists = Vec::new();
        for (vertex, name) in self.names.iter().enumerate() {
            let listed = (0..self.names.len())
                .filter(|&other| self.has_edge(vertex, other) && (both_ways || other > vertex));
            lists.push(write(
                name,
                listed.map(|other| self.names[other].as_str()).collect(),
            ));
        }
        lists
    }

    /// The rows of the adjacency matrix.
    fn rows(&self, separator: &str) -> Vec<String> {
        let size = self.names.len();
        let mut rows = Vec::new();
        for row in 0..size {
            let entries =
                (0..size).map(|column| if self.has_edge(row, column) { "1" } else { "0" });
            rows.push(entries.collect::<Vec<_>>().join(separator));
        }
        rows
    }
}

/// Joins `items` with commas, and now and then a line end.
fn wrapped(items: &[String], rng: &mut Rng) -> String {
    let mut text = String::new();
    for item in items {
        if !text.is_empty() {
            text += pick(rng, &[", ", ", ", ",", ",\n  "]);
        }
        text += item;
    }
    text
}

/// A name as Python prints it.
fn repr(name: &str) -> String {
    if name.starts_with(char::is_alphabetic) {
        format!("'{name}'")
    } else {
        name.to_owned()
    }
}

fn edge_list(graph: &Sample, rng: &mut Rng) -> String {
    let gap = pick(rng, &[" ", "   ", "\t", ",", ", ", ";", " | "]);
    let as_attribute = rng.bool();
    let lines = graph.each_edge(|from, to, twist| match twist {
        _ if as_attribute => format!("{from}{gap}{to}{gap}{{'twist': {twist}, 'weight': 0.5}}"),
        0 => format!("{from}{gap}{to}"),
        _ => format!("{from}{gap}{to}{gap}{twist}"),
    });
    lines.join("\n")
}

fn table(graph: &Sample, rng: &mut Rng) -> String {
    let rows = graph.each_edge(|from, to, twist| format!("2.5@{twist}@\"{from}\"@\"{to}\""));
    let text = format!("Weight@Twist@Source@Target\n{}", rows.join("\n"));
    text.replace('@', pick(rng, &[",", ";", "\t"]))
}

fn python(graph: &Sample, rng: &mut Rng) -> String {
    let edges = graph.each_edge(|from, to, twist| match twist {
        0 => format!("({}, {})", repr(from), repr(to)),
        _ => format!("({}, {}, {{'twist': {twist}}})", repr(from), repr(to)),
    });
    pick(rng, &["[@]", "edges = [@]", "EdgeView([@])", "{@}"]).replace('@', &wrapped(&edges, rng))
}

fn sage(graph: &Sample, rng: &mut Rng) -> String {
    let edges = graph.each_edge(|from, to, twist| match twist {
        0 => format!("({}, {}, None)", repr(from), repr(to)),
        _ => format!("({}, {}, {twist})", repr(from), repr(to)),
    });
    format!("[{}]", wrapped(&edges, rng))
}

fn mathematica(graph: &Sample, rng: &mut Rng) -> String {
    let form = pick(
        rng,
        &[
            "@ <-> $",
            "@ \\[UndirectedEdge] $",
            "UndirectedEdge[@, $]",
            "{@, $}",
        ],
    );
    let edges = graph.each_edge(|from, to, _| form.replace('@', from).replace('$', to));
    pick(rng, &["{@}", "Graph[{@}]"]).replace('@', &wrapped(&edges, rng))
}

fn adjacency_list(graph: &Sample, rng: &mut Rng) -> String {
    let gap = pick(rng, &[" ", "\t", ","]);
    let lists = graph.each_list(rng, |name, others| [vec![name], others].concat().join(gap));
    lists.join("\n")
}

fn colon_list(graph: &Sample, rng: &mut Rng) -> String {
    let gap = pick(rng, &[" ", ",", ", "]);
    let form = pick(rng, &["@: $", "  @ : $;", "@: [$]"]);
    let lists = graph.each_list(rng, |name, others| {
        form.replace('@', name).replace('$', &others.join(gap))
    });
    lists.join("\n")
}

fn dictionary(graph: &Sample, rng: &mut Rng) -> String {
    let lists = graph.each_list(rng, |name, others| {
        let others: Vec<String> = others.into_iter().map(repr).collect();
        format!("{}: [{}]", repr(name), others.join(", "))
    });
    format!("{{{}}}", wrapped(&lists, rng))
}

fn named_matrix(graph: &Sample, rng: &mut Rng) -> String {
    let gap = pick(rng, &["  ", "\t", ",", ";"]);
    let mut text = format!("{gap}{}", graph.names.join(gap));
    for (name, row) in graph.names.iter().zip(graph.rows(gap)) {
        text += &format!("\n{name}{gap}{row}");
    }
    text
}

fn matrix(graph: &Sample, rng: &mut Rng) -> String {
    graph
        .rows(pick(rng, &["", " ", "\t", ",", ".0 "]))
        .join("\n")
}

fn printed_matrix(graph: &Sample, rng: &mut Rng) -> String {
    match rng.u8(..4) {
        0 => format!("[[{}]]", graph.rows(" ").join("]\n [")),
        1 => format!("array([[{}]], dtype=int8)", graph.rows(", ").join("],\n [")),
        2 => format!("{{{{{}}}}}", graph.rows(", ").join("}, {")),
        _ => format!("[{}]", graph.rows(" ").join("]\n[")),
    }
}

fn nauty(graph: &Sample, rng: &mut Rng) -> String {
    let size = graph.names.len();
    let mut text = format!("Graph 1, order {size}.\n{size} {}", graph.edges.len());
    for line in graph
        .each_edge(|from, to, _| format!("{from} {to}"))
        .chunks(rng.usize(1..9))
    {
        text += &format!("\n{}", line.join("  "));
    }
    text
}

/// The number of vertices and then `bits`, whose length is a multiple of six, as characters.
fn sextets(vertices: usize, bits: &[bool]) -> String {
    let mut word = String::from(char::from(b'?' + vertices as u8));
    for sextet in bits.chunks(6) {
        let value = sextet
            .iter()
            .fold(0, |value, &bit| value * 2 + u8::from(bit));
        word.push(char::from(b'?' + value));
    }
    word
}

fn graph6(graph: &Sample, _: &mut Rng) -> String {
    let mut bits = Vec::new();
    for to in 0..graph.names.len() {
        bits.extend((0..to).map(|from| graph.has_edge(from, to)));
    }
    bits.resize(bits.len().next_multiple_of(6), false);
    sextets(graph.names.len(), &bits)
}

fn sparse6(graph: &Sample, _: &mut Rng) -> String {
    let size = graph.names.len();
    let width = size.next_power_of_two().ilog2();
    let mut bits = Vec::new();
    let mut step = |advances: bool, vertex: usize| {
        bits.push(advances);
        bits.extend((0..width).rev().map(|bit| (vertex >> bit) & 1 == 1));
    };
    // Every vertex is made the current one in turn, so that the padding can only run off the end.
    for to in 1..size {
        step(false, to);
        for from in (0..to).filter(|&from| graph.has_edge(from, to)) {
            step(false, from);
        }
    }
    bits.resize(bits.len().next_multiple_of(6), true);
    format!(":{}", sextets(size, &bits))
}

fn dimacs(graph: &Sample, _: &mut Rng) -> String {
    let edges = graph.each_edge(|from, to, twist| format!("\ne {from} {to} {twist}"));
    format!(
        "p edge {} {}{}",
        graph.names.len(),
        edges.len(),
        edges.concat()
    )
}

fn dot(graph: &Sample, rng: &mut Rng) -> String {
    let mut statements: Vec<String> = graph
        .names
        .iter()
        .map(|name| format!("\"{name}\""))
        .collect();
    statements.extend(
        graph.each_edge(|from, to, twist| format!("\"{from}\" -- \"{to}\" [twist={twist}]")),
    );
    let opening = pick(rng, &["graph", "strict graph G"]);
    format!(
        "{opening} {{\n{}\n}}",
        statements.join(pick(rng, &["; ", "\n", ";\n"]))
    )
}

fn node_link(graph: &Sample, rng: &mut Rng) -> String {
    let nodes: Vec<String> = graph
        .names
        .iter()
        .map(|name| format!(r#"{{"id": "{name}"}}"#))
        .collect();
    let links = graph.each_edge(|from, to, twist| {
        format!(r#"{{"twist": {twist}, "source": "{from}", "target": "{to}"}}"#)
    });
    let key = pick(rng, &["links", "edges"]);
    let (nodes, links) = (wrapped(&nodes, rng), wrapped(&links, rng));
    format!(r#"{{"directed": false, "graph": {{}}, "nodes": [{nodes}], "{key}": [{links}]}}"#)
}

fn graphml(graph: &Sample, rng: &mut Rng) -> String {
    let mut parts =
        vec![r#"<graphml><key id="d0" for="edge" attr.name="twist"/><graph>"#.to_owned()];
    parts.extend(
        graph
            .names
            .iter()
            .map(|name| format!(r#"<node id="{name}"/>"#)),
    );
    parts.extend(graph.each_edge(|from, to, twist| {
        format!(r#"<edge source="{from}" target="{to}"><data key="d0">{twist}</data></edge>"#)
    }));
    parts.push("</graph></graphml>".to_owned());
    parts.join(pick(rng, &["", "\n  ", "<!-- a note -->"]))
}
