//! The search of one tile.
//!
//! A launch has room for only so many candidates. A piece of the tile that has more is halved, and its halves are
//! searched in turn, each against the bars that the candidates before it have raised.

use std::{marker::PhantomData, ops::Range, sync::Arc};

use cudarc::driver::{CudaStream, LaunchConfig, PushKernelArg};
use shared::chunk::CHUNK;

use crate::{
    chunk::Arranged,
    device::{Buffer, ByValue, ScanKernel},
    error::Error,
    layout::{Layout, Sums},
    task::{Amounts, Candidate, Findings, Head, MAX_VIEWS, Passes, Tail, Task},
};

/// Tails are split at multiples of this, which no block's tails straddle.
const FEWEST_TAILS: u32 = 64;
/// The smallest piece is one head and those tails. This is room for all its models, on every view and in the list.
const LEAST_ROOM: usize = FEWEST_TAILS as usize * (MAX_VIEWS + 1);

/// A launch's candidates have no more cells than this, which take 2 MiB. `--memory` allows a scanning thread more
/// than that for the lists of the CPU's kernel, which it then does not make.
const MOST_CELLS: usize = 1 << 18;
const _: () = assert!(LEAST_ROOM * 27 <= MOST_CELLS);

/// The models of a tile.
pub struct Models<'a> {
    pub chunks: Vec<&'a Arranged>,
    /// No head has an earlier first tail than the one before it.
    pub heads: Vec<Head>,
    /// There is one for each variant of the chunks, but only those of `tail_range` are tails. That starts at a chunk.
    pub tails: Vec<Tail>,
    pub tail_range: Range<u32>,
    pub views: Range<u32>,
}

/// A piece's candidates, in no order.
#[derive(Debug)]
pub struct Found {
    pub candidates: Vec<Candidate>,
    /// The counted sums of each cell of each candidate, numbered with the head's variants first.
    pub cells: Vec<Amounts>,
}

#[derive(Clone, Debug, PartialEq)]
struct Piece {
    heads: Range<u32>,
    tails: Range<u32>,
}

impl Piece {
    /// Halves its longer side, unless it is the smallest piece.
    fn halves(&self) -> Option<[Self; 2]> {
        let Self { heads, tails } = self;
        if tails.len() > heads.len().max(FEWEST_TAILS as usize) {
            let middle = tails.start.midpoint(tails.end).next_multiple_of(FEWEST_TAILS);
            return Some([tails.start..middle, middle..tails.end].map(|tails| Self { tails, ..self.clone() }));
        }
        let middle = heads.start.midpoint(heads.end);
        let halves = [heads.start..middle, middle..heads.end].map(|heads| Self { heads, ..self.clone() });
        (heads.len() > 1).then_some(halves)
    }
}

/// The name of a kernel in `cuda/kernels.cu`.
fn kernel_name(order: usize, is_complete: bool, sums: Sums) -> &'static str {
    match (order, is_complete, sums) {
        (2, true, Sums::Packed) => "complete_pairs_packed",
        (2, true, Sums::Wide) => "complete_pairs_wide",
        (2, true, Sums::Long) => "complete_pairs_long",
        (2, false, Sums::Packed) => "pairs_packed",
        (2, false, Sums::Wide) => "pairs_wide",
        (2, false, Sums::Long) => "pairs_long",
        (3, _, Sums::Packed) => "triples_packed",
        (3, _, Sums::Wide) => "triples_wide",
        _ => unreachable!("other orders are refused"),
    }
}

pub struct Tile<'a> {
    stream: Arc<CudaStream>,
    kernel: ScanKernel,
    task: Task,
    /// The pieces that are left. The last is next.
    pieces: Vec<Piece>,
    cells_per_model: usize,
    count: Buffer,
    candidates: Buffer,
    cells: Buffer,
    /// `task` has the addresses of these, and of the layout and the chunks.
    _inputs: [Buffer; 3],
    _borrowed: PhantomData<&'a Arranged>,
}

impl<'a> Tile<'a> {
    /// The chunks must have been arranged by this layout.
    pub fn new(layout: &'a Layout, models: &Models<'a>) -> Result<Self, Error> {
        let Models { chunks, heads, tails, tail_range, views } = models;
        let for_kernels = layout.for_kernels;
        let variants = (chunks.len() * CHUNK) as u32;
        assert!(chunks.iter().all(|chunk| chunk.steps == for_kernels.steps && chunk.folds == for_kernels.folds));
        assert!(heads.iter().all(|head| head.base.max(head.variant) < variants));
        assert!(tails.len() as u32 == variants && tail_range.end <= variants);
        assert!(tail_range.start.is_multiple_of(FEWEST_TAILS) && views.end <= for_kernels.folds + 1);

        let stream = layout.gpu.stream();
        let addresses: Vec<_> = chunks.iter().map(|chunk| chunk.addresses()).collect();
        let inputs = [Buffer::of(stream, &addresses)?, Buffer::of(stream, heads)?, Buffer::of(stream, tails)?];
        stream.synchronize()?;
        let cells_per_model = 3usize.pow(layout.order as u32);
        let capacity = MOST_CELLS / cells_per_model;
        let count = Buffer::empty::<u64>(stream, 1)?;
        let candidates = Buffer::empty::<Candidate>(stream, capacity)?;
        let cells = Buffer::empty::<Amounts>(stream, capacity * cells_per_model)?;
        let whole = Piece { heads: 0..heads.len() as u32, tails: tail_range.clone() };
        let [chunks_address, all_heads, all_tails] = inputs.each_ref().map(Buffer::address);
        let task = Task {
            layout: for_kernels,
            chunks: chunks_address,
            all_heads,
            all_tails,
            findings: Findings {
                count: count.address(),
                candidates: candidates.address(),
                cells: cells.address(),
                capacity: capacity as u64,
            },
            heads: whole.heads.clone().into(),
            tails: whole.tails.clone().into(),
            views: views.clone().into(),
            passes: Passes::default(),
        };
        let is_complete = chunks.iter().all(|chunk| chunk.is_complete);
        let kernel = layout.gpu.scan_kernel(kernel_name(layout.order, is_complete, layout.sums))?;
        assert!(FEWEST_TAILS.is_multiple_of(kernel.block.tails));
        Ok(Self {
            stream: stream.clone(),
            kernel,
            task,
            pieces: vec![whole],
            cells_per_model,
            count,
            candidates,
            cells,
            _inputs: inputs,
            _borrowed: PhantomData,
        })
    }

    /// The candidates of the next piece, or `None` once the whole tile has been searched. No piece but the smallest
    /// gives over `most` of them.
    pub fn search(&mut self, passes: Passes, most: usize) -> Result<Option<Found>, Error> {
        let most = most.min(self.task.findings.capacity as usize);
        let room = most.max(LEAST_ROOM);
        while let Some(piece) = self.pieces.pop() {
            let count = self.launch(&piece, passes, room)?;
            match piece.halves().filter(|_| count > most) {
                Some([first, second]) => self.pieces.extend([second, first]),
                None => {
                    assert!(count <= room, "a method has one pass, and its list another");
                    let candidates = self.candidates.read(count)?;
                    return Ok(Some(Found { candidates, cells: self.cells.read(count * self.cells_per_model)? }));
                }
            }
        }
        Ok(None)
    }

    /// Returns the number of the piece's candidates. If they are more than `room`, it stops early, and returns some
    /// number above that.
    #[allow(unsafe_code)]
    fn launch(&mut self, piece: &Piece, passes: Passes, room: usize) -> Result<usize, Error> {
        let Piece { heads, tails } = piece.clone();
        let ScanKernel { function, block } = &self.kernel;
        let blocks = |range: &Range<u32>, per_block: u32| (range.len() as u32).div_ceil(per_block);
        let grid = LaunchConfig {
            grid_dim: (blocks(&heads, block.heads), blocks(&tails, block.tails), 1),
            block_dim: (block.threads, 1, 1),
            shared_mem_bytes: 0,
        };
        let findings = Findings { capacity: room as u64, ..self.task.findings };
        let task = ByValue(Task { heads: heads.into(), tails: tails.into(), findings, passes, ..self.task });
        self.count.clear_from(0)?;
        // SAFETY: the task is the kernel's one parameter. `new` has checked the variants and the views that it reads
        // against the buffers, and those outlive the wait below.
        unsafe { self.stream.launch_builder(function).arg(&task).launch(grid) }?;
        self.stream.synchronize()?;
        Ok(self.count.read::<u64>(1)?[0] as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halving_ends_in_pieces_that_have_room_and_cover_each_model_once() {
        for (heads, tails) in [(0..1, 0..1), (0..7, 512..577), (0..130, 1024..1224), (0..3, 0..1025)] {
            let mut expected: Vec<_> =
                heads.clone().flat_map(|head| tails.clone().map(move |tail| (head, tail))).collect();
            let mut pieces = vec![Piece { heads, tails }];
            let mut covered = Vec::new();
            while let Some(piece) = pieces.pop() {
                assert!(!piece.heads.is_empty() && !piece.tails.is_empty(), "{piece:?}");
                assert!(piece.tails.start.is_multiple_of(FEWEST_TAILS), "{piece:?}");
                if let Some(halves) = piece.halves() {
                    pieces.extend(halves);
                    continue;
                }
                assert!(piece.heads.len() == 1 && piece.tails.len() <= FEWEST_TAILS as usize, "{piece:?}");
                covered.extend(piece.tails.map(|tail| (piece.heads.start, tail)));
            }
            covered.sort_unstable();
            expected.sort_unstable();
            assert_eq!(covered, expected);
        }
    }
}
