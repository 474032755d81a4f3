//! What the reruns of the two papers' power studies have in common.

use mdrscan::power::{self, Contender};
use simulate::{
    Penetrance, Simulation,
    catalogue::{self, VELEZ_MODELS},
};
use stats::isa::Isa;

use crate::data::{Detection, Result, rounded};

const REPLICATES: u32 = 100;
const NOMINAL_HERITABILITIES: [f64; 8] = [0.001, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4];

pub fn velez_models() -> impl Iterator<Item = Penetrance> {
    (1..=VELEZ_MODELS).filter_map(catalogue::velez)
}

/// The heritability that a model was designed to have. Published penetrances are rounded, so they miss it slightly.
pub fn nominal_heritability(model: &Penetrance) -> f64 {
    let actual = model.heritability();
    let is_near = |nominal: &f64| (actual / nominal - 1.0).abs() < 0.1;
    NOMINAL_HERITABILITIES.into_iter().find(is_near).unwrap_or(rounded(actual))
}

/// Runs one setting of a study, and adds a row for each contender.
pub fn add_rows(
    rows: &mut Vec<Detection>,
    study: &str,
    mut simulation: Simulation,
    contenders: &[Contender],
) -> Result<()> {
    // Each replicate takes the next seed, so this gives no two settings a seed in common.
    simulation.seed = 1 + u64::from(REPLICATES) * rows.len() as u64;
    let tallies = power::tally(Isa::best(), &simulation, contenders, REPLICATES)?;
    let Simulation { model, traits, .. } = &simulation;
    for (contender, tally) in contenders.iter().zip(tallies) {
        rows.push(Detection {
            study: study.into(),
            model: model.name.clone(),
            maf: model.frequency,
            heritability: nominal_heritability(model),
            samples: simulation.samples,
            gamma: traits.gamma,
            delta: traits.delta,
            censoring: traits.censoring,
            method: contender.name(),
            replicates: tally.replicates,
            refused: tally.refused,
            detected: tally.detected,
            first: tally.first,
            cvc5: tally.every_fold,
            optimal: tally.optimal,
        });
    }
    Ok(())
}
