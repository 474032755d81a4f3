//! A labelled model's two risk groups, set against each other.

use crate::{
    bits,
    cells::{Cells, Labels},
    isa::Isa,
    job::{Outcome, select},
    regression::{Precision, Regression, Subject, Test},
    stats::{proportional, survival, tails::PValue},
};

pub struct Groups {
    pub low: Vec<u64>,
    pub high: Vec<u64>,
}

impl Groups {
    pub fn new(cells: &Cells, labels: Labels) -> Self {
        Self { low: cells.high_risk(Labels(!labels.0)), high: cells.high_risk(labels) }
    }

    fn both(&self) -> Vec<u64> {
        self.low.iter().zip(&self.high).map(|(low, high)| low | high).collect()
    }

    /// The test of each high-risk group, with the regression's covariates.
    pub fn tests(regression: &Regression, groups: &[Self]) -> Vec<Option<Test>> {
        let subject = |own: &Self| Subject { included: own.both(), terms: vec![Subject::indicator(own.high.clone())] };
        regression.test(&groups.iter().map(subject).collect::<Vec<_>>(), true, Precision::Full)
    }

    /// The log-rank chi-square.
    pub fn log_rank(&self, times: &[f64], events: &[bool]) -> f64 {
        survival::log_rank(&survival::event_groups(times, events), &self.both(), &self.high)
    }

    /// The test of whether the groups' hazard ratio is constant, in a Cox model with the covariates.
    pub fn proportional_hazards(&self, isa: Isa, outcome: &Outcome, covariates: &[Vec<f64>]) -> Option<PValue> {
        let members: Vec<u32> = bits::members(&self.both()).map(|sample| sample as u32).collect();
        let group = members.iter().map(|&sample| f64::from(bits::contains(&self.high, sample as usize))).collect();
        let terms: Vec<Vec<f64>> = covariates.iter().map(|values| select(values, &members)).chain([group]).collect();
        let outcome = outcome.select(&members);
        let (predictors, Outcome::Survival { times, events }) =
            (Regression::new(isa, &outcome, &terms).ok()?.predictors(), &outcome)
        else {
            return None;
        };
        Some(PValue::chi_square(proportional::statistic(times, events, &terms, &predictors)?, 1))
    }
}

/// One step of a Kaplan-Meier curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub time: f64,
    /// From this time on.
    pub surviving: f64,
}

/// A group's curve, from time 0 to its last time. The samples are in a job's order.
pub fn kaplan_meier(times: &[f64], events: &[bool], group: &[u64]) -> Vec<Step> {
    let (members, mut steps): (Vec<usize>, _) =
        (bits::members(group).collect(), vec![Step { time: 0.0, surviving: 1.0 }]);
    for (later, &sample) in members.iter().enumerate().rev().filter(|&(later, &sample)| events[sample] || later == 0) {
        let surviving =
            steps[steps.len() - 1].surviving * if events[sample] { later as f64 / (later + 1) as f64 } else { 1.0 };
        steps.pop_if(|step| step.time == times[sample] && step.time > 0.0);
        steps.push(Step { time: times[sample], surviving });
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_worked_by_hand() {
        // Of the five in the group, one dies at 1, one is censored then, two die at 6, and one is censored at 8.
        let steps = kaplan_meier(&[9.0, 8.0, 6.0, 6.0, 1.0, 1.0], &[true, false, true, true, false, true], &[0b111110]);
        let expected = [(0.0, 1.0), (1.0, 0.8), (6.0, 0.8 / 3.0), (8.0, 0.8 / 3.0)];
        assert!(
            steps.len() == 4
                && steps
                    .iter()
                    .zip(expected)
                    .all(|(step, own)| step.time == own.0 && (step.surviving - own.1).abs() < 1e-15)
        );
    }
}
