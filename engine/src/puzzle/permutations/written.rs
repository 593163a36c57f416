//! Finds the generators among the values of a text, each as cycles or as a list of images. Their
//! numbers are left as they are written, and `text` checks them.

use super::syntax::{Kind, Value, numbers, parse, quoted};
use crate::error::{Error, Result};

/// The functions that only wrap a list, of generators or of images.
const WRAPPERS: [&str; 6] = ["array", "tensor", "matrix", "list", "tuple", "PermList"];
/// The functions whose arguments are generators, or one list of them.
const GROUPS: [&str; 6] = [
    "Group",
    "GroupWithGenerators",
    "GroupByGenerators",
    "PermutationGroup",
    "Family",
    "CayleyGraphDef",
];
/// The functions that make one permutation.
const PERMUTATIONS: [&str; 4] = ["Permutation", "Perm", "PermutationGroupElement", "Cycles"];
/// The labels that mark the generators among other things.
const GENERATOR_LABELS: [&str; 3] = ["generators", "generators_permutations", "gens"];
/// The arguments that say only how an array is stored.
const STORAGE_LABELS: [&str; 3] = ["dtype", "device", "shape"];
/// The words that Sage prints before a list of generators.
const HEADINGS: [&str; 5] = ["Permutation", "Group", "with", "generators", "Family"];

/// One generator as it is written.
pub(super) struct Written {
    /// Its text, quoted for a message.
    pub shown: String,
    pub line: usize,
    pub form: Form,
    /// The number of places that SymPy's `size=` gives, or else 0.
    pub size: usize,
}

pub(super) enum Form {
    Images(Vec<usize>),
    Cycles(Vec<Vec<usize>>, Style),
}

/// How cycles are written, which hints at their numbering.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// In round brackets with commas, as GAP and Sage write them, and as Python writes tuples.
    Commas,
    /// As SymPy's `Permutation(0, 1)`, which counts from 0.
    SymPy,
    /// In any other way, which programs of both kinds print.
    Other,
}

/// The generators of a text, and the notes on how they were told apart.
#[derive(Default)]
pub(super) struct Finder {
    pub generators: Vec<Written>,
    pub notes: Vec<String>,
}

impl Finder {
    pub fn find(text: &str) -> Result<Self> {
        let values = parse(text, 1)?;
        let is_heading = |it: &&Value| matches!(it.kind, Kind::Word) && HEADINGS.contains(&it.text);
        let heading = values.iter().take_while(is_heading).count();
        let mut finder = Self::default();
        finder.add_wrapped(&values[heading..], false)?;
        Ok(finder)
    }

    /// Adds `values`, which are the generators or one list of them.
    fn add_wrapped(&mut self, values: &[Value], in_brackets: bool) -> Result<()> {
        let values = self.relevant(values);
        if let [only] = &values[..] {
            match &only.kind {
                Kind::Call(name, arguments) if GROUPS.contains(name) || WRAPPERS.contains(name) => {
                    return self.add_wrapped(arguments, true);
                }
                Kind::List(_, items) if items.iter().any(has_generator_label) => {
                    return self.add_wrapped(items, true);
                }
                Kind::List(bracket, items) => {
                    let has_rows = items.iter().any(|item| item.gap.semicolon);
                    let is_empty_list = items.is_empty() && *bracket != '(';
                    if numbers(items).is_none() || (has_rows && *bracket != '(') || is_empty_list {
                        return self.add_each(items, true);
                    }
                }
                _ => {}
            }
        }
        self.add_each(&values, in_brackets)
    }

    /// The values without those that say nothing about the generators.
    fn relevant<'a>(&mut self, values: &[Value<'a>]) -> Vec<Value<'a>> {
        let mut kept = without_labelled(values, &STORAGE_LABELS);
        let mut labelled = kept.iter().filter(|value| has_generator_label(value));
        if let (Some(only), None) = (labelled.next(), labelled.next())
            && kept.len() > 1
            && kept
                .iter()
                .any(|it| it.label.is_some() && it.label != only.label)
        {
            let label = only.label.unwrap_or_default();
            let note = format!("only `{label}` is read, and any start beside it is not");
            self.notes.push(note);
            kept = vec![only.clone()];
        }
        let without_start = without_labelled(&kept, &["start", "central_state"]);
        if without_start.len() < kept.len() {
            self.notes
                .push("the start beside the generators is not read".into());
        }
        without_start
    }

    /// Adds the generators that `values` are, one after another.
    fn add_each(&mut self, mut values: &[Value], in_brackets: bool) -> Result<()> {
        while let Some(first) = values.first() {
            let continues = |next: &&Value| continues(first, next, in_brackets);
            let len = 1 + values[1..].iter().take_while(continues).count();
            let (parts, rest) = values.split_at(len);
            values = rest;
            let written = self.generator(parts)?;
            self.generators.push(written);
        }
        Ok(())
    }

    /// Reads the values that make up one generator.
    fn generator(&mut self, parts: &[Value]) -> Result<Written> {
        let first = &parts[0];
        let texts: Vec<&str> = parts.iter().map(|part| part.text).collect();
        let bare_numbers = numbers(parts);
        let shown = quoted(&texts.join(if bare_numbers.is_some() { " " } else { "" }));
        let number = self.generators.len() + 1;
        if bare_numbers.is_none() && parts[1..].iter().any(|it| it.gap.space || it.gap.new_line) {
            self.notes.push(format!(
                "generator {number}, {shown}, is read as one permutation; put commas between its \
                 cycles if they are several generators"
            ));
        }
        let mut size = 0;
        let form = match bare_numbers {
            Some(images) => Some(Form::Images(images)),
            None => form_of_parts(parts, &mut size),
        };
        let Some(form) = form else {
            return Err(Error::Unsupported(format!(
                "line {}: generator {number}, {shown}, is neither cycles nor a list of whole \
                 numbers from 0 or 1; write it as (1,2)(3,4) or as [1,0,3,2]",
                first.line
            )));
        };
        if let Kind::List(_, items) = &first.kind
            && items.len() > 1
            && numbers(items).is_none()
        {
            let note = format!("generator {number}, {shown}, is read as one permutation's cycles");
            self.notes.push(note);
        }
        Ok(Written {
            shown,
            line: first.line,
            form,
            size,
        })
    }
}

fn has_generator_label(value: &Value) -> bool {
    value.label.is_some_and(|it| GENERATOR_LABELS.contains(&it))
}

fn without_labelled<'a>(values: &[Value<'a>], labels: &[&str]) -> Vec<Value<'a>> {
    let is_kept = |value: &&Value| value.label.is_none_or(|label| !labels.contains(&label));
    values.iter().filter(is_kept).cloned().collect()
}

/// Whether `next` belongs to the generator that begins with `first`.
fn continues(first: &Value, next: &Value, in_brackets: bool) -> bool {
    if next.gap.semicolon || next.label.is_some() {
        return false;
    }
    match (&first.kind, &next.kind) {
        // A word among numbers is kept with them, so that the error names the right generator.
        (Kind::Number(_), Kind::Number(_) | Kind::Word) => !next.gap.new_line,
        (Kind::List('(', _) | Kind::Call(..), Kind::List('(', _)) => {
            // GAP breaks a long permutation between two cycles, and indents the rest.
            let is_wrapped = in_brackets || next.indent > first.indent;
            !next.gap.comma && (!next.gap.new_line || is_wrapped)
        }
        _ => false,
    }
}

/// The form of a generator that is one value and then perhaps more cycles.
fn form_of_parts(parts: &[Value], size: &mut usize) -> Option<Form> {
    let mut form = form_of(&parts[0], size)?;
    for part in &parts[1..] {
        let (Form::Cycles(cycles, style), Kind::List(_, points)) = (&mut form, &part.kind) else {
            return None;
        };
        cycles.push(numbers(points)?);
        if *style == Style::Commas {
            *style = style_of(points);
        }
    }
    Some(form)
}

fn form_of(value: &Value, size: &mut usize) -> Option<Form> {
    match &value.kind {
        Kind::List(bracket, items) => match numbers(items) {
            Some(points) if *bracket == '(' => Some(Form::Cycles(vec![points], style_of(items))),
            // Sage writes the identity as an empty list of cycles.
            Some(images) if images.is_empty() => Some(Form::Cycles(Vec::new(), Style::Commas)),
            Some(images) => Some(Form::Images(images)),
            None => list_of_cycles(items),
        },
        Kind::Text(text) => {
            let parts = parse(text, value.line).ok()?;
            let first = parts.first()?;
            if !parts[1..].iter().all(|next| continues(first, next, false)) {
                return None;
            }
            match numbers(&parts) {
                Some(images) => Some(Form::Images(images)),
                None => form_of_parts(&parts, size),
            }
        }
        Kind::Call(name, arguments) if WRAPPERS.contains(name) || PERMUTATIONS.contains(name) => {
            if let Some(given) = arguments.iter().find(|it| it.label == Some("size")) {
                *size = given.number()?;
            }
            let arguments = without_labelled(arguments, &STORAGE_LABELS);
            let arguments = without_labelled(&arguments, &["size"]);
            match numbers(&arguments) {
                Some(points) if *name == "Permutation" => {
                    Some(Form::Cycles(vec![points], Style::SymPy))
                }
                None if arguments[1..].iter().all(|next| !next.gap.comma) => {
                    form_of_parts(&arguments, size)
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// Reads `[(1,2), (3,4)]` or `[[0, 1], [2, 3]]` as the cycles of one permutation.
fn list_of_cycles(items: &[Value]) -> Option<Form> {
    let mut cycles = Vec::new();
    let mut style = Style::Commas;
    for item in items {
        let Kind::List(bracket, points) = &item.kind else {
            return None;
        };
        cycles.push(numbers(points)?);
        if *bracket == '[' || style_of(points) == Style::Other {
            style = Style::Other;
        }
    }
    Some(Form::Cycles(cycles, style))
}

fn style_of(points: &[Value]) -> Style {
    if points.iter().skip(1).all(|point| point.gap.comma) {
        Style::Commas
    } else {
        Style::Other
    }
}
