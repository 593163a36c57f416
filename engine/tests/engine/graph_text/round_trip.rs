//! A random graph, written in every notation with random titles, remarks, separators and line
//! ends, is read as itself or refused. It is never read as another graph.

use super::writers::{NOTATIONS, Notation, Sample, pick};
use fastrand::Rng;
use puzgraph_engine::puzzle::{GraphText, Puzzle, Shape};
use puzgraph_engine::text::decode;
use std::collections::BTreeSet;

const GRAPHS_PER_NOTATION: usize = 400;
const SIDES: u32 = 4;

/// A graph's names, and the twist of each slide from one name to another.
type Description = (BTreeSet<String>, BTreeSet<(String, String, u32)>);

fn describe(graph: &Sample) -> Description {
    let mut slides = BTreeSet::new();
    for &(from, to, twist) in &graph.edges {
        let (from, to) = (&graph.names[from], &graph.names[to]);
        slides.insert((from.clone(), to.clone(), twist));
        slides.insert((to.clone(), from.clone(), (SIDES - twist) % SIDES));
    }
    (graph.names.iter().cloned().collect(), slides)
}

fn sample_of(puzzle: &Puzzle) -> Sample {
    let Shape::Graph(graph) = puzzle.shape() else {
        panic!("{puzzle} is no graph")
    };
    let edges = graph.edges().iter();
    Sample {
        names: graph.names().to_vec(),
        edges: edges
            .map(|edge| (edge.from.index(), edge.to.index(), edge.twist))
            .collect(),
    }
}

fn random_names(notation: &Notation, count: usize, rng: &mut Rng) -> Vec<String> {
    let style = if notation.has_names { rng.u8(..6) } else { 0 };
    let name = |index: usize| match style {
        0 => (index + notation.first_number).to_string(),
        1 => (index + 1).to_string(),
        2 => char::from(b'a' + index as u8).to_string(),
        3 => format!("St.{index}"),
        4 => format!("caf\u{e9}{index}"),
        _ => format!("({}, {})", index / 3, index % 3),
    };
    (0..count).map(name).collect()
}

/// Half of the graphs are tiny, because the notations are then hardest to tell apart.
fn random_graph(notation: &Notation, is_twisted: bool, rng: &mut Rng) -> Sample {
    let size = if rng.bool() {
        rng.usize(2..6)
    } else {
        rng.usize(6..18)
    };
    let density = rng.f64().powi(2);
    let mut edges = Vec::new();
    for to in 1..size {
        let is_lone = notation.has_lone_vertices && to > 1 && rng.u8(..10) == 0;
        let parent = rng.usize(..to);
        for from in 0..to {
            if !is_lone && (from == parent || rng.f64() < density) {
                edges.push((from, to, if is_twisted { rng.u32(..SIDES) } else { 0 }));
            }
        }
    }
    rng.shuffle(&mut edges);
    Sample {
        names: random_names(notation, size, rng),
        edges,
    }
}

/// `text` with comments, empty lines, spaces at the ends of lines and any kind of line end.
fn untidy(text: &str, notation: &Notation, rng: &mut Rng) -> String {
    let line_end = pick(rng, &["\n", "\r\n", "\r"]);
    let mut untidy = pick(rng, &["", "\u{feff}"]).to_owned();
    for line in text.lines() {
        if let Some(comment) = notation.comment
            && rng.u8(..8) == 0
        {
            untidy += &format!("{comment} 7 8, a remark (of mine{line_end}");
        }
        untidy += line;
        untidy += pick(rng, &["", "", "", "  ", line_end]);
        untidy += line_end;
    }
    untidy
}

#[test]
fn a_graph_is_read_as_itself_or_refused() {
    const TITLES: [&str; 4] = [
        "My puzzle graph",
        "Results:",
        "Graph 7 of the census",
        "Untitled",
    ];
    let mut rng = Rng::with_seed(13);
    let mut faults = Vec::new();
    for notation in &NOTATIONS {
        let mut refusals = Vec::new();
        for _ in 0..GRAPHS_PER_NOTATION {
            let is_twisted = notation.has_twists && rng.bool();
            let graph = random_graph(notation, is_twisted, &mut rng);
            let mut text = (notation.write)(&graph, &mut rng);
            let has_remark = rng.u8(..3) == 0;
            if has_remark && rng.u8(..4) == 0 {
                text += "\nThat is all of it";
            } else if has_remark {
                text = format!("{}\n{text}", pick(&mut rng, &TITLES));
            }
            let text = decode(untidy(&text, notation, &mut rng).as_bytes());
            match GraphText::parse(&text, is_twisted.then_some(SIDES)) {
                Ok(read) if describe(&sample_of(&read.puzzle)) == describe(&graph) => {}
                Ok(read) => faults.push(format!("{}: {text:?} {:?}", notation.name, read.notes)),
                Err(_) if has_remark => {}
                Err(error) => refusals.push(format!("{}: {text:?} {error}", notation.name)),
            }
        }
        // Refusing everything must not pass. Only a bare adjacency list can be too like an edge
        // list to be read.
        let allowed = if notation.name == "adjacency list" {
            GRAPHS_PER_NOTATION / 4
        } else {
            0
        };
        if refusals.len() > allowed {
            faults.extend(refusals);
        }
    }
    faults.sort_by_key(String::len);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
