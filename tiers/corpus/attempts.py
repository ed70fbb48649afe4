"""One job on many recordings, where a bad one costs no other its result."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from tiers.corpus.recording import OnFailure, Recording
from tiers.errors import TiersError, TiersWarning, unforeseen, warn
from tiers.util import parallel


def attempt_each[Item, Result](
    job: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    on_failure: OnFailure,
    on_warning: Callable[[str], None] = warn,
    **running: Any,
) -> Iterator[tuple[Item, Result]]:
    """Yield each item that gives a result, in order; `running` goes to `parallel.run`.

    An item is a recording, or has one as `.recording`. Errors and warnings name its file.
    """
    outcomes = parallel.run(partial(_attempt, job), items, **running)
    for item, (result, messages) in zip(items, outcomes, strict=True):
        for message in messages:
            on_warning(message)
        if isinstance(result, TiersError):
            on_failure(_recording_of(item), result)
        else:
            yield item, result


def _recording_of(item: Any) -> Recording:
    return getattr(item, "recording", item)


def _attempt[Item, Result](
    job: Callable[[Item], Result], item: Item
) -> tuple[Result | TiersError, list[str]]:
    recording = _recording_of(item)
    result: Result | TiersError
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TiersWarning)
        try:
            result = job(item)
        except TiersError as error:
            result = named_error(recording, error)
        except Exception as error:
            result = TiersError(_naming(recording, unforeseen(error)))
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
