//! Random models of pure epistasis, in which no smaller set of the variants has any effect.

use rand::{Rng, RngExt};
use shared::random::{self, Purpose};

use crate::{Error, Penetrance};

/// As in Yang's third study.
const CANDIDATES: usize = 100_000;
/// Too few of the drawn models reach a heritability if this many do not fill the candidates.
const MOST_DRAWS: usize = 10 * CANDIDATES;

/// Which candidate is taken, by its ease of detection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difficulty {
    Easy,
    Median,
    Hard,
}

#[derive(Clone, Copy, Debug)]
pub struct PureDesign {
    pub order: usize,
    pub heritability: f64,
    pub frequency: f64,
    pub difficulty: Difficulty,
    pub seed: u64,
}

impl PureDesign {
    /// Takes a uniform table's highest interaction, stretches that to run from 0 to 1, which sets the prevalence, and
    /// shrinks it to the heritability. `None` if it has too little even when stretched.
    fn draw(&self, random: &mut impl Rng) -> Option<Penetrance> {
        let table = (0..3usize.pow(self.order as u32)).map(|_| random.random()).collect();
        let mut model = Penetrance { name: String::new(), frequency: self.frequency, table };
        for variant in 0..self.order {
            model.table = model.table.iter().zip(model.averaged_over(variant)).map(|(own, mean)| own - mean).collect();
        }
        let (low, high) = model.table.iter().fold((0f64, 0f64), |(low, high), &x| (low.min(x), high.max(x)));
        model.table.iter_mut().for_each(|chance| *chance = (*chance - low) / (high - low));
        let (mean, scale) = (model.prevalence(), (self.heritability / model.heritability()).sqrt());
        model.table.iter_mut().for_each(|chance| *chance = mean + scale * (*chance - mean));
        (scale <= 1.0).then_some(model)
    }

    pub fn model(&self) -> Result<Penetrance, Error> {
        let Self { order, heritability, frequency, .. } = *self;
        let random = &mut random::stream(self.seed, Purpose::Penetrance, 0);
        let drawn = (0..MOST_DRAWS).filter_map(|_| self.draw(random)).take(CANDIDATES);
        let mut candidates: Vec<(f64, Vec<f64>)> = drawn.map(|model| (model.ease(), model.table)).collect();
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (word, chosen) = match self.difficulty {
            Difficulty::Easy => ("easy", candidates.last()),
            Difficulty::Median => ("median", candidates.get(candidates.len() / 2)),
            Difficulty::Hard => ("hard", candidates.first()),
        };
        let (_, table) = chosen.ok_or_else(|| {
            Error(format!(
                "none of {MOST_DRAWS} pure models of order {order} reaches a heritability of {heritability} at an allele frequency of {frequency}; lower --heritability, or raise --model-maf"
            ))
        })?;
        Penetrance::new(&format!("random-{word}"), frequency, table.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn models_are_pure_have_their_heritability_and_go_by_ease() {
        for (order, heritability, frequency) in [(2, 0.1, 0.2), (3, 0.025, 0.4)] {
            let models = [Difficulty::Hard, Difficulty::Median, Difficulty::Easy]
                .map(|difficulty| PureDesign { order, heritability, frequency, difficulty, seed: 1 }.model().unwrap());
            assert!(models.is_sorted_by(|a, b| 1.05 * a.ease() < b.ease()));
            for model in models {
                assert!((model.heritability() - heritability).abs() < 1e-12 && model.order() == order);
                let mut means = (0..order).flat_map(|variant| model.averaged_over(variant));
                assert!(means.all(|mean| (mean - model.prevalence()).abs() < 1e-12));
            }
        }
    }
}
