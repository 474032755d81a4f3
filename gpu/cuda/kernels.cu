// The kernels that `gpu/src` launches. `build.sh` compiles them into `kernels.ptx`.

#include "arrange.cuh"
#include "long.cuh"
#include "short.cuh"

// `BLOCKS` is the number that should fit a multiprocessor, which limits each thread's registers. The arguments after it
// are those of a `Shape`. The host reads the size of a block from the constant beside each kernel.
#define KERNEL(NAME, SCAN, BLOCKS, ...)                                                                            \
    using NAME##_shape = Shape<__VA_ARGS__>;                                                                       \
    extern "C" {                                                                                                   \
    __device__ Block NAME##_block = {NAME##_shape::WARPS * WARP, NAME##_shape::HEADS, NAME##_shape::TAILS};        \
    __global__ void __launch_bounds__(NAME##_shape::WARPS* WARP, BLOCKS) NAME(const __grid_constant__ Task task) { \
        SCAN<NAME##_shape>(task);                                                                                  \
    }                                                                                                              \
    }

KERNEL(complete_pairs_packed, scan_short, 2, uint32_t, 2, 2, 2, 4)
KERNEL(complete_pairs_wide, scan_short, 2, uint64_t, 2, 2, 2, 4)
KERNEL(complete_pairs_long, scan_long, 2, uint64_t, 2, 2, 2, 4, 2, 2)
KERNEL(pairs_packed, scan_short, 1, uint32_t, 2, 3, 3, 4)
KERNEL(pairs_wide, scan_short, 1, uint64_t, 2, 3, 2, 4)
KERNEL(pairs_long, scan_long, 1, uint64_t, 2, 3, 2, 4, 2, 2)
KERNEL(triples_packed, scan_short, 1, uint32_t, 3, 3, 2, 4)
KERNEL(triples_wide, scan_short, 1, uint64_t, 3, 3, 2, 4)
