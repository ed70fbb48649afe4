"""Guessed pronunciations, as a lexicon that the user can correct and pass back."""

from pathlib import Path
from typing import Any

from tiers.batch.report import Report
from tiers.outputs import Output, State, is_among, spare_output


def write_guesses(report: Report, folder: Path, name: str, inputs: list[Any]) -> None:
    """Write the report's guesses as a lexicon, beside any that the user has corrected."""
    first = Output(folder, name)
    if first.state is State.EDITED and not is_among(first.path, inputs):
        report.warnings.append(
            f"{first.path} has been edited but was not used; add --lexicon {first.path}"
        )
    lexicon = spare_output(folder, name, inputs)
    if report.guesses:
        entries = sorted(report.guesses.items())
        lexicon.write("".join(f"{w}\t{' '.join(phones)}\n" for w, phones in entries).encode(), {})
        report.files["guesses"] = lexicon.path
    elif lexicon.state is State.UNTOUCHED and not report.failures:
        lexicon.path.unlink()
