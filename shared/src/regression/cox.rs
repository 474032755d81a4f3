//! Cox's partial likelihood, with Efron's treatment of tied times.
//!
//! The information is the sum over samples of e x x', for expected events e, less the sum over events of m m', for
//! the risk set's weighted mean m. A pass from the latest time gives the means and the hazards, and a pass back gives e.

use std::ops::Range;

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::{
    batch::{Contribution, Pass, Scratch},
    lanes::{self, Lanes, LogSum},
    terms::{PerTerm, Square, add_scaled},
};

/// The total risk of some samples, and the sum of their terms weighted by it.
struct Moments<S: Simd, T> {
    risk: f64x8<S>,
    terms: T,
}

/// Adds a sample to `moments`, and returns the lanes that include it.
#[inline(always)]
fn enter<S: Simd, T: PerTerm<S>>(
    pass: &mut Pass<S, T>,
    sample: usize,
    moments: &mut Moments<S, T>,
    risks: &[Lanes],
) -> mask64x8<S> {
    let (included, risk) = (pass.visit(sample), risks[sample].load(pass.simd));
    moments.risk += risk;
    add_scaled(&mut moments.terms, risk, &pass.x);
    included
}

#[inline(always)]
pub fn evaluate<S: Simd, T: PerTerm<S>>(
    pass: &mut Pass<S, T>,
    groups: &[Range<usize>],
    scratch: &mut Scratch,
    contributions: &mut [Contribution],
) {
    let (simd, zero, one) = (pass.simd, pass.splat(0.0), pass.splat(1.0));
    pass.risks(groups.last().map_or(0, |group| group.end), &mut scratch.risks);
    scratch.hazards.resize(groups.len(), Default::default());
    let (risks, hazards) = (&scratch.risks[..], &mut scratch.hazards[..]);

    let mut at_risk = Moments { risk: zero, terms: pass.zeros() };
    let mut tied = Moments { risk: zero, terms: pass.zeros() };
    let (mut denominators, mut next) = (LogSum::new(simd), 0);
    for (group, hazards) in groups.iter().zip(hazards.iter_mut()) {
        for censored in next..group.start {
            enter(pass, censored, &mut at_risk, risks);
        }
        next = group.end;
        if group.len() == 1 {
            let included = enter(pass, group.start, &mut at_risk, risks);
            let denominator = included.select(at_risk.risk, one);
            let hazard = included.select(one / denominator, zero);
            pass.loglik += included.select(lanes::bounded(pass.predictor()), zero);
            denominators.add(denominator);
            pass.information.add_outer(-(hazard * hazard), &at_risk.terms);
            *hazards = [Lanes(hazard.to_array()); 2];
            continue;
        }

        let mut deaths = zero;
        tied.risk = zero;
        tied.terms.as_mut().fill(zero);
        for sample in group.clone() {
            let included = enter(pass, sample, &mut tied, risks);
            pass.loglik += included.select(lanes::bounded(pass.predictor()), zero);
            deaths += included.select(one, zero);
        }
        // The k-th of d tied events sees the survivors and a share s = (d - k) / d of the tied. With h the inverse of
        // that risk, these are the sums over k of h and s h, and of h^2, s h^2 and s^2 h^2.
        let (mut hazard, mut own_hazard, mut squares) = (zero, zero, [zero; 3]);
        let (mut left, per_death) = (deaths, one / deaths.max(one));
        for _ in group.clone() {
            let (happens, share) = (left.simd_gt(zero), left * per_death);
            let denominator = happens.select(at_risk.risk + share * tied.risk, one);
            let h = happens.select(one / denominator, zero);
            denominators.add(denominator);
            hazard += h;
            own_hazard += share * h;
            squares[0] += h * h;
            squares[1] += share * h * h;
            squares[2] += (share * h) * (share * h);
            left -= one;
        }
        // Completing the square turns the d outer products into two.
        let mean_share = squares[0].simd_gt(zero).select(squares[1] / squares[0], zero);
        pass.x.as_mut().copy_from_slice(at_risk.terms.as_ref());
        add_scaled(&mut pass.x, mean_share, &tied.terms);
        pass.information.add_outer(-squares[0], &pass.x);
        pass.information.add_outer(mean_share * squares[1] - squares[2], &tied.terms);
        at_risk.risk += tied.risk;
        add_scaled(&mut at_risk.terms, one, &tied.terms);
        *hazards = [Lanes(hazard.to_array()), Lanes(own_hazard.to_array())];
    }
    pass.loglik -= denominators.total(simd);

    let mut cumulative = zero;
    for (index, (group, hazards)) in groups.iter().zip(hazards.iter()).enumerate().rev() {
        let own = cumulative + hazards[1].load(simd);
        cumulative += hazards[0].load(simd);
        let first = index.checked_sub(1).map_or(0, |later| groups[later].end);
        for (sample, risk) in (first..).zip(&risks[first..group.end]) {
            let (included, event) = (pass.visit(sample), sample >= group.start);
            let expected = risk.load(simd) * if event { own } else { cumulative };
            let residual = included.select(pass.splat(f64::from(event)), zero) - expected;
            pass.add(residual, expected);
            if let Some(contribution) = contributions.get_mut(sample) {
                *contribution = Contribution {
                    predictor: lanes::bounded(pass.predictor())[0],
                    residual: residual[0],
                    weight: expected[0],
                };
            }
        }
    }
}
