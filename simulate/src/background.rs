//! The variants of a simulated population: their positions, their allele frequencies, and their calls.

use rand::{Rng, RngExt};
use shared::study::Variant;
use stats::bits;

use crate::{draws::bernoulli_bits, variant::simulated_variant};

/// Each chromosome's variants are spread evenly over about this many bases.
const CHROMOSOME_LENGTH: usize = 240_000_000;

/// Variants come in blocks of linkage disequilibrium (LD). The variants of a block share an allele frequency, and
/// different blocks are independent.
#[derive(Clone, Debug)]
pub struct Background {
    /// The lowest and the highest allele frequency. Each block's frequency is uniform between them.
    pub frequencies: [f64; 2],
    /// The chance that a call is missing.
    pub missing: f64,
    /// The number of variants in a block.
    pub block: usize,
    /// The chance that a haplotype repeats its allele at the next variant of a block, in place of a fresh draw. It is
    /// the correlation between neighbours.
    pub linkage: f64,
    pub chromosomes: usize,
}

impl Default for Background {
    fn default() -> Self {
        Self { frequencies: [0.05, 0.5], missing: 0.0, block: 1, linkage: 0.0, chromosomes: 1 }
    }
}

/// A variant whose genotypes were drawn together with the traits. The rest of its block is in LD with it.
#[derive(Clone, Debug)]
pub struct CausalVariant {
    pub place: usize,
    /// Each sample's allele count.
    pub counts: Vec<u8>,
}

impl Background {
    /// The number of blocks. The last may be short.
    pub fn blocks(&self, variants: usize) -> usize {
        variants.div_ceil(self.block)
    }

    /// The variant at a place, in a cohort that has `variants` in all. Whole blocks are shared out evenly between the
    /// chromosomes.
    pub fn variant(&self, variants: usize, place: usize) -> Variant {
        let blocks = self.blocks(variants);
        let chromosome = place / self.block * self.chromosomes / blocks;
        let first_on_chromosome = (chromosome * blocks).div_ceil(self.chromosomes) * self.block;
        let most_on_chromosome = blocks.div_ceil(self.chromosomes) * self.block;
        let spacing = (CHROMOSOME_LENGTH / most_on_chromosome).max(1);
        simulated_variant(place, chromosome + 1, (place - first_on_chromosome + 1) * spacing)
    }

    /// Draws the allele frequency of a block.
    pub fn draw_frequency(&self, random: &mut impl Rng) -> f64 {
        let [low, high] = self.frequencies;
        low + (high - low) * random.random::<f64>()
    }

    /// Fills each of a block's variants' two planes with its alleles on the two haplotypes. It works outwards from the
    /// block's causal variant if it has one, and otherwise from its first variant.
    pub fn draw_haplotypes(
        &self,
        random: &mut impl Rng,
        samples: usize,
        frequency: f64,
        causal: Option<&CausalVariant>,
        planes: &mut [u64],
    ) {
        let words = bits::words(samples);
        let variant_words = 2 * words;
        let variants = planes.len() / variant_words;
        let start = causal.map_or(0, |causal| causal.place % self.block);

        let start_haplotypes = planes[variant_words * start..][..variant_words].chunks_mut(words);
        for (haplotype, alleles) in start_haplotypes.enumerate() {
            match causal {
                Some(causal) => {
                    let carriers = bits::set_of(samples, |sample| causal.counts[sample] > haplotype as u8);
                    alleles.copy_from_slice(&carriers);
                }
                None => alleles.fill_with(|| bernoulli_bits(random, frequency)),
            }
        }
        let rightwards = (start + 1..variants).map(|variant| (variant, variant - 1));
        let leftwards = (0..start).rev().map(|variant| (variant, variant + 1));
        for (variant, neighbour) in rightwards.chain(leftwards) {
            for word in 0..variant_words {
                let neighbouring_alleles = planes[variant_words * neighbour + word];
                planes[variant_words * variant + word] = self.linked_alleles(random, frequency, neighbouring_alleles);
            }
        }
    }

    /// Draws an allele for each of 64 haplotypes. It is either a copy of the neighbouring variant's or a fresh draw.
    #[inline]
    fn linked_alleles(&self, random: &mut impl Rng, frequency: f64, neighbouring_alleles: u64) -> u64 {
        let repeats = bernoulli_bits(random, self.linkage);
        let fresh_alleles = bernoulli_bits(random, frequency);
        (neighbouring_alleles & repeats) | (fresh_alleles & !repeats)
    }

    /// Replaces a variant's two haplotypes by the low and the high bits of their sum. Both bits are set for a missing
    /// call, and for the padding after the last sample.
    #[inline]
    pub fn haplotypes_to_calls(&self, random: &mut impl Rng, samples: usize, planes: &mut [u64]) {
        let words = bits::words(samples);
        let padding = !(u64::MAX >> (64 * words - samples));
        let (low_plane, high_plane) = planes.split_at_mut(words);
        for (word, (low, high)) in low_plane.iter_mut().zip(high_plane).enumerate() {
            let mut missing = bernoulli_bits(random, self.missing);
            if word + 1 == words {
                missing |= padding;
            }
            let one_copy = *low ^ *high;
            let two_copies = *low & *high;
            *low = one_copy | missing;
            *high = two_copies | missing;
        }
    }
}
