"""Tenon's types in numpy, and turning other values into arrays that a model can borrow."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._error import Error

# Numpy has no such type, so its bits are two opaque bytes, as they are for ml_dtypes.
_BFLOAT16 = np.dtype("V2")

# The kinds of number that each kind takes.
_TAKES = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "V": "biuf", "c": "biufc"}


class TensorSpec(NamedTuple):
    """An input or output. None stands for any size, or in place of the shape for any rank."""

    name: str
    dtype: str
    shape: tuple[int | None, ...] | None


def numpy_type(name: str) -> np.dtype[Any]:
    return np.dtype({"bfloat16": "V2", "string": "O"}.get(name, name))


def type_name(dtype: np.dtype[Any]) -> str:
    if dtype.kind in "OSUT":
        return "string"
    return "bfloat16" if dtype.kind == "V" and dtype.itemsize == 2 else dtype.name


def convert(value: Any, dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    """Gives a dense, aligned array. Floats are rounded, but no other value may change."""
    try:
        if dtype.kind == "O":
            return np.array(value, dtype, order="C")
        with np.errstate(over="raise"):
            return np.require(_as_numbers(_as_array(value), dtype), requirements=["C", "A"])
    except FloatingPointError:
        fault = "holds a number too large for that"
    except (TypeError, ValueError) as cause:
        fault = str(cause)
    raise Error("INVALID_ARGUMENT", f"input {name!r} must be {type_name(dtype)}, but {fault}")


def _as_array(value: Any) -> NDArray[Any]:
    try:
        return np.asarray(value)
    except ValueError as cause:
        raise ValueError(f"is no array: {cause}") from None


def _as_numbers(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if array.size == 0:
        return np.empty(array.shape, dtype)
    if dtype == _BFLOAT16 and type_name(array.dtype) == "bfloat16":
        return array.view(dtype)
    if array.dtype.kind not in _TAKES[dtype.kind]:
        raise TypeError(f"is {array.dtype}")
    if dtype == _BFLOAT16:
        return _round_to_bfloat16(array.astype(np.float32))
    if dtype.kind in "iu" and not np.can_cast(array.dtype, dtype):
        limits = np.iinfo(dtype)
        for extreme in (int(array.min()), int(array.max())):
            if not limits.min <= extreme <= limits.max:
                raise ValueError(f"holds {extreme}")
    return array.astype(dtype, copy=False)


def _round_to_bfloat16(floats: NDArray[np.float32]) -> NDArray[Any]:
    bits = floats.view(np.uint32).astype(np.int64)
    to_nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    if np.any(np.isfinite(floats) & (to_nearest_even & 0x7FFF == 0x7F80)):
        raise FloatingPointError
    return np.where(np.isnan(floats), 0x7FC0, to_nearest_even).astype(np.uint16).view(_BFLOAT16)
