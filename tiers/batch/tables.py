"""Batches that give one table."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TextIO

from tiers.annotation import Annotation
from tiers.batch.destinations import guard_output, guard_path, replacing, table_of
from tiers.batch.doubts import Doubts
from tiers.batch.report import Report, run_batch
from tiers.corpus import OnFailure, Recording
from tiers.files import PathLike, open_text
from tiers.io.tables import print_table, separator_for

Rows = list[tuple[Any, ...]]
Destination = PathLike | TextIO | None


class DoubtedRows(NamedTuple):
    rows: Rows
    doubts: Doubts


def with_doubts(rows: Iterable[tuple[Any, ...]], alignment: Annotation) -> DoubtedRows:
    """What a job of `tabulate` returns so that the report has the same doubts as `align`'s."""
    return DoubtedRows(list(rows), Doubts.of(alignment))


def guard_destination(
    output: Destination, inputs: Iterable[PathLike], columns: Sequence[str] | None = None
) -> None:
    """Refuse early what `deliver` would refuse, and any of the run's `inputs`."""
    if isinstance(output, str | os.PathLike):
        guard_path(output, inputs)
        if columns is not None:
            guard_output(output, (), table_of(columns))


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
    results = run_batch(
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
        with replacing(output, table_of(columns)) as temporary, open_text(temporary) as stream:
            print_table(stream, columns, rows, separator_for(output))
    else:
        print_table(output, columns, rows)
