"""Label files in, label files out. docs/formats.md describes each format."""

import os
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from pathlib import Path

from tiers.annotation import Annotation, Tier
from tiers.errors import FormatError
from tiers.files import PathLike, file_identity, read_text, write_text
from tiers.formats import lines, table, textgrid

# The extension that each format is written with.
EXTENSIONS = {
    "textgrid": ".TextGrid",
    "short-textgrid": ".TextGrid",
    "elan": ".eaf",
    "htk": ".lab",
    "xwaves": ".lab",
    "mlf": ".mlf",
    "timit": ".phn",
    "ctm": ".ctm",
    "tsv": ".tsv",
    "csv": ".csv",
}
# The format that each lower-case extension stands for.
FORMATS = {extension.lower(): name for name, extension in reversed(EXTENSIONS.items())}
FORMATS |= {".wrd": "timit", ".rec": "htk", ".segs": "xwaves"}


def _format_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise FormatError(f"{path}: not a label format; the extensions are {', '.join(FORMATS)}")
    return FORMATS[suffix]


def read_annotations(path: PathLike, *, sample_rate: int | None = None) -> dict[str, Annotation]:
    """The annotations in a file by recording: MLF and CTM files may hold many.

    TIMIT's files count samples, at `sample_rate` (16 kHz unless given).
    """
    format, stem = _format_of(path), Path(path).stem
    if format == "elan":
        from tiers.formats import elan

        return {stem: elan.read(path)}
    if format in ("tsv", "csv"):
        return {stem: table.read(path)}
    text = read_text(path)
    if format == "mlf":
        return lines.parse_mlf(text, path)
    if format == "ctm":
        return lines.parse_ctm(text, path, "phones" if "phone" in stem.lower() else "words")
    if format == "timit":
        name = "words" if Path(path).suffix.lower() == ".wrd" else "phones"
        return {stem: lines.parse_timit(text, path, name, sample_rate or lines.TIMIT_RATE)}
    return {stem: (textgrid.parse if format == "textgrid" else lines.parse_lab)(text, path)}


def read_annotation(
    path: PathLike, *, recording: str | None = None, sample_rate: int | None = None
) -> Annotation:
    """The annotation in a label file. `recording` picks one from a file that holds many."""
    if _format_of(path) not in ("mlf", "ctm"):
        return read_annotations(path, sample_rate=sample_rate)[Path(path).stem]
    count, by_name = _index(os.path.abspath(path), file_identity(path))
    matches = by_name.get(recording, [])
    if len(matches) != 1:
        raise FormatError(
            f"{path}: holds {count} recordings"
            + (f", {len(matches)} of them named {recording!r}" if recording else "")
            + "; `tiers convert` gives each a file of its own"
        )
    return deepcopy(matches[0])


@lru_cache(maxsize=1)
def _index(path: str, _identity: object) -> tuple[int, dict[str | None, list[Annotation]]]:
    """A corpus asks one file for each of its recordings in turn, so it is parsed only once."""
    annotations = read_annotations(path)
    by_name: dict[str | None, list[Annotation]] = {}
    for name, annotation in annotations.items():
        for key in {None, name, Path(name).name}:
            by_name.setdefault(key, []).append(annotation)
    return len(annotations), by_name


def _one_tier(annotation: Annotation, name: str | None, path: PathLike) -> Tier:
    if name is None and len(annotation.tiers) == 1:
        return annotation.tiers[0]
    name = name or ("words" if Path(path).suffix.lower() in (".wrd", ".ctm") else "phones")
    if name not in annotation:
        raise FormatError(
            f"{path}: there is no tier {name!r} to write; "
            f"choose one of {', '.join(annotation.names)} with --tier"
        )
    return annotation[name]


def write_annotations(
    annotations: Mapping[str, Annotation], path: PathLike, *, tier: str | None = None
) -> None:
    """Write one tier of many recordings, by name, to one MLF or CTM file."""
    format = _format_of(path)
    if format not in ("mlf", "ctm"):
        raise FormatError(f"{path}: only .mlf and .ctm files hold several recordings")
    tiers = {name: _one_tier(each, tier, path) for name, each in annotations.items()}
    write_text(path, lines.render_mlf(tiers) if format == "mlf" else lines.render_ctm(tiers, path))


def write_annotation(
    annotation: Annotation,
    path: PathLike,
    *,
    format: str | None = None,
    tier: str | None = None,
    encoding: str = "utf-8",
    sample_rate: int | None = None,
) -> None:
    """Write a label file, whole or not at all, in `format` or else as its extension says.

    `tier` writes that tier alone. Formats that hold one tier take `phones` by default, except
    `.wrd` and `.ctm`, which take `words`.
    """
    format = format or _format_of(path)
    if format not in EXTENSIONS:
        raise FormatError(f"{path}: no format {format!r}; choose from {', '.join(EXTENSIONS)}")
    if tier is not None or format in ("htk", "xwaves", "timit", "mlf", "ctm"):
        only = _one_tier(annotation, tier, path)
        annotation = Annotation([only], annotation.duration, annotation.audio)
    if format == "elan":
        from tiers.formats import elan

        return elan.write(annotation, path)
    renderers = {
        "textgrid": lambda: textgrid.render(annotation, path),
        "short-textgrid": lambda: textgrid.render(annotation, path, short=True),
        "htk": lambda: lines.render_htk(only),
        "xwaves": lambda: lines.render_xwaves(only, annotation.duration, path),
        "timit": lambda: lines.render_timit(only, path, sample_rate or lines.TIMIT_RATE),
        "mlf": lambda: lines.render_mlf({Path(path).stem: only}),
        "ctm": lambda: lines.render_ctm({Path(path).stem: only}, path),
        "tsv": lambda: table.render(annotation, "\t"),
        "csv": lambda: table.render(annotation, ","),
    }
    write_text(path, renderers[format](), encoding=encoding)
