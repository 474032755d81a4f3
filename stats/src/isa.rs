//! The instruction set that the vector code runs on, chosen at run time.

use fearless_simd::{Level, Simd};

/// An instruction set that this CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub struct Isa(Level);

impl Isa {
    /// The widest vectors that this CPU has.
    pub fn best() -> Self {
        Self(Level::new())
    }

    /// What every CPU of the build's architecture has: SSE2 on x86-64, NEON on 64-bit Arm, else scalar code.
    pub fn portable() -> Self {
        Self(Level::baseline())
    }

    /// The instruction sets that this CPU offers by name, widest first.
    pub fn available() -> Vec<Self> {
        let mut levels = Vec::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        {
            levels.extend(Level::new().as_avx512().map(Level::Avx512));
            levels.extend(Level::new().as_avx2().map(Level::Avx2));
        }
        levels.push(Level::baseline());
        levels.into_iter().map(Self).collect()
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => "avx512",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => "avx2",
            _ => "portable",
        }
    }

    /// The instruction set that vector code is being compiled for.
    #[inline(always)]
    pub fn of(simd: impl Simd) -> Self {
        Self(simd.level())
    }

    /// Only AVX-512 has 32 registers, mask registers, and one instruction for any function of three bits.
    #[inline(always)]
    pub fn is_avx512(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.0.as_avx512().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    pub fn level(self) -> Level {
        self.0
    }
}
