//! What a run searches, and by which method.

use crate::block::{
    self, BlockEngine, Layout, LayoutOptions, PerfectHash, Processor, Rules, StateKind,
};
use crate::error::{Error, Result};
use crate::general::{self, SpaceRecord};
use crate::puzzle::Puzzle;
use crate::sweep::Engine;
use crate::{Depth, Kernel, Permutations};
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
    /// One state at a time: for any puzzle whose boards can be numbered in 192 bits, and any [`Space`](crate::Space).
    General,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Subject {
    Puzzle(Puzzle),
    Permutations(Permutations),
    Space(SpaceRecord),
}

/// All that fixes the meaning of a run's packs, beside its subject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    Block(Layout),
    General,
}

impl Subject {
    pub fn puzzle(&self) -> Option<&Puzzle> {
        if let Self::Puzzle(puzzle) = self {
            Some(puzzle)
        } else {
            None
        }
    }

    pub fn space(&self) -> Option<&SpaceRecord> {
        if let Self::Space(space) = self {
            Some(space)
        } else {
            None
        }
    }

    /// The first field in which `wanted` differs.
    pub fn difference(&self, wanted: &Self) -> Option<&'static str> {
        match (self.puzzle(), wanted.puzzle()) {
            _ if self == wanted => None,
            (Some(held), Some(wanted)) if held.sides() != wanted.sides() => Some("number of sides"),
            (Some(held), Some(wanted)) if held.shape() != wanted.shape() => Some("puzzle"),
            (Some(held), Some(wanted)) if held.home() != wanted.home() => {
                Some("home for the blank")
            }
            (Some(_), Some(_)) => Some("metric"),
            _ => Some("space"),
        }
    }

    fn rules(&self) -> Option<(Rules, StateKind)> {
        match self {
            Self::Puzzle(puzzle) => {
                Some((Rules::of_puzzle(puzzle)?, StateKind::Tiles(puzzle.goal())))
            }
            Self::Permutations(space) => Some((
                Rules::of_permutations(space),
                StateKind::Items(space.places()),
            )),
            Self::Space(_) => None,
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Puzzle(puzzle) => puzzle.fmt(f),
            Self::Permutations(space) => f.write_str(space.name()),
            Self::Space(space) => f.write_str(&space.name),
        }
    }
}

impl Method {
    /// The method for a new run, whose first call goes to `depth` or to the end.
    pub fn choose(
        subject: &Subject,
        choice: EngineChoice,
        layout_options: LayoutOptions,
        depth: Option<Depth>,
    ) -> Result<Self> {
        let sparse = || {
            subject
                .puzzle()
                .zip(depth)
                .is_some_and(|(puzzle, depth)| general::is_sparse(puzzle, depth))
        };
        match (choice, subject.rules(), subject) {
            (EngineChoice::General, _, Subject::Permutations(_)) => {
                Err(Error::Unsupported(format!(
                    "{subject}: permutations run on the block engine; choose that, or describe them as a `Space`"
                )))
            }
            (EngineChoice::Block, None, _) => Err(Error::Unsupported(format!(
                "{subject}: the block engine takes up to {} cells, and tiles that do not turn; choose the general one",
                block::MAX_CELLS
            ))),
            (EngineChoice::General, ..) | (_, None, _) => Ok(Self::General),
            (EngineChoice::Auto, ..) if sparse() => Ok(Self::General),
            (_, Some((rules, _)), _) => Ok(Self::Block(Layout::choose(
                &rules,
                subject.puzzle(),
                layout_options,
            ))),
        }
    }

    pub fn kind(&self) -> EngineChoice {
        match self {
            Self::Block(_) => EngineChoice::Block,
            Self::General => EngineChoice::General,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Block(_) => "block",
            Self::General => "general",
        }
    }

    pub fn has_symmetry(&self) -> bool {
        matches!(self, Self::Block(layout) if layout.has_mirror())
    }

    /// `Ok(None)` if the method, which may come from a file, does not suit the subject.
    pub fn engine(&self, subject: &Subject, kernel: Kernel) -> Result<Option<Box<dyn Engine>>> {
        let cpu = Processor::new(kernel)?;
        Ok(match (self, subject) {
            (Self::General, Subject::Puzzle(puzzle)) => Some(general::for_puzzle(puzzle)?),
            (Self::General, Subject::Space(space)) => Some(space.engine()),
            _ => self
                .block_engine(subject, cpu)
                .map(|engine| Box::new(engine) as _),
        })
    }

    /// The block engine, if that is the method and it suits the subject.
    pub fn block_engine(&self, subject: &Subject, cpu: Processor) -> Option<BlockEngine> {
        let Self::Block(layout) = self else {
            return None;
        };
        let (rules, pieces) = subject.rules()?;
        Some(BlockEngine::new(
            PerfectHash::new(&rules, layout)?,
            pieces,
            cpu,
        ))
    }
}
