"""Running a job on each recording, and the account of how it went."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tiers.batch.doubts import Doubts
from tiers.corpus import OnFailure, Recording
from tiers.corpus.attempts import attempt_each, named_error
from tiers.errors import TiersError, warn

if TYPE_CHECKING:
    from pandas import DataFrame


_WORTH_WORKERS = 2**26  # Bytes of audio: over half an hour.


class Failure(NamedTuple):
    """A recording that gave no result. The error's message names the file and the cause."""

    recording: Recording
    error: TiersError


@dataclass(repr=False)
class Report:
    """What became of each recording, and the table that the job made.

    `done` counts the recordings with a result, `skipped` those of them that an earlier run had
    finished, and `corrected` lists outputs that someone has edited and that were kept.
    `concerns` has a row for each doubtful stretch: the file, start, end, label, confidence and
    reason. `unaligned` lists the files where a tier was passed over, by its name and the reason.
    `not_for_praat` lists the recordings that Praat would shift in time, or cannot open.
    """

    columns: Sequence[str] = ()
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    done: int = 0
    skipped: int = 0
    corrected: list[Path] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    guesses: dict[str, tuple[str, ...]] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    concerns: list[tuple[str, float, float, str, float, str]] = field(default_factory=list)
    unaligned: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    not_for_praat: list[Path] = field(default_factory=list)

    def note(self, name: str, doubts: Doubts) -> None:
        """Enter the doubts about the file called `name`."""
        self.concerns += [(name, *concern) for concern in doubts.concerns]
        self.guesses |= doubts.guesses
        for tier_and_reason in doubts.unaligned.items():
            self.unaligned.setdefault(tier_and_reason, []).append(name)

    def fail(self, recording: Recording, error: TiersError, on_failure: OnFailure | None) -> None:
        """Enter a failure, which also goes to `on_failure`, or else becomes a warning."""
        self.failures.append(Failure(recording, error := named_error(recording, error)))
        if on_failure is None:
            warn(error)
        else:
            on_failure(recording, error)

    @property
    def words_left_out(self) -> int:
        """How many of the transcripts' words got no interval."""
        from tiers.alignment.result import NOT_HEARD

        return sum(len(label.split()) for *_, label, _, why in self.concerns if why == NOT_HEARD)

    def to_frame(self) -> DataFrame:
        from pandas import DataFrame

        return DataFrame(self.rows, columns=list(self.columns))

    def __repr__(self) -> str:
        return f"<Report: {self.done} done, {len(self.failures)} failed, {len(self.rows)} rows>"


def run_batch[Result](
    job: Callable[[Recording], Result],
    recordings: Sequence[Recording],
    report: Report,
    *,
    jobs: int | None,
    description: str,
    on_failure: OnFailure | None,
) -> Iterator[tuple[Recording, Result]]:
    """Yield each recording that gives a result, in order, and enter the others in `report`."""
    if jobs is None and any(
        size > _WORTH_WORKERS for size in accumulate(map(file_size, recordings))
    ):
        jobs = -1
    for outcome in attempt_each(
        job,
        recordings,
        on_failure=lambda recording, error: report.fail(recording, error, on_failure),
        on_warning=report.warnings.append,
        jobs=jobs,
        description=description,
    ):
        report.done += 1
        yield outcome


def file_size(recording: Recording) -> int:
    with suppress(OSError):
        return os.path.getsize(recording.audio)
    return 0
