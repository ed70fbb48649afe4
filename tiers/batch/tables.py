"""Batches that give one table."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from tiers.annotation import Annotation
from tiers.batch.doubts import Doubts
from tiers.batch.outputs import guard_output
from tiers.batch.report import Report, attempt_each
from tiers.corpus import OnFailure, Recording
from tiers.files import PathLike
from tiers.io.tables import print_table, write_table

Rows = list[tuple[Any, ...]]
Destination = PathLike | TextIO | None


class DoubtedRows(NamedTuple):
    rows: Rows
    doubts: Doubts


def with_doubts(rows: Iterable[tuple[Any, ...]], alignment: Annotation) -> DoubtedRows:
    """What a job of `tabulate` returns so that the report has the same doubts as `align`'s."""
    return DoubtedRows(list(rows), Doubts.of(alignment))


def guard_destination(output: Destination, inputs: Iterable[Path]) -> None:
    if isinstance(output, str | os.PathLike):
        guard_output(output, inputs)


def tabulate(
    job: Callable[[Recording], Rows | DoubtedRows],
    recordings: list[Recording],
    columns: Sequence[str],
    output: Destination,
    description: str,
    jobs: int | None,
    on_failure: OnFailure | None,
) -> Report:
    """Send each recording's rows to `output` as they come, or keep them in the report."""
    report = Report(["audio", *columns])
    results = attempt_each(
        job, recordings, report, jobs=jobs, description=description, on_failure=on_failure
    )

    def rows() -> Iterator[tuple[Any, ...]]:
        for recording, found in results:
            if isinstance(found, DoubtedRows):
                report.note(str(recording.audio), found.doubts)
                found = found.rows
            yield from ((str(recording.audio), *row) for row in found)

    if output is None:
        report.rows += rows()
    else:
        deliver(output, report.columns, rows())
    return report


def deliver(
    output: PathLike | TextIO, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    if isinstance(output, str | os.PathLike):
        write_table(output, columns, rows)
    else:
        print_table(output, columns, rows)
