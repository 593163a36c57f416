//! Byte buffers that start on a page boundary, as direct I/O demands.
//!
//! Their memory is pooled and used again, because having the system map a fresh page costs more
//! than filling it.

use crate::address_space;
use memmap2::MmapMut;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

const MIN_CAPACITY: usize = 1 << 20;
/// A buffer of this length or more asks for huge pages.
const HUGE_PAGES_FROM: usize = 4 << 20;

/// The memory of dropped buffers, kept for new ones. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Pool(Arc<Mutex<Vec<MmapMut>>>);

impl Pool {
    /// A buffer of `len` bytes. They are not zeroed, and may be left over from an earlier use.
    pub fn take(&self, len: usize) -> Buffer {
        let mut buffer = Buffer {
            memory: self.pop(),
            len: 0,
            pool: self.clone(),
        };
        buffer.resize(len);
        buffer
    }

    fn pop(&self) -> Option<MmapMut> {
        self.0
            .lock()
            .expect("the pool's lock guards no code that panics")
            .pop()
    }
}

/// A growable array of bytes, whose memory goes back to its pool when it is dropped.
#[derive(Default)]
pub(crate) struct Buffer {
    memory: Option<MmapMut>,
    len: usize,
    pool: Pool,
}

impl Buffer {
    /// Changes the length. The old bytes stay, and new ones may be left over from an earlier use.
    pub fn resize(&mut self, len: usize) {
        let capacity = self.memory.as_ref().map_or(0, |memory| memory.len());
        if len > capacity {
            if self.len == 0 {
                // There is nothing to copy, so the old memory need not exist beside the new.
                self.memory = None;
            }
            let mut larger = map_memory_for(len);
            larger[..self.len].copy_from_slice(self);
            self.memory = Some(larger);
        }
        self.len = len;
    }

    pub fn extend_from_slice(&mut self, bytes: &[u8]) {
        let start = self.len;
        self.resize(start + bytes.len());
        self[start..].copy_from_slice(bytes);
    }
}

/// Maps memory for `len` bytes, with room to grow. Pages that are never touched cost nothing,
/// except against a limit on address space.
fn map_memory_for(len: usize) -> MmapMut {
    let with_room = match address_space::limit() {
        Some(_) => len + len / 4,
        None => (2 * len).next_power_of_two(),
    };
    let capacity = with_room.max(MIN_CAPACITY);
    let Ok(memory) = MmapMut::map_anon(capacity) else {
        address_space::allocation_failed(capacity);
    };
    #[cfg(target_os = "linux")]
    if len >= HUGE_PAGES_FROM {
        // This is only a hint. Small pages work too, a little more slowly.
        let _ = memory.advise(memmap2::Advice::HugePage);
    }
    memory
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.memory {
            Some(memory) => &memory[..self.len],
            None => &[],
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.memory {
            Some(memory) => &mut memory[..self.len],
            None => &mut [],
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Ok(mut unused) = self.pool.0.lock()
            && let Some(memory) = self.memory.take()
        {
            unused.push(memory);
        }
    }
}
