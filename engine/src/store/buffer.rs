//! Byte buffers that start on a page boundary, as direct I/O demands.
//!
//! Their memory is pooled and used again, because having the system map a fresh page costs more
//! than filling it.

use crate::address_space;
use memmap2::MmapMut;
use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MIN_CAPACITY: usize = 1 << 20;
/// A buffer of this length or more asks for huge pages.
const HUGE_PAGES_FROM: usize = 4 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;
/// No common system has larger ordinary pages than this.
const SMALL_PAGE_BYTES: usize = 64 << 10;

/// The memory of dropped buffers, kept for new ones. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Pool(Arc<Mutex<IdleMappings>>);

#[derive(Default)]
struct IdleMappings {
    /// The one that has waited longest comes first.
    mappings: VecDeque<Mapping>,
    /// The sum of their footprints.
    bytes: u64,
}

impl Pool {
    /// A buffer of `len` bytes. They are not zeroed, and may be left over from an earlier use.
    pub fn take(&self, len: usize) -> Buffer {
        let mut buffer = Buffer {
            mapping: self.pop(),
            len: 0,
            pool: self.clone(),
        };
        buffer.resize(len);
        buffer
    }

    /// An empty buffer that can grow to about `expected` bytes without being moved.
    pub fn take_empty(&self, expected: usize) -> Buffer {
        let mut buffer = self.take(0);
        if expected > buffer.capacity() {
            buffer.mapping = Some(Mapping::with_room_for(expected));
        }
        buffer
    }

    /// Gives idle memory back to the system until at most `bytes` are left.
    pub fn shrink_to(&self, bytes: u64) {
        let mut unwanted = Vec::new();
        let mut idle = self.idle();
        while idle.bytes > bytes
            && let Some(oldest) = idle.mappings.pop_front()
        {
            idle.bytes -= oldest.footprint();
            unwanted.push(oldest);
        }
        // Unmapping is slow, so the other threads need not wait for it.
        drop(idle);
    }

    fn pop(&self) -> Option<Mapping> {
        let mut idle = self.idle();
        let mapping = idle.mappings.pop_back()?;
        idle.bytes -= mapping.footprint();
        Some(mapping)
    }

    fn push(&self, mapping: Mapping) {
        let mut idle = self.idle();
        idle.bytes += mapping.footprint();
        idle.mappings.push_back(mapping);
    }

    fn idle(&self) -> MutexGuard<'_, IdleMappings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Anonymous memory, whose pages cost nothing until they are touched.
struct Mapping {
    memory: MmapMut,
    page_bytes: usize,
    /// No byte from this offset on has been touched.
    touched: usize,
}

impl Mapping {
    /// Maps memory for `len` bytes, with room to grow. That room counts only against a limit on
    /// address space.
    fn with_room_for(len: usize) -> Self {
        let with_room = match address_space::limit() {
            Some(_) => len + len / 4,
            None => (2 * len).next_power_of_two(),
        };
        let capacity = with_room.max(MIN_CAPACITY);
        let Ok(memory) = MmapMut::map_anon(capacity) else {
            address_space::allocation_failed(capacity);
        };
        let has_huge_pages = len >= HUGE_PAGES_FROM && ask_for_huge_pages(&memory);
        Self {
            memory,
            page_bytes: if has_huge_pages {
                HUGE_PAGE_BYTES
            } else {
                SMALL_PAGE_BYTES
            },
            touched: 0,
        }
    }

    /// The bytes that count against the memory of the process.
    fn footprint(&self) -> u64 {
        match address_space::limit() {
            Some(_) => self.memory.len() as u64,
            None => self.touched.next_multiple_of(self.page_bytes) as u64,
        }
    }
}

/// This is only a hint. Small pages work too, a little more slowly.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(memory: &MmapMut) -> bool {
    memory.advise(memmap2::Advice::HugePage).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &MmapMut) -> bool {
    false
}

/// Gives the pages from `start` on back to the system, and says whether that was possible.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "memmap2 has no safe way to drop pages")]
fn drop_pages(memory: &mut MmapMut, start: usize) -> bool {
    let len = memory.len() - start;
    // SAFETY: The call sets those bytes to zero. Nothing else can be looking at them, since the
    // memory is borrowed mutably.
    unsafe { memory.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, len) }.is_ok()
}

#[cfg(not(target_os = "linux"))]
fn drop_pages(_: &mut MmapMut, _: usize) -> bool {
    false
}

/// A growable array of bytes, whose memory goes back to its pool when it is dropped.
#[derive(Default)]
pub(crate) struct Buffer {
    mapping: Option<Mapping>,
    len: usize,
    pool: Pool,
}

impl Buffer {
    /// Changes the length. The old bytes stay, and new ones may be left over from an earlier use.
    pub fn resize(&mut self, len: usize) {
        if len > self.capacity() {
            if self.len == 0 {
                // There is nothing to copy, so the old memory need not exist beside the new.
                self.mapping = None;
            }
            let mut larger = Mapping::with_room_for(len);
            larger.memory[..self.len].copy_from_slice(self);
            self.mapping = Some(larger);
        }
        if let Some(mapping) = &mut self.mapping {
            mapping.touched = mapping.touched.max(len);
        }
        self.len = len;
    }

    fn capacity(&self) -> usize {
        self.mapping.as_ref().map_or(0, |it| it.memory.len())
    }

    pub fn extend_from_slice(&mut self, bytes: &[u8]) {
        let start = self.len;
        self.resize(start + bytes.len());
        self[start..].copy_from_slice(bytes);
    }

    /// The bytes of memory that the buffer takes, with any pages that an earlier use has touched.
    pub fn footprint(&self) -> u64 {
        self.mapping.as_ref().map_or(0, Mapping::footprint)
    }

    /// The footprint that the buffer would have without the pages of earlier uses.
    pub fn needed_bytes(&self) -> usize {
        let page_bytes = self.mapping.as_ref().map_or(1, |it| it.page_bytes);
        self.len.next_multiple_of(page_bytes)
    }

    /// Gives the pages beyond the buffer's end back to the system, where it lets us.
    pub fn drop_spare_pages(&mut self) {
        let needed = self.needed_bytes();
        if let Some(mapping) = &mut self.mapping
            && mapping.touched > needed
            && drop_pages(&mut mapping.memory, needed)
        {
            mapping.touched = needed;
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.mapping {
            Some(mapping) => &mapping.memory[..self.len],
            None => &[],
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.mapping {
            Some(mapping) => &mut mapping.memory[..self.len],
            None => &mut [],
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(mapping) = self.mapping.take() {
            self.pool.push(mapping);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn a_buffer_keeps_its_bytes_when_it_drops_the_pages_of_an_earlier_use() {
        let pool = Pool::default();
        pool.take(3 << 20).fill(1);
        let mut buffer = pool.take(100_001);
        buffer.fill(2);
        assert_eq!(buffer.footprint(), 3 << 20);

        buffer.drop_spare_pages();
        assert_eq!(buffer.footprint(), 128 << 10);
        assert!(buffer.iter().all(|&byte| byte == 2));
        buffer.resize(3 << 20);
        assert!(buffer[128 << 10..].iter().all(|&byte| byte == 0));
    }

    #[test]
    fn a_pool_drops_the_memory_that_has_waited_longest() {
        let pool = Pool::default();
        drop([pool.take(2 << 20), pool.take(1 << 20)]);
        pool.shrink_to(2 << 20);
        let [kept, fresh] = [pool.take(0), pool.take(0)];
        assert_eq!([kept.footprint(), fresh.footprint()], [1 << 20, 0]);
    }
}
