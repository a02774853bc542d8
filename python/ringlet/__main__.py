"""Runs the `ringlet` command, which is part of the package."""

import os
import signal
import sys
from pathlib import Path

from ._toolkit import wheel_toolkit


def main() -> None:
    """Replaces this process with the command."""
    if toolkit := wheel_toolkit():
        os.environ["CUDA_HOME"] = str(toolkit)
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    program = Path(__file__).parent / "bin" / "ringlet"
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
