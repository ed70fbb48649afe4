"""Batches that give one table."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TextIO

from tiers.batch.destinations import guard_output, guard_path, replacing, table_of
from tiers.batch.report import Report, run_batch
from tiers.corpus import OnFailure, Recording
from tiers.files import PathLike, open_text
from tiers.io.tables import print_table, separator_for

Rows = list[tuple[Any, ...]]
Destination = PathLike | TextIO | None


def guard_destination(
    output: Destination, inputs: Iterable[PathLike], columns: Sequence[str] | None = None
) -> None:
    """Refuse early what `deliver` would refuse, and any of the run's `inputs`."""
    if isinstance(output, str | os.PathLike):
        guard_path(output, inputs)
        if columns is not None:
            guard_output(output, (), table_of(columns))


def tabulate(
    job: Callable[[Recording], Rows],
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
    rows = ((str(recording.audio), *row) for recording, found in results for row in found)
    if output is None:
        report.rows += rows
    else:
        deliver(output, report.columns, rows)
    return report


def deliver(
    output: PathLike | TextIO, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    if isinstance(output, str | os.PathLike):
        with replacing(output, table_of(columns)) as temporary, open_text(temporary) as stream:
            print_table(stream, columns, rows, separator_for(output))
    else:
        print_table(output, columns, rows)
