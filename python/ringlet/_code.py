"""Keeps a system's compiled handlers the same as their Python source."""

from __future__ import annotations

import sys
import threading
import warnings
import weakref
from collections.abc import Iterable
from typing import Any

from . import _native
from ._compiler.unit import reachable_actors, translate
from ._errors import CompileError
from ._load import LoadedModel, registered_libraries
from ._model import ActorModel
from ._python_model import PythonModel

_open: weakref.WeakSet[InstalledCode] = weakref.WeakSet()


class InstalledCode:
    """The code that one system has. Make it just before the system starts."""

    def __init__(self) -> None:
        self._libraries = registered_libraries()
        self._sources: dict[str, tuple[PythonModel, str]] = {}
        self._outdated: set[str] = set()
        self._lock = threading.RLock()

    def open(self, system: _native.System, has_gpu: bool) -> None:
        self._system, self._has_gpu = system, has_gpu
        _open.add(self)
        _watch_notebook()

    def close(self) -> None:
        _open.discard(self)

    def provide(self, models: Iterable[ActorModel]) -> None:
        """Compiles the types, and those that they refer to, unless their code is unchanged."""
        with self._lock:
            written: dict[str, PythonModel] = {}
            for model in models:
                if isinstance(model, PythonModel):
                    written.update((each.cpp, each) for each in reachable_actors(model))
                elif isinstance(model, LoadedModel) and model.library not in self._libraries:
                    # On the CPU, the loaded code needs only to replace any other version.
                    if self._has_gpu or not model.library._is_registered:
                        self._system.reload(model.library._headers)
                    self._libraries.add(model.library)
            self._install([self._latest(model) for model in written.values()])

    def reload(self) -> None:
        with self._lock:
            self._install([self._latest(model) for model, _ in self._sources.values()])

    def _latest(self, model: PythonModel) -> PythonModel:
        latest = model.definition.latest().model()
        if latest.cpp == model.cpp:
            return latest
        if model.cpp in self._sources and model.cpp not in self._outdated:
            self._outdated.add(model.cpp)
            warnings.warn(
                f"{model.name} now has other fields, handlers or options. The actors that exist "
                "keep the old class, and those that you spawn from now on get the new one",
                stacklevel=1,
            )
        return model

    def _install(self, models: list[PythonModel]) -> None:
        current = [model for model in models if not self._keeps_old_code(model)]
        sources = {model.cpp: (model, translate(model)) for model in current}
        changed = [
            (model.native, source)
            for name, (model, source) in sources.items()
            if name not in self._sources or self._sources[name][1] != source
        ]
        if changed:
            # If this is interrupted, it goes on in the background, so neither text is certain.
            for name in sources.keys() & self._sources.keys():
                self._sources[name] = self._sources[name][0], ""
            self._system.install(changed)
        self._sources.update(sources)
        for model in current:
            model.classes.follow(model)

    def _keeps_old_code(self, model: PythonModel) -> bool:
        return model.cpp in self._outdated and model.definition.latest() is not model.definition


def _reload_all(*_: Any) -> None:
    for code in list(_open):
        code.reload()


def _notebook() -> Any:
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def _watch_notebook() -> None:
    """Any cell may define a helper function or a constant again."""
    if (shell := _notebook()) and _reload_all not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _reload_all)


def reload_redefined() -> None:
    try:
        _reload_all()
    except CompileError:
        # The rest of the cell may define what is missing. Its end reports what is still wrong.
        if not _notebook():
            raise
