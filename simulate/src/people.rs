//! The people of a simulated cohort: their covariates and their traits.

use std::{ops::Range, sync::Arc};

use rand::{Rng, RngExt};
use shared::{
    chunk::{Chunk, Genotypes},
    job::{self, DEFAULT_FOLDS, DEFAULT_SEED, Outcome},
    method::{Method, TraitKind},
    random,
    study::{Covariate, SampleId, Study, Variant},
};

use crate::{
    Penetrance,
    draws::{exponential, logistic, normal, weighted},
    threshold,
};

/// The covariates that are written as they would be in a study: in years, and as words.
pub const AGE: &str = "age";
pub const SEX: &str = "sex";

/// How the traits follow from risk. Effects are log odds ratios, log hazard ratios or standard deviations.
#[derive(Clone, Debug)]
pub struct TraitDesign {
    /// The effect of high risk on a survival time or a quantity.
    pub alpha: f64,
    /// The effect of each covariate.
    pub gamma: f64,
    /// The effect of each allele of one variant outside the model.
    pub delta: f64,
    /// Each is standard normal, but for `sex`, which is 0 or 1.
    pub covariates: Vec<String>,
    pub case_share: f64,
    pub censoring: f64,
    /// Above 0, a quantity y is replaced by exp(skew y).
    pub skew: f64,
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

/// A trait that was not simulated is empty.
#[derive(Clone, Debug, Default)]
pub struct People {
    /// The numbers in their IDs.
    pub numbers: Range<usize>,
    pub cases: Vec<bool>,
    pub quantities: Vec<f64>,
    pub times: Vec<f64>,
    pub events: Vec<bool>,
    pub covariates: Vec<Covariate>,
}

fn to_decimals(value: f64, decimals: i32) -> f64 {
    (value * 10f64.powi(decimals)).round() / 10f64.powi(decimals)
}

impl TraitDesign {
    pub fn cases(&self, samples: usize) -> usize {
        (self.case_share * samples as f64).round() as usize
    }

    /// People with covariates and no trait yet.
    pub fn people(&self, random: &mut impl Rng, numbers: Range<usize>) -> People {
        let covariate = |name: &String| {
            let value =
                |_| if name == SEX { f64::from(random.random_bool(0.5)) } else { to_decimals(normal(random), 4) };
            Covariate { name: name.clone(), values: numbers.clone().map(value).collect() }
        };
        People { covariates: self.covariates.iter().map(covariate).collect(), numbers, ..People::default() }
    }

    /// Gives the people a trait, and returns each one's cell of the model. `counts` are their alleles at the variant
    /// outside the model, if there is one.
    pub fn add(
        &self,
        random: &mut impl Rng,
        people: &mut People,
        kind: TraitKind,
        model: &Penetrance,
        counts: &[u8],
    ) -> Vec<usize> {
        let covariates = |s: usize| people.covariates.iter().map(|covariate| covariate.values[s]).sum::<f64>();
        let risk = |s| self.gamma * covariates(s) + counts.get(s).map_or(0.0, |&count| self.delta * f64::from(count));
        let (mut risks, shares): (Vec<f64>, _) = ((0..people.numbers.len()).map(risk).collect(), model.shares());
        if kind == TraitKind::Binary {
            // Drawing the genotypes given the status is the same as sampling cases and controls from the population.
            people.cases = self.statuses(random, &risks);
            let among = |status: fn(f64) -> f64| -> Vec<f64> {
                shares.iter().zip(&model.table).map(|(share, &chance)| share * status(chance)).collect()
            };
            let weights = [among(|chance| 1.0 - chance), among(|chance| chance)];
            return people.cases.iter().map(|&case| weighted(random, &weights[usize::from(case)])).collect();
        }
        let cells: Vec<usize> = risks.iter().map(|_| weighted(random, &shares)).collect();
        if model.order() > 0 {
            for (risk, &cell) in risks.iter_mut().zip(&cells) {
                *risk += self.alpha * f64::from(random.random_bool(model.table[cell]));
            }
        }
        if kind == TraitKind::Survival {
            (people.times, people.events) = self.follow(random, &risks);
        } else {
            let skewed = |value: f64| if self.skew > 0.0 { libm::exp(self.skew * value) } else { value };
            people.quantities = risks.iter().map(|risk| to_decimals(skewed(risk + normal(random)), 6)).collect();
        }
        cells
    }

    /// The cases are those of highest liability, which is a logistic model with a fixed number of cases.
    fn statuses(&self, random: &mut impl Rng, risks: &[f64]) -> Vec<bool> {
        let mut ranked: Vec<(f64, usize)> = risks.iter().map(|risk| risk + logistic(random)).zip(0..).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut cases = vec![false; risks.len()];
        ranked[..self.cases(risks.len())].iter().for_each(|&(_, sample)| cases[sample] = true);
        cases
    }

    /// Lee and Lee's survival times: the cumulative hazard is 2 t^5 exp(risk), and censoring is uniform from 0.
    fn follow(&self, random: &mut impl Rng, risks: &[f64]) -> (Vec<f64>, Vec<bool>) {
        let times: Vec<f64> =
            risks.iter().map(|&risk| libm::pow(exponential(random) / (2.0 * libm::exp(risk)), 0.2)).collect();
        let censored = |end: f64| times.iter().map(|time| (time / end).min(1.0)).sum::<f64>() / times.len() as f64;
        let end = libm::exp(threshold([-50.0, 50.0], |log| censored(libm::exp(log)) <= self.censoring));
        let observe = |&time: &f64| {
            let leaves = end * random.random::<f64>();
            (to_decimals(time.min(leaves), 6).max(1e-6), time <= leaves)
        };
        times.iter().map(observe).unzip()
    }
}

impl People {
    pub fn ids(&self) -> impl Iterator<Item = SampleId> {
        self.numbers.clone().map(|number| SampleId {
            family: format!("F{number:04}").into(),
            individual: format!("P{number:04}").into(),
        })
    }

    /// The study that a method would get from the cohort's files with the default folds, had it no filters.
    pub fn study(
        &self,
        method: Method,
        kind: TraitKind,
        variants: Vec<Variant>,
        genotypes: &Genotypes,
    ) -> (Study, Genotypes) {
        let outcome = match kind {
            TraitKind::Binary => Outcome::Binary(self.cases.clone()),
            TraitKind::Quantitative => Outcome::Quantitative(self.quantities.clone()),
            TraitKind::Survival => Outcome::Survival { times: self.times.clone(), events: self.events.clone() },
        };
        let folds = (!method.is_unified())
            .then(|| random::folds(DEFAULT_SEED, outcome.samples(), outcome.status(), DEFAULT_FOLDS));
        let job_order = outcome.job_order(folds.as_deref().unwrap_or_default());
        let ordered = |chunk: &Arc<Chunk>| Arc::new(Chunk::permuted(&chunk.variants().collect::<Vec<_>>(), &job_order));
        let covariate =
            |own: &Covariate| Covariate { name: own.name.clone(), values: job::select(&own.values, &job_order) };
        let genotypes = Genotypes(genotypes.0.iter().map(ordered).collect());
        let study = Study {
            samples: self.ids().collect(),
            outcome: outcome.select(&job_order),
            covariates: self.covariates.iter().filter(|_| method.takes_covariates()).map(covariate).collect(),
            folds: folds.map(|folds| job::select(&folds, &job_order)).unwrap_or_default(),
            strata: Vec::new(),
            rows: (0..variants.len() as u32).collect(),
            chromosomes: variants.iter().map(|variant| variant.chromosome.parse().unwrap_or(0)).collect(),
            variants,
            not_autosomes: Vec::new(),
            lists: None,
            exclusions: Vec::new(),
            inputs: Vec::new(),
            job_order,
        };
        (study, genotypes)
    }
}
