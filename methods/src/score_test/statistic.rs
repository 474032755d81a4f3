//! From a model's cells to its contrast, and from the contrast to a chi-square.

use shared::{
    cells::{Cells, Labels},
    margin::HEADROOM,
};
use stats::{
    bits,
    isa::Isa,
    regression::{Likelihood, NullModel},
};

use super::{
    cell_design::{CellDesign, weighted_product},
    columns::{Columns, GroupSums},
    contrast::{Contrast, Moments},
    poisson,
    safety::{LEAST_SHARE, SAFE_DEVIATIONS},
    separation::{SeparationScale, nonlinearity},
};

#[derive(Debug)]
pub struct ScoreTest {
    pub(super) isa: Isa,
    pub(super) null: NullModel,
    pub(super) columns: Columns,
    /// The sum of the weights.
    pub(super) information: f64,
    separation: SeparationScale,
    /// See [`NullModel::influential_samples`].
    pub(super) influential: Vec<(usize, f64)>,
    /// The number of allele counts that are fitted beside the risk groups.
    pub(super) main_effects: usize,
    /// Whether it serves the test of interaction, which fits each variant as a factor.
    pub(super) fits_factors: bool,
}

impl ScoreTest {
    /// `events` is empty unless the trait has a status.
    pub fn new(isa: Isa, null: NullModel, events: &[bool], main_effects: usize) -> Self {
        Self {
            isa,
            columns: Columns::new(&null),
            information: null.weights.iter().sum::<f64>().max(f64::MIN_POSITIVE),
            influential: null.influential_samples(),
            separation: SeparationScale::new(&null, events),
            null,
            main_effects,
            fits_factors: false,
        }
    }

    pub fn of_interactions(isa: Isa, null: NullModel) -> Self {
        Self { fits_factors: true, ..Self::new(isa, null, &[], 0) }
    }

    pub fn is_of_interactions(&self) -> bool {
        self.fits_factors
    }

    pub fn null(&self) -> &NullModel {
        &self.null
    }

    pub fn information(&self) -> f64 {
        self.information
    }

    pub fn separation(&self) -> SeparationScale {
        self.separation
    }

    /// The high-risk group against the rest. It is `None` where that group is constant, or follows from the main
    /// effects.
    pub fn contrast(&self, cells: &Cells, labels: Labels) -> Option<Contrast> {
        let has_main_effects = self.main_effects > 0;
        // Without main effects, only the two risk groups matter, and not the cells within them.
        let groups = if has_main_effects {
            cells.iter().map(<[u64]>::to_vec).collect()
        } else {
            vec![cells.high_risk(Labels(!labels.0)), cells.high_risk(labels)]
        };
        let labels = if has_main_effects { labels } else { Labels(0b10) };
        let mut sums: Vec<GroupSums> = groups.iter().map(|group| self.columns.sums(self.isa, group)).collect();
        let main_effects =
            if has_main_effects { CellDesign::new(&sums, self.main_effects).main_effects_chi_square() } else { 0.0 };
        let shifts = self.fit_main_effects(&mut sums);
        let design = CellDesign::new(&sums, self.main_effects);
        let indicator: Vec<f64> = (0..groups.len()).map(|group| f64::from(labels.is_high(group))).collect();
        let coefficients = design.unexplained(&indicator);
        let score = sums.iter().zip(&coefficients).map(|(group, coefficient)| coefficient * group.residual).sum();
        let variance = weighted_product(&sums, &coefficients, &coefficients);
        // What the terms determine leaves only the square of a double's rounding error.
        if variance <= 1e-20 * self.information {
            return None;
        }
        let separation_gain = self.separation_gain(&sums, variance, &indicator);
        Some(Contrast {
            groups,
            coefficients,
            sums,
            shifts,
            plain: Moments { score, variance, main_effects },
            separation_gain,
        })
    }

    /// Fits the allele counts to the cells, which changes their sums. For Cox's model this is Poisson regression.
    /// Returns what it adds to each cell's linear predictor. Where the weights do not change, the contrast does as much
    /// by itself.
    fn fit_main_effects(&self, sums: &mut [GroupSums]) -> Vec<f64> {
        // Newton's method doubles the digits with each step, and the contrast takes out what the last one leaves. No
        // step changes a weight by more than a factor of e, as one for a few early events would overshoot by far.
        const STEPS: usize = 3;
        let growth = self.null.weight_growth;
        let mut total_shifts = vec![0.0; sums.len()];
        if self.main_effects == 0 || growth == 0.0 {
            return total_shifts;
        }
        for _ in 0..STEPS {
            let shifts = CellDesign::new(sums, self.main_effects).newton_step();
            let longest = shifts.iter().fold(0.0, |longest: f64, shift| longest.max((shift * growth).abs()));
            for ((cell, total_shift), shift) in sums.iter_mut().zip(&mut total_shifts).zip(shifts) {
                *total_shift += shift / longest.max(1.0);
                cell.grow(growth * shift / longest.max(1.0), growth);
            }
        }
        total_shifts
    }

    /// What is left if the covariates take only the influential samples' part. Its cost does not grow with their
    /// number.
    pub fn unadjusted_moments(&self, contrast: &Contrast) -> Moments {
        contrast.plain.less_variance(self.taken_by_influential(contrast))
    }

    fn taken_by_influential(&self, contrast: &Contrast) -> f64 {
        let mut total = 0.0;
        for &(sample, taken) in &self.influential {
            if let Some(group) = contrast.groups.iter().position(|group| bits::contains(group, sample)) {
                total += contrast.coefficients[group] * contrast.coefficients[group] * taken;
            }
        }
        total
    }

    /// Whether a score test with so much of the contrast's variance left can be trusted. Its errors grow as that
    /// shrinks, and must not pass the headroom. It also holds the covariates' loadings fixed while the main effects are
    /// fitted, which fails where both fit an influential sample. That sample then holds about half of the contrast's
    /// variance or more.
    pub fn is_reliable(&self, contrast: &Contrast, moments: Moments) -> bool {
        let least = contrast.plain.variance / (HEADROOM * HEADROOM);
        moments.variance > least && (self.main_effects == 0 || self.taken_by_influential(contrast) < least)
    }

    /// The score test with the covariates, and nothing added for safety.
    pub fn adjusted(&self, contrast: &Contrast) -> f64 {
        self.chi_square(contrast, self.adjusted_moments(contrast), 0.0)
    }

    /// Wald's statistic and the score test agree but for a share of about one over the root of the contrast's
    /// information, so a contrast of few events is raised by that. A linear model's two are the same.
    pub fn small_sample_factor(&self, contrast: &Contrast) -> f64 {
        if self.null.likelihood == Likelihood::Linear { 1.0 } else { 1.0 + contrast.plain.variance.sqrt().recip() }
    }

    /// The share by which the covariates can raise the root of a statistic by chance. They take a share of a contrast's
    /// variance that is a chi-square over the information, and that chi-square's root is seldom more than
    /// [`SAFE_DEVIATIONS`] above the root of its degrees of freedom.
    pub fn chance_correlation(&self) -> f64 {
        let root = (self.null.loadings.len() as f64).sqrt() + SAFE_DEVIATIONS;
        (1.0 - root * root / self.information).max(0.0).sqrt().recip() - 1.0
    }

    /// The score statistic X, raised by an inflation. Where a model estimates the residual variance anew from its n
    /// samples, it becomes t^2 = X / (1 - X / n).
    pub fn chi_square(&self, contrast: &Contrast, moments: Moments, inflation: f32) -> f64 {
        let factor = f64::from(1.0 + inflation);
        let chi_square =
            factor * moments.score * moments.score / moments.variance.max(LEAST_SHARE * contrast.plain.variance);
        if !self.null.likelihood.estimates_variance() {
            return chi_square;
        }
        let total_weight: f64 = contrast.sums.iter().map(|group| group.weight).sum();
        let explained = (chi_square + factor * moments.main_effects) / total_weight;
        chi_square / (1.0 - explained).max(LEAST_SHARE)
    }

    /// Beside main effects, a contrast can rest on several small cells. Fitting it may then take all the weight from
    /// one that is short of events, and leave one with a surplus to stand alone. So a surplus gains too, as far as the
    /// contrast's `variance` is small enough for that: see [`nonlinearity`].
    fn separation_gain(&self, sums: &[GroupSums], variance: f64, indicator: &[f64]) -> f64 {
        let has_main_effects = self.main_effects > 0;
        let can_stand_alone = has_main_effects && self.null.likelihood != Likelihood::Linear;
        let surplus_share = if can_stand_alone { nonlinearity(variance) } else { 0.0 };
        let gain = self.separation.total_gain(sums, surplus_share);
        // A fit to the cells shows whether a small cell does come to stand alone. It is worth its cost where the gain
        // is more than the one degree of freedom, and it gets the headroom since it holds the baseline hazard fixed.
        if has_main_effects && self.null.likelihood == Likelihood::Cox && gain > 1.0 {
            return gain.min(HEADROOM * poisson::statistic(sums.to_vec(), self.main_effects, indicator));
        }
        gain
    }
}
