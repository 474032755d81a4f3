//! Counts false claims of interaction before and after the audit, and the planted pairs that it keeps.

use mdrscan::power::{self, Tally};
use simulate::{Penetrance, Simulation, Untyped, catalogue};
use stats::{isa::Isa, outcome::TraitKind};

use super::contenders::contender;
use crate::data::{Audited, Result};

const REPLICATES: u32 = 20;
const SAMPLES: usize = 3000;
const VARIANTS: usize = 600;
/// The planted effect, as a log hazard ratio or in standard deviations of the noise.
const EFFECT: f64 = 0.4;
/// The standard deviation of the logistic distribution, which puts an effect on the scale of log odds.
const LOGISTIC_DEVIATION: f64 = 1.8;

type Setting = (&'static str, fn(&mut Simulation));

const SETTINGS: [Setting; 7] = [
    ("Nothing", |_| {}),
    ("A main effect", |simulation| simulation.traits.delta = 0.7),
    ("Two populations", |simulation| simulation.structure.populations = 2),
    ("Five populations", |simulation| {
        simulation.structure.populations = 5;
        simulation.structure.ancestry_effect = 2.0;
    }),
    ("Families", |simulation| simulation.structure.family_size = 30),
    ("An untyped variant, with two tags", |simulation| simulation.untyped = Some(Untyped { effect: 1.2, tags: 2 })),
    ("An untyped variant, with a loose tag", |simulation| simulation.untyped = Some(Untyped { effect: 3.0, tags: 1 })),
];

/// The risk is higher for people who are heterozygous at one variant of the pair, but not at both.
fn planted_model(kind: TraitKind) -> Penetrance {
    let high = if kind == TraitKind::Binary { 1.0 / (1.0 + (-LOGISTIC_DEVIATION * EFFECT / 2.0).exp()) } else { 1.0 };
    let penetrance = |cell: usize| if (cell / 3 == 1) == (cell % 3 == 1) { 1.0 - high } else { high };
    Penetrance { name: "xor".into(), frequency: 0.45, table: (0..9).map(penetrance).collect() }
}

pub fn run() -> Result<Vec<Audited>> {
    let mut rows = Vec::new();
    for (setting, confound) in SETTINGS {
        for kind in [TraitKind::Binary, TraitKind::Quantitative, TraitKind::Survival] {
            let seed = u64::from(REPLICATES) * rows.len() as u64;
            let tally = |model| -> Result<Tally> {
                let mut simulation = Simulation { seed, ..Simulation::new(model, kind, SAMPLES, VARIANTS) };
                simulation.background.chromosomes = 20;
                simulation.traits.alpha = EFFECT;
                confound(&mut simulation);
                Ok(power::tally(Isa::best(), &simulation, &[contender("interaction", 2)], REPLICATES)?[0])
            };
            let null = tally(catalogue::null())?;
            rows.push(Audited {
                setting: setting.into(),
                kind: kind.name().into(),
                replicates: REPLICATES,
                false_before: null.significant,
                false_after: null.interaction,
                called: tally(planted_model(kind))?.interaction,
            });
        }
    }
    Ok(rows)
}
