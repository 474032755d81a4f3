//! How often each method finds the planted model.

use findings::Findings;
use methods::{method::Method, options::MethodOptions, unified::UnifiedOptions};
use rayon::prelude::*;
use shared::{chunk::Genotypes, folds::DEFAULT_FOLDS, model::Model};
use simulate::{Cohort, Error, Simulation};
use stats::{isa::Isa, tails::Z_95};

use crate::power::trial::{self, Trial};

/// The length of a replicate's interaction list. A pair that the audit keeps need not be the first by the plain test.
const AUDITED_PAIRS: usize = 100;

/// A method, with the options that it is run with on each replicate.
#[derive(Clone, Copy, Debug)]
pub struct Contender {
    /// The method.
    pub method: Method,
    /// The number of variants in a model.
    pub order: usize,
    /// Whether a unified method adjusts for main effects.
    pub adjust_main: bool,
    /// The number of permutations of each replicate.
    pub permutations: u32,
}

/// Counts the replicates that had each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// All the replicates.
    pub replicates: u32,
    /// The method could not analyse the cohort, and so found nothing.
    pub refused: u32,
    /// The planted model was optimal or, for a unified method, was the first row.
    pub detected: u32,
    /// The planted model was the first row.
    pub first: u32,
    /// The planted model won every fold.
    pub every_fold: u32,
    /// The planted model was significant after correction. If nothing was planted, some reported model was.
    pub significant: u32,
    /// The interaction list called the planted pair an interaction. If nothing was planted, it called some pair one.
    pub interaction: u32,
    /// The number of optimal models, summed over the replicates.
    pub optimal: u32,
}

impl Tally {
    fn add(self, other: Self) -> Self {
        Self {
            replicates: self.replicates + other.replicates,
            refused: self.refused + other.refused,
            detected: self.detected + other.detected,
            first: self.first + other.first,
            every_fold: self.every_fold + other.every_fold,
            significant: self.significant + other.significant,
            interaction: self.interaction + other.interaction,
            optimal: self.optimal + other.optimal,
        }
    }

    /// Counts what one scan found of the planted model.
    fn record_planted(&mut self, findings: &Findings, planted: Model) {
        let Some(rank) = findings.models.iter().position(|row| row.model == planted) else { return };
        let row = &findings.models[rank];
        let is_first = rank == 0;
        self.first += u32::from(is_first);
        self.significant += u32::from(findings.is_significant(row));
        self.interaction += u32::from(findings.is_interaction(row));
        match row.evidence.cross_validated() {
            Some(validation) => {
                self.detected += u32::from(validation.optimal);
                self.every_fold += u32::from(validation.cvc as usize == DEFAULT_FOLDS);
            }
            None => self.detected += u32::from(is_first),
        }
    }
}

/// The lower and upper ends of Wilson's 95% confidence interval for a share.
pub fn interval(hits: u32, total: u32) -> [f64; 2] {
    let hits = f64::from(hits);
    let total = f64::from(total);
    let z_squared = Z_95 * Z_95;
    let centre = hits + z_squared / 2.0;
    let margin = Z_95 * (hits * (total - hits) / total + z_squared / 4.0).sqrt();
    let share = |count: f64| (count / (total + z_squared)).clamp(0.0, 1.0);
    [share(centre - margin), share(centre + margin)]
}

impl Contender {
    /// The method's name, with any option that sets it apart.
    pub fn name(&self) -> String {
        if self.adjust_main { format!("{} --adjust-main", self.method.name) } else { self.method.name.into() }
    }

    /// Scans one cohort, and returns the tally of that one replicate.
    fn scan(&self, isa: Isa, cohort: &Cohort, genotypes: &Genotypes) -> Tally {
        let options = MethodOptions {
            method: Some(self.method),
            order: self.order,
            top: if self.method.is_interaction() { AUDITED_PAIRS } else { 1 },
            permutations: Some(self.permutations),
            unified: UnifiedOptions { adjust_main: self.adjust_main, ..UnifiedOptions::default() },
            ..MethodOptions::default()
        };
        let Some(trial) = Trial::new(isa, cohort, genotypes, &options) else {
            return Tally { replicates: 1, refused: 1, ..Tally::default() };
        };
        let places = &cohort.planted[0].places;
        // The scan cannot find a model of another order, or one that has lost a variant to the filters.
        let planted = if places.len() == self.order { trial.model(places) } else { None };
        let mut findings = trial.finish(trial.scan(), planted.as_slice());
        if self.method.is_interaction() {
            findings = trial.follow_up(findings);
        }

        let mut tally = Tally { replicates: 1, optimal: count_optimal(&findings), ..Tally::default() };
        if places.is_empty() {
            tally.significant = findings.models.iter().any(|row| findings.is_significant(row)).into();
            tally.interaction = findings.models.iter().any(|row| findings.is_interaction(row)).into();
        } else if let Some(planted) = planted {
            tally.record_planted(&findings, planted);
        }
        tally
    }
}

fn count_optimal(findings: &Findings) -> u32 {
    findings.models.iter().filter(|row| row.is_optimal()).count() as u32
}

/// Returns a tally for each contender. All of them scan the same cohorts.
pub fn tally(
    isa: Isa,
    simulation: &Simulation,
    contenders: &[Contender],
    replicates: u32,
) -> Result<Vec<Tally>, Error> {
    let scan_replicate = |replicate| {
        let simulation = trial::replicate(simulation, replicate);
        let cohort = simulation.cohort()?;
        let genotypes = cohort.genotypes();
        Ok(contenders.iter().map(|contender| contender.scan(isa, &cohort, &genotypes)).collect())
    };
    let no_replicates = || vec![Tally::default(); contenders.len()];
    let add = |left: Vec<Tally>, right: Vec<Tally>| Ok(left.into_iter().zip(right).map(|(a, b)| a.add(b)).collect());
    (0..replicates).into_par_iter().map(scan_replicate).try_reduce(no_replicates, add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_r() {
        // The expected values are R's prop.test(hits, total, correct = FALSE)$conf.int.
        for (hits, total, expected) in [(81, 263, [0.255_288_5, 0.366_209_6]), (0, 20, [0.0, 0.161_125_2])] {
            assert!(interval(hits, total).iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7));
        }
    }
}
