//! Tests each variant of the reported models by itself, and looks for signs of faulty genotyping.

use methods::factors::FactorTests;
use shared::{
    cells::Cells,
    chunk::{Calls, Chunk, MISSING},
    index::Place,
    model::Model,
    quality,
    source::LoadedGenotypes,
    study::Study,
};
use stats::{bits, tails::PValue};

use crate::reported::SingleVariant;

/// A variant fails quality control below these p-values of its missingness and of Hardy-Weinberg equilibrium.
const MISSINGNESS: f64 = 1e-5;
const EQUILIBRIUM: f64 = 1e-6;
/// Missingness with a lower score statistic is not fitted. The level above needs a likelihood ratio of 19.5.
const WORTH_A_FIT: f64 = 6.0;

/// Where most of at least this many variants are out of equilibrium, the cause is the cohort and not their genotyping.
/// A faulty variant is reported with partners that are sound, so a few of those cannot make such a majority.
const FEWEST_TO_JUDGE_MATING: usize = 10;

/// Forgets the tests of equilibrium in a cohort that does not mate at random, such as a panel of inbred lines.
pub fn allow_for_inbreeding(variants: &mut [SingleVariant]) {
    let failures = variants.iter().filter(|variant| variant.is_out_of_equilibrium).count();
    if variants.len() >= FEWEST_TO_JUDGE_MATING && 2 * failures > variants.len() {
        for variant in variants {
            variant.is_out_of_equilibrium = false;
        }
    }
}

pub struct VariantTests<'a> {
    study: &'a Study,
    genotypes: &'a LoadedGenotypes,
    tests: &'a FactorTests,
    /// The samples in which equilibrium is tested.
    unaffected: Vec<u64>,
}

impl<'a> VariantTests<'a> {
    pub fn new(study: &'a Study, genotypes: &'a LoadedGenotypes, tests: &'a FactorTests) -> Self {
        let unaffected = bits::set_of(study.samples.len(), |sample| !study.outcome.is_case(sample));
        Self { study, genotypes, tests, unaffected }
    }

    pub fn test(&self, places: &[Place]) -> Vec<SingleVariant> {
        let cells: Vec<Cells> =
            places.iter().map(|&place| self.study.cells(self.genotypes, Model::new([place]))).collect();
        let judge = |(&place, p)| self.judge(place, p);
        places.iter().zip(self.tests.main_effects(&cells)).map(judge).collect()
    }

    fn judge(&self, place: Place, p: Option<PValue>) -> SingleVariant {
        let calls = self.genotypes.calls(self.study.row(place));
        let is_out_of_equilibrium = self.study.is_on_autosome(place)
            && quality::hardy_weinberg(calls.counts_within(&self.unaffected)) < EQUILIBRIUM;
        SingleVariant { p, is_out_of_equilibrium, missingness_follows_trait: self.missingness_follows_the_trait(calls) }
    }

    fn missingness_follows_the_trait(&self, calls: Calls) -> bool {
        let samples = self.study.samples.len();
        let everyone = bits::all(samples);
        let missing: Vec<u64> = calls.with_code(MISSING).zip(&everyone).map(|(missing, real)| missing & real).collect();
        let [score, weight] = self.tests.regression().score_and_weight(&missing);
        let [_, total_weight] = self.tests.regression().score_and_weight(&everyone);
        if score * score <= WORTH_A_FIT * weight * (1.0 - weight / total_weight) {
            return false;
        }
        let codes = (0..samples).map(|sample| bits::contains(&missing, sample).into()).collect();
        let indicator = Chunk::from_codes(samples, &[codes]);
        let cells = Cells::new(samples, &[indicator.calls(0)]);
        self.tests.main_effects(&[cells])[0].is_some_and(|p| p.value() < MISSINGNESS)
    }
}
