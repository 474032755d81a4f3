//! Small cohorts with everything that strains a fit or a screen, for the property tests.

use rand::{Rng, RngExt};
use shared::{
    chunk::MISSING,
    random::{self, Purpose},
};

use crate::{Cohort, Design, normal};

fn one_of<T: Copy>(random: &mut impl Rng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

/// The samples in ascending order of a key.
fn ranked(keys: &[f64]) -> Vec<usize> {
    let mut samples: Vec<usize> = (0..keys.len()).collect();
    samples.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    samples
}

impl Cohort {
    /// The seed picks the size and a mix of rare alleles, linkage, missing calls, censoring, ties, imbalance, strong
    /// effects, confounding, outliers and separation. There must be at least 14 variants.
    pub fn awkward(seed: u64, variants: usize) -> Self {
        let random = &mut random::stream(seed, Purpose::Simulation, 1);
        let design = Design {
            frequencies: one_of(random, &[0.01, 0.05])..one_of(random, &[0.1, 0.5, 1.0]),
            missing: one_of(random, &[0.0, 0.01, 0.15]),
            linkage: one_of(random, &[0.0, 0.0, 0.95]),
            interaction: one_of(random, &[0.0, 0.5, 3.0]),
            main_effect: one_of(random, &[0.0, 0.7, 3.0]),
            covariates: one_of(random, &[0, 1, 2, 2, 5]),
            covariate_effect: one_of(random, &[0.0, 0.5, 2.0]),
            confounding: one_of(random, &[0.0, 1.0, 10.0]),
            baseline: one_of(random, &[0.0, -2.0, 1.5]),
            censoring: one_of(random, &[1e-9, 0.4, 0.4, 8.0]),
            resolution: one_of(random, &[1e-9, 1e-9, 0.1, 1.0]),
            ..Design::new(seed, one_of(random, &[60, 120, 300, 700, 2100]), variants)
        };
        let mut cohort = design.cohort();
        if random.random_bool(0.25) {
            cohort.end_follow_up(random.random_range(0.2..0.9));
        }
        if random.random_bool(0.25) {
            cohort
                .quantities
                .iter_mut()
                .for_each(|quantity| *quantity += normal(random) / normal(random).abs().max(0.005));
        }
        if !cohort.covariates.is_empty() {
            cohort.add_awkward_covariate(random);
        }
        // A slip of the keyboard, which hides a covariate's effect except where that sample lacks a call.
        if let Some(covariate) = cohort.covariates.first_mut().filter(|_| random.random_bool(0.2)) {
            covariate[0] = one_of(random, &[-30.0, 30.0, 999.0]);
            cohort.codes[2][0] = MISSING as u8;
        }
        for variant in [variants - 1, variants - 3, variants / 2 + 1] {
            cohort.follow_a_trait(random, variant);
        }
        cohort
    }

    /// Censors everyone who is left at a quantile of the times.
    fn end_follow_up(&mut self, quantile: f64) {
        let end = self.times[ranked(&self.times)[(quantile * self.times.len() as f64) as usize]];
        for (time, event) in self.times.iter_mut().zip(&mut self.events).filter(|(time, _)| **time > end) {
            (*time, *event) = (end, false);
        }
    }

    fn add_awkward_covariate(&mut self, random: &mut impl Rng) {
        let (kind, samples) = (random.random_range(0..6), self.cases.len());
        let value = |s: usize| match kind {
            // A pair's interaction, which neither variant shows alone.
            0 => f64::from((self.codes[3][s] + self.codes[5][s]) % 2) + 0.1 * normal(random),
            1 => f64::from(self.codes[5][s] == 1),
            // A rare level of a factor, and one with neither cases nor events.
            2 => f64::from(s < 3),
            3 => f64::from(s < samples / 4 && !self.cases[s] && !self.events[s]),
            _ => libm::exp(1.5 * normal(random)),
        };
        let covariate = (0..samples).map(value).collect();
        if kind < 5 {
            self.covariates.push(covariate);
        }
    }

    /// Gives the samples at one extreme of a trait or covariate a genotype of their own, or no call.
    fn follow_a_trait(&mut self, random: &mut impl Rng, variant: usize) {
        let flags = |flags: &[bool]| flags.iter().map(|&flag| f64::from(flag)).collect::<Vec<_>>();
        let mut keys = vec![
            self.times.clone(),
            self.times.clone(),
            self.quantities.clone(),
            flags(&self.cases),
            flags(&self.events),
        ];
        keys.extend(self.covariates.last().cloned());
        let mut samples = ranked(&keys[random.random_range(0..keys.len())]);
        if random.random_bool(0.5) {
            samples.reverse();
        }
        let (code, codes) = (one_of(random, &[1, 2, 2, MISSING as u8]), &mut self.codes[variant]);
        if code != MISSING as u8 && random.random_bool(0.7) {
            codes.iter_mut().filter(|own| **own == code).for_each(|own| *own = 0);
        }
        let count = libm::pow(samples.len() as f64 / 5.0, random.random()) as usize;
        samples[..count].iter().for_each(|&sample| codes[sample] = code);
    }
}
