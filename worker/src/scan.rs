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
    partial::Partial,
    regression::PerfectFit,
    shard::{Lease, Shard, Tile},
};

use crate::{
    judge::{Judge, SharedCutoff},
    kernel::{self, Counted, Head, Sums, Tails},
    null,
    screen::{Batch, Gap, Gaps, Screen, Search},
};

/// The lists of this many bytes of heads are used against one block before the next block is read, or more bytes
/// where a block is larger.
const BATCH_BYTES: usize = 2 << 20;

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
}

/// The scan of one tile.
struct Scan<'a> {
    job: &'a Job,
    analysis: &'a Analysis,
    tile: &'a Tile,
    chunks: &'a Chunks,
    judge: Judge<'a>,
}

impl Scanner {
    pub fn new(isa: Isa, job: Arc<Job>) -> Result<Self, PerfectFit> {
        let analysis = Analysis::new(isa, &job)?;
        let screen = job.screen.then(|| Screen::new(isa, &job, &analysis));
        Ok(Self { isa, job, analysis, screen, cutoff: SharedCutoff::default() })
    }

    pub fn job(&self) -> &Job {
        &self.job
    }

    pub fn work(&self, lease: Lease, chunks: &Chunks) -> Partial {
        let job = &self.job;
        match (&lease.shard, &self.analysis) {
            (Shard::Scan(tile), analysis) => {
                let judge = Judge::new(job, analysis, lease.cutoffs, &self.cutoff);
                let mut scan = Scan { job, analysis, tile, chunks, judge };
                let models = match &self.screen {
                    Some(screen) => scan.screened(self.isa, screen),
                    None => scan.exhaustive(),
                };
                Partial { scanned: models * tile.views.len() as u64, ..scan.judge.finish() }
            }
            (Shard::Null(permutations), Analysis::Unified(unified)) => {
                let panel = |slot| calls(chunks, job.panel_chunks().start * CHUNK as u32 + slot);
                Partial { null: null::sum(job, unified, permutations.clone(), panel), ..Partial::new(job) }
            }
            (Shard::Null(_), Analysis::Validated(_)) => Partial::new(job),
        }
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
        self.judge.score(model, &variants, view, cells, labels);
    }

    /// Evaluates every model, without the kernel. Returns their number.
    fn exhaustive(&mut self) -> u64 {
        let mut models = 0;
        for head in self.tile.heads.clone().map(|number| self.job.space.head(number)) {
            for tail in self.tails(&head, self.tile.tail_chunks.clone()) {
                let (model, cells) = (self.job.space.model(&head, tail), self.cells(&head, tail));
                for view in self.tile.views.clone() {
                    self.score(model, view, &cells, self.analysis.rule(view).label(&cells));
                }
                models += 1;
            }
        }
        models
    }

    /// `first` is the slot of the tail in lane 0.
    fn score_candidates(&mut self, screen: &Screen, search: &Search, head: &[u32], first: u32) {
        for candidates in search.found.chunk_by(|a, b| a.lane == b.lane) {
            let tail = first + candidates[0].lane as u32;
            let (model, cells) = (self.job.space.model(head, tail), self.cells(head, tail));
            for candidate in candidates {
                if let Some(labels) = screen.label(search, candidate, self.analysis.rule(candidate.view), &cells) {
                    self.score(model, candidate.view, &cells, labels);
                }
            }
        }
    }

    /// Evaluates the models that pass the screen. Returns the number of all models.
    fn screened(&mut self, isa: Isa, screen: &Screen) -> u64 {
        // With many samples a block outgrows the caches, and more heads must share each pass over it.
        let together = (self.job.samples() / 1024).clamp(8, 64);
        let (mut sums, mut search, mut models) = (vec![Sums::default(); together], Search::default(), 0);
        let batch_bytes = BATCH_BYTES.max(self.job.samples() * CHUNK / 4);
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
                            views: self.tile.views.clone(),
                        };
                        screen.search(&batch, self.judge.cutoffs(), &mut search);
                        self.score_candidates(screen, &search, slots, first);
                    }
                }
            }
        }
        models
    }
}
