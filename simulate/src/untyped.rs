//! A causal variant that is not among the genotypes, and that one or two typed variants tag.

use rand::{Rng, RngExt};
use stats::bits;

/// The allele frequency of a tag. The untyped allele then has about half of that, or its square.
pub(crate) const TAG_FREQUENCY: f64 = 0.35;
/// The distance between two tags, in bases.
pub(crate) const TAG_DISTANCE: i64 = 20_000;

#[derive(Clone, Copy, Debug)]
pub struct Untyped {
    /// Its additive effect on every trait, per allele.
    pub effect: f64,
    /// With two tags, its allele is on the haplotypes that have both of theirs. With one, it is on a random half of
    /// those that have the tag's.
    pub tags: usize,
}

impl Untyped {
    /// Adds its effect to each person's linear predictor. `tags` has each tag's alleles on the two haplotypes.
    pub(crate) fn add_risk(self, random: &mut impl Rng, tags: &[[Vec<u64>; 2]], risks: &mut [f64]) {
        for (sample, risk) in risks.iter_mut().enumerate() {
            for haplotype in 0..2 {
                let has_tags = tags.iter().all(|alleles| bits::contains(&alleles[haplotype], sample));
                if has_tags && (self.tags > 1 || random.random()) {
                    *risk += self.effect;
                }
            }
        }
    }
}
