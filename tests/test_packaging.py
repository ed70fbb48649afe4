import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from commands import ROOT

import tiers

SOURCES = ["tiers", "lexicons"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel, built from a copy of the sources and unpacked outside the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    for name in SOURCES:
        shutil.copytree(ROOT / name, folder / "source" / name, ignore=lambda *_: ["__pycache__"])
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder / "source")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, "source"]
    built = subprocess.run(build, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_has_every_file(installed):
    def names(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}

    assert names(ROOT / "tiers") <= names(installed / "tiers")
    assert names(ROOT / "lexicons") == names(installed / "tiers/lexicons")


def test_the_demo_runs_from_a_read_only_wheel_and_compiles_once(installed, tmp_path):
    # Root ignores permissions, but nobody can make a folder where there is a file.
    for package in installed.glob("tiers/**/__init__.py"):
        (package.parent / "__pycache__").touch()
    environment = os.environ | {"PYTHONPATH": str(installed), "XDG_CACHE_HOME": str(tmp_path)}
    environment.pop("NUMBA_CACHE_DIR", None)

    def python(*arguments):
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
        result = subprocess.run([sys.executable, *arguments], **options)
        assert result.returncode == 0, result.stderr
        return result.stdout + result.stderr

    assert str(installed) in python("-c", "from tiers.files import LEXICONS; print(LEXICONS)")
    assert "happens once" in python("-m", "tiers", "demo")
    assert "selfish" in tiers.read_annotation(tmp_path / "tiers-demo/demo.TextGrid")["words"].labels
    assert (tmp_path / "tiers-demo/demo.png").read_bytes().startswith(b"\x89PNG")
    assert "Compiling" not in python("-m", "tiers", "align", "tiers-demo", "-o", "out")


def test_every_public_name_exists():
    assert all(callable(getattr(tiers, name)) for name in tiers.__all__)
