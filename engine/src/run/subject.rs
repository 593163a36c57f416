//! What a run searches, and by which method.

use crate::block::{self, BlockEngine, Layout, Liberties, Pieces, Processor, Ranking, Rules};
use crate::error::{Error, Result};
use crate::puzzle::Puzzle;
use crate::sweep::Engine;
use crate::{Kernel, Permutations};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Which engine builds the layers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EngineChoice {
    /// That of the run being resumed, or else the faster.
    #[default]
    Auto,
    /// Bitmaps moved a word at a time: for up to 20 cells, and tiles that do not turn.
    Block,
    /// One state at a time: for any space.
    General,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Subject {
    Puzzle(Puzzle),
    Permutations(Permutations),
}

/// All that fixes the meaning of a run's packs, beside its subject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    Block(Layout),
}

impl Subject {
    pub fn puzzle(&self) -> Option<&Puzzle> {
        if let Self::Puzzle(puzzle) = self { Some(puzzle) } else { None }
    }

    /// The first field in which `wanted` differs.
    pub fn difference(&self, wanted: &Self) -> Option<&'static str> {
        match (self.puzzle(), wanted.puzzle()) {
            _ if self == wanted => None,
            (Some(held), Some(wanted)) if held.sides() != wanted.sides() => Some("number of sides"),
            (Some(held), Some(wanted)) if held.shape() != wanted.shape() => Some("puzzle"),
            (Some(held), Some(wanted)) if held.home() != wanted.home() => Some("home for the blank"),
            (Some(_), Some(_)) => Some("metric"),
            _ => Some("space"),
        }
    }

    fn rules(&self) -> Option<(Rules, Pieces)> {
        match self {
            Self::Puzzle(puzzle) => Some((Rules::of_puzzle(puzzle)?, Pieces::Tiles(puzzle.goal()))),
            Self::Permutations(space) => Some((Rules::of_permutations(space), Pieces::Items(space.places()))),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Puzzle(puzzle) => puzzle.fmt(f),
            Self::Permutations(space) => f.write_str(space.name()),
        }
    }
}

impl Method {
    /// The method for a new run.
    pub fn choose(subject: &Subject, choice: EngineChoice, liberties: Liberties) -> Result<Self> {
        match subject.rules().filter(|_| choice != EngineChoice::General) {
            Some((rules, _)) => Ok(Self::Block(Layout::choose(&rules, subject.puzzle(), liberties))),
            None => Err(Error::Unsupported(format!(
                "the block engine takes up to {} cells and tiles that do not turn, not a {subject}; choose a smaller puzzle",
                block::MAX_CELLS
            ))),
        }
    }

    pub fn kind(&self) -> EngineChoice {
        match self {
            Self::Block(_) => EngineChoice::Block,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Block(_) => "block",
        }
    }

    pub fn has_symmetry(&self) -> bool {
        matches!(self, Self::Block(layout) if layout.has_mirror())
    }

    /// `Ok(None)` if the method, which may come from a file, does not suit the subject.
    pub fn engine(&self, subject: &Subject, kernel: Kernel) -> Result<Option<Box<dyn Engine>>> {
        Ok(self.block_engine(subject, Processor::new(kernel)?).map(|engine| Box::new(engine) as _))
    }

    /// The block engine, if that is the method and it suits the subject.
    pub fn block_engine(&self, subject: &Subject, cpu: Processor) -> Option<BlockEngine> {
        let (Self::Block(layout), (rules, pieces)) = (self, subject.rules()?);
        Some(BlockEngine::new(Ranking::new(&rules, layout)?, pieces, cpu))
    }
}
