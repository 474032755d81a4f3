//! Leases and their results on the wire. Decoding checks each against the job, so that no index is out of range.

use std::ops::Range;

use shared::{
    job::Job,
    model::Model,
    pareto::Point,
    partial::{Cutoffs, NullSum, Partial},
    shard::{Lease, Shard, Tile},
    top::Scored,
};

use crate::{Malformed, present, require, wire};

fn encode_range<T: TryInto<u64>>(range: Range<T>) -> wire::Range {
    let wide = |bound: T| bound.try_into().unwrap_or(u64::MAX);
    wire::Range { start: wide(range.start), end: wide(range.end) }
}

fn decode_range<T: TryFrom<u64> + PartialOrd>(range: Option<wire::Range>, limit: T) -> Result<Range<T>, Malformed> {
    let narrow = range.and_then(|range| Some(T::try_from(range.start).ok()?..T::try_from(range.end).ok()?));
    present(narrow.filter(|range| range.start <= range.end && range.end <= limit), "range")
}

fn encode_point(Point(first, second): Point) -> wire::Point {
    wire::Point { first, second }
}

pub fn encode_lease(lease: Lease) -> wire::Lease {
    let shard = match lease.shard {
        Shard::Null(permutations) => wire::lease::Shard::NullPermutations(encode_range(permutations)),
        Shard::Scan(tile) => wire::lease::Shard::Tile(wire::Tile {
            heads: Some(encode_range(tile.heads)),
            tail_chunks: Some(encode_range(tile.tail_chunks)),
            views: Some(encode_range(tile.views)),
        }),
    };
    let leaders = lease.cutoffs.leaders.into_iter().map(|point| wire::Leader { point: point.map(encode_point) });
    wire::Lease { shard: Some(shard), leaders: leaders.collect(), top_cutoff: lease.cutoffs.top }
}

pub fn decode_lease(lease: wire::Lease, job: &Job) -> Result<Lease, Malformed> {
    let folds = job.fold_count();
    let shard = match present(lease.shard, "shard")? {
        wire::lease::Shard::NullPermutations(range) => Shard::Null(decode_range(Some(range), job.null_permutations)?),
        wire::lease::Shard::Tile(tile) => Shard::Scan(Tile {
            heads: decode_range(tile.heads, job.space.heads_below(job.space.variants()))?,
            tail_chunks: decode_range(tile.tail_chunks, job.study_chunks())?,
            views: decode_range(tile.views, folds + 1)?,
        }),
    };
    require(lease.leaders.len() == folds, "number of folds")?;
    let leaders = lease.leaders.iter().map(|leader| leader.point.map(|point| Point(point.first, point.second)));
    Ok(Lease { shard, cutoffs: Cutoffs { leaders: leaders.collect(), top: lease.top_cutoff } })
}

pub fn encode_partial(partial: &Partial) -> wire::Partial {
    let entry = |(point, model): (Point, Model)| wire::Entry {
        variants: model.variants().to_vec(),
        point: Some(encode_point(point)),
    };
    wire::Partial {
        fronts: partial.fronts.iter().map(|front| wire::Front { entries: front.iter().map(entry).collect() }).collect(),
        top: partial.top.iter().map(|Scored { score, model }| entry((Point(score, 0.0), model))).collect(),
        null_millionths: partial.null.millionths,
        null_count: partial.null.count,
        scanned: partial.scanned,
        scored: partial.scored,
    }
}

pub fn decode_partial(message: wire::Partial, job: &Job) -> Result<Partial, Malformed> {
    let decode_entry = |entry: wire::Entry| {
        let variants = entry.variants;
        let in_space = variants.len() == job.space.order() && variants.last() < Some(&job.space.variants());
        require(in_space && variants.is_sorted_by(|a, b| a < b), "model")?;
        let point = present(entry.point.filter(|point| point.first.is_finite() && point.second.is_finite()), "score")?;
        Ok((Point(point.first, point.second), Model::new(variants)))
    };
    let null = NullSum { millionths: message.null_millionths, count: message.null_count };
    let mut partial = Partial { null, scanned: message.scanned, scored: message.scored, ..Partial::new(job) };
    require(message.fronts.len() == partial.fronts.len(), "number of folds")?;
    for (front, message) in partial.fronts.iter_mut().zip(message.fronts) {
        for entry in message.entries {
            let (point, model) = decode_entry(entry)?;
            front.insert(point, model);
        }
    }
    for entry in message.top {
        let (Point(score, _), model) = decode_entry(entry)?;
        partial.top.insert(Scored { score, model });
    }
    Ok(partial)
}

#[cfg(test)]
mod tests {
    use shared::method::{Method, TraitKind};
    use simulate::fixture::Design;

    use super::*;

    fn job() -> Job {
        Design::new(1, 40, 6).cohort().job(Method::ALL[0], TraitKind::Binary, 2).0
    }

    fn partial(variants: [u32; 2]) -> Partial {
        let mut partial = Partial { scanned: 9, scored: 4, ..Partial::new(&job()) };
        partial.fronts[2].insert(Point(0.6, 12.5), Model::new(variants));
        partial.top.insert(Scored { score: 12.5, model: Model::new([0, 1]) });
        partial.null.add(3.25);
        partial
    }

    #[test]
    fn leases_and_results_survive_the_wire() {
        let shard = Shard::Scan(Tile { heads: 1..4, tail_chunks: 0..1, views: 2..6 });
        let lease = Lease { shard, cutoffs: partial([1, 5]).cutoffs() };
        assert_eq!(decode_lease(encode_lease(lease.clone()), &job()), Ok(lease));
        assert_eq!(decode_partial(encode_partial(&partial([1, 5])), &job()), Ok(partial([1, 5])));
    }

    #[test]
    fn a_model_outside_the_job_is_refused() {
        for variants in [[1, 6], [3, 3]] {
            assert_eq!(decode_partial(encode_partial(&partial(variants)), &job()), Err(Malformed("bad model".into())));
        }
    }
}
