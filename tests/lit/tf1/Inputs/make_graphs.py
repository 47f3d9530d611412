"""Writes TensorFlow 1 graphs, with inputs and TensorFlow's answers, for ../graphs.test.

It needs TensorFlow 2.19: python make_graphs.py FOLDER [NUMBER_OF_RANDOM_PROGRAMS]
Each graph's sinks are its results.
"""

import pathlib
import random
import sys
from collections.abc import Callable

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.framework import convert_to_constants

Results = list[tf.Tensor]

# The values of x, p and n.
REQUESTS = [
    (np.arange(12, dtype=np.float32).reshape(4, 3) / 7 - 0.5, True, np.int32(3)),
    (np.array([[0.25, -1, 2]], np.float32), False, np.int32(0)),
]


def conditionals(x: tf.Tensor, p: tf.Tensor, n: tf.Tensor) -> Results:
    first = tf.cond(p, lambda: x + 1, lambda: x * 2)
    second = tf.cond(p, lambda: tf.cond(p, lambda: -first, lambda: x), lambda: first[:1])
    cases = tf.case([(tf.equal(n, k), lambda k=k: x * k) for k in range(5)], lambda: x,
                    exclusive=True)
    frozen = tf.cond(tf.constant(False), lambda: tf.py_func(abs, [x], tf.float32), lambda: x - 1)
    if_false, if_true = tf.raw_ops.Switch(data=x, pred=p)
    chosen, index = tf.raw_ops.Merge(inputs=[tf.square(if_true), if_false])
    with tf.control_dependencies([tf.Assert(n >= 0, [x])]):
        return [second, cases, frozen, chosen, index + 0]


def arrays(x: tf.Tensor, p: tf.Tensor, n: tf.Tensor) -> Results:
    growing = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False).write(0, x)
    _, growing = tf.while_loop(
        lambda i, _: i <= n,
        lambda i, a: (i + 1, tf.cond(p, lambda: a.write(i, x[:i]), lambda: a.write(i, -x))),
        (1, growing))
    rows = tf.shape(x)[0]
    pieces = tf.TensorArray(tf.float32, 2, infer_shape=False, clear_after_read=False)
    pieces = pieces.split(x, [1, rows - 1])
    holes = tf.TensorArray(tf.float32, 4, element_shape=[3]).scatter([2], x[:1])
    return [
        growing.concat(), growing.size(), pieces.read(1), pieces.read(1) + pieces.read(0),
        holes.gather([2, 0]), tf.scan(lambda a, row: a * 0.5 + row, x),
        tf.map_fn(lambda row: tf.map_fn(tf.tanh, row), x), tf.foldr(tf.subtract, x)]


def recurrent(x: tf.Tensor, p: tf.Tensor, n: tf.Tensor) -> Results:
    """The loop of dynamic_rnn, over the rows of x."""
    weights = np.linspace(-1, 1, 10, dtype=np.float32).reshape(5, 2)
    steps = tf.shape(x)[0]
    inputs = tf.TensorArray(tf.float32, steps).unstack(x[:, None])

    def step(t: tf.Tensor, h: tf.Tensor, out: tf.TensorArray) -> tuple[object, ...]:
        h = tf.tanh(tf.concat([inputs.read(t), h], 1) @ weights)
        return t + 1, h, out.write(t, h)

    bound = tf.minimum(steps, tf.maximum(1, steps))
    first = (0, tf.zeros([1, 2]), tf.TensorArray(tf.float32, steps))
    _, last, outputs = tf.while_loop(lambda t, *_: t < bound, step, first, maximum_iterations=steps)
    return [tf.cond(p, lambda: last, lambda: last * tf.cast(n, tf.float32)), outputs.stack()]


def gradient(x: tf.Tensor, p: tf.Tensor, n: tf.Tensor) -> Results:
    """The backward loop pops what the forward one pushed on stacks."""
    _, y = tf.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, tf.sin(y) * y), (0, x))
    return [tf.cond(p, lambda: y, lambda: -y), *tf.gradients(y, x)]


def variables(x: tf.Tensor, p: tf.Tensor, n: tf.Tensor) -> Results:
    table = tf.assign(tf.raw_ops.VariableV2(shape=[4, 3], dtype=tf.float32), tf.zeros([4, 3]))
    count = tf.assign(tf.raw_ops.VariableV2(shape=[], dtype=tf.int32), 0)

    def trip(i: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.control_dependencies([i, total]):
            changes = [tf.scatter_add(table, [i], x[:1]), tf.count_up_to(count, 100)]
        with tf.control_dependencies(changes):
            return i + 1, total + tf.reduce_sum(table)

    last, total = tf.while_loop(lambda i, _: i < n, trip, (0, 0.0), parallel_iterations=1)
    with tf.control_dependencies([total]):
        changed = tf.cond(p, lambda: tf.assign_sub(count, 10 + last),
                          lambda: tf.assign(count, 7 + last))
    with tf.control_dependencies([changed]):
        return [total, count + 0, tf.is_variable_initialized(table), tf.math.accumulate_n([x, x])]


def random_programs(x: tf.Tensor, p: tf.Tensor, n: tf.Tensor, count: int) -> Results:
    dice = random.Random(1)

    def grow(pool: Results, depth: int) -> tf.Tensor:
        pool = list(pool)
        for _ in range(dice.randrange(3) + (depth == 0)):
            a, b = dice.choice(pool), dice.choice(pool)
            kind = dice.randrange(5 if depth < 3 else 2)
            if kind == 0:
                pool.append(a + b)
            elif kind == 1:
                pool.append(dice.choice([a - 3, tf.constant(2)]))
            elif kind == 2:
                pool += tf.while_loop(
                    lambda i, v: i < tf.minimum(n, b % 4),
                    lambda i, v: (i + 1, grow(pool + [i, v], depth + 1)), (0, a))
            else:
                pool += tf.cond(dice.choice([p, a > b, tf.equal(a % 2, 0)]),
                                lambda: (grow(pool, depth + 1), b),
                                lambda: (a, grow(pool, depth + 1)))[::-1]
        return pool[-1] * 3 + dice.choice(pool)

    return [tf.stack([grow([n, tf.size(x), tf.cast(p, tf.int32)], 0) for _ in range(count)])]


def write(folder: pathlib.Path, name: str, build: Callable[..., Results]) -> None:
    config = tf.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True  # It breaks some nests.
    with tf.Graph().as_default() as graph, tf.Session(config=config) as session:
        inputs = [tf.placeholder(tf.float32, [None, 3], "x"), tf.placeholder(tf.bool, [], "p"),
                  tf.placeholder(tf.int32, [], "n")]
        results = [tf.identity(y, f"y{i}") for i, y in enumerate(build(*inputs))]
        pruned = tf.graph_util.extract_sub_graph(graph.as_graph_def(), [y.op.name for y in results])
        (folder / f"{name}.pb").write_bytes(pruned.SerializeToString(deterministic=True))
        for i, request in enumerate(REQUESTS):
            np.savez(folder / f"request{i}.npz", x=request[0], p=request[1], n=request[2])
            np.savez(folder / f"{name}{i}.npz", *session.run(results, dict(zip(inputs, request))))


def write_frozen(folder: pathlib.Path) -> None:
    """Freezing a TensorFlow 2 function turns its While, If and Case into Switches and Merges."""
    weights = tf.Variable([1.0, 2, 3], use_resource=True)

    @tf.function
    def model(x: tf.Tensor, p: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
        for _ in tf.range(n):
            if p:
                x = tf.tanh(x * weights)
        return tf.switch_case(n, [lambda: tf.map_fn(tf.reduce_sum, x), lambda: x[0] + weights])

    frozen = convert_to_constants.convert_variables_to_constants_v2(
        model.get_concrete_function(tf.TensorSpec([None, 3]), tf.TensorSpec([], tf.bool),
                                    tf.TensorSpec([], tf.int32)))
    graph = frozen.graph.as_graph_def()
    graph.ClearField("debug_info")
    (folder / "frozen.pb").write_bytes(graph.SerializeToString(deterministic=True))
    for i, request in enumerate(REQUESTS):
        np.savez(folder / f"frozen{i}.npz", Identity=model(*map(tf.constant, request)))


def main() -> None:
    folder = pathlib.Path(sys.argv[1])
    write_frozen(folder)
    tf.disable_v2_behavior()
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 6
    for build in conditionals, arrays, recurrent, gradient, variables:
        write(folder, build.__name__, build)
    write(folder, "random", lambda *inputs: random_programs(*inputs, count))


if __name__ == "__main__":
    main()
