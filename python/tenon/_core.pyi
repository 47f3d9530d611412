from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ._arrays import TensorSpec

version: str

_Inputs = Mapping[str, ArrayLike] | ArrayLike


class Canceller:
    """Stops the requests that it is given to, running or still to come."""

    def __init__(self) -> None: ...
    def cancel(self) -> None: ...


class Signature:
    """A function of a model. Any number of threads may call it."""

    @property
    def name(self) -> str: ...
    @property
    def inputs(self) -> list[TensorSpec]: ...
    @property
    def outputs(self) -> list[TensorSpec]: ...

    def __call__(self, inputs: _Inputs = ..., /, **by_name: ArrayLike) -> dict[str, NDArray[Any]]:
        """Takes the inputs as keywords or as one mapping, and gives the outputs by name.

        A lone input needs no name. Dense arrays of the right type are not copied.
        """

    def run(
        self,
        inputs: _Inputs,
        *,
        timeout: float | None = None,
        canceller: Canceller | None = None,
        low_priority: bool = False,
        check_numerics: bool = False,
    ) -> dict[str, NDArray[Any]]:
        """The same, with options. The timeout is in seconds."""


class Model:
    """A loaded model. Any number of threads may use it."""

    @property
    def signatures(self) -> Mapping[str, Signature]: ...
    @property
    def memory_in_use(self) -> int: ...

    def signature(self, name: str = "") -> Signature:
        """The default is "serving_default", else "main", else the only one."""

    def __call__(self, inputs: _Inputs = ..., /, **by_name: ArrayLike) -> dict[str, NDArray[Any]]:
        """Calls the default signature."""

    def new_instance(self) -> Model:
        """A model that shares the weights, but has variables of its own."""

    def reset(self) -> None:
        """Undoes what requests have done to this instance's variables and tables."""

    def shutdown(self) -> None:
        """From now on no request waits for its batch to fill."""

    def batch_stats(self, label: str = "model") -> str:
        """The statistics of the batch queues, in Prometheus's format."""


def load(
    *,
    path: bytes | None,
    contents: memoryview,
    threads: int,
    memory_limit: int,
    request_memory_limit: int,
    max_call_depth: int | None,
    initializer_timeout: float | None,
    map_file: bool,
    batching: bool,
    batching_settings: Sequence[str],
    batched_signatures: Sequence[str],
    assume_independent_rows: bool,
    selections: Sequence[tuple[Sequence[str], str, str]],
    warm_ups: Sequence[tuple[Sequence[tuple[NDArray[Any], str]], str]],
    plugins: Sequence[bytes],
) -> Model: ...


def compile(
    *,
    path: bytes,
    text: str | bytes | None,
    output: bytes | None,
    optimize: bool,
    function: str,
    tags: Sequence[str],
    feeds: Sequence[str],
    fetches: Sequence[str],
    plugins: Sequence[bytes],
) -> tuple[bytes, list[str]]: ...
