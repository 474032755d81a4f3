//! The null cohorts on which the p-values are calibrated.

use mdrscan::{StepTwoRegression, UnifiedOptions};
use methods::options::MethodOptions;
use simulate::{Simulation, catalogue};
use stats::outcome::TraitKind::{self, Binary, Quantitative, Survival};

use crate::measure::{contenders::method, contenders::method_options};

/// A method, and the kind of null cohort that it is run on.
pub struct NullSetting {
    pub name: &'static str,
    pub method: &'static str,
    pub order: usize,
    adjust_main: bool,
    aft: bool,
    /// At least this many models are tested.
    pub models: u64,
    kind: TraitKind,
    samples: usize,
    pub variants: usize,
    frequencies: [f64; 2],
    missing: f64,
    /// Whether age and sex affect the trait.
    covariates: bool,
    case_share: f64,
    censoring: f64,
    skew: f64,
}

const RARE: [f64; 2] = [0.01, 0.06];

const MOMDR: NullSetting = NullSetting {
    name: "momdr",
    method: "momdr",
    order: 2,
    adjust_main: false,
    aft: false,
    models: 10_000_000,
    kind: Binary,
    samples: 800,
    variants: 150,
    frequencies: [0.01, 0.5],
    missing: 0.0,
    covariates: false,
    case_share: 0.5,
    censoring: 0.3,
    skew: 0.0,
};
const COX_UMMDR: NullSetting = NullSetting { method: "cox-ummdr", kind: Survival, samples: 300, ..MOMDR };
const UMMDR: NullSetting = NullSetting { method: "ummdr", kind: Quantitative, samples: 300, ..MOMDR };

/// Each setting's seeds depend on its place in this list, so add new ones at the end.
pub const NULL_SETTINGS: [NullSetting; 20] = [
    MOMDR,
    NullSetting { name: "momdr, rare variants, 10% cases", samples: 1000, frequencies: RARE, case_share: 0.1, ..MOMDR },
    NullSetting { name: "momdr, 100 samples, 5% missing", samples: 100, missing: 0.05, ..MOMDR },
    NullSetting { name: "cox-ummdr, covariates", covariates: true, ..COX_UMMDR },
    NullSetting { name: "cox-ummdr, rare variants", variants: 50, frequencies: RARE, ..COX_UMMDR },
    NullSetting { name: "cox-ummdr, 95% censoring", samples: 600, censoring: 0.95, ..COX_UMMDR },
    NullSetting { name: "ummdr, skewed quantity", skew: 1.0, ..UMMDR },
    NullSetting { name: "ummdr, normal quantity, covariates", models: 2_000_000, covariates: true, ..UMMDR },
    NullSetting { name: "ummdr, case-control, covariates", models: 2_000_000, kind: Binary, covariates: true, ..UMMDR },
    NullSetting {
        name: "cox2-ummdr, covariates",
        method: "cox2-ummdr",
        models: 2_000_000,
        covariates: true,
        ..COX_UMMDR
    },
    NullSetting { name: "km-ummdr, covariates", method: "km-ummdr", models: 2_000_000, covariates: true, ..COX_UMMDR },
    NullSetting { name: "cox-ummdr --adjust-main", adjust_main: true, models: 1_000_000, ..COX_UMMDR },
    NullSetting { name: "cox-ummdr --regression aft", aft: true, models: 1_000_000, ..COX_UMMDR },
    NullSetting {
        name: "cox-ummdr, rare variants, 95% censoring",
        models: 2_000_000,
        samples: 600,
        variants: 50,
        frequencies: RARE,
        censoring: 0.95,
        ..COX_UMMDR
    },
    NullSetting { name: "momdr --order 1, rare variants", samples: 400, ..MOMDR.single_rare_variants() },
    NullSetting { name: "cox-ummdr --order 1, rare variants", models: 2_000_000, ..COX_UMMDR.single_rare_variants() },
    NullSetting {
        name: "momdr --order 1, rare variants, 10% cases",
        models: 2_000_000,
        samples: 1000,
        case_share: 0.1,
        ..MOMDR.single_rare_variants()
    },
    NullSetting {
        name: "cox-ummdr --order 1, rare variants, 80% censoring",
        models: 1_000_000,
        samples: 400,
        censoring: 0.8,
        ..COX_UMMDR.single_rare_variants()
    },
    NullSetting {
        name: "ummdr --order 1, rare variants, skewed quantity",
        models: 1_000_000,
        samples: 200,
        skew: 1.0,
        ..UMMDR.single_rare_variants()
    },
    NullSetting { name: "momdr --order 3", order: 3, models: 2_000_000, samples: 400, variants: 40, ..MOMDR },
];

impl NullSetting {
    const fn single_rare_variants(self) -> Self {
        Self { order: 1, variants: 5000, frequencies: RARE, ..self }
    }

    pub fn scan_settings(&self) -> MethodOptions {
        let regression = self.aft.then_some(StepTwoRegression::Aft);
        let unified = UnifiedOptions { adjust_main: self.adjust_main, regression, ..UnifiedOptions::default() };
        MethodOptions { unified, ..method_options(method(self.method), self.order) }
    }

    pub fn simulation(&self) -> Simulation {
        let mut simulation = Simulation::new(catalogue::null(), self.kind, self.samples, self.variants);
        simulation.background.frequencies = self.frequencies;
        simulation.background.missing = self.missing;
        simulation.traits.case_share = self.case_share;
        simulation.traits.censoring = self.censoring;
        simulation.traits.skew = self.skew;
        if self.covariates {
            simulation.traits.covariates = vec!["age".into(), "sex".into()];
            simulation.traits.gamma = 0.8;
        } else {
            simulation.traits.covariates = Vec::new();
        }
        simulation
    }
}
