use methods::{job::Job, method::Method, unified::Noncentrality};
use proptest::{prelude::*, test_runner::RngSeed};
use simulate::fixture::Design;
use stats::outcome::TraitKind;

use super::{sizing::outline, *};

pub fn job(space: ModelSpace) -> Job {
    Job { space, ..Design::new(1, 30, 7).cohort().job(Method::ALL[0], TraitKind::Binary, 2).0 }
}

/// Checks that, for each head and each view or permutation, the tiles' tails run once through all the head's tails.
fn check(job: &Job, folds_per_shard: Option<usize>, leaders: usize) {
    let leaders = (0..job.space.leading_slots().end).take(leaders).collect();
    let sharding =
        Sharding { permutations_per_shard: 2, ..sharding(job, Sharing { folds_per_shard, parts: None }, leaders) };
    let plan = Plan::new(sharding, 3);
    let space = &job.space;
    let heads: Vec<_> = (0..space.heads()).map(|number| space.head(number)).collect();
    let mut reached: Vec<_> = heads
        .iter()
        .map(|head| [space.tails_of(head, 0..space.chunks()).next().map_or(space.variants(), |slot| slot.0); 10])
        .collect();
    for number in 0..plan.shards() {
        assert!(plan.work(number..number + 1) > 0.0);
        let chunks = job.chunks_of(&plan.shard(number));
        let (tile, turns) = match plan.shard(number) {
            Shard::Scan(tile, views) => (tile, views),
            Shard::Permuted(tile, range) => (tile, 6 + range.start as usize..6 + range.end as usize),
            Shard::Null(_) => panic!("the job has no panel"),
        };
        assert!(turns.clone().filter(|&view| view < 5).count() <= folds_per_shard.unwrap_or(5));
        for head in tile.heads.map(|head| head as usize) {
            assert!(heads[head].iter().all(|slot| chunks.contains(&slot.chunk())));
            let tails = || space.tails_of(&heads[head], tile.tail_chunks.clone());
            let Some((first, last)) = tails().next().zip(tails().next_back()) else { continue };
            for turn in turns.clone() {
                assert_eq!(std::mem::replace(&mut reached[head][turn], last.0 + 1), first.0);
            }
        }
    }
    assert!(reached.as_flattened().iter().all(|&end| end == space.variants()));
    assert_eq!(plan.scans_before(plan.shards()), 5.0);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn shards_cover_each_model_and_view_once(
        share in 0.0..1.0,
        folds_per_shard in prop::option::of(1usize..7),
        leaders in 0usize..3,
    ) {
        for (order, most) in [(1, 40_000.0), (2, 60_000.0), (3, 600.0), (4, 40.0)] {
            let space = ModelSpace::all(order as u32 + (share * most) as u32, order);
            check(&job(space), folds_per_shard, 16 * leaders);
        }
    }

    #[test]
    fn shards_cover_the_pairs_between_lists_once(members in prop::collection::vec(1u8..4, 9..30_000)) {
        let lists: Vec<_> = members.iter().map(|member| [member & 1 == 1, member & 2 == 2]).collect();
        check(&job(ModelSpace::between(&lists)), None, 32);
    }
}

#[test]
fn null_permutations_are_covered_once() {
    let mut job = job(ModelSpace::all(7, 2));
    job.options.unified.noncentrality = Some(Noncentrality::Pooled);
    job.options.unified.null_permutations = Some(50);
    let plan = Plan::new(sharding(&job, Sharing::default(), Vec::new()), 0);
    let null: Vec<_> =
        (0..plan.shards()).map(|number| plan.shard(number)).filter(|shard| matches!(shard, Shard::Null(_))).collect();
    assert_eq!(null, [0..20, 20..40, 40..50].map(Shard::Null));
}

/// A journal from an earlier release names its shards by these numbers.
#[test]
fn the_numbering_stays_as_it_was_released() {
    let size =
        |models, fewest_heads, head_chunks| Some(TileSize { models, fewest_heads, tail_chunks: 24, head_chunks });
    let sharding = Sharding {
        leaders: (0..32).collect(),
        folds_per_shard: 2,
        permutations_per_shard: 3,
        null_permutations: 50,
        null_permutations_per_shard: 20,
        scan: size(8_000_000, 32, 1),
        permuted: size(32_000_000, 4096, 8),
        ..outline(&job(ModelSpace::all(60_000, 2)))
    };
    let plan = Plan::new(sharding, 5);
    let mut digest = blake3::Hasher::new();
    for number in 0..plan.shards() {
        let (tile, bounds) = match plan.shard(number) {
            Shard::Scan(tile, views) => (Some(tile), [views.start as u64, views.end as u64]),
            Shard::Permuted(tile, range) => (Some(tile), [range.start, range.end].map(u64::from)),
            Shard::Null(range) => (None, [range.start, range.end].map(u64::from)),
        };
        let tile = tile
            .map(|tile| [tile.heads.start, tile.heads.end, tile.tail_chunks.start.into(), tile.tail_chunks.end.into()]);
        for bound in tile.iter().flatten().chain(&bounds) {
            digest.update(&bound.to_le_bytes());
        }
    }
    assert_eq!((plan.shards(), &digest.finalize().to_hex()[..16]), (1023, "84389ef7a99dfcb2"));
}
