//! Turns dosages into calls, in the same way for every format, and measures how well a variant was imputed.

use super::codes::{self, DOUBTFUL, HardCalls, Imputation};

/// PLINK 2 stores a dosage in units of 1 / 16384, and every format's dosages are rounded to those.
pub const UNITS: u32 = 16384;

/// How far from a whole number a dosage may be and still give a call.
#[derive(Clone, Copy, Debug)]
pub struct Rounding {
    /// In units.
    threshold: u32,
}

/// What one variant's dosages add to the sums of its calls. A whole dosage adds nothing, and so need not pass here.
#[derive(Clone, Copy, Debug, Default)]
pub struct Remainders {
    /// The number of dosages that gave no call.
    uncalled: u32,
    /// In units, and in their squares.
    sum: i64,
    squares: i64,
    has_fractions: bool,
}

/// A dosage in units, or `None` if it is further out of range than rounding explains.
pub fn in_units(dosage: f64) -> Option<u32> {
    (-0.01..=2.01).contains(&dosage).then(|| (dosage.clamp(0.0, 2.0) * f64::from(UNITS) + 0.5) as u32)
}

impl Rounding {
    /// Every dosage gives its best guess.
    pub const BEST_GUESS: f64 = 0.5;

    pub fn new(threshold: f64) -> Self {
        Self { threshold: (threshold * f64::from(UNITS)) as u32 }
    }

    /// A dosage that is halfway goes to the heterozygote, so the call is the same whichever allele is counted.
    #[inline(always)]
    pub(super) fn call(self, units: u32, remainders: &mut Remainders) -> u8 {
        let nearest = u32::from(units >= UNITS / 2) + u32::from(units > 3 * UNITS / 2);
        let is_called = units.abs_diff(nearest * UNITS) <= self.threshold;
        let called = if is_called { nearest * UNITS } else { 0 };
        remainders.uncalled += u32::from(!is_called);
        remainders.sum += i64::from(units as i32 - called as i32);
        remainders.squares += i64::from((units * units) as i32 - (called * called) as i32);
        remainders.has_fractions |= units != nearest * UNITS;
        if is_called { nearest as u8 } else { DOUBTFUL }
    }
}

impl Default for Rounding {
    fn default() -> Self {
        Self::new(Self::BEST_GUESS)
    }
}

impl Remainders {
    pub fn add(&mut self, other: Self) {
        self.uncalled += other.uncalled;
        self.sum += other.sum;
        self.squares += other.squares;
        self.has_fractions |= other.has_fractions;
    }

    /// Gives the calls that these dosages led to their measure of imputation, unless all the dosages were whole.
    pub fn measure(self, calls: HardCalls, samples: usize) -> HardCalls {
        if !self.has_fractions {
            return calls;
        }
        let [none, one, two] = codes::counts(&calls.packed, samples).map(f64::from);
        let count = none + one + two + f64::from(self.uncalled);
        let unit = f64::from(UNITS);
        let mean = (one + 2.0 * two + self.sum as f64 / unit) / count;
        let variance = (one + 4.0 * two + self.squares as f64 / (unit * unit)) / count - mean * mean;
        let r2 = variance / (mean * (1.0 - mean / 2.0));
        HardCalls { imputation: Some(Imputation { r2, has_ploidy: true }), ..calls }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn called(threshold: f64, dosages: &[f64]) -> (Vec<u8>, Option<f64>) {
        let mut remainders = Remainders::default();
        let call = |&dosage: &f64| Rounding::new(threshold).call(in_units(dosage).unwrap(), &mut remainders);
        let calls: Vec<u8> = dosages.iter().map(call).collect();
        let imputation = remainders.measure(codes::pack(&calls), calls.len()).imputation;
        (calls, imputation.map(|imputation| imputation.r2))
    }

    #[test]
    fn a_dosage_is_called_within_the_threshold() {
        assert_eq!(called(0.1, &[0.0, 0.1, 0.9, 1.1, 1.9, 2.0]).0, [0, 0, 1, 1, 2, 2]);
        assert_eq!(called(0.1, &[0.1001, 0.5, 0.899, 1.101, 1.899]).0, [DOUBTFUL; 5]);
        assert_eq!(called(0.5, &[0.49, 0.5, 1.5, 1.51]).0, [0, 1, 1, 2]);
    }

    #[test]
    fn r2_is_that_of_the_dosages_whatever_the_threshold() {
        // The mean is 1, so true genotypes would have a variance of 1 / 2. These have (2 x 0.75^2) / 4.
        for threshold in [0.1, 0.5] {
            assert_eq!(called(threshold, &[0.25, 1.0, 1.0, 1.75]).1, Some(0.5625));
        }
        assert_eq!(called(0.5, &[1.0, 1.0, 1.0, 0.0]).1, None);
    }
}
