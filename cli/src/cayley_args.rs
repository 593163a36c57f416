//! Turns a PUZZLE that names a Cayley graph, with `--start`, into [`Permutations`], and back.

use crate::exit;
use crate::formats::words::shortened;
use crate::puzzle_args::{read_text, source_name};
use anyhow::{Context, Result, bail};
use puzgraph_engine::Permutations;
use puzgraph_engine::puzzle::{Family, GeneratorText};
use std::path::Path;

/// The named families, as an error lists them.
pub const FAMILIES: &str =
    "pancake:N, lrx:N, topspin:N,K, coxeter:N, cyclic-coxeter:N, reversals:N or transpositions:N";
/// The families that take one number, with their prefixes.
const PLAIN_FAMILIES: [(&str, Family); 6] = [
    ("pancake", Family::Pancake),
    ("lrx", Family::Lrx),
    ("coxeter", Family::Coxeter),
    ("cyclic-coxeter", Family::CyclicCoxeter),
    ("reversals", Family::Reversals),
    ("transpositions", Family::Transpositions),
];
const TOP_SPIN: &str = "topspin";
const GENERATORS: &str = "perm";
/// An error quotes no more characters of a PUZZLE than this.
const MAX_SPEC_SHOWN: usize = 40;

/// Whether `prefix` is `name`, whatever its capitals, hyphens and underscores.
fn is_prefix(prefix: &str, name: &str) -> bool {
    let normalised = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    normalised(prefix) == normalised(name)
}

fn plain_family(prefix: &str) -> Option<Family> {
    let mut families = PLAIN_FAMILIES.into_iter();
    families.find_map(|(name, family)| is_prefix(prefix, name).then_some(family))
}

/// Whether the argument PUZZLE, which is `spec`, has the prefix of a Cayley graph.
pub fn is_cayley_graph(spec: &str) -> bool {
    spec.split_once(':').is_some_and(|(prefix, _)| {
        is_prefix(prefix, GENERATORS)
            || is_prefix(prefix, TOP_SPIN)
            || plain_family(prefix).is_some()
    })
}

/// Returns the start of `spec`, for a message.
pub fn shown(spec: &str) -> String {
    shortened(&spec.escape_debug().to_string(), MAX_SPEC_SHOWN)
}

/// Returns the space that `spec` names, with the value of `--start` if that was given.
pub fn resolve(spec: &str, start: Option<&str>) -> Result<Permutations> {
    let start = start.map(GeneratorText::parse_start).transpose();
    let start = start.context("--start")?;
    let (prefix, rest) = spec.split_once(':').unwrap_or_default();
    let space = if is_prefix(prefix, GENERATORS) {
        read_generators(rest, start.as_ref().map_or(0, Vec::len))?
    } else {
        family_space(prefix, rest).context(shown(spec))?
    };
    match start {
        Some(items) => space.with_start(items).context("--start"),
        None => Ok(space),
    }
}

/// Returns the space of the family `prefix`, whose numbers are in `text`.
fn family_space(prefix: &str, text: &str) -> Result<Permutations> {
    let numbers: Result<Vec<usize>, _> = text.split(',').map(|it| it.trim().parse()).collect();
    let limit = Permutations::MAX_GENERAL_PLACES;
    match (plain_family(prefix), numbers.as_deref()) {
        (Some(family), Ok(&[places])) => Ok(family.on(places)?),
        (Some(_), _) => bail!("give the number of places, from 1 to {limit}, as in {prefix}:10"),
        (None, Ok(&[places, reversed])) => Ok(Family::TopSpin(reversed).on(places)?),
        (None, _) => bail!(
            "give the number of places, up to {limit}, and how many are reversed, as in \
             {TOP_SPIN}:20,4"
        ),
    }
}

/// Reads the generators that `argument` holds, or those in the file that it names, and prints the
/// reader's notes. `items` is the length of the start.
fn read_generators(argument: &str, items: usize) -> Result<Permutations> {
    let is_list_of_numbers = argument
        .chars()
        .all(|c| c.is_ascii_digit() || ",; \t\r\n".contains(c));
    let could_be_generators = is_list_of_numbers || argument.contains(['(', '[', '{', '\n']);
    let (source, text) = if could_be_generators && !Path::new(argument).exists() {
        (GENERATORS, argument.replace("\r\n", "\n"))
    } else {
        let within_limit = format!("at most {} generators", Permutations::MAX_MOVES);
        let text = read_text(argument, "a file of generators", &within_limit)?;
        (source_name(argument), text)
    };
    let read = GeneratorText::parse_for(&text, items).with_context(|| source.to_owned())?;
    for note in &read.notes {
        exit::note(format_args!("note: {source}: {note}"));
    }
    Ok(read.space)
}

/// Returns the PUZZLE of a named family, if `space` is one.
fn family_spec(space: &Permutations) -> Option<String> {
    let places = space.places();
    match Family::of(space)? {
        Family::TopSpin(reversed) => Some(format!("{TOP_SPIN}:{places},{reversed}")),
        family => {
            let (name, _) = PLAIN_FAMILIES.into_iter().find(|&(_, it)| it == family)?;
            Some(format!("{name}:{places}"))
        }
    }
}

/// Returns a PUZZLE that names the generators of `space`, and needs no file.
pub fn spec_of(space: &Permutations) -> String {
    family_spec(space)
        .unwrap_or_else(|| format!("{GENERATORS}:{}", serde_json::json!(space.generators())))
}

/// Names a run's directory, as in `puzgraph-lrx:13`. Generators and a start are too long for a name,
/// so a digest stands for each.
pub fn dir_name(space: &Permutations) -> String {
    let mut name = match family_spec(space) {
        Some(spec) => format!("puzgraph-{spec}"),
        None => {
            let mut moves = space.moves().to_vec();
            moves.sort();
            format!(
                "puzgraph-{GENERATORS}-{}-{}",
                space.places(),
                digest(&moves.concat())
            )
        }
    };
    if !space.has_default_start() {
        name += &format!("-start-{}", digest(space.start()));
    }
    name
}

/// The FNV-1a hash of `bytes`. Unlike the standard library's hashes, it is the same in every build,
/// so the same command finds its directory again after an upgrade.
fn digest(bytes: &[u8]) -> String {
    const OFFSET: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;
    let mut hash = OFFSET;
    for &byte in bytes {
        hash = (hash ^ u32::from(byte)).wrapping_mul(PRIME);
    }
    format!("{hash:08x}")
}
