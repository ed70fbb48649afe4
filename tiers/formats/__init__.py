"""Label files in, label files out. docs/formats.md describes each format."""

import os
import re
from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from functools import lru_cache
from pathlib import Path

from tiers.annotation import Annotation, Tier
from tiers.errors import FormatError
from tiers.files import PathLike, file_identity, read_text, write_text
from tiers.formats import htk, lines, subtitles, table, textgrid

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
    "srt": ".srt",
    "vtt": ".vtt",
}
# The format that each lower-case extension stands for.
FORMATS = {extension.lower(): name for name, extension in reversed(EXTENSIONS.items())}
FORMATS |= {".wrd": "timit", ".rec": "htk", ".segs": "xwaves"}
_READ_ONLY = {".json": "json", ".txt": "tsv"}
_ONE_TIER = ("htk", "xwaves", "timit", "mlf", "ctm")

Choice = str | Sequence[str] | None  # Of tiers, by name or kind.


def _format_of(path: PathLike, formats: Mapping[str, str] = FORMATS) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in formats:
        raise FormatError(f"{path}: not a label format; the extensions are {', '.join(formats)}")
    return formats[suffix]


def has_times(path: PathLike) -> bool:
    """Whether a file holds timed labels, where its extension does not settle that."""
    suffix = Path(path).suffix.lower()
    if suffix in (".txt", ".tsv", ".csv"):
        return table.is_timed_table(path)
    if suffix in (".lab", ".json"):
        return (lines.is_timed if suffix == ".lab" else subtitles.is_recognizers)(read_text(path))
    return True


def read_annotations(path: PathLike, *, sample_rate: int | None = None) -> dict[str, Annotation]:
    """The annotations in a file by recording: MLF and CTM files may hold many.

    TIMIT's files count samples, at `sample_rate` (16 kHz unless given).
    """
    format, stem = _format_of(path, FORMATS | _READ_ONLY), Path(path).stem
    if format == "elan":
        from tiers.formats import elan

        return {stem: elan.read(path)}
    if format in ("tsv", "csv"):
        return {stem: table.read(path)}
    text = read_text(path)
    if format == "mlf":
        return htk.parse_mlf(text, path)
    if format == "ctm":
        of_phones = re.search("(?<![a-z])phone", stem.lower())
        return lines.parse_ctm(text, path, "phones" if of_phones else "words")
    if format == "timit":
        name = "words" if Path(path).suffix.lower() == ".wrd" else "phones"
        return {stem: lines.parse_timit(text, path, name, sample_rate or lines.TIMIT_RATE)}
    parsers = {"textgrid": textgrid.parse, "json": subtitles.parse_json}
    parsers |= dict.fromkeys(["srt", "vtt"], subtitles.parse)
    return {stem: parsers.get(format, htk.parse_lab)(text, path)}


def read_annotation(
    path: PathLike, *, recording: str | None = None, sample_rate: int | None = None
) -> Annotation:
    """The annotation in a label file. `recording` picks one from a file that holds many."""
    format = _format_of(path, FORMATS | _READ_ONLY)
    if format == "elan":
        from tiers.formats import elan

        return elan.read(path, recording)
    if format not in ("mlf", "ctm"):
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


def _chosen(annotation: Annotation, choice: str | Sequence[str], path: PathLike) -> list[Tier]:
    tiers: dict[int, Tier] = {}
    for name in [choice] if isinstance(choice, str) else choice:
        if not (found := annotation.called(name)):
            raise FormatError(
                f"{path}: there is no tier {name!r} to write; "
                f"choose one of {', '.join(annotation.names)} with --tier"
            )
        tiers |= {id(tier): tier for tier in found}
    return list(tiers.values())


def _one_tier(annotation: Annotation, choice: Choice, path: PathLike) -> Tier:
    if not choice and len(annotation.tiers) == 1:
        return annotation.tiers[0]
    usual = "words" if Path(path).suffix.lower() in (".wrd", ".ctm") else "phones"
    only, *others = _chosen(annotation, choice or usual, path)
    if others:
        names = ", ".join(tier.name for tier in (only, *others))
        raise FormatError(f"{path}: this format holds one tier; choose one of {names} with --tier")
    return only


def _spoken(annotation: Annotation) -> list[Tier]:
    """What subtitles show unless tiers are chosen: the words, or else every interval tier."""
    tiers = [tier for tier in annotation if not tier.points]
    return [tier for tier in tiers if tier.kind == "words"] or tiers


def write_annotations(
    annotations: Mapping[str, Annotation], path: PathLike, *, tier: Choice = None
) -> None:
    """Write one tier of many recordings, by name, to one MLF or CTM file."""
    format = _format_of(path)
    if format not in ("mlf", "ctm"):
        raise FormatError(f"{path}: only .mlf and .ctm files hold several recordings")
    tiers = {name: _one_tier(each, tier, path) for name, each in annotations.items()}
    write_text(path, htk.render_mlf(tiers) if format == "mlf" else lines.render_ctm(tiers, path))


def write_annotation(
    annotation: Annotation,
    path: PathLike,
    *,
    format: str | None = None,
    tier: Choice = None,
    encoding: str = "utf-8",
    sample_rate: int | None = None,
) -> None:
    """Write a label file, whole or not at all, in `format` or else as its extension says.

    `tier` names the tier, or tiers, to write. Formats that hold one tier take `phones` by default,
    except `.wrd` and `.ctm`, which take `words`, as subtitles do.
    """
    format = format or _format_of(path)
    if format not in EXTENSIONS:
        raise FormatError(f"{path}: no format {format!r}; choose from {', '.join(EXTENSIONS)}")
    if format in _ONE_TIER:
        only = _one_tier(annotation, tier, path)
    elif tier or format in ("srt", "vtt"):
        annotation = copy(annotation)
        annotation.tiers = _chosen(annotation, tier, path) if tier else _spoken(annotation)
    if format == "elan":
        from tiers.formats import elan

        return write_text(path, elan.render(annotation, path))
    renderers = {
        "textgrid": lambda: textgrid.render(annotation, path),
        "short-textgrid": lambda: textgrid.render(annotation, path, short=True),
        "htk": lambda: htk.render_htk(only),
        "xwaves": lambda: lines.render_xwaves(only, annotation.duration, path),
        "timit": lambda: lines.render_timit(only, path, sample_rate or lines.TIMIT_RATE),
        "mlf": lambda: htk.render_mlf({Path(path).stem: only}),
        "ctm": lambda: lines.render_ctm({Path(path).stem: only}, path),
        "tsv": lambda: table.render(annotation, "\t"),
        "csv": lambda: table.render(annotation, ","),
        "srt": lambda: subtitles.render(annotation, vtt=False),
        "vtt": lambda: subtitles.render(annotation, vtt=True),
    }
    write_text(path, renderers[format](), encoding=encoding)
