"""Kernels are compiled once, with a notice, and still run where nothing can be stored."""

import os
import subprocess
import sys

from commands import ROOT

PROGRAM = """
from tiers.util.jit import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), double(0.5))
"""


def notices(folder):
    if not (folder / "program.py").exists():
        (folder / "program.py").write_text(PROGRAM)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "XDG_CACHE_HOME": str(folder / "home")}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, folder / "program.py"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.stdout == "42 1.0\n", result.stderr
    return result.stderr


def test_compiling_is_announced_once_and_then_not_needed(tmp_path):
    assert notices(tmp_path).count("happens once") == 1
    assert notices(tmp_path) == ""


def test_with_nowhere_to_write_the_notice_names_the_way_out(tmp_path):
    # Root ignores permissions, but nobody can make a folder where there is a file.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert "NUMBA_CACHE_DIR" in notices(tmp_path)
