"""Running a job on each recording, and the account of how it went."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tiers.batch.doubts import Doubts
from tiers.corpus import OnFailure, Recording
from tiers.errors import TiersError, TiersWarning
from tiers.util import parallel

if TYPE_CHECKING:
    from pandas import DataFrame

Result = TypeVar("Result")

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

    def note(self, name: str, doubts: Doubts) -> None:
        """Enter the doubts about the file called `name`."""
        self.concerns += [(name, *concern) for concern in doubts.concerns]
        self.guesses |= doubts.guesses
        for tier_and_reason in doubts.unaligned.items():
            self.unaligned.setdefault(tier_and_reason, []).append(name)

    @property
    def words_left_out(self) -> int:
        """How many of the transcripts' words got no interval."""
        from tiers.alignment.result import NOT_HEARD

        return sum(len(label.split()) for *_, label, _, why in self.concerns if why == NOT_HEARD)

    def to_frame(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(self.rows, columns=list(self.columns))

    def __repr__(self) -> str:
        return f"<Report: {self.done} done, {len(self.failures)} failed, {len(self.rows)} rows>"


def attempt_each(
    job: Callable[[Recording], Result],
    recordings: Sequence[Recording],
    report: Report,
    *,
    jobs: int | None,
    description: str,
    on_failure: OnFailure | None,
) -> Iterator[tuple[Recording, Result]]:
    """Yield each recording that gives a result, in order, and enter the others in `report`.

    A failure goes to `on_failure` as it happens, or else becomes a warning.
    """
    if jobs is None and any(size > _WORTH_WORKERS for size in accumulate(map(_size, recordings))):
        jobs = -1
    outcomes = parallel.run(partial(_attempt, job), recordings, jobs=jobs, description=description)
    for recording, (result, messages) in zip(recordings, outcomes, strict=True):
        report.warnings += messages
        if not isinstance(result, TiersError):
            report.done += 1
            yield recording, result
            continue
        report.failures.append(Failure(recording, result))
        if on_failure is None:
            warnings.warn(str(result), TiersWarning, stacklevel=3)
        else:
            on_failure(recording, result)


def _size(recording: Recording) -> int:
    with suppress(OSError):
        return os.path.getsize(recording.audio)
    return 0


def _attempt(
    job: Callable[[Recording], Result], recording: Recording
) -> tuple[Result | TiersError, list[str]]:
    result: Result | TiersError
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TiersWarning)
        try:
            result = job(recording)
        except TiersError as error:
            result = named_error(recording, error)
        except MemoryError:
            result = TiersError(_naming(recording, "out of memory; run again with fewer --jobs"))
        except Exception as error:
            result = TiersError(
                _naming(recording, f"a fault in tiers, please report it: {error!r}")
            )
    ours = (each.message for each in caught if issubclass(each.category, TiersWarning))
    return result, list(dict.fromkeys(_naming(recording, message) for message in ours))


def named_error(recording: Recording, error: TiersError) -> TiersError:
    """A new error, which holds no traceback and so none of the recording's arrays."""
    return type(error)(_naming(recording, error))


def _naming(recording: Recording, message: object) -> str:
    """The message, led by the recording's path unless it or a file beside it leads already."""
    text = str(message)
    files = (os.fspath(each) for each in (recording.audio, *recording.companions))
    return text if text.startswith(tuple(files)) else f"{recording.audio}: {text}"
