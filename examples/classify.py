"""Compiles a model, loads it and runs it once.

    python3 examples/classify.py examples/classifier.mlir
"""

import sys

import numpy as np

import tenon


def main(source: str) -> None:
    model = tenon.load(tenon.compile(source))
    outputs = model(points=np.array([[2, 1], [-0.5, -3]], np.float32))
    for quadrant in outputs["quadrant"]:
        print(quadrant.decode())


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "classifier.mlir")
