//! Finds which of the reported variants are linked with each other.

use rayon::prelude::*;
use shared::{chunk::Calls, quality, stage::Stage};
use stats::isa::Isa;

const LINKED_R2: f64 = 0.5;
/// A variant is compared with this many of the reported variants on either side of it in the input. That is all of them
/// under the default `--top`, and keeps a far longer list from taking quadratic time.
const WINDOW: usize = 4096;

/// Two variants are first compared in a sketch of this many words, or 512 samples.
const SKETCH_WORDS: usize = 8;
/// They are compared in all the samples only where the sketch gives this r2 or more. As a correlation that is 0.22,
/// which is five standard errors from none at all.
const SUSPECT_R2: f64 = 0.05;
/// A sketch rules out a link only if it has this many carriers of one variant's rarer allele. A linked variant is
/// carried by half of those, and by under a tenth of them if the sketch's r2 is too low: a chance of 1 in 100 million.
const FEWEST_CARRIERS: u32 = 40;

/// A variant's calls in a few runs of samples that are spread over the cohort.
struct Sketch([u64; 2 * SKETCH_WORDS]);

impl Sketch {
    /// It is `None` where the cohort is so small that a sketch would save nothing.
    fn of(calls: Calls) -> Option<Self> {
        let planes = calls.planes();
        let stride = planes[0].len() / SKETCH_WORDS;
        let word = |index: usize| planes[index / SKETCH_WORDS][index % SKETCH_WORDS * stride];
        (stride > 1).then(|| Self(std::array::from_fn(word)))
    }

    fn calls(&self) -> Calls<'_> {
        Calls::new(&self.0)
    }

    fn has_enough_carriers(&self) -> bool {
        let [none, one, two] = self.calls().counts();
        one + none.min(two) >= FEWEST_CARRIERS && none + two >= FEWEST_CARRIERS
    }
}

/// The number of comparisons that [`linked_variants`] makes among so many variants.
pub fn comparisons(variants: usize) -> usize {
    (0..variants).map(|variant| variant.min(WINDOW)).sum()
}

/// For each variant, the indices of those that are linked with it, ascending. It is among them itself.
pub fn linked_variants(isa: Isa, variants: &[Calls]) -> Vec<Vec<u32>> {
    let stage = Stage::counting("comparing the reported variants", variants.len());
    let r2 = |first: Calls, second: Calls| quality::correlation(isa, first, second).powi(2);
    let sketches: Vec<Sketch> = variants.iter().map_while(|&calls| Sketch::of(calls)).collect();
    let can_rule_out: Vec<bool> = sketches.iter().map(Sketch::has_enough_carriers).collect();
    let are_linked = |first: usize, second: usize| {
        let is_ruled_out = !sketches.is_empty()
            && (can_rule_out[first] || can_rule_out[second])
            && r2(sketches[first].calls(), sketches[second].calls()) < SUSPECT_R2;
        !is_ruled_out && r2(variants[first], variants[second]) >= LINKED_R2
    };
    let links_so_far = |variant: usize| -> Vec<u32> {
        stage.advance(1);
        let earlier = (variant.saturating_sub(WINDOW)..variant).filter(|&earlier| are_linked(earlier, variant));
        earlier.chain([variant]).map(|index| index as u32).collect()
    };
    let mut links: Vec<Vec<u32>> = (0..variants.len()).into_par_iter().map(links_so_far).collect();
    for variant in 0..links.len() {
        for index in 0..links[variant].len() - 1 {
            let earlier = links[variant][index] as usize;
            links[earlier].push(variant as u32);
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use shared::chunk::Chunk;

    use super::*;

    #[test]
    fn the_sketches_lose_no_link_among_common_rare_and_poorly_called_variants() {
        let samples = 3000;
        let mut random = StdRng::seed_from_u64(1);
        let mut codes: Vec<Vec<u8>> = Vec::new();
        for frequency in [0.002, 0.01, 0.03, 0.05, 0.1, 0.3, 0.5, 0.97] {
            let draw =
                |random: &mut StdRng| u8::from(random.random_bool(frequency)) + u8::from(random.random_bool(frequency));
            let founder: Vec<u8> = (0..samples).map(|_| draw(&mut random)).collect();
            for copy in 0..20 {
                let call = |&code: &u8| match random.random_range(0..100) {
                    chance if chance < copy => draw(&mut random),
                    chance if chance >= 100 - 15 * (copy % 4) => 3,
                    _ => code,
                };
                codes.push(founder.iter().map(call).collect());
            }
        }
        let chunk = Chunk::from_codes(samples, &codes);
        let variants: Vec<Calls> = chunk.variants().collect();
        let links = linked_variants(Isa::best(), &variants);
        for (&calls, found) in variants.iter().zip(&links) {
            let is_linked =
                |&other: &u32| quality::correlation(Isa::best(), calls, variants[other as usize]).powi(2) >= 0.5;
            assert_eq!(*found, (0..160).filter(is_linked).collect::<Vec<u32>>());
        }
        assert!(links.iter().map(Vec::len).sum::<usize>() > 2000);
    }
}
