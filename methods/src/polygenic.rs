//! The polygenic term: the trait as variants all over the genome predict it, which relatives share.
//!
//! It is a [ridge regression](stats::ridge) on a panel's standardised counts, beside the covariates.

use rand::RngExt;
use shared::{
    chunk::Calls,
    random::{self, Purpose},
};
use stats::{
    components::dot,
    isa::Isa,
    outcome::{Outcome, TraitKind},
    regression::{NullModel, PerfectFit, Regression},
    ridge::{self, Residuals, Spectrum},
};

use crate::{
    components::{CentredCounts, Scaling},
    null_fit::Phenotypes,
};

/// The error that so many random probes add to the variance is 1 / sqrt(10) of its own standard error, which raises
/// that by 5%.
const PROBES: usize = 10;
/// A step cuts a solution's error by (sqrt(k) - 1) / (sqrt(k) + 1), for a condition number k, and a quadrature's by the
/// square of that. For k = 25, these leave 4e-4 and 6e-5.
const PROBE_STEPS: usize = 10;
const SOLVING_STEPS: usize = 24;
/// Newton's method ends once a step moves no prediction by more than this, on the scale of the log odds or log hazard.
const LAST_STEP: f64 = 1e-2;
const MOST_NEWTON_STEPS: usize = 10;
/// The most variance that the term may have. For a quantitative trait that is a heritability of 0.95.
const LARGEST_VARIANCE: f64 = 19.0;

pub struct PolygenicFit {
    /// On the scale of the log odds or the log hazard. For a quantitative trait it is a ratio to the residual variance.
    pub variance: f64,
    pub predictions: Vec<f64>,
}

/// The information of the variants' effects times a vector, less what the intercept and the covariates take of it.
fn information_times(counts: &CentredCounts, null: &NullModel, effects: &[f64]) -> Vec<f64> {
    let predictions = counts.combination(effects);
    let mean = dot(&null.weights, &predictions) / null.weights.iter().sum::<f64>();
    let mut weighted: Vec<f64> =
        predictions.iter().zip(&null.weights).map(|(prediction, weight)| weight * (prediction - mean)).collect();
    for loadings in &null.loadings {
        let taken = dot(loadings, &predictions);
        for (value, loading) in weighted.iter_mut().zip(loadings) {
            *value -= taken * loading;
        }
    }
    counts.loadings(&weighted)
}

fn random_signs(seed: u64, variants: usize) -> Vec<Vec<f64>> {
    let mut random = random::stream(seed, Purpose::Polygenic, 0);
    (0..PROBES).map(|_| (0..variants).map(|_| if random.random() { 1.0 } else { -1.0 }).collect()).collect()
}

pub fn fit(isa: Isa, phenotypes: Phenotypes, variants: &[Calls], seed: u64) -> Result<PolygenicFit, PerfectFit> {
    fit_with_probes(isa, phenotypes, variants, &random_signs(seed, variants.len()))
}

fn fit_with_probes(
    isa: Isa,
    phenotypes: Phenotypes,
    variants: &[Calls],
    probes: &[Vec<f64>],
) -> Result<PolygenicFit, PerfectFit> {
    let Phenotypes { outcome, covariates } = phenotypes;
    let samples = outcome.samples();
    let counts = CentredCounts::new(isa, samples, variants, Scaling::Standardised);
    let regression = Regression::new(isa, outcome, covariates)?;
    let null = regression.null_model();
    let information = |effects: &[f64]| information_times(&counts, &null, effects);
    let scores = Spectrum::new(information, &counts.loadings(&null.residuals), SOLVING_STEPS);
    let probes: Vec<Spectrum> = probes.iter().map(|probe| Spectrum::new(information, probe, PROBE_STEPS)).collect();

    // Each variant's standardised counts have squares that sum to 1.
    let per_effect = variants.len() as f64 / samples as f64;
    let residuals = (outcome.kind() == TraitKind::Quantitative).then(|| Residuals {
        squares: dot(&null.residuals, &null.residuals),
        freedom: (samples - 1 - covariates.len()) as f64,
    });
    let of_effect = ridge::variance(&scores, &probes, residuals, LARGEST_VARIANCE / per_effect);
    let mut predictions = counts.combination(&scores.shrunk(of_effect));
    if let Outcome::Quantitative(values) = outcome {
        let unit = stats::mean_and_spread(values).1 * stats::mean_and_spread(&regression.residuals()).1;
        for prediction in &mut predictions {
            *prediction *= unit;
        }
    } else if of_effect > 0.0 {
        predictions = refined(isa, phenotypes, &counts, of_effect, scores.shrunk(of_effect))?;
    }
    Ok(PolygenicFit { variance: of_effect * per_effect, predictions })
}

/// The predictions where the penalised likelihood is greatest, by Newton's method from some first effects.
fn refined(
    isa: Isa,
    phenotypes: Phenotypes,
    counts: &CentredCounts,
    variance: f64,
    mut effects: Vec<f64>,
) -> Result<Vec<f64>, PerfectFit> {
    for _ in 0..MOST_NEWTON_STEPS {
        let mut outcome = phenotypes.outcome.clone();
        outcome.add_offsets(&counts.combination(&effects));
        let null = Regression::new(isa, &outcome, phenotypes.covariates)?.null_model();
        let scores = counts.loadings(&null.residuals);
        let slopes: Vec<f64> = scores.iter().zip(&effects).map(|(score, effect)| score - effect / variance).collect();
        // The next step corrects this one's error, so it need not be solved closely.
        let step =
            Spectrum::new(|effects| information_times(counts, &null, effects), &slopes, PROBE_STEPS).shrunk(variance);
        for (effect, step) in effects.iter_mut().zip(&step) {
            *effect += step;
        }
        if counts.combination(&step).iter().all(|change| change.abs() <= LAST_STEP) {
            break;
        }
    }
    Ok(counts.combination(&effects))
}

#[cfg(test)]
mod tests;
