//! Cox's partial likelihood, with Efron's treatment of tied times.
//!
//! The information is the sum over samples of e x x', for expected events e, less the sum over events of m m', for
//! the risk set's weighted mean m. A pass from the latest time gives the means and the hazards.
//! A pass back then gives e.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{
    block::{BLOCK, Block, Column, ZEROS},
    events::Events,
    lanes::{self, Lanes, LogSum},
    pass::Pass,
};
use crate::survival::{Efron, EventGroup};

/// Buffers that one evaluation leaves to the next.
#[derive(Debug, Default)]
pub struct Scratch {
    /// Each sample's relative risk. It is 0 where a lane leaves the sample out, and in the blocks after the earliest
    /// event.
    risks: Vec<Block>,
    /// For each time with events, the hazard of those who outlive it and, where several die then, theirs. Lastly a 0,
    /// for those who left before any event. They are later made cumulative.
    hazards: Vec<Lanes>,
}

pub fn evaluate(pass: &mut Pass, events: &Events, scratch: &mut Scratch) {
    scratch.risks.resize(pass.blocks(), ZEROS);
    scratch.hazards.clear();
    dispatch!(pass.isa.level(), simd => {
        find_hazards(simd, pass, events, scratch);
        accumulate_hazards(simd, &events.timeline.groups, &mut scratch.hazards);
        let zero = f64x8::splat(simd, 0.0);
        let mut residuals = ZEROS;
        let mut weights = ZEROS;
        for (block, risks) in scratch.risks.iter().enumerate() {
            for (index, &place) in events.hazard_places[block].iter().enumerate() {
                let risk = risks.at(simd, index);
                let mut hazard = scratch.hazards[place as usize].load(simd);
                if let Some(at_entry) = events.entry_places.get(block) {
                    hazard -= scratch.hazards[at_entry[index] as usize].load(simd);
                }
                let expected = risk * hazard;
                let observed = risk.simd_gt(zero).select(events.flags[block].at(simd, index), zero);
                residuals[index].store(observed - expected);
                weights[index].store(expected);
            }
            pass.visit(block);
            pass.add(&residuals, &weights);
        }
    });
}

/// Sums over the first samples of a stratum, who are a risk set but for those who have departed.
struct RiskSet<'a> {
    events: &'a Events,
    risks: &'a mut [Block],
    /// The blocks that have entered.
    blocks: usize,
    /// Up to each sample of the last of them, the sum of each term times the risk, and lastly that of the risk.
    sums: Vec<Block>,
    /// The same sums over the departed.
    departed: Vec<Lanes>,
    /// The sum of the linear predictors of those blocks' events.
    event_predictors: Lanes,
    predictors: Block,
}

impl RiskSet<'_> {
    /// Returns the place in the sums' blocks of those over the first `samples`, which never go back.
    #[inline(always)]
    fn reach(&mut self, pass: &mut Pass, samples: usize) -> usize {
        while BLOCK * self.blocks < samples {
            self.enter_block(pass);
        }
        (samples + BLOCK - 1) % BLOCK
    }

    /// The samples before the group must have been reached.
    #[inline(always)]
    fn take_departures<S: Simd>(&mut self, simd: S, pass: &Pass, group: &EventGroup) {
        if group.is_first {
            self.departed.fill(Lanes::ZERO);
        }
        for &sample in &group.departures {
            pass.add_sample(simd, sample as usize, self.risk(simd, sample as usize), &mut self.departed);
        }
    }

    #[inline(always)]
    fn risk<S: Simd>(&self, simd: S, sample: usize) -> f64x8<S> {
        self.risks[sample / BLOCK].at(simd, sample % BLOCK)
    }

    /// A term's sum over the risk set, where `place` is what [`Self::reach`] last gave.
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, term: usize, place: usize) -> f64x8<S> {
        self.sums[term].at(simd, place) - self.departed[term].load(simd)
    }

    #[inline(never)]
    fn enter_block(&mut self, pass: &mut Pass) {
        let block = self.blocks;
        pass.visit(block);
        pass.predict(&mut self.predictors);
        pass.exponentiate(&self.predictors, &mut self.risks[block]);
        pass.accumulate(&self.risks[block], self.events.restarts[block], &mut self.sums);
        dispatch!(pass.isa.level(), simd => {
            let mut sum = self.event_predictors.load(simd);
            for (index, &is_event) in self.events.flags[block].iter().enumerate() {
                let counted = lanes::bounded(self.predictors.at(simd, index)) * is_event;
                sum += self.risks[block].at(simd, index).simd_gt(0.0).select(counted, f64x8::splat(simd, 0.0));
            }
            self.event_predictors.store(sum);
        });
        self.blocks += 1;
    }
}

/// Outer products on their way into the information, which takes them a block at a time.
struct OuterProducts {
    waiting: usize,
    weights: Block,
    columns: Vec<Block>,
}

impl OuterProducts {
    /// `value` gives each term of the vector.
    #[inline(always)]
    fn push<S: Simd>(&mut self, pass: &mut Pass, weight: f64x8<S>, value: impl Fn(usize) -> f64x8<S>) {
        let place = self.waiting % BLOCK;
        self.weights[place].store(weight);
        for (term, column) in self.columns.iter_mut().enumerate() {
            column[place].store(value(term));
        }
        self.waiting = place + 1;
        if self.waiting == BLOCK {
            self.flush(pass);
        }
    }

    fn flush(&mut self, pass: &mut Pass) {
        self.weights[self.waiting..].fill(Lanes::ZERO);
        pass.add_outer_products(&self.weights, &self.columns);
        self.waiting = 0;
    }
}

/// Goes from the latest time to the earliest. It gives the log-likelihood, and the means' part of the information.
#[inline(always)]
fn find_hazards<S: Simd>(simd: S, pass: &mut Pass, events: &Events, scratch: &mut Scratch) {
    let terms = pass.coefficients.len();
    let zero = f64x8::splat(simd, 0.0);
    let one = f64x8::splat(simd, 1.0);
    let mut at_risk = RiskSet {
        events,
        risks: &mut scratch.risks,
        blocks: 0,
        sums: vec![ZEROS; terms + 1],
        departed: vec![Lanes::ZERO; terms + 1],
        event_predictors: Lanes::ZERO,
        predictors: ZEROS,
    };
    let mut means = OuterProducts { waiting: 0, weights: ZEROS, columns: vec![ZEROS; terms] };
    let mut denominators = LogSum::new(simd);
    let mut survivors = vec![Lanes::ZERO; terms + 1];
    for event_group in &events.timeline.groups {
        let group = &event_group.samples;
        if group.len() == 1 {
            let place = at_risk.reach(pass, group.end);
            at_risk.take_departures(simd, pass, event_group);
            let included = pass.included(simd, group.start);
            // Whatever rounding the departures leave, the sample that dies is at risk.
            let total_risk = at_risk.sum(simd, terms, place).max(at_risk.risk(simd, group.start));
            let denominator = included.select(total_risk, one);
            let hazard = included.select(one / denominator, zero);
            denominators.add(denominator);
            means.push(
                pass,
                -(hazard * hazard),
                #[inline(always)]
                |term| at_risk.sum(simd, term, place),
            );
            scratch.hazards.push(Lanes::of(hazard));
            continue;
        }

        let place = at_risk.reach(pass, group.start);
        at_risk.take_departures(simd, pass, event_group);
        let has_survivors = group.start > event_group.stratum_start;
        for (term, survivors) in survivors.iter_mut().enumerate() {
            survivors.store(if has_survivors { at_risk.sum(simd, term, place) } else { zero });
        }
        let place = at_risk.reach(pass, group.end);
        let of_survivors = {
            #[inline(always)]
            |term: usize| survivors[term].load(simd)
        };
        let of_tied = {
            #[inline(always)]
            |term: usize| at_risk.sum(simd, term, place) - of_survivors(term)
        };
        let tie = Tie::new(simd, pass, group.clone(), of_survivors(terms).max(zero), of_tied(terms), &mut denominators);
        // Completing the square turns the d outer products into two.
        let Tie { squares, squares_by_share, squares_by_squared_share, .. } = tie;
        let mean_share = squares.simd_gt(zero).select(squares_by_share / squares, zero);
        means.push(
            pass,
            -squares,
            #[inline(always)]
            |term| of_survivors(term) + mean_share * of_tied(term),
        );
        means.push(pass, mean_share * squares_by_share - squares_by_squared_share, of_tied);
        scratch.hazards.push(Lanes::of(tie.hazard));
        scratch.hazards.push(Lanes::of(tie.tied_hazard));
    }
    means.flush(pass);
    pass.evaluation.loglik.store(at_risk.event_predictors.load(simd) - denominators.total(simd));
}

/// Sums over tied events. Each sees the survivors and a share s of the tied, as [`Efron`] gives it, and h is the
/// inverse of that risk.
struct Tie<S: Simd> {
    /// The sums of h and of s h.
    hazard: f64x8<S>,
    tied_hazard: f64x8<S>,
    /// The sums of h^2, s h^2 and s^2 h^2.
    squares: f64x8<S>,
    squares_by_share: f64x8<S>,
    squares_by_squared_share: f64x8<S>,
}

impl<S: Simd> Tie<S> {
    #[inline(always)]
    fn new(
        simd: S,
        pass: &Pass,
        group: Range<usize>,
        survivors_risk: f64x8<S>,
        tied_risk: f64x8<S>,
        denominators: &mut LogSum<S>,
    ) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        let one = f64x8::splat(simd, 1.0);
        let mut deaths = zero;
        for sample in group.clone() {
            deaths += pass.included(simd, sample).select(one, zero);
        }
        let mut efron = Efron::new(deaths, one / deaths.max(one));
        let mut tie = Self {
            hazard: zero,
            tied_hazard: zero,
            squares: zero,
            squares_by_share: zero,
            squares_by_squared_share: zero,
        };
        for _ in group {
            let happens = efron.events_left().simd_gt(zero);
            let denominator = happens.select(efron.risk_set_sum(survivors_risk, tied_risk), one);
            let hazard = happens.select(one / denominator, zero);
            let tied_hazard = efron.share() * hazard;
            denominators.add(denominator);
            tie.hazard += hazard;
            tie.tied_hazard += tied_hazard;
            tie.squares += hazard * hazard;
            tie.squares_by_share += tied_hazard * hazard;
            tie.squares_by_squared_share += tied_hazard * tied_hazard;
            efron.next_event();
        }
        tie
    }
}

/// Goes back from the earliest time, and adds to each hazard those of the times before it in its stratum.
#[inline(always)]
fn accumulate_hazards<S: Simd>(simd: S, groups: &[EventGroup], hazards: &mut Vec<Lanes>) {
    let mut cumulative = f64x8::splat(simd, 0.0);
    let mut place = hazards.len();
    for group in groups.iter().rev() {
        if group.samples.len() > 1 {
            place -= 1;
            hazards[place] = Lanes::of(cumulative + hazards[place].load(simd));
        }
        place -= 1;
        cumulative += hazards[place].load(simd);
        hazards[place].store(cumulative);
        if group.is_first {
            cumulative = f64x8::splat(simd, 0.0);
        }
    }
    hazards.push(Lanes::ZERO);
}
