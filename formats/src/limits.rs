//! The limits on size. Each is above what the largest biobanks need.

pub const MAX_SAMPLES: usize = 2_000_000;
pub const MAX_VARIANTS: usize = 100_000_000;
/// A numeric covariate is one term, and a factor has one term for each level but the first.
pub const MAX_COVARIATE_TERMS: usize = 200;
/// The longest line of a text genotype file, and the longest record of a binary one.
pub const MAX_LINE_BYTES: usize = 1 << 30;
/// The largest table or list after decompression. Those files are read whole.
pub const MAX_TEXT_BYTES: u64 = 8 << 30;
