//! Where a model's fit starts. A few sums give nearly Newton's first step, and so save a pass over the samples.

use super::{batch::ModelTerms, design::Regression};
use crate::{bits, ldl::Ldl};

/// The samples that have the same value of each of a model's terms.
struct Group {
    samples: Vec<u64>,
    /// A 1 for the intercept, and then those values.
    terms: Vec<f64>,
}

fn groups_of(model: &ModelTerms) -> Vec<Group> {
    let mut groups = vec![Group { samples: model.included.clone(), terms: vec![1.0] }];
    for [ones, twos] in &model.terms {
        let zeros: Vec<u64> = ones.iter().zip(twos).map(|(ones, twos)| !(ones | twos)).collect();
        let mut split = Vec::new();
        for group in &groups {
            for (value, with_value) in [(0.0, &zeros), (1.0, ones), (2.0, twos)] {
                let samples = bits::intersection(&group.samples, with_value);
                if samples.iter().any(|&word| word != 0) {
                    split.push(Group { samples, terms: [&group.terms[..], &[value]].concat() });
                }
            }
        }
        groups = split;
    }
    groups
}

impl Regression {
    /// The fit on the covariates, with a step in the model's terms and the intercept.
    pub(super) fn start_for(&self, model: &ModelTerms) -> Vec<f64> {
        if self.fitted.is_some() && !model.terms.is_empty() {
            let step = self.first_step(model);
            // A longer step is that of a small group, for which it overshoots.
            if step.iter().all(|step| step.abs() < 1.0) {
                return self.start_after(&step);
            }
        }
        let mut start = self.start.clone();
        start.resize(self.shared_terms + self.products() + model.terms.len(), 0.0);
        start
    }

    /// The fit on the covariates, moved by a step that has a value for the intercept and then for each model term.
    pub(super) fn start_after(&self, step: &[f64]) -> Vec<f64> {
        let mut start = [&self.start, &vec![0.0; self.products()], &step[1..]].concat();
        if self.response.intercepts() > 0 {
            start[0] += step[0];
        }
        start
    }

    /// Newton's step in the intercept and the model's terms, with the covariates' coefficients held fixed.
    fn first_step(&self, model: &ModelTerms) -> Vec<f64> {
        let groups = groups_of(model);
        let sums: Vec<[f64; 2]> = groups.iter().map(|group| self.score_and_weight(&group.samples)).collect();
        let score = |term: usize| groups.iter().zip(&sums).map(|(group, [score, _])| score * group.terms[term]).sum();
        let information = |row: usize, column: usize| {
            groups.iter().zip(&sums).map(|(group, [_, weight])| weight * group.terms[row] * group.terms[column]).sum()
        };
        let terms = 1 + model.terms.len();
        Ldl::new(terms, self.tolerance, information).solve((0..terms).map(score).collect())
    }
}
