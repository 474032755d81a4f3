// The scan for long segments, where counting is most of the work.
//
// A block's calls stream through its shared memory, and each is counted once. The counts fill the registers, so each
// fold's sums wait in local memory.

#pragma once

#include <cuda_pipeline_primitives.h>

#include "count.cuh"
#include "screen.cuh"

// A ring of steps in shared memory. Each holds the groups of a block's heads, and then those of its tails.
template <class S>
struct Stages {
    static constexpr int HEAD_GROUPS = S::HEADS / GROUP;
    static constexpr int GROUPS = HEAD_GROUPS + S::TAILS / GROUP;
    static constexpr int GROUPS_PER_WARP = GROUPS / S::WARPS;
    static_assert(GROUPS % S::WARPS == 0);
    using Stage = Quarter[GROUPS][WARP];
    // They take all of the 48 KiB that a block gets without asking for more.
    static constexpr int COUNT = 48 * 1024 / sizeof(Stage);

    Stage* const stages;
    const uint32_t last_step;
    // The calls that this thread copies.
    const Quarter* sources[GROUPS_PER_WARP];
    uint32_t step = 0;
    uint32_t stage = 0;

    __device__ static uint32_t group_of(int index) { return index * S::WARPS + threadIdx.x / WARP; }

    __device__ Stages(const Task& task, Stage* stages) : stages(stages), last_step(task.layout.steps - 1) {
        const Position first = S::of_block(task);
#pragma unroll
        for (int index = 0; index < GROUPS_PER_WARP; ++index) {
            const uint32_t row = group_of(index) * GROUP + in_group();
            const bool is_head = row < S::HEADS;
            sources[index] =
                calls_of(task, is_head ? head_or_last(task, first.head + row).variant : first.tail + row - S::HEADS);
        }
#pragma unroll
        for (int early = 0; early < COUNT - 1; ++early) {
            start_copy(early, stages[early]);
        }
    }

    __device__ void start_copy(uint32_t copied_step, Stage& target) const {
        // The copies that run past the last step repeat it.
        const size_t offset = size_t{min(copied_step, last_step)} * WARP;
#pragma unroll
        for (int index = 0; index < GROUPS_PER_WARP; ++index) {
            __pipeline_memcpy_async(&target[group_of(index)][threadIdx.x % WARP], sources[index] + offset,
                                    sizeof(Quarter));
        }
        __pipeline_commit();
    }

    // Every thread of the block must ask for each step.
    __device__ Operands<S, Quarter> next() {
        __pipeline_wait_prior(COUNT - 2);
        // After this, every thread's part of this step has come, and none is still reading the step before it.
        __syncthreads();
        start_copy(step + COUNT - 1, stages[(stage == 0 ? COUNT : stage) - 1]);
        const Position first = S::of_tile(0);
        Operands<S, Quarter> calls;
#pragma unroll
        for (int group = 0; group < 2 * S::ROWS; ++group) {
            calls.heads[group] = stages[stage][first.head / GROUP + group][threadIdx.x % WARP];
        }
#pragma unroll
        for (int group = 0; group < S::COLUMNS; ++group) {
            calls.tails[group] = stages[stage][HEAD_GROUPS + first.tail / GROUP + group][threadIdx.x % WARP];
        }
        ++step;
        stage = stage == COUNT - 1 ? 0 : stage + 1;
        return calls;
    }
};

// The counts of up to two segments, in the halves of one integer. That halves the trips to memory. No count
// reaches the other half, as `LONGEST_SEGMENT` in `gpu/src/layout.rs` sees to.
template <class S>
struct Halves {
    typename S::Counts counts = {};
    uint64_t upper_amounts = 0;
    uint64_t lower_amounts = 0;

    // `calls` are those of the segment's first step, and become those of the step after its last.
    __device__ void count(const Segment& segment, Stages<S>& stages, Operands<S, Quarter>& calls) {
        upper_amounts = lower_amounts;
        lower_amounts = segment.amounts;
#pragma unroll
        for (int tile = 0; tile < S::TILES; ++tile) {
            for_each_cell<S::PAIR_CELLS>([&](int model, int cell) { counts[tile][model][cell] <<= 16; });
        }
#pragma unroll 1
        for (uint32_t step = segment.steps.start; step < segment.steps.end; ++step) {
            const Fragments<S> fragments = fragments_of<S>(calls, 0);
            calls = stages.next();
            count_step<S>(fragments, counts);
        }
    }

    __device__ typename S::Sums added_to(typename S::Sums sums, int tile) const {
        for_each_cell<S::PAIR_CELLS>([&](int model, int cell) {
            const uint32_t both = counts[tile][model][cell];
            sums.of[model][cell] += (both >> 16) * upper_amounts + (both & 0xffff) * lower_amounts;
        });
        return sums;
    }
};

// A part is a fold, or the whole sample where there are no folds.
template <class S>
using Parts = typename S::Sums[MAX_FOLDS][S::TILES];

template <class S>
__device__ inline void count_parts(const Task& task, Parts<S>& parts) {
    __shared__ typename Stages<S>::Stage memory[Stages<S>::COUNT];
    Stages<S> stages(task, memory);
    const Layout& layout = task.layout;
    Operands<S, Quarter> calls = stages.next();
#pragma unroll 1
    for (uint32_t part = 0; part < max(layout.folds, 1u); ++part) {
        const Range segments = layout.segments_of[part];
#pragma unroll 1
        for (uint32_t first = segments.start; first < segments.end; first += 2) {
            Halves<S> halves;
#pragma unroll 1
            for (uint32_t index = first; index < min(first + 2, segments.end); ++index) {
                halves.count(load(layout.segments + index), stages, calls);
            }
#pragma unroll
            for (int tile = 0; tile < S::TILES; ++tile) {
                typename S::Sums earlier = {};
                if (first > segments.start) {
                    earlier = parts[part][tile];
                }
                parts[part][tile] = halves.added_to(earlier, tile);
            }
        }
    }
    // No copy may outlive the block's memory.
    __pipeline_wait_prior(0);
}

template <class S>
__device__ inline void scan_long(const Task& task) {
    static_assert(S::BASE_CELLS == 1);
    if (__syncthreads_or(is_spare(task, S::of_block(task), S::TAILS))) {
        return;
    }
    Parts<S> parts;
    count_parts<S>(task, parts);

    const uint32_t folds = task.layout.folds;
#pragma unroll 1
    for (int tile = 0; tile < S::TILES; ++tile) {
        const Position first = S::of_block(task) + S::of_tile(tile);
        if (is_spare(task, first, TILE_TAILS)) {
            continue;
        }
        const Screen<S> screen(task, first);
        typename S::Sums whole = parts[0][tile];
#pragma unroll 1
        for (uint32_t part = 1; part < folds; ++part) {
            for_each_cell<S::PAIR_CELLS>(
                [&](int model, int cell) { whole.of[model][cell] += parts[part][tile].of[model][cell]; });
        }
        screen.for_list(whole);
#pragma unroll 1
        for (uint32_t view = task.views.start; view < task.views.end; ++view) {
            typename S::Sums training = whole;
            if (view < folds) {
                for_each_cell<S::PAIR_CELLS>(
                    [&](int model, int cell) { training.of[model][cell] -= parts[view][tile].of[model][cell]; });
            }
            screen.for_method(view, training);
        }
    }
}
