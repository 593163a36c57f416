//! Edge lists: `U V` or `U V TWIST` on each line, perhaps under a title, a header row or a line of sizes.

use super::fields::{Row, is_number};
use super::{DIRECTED, Draft, Result, fault, lines, quoted};
use std::collections::BTreeSet;

/// What header rows call the two ends of an edge, in lower case and without spaces.
const END_NAMES: [[&str; 2]; 16] = [
    ["source", "target"],
    ["source", "destination"],
    ["source", "dest"],
    ["src", "dst"],
    ["src", "dest"],
    ["from", "to"],
    ["start", "end"],
    ["tail", "head"],
    ["u", "v"],
    ["v1", "v2"],
    ["node1", "node2"],
    ["nodea", "nodeb"],
    ["vertex1", "vertex2"],
    ["cell1", "cell2"],
    ["fromnode", "tonode"],
    ["fromnodeid", "tonodeid"],
];
const TWIST_NAMES: [&str; 6] = ["twist", "twists", "t", "turn", "turns", "rotation"];
/// These would pass for comments.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#DIV/0!"];

/// Where a header row puts the fields that matter.
struct Columns {
    ends: [usize; 2],
    twist: Option<usize>,
    count: usize,
}

pub(super) fn read(text: &str, draft: &mut Draft) -> Result<()> {
    for (line, text) in (1..).zip(text.lines()) {
        if let Some(error) = SPREADSHEET_ERRORS
            .iter()
            .find(|&error| text.contains(error))
        {
            return Err(fault(
                line,
                format!("`{error}` is a spreadsheet's error; mend that cell"),
            ));
        }
    }
    let rows = lines(text)
        .filter(|(_, text)| !text.starts_with("sep="))
        .map(|(line, text)| Row::new(line, text));
    let rows: Vec<Row> = rows.filter(|row| !row.fields.is_empty()).collect();
    if let Some(row) = rows
        .iter()
        .find(|row| row.text.replace("<->", "").contains("->"))
    {
        return Err(fault(
            row.line,
            format!("{DIRECTED}; write each edge as `U V`"),
        ));
    }
    let (columns, edges) = split_heading(&rows, &mut draft.notes);
    let is_decimal = |row: &Row| matches!(row.filled(), [_, _, third] if is_number(third) && row.text.contains('.'));
    let weights = columns.is_none() && !draft.turns() && edges.iter().any(is_decimal);
    if weights {
        draft.notes.push(
            "the third column has decimal points, so it is read as weights, which are ignored"
                .to_owned(),
        );
    }
    for row in edges {
        let Some((from, to, number)) = edge(row, columns.as_ref()).filter(|_| !row.unclosed) else {
            let problem = format!(
                "{} is not an edge; write `U V` or `U V TWIST`, one edge a line",
                quoted(row.text)
            );
            return Err(fault(row.line, problem));
        };
        let (from, to) = (draft.vertex(row.line, from)?, draft.vertex(row.line, to)?);
        draft.edge(
            row.line,
            from,
            to,
            row.twist.or(number.filter(|_| !weights)),
        )?;
    }
    Ok(())
}

/// The two ends that a row names, and the field in the place of a twist.
fn edge<'a>(
    row: &'a Row,
    columns: Option<&Columns>,
) -> Option<(&'a str, &'a str, Option<&'a str>)> {
    let field = |column: usize| {
        row.fields
            .get(column)
            .map(String::as_str)
            .filter(|field| !field.is_empty())
    };
    match (columns, row.filled()) {
        (
            Some(&Columns {
                ends: [from, to],
                twist,
                count,
            }),
            _,
        ) if row.fields.len() <= count => Some((field(from)?, field(to)?, twist.and_then(field))),
        (None, [from, to]) => Some((from, to, None)),
        (None, [from, to, twist]) if !to.is_empty() => Some((from, to, Some(twist))),
        _ => None,
    }
}

/// Tells the rows that are edges from those above them.
fn split_heading<'r, 'a>(
    rows: &'r [Row<'a>],
    notes: &mut Vec<String>,
) -> (Option<Columns>, &'r [Row<'a>]) {
    // A title and a header row take a few lines at the most.
    const LONGEST: usize = 5;
    let mut skip = |heading: &[Row], what: &str| {
        notes.extend(
            heading
                .iter()
                .map(|row| format!("line {} is read as {what}: {}", row.line, quoted(row.text))),
        );
        &rows[heading.len()..]
    };
    // The words of a heading are not vertices of the edges below it.
    let stands_above = |count: usize| {
        let below = vertices(&rows[count..]);
        let is_vertex = |field: &String| is_number(field) || below.contains(field);
        !rows[..count]
            .iter()
            .flat_map(|row| row.filled().iter().take(2))
            .any(is_vertex)
    };
    for (above, row) in rows.iter().enumerate().take(LONGEST) {
        if let Some(columns) = header(row).filter(|_| stands_above(above + 1)) {
            return (Some(columns), &skip(&rows[..above], "a title")[1..]);
        }
    }
    let wordy = rows.iter().take_while(|row| !row.is_numeric()).count();
    if (1..=LONGEST).contains(&wordy)
        && wordy < rows.len()
        && stands_above(wordy)
        && rows[wordy..].iter().all(Row::is_numeric)
    {
        return (None, skip(&rows[..wordy], "a heading"));
    }
    if let [first, below @ ..] = rows {
        let (vertices, edges) = (vertices(below).len(), below.len());
        let (size, line) = (
            first.filled(),
            [vertices, edges].map(|count| count.to_string()),
        );
        // With fewer edges than vertices the line is likelier an edge, as in the path `3 2`, `2 1`, `1 0`.
        if size == &line[..1] || size == line && edges >= vertices {
            return (None, skip(&rows[..1], "the graph's size"));
        }
    }
    (None, rows)
}

fn vertices<'r>(rows: &'r [Row]) -> BTreeSet<&'r String> {
    rows.iter()
        .flat_map(|row| row.filled().iter().take(2))
        .collect()
}

fn header(row: &Row) -> Option<Columns> {
    let names: Vec<String> = row
        .fields
        .iter()
        .map(|name| name.to_lowercase().replace([' ', '_', '-'], ""))
        .collect();
    let column = |wanted: &str| names.iter().position(|name| name == wanted);
    let ends = END_NAMES
        .iter()
        .find_map(|[from, to]| Some([column(from)?, column(to)?]))?;
    let twist = names
        .iter()
        .position(|name| TWIST_NAMES.contains(&name.as_str()) || name.starts_with("twist"));
    Some(Columns {
        ends,
        twist,
        count: names.len(),
    })
}
