//! Lets valgrind see a read past the end of a stream, for `scripts/check-memory`.
//!
//! By itself valgrind notices only reads outside an allocation. The four streams of a decoded
//! segment share one allocation, which is also larger than they need, so a kernel could run far
//! past a stream unnoticed. When the tests run under valgrind on x86-64, the streams are therefore
//! set apart, and valgrind is told that the bytes between and after them must not be read.
//!
//! Outside the tests, the functions here compile to nothing.

use super::streams::SLACK;
use std::ops::Range;

/// The kernels load up to 16 bytes at a time, so they may read this far past a stream by design. The
/// AVX-512 kernel reads farther, but valgrind cannot run it.
const PERMITTED_OVERREAD: usize = 16;

// The numbers of valgrind's client requests, from its headers `valgrind.h` and `memcheck.h`.
const RUNNING_ON_VALGRIND: usize = 0x1001;
const MAKE_MEM_NOACCESS: usize = 0x4d43_0000;
const MAKE_MEM_DEFINED: usize = 0x4d43_0002;

/// The number of unused bytes to leave between two streams.
#[inline(always)]
pub(super) fn gap_between_streams() -> usize {
    let under_valgrind = client_request(RUNNING_ON_VALGRIND, &[]) != 0;
    if under_valgrind { SLACK } else { 0 }
}

/// Makes valgrind report any access to `data` that is not in or just after one of the `streams`.
#[inline(always)]
pub(super) fn allow_only(data: &[u8], streams: &[Range<usize>]) {
    if !cfg!(test) {
        return;
    }
    client_request(MAKE_MEM_NOACCESS, data);
    for stream in streams {
        let readable = &data[stream.start..stream.end + PERMITTED_OVERREAD];
        client_request(MAKE_MEM_DEFINED, readable);
    }
}

/// Sends valgrind a request about `memory`, and returns its answer, or 0 if it is not running.
#[cfg(all(test, target_arch = "x86_64"))]
fn client_request(request: usize, memory: &[u8]) -> usize {
    let arguments = [request, memory.as_ptr() as usize, memory.len(), 0, 0, 0];
    let mut answer = 0;
    // SAFETY: The rotations add up to two full turns and the exchange is of a register with itself,
    // so a processor changes only its flags. Valgrind recognises the sequence, reads the six
    // arguments that `rax` points to, and puts its answer in `rdx`.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3",
            "rol rdi, 13",
            "rol rdi, 61",
            "rol rdi, 51",
            "xchg rbx, rbx",
            in("rax") arguments.as_ptr(),
            inout("rdx") answer,
            options(nostack),
        );
    }
    answer
}

#[cfg(not(all(test, target_arch = "x86_64")))]
#[inline(always)]
fn client_request(_request: usize, _memory: &[u8]) -> usize {
    0
}

#[cfg(test)]
mod tests {
    use super::PERMITTED_OVERREAD;
    use crate::block::codec::Codec;
    use crate::block::kernel::{Block, Kernel, Processor, SegmentBuilder, SparseSegment};
    use crate::store::Buffer;

    /// `scripts/check-memory` requires valgrind to report these reads, which shows
    /// that it would report those of a kernel too.
    #[test]
    #[ignore = "it reads past its streams on purpose, for scripts/check-memory"]
    fn planted_stray_reads() {
        let cpu = Processor::new(Kernel::Portable).unwrap();
        let mut block = Block::EMPTY;
        block.0[0] = 1;
        let mut builder = SegmentBuilder::new(1);
        builder.push(cpu, 0, &block);
        let mut codec = Codec::new(cpu);
        let mut entry = Buffer::default();
        codec.encode(&builder, &mut entry);
        let mut segment = SparseSegment::default();
        codec.decode(&entry, 1, &mut segment).unwrap();

        // With one state, each of these streams is a single byte with its lowest bit set.
        let reader = segment.reader(0).unwrap();
        for stream in [reader.word_masks, reader.byte_masks, reader.bytes] {
            // SAFETY: The segment's data extends at least `SLACK` bytes past each stream.
            unsafe {
                assert_eq!(*stream, 1);
                std::hint::black_box(stream.add(1 + PERMITTED_OVERREAD).read_volatile());
            }
        }
    }
}
