//! The interaction list's pass over all pairs, which bounds each one's deviance. See [`super::pair_screen`].
//!
//! The deviance at any fit without interaction is at least the least one, and each variant's own odds give such a fit
//! for nothing. No operation is fused or approximate, so a bound has the same bits on every instruction set.
//!
//! The null model is such a fit too. The bound that it gives is far cheaper, and so goes first. It decides no grade, so
//! it may be approximate.

use fearless_simd::{dispatch, f32x16, i32x16, prelude::*};
use methods::{
    interaction::{CELLS, InteractionTest, Link},
    score_test::LEAST_SHARE,
};
use stats::isa::Isa;

use super::{
    batch::{Batch, Candidate, Search},
    pair_screen::{PairScreen, PairThresholds},
    pass::{LaneInflations, per_weight},
    rough::{LEAST_WEIGHT, rate, real},
};
use crate::kernel::{Amounts, PairGrid, PairSource, PairTable, Shape, VECTORS};

/// A margin's odds are kept within this factor of the null model's, so that no product overflows.
const LARGEST_ODDS: f32 = 1e4;

/// The rounded sums of the cells of 16 pairs.
type Tables = [Amounts<[i32; 16]>; CELLS];

const EMPTY: Tables = [Amounts { residual: [0; 16], weight: [0; 16] }; CELLS];

/// The real U and V of one group of samples in each of 16 pairs.
type Group<S> = Amounts<f32x16<S>>;

struct Bounds {
    likelihood_ratios: [f32; 16],
    /// The number of each pair's cells that have no weight. Each takes at most one degree of freedom.
    empty_cells: [f32; 16],
}

#[inline(always)]
fn total<S: Simd>([a, b, c]: [Group<S>; 3]) -> Group<S> {
    Amounts { residual: a.residual + b.residual + c.residual, weight: a.weight + b.weight + c.weight }
}

/// The rates of a variant's genotypes on the straight line that fits them best.
#[inline(always)]
fn rates_on_line<S: Simd>(genotypes: [Group<S>; 3], overall: f32x16<S>) -> [f32x16<S>; 3] {
    let [_, one, two] = genotypes;
    let counts = one.weight + two.weight * 2.0;
    let mean = rate(counts, total(genotypes).weight);
    let score = one.residual + two.residual * 2.0 - overall * counts;
    let slope = rate(score, one.weight + two.weight * 4.0 - mean * counts);
    let first = overall - slope * mean;
    [first, first + slope, first + slope * 2.0]
}

impl PairScreen {
    /// Finds the batch's pairs that pass the thresholds, and keeps their cells.
    pub fn search(
        &self,
        isa: Isa,
        source: PairSource,
        batch: &Batch,
        inflation: LaneInflations,
        bar: PairThresholds,
        search: &mut Search,
    ) {
        search.clear();
        // Naming the usual shapes lets the compiler unroll the loops over them.
        const COMPLETE: Shape = Shape::pair(false, 1);
        const WITH_MISSING: Shape = Shape::pair(true, 1);
        let pass = Pass { screen: self, isa, source, batch, inflation, bar };
        match batch.counted.shape(1) {
            shape if !source.weights.can_be_packed() => {
                dispatch!(isa.level(), simd => pass.run::<_, false>(simd, shape, search));
            }
            COMPLETE => dispatch!(isa.level(), simd => pass.run::<_, true>(simd, COMPLETE, search)),
            WITH_MISSING => dispatch!(isa.level(), simd => pass.run::<_, true>(simd, WITH_MISSING, search)),
            shape => dispatch!(isa.level(), simd => pass.run::<_, true>(simd, shape, search)),
        }
    }

    /// The bound that the pass gives a pair, with its variants in the order of these cells.
    pub(super) fn bound_of_one(&self, isa: Isa, cells: &[Amounts; CELLS], inflation: f32) -> f64 {
        let tables = cells.map(|cell| Amounts { residual: [cell.residual; 16], weight: [cell.weight; 16] });
        let bound = self.bounds(isa, &tables, &[1.0 + inflation; 16]).likelihood_ratios[0];
        if bound.is_nan() { f64::INFINITY } else { bound.into() }
    }

    /// Each pair's bound, raised by its factor.
    #[inline(never)]
    fn bounds(&self, isa: Isa, tables: &Tables, factors: &[f32; 16]) -> Bounds {
        dispatch!(isa.level(), simd => self.bounds_with(simd, tables, f32x16::load_array_ref(simd, factors)))
    }

    #[inline(always)]
    fn bounds_with<S: Simd>(&self, simd: S, tables: &Tables, factors: f32x16<S>) -> Bounds {
        let zero = f32x16::splat(simd, 0.0);
        let mut cells = [Amounts { residual: zero, weight: zero }; CELLS];
        let mut empty_cells = zero;
        for (cell, sums) in cells.iter_mut().zip(tables) {
            cell.residual = real(i32x16::load_array_ref(simd, &sums.residual)) * self.units.residual as f32;
            cell.weight = real(i32x16::load_array_ref(simd, &sums.weight)) * self.units.weight as f32;
            empty_cells += cell.weight.simd_gt(zero).select(zero, zero + 1.0);
        }
        let mut rows = [cells[0]; 3];
        let mut columns = rows;
        for genotype in 0..3 {
            rows[genotype] = total([cells[3 * genotype], cells[3 * genotype + 1], cells[3 * genotype + 2]]);
            columns[genotype] = total([cells[genotype], cells[3 + genotype], cells[6 + genotype]]);
        }
        let all = total(rows);
        let overall = rate(all.residual, all.weight);
        let rates = [self.rates(rows, overall), self.rates(columns, overall)];
        let likelihood_ratios = match self.link {
            Link::Linear => {
                let [deviance, saturated] = linear_deviances(&cells, rates, overall);
                deviance * factors / (-rate(saturated * factors, all.weight) + 1.0).max(LEAST_SHARE as f32)
            }
            Link::Hazard => poisson_bound(&cells, self.odds_of_margins(rates, overall, 0.0)) * factors,
            Link::Odds(chance) => {
                let chance = chance as f32;
                binomial_bound(&cells, self.odds_of_margins(rates, overall, chance), chance) * factors
            }
        };
        Bounds { likelihood_ratios: likelihood_ratios.to_array(), empty_cells: empty_cells.to_array() }
    }

    /// The U / V of each of a variant's genotypes, as its main effect has them.
    #[inline(always)]
    fn rates<S: Simd>(&self, genotypes: [Group<S>; 3], overall: f32x16<S>) -> [f32x16<S>; 3] {
        let [none, one, two] = genotypes;
        match self.test {
            InteractionTest::Genotypic => {
                [rate(none.residual, none.weight), rate(one.residual, one.weight), rate(two.residual, two.weight)]
            }
            InteractionTest::Product => rates_on_line(genotypes, overall),
        }
    }

    /// A factor for each row and each column, whose products are the cells' odds over the null model's.
    #[inline(always)]
    fn odds_of_margins<S: Simd>(&self, rates: Margins<S>, overall: f32x16<S>, chance: f32) -> Margins<S> {
        let mut margins = rates;
        for margin in &mut margins {
            for value in margin.iter_mut() {
                *value = odds(*value, chance);
            }
            // An allele count's odds must go up by one factor from each genotype to the next.
            if self.test == InteractionTest::Product {
                margin[1] = (margin[0] * margin[2]).sqrt();
            }
        }
        let per_overall = f32x16::splat(overall.simd, 1.0) / odds(overall, chance);
        for row in &mut margins[0] {
            *row *= per_overall;
        }
        margins
    }
}

/// A value for each row, and one for each column.
type Margins<S> = [[f32x16<S>; 3]; 2];

/// The factor by which a group with this U / V has its odds above the null model's.
#[inline(always)]
fn odds<S: Simd>(group_rate: f32x16<S>, chance: f32) -> f32x16<S> {
    rate(group_rate * (1.0 - chance) + 1.0, group_rate * -chance + 1.0).min(LARGEST_ODDS).max(1.0 / LARGEST_ODDS)
}

/// The deviance at the margins' rates, and the gain of one term for each cell.
#[inline(always)]
fn linear_deviances<S: Simd>(
    cells: &[Group<S>; CELLS],
    [rows, columns]: Margins<S>,
    overall: f32x16<S>,
) -> [f32x16<S>; 2] {
    let mut deviance = f32x16::splat(overall.simd, 0.0);
    let mut saturated = deviance;
    for (cell, sums) in cells.iter().enumerate() {
        let own_rate = rate(sums.residual, sums.weight);
        let departure = own_rate - (rows[cell / 3] + columns[cell % 3] - overall);
        deviance += departure * departure * sums.weight.max(sums.residual.abs().min(LEAST_WEIGHT));
        saturated += sums.residual * own_rate;
    }
    [deviance, saturated]
}

/// A count O that was expected to be E adds at most (O - E)^2 over the mean of E and O where it falls short, and over
/// the mean of E and sqrt(E O) where it does not. Those follow from two bounds on the logarithmic mean.
#[inline(always)]
fn poisson_bound<S: Simd>(cells: &[Group<S>; CELLS], [rows, columns]: Margins<S>) -> f32x16<S> {
    let mut bound = f32x16::splat(rows[0].simd, 0.0);
    for (cell, sums) in cells.iter().enumerate() {
        let expected = sums.weight * rows[cell / 3] * columns[cell % 3];
        let observed = (sums.residual + sums.weight).max(0.0);
        let excess = sums.residual + sums.weight - expected;
        bound += rate(excess * excess, expected + observed.min((expected * observed).sqrt()));
    }
    bound * 2.0
}

/// Pearson's statistic, with each cell's variance lowered by half of what its rarer outcome falls short, as in
/// [`super::table`]. Each cell's terms are multiplied through by 1 - p + p x odds, which leaves one division.
#[inline(always)]
fn binomial_bound<S: Simd>(cells: &[Group<S>; CELLS], [rows, columns]: Margins<S>, chance: f32) -> f32x16<S> {
    let mut bound = f32x16::splat(rows[0].simd, 0.0);
    for (cell, sums) in cells.iter().enumerate() {
        let odds = rows[cell / 3] * columns[cell % 3];
        let cases = odds * chance;
        let variance = sums.weight * odds;
        let excess = sums.residual * (cases + (1.0 - chance)) - (variance - sums.weight);
        let shortfall = (excess * cases).max(excess * (chance - 1.0)).min(variance);
        bound += rate(excess * excess, variance - shortfall * 0.5);
    }
    bound
}

/// The likelihood ratio that a pair with so many empty cells must reach.
#[inline(always)]
fn threshold<S: Simd>(bar: PairThresholds, empty_cells: f32x16<S>) -> f32x16<S> {
    (empty_cells * -(bar.step() as f32) + bar.highest as f32).max(bar.lowest as f32)
}

/// The bounds above at the null model, in the rounded amounts' units. All three are the sum of U^2 / V, where a
/// shortfall may take up to half of each V.
struct NullBound {
    /// What a unit of residual takes from the weight, where it is positive and where it is negative.
    upward: f32,
    downward: f32,
    /// What makes the sum a deviance.
    factor: f32,
    /// A linear model estimates its variance anew. This is one over the real size of a unit of weight, or else 0.
    variance_per_unit: f32,
}

impl NullBound {
    fn new(screen: &PairScreen) -> Self {
        let Amounts { residual, weight } = screen.units;
        let [upward, downward] = match screen.link {
            Link::Linear => [0.0, 0.0],
            Link::Hazard => [0.0, -1.0],
            Link::Odds(chance) => [chance, chance - 1.0],
        };
        Self {
            upward: (upward * residual / weight / 2.0) as f32,
            downward: (downward * residual / weight / 2.0) as f32,
            factor: (residual * residual / weight) as f32,
            variance_per_unit: if screen.link == Link::Linear { weight.recip() as f32 } else { 0.0 },
        }
    }

    /// Whether any of a vector's pairs may reach its threshold.
    #[inline(always)]
    fn may_reach<S: Simd>(&self, grid: &PairGrid<S>, factors: f32x16<S>, bar: PairThresholds) -> bool {
        let simd = factors.simd;
        let mut sum = f32x16::splat(simd, 0.0);
        let mut occupied = i32x16::splat(simd, 0);
        grid.for_each_cell(
            #[inline(always)]
            |[residual, weight]| {
                occupied += weight.min(1);
                let residual = real(residual);
                let weight = real(weight);
                let lowered = residual.mul_add(-self.upward, weight).min(residual.mul_add(-self.downward, weight));
                sum = (residual * residual).mul_add(per_weight(lowered.max(weight * 0.5)), sum);
            },
        );
        let least = threshold(bar, -real(occupied) + CELLS as f32);
        let [_, all_weights] = grid.called();
        let by_variance = per_weight(real(all_weights)) * least * self.variance_per_unit;
        !(sum * factors * (by_variance + 1.0) * self.factor).simd_lt(least).all_true()
    }
}

struct Pass<'a> {
    screen: &'a PairScreen,
    isa: Isa,
    source: PairSource<'a>,
    batch: &'a Batch<'a>,
    inflation: LaneInflations<'a>,
    bar: PairThresholds,
}

impl Pass<'_> {
    #[inline(always)]
    fn run<S: Simd, const IS_PACKED: bool>(&self, simd: S, shape: Shape, search: &mut Search) {
        let Search { buffers, found, cells, .. } = search;
        let counted = self.batch.counted;
        let mut table = PairTable::<S, IS_PACKED>::new(simd, shape, self.source, counted, buffers);
        let mut cell_of_visit = [0; CELLS];
        for cell in 0..CELLS {
            cell_of_visit[counted.head.visit_of(cell)] = cell;
        }
        let null_bound = NullBound::new(self.screen);
        let mut tables = EMPTY;
        for strip in self.batch.stretches(16 * VECTORS) {
            table.load(strip);
            for vector in 0..VECTORS {
                let first = strip + 16 * vector;
                let grid = table.grid(vector, None);
                let factors =
                    f32x16::from_slice(simd, &self.inflation.tails[first..][..16]) + (1.0 + self.inflation.head);
                if !null_bound.may_reach(&grid, factors, self.bar) {
                    continue;
                }
                let mut visit = 0;
                grid.for_each_cell(
                    #[inline(always)]
                    |[residual, weight]| {
                        let sums = &mut tables[cell_of_visit[visit]];
                        residual.store_array(&mut sums.residual);
                        weight.store_array(&mut sums.weight);
                        visit += 1;
                    },
                );
                let bounds = self.screen.bounds(self.isa, &tables, &factors.to_array());
                let least = threshold(self.bar, f32x16::load_array(simd, bounds.empty_cells));
                // A bound of 0 with an infinite inflation is not a number, and passes.
                let passed = (!f32x16::load_array(simd, bounds.likelihood_ratios).simd_lt(least)).to_bitmask();
                if passed != 0 {
                    self.keep(&tables, first, passed, found, cells);
                }
            }
        }
    }

    #[inline(never)]
    fn keep(&self, tables: &Tables, first: usize, passed: u64, found: &mut Vec<Candidate>, cells: &mut Vec<Amounts>) {
        for lane in self.batch.picked(first, passed) {
            found.push(Candidate { lane, view: 0 });
            for sums in tables {
                cells.push(Amounts { residual: sums.residual[lane - first], weight: sums.weight[lane - first] });
            }
        }
    }
}
