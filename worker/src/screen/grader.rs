//! Works out the rough statistics of models, 16 at a time, from their cells' rounded sums.
//!
//! A model's grade must be the same however its sums were counted. So the cells are put in model order, each model has a
//! vector lane to itself, and no operation is fused.

use fearless_simd::{dispatch, f32x16, i32x16, mask32x16, prelude::*};
use methods::score_test::{LEAST_SHARE, SeparationScale};
use shared::{
    cells::{self, Labels, MAX_CELLS},
    index::Place,
    margin::{Grade, PIVOT_ROOT},
    model::{MAX_ORDER, Model},
};
use stats::isa::Isa;

use super::rough::{self, LEAST_WEIGHT, RoughScreen, ViewScale, real};

pub const LANES: usize = 16;

/// A model on a view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Graded {
    pub model: Model,
    pub view: u8,
    /// That of its rough statistic, once it has been graded.
    pub grade: Grade,
    inflation: f32,
    /// Where its cells' sums start in its list's.
    first_cell: u32,
}

impl Graded {
    fn cells(self) -> usize {
        3usize.pow(self.model.variants().len() as u32)
    }

    /// Whether a cell with no weight, such as one of surprising events, is what graded it. Such a cell's statistic is of
    /// the order of one over the least weight, and this asks for more than the root of that.
    pub fn rests_on_weightless_cell(self) -> bool {
        self.grade.chi_square() > f64::from(LEAST_WEIGHT).recip().sqrt()
    }
}

/// Some models, with their cells' sums in model order.
#[derive(Debug, Default)]
pub struct GradedList {
    pub models: Vec<Graded>,
    sums: Vec<[i32; 2]>,
}

impl GradedList {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.models[..]) + size_of_val(&self.sums[..])
    }

    pub fn bytes_per_model(&self) -> usize {
        (self.bytes() / self.models.len().max(1)).max(size_of::<Graded>())
    }

    /// Keeps only the first models, and frees the others' sums.
    pub fn truncate(&mut self, models: usize) {
        self.models.truncate(models);
        let mut kept = Vec::new();
        for graded in &mut self.models {
            let first_cell = std::mem::replace(&mut graded.first_cell, kept.len() as u32);
            kept.extend_from_slice(&self.sums[first_cell as usize..][..graded.cells()]);
        }
        self.sums = kept;
    }

    /// A model's cells' sums.
    pub fn sums_mut(&mut self, graded: Graded) -> &mut [[i32; 2]] {
        &mut self.sums[graded.first_cell as usize..][..graded.cells()]
    }

    pub fn clear(&mut self) {
        self.models.clear();
        self.sums.clear();
    }
}

pub struct Grader<'a> {
    isa: Isa,
    screen: &'a RoughScreen,
    cells: usize,
    /// Each variant's allele count in each cell.
    counts: Vec<Vec<f32>>,
    waiting: GradedList,
}

/// The statistics of 16 models, before any view's scale or any inflation.
struct Statistics {
    all_cells: [f32; LANES],
    rough: [f32; LANES],
    weights: [i32; LANES],
}

/// The cells' sums of 16 models. `N` is at least the number of cells.
struct Sums<S: Simd, const N: usize> {
    cells: usize,
    residuals: [i32x16<S>; N],
    weights: [i32x16<S>; N],
    all_residuals: i32x16<S>,
    all_weights: i32x16<S>,
    overall_rate: f32x16<S>,
}

impl<'a> Grader<'a> {
    pub fn new(isa: Isa, screen: &'a RoughScreen, order: usize) -> Self {
        let cells = 3usize.pow(order as u32);
        let mut counts = vec![Vec::new(); order];
        for cell in 0..cells {
            for (counts, count) in counts.iter_mut().zip(cells::genotypes_of(cell, order)) {
                counts.push(count as f32);
            }
        }
        Self { isa, screen, cells, counts, waiting: GradedList::default() }
    }

    /// Takes a model whose cells are numbered by the variants at these `places`, in that order. Returns whether the
    /// waiting models must now be graded.
    pub fn push(&mut self, places: &[Place], view: usize, inflation: f32, sums: &[[i32; 2]]) -> bool {
        let first_cell = self.waiting.sums.len();
        self.waiting.sums.extend_from_slice(sums);
        if !places.is_sorted() {
            for (&sums, cell) in sums.iter().zip(cells_in_model_order(places)) {
                self.waiting.sums[first_cell + usize::from(cell)] = sums;
            }
        }
        let model = Model::new(places.iter().copied());
        let first_cell = first_cell as u32;
        self.waiting.models.push(Graded { model, view: view as u8, grade: Grade::HIGHEST, inflation, first_cell });
        self.waiting.models.len() == LANES
    }

    /// Grades the waiting models, and moves those that are wanted to a list.
    pub fn grade_waiting(&mut self, list: &mut GradedList, is_wanted: impl Fn(Graded) -> bool) {
        let mut waiting = std::mem::take(&mut self.waiting);
        self.lower_grades(&mut waiting.models, &waiting.sums, None);
        for &graded in waiting.models.iter().filter(|&&graded| is_wanted(graded)) {
            list.models.push(Graded { first_cell: list.sums.len() as u32, ..graded });
            list.sums.extend_from_slice(&waiting.sums[graded.first_cell as usize..][..self.cells]);
        }
        waiting.clear();
        self.waiting = waiting;
    }

    /// Grades up to 16 of a list's models again, now that their sums have changed or their labels are known.
    pub fn regrade(&self, models: &mut [Graded], list: &GradedList, labels: Option<&[Labels]>) {
        self.lower_grades(models, &list.sums, labels);
    }

    fn lower_grades(&self, models: &mut [Graded], sums: &[[i32; 2]], labels: Option<&[Labels]>) {
        let statistics = dispatch!(self.isa.level(), simd => match self.cells {
            ..=9 => self.statistics::<_, 9>(simd, models, sums, labels),
            _ => self.statistics::<_, MAX_CELLS>(simd, models, sums, labels),
        });
        for (lane, graded) in models.iter_mut().enumerate() {
            let ViewScale { factor, variance_per_unit } = self.screen.scales[usize::from(graded.view)];
            let factor = factor * f64::from(1.0 + graded.inflation);
            let weight = f64::from(statistics.weights[lane].max(1));
            let variance_left = 1.0 - f64::from(statistics.all_cells[lane]) * factor * variance_per_unit / weight;
            let chi_square = f64::from(statistics.rough[lane]) * factor / variance_left.max(LEAST_SHARE);
            if graded.inflation.is_finite() {
                graded.grade = graded.grade.min(Grade::of(chi_square));
            }
        }
    }

    #[inline(always)]
    fn statistics<S: Simd, const N: usize>(
        &self,
        simd: S,
        models: &[Graded],
        sums: &[[i32; 2]],
        labels: Option<&[Labels]>,
    ) -> Statistics {
        let sums = self.transposed::<S, N>(simd, models, sums);
        let mut all_cells = f32x16::splat(simd, 0.0);
        let mut gain = all_cells;
        for cell in 0..sums.cells {
            let term = rough::term(sums.residuals[cell], sums.weights[cell], sums.overall_rate, self.screen.separation);
            all_cells += term;
            gain += term - rough::term(sums.residuals[cell], sums.weights[cell], sums.overall_rate, None);
        }
        let mut is_high = [mask32x16::splat(simd, false); N];
        if let Some(labels) = labels {
            for (cell, is_high) in is_high[..sums.cells].iter_mut().enumerate() {
                let lanes = labels.iter().enumerate().map(|(lane, labels)| u64::from(labels.is_high(cell)) << lane);
                *is_high = mask32x16::from_bitmask(simd, lanes.sum());
            }
        }
        let rough = if self.screen.adjust_main {
            let mut cells = RealCells { residuals: [gain; N], weights: [gain; N] };
            for cell in 0..sums.cells {
                cells.residuals[cell] = real(sums.residuals[cell]);
                cells.weights[cell] = real(sums.weights[cell]);
            }
            let fitted = self.beside_main_effects(&cells, &is_high);
            if labels.is_some() {
                let refitted = self.beside_main_effects(&self.shifted(cells, &fitted.shifts), &is_high);
                self.with_small_cells(&sums, refitted, all_cells) + gain
            } else {
                all_cells - fitted.allele_counts
            }
        } else if labels.is_some() {
            self.split(&sums, &is_high)
        } else {
            all_cells.min(self.best_split(simd, &sums))
        };
        Statistics { all_cells: all_cells.to_array(), rough: rough.to_array(), weights: sums.all_weights.to_array() }
    }

    #[inline(always)]
    fn transposed<S: Simd, const N: usize>(&self, simd: S, models: &[Graded], sums: &[[i32; 2]]) -> Sums<S, N> {
        let mut by_cell = [[[0; LANES]; 2]; N];
        for (lane, graded) in models.iter().enumerate() {
            for (cell, sums) in by_cell.iter_mut().zip(&sums[graded.first_cell as usize..][..self.cells]) {
                cell[0][lane] = sums[0];
                cell[1][lane] = sums[1];
            }
        }
        let none = i32x16::splat(simd, 0);
        let mut residuals = [none; N];
        let mut weights = [none; N];
        let mut all_residuals = none;
        let mut all_weights = none;
        for cell in 0..self.cells {
            residuals[cell] = i32x16::load_array_ref(simd, &by_cell[cell][0]);
            weights[cell] = i32x16::load_array_ref(simd, &by_cell[cell][1]);
            all_residuals += residuals[cell];
            all_weights += weights[cell];
        }
        let overall_rate = rough::rate(real(all_residuals), real(all_weights));
        Sums { cells: self.cells, residuals, weights, all_residuals, all_weights, overall_rate }
    }

    /// The statistic of some cells against the others.
    #[inline(always)]
    fn split<S: Simd, const N: usize>(&self, sums: &Sums<S, N>, is_high: &[mask32x16<S>; N]) -> f32x16<S> {
        let mut low_residual = sums.all_residuals;
        let mut low_weight = sums.all_weights;
        for (cell, is_high) in is_high[..sums.cells].iter().enumerate() {
            low_residual = is_high.select(low_residual - sums.residuals[cell], low_residual);
            low_weight = is_high.select(low_weight - sums.weights[cell], low_weight);
        }
        let high_residual = sums.all_residuals - low_residual;
        let high = rough::term(high_residual, sums.all_weights - low_weight, sums.overall_rate, self.screen.separation);
        high + rough::term(low_residual, low_weight, sums.overall_rate, self.screen.separation)
    }

    /// The sum of U^2 / V is convex, so the best split is a cut of the cells in the order of their U / V.
    #[inline(always)]
    fn best_split<S: Simd, const N: usize>(&self, simd: S, sums: &Sums<S, N>) -> f32x16<S> {
        let mut best = f32x16::splat(simd, 0.0);
        let mut rates = [best; N];
        for (cell, rate) in rates[..sums.cells].iter_mut().enumerate() {
            *rate = rough::rate(real(sums.residuals[cell]), real(sums.weights[cell]));
        }
        let mut is_high = [mask32x16::splat(simd, false); N];
        for &cut in &rates[..sums.cells] {
            for (is_high, rate) in is_high.iter_mut().zip(&rates[..sums.cells]) {
                *is_high = rate.simd_ge(cut);
            }
            best = best.max(self.split(sums, &is_high));
        }
        best
    }

    /// The high-risk group's statistic beside main effects, with what small cells can add to it.
    #[inline(always)]
    fn with_small_cells<S: Simd, const N: usize>(
        &self,
        sums: &Sums<S, N>,
        fitted: Fitted<S, N>,
        all_cells: f32x16<S>,
    ) -> f32x16<S> {
        let information = fitted.high_risk_variance * self.screen.classes.units[1] as f32;
        // A small cell's rounded weight is out by a share of up to about one over the root of its information.
        let statistic = fitted.high_risk + rough::rate(fitted.high_risk, information.sqrt());
        let Some(separation) = self.screen.separation else { return statistic };

        // A cell with a surplus of events may come to stand alone, as the score test also allows.
        let two_sided = Some(SeparationScale { upward: self.screen.rate_unit, ..separation });
        let mut surplus_gain = -all_cells;
        for cell in 0..sums.cells {
            surplus_gain += rough::term(sums.residuals[cell], sums.weights[cell], sums.overall_rate, two_sided);
        }
        let square = rough::rate(information * 0.0 + (PIVOT_ROOT * PIVOT_ROOT) as f32, information).min(1.0);
        statistic + surplus_gain * square * square
    }

    /// The cells' sums once their linear predictors have moved, which changes their weights.
    #[inline(always)]
    fn shifted<S: Simd, const N: usize>(&self, mut cells: RealCells<S, N>, shifts: &[f32x16<S>; N]) -> RealCells<S, N> {
        for (cell, &shift) in shifts[..self.cells].iter().enumerate() {
            // Between -1 and 1, 1 / (1 - x / 2) is within 17% of (exp(x) - 1) / x.
            let exponent = (shift * self.screen.weight_growth).min(1.0).max(-1.0);
            let mean_weight = cells.weights[cell] / (exponent * -0.5 + 1.0);
            cells.residuals[cell] -= mean_weight * shift;
            cells.weights[cell] += mean_weight * exponent;
        }
        cells
    }

    /// Takes each term's part beyond those before it, by Gram and Schmidt's method over the cells.
    #[inline(always)]
    fn beside_main_effects<S: Simd, const N: usize>(
        &self,
        cells: &RealCells<S, N>,
        is_high: &[mask32x16<S>; N],
    ) -> Fitted<S, N> {
        let residuals = &cells.residuals[..self.cells];
        let weights = &cells.weights[..self.cells];
        let zero = weights[0] * 0.0;
        let one = zero + 1.0;
        let mut contrasts = [[one; N]; MAX_ORDER + 2];
        let total = weighted_product(weights, &contrasts[0], &contrasts[0]);
        let mut inverse_variances = [rough::rate(one, total); MAX_ORDER + 2];
        let mut fitted = Fitted { allele_counts: zero, shifts: [zero; N], high_risk: zero, high_risk_variance: zero };
        for term in 1..=self.counts.len() + 1 {
            let counts = self.counts.get(term - 1);
            let mut contrast = [zero; N];
            for (cell, value) in contrast[..self.cells].iter_mut().enumerate() {
                *value = if let Some(counts) = counts { one * counts[cell] } else { is_high[cell].select(one, zero) };
            }
            for earlier in 0..term {
                let slope = weighted_product(weights, &contrast, &contrasts[earlier]) * inverse_variances[earlier];
                for cell in 0..self.cells {
                    contrast[cell] -= slope * contrasts[earlier][cell];
                }
            }
            let variance = weighted_product(weights, &contrast, &contrast);
            let score = weighted_product(residuals, &contrast, &contrasts[0]);
            // A term that adds anything to the others adds a fair part of one unit of weight. The rest is rounding error.
            inverse_variances[term] = variance.simd_gt(0.01).select(one / variance, zero);
            contrasts[term] = contrast;
            if counts.is_none() {
                fitted.high_risk = score * rough::rate(score, variance);
                fitted.high_risk_variance = variance;
                break;
            }
            let coefficient = score * inverse_variances[term];
            fitted.allele_counts += score * coefficient;
            for (shift, &value) in fitted.shifts.iter_mut().zip(&contrast[..self.cells]) {
                *shift += coefficient * value;
            }
        }
        fitted
    }
}

struct RealCells<S: Simd, const N: usize> {
    residuals: [f32x16<S>; N],
    weights: [f32x16<S>; N],
}

struct Fitted<S: Simd, const N: usize> {
    /// The statistic of the allele counts.
    allele_counts: f32x16<S>,
    /// What they add to each cell's linear predictor.
    shifts: [f32x16<S>; N],
    /// The statistic of the high-risk group beside them.
    high_risk: f32x16<S>,
    high_risk_variance: f32x16<S>,
}

#[inline(always)]
fn weighted_product<S: Simd>(weights: &[f32x16<S>], a: &[f32x16<S>], b: &[f32x16<S>]) -> f32x16<S> {
    let mut sum = weights[0] * a[0] * b[0];
    for cell in 1..weights.len() {
        sum += weights[cell] * a[cell] * b[cell];
    }
    sum
}

/// For each cell as the variants at `places` number it, its number once they are in ascending order.
fn cells_in_model_order(places: &[Place]) -> [u8; MAX_CELLS] {
    let mut cells = [0; MAX_CELLS];
    let mut filled = 1;
    for &place in places.iter().rev() {
        let later_variants = places.iter().filter(|&&other| other > place).count();
        let digit = [1, 3, 9, 27][later_variants];
        for cell in filled..3 * filled {
            cells[cell] = cells[cell - filled] + digit;
        }
        filled *= 3;
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_renumbered_when_the_variants_are_out_of_order() {
        assert_eq!(cells_in_model_order(&[4, 7].map(Place))[..9], [0, 1, 2, 3, 4, 5, 6, 7, 8]);
        assert_eq!(cells_in_model_order(&[7, 4].map(Place))[..9], [0, 3, 6, 1, 4, 7, 2, 5, 8]);
        // Genotypes 1, 2 and 0 at places 5, 9 and 1 are genotypes 0, 1 and 2 in model order.
        assert_eq!(cells_in_model_order(&[5, 9, 1].map(Place))[9 + 6], 3 + 2);
    }
}
