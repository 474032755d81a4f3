//! Grambsch and Therneau's test of proportional hazards, as R's `cox.zph` has it by default.

use crate::{
    bits,
    ldl::Ldl,
    survival::{Curve, Efron, EventGroup, Lifetimes, Timeline},
};

/// A sum of risks, and of the terms and their products weighted by them.
struct Moments {
    risk: f64,
    terms: Vec<f64>,
    /// Row-major, with a row and a column for each term.
    products: Vec<f64>,
}

impl Moments {
    fn new(terms: usize) -> Self {
        Self { risk: 0.0, terms: vec![0.0; terms], products: vec![0.0; terms * terms] }
    }

    fn add(&mut self, risk: f64, values: &[f64]) {
        self.risk += risk;
        for (row, value) in values.iter().enumerate() {
            self.terms[row] += risk * value;
            for (column, other) in values.iter().enumerate() {
                self.products[row * values.len() + column] += risk * value * other;
            }
        }
    }

    /// The moments of the risk set that one of some tied events sees.
    fn of_risk_set(efron: &Efron<f64>, survivors: &Self, tied: &Self) -> Self {
        let sums = |survivors: &[f64], tied: &[f64]| {
            survivors.iter().zip(tied).map(|(&survivors, &tied)| efron.risk_set_sum(survivors, tied)).collect()
        };
        Self {
            risk: efron.risk_set_sum(survivors.risk, tied.risk),
            terms: sums(&survivors.terms, &tied.terms),
            products: sums(&survivors.products, &tied.products),
        }
    }

    fn mean(&self, term: usize) -> f64 {
        self.terms[term] / self.risk
    }

    fn covariance(&self, a: usize, b: usize) -> f64 {
        self.products[a * self.terms.len() + b] / self.risk - self.mean(a) * self.mean(b)
    }
}

/// The score and the information of the terms and of one more, which is the last term times a function of time.
struct TrendTest {
    score: Vec<f64>,
    /// Row-major, filled on and below the diagonal.
    information: Vec<f64>,
}

impl TrendTest {
    fn new(terms: usize) -> Self {
        let size = terms + 1;
        Self { score: vec![0.0; size], information: vec![0.0; size * size] }
    }

    /// `values` are the terms of the sample that has the event, and `clock` is the function of time.
    fn add_event(&mut self, values: &[f64], risk_set: &Moments, clock: f64) {
        let size = self.score.len();
        let last = values.len() - 1;
        let factor = |index: usize| if index > last { clock } else { 1.0 };
        for row in 0..size {
            let term = row.min(last);
            self.score[row] += factor(row) * (values[term] - risk_set.mean(term));
            for column in 0..=row {
                let covariance = risk_set.covariance(term, column.min(last));
                self.information[row * size + column] += factor(row) * factor(column) * covariance;
            }
        }
    }

    /// It is `None` where the last term, or its product with time, adds nothing to the terms before it.
    fn statistic(self) -> Option<f64> {
        let size = self.score.len();
        let information = Ldl::new(size, 1e-8, |row, column| self.information[row * size + column]);
        let is_testable = information.pivots()[size - 2..].iter().all(|&pivot| pivot > 0.0);
        is_testable.then(|| information.whiten(self.score)[size - 1].powi(2))
    }
}

fn standardised(term: &[f64]) -> Vec<f64> {
    let (mean, spread) = crate::mean_and_spread(term);
    term.iter().map(|value| (value - mean) / spread.max(1e-300)).collect()
}

/// The score statistic, on one degree of freedom, for letting the last term's effect change with the Kaplan-Meier
/// estimate. The samples are in a job's order, and `predictors` come from the fit of all the terms.
pub fn statistic(lifetimes: &Lifetimes, terms: &[Vec<f64>], predictors: &[f64]) -> Option<f64> {
    let terms: Vec<Vec<f64>> = terms.iter().map(|term| standardised(term)).collect();
    let values_of = |sample: usize| terms.iter().map(|term| term[sample]).collect::<Vec<_>>();
    // The clock is the survival just before each time. Any linear function of it gives the same test.
    let curve = Curve::new(lifetimes, &bits::all(predictors.len()));

    let mut test = TrendTest::new(terms.len());
    let mut survivors = Moments::new(terms.len());
    let mut entered = 0;
    for EventGroup { samples: group, stratum_start, is_first, departures } in Timeline::new(lifetimes).groups {
        let clock = curve.before(lifetimes.times[group.start]);
        if is_first {
            survivors = Moments::new(terms.len());
            entered = stratum_start;
        }
        while entered < group.start {
            survivors.add(libm::exp(predictors[entered]), &values_of(entered));
            entered += 1;
        }
        for sample in departures.into_iter().map(|sample| sample as usize) {
            survivors.add(-libm::exp(predictors[sample]), &values_of(sample));
        }
        let mut tied = Moments::new(terms.len());
        for sample in group.clone() {
            tied.add(libm::exp(predictors[sample]), &values_of(sample));
        }
        let deaths = group.len() as f64;
        let mut efron = Efron::new(deaths, deaths.recip());
        for sample in group {
            test.add_event(&values_of(sample), &Moments::of_risk_set(&efron, &survivors, &tied), clock);
            efron.next_event();
        }
    }
    test.statistic()
}
