#!/usr/bin/python3
"""Makes a folder of seeds for each fuzz target, from the tests and from fuzz/corpus/<target>."""

import argparse
import hashlib
import io
import os
import pathlib
import re
import shutil
import struct
import subprocess
from typing import Iterable, Iterator

import numpy as np

ROOT = pathlib.Path(__file__).resolve().parent.parent
MAX_SEED_BYTES = 16384


def mlir_seeds() -> Iterator[bytes]:
    """Each module of the lit tests, without its comments."""
    for test in sorted((ROOT / "tests").rglob("*")):
        if test.suffix not in (".mlir", ".test"):
            continue
        for part in re.split(rb"(?m)^//(?: -----|--- \S+)$", test.read_bytes()):
            if b"func.func" in part and b"\nRUN:" not in b"\n" + part:
                yield re.sub(rb"(?m)^\s*//.*\n", b"", part)


def compile_each(tenon: pathlib.Path, sources: pathlib.Path, *flags: str) -> Iterator[bytes]:
    """The results for those of `sources` that compile."""
    result = sources.parent / "compiled"
    for source in sorted(sources.iterdir()):
        command = [str(tenon), "compile", str(source), "-o", str(result), *flags]
        if subprocess.run(command, capture_output=True, check=False).returncode == 0:
            yield result.read_bytes()
    result.unlink()


def inputs_seeds() -> Iterator[bytes]:
    for dtype in "? i1 <i2 >i4 i8 u1 u8 f2 f4 >f8 c8 c16 S3 U2 V2".split():
        array = (np.arange(6) % 2).reshape(3, 2).astype("u2").view("V2" if dtype == "V2" else "u2")
        for layout in (np.ascontiguousarray, np.asfortranarray):
            file = io.BytesIO()
            np.save(file, layout(array.astype(dtype)))
            yield file.getvalue()
    for save in (np.savez, np.savez_compressed):
        file = io.BytesIO()
        save(file, x=np.ones((1, 2), "f4"), y=np.array(b"text"))
        yield file.getvalue()
    yield b'{"signature_name": "s", "instances": [{"x": [1, 2.5e-3], "y": {"b64": "AP8="}}]}'
    yield b'{"inputs": {"x": [[NaN, -Infinity]], "y": "\\u00e9\\n"}}'
    yield b'{"instances": [[true, false], [0, 18446744073709551615]]}'
    yield b'\xef\xbb\xbf{"x": ["a", "b"]}'
    yield "[[1], [2]]".encode("utf-16")


def example_seeds() -> Iterator[bytes]:
    def field(number: int, body: bytes) -> bytes:
        return bytes([number << 3 | 2, len(body)]) + body

    def entries(features: dict[bytes, bytes]) -> bytes:
        return b"".join(field(1, field(1, key) + field(2, body)) for key, body in features.items())

    word = field(1, field(1, b"word"))
    packed_floats = field(2, field(1, struct.pack("<2f", 1, 2)))
    plain_floats = field(2, b"\x0d" + struct.pack("<f", 3) + b"\x0d" + struct.pack("<f", 4))
    packed_ints = field(1, b"\x01\xff\x01")
    for floats, ints in ((packed_floats, packed_ints), (plain_floats, b"\x08\x05" * 2)):
        features = {b"b": word, b"f": floats, b"i": field(3, ints)}
        features |= {key + b"2": body for key, body in features.items()}
        example = field(1, entries(features))
        steps = {key: field(1, features[key]) * 2 for key in (b"b", b"f2", b"i")}
        yield example
        yield example + b"\n--\n" + field(1, entries({b"b": word})) + field(2, entries(steps))


def graph_seeds() -> Iterator[bytes]:
    for graph in sorted((ROOT / "tests").rglob("*.pb*")):
        text = graph.suffix == ".pbtxt"
        yield re.sub(rb"\s+", b" ", graph.read_bytes()) if text else graph.read_bytes()


def checkpoint_seeds() -> Iterator[bytes]:
    """Each index has one block. The footer starts with the offset of what follows that."""
    for path in sorted(ROOT.glob("tests/models/*/variables/variables.index")):
        index = path.read_bytes()
        low, high = index[-48:-46]
        block = index[:(low if low < 128 else low - 128 + 128 * high) - 4]
        for data in sorted(path.parent.glob("variables.data-*")):
            yield struct.pack("<H", len(block)) + block + data.read_bytes()


def save_op_calls(tests: Iterable[pathlib.Path], folder: pathlib.Path) -> None:
    """Has the tests of ops save the calls that they make."""
    folder.mkdir(exist_ok=True)
    environment = os.environ | {"TENON_SAVE_CALLS": str(folder)}
    for test in tests:
        subprocess.run([test], env=environment, capture_output=True, check=False)


def save(folder: pathlib.Path, seeds: Iterable[bytes], suffix: str = "",
         max_bytes: int = MAX_SEED_BYTES) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        if len(seed) <= max_bytes:
            (folder / (hashlib.sha1(seed).hexdigest() + suffix)).write_bytes(seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=pathlib.Path, help="the folder that holds tenon")
    parser.add_argument("seeds", type=pathlib.Path, help="the folder to make")
    parser.add_argument("--op-calls", action="store_true", help="also run bin/*_test, for seeds")
    arguments = parser.parse_args()
    seeds = arguments.seeds
    shutil.rmtree(seeds, ignore_errors=True)
    shutil.copytree(ROOT / "fuzz/corpus", seeds)
    save(seeds / "mlir", mlir_seeds(), ".mlir")
    tenon = arguments.bin / "tenon"
    save(seeds / "bytecode", (path.read_bytes() for path in (ROOT / "tests").rglob("*.tnb")))
    save(seeds / "bytecode", compile_each(tenon, seeds / "mlir"))
    save(seeds / "mlir", compile_each(tenon, seeds / "mlir", "--emit=tf_mlrt"), ".mlir")
    save(seeds / "artifact", (path.read_bytes() for path in (ROOT / "tests").rglob("*.mlirbc")))
    save(seeds / "inputs", inputs_seeds())
    save(seeds / "example", example_seeds())
    save(seeds / "graph", graph_seeds(), max_bytes=3 * MAX_SEED_BYTES)
    save(seeds / "checkpoint", checkpoint_seeds())
    if arguments.op_calls:
        save_op_calls(sorted(arguments.bin.glob("*_test")), seeds.resolve() / "op")


if __name__ == "__main__":
    main()
