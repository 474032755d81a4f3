// What the host hands to the kernels, and what it gets back. `gpu/src/task.rs` has the same structs, and says
// what each field means.

#pragma once

#include <stdint.h>

constexpr int CHUNK = 512;
constexpr int MAX_FOLDS = 20;
constexpr int MAX_VIEWS = MAX_FOLDS + 1;
// The view that marks a candidate for the interaction list.
constexpr uint32_t LIST_VIEW = MAX_VIEWS;

constexpr int WARP = 32;
// One matrix instruction takes a step of 256 samples at a group of variants. Each of a variant's threads holds a
// quarter of the step.
constexpr int STEP = 256;
constexpr int GROUP = 8;
constexpr int QUARTERS = WARP / GROUP;

// The calls of 32 samples, as the low and the high bits of their codes. Code 3 is a missing call.
struct Word {
    uint32_t low;
    uint32_t high;
};

struct alignas(16) Quarter {
    Word words[2];
};

struct Range {
    uint32_t start;
    uint32_t end;
};

struct alignas(16) Segment {
    uint64_t amounts;
    Range steps;
};

struct Layout {
    const Segment* segments;
    uint32_t steps;
    uint32_t folds;
    Range segments_of[MAX_VIEWS];
    uint64_t totals[MAX_VIEWS];
};

struct alignas(16) Margin {
    uint64_t one;
    uint64_t two;
};

// Its calls go by group, then by step, then by variant. Its margins go by view, then by variant.
struct Chunk {
    Quarter* calls;
    Margin* margins;
};

struct Head {
    uint32_t base;
    uint32_t variant;
    uint32_t first_tail;
    float inflation;
    float list_inflation;
};

struct Tail {
    float inflation;
    float list_inflation;
};

struct TableBar {
    float youden;
    float lr;
};

struct TablePass {
    uint32_t is_on;
    float case_error;
    float control_error;
    TableBar bars[MAX_VIEWS];
};

struct RoughBar {
    float chi_square;
    float per_unit;
};

struct RoughPass {
    uint32_t is_on;
    float upward;
    float downward;
    RoughBar bars[MAX_VIEWS];
};

struct Amounts {
    int32_t upper;
    int32_t lower;
};

struct ListPass {
    uint32_t is_on;
    Amounts of_upper;
    Amounts of_lower;
    float upward;
    float downward;
    float factor;
    float variance_per_unit;
    float highest;
    float step;
    float lowest;
};

struct Passes {
    TablePass table;
    RoughPass rough;
    ListPass list;
};

struct Candidate {
    uint32_t head;
    uint32_t tail;
    uint32_t view;
};

struct Findings {
    unsigned long long* count;
    Candidate* candidates;
    Amounts* cells;
    uint64_t capacity;
};

struct Block {
    uint32_t threads;
    uint32_t heads;
    uint32_t tails;
};

struct Task {
    Layout layout;
    const Chunk* chunks;
    const Head* all_heads;
    const Tail* all_tails;
    Findings findings;
    Range heads;
    Range tails;
    Range views;
    Passes passes;
};

// Hides how a value was made, so that the compiler cannot merge that into its uses. Each call saves instructions in a
// hot loop.
template <class T>
__device__ inline T opaque(T value) {
    if constexpr (sizeof(T) == 8) {
        asm("" : "+l"(value));
    } else {
        asm("" : "+r"(value));
    }
    return value;
}

// Reads what no kernel is writing, in one instruction.
template <class T>
__device__ inline T load(const T* address) {
    static_assert(sizeof(T) == sizeof(uint4) && alignof(T) == alignof(uint4));
    const uint4 words = __ldg(reinterpret_cast<const uint4*>(address));
    T value;
    memcpy(&value, &words, sizeof(T));
    return value;
}

// The first step of one quarter of a variant's calls. Each later step lies a warp's worth of quarters further on.
__device__ inline Quarter* first_step(const Chunk& chunk, const Layout& layout, uint32_t lane, uint32_t quarter) {
    return chunk.calls + size_t{lane / GROUP} * layout.steps * WARP + lane % GROUP * QUARTERS + quarter;
}

// The samples of a word that have a genotype.
__device__ inline uint32_t with_genotype(Word calls, int genotype) {
    return opaque(genotype == 1 ? calls.low : ~calls.low) & (genotype == 2 ? calls.high : ~calls.high);
}

// A block may run past the last head of its piece. That head then stands in for those beyond it.
__device__ inline const Head& head_or_last(const Task& task, uint32_t number) {
    return task.all_heads[min(number, task.heads.end - 1)];
}
