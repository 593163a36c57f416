//! Choosing a kernel at run time, from the instructions that the processor has.

use super::Pass;
#[cfg(target_arch = "aarch64")]
use super::neon;
use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::{avx2, avx512};
use crate::error::{Error, Result};
use std::fmt;

/// Which instructions the block engine uses. All kernels write the same bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// The fastest that the processor has.
    #[default]
    Auto,
    /// AVX-512 with VBMI2 and BITALG: Ice Lake, Zen 4 and later.
    Avx512,
    /// AVX2: Haswell, Zen and later.
    Avx2,
    /// Plain integers, for any processor.
    Portable,
    /// NEON: any 64-bit Arm processor.
    Neon,
}

impl Kernel {
    /// The kernels that this processor can run, fastest first.
    pub fn available() -> Vec<Self> {
        let mut kernels = vec![Self::Avx512, Self::Avx2, Self::Neon, Self::Portable];
        kernels.retain(|kernel| kernel.is_available());
        kernels
    }

    fn is_available(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => avx512::is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => avx2::is_available(),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => neon::is_available(),
            other => other == Self::Portable,
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Portable => "portable",
            Self::Neon => "neon",
        })
    }
}

/// A kernel that this processor is known to have. Holding one proves that its instructions are safe
/// to run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Processor(Kernel);

impl Processor {
    /// Fails if the processor lacks the instructions of the `wanted` kernel.
    pub fn new(wanted: Kernel) -> Result<Self> {
        for kernel in Kernel::available() {
            if wanted == Kernel::Auto || wanted == kernel {
                return Ok(Self(kernel));
            }
        }
        Err(Error::Unsupported(format!(
            "this processor cannot run the {wanted} kernel; leave the choice of kernel on auto"
        )))
    }

    /// One value for each kernel that this processor can run.
    #[cfg(test)]
    pub fn all() -> Vec<Self> {
        Kernel::available().into_iter().map(Self).collect()
    }

    /// The kernel in use, which is never [`Kernel::Auto`].
    pub fn kernel(self) -> Kernel {
        self.0
    }

    /// Runs the copy of `pass` that was compiled for this kernel.
    pub(super) fn run<P: Pass>(self, pass: P) -> P::Output {
        // SAFETY: A `Processor` is made only from the kernels that `Kernel::available` lists, so
        // the processor has the instructions. The portable kernel needs no special ones.
        unsafe {
            match self.0 {
                #[cfg(target_arch = "x86_64")]
                Kernel::Avx512 => avx512::run(pass),
                #[cfg(target_arch = "x86_64")]
                Kernel::Avx2 => avx2::run(pass),
                #[cfg(target_arch = "aarch64")]
                Kernel::Neon => neon::run(pass),
                _ => pass.run::<Portable>(),
            }
        }
    }
}
