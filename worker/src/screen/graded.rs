//! Models with their grades, and lists that keep their cells' sums beside them.

use shared::{margin::Grade, model::Model};

use super::rough::LEAST_WEIGHT;
use crate::kernel::Amounts;

/// A model on a view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Graded {
    pub model: Model,
    pub view: u8,
    /// The grade of its rough statistic, once it has been graded.
    pub grade: Grade,
    pub(super) inflation: f32,
    /// Where its cells' sums start in its list's sums.
    pub(super) first_cell: u32,
}

impl Graded {
    fn cells(self) -> usize {
        3usize.pow(self.model.variants().len() as u32)
    }

    /// Whether a cell with no weight, such as one of surprising events, is what graded it. Such a cell's statistic is
    /// of the order of one over the least weight, and this asks for more than the root of that.
    pub fn rests_on_weightless_cell(self) -> bool {
        self.grade.chi_square() > f64::from(LEAST_WEIGHT).recip().sqrt()
    }
}

/// Some models, with their cells' sums in model order.
#[derive(Debug, Default)]
pub struct GradedList {
    pub models: Vec<Graded>,
    pub(super) sums: Vec<Amounts>,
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
    pub fn sums_mut(&mut self, graded: Graded) -> &mut [Amounts] {
        &mut self.sums[graded.first_cell as usize..][..graded.cells()]
    }

    pub fn clear(&mut self) {
        self.models.clear();
        self.sums.clear();
    }
}
