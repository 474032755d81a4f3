//! Compares the Bonferroni correction with permutations, in cohorts that have linkage, missing calls and a covariate.

use mdrscan::power::{self, Contender};
use simulate::{Background, Simulation, catalogue};
use stats::{isa::Isa, outcome::TraitKind};

use super::contenders::contender;
use crate::data::{FamilyWise, Result};

const PERMUTATIONS: u32 = 39;
const NULL_REPLICATES: u32 = 1000;
const PLANTED_REPLICATES: u32 = 200;

struct Setting {
    method: &'static str,
    kind: TraitKind,
    /// The number of the Velez model that is planted to measure power.
    velez_model: usize,
    samples: usize,
}

const SETTINGS: [Setting; 2] = [
    Setting { method: "momdr", kind: TraitKind::Binary, velez_model: 11, samples: 300 },
    Setting { method: "cox-ummdr", kind: TraitKind::Survival, velez_model: 26, samples: 400 },
];

pub fn run() -> Result<Vec<FamilyWise>> {
    let mut rows = Vec::new();
    for setting in SETTINGS {
        let planted = catalogue::velez(setting.velez_model).ok_or("there is no Velez model of that number")?;
        for (model, replicates) in [(catalogue::null(), NULL_REPLICATES), (planted, PLANTED_REPLICATES)] {
            let mut simulation = Simulation::new(model, setting.kind, setting.samples, 48);
            simulation.seed = u64::from(NULL_REPLICATES) * rows.len() as u64;
            simulation.traits.gamma = 0.8;
            simulation.background = Background { missing: 0.03, block: 8, linkage: 0.9, ..Background::default() };
            rows.push(measure(&simulation, setting.method, replicates)?);
        }
    }
    Ok(rows)
}

/// Scans each cohort twice, without permutations and with them.
fn measure(simulation: &Simulation, method_name: &str, replicates: u32) -> Result<FamilyWise> {
    let bonferroni = contender(method_name, 2);
    let permuted = Contender { permutations: PERMUTATIONS, ..bonferroni };
    let tallies = power::tally(Isa::best(), simulation, &[bonferroni, permuted], replicates)?;
    Ok(FamilyWise {
        method: method_name.into(),
        model: simulation.model.name.clone(),
        samples: simulation.samples,
        replicates,
        p_bonferroni: tallies[0].significant,
        p_fwer: tallies[1].significant,
    })
}
