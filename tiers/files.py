"""Reading text as people save it, and writing files whole or not at all."""

import math
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from tiers import limits
from tiers.errors import FormatError, OutputError

PathLike = str | os.PathLike[str]

PACKAGE = Path(__file__).parent
# A wheel has the checkout's lexicons/ inside the package; see setup.cfg.
LEXICONS = PACKAGE / "lexicons" if (PACKAGE / "lexicons").is_dir() else PACKAGE.parent / "lexicons"

# In order of preference. Ranked by how natural the text looks, short files and IPA are misread.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# Other alphabets, read as Windows-1252, are runs of accented letters that no Western word has.
_GARBLED = re.compile(r"(?:[^\0-\x7f\s]?[À-ÿ]){4}")


def read_bytes(path: PathLike) -> bytes:
    """The content of a text file that is within the limit."""
    try:
        size = os.stat(path).st_size
        limits.enforce(path, size, limits.TEXT_FILE_BYTES, "bytes", "split the file")
        return Path(path).read_bytes()
    except OSError as error:
        raise FormatError(f"{path}: cannot be read ({error.strerror})") from error


def read_text(path: PathLike, *, keep_returns: bool = False) -> str:
    """A file's text, with accents composed and every line ending in a line feed.

    `keep_returns` spares the carriage returns of a file whose first line ends without one.
    """
    from charset_normalizer import from_bytes

    matches = from_bytes(read_bytes(path), cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    text = str(match)
    if match is None or "\0" in text or (match.encoding == "cp1252" and _GARBLED.search(text)):
        raise FormatError(f"{path}: not a text file that can be read; save it as UTF-8 text")
    if not keep_returns or "\r" in text.partition("\n")[0]:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.lstrip("\ufeff"))


def caseless(name: str) -> str:
    """A file's name as macOS compares it: in any letter case, with accents composed or not."""
    return unicodedata.normalize("NFC", name).casefold()


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path beside `path`, which becomes `path` only if the block succeeds.

    The temporary name ends in `.part`, so tell a library that writes it which format to use.
    """
    target = Path(os.path.realpath(path) if os.path.islink(path) else path)
    temporary = target.parent / f".{os.urandom(6).hex()}.part"
    try:
        if target.exists() and not target.is_file():
            raise OutputError(f"{path}: is a folder or a device; give the name of a file")
        if not target.parent.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        os.replace(temporary, target)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written ({error.strerror or error})") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def open_text(path: Path) -> TextIO:
    """A stream for a text file of ours."""
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


def write_text(path: PathLike, text: str, *, encoding: str = "utf-8") -> None:
    """Write a text file whole or not at all."""
    with atomic_write(path) as temporary:
        temporary.write_bytes(text.encode(encoding, errors="backslashreplace"))


def file_identity(path: PathLike) -> tuple[int, ...] | None:
    """Changes whenever the file does: its size, its times or its place on the disk."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
