"""Where the rmqconform program is."""

import functools
import os
from pathlib import Path

from .control import ClusterError


def program_path() -> str:
    """RMQCONFORM_PROGRAM, or else the program that was installed with this package."""
    return os.environ.get("RMQCONFORM_PROGRAM") or _installed_program()


@functools.cache
def _installed_program() -> str:
    # pip puts it into PREFIX/bin, and this package into PREFIX/lib/pythonX.Y/site-packages or, with --target, PREFIX.
    for prefix in list(Path(__file__).absolute().parents)[1:6]:
        if (prefix / "bin/rmqconform").is_file():
            return str(prefix / "bin/rmqconform")
    raise ClusterError("the rmqconform program is missing; install the wheel again, or set RMQCONFORM_PROGRAM")
