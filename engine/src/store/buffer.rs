//! Page-aligned buffers that are used again and again: fresh pages cost more to fault in than to fill.

use memmap2::MmapMut;
use std::alloc::{Layout, handle_alloc_error};
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

/// From this size on, a buffer is worth huge pages.
const HUGE: usize = 4 << 20;

/// Lends buffers, which come back when dropped.
#[derive(Clone, Default)]
pub(crate) struct Pool(Arc<Mutex<Vec<MmapMut>>>);

impl Pool {
    /// A buffer of `len` bytes, whose content is left over from earlier use.
    pub fn take(&self, len: usize) -> Buffer {
        let map = self
            .0
            .lock()
            .expect("the pool's lock guards no code that panics")
            .pop();
        let mut buffer = Buffer {
            map,
            len: 0,
            pool: self.clone(),
        };
        buffer.resize(len);
        buffer
    }
}

#[derive(Default)]
pub(crate) struct Buffer {
    map: Option<MmapMut>,
    len: usize,
    pool: Pool,
}

impl Buffer {
    /// Changes the length. The old bytes stay, and any new ones are left over from earlier use.
    pub fn resize(&mut self, len: usize) {
        if len > self.map.as_ref().map_or(0, |map| map.len()) {
            // Room that is never touched takes no memory.
            let room = (2 * len).next_power_of_two().max(1 << 20);
            let mut map = MmapMut::map_anon(room)
                .unwrap_or_else(|_| handle_alloc_error(Layout::for_value(&room)));
            #[cfg(target_os = "linux")]
            if len >= HUGE {
                // Only a hint: small pages work as well, a little more slowly.
                let _ = map.advise(memmap2::Advice::HugePage);
            }
            map[..self.len].copy_from_slice(self);
            self.map = Some(map);
        }
        self.len = len;
    }

    pub fn extend_from_slice(&mut self, bytes: &[u8]) {
        let start = self.len;
        self.resize(start + bytes.len());
        self[start..].copy_from_slice(bytes);
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.map.as_ref().map_or(&[], |map| &map[..self.len])
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.map
            .as_mut()
            .map_or(&mut [], |map| &mut map[..self.len])
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Ok(mut free) = self.pool.0.lock() {
            free.extend(self.map.take());
        }
    }
}
