//! What the report shows of a leading model, beyond its row of the table.

use std::sync::Arc;

use methods::factors::CellEffect;
use stats::{
    outcome::{Outcome, TraitKind},
    regression::{Estimate, SurvivalModel},
    survival::Curve,
    tails::PValue,
};

#[derive(Clone, Debug)]
pub struct Detail {
    /// One for each of the model's cells.
    pub cells: Vec<CellSummary>,
    /// For a quantitative trait, its mean over all those cells.
    pub overall_mean: Option<f64>,
    pub effect: Effect,
    pub survival: Option<SurvivalDetail>,
    /// A pair of the interaction list has them, and so does an interaction where there is no such list.
    pub cell_effects: Option<CellEffects>,
}

/// The effect of each cell against one of them, on the scale on which interaction is tested.
#[derive(Clone, Debug)]
pub struct CellEffects {
    pub reference: usize,
    pub cells: Vec<CellEffect>,
}

#[derive(Clone, Copy, Debug)]
pub struct CellSummary {
    pub samples: usize,
    /// The number of cases, or of events. It is 0 for a quantitative trait.
    pub affected: usize,
    /// The mean of a quantitative trait, unless the cell is empty.
    pub mean: Option<f64>,
}

/// The effect of the high-risk group, as it is usually read.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub measure: EffectMeasure,
    /// It is `None` where the effect is not finite.
    pub estimate: Option<Interval>,
    /// What else was in the regression.
    pub has_covariates: bool,
    pub has_main_effects: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectMeasure {
    OddsRatio,
    HazardRatio,
    TimeRatio,
    Difference,
}

/// An estimate, with the ends of its 95% confidence interval.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl EffectMeasure {
    pub(crate) fn of(kind: TraitKind, survival_model: SurvivalModel) -> Self {
        match (kind, survival_model) {
            (TraitKind::Binary, _) => Self::OddsRatio,
            (TraitKind::Survival, SurvivalModel::Cox) => Self::HazardRatio,
            (TraitKind::Survival, SurvivalModel::LogNormal) => Self::TimeRatio,
            (TraitKind::Quantitative, _) => Self::Difference,
        }
    }

    /// Its name as a column.
    pub(crate) fn column(self) -> &'static str {
        match self {
            Self::OddsRatio => "odds_ratio",
            Self::HazardRatio => "hazard_ratio",
            Self::TimeRatio => "time_ratio",
            Self::Difference => "difference",
        }
    }

    /// A regression's coefficient on this measure's scale.
    pub(crate) fn interval(self, estimate: Estimate) -> Interval {
        let on_scale = |coefficient: f64| if self == Self::Difference { coefficient } else { coefficient.exp() };
        let [value, low, high] = estimate.with_interval().map(on_scale);
        Interval { value, low, high }
    }
}

#[derive(Clone, Debug)]
pub struct SurvivalDetail {
    pub(crate) outcome: Arc<Outcome>,
    /// The sets of samples at high risk and at low risk.
    pub(crate) groups: [Vec<u64>; 2],
    /// The log-rank chi-square of the two groups.
    pub log_rank: f64,
    pub p_log_rank: PValue,
    /// The test of whether their hazard ratio changes with time.
    pub p_proportional_hazards: Option<PValue>,
}

impl SurvivalDetail {
    /// The Kaplan-Meier curves of the high-risk and the low-risk group. They grow with the cohort, and so are not kept.
    pub fn curves(&self) -> [Curve; 2] {
        let Outcome::Survival(lifetimes) = &*self.outcome else { unreachable!("only a survival time has curves") };
        self.groups.each_ref().map(|group| Curve::new(lifetimes, group))
    }
}
