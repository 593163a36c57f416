//! Reads generators and a start from text: settles how the places are numbered, and checks that each
//! generator is a permutation.

use super::syntax::{Kind, numbers, parse, quoted};
use super::written::{Finder, Form, Style, Written};
use super::{Permutations, counted, identity};
use crate::error::{Error, Result};
use std::collections::BTreeSet;

const MAX_PLACES: usize = Permutations::MAX_GENERAL_PLACES;
/// A name lists the generators only if that takes no more characters than this.
const MAX_LISTED_LENGTH: usize = 60;
/// Of the notes on single generators, only this many are given.
const MAX_NOTES: usize = 4;

/// Generators that were read from text.
///
/// They may be cycles as GAP, Sage and SymPy print them, or lists of images as CayleyPy and NumPy do.
///
/// ```
/// use puzgraph_engine::puzzle::GeneratorText;
///
/// let read = GeneratorText::parse("Group([ (1,2), (1,2,3) ])")?;
/// assert_eq!(read.space.generators(), [[1, 0, 2], [1, 2, 0]]);
/// assert_eq!(read.space.added_inverses(), [[2, 0, 1]]);
/// # Ok::<(), puzgraph_engine::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GeneratorText {
    /// The space that they generate, with the missing inverses added.
    pub space: Permutations,
    /// What was added or left out, and which reading was taken wherever there are two.
    pub notes: Vec<String>,
}

impl GeneratorText {
    /// Reads generators. It is an error, which names the generator, if one is no permutation.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_for(text, 0)
    }

    /// Reads generators for a start of so many `items`. Cycles do not say how many places there are,
    /// so with them a longer start adds places that never change.
    pub fn parse_for(text: &str, items: usize) -> Result<Self> {
        // GAP ends a line with a backslash where it breaks a number.
        let Finder {
            mut generators,
            mut notes,
        } = Finder::find(&text.replace("\\\n", ""))?;
        if generators.is_empty() {
            return Err(Error::Unsupported(
                "there is no generator; give some, as in (1,2), (1,2,3) or [[1,0,2], [1,2,0]]"
                    .into(),
            ));
        }
        notes.truncate(MAX_NOTES);
        refuse_packed_cycles(&generators)?;
        notes.extend(settle_tuples(&mut generators));
        let (first_point, note) = first_point(&generators);
        notes.extend(note);

        let mut places = count_places(&generators, first_point)?;
        if (places + 1..=MAX_PLACES).contains(&items)
            && generators.iter().all(|it| it.images().is_none())
        {
            notes.push(format!(
                "the cycles name {} and the start has {items}, so the rest never change",
                counted(places, "place")
            ));
            places = items;
        }
        let mut permutations = Vec::new();
        for (index, generator) in generators.iter().enumerate() {
            let permutation = generator.permutation(first_point, places);
            permutations.push(permutation.map_err(|cause| generator.error(index, &cause))?);
        }

        let mut space = Permutations::generated_by(String::new(), permutations)?;
        space.name = name_of(&space);
        notes.extend(notes_on_changes(&space, generators.len()));
        Ok(Self { space, notes })
    }

    /// Reads the items of a start: numbers up to 255, perhaps in brackets, or else one word with a
    /// digit for each place.
    pub fn parse_start(text: &str) -> Result<Vec<u8>> {
        let mut values = parse(text, 1)?;
        while let [only] = &values[..]
            && let Kind::List(_, inner) | Kind::Call(_, inner) = &only.kind
        {
            let unlabelled = inner.iter().filter(|value| value.label.is_none());
            values = unlabelled.cloned().collect();
        }
        if let [only] = &values[..]
            && only.text.bytes().all(|byte| byte.is_ascii_digit())
        {
            return Ok(only.text.bytes().map(|digit| digit - b'0').collect());
        }
        let to_items = |numbers: Vec<usize>| -> Option<Vec<u8>> {
            numbers.into_iter().map(|it| it.try_into().ok()).collect()
        };
        match numbers(&values).and_then(to_items) {
            Some(items) if !items.is_empty() => Ok(items),
            _ => Err(Error::Unsupported(format!(
                "{} is no list of items; give a number from 0 to 255 for each place, as in \
                 0,0,1,1,2",
                quoted(text)
            ))),
        }
    }
}

impl Written {
    fn error(&self, index: usize, cause: &str) -> Error {
        let line = match self.line {
            1 => String::new(),
            line => format!("line {line}: "),
        };
        let (number, shown) = (index + 1, &self.shown);
        Error::Unsupported(format!("{line}generator {number}, {shown}, {cause}"))
    }

    fn images(&self) -> Option<&[usize]> {
        match &self.form {
            Form::Images(images) => Some(images),
            Form::Cycles(..) => None,
        }
    }

    fn cycles(&self) -> &[Vec<usize>] {
        match &self.form {
            Form::Images(_) => &[],
            Form::Cycles(cycles, _) => cycles,
        }
    }

    fn has_style(&self, style: Style) -> bool {
        matches!(self.form, Form::Cycles(_, own) if own == style)
    }

    /// All the numbers that are written.
    fn points(&self) -> impl Iterator<Item = usize> {
        let images = self.images().unwrap_or_default();
        images.iter().chain(self.cycles().iter().flatten()).copied()
    }

    /// The permutation, or what is wrong with it. `first_point` is the first place's number, and no
    /// cycle may name a point outside the places.
    fn permutation(&self, first_point: usize, places: usize) -> Result<Vec<u8>, String> {
        let mut seen = BTreeSet::new();
        let repeated = self.points().find(|&point| !seen.insert(point));
        let mut permutation = identity(places);
        if let Some(images) = self.images() {
            let points = first_point..first_point + images.len();
            let fault = match (repeated, images.iter().find(|it| !points.contains(it))) {
                (Some(point), _) => Some(format!("it has {point} twice")),
                (None, Some(point)) => Some(format!("it has {point}")),
                (None, None) => None,
            };
            if let Some(fault) = fault {
                return Err(format!(
                    "is no permutation, as {fault}; list each of {first_point} to {} once",
                    points.end - 1
                ));
            }
            for (place, image) in images.iter().enumerate() {
                permutation[place] = (image - first_point) as u8;
            }
        } else if let Some(point) = repeated {
            return Err(format!(
                "repeats the point {point}; give cycles that share no point, with commas between \
                 generators"
            ));
        }
        for cycle in self.cycles() {
            for (from, to) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
                permutation[from - first_point] = (to - first_point) as u8;
            }
        }
        Ok(permutation)
    }
}

/// Refuses cycles as books print them, such as `(12)`, which would be taken for single points.
fn refuse_packed_cycles(generators: &[Written]) -> Result<()> {
    let moves_nothing = |it: &Written| {
        it.has_style(Style::Commas) && it.cycles().iter().all(|cycle| cycle.len() < 2)
    };
    let all_points: BTreeSet<usize> = generators.iter().flat_map(Written::points).collect();
    let are_all_with_commas = generators.iter().all(|it| it.has_style(Style::Commas));
    // Sage can print each fixed point as a cycle, but it then prints the point before it too.
    let is_far_off = |point: usize| point > 9 && !all_points.contains(&(point - 1));
    let is_all_packed = generators.len() > 1
        && generators
            .iter()
            .all(|it| moves_nothing(it) && it.points().count() > 0);
    for (index, generator) in generators.iter().enumerate() {
        let has_packed_cycle = generator
            .cycles()
            .iter()
            .any(|cycle| matches!(cycle[..], [only] if is_far_off(only)));
        // SymPy prints the identity as its last point alone, but never beside GAP's commas.
        let is_last_point =
            generator.cycles().len() == 1 && generators.iter().any(|it| it.has_style(Style::Other));
        if moves_nothing(generator) && !is_last_point && generator.points().any(|it| it > 9) {
            let cause = "has only cycles of one point; put commas between the points, as in (1,2)";
            return Err(generator.error(index, cause));
        }
        if is_all_packed || are_all_with_commas && has_packed_cycle {
            let cause = "has a cycle of one point; put commas between the points, as in (1,2)";
            return Err(generator.error(index, cause));
        }
    }
    Ok(())
}

/// Decides between cycles and Python's tuples of images, where every generator could be either. It
/// returns a note on the decision, unless they are plainly cycles.
fn settle_tuples(generators: &mut [Written]) -> Option<String> {
    let lowest = generators[0].points().min().filter(|&it| it <= 1)?;
    let points: BTreeSet<usize> = (lowest..lowest + generators[0].points().count()).collect();
    let could_be_images = |it: &Written| {
        it.has_style(Style::Commas)
            && matches!(it.cycles(), [only] if only.len() == points.len())
            && it.points().collect::<BTreeSet<_>>() == points
    };
    if !generators.iter().all(could_be_images) {
        return None;
    }
    // Programs begin a cycle with its lowest point, and neither GAP nor Sage has a point 0.
    let begin_with_lowest = generators
        .iter()
        .all(|it| it.points().next() == Some(lowest));
    if lowest == 1 && begin_with_lowest {
        return None;
    }
    if lowest == 1 || begin_with_lowest {
        return Some(
            "round brackets are read as cycles; use square ones if these are lists of images"
                .into(),
        );
    }
    for generator in generators {
        generator.form = Form::Images(generator.points().collect());
    }
    Some("the tuples are read as lists of images from 0; number cycles from 1".into())
}

/// The number that the first place has, with a note if that is in doubt or may surprise.
fn first_point(generators: &[Written]) -> (usize, Option<String>) {
    let has_zero = |it: &Written| it.points().any(|point| point == 0);
    let has_cycles = generators.iter().any(|it| !it.cycles().is_empty());
    let zero_in_cycles = generators
        .iter()
        .any(|it| (it.images().is_none() && has_zero(it)) || it.has_style(Style::SymPy));
    // The first list decides for all lists, so that one which differs is named in an error.
    let first_list = generators.iter().find(|it| it.images().is_some());
    if zero_in_cycles || first_list.is_some_and(has_zero) {
        let note = "the cycles are read with the places numbered from 0";
        return (0, has_cycles.then(|| note.into()));
    }
    let is_in_doubt = !generators.iter().all(|it| it.has_style(Style::Commas));
    let note = "no generator has a 0, so the places are read as numbered from 1";
    (1, is_in_doubt.then(|| note.into()))
}

/// The number of places: the length of the lists, or else the last point of any cycle.
fn count_places(generators: &[Written], first_point: usize) -> Result<usize> {
    let needed = |it: &Written| {
        let written = match (it.images(), it.points().max()) {
            (Some(images), _) => images.len(),
            (None, last) => last.map_or(1, |last| (last - first_point).saturating_add(1)),
        };
        written.max(it.size)
    };
    let first_list = generators.iter().position(|it| it.images().is_some());
    let mut places = 1;
    for (index, generator) in generators.iter().enumerate() {
        let own = needed(generator);
        if own > MAX_PLACES {
            let cause = format!("is past the limit of {MAX_PLACES} places; give fewer");
            return Err(generator.error(index, &cause));
        }
        if let Some(first) = first_list {
            let len = needed(&generators[first]);
            if own > len || (own < len && generator.images().is_some()) {
                let cause = format!(
                    "has {}, but generator {} has {len}; give lists of the same length",
                    counted(own, "place"),
                    first + 1
                );
                return Err(generator.error(index, &cause));
            }
        }
        places = places.max(own);
    }
    Ok(places)
}

fn cycle_list(permutations: &[Vec<u8>]) -> Option<String> {
    let written = permutations
        .iter()
        .map(|it| Permutations::cycle_notation(it));
    let list = written.collect::<Vec<_>>().join(", ");
    (list.len() <= MAX_LISTED_LENGTH).then_some(list)
}

fn name_of(space: &Permutations) -> String {
    let generators = space.generators();
    let places = counted(space.places(), "place");
    match cycle_list(generators) {
        Some(list) => format!("{places} permuted by {list}"),
        None => format!(
            "{places} permuted by {}",
            counted(generators.len(), "generator")
        ),
    }
}

/// Says how the moves of `space` differ from the generators that were `written`.
fn notes_on_changes(space: &Permutations, written: usize) -> Vec<String> {
    let mut notes = Vec::new();
    let repeats = written - space.generators().len();
    if repeats > 0 {
        notes.push(format!(
            "left out {}",
            counted(repeats, "repeated generator")
        ));
    }
    let added = space.added_inverses();
    if !added.is_empty() {
        let list = cycle_list(added).map_or(String::new(), |list| format!(", {list}"));
        notes.push(format!(
            "added {}{list}, so the counts are those of the undirected graph",
            counted(added.len(), "missing inverse")
        ));
    }
    notes
}
