"""Call one PDFium function on many handles, with the results written straight into arrays."""

import ctypes
import threading
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import pypdfium2.raw as raw

from ..boxes import Array

LOCK = threading.RLock()
"""PDFium is not thread-safe, and QGIS runs algorithms side by side."""


@cache
def function(name: str) -> Any:
    """Return a PDFium function that takes and gives pointers as plain integers."""

    def plain(kind: Any) -> Any:
        return ctypes.c_void_p if kind is not None and issubclass(kind, ctypes._Pointer) else kind

    original = getattr(raw, name)
    return ctypes.CFUNCTYPE(plain(original.restype), *map(plain, original.argtypes))(address(original))


def address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def each(name: str, *columns: Array | int) -> list[Any]:
    """Call a function once for each row of its arguments, and return what it returns."""
    lists: Iterable[list[Any]] = (column.tolist() for column in np.broadcast_arrays(*columns))
    return list(map(function(name), *lists))


def rows(array: Array) -> Array:
    """Return the address of each row of an array."""
    return array.ctypes.data + np.arange(len(array), dtype=np.int64) * array.strides[0]


def read(name: str, *columns: Array | int, dtype: type, outputs: int = 1, fields: int = 1) -> Array:
    """Call a getter whose last `outputs` arguments each receive `fields` values, and return (n, outputs * fields)."""
    result: Array = np.zeros((np.broadcast(*columns).size, outputs * fields), dtype)
    each(name, *columns, *(rows(result) + index * fields * result.itemsize for index in range(outputs)))
    return result


def matrices(values: Array) -> Array:
    """Turn PDF's (n, 6) `a b c d e f` into matrices (n, 3, 3) for column vectors."""
    result = np.tile(np.eye(3), (len(values), 1, 1))
    result[:, :2] = values.reshape(-1, 3, 2).transpose(0, 2, 1)
    return result


def set_matrices(handles: Array, values: Array) -> None:
    """Give page objects these matrices (n, 3, 3)."""
    packed = np.ascontiguousarray(values[:, :2].transpose(0, 2, 1), np.float32).reshape(-1, 6)
    each("FPDFPageObj_SetMatrix", handles, rows(packed))
