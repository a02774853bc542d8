"""Recognises the arrays of NumPy, Arrow, pandas, PyTorch, CuPy and other DLPack producers."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]

_CUDA_DEVICE = 2
"""DLPack's number for the memory of an NVIDIA GPU."""


def library_of(value: Any) -> str:
    """Returns the package of a value's class, or of the first of its bases that has arrays."""
    packages = [base.__module__.partition(".")[0] for base in type(value).__mro__]
    return next((each for each in packages if each in ("torch", "cupy")), packages[0])


def gpu_of(value: Any) -> int | None:
    """Returns the ordinal of the GPU whose memory has the array."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return None
    if library_of(value) == "pyarrow":
        return None
    kind, ordinal = value.__dlpack_device__()
    return int(ordinal) if kind == _CUDA_DEVICE else None


def is_on_gpu(value: Any) -> bool:
    return gpu_of(value) is not None


def shape_of(value: Any) -> tuple[int, ...]:
    """Returns the shape of an array or of nested lists. It is empty for anything else."""
    if isinstance(value, int | float | str | bytes | np.generic):
        return ()
    if library_of(value) == "pyarrow" and hasattr(value, "null_count"):
        length = getattr(value.type, "list_size", None)
        return (len(value),) if length is None else (len(value), length)
    if isinstance(value, list | tuple | range):
        return (len(value), *(shape_of(value[0]) if value else ()))
    # Every attribute of a handle is a handler.
    if hasattr(type(value), "_classes"):
        return (len(value),) if hasattr(type(value), "__len__") else ()
    if hasattr(value, "shape"):
        return tuple(value.shape)
    if is_on_gpu(value):
        from ._device import shape_on_gpu

        return shape_on_gpu(value)
    return as_numpy(value).shape if hasattr(value, "__dlpack__") else ()


def length_of(value: Any) -> int | None:
    shape = shape_of(value)
    return shape[0] if shape else None


def device_of(array: Any) -> contextlib.AbstractContextManager[object]:
    """Makes an array's GPU the current one of its library, which exports arrays of no other."""
    library = library_of(array)
    device = sys.modules[library].cuda.device(array.device) if library == "torch" else None
    return device or (array.device if library == "cupy" else contextlib.nullcontext())


def detached(tensor: Any) -> Any:
    """Returns a tensor that PyTorch is willing to export."""
    return tensor.detach().resolve_neg() if library_of(tensor) == "torch" else tensor


def as_numpy(value: Any) -> Array:
    """Returns a view of an array in the host's memory, or a copy if there can be none."""
    if np.ma.is_masked(value) if isinstance(value, np.ndarray) else getattr(value, "null_count", 0):
        raise ValueError("the column has missing values")
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    library = library_of(value)
    # With one of NumPy's types, NaN is a number like any other.
    if library == "pandas" and not isinstance(getattr(value, "dtype", np.dtype(float)), np.dtype):
        if value.isna().any():
            raise ValueError("the column has missing values")
    if library == "torch":
        torch = sys.modules["torch"]
        return np.from_dlpack(detached(value.float() if value.dtype == torch.bfloat16 else value))
    if library == "pyarrow" and hasattr(value.type, "list_size"):
        whole = value.combine_chunks() if hasattr(value, "chunks") else value
        return as_numpy(whole.flatten()).reshape(len(value), value.type.list_size)
    if hasattr(value, "__array__") or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    return np.from_dlpack(value)
