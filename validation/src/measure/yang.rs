//! Reruns Yang, Chuang and Lin's comparison of MOMDR with single-objective MDR.

use simulate::{Difficulty, Penetrance, PureDesign, Simulation, catalogue::Marginal};
use stats::outcome::TraitKind;

use super::{
    contenders::contender,
    detection::{add_rows, nominal_heritability, velez_models},
};
use crate::data::{Detection, Result};

pub const METHODS: [&str; 3] = ["momdr", "mdr", "mdr-lr"];
pub const SAMPLE_SIZES: [usize; 2] = [400, 800];

pub fn run() -> Result<Vec<Detection>> {
    let contenders = METHODS.map(|name| contender(name, 2));
    let mut rows = Vec::new();
    for (study, model) in models()? {
        for samples in SAMPLE_SIZES {
            let mut simulation = Simulation::new(model.clone(), TraitKind::Binary, samples, 1000);
            // A case-control trait has no censoring, and the table should say so.
            simulation.traits.censoring = 0.0;
            add_rows(&mut rows, study, simulation, &contenders)?;
        }
    }
    Ok(rows)
}

/// The disease models, each with the name of the study that it belongs to.
fn models() -> Result<Vec<(&'static str, Penetrance)>> {
    let mut models = Vec::new();
    for frequency in [0.2, 0.4] {
        for marginal in Marginal::ALL {
            models.push(("marginal", marginal.model(2, frequency, 0.02, 0.1)?));
        }
        for heritability in [0.001, 0.025, 0.05, 0.1] {
            let design = PureDesign { order: 2, heritability, frequency, difficulty: Difficulty::Hard, seed: 1 };
            models.push(("random", design.model()?));
        }
    }
    for model in velez_models() {
        if (0.025..=0.2).contains(&nominal_heritability(&model)) {
            models.push(("velez", model));
        }
    }
    Ok(models)
}
