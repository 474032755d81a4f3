//! A labelled model's two risk groups, set against each other.

use shared::cells::{Cells, Labels};
use stats::{
    bits,
    isa::Isa,
    outcome::{Outcome, TraitKind},
    proportional,
    regression::{ModelTerms, Regression},
    select,
    survival::{self, Lifetimes, Timeline},
    tails::PValue,
};

/// Two sets of samples. A sample that lacks one of the model's calls is in neither.
#[derive(Clone, Debug)]
pub struct RiskGroups {
    pub low: Vec<u64>,
    pub high: Vec<u64>,
}

impl RiskGroups {
    pub fn new(cells: &Cells, labels: Labels) -> Self {
        Self { low: cells.high_risk(Labels(!labels.0)), high: cells.high_risk(labels) }
    }

    fn both(&self) -> Vec<u64> {
        self.low.iter().zip(&self.high).map(|(low, high)| low | high).collect()
    }

    /// The regression term that sets the high-risk group against the low-risk one.
    pub fn terms(&self) -> ModelTerms {
        ModelTerms { included: self.both(), terms: vec![ModelTerms::indicator(self.high.clone())] }
    }

    /// The log-rank chi-square.
    pub fn log_rank(&self, lifetimes: &Lifetimes) -> f64 {
        survival::log_rank(&Timeline::new(lifetimes), &self.both(), &self.high)
    }

    /// The test of whether the groups' hazard ratio is constant, in a Cox model with the covariates.
    pub fn proportional_hazards(&self, isa: Isa, outcome: &Outcome, covariates: &[Vec<f64>]) -> Option<PValue> {
        if outcome.kind() != TraitKind::Survival {
            return None;
        }
        let members: Vec<u32> = bits::members(&self.both()).map(|sample| sample as u32).collect();
        let mut terms: Vec<Vec<f64>> = covariates.iter().map(|values| select(values, &members)).collect();
        terms.push(members.iter().map(|&sample| f64::from(bits::contains(&self.high, sample as usize))).collect());
        let outcome = outcome.select(&members);
        let Outcome::Survival(lifetimes) = &outcome else { return None };
        let predictors = Regression::new(isa, &outcome, &terms).ok()?.predictors();
        Some(PValue::chi_square(proportional::statistic(lifetimes, &terms, &predictors)?, 1))
    }
}
