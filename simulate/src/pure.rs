//! Random models of pure epistasis, in which no smaller set of the variants has any effect.

use rand::{Rng, RngExt};
use shared::random::{self, Purpose};

use crate::{error::Error, penetrance::Penetrance};

/// A model is chosen from this many candidates, as in Yang, Chuang and Lin's third study.
const CANDIDATES: usize = 100_000;
/// Few random tables can reach a high heritability, so after this many the choice is made from the candidates so far.
const MAX_DRAWS: usize = 10 * CANDIDATES;

/// Which candidate is chosen, when they are ranked by their ease of detection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difficulty {
    Easy,
    Median,
    Hard,
}

impl Difficulty {
    fn model_name(self) -> &'static str {
        match self {
            Self::Easy => "random-easy",
            Self::Median => "random-median",
            Self::Hard => "random-hard",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PureDesign {
    pub order: usize,
    pub heritability: f64,
    pub frequency: f64,
    pub difficulty: Difficulty,
    pub seed: u64,
}

struct Candidate {
    ease: f64,
    table: Vec<f64>,
}

impl PureDesign {
    pub fn model(&self) -> Result<Penetrance, Error> {
        let Self { order, heritability, frequency, .. } = *self;
        let candidates = self.candidates_by_ease();
        let chosen = match self.difficulty {
            Difficulty::Easy => candidates.last(),
            Difficulty::Median => candidates.get(candidates.len() / 2),
            Difficulty::Hard => candidates.first(),
        };
        let Some(chosen) = chosen else {
            return Err(Error(format!(
                "none of {MAX_DRAWS} pure models of order {order} reaches a heritability of {heritability} at an \
                 allele frequency of {frequency}; lower --heritability, or raise --model-maf"
            )));
        };
        Penetrance::new(self.difficulty.model_name(), frequency, chosen.table.clone())
    }

    /// The hardest to detect comes first.
    fn candidates_by_ease(&self) -> Vec<Candidate> {
        let random = &mut random::stream(self.seed, Purpose::Penetrance, 0);
        let models = (0..MAX_DRAWS).filter_map(|_| self.draw(random)).take(CANDIDATES);
        let mut candidates: Vec<_> = models.map(|model| Candidate { ease: model.ease(), table: model.table }).collect();
        candidates.sort_by(|a, b| a.ease.total_cmp(&b.ease));
        candidates
    }

    /// Draws a pure model, or returns `None` if the table that was drawn cannot reach the heritability.
    fn draw(&self, random: &mut impl Rng) -> Option<Penetrance> {
        let table = (0..3usize.pow(self.order as u32)).map(|_| random.random()).collect();
        let mut model = Penetrance { name: String::new(), frequency: self.frequency, table };
        remove_lower_order_effects(&mut model);
        // Stretching fixes the prevalence, and gives the highest heritability that this pattern can have.
        stretch_to_unit_interval(&mut model.table);
        let prevalence = model.prevalence();
        let scale = (self.heritability / model.heritability()).sqrt();
        for penetrance in &mut model.table {
            *penetrance = prevalence + scale * (*penetrance - prevalence);
        }
        (scale <= 1.0).then_some(model)
    }
}

/// Centres the table along each variant in turn, which leaves only the interaction of all the variants.
fn remove_lower_order_effects(model: &mut Penetrance) {
    for variant in 0..model.order() {
        let means = model.averaged_over(variant);
        for (value, mean) in model.table.iter_mut().zip(means) {
            *value -= mean;
        }
    }
}

/// Maps the lowest value of a centred table to 0, and the highest to 1.
fn stretch_to_unit_interval(table: &mut [f64]) {
    let lowest = table.iter().copied().fold(0.0, f64::min);
    let highest = table.iter().copied().fold(0.0, f64::max);
    for value in table {
        *value = (*value - lowest) / (highest - lowest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn models_are_pure_have_their_heritability_and_are_ranked_by_ease() {
        for (order, heritability, frequency) in [(2, 0.1, 0.2), (3, 0.025, 0.4)] {
            let models = [Difficulty::Hard, Difficulty::Median, Difficulty::Easy]
                .map(|difficulty| PureDesign { order, heritability, frequency, difficulty, seed: 1 }.model().unwrap());
            assert!(models.is_sorted_by(|a, b| 1.05 * a.ease() < b.ease()));
            for model in models {
                assert!((model.heritability() - heritability).abs() < 1e-12);
                assert_eq!(model.order(), order);
                let mut means = (0..order).flat_map(|variant| model.averaged_over(variant));
                assert!(means.all(|mean| (mean - model.prevalence()).abs() < 1e-12));
            }
        }
    }
}
