"""Shows what Ringlet makes of a class."""

from typing import Any

import numpy as np

from ._columns import shown_dtype
from ._compiler.unit import translate
from ._model import model_of
from ._python_model import PythonModel
from ._types.annotations import type_of


def dtype(annotation: Any) -> np.dtype[Any]:
    """Returns the dtype that arrays of an actor, a dataclass or another annotation have."""
    return shown_dtype(type_of(annotation))


def cpp_source(actor: type) -> str:
    """Returns the C++ of an actor that is written in Python, or raises its `CompileError`."""
    model = model_of(actor)
    if not isinstance(model, PythonModel):
        raise TypeError(f"{model.name} is written in C++")
    return translate(model)
