//! Draws the covariates and the traits of a simulated cohort.

use std::ops::Range;

use rand::{Rng, RngExt};
use shared::study::Covariate;
use stats::outcome::TraitKind;

use crate::{
    bisection::bisect,
    draws::{exponential, logistic, normal, weighted},
    penetrance::Penetrance,
    people::{People, SEX},
};

/// How the traits depend on risk. Effects are log odds ratios for a case-control trait, log hazard ratios for survival,
/// and standard deviations of the noise for a quantitative trait.
#[derive(Clone, Debug)]
pub struct TraitDesign {
    /// The effect of being at high risk on a survival time or a quantitative trait.
    pub alpha: f64,
    /// The effect of each covariate.
    pub gamma: f64,
    /// The main effect, per allele, of one variant outside the model.
    pub delta: f64,
    /// The covariates' names. Each covariate is standard normal, except that `sex` is 0 or 1.
    pub covariates: Vec<String>,
    /// The share of the samples that are cases.
    pub case_share: f64,
    /// The expected share of the survival times that are censored.
    pub censoring: f64,
    /// If this is above 0, each value y of a quantitative trait is replaced by exp(skew y).
    pub skew: f64,
}

/// What acts on one trait, besides the covariates.
pub struct Causes<'a> {
    /// What each person's population, family and untyped variant add to their linear predictor.
    pub shared_risks: &'a [f64],
    /// Their allele counts at the variant that has a main effect. It is empty if there is no such variant.
    pub main_effect_counts: Vec<u8>,
    /// The cell of the model that each is in, unless those are to be drawn with the trait.
    pub cells: Option<Vec<usize>>,
}

/// A penetrance of 0 or 1 has no finite log odds, and is taken to be this far from it.
const LEAST_PENETRANCE: f64 = 1e-9;

/// Each person's observed time, and whether it ends in the event.
struct Survival {
    times: Vec<f64>,
    events: Vec<bool>,
}

impl Default for TraitDesign {
    fn default() -> Self {
        Self {
            alpha: 0.8,
            gamma: 0.0,
            delta: 0.0,
            covariates: vec!["z".into()],
            case_share: 0.5,
            censoring: 0.3,
            skew: 0.0,
        }
    }
}

impl TraitDesign {
    /// The number of cases in a cohort of this size.
    pub fn cases(&self, samples: usize) -> usize {
        (self.case_share * samples as f64).round() as usize
    }

    /// Draws people who have covariates and no trait yet. `numbers` go into their IDs.
    pub fn people(&self, random: &mut impl Rng, numbers: Range<usize>) -> People {
        let covariates = self.covariates.iter().map(|name| draw_covariate(random, name, numbers.len())).collect();
        People { numbers, covariates, ..People::default() }
    }

    /// Gives the people a trait, and returns the cell of the model that each of them is in.
    pub fn add(
        &self,
        random: &mut impl Rng,
        people: &mut People,
        kind: TraitKind,
        model: &Penetrance,
        causes: Causes,
    ) -> Vec<usize> {
        let mut risks = self.risks_outside_model(people, &causes);
        match kind {
            TraitKind::Binary if let Some(cells) = &causes.cells => {
                for (risk, &cell) in risks.iter_mut().zip(cells) {
                    let penetrance = model.table[cell].clamp(LEAST_PENETRANCE, 1.0 - LEAST_PENETRANCE);
                    *risk += libm::log(penetrance / (1.0 - penetrance));
                }
                people.cases = self.draw_statuses(random, &risks);
                cells.clone()
            }
            TraitKind::Binary => {
                people.cases = self.draw_statuses(random, &risks);
                draw_cells_given_status(random, model, &people.cases)
            }
            TraitKind::Survival => {
                let cells = self.add_model_risk(random, model, causes.cells, &mut risks);
                let survival = self.draw_survival(random, &risks);
                people.times = survival.times;
                people.events = survival.events;
                cells
            }
            TraitKind::Quantitative => {
                let cells = self.add_model_risk(random, model, causes.cells, &mut risks);
                people.quantities = risks.iter().map(|&risk| self.draw_quantitative(random, risk)).collect();
                cells
            }
        }
    }

    /// Each person's linear predictor from everything but the disease model.
    fn risks_outside_model(&self, people: &People, causes: &Causes) -> Vec<f64> {
        let risk = |sample: usize| {
            let covariate_sum: f64 = people.covariates.iter().map(|covariate| covariate.values[sample]).sum();
            let main_effect = causes.main_effect_counts.get(sample).map_or(0.0, |&count| self.delta * f64::from(count));
            self.gamma * covariate_sum + main_effect + causes.shared_risks[sample]
        };
        (0..people.numbers.len()).map(risk).collect()
    }

    /// Draws each person's cell from the population, unless the cells are given. The cell's penetrance is the chance
    /// that the person is at high risk, which adds `alpha` to their linear predictor.
    fn add_model_risk(
        &self,
        random: &mut impl Rng,
        model: &Penetrance,
        cells: Option<Vec<usize>>,
        risks: &mut [f64],
    ) -> Vec<usize> {
        let shares = model.shares();
        let cells = cells.unwrap_or_else(|| (0..risks.len()).map(|_| weighted(random, &shares)).collect());
        if model.order() > 0 {
            for (risk, &cell) in risks.iter_mut().zip(&cells) {
                let is_high_risk = random.random_bool(model.table[cell]);
                *risk += self.alpha * f64::from(is_high_risk);
            }
        }
        cells
    }

    /// The cases are the people of highest liability, which gives a logistic model with a fixed number of cases.
    fn draw_statuses(&self, random: &mut impl Rng, risks: &[f64]) -> Vec<bool> {
        let liabilities = risks.iter().map(|risk| risk + logistic(random));
        let mut ranked: Vec<(usize, f64)> = liabilities.enumerate().collect();
        ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let mut cases = vec![false; risks.len()];
        for &(sample, _) in &ranked[..self.cases(risks.len())] {
            cases[sample] = true;
        }
        cases
    }

    /// As in Lee and Lee's study, the cumulative hazard is 2 t^5 exp(risk), and censoring times are uniform from 0 to
    /// the end of follow-up.
    fn draw_survival(&self, random: &mut impl Rng, risks: &[f64]) -> Survival {
        let event_times: Vec<f64> =
            risks.iter().map(|&risk| libm::pow(exponential(random) / (2.0 * libm::exp(risk)), 0.2)).collect();
        let end = self.end_of_follow_up(&event_times);
        let mut times = Vec::with_capacity(risks.len());
        let mut events = Vec::with_capacity(risks.len());
        for event_time in event_times {
            let censoring_time = end * random.random::<f64>();
            // Rounding must not give a time of 0, which the log-normal model refuses.
            times.push(to_decimals(event_time.min(censoring_time), 6).max(1e-6));
            events.push(event_time <= censoring_time);
        }
        Survival { times, events }
    }

    /// The longest censoring time, chosen so that the expected share of censored times is `self.censoring`.
    fn end_of_follow_up(&self, event_times: &[f64]) -> f64 {
        let censored_share = |end: f64| {
            let expected: f64 = event_times.iter().map(|time| (time / end).min(1.0)).sum();
            expected / event_times.len() as f64
        };
        let log_end = bisect(-50.0, 50.0, |log_end| censored_share(libm::exp(log_end)) <= self.censoring);
        libm::exp(log_end)
    }

    fn draw_quantitative(&self, random: &mut impl Rng, mean: f64) -> f64 {
        let value = mean + normal(random);
        let skewed = if self.skew > 0.0 { libm::exp(self.skew * value) } else { value };
        to_decimals(skewed, 6)
    }
}

fn draw_covariate(random: &mut impl Rng, name: &str, samples: usize) -> Covariate {
    let values = if name == SEX {
        (0..samples).map(|_| f64::from(random.random_bool(0.5))).collect()
    } else {
        (0..samples).map(|_| to_decimals(normal(random), 4)).collect()
    };
    Covariate { name: name.into(), values }
}

/// Drawing each person's genotypes given their status is the same as sampling cases and controls from the population.
fn draw_cells_given_status(random: &mut impl Rng, model: &Penetrance, cases: &[bool]) -> Vec<usize> {
    let mut case_weights = Vec::new();
    let mut control_weights = Vec::new();
    for (share, penetrance) in model.shares().into_iter().zip(&model.table) {
        case_weights.push(share * penetrance);
        control_weights.push(share * (1.0 - penetrance));
    }
    cases.iter().map(|&is_case| weighted(random, if is_case { &case_weights } else { &control_weights })).collect()
}

fn to_decimals(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale
}
