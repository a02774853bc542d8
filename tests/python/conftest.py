"""Each test that takes `backend` or `system` runs on the CPU, and on a GPU if there is one."""

import functools
import os
import subprocess
import sys
import textwrap

import pytest

import ringlet as rl


def pytest_collection_modifyitems(items):
    for item in items:
        backend = getattr(item, "callspec", None) and item.callspec.params.get("backend")
        if backend == "cuda" or item.path.name == "test_gpu_arrays.py":
            item.add_marker("gpu")


@functools.cache
def why_no_gpu():
    try:
        rl.System("cuda").close()
    except rl.BackendUnavailable as error:
        return str(error)
    return None


def require_gpu():
    if problem := why_no_gpu():
        (pytest.fail if os.environ.get("RINGLET_REQUIRE_GPU") else pytest.skip)(problem)


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        require_gpu()
    return request.param


@pytest.fixture(scope="module")
def system(backend):
    """One system for a whole file, since each new one loads its actors' code again."""
    with rl.System(backend, cpu_threads=2) as shared:
        yield shared


@pytest.fixture(scope="module")
def gpu_system():
    require_gpu()
    with rl.System("cuda") as shared:
        yield shared


@pytest.fixture
def run_script(tmp_path, backend):
    """Runs a program in a process of its own, which must end by itself."""

    def run(text, **environment):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(text))
        here = os.path.dirname(__file__)
        paths = os.pathsep.join([here, os.environ.get("PYTHONPATH", "")])
        variables = os.environ | {"RINGLET_BACKEND": backend, "PYTHONPATH": paths} | environment
        return subprocess.run(
            [sys.executable, script], env=variables, capture_output=True, text=True, timeout=100
        )

    return run
