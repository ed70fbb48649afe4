"""Set up `.venv` in this checkout and run something in it. Needs only Python 3.14.

python run.py demo            align and draw a bundled sentence
python run.py test [ARGS]     run the tests; ARGS go to pytest
python run.py lint            run ruff and mypy
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {"demo": "", "test": "[test]", "lint": "[lint]"}


def python(*arguments: str, folder: Path = ROOT) -> None:
    if status := subprocess.call([str(PYTHON), "-m", *arguments], cwd=folder):
        sys.exit(status)


def interpreter() -> str:
    """The Python that `.python-version` names, whichever one is running this script."""
    wanted = (ROOT / ".python-version").read_text().strip()
    if sys.version.startswith(f"{wanted}."):
        return sys.executable
    return shutil.which(f"python{wanted}") or sys.exit(
        f"Install Python {wanted}, and run this with it."
    )


def set_up(task: str) -> None:
    """Install what the task needs, unless that was done since setup.cfg last changed."""
    installed = ENVIRONMENT / f"installed-for-{task}"
    settings = (ROOT / "setup.cfg").read_bytes()
    if installed.exists() and installed.read_bytes() == settings:
        return
    print(f"Installing into {ENVIRONMENT}; this takes a minute or two.", file=sys.stderr)
    if not any(ENVIRONMENT.glob("installed-for-*")):
        subprocess.run([interpreter(), "-m", "venv", ENVIRONMENT], cwd=ROOT, check=True)
    python("pip", "install", "--quiet", "--disable-pip-version-check", "-e", f".{EXTRAS[task]}")
    installed.write_bytes(settings)


def main() -> None:
    task, *arguments = sys.argv[1:] or [""]
    if task not in EXTRAS:
        sys.exit(__doc__)
    set_up(task)
    if task == "demo":
        python("tiers", "demo", *arguments, folder=Path.cwd())
    elif task == "test":
        python("pytest", *arguments)
    else:
        python("ruff", "check", ".")
        python("ruff", "format", "--check", ".")
        python("mypy", "tiers")


if __name__ == "__main__":
    main()
