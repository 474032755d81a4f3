//! Grades models by their rough statistics, 16 at a time, from their cells' rounded sums.
//!
//! A model's grade must be the same however its sums were counted. So the cells are put in model order, each model has
//! a vector lane to itself, and no operation is fused.

use fearless_simd::dispatch;
use methods::score_test::LEAST_SHARE;
use shared::{
    cells::{Labels, MAX_CELLS},
    index::Place,
    margin::Grade,
    model::Model,
};
use stats::isa::Isa;

use super::{
    graded::{Graded, GradedList},
    main_effects::CellDesign,
    rough::{RoughScreen, ViewScale},
    statistics::{Formula, LANES},
};
use crate::kernel::Amounts;

pub struct Grader<'a> {
    isa: Isa,
    formula: Formula<'a>,
    waiting: GradedList,
}

impl<'a> Grader<'a> {
    pub fn new(isa: Isa, screen: &'a RoughScreen, order: usize) -> Self {
        Self { isa, formula: Formula { screen, design: CellDesign::new(order) }, waiting: GradedList::default() }
    }

    /// Takes a model whose cells are numbered by the variants at these `places`, in that order. Returns whether the
    /// waiting models must now be graded.
    pub fn push(&mut self, places: &[Place], view: usize, inflation: f32, sums: &[Amounts]) -> bool {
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
            list.sums.extend_from_slice(&waiting.sums[graded.first_cell as usize..][..self.formula.design.cells]);
        }
        waiting.clear();
        self.waiting = waiting;
    }

    /// Grades up to 16 of a list's models again, now that their sums have changed or their labels are known.
    pub fn regrade(&self, models: &mut [Graded], list: &GradedList, labels: Option<&[Labels]>) {
        self.lower_grades(models, &list.sums, labels);
    }

    fn lower_grades(&self, models: &mut [Graded], sums: &[Amounts], labels: Option<&[Labels]>) {
        let statistics = dispatch!(self.isa.level(), simd => match self.formula.design.cells {
            ..=9 => self.formula.statistics::<_, 9>(simd, models, sums, labels),
            _ => self.formula.statistics::<_, MAX_CELLS>(simd, models, sums, labels),
        });
        for (lane, graded) in models.iter_mut().enumerate() {
            let ViewScale { factor, variance_per_unit } = self.formula.screen.scales[usize::from(graded.view)];
            let factor = factor * f64::from(1.0 + graded.inflation);
            let weight = f64::from(statistics.weights[lane].max(1));
            let variance_left = 1.0 - f64::from(statistics.all_cells[lane]) * factor * variance_per_unit / weight;
            let chi_square = f64::from(statistics.rough[lane]) * factor / variance_left.max(LEAST_SHARE);
            if graded.inflation.is_finite() {
                graded.grade = graded.grade.min(Grade::of(chi_square));
            }
        }
    }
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
