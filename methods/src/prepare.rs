//! Checks that a method can run on a study, and makes the job.

use std::sync::Arc;

use shared::{
    chunk::CHUNK,
    index::{Place, Row, Slot, at_places},
    random::{self, Purpose},
    source::{GenotypeSource, Unreadable},
    space::{MAX_MODELS, ModelSpace},
    study::Study,
};
use stats::{
    bits,
    isa::Isa,
    outcome::Outcome,
    regression::{PerfectFit, SurvivalModel},
    survival::{RiskSets, Timeline},
};

use crate::{
    interaction::MOST_EXPECTED,
    job::{Job, Panel},
    marginal,
    method::Method,
    options::MethodOptions,
    rule::{Residuals, RuleKind},
};

/// The most variants that the models behind the pooled non-centrality are drawn from.
const PANEL_VARIANTS: usize = 2000;

/// A reason why a method cannot run on a study.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no model to scan: {variants} variants are left after the filters, and a model needs {order}{}",
        if *.lists { ", one from each list" } else { "" }
    )]
    NoModels { variants: u32, order: usize, lists: bool },
    #[error(
        "{variants} variants make {models} models of order {order}, which is past the limit of {MAX_MODELS}; scan \
         fewer variants or a lower order"
    )]
    TooManyModels { variants: u32, order: usize, models: u128 },
    #[error(
        "{0} compares Kaplan-Meier medians, and the whole sample has none, as its survival never falls to a half; use \
         --method cox-ummdr"
    )]
    NoMedian(&'static str),
    #[error(
        "sample {0:?} has a time of 0, and a log-normal AFT model needs positive times; use a Cox method, or correct \
         the time"
    )]
    ZeroTime(String),
    #[error(
        "--p-threshold {threshold} would list about {expected:.0} pairs by chance alone, which is past the limit of \
         {MOST_EXPECTED}; give a threshold of {highest:.0e} or less"
    )]
    TooManyPairs { threshold: f64, expected: f64, highest: f64 },
    #[error("--min-distance needs the variants' positions, and the genotypes give none")]
    NoPositions,
    #[error(transparent)]
    PerfectFit(#[from] PerfectFit),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
}

/// A job, with the study that it was made from.
#[derive(Clone, Debug)]
pub struct PreparedJob {
    /// It lacks any variants that the method has taken out of the scan, and has any covariates that the method adds.
    pub study: Arc<Study>,
    pub job: Arc<Job>,
    panel_rows: Vec<Row>,
}

impl PreparedJob {
    pub fn new(
        isa: Isa,
        study: Study,
        genotypes: &dyn GenotypeSource,
        method: Method,
        options: &MethodOptions,
    ) -> Result<Self, Error> {
        check_times(&study, method, options)?;
        let study = match options.unified.marginal_pcs.zip(options.unified.marginal_p) {
            Some((components, largest_p)) => {
                let survival_model = options.unified.survival_model();
                let p_values = marginal::p_values::<Error>(isa, &study, genotypes, survival_model)?;
                marginal::absorb(isa, &study, genotypes, &p_values, largest_p, components)?
            }
            None => study,
        };
        let has_positions = study.variants.is_empty() || study.variants.iter().any(|variant| variant.position != 0);
        if options.min_distance.is_some() && !has_positions {
            return Err(Error::NoPositions);
        }
        let mut job = Job::new(&study, method, options);
        let variants = job.space.variants();
        let order = options.order;
        match job.space.models() {
            0 => return Err(Error::NoModels { variants, order, lists: study.lists.is_some() }),
            models if models > MAX_MODELS.into() => return Err(Error::TooManyModels { variants, order, models }),
            _ => {}
        }
        check_threshold(&job)?;
        if method.is_interaction() {
            job = job.for_interactions();
        }
        let mut panel_rows = Vec::new();
        if job.pooled_permutations() > 0 {
            let (panel, slots) = draw_panel(&job.space, options.seed);
            job.panel = Some(panel);
            panel_rows = slots.iter().map(|&slot| study.row(job.space.place_in(slot))).collect();
        }
        Ok(Self { study: Arc::new(study), job: Arc::new(job.with_null_fits(isa)?), panel_rows })
    }

    /// The job of the interaction list that goes with this one, unless the options call for none.
    pub fn interaction_list(&self, isa: Isa) -> Option<Result<Self, PerfectFit>> {
        let prepared = |job| Self { study: self.study.clone(), job: Arc::new(job), panel_rows: Vec::new() };
        self.job.has_interaction_list().then(|| self.job.for_interactions().with_null_fits(isa).map(prepared))
    }

    /// The same job, with these variants swapped in turn into its first slots.
    pub fn led_by(mut self, leaders: impl IntoIterator<Item = Place>) -> Self {
        let space = &mut Arc::make_mut(&mut self.job).space;
        for (slot, place) in (0..).zip(leaders) {
            space.swap(Slot(slot), space.slot_of(place));
        }
        self
    }

    /// The rows of the variants in a chunk. The study's chunks come first, and then the panel's.
    pub fn chunk_rows(&self, number: u32) -> Option<Vec<Row>> {
        match number.checked_sub(self.job.study_chunks()) {
            None => Some(at_places(&self.study.rows, self.job.space.places().chunks(CHUNK).nth(number as usize)?)),
            Some(number) => Some(self.panel_rows.chunks(CHUNK).nth(number as usize)?.to_vec()),
        }
    }
}

fn check_threshold(job: &Job) -> Result<(), Error> {
    let Some(threshold) = job.options.interaction.p_threshold else { return Ok(()) };
    let pairs = job.space.models() as f64;
    let expected = threshold * pairs;
    if expected > MOST_EXPECTED as f64 {
        let highest = 10f64.powf((MOST_EXPECTED as f64 / pairs).log10().floor());
        return Err(Error::TooManyPairs { threshold, expected, highest });
    }
    Ok(())
}

fn check_times(study: &Study, method: Method, options: &MethodOptions) -> Result<(), Error> {
    let Outcome::Survival(lifetimes) = &*study.outcome else { return Ok(()) };
    let times = &lifetimes.times;
    let everyone = bits::all(times.len());
    if method.rule() == RuleKind::Median && !RiskSets::new(&Timeline::new(lifetimes), everyone).events_before_median().1
    {
        return Err(Error::NoMedian(method.name));
    }
    let takes_logarithms = options.unified.survival_model() == SurvivalModel::LogNormal
        || method.rule() == RuleKind::Sum(Residuals::LogNormal);
    let at_zero = times.iter().zip(study.job_order.iter()).filter(|(time, _)| **time == 0.0);
    if takes_logarithms && let Some(&first) = at_zero.map(|(_, sample)| sample).min() {
        let id = &study.samples[first as usize];
        return Err(Error::ZeroTime(format!("{} {}", id.family, id.individual)));
    }
    Ok(())
}

/// Returns the panel, and its variants' slots.
fn draw_panel(space: &ModelSpace, seed: u64) -> (Panel, Vec<Slot>) {
    let slots = space.draw_slots(&mut random::stream(seed, Purpose::Panel, 0), PANEL_VARIANTS);
    let below = |slot: u32| slots.partition_point(|drawn| drawn.0 < slot) as u32;
    let panel = Panel {
        variants: slots.len() as u32,
        head_slots: below(space.head_slots().end),
        first_tail: below(space.tail_slots().start),
    };
    (panel, slots)
}
