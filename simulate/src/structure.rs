//! Populations and families, which make people's genotypes and their traits depend on each other's.

use rand::{Rng, RngExt};
use stats::bits;

use crate::{background::Background, draws::normal};

/// People come in families of full siblings, and the families are dealt round the populations.
#[derive(Clone, Debug)]
pub struct Structure {
    pub populations: usize,
    /// The variance of a population's allele frequency around the common one p, as a share of p (1 - p).
    pub fst: f64,
    /// How much more risk the last population has than the first. The others are evenly spaced between them.
    pub ancestry_effect: f64,
    pub family_size: usize,
    /// The standard deviation of the risk that a family shares.
    pub family_effect: f64,
}

impl Default for Structure {
    fn default() -> Self {
        Self { populations: 1, fst: 0.1, ancestry_effect: 1.0, family_size: 1, family_effect: 1.0 }
    }
}

impl Structure {
    /// Whether everyone is unrelated, and from one population.
    pub fn is_absent(&self) -> bool {
        self.populations == 1 && self.family_size == 1
    }

    /// Draws what each person's population and family add to their linear predictor.
    pub(crate) fn risks(&self, random: &mut impl Rng, samples: usize) -> Vec<f64> {
        let mut risks = vec![0.0; samples];
        for (family, siblings) in risks.chunks_mut(self.family_size).enumerate() {
            let ancestry = (family % self.populations) as f64 / (self.populations - 1).max(1) as f64;
            let shared = if self.family_size > 1 { self.family_effect * normal(random) } else { 0.0 };
            siblings.fill(self.ancestry_effect * ancestry + shared);
        }
        risks
    }

    /// Draws each population's allele frequency. Drift is normal, and an allele can be lost or become fixed.
    pub(crate) fn frequencies(&self, random: &mut impl Rng, common: f64) -> Vec<f64> {
        if self.populations == 1 {
            return vec![common];
        }
        let deviation = (self.fst * common * (1.0 - common)).sqrt();
        // A chance of 1 has no binary digits after the point, and so would be drawn as 0.
        let highest = 1f64.next_down();
        (0..self.populations).map(|_| (common + deviation * normal(random)).clamp(0.0, highest)).collect()
    }

    /// Draws one block's haplotypes. Each sibling gets one of each parent's two, whole.
    pub(crate) fn draw_haplotypes(
        &self,
        random: &mut impl Rng,
        background: &Background,
        samples: usize,
        frequencies: &[f64],
        planes: &mut [u64],
    ) {
        let words = bits::words(samples);
        let variants = planes.len() / (2 * words);
        // A person without siblings needs no parents, and is their own founder.
        let has_parents = self.family_size > 1;
        let families = samples.div_ceil(self.family_size).div_ceil(self.populations);
        let founders = if has_parents { 2 * families } else { families };
        let founder_words = bits::words(founders);
        let mut pools = vec![vec![0; 2 * founder_words * variants]; self.populations];
        for (pool, &frequency) in pools.iter_mut().zip(frequencies) {
            background.draw_haplotypes(random, founders, frequency, None, pool);
        }

        planes.fill(0);
        for sample in 0..samples {
            let family = sample / self.family_size;
            let pool = &pools[family % self.populations];
            let in_population = family / self.populations;
            for haplotype in 0..2 {
                let founder = if has_parents { 2 * in_population + haplotype } else { in_population };
                let inherited = if has_parents { usize::from(random.random::<bool>()) } else { haplotype };
                for variant in 0..variants {
                    let allele = bits::contains(&pool[(2 * variant + inherited) * founder_words..], founder);
                    planes[(2 * variant + haplotype) * words + sample / 64] |= u64::from(allele) << (sample % 64);
                }
            }
        }
    }
}
