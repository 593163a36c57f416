//! Reads what other programs write round a board's tiles: the wrappers of numpy and torch, one
//! hexadecimal number, and the game IDs of Simon Tatham's Fifteen.

use super::rows::words;
use super::size::{parse_grid, split_while};
use crate::puzzle::Grid;
use std::ops::RangeInclusive;

/// The arguments in the print of an array that say nothing of its tiles or their order.
const IDLE_ARGUMENTS: [&str; 4] = ["dtype=", "device=", "requires_grad=", "grad_fn="];
/// The functions that wrap one number, without a module's name before them or a width after them.
const NUMBER_TYPES: [&str; 6] = ["int", "uint", "float", "tensor", "Integer", "Some"];
/// What stands between an array and its shape.
const SHAPE_MARKS: [&str; 3] = [", shape=(", ".reshape(", ".view("];
/// Programs wrap a long list near column 75. A line that is shorter than this was not wrapped.
const SHORTEST_WRAPPED_LINE: usize = 60;
/// The lengths of the lines that numpy and torch have filled with as many cells as fit.
const FILLED_LINE: RangeInclusive<usize> = 70..=80;

/// Drops the wrappers from a line of an array's print, and returns the shape that they state.
///
/// `[np.int64(3), np.int64(0)]], dtype=uint8)` becomes `[3, 0]])`.
pub(super) fn unwrap(line: &mut String) -> Option<Grid> {
    drop_tensorflow_frame(line);
    if !line.contains(['=', '(']) {
        return None;
    }
    for argument in IDLE_ARGUMENTS {
        drop_argument(line, argument);
    }
    let shape = take_shape(line);
    if line.contains('(') {
        *line = without_number_types(line);
    }
    shape
}

/// Drops the parts of `<tf.Tensor: shape=(4,), numpy=array([1, 2, 3, 0])>` round the array.
fn drop_tensorflow_frame(line: &mut String) {
    if line.starts_with("<tf.")
        && let Some((_, array)) = line.split_once("numpy=")
    {
        let start = line.len() - array.len();
        line.replace_range(..start, "");
    }
    if line.ends_with(")>") {
        line.pop();
    }
}

/// Drops an argument that follows a comma or begins the line, with that comma.
fn drop_argument(line: &mut String, argument: &str) {
    let Some(start) = line.find(argument) else {
        return;
    };
    let before = line[..start].trim_end();
    if !before.is_empty() && !before.ends_with(',') {
        return;
    }
    let (value, _) = split_while(&line[start..], |c| !", )".contains(c));
    let dropped = before.trim_end_matches(',').len()..start + value.len();
    line.replace_range(dropped, "");
}

/// Drops a shape such as `.reshape(2, 3)` from after a closing bracket, and returns it.
fn take_shape(line: &mut String) -> Option<Grid> {
    for mark in SHAPE_MARKS {
        let Some((before, after)) = line.split_once(mark) else {
            continue;
        };
        let (numbers, _) = after.split_once(')')?;
        let (rows, cols) = numbers.trim_start_matches('(').split_once(',')?;
        let grid = parse_grid(rows.trim(), cols.trim())?;
        if !before.ends_with([']', ')']) {
            return None;
        }
        let dropped = before.len()..before.len() + mark.len() + numbers.len() + 1;
        line.replace_range(dropped, "");
        return Some(grid);
    }
    None
}

/// `line` with `4` for each `np.int64(4)`.
fn without_number_types(line: &str) -> String {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '.';
    let mut plain = String::new();
    let mut rest = line;
    while let Some((before, after)) = rest.split_once('(') {
        let before_name = before.trim_end_matches(is_in_name);
        let name = before[before_name.len()..].rsplit('.').next();
        let name = name.map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()));
        let (number, after_number) = split_while(after, |c| c.is_ascii_digit() || "-.".contains(c));
        if name.is_some_and(|name| NUMBER_TYPES.contains(&name))
            && let Some(after_call) = after_number.strip_prefix(')')
        {
            plain.push_str(before_name);
            plain.push_str(number);
            rest = after_call;
        } else {
            plain.push_str(before);
            plain.push('(');
            rest = after;
        }
    }
    plain + rest
}

/// Whether `text` is one flat list in brackets, which a program has wrapped over several lines.
/// Lines with equally many cells are rows instead, unless they end just where a print wraps.
pub(super) fn is_wrapped_list(text: &str) -> bool {
    let Some((full_lines, last_line)) = text.rsplit_once('\n') else {
        return false;
    };
    let last_count = words(last_line).count();
    let lines = || full_lines.lines();
    let is_uneven = lines().any(|line| words(line).count() != last_count);
    let is_filled = lines().all(|line| FILLED_LINE.contains(&line.len()));
    text.matches('[').count() == 1
        && !text.contains([';', '/'])
        && lines().all(|line| line.len() >= SHORTEST_WRAPPED_LINE)
        && (is_uneven || is_filled)
}

/// The cells of a board that is one hexadecimal number, such as `0x1234_5678_9abc_def0ULL`, with
/// one character for each. A number loses its leading zero, so a missing blank is put first.
pub(super) fn hexadecimal_cells(text: &str) -> Option<String> {
    let text = text.trim().trim_end_matches([',', ';']);
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"))?;
    let mut cells = digits
        .trim_end_matches(['u', 'U', 'l', 'L'])
        .replace('_', "");
    if cells.len() < 3 || !cells.chars().all(|c| c.is_ascii_hexdigit()) {
        return None;
    }
    if !cells.contains('0') {
        cells.insert(0, '0');
    }
    Some(cells)
}

/// The game ID at the end of a link to Fifteen, or else `line` itself.
pub(super) fn without_game_link(line: &str) -> &str {
    match line.split_once("fifteen.html#") {
        Some((address, id)) if !address.contains('#') => id,
        _ => line,
    }
}

/// The size and the tiles in a game ID such as `3x2:1,2,3,4,0,5`, which gives the width first.
///
/// The IDs of Sixteen look the same but have no 0, since that puzzle has no blank.
pub(super) fn game_id(text: &str) -> Option<(Grid, &str)> {
    let (size, tiles) = text.trim().split_once(':')?;
    let (width, height) = size.split_once('x')?;
    let grid = parse_grid(height, width)?;
    let is_list = tiles.chars().all(|c| c.is_ascii_digit() || c == ',');
    if !is_list || !tiles.split(',').any(|tile| tile == "0") {
        return None;
    }
    Some((grid, tiles))
}
