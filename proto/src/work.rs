//! Leases and their results on the wire. Decoding checks each against the job, so that no index is out of range.

use std::ops::Range;

use methods::job::Job;
use shared::{
    index::Place,
    margin::{Allowances, Excess, Grade, NomineeGroup, Ranking, Step},
    model::Model,
    pareto::Point,
    partial::{Cutoffs, NullSum, Partial},
    shard::{Lease, Shard, ShardId, Tile},
    top::Scored,
};

use crate::{
    Malformed, present, require,
    wire::{self, excess, lease::Over},
};

fn encode_range<T: TryInto<u64>>(range: Range<T>) -> wire::Range {
    let wide = |bound: T| bound.try_into().unwrap_or(u64::MAX);
    wire::Range { start: wide(range.start), end: wide(range.end) }
}

fn decode_range<T: TryFrom<u64> + PartialOrd>(range: Option<wire::Range>, limit: T) -> Result<Range<T>, Malformed> {
    let narrow = range.and_then(|range| Some(T::try_from(range.start).ok()?..T::try_from(range.end).ok()?));
    present(narrow.filter(|range| range.start < range.end && range.end <= limit), "range")
}

fn encode_point(Point(first, second): Point) -> wire::Point {
    wire::Point { first, second }
}

fn decode_point(point: wire::Point) -> Point {
    Point(point.first, point.second)
}

impl From<Allowances> for wire::Allowances {
    fn from(allowances: Allowances) -> Self {
        Self { rough: allowances.rough, score: allowances.score }
    }
}

impl From<wire::Allowances> for Allowances {
    fn from(message: wire::Allowances) -> Self {
        Self { rough: message.rough, score: message.score }
    }
}

fn encode_excess((group, excess): (NomineeGroup, Excess)) -> wire::Excess {
    let ranking = match group.ranking {
        Ranking::View(view) => excess::Ranking::View(view as u32),
        Ranking::Permutation(permutation) => excess::Ranking::Permutation(permutation),
    };
    wire::Excess {
        ranking: Some(ranking),
        is_score_step: group.step == Step::Score,
        grade: group.grade.0.into(),
        score: excess.score,
        ceiling: excess.ceiling,
        share: excess.share,
    }
}

fn decode_excess(message: wire::Excess) -> Result<(NomineeGroup, Excess), Malformed> {
    let ranking = match present(message.ranking, "ranking")? {
        excess::Ranking::View(view) => Ranking::View(view as usize),
        excess::Ranking::Permutation(permutation) => Ranking::Permutation(permutation),
    };
    let step = if message.is_score_step { Step::Score } else { Step::Rough };
    let grade = Grade(present(message.grade.try_into().ok(), "grade")?);
    let excess = Excess { score: message.score, ceiling: message.ceiling, share: message.share };
    Ok((NomineeGroup { ranking, step, grade }, excess))
}

pub fn encode_lease(Lease { id, shard, cutoffs, allowances, is_companion }: Lease) -> wire::Lease {
    let (tile, over) = match shard {
        Shard::Scan(tile, views) => (Some(tile), Over::Views(encode_range(views))),
        Shard::Permuted(tile, permutations) => (Some(tile), Over::Permutations(encode_range(permutations))),
        Shard::Null(permutations) => (None, Over::Permutations(encode_range(permutations))),
    };
    wire::Lease {
        job: id.job,
        number: id.number,
        tile: tile.map(|tile| wire::Tile {
            heads: Some(encode_range(tile.heads)),
            tail_chunks: Some(encode_range(tile.tail_chunks)),
        }),
        over: Some(over),
        leaders: cutoffs.leaders.into_iter().map(|point| wire::Leader { point: point.map(encode_point) }).collect(),
        top_cutoff: cutoffs.top,
        maxima: cutoffs.maxima.into_iter().collect(),
        allowances: Some(allowances.into()),
        is_companion,
    }
}

pub fn decode_lease(lease: wire::Lease, job: &Job) -> Result<Lease, Malformed> {
    let decode_tile = |tile: wire::Tile| {
        let heads = decode_range(tile.heads, job.space.heads())?;
        Ok(Tile { heads, tail_chunks: decode_range(tile.tail_chunks, job.study_chunks())? })
    };
    let shard = match (lease.tile.map(decode_tile).transpose()?, present(lease.over, "shard")?) {
        (tile, Over::Views(views)) => {
            Shard::Scan(present(tile, "tile")?, decode_range(Some(views), job.fold_count() + 1)?)
        }
        (Some(tile), Over::Permutations(range)) => Shard::Permuted(tile, decode_range(Some(range), u32::MAX)?),
        (None, Over::Permutations(range)) => Shard::Null(decode_range(Some(range), job.pooled_permutations())?),
    };
    require(lease.leaders.len() == job.fold_count(), "number of folds")?;
    let leaders = lease.leaders.iter().map(|leader| leader.point.map(decode_point)).collect();
    let cutoffs = Cutoffs { leaders, top: lease.top_cutoff, maxima: lease.maxima.into_iter().collect() };
    let allowances = present(lease.allowances, "allowances")?.into();
    let id = ShardId { job: lease.job, number: lease.number };
    Ok(Lease { id, shard, cutoffs, allowances, is_companion: lease.is_companion })
}

pub fn encode_partial(partial: &Partial) -> wire::Partial {
    let entry = |(point, model): (Point, Model)| wire::Entry {
        variants: model.variants().iter().map(|place| place.0).collect(),
        point: Some(encode_point(point)),
    };
    wire::Partial {
        fronts: partial.fronts.iter().map(|front| wire::Front { entries: front.iter().map(entry).collect() }).collect(),
        top: partial.top.iter().map(|Scored { score, model }| entry((Point(score, 0.0), model))).collect(),
        null_millionths: partial.null.millionths,
        null_count: partial.null.count,
        scanned: partial.scanned,
        scored: partial.scored,
        maxima: partial.maxima.clone().into_iter().collect(),
        excesses: partial.excesses.iter().map(encode_excess).collect(),
    }
}

/// `shardings` has the sharding of each lease that the results answer.
pub fn decode_results(message: wire::Results, shardings: &[&wire::Sharding]) -> Result<Vec<Partial>, Malformed> {
    require(message.partials.len() == shardings.len(), "number of results")?;
    message.partials.into_iter().zip(shardings).map(|(partial, sharding)| decode_partial(partial, sharding)).collect()
}

fn decode_entry(entry: wire::Entry, sharding: &wire::Sharding) -> Result<(Point, Model), Malformed> {
    let variants = entry.variants;
    let in_space = variants.len() == sharding.order as usize && variants.last() < Some(&sharding.variants);
    require(in_space && variants.is_sorted_by(|a, b| a < b), "model")?;
    let point = present(entry.point.filter(|point| point.first.is_finite() && point.second.is_finite()), "score")?;
    Ok((decode_point(point), Model::new(variants.into_iter().map(Place))))
}

pub fn decode_partial(message: wire::Partial, sharding: &wire::Sharding) -> Result<Partial, Malformed> {
    let null = NullSum { millionths: message.null_millionths, count: message.null_count };
    require(message.maxima.values().all(|score| score.is_finite()), "score")?;
    let maxima = message.maxima.into_iter().collect();
    let empty = Partial::empty(sharding.folds as usize, sharding.top as usize);
    let mut partial = Partial { null, maxima, scanned: message.scanned, scored: message.scored, ..empty };
    require(message.fronts.len() == partial.fronts.len(), "number of folds")?;
    for (front, message) in partial.fronts.iter_mut().zip(message.fronts) {
        for entry in message.entries {
            let (point, model) = decode_entry(entry, sharding)?;
            front.insert(point, model);
        }
    }
    for entry in message.top {
        let (Point(score, _), model) = decode_entry(entry, sharding)?;
        partial.top.insert(Scored { score, model });
    }
    for message in message.excesses {
        let (group, excess) = decode_excess(message)?;
        partial.excesses.insert(group, excess);
    }
    Ok(partial)
}

#[cfg(test)]
mod tests {
    use methods::{method::Method, unified::Noncentrality};
    use simulate::fixture::Design;
    use stats::outcome::TraitKind;

    use super::*;

    fn job() -> Job {
        Design::new(1, 40, 6).cohort().job(Method::ALL[0], TraitKind::Binary, 2).0
    }

    fn sharding() -> wire::Sharding {
        wire::Sharding { order: 2, variants: 6, folds: 5, top: 1000, ..Default::default() }
    }

    fn partial(variants: [u32; 2]) -> Partial {
        let mut partial = Partial { scanned: 9, scored: 4, ..job().empty_result() };
        partial.fronts[2].insert(Point(0.6, 12.5), Model::new(variants.map(Place)));
        partial.top.insert(Scored { score: 12.5, model: Model::new([0, 1].map(Place)) });
        partial.null.add(3.25);
        partial.maxima.insert(4, 17.5);
        for (ranking, step) in [(Ranking::View(5), Step::Rough), (Ranking::Permutation(4), Step::Score)] {
            let group = NomineeGroup { ranking, step, grade: Grade::of(11.0) };
            partial.excesses.insert(group, Excess { score: 11.0, ceiling: 14.0, share: 0.3 });
        }
        partial
    }

    #[test]
    fn leases_and_results_survive_the_wire() {
        let mut job = job();
        job.options.unified.noncentrality = Some(Noncentrality::Pooled);
        job.options.unified.null_permutations = Some(20);
        let tile = Tile { heads: 1..4, tail_chunks: 0..1 };
        for shard in [Shard::Scan(tile.clone(), 2..6), Shard::Permuted(tile, 3..9), Shard::Null(0..20)] {
            let cutoffs = partial([1, 5]).cutoffs(&shard);
            let allowances = Allowances { rough: 0.2, score: f64::INFINITY };
            let lease = Lease { id: ShardId { job: 2, number: 8 }, shard, cutoffs, allowances, is_companion: true };
            assert_eq!(decode_lease(encode_lease(lease.clone()), &job), Ok(lease));
        }
        assert_eq!(decode_partial(encode_partial(&partial([1, 5])), &sharding()), Ok(partial([1, 5])));
    }

    #[test]
    fn a_model_outside_the_job_is_refused() {
        for variants in [[1, 6], [3, 3]] {
            assert_eq!(
                decode_partial(encode_partial(&partial(variants)), &sharding()),
                Err(Malformed("bad model".into()))
            );
        }
    }
}
