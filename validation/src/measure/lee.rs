//! Reruns Lee and Lee's comparison of five survival methods.

use mdrscan::power::Contender;
use simulate::{Penetrance, Simulation, catalogue};
use stats::outcome::TraitKind;

use super::{
    contenders::contender,
    detection::{add_rows, velez_models},
};
use crate::data::{Detection, Result};

pub const METHODS: [&str; 5] = ["cox-ummdr", "cox2-ummdr", "km-ummdr", "cox-mdr", "km-mdr"];
pub const UNIFIED_METHODS: [&str; 3] = ["cox-ummdr", "cox2-ummdr", "km-ummdr"];

/// The log hazard ratio for each allele of the extra variant in the paper's scenario II.
const MAIN_EFFECT: f64 = 0.5;

pub fn run() -> Result<Vec<Detection>> {
    let mut rows = Vec::new();
    for model in velez_models() {
        add_scenarios(&mut rows, "pairs", &model, 0.8)?;
    }
    for model in three_locus_models() {
        add_scenarios(&mut rows, "triples", &model, 1.2)?;
    }
    Ok(rows)
}

/// The paper gives this model a penetrance of 0.2. It is also run with a penetrance of 1, so that everyone in its six
/// cells is at high risk.
fn three_locus_models() -> [Penetrance; 2] {
    let published = catalogue::three_locus(0.5);
    let fully_penetrant = Penetrance {
        name: "three-locus-1".into(),
        frequency: published.frequency,
        table: published.table.iter().map(|penetrance| penetrance * 5.0).collect(),
    };
    [published, fully_penetrant]
}

/// Runs a model with and without a main effect, and with and without a covariate effect. `effect` is the log hazard
/// ratio of high risk, and also of the covariate.
fn add_scenarios(rows: &mut Vec<Detection>, study: &str, model: &Penetrance, effect: f64) -> Result<()> {
    for delta in [0.0, MAIN_EFFECT] {
        let contenders = contenders(model.order(), delta != 0.0);
        for gamma in [0.0, effect] {
            for censoring in [0.1, 0.3] {
                let mut simulation = Simulation::new(model.clone(), TraitKind::Survival, 400, 10);
                simulation.background.frequencies = [model.frequency; 2];
                simulation.traits.alpha = effect;
                simulation.traits.gamma = gamma;
                simulation.traits.delta = delta;
                simulation.traits.censoring = censoring;
                add_rows(rows, study, simulation, &contenders)?;
            }
        }
    }
    Ok(())
}

/// Where a variant has a main effect, the unified methods are also run with `--adjust-main`.
fn contenders(order: usize, has_main_effect: bool) -> Vec<Contender> {
    let mut contenders = METHODS.map(|name| contender(name, order)).to_vec();
    if has_main_effect {
        contenders.extend(UNIFIED_METHODS.map(|name| Contender { adjust_main: true, ..contender(name, order) }));
    }
    contenders
}
