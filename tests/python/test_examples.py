"""Each example checks its own result. The Python in the README and the manual must run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("name", "needs", "arguments", "last_word"),
    [("clinics", "simpy", ["--clinics", "300"], "SimPy"), ("features", "torch", [], "flagged")],
)
def test_an_example(run_script, name, needs, arguments, last_word):
    pytest.importorskip(needs)
    folder = ROOT / "examples" / name
    result = run_script(f"""
        import runpy, sys
        sys.path.insert(0, {str(folder)!r})
        sys.argv[1:] = {arguments!r}
        runpy.run_path({str(folder / "main.py")!r}, run_name="__main__")
    """)
    assert result.returncode == 0, result.stderr
    assert last_word in result.stdout


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/python-actors.md"])
def test_the_blocks_of_a_page_run_as_one_program(run_script, page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    result = run_script("\n".join(blocks))
    assert blocks
    assert result.returncode == 0, result.stderr
