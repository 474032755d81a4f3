//! A batch of variants, with their calls rearranged into the bit planes that a scan reads.

use rayon::prelude::*;
use shared::chunk::Calls;
use stats::bits;

use crate::genotypes::Record;

/// This many variants are rearranged together, as one task for a thread.
const GROUP: usize = 64;

pub struct Batch {
    pub first_row: usize,
    pub records: Vec<Record>,
    /// The bit planes of the records that have calls, with up to [`GROUP`] variants in each vector.
    groups: Vec<Vec<u64>>,
    variant_words: usize,
}

/// For each bit of a variant's two planes, the bit of its record that it comes from. The first plane has the low bits
/// of the samples' codes, and the second has the high bits. Each is padded to whole words, with bits that no record
/// has, which read as missing.
pub fn source_bits(samples: &[u32]) -> Vec<u32> {
    let plane_bits = 64 * bits::words(samples.len());
    let mut source_bits = vec![u32::MAX; 2 * plane_bits];
    for (index, sample) in samples.iter().enumerate() {
        source_bits[index] = 2 * sample;
        source_bits[plane_bits + index] = 2 * sample + 1;
    }
    source_bits
}

impl Batch {
    pub fn new(first_row: usize, records: Vec<Record>, source_bits: &[u32]) -> Self {
        let packed: Vec<&[u64]> = records.iter().filter_map(Record::calls).collect();
        let groups = packed.par_chunks(GROUP).map(|group| bits::gather(group, source_bits)).collect();
        Self { first_row, records, groups, variant_words: source_bits.len() / 64 }
    }

    /// The calls of the records that have any.
    pub fn calls(&self) -> Vec<Calls<'_>> {
        self.groups.iter().flat_map(|group| group.chunks_exact(self.variant_words)).map(Calls::new).collect()
    }

    /// Each record's calls, if it has any.
    pub fn calls_by_record(&self) -> Vec<Option<Calls<'_>>> {
        let mut calls = self.calls().into_iter();
        self.records.iter().map(|record| if record.calls().is_some() { calls.next() } else { None }).collect()
    }
}
