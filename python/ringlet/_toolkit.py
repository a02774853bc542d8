"""Finds NVRTC, nvJitLink and their headers in NVIDIA's wheels, which the `cuda` extra installs."""

import ctypes
import functools
import os
import sys
from pathlib import Path

_LIBRARIES = ("libnvrtc.so.13", "libnvJitLink.so.13")


def wheel_toolkit() -> Path | None:
    """Returns the folder that the wheels share, unless one is missing or CUDA_HOME is set."""
    needed = [*(f"lib/{name}" for name in _LIBRARIES), "include/cccl/cuda/std/version"]
    for folder in () if os.environ.get("CUDA_HOME") else sys.path:
        root = Path(folder, "nvidia", "cu13")
        if all((root / file).exists() for file in needed):
            return root
    return None


@functools.cache
def load_cuda_wheels() -> None:
    """The C++ library opens these by name, and so finds the ones that are loaded already."""
    if root := wheel_toolkit():
        for name in _LIBRARIES:
            ctypes.CDLL(str(root / "lib" / name))
