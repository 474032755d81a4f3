//! The score test of a labelled model, which comes close to its exact statistic and needs no fit.
//!
//! Every sum here is taken in a fixed order, with no fused operation, so it has the same bits on any instruction set.

mod cell_design;
mod columns;
mod covariates;
mod inflation;
mod poisson;

use shared::{
    cells::{Cells, Labels},
    margin::{HEADROOM, PIVOT_ROOT},
};
use stats::{
    bits,
    isa::Isa,
    regression::{Likelihood, NullModel},
};

pub use self::inflation::Inflation;
use self::{
    cell_design::{CellDesign, weighted_product},
    columns::{Columns, GroupSums},
};

/// A normal error passes this many standard deviations once in a billion times, and a scan has about a million models
/// near enough to its cutoff for that to matter.
pub const SAFE_DEVIATIONS: f64 = 6.0;

/// Stands for a variance of which nothing is left, as a share of the whole. It keeps a statistic finite, and so large
/// that the model is evaluated.
pub const LEAST_SHARE: f64 = 1e-6;

/// How near a group of samples is to having no finite effect.
///
/// Such a group is reported by its likelihood ratio, which is up to twice its score statistic: for a group that has no
/// events and expected E, they are 2 E and E. A group's term of the score statistic is therefore multiplied by
/// 1 + x^4, where x is its U / V as a share of the value that separation gives, and at most 1. Any power gives 2 at
/// separation, and the fourth leaves an ordinary group's term all but unchanged.
#[derive(Clone, Copy, Debug, Default)]
pub struct SeparationScale {
    /// Turns a positive U / V into x. It is 0 where only a group without events is separated.
    pub upward: f32,
    /// Turns a negative one into x.
    pub downward: f32,
}

impl SeparationScale {
    fn new(null: &NullModel, events: &[bool]) -> Self {
        match null.likelihood {
            Likelihood::Linear | Likelihood::LogRank => Self::default(),
            Likelihood::Cox => Self { upward: 0.0, downward: -1.0 },
            // A group of cases has U / V of at least 1, and a group of controls of at most -1.
            Likelihood::Logistic => Self { upward: 1.0, downward: -1.0 },
            Likelihood::LogNormal => {
                let over_censored = |values: &[f64]| -> f64 {
                    values.iter().zip(events).filter(|(_, event)| !**event).map(|(value, _)| value).sum()
                };
                let ratio = over_censored(&null.weights) / over_censored(&null.residuals).min(-f64::MIN_POSITIVE);
                Self { upward: 0.0, downward: ratio as f32 }
            }
        }
    }

    /// The x^4 of a group with this U / V.
    fn gain(self, rate: f64) -> f64 {
        let nearness = (rate * f64::from(self.upward)).max(rate * f64::from(self.downward)).min(1.0);
        (nearness * nearness) * (nearness * nearness)
    }
}

/// What a model tests: one coefficient for each of some groups of samples.
#[derive(Debug)]
pub struct Contrast {
    groups: Vec<Vec<u64>>,
    coefficients: Vec<f64>,
    /// The groups' sums once any allele counts have been fitted, and what that added to their linear predictors.
    sums: Vec<GroupSums>,
    shifts: Vec<f64>,
    /// With no allowance for the covariates.
    plain: Moments,
    /// What the groups that are near separation may add to the exact statistic.
    pub separation_gain: f64,
}

/// A contrast's score and its variance.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    score: f64,
    variance: f64,
    /// The chi-square of the allele counts, where they are fitted.
    main_effects: f64,
}

#[derive(Debug)]
pub struct ScoreTest {
    isa: Isa,
    null: NullModel,
    columns: Columns,
    /// The sum of the weights.
    information: f64,
    separation: SeparationScale,
    /// See [`NullModel::influential_samples`].
    influential: Vec<(usize, f64)>,
    /// The number of allele counts that are fitted beside the risk groups.
    main_effects: usize,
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
        }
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

    /// The high-risk group against the rest. It is `None` where that group is constant, or follows from the main effects.
    pub fn contrast(&self, cells: &Cells, labels: Labels) -> Option<Contrast> {
        // Without main effects, only the two risk groups matter, and not the cells within them.
        let (groups, labels) = if self.main_effects == 0 {
            (vec![cells.high_risk(Labels(!labels.0)), cells.high_risk(labels)], Labels(0b10))
        } else {
            (cells.iter().map(<[u64]>::to_vec).collect(), labels)
        };
        let mut sums: Vec<GroupSums> = groups.iter().map(|group| self.columns.sums(self.isa, group)).collect();
        let has_main_effects = self.main_effects > 0;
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
        let mut separation_gain = self.separation_gain(&sums, variance);
        // A fit to the cells shows whether a small cell does come to stand alone. It is worth its cost where the gain is
        // more than the one degree of freedom, and it gets the headroom since it holds the baseline hazard fixed.
        if has_main_effects && self.null.likelihood == Likelihood::Cox && separation_gain > 1.0 {
            separation_gain =
                separation_gain.min(HEADROOM * poisson::statistic(sums.clone(), self.main_effects, &indicator));
        }
        Some(Contrast {
            groups,
            coefficients,
            sums,
            shifts,
            plain: Moments { score, variance, main_effects },
            separation_gain,
        })
    }

    /// Fits the allele counts to the cells, which changes their sums. For Cox's model this is Poisson regression. Returns
    /// what it adds to each cell's linear predictor. Where the weights do not change, the contrast does as much by itself.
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
                let added = cell.weight * libm::expm1(growth * shift / longest.max(1.0));
                cell.residual -= added / growth;
                cell.weight += added;
            }
        }
        total_shifts
    }

    /// What is left if the covariates take only the influential samples' part. Its cost does not grow with their number.
    pub fn unadjusted_moments(&self, contrast: &Contrast) -> Moments {
        Moments { variance: contrast.plain.variance - self.taken_by_influential(contrast), ..contrast.plain }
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

    /// Whether a score test with so much of the contrast's variance left can be trusted. Its errors grow as that shrinks,
    /// and must not pass the headroom. It also holds the covariates' loadings fixed while the main effects are fitted,
    /// which fails where both fit an influential sample. That sample then holds about half of the contrast's variance or more.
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

    /// Beside main effects, a contrast can rest on several small cells. Fitting it may then take all the weight from one
    /// that is short of events, and leave one with a surplus to stand alone. So a surplus gains too, as far as the
    /// contrast's `variance` is small enough for that: see [`nonlinearity`].
    fn separation_gain(&self, sums: &[GroupSums], variance: f64) -> f64 {
        let overall_rate = overall_rate(sums);
        let can_stand_alone = self.main_effects > 0 && self.null.likelihood != Likelihood::Linear;
        let surplus_share = if can_stand_alone { nonlinearity(variance) } else { 0.0 };
        let mut gain = 0.0;
        for group in sums.iter().filter(|group| group.weight > 0.0) {
            let rate = group.residual / group.weight - overall_rate;
            let by_separation = rate * rate * group.weight * self.separation.gain(rate);
            gain += by_separation.max(surplus_share * standing_alone(rate, group.weight));
        }
        gain
    }
}

/// To reach [`PIVOT_ROOT`], a contrast must move the linear predictors by that over the root of its variance. This is the
/// fourth power of that move, as in [`SeparationScale`], and at most 1.
fn nonlinearity(variance: f64) -> f64 {
    let square = (PIVOT_ROOT * PIVOT_ROOT / variance).min(1.0);
    square * square
}

/// Wald's statistic of a group with a surplus of events, were it tested by itself: O ln^2(O / E), for E = V and O = U + V.
/// For a few early events that is far below their U^2 / V. It is weighted by x^4 as in [`SeparationScale`], which leaves out
/// an ordinary group.
fn standing_alone(rate: f64, weight: f64) -> f64 {
    if rate <= 0.0 {
        return 0.0;
    }
    let log_ratio = libm::log1p(rate);
    let surplus = SeparationScale { upward: 1.0, downward: 0.0 };
    weight * (1.0 + rate) * log_ratio * log_ratio * surplus.gain(rate)
}

fn overall_rate(sums: &[GroupSums]) -> f64 {
    let residual: f64 = sums.iter().map(|group| group.residual).sum();
    let weight: f64 = sums.iter().map(|group| group.weight).sum();
    residual / weight.max(f64::MIN_POSITIVE)
}
