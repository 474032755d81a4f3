//! The two numbers that the checked screen adds up for each sample.

/// A residual and a weight of the null model. As integers they are a sample's rounded ones, or their sums over a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amounts<T = i32> {
    pub residual: T,
    pub weight: T,
}

impl Amounts {
    pub const ZERO: Self = Self { residual: 0, weight: 0 };
}

impl std::ops::AddAssign for Amounts {
    fn add_assign(&mut self, other: Self) {
        self.residual += other.residual;
        self.weight += other.weight;
    }
}
