//! Measures how often each p-value rejects under the null, over millions of models.

mod null_settings;

use shared::space::choose;
use stats::isa::Isa;

use self::null_settings::{NULL_SETTINGS, NullSetting};
use super::{
    contenders::{method, testing_every_model},
    rates::{ALL_BANDS, summarise},
};
use crate::{
    data::{Calibration, Result, rounded},
    rejections::{self, BANDS, LEVELS, Rejections},
};

/// Cohorts are simulated in batches that have about this many models.
const BATCH_MODELS: u32 = 200_000;

/// Some bands of allele frequency that are reported together.
struct BandGroup {
    name: String,
    bands: Vec<usize>,
}

pub fn run() -> Result<Vec<Calibration>> {
    let mut rows = Vec::new();
    for (index, setting) in NULL_SETTINGS.iter().enumerate() {
        let cohorts = test_cohorts(setting, 1_000_000 * index as u64)?;
        eprintln!("Finished the setting \"{}\"", setting.name);
        let published_column = if !method(setting.method).has_folds() { "p_noncentral" } else { "p_unadjusted" };
        for group in band_groups() {
            for column in ["p", published_column] {
                rows.extend(rows_by_level(setting, &cohorts, column, &group));
            }
        }
    }
    Ok(rows)
}

/// The filters remove some variants, so cohorts are added until they have enough models between them.
fn test_cohorts(setting: &NullSetting, first_seed: u64) -> Result<Vec<Rejections>> {
    let null_permutations = if setting.variants > 100 { 50 } else { 10 };
    let scan_settings = testing_every_model(setting.scan_settings(), null_permutations);
    let models_per_cohort = choose(setting.variants as u32, setting.order) as u32;
    let batch_size = BATCH_MODELS.div_ceil(models_per_cohort);

    let mut simulation = setting.simulation();
    simulation.seed = first_seed;
    let mut cohorts = Vec::new();
    let mut models_tested = 0;
    while models_tested < setting.models {
        let batch = rejections::count(Isa::best(), &simulation, &scan_settings, batch_size)?;
        models_tested += batch.iter().flat_map(|cohort| cohort.models).sum::<u64>();
        cohorts.extend(batch);
        simulation.seed += u64::from(batch_size);
    }
    Ok(cohorts)
}

/// All the bands together, and then each band alone.
fn band_groups() -> Vec<BandGroup> {
    let mut groups = vec![BandGroup { name: "all".into(), bands: ALL_BANDS.to_vec() }];
    for (band, lowest) in BANDS.iter().enumerate() {
        let highest = BANDS.get(band + 1).unwrap_or(&0.5);
        groups.push(BandGroup { name: format!("{lowest}-{highest}"), bands: vec![band] });
    }
    groups
}

/// Bands that have no models get no rows.
fn rows_by_level(setting: &NullSetting, cohorts: &[Rejections], column: &str, group: &BandGroup) -> Vec<Calibration> {
    let mut rows = Vec::new();
    for (level_index, level) in LEVELS.into_iter().enumerate() {
        let summary = summarise(cohorts, column, &group.bands, level_index);
        if summary.tested > 0 {
            rows.push(Calibration {
                setting: setting.name.into(),
                column: column.into(),
                band: group.name.clone(),
                level,
                models: summary.tested,
                rejected: summary.rejected,
                ratio: rounded(summary.rate / level),
                error: rounded(summary.standard_error / level),
            });
        }
    }
    rows
}
