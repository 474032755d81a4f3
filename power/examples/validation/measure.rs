//! Runs the studies.

use coordinator::prepare::{Noncentrality, Settings};
use mdrscan_power::{
    calibration::{self, BANDS, COLUMNS, LEVELS, Rejections},
    detection::{self, Contender},
};
use shared::{
    isa::Isa,
    method::{Method, TraitKind},
    space::choose,
};
use simulate::{
    Background, Difficulty, Penetrance, PureDesign, Simulation,
    catalogue::{self, Marginal, VELEZ_MODELS},
};

use crate::data::{Calibration, Detection, FamilyWise, Result, TypeOne, rounded};

const REPLICATES: u32 = 100;
const PERMUTATIONS: u32 = 39;
pub const YANG_METHODS: [&str; 3] = ["momdr", "mdr", "mdr-lr"];
pub const LEE_METHODS: [&str; 5] = ["cox-ummdr", "cox2-ummdr", "km-ummdr", "cox-mdr", "km-mdr"];
pub const HERITABILITIES: [f64; 8] = [0.001, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4];

fn method(name: &str) -> Method {
    Method::named(name).expect("the studies name real methods")
}

/// The heritability that a published model was made to have.
fn nominal(model: &Penetrance) -> f64 {
    let is_near = |own: &f64| (model.heritability() / own - 1.0).abs() < 0.1;
    HERITABILITIES.into_iter().find(is_near).unwrap_or(rounded(model.heritability()))
}

/// Adds each contender's row. Every setting has seeds of its own.
fn detect(rows: &mut Vec<Detection>, study: &str, mut simulation: Simulation, ways: &[(&str, bool)]) -> Result<()> {
    simulation.seed = 1 + u64::from(REPLICATES) * rows.len() as u64;
    let Simulation { model, traits, .. } = &simulation;
    let contender = |&(name, adjust_main): &(&str, bool)| Contender {
        method: method(name),
        order: model.order(),
        adjust_main,
        permutations: 0,
    };
    let contenders: Vec<_> = ways.iter().map(contender).collect();
    for (contender, tally) in
        contenders.iter().zip(detection::tally(Isa::best(), &simulation, &contenders, REPLICATES)?)
    {
        rows.push(Detection {
            study: study.into(),
            model: model.name.clone(),
            maf: model.frequency,
            heritability: nominal(model),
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

fn velez() -> impl Iterator<Item = Penetrance> {
    (1..=VELEZ_MODELS).filter_map(catalogue::velez)
}

pub fn yang() -> Result<Vec<Detection>> {
    let mut models = Vec::new();
    for frequency in [0.2, 0.4] {
        for marginal in Marginal::ALL {
            models.push(("marginal", marginal.model(2, frequency, 0.02, 0.1)?));
        }
        for heritability in [0.001, 0.025, 0.05, 0.1] {
            models.push((
                "random",
                PureDesign { order: 2, heritability, frequency, difficulty: Difficulty::Hard, seed: 1 }.model()?,
            ));
        }
    }
    models.extend(velez().filter(|model| (0.025..=0.2).contains(&nominal(model))).map(|model| ("velez", model)));
    let mut rows = Vec::new();
    for (study, model) in models {
        for samples in [400, 800] {
            let mut simulation = Simulation::new(model.clone(), TraitKind::Binary, samples, 1000);
            simulation.traits.censoring = 0.0;
            detect(&mut rows, study, simulation, &YANG_METHODS.map(|name| (name, false)))?;
        }
    }
    Ok(rows)
}

pub fn lee() -> Result<Vec<Detection>> {
    let mut rows = Vec::new();
    // The paper gives this model's penetrance as 0.2. It is also run at 1, where being in a cell is being at high risk.
    let published = catalogue::three_locus(0.5);
    let certain = Penetrance {
        name: "three-locus-1".into(),
        table: published.table.iter().map(|chance| chance * 5.0).collect(),
        ..published.clone()
    };
    for model in velez().chain([published, certain]) {
        let (study, effect) = if model.order() == 2 { ("pairs", 0.8) } else { ("triples", 1.2) };
        for (gamma, delta) in [(0.0, 0.0), (effect, 0.0), (0.0, 0.5), (effect, 0.5)] {
            let adjusted = LEE_METHODS[..3].iter().filter(|_| delta != 0.0).map(|&name| (name, true));
            let ways: Vec<_> = LEE_METHODS.into_iter().map(|name| (name, false)).chain(adjusted).collect();
            for censoring in [0.1, 0.3] {
                let mut simulation = Simulation::new(model.clone(), TraitKind::Survival, 400, 10);
                simulation.background.frequencies = [model.frequency; 2];
                let traits = &mut simulation.traits;
                (traits.alpha, traits.gamma, traits.delta, traits.censoring) = (effect, gamma, delta, censoring);
                detect(&mut rows, study, simulation, &ways)?;
            }
        }
    }
    Ok(rows)
}

fn pooled(settings: Settings, permutations: u32) -> Settings {
    let noncentrality = settings.method.is_unified().then_some(Noncentrality { per_model: false, permutations });
    Settings { noncentrality, screen: false, ..settings }
}

/// Each cohort's rejections and models, over some bands.
fn counts<'a>(
    cohorts: &'a [Rejections],
    column: usize,
    bands: &'a [usize],
    level: usize,
) -> impl Iterator<Item = [u64; 2]> + Clone {
    let sum = move |count: &dyn Fn(usize) -> u64| bands.iter().map(|&band| count(band)).sum();
    cohorts.iter().map(move |own| [sum(&|band| own.rejected[column][band][level]), sum(&|band| own.models[band])])
}

pub fn type_one() -> Result<Vec<TypeOne>> {
    let mut rows = Vec::new();
    for (order, variants) in [(2, 8), (3, 6)] {
        for (maf, censoring) in
            [0.05, 0.1, 0.2, 0.3, 0.4].into_iter().flat_map(|maf| [0.0, 0.1, 0.3, 0.5].map(|own| (maf, own)))
        {
            let mut simulation = Simulation::new(catalogue::null(), TraitKind::Survival, 400, variants);
            (simulation.seed, simulation.background.frequencies) = (1000 * rows.len() as u64, [maf; 2]);
            (simulation.traits.gamma, simulation.traits.censoring) = (0.8, censoring);
            for name in ["cox2-ummdr", "km-ummdr"] {
                let cohorts = calibration::rejections(
                    Isa::best(),
                    &simulation,
                    &pooled(Settings::new(method(name), order), 5),
                    1000,
                )?;
                let rate = |column| rounded(calibration::rate(counts(&cohorts, column, &[0, 1, 2], 0)).0);
                let selected =
                    rounded(cohorts.iter().filter(|own| own.first_is_best).count() as f64 / cohorts.len() as f64);
                let (method, replicates) = (name.into(), cohorts.len());
                rows.push(TypeOne {
                    order,
                    maf,
                    censoring,
                    method,
                    replicates,
                    selected,
                    p_noncentral: rate(2),
                    p: rate(0),
                });
            }
        }
    }
    Ok(rows)
}

type Change = fn(&mut Simulation, &mut Settings);

const RARE: [f64; 2] = [0.01, 0.06];

fn rare_singles(simulation: &mut Simulation, settings: &mut Settings) {
    (simulation.background.frequencies, simulation.variants, settings.order) = (RARE, 5000, 1);
}

fn covariates(simulation: &mut Simulation) {
    (simulation.traits.covariates, simulation.traits.gamma) = (vec!["age".into(), "sex".into()], 0.8);
}

/// Each setting's name, method, trait, samples, millions of models, and departures from allele frequencies of 0.01 to
/// 0.5, 30% censoring and no covariates.
const SETTINGS: [(&str, &str, TraitKind, usize, u32, Change); 20] = {
    use TraitKind::{Binary, Quantitative, Survival};
    [
        ("momdr", "momdr", Binary, 800, 10, |_, _| ()),
        ("momdr, rare variants, 10% cases", "momdr", Binary, 1000, 10, |simulation, _| {
            (simulation.background.frequencies, simulation.traits.case_share) = (RARE, 0.1);
        }),
        ("momdr, 100 samples, 5% missing", "momdr", Binary, 100, 10, |simulation, _| {
            simulation.background.missing = 0.05
        }),
        ("cox-ummdr, covariates", "cox-ummdr", Survival, 300, 10, |simulation, _| covariates(simulation)),
        ("cox-ummdr, rare variants", "cox-ummdr", Survival, 300, 10, |simulation, _| {
            (simulation.background.frequencies, simulation.variants) = (RARE, 50)
        }),
        ("cox-ummdr, 95% censoring", "cox-ummdr", Survival, 600, 10, |simulation, _| {
            simulation.traits.censoring = 0.95
        }),
        ("ummdr, skewed quantity", "ummdr", Quantitative, 300, 10, |simulation, _| simulation.traits.skew = 1.0),
        ("ummdr, normal quantity, covariates", "ummdr", Quantitative, 300, 2, |simulation, _| covariates(simulation)),
        ("ummdr, case-control, covariates", "ummdr", Binary, 300, 2, |simulation, _| covariates(simulation)),
        ("cox2-ummdr, covariates", "cox2-ummdr", Survival, 300, 2, |simulation, _| covariates(simulation)),
        ("km-ummdr, covariates", "km-ummdr", Survival, 300, 2, |simulation, _| covariates(simulation)),
        ("cox-ummdr --adjust-main", "cox-ummdr", Survival, 300, 1, |_, settings| settings.adjust_main = true),
        ("cox-ummdr --regression aft", "cox-ummdr", Survival, 300, 1, |_, settings| settings.aft = true),
        ("cox-ummdr, rare variants, 95% censoring", "cox-ummdr", Survival, 600, 2, |simulation, _| {
            (simulation.background.frequencies, simulation.traits.censoring, simulation.variants) = (RARE, 0.95, 50);
        }),
        ("momdr --order 1, rare variants", "momdr", Binary, 400, 10, rare_singles),
        ("cox-ummdr --order 1, rare variants", "cox-ummdr", Survival, 300, 2, rare_singles),
        ("momdr --order 1, rare variants, 10% cases", "momdr", Binary, 1000, 2, |simulation, settings| {
            rare_singles(simulation, settings);
            simulation.traits.case_share = 0.1;
        }),
        ("cox-ummdr --order 1, rare variants, 80% censoring", "cox-ummdr", Survival, 400, 1, |simulation, settings| {
            rare_singles(simulation, settings);
            simulation.traits.censoring = 0.8;
        }),
        ("ummdr --order 1, rare variants, skewed quantity", "ummdr", Quantitative, 200, 1, |simulation, settings| {
            rare_singles(simulation, settings);
            simulation.traits.skew = 1.0;
        }),
        ("momdr --order 3", "momdr", Binary, 400, 2, |simulation, settings| {
            (simulation.variants, settings.order) = (40, 3)
        }),
    ]
};

pub fn calibration() -> Result<Vec<Calibration>> {
    let mut rows = Vec::new();
    for (index, (setting, name, kind, samples, millions, change)) in (0..).zip(SETTINGS) {
        let (mut simulation, mut settings) =
            (Simulation::new(catalogue::null(), kind, samples, 150), Settings::new(method(name), 2));
        (simulation.background.frequencies, simulation.traits.covariates) = ([0.01, 0.5], Vec::new());
        change(&mut simulation, &mut settings);
        let (settings, mut cohorts) = (pooled(settings, if simulation.variants > 100 { 50 } else { 10 }), Vec::new());
        // The filters take some variants, so cohorts are added until there are enough models.
        let batch = 200_000u32.div_ceil(choose(simulation.variants as u32, settings.order) as u32);
        simulation.seed = 1_000_000 * index;
        while cohorts.iter().flat_map(|own: &Rejections| own.models).sum::<u64>() < 1_000_000 * u64::from(millions) {
            cohorts.extend(calibration::rejections(Isa::best(), &simulation, &settings, batch)?);
            simulation.seed += u64::from(batch);
        }
        eprintln!("{setting}");
        let upper = |band: usize| BANDS.get(band + 1).unwrap_or(&0.5);
        let bands = (0..BANDS.len()).map(|band| (format!("{}-{}", BANDS[band], upper(band)), vec![band]));
        for (band, bands) in [("all".into(), vec![0, 1, 2])].into_iter().chain(bands) {
            for column in [0, if settings.method.is_unified() { 2 } else { 1 }] {
                for (k, level) in LEVELS.into_iter().enumerate() {
                    let counts = counts(&cohorts, column, &bands, k);
                    let [rejected, models] = [0, 1].map(|k| counts.clone().map(|own| own[k]).sum());
                    let (rate, error) = calibration::rate(counts);
                    let (setting, column, band) = (setting.into(), COLUMNS[column].0.into(), band.clone());
                    let (ratio, error) = (rounded(rate / level), rounded(error / level));
                    rows.extend((models > 0).then_some(Calibration {
                        setting,
                        column,
                        band,
                        level,
                        models,
                        rejected,
                        ratio,
                        error,
                    }));
                }
            }
        }
    }
    Ok(rows)
}

/// Cohorts with linkage, missing calls and a covariate, each scanned with and without permutations.
pub fn family_wise() -> Result<Vec<FamilyWise>> {
    let mut rows = Vec::new();
    for (name, kind, planted, samples) in
        [("momdr", TraitKind::Binary, 11, 300), ("cox-ummdr", TraitKind::Survival, 26, 400)]
    {
        for (model, replicates) in [(catalogue::null(), 1000), (velez().nth(planted - 1).ok_or("no such model")?, 200)]
        {
            let mut simulation = Simulation::new(model, kind, samples, 48);
            (simulation.seed, simulation.traits.gamma) = (1000 * rows.len() as u64, 0.8);
            simulation.background = Background { missing: 0.03, block: 8, linkage: 0.9, ..Background::default() };
            let contenders = [0, PERMUTATIONS].map(|permutations| Contender {
                method: method(name),
                order: 2,
                adjust_main: false,
                permutations,
            });
            let tallies = detection::tally(Isa::best(), &simulation, &contenders, replicates)?;
            let (p_bonferroni, p_fwer) = (tallies[0].significant, tallies[1].significant);
            rows.push(FamilyWise {
                method: name.into(),
                model: simulation.model.name,
                samples,
                replicates,
                p_bonferroni,
                p_fwer,
            });
        }
    }
    Ok(rows)
}
