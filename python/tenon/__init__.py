"""Runs TensorFlow models without TensorFlow.

    model = tenon.load(tenon.compile("saved_model"))
    scores = model(features=np.zeros((1, 16), np.float32))["scores"]
"""

import logging
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import TensorSpec, type_name
from ._core import Canceller, Model, Signature
from ._error import Error

__all__ = [
    "Canceller", "Error", "Model", "ModelSlot", "Selection", "Signature", "TensorSpec", "WarmUp",
    "compile", "load",
]
__version__ = _core.version

_Path = str | os.PathLike[str]


class Selection(NamedTuple):
    """A signature that gives only some outputs of another. Without a name it replaces that one."""

    outputs: Sequence[str]
    signature: str = ""
    name: str = ""


class WarmUp(NamedTuple):
    """A request that loading runs: arrays of the signature's types in its order.

    Without them, each input is its default or zeros.
    """

    inputs: Sequence[NDArray[Any]] = ()
    signature: str = ""


def compile(
    source: _Path = "model.mlir",
    output: _Path | None = None,
    *,
    text: str | bytes | None = None,
    optimize: bool = True,
    function: str = "",
    tags: Sequence[str] = (),
    feeds: Sequence[str] = (),
    fetches: Sequence[str] = (),
    plugins: _Path | Sequence[_Path] = (),
) -> bytes:
    """Compiles MLIR, a SavedModel or a frozen graph, as `tenon compile` does.

    It gives the bytes of a .tnb, or writes them to `output` and gives none. With `text`, that is
    the file's contents, and `source` only its name. What the compiler chose or left out goes to the
    "tenon" logger, as INFO.
    """
    compiled, notices = _core.compile(
        path=_encode(source),
        text=text,
        output=None if output is None else _encode(output),
        optimize=optimize,
        function=function,
        tags=_listed(tags),
        feeds=_listed(feeds),
        fetches=_listed(fetches),
        plugins=[_encode(path) for path in _listed(plugins)],
    )
    for notice in notices:
        logging.getLogger("tenon").info("%s", notice)
    return compiled


def load(
    source: _Path | bytes | bytearray | memoryview,
    *,
    threads: int = 0,
    memory_limit: int = 0,
    request_memory_limit: int = 0,
    max_call_depth: int | None = None,
    initializer_timeout: float | None = None,
    map_file: bool = False,
    batching: bool | Mapping[str, bool | int | str | Sequence[int]] = True,
    batched_signatures: Sequence[str] = (),
    assume_independent_rows: bool = False,
    selections: Sequence[Selection] = (),
    warm_up: bool | Sequence[WarmUp] = False,
    plugins: _Path | Sequence[_Path] = (),
) -> Model:
    """Loads a .tnb from its path or its bytes. The options are those of the C++ API.

    `batching` is False for none, or replaces attributes of every BatchFunction. `warm_up=True` runs
    the default signature as an empty WarmUp does.
    """
    for option, limit in (
        ("memory_limit", memory_limit),
        ("request_memory_limit", request_memory_limit),
        ("max_call_depth", max_call_depth),
    ):
        if limit is not None and limit < 0:
            raise Error("INVALID_ARGUMENT", f"{option} is {limit}")
    if not isinstance(batching, (bool, Mapping)):
        raise TypeError(f"batching must be a bool or a mapping, but is {batching!r}")
    if isinstance(warm_up, bool):
        warm_up = [WarmUp()] if warm_up else []
    if not all(isinstance(request, WarmUp) for request in warm_up):
        raise TypeError("warm_up must be a bool or a list of tenon.WarmUp")
    settings = batching if isinstance(batching, Mapping) else {}
    if isinstance(source, (str, os.PathLike)):
        path, contents = _encode(source), memoryview(b"")
    else:
        path, contents = None, memoryview(source).cast("B")
    return _core.load(
        path=path,
        contents=contents,
        threads=threads,
        memory_limit=memory_limit,
        request_memory_limit=request_memory_limit,
        max_call_depth=max_call_depth,
        initializer_timeout=initializer_timeout,
        map_file=map_file,
        batching=batching is not False,
        # Tolist gives tuples and arrays the look of a list.
        batching_settings=[f"{key}={np.array(value).tolist()}" for key, value in settings.items()],
        batched_signatures=_listed(batched_signatures),
        assume_independent_rows=assume_independent_rows,
        selections=[(_listed(outputs), signature, name) for outputs, signature, name in selections],
        warm_ups=[
            ([(array, type_name(array.dtype)) for array in map(np.asarray, inputs)], signature)
            for inputs, signature in warm_up
        ],
        plugins=[_encode(path) for path in _listed(plugins)],
    )


class ModelSlot:
    """Holds the model that new requests should use. Any number of threads may use it."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._swapping = threading.Lock()

    def get(self) -> Model:
        return self._model

    def swap(self, model: Model) -> Model:
        """Gives the old model, which goes on answering the requests that it has."""
        with self._swapping:
            old, self._model = self._model, model
        return old


def _encode(path: _Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise Error("INVALID_ARGUMENT", f"the path {encoded[:100]!r} has a NUL in it")
    return encoded


def _listed(items: _Path | Sequence[_Path]) -> list[Any]:
    """A lone name is a list of one, not of its letters."""
    return [items] if isinstance(items, (str, os.PathLike)) else list(items)
