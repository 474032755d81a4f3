//! The null model in the two forms that the screen reads: rounded for the kernel, and exact for the last tier.
//!
//! All views share the whole sample's rounded residuals, summed by fold. A view's own residuals differ a little, and
//! that difference goes into its slack along with the rounding.

use shared::{
    analysis::Analysis,
    bits::{self, Values},
    job::{Job, Outcome},
    method::RuleKind,
    regression::{NullKind, NullModel},
};

use super::loadings::Loadings;
use crate::{
    kernel::Weights,
    screen::{
        by_fold,
        quantise::{self, Quantised},
    },
};

/// The most by which rounding the residuals may move the root of X.
const RESIDUAL_SLACK: f64 = 0.25;
/// The most by which rounding a covariate's loadings may move its correlation with a group.
const LOADING_SLACK: f64 = 0.08;
/// When the baseline hazard takes this share of a typical group's variance, it may take all of some group's.
const DOMINANCE: f64 = 0.09;
/// Each event of a small group may make up this many typical shares of the hazard that the group is expected to have.
const OWN_HAZARD: f64 = 10.0;
/// With this little weight in all, a group and the covariates may fit the trait perfectly, and nothing is screened out.
const LEAST_WEIGHT: f64 = 45.0;
/// At this trend in the risk sets, the covariates all but fix the order of the times, and nothing is screened out.
const TREND: f64 = 16.0;
/// An early event's weight comes from the few events before it. A model may lack calls for this many of them.
const EARLIER_EVENTS: f64 = 12.0;

/// One of the quantities that the kernel sums, and the real size of its unit.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub index: usize,
    pub step: f32,
}

/// When a cell could be part of a group with no finite effect.
#[derive(Debug)]
pub enum Collapse {
    Never,
    /// It has far fewer events than expected. Here the residual column counts events, and the weights come off it.
    Depleted,
    /// It has no member of one of these classes. The deviances are rounded up.
    Lacking {
        classes: Vec<(Column, Vec<u64>)>,
        deviance: Column,
    },
}

#[derive(Debug)]
pub struct View {
    /// The part of the samples that it leaves out.
    pub left_out: Option<usize>,
    /// The size of its residuals against the whole sample's.
    pub scale: f32,
    /// The most by which the root of X can differ from what the rounded columns give.
    pub slack: f32,
    /// The share of the simple variance that remains before anything about the model is known.
    pub room: f32,
    /// The share of a group's weight that counts as variance, and what comes off it for each unit of a positive or
    /// of a negative residual.
    pub ties: f32,
    pub per_excess: f32,
    pub per_deficit: f32,
    pub residuals: Values,
    pub weights: Values,
    /// Where each model estimates a variance anew, each sample's share of the whole.
    pub variance_shares: Option<Values>,
}

#[derive(Debug)]
pub struct Null {
    /// Each part's columns in turn.
    pub weights: Weights,
    pub columns: usize,
    pub parts: usize,
    pub residual: Column,
    pub weight: Column,
    pub loadings: Vec<Column>,
    pub exact_loadings: Loadings,
    pub loading_slack: f32,
    pub collapse: Collapse,
    /// The largest weight of any sample.
    pub heaviest: f32,
    pub estimates_variance: bool,
    /// Whether the rule labels a cell by the sign of each view's own residuals.
    pub labels_by_residuals: bool,
    /// How far a statistic is from quadratic goes with the number of events, or the size of the smaller class.
    pub events_per_weight: f32,
    pub views: Vec<View>,
}

fn null_model(job: &Job, analysis: &Analysis, view: usize) -> NullModel {
    let training = analysis.rule(view).training();
    match (analysis, &job.outcome) {
        (Analysis::Unified(unified), _) => unified.regression().null_model(),
        (_, Outcome::Survival { times, events }) => NullModel::of_log_rank(times, events, training),
        (_, Outcome::Quantitative(values)) => NullModel::of_mean(values, |sample| bits::contains(training, sample)),
        (_, Outcome::Binary(_)) => unreachable!("cross-validation scores a case-control trait by a table"),
    }
}

impl Null {
    pub fn new(job: &Job, analysis: &Analysis) -> Self {
        let models: Vec<_> = (0..=job.fold_count()).map(|view| null_model(job, analysis, view)).collect();
        let NullModel { residuals, weights, loadings, kind } = &models[job.fold_count()];
        let mut columns = Vec::new();
        let mut add = |quantised: Quantised| {
            columns.push(quantised.values);
            Column { index: columns.len() - 1, step: quantised.step as f32 }
        };
        let status = job.outcome.status().unwrap_or_default();
        // A sample whose outcome the covariates settle, as in a level without cases, does not keep an effect finite.
        let is_settled = |sample: usize| matches!(kind, NullKind::Logistic { .. }) && weights[sample] < 1e-6;
        let is_member = |sample: usize, class: bool| status[sample] == class && !is_settled(sample);
        let class = |class: bool| Quantised {
            values: (0..status.len()).map(|sample| is_member(sample, class).into()).collect(),
            step: 1.0,
        };

        let (rounded, residual, weight) = if let NullKind::Hazard { .. } = kind {
            // One fine column serves as both weight and residual. Small weights go down, to keep them from doubling.
            let round = |weight: f64| if weight < 16.0 { weight.floor() } else { weight.round() };
            let expected = Quantised::within(RESIDUAL_SLACK, weights, weights, round);
            let rounded: Vec<f64> =
                expected.reals().zip(status).map(|(expected, &event)| f64::from(event) - expected).collect();
            (rounded, add(class(true)), add(expected))
        } else {
            let rounded = Quantised::within(RESIDUAL_SLACK, residuals, weights, f64::round);
            (rounded.reals().collect(), add(rounded), add(Quantised::from_below(weights)))
        };
        let mut lacking = |classes: &[bool], deviances: &[f64]| Collapse::Lacking {
            classes: classes
                .iter()
                .map(|&own| (add(class(own)), bits::set_of(status.len(), |sample| is_member(sample, own))))
                .collect(),
            deviance: add(Quantised::new(deviances, quantise::typical(deviances) / 2.0, f64::ceil)),
        };
        let collapse = match kind {
            NullKind::Hazard { .. } => Collapse::Depleted,
            NullKind::Linear => Collapse::Never,
            NullKind::Logistic { deviances } => lacking(&[false, true], deviances),
            NullKind::LogNormal { deviances } => lacking(&[true], deviances),
        };

        let rounded_loadings: Vec<_> =
            loadings.iter().map(|g| Quantised::within(LOADING_SLACK, g, weights, f64::round)).collect();
        let errors: Vec<_> =
            rounded_loadings.iter().zip(loadings).map(|(rounded, loadings)| rounded.errors(loadings)).collect();
        // Gershgorin's bound on the largest eigenvalue of the errors' cross products.
        let row_sum =
            |a: &Vec<f64>| errors.iter().map(|b| quantise::weighted_product(a, b, weights).abs()).sum::<f64>();

        let parts = job.fold_count().max(1);
        let view = |(view, model)| {
            let left_out = (view < job.fold_count()).then_some(view);
            View::new(left_out, model, analysis.rule(view).training(), &rounded, weights)
        };
        let views: Vec<View> = models.iter().enumerate().map(view).collect();
        Self {
            loading_slack: errors.iter().map(row_sum).fold(0.0, f64::max).sqrt() as f32,
            loadings: rounded_loadings.into_iter().map(add).collect(),
            exact_loadings: Loadings::new(loadings),
            heaviest: weights.iter().copied().fold(0.0, f64::max) as f32,
            weights: by_fold(job, &columns),
            columns: columns.len(),
            estimates_variance: views[0].variance_shares.is_some(),
            labels_by_residuals: job.covariates.is_empty()
                && matches!(job.method.rule, RuleKind::Sum(_))
                && matches!(kind, NullKind::Hazard { .. } | NullKind::Linear),
            events_per_weight: match kind {
                NullKind::Logistic { .. } => {
                    let cases = status.iter().filter(|&&case| case).count();
                    status.len() as f32 / cases.max(status.len() - cases) as f32
                }
                _ => 1.0,
            },
            parts,
            residual,
            weight,
            collapse,
            views,
        }
    }
}

fn room_with(weights: &[f64]) -> f64 {
    1.0 - (LEAST_WEIGHT / weights.iter().sum::<f64>()).powi(2)
}

impl View {
    /// `rounded` and `weights` are the whole sample's residuals as the kernel has them, and its weights.
    fn new(left_out: Option<usize>, model: &NullModel, training: &[u64], rounded: &[f64], weights: &[f64]) -> Self {
        let members = || (0..rounded.len()).filter(|&sample| bits::contains(training, sample));
        let (mut scale, mut room, mut ties, mut per_excess, mut per_deficit, mut deviances) =
            (1.0, 1.0, 1.0, 0.0, 0.0, None);
        match &model.kind {
            &NullKind::Hazard { dominance, trend, log_rank_ties } => {
                room -= dominance + (dominance / DOMINANCE).powi(2) + (trend / TREND).powi(2);
                // Where events are fewer than expected, their own number bounds the information.
                (per_deficit, per_excess) = (0.5, OWN_HAZARD * dominance);
                if let Some(share) = log_rank_ties {
                    (ties, per_excess) = (share, EARLIER_EVENTS / members().count() as f64);
                }
            }
            NullKind::Linear => {
                let product = |other: &[f64]| members().map(|sample| rounded[sample] * other[sample]).sum::<f64>();
                scale = product(&model.residuals) / product(rounded).max(f64::MIN_POSITIVE);
                deviances = Some(model.residuals.iter().map(|residual| residual * residual).collect());
            }
            NullKind::LogNormal { deviances: own } => (deviances, room) = (Some(own.clone()), room_with(weights)),
            NullKind::Logistic { .. } => room = room_with(weights),
        }
        let mut errors = vec![0.0; rounded.len()];
        members().for_each(|sample| errors[sample] = model.residuals[sample] - scale * rounded[sample]);
        let shares = |deviances: Vec<f64>| {
            let total = deviances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            Values::new(&deviances.iter().map(|deviance| deviance / total).collect::<Vec<_>>())
        };
        Self {
            left_out,
            scale: scale as f32,
            slack: (quantise::weighted_product(&errors, &errors, weights) / ties).sqrt() as f32,
            room: room as f32,
            ties: ties as f32,
            per_excess: per_excess as f32,
            per_deficit,
            residuals: Values::new(&model.residuals),
            weights: Values::new(&model.weights),
            variance_shares: deviances.map(shares),
        }
    }
}
