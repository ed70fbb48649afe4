"""Every error that tiers raises on purpose. Messages name the file, the cause and the way out."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class TiersError(Exception):
    """Base class: something is wrong with the input, not with the program."""


class AudioError(TiersError):
    """A recording is missing, unreadable or unusable."""


class FormatError(TiersError):
    """A text, label or table file cannot be understood."""


class LexiconError(TiersError):
    """A word has no pronunciation, or a phone is unknown."""


class ModelError(TiersError):
    """A model file is damaged, or a model cannot do what was asked."""


class SearchError(TiersError):
    """No path through the graph fits the recording, which is too short for it."""


class MismatchError(TiersError):
    """A transcript does not belong to its recording."""


class LimitError(TiersError):
    """An input is past a limit stated in the manual."""


class OutputError(TiersError):
    """An output cannot be written, or would destroy something."""


class TiersWarning(UserWarning):
    """A result was produced, but deserves a look."""


def warn(message: object) -> None:
    warnings.warn(str(message), TiersWarning, stacklevel=3)


def unforeseen(error: Exception) -> str:
    """What to say of an error that is not one of ours.

    Compiled code turns Ctrl-C into a SystemError, which is raised here as what it was.
    """
    cause: BaseException | None = error
    while cause := cause and (cause.__cause__ or cause.__context__):
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
    if isinstance(error, MemoryError):
        return "out of memory; run again with fewer --jobs"
    return f"a fault in tiers, please report it: {error!r}"


def named(error: TiersError, name: object) -> TiersError:
    """The same error, sure to name the file that it is about."""
    return error if str(error).startswith(str(name)) else type(error)(f"{name}: {error}")


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Our errors in the block name this file."""
    try:
        yield
    except TiersError as error:
        raise named(error, name) from None
