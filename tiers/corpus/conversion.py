"""Label files from one format to another."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tiers.annotation import Annotation
from tiers.corpus.folders import walk
from tiers.corpus.manifests import confined
from tiers.errors import FormatError, OutputError, TiersError, warn
from tiers.files import PathLike
from tiers.formats import (
    EXTENSIONS,
    FORMATS,
    Choice,
    has_times,
    read_annotations,
    write_annotation,
    write_annotations,
)
from tiers.formats.times import spanning
from tiers.io.audio import open_audio

_MANY = (".mlf", ".ctm")


def convert(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    to: str | None = None,
    tier: Choice = None,
    encoding: str = "utf-8",
    sample_rate: int | None = None,
    on_failure: Callable[[Path, TiersError], None] | None = None,
) -> list[Path]:
    """Convert label files, or folders of them, and return the paths written.

    `output` is a file whose extension names its format, or else a folder that gets a file for
    each recording, in the format `to`. No existing file is replaced. A file that fails goes to
    `on_failure`, or else becomes a warning.
    """

    def fail(path: Path, error: TiersError) -> None:
        if on_failure is None:
            warn(error)
        else:
            on_failure(path, error)

    def write(annotation: Annotation, path: Path) -> Path:
        _refuse_existing(path)
        write_annotation(
            annotation, path, format=to, tier=tier, encoding=encoding, sample_rate=sample_rate
        )
        return path

    labels = read_label_files(inputs, sample_rate=sample_rate, on_failure=fail)
    target = Path(output)
    if to is not None and to not in EXTENSIONS:
        raise FormatError(f"no format {to!r}; choose from {', '.join(EXTENSIONS)}")
    if target.suffix.lower() not in FORMATS:
        written = []
        for name, annotation in labels:
            path = target / f"{confined(name)}{EXTENSIONS[to or 'textgrid']}"
            try:
                written.append(write(annotation, path))
            except TiersError as error:
                fail(path, error)
        return written
    _refuse_existing(target)
    if not (found := list(labels)):
        raise FormatError(f"{target}: not written, as there are no timed labels to put in it")
    if len(found) > 1 and target.suffix.lower() not in _MANY:
        raise OutputError(
            f"{target}: holds one recording, not {len(found)}; give a folder and --to"
        )
    if len(dict(found)) < len(found):
        raise OutputError(f"{target}: two inputs have the same name; give the folder above them")
    if target.suffix.lower() not in _MANY:
        return [write(found[0][1], target)]
    write_annotations(dict(found), target, tier=tier)
    return [target]


def read_label_files(
    inputs: PathLike | Iterable[PathLike],
    *,
    sample_rate: int | None,
    on_failure: Callable[[Path, TiersError], None],
) -> Iterator[tuple[str, Annotation]]:
    """Each recording's name, with its sub-folder, and its labels, from files and folders."""
    for folder, paths in _groups([inputs] if isinstance(inputs, str | os.PathLike) else inputs):
        try:
            yield from _read_together(folder, paths, sample_rate)
        except TiersError as error:
            on_failure(paths[0], error)


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise OutputError(f"{path}: exists already; choose another name, or delete it first")


def _groups(inputs: Iterable[PathLike]) -> list[tuple[str, list[Path]]]:
    """Files that differ only in extension, such as TIMIT's .wrd and .phn, with their sub-folder."""
    groups: dict[tuple[str, Path], list[Path]] = {}
    for source in map(Path, inputs):
        paths = list(_label_files(source)) if source.is_dir() else [source]
        if not paths:
            raise FormatError(f"{source}: no label files found in it")
        for path in paths:
            folder = path.parent.relative_to(source).as_posix() if source.is_dir() else "."
            groups.setdefault((folder, path.with_suffix("")), []).append(path)
    return [(folder, paths) for (folder, _), paths in groups.items()]


def _label_files(root: Path) -> Iterator[Path]:
    """Tables are left out: in a folder they are more often manifests or measurements."""
    for folder, names in walk(root):
        for name in names:
            suffix = Path(name).suffix.lower()
            if FORMATS.get(suffix) not in (None, "tsv", "csv") or (
                suffix == ".json" and _is_transcript(folder / name)
            ):
                yield folder / name


def _is_transcript(path: Path) -> bool:
    with suppress(TiersError):
        return has_times(path)
    return False


def _rate_beside(path: Path) -> int | None:
    """TIMIT's files count the samples of the recording that has their name, if there is one."""
    if FORMATS.get(path.suffix.lower()) == "timit":
        for suffix in (".wav", ".WAV", ".sph", ".SPH", ".flac"):
            with suppress(TiersError), open_audio(path.with_suffix(suffix)) as stream:
                return stream.samplerate
    return None


def _read_together(
    folder: str, paths: list[Path], sample_rate: int | None
) -> list[tuple[str, Annotation]]:
    merged: dict[str, Annotation] = {}
    for path in paths:
        if path.suffix.lower() == ".lab" and not has_times(path):
            continue  # A transcript.
        rate = sample_rate or _rate_beside(path)
        for name, annotation in read_annotations(path, sample_rate=rate).items():
            if earlier := merged.get(name):
                duration = max(annotation.duration, earlier.duration)
                start = min(annotation.start, earlier.start)
                annotation = spanning([*annotation, *earlier], duration, start)
            merged[name] = annotation
    return [(str(confined(f"{folder}/{name}")), each) for name, each in merged.items()]
