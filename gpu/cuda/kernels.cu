// The kernels that `gpu/src` launches. `build.sh` compiles them into `kernels.ptx`.

#include "arrange.cuh"
#include "long.cuh"
#include "short.cuh"

// `BLOCKS` is the number that should fit a multiprocessor, which limits each thread's registers. The host reads the
// size of a block from the variable beside each kernel.
#define KERNEL(NAME, SCAN, SHAPE, BLOCKS)                                                               \
    extern "C" {                                                                                        \
    __device__ Block NAME##_block = {SHAPE::THREADS, SHAPE::HEADS, SHAPE::TAILS};                       \
    __global__ void __launch_bounds__(SHAPE::THREADS, BLOCKS) NAME(const __grid_constant__ Task task) { \
        SCAN<SHAPE>(task);                                                                              \
    }                                                                                                   \
    }

// These shapes, with those numbers of blocks, suit an H100.
using CompletePairsPacked = Shape<COMPLETE_PAIRS, uint32_t, Grid<2, 4>, Grid<1, 1>>;
using CompletePairsWide = Shape<COMPLETE_PAIRS, uint64_t, Grid<2, 4>, Grid<1, 1>>;
using CompletePairsLong = Shape<COMPLETE_PAIRS, uint64_t, Grid<2, 2>, Grid<2, 4>>;
using PairsPacked = Shape<PAIRS, uint32_t, Grid<2, 2>, Grid<1, 1>>;
using PairsWide = Shape<PAIRS, uint64_t, Grid<2, 2>, Grid<1, 1>>;
using PairsLong = Shape<PAIRS, uint64_t, Grid<2, 2>, Grid<2, 2>>;
using TriplesPacked = Shape<TRIPLES, uint32_t, Grid<2, 2>, Grid<1, 1>>;
using TriplesWide = Shape<TRIPLES, uint64_t, Grid<2, 2>, Grid<1, 1>>;

KERNEL(complete_pairs_packed, scan_short, CompletePairsPacked, 3)
KERNEL(complete_pairs_wide, scan_short, CompletePairsWide, 2)
KERNEL(complete_pairs_long, scan_long, CompletePairsLong, 2)
KERNEL(pairs_packed, scan_short, PairsPacked, 3)
KERNEL(pairs_wide, scan_short, PairsWide, 2)
KERNEL(pairs_long, scan_long, PairsLong, 2)
KERNEL(triples_packed, scan_short, TriplesPacked, 2)
KERNEL(triples_wide, scan_short, TriplesWide, 2)
