//! Small cohorts for the tests, held call by call so that a test can change any of them.

mod awkward;

use std::{fs::File, io, ops::Range, path::Path, sync::Arc};

use rand::{Rng, RngExt};
use shared::{
    chunk::{CHUNK, Chunk, Genotypes, MISSING},
    job::Job,
    method::{Method, TraitKind},
    random::{self, Purpose},
    study::{Covariate, Variant},
};

use crate::{
    draws::{exponential, normal},
    files,
    people::{self, People},
};

/// What to simulate. Effects are on the log-odds, log-hazard or standard-deviation scale, as suits each trait.
#[derive(Clone, Debug)]
pub struct Design {
    pub seed: u64,
    pub samples: usize,
    pub variants: usize,
    /// Allele frequencies are uniform on this.
    pub frequencies: Range<f64>,
    pub missing: f64,
    /// The chance that a call repeats the previous variant's, within blocks of eight variants.
    pub linkage: f64,
    /// Each trait has its own planted pair. Risk is higher where the two allele counts sum to an odd number, which
    /// at an allele frequency of a half leaves neither variant any effect of its own.
    pub interaction: f64,
    /// For each allele of the first variant.
    pub main_effect: f64,
    pub covariates: usize,
    pub covariate_effect: f64,
    /// How much of the second variant's allele count is added to the first covariate.
    pub confounding: f64,
    /// The log-odds of a case at average risk.
    pub baseline: f64,
    /// The hazard of censoring, where that of an event at average risk is 1.
    pub censoring: f64,
    /// Times are rounded up to multiples of this, which ties them.
    pub resolution: f64,
}

#[derive(Clone, Debug)]
pub struct Cohort {
    /// For each variant, each sample's code.
    pub codes: Vec<Vec<u8>>,
    pub cases: Vec<bool>,
    pub quantities: Vec<f64>,
    pub times: Vec<f64>,
    pub events: Vec<bool>,
    /// The second is 0 or 1, and the others are normal.
    pub covariates: Vec<Vec<f64>>,
}

const KINDS: [TraitKind; 3] = [TraitKind::Binary, TraitKind::Survival, TraitKind::Quantitative];

impl Design {
    /// Common variants with no effect and no missing calls, and two covariates that do have one.
    pub fn new(seed: u64, samples: usize, variants: usize) -> Self {
        Self {
            seed,
            samples,
            variants,
            frequencies: 0.05..0.5,
            missing: 0.0,
            linkage: 0.0,
            interaction: 0.0,
            main_effect: 0.0,
            covariates: 2,
            covariate_effect: 0.5,
            confounding: 0.0,
            baseline: 0.0,
            censoring: 0.4,
            resolution: 1e-7,
        }
    }

    /// The places of a trait's planted pair.
    pub fn planted(&self, kind: TraitKind) -> [usize; 2] {
        let first = KINDS.iter().position(|&other| other == kind).expect("every kind is listed");
        [first + 1, first + 4].map(|seventh| seventh * self.variants / 7)
    }

    fn genotypes(&self, random: &mut impl Rng) -> Vec<Vec<u8>> {
        let planted = KINDS.map(|kind| self.planted(kind));
        let mut codes: Vec<Vec<u8>> = Vec::with_capacity(self.variants);
        for variant in 0..self.variants {
            let is_planted = self.interaction != 0.0 && planted.as_flattened().contains(&variant);
            let frequency = if is_planted { 0.5 } else { random.random_range(self.frequencies.clone()) };
            let previous = codes.last().filter(|_| self.linkage > 0.0 && variant % 8 != 0 && !is_planted);
            let call = |sample: usize| match previous {
                Some(previous) if random.random_bool(self.linkage) => previous[sample],
                _ => {
                    let draw: f64 = random.random();
                    u8::from(draw < frequency * frequency) + u8::from(draw < frequency * (2.0 - frequency))
                }
            };
            codes.push((0..self.samples).map(call).collect());
        }
        codes
    }

    pub fn cohort(&self) -> Cohort {
        let random = &mut random::stream(self.seed, Purpose::Fixture, 0);
        let mut codes = self.genotypes(random);
        let mut covariate = |index: usize, sample: usize| match index {
            0 => normal(random) + self.confounding * f64::from(codes[1][sample]),
            1 => f64::from(random.random_bool(0.5)),
            _ => normal(random),
        };
        let covariates: Vec<Vec<f64>> = (0..self.covariates)
            .map(|index| (0..self.samples).map(|sample| (covariate(index, sample) * 1e4).round() / 1e4).collect())
            .collect();
        let [odds, hazards, means] = KINDS.map(|kind| {
            let [first, second] = self.planted(kind);
            let risk = |s: usize| {
                self.interaction * f64::from((codes[first][s] + codes[second][s]) % 2)
                    + self.main_effect * f64::from(codes[0][s])
                    + self.covariate_effect * covariates.iter().take(2).map(|covariate| covariate[s]).sum::<f64>()
            };
            let risks: Vec<f64> = (0..self.samples).map(risk).collect();
            let mean = shared::stats::mean(&risks);
            risks.into_iter().map(move |risk| risk - mean)
        });
        let cases = odds.map(|odds| random.random_bool(1.0 / (1.0 + libm::exp(-odds - self.baseline)))).collect();
        let quantities = means.map(|mean| ((mean + normal(random)) * 1e4).round() / 1e4).collect();
        let follow = |hazard: f64| {
            let (event, censoring) = (exponential(random) / libm::exp(hazard), exponential(random) / self.censoring);
            ((event.min(censoring) / self.resolution).ceil() / self.resolution.recip(), event < censoring)
        };
        let (times, events) = hazards.map(follow).unzip();
        if self.missing > 0.0 {
            codes
                .iter_mut()
                .flatten()
                .filter(|_| random.random_bool(self.missing))
                .for_each(|code| *code = MISSING as u8);
        }
        Cohort { codes, cases, quantities, times, events, covariates }
    }
}

impl Cohort {
    /// The variants are spread over four chromosomes.
    fn variants(&self) -> Vec<Variant> {
        let variant = |place| crate::variant(place, 1 + 4 * place / self.codes.len(), 1000 * (place + 1));
        (0..self.codes.len()).map(variant).collect()
    }

    fn genotypes(&self) -> Genotypes {
        Genotypes(self.codes.chunks(CHUNK).map(|codes| Arc::new(Chunk::from_codes(self.cases.len(), codes))).collect())
    }

    fn people(&self) -> People {
        let covariate = |(index, values): (usize, &Vec<f64>)| Covariate {
            name: [people::AGE, people::SEX].get(index).map_or_else(|| format!("pc{}", index - 1), |&name| name.into()),
            values: values.clone(),
        };
        People {
            numbers: 1..self.cases.len() + 1,
            cases: self.cases.clone(),
            quantities: self.quantities.clone(),
            times: self.times.clone(),
            events: self.events.clone(),
            covariates: self.covariates.iter().enumerate().map(covariate).collect(),
        }
    }

    /// Writes `.bed`, `.bim`, `.fam` (with the case status) and `.pheno.tsv` after the prefix.
    pub fn write(&self, prefix: &Path) -> io::Result<()> {
        let create = |extension| File::create(prefix.with_added_extension(extension)).map(io::BufWriter::new);
        files::write_bed(self.genotypes().0.into_iter(), &mut create("bed")?)?;
        files::write_bim(self.variants().into_iter(), &mut create("bim")?)?;
        files::write_fam(&self.people(), &mut create("fam")?)?;
        files::write_table(&self.people(), &mut create("pheno.tsv")?)
    }

    /// The job that a method would get from the cohort's files, had they no filters.
    pub fn job(&self, method: Method, kind: TraitKind, order: usize) -> (Job, Genotypes) {
        let (study, genotypes) = self.people().study(method, kind, self.variants(), &self.genotypes());
        (Job::new(&study, method, order), genotypes)
    }
}
