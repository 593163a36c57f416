//! Reads a *record*: a board among other named fields, as in a JSON object or a line of a table
//! with a header. The names say which field is the board, its goal, its label or its size.

use super::board::{BoardReader, Reading};
use super::error::NotationError;
use super::fields::{between, split_code, unquote_value};
use super::goal::Goal;
use super::note::Note;
use super::rows::words;
use super::size::parse_grid;
use crate::puzzle::Grid;
use crate::text::excerpt;
use std::borrow::Cow;

/// The most records that may enclose a board, as two do in `{"start": {"tiles": [...]}}`.
const MAX_DEPTH: usize = 3;
/// The most fields that a message lists.
const MAX_LISTED: usize = 8;

/// What the name of a field says of its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Board,
    /// The field is the board if it holds one, but `puzzle` may also hold a size or a name.
    PerhapsBoard,
    Goal,
    /// The field is the goal if it holds one, but `target` may also hold a distance.
    PerhapsGoal,
    Label,
    Rows,
    Columns,
    Size,
    Unknown,
}

impl Role {
    pub fn of(name: &str) -> Self {
        let mut name = name.to_lowercase();
        name.retain(char::is_alphanumeric);
        // `goal_state` and `startBoard` say no more than `goal` and `start`.
        let suffixes = ["state", "board", "tiles", "position"];
        let stem = suffixes.iter().find_map(|end| name.strip_suffix(end));
        match stem.filter(|stem| !stem.is_empty()).unwrap_or(&name) {
            "board" | "boards" | "state" | "tiles" | "init" | "initial" | "start" | "scramble"
            | "scrambled" => Self::Board,
            "puzzle" | "puzzles" | "instance" | "instances" | "problem" | "position" | "grid"
            | "cells" | "input" | "permutation" | "configuration" => Self::PerhapsBoard,
            "goal" => Self::Goal,
            "target" | "end" | "final" | "solved" | "g" => Self::PerhapsGoal,
            "id" | "name" | "label" | "index" | "idx" | "no" | "nr" | "num" | "number" | "key"
            | "title" | "case" | "puzzleid" | "instanceid" | "boardid" | "problemid" => Self::Label,
            "rows" | "nrows" | "height" => Self::Rows,
            "columns" | "cols" | "ncols" | "width" => Self::Columns,
            "size" | "shape" => Self::Size,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone)]
pub(super) struct Field<'a> {
    pub name: Cow<'a, str>,
    pub role: Role,
    pub text: Cow<'a, str>,
}

#[derive(Clone, Default)]
pub(super) struct Record<'a> {
    pub fields: Vec<Field<'a>>,
}

impl<'a> Record<'a> {
    /// The record in a JSON object or a Python dictionary, which may be alone in a list. The result
    /// is `None` if `text` is anything else.
    pub fn of_json(text: &'a str) -> Result<Option<Self>, NotationError> {
        let Some(inside) = between(text, '[', ']') else {
            return Ok(Self::of_object(text));
        };
        if !inside.trim_start().starts_with('{') {
            return Ok(None);
        }
        let items = split_code(inside, ',').unwrap_or_default();
        match items.first().and_then(|first| Self::of_object(first)) {
            Some(_) if items.len() > 1 => Err(NotationError::SeveralBoards),
            record => Ok(record),
        }
    }

    pub fn of_object(text: &'a str) -> Option<Self> {
        let mut fields = Vec::new();
        for member in split_code(between(text, '{', '}')?, ',')? {
            if member.is_empty() {
                continue;
            }
            let [name, value] = split_code(member, ':')?[..] else {
                return None;
            };
            let name = unquote_value(name);
            fields.push(Field {
                role: Role::of(&name),
                name,
                text: unquote_value(value),
            });
        }
        // `{1:0, 2:1, 0:0}` is a list of turned tiles.
        let has_names = fields
            .iter()
            .any(|field| field.name.contains(char::is_alphabetic));
        has_names.then_some(Self { fields })
    }

    /// The first field that has `role` and is not empty.
    fn find(&self, role: Role) -> Option<usize> {
        let has_value = |text: &str| !["", "null", "None"].contains(&text);
        let mut fields = self.fields.iter();
        fields.position(|field| field.role == role && has_value(&field.text))
    }

    pub fn label(&self) -> Option<String> {
        Some(self.fields[self.find(Role::Label)?].text.to_string())
    }

    pub fn read(&self, reader: BoardReader) -> Result<Reading, NotationError> {
        if reader.depth == MAX_DEPTH {
            return Err(self.no_board_error());
        }
        let mut reader = BoardReader {
            depth: reader.depth + 1,
            ..reader
        };
        let board_field = self.board_field(reader)?;
        let board_text = &self.fields[board_field].text;
        let goal_field = self.goal_field(reader);
        let goal_text = goal_field.map(|index| &self.fields[index].text);
        let mut used = vec![Some(board_field), goal_field, self.find(Role::Label)];
        if let Some(grid) = self.size(reader, board_text, &mut used) {
            reader.stated_size = Some(grid);
        }

        let mut outcome = reader.read(board_text);
        // A flat list takes its shape from a goal that is written in rows.
        if let (Err(error), Some(goal_text)) = (&outcome, goal_text)
            && error.ambiguous_cells().is_some()
            && let Ok(goal) = reader.read(goal_text)
        {
            outcome = reader.fallback(Some(&goal.puzzle)).read(board_text);
        }
        let mut reading = outcome.map_err(|error| error.cause)?;
        if let Some(goal_text) = goal_text {
            reading.goal = Some(Goal::new(goal_text));
        }
        reading.label = self.label().or(reading.label);
        let mut unread = Vec::new();
        for (index, field) in self.fields.iter().enumerate() {
            if !used.contains(&Some(index)) && !field.text.is_empty() {
                unread.push(field);
            }
        }
        if !unread.is_empty() {
            let fields = list(unread.iter().map(|field| &*field.name));
            reading.notes.push(Note::UnreadFields { fields });
        }
        Ok(reading)
    }

    /// The field that is named as the board, or else the only one that holds a board.
    fn board_field(&self, reader: BoardReader) -> Result<usize, NotationError> {
        let with_role = |role: Role| -> Vec<usize> {
            let indices = 0..self.fields.len();
            indices
                .filter(|&index| self.fields[index].role == role)
                .collect()
        };
        let named = with_role(Role::Board);
        if let [only] = named[..] {
            return Ok(only);
        }
        for role in [Role::Board, Role::PerhapsBoard, Role::Unknown] {
            let mut boards = with_role(role);
            boards.retain(|&index| {
                let text = &self.fields[index].text;
                // Under a name that says nothing, 2013 is a year or a count, and not a 2x2 board.
                let is_short_number = text.len() < 6 && role == Role::Unknown;
                !is_short_number && reader.cells_in(text).is_some()
            });
            match boards[..] {
                [] if role == Role::Board && !named.is_empty() => return Ok(named[0]),
                [] => {}
                [only] if role == Role::Unknown && self.has_further_row(only) => {
                    return Err(self.no_board_error());
                }
                [only] => return Ok(only),
                _ => {
                    let names = boards.iter().map(|&index| &*self.fields[index].name);
                    let fields = list(names);
                    return Err(NotationError::SeveralBoardFields { fields });
                }
            }
        }
        // No field holds a board, so the one that was most likely meant to will give the error.
        let perhaps = with_role(Role::PerhapsBoard).into_iter();
        let longest = perhaps.max_by_key(|&index| self.fields[index].text.len());
        longest.ok_or_else(|| self.no_board_error())
    }

    /// Whether the field at `index` may be one row of a board, as `[1, 2, 3, 4]` may, because
    /// another unnamed field holds as many numbers, and among them a tile that would come next.
    fn has_further_row(&self, index: usize) -> bool {
        let width = words(&self.fields[index].text).count();
        let is_next_tile = |word: &str| {
            let tile = word.parse::<usize>().unwrap_or(0);
            tile == width || tile == width + 1
        };
        let is_row = |field: &Field| {
            field.role == Role::Unknown
                && words(&field.text).count() == width
                && words(&field.text).any(is_next_tile)
        };
        let mut fields = self.fields.iter().enumerate();
        width > 1 && fields.any(|(other, field)| other != index && is_row(field))
    }

    fn no_board_error(&self) -> NotationError {
        let fields = list(self.fields.iter().map(|field| &*field.name));
        NotationError::NoBoardField { fields }
    }

    fn goal_field(&self, reader: BoardReader) -> Option<usize> {
        let holds_goal = |field: &Field| {
            // A list counts even if it has a mistake, so that the mistake is reported.
            let numbers = field.text.split(|c: char| !c.is_ascii_digit());
            numbers.filter(|number| !number.is_empty()).count() >= 4
                || Goal::new(&field.text).name().is_some()
                || reader.cells_in(&field.text).is_some()
        };
        let mut fields = self.fields.iter();
        self.find(Role::Goal).or_else(|| {
            fields.position(|field| field.role == Role::PerhapsGoal && holds_goal(field))
        })
    }

    /// The size that the fields state. The fields that state it are added to `used`.
    fn size(
        &self,
        reader: BoardReader,
        board: &str,
        used: &mut Vec<Option<usize>>,
    ) -> Option<Grid> {
        let number = |index: Option<usize>| self.fields[index?].text.parse::<usize>().ok();
        let rows_field = self.find(Role::Rows);
        let cols_field = self.find(Role::Columns);
        let grid = match (number(rows_field), number(cols_field)) {
            (Some(rows), Some(cols)) => Grid::new(rows, cols),
            (Some(rows), None) => Grid::new(rows, reader.cells_in(board)?.checked_div(rows)?),
            (None, Some(cols)) => Grid::new(reader.cells_in(board)?.checked_div(cols)?, cols),
            (None, None) => {
                let size_field = self.find(Role::Size)?;
                let pair = self.fields[size_field]
                    .text
                    .trim_matches(['[', ']', '(', ')']);
                let (rows, cols) = pair.split_once(['x', 'X', '×', ','])?;
                let grid = parse_grid(rows.trim(), cols.trim())?;
                used.push(Some(size_field));
                return Some(grid);
            }
        };
        let grid = grid.ok()?;
        used.extend([rows_field, cols_field]);
        Some(grid)
    }
}

/// Lists the first few of `texts` for a message, each in quotes.
pub(super) fn list<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let mut quoted = Vec::new();
    for text in texts {
        if quoted.len() == MAX_LISTED {
            quoted.push("and more".to_owned());
            break;
        }
        quoted.push(format!("`{}`", excerpt(text)));
    }
    quoted.join(", ")
}
