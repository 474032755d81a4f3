//! The disease models that `--model` offers by name.

use shared::cells;

use crate::{bisection::bisect, error::Error, penetrance::Penetrance};

pub const VELEZ_MODELS: usize = 70;

/// The steepest slope of the log odds that is tried for a model with marginal effects.
const MAX_SLOPE: f64 = 30.0;

/// The model in which no variant has an effect.
pub fn null() -> Penetrance {
    Penetrance { name: "null".into(), frequency: 0.5, table: vec![0.5] }
}

/// One of the two-locus models of Velez et al. (2007), which are numbered from 1.
pub fn velez(number: usize) -> Option<Penetrance> {
    let prefix = format!("{number}\t");
    let line = include_str!("velez.tsv").lines().find_map(|line| line.strip_prefix(&prefix))?;
    let mut values = line.split('\t').map(|value| value.parse().expect("the table holds numbers"));
    let frequency = values.next()?;
    Some(Penetrance { name: format!("velez-{number}"), frequency, table: values.collect() })
}

/// Lee and Lee's three-locus model, which they take from Ritchie et al. (2001). The penetrance is 0.2 where exactly two
/// of the six alleles are the counted ones, and 0 elsewhere.
pub fn three_locus(frequency: f64) -> Penetrance {
    let penetrance = |cell| if cells::genotypes_of(cell, 3).sum::<usize>() == 2 { 0.2 } else { 0.0 };
    Penetrance { name: "three-locus".into(), frequency, table: (0..27).map(penetrance).collect() }
}

/// A family of models in which each variant has a marginal effect. A cell's log odds are linear in its dose.
#[derive(Clone, Copy, Debug)]
pub struct Marginal {
    pub name: &'static str,
    /// Gives a cell's dose from its allele counts.
    dose: fn(&[usize]) -> usize,
}

impl Marginal {
    pub const ALL: [Self; 3] = [
        Self { name: "additive", dose: |counts| counts.iter().sum() },
        Self { name: "multiplicative", dose: |counts| counts.iter().product() },
        Self { name: "threshold", dose: |counts| usize::from(!counts.contains(&0)) },
    ];

    /// Solves for the intercept and the slope that give the prevalence and the heritability.
    pub fn model(self, order: usize, frequency: f64, heritability: f64, prevalence: f64) -> Result<Penetrance, Error> {
        let doses = self.doses(order);
        let with_slope = |slope| self.with_prevalence(&doses, frequency, slope, prevalence);
        let highest = with_slope(MAX_SLOPE).heritability();
        if highest < heritability {
            return Err(Error(format!(
                "the {} model's heritability is at most {highest:.3} at an allele frequency of {frequency} and a \
                 prevalence of {prevalence}; lower --heritability",
                self.name
            )));
        }
        let slope = bisect(0.0, MAX_SLOPE, |slope| with_slope(slope).heritability() >= heritability);
        Ok(with_slope(slope))
    }

    /// The dose of each cell.
    fn doses(self, order: usize) -> Vec<f64> {
        let dose = |cell| {
            let counts: Vec<usize> = cells::genotypes_of(cell, order).collect();
            (self.dose)(&counts) as f64
        };
        (0..3usize.pow(order as u32)).map(dose).collect()
    }

    /// The logistic model that has this slope, and whose intercept gives the prevalence.
    fn with_prevalence(self, doses: &[f64], frequency: f64, slope: f64, prevalence: f64) -> Penetrance {
        let with_intercept = |intercept: f64| Penetrance {
            name: self.name.into(),
            frequency,
            table: doses.iter().map(|dose| 1.0 / (1.0 + libm::exp(-intercept - slope * dose))).collect(),
        };
        let intercept = bisect(-600.0, 30.0, |intercept| with_intercept(intercept).prevalence() >= prevalence);
        with_intercept(intercept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn velez_has_five_pure_models_for_each_heritability_and_frequency() {
        let models: Vec<_> = (0..80).filter_map(velez).collect();
        assert_eq!(models.len(), VELEZ_MODELS);
        for heritability in [0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4] {
            for frequency in [0.2, 0.4] {
                let fits = |model: &&Penetrance| {
                    model.frequency == frequency && (model.heritability() / heritability - 1.0).abs() < 0.1
                };
                assert_eq!(models.iter().filter(fits).count(), 5, "{heritability} at {frequency}");
            }
        }
        for model in models {
            let means = [model.averaged_over(0), model.averaged_over(1)].concat();
            assert!(means.iter().all(|mean| (mean - model.prevalence()).abs() < 0.005), "{model:?}");
        }
    }

    #[test]
    fn the_three_locus_model_has_six_cells_at_risk() {
        // At a frequency of a half, the chance that exactly two of six alleles are the counted one is 15 in 64.
        let model = three_locus(0.5);
        assert_eq!(model.table.iter().filter(|&&penetrance| penetrance > 0.0).count(), 6);
        assert!((model.prevalence() - 0.2 * 15.0 / 64.0).abs() < 1e-15);
    }

    #[test]
    fn marginal_models_have_their_heritability_their_prevalence_and_a_marginal_effect() {
        for family in Marginal::ALL {
            let model = family.model(2, 0.2, 0.02, 0.1).unwrap();
            assert!((model.heritability() - 0.02).abs() < 1e-9);
            assert!((model.prevalence() - 0.1).abs() < 1e-9);
            // The first variant has no copies of the allele in cell 0, and one copy in cell 3.
            let by_first_variant = model.averaged_over(1);
            assert!(by_first_variant[3] > 1.2 * by_first_variant[0], "{model:?}");
        }
    }

    #[test]
    fn a_heritability_that_is_out_of_reach_is_refused() {
        let [.., threshold] = Marginal::ALL;
        let error = threshold.model(2, 0.05, 0.5, 0.1).unwrap_err();
        assert!(error.to_string().contains("at most 0.08"));
    }
}
