//! What a variant's calls say without the trait: the filters, equilibrium, and linkage with another variant.

use fearless_simd::dispatch;
use stats::isa::Isa;

use crate::chunk::Calls;

/// Why a variant is left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    /// The same words for all that are left out for one cause.
    pub reason: String,
    /// The figure behind the reason, where there is one.
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Filters {
    /// The largest share of missing calls.
    pub geno: f64,
    /// The smallest minor allele frequency.
    pub maf: f64,
}

/// The frequency of the rarer allele, given the number of samples with each genotype.
pub fn minor_frequency(counts: [u32; 3]) -> f64 {
    let [none, one, two] = counts.map(f64::from);
    (one + 2.0 * none.min(two)) / (2.0 * (none + one + two)).max(1.0)
}

/// The correlation between two variants' allele counts, over the samples with both calls; 0 where one is constant.
pub fn correlation(isa: Isa, first: Calls, second: Calls) -> f64 {
    let [a_low, a_high] = first.planes();
    let [b_low, b_high] = second.planes();
    let counts = dispatch!(isa.level(), _ => {
        let mut counts = [0u64; 8];
        for ((a_low, a_high), (b_low, b_high)) in a_low.iter().zip(a_high).zip(b_low.iter().zip(b_high)) {
            let both = !(a_low & a_high | b_low & b_high);
            // These are the samples with genotype 1 or 2 at each variant.
            let a1 = a_low & both;
            let a2 = a_high & both;
            let b1 = b_low & both;
            let b2 = b_high & both;
            for (count, set) in counts.iter_mut().zip([both, a1, a2, b1, b2, a1 & b1, a1 & b2 | a2 & b1, a2 & b2]) {
                *count = count.wrapping_add(set.count_ones().into());
            }
        }
        counts
    });
    let [n, a1, a2, b1, b2, ones, mixed, twos] = counts.map(|count| count as i64);
    let sum_a = a1 + 2 * a2;
    let sum_b = b1 + 2 * b2;
    let squares_a = a1 + 4 * a2;
    let squares_b = b1 + 4 * b2;
    let products = ones + 2 * mixed + 4 * twos;
    let spread = ((n * squares_a - sum_a * sum_a) as f64 * (n * squares_b - sum_b * sum_b) as f64).sqrt();
    if spread > 0.0 { (n * products - sum_a * sum_b) as f64 / spread } else { 0.0 }
}

/// The exact test of Hardy-Weinberg equilibrium: the chance, given the allele counts, of a number of heterozygotes
/// that is no more likely than the one seen.
pub fn hardy_weinberg(counts: [u32; 3]) -> f64 {
    let [none, seen, two] = counts.map(f64::from);
    let rare = seen + 2.0 * none.min(two);
    let samples = none + seen + two;
    // The chance of `h + 2` heterozygotes over that of `h`. Sums start at the count seen, with a weight of 1.
    let ratio = |h: f64| (rare - h) * (2.0 * samples - rare - h) / ((h + 1.0) * (h + 2.0));
    let mut total = 1.0;
    let mut tail = 1.0;
    for step in [2.0, -2.0] {
        let mut h = seen;
        let mut weight = 1.0;
        while (0.0..=rare).contains(&(h + step)) && weight > 1e-18 && total < 1e300 {
            weight *= if step > 0.0 { ratio(h) } else { ratio(h + step).recip() };
            h += step;
            total += weight;
            if weight <= 1.0 + 1e-9 {
                tail += weight;
            }
        }
    }
    tail / total
}

impl Filters {
    pub const DEFAULT: Self = Self { geno: 0.2, maf: 0.01 };

    pub fn reason_to_exclude(&self, calls: Calls, samples: usize) -> Option<Reason> {
        let counts = calls.counts();
        let missing = (samples as f64 - f64::from(counts.iter().sum::<u32>())) / samples as f64;
        let frequency = minor_frequency(counts);
        if missing > self.geno {
            Some(Reason {
                reason: format!("more calls missing than --geno {}", self.geno),
                detail: Some(format!("{missing:.6}")),
            })
        } else if counts.iter().filter(|&&count| count > 0).count() < 2 {
            Some(Reason { reason: "only one genotype".into(), detail: None })
        } else if frequency < self.maf {
            Some(Reason {
                reason: format!("minor allele frequency under --maf {}", self.maf),
                detail: Some(format!("{frequency:.6}")),
            })
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chunk::Chunk;

    #[test]
    fn hardy_weinberg_matches_a_case_worked_by_hand() {
        // Four rare alleles in five people fall as 0, 2 or 4 heterozygotes in 10, 120 and 80 of 210 ways.
        for (counts, ways) in [([3, 0, 2], 10.0), ([1, 2, 2], 210.0), ([1, 4, 0], 90.0)] {
            assert!((hardy_weinberg(counts) - ways / 210.0).abs() < 1e-14, "{counts:?}");
        }
        assert!(hardy_weinberg([0, 0, 0]) == 1.0 && hardy_weinberg([500_000, 0, 500_000]) < 1e-290);
    }

    #[test]
    fn correlation_uses_the_samples_with_both_calls() {
        // In R, cor(c(0, 1, 2, 2), c(2, 1, 1, 0)).
        let chunk = Chunk::from_codes(6, &[vec![0, 1, 2, 2, 3, 0], vec![2, 1, 1, 0, 2, 3], vec![1; 6]]);
        assert!((correlation(Isa::best(), chunk.calls(0), chunk.calls(1)) + 0.852_802_865_4).abs() < 1e-10);
        assert_eq!(correlation(Isa::best(), chunk.calls(0), chunk.calls(2)), 0.0);
    }
}
