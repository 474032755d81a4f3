//! Has a GPU count and screen a tile, and takes in its candidates.

use gpu::{Arranged, Candidate, Found, LIST_VIEW, Layout, Passes};
use shared::{chunk::CHUNK, index::Slot};

use super::{
    counter::{Counter, Covered},
    pair_nominees::PairNominees,
    tile::TileScan,
};
use crate::{
    evaluator::Evaluator,
    kernel::Amounts,
    nominees::Nominees,
    screen::{RoughScreen, TableScreen},
};

/// The most candidates that one search may give, where each is evaluated and the first few will raise the cutoffs far.
/// It changes no result.
const FEW: usize = 128;
/// Otherwise a search may give as many as the GPU has room for.
const ANY: usize = usize::MAX;

pub struct GpuScan<'a> {
    scan: &'a TileScan<'a>,
    layout: &'a Layout,
    /// The GPU names a variant by its index among these chunks, laid end to end.
    chunk_numbers: Vec<u32>,
    heads: Vec<Vec<Slot>>,
}

/// The screens whose inflations a search needs.
#[derive(Clone, Copy, Default)]
struct Inflated<'a> {
    method: Option<&'a RoughScreen>,
    list: Option<&'a RoughScreen>,
}

impl<'a> GpuScan<'a> {
    pub fn new(scan: &'a TileScan, layout: &'a Layout) -> Self {
        let heads = scan.tile.heads.clone().map(|number| scan.job.space.head(number)).collect();
        Self { scan, layout, chunk_numbers: scan.chunks.0.keys().copied().collect(), heads }
    }

    fn index_of(&self, slot: Slot) -> u32 {
        let chunk = self.chunk_numbers.binary_search(&slot.chunk()).expect("a shard has the chunks that it reads");
        Slot::at(chunk as u32, slot.lane()).0
    }

    fn slot_of(&self, index: u32) -> Slot {
        Slot::at(self.chunk_numbers[index as usize / CHUNK], index as usize % CHUNK)
    }

    /// The slots of the tile's tails, for a head that comes before them all.
    fn tail_slots(&self) -> std::ops::Range<u32> {
        let chunks = &self.scan.tile.tail_chunks;
        Slot::at(chunks.start, 0).0..Slot::at(chunks.end, 0).0.min(self.scan.job.space.variants())
    }

    /// The slots of a head's tails.
    fn tails_of(&self, head: &[Slot]) -> std::ops::Range<u32> {
        let tails = self.tail_slots();
        self.scan.job.space.first_tail_of(head).0.clamp(tails.start, tails.end)..tails.end
    }

    fn models(&self) -> u64 {
        self.heads.iter().map(|head| self.tails_of(head).len() as u64).sum()
    }

    fn start<'c>(&self, chunks: Vec<&'c Arranged>, screens: Inflated) -> Result<gpu::Tile<'c>, gpu::Error>
    where
        'a: 'c,
    {
        let TileScan { tile, views, chunks: cached, .. } = self.scan;
        let tail_slots = self.tail_slots();
        let first_tail = self.index_of(Slot(tail_slots.start));
        let index_of_tail = |slot: u32| first_tail + (slot - tail_slots.start);
        let for_gpu = |head: &Vec<Slot>| {
            let inflation =
                |screen: Option<&RoughScreen>| screen.map_or(0.0, |screen| cached.rough_inflation(screen, head));
            gpu::Head {
                base: self.index_of(head[0]),
                variant: self.index_of(head[head.len() - 1]),
                first_tail: index_of_tail(self.tails_of(head).start),
                inflation: inflation(screens.method),
                list_inflation: inflation(screens.list),
            }
        };
        let mut tails = vec![gpu::Tail::default(); chunks.len() * CHUNK];
        for (number, tails) in tile.tail_chunks.clone().zip(tails[first_tail as usize..].chunks_mut(CHUNK)) {
            let inflations = |screen: Option<&RoughScreen>| {
                screen.map_or(&[0.0; CHUNK], |screen| &cached.get(number).inflations(screen).rough)
            };
            let of_method = inflations(screens.method);
            let of_list = inflations(screens.list);
            for (lane, tail) in tails.iter_mut().enumerate() {
                *tail = gpu::Tail { inflation: of_method[lane], list_inflation: of_list[lane] };
            }
        }
        let models = gpu::Models {
            chunks,
            heads: self.heads.iter().map(for_gpu).collect(),
            tails,
            tail_range: first_tail..index_of_tail(tail_slots.end),
            views: views.start as u32..views.end as u32,
        };
        gpu::Tile::new(self.layout, &models)
    }

    /// Starts on the chunks that are kept on the GPU from one shard to the next.
    fn start_on_cached(&self, screens: Inflated) -> Result<gpu::Tile<'a>, gpu::Error> {
        // Threads with neighbouring shards need the same new chunks. Each begins with another, so that none only waits.
        let count = self.chunk_numbers.len();
        let first = rayon::current_thread_index().unwrap_or(0) * count / rayon::current_num_threads();
        for chunk in self.scan.chunks.0.values().cycle().skip(first).take(count) {
            chunk.arranged(self.layout)?;
            for screen in [screens.method, screens.list].into_iter().flatten() {
                chunk.inflations(screen);
            }
        }
        let chunks = self.scan.chunks.0.values().map(|chunk| chunk.arranged(self.layout));
        self.start(chunks.collect::<Result<_, _>>()?, screens)
    }

    fn head_of(&self, candidate: &Candidate) -> &[Slot] {
        &self.heads[candidate.head as usize]
    }

    /// Gives `visit` the head, the tail, the view and the counted sums of each of the list's candidates, or of each of
    /// the method's.
    fn for_each(&self, found: &Found, of_list: bool, mut visit: impl FnMut(&[Slot], Slot, usize, &[gpu::Amounts])) {
        let cells = found.cells.chunks_exact(3usize.pow(self.scan.job.space.order() as u32));
        for (candidate, cells) in found.candidates.iter().zip(cells) {
            if (candidate.view == LIST_VIEW) == of_list {
                visit(self.head_of(candidate), self.slot_of(candidate.tail), candidate.view as usize, cells);
            }
        }
    }

    /// The sum that the CPU's pass makes, to the last bit.
    fn inflation(&self, screen: &RoughScreen, head: &[Slot], tail: Slot) -> f32 {
        self.scan.chunks.rough_inflation(screen, head) + self.scan.chunks.rough_inflation(screen, &[tail])
    }

    /// Searches the next piece for a method and for its list, and hands the list its candidates.
    fn search(
        &self,
        tile: &mut gpu::Tile,
        of_method: Passes,
        most: usize,
        list: Option<&mut PairNominees>,
    ) -> Result<Option<Found>, gpu::Error> {
        let Some(list) = list else { return tile.search(of_method, most) };
        let pass = list.pass_on_gpu();
        let Some(found) = tile.search(Passes { list: pass, ..of_method }, most)? else { return Ok(None) };
        self.for_each(&found, true, |head, tail, _, cells| {
            let inflation = self.inflation(&list.screen().rough, head, tail);
            let cells = std::array::from_fn(|cell| pass.amounts_of(cells[cell]).into());
            list.offer([head[0], tail], inflation, &cells);
        });
        list.evaluate_if_many();
        Ok(Some(found))
    }

    /// Gives `evaluate` the candidates of each head in turn, under the permutation by which the layout is permuted.
    pub fn by_permuted_table(
        &self,
        screen: &TableScreen,
        evaluator: &mut Evaluator,
        mut evaluate: impl FnMut(&[Slot], &[Slot], &mut Evaluator),
    ) -> Result<(), gpu::Error> {
        let mut chunks = Vec::new();
        for chunk in self.scan.chunks.0.values() {
            chunks.push(chunk.uploaded(self.layout.gpu())?.arranged(self.layout)?);
        }
        let mut tile = self.start(chunks.iter().collect(), Inflated::default())?;
        while let Some(mut found) = tile.search(screen.passes_on_gpu(evaluator.cutoffs()), FEW)? {
            found.candidates.sort_unstable();
            for of_head in found.candidates.chunk_by(|a, b| a.head == b.head) {
                let tails: Vec<Slot> = of_head.iter().map(|candidate| self.slot_of(candidate.tail)).collect();
                evaluate(self.head_of(&of_head[0]), &tails, evaluator);
            }
        }
        Ok(())
    }
}

impl Counter for GpuScan<'_> {
    fn by_table(
        &self,
        screen: &TableScreen,
        evaluator: &mut Evaluator,
        mut list: Option<&mut PairNominees>,
    ) -> Covered {
        let mut tile =
            self.start_on_cached(Inflated { method: None, list: list.as_ref().map(|list| &list.screen().rough) })?;
        loop {
            let cutoffs = evaluator.cutoffs();
            let has_cutoffs = self.scan.views.clone().all(|view| cutoffs.first_objective(view).is_some());
            // The top list has no cutoff until it is full.
            let most = if has_cutoffs { ANY } else { FEW.max(self.scan.job.options.top) };
            let Some(found) = self.search(&mut tile, screen.passes_on_gpu(cutoffs), most, list.as_deref_mut())? else {
                return Ok(self.models());
            };
            let mut candidates = found.candidates;
            candidates.retain(|candidate| candidate.view != LIST_VIEW);
            candidates.sort_unstable();
            for of_model in candidates.chunk_by(|a, b| a.head == b.head && a.tail == b.tail) {
                let model = self.scan.job.space.model(self.head_of(&of_model[0]), self.slot_of(of_model[0].tail));
                self.scan.evaluate(model, of_model.iter().map(|candidate| candidate.view as usize), evaluator);
            }
        }
    }

    fn nominate(
        &self,
        screen: &RoughScreen,
        nominees: &mut Nominees,
        evaluator: &mut Evaluator,
        mut list: Option<&mut PairNominees>,
    ) -> Covered {
        let screens = Inflated { method: Some(screen), list: list.as_ref().map(|list| &list.screen().rough) };
        let mut tile = self.start_on_cached(screens)?;
        let mut slots = Vec::new();
        let mut sums: Vec<Amounts> = Vec::new();
        loop {
            let passes = screen.passes_on_gpu(nominees.thresholds(self.scan.views.clone(), evaluator));
            let Some(found) = self.search(&mut tile, passes, ANY, list.as_deref_mut())? else {
                return Ok(self.models());
            };
            self.for_each(&found, false, |head, tail, view, cells| {
                slots.splice(.., head.iter().copied().chain([tail]));
                sums.splice(.., cells.iter().copied().map(Amounts::from));
                nominees.offer(&slots, view, self.inflation(screen, head, tail), &sums);
            });
            nominees.make_room(evaluator);
        }
    }

    fn for_list(&self, list: &mut PairNominees) -> Covered {
        let mut tile = self.start_on_cached(Inflated { method: None, list: Some(&list.screen().rough) })?;
        while self.search(&mut tile, Passes::default(), ANY, Some(list))?.is_some() {}
        Ok(self.models())
    }
}
