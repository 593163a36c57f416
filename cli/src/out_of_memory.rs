//! Ends the program with a message and an exit code when memory cannot be had, where Rust would
//! abort it.
//!
//! Nothing can be allocated at that moment, so nothing is committed or tidied up. What is on disk
//! is what a kill would leave, and a run or a table resumes from that.

use crate::exit::Exit;
use puzgraph_engine::address_space;
use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt;
use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const MAX_MESSAGE_BYTES: usize = 512;

#[global_allocator]
static ALLOCATOR: ExitOnFailure = ExitOnFailure;

static IS_RESUMABLE: AtomicBool = AtomicBool::new(false);
static IS_ENDING: AtomicBool = AtomicBool::new(false);

/// Extends the handling to the memory that does not come from the global allocator.
pub fn watch() {
    address_space::prepare(allocation_failed);
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if address_space::is_exhausted() {
            let cause = panic.payload().downcast_ref::<String>();
            end(format_args!("{}", cause.map_or("none is left", |it| it)));
        }
        report_panic(panic);
    }));
}

/// Declares that the command keeps its work on disk, so that a later one can carry on with it.
pub fn declare_resumable() {
    IS_RESUMABLE.store(true, Relaxed);
}

fn allocation_failed(bytes: usize) -> ! {
    end(format_args!("cannot allocate {bytes} bytes"))
}

fn end(cause: fmt::Arguments) -> ! {
    // If several threads fail at once, the first reports it and ends the process for all.
    if IS_ENDING.swap(true, Relaxed) {
        loop {
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
    }
    let (exit, sequel) = if IS_RESUMABLE.load(Relaxed) {
        (Exit::Stopped, ". The same command carries on from there")
    } else {
        (Exit::Io, "")
    };
    let mut message = Cursor::new([0; MAX_MESSAGE_BYTES]);
    let _ = writeln!(
        message,
        "error: out of memory: {cause}; raise `ulimit -v` and `ulimit -d`, or give a smaller \
         --memory or fewer --threads{sequel}"
    );
    // This bypasses the lock on standard error, which a thread that waits above may be holding.
    let length = message.position() as usize;
    let _ = rustix::io::write(std::io::stderr(), &message.get_ref()[..length]);
    signal_hook::low_level::exit(exit as i32)
}

/// The system's allocator, except that a failure ends the program.
struct ExitOnFailure;

#[inline]
fn checked(pointer: *mut u8, bytes: usize) -> *mut u8 {
    if pointer.is_null() {
        allocation_failed(bytes);
    }
    pointer
}

#[allow(unsafe_code)]
// SAFETY: Each method passes its arguments to `System` and returns its answer, and none unwinds.
unsafe impl GlobalAlloc for ExitOnFailure {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `System` makes the same demands as this method.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `System` makes the same demands as this method.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: The block came from `System`, which makes the same demands as this method.
        checked(unsafe { System.realloc(pointer, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: The block came from `System`, which makes the same demands as this method.
        unsafe { System.dealloc(pointer, layout) }
    }
}
