//! The buffers and tables that a worker reuses from one segment to the next.

use super::codec::Codec;
use super::kernel::{Merger, Processor, SegmentBuilder, SparseSegment};
use std::sync::{Mutex, MutexGuard};
use std::thread::{self, ThreadId};

/// The scratch space of one worker.
pub(super) struct Scratch {
    pub codec: Codec,
    pub builder: SegmentBuilder,
    pub merger: Merger,
    /// Buffers to decode segments into. The last is the likeliest to be in the processor's cache.
    pub free_buffers: Vec<SparseSegment>,
}

impl Scratch {
    /// Makes scratch space for segments of `blocks` blocks.
    pub fn new(cpu: Processor, blocks: usize) -> Self {
        Self {
            codec: Codec::new(cpu),
            builder: SegmentBuilder::new(blocks),
            merger: Merger::default(),
            free_buffers: Vec::new(),
        }
    }

    /// Takes a buffer for a segment of `len` decoded bytes. It is the last one that need not grow,
    /// if there is such a one, since fresh pages are slow to get.
    pub fn take_buffer(&mut self, len: usize) -> SparseSegment {
        let mut buffers = self.free_buffers.iter();
        match buffers.rposition(|buffer| buffer.has_room_for(len)) {
            Some(position) => self.free_buffers.remove(position),
            None => self.free_buffers.pop().unwrap_or_default(),
        }
    }

    /// Drops the free buffers that have waited longest, until the rest fit into `max_bytes`.
    pub fn trim_free_buffers(&mut self, max_bytes: usize) {
        let mut bytes: usize = self.free_buffers.iter().map(SparseSegment::memory).sum();
        self.free_buffers.retain(|buffer| {
            let is_kept = bytes <= max_bytes;
            bytes -= buffer.memory();
            is_kept
        });
    }
}

/// Lends out scratch spaces. It grows to one for each thread that works at the same time.
pub(super) struct ScratchPool {
    cpu: Processor,
    blocks: usize,
    idle: Mutex<Vec<IdleScratch>>,
}

struct IdleScratch {
    last_user: ThreadId,
    scratch: Scratch,
}

impl ScratchPool {
    pub fn new(cpu: Processor, blocks: usize) -> Self {
        Self {
            cpu,
            blocks,
            idle: Mutex::default(),
        }
    }

    /// Takes a scratch space out of the pool, or makes one if the pool is empty.
    pub fn take(&self) -> Scratch {
        self.take_idle()
            .unwrap_or_else(|| Scratch::new(self.cpu, self.blocks))
    }

    pub fn give_back(&self, scratch: Scratch) {
        let last_user = thread::current().id();
        self.lock().push(IdleScratch { last_user, scratch });
    }

    /// Prefers the space that this thread used last, which may still be in its core's cache.
    fn take_idle(&self) -> Option<Scratch> {
        let this_thread = thread::current().id();
        let mut idle = self.lock();
        let taken = match idle.iter().position(|it| it.last_user == this_thread) {
            Some(own) => idle.swap_remove(own),
            None => idle.pop()?,
        };
        Some(taken.scratch)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<IdleScratch>> {
        self.idle
            .lock()
            .expect("the list's lock guards no code that panics")
    }
}
