//! Keeps the process within its limits on address space, `RLIMIT_AS` and `RLIMIT_DATA`.
//!
//! Shells set these limits with `ulimit -v` and `ulimit -d`, and so do some batch systems. They
//! count memory that has only been reserved, such as the stack of a thread or the spare capacity of
//! a buffer. Past the limit an allocation fails, and Rust then aborts the process. So all work is
//! sized to the room that is left, even if it was allowed more memory than that.
//!
//! That needs no call from a program. One that wants to end in its own way, if an allocation fails
//! all the same, can use [`prepare`] and [`is_exhausted`].

use crate::error::{Advice, Error};
use crate::machine;
use memmap2::MmapMut;
use rustix::process::{Resource, getrlimit};
use std::alloc::{Layout, handle_alloc_error};
use std::sync::{LazyLock, Once, OnceLock};

/// The stack that Rust gives to a new thread, with its guard pages.
const STACK_BYTES: u64 = (2 << 20) + (64 << 10);
/// A worker may come with a thread that reads or writes for it, and so takes two stacks.
const WORKER_BYTES: u64 = 2 * STACK_BYTES;
/// The stacks of the workers may take one part in this many of the limit.
const WORKER_STACKS_DIVISOR: u64 = 8;
/// The stacks of rayon's global pool, which does little, may take one part in this many.
const GLOBAL_POOL_DIVISOR: u64 = 32;
/// What the process is taken to use already, where the system does not say.
const ASSUMED_IN_USE: u64 = 32 << 20;
/// With less room than this, no thread can start and no compressor can be set up.
const EXHAUSTED_BYTES: usize = 8 << 20;

/// One of the process's limits.
struct Limit {
    bytes: u64,
    /// The field of `/proc/self/status` that says how much of it is in use.
    usage_field: &'static str,
}

/// The limits that are set. They are read once.
static LIMITS: LazyLock<Vec<Limit>> = LazyLock::new(|| {
    let mut limits = Vec::new();
    for (resource, usage_field) in [(Resource::As, "VmSize"), (Resource::Data, "VmData")] {
        if let Some(bytes) = getrlimit(resource).current {
            limits.push(Limit { bytes, usage_field });
        }
    }
    limits
});

static ON_FAILURE: OnceLock<fn(usize) -> !> = OnceLock::new();

/// Readies the process for its limits. A program calls this first of all, before it starts threads.
///
/// The engine maps its large buffers without the global allocator. If that fails, it calls
/// `on_failure` with the size in bytes, where it would otherwise abort. Under a limit that is tight
/// for the machine's cores, this function also starts rayon's global pool with fewer threads.
pub fn prepare(on_failure: fn(usize) -> !) {
    ON_FAILURE.get_or_init(|| on_failure);
    let Some(limit) = limit() else {
        return;
    };
    limit_arenas(limit);
    let threads = (limit / GLOBAL_POOL_DIVISOR / STACK_BYTES).max(1) as usize;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    if threads < cores {
        // If this fails, the pool is already there or cannot be had, and nothing can be done.
        let _ = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build_global();
    }
}

/// Whether the process has a limit and has all but reached it. The standard library and zstd panic
/// when they cannot get memory for themselves, and this tells such a panic from any other.
pub fn is_exhausted() -> bool {
    limit().is_some() && MmapMut::map_anon(EXHAUSTED_BYTES).is_err()
}

/// The lower of the limits in bytes, if there is any.
pub(crate) fn limit() -> Option<u64> {
    LIMITS.iter().map(|limit| limit.bytes).min()
}

/// As many of the `wanted` worker threads as there is room for, and at least one.
pub(crate) fn threads_that_fit(wanted: usize) -> usize {
    let Some(limit) = limit() else {
        return wanted;
    };
    let most = (limit / WORKER_STACKS_DIVISOR / WORKER_BYTES).max(1);
    (wanted as u64).min(most) as usize
}

/// The bytes that can still be reserved once `workers` more worker threads have started. It is
/// `u64::MAX` if there is no limit.
pub(crate) fn room(workers: usize) -> u64 {
    let mut room = u64::MAX;
    for limit in LIMITS.iter() {
        let arena_bytes = limit_arenas(limit.bytes);
        let in_use = machine::proc_size("/proc/self/status", limit.usage_field);
        let taken = in_use.unwrap_or(ASSUMED_IN_USE) + arena_bytes + workers as u64 * WORKER_BYTES;
        room = room.min(limit.bytes.saturating_sub(taken));
    }
    room
}

/// Says by how much the limit must rise for work that lacks `missing_bytes` of [`room`].
pub(crate) fn shortage(missing_bytes: u64) -> String {
    let limit = limit().unwrap_or(0);
    // A higher limit lets more threads start, whose stacks take some of the gain.
    let wanted = limit.saturating_add(missing_bytes + missing_bytes / 4 + WORKER_BYTES);
    format!(
        "the process is limited to {}MiB of address space, and this needs {}MiB; {}",
        limit >> 20,
        wanted.div_ceil(1 << 20),
        Advice::RaiseAddressLimit
    )
}

/// The most memory that a search with `workers` threads can be given. It is an error if that is
/// less than `least`.
pub(crate) fn memory_for_search(workers: usize, least: u64) -> Result<u64, Error> {
    // A search counts the bytes that it fills. Its lists and buffers grow ahead of their content,
    // and so may reserve twice as much.
    let memory = room(workers) / 2;
    if memory < least {
        return Err(Error::Unsupported(shortage(2 * (least - memory))));
    }
    Ok(memory)
}

/// Ends the process, because `bytes` of memory could not be mapped.
pub(crate) fn allocation_failed(bytes: usize) -> ! {
    if let Some(on_failure) = ON_FAILURE.get() {
        on_failure(bytes);
    }
    let layout = Layout::array::<u8>(bytes.min(isize::MAX as usize));
    handle_alloc_error(layout.expect("an array of bytes may have any size up to isize::MAX"))
}

/// Keeps the allocator's *arenas* to a small share of `limit`, and returns the most that they can
/// reserve. Only the first call has an effect.
///
/// The GNU C library gives each thread an arena of its own to allocate from, up to eight for each
/// core, and reserves 64 MiB for each. Six threads would use up a limit of 400 MiB by that alone.
fn limit_arenas(limit: u64) -> u64 {
    const ARENA_BYTES: u64 = 64 << 20;
    const ARENAS_DIVISOR: u64 = 16;
    const ARENAS_PER_CORE: u64 = 8;
    static ONCE: Once = Once::new();

    let usual = ARENAS_PER_CORE * machine::threads() as u64;
    let extra_arenas = (limit / ARENAS_DIVISOR / ARENA_BYTES).min(usual);
    // The main thread's arena reserves nothing ahead.
    ONCE.call_once(|| set_max_arenas(1 + extra_arenas as i32));
    extra_arenas * ARENA_BYTES
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn set_max_arenas(arenas: i32) {
    // SAFETY: The call takes two integers, and sets a number while it holds the allocator's lock.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn set_max_arenas(_: i32) {}
