//! Where a subject's fit starts. A few sums give nearly Newton's first step, and so save a pass over the samples.

use super::{ModelTerms, Regression, Response};
use crate::{bits, ldl::Ldl};

/// The samples that have the same value of each of a subject's own terms.
struct Group {
    samples: Vec<u64>,
    /// A 1 for the intercept, and then those values.
    terms: Vec<f64>,
}

fn groups_of(subject: &ModelTerms) -> Vec<Group> {
    let mut groups = vec![Group { samples: subject.included.clone(), terms: vec![1.0] }];
    for [ones, twos] in &subject.terms {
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
    /// The fit on the covariates, with a step in the subject's own terms and the intercept.
    pub(super) fn start_for(&self, subject: &ModelTerms) -> Vec<f64> {
        let mut start = self.start.clone();
        start.resize(self.shared_terms + subject.terms.len(), 0.0);
        if self.sums.is_none() || subject.terms.is_empty() {
            return start;
        }
        let groups = groups_of(subject);
        let sums: Vec<[f64; 2]> = groups.iter().map(|group| self.score_and_weight(&group.samples)).collect();
        let score = |term: usize| groups.iter().zip(&sums).map(|(group, [score, _])| score * group.terms[term]).sum();
        let information = |row: usize, column: usize| {
            groups.iter().zip(&sums).map(|(group, [_, weight])| weight * group.terms[row] * group.terms[column]).sum()
        };
        let terms = 1 + subject.terms.len();
        let step = Ldl::new(terms, self.tolerance, information).solve((0..terms).map(score).collect());
        // A longer step is that of a small group, for which it overshoots.
        if step.iter().all(|step| step.abs() < 1.0) {
            start[self.shared_terms..].copy_from_slice(&step[1..]);
            if !matches!(self.response, Response::Cox(_)) {
                start[0] += step[0];
            }
        }
        start
    }
}
