#!/usr/bin/env python3
"""Exports models with TensorFlow 2.19, each with inputs and with TensorFlow's answers to them.

    export_models.py tests/models            the small ones, which are tests
    export_models.py FOLDER --large          those that are too large to keep
    export_models.py FOLDER NAME...

The answers come from loading each export the way TensorFlow Serving does.
"""

import argparse
import os
import pathlib
import shutil
import tempfile
from typing import Any, Callable

import numpy as np

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
import keras  # noqa: E402
import tensorflow as tf  # noqa: E402
from tensorflow.core.protobuf import saved_model_pb2  # noqa: E402

tf1 = tf.compat.v1
layers = keras.layers

Arrays = dict[str, Any]
# Writes a model into its argument, and gives the inputs for each of its signatures.
Exporter = Callable[[str], dict[str, Arrays]]

SMALL: dict[str, Exporter] = {}
LARGE: dict[str, Exporter] = {}
SCRATCH = tempfile.TemporaryDirectory(dir=".", prefix="scratch")


def small(exporter: Exporter) -> Exporter:
    return SMALL.setdefault(exporter.__name__, exporter)


def large(exporter: Exporter) -> Exporter:
    return LARGE.setdefault(exporter.__name__, exporter)


def normal(*shape: int) -> Any:
    return np.random.standard_normal(shape).astype(np.float32)


def scratch_file(name: str, contents: bytes) -> str:
    path = pathlib.Path(os.path.relpath(SCRATCH.name), name)
    path.write_bytes(contents)
    return str(path)


def signature(inputs: Arrays, outputs: Arrays) -> Any:
    def describe(tensors: Arrays) -> Arrays:
        return {name: tf1.saved_model.build_tensor_info(t) for name, t in tensors.items()}

    return tf1.saved_model.build_signature_def(describe(inputs), describe(outputs), "predict")


def new_session() -> Any:
    """A checkpoint has a shard for each device."""
    return tf1.Session(config=tf1.ConfigProto(device_count={"CPU": 2}))


def save_session(folder: str, signatures: Arrays, as_text: bool = False, **options: Any) -> None:
    with new_session() as session:
        session.run(tf1.global_variables_initializer())
        builder = tf1.saved_model.Builder(folder)
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, **options)
        builder.save(as_text)


def export_keras(folder: str, inputs: Any, outputs: Any, values: Arrays) -> dict[str, Arrays]:
    keras.Model(inputs, outputs).export(folder, verbose=False)
    return {"serving_default": values}


@small
def keras_dense(folder: str) -> dict[str, Arrays]:
    x = keras.Input((5,), name="x")
    hidden = layers.Dropout(0.5)(layers.Dense(4, activation="gelu", name="hidden")(x))
    scores = layers.Dense(3, activation="softmax")(hidden)
    return export_keras(folder, x, scores, {"x": normal(2, 5)})


@small
def tables_and_assets(folder: str) -> dict[str, Arrays]:
    index = tf.lookup.TextFileIndex
    words = scratch_file("words.txt", b"north\r\nsouth\r\neast west\r\nunread")
    prices = scratch_file("prices.csv", b"1.5,x, 7\n-2e3,y,11\n")
    module = tf.Module()
    module.ids = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(
        words, tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER, vocab_size=3,
        value_index_offset=10), -1)
    module.prices = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(
        prices, tf.int64, 2, tf.float32, 0, delimiter=",", value_index_offset=1), 0.0)
    module.counts = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    module.counts.insert(["south", "up"], tf.constant([4, 5], tf.int64))
    module.greeting = tf.saved_model.Asset(scratch_file("greeting.txt", b"to the "))
    module.suffixes = tf.Variable(["!", "", "?" * 200])

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def look_up(words: Any) -> Arrays:
        ids = module.ids.lookup(words)
        text = tf.io.read_file(module.greeting) + words + tf.strings.reduce_join(module.suffixes)
        return {"ids": ids, "prices": module.prices.lookup(ids), "text": text,
                "counts": module.counts.lookup(words)}

    tf.saved_model.save(module, folder, look_up)
    return {"serving_default": {"words": np.array([b"south", b"unread", b"east west", b"north"])}}


@small
def trained_with_defaults(folder: str) -> dict[str, Arrays]:
    module = tf.Module()
    module.weights = tf.Variable(normal(3, 3))
    module.optimizer_slot = tf.Variable(normal(40, 40))

    @tf.function(input_signature=[tf.TensorSpec([None, 3]), tf.TensorSpec([], tf.int32)])
    def iterate(x: Any, steps: Any = tf.constant(3)) -> Arrays:
        for step in tf.range(steps):
            x = tf.switch_case(step % 2, [lambda: x @ module.weights, lambda: tf.tanh(x)])
        values, indices = tf.math.top_k(x, 2)
        return {"second": tf.unstack(values, axis=1)[1], "indices": indices}

    @tf.function(input_signature=[])
    def weights() -> Arrays:
        return {"weights": module.weights + 0}

    tf.saved_model.save(module, folder, {"serving_default": iterate, "weights": weights})
    return {"serving_default": {"x": normal(2, 3)}, "weights": {}}


@small
def ragged_and_sparse(folder: str) -> dict[str, Arrays]:
    with tf.Graph().as_default():
        sparse = tf1.sparse_placeholder(tf.float32, [None, 4])
        ragged = tf1.ragged.placeholder(tf.float32, 1, [])
        outputs = {"doubled": ragged.with_flat_values(ragged.flat_values * 2),
                   "turned": tf.sparse.transpose(sparse),
                   "sums": tf.sparse.reduce_sum(sparse, 1) + tf.reduce_sum(ragged.to_tensor(), 1)}
        save_session(folder, {"serving_default": signature({"s": sparse, "r": ragged}, outputs)})
    return {"serving_default": {
        "s.indices": np.array([[0, 3], [1, 0], [1, 2]]), "s.values": normal(3),
        "s.dense_shape": np.array([2, 4]),
        "r.values": normal(5), "r.row_splits": np.array([0, 1, 5])}}


@small
def partitioned(folder: str) -> dict[str, Arrays]:
    """The checkpoint has two shards, and is cut along another axis than the graph restores."""
    def build(parts: int, axis: int) -> Arrays:
        ids = tf1.placeholder(tf.int32, [None])
        with tf.device("/cpu:1"):
            table = tf1.get_variable("table", [130, 4], use_resource=False,
                                     partitioner=tf1.fixed_size_partitioner(parts, axis))
        with tf.device("/cpu:0"):
            bias = tf1.get_variable("bias", [4], partitioner=tf1.fixed_size_partitioner(axis + 1))
        outputs = {"rows": tf.gather(table, ids) + tf.convert_to_tensor(bias)}
        return {"serving_default": signature({"ids": ids}, outputs)}

    other = os.path.join(SCRATCH.name, "other")
    for path, parts, axis in (folder, 2, 1), (other, 3, 0):
        with tf.Graph().as_default():
            save_session(path, build(parts, axis), strip_default_attrs=True)
    shutil.rmtree(f"{folder}/variables")
    shutil.move(f"{other}/variables", folder)
    return {"serving_default": {"ids": np.array([0, 43, 44, 86, 87, 129], np.int32)}}


@small
def hub_module(folder: str) -> dict[str, Arrays]:
    """As TensorFlow 1 Hub writes one: no tags, no saver and no init op."""
    with tf.Graph().as_default(), new_session() as session:
        words = tf1.placeholder(tf.string, [None])
        ids = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), 0)
        table = tf1.get_variable("table", [3, 2], use_resource=False,
                                 partitioner=tf1.fixed_size_partitioner(2))
        rows = tf.gather(table, ids.lookup(words)) + tf1.get_variable("bias", [2])
        graph = tf1.train.export_meta_graph()
        graph.signature_def["default"].CopyFrom(signature({"words": words}, {"rows": rows}))
        session.run(tf1.global_variables_initializer())
        os.makedirs(f"{folder}/variables")
        tf1.train.Saver().save(session, f"{folder}/variables/variables", write_meta_graph=False,
                               write_state=False)
    model = saved_model_pb2.SavedModel(saved_model_schema_version=1, meta_graphs=[graph, graph])
    model.meta_graphs[0].meta_info_def.tags.append("train")
    pathlib.Path(folder, "saved_model.pb").write_bytes(model.SerializeToString())
    return {"default": {"words": np.array([b"b", b"z", b"a"])}}


@small
def meta_graphs(folder: str) -> dict[str, Arrays]:
    builder = tf1.saved_model.Builder(folder)
    for tags, gain in (["train"], 3.0), (["serve", "gpu"], 2.0), (["serve"], 1.0):
        with tf.Graph().as_default(), tf1.Session() as session:
            x = tf1.placeholder(tf.float32, [None], "x")
            scale = tf1.get_variable("scale", initializer=10.0, use_resource=False)
            scaled = tf.multiply(x, scale * gain, "scaled")
            unfed = tf1.placeholder(tf.float32, name="labels")
            signatures = {"serving_default": signature({"x": x}, {"y": scaled + 1}),
                          "negate": signature({"scaled": scaled}, {"y": -scaled}),
                          "loss": signature({"x": x}, {"loss": scaled - unfed})}
            if tags == ["train"]:
                session.run(scale.initializer)
                builder.add_meta_graph_and_variables(session, tags, signatures)
            else:
                builder.add_meta_graph(tags, signatures)
    builder.save()
    return {"serving_default": {"x": normal(3)}, "negate": {"scaled": normal(2)}}


@small
def text_with_loop(folder: str) -> dict[str, Arrays]:
    """TensorFlow 1 throughout: its control flow, and an asset's path in a constant."""
    tf1.disable_control_flow_v2()
    with tf.Graph().as_default():
        word = tf1.placeholder(tf.string, [])
        table = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(
            scratch_file("counts.txt", b"two\t2\nfive\t5\n"), tf.string, 0, tf.int32, 1), 0)
        count = table.lookup(word)
        _, power = tf1.while_loop(lambda i, _: i < count, lambda i, p: (i + 1, p * 3), (0, 1))
        save_session(folder, {"serving_default": signature({"word": word}, {"power": power})},
                     as_text=True, main_op=tf1.tables_initializer(), strip_default_attrs=True,
                     assets_collection=tf1.get_collection(tf1.GraphKeys.ASSET_FILEPATHS))
    tf1.enable_control_flow_v2()
    return {"serving_default": {"word": np.array(b"five")}}


@large
def keras_recurrent(folder: str) -> dict[str, Arrays]:
    ids = keras.Input((None,), dtype="int32", name="ids")
    x = layers.Embedding(20, 6, mask_zero=True)(ids)
    x = layers.Bidirectional(layers.LSTM(5, return_sequences=True))(x)
    x = layers.SimpleRNN(4, return_sequences=True)(x)
    return export_keras(folder, ids, layers.Bidirectional(layers.GRU(3))(x),
                        {"ids": np.array([[3, 9, 1, 0], [7, 0, 0, 0]], np.int32)})


@large
def keras_preprocessing(folder: str) -> dict[str, Arrays]:
    text = keras.Input((1,), dtype="string", name="text")
    city = keras.Input((1,), dtype="string", name="city")
    age = keras.Input((1,), name="age")
    code = keras.Input((1,), dtype="int64", name="code")
    vectorize = layers.TextVectorization(ngrams=2, output_mode="tf_idf")
    vectorize.adapt(["The cat sat.", "A dog sat down", "the end"])
    cities = scratch_file("cities.txt", b"oslo\nlima\n")
    features = [
        vectorize(text), layers.StringLookup(vocabulary=cities, output_mode="one_hot")(city),
        layers.Hashing(5, output_mode="one_hot")(city),
        layers.Normalization(mean=30, variance=9)(age),
        layers.Discretization([20.0, 40.0], output_mode="one_hot")(age),
        layers.IntegerLookup(vocabulary=[7, 9], num_oov_indices=2, output_mode="multi_hot")(code),
        layers.HashedCrossing(6, output_mode="one_hot")((city, code))]
    joined = layers.Concatenate()([layers.Flatten()(keras.ops.cast(f, "float32"))
                                   for f in features])
    return export_keras(folder, [text, city, age, code], layers.Dense(2)(joined), {
        "text": np.array([[b"the CAT sat down!"], [b""]]), "city": np.array([[b"lima"], [b"rome"]]),
        "age": np.array([[19], [33]], np.float32), "code": np.array([[9], [4]])})


@large
def keras_sequence_layers(folder: str) -> dict[str, Arrays]:
    frames = keras.Input((4, 8, 8, 2), name="frames")
    x = layers.ConvLSTM2D(4, 3, padding="same", return_sequences=True)(frames)
    x = layers.TimeDistributed(layers.Conv2DTranspose(4, 2, strides=2))(x)
    x = layers.Reshape((-1, 16))(layers.AveragePooling3D(2)(x))
    x = layers.SeparableConv1D(8, 3, dilation_rate=2)(layers.GroupNormalization(4)(x))
    x = layers.GroupQueryAttention(4, 4, 2)(x, x, use_causal_mask=True)
    return export_keras(folder, frames, layers.LayerNormalization()(x),
                        {"frames": normal(2, 4, 8, 8, 2)})


def export_application(folder: str, application: Any) -> dict[str, Arrays]:
    image = keras.Input((64, 64, 3), name="image")
    model = application(weights=None, input_tensor=image, include_top=False)
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):  # Else the signal fades to nothing.
            layer.momentum = 0.0
    model(normal(4, 64, 64, 3) * 50, training=True)
    return export_keras(folder, image, model.output, {"image": normal(1, 64, 64, 3) * 50})


@large
def mobilenet_v3(folder: str) -> dict[str, Arrays]:
    return export_application(folder, keras.applications.MobileNetV3Small)


@large
def efficientnet(folder: str) -> dict[str, Arrays]:
    return export_application(folder, keras.applications.EfficientNetB0)


def parts_of(name: str, info: Any) -> dict[str, str]:
    """The graph's tensors behind a signature's input or output, by Tenon's names for them."""
    if info.HasField("coo_sparse"):
        return {f"{name}.{part}": getattr(info.coo_sparse, f"{part}_tensor_name")
                for part in ("indices", "values", "dense_shape")}
    if info.HasField("composite_tensor"):
        values, splits = info.composite_tensor.components
        return {f"{name}.values": values.name, f"{name}.row_splits": splits.name}
    return {name: info.name}


def record_answers(folder: pathlib.Path, function: str, inputs: Arrays) -> None:
    def tensors(infos: Any) -> dict[str, str]:
        return {k: v for name, info in infos.items() for k, v in parts_of(name, info).items()}

    with tf.Graph().as_default(), new_session() as session:
        is_hub_module = function == "default"
        meta_graph = tf1.saved_model.load(session, [] if is_hub_module else ["serve"], str(folder))
        if is_hub_module:
            session.run(tf1.tables_initializer())
        chosen = meta_graph.signature_def[function]
        feeds = {name: tf.make_ndarray(value) for name, value in chosen.defaults.items()} | inputs
        by_tensor = {tensors(chosen.inputs)[name]: value for name, value in feeds.items()}
        outputs = session.run(tensors(chosen.outputs), by_tensor)
    np.savez(folder / f"{function}.inputs.npz", **inputs)
    np.savez(folder / f"{function}.outputs.npz", **{
        name: value.astype("S") if np.asarray(value).dtype == object else value
        for name, value in outputs.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.names or (LARGE if arguments.large else SMALL):
        folder = arguments.folder / name
        shutil.rmtree(folder, ignore_errors=True)
        keras.utils.set_random_seed(1)
        for function, inputs in (SMALL | LARGE)[name](str(folder)).items():
            record_answers(folder, function, inputs)
        (folder / "fingerprint.pb").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
