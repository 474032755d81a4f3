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
    /// The share of the samples that come under observation late.
    pub late_entry: f64,
    /// The number of centres, whose baseline hazards differ in shape. It is 0 where nobody has one.
    pub centres: u32,
    /// Where there is an exposure, the share of the samples that have it. The model then acts only on those.
    pub exposed: Option<f64>,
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
    entries: Vec<f64>,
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
            late_entry: 0.0,
            centres: 0,
            exposed: None,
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
        let centres =
            numbers.clone().filter(|_| self.centres > 0).map(|_| random.random_range(0..self.centres)).collect();
        let are_exposed = numbers.clone().filter_map(|_| Some(random.random_bool(self.exposed?))).collect();
        People { numbers, covariates, centres, are_exposed, ..People::default() }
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
                let cells = self.add_model_risk(random, model, causes.cells, &people.are_exposed, &mut risks);
                let survival = self.draw_survival(random, &risks, &people.centres);
                people.entries = survival.entries;
                people.times = survival.times;
                people.events = survival.events;
                cells
            }
            TraitKind::Quantitative => {
                let cells = self.add_model_risk(random, model, causes.cells, &people.are_exposed, &mut risks);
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
        are_exposed: &[bool],
        risks: &mut [f64],
    ) -> Vec<usize> {
        let shares = model.shares();
        let cells = cells.unwrap_or_else(|| (0..risks.len()).map(|_| weighted(random, &shares)).collect());
        if model.order() > 0 {
            for (sample, (risk, &cell)) in risks.iter_mut().zip(&cells).enumerate() {
                let is_high_risk = random.random_bool(model.table[cell]) && are_exposed.get(sample) != Some(&false);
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

    /// As in Lee and Lee's study, the cumulative hazard is 2 t^5 exp(risk), and censoring times are uniform over the
    /// follow-up. The centres have the powers 5, 4, 3 and 2 in turn. A late entry is uniform from 0 to 1, by when most
    /// of those who were at risk from the start have had the event.
    fn draw_survival(&self, random: &mut impl Rng, risks: &[f64], centres: &[u32]) -> Survival {
        let mut entries = Vec::with_capacity(risks.len());
        let mut durations = Vec::with_capacity(risks.len());
        for (sample, &risk) in risks.iter().enumerate() {
            let power = f64::from(5 - centres.get(sample).map_or(0, |centre| centre % 4));
            let is_late = self.late_entry > 0.0 && random.random_bool(self.late_entry);
            let entry = if is_late { to_decimals(random.random(), 6) } else { 0.0 };
            let hazard_to_event = libm::pow(entry, power) + exponential(random) / (2.0 * libm::exp(risk));
            durations.push(libm::pow(hazard_to_event, power.recip()) - entry);
            entries.push(entry);
        }
        let end = self.end_of_follow_up(&durations);
        let mut times = Vec::with_capacity(risks.len());
        let mut events = Vec::with_capacity(risks.len());
        for (duration, entry) in durations.into_iter().zip(&entries) {
            let censoring_time = end * random.random::<f64>();
            // Rounding must not give a time at the entry, which is refused.
            times.push(to_decimals(entry + duration.min(censoring_time).max(1e-6), 6));
            events.push(duration <= censoring_time);
        }
        entries.retain(|_| self.late_entry > 0.0);
        Survival { times, events, entries }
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
