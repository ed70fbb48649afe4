"""Praat itself, as an oracle."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from needs import need

_LIST_TIERS = """
form Tiers
    sentence path
endform
Text writing preferences: "UTF-8"
Read from file: path$
tiers = Get number of tiers
for tier to tiers
    name$ = Get tier name: tier
    intervals = Is interval tier: tier
    appendInfo: "<tier>", name$
    if intervals
        count = Get number of intervals: tier
        for index to count
            start = Get start time of interval: tier, index
            finish = Get end time of interval: tier, index
            label$ = Get label of interval: tier, index
            appendInfo: "<row>", start, " ", finish, " ", label$
        endfor
    else
        count = Get number of points: tier
        for index to count
            time = Get time of point: tier, index
            label$ = Get label of point: tier, index
            appendInfo: "<row>", time, " ", time, " ", label$
        endfor
    endif
endfor
"""


def run_praat(script, *arguments):
    """What a script prints. Skips the test where Praat is not installed."""
    need(shutil.which("praat"), "Praat is not installed")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "script.praat")
        path.write_text(script, encoding="utf-8")
        command = ["praat", "--run", "--no-pref-files", "--utf8", path, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def tiers_in_praat(path):
    """A TextGrid as Praat reads it: (name, [(start, end, label), ...]) for each tier."""
    tiers = []
    for text in run_praat(_LIST_TIERS, Path(path).resolve()).split("<tier>")[1:]:
        name, *rows = text.split("<row>")
        cells = (row.split(" ", 2) for row in rows)
        tiers.append((name, [(float(start), float(end), label) for start, end, label in cells]))
    return tiers


def as_praat_lists(annotation):
    return [(tier.name, [row[:3] for row in tier.rows()]) for tier in annotation]
