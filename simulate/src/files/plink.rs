//! Writes PLINK 1's `.bed`, `.bim` and `.fam`.

use std::{
    io::{self, Write},
    sync::Arc,
};

use shared::{
    chunk::Chunk,
    study::{SampleId, Variant},
};
use stats::bits::spread;

use crate::people::People;

/// PLINK's two magic bytes, and the byte that marks a variant-major file.
const BED_HEADER: [u8; 3] = [0x6c, 0x1b, 0x01];

pub fn write_bed(batches: impl Iterator<Item = Arc<Chunk>>, to: &mut dyn Write) -> io::Result<()> {
    to.write_all(&BED_HEADER)?;
    let mut row = Vec::new();
    for batch in batches {
        let row_bytes = batch.samples().div_ceil(4);
        let padding_calls = 4 * row_bytes - batch.samples();
        for calls in batch.variants() {
            let [low_plane, high_plane] = calls.planes();
            row.clear();
            for (&low, &high) in low_plane.iter().zip(high_plane) {
                row.extend_from_slice(bed_bytes(low, high).as_flattened());
            }
            // PLINK expects zeros after the last sample.
            row[row_bytes - 1] &= u8::MAX >> (2 * padding_calls);
            to.write_all(&row[..row_bytes])?;
        }
    }
    to.flush()
}

/// Recodes 64 calls from their two bit planes. A `.bed` has 11 for no copies of the counted allele, 10 for one copy,
/// 00 for two copies, and 01 for a missing call.
#[inline]
fn bed_bytes(low: u64, high: u64) -> [[u8; 8]; 2] {
    let bed_low = !(low ^ high);
    let bed_high = !high;
    let interleave = |shift: u32| spread((bed_low >> shift) as u32) | spread((bed_high >> shift) as u32) << 1;
    [interleave(0).to_le_bytes(), interleave(32).to_le_bytes()]
}

pub fn write_bim(variants: impl Iterator<Item = Variant>, to: &mut dyn Write) -> io::Result<()> {
    for Variant { id, chromosome, position, alleles: [counted, other], .. } in variants {
        writeln!(to, "{chromosome}\t{id}\t0\t{position}\t{counted}\t{other}")?;
    }
    to.flush()
}

/// The phenotype column holds the case status. It is missing if no case-control trait was simulated.
pub fn write_fam(people: &People, to: &mut dyn Write) -> io::Result<()> {
    for (sample, SampleId { family, individual }) in people.ids().enumerate() {
        let status = match people.cases.get(sample) {
            Some(false) => 1,
            Some(true) => 2,
            None => -9,
        };
        writeln!(to, "{family} {individual} 0 0 0 {status}")?;
    }
    to.flush()
}
