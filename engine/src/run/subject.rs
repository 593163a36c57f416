//! What a run searches, which is its [`Subject`], and the [`Method`] by which it does so. Both are
//! fixed when the run begins, and are stored in its manifest.

use crate::block::{
    self, BlockEngine, Layout, LayoutOptions, PatternHash, PatternLayout, PerfectHash, Processor,
    Rules, StateKind,
};
use crate::error::{Error, Result};
use crate::general::{self, SpaceRecord};
use crate::puzzle::{Pattern, Position, Puzzle};
use crate::sweep::Engine;
use crate::{Depth, Kernel, Permutations, Summary};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Which engine builds the layers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EngineChoice {
    /// The engine of the run that is being resumed. For a new run, whichever should be faster.
    #[default]
    Auto,
    /// Keeps states as bitmaps, and moves a word of them at a time. It takes puzzles of up to 20
    /// cells whose tiles do not turn, every [`Pattern`], and permutations of up to 19 distinct items.
    Block,
    /// Moves one state at a time. It takes any puzzle or permutations whose states can be numbered
    /// in 192 bits, and any [`Space`](crate::Space).
    General,
}

/// What a run searches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Subject {
    Puzzle(Puzzle),
    Pattern(Pattern),
    Permutations(Permutations),
    Space(SpaceRecord),
}

/// The engine and its settings. Together with the subject, this fixes what the bytes of a run's
/// packs mean.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    Block(Layout),
    /// The block engine, with the addresses of a pattern.
    Pattern(PatternLayout),
    General,
    /// The general engine, which stores only one of each pair of mirror images.
    Mirrored,
}

impl Subject {
    pub fn puzzle(&self) -> Option<&Puzzle> {
        match self {
            Self::Puzzle(puzzle) => Some(puzzle),
            _ => None,
        }
    }

    /// The puzzle whose boards stand for the states. A pattern has one too.
    pub fn puzzle_of_boards(&self) -> Option<&Puzzle> {
        match self {
            Self::Pattern(pattern) => Some(pattern.puzzle()),
            _ => self.puzzle(),
        }
    }

    /// The subject that a summary records. It records none of a library user's own space.
    pub fn of_summary(summary: &Summary) -> Option<Self> {
        if let Some(puzzle) = &summary.puzzle {
            return Some(Self::Puzzle(puzzle.clone()));
        }
        if let Some(pattern) = &summary.pattern {
            return Some(Self::Pattern(pattern.clone()));
        }
        summary.permutations.clone().map(Self::Permutations)
    }

    /// Records this subject in a summary, where [`Subject::of_summary`] finds it again.
    pub fn record_in(&self, summary: &mut Summary) {
        match self {
            Self::Puzzle(puzzle) => summary.puzzle = Some(puzzle.clone()),
            Self::Pattern(pattern) => summary.pattern = Some(pattern.clone()),
            Self::Permutations(space) => summary.permutations = Some(space.clone()),
            Self::Space(_) => {}
        }
    }

    /// About how many small numbers it takes to write one state down.
    pub fn state_size(&self) -> usize {
        match self {
            Self::Puzzle(puzzle) => puzzle.cells(),
            Self::Pattern(pattern) => pattern.puzzle().cells(),
            Self::Permutations(space) => space.places(),
            Self::Space(space) => space.bound.0.byte_len().max(1),
        }
    }

    /// Whether `position` has the form of this subject's states. It need not be reachable.
    pub fn admits(&self, position: &Position) -> bool {
        match (self, position) {
            (Self::Puzzle(puzzle), Position::Board(board)) => {
                board.tiles().len() == puzzle.cells()
                    && board.turns().iter().all(|&turn| turn < puzzle.sides())
            }
            (Self::Pattern(pattern), Position::Board(board)) => {
                board.tiles().len() == pattern.puzzle().cells() && !board.is_turned()
            }
            (Self::Permutations(space), Position::Arrangement(items)) => space.has_items(items),
            (Self::Space(space), Position::Rank(rank)) => *rank < space.bound.0,
            _ => false,
        }
    }

    /// Names the first thing in which `wanted` differs from this subject, for an error's message.
    pub fn difference(&self, wanted: &Self) -> Option<&'static str> {
        if self == wanted {
            return None;
        }
        if let (Self::Permutations(stored), Self::Permutations(wanted)) = (self, wanted) {
            // The name and the order of the moves make no difference to any layer.
            if stored.move_set() != wanted.move_set() {
                return Some("set of generators");
            }
            return (stored.start() != wanted.start()).then_some("start");
        }
        let (Some(stored), Some(wanted)) = (self.puzzle_of_boards(), wanted.puzzle_of_boards())
        else {
            return Some("space");
        };
        if stored.sides() != wanted.sides() {
            Some("number of sides")
        } else if stored.shape() != wanted.shape() {
            Some("puzzle")
        } else if stored.home() != wanted.home() {
            Some("home for the blank")
        } else if stored.metric() != wanted.metric() {
            Some("metric")
        } else {
            Some("pattern")
        }
    }

    /// The subject in the block engine's terms, if that engine can search it.
    fn block_rules(&self) -> Option<(Rules, StateKind)> {
        match self {
            Self::Puzzle(puzzle) => {
                let rules = Rules::of_puzzle(puzzle)?;
                Some((rules, StateKind::Tiles(puzzle.goal())))
            }
            Self::Permutations(space) => {
                let rules = Rules::of_permutations(space)?;
                Some((rules, StateKind::Items(space.start().to_vec())))
            }
            Self::Pattern(_) | Self::Space(_) => None,
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Puzzle(puzzle) => puzzle.fmt(f),
            Self::Pattern(pattern) => pattern.fmt(f),
            Self::Permutations(space) => space.fmt(f),
            Self::Space(space) => f.write_str(&space.name),
        }
    }
}

impl Method {
    /// Chooses the method for a new run. `max_depth` is the depth limit of its first call.
    pub fn choose(
        subject: &Subject,
        choice: EngineChoice,
        layout_options: LayoutOptions,
        max_depth: Option<Depth>,
    ) -> Result<Self> {
        if let Subject::Pattern(pattern) = subject {
            if choice == EngineChoice::General {
                return Err(Error::Unsupported(format!(
                    "{subject}: patterns run on the block engine; choose that"
                )));
            }
            return Ok(Self::Pattern(PatternLayout::choose(pattern)));
        }
        if choice == EngineChoice::General {
            return Ok(Self::general(subject, layout_options));
        }
        let Some((rules, _)) = subject.block_rules() else {
            if choice == EngineChoice::Block {
                let limits = match subject {
                    Subject::Permutations(_) => {
                        format!(
                            "{} places, and items that all differ",
                            Permutations::MAX_PLACES
                        )
                    }
                    _ => format!("{} cells, and tiles that do not turn", block::MAX_CELLS),
                };
                return Err(Error::Unsupported(format!(
                    "{subject}: the block engine takes up to {limits}; choose the general one"
                )));
            }
            return Ok(Self::general(subject, layout_options));
        };
        // A shallow search of a large puzzle leaves the block engine's bitmaps almost empty, and
        // the general engine is then faster.
        if choice == EngineChoice::Auto
            && let Some(puzzle) = subject.puzzle()
            && let Some(depth) = max_depth
            && general::is_sparse(puzzle, depth)
        {
            return Ok(Self::general(subject, layout_options));
        }
        if choice == EngineChoice::Auto
            && let Subject::Permutations(space) = subject
            && general::has_sparse_arrangements(space, max_depth)
        {
            return Ok(Self::General);
        }
        let layout = match subject {
            Subject::Permutations(space) => Layout::for_items(&rules, space, layout_options),
            _ => Layout::choose(&rules, subject.puzzle(), layout_options),
        };
        Ok(Self::Block(layout))
    }

    /// The general engine's method, with the puzzle's mirror if it has one and may use it.
    fn general(subject: &Subject, layout_options: LayoutOptions) -> Self {
        let mirror = subject.puzzle().and_then(general::Mirror::of);
        if layout_options.symmetry && mirror.is_some() {
            Self::Mirrored
        } else {
            Self::General
        }
    }

    pub fn kind(&self) -> EngineChoice {
        match self {
            Self::Block(_) | Self::Pattern(_) => EngineChoice::Block,
            Self::General | Self::Mirrored => EngineChoice::General,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Block(_) | Self::Pattern(_) => "block",
            Self::General | Self::Mirrored => "general",
        }
    }

    /// Whether only one of each pair of mirror images is stored.
    pub fn has_symmetry(&self) -> bool {
        match self {
            Self::Block(layout) => layout.has_mirror(),
            Self::Pattern(_) | Self::General => false,
            Self::Mirrored => true,
        }
    }

    /// Makes the engine. It returns `Ok(None)` if the method does not suit the subject, which can
    /// happen when both come from a file.
    pub fn engine(&self, subject: &Subject, kernel: Kernel) -> Result<Option<Box<dyn Engine>>> {
        let processor = Processor::new(kernel)?;
        match (self, subject) {
            (Self::General, Subject::Puzzle(puzzle)) => Ok(Some(general::for_puzzle(puzzle)?)),
            (Self::General, Subject::Space(space)) => Ok(Some(space.engine())),
            (Self::General, Subject::Permutations(space)) => {
                Ok(Some(general::for_permutations(space)?))
            }
            (Self::General, Subject::Pattern(_)) => Ok(None),
            (Self::Pattern(_), _) => match self.pattern_engine(subject, processor) {
                Some(engine) => Ok(Some(Box::new(engine))),
                None => Ok(None),
            },
            (Self::Mirrored, _) => Ok(subject.puzzle().and_then(general::for_mirrored_puzzle)),
            (Self::Block(_), _) => match self.block_engine(subject, processor) {
                Some(engine) => Ok(Some(Box::new(engine))),
                None => Ok(None),
            },
        }
    }

    /// Makes the block engine for a pattern, if that is the method and it suits the subject.
    pub fn pattern_engine(
        &self,
        subject: &Subject,
        processor: Processor,
    ) -> Option<BlockEngine<PatternHash>> {
        let (Self::Pattern(layout), Subject::Pattern(pattern)) = (self, subject) else {
            return None;
        };
        let hash = PatternHash::new(pattern, layout)?;
        Some(BlockEngine::with_addressing(hash, processor))
    }

    /// Makes the block engine, if that is the method and it suits the subject.
    pub fn block_engine(&self, subject: &Subject, processor: Processor) -> Option<BlockEngine> {
        let Self::Block(layout) = self else {
            return None;
        };
        let (rules, state_kind) = subject.block_rules()?;
        let hash = PerfectHash::new(&rules, layout)?;
        Some(BlockEngine::new(hash, state_kind, processor))
    }
}
