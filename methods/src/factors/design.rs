//! The terms of a model that is made of factors.

use shared::cells::{self, Cells, Labels};
use stats::{ldl::Ldl, outcome::TraitKind, regression::ModelTerms};

/// Sums over some samples.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub size: f64,
    /// Of the cases, the events, or the quantity.
    pub sum: f64,
    pub squares: f64,
    /// Of the residuals and the weights at the fit on the covariates.
    pub score: f64,
    pub weight: f64,
}

impl Totals {
    pub fn over(totals: &[Self], cells: Labels) -> Self {
        let own = || (0..totals.len()).filter(|&cell| cells.is_high(cell)).map(|cell| totals[cell]);
        let sum = |of: fn(Self) -> f64| own().map(of).sum();
        Self {
            size: sum(|own| own.size),
            sum: sum(|own| own.sum),
            squares: sum(|own| own.squares),
            score: sum(|own| own.score),
            weight: sum(|own| own.weight),
        }
    }

    /// Whether a term of their own would go to infinity, and fit these samples exactly.
    fn are_separated(self, kind: TraitKind) -> bool {
        self.size == 0.0
            || kind != TraitKind::Quantitative && self.sum == 0.0
            || kind == TraitKind::Binary && self.sum == self.size
    }

    /// About what a term of their own would come to.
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
        let level = |variant, count| {
            Labels::from_fn(cells, |cell| cells::genotypes_of(cell, order).nth(variant) == Some(count))
        };
        match self {
            Self::None => Vec::new(),
            Self::Variants => (0..order).map(|variant| (0..3).map(|count| level(variant, count)).collect()).collect(),
            Self::Subsets => {
                let across = |variant: usize| {
                    let step = 3usize.pow(variant as u32);
                    let firsts = (0..cells).filter(move |cell| (cell / step).is_multiple_of(3));
                    firsts.map(|first| Labels(1 << first | 1 << (first + step) | 1 << (first + 2 * step))).collect()
                };
                (0..order).map(across).collect()
            }
            Self::Cells => vec![(0..cells).map(|cell| Labels(1 << cell)).collect()],
        }
    }

    /// The number of independent terms, an intercept among them, over the cells that have samples.
    pub fn rank(self, totals: &[Totals]) -> u32 {
        let occupied = Labels::from_fn(totals.len(), |cell| totals[cell].size > 0.0);
        let terms: Vec<Labels> =
            [occupied].into_iter().chain(self.levels(totals.len()).into_iter().flatten()).collect();
        Ldl::new(terms.len(), 1e-9, |a, b| (terms[a].0 & terms[b].0 & occupied.0).count_ones().into()).rank() as u32
    }
}

pub struct Design<'a> {
    cells: &'a Cells,
    pub totals: &'a [Totals],
    /// The cells that are fitted. The others are in a level that is fitted exactly, and add nothing to the likelihood.
    pub fitted: Labels,
    /// Each level but its factor's largest.
    pub terms: Vec<Labels>,
    /// For the intercept, and then the terms.
    start: Vec<f64>,
}

impl<'a> Design<'a> {
    /// Leaving out separated levels gives the limit of the likelihood at once, which Newton's method only creeps to.
    pub fn new(kind: TraitKind, cells: &'a Cells, totals: &'a [Totals], factors: Factors) -> Self {
        // Factors that overlap would each claim the whole of an effect.
        let share = if matches!(factors, Factors::Subsets) { 0.0 } else { 1.0 };
        let (factors, mut fitted) =
            (factors.levels(totals.len()), Labels::from_fn(totals.len(), |cell| totals[cell].size > 0.0));
        let within = |level: &Labels, fitted: Labels| Totals::over(totals, Labels(level.0 & fitted.0));
        while let Some(level) =
            factors.iter().flatten().find(|level| level.0 & fitted.0 != 0 && within(level, fitted).are_separated(kind))
        {
            fitted.0 &= !level.0;
        }
        let (mut terms, mut start) = (Vec::new(), vec![0.0]);
        for levels in factors {
            let mut levels: Vec<(Labels, Totals)> =
                levels.iter().map(|level| (*level, within(level, fitted))).filter(|(_, own)| own.size > 0.0).collect();
            levels.sort_by(|a, b| a.1.size.total_cmp(&b.1.size));
            let reference = levels.pop().map_or(0.0, |(_, own)| share * own.offset(kind));
            start[0] += reference;
            start.extend(levels.iter().map(|(_, own)| share * own.offset(kind) - reference));
            terms.extend(levels.iter().map(|(level, _)| *level));
        }
        Self { cells, totals, fitted, terms, start }
    }

    /// With empty terms added, up to `terms` in all.
    pub fn subject(&self, terms: usize) -> (ModelTerms, Vec<f64>) {
        let term =
            |k: usize| ModelTerms::indicator(self.cells.high_risk(self.terms.get(k).copied().unwrap_or_default()));
        let start = (0..=terms).map(|k| self.start.get(k).copied().unwrap_or(0.0)).collect();
        (ModelTerms { included: self.cells.high_risk(self.fitted), terms: (0..terms).map(term).collect() }, start)
    }
}
