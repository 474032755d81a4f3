//! Shares a run's shards between the tasks of a job array.

use std::{fmt, ops::Range, str::FromStr};

use shared::options::OptionError;

use crate::plan::Plan;

pub const MAX_PARTS: u32 = 100_000;

/// One of `count` parts, from 1.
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

    /// Its shards, each run of them with its job.
    ///
    /// The jobs' models are laid end to end and cut into equal slices. A part takes the same slice of the scan and of
    /// every permutation, and so needs few genotypes. Where permutations have too few shards to go round, the slices
    /// rotate instead. Neither depends on the number of permutations.
    pub fn shards(self, plans: &[Plan]) -> Vec<(u32, Range<u64>)> {
        let (total, count) = (plans.iter().map(|plan| plan.models as f64).sum::<f64>(), u64::from(self.count));
        let per_round: u64 = plans
            .iter()
            .filter_map(|plan| plan.rounds().nth(1))
            .map(|round| round.numbers.end - round.numbers.start)
            .sum();
        let (mut shards, mut models_before) = (Vec::new(), 0.0);
        for (job, plan) in (0..).zip(plans) {
            for (turn, round) in (0..).zip(plan.rounds().map(|round| round.numbers)) {
                let slice_of = |number| {
                    let share = plan.work(round.start..number) / plan.work(round.clone());
                    (((models_before + share * plan.models as f64) / total * count as f64) as u64).min(count - 1)
                };
                let first_in = |slice| {
                    let (mut low, mut high) = (round.start, round.end);
                    while low < high {
                        let middle = low.midpoint(high);
                        if slice_of(middle) < slice { low = middle + 1 } else { high = middle }
                    }
                    low
                };
                let slice = (u64::from(self.index - 1) + if per_round < 4 * count { turn } else { 0 }) % count;
                shards.extend(Some((job, first_in(slice)..first_in(slice + 1))).filter(|(_, own)| !own.is_empty()));
            }
            models_before += plan.models as f64;
        }
        shards
    }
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

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn each_shard_has_one_part_whatever_the_permutations(sizes in vec(2u32..30_000, 1..4), count in 1u32..30, permutations in 0u32..25) {
            let plans = |permutations| sizes.iter().map(|&size| plan(&job(ModelSpace::all(size, 2)), count, permutations)).collect::<Vec<_>>();
            let owners = |plans: &[Plan]| {
                let own = |index| Part { index, count }.shards(plans).into_iter().flat_map(move |(job, run)| run.map(move |number| (job, number, index)));
                (1..=count).flat_map(own).collect::<BTreeSet<_>>()
            };
            let (fewer, more) = (plans(permutations), plans(permutations + 20));
            let every_shard = (0..).zip(&fewer).flat_map(|(job, plan)| (0..plan.shards()).map(move |number| (job, number)));
            prop_assert!(owners(&fewer).iter().map(|own| (own.0, own.1)).eq(every_shard));
            prop_assert!(owners(&fewer).is_subset(&owners(&more)));
        }
    }

    #[test]
    fn parts_of_a_genome_are_even_and_need_few_chunks() {
        let job = job(ModelSpace::all(500_000, 2));
        let plans = [plan(&job, 100, 0)];
        for index in 1..=100 {
            let own = Part { index, count: 100 }.shards(&plans).remove(0).1;
            assert!((plans[0].work(own.clone()) / plans[0].models as f64 - 0.01).abs() < 0.001);
            let chunks: BTreeSet<u32> = own.flat_map(|number| job.chunks_of(&plans[0].shard(number))).collect();
            assert!(3 * chunks.len() < job.study_chunks() as usize, "{}", chunks.len());
        }
    }
}
