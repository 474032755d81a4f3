// How a kernel shares out the models among its blocks, warps and threads.

#pragma once

#include "task.cuh"

// The heads and the tails in one matrix instruction, and the models of those that each thread gets.
constexpr int TILE_HEADS = 16;
constexpr int TILE_TAILS = 8;
constexpr int TILE_MODELS = 4;

struct Position {
    uint32_t head;
    uint32_t tail;

    __device__ Position operator+(Position other) const { return {head + other.head, tail + other.tail}; }
};

// `GENOTYPES_` of each variant are counted: 3, or 2 where no call is missing, as genotype 0 then follows from the
// margins. A block has `WARP_ROWS_` by `WARP_COLUMNS_` warps, and each of those has `ROWS_` by `COLUMNS_` tiles.
template <class Sum_, int ORDER, int GENOTYPES_, int WARP_ROWS_, int WARP_COLUMNS_, int ROWS_ = 1, int COLUMNS_ = 1>
struct Shape {
    using Sum = Sum_;
    static constexpr int GENOTYPES = GENOTYPES_;
    static constexpr int ROWS = ROWS_;
    static constexpr int COLUMNS = COLUMNS_;
    static constexpr int TILES = ROWS * COLUMNS;
    static constexpr int WARPS = WARP_ROWS_ * WARP_COLUMNS_;
    static constexpr int HEADS = WARP_ROWS_ * ROWS * TILE_HEADS;
    static constexpr int TAILS = WARP_COLUMNS_ * COLUMNS * TILE_TAILS;
    static constexpr int PAIR_CELLS = GENOTYPES * GENOTYPES;
    // A triple is counted as three pairs, one for each genotype of its base.
    static constexpr int BASE_CELLS = ORDER == 3 ? 3 : 1;
    static constexpr int COUNTED_CELLS = BASE_CELLS * PAIR_CELLS;
    static constexpr int CELLS = BASE_CELLS * 9;

    using Counts = uint32_t[TILES][TILE_MODELS][PAIR_CELLS];

    // Those of a thread's models in one tile.
    struct alignas(16) Sums {
        Sum of[TILE_MODELS][COUNTED_CELLS];
    };

    // Where one of this warp's tiles starts, within its block.
    __device__ static Position of_tile(int tile) {
        const uint32_t warp = threadIdx.x / WARP;
        return {(warp % WARP_ROWS_ * ROWS + tile / COLUMNS) * TILE_HEADS,
                (warp / WARP_ROWS_ * COLUMNS + tile % COLUMNS) * TILE_TAILS};
    }

    // Where this block starts. Blocks go through the heads first, so that those that run together read the same tails.
    __device__ static Position of_block(const Task& task) {
        return {task.heads.start + blockIdx.x * HEADS, task.tails.start + blockIdx.y * TAILS};
    }
};

// Whether some heads and tails from `first` on have no model to search. No later head has more tails than the first.
// Once a launch has too many candidates, the host has no use for any of them.
__device__ inline bool is_spare(const Task& task, Position first, uint32_t tails) {
    return first.head >= task.heads.end || first.tail >= task.tails.end ||
           first.tail + tails <= task.all_heads[first.head].first_tail ||
           *static_cast<volatile unsigned long long*>(task.findings.count) > task.findings.capacity;
}

// This thread's variant in each group.
__device__ inline uint32_t in_group() { return threadIdx.x % WARP / QUARTERS; }

// The first step of this thread's quarter of a variant's calls.
__device__ inline const Quarter* calls_of(const Task& task, uint32_t variant) {
    return opaque(first_step(task.chunks[variant / CHUNK], task.layout, variant % CHUNK, threadIdx.x % QUARTERS));
}
