//! Works through one shard, on one thread.

use std::{
    collections::BTreeMap,
    ops::{Add, Range},
    sync::{Arc, OnceLock},
};

use shared::{
    analysis::Analysis,
    cells::{Cells, Labels},
    chunk::{CHUNK, Calls, Chunk},
    isa::Isa,
    job::Job,
    model::Model,
    partial::{Cutoffs, Partial},
    random,
    regression::PerfectFit,
    shard::{Lease, Shard, Tile},
};

use crate::{
    judge::{Judge, SharedCutoff},
    kernel::{self, Counted, Head, Sums, Tails},
    null,
    screen::{Batch, Gap, Gaps, LazyCells, Screen, Search},
};

/// The lists of this many bytes of heads are used against one block before the next block is read, or more bytes
/// where a block is larger.
const BATCH_BYTES: usize = 2 << 20;

/// The heads that share each pass over a block. More must where it outgrows the second-level cache: with many samples,
/// or on a CPU without AVX-512, whose cache is smaller. A head of several variants has rows enough by itself.
pub(crate) fn heads_together(job: &Job, has_avx512: bool) -> usize {
    (job.samples() / 1024).clamp(if has_avx512 || job.space.order() > 2 { 4 } else { 16 }, 64)
}

/// A chunk, and its form for the kernel once some shard has needed that. It belongs to one job.
#[derive(Debug)]
pub struct Held {
    chunk: Arc<Chunk>,
    tails: OnceLock<Tails>,
    gaps: OnceLock<Gaps>,
}

impl Held {
    pub fn new(chunk: Arc<Chunk>) -> Self {
        Self { chunk, tails: OnceLock::new(), gaps: OnceLock::new() }
    }
}

/// At least the chunks that a shard reads, by number.
pub type Chunks = BTreeMap<u32, Arc<Held>>;

fn calls(chunks: &Chunks, slot: u32) -> Calls<'_> {
    chunks[&(slot / CHUNK as u32)].chunk.calls(slot as usize % CHUNK)
}

#[derive(Debug)]
pub struct Scanner {
    isa: Isa,
    job: Arc<Job>,
    analysis: Analysis,
    screen: Option<Screen>,
    cutoff: SharedCutoff,
    /// For the job's permutations, once a shard has needed it.
    permuted: OnceLock<Box<Self>>,
}

/// The scan of one tile.
struct Scan<'a> {
    isa: Isa,
    job: &'a Job,
    analysis: &'a Analysis,
    tile: &'a Tile,
    views: Range<usize>,
    chunks: &'a Chunks,
    judge: Judge<'a>,
}

impl Scanner {
    pub fn new(isa: Isa, job: Arc<Job>) -> Result<Self, PerfectFit> {
        let analysis = Analysis::new(isa, &job)?;
        let screen = job.screen.then(|| Screen::new(isa, &job, &analysis));
        Ok(Self { isa, job, analysis, screen, cutoff: SharedCutoff::default(), permuted: OnceLock::new() })
    }

    pub fn job(&self) -> &Job {
        &self.job
    }

    pub fn work(&self, Lease { shard, cutoffs, .. }: Lease, chunks: &Chunks) -> Partial {
        let job = &self.job;
        match (shard, &self.analysis) {
            (Shard::Scan(tile, views), _) => self.scan(&tile, views, cutoffs, &self.cutoff, chunks),
            (Shard::Permuted(tile, permutations), _) => {
                let best = |k| Some((k, self.best_permuted(&tile, k, cutoffs.maxima.get(&k).copied(), chunks)?));
                Partial { maxima: permutations.filter_map(best).collect(), ..Partial::new(job) }
            }
            (Shard::Null(permutations), Analysis::Unified(unified)) => {
                let panel = |slot| calls(chunks, job.panel_chunks().start * CHUNK as u32 + slot);
                Partial { null: null::sum(job, unified, permutations, panel), ..Partial::new(job) }
            }
            (Shard::Null(_), Analysis::Validated(_)) => Partial::new(job),
        }
    }

    fn scan(
        &self,
        tile: &Tile,
        views: Range<usize>,
        cutoffs: Cutoffs,
        shared: &SharedCutoff,
        chunks: &Chunks,
    ) -> Partial {
        let (isa, job, analysis) = (self.isa, &*self.job, &self.analysis);
        let mut scan =
            Scan { isa, job, analysis, tile, views, chunks, judge: Judge::new(job, analysis, cutoffs, shared) };
        let models = match &self.screen {
            Some(screen) => scan.screened(screen),
            None => scan.exhaustive(),
        };
        Partial { scanned: models * scan.views.len() as u64, ..scan.judge.finish() }
    }

    /// A tile's best score under one permutation, unless it is below `cutoff`. Moving the genotypes, and not the
    /// trait, leaves every fit on the covariates and every screen as it is.
    fn best_permuted(&self, tile: &Tile, permutation: u32, cutoff: Option<f64>, chunks: &Chunks) -> Option<f64> {
        let whole_sample =
            || Self::new(self.isa, Arc::new(self.job.for_permutations())).expect("the same fits succeeded before");
        let scanner = self.permuted.get_or_init(|| Box::new(whole_sample()));
        let sources = random::permutation(self.job.seed, permutation, self.job.samples(), &self.job.strata);
        let permuted = |held: &Held| {
            Arc::new(Held::new(Arc::new(Chunk::permuted(&held.chunk.variants().collect::<Vec<_>>(), &sources))))
        };
        let chunks = chunks.iter().map(|(&number, held)| (number, permuted(held))).collect();
        let found =
            scanner.scan(tile, 0..1, Cutoffs { top: cutoff, ..Cutoffs::default() }, &SharedCutoff::default(), &chunks);
        found.top.iter().next().map(|best| best.score)
    }
}

impl<'a> Scan<'a> {
    fn gaps(&self, screen: &Screen, chunk: u32) -> &'a Gaps {
        let held = &self.chunks[&chunk];
        held.gaps.get_or_init(|| screen.gaps(self.analysis, &held.chunk))
    }

    /// The tails that a head has in a range of chunks.
    fn tails(&self, head: &[u32], chunks: Range<u32>) -> Range<u32> {
        let slot = |chunk: u32| (chunk * CHUNK as u32).min(self.job.space.variants());
        self.job.space.tails_of(head, slot(chunks.start)..slot(chunks.end))
    }

    fn cells(&self, head: &[u32], tail: u32) -> Cells {
        Cells::new(
            self.job.samples(),
            &head.iter().chain([&tail]).map(|&slot| calls(self.chunks, slot)).collect::<Vec<_>>(),
        )
    }

    fn score(&mut self, model: Model, view: usize, cells: &Cells, labels: Labels) {
        let variants: Vec<_> =
            model.variants().iter().map(|&place| calls(self.chunks, self.job.space.slot_of(place))).collect();
        if self.job.separation.allows(self.isa, model, &variants) {
            self.judge.score(model, &variants, view, cells, labels);
        }
    }

    /// Evaluates every model, without the kernel. Returns their number.
    fn exhaustive(&mut self) -> u64 {
        let mut models = 0;
        for head in self.tile.heads.clone().map(|number| self.job.space.head(number)) {
            for tail in self.tails(&head, self.tile.tail_chunks.clone()) {
                let (model, cells) = (self.job.space.model(&head, tail), self.cells(&head, tail));
                for view in self.views.clone() {
                    self.score(model, view, &cells, self.analysis.rule(view).label(&cells));
                }
                models += 1;
            }
        }
        models
    }

    /// `first` is the slot of the tail in lane 0.
    fn score_candidates(
        &mut self,
        screen: &Screen,
        search: &Search,
        head: &[u32],
        first: u32,
        cells: &mut LazyCells<'a>,
    ) {
        for candidates in search.found.chunk_by(|a, b| a.lane == b.lane) {
            let tail = first + candidates[0].lane as u32;
            cells.set(head.iter().chain([&tail]).map(|&slot| calls(self.chunks, slot)));
            for candidate in candidates {
                if let Some(labels) = screen.label(search, candidate, self.analysis.rule(candidate.view), cells) {
                    self.score(self.job.space.model(head, tail), candidate.view, cells.all(), labels);
                }
            }
        }
    }

    /// Evaluates the models that pass the screen. Returns the number of all models.
    fn screened(&mut self, screen: &Screen) -> u64 {
        let isa = self.isa;
        let together = heads_together(self.job, isa.is_avx512());
        let (mut sums, mut search, mut models) = (vec![Sums::default(); together], Search::default(), 0);
        let batch_bytes = BATCH_BYTES.max(self.job.samples() * CHUNK / 4);
        let mut cells = LazyCells::new(self.job.samples());
        let mut numbers = self.tile.heads.clone();
        while !numbers.is_empty() {
            let (mut slots, mut heads, mut bytes) = (Vec::new(), Vec::new(), 0);
            while bytes < batch_bytes
                && let Some(number) = numbers.next()
            {
                let head = self.job.space.head(number);
                let variants: Vec<_> = head.iter().map(|&slot| calls(self.chunks, slot)).collect();
                let lists = Head::new(isa, screen.weights(), &variants);
                bytes += lists.bytes() + size_of::<Head>();
                heads.push(lists);
                slots.push(head);
            }
            for chunk in self.tile.tail_chunks.clone() {
                let held = &self.chunks[&chunk];
                let tails = held.tails.get_or_init(|| Tails::new(isa, screen.weights(), &held.chunk));
                let (first, tail_gaps) = (chunk * CHUNK as u32, self.gaps(screen, chunk));
                for (heads, slots) in heads.chunks(together).zip(slots.chunks(together)) {
                    // The first head has the most tails.
                    if self.tails(&slots[0], chunk..chunk + 1).is_empty() {
                        break;
                    }
                    kernel::count(isa, &tails.block, heads, &mut sums);
                    for ((head, slots), sums) in heads.iter().zip(slots).zip(&sums) {
                        let own = self.tails(slots, chunk..chunk + 1);
                        let lanes = (own.start - first) as usize..(own.end - first) as usize;
                        models += lanes.len() as u64;
                        let gap = |&slot: &u32| self.gaps(screen, slot / CHUNK as u32).of(slot as usize % CHUNK);
                        let head_gap = slots.iter().map(gap).fold(Gap::default(), Add::add);
                        let batch = Batch {
                            counted: Counted { head, sums, tails },
                            head_gap,
                            tail_gaps,
                            lanes,
                            views: self.views.clone(),
                        };
                        screen.search(&batch, self.judge.cutoffs(), &mut search);
                        self.score_candidates(screen, &search, slots, first, &mut cells);
                    }
                }
            }
        }
        models
    }
}
