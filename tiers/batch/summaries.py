"""The tables beside the TextGrids: confidences, what to check by hand, and guessed words.

Each TextGrid's receipt keeps its share of them, so that they can be put together again after a
run that skipped it, or that was about other recordings.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from tiers.annotation import COLUMNS
from tiers.batch.doubts import Doubts
from tiers.batch.notes import Notes, confidences_in
from tiers.batch.outputs import RECEIPTS, FileState, Output, is_among, spare_output
from tiers.batch.report import Report
from tiers.io.tables import format_table, tsv_cell

CHECK_COLUMNS = ("textgrid", "start", "end", "label", "confidence", "reason")


def _confidence_lines(name: str, notes: Notes) -> Iterator[str]:
    for tier, rows in confidences_in(notes).items():
        prefix = f"{tsv_cell(name)}\t{tsv_cell(tier)}\t"
        for start, end, label, confidence in rows:
            yield f"{prefix}{start:.4f}\t{end:.4f}\t{tsv_cell(label)}\t{confidence:.3f}\n"


def summarise(
    report: Report,
    folder: Path,
    results: Iterable[tuple[str, Notes]],
    names: set[str],
    inputs: list[Any],
    *,
    aligned: bool,
) -> None:
    """Write the folder's tables from the `results` of a run over the TextGrids called `names`."""
    confidences = spare_output(folder, "confidences.tsv", inputs)
    concerns = []
    with confidences.open() as stream:
        stream.write(format_table(["textgrid", *COLUMNS], []))
        for name, notes in chain(results, _from_other_runs(folder, names)):
            stream.write("".join(_confidence_lines(name, notes)))
            concerns += [(name, *concern) for concern in notes.get("concerns", ())]
            if name in names:
                report.note(name, Doubts.from_notes(notes))
            report.guesses |= {word: tuple(each) for word, each in notes.get("guesses", {}).items()}
    report.files["confidences"] = confidences.path
    if not aligned:
        return
    concerns.sort(key=lambda row: row[4])
    report.rows = [row for row in concerns if row[0] in names]
    failed = [
        (f"{r.name}.TextGrid", *[None] * 3, 0, f"failed: {why}") for r, why in report.failures
    ]
    table = spare_output(folder, "check.tsv", inputs)
    table.write(format_table(CHECK_COLUMNS, [*failed, *concerns]).encode(errors="replace"), {})
    report.files["check"] = table.path
    write_guesses(report, folder, "guesses.dict", inputs)


def _from_other_runs(folder: Path, names: set[str]) -> Iterator[tuple[str, Notes]]:
    for receipt in sorted((folder / RECEIPTS).rglob("*.TextGrid.json")):
        name = receipt.relative_to(folder / RECEIPTS).with_suffix("").as_posix()
        if name not in names and (output := Output(folder, name)).matches_notes:
            yield name, output.notes


def write_guesses(report: Report, folder: Path, name: str, inputs: list[Any]) -> None:
    """Write the report's guesses as a lexicon, beside any that the user has corrected."""
    first = Output(folder, name)
    if first.state is FileState.EDITED and not is_among(first.path, inputs):
        report.warnings.append(
            f"{first.path} has been edited but was not used; add --lexicon {first.path}"
        )
    lexicon = spare_output(folder, name, inputs)
    if report.guesses:
        entries = sorted(report.guesses.items())
        lexicon.write("".join(f"{w}\t{' '.join(phones)}\n" for w, phones in entries).encode(), {})
        report.files["guesses"] = lexicon.path
    elif lexicon.state is FileState.UNTOUCHED and not report.failures:
        lexicon.path.unlink()
