"""Run by ctest, which says where the package and the plugins are."""

import gc
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
import unittest
from collections import UserDict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import tenon

HERE = Path(__file__).parent
PLUGINS = Path(os.environ["PLUGINS"])
COMPILED = tenon.compile(HERE / "signatures.mlir")


def identity(mlir_type):
    tensor = f"tensor<*x{mlir_type}>"
    text = f"func.func @main(%x: {tensor}) -> {tensor} {{ return %x : {tensor} }}"
    model = tenon.load(tenon.compile(text=text))
    return lambda value: model(value)["output_0"]


class Case(unittest.TestCase):
    def setUp(self):
        self.model = tenon.load(COMPILED)

    def refuses(self, pattern):
        return self.assertRaisesRegex(tenon.Error, pattern)


class Calls(Case):
    def test_lists_signatures(self):
        self.assertCountEqual(
            self.model.signatures, ["serving_default", "twice", "accumulate", "in_pairs"])
        self.assertEqual(self.model.signature().name, "serving_default")
        self.assertEqual(self.model.signature().outputs[1], ("ratio", "float32", (None,)))
        self.assertEqual(self.model.signatures["twice"].inputs, [("text", "string", None)])
        with self.refuses("NOT_FOUND.*accumulate"):
            self.model.signature("thrice")

    def test_takes_inputs_by_name(self):
        inputs = {"b": [2], "a": [6]}
        for outputs in (self.model(**inputs), self.model(inputs), self.model(UserDict(inputs)),
                        self.model.signature().run(inputs)):
            self.assertEqual({name: list(array) for name, array in outputs.items()},
                             {"sum": [8], "ratio": [3]})

    def test_names_the_inputs_that_it_wants(self):
        for in_order, by_name in (([], {}), ([[1]], {"b": [1]}), ([], {"a": [1], "c": [1]}),
                                  ([[1], [2]], {}), ([[[1], [2]]], {})):
            with self.refuses(r"INVALID_ARGUMENT: serving_default takes \['a', 'b'\] by name"):
                self.model(*in_order, **by_name)
        with self.refuses(r'"a" must be float32\[\?\], but is float32\[1,1\]'):
            self.model(a=[[1]], b=[1])

    def test_outputs_are_the_callers_own(self):
        ones = np.ones(1000, np.float32)
        first = self.model(a=ones, b=ones)["sum"]
        self.model(a=first, b=first)["sum"][:] = 0
        del self.model
        gc.collect()
        assert_array_equal(first, 2 * ones)

    def test_copies_neither_inputs_nor_outputs(self):
        ones = np.ones(1 << 20, np.float32)
        ones.flags.writeable = False
        tracemalloc.start()  # Numpy reports its allocations.
        self.addCleanup(tracemalloc.stop)
        self.model(a=ones, b=ones)
        self.assertLess(tracemalloc.get_traced_memory()[1], ones.nbytes / 10)
        self.model(a=ones[::-1], b=ones)
        self.assertGreater(tracemalloc.get_traced_memory()[1], ones.nbytes)

    def test_gives_back_what_outputs_held(self):
        ones = np.ones(1 << 20, np.float32)
        references = sys.getrefcount(ones)
        outputs = self.model(a=ones, b=ones)
        held = self.model.memory_in_use
        for _ in range(20):
            outputs = self.model(a=ones, b=ones)
        self.assertLess(self.model.memory_in_use, 3 * held)
        self.assertEqual(sys.getrefcount(ones), references)
        self.assertEqual(outputs["sum"][0], 2)

    def test_errors_can_be_pickled(self):
        error = pickle.loads(pickle.dumps(tenon.Error("NOT_FOUND", "gone")))
        self.assertEqual((error.code, str(error)), ("NOT_FOUND", "NOT_FOUND: gone"))


class Types(Case):
    def test_every_type_and_layout(self):
        types = {"i1": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "ui8": "u1",
                 "ui16": "u2", "ui32": "u4", "ui64": "u8", "f16": "f2", "f32": "f4", "f64": "f8",
                 "complex<f32>": "c8", "complex<f64>": "c16"}
        for mlir_type, code in types.items():
            run = identity(mlir_type)
            array = np.arange(24).reshape(2, 3, 4).astype(code)
            unaligned = np.frombuffer(b"\0" + array.tobytes(), code, offset=1)
            swapped = array.astype(array.dtype.newbyteorder())
            for given in (array, array.T, array[:, ::2], array[:0], array[1, 1, 1], unaligned,
                          swapped):
                with self.subTest(mlir_type, shape=given.shape):
                    got = run(given)
                    self.assertEqual((got.dtype, got.shape), (array.dtype, given.shape))
                    assert_array_equal(got, given)

    def test_never_changes_a_value_but_by_rounding(self):
        run = identity("i8")
        assert_array_equal(run([-128, 127]), [-128, 127])
        for value, fault in (([128], "holds 128"), ([1.5], "is float64"), (["1"], "is <U1"),
                             (None, "is object")):
            with self.refuses(f"input 'input_0' must be int8, but {fault}"):
                run(value)

    def test_never_rounds_to_infinity(self):
        for mlir_type, value in (("f32", 1e39), ("f16", 70000), ("bf16", 3.4e38)):
            with self.refuses("too large"):
                identity(mlir_type)(value)

    def test_bfloat16_rounds_to_nearest_even(self):
        run = identity("bf16")
        bits = run([1, 1 + 2**-8, 1 + 3 * 2**-8, -np.inf, np.nan])
        self.assertEqual(bits.view(np.uint16).tolist(), [0x3F80, 0x3F80, 0x3F82, 0xFF80, 0x7FC0])
        self.assertEqual(run(bits).tobytes(), bits.tobytes())
        self.assertEqual(run(1.0).view(np.uint16), 0x3F80)

    def test_strings(self):
        twice = self.model.signatures["twice"]
        for given, wanted in (("é", "éé".encode()), ([b"a\0", ""], [b"a\0a\0", b""]), ([], []),
                              (np.array([[b"a"], [b"bc"]]), [[b"aa"], [b"bcbc"]]),
                              (np.array([["a", "b"], ["c", "d"]]).T,
                               [[b"aa", b"cc"], [b"bb", b"dd"]])):
            self.assertEqual(twice(given)["twice"].tolist(), wanted)
        with self.refuses("'text' must hold bytes or valid str, but holds a value of type int"):
            twice(["a", 1])


class Serving(Case):
    def test_threads_meet_in_one_batch(self):
        """The first would wait for ever if it kept the GIL."""
        in_pairs = self.model.signatures["in_pairs"]
        with ThreadPoolExecutor(2) as pool:
            answers = pool.map(lambda x: in_pairs.run([x], timeout=30)["y"][0], [1, 2])
        self.assertEqual(list(answers), [-1, -2])
        self.assertIn('model="mine"', self.model.batch_stats("mine"))

    def test_stops_requests(self):
        in_pairs = self.model.signatures["in_pairs"]
        with self.refuses("DEADLINE_EXCEEDED"):
            in_pairs.run([1], timeout=0.001)
        canceller = tenon.Canceller()
        with ThreadPoolExecutor(1) as pool, self.refuses("CANCELLED"):
            answer = pool.submit(in_pairs.run, [1], canceller=canceller, timeout=30)
            canceller.cancel()
            answer.result()

    def test_batching_options(self):
        for batching in (False, {"batch_timeout_micros": 1, "allowed_batch_sizes": (1, 2)}):
            in_pairs = tenon.load(COMPILED, batching=batching).signatures["in_pairs"]
            self.assertEqual(in_pairs.run([1], timeout=30)["y"], -1)
        whole = tenon.load(COMPILED, batched_signatures="serving_default",
                           assume_independent_rows=True)
        self.assertIn("serving_default", whole.batch_stats())

    def test_instances_own_their_variables(self):
        model = tenon.load(COMPILED, warm_up=[tenon.WarmUp([np.int64(7)], "accumulate")])
        other = model.new_instance()
        self.assertEqual(model.signatures["accumulate"](1)["total"], 101)
        self.assertEqual(other.signatures["accumulate"](5)["total"], 105)
        other.reset()
        self.assertEqual(other.signatures["accumulate"](0)["total"], 100)
        self.assertEqual(other.signatures["accumulate"]()["total"], 103)

    def test_warms_up_with_defaults(self):
        text = """
            func.func @main(%n: tensor<i32> {tf._default_value = dense<2> : tensor<i32>})
                -> tensor<i32> {
              %one = "tf.FloorDiv"(%n, %n) : (tensor<i32>, tensor<i32>) -> tensor<i32>
              return %one : tensor<i32>
            }"""
        model = tenon.load(tenon.compile(text=text), warm_up=True)
        with self.refuses("zero"):
            model(0)

    def test_selects_outputs_and_checks_numerics(self):
        with self.refuses("(?i)inf"):
            self.model.signature().run({"a": [1], "b": [0]}, check_numerics=True)
        model = tenon.load(COMPILED, selections=[tenon.Selection(["sum"])], warm_up=True)
        self.assertEqual(list(model(a=[1], b=[0])), ["sum"])

    def test_swaps_and_shuts_down(self):
        slot = tenon.ModelSlot(self.model)
        with ThreadPoolExecutor(1) as pool:
            answer = pool.submit(slot.get().signatures["in_pairs"].run, [1], timeout=30)
            self.assertIs(slot.swap(tenon.load(COMPILED)), self.model)
            self.model.shutdown()
        self.assertEqual(answer.result()["y"], -1)
        self.assertIsNot(slot.get(), self.model)

    def test_exits_cleanly_while_daemon_threads_call(self):
        script = """if True:
            import sys, threading, time, tenon
            model = tenon.load(sys.stdin.buffer.read())
            def call():
                while True:
                    model(a=[1], b=[2])
                    model.signatures["twice"](["a"] * 1000)
            for _ in range(4):
                threading.Thread(target=call, daemon=True).start()
            time.sleep(0.05)"""
        done = subprocess.run([sys.executable, "-c", script], input=COMPILED, capture_output=True)
        self.assertEqual((done.returncode, done.stderr), (0, b""))


class Files(Case):
    def test_writes_and_maps_a_file(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "modèle.tnb")
            tenon.compile(HERE / "signatures.mlir", path)
            self.assertEqual(path.read_bytes(), COMPILED)
            self.assertEqual(tenon.load(path, map_file=True)(a=[1], b=[2])["sum"], 3)

    def test_never_overwrites_its_source(self):
        with tempfile.TemporaryDirectory() as folder:
            model = shutil.copytree(HERE / "../../examples/saved_model", Path(folder, "7"))
            for part in ("saved_model.pb", "variables/variables.index"):
                with self.refuses("would overwrite the model"):
                    tenon.compile(model, model / part)
            with self.assertLogs("tenon") as logs:
                tenon.compile(folder)
            self.assertIn("taking the highest version", logs.output[0])

    def test_refuses_options_of_another_type(self):
        for options in ({"batching": 0}, {"warm_up": [{"a": [1], "b": [1]}]}):
            with self.assertRaises(TypeError):
                tenon.load(COMPILED, **options)

    def test_says_why_it_cannot_load_or_compile(self):
        with self.refuses("NOT_FOUND.*absent.tnb"):
            tenon.load("absent.tnb")
        with self.refuses("DATA_LOSS"):
            tenon.load(bytearray(COMPILED[:-9]))
        with self.refuses("RESOURCE_EXHAUSTED"):
            tenon.load(COMPILED, memory_limit=8)
        with self.refuses("DEADLINE_EXCEEDED"):
            tenon.load(COMPILED, initializer_timeout=-1)
        with self.refuses("INVALID_ARGUMENT.*mine.mlir:1"):
            tenon.compile("mine.mlir", text="nonsense")

    def test_feeds_and_fetches_of_a_graph(self):
        typed = "attr { key: 'T' value { type: DT_FLOAT } }"
        graph = f"""
            node {{ name: 'x' op: 'Placeholder' {typed.replace("'T'", "'dtype'")} }}
            node {{ name: 'square' op: 'Square' input: 'x' {typed} }}
            node {{ name: 'minus' op: 'Neg' input: 'square' {typed} }}"""
        compiled = tenon.compile("graph.pbtxt", text=graph, feeds="square:0", fetches=["minus"])
        self.assertEqual(tenon.load(compiled)(**{"square:0": 3}), {"minus": -3})

    def test_plugins(self):
        plugin = PLUGINS / "libcustom_ops.so"
        compiled = tenon.compile(HERE / "../../examples/custom_ops.mlir", plugins=[plugin])
        assert_array_equal(tenon.load(compiled, plugins=plugin)(x=[[1], [3]])["y"], [[2], [60]])
        with self.refuses("UNIMPLEMENTED.*Delay.*ScaleRows"):
            tenon.load(compiled)
        with self.refuses("another version"):
            tenon.load(compiled, plugins=[PLUGINS / "libstale_plugin.so"])


if __name__ == "__main__":
    unittest.main()
