// Counts the samples in the cells of a warp's models, on tensor cores.
//
// With a genotype of each variant as a row of bits, the counts of one cell in many models are a matrix product, in
// which AND multiplies and a count of bits adds. All the samples of a segment have the same amounts, so a cell's sum is
// that of each segment's count times its amounts.

#pragma once

#include "shape.cuh"

// The quarters that a thread feeds to the tensor cores in one step, or pointers to them.
template <class S, class T>
struct Operands {
    T bases[2 * S::ROWS];
    T heads[2 * S::ROWS];
    T tails[S::COLUMNS];
};

// The same as rows of bits, one for each counted genotype of each variant. They are the fragments of "Matrix Fragments
// for mma.m16n8k256" in the PTX manual, where a thread holds two rows of heads and one of tails, each of two words.
template <class S>
struct Fragments {
    uint32_t heads[S::ROWS][2 * S::GENOTYPES][2];
    uint32_t tails[S::COLUMNS][S::GENOTYPES][2];
};

template <class S>
__device__ inline uint32_t head_bits(const Operands<S, Quarter>& calls, int group, int word, int base_cell,
                                     int genotype) {
    const Word own = calls.heads[group].words[word];
    if constexpr (S::GENOTYPES == 2) {
        // Only padding is missing, and the tails' rows leave that out. The heads then go in as they were loaded.
        return genotype == 1 ? own.low : own.high;
    } else if constexpr (S::BASE_CELLS == 1) {
        return with_genotype(own, genotype);
    } else {
        return with_genotype(own, genotype) & with_genotype(calls.bases[group].words[word], base_cell);
    }
}

template <class S>
__device__ inline Fragments<S> fragments_of(const Operands<S, Quarter>& calls, int base_cell) {
    Fragments<S> fragments;
#pragma unroll
    for (int counted = 0; counted < S::GENOTYPES; ++counted) {
        const int genotype = 3 - S::GENOTYPES + counted;
#pragma unroll
        for (int word = 0; word < 2; ++word) {
#pragma unroll
            for (int group = 0; group < 2 * S::ROWS; ++group) {
                fragments.heads[group / 2][group % 2 * S::GENOTYPES + counted][word] =
                    head_bits<S>(calls, group, word, base_cell, genotype);
            }
#pragma unroll
            for (int group = 0; group < S::COLUMNS; ++group) {
                fragments.tails[group][counted][word] = with_genotype(calls.tails[group].words[word], genotype);
            }
        }
    }
    return fragments;
}

// Adds one step to the counts. Each instruction takes two rows of heads, and adds to one cell of two models for each.
template <class S>
__device__ inline void count_step(const Fragments<S>& fragments, typename S::Counts& counts) {
    constexpr int GENOTYPES = S::GENOTYPES;
#pragma unroll
    for (int tile = 0; tile < S::TILES; ++tile) {
#pragma unroll
        for (int index = 0; index < S::PAIR_CELLS; ++index) {
            const int row = index / GENOTYPES * 2;
            const int column = index % GENOTYPES;
            const auto count = [&](int of_row, int tail) -> uint32_t& {
                return counts[tile][of_row / GENOTYPES * 2 + tail][of_row % GENOTYPES * GENOTYPES + column];
            };
            const auto& heads = fragments.heads[tile / S::COLUMNS];
            const auto& tails = fragments.tails[tile % S::COLUMNS][column];
            asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc"
                " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                : "+r"(count(row, 0)), "+r"(count(row, 1)), "+r"(count(row + 1, 0)), "+r"(count(row + 1, 1))
                : "r"(heads[row][0]), "r"(heads[row + 1][0]), "r"(heads[row][1]), "r"(heads[row + 1][1]), "r"(tails[0]),
                  "r"(tails[1]));
        }
    }
}

// Calls `visit(model, cell)` for each of some cells of each of a thread's models in one tile.
template <int CELLS, class Visit>
__device__ inline void for_each_cell(Visit visit) {
#pragma unroll
    for (int index = 0; index < TILE_MODELS * CELLS; ++index) {
        visit(index / CELLS, index % CELLS);
    }
}
