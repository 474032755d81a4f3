//! The models that have names.

use shared::cells;

use crate::{Error, Penetrance, threshold};

pub const VELEZ_MODELS: usize = 70;

pub fn null() -> Penetrance {
    Penetrance { name: "null".into(), frequency: 0.5, table: vec![0.5] }
}

/// One of the two-locus models of Velez et al. (2007), from 1.
pub fn velez(number: usize) -> Option<Penetrance> {
    let line = include_str!("velez.tsv").lines().find(|line| line.starts_with(&format!("{number}\t")))?;
    let mut values = line.split('\t').skip(1).map(|value| value.parse().expect("the table holds numbers"));
    Some(Penetrance { name: format!("velez-{number}"), frequency: values.next()?, table: values.collect() })
}

/// Lee and Lee's three-locus model, which they take from Ritchie et al. (2001): a penetrance of 0.2 where exactly two
/// of the six alleles are the counted ones.
pub fn three_locus(frequency: f64) -> Penetrance {
    let chance = |cell| if cells::genotypes_of(cell, 3).sum::<usize>() == 2 { 0.2 } else { 0.0 };
    Penetrance { name: "three-locus".into(), frequency, table: (0..27).map(chance).collect() }
}

/// A model in which each variant has an effect of its own. A cell's log odds rise with its dose.
#[derive(Clone, Copy, Debug)]
pub struct Marginal {
    pub name: &'static str,
    /// From the cell's allele counts.
    dose: fn(&[usize]) -> usize,
}

impl Marginal {
    pub const ALL: [Self; 3] = [
        Self { name: "additive", dose: |counts| counts.iter().sum() },
        Self { name: "multiplicative", dose: |counts| counts.iter().product() },
        Self { name: "threshold", dose: |counts| usize::from(!counts.contains(&0)) },
    ];

    /// Solves for the baseline and the slope that give the prevalence and the heritability.
    pub fn model(self, order: usize, frequency: f64, heritability: f64, prevalence: f64) -> Result<Penetrance, Error> {
        const STEEPEST: f64 = 30.0;
        let dose = |cell| (self.dose)(&cells::genotypes_of(cell, order).collect::<Vec<_>>()) as f64;
        let doses: Vec<f64> = (0..3usize.pow(order as u32)).map(dose).collect();
        let with = |baseline: f64, slope: f64| Penetrance {
            name: self.name.into(),
            frequency,
            table: doses.iter().map(|dose| 1.0 / (1.0 + libm::exp(-baseline - slope * dose))).collect(),
        };
        let at =
            |slope| with(threshold([-600.0, 30.0], |baseline| with(baseline, slope).prevalence() >= prevalence), slope);
        let most = at(STEEPEST).heritability();
        if most < heritability {
            return Err(Error(format!(
                "the {} model's heritability is at most {most:.3} at an allele frequency of {frequency} and a prevalence of {prevalence}; lower --heritability",
                self.name
            )));
        }
        Ok(at(threshold([0.0, STEEPEST], |slope| at(slope).heritability() >= heritability)))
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
        // Two of six fair alleles are the counted one in 15 of 64 cases.
        let model = three_locus(0.5);
        assert_eq!(model.table.iter().filter(|&&chance| chance > 0.0).count(), 6);
        assert!((model.prevalence() - 0.2 * 15.0 / 64.0).abs() < 1e-15);
    }

    #[test]
    fn marginal_models_have_what_was_asked_and_an_effect_of_each_variant() {
        for kind in Marginal::ALL {
            let model = kind.model(2, 0.2, 0.02, 0.1).unwrap();
            assert!((model.heritability() - 0.02).abs() < 1e-9 && (model.prevalence() - 0.1).abs() < 1e-9);
            assert!(model.averaged_over(1)[3] > 1.2 * model.averaged_over(1)[0], "{model:?}");
        }
        assert!(Marginal::ALL[2].model(2, 0.05, 0.5, 0.1).unwrap_err().0.contains("at most 0.08"));
    }
}
