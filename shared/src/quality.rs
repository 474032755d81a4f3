//! What a variant's calls say without the trait: the filters, and linkage with another variant.

use crate::{bits, cells::Cells, chunk::Calls, isa::Isa};

/// A reason to leave a variant out, and the figure behind it.
pub type Excuse = Option<(String, Option<String>)>;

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
    let cells = Cells::new(64 * first.planes()[0].len(), &[first, second]);
    let [mut n, mut x, mut y, mut xx, mut yy, mut xy] = [0i64; 6];
    for (cell, members) in (0..).zip(cells.iter()) {
        let (size, a, b) = (i64::from(bits::count_both(isa, members, members)), cell / 3, cell % 3);
        (n, x, y) = (n + size, x + size * a, y + size * b);
        (xx, yy, xy) = (xx + size * a * a, yy + size * b * b, xy + size * a * b);
    }
    let spread = ((n * xx - x * x) as f64 * (n * yy - y * y) as f64).sqrt();
    if spread > 0.0 { (n * xy - x * y) as f64 / spread } else { 0.0 }
}

impl Filters {
    pub const DEFAULT: Self = Self { geno: 0.2, maf: 0.01 };

    pub fn excuse(&self, calls: Calls, samples: usize) -> Excuse {
        let counts = calls.counts();
        let missing = (samples as f64 - f64::from(counts.iter().sum::<u32>())) / samples as f64;
        let frequency = minor_frequency(counts);
        if missing > self.geno {
            Some((format!("more calls missing than --geno {}", self.geno), Some(format!("{missing:.6}"))))
        } else if counts.iter().filter(|&&count| count > 0).count() < 2 {
            Some(("only one genotype".into(), None))
        } else if frequency < self.maf {
            Some((format!("minor allele frequency under --maf {}", self.maf), Some(format!("{frequency:.6}"))))
        } else {
            None
        }
    }
}
