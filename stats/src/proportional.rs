//! Grambsch and Therneau's test of proportional hazards, as R's `cox.zph` has it by default.

use super::{ldl::Ldl, survival};

/// A sum of risks, and of the terms and their products weighted by them.
#[derive(Clone)]
struct Moments {
    risk: f64,
    terms: Vec<f64>,
    products: Vec<f64>,
}

impl Moments {
    fn add(&mut self, risk: f64, x: &[f64]) {
        self.risk += risk;
        self.terms.iter_mut().zip(x).for_each(|(sum, x)| *sum += risk * x);
        self.products.iter_mut().enumerate().for_each(|(k, sum)| *sum += risk * x[k / x.len()] * x[k % x.len()]);
    }
}

/// The score statistic, on one degree of freedom, for letting the last term's effect change with the Kaplan-Meier
/// estimate. The samples are in a job's order, and `predictors` come from the fit of all the terms.
pub fn statistic(times: &[f64], events: &[bool], terms: &[Vec<f64>], predictors: &[f64]) -> Option<f64> {
    let (groups, size, last) = (survival::event_groups(times, events), terms.len(), terms.len() - 1);
    let scales: Vec<(f64, f64)> = terms.iter().map(|term| crate::mean_and_spread(term)).collect();
    let x = |sample: usize| {
        terms
            .iter()
            .zip(&scales)
            .map(|(term, (mean, spread))| (term[sample] - mean) / spread.max(1e-300))
            .collect::<Vec<_>>()
    };
    // The survival just before each time. Any linear function of it gives the same test.
    let before = |surviving: &mut f64, group: &std::ops::Range<usize>| {
        Some(std::mem::replace(surviving, *surviving * group.start as f64 / group.end as f64))
    };
    let mut clock: Vec<f64> = groups.iter().rev().scan(1.0, before).collect();
    clock.reverse();

    let empty = Moments { risk: 0.0, terms: vec![0.0; size], products: vec![0.0; size * size] };
    let (mut at_risk, mut next, mut score, mut information) =
        (empty.clone(), 0, vec![0.0; size + 1], vec![0.0; (size + 1) * (size + 1)]);
    for (group, time) in groups.iter().zip(clock) {
        let mut tied = empty.clone();
        (std::mem::replace(&mut next, group.end)..group.end)
            .for_each(|sample| at_risk.add(libm::exp(predictors[sample]), &x(sample)));
        group.clone().for_each(|sample| tied.add(libm::exp(predictors[sample]), &x(sample)));
        for (k, sample) in group.clone().enumerate() {
            // Efron: each tied event in turn sees a smaller share of the others.
            let gone = k as f64 / group.len() as f64;
            let mean =
                |all: &[f64], own: &[f64], k: usize| (all[k] - gone * own[k]) / (at_risk.risk - gone * tied.risk);
            let means: Vec<f64> = (0..size).map(|k| mean(&at_risk.terms, &tied.terms, k)).collect();
            let (own, weight) = (x(sample), |term: usize| if term == size { time } else { 1.0 });
            for (row, a) in (0..=size).map(|row| (row, row.min(last))) {
                score[row] += weight(row) * (own[a] - means[a]);
                for (column, b) in (0..=row).map(|column| (column, column.min(last))) {
                    let covariance = mean(&at_risk.products, &tied.products, a * size + b) - means[a] * means[b];
                    information[row * (size + 1) + column] += weight(row) * weight(column) * covariance;
                }
            }
        }
    }
    let information = Ldl::new(size + 1, 1e-8, |row, column| information[row * (size + 1) + column]);
    information.pivots()[last..].iter().all(|&pivot| pivot > 0.0).then(|| information.whiten(score)[size].powi(2))
}
