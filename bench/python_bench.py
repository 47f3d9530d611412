"""Times a whole call from Python, on one row of zeros. c_api_bench gives the time in C++.

    PYTHONPATH=build/python python3 bench/python_bench.py MODEL.tnb
"""

import statistics
import sys
import timeit

import numpy as np

import tenon

CALLS = 20_000


def main(path: str) -> None:
    model = tenon.load(path)
    inputs = {
        spec.name: np.zeros([1 if size is None else size for size in spec.shape or ()], spec.dtype)
        for spec in model.signature().inputs
    }
    names = {"model": model, "by_name": inputs, "x": next(iter(inputs.values())),
             "run": model.signature().run}
    lone = ["model(x)"] if len(inputs) == 1 else []
    for call in (*lone, "model(**by_name)", "run(by_name, timeout=1.0)"):
        seconds = statistics.median(timeit.repeat(call, globals=names, number=CALLS, repeat=9))
        print(f"{call:28}{seconds / CALLS * 1e9:6.0f} ns")


if __name__ == "__main__":
    main(sys.argv[1])
