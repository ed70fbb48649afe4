"""Kernels are compiled once, with a notice, and still run where nothing can be stored."""

import os
import subprocess
import sys

from commands import ROOT

PROGRAM = """
from collections import namedtuple
import tiers
tiers.__version__ = "{version}"
from tiers.util.jit import kernel

@kernel
def double(pair):
    return 2 * pair.first

{name} = namedtuple("{name}", "first second")
print(double({name}(21, 0)), double({name}(0.5, 0.0)))
"""


def notices(folder, version="1.0", name="Pair"):
    path, program = folder / "program.py", PROGRAM.format(version=version, name=name)
    if not path.exists() or path.read_text() != program:
        path.write_text(program)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "XDG_CACHE_HOME": str(folder / "home")}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, "-B", "-c", "import program"]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.stdout == "42 1.0\n", result.stderr
    return result.stderr


def test_an_earlier_releases_cache_does_no_harm(tmp_path):
    notices(tmp_path)
    assert "happens once" in notices(tmp_path, "1.1", "Couple")


def test_compiling_is_announced_once_and_then_not_needed(tmp_path):
    assert notices(tmp_path).count("happens once") == 1
    assert notices(tmp_path) == ""


def test_with_nowhere_to_write_the_notice_names_the_way_out(tmp_path):
    # Root ignores permissions, but nobody can make a folder where there is a file.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert "NUMBA_CACHE_DIR" in notices(tmp_path)


def test_a_numba_whose_insides_differ_still_loads_its_cache(tmp_path, monkeypatch):
    notices(tmp_path)
    breakage = "import numba.core.cpu, numba.core.runtime as r; del r.rtsys; import program"
    command = [sys.executable, "-B", "-c", breakage]
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("42 1.0\n", "")
