//! A disease model: the chance of disease, or of high risk, for each combination of genotypes.

use shared::{cells, model::MAX_ORDER};

use crate::Error;

#[derive(Clone, Debug, PartialEq)]
pub struct Penetrance {
    pub name: String,
    /// The frequency of the counted allele at each of the model's variants.
    pub frequency: f64,
    /// One for each cell. The null model has no variants, and one cell.
    pub table: Vec<f64>,
}

/// The chance of each allele count under Hardy-Weinberg equilibrium.
pub fn genotype_chances(frequency: f64) -> [f64; 3] {
    [(1.0 - frequency) * (1.0 - frequency), 2.0 * frequency * (1.0 - frequency), frequency * frequency]
}

impl Penetrance {
    pub fn new(name: &str, frequency: f64, table: Vec<f64>) -> Result<Self, Error> {
        let model = Self { name: name.into(), frequency, table };
        let refuse = |problem: String| Err(Error(format!("{name}: {problem}")));
        if !(1..=MAX_ORDER as u32).any(|order| 3usize.pow(order) == model.table.len()) {
            refuse(format!("has {} penetrances, and a model needs 3, 9, 27 or 81", model.table.len()))
        } else if let Some(odd) = model.table.iter().find(|chance| !(0.0..=1.0).contains(*chance)) {
            refuse(format!("has the penetrance {odd}, and each must be from 0 to 1"))
        } else if [0.0, 1.0].iter().any(|end| model.table.iter().all(|chance| chance == end)) {
            refuse("gives everyone the same status, as its penetrances are all 0 or all 1".into())
        } else {
            Ok(model)
        }
    }

    pub fn order(&self) -> usize {
        self.table.len().ilog(3) as usize
    }

    /// Each cell's share of the population.
    pub fn shares(&self) -> Vec<f64> {
        let chances = genotype_chances(self.frequency);
        let share = |cell| cells::genotypes_of(cell, self.order()).map(|count| chances[count]).product();
        (0..self.table.len()).map(share).collect()
    }

    pub fn prevalence(&self) -> f64 {
        self.shares().iter().zip(&self.table).map(|(share, chance)| share * chance).sum()
    }

    /// Each cell's share, and its squared departure from the prevalence K over K (1 - K).
    fn departures(&self) -> impl Iterator<Item = (f64, f64)> {
        let mean = self.prevalence();
        let departure = move |chance: &f64| (chance - mean) * (chance - mean) / (mean * (1.0 - mean));
        self.shares().into_iter().zip(self.table.iter().map(departure))
    }

    /// The share of the variance of disease status that the genotypes explain.
    pub fn heritability(&self) -> f64 {
        self.departures().map(|(share, departure)| share * departure).sum()
    }

    /// The ease of detection measure: half the squared distance between the cases' and the controls' shares of the
    /// cells.
    pub fn ease(&self) -> f64 {
        let mean = self.prevalence();
        self.departures().map(|(share, departure)| share * share * departure).sum::<f64>() / (2.0 * mean * (1.0 - mean))
    }

    /// The mean penetrance over one variant's genotypes, for each cell.
    pub fn averaged_over(&self, variant: usize) -> Vec<f64> {
        let (chances, stride) = (genotype_chances(self.frequency), 3usize.pow((self.order() - 1 - variant) as u32));
        let mean = |cell: usize| {
            let first = cell - cell / stride % 3 * stride;
            (0..3).map(|count| chances[count] * self.table[first + count * stride]).sum()
        };
        (0..self.table.len()).map(mean).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_a_model_worked_by_hand() {
        // The shares are 1/4, 1/2 and 1/4, among cases 0, 1/2 and 1/2, and among controls 1/2, 1/2 and 0.
        let model = Penetrance::new("ramp", 0.5, vec![0.0, 0.5, 1.0]).unwrap();
        assert_eq!((model.prevalence(), model.heritability(), model.ease()), (0.5, 0.5, 0.25));
        let pair = Penetrance::new("corner", 0.5, vec![0.0, 0.0, 0.8, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]).unwrap();
        assert_eq!(pair.averaged_over(0), [0.0, 0.0, 0.2].repeat(3));
        assert_eq!(pair.averaged_over(1), [[0.2; 3], [0.0; 3], [0.0; 3]].concat());
    }
}
