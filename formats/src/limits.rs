//! The limits on size. Each is above what the largest biobanks need.

pub const MAX_SAMPLES: usize = 2_000_000;
pub const MAX_VARIANTS: usize = 100_000_000;
/// A numeric covariate is one term, and a factor has one term for each level but the first.
pub const MAX_COVARIATE_TERMS: usize = 200;
/// The longest line of a text genotype file, and the longest record of a binary one.
pub const MAX_LINE_BYTES: usize = 1 << 30;
/// The longest row of a table of traits. UK Biobank's 30,000 columns take a tenth of it.
pub const MAX_ROW_BYTES: usize = 4 << 20;
/// The most text in a workbook's sheet, or in the strings that its sheets share. Those are held in memory.
pub const MAX_SHEET_BYTES: u64 = 128 << 20;
/// The largest table or list after decompression.
pub const MAX_TEXT_BYTES: u64 = 8 << 30;
/// The most genes in the file of `--genes`. A BED of all human transcripts has about a tenth as many lines.
pub const MAX_GENES: usize = 5_000_000;
