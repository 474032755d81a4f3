//! A disease model: the chance of disease, or of high risk, for each combination of genotypes.

use shared::{cells, model::MAX_ORDER};

use crate::error::Error;

#[derive(Clone, Debug, PartialEq)]
pub struct Penetrance {
    pub name: String,
    /// The frequency of the counted allele at each of the model's variants.
    pub frequency: f64,
    /// The penetrance of each cell. The null model has no variants, and so one cell.
    pub table: Vec<f64>,
}

/// The frequencies of the genotypes with 0, 1 and 2 copies of an allele, under Hardy-Weinberg equilibrium.
pub fn genotype_frequencies(frequency: f64) -> [f64; 3] {
    [(1.0 - frequency) * (1.0 - frequency), 2.0 * frequency * (1.0 - frequency), frequency * frequency]
}

impl Penetrance {
    /// Refuses a table that is not a disease model of 1 to 4 variants.
    pub fn new(name: &str, frequency: f64, table: Vec<f64>) -> Result<Self, Error> {
        let cells = table.len();
        if !(1..=MAX_ORDER as u32).any(|order| 3usize.pow(order) == cells) {
            return Err(Error(format!("{name}: has {cells} penetrances, and a model needs 3, 9, 27 or 81")));
        }
        if let Some(invalid) = table.iter().find(|penetrance| !(0.0..=1.0).contains(*penetrance)) {
            return Err(Error(format!("{name}: has the penetrance {invalid}, and each must be from 0 to 1")));
        }
        let all_are = |value: f64| table.iter().all(|&penetrance| penetrance == value);
        if all_are(0.0) || all_are(1.0) {
            return Err(Error(format!(
                "{name}: gives everyone the same status, as its penetrances are all 0 or all 1"
            )));
        }
        Ok(Self { name: name.into(), frequency, table })
    }

    /// The number of variants in the model.
    pub fn order(&self) -> usize {
        self.table.len().ilog(3) as usize
    }

    /// Each cell's share of the population.
    pub fn shares(&self) -> Vec<f64> {
        let frequencies = genotype_frequencies(self.frequency);
        let share = |cell| cells::genotypes_of(cell, self.order()).map(|count| frequencies[count]).product();
        (0..self.table.len()).map(share).collect()
    }

    pub fn prevalence(&self) -> f64 {
        self.shares().iter().zip(&self.table).map(|(share, penetrance)| share * penetrance).sum()
    }

    /// For each cell, (f - K)^2 / (K (1 - K)), where f is its penetrance and K is the prevalence.
    fn squared_deviations(&self) -> impl Iterator<Item = f64> {
        let prevalence = self.prevalence();
        let variance = prevalence * (1.0 - prevalence);
        self.table.iter().map(move |penetrance| (penetrance - prevalence) * (penetrance - prevalence) / variance)
    }

    /// The share of the variance of disease status that the genotypes explain.
    pub fn heritability(&self) -> f64 {
        self.shares().iter().zip(self.squared_deviations()).map(|(share, deviation)| share * deviation).sum()
    }

    /// The ease of detection measure (EDM). It is half the squared distance between the cases' and the controls'
    /// distributions over the cells.
    pub fn ease(&self) -> f64 {
        let prevalence = self.prevalence();
        let cells = self.shares().into_iter().zip(self.squared_deviations());
        let sum: f64 = cells.map(|(share, deviation)| share * share * deviation).sum();
        sum / (2.0 * prevalence * (1.0 - prevalence))
    }

    /// For each cell, the mean penetrance of the three cells that have its genotypes at every variant but this one.
    pub fn averaged_over(&self, variant: usize) -> Vec<f64> {
        let frequencies = genotype_frequencies(self.frequency);
        // One more copy of this variant's allele moves this far through the table.
        let stride = 3usize.pow((self.order() - 1 - variant) as u32);
        let mean = |cell: usize| {
            let copies = cell / stride % 3;
            let with_no_copies = cell - copies * stride;
            (0..3).map(|count| frequencies[count] * self.table[with_no_copies + count * stride]).sum()
        };
        (0..self.table.len()).map(mean).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_a_model_worked_by_hand() {
        // The cells' shares are 1/4, 1/2 and 1/4. Among cases they are 0, 1/2 and 1/2, and among controls they are
        // 1/2, 1/2 and 0.
        let model = Penetrance::new("ramp", 0.5, vec![0.0, 0.5, 1.0]).unwrap();
        assert_eq!(model.prevalence(), 0.5);
        assert_eq!(model.heritability(), 0.5);
        assert_eq!(model.ease(), 0.25);
    }

    #[test]
    fn averaging_over_a_variant_leaves_the_effect_of_the_other() {
        let pair = Penetrance::new("corner", 0.5, vec![0.0, 0.0, 0.8, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]).unwrap();
        assert_eq!(pair.averaged_over(0), [0.0, 0.0, 0.2].repeat(3));
        assert_eq!(pair.averaged_over(1), [[0.2; 3], [0.0; 3], [0.0; 3]].concat());
    }
}
