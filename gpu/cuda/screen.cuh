// Takes a thread's models in one tile through the passes, and keeps the candidates.

#pragma once

#include "passes.cuh"
#include "shape.cuh"

template <class S>
class Screen {
   public:
    using Sum = typename S::Sum;
    using Sums = typename S::Sums;

    __device__ Screen(const Task& task, Position tile)
        : task(task), first(tile + Position{in_group(), 2 * (threadIdx.x % QUARTERS)}) {
        head_margins[0] = margins_of(head(0).variant);
        head_margins[1] = margins_of(head(2).variant);
        tail_margins = margins_of(first.tail);
    }

    __device__ void for_method(uint32_t view, const Sums& sums) const {
        if (task.passes.table.is_on) {
            search(view, view, sums, [&](int, const auto& table) { return passes(task.passes.table, view, table); });
        }
        if (task.passes.rough.is_on) {
            search(view, view, sums, [&](int model, const auto& table) {
                return passes(task.passes.rough, view, table, head(model).inflation + tail(model).inflation);
            });
        }
    }

    __device__ void for_list(const Sums& whole) const {
        if (S::CELLS == 9 && task.passes.list.is_on) {
            search(task.layout.folds, LIST_VIEW, whole, [&](int model, const auto& table) {
                return passes(task.passes.list, table, head(model).list_inflation + tail(model).list_inflation);
            });
        }
    }

   private:
    const Task& task;
    // That of the thread's first model. The matrix instruction decides how the others lie.
    const Position first;
    const Margin* head_margins[2];
    const Margin* tail_margins;

    __device__ Position position(int model) const { return first + Position{model / 2u * GROUP, model % 2u}; }
    __device__ const Head& head(int model) const { return head_or_last(task, position(model).head); }
    __device__ const Tail& tail(int model) const { return task.all_tails[position(model).tail]; }

    __device__ const Margin* margins_of(uint32_t variant) const {
        return opaque(task.chunks[variant / CHUNK].margins + variant % CHUNK);
    }

    __device__ Table<Sum, S::CELLS> table(int model, uint32_t view, const Sums& sums) const {
        const auto& counted = sums.of[model];
        Table<Sum, S::CELLS> table = {};
        if constexpr (S::GENOTYPES == 3) {
#pragma unroll
            for (int cell = 0; cell < S::CELLS; ++cell) {
                table.cells[cell] = counted[cell];
                table.called += counted[cell];
            }
        } else {
            const Margin of_head = load((model < 2 ? head_margins[0] : head_margins[1]) + size_t{view} * CHUNK);
            const Margin of_tail = load(tail_margins + size_t{view} * CHUNK + model % 2);
            auto& cells = table.cells;
            table.called = task.layout.totals[view];
            cells[4] = counted[0];
            cells[5] = counted[1];
            cells[7] = counted[2];
            cells[8] = counted[3];
            cells[1] = of_tail.one - cells[4] - cells[7];
            cells[2] = of_tail.two - cells[5] - cells[8];
            cells[3] = of_head.one - cells[4] - cells[5];
            cells[6] = of_head.two - cells[7] - cells[8];
            cells[0] = table.called - of_head.one - of_head.two - cells[1] - cells[2];
        }
        return table;
    }

    // Keeps the models that pass on a view, as candidates whose view is `mark`.
    template <class Passes>
    __device__ void search(uint32_t view, uint32_t mark, const Sums& sums, Passes passes) const {
        uint32_t passed = 0;
#pragma unroll
        for (int model = 0; model < TILE_MODELS; ++model) {
            passed |= passes(model, table(model, view, sums)) << model;
        }
        if (passed == 0) {
            return;
        }
        // An array that a loop indexes is put in memory. This copy lets the sums themselves stay in registers.
        const Sums indexed = sums;
#pragma unroll 1
        for (int model = 0; model < TILE_MODELS; ++model) {
            if (passed >> model & 1) {
                keep(model, mark, table(model, view, indexed));
            }
        }
    }

    // A block runs over the edges of its piece, and what lies beyond them is no model.
    __device__ void keep(int model, uint32_t view, const Table<Sum, S::CELLS>& table) const {
        const Candidate candidate = {position(model).head, position(model).tail, view};
        if (candidate.head >= task.heads.end || candidate.tail >= task.tails.end ||
            candidate.tail < head(model).first_tail) {
            return;
        }
        // The count goes on past the capacity, which tells the host that some candidates were not kept.
        const Findings& findings = task.findings;
        const uint64_t place = atomicAdd(findings.count, 1ull);
        if (place >= findings.capacity) {
            return;
        }
        findings.candidates[place] = candidate;
#pragma unroll
        for (int cell = 0; cell < S::CELLS; ++cell) {
            findings.cells[place * S::CELLS + cell] = {upper(table.cells[cell]), lower(table.cells[cell])};
        }
    }
};
