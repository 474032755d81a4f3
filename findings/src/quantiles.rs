//! How the test of interaction is distributed over all pairs.
//!
//! The interaction list gives the tail of that distribution. A seeded sample of the pairs gives the rest, and depends
//! on nothing that a schedule can change.

use methods::{job::Job, prepare::PreparedJob};
use rand::seq::IndexedRandom;
use shared::{
    index::Slot,
    model::Model,
    random::{self, Purpose},
    separation,
};
use stats::tails::{PValue, Z_95};

use crate::structure::INFLATION_DEVIATION;

/// One pair in this many is sampled, which takes a few hundredths of the scan's time.
const PAIRS_FOR_EACH_SAMPLED: u64 = 40_000;
/// With the fewest, an inflation factor is known to a tenth. With the most, it is known to 2%.
const FEWEST_SAMPLED: u64 = 2000;
const MOST_SAMPLED: u64 = 50_000;
/// The pairs are drawn from those of a few variants, so that few genotypes are held. There are at least this many to
/// draw each from, unless that would take more than the most variants.
const CHOICES: usize = 8;
const MOST_VARIANTS: usize = 2048;
/// A sample's few lowest p-values say little about all pairs.
const FIRST_SAMPLED_RANK: usize = 5;

#[derive(Clone, Debug)]
pub struct Quantiles {
    pairs: u64,
    /// Each has -log10 p, descending.
    listed: Vec<f64>,
    sampled: Vec<f64>,
    /// The list has every pair above this. It is `None` where the list has every pair.
    least_listed: Option<f64>,
}

/// Both are -log10 p.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuantilePoint {
    pub expected: f64,
    pub observed: f64,
}

/// The median p-value as a chi-square on one degree of freedom, over what chance gives.
#[derive(Clone, Copy, Debug)]
pub struct Inflation {
    pub factor: f64,
    /// Half the width of a 95% interval. It is `None` where no pairs were sampled, as all were listed.
    pub sampling_error: Option<f64>,
}

/// The pairs that stand for all of an interaction list's. Where a run has `all_pairs` in several such jobs, each has
/// its share of the sample. Any other job has none.
pub fn sample_pairs(prepared: &PreparedJob, all_pairs: u64) -> Vec<Model> {
    let job = &prepared.job;
    if !job.method.is_interaction() {
        return Vec::new();
    }
    // The job's own slots depend on how it was sharded.
    let space = Job::new(&prepared.study, job.method, &job.options).space;
    let in_all = (all_pairs / PAIRS_FOR_EACH_SAMPLED).clamp(FEWEST_SAMPLED, MOST_SAMPLED);
    let wanted = (space.models() * u128::from(in_all)).div_ceil(all_pairs.into()) as usize;
    let random = &mut random::stream(job.options.seed, Purpose::SampledPairs, 0);
    let mut variants = 2 + (2 * CHOICES * wanted).isqrt();
    loop {
        let slots = space.draw_slots(random, variants);
        let is_pair = |&(head, tail): &(&Slot, &Slot)| {
            space.head_slots().contains(&head.0) && space.tail_slots().contains(&tail.0)
        };
        let choices: Vec<Model> =
            separation::pairs(&slots).filter(is_pair).map(|(&head, &tail)| space.model(&[head], tail)).collect();
        if choices.len() >= CHOICES * wanted || variants >= MOST_VARIANTS {
            return choices.sample(random, wanted).copied().collect();
        }
        variants = MOST_VARIANTS.min(2 * variants);
    }
}

fn descending(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(|a, b| b.total_cmp(a));
    values
}

/// Some ranks from `first` on, about as far apart on a logarithmic axis as a figure can show.
fn spaced_ranks(first: usize, last: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(first), |rank| Some(rank + 1 + rank / 25)).take_while(move |&rank| rank <= last)
}

fn point(values: &[f64], rank: usize, among: f64) -> QuantilePoint {
    QuantilePoint { expected: -((rank as f64 - 0.5) / among).log10(), observed: values[rank - 1] }
}

impl Quantiles {
    pub(crate) fn new(job: &Job, pairs: u64, listed: &[PValue], sampled: &[PValue]) -> Self {
        let as_logarithms = |p_values: &[PValue]| descending(p_values.iter().map(|p| -p.log10()).collect());
        let listed = as_logarithms(listed);
        let is_full = listed.len() >= job.options.top && pairs > listed.len() as u64;
        let threshold = job.options.interaction.p_threshold.map(|p| -p.log10());
        let least_listed = if is_full { listed.last().copied() } else { threshold };
        Self { pairs, listed, sampled: as_logarithms(sampled), least_listed }
    }

    /// Those of chromosomes that were analysed apart.
    pub(crate) fn pooled(parts: &[&Self]) -> Self {
        let least_listed = parts.iter().filter_map(|part| part.least_listed).reduce(f64::max);
        let mut listed = descending(parts.iter().flat_map(|part| &part.listed).copied().collect());
        listed.retain(|&value| least_listed.is_none_or(|least| value >= least));
        let sampled = descending(parts.iter().flat_map(|part| &part.sampled).copied().collect());
        Self { pairs: parts.iter().map(|part| part.pairs).sum(), listed, sampled, least_listed }
    }

    /// The number of sampled pairs, where the list does not have all.
    pub fn sample_size(&self) -> Option<usize> {
        self.least_listed.map(|_| self.sampled.len())
    }

    /// The tail, from the list.
    pub fn listed_points(&self) -> Vec<QuantilePoint> {
        let among = if self.least_listed.is_some() { self.pairs as f64 } else { self.listed.len() as f64 };
        spaced_ranks(1, self.listed.len()).map(|rank| point(&self.listed, rank, among)).collect()
    }

    /// What lies below the tail, from the sample.
    pub fn sampled_points(&self) -> Vec<QuantilePoint> {
        let Some(size) = self.sample_size() else { return Vec::new() };
        let among_listed = (self.listed.len() as f64 / self.pairs as f64 * size as f64) as usize;
        let ranks = spaced_ranks(FIRST_SAMPLED_RANK.max(among_listed + 1), size);
        ranks.map(|rank| point(&self.sampled, rank, size as f64)).collect()
    }

    pub fn inflation(&self) -> Option<Inflation> {
        let values = if self.least_listed.is_some() { &self.sampled } else { &self.listed };
        let median_p = 10f64.powf(-stats::median(values.clone())?);
        let factor = stats::chi_square_exceeded_by(median_p) / stats::chi_square_exceeded_by(0.5);
        let error = |size: usize| factor * Z_95 * INFLATION_DEVIATION / (size as f64).sqrt();
        Some(Inflation { factor, sampling_error: self.sample_size().map(error) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The -log10 p of evenly spread chi-squares that have been multiplied by a factor.
    fn inflated(count: usize, factor: f64) -> Vec<f64> {
        let chi_square = |rank: usize| stats::chi_square_exceeded_by((rank as f64 + 0.5) / count as f64);
        (0..count).map(|rank| -PValue::chi_square(factor * chi_square(rank), 1).log10()).collect()
    }

    fn quantiles(pairs: usize, listed: usize, factor: f64) -> Quantiles {
        let listed = inflated(pairs, factor)[..listed].to_vec();
        Quantiles { pairs: pairs as u64, least_listed: listed.last().copied(), listed, sampled: inflated(501, factor) }
    }

    #[test]
    fn uniform_p_values_lie_on_the_diagonal_from_the_sample_to_the_end_of_the_list() {
        let uniform = quantiles(10_000, 200, 1.0);
        let points = [uniform.listed_points(), uniform.sampled_points()].concat();
        assert!(points.iter().all(|point| (point.observed - point.expected).abs() < 1e-6));
        assert!(points.is_sorted_by(|a, b| a.expected > b.expected && a.expected - b.expected < 0.5));
        assert!((points[0].expected - 20_000f64.log10()).abs() < 1e-9 && points[points.len() - 1].expected < 0.02);
    }

    #[test]
    fn the_inflation_factor_is_that_of_the_chi_squares() {
        assert!((quantiles(10_000, 200, 1.3).inflation().unwrap().factor - 1.3).abs() < 1e-6);
    }

    #[test]
    fn chromosomes_are_pooled_only_as_far_down_as_every_list_goes() {
        let pooled = Quantiles::pooled(&[&quantiles(10_000, 100, 1.0), &quantiles(1000, 100, 1.0)]);
        assert_eq!((pooled.pairs, pooled.listed.len(), pooled.sample_size()), (11_000, 110, Some(1002)));
    }
}
