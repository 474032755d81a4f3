//! The IDs and alleles of simulated variants.

use shared::study::Variant;

/// The variant at a place in the files, counting from 0. Its calls count the allele `A`.
pub fn simulated_variant(place: usize, chromosome: usize, position: usize) -> Variant {
    Variant {
        id: format!("snp{}", place + 1).into(),
        chromosome: chromosome.to_string().into(),
        position: position as i64,
        alleles: ["A".into(), "G".into()],
        levels: None,
    }
}
