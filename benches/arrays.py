"""Times the Python module on arrays and frames, beside the same cohort's .bed. It needs a release wheel."""

import statistics
import time
from typing import Any

import numpy
import pandas

import mdrscan

ROUNDS = 3


def seconds_of(**options: Any) -> float:
    started = time.perf_counter()
    mdrscan.scan(progress=False, **options)
    return time.perf_counter() - started


def main() -> None:
    cohort = mdrscan.simulate(model="null", variants=20_000, samples=3488, missing=0.01, seed=int(time.time()))
    counts = cohort.genotypes()
    floats = numpy.ascontiguousarray(numpy.where(counts < 0, numpy.nan, counts))
    status = pandas.read_csv(cohort.pheno, sep="\t")["disease"].to_numpy()
    inputs: dict[str, dict[str, Any]] = {
        ".bed": {"bfile": cohort.bfile},
        "int8, by variant": {"genotypes": counts, "trait": status},
        "int8, by sample": {"genotypes": numpy.ascontiguousarray(counts), "trait": status},
        "float64, by sample": {"genotypes": floats, "trait": status},
        "pandas, int8": {"genotypes": pandas.DataFrame(counts), "trait": status},
    }
    print("| Genotypes | Single variants: seconds | All pairs: seconds |\n|---|--:|--:|")
    times: dict[tuple[str, int], list[float]] = {(name, order): [] for name in inputs for order in (1, 2)}
    for _ in range(ROUNDS):
        for (name, order), seconds in times.items():
            seconds.append(seconds_of(order=order, top=1 if order == 1 else 1000, **inputs[name]))
    for name in inputs:
        print(f"| {name} | {statistics.median(times[name, 1]):.3f} | {statistics.median(times[name, 2]):.2f} |")


if __name__ == "__main__":
    main()
