//! The terms of a model that is made of factors.

use shared::cells::{self, Cells, Labels};
use stats::{ldl::Ldl, outcome::TraitKind, regression::ModelTerms};

/// Sums over some samples.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub size: f64,
    /// The number of cases or of events, or the sum of a quantitative trait.
    pub sum: f64,
    /// The sum of the squares of a quantitative trait.
    pub squares: f64,
    /// The sums of the residuals and of the weights at the fit on the covariates.
    pub score: f64,
    pub weight: f64,
}

impl Totals {
    pub fn over(totals: &[Self], cells: Labels) -> Self {
        let members = || (0..totals.len()).filter(|&cell| cells.is_high(cell)).map(|cell| totals[cell]);
        let sum = |field: fn(Self) -> f64| members().map(field).sum();
        Self {
            size: sum(|cell| cell.size),
            sum: sum(|cell| cell.sum),
            squares: sum(|cell| cell.squares),
            score: sum(|cell| cell.score),
            weight: sum(|cell| cell.weight),
        }
    }

    /// The cells that have samples.
    fn occupied(totals: &[Self]) -> Labels {
        Labels::from_fn(totals.len(), |cell| totals[cell].size > 0.0)
    }

    /// Whether a term for these samples alone would go to infinity, and fit them exactly.
    fn are_separated(self, kind: TraitKind) -> bool {
        self.size == 0.0
            || kind != TraitKind::Quantitative && self.sum == 0.0
            || kind == TraitKind::Binary && self.sum == self.size
    }

    /// About what the effect of a term for these samples alone would come to.
    fn offset(self, kind: TraitKind) -> f64 {
        let expected = self.sum - self.score;
        let offset = match kind {
            TraitKind::Survival => libm::log(self.sum / expected),
            TraitKind::Binary => libm::log(self.sum * (self.size - expected) / (expected * (self.size - self.sum))),
            TraitKind::Quantitative => 0.0,
        };
        if offset.abs() < 8.0 { offset } else { 0.0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Factors {
    None,
    /// One for each variant, with its genotypes as the levels.
    Variants,
    /// One for each set of all the variants but one, with its cells as the levels.
    Subsets,
    /// One, with a level for each cell.
    Cells,
}

impl Factors {
    /// Each factor's levels, as sets of cells.
    fn levels(self, cells: usize) -> Vec<Vec<Labels>> {
        let order = cells.ilog(3) as usize;
        match self {
            Self::None => Vec::new(),
            Self::Variants => (0..order).map(|variant| genotype_levels(cells, order, variant)).collect(),
            Self::Subsets => (0..order).map(|variant| levels_without(cells, variant)).collect(),
            Self::Cells => vec![(0..cells).map(|cell| Labels(1 << cell)).collect()],
        }
    }

    /// The number of independent terms, an intercept among them, over the cells that have samples.
    pub fn rank(self, totals: &[Totals]) -> u32 {
        let occupied = Totals::occupied(totals);
        let terms: Vec<Labels> =
            [occupied].into_iter().chain(self.levels(totals.len()).into_iter().flatten()).collect();
        Ldl::new(terms.len(), 1e-9, |a, b| (terms[a].0 & terms[b].0 & occupied.0).count_ones().into()).rank() as u32
    }
}

/// A level for each genotype of one variant.
fn genotype_levels(cells: usize, order: usize, variant: usize) -> Vec<Labels> {
    let genotype = |cell| cells::genotypes_of(cell, order).nth(variant);
    (0..3).map(|count| Labels::from_fn(cells, |cell| genotype(cell) == Some(count))).collect()
}

/// A level for each three cells that differ only in one variant's genotype.
fn levels_without(cells: usize, variant: usize) -> Vec<Labels> {
    let step = 3usize.pow(variant as u32);
    let firsts = (0..cells).filter(|cell| (cell / step).is_multiple_of(3));
    firsts.map(|first| Labels(1 << first | 1 << (first + step) | 1 << (first + 2 * step))).collect()
}

/// One level of a factor, with the totals of those of its cells that are fitted.
struct Level {
    cells: Labels,
    totals: Totals,
}

impl Level {
    fn new(cells: Labels, fitted: Labels, totals: &[Totals]) -> Self {
        Self { cells, totals: Totals::over(totals, Labels(cells.0 & fitted.0)) }
    }
}

/// The occupied cells that are in no separated level. Leaving one level out can separate another.
fn fitted_cells(kind: TraitKind, totals: &[Totals], factors: &[Vec<Labels>]) -> Labels {
    let is_separated = |level: Labels, fitted: Labels| {
        level.0 & fitted.0 != 0 && Level::new(level, fitted, totals).totals.are_separated(kind)
    };
    let mut fitted = Totals::occupied(totals);
    while let Some(level) = factors.iter().flatten().find(|&&level| is_separated(level, fitted)) {
        fitted.0 &= !level.0;
    }
    fitted
}

pub struct Design<'a> {
    cells: &'a Cells,
    pub totals: &'a [Totals],
    /// The cells that are fitted. The others are in a level that is fitted exactly, and add nothing to the likelihood.
    pub fitted: Labels,
    /// Each level but its factor's largest.
    pub terms: Vec<Labels>,
    /// Where the fit starts: a value for the intercept, and then one for each term.
    start: Vec<f64>,
}

impl<'a> Design<'a> {
    /// Leaving out separated levels gives the limit of the likelihood at once, which Newton's method only creeps to.
    pub fn new(kind: TraitKind, cells: &'a Cells, totals: &'a [Totals], factors: Factors) -> Self {
        // Factors that overlap would each claim the whole of an effect.
        let share = if matches!(factors, Factors::Subsets) { 0.0 } else { 1.0 };
        let factors = factors.levels(totals.len());
        let fitted = fitted_cells(kind, totals, &factors);
        let mut terms = Vec::new();
        let mut start = vec![0.0];
        for factor in factors {
            let mut levels: Vec<Level> = factor.into_iter().map(|cells| Level::new(cells, fitted, totals)).collect();
            levels.retain(|level| level.totals.size > 0.0);
            levels.sort_by(|a, b| a.totals.size.total_cmp(&b.totals.size));
            let reference = levels.pop().map_or(0.0, |largest| share * largest.totals.offset(kind));
            start[0] += reference;
            for level in levels {
                start.push(share * level.totals.offset(kind) - reference);
                terms.push(level.cells);
            }
        }
        Self { cells, totals, fitted, terms, start }
    }

    /// The design for a regression on the samples, and where its fit starts, with the intercept first. The allele
    /// counts of the `crossed` variants lead its terms, and empty ones fill the rest up to `terms`.
    pub fn for_regression(&self, crossed: usize, terms: usize) -> (ModelTerms, Vec<f64>) {
        let mut model =
            ModelTerms { included: self.cells.high_risk(self.fitted), ..allele_counts(self.cells, crossed) };
        for term in 0..terms {
            let level = self.terms.get(term).copied().unwrap_or_default();
            model.terms.push(ModelTerms::indicator(self.cells.high_risk(level)));
        }
        let mut start = [&self.start[..1], &vec![0.0; crossed], &self.start[1..]].concat();
        start.resize(1 + model.terms.len(), 0.0);
        (model, start)
    }
}

/// A term that has a value of 0, 1 or 2 in each cell.
fn term_of(cells: &Cells, value: impl Fn(usize) -> usize) -> [Vec<u64>; 2] {
    [1, 2].map(|wanted| cells.high_risk(Labels::from_fn(cells.iter().len(), |cell| value(cell) == wanted)))
}

/// A term for the allele count of each of a model's variants, or for none of them.
pub fn allele_counts(cells: &Cells, variants: usize) -> ModelTerms {
    let count = |variant: usize| term_of(cells, |cell| cell / 3usize.pow(variant as u32) % 3);
    ModelTerms { included: cells.called().to_vec(), terms: (0..variants).rev().map(count).collect() }
}

/// A pair's allele counts a and b, and then their product. That enters as (a - 1) (b - 1) + 1, which has the same
/// coefficient beside the counts, and is never above 2.
pub fn with_product(cells: &Cells) -> ModelTerms {
    let mut model = allele_counts(cells, 2);
    model.terms.push(term_of(cells, |cell| {
        let first = cell / 3;
        let second = cell % 3;
        first * second + 2 - first - second
    }));
    model
}
