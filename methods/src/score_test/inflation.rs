//! What one variant can add to the statistics of its models, through the covariates, its missing calls and its main
//! effect.

use shared::{
    chunk::{Calls, MISSING},
    margin::{HEADROOM, PIVOT_ROOT},
};
use stats::bits;

use super::{
    cell_design::CellDesign,
    columns::GroupSums,
    safety::{LEAST_SHARE, SAFE_DEVIATIONS},
    statistic::ScoreTest,
};

/// The shares by which one variant can raise the statistic of the models that it is in. A model's are the sums of its
/// variants'. Each is a small multiple of 2^-10 or is infinite, so those sums are exact in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Inflation {
    /// Beyond the rough statistic, which knows nothing of the covariates, or of what main effects do to the weights.
    pub rough: f32,
    /// Beyond the score test without the covariates.
    pub unadjusted: f32,
    /// Beyond the score test with them.
    pub adjusted: f32,
}

impl Inflation {
    pub fn plus(self, other: Self) -> Self {
        self.combined(other, |a, b| a + b)
    }

    pub fn max(self, other: Self) -> Self {
        self.combined(other, f32::max)
    }

    fn combined(self, other: Self, combine: fn(f32, f32) -> f32) -> Self {
        Self {
            rough: combine(self.rough, other.rough),
            unadjusted: combine(self.unadjusted, other.unadjusted),
            adjusted: combine(self.adjusted, other.adjusted),
        }
    }
}

impl ScoreTest {
    /// `order` is the number of variants in a model.
    pub fn inflation(&self, calls: Calls, order: usize) -> Inflation {
        let genotypes: Vec<Vec<u64>> = (0..3).map(|code| calls.with_code(code).collect()).collect();
        let groups: Vec<&[u64]> = genotypes.iter().map(Vec::as_slice).collect();
        let sums: Vec<GroupSums> = groups.iter().map(|group| self.columns.sums(self.isa, group)).collect();
        let mut refit = self.missing_calls_inflation(calls, order as f64);
        if self.fits_factors {
            refit += (1.0 + refit) * self.frailty_inflation(&sums);
        }
        let covariates = if self.null.loadings.is_empty() { 0.0 } else { self.covariates_inflation(&groups, &sums) };
        let unadjusted = (1.0 + covariates) * (1.0 + refit);
        Inflation {
            rough: on_grid(unadjusted * (1.0 + self.main_effect_inflation(&sums)) - 1.0),
            unadjusted: on_grid(unadjusted - 1.0),
            adjusted: on_grid(refit),
        }
    }

    /// Covariates that explain a share R2 of a contrast raise its statistic by R2 / (1 - R2). For variants that are
    /// independent but for a common cause, such as ancestry, these odds add up to those of the best contrast of all.
    fn covariates_inflation(&self, groups: &[&[u64]], sums: &[GroupSums]) -> f64 {
        let additive = CellDesign::new(sums, 0).unexplained(&[0.0, 1.0, 2.0]);
        let dominance = CellDesign::new(sums, 1).unexplained(&[0.0, 1.0, 0.0]);
        let mut explained = 0.0;
        for contrast in [additive, dominance] {
            let variance: f64 = sums.iter().zip(&contrast).map(|(group, value)| value * value * group.weight).sum();
            if variance > 1e-20 * self.information {
                explained += self.columns.squared_loadings(self.isa, groups, &contrast) / variance;
            }
        }
        explained / (1.0 - explained).max(LEAST_SHARE)
    }

    /// Fitting a main effect of b for each standard deviation of the allele count multiplies the weights by about
    /// exp(g b) on one side and exp(-g b) on the other, where g is their rate of growth.
    fn main_effect_inflation(&self, sums: &[GroupSums]) -> f64 {
        if self.main_effects == 0 {
            return 0.0;
        }
        let effect = (CellDesign::new(sums, 1).main_effects_chi_square() / self.information).sqrt();
        libm::expm1(effect * self.null.weight_growth.abs())
    }

    /// A main effect that the null model lacks is a frailty. Where its variance on the scale of the linear predictor is
    /// v, it weakens the covariates' effects and the baseline hazard's growth by a share of up to v. The cells' sums
    /// then show every other effect that much weaker, and its statistic by the square of that.
    fn frailty_inflation(&self, sums: &[GroupSums]) -> f64 {
        if self.null.likelihood.estimates_variance() || self.null.loadings.is_empty() {
            return 0.0;
        }
        // A rare genotype's few early events are no frailty, so each genotype counts by no more than its deviance.
        let statistic = |group: &GroupSums| group.residual.powi(2) / (group.weight + group.residual.max(0.0) / 3.0);
        let chi_square: f64 = sums.iter().filter(|group| group.weight > 0.0).map(statistic).sum();
        (1.0 + chi_square / self.information).powi(2) - 1.0
    }

    /// A model refits the covariates, and any variance, without the samples that it lacks a call for.
    fn missing_calls_inflation(&self, calls: Calls, order: f64) -> f64 {
        let null = &self.null;
        let lacking: Vec<u64> = calls.with_code(MISSING).collect();
        let is_weighted = |&sample: &usize| null.weights.get(sample).is_some_and(|&weight| weight > 0.0);
        let missing: Vec<usize> = bits::members(&lacking).filter(is_weighted).collect();

        let drift = self.covariates_drift(&missing);
        // Chance gives 1 for each term when half of the calls are missing, and the allowances measure what chance does.
        // The rest moves the root of any statistic by a standard deviation of this much.
        let deviation = ((drift - null.loadings.len() as f64).max(0.0) / self.information).sqrt();
        let root_factor = 1.0 + SAFE_DEVIATIONS * deviation / PIVOT_ROOT;

        let by_variance =
            if null.likelihood.estimates_variance() { self.variance_inflation(&missing, drift, order) } else { 0.0 };
        root_factor * root_factor * (1.0 + by_variance) - 1.0
    }

    /// The score statistic of the covariates without the `missing` samples, which shows how far their fit moves.
    fn covariates_drift(&self, missing: &[usize]) -> f64 {
        let null = &self.null;
        let mut drift = 0.0;
        for loadings in &null.loadings {
            let mut score = 0.0;
            let mut lost_information = 0.0;
            for &sample in missing {
                let covariate = loadings[sample] / null.weights[sample];
                score += null.residuals[sample] * covariate;
                lost_information += loadings[sample] * covariate;
            }
            drift += score * score / (1.0 - lost_information).max(LEAST_SHARE);
        }
        drift
    }

    /// What estimating the residual variance without the `missing` samples adds.
    fn variance_inflation(&self, missing: &[usize], drift: f64, order: f64) -> f64 {
        let null = &self.null;
        let squares: f64 = missing.iter().map(|&sample| null.residuals[sample] * null.residuals[sample]).sum();
        let weight: f64 = missing.iter().map(|&sample| null.weights[sample]).sum();
        let lost_squares = (squares + drift) / self.information;
        let lost_weight = weight / self.information;
        // A model that loses shares S of the squares and M of the weight divides the variance by
        // 1 + (S - M) / (1 - S). Each of its variants may lose other extreme values, and by convexity this is one
        // variant's part of that.
        (lost_squares - lost_weight).max(0.0) / (1.0 - order * lost_squares).max(LEAST_SHARE)
    }
}

/// An inflation raises a statistic's errors with it. Once it would multiply those of the root by more than the
/// headroom, the statistic says nothing, and the variant's models all go on to the next step.
fn on_grid(share: f64) -> f32 {
    if 1.0 + share < HEADROOM * HEADROOM { ((share * 1024.0).round() / 1024.0) as f32 } else { f32::INFINITY }
}
