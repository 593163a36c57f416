//! What differs between the payload of a table and that of a pattern database, for the merge.
//!
//! The merge makes a payload *segment* by segment, and knows each segment by a key. In a table
//! those are the search's own segments, and the payload lists their keys before them. In a database
//! each is the rows of a whole segment group, and the keys follow from the pattern.

use super::database::{DatabasePlan, Rows, coding_of};
use super::partial::parse_keys;
use super::planes::marked_boards;
use super::{Coding, KEY_BYTES, segment_bytes};
use crate::block::{BlockEngine, PatternHash, Processor};
use crate::guard::Checked;
use crate::run::{Method, Subject};
use crate::store::Key;
use crate::sweep::Engine;

/// The memory that a worker of the merge may need, as a multiple of the bytes that its task makes.
/// It holds the task's entries from the packs, which are up to three times that size, two tasks'
/// worth of table, and the planes being merged, which take a little more than one segment.
pub(super) const MEMORY_PER_TASK_BYTE: usize = 8;

/// The form of a payload, with the engine that decodes the layers for it.
#[allow(clippy::large_enum_variant, reason = "a merge has only one")]
pub(super) enum Payload {
    Table(BlockEngine),
    Database {
        engine: BlockEngine<PatternHash>,
        plan: Checked<DatabasePlan>,
    },
}

/// How the file of `subject` gives its distances.
pub(super) fn coding_for(subject: &Subject) -> Coding {
    match subject {
        Subject::Pattern(pattern) => coding_of(pattern),
        _ => Coding::ModThree,
    }
}

/// The least memory for one thread, in the search and in the merge, whose smallest task is one
/// segment. It is `None` if `method` does not lead to a file of `subject`.
pub(super) fn memory_per_thread(
    subject: &Subject,
    method: &Method,
    processor: Processor,
) -> Option<u64> {
    let Subject::Pattern(pattern) = subject else {
        let engine = method.block_engine(subject, processor)?;
        let merge_bytes = (MEMORY_PER_TASK_BYTE * segment_bytes(&engine)) as u64;
        return Some(merge_bytes.max(engine.memory_need().least));
    };
    let engine = method.pattern_engine(subject, processor)?;
    let task_bytes = MEMORY_PER_TASK_BYTE * DatabasePlan::most_group_bytes(pattern, &engine);
    // The threads share the numbers of the rows, but there may be only one thread.
    let merge_bytes = task_bytes as u64 + shared_bytes(subject);
    Some(merge_bytes.max(engine.memory_need().least))
}

/// The memory that the [`Payload`] of `subject` holds for all threads of the merge.
pub(super) fn shared_bytes(subject: &Subject) -> u64 {
    match subject {
        Subject::Pattern(pattern) => Rows::bytes(pattern),
        _ => 0,
    }
}

impl Payload {
    /// The result is `None` if `method` does not lead to a file of `subject`.
    pub fn new(subject: &Subject, method: &Method, processor: Processor) -> Option<Self> {
        let Subject::Pattern(pattern) = subject else {
            return Some(Self::Table(method.block_engine(subject, processor)?));
        };
        let engine = method.pattern_engine(subject, processor)?;
        let plan = Checked::new(DatabasePlan::new(pattern, &engine));
        Some(Self::Database { engine, plan })
    }

    /// Whether what this holds in memory has kept its fingerprint.
    pub fn is_intact(&self) -> bool {
        match self {
            Self::Table(_) => true,
            Self::Database { plan, .. } => plan.is_intact(),
        }
    }

    /// The size of the payload, if it lists so many keys.
    pub fn bytes(&self, listed_keys: usize) -> u64 {
        match self {
            Self::Table(engine) => (listed_keys * (KEY_BYTES + segment_bytes(engine))) as u64,
            Self::Database { plan, .. } => plan.payload_bytes(),
        }
    }

    /// The number of keys that a payload of this size lists.
    pub fn listed_keys_in(&self, payload_bytes: u64) -> usize {
        match self {
            Self::Table(engine) => payload_bytes as usize / (KEY_BYTES + segment_bytes(engine)),
            Self::Database { .. } => 0,
        }
    }

    /// Of the `keys` of all segments, those that the payload lists.
    pub fn listed<'k>(&self, keys: &'k [Key]) -> &'k [Key] {
        match self {
            Self::Table(_) => keys,
            Self::Database { .. } => &[],
        }
    }

    /// The keys of all segments, given the bytes of those that the payload lists.
    pub fn keys(&self, listed: &[u8]) -> Vec<Key> {
        match self {
            Self::Table(_) => parse_keys(listed),
            Self::Database { plan, .. } => plan.keys().collect(),
        }
    }

    /// The lowest key of the search that goes into the segment `key`. The highest is `key` itself.
    pub fn first_key(&self, key: Key) -> Key {
        match self {
            Self::Table(_) => key,
            Self::Database { plan, .. } => plan.first_key(key),
        }
    }

    pub fn segment_bytes(&self, key: Key) -> usize {
        match self {
            Self::Table(engine) => segment_bytes(engine),
            Self::Database { plan, .. } => plan.group_bytes(key),
        }
    }

    /// The number of segments in the first `bytes` of a payload whose segments have these `keys`.
    pub fn segments_within(&self, keys: &[Key], bytes: u64) -> usize {
        match self {
            Self::Table(engine) => {
                (bytes as usize).saturating_sub(keys.len() * KEY_BYTES) / segment_bytes(engine)
            }
            Self::Database { plan, .. } => plan.groups_within(bytes),
        }
    }

    /// The number of states that the bytes of a segment mark, which are those whose code is not 0.
    pub fn marks(&self, segment: &[u8]) -> u64 {
        match self {
            Self::Table(_) => marked_boards(segment),
            Self::Database { .. } => {
                let (words, rest) = segment.as_chunks();
                let in_words = words.iter().map(|&it| u64::from_le_bytes(it).count_ones());
                let in_rest = rest.iter().map(|byte| byte.count_ones());
                in_words.chain(in_rest).map(u64::from).sum()
            }
        }
    }

    /// The states that a mark under `key` stands for: two if the segment's mirror image is not
    /// stored, and none if the key is not a segment's.
    pub fn states_per_mark(&self, key: Key) -> u64 {
        let Self::Table(engine) = self else {
            // The search of a pattern uses no mirror.
            return 1;
        };
        let perfect_hash = engine.perfect_hash();
        match perfect_hash.segment(key) {
            Some(segment) if perfect_hash.image(segment).is_some() => 2,
            Some(_) => 1,
            None => 0,
        }
    }
}
