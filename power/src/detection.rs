//! How often each method finds the planted model.

use coordinator::prepare::Settings;
use rayon::prelude::*;
use shared::{chunk::Genotypes, isa::Isa, job::DEFAULT_FOLDS, method::Method, stats::tails::Z_95 as Z};
use simulate::{Cohort, Error, Simulation};

use crate::trial::{self, Trial};

/// A method as it is run on each replicate.
#[derive(Clone, Copy, Debug)]
pub struct Contender {
    pub method: Method,
    pub order: usize,
    pub adjust_main: bool,
    pub permutations: u32,
}

/// Numbers of replicates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub replicates: u32,
    /// The method could not analyse the cohort, and so found nothing.
    pub refused: u32,
    /// The planted model is optimal, or for a unified method is the first row.
    pub detected: u32,
    pub first: u32,
    /// It won every fold.
    pub every_fold: u32,
    /// It is significant after correction; or, where nothing is planted, the best model is.
    pub significant: u32,
    /// The total number of optimal models.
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
            optimal: self.optimal + other.optimal,
        }
    }
}

/// Wilson's 95% interval for a share.
pub fn interval(hits: u32, total: u32) -> [f64; 2] {
    let (hits, total) = (f64::from(hits), f64::from(total));
    let spread = Z * (hits * (total - hits) / total + Z * Z / 4.0).sqrt();
    [-spread, spread].map(|spread| ((hits + Z * Z / 2.0 + spread) / (total + Z * Z)).clamp(0.0, 1.0))
}

impl Contender {
    pub fn name(&self) -> String {
        format!("{}{}", self.method.name, if self.adjust_main { " --adjust-main" } else { "" })
    }

    fn attempt(&self, isa: Isa, cohort: &Cohort, genotypes: &Genotypes) -> Tally {
        let settings = Settings { top: 1, adjust_main: self.adjust_main, ..Settings::new(self.method, self.order) };
        let Some(trial) = Trial::new(isa, cohort, genotypes, &settings, self.permutations) else {
            return Tally { replicates: 1, refused: 1, ..Tally::default() };
        };
        let places = &cohort.planted[0].places;
        let planted = trial.model(places).filter(|_| places.len() == self.order);
        let findings = trial.finish(trial.work(|_| true), planted.as_slice());
        let rank = findings.models.iter().position(|row| Some(row.model) == planted);
        let validation = rank.and_then(|rank| findings.models[rank].evidence.validation());

        let mut judged = findings.models.iter().filter(|row| places.is_empty() || Some(row.model) == planted);
        let validations = findings.models.iter().filter_map(|row| row.evidence.validation());
        Tally {
            replicates: 1,
            refused: 0,
            detected: validation.map_or(rank == Some(0), |validation| validation.optimal).into(),
            first: (rank == Some(0)).into(),
            every_fold: validation.is_some_and(|validation| validation.cvc as usize == DEFAULT_FOLDS).into(),
            significant: judged.any(|row| findings.is_significant(row)).into(),
            optimal: validations.filter(|validation| validation.optimal).count() as u32,
        }
    }
}

/// Each contender's tally. All of them see the same cohorts.
pub fn tally(
    isa: Isa,
    simulation: &Simulation,
    contenders: &[Contender],
    replicates: u32,
) -> Result<Vec<Tally>, Error> {
    let one = |k| {
        let simulation = trial::replicate(simulation, k);
        let cohort = simulation.cohort()?;
        let genotypes = cohort.genotypes();
        Ok(contenders.iter().map(|contender| contender.attempt(isa, &cohort, &genotypes)).collect())
    };
    let add = |a: Vec<Tally>, b: Vec<Tally>| Ok(a.into_iter().zip(b).map(|(a, b)| a.add(b)).collect());
    (0..replicates).into_par_iter().map(one).try_reduce(|| vec![Tally::default(); contenders.len()], add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_r() {
        // prop.test(hits, total, correct = FALSE)$conf.int
        for (hits, total, expected) in [(81, 263, [0.255_288_5, 0.366_209_6]), (0, 20, [0.0, 0.161_125_2])] {
            assert!(interval(hits, total).iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7));
        }
    }
}
