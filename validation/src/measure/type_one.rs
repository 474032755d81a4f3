//! Reruns Lee and Lee's study of the type I error.

use simulate::{Simulation, catalogue};
use stats::{isa::Isa, outcome::TraitKind};

use super::{
    contenders::{method, testing_every_model},
    rates::{ALL_BANDS, summarise},
};
use crate::{
    data::{Result, TypeOne, rounded},
    measure::contenders::method_options,
    rejections,
};

const REPLICATES: u32 = 1000;
/// The paper estimates the non-centrality from this few permutations.
const NULL_PERMUTATIONS: u32 = 5;
/// The index of 0.05 among the calibration's levels.
const FIVE_PERCENT: usize = 0;

pub fn run() -> Result<Vec<TypeOne>> {
    let mut rows = Vec::new();
    for (order, variants) in [(2, 8), (3, 6)] {
        for maf in [0.05, 0.1, 0.2, 0.3, 0.4] {
            for censoring in [0.0, 0.1, 0.3, 0.5] {
                let mut simulation = Simulation::new(catalogue::null(), TraitKind::Survival, 400, variants);
                simulation.seed = u64::from(REPLICATES) * rows.len() as u64;
                simulation.background.frequencies = [maf; 2];
                simulation.traits.gamma = 0.8;
                simulation.traits.censoring = censoring;
                for name in ["cox2-ummdr", "km-ummdr"] {
                    rows.push(measure(&simulation, name, order)?);
                }
            }
        }
    }
    Ok(rows)
}

fn measure(simulation: &Simulation, method_name: &str, order: usize) -> Result<TypeOne> {
    let settings = testing_every_model(method_options(method(method_name), order), NULL_PERMUTATIONS);
    let cohorts = rejections::count(Isa::best(), simulation, &settings, REPLICATES)?;
    let rejection_rate = |column| rounded(summarise(&cohorts, column, &ALL_BANDS, FIVE_PERCENT).rate);
    let times_selected = cohorts.iter().filter(|cohort| cohort.first_is_best).count();
    Ok(TypeOne {
        order,
        maf: simulation.background.frequencies[0],
        censoring: simulation.traits.censoring,
        method: method_name.into(),
        replicates: cohorts.len(),
        selected: rounded(times_selected as f64 / cohorts.len() as f64),
        p_noncentral: rejection_rate("p_noncentral"),
        p: rejection_rate("p"),
    })
}
