// The scan for short segments. Each warp has one tile, whose sums for pairs fit its registers.
//
// It counts the whole sample, and then each fold again, whose calls are by then in the cache. That takes less time than
// keeping each fold's sums in memory would.

#pragma once

#include "count.cuh"
#include "screen.cuh"

template <class S>
__device__ inline Operands<S, Quarter> load_step(const Operands<S, const Quarter*>& rows, uint32_t step) {
    const size_t offset = size_t{step} * WARP;
    Operands<S, Quarter> calls;
#pragma unroll
    for (int group = 0; group < 2; ++group) {
        calls.heads[group] = load(rows.heads[group] + offset);
        if constexpr (S::BASE_CELLS > 1) {
            calls.bases[group] = load(rows.bases[group] + offset);
        }
    }
    calls.tails[0] = load(rows.tails[0] + offset);
    return calls;
}

// Adds some segments to the sums of one cell of the base, or with a `sign` of -1 takes them away.
template <class S>
__device__ inline void add(const Segment* segments, Range range, int sign, const Operands<S, const Quarter*>& rows,
                           int base_cell, typename S::Sums& sums) {
    uint32_t index = range.start;
    uint32_t step = load(segments + index).steps.start;
    Operands<S, Quarter> calls = load_step<S>(rows, step);
    // A step is fetched as soon as the one before it has been counted. A chunk has a spare step at its end for that.
    const auto count_next = [&](typename S::Counts& counts) {
        count_step<S>(fragments_of<S>(calls, base_cell), counts);
        calls = load_step<S>(rows, ++step);
    };
#pragma unroll 1
    do {
        const Segment segment = load(segments + index);
        // The first step stands outside the loop, where it needs no registers to be cleared.
        typename S::Counts counts = {};
        count_next(counts);
#pragma unroll 1
        while (step < segment.steps.end) {
            count_next(counts);
        }
        const auto amounts = opaque<typename S::Sum>(sign * segment.amounts);
        for_each_cell<S::PAIR_CELLS>([&](int model, int cell) {
            sums.of[model][base_cell * S::PAIR_CELLS + cell] += counts[0][model][cell] * amounts;
        });
    } while (++index < range.end);
}

template <class S>
__device__ inline void scan_short(const Task& task) {
    static_assert(S::TILES == 1);
    const Position first = S::of_block(task) + S::of_tile(0);
    if (__any_sync(~0u, is_spare(task, first, TILE_TAILS))) {
        return;
    }
    Operands<S, const Quarter*> rows;
#pragma unroll
    for (int group = 0; group < 2; ++group) {
        const Head& head = head_or_last(task, first.head + group * GROUP + in_group());
        rows.bases[group] = calls_of(task, head.base);
        rows.heads[group] = calls_of(task, head.variant);
    }
    rows.tails[0] = calls_of(task, first.tail + in_group());

    const Layout& layout = task.layout;
    const auto add_to = [&](typename S::Sums& sums, Range segments, int sign) {
#pragma unroll
        for (int base_cell = 0; base_cell < S::BASE_CELLS; ++base_cell) {
            add<S>(layout.segments, segments, sign, rows, base_cell, sums);
        }
    };
    typename S::Sums whole = {};
    add_to(whole, layout.segments_of[layout.folds], 1);
    const Screen<S> screen(task, first);
    screen.for_list(whole);
#pragma unroll 1
    for (uint32_t view = task.views.start; view < task.views.end; ++view) {
        typename S::Sums training = whole;
        if (view < layout.folds) {
            add_to(training, layout.segments_of[view], -1);
        }
        screen.for_method(view, training);
    }
}
