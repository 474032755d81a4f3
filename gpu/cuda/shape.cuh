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

// Where no call is missing, genotype 0 follows from the margins, and is not counted.
enum Models { COMPLETE_PAIRS, PAIRS, TRIPLES };

// Heads go down the rows, and tails along the columns.
template <int ROWS_, int COLUMNS_>
struct Grid {
    static constexpr int ROWS = ROWS_;
    static constexpr int COLUMNS = COLUMNS_;
};

// A block is a grid of `Warps`, and each of those has a grid of `Tiles`.
template <Models MODELS, class Sum_, class Warps, class Tiles>
struct Shape {
    using Sum = Sum_;
    static constexpr int GENOTYPES = MODELS == COMPLETE_PAIRS ? 2 : 3;
    static constexpr int ROWS = Tiles::ROWS;
    static constexpr int COLUMNS = Tiles::COLUMNS;
    static constexpr int TILES = ROWS * COLUMNS;
    static constexpr int WARPS = Warps::ROWS * Warps::COLUMNS;
    static constexpr int THREADS = WARPS * WARP;
    static constexpr int HEADS = Warps::ROWS * ROWS * TILE_HEADS;
    static constexpr int TAILS = Warps::COLUMNS * COLUMNS * TILE_TAILS;
    static constexpr int PAIR_CELLS = GENOTYPES * GENOTYPES;
    // A triple is counted as three pairs, one for each genotype of its base.
    static constexpr int BASE_CELLS = MODELS == TRIPLES ? 3 : 1;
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
        return {(warp % Warps::ROWS * ROWS + tile / COLUMNS) * TILE_HEADS,
                (warp / Warps::ROWS * COLUMNS + tile % COLUMNS) * TILE_TAILS};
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
