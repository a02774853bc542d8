"""The stubs, the doc comments, and the device code of the other tests' actors."""

import ast
import inspect
from pathlib import Path

import pytest

import ringlet as rl
from counters import Counter
from ringlet import _model, _native
from test_subset import Everything
from workers import Größe, Station


def public(names):
    return {name for name in names if not name.startswith("_")}


def declared_in(node):
    return public(
        getattr(each, "name", None) or each.target.id
        for each in node.body
        if isinstance(each, ast.FunctionDef | ast.ClassDef | ast.AnnAssign)
    )


needs_cuda_build = pytest.mark.skipif(not hasattr(_native, "compile_for_gpu"), reason="no CUDA")


@needs_cuda_build
def test_the_stub_declares_what_the_extension_has():
    stub = ast.parse(Path(rl.__file__).with_name("_native.pyi").read_text())
    assert declared_in(stub) == public(vars(_native))
    for node in stub.body:
        if isinstance(node, ast.ClassDef):
            assert declared_in(node) == public(vars(getattr(_native, node.name))), node.name


def test_every_public_class_function_and_method_has_a_doc_comment():
    assert set(rl.__all__) == public(vars(rl))
    for name in rl.__all__:
        value = getattr(rl, name)
        if inspect.isclass(value) or inspect.isfunction(value):
            assert value.__doc__, name
            for member in public(vars(value)):
                if inspect.isfunction(function := getattr(value, member)):
                    assert function.__doc__, f"{name}.{member}"


@needs_cuda_build
@pytest.mark.parametrize("cls", [Counter, Everything, Größe, Station])
def test_handlers_compile_for_a_gpu(cls):
    report = _native.compile_for_gpu(_model.model_of(cls).native, rl.cpp_source(cls))
    assert "ringlet_ring" in report
