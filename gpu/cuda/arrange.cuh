// Puts a chunk's samples in the order of a layout's segments, and sums each variant's margins.

#pragma once

#include "task.cuh"

// Each thread makes one quarter of one step of one variant. `planes` is a `shared::chunk::Chunk` in 32-bit words, and
// `sources` names the sample at each position. A position with no sample, or a lane with no variant, gets missing
// calls.
extern "C" __global__ void arrange(const __grid_constant__ Layout layout, const Chunk chunk, const uint32_t* planes,
                                   const uint32_t* sources, const uint32_t samples, const uint32_t variants) {
    const uint32_t step = blockIdx.x;
    const uint32_t lane = (blockIdx.y * blockDim.x + threadIdx.x) / QUARTERS;
    const uint32_t quarter = threadIdx.x % QUARTERS;
    const size_t words = (samples + 63) / 64 * 2;
    const uint32_t* low = planes + 2 * words * lane;
    const uint32_t* high = low + words;
    Quarter calls = {};
#pragma unroll
    for (int word = 0; word < 2; ++word) {
#pragma unroll 4
        for (int bit = 0; bit < 32; ++bit) {
            const uint32_t source = sources[step * STEP + quarter * 64 + word * 32 + bit];
            const bool is_called = source < samples && lane < variants;
            calls.words[word].low |= (is_called ? low[source / 32] >> source % 32 & 1 : 1) << bit;
            calls.words[word].high |= (is_called ? high[source / 32] >> source % 32 & 1 : 1) << bit;
        }
    }
    first_step(chunk, layout, lane, quarter)[size_t{step} * WARP] = calls;
}

// Each thread sums one variant on one view.
extern "C" __global__ void sum_margins(const __grid_constant__ Layout layout, const Chunk chunk) {
    const uint32_t view = blockIdx.x;
    const uint32_t lane = blockIdx.y * blockDim.x + threadIdx.x;
    const Quarter* step = first_step(chunk, layout, lane, 0);
    Margin margin = {};
#pragma unroll 1
    for (uint32_t index = 0; index < layout.segments_of[layout.folds].end; ++index) {
        const Segment segment = layout.segments[index];
        const Range own = layout.segments_of[view];
        const bool is_left_out = view < layout.folds && own.start <= index && index < own.end;
        const uint64_t amounts = is_left_out ? 0 : segment.amounts;
#pragma unroll 1
        for (uint32_t left = segment.steps.end - segment.steps.start; left > 0; --left, step += WARP) {
            for (int quarter = 0; quarter < QUARTERS; ++quarter) {
                for (const Word calls : step[quarter].words) {
                    margin.one += amounts * __popc(with_genotype(calls, 1));
                    margin.two += amounts * __popc(with_genotype(calls, 2));
                }
            }
        }
    }
    chunk.margins[view * CHUNK + lane] = margin;
}
