//! Shares a run's shards between the tasks of a job array.

use std::{fmt, ops::Range, str::FromStr};

use shared::options::OptionError;

use crate::plan::{Plan, ShardRun};

pub const MAX_PARTS: u32 = 100_000;

/// One of `count` parts. The first has the index 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub index: u32,
    pub count: u32,
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        parse().ok_or("it must be i/N, as in 3/100")
    }
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl Part {
    pub fn check(self) -> Result<(), OptionError> {
        shared::options::refuse_if(
            !(1..=self.count).contains(&self.index) || self.count > MAX_PARTS,
            format!("--part is {self}, and it must be i/N, with i from 1 to N and N at most {MAX_PARTS}"),
        )
    }

    /// The part's shards.
    ///
    /// The jobs' models are laid end to end and cut into equal slices. A part takes the same slice of the scan and of
    /// every permutation, and so needs few genotypes. Where permutations have too few shards to go round, the slices
    /// rotate instead. Neither depends on the number of permutations. The interaction lists are sliced apart from the
    /// other jobs, and in the same way.
    pub fn shards(self, plans: &[Plan]) -> Vec<ShardRun> {
        let first_list = plans.partition_point(|plan| !plan.sharding.ranks_interactions);
        let (joint, lists) = plans.split_at(first_list);
        [self.slice(joint, 0), self.slice(lists, first_list as u32)].concat()
    }

    fn slice(self, plans: &[Plan], first_job: u32) -> Vec<ShardRun> {
        let count = u64::from(self.count);
        let all_models: f64 = plans.iter().map(|plan| plan.models as f64).sum();
        let rotates = shards_per_permuted_round(plans) < 4 * count;
        let mut runs = Vec::new();
        let mut models_before = 0.0;
        for (job, plan) in (first_job..).zip(plans) {
            for (turn, round) in (0..).zip(plan.rounds().map(|round| round.numbers)) {
                let slice_of = |number| {
                    let share = plan.work(round.start..number) / plan.work(round.clone());
                    let position = (models_before + share * plan.models as f64) / all_models;
                    ((position * count as f64) as u64).min(count - 1)
                };
                let rotation = if rotates { turn } else { 0 };
                let slice = (u64::from(self.index - 1) + rotation) % count;
                let start = partition_point(round.clone(), |number| slice_of(number) < slice);
                let end = partition_point(round.clone(), |number| slice_of(number) <= slice);
                if start < end {
                    runs.push(ShardRun { job, numbers: start..end });
                }
            }
            models_before += plan.models as f64;
        }
        runs
    }
}

/// The number of shards in one group of permutations, over all the jobs.
fn shards_per_permuted_round(plans: &[Plan]) -> u64 {
    let first_groups = plans.iter().filter_map(|plan| plan.rounds().nth(1));
    first_groups.map(|round| round.numbers.end - round.numbers.start).sum()
}

/// Finds by bisection the first number of which `is_before` is false, or else the end of the range.
fn partition_point(mut numbers: Range<u64>, is_before: impl Fn(u64) -> bool) -> u64 {
    while !numbers.is_empty() {
        let middle = numbers.start.midpoint(numbers.end);
        if is_before(middle) {
            numbers.start = middle + 1;
        } else {
            numbers.end = middle;
        }
    }
    numbers.start
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use methods::job::Job;
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
    use shared::space::ModelSpace;

    use super::*;
    use crate::plan::{self, Sharing, tests::job};

    fn plan(job: &Job, parts: u32, permutations: u32) -> Plan {
        Plan::new(plan::sharding(job, Sharing { folds_per_shard: None, parts: Some(parts) }, Vec::new()), permutations)
    }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct Assignment {
        job: u32,
        number: u64,
        part: u32,
    }

    fn assignments(plans: &[Plan], count: u32) -> BTreeSet<Assignment> {
        let mut assignments = BTreeSet::new();
        for index in 1..=count {
            for ShardRun { job, numbers } in (Part { index, count }).shards(plans) {
                assignments.extend(numbers.map(|number| Assignment { job, number, part: index }));
            }
        }
        assignments
    }

    fn plans(sizes: &[u32], parts: u32, permutations: u32) -> Vec<Plan> {
        sizes.iter().map(|&size| plan(&job(ModelSpace::all(size, 2)), parts, permutations)).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn each_shard_has_one_part_whatever_the_permutations(
            sizes in vec(2u32..30_000, 1..4),
            count in 1u32..30,
            permutations in 0u32..25,
        ) {
            let fewer = plans(&sizes, count, permutations);
            let more = plans(&sizes, count, permutations + 20);
            let every_shard =
                (0..).zip(&fewer).flat_map(|(job, plan)| (0..plan.shards()).map(move |number| (job, number)));
            let assigned = assignments(&fewer, count);
            prop_assert!(assigned.iter().map(|shard| (shard.job, shard.number)).eq(every_shard));
            prop_assert!(assigned.is_subset(&assignments(&more, count)));
        }
    }

    #[test]
    fn parts_of_a_genome_are_even_and_need_few_chunks() {
        let job = job(ModelSpace::all(500_000, 2));
        let plans = [plan(&job, 100, 0)];
        for index in 1..=100 {
            let numbers = Part { index, count: 100 }.shards(&plans).remove(0).numbers;
            assert!((plans[0].work(numbers.clone()) / plans[0].models as f64 - 0.01).abs() < 0.001);
            let chunks: BTreeSet<u32> = numbers.flat_map(|number| job.chunks_of(&plans[0].shard(number))).collect();
            assert!(3 * chunks.len() < job.study_chunks() as usize, "{}", chunks.len());
        }
    }
}
