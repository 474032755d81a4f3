// The screens' passes, for one model on one view. They are those of `table.rs`, `pass.rs` and `pair_pass.rs` in
// `worker/src/screen`, which derive the bounds. The host lowers the bars by more than single precision can be out by.

#pragma once

#include "task.cuh"

// Keeps a cell with no weight from dividing by zero.
constexpr float LEAST_WEIGHT = 1e-9f;

// The cases, or the residual.
__device__ inline int32_t upper(uint32_t sum) { return static_cast<int32_t>(sum) >> 16; }
__device__ inline int32_t upper(uint64_t sum) { return static_cast<int32_t>(sum >> 32); }

// The controls, or the weight.
__device__ inline int32_t lower(uint32_t sum) { return sum & 0xffff; }
__device__ inline int32_t lower(uint64_t sum) { return static_cast<int32_t>(sum); }

// Cases + controls.
__device__ inline uint32_t both_halves(uint32_t sum) { return __dp2a_lo(sum, 0x0101u, 0u); }
__device__ inline uint32_t both_halves(uint64_t sum) { return static_cast<uint32_t>(upper(sum)) + lower(sum); }

// Cases x all controls - controls x all cases, exactly. In a packed sum, the products of the two upper halves cancel.
__device__ inline int32_t excess(uint32_t group, uint32_t all) { return upper(group) * all - group * upper(all); }
__device__ inline int64_t excess(uint64_t group, uint64_t all) {
    return int64_t{upper(group)} * lower(all) - int64_t{lower(group)} * upper(all);
}

__device__ inline float per_weight(float weight) { return __fdividef(1.0f, fmaxf(weight, LEAST_WEIGHT)); }

// A model's cells, and their total.
template <class Sum, int CELLS>
struct Table {
    Sum cells[CELLS];
    Sum called;
};

template <class Sum, int CELLS>
__device__ inline bool passes(const TablePass& pass, uint32_t view, const Table<Sum, CELLS>& table) {
    Sum low = 0;
#pragma unroll
    for (const Sum cell : table.cells) {
        // As a product, this goes to the multipliers. The integer units, which would make a choice, are the busier.
        const uint32_t is_low = static_cast<Sum>(excess(cell, table.called)) >> (8 * sizeof(Sum) - 1);
        low += cell * opaque(is_low);
    }
    const TableBar bar = pass.bars[view];
    const float cases = upper(table.called);
    const float controls = lower(table.called);
    const float of_high = -excess(low, table.called);
    const float rounding = controls * pass.case_error + cases * pass.control_error;
    // Sizes are taken as shares of the samples, so that no product overflows.
    const float per_sample = per_weight(cases + controls);
    const float size = (both_halves(table.called) - both_halves(low)) * per_sample;
    const float rest = both_halves(low) * per_sample;
    const float surplus = of_high * per_sample;
    const float least = fminf(size * controls, rest * cases);
    const float needed = bar.lr * (cases * controls * per_sample) * size * rest * (least - 0.5f * surplus);
    return (of_high >= bar.youden * (cases * controls) - rounding) | (surplus * surplus * least > needed);
}

template <class Sum, int CELLS>
__device__ inline bool passes(const RoughPass& pass, uint32_t view, const Table<Sum, CELLS>& table, float inflation) {
    const float per_all_weights = per_weight(lower(table.called));
    const float overall_rate = upper(table.called) * per_all_weights;
    float statistic = 0.0f;
#pragma unroll
    for (const Sum cell : table.cells) {
        const float weight = lower(cell);
        const float residual = upper(cell) - weight * overall_rate;
        const float rate = residual * per_weight(weight);
        const float nearness = fminf(fmaxf(rate * pass.upward, rate * pass.downward), 1.0f);
        const float square = nearness * nearness;
        statistic += residual * rate * (square * square + 1.0f);
    }
    const RoughBar bar = pass.bars[view];
    const float by_variance = per_all_weights * bar.chi_square * bar.per_unit;
    // A statistic of 0 with an infinite inflation is not a number, and passes.
    return !(statistic * (1.0f + inflation) * (1.0f + by_variance) < bar.chi_square);
}

struct ListAmounts {
    float residual;
    float weight;
};

// The list's amounts, from the sums that were counted for its method or for itself.
template <class Sum>
__device__ inline ListAmounts amounts_in(const ListPass& pass, Sum sum) {
    return {static_cast<float>(upper(sum) * pass.of_upper.upper + lower(sum) * pass.of_lower.upper),
            static_cast<float>(upper(sum) * pass.of_upper.lower + lower(sum) * pass.of_lower.lower)};
}

template <class Sum, int CELLS>
__device__ inline bool passes(const ListPass& pass, const Table<Sum, CELLS>& table, float inflation) {
    float statistic = 0.0f;
    float occupied = 0.0f;
#pragma unroll
    for (const Sum cell : table.cells) {
        const auto [residual, weight] = amounts_in(pass, cell);
        const float lowered = fminf(weight - residual * pass.upward, weight - residual * pass.downward);
        statistic += __fdividef(residual * residual, fmaxf(lowered, 0.5f * weight + LEAST_WEIGHT));
        // A weight is a whole number, so this is 0 or 1.
        occupied += __saturatef(weight);
    }
    // Each empty cell takes at most one degree of freedom.
    const float least = fmaxf(pass.highest - (CELLS - occupied) * pass.step, pass.lowest);
    const float by_variance = per_weight(amounts_in(pass, table.called).weight) * least * pass.variance_per_unit;
    // A bound of 0 with an infinite inflation is not a number, and passes.
    return !(statistic * (1.0f + inflation) * (1.0f + by_variance) * pass.factor < least);
}
