"""Every corpus layout becomes a list of recordings; nothing later knows which layout it was."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tiers.corpus.folders import Companions, read_folder, speaker_of
from tiers.corpus.manifests import MANIFEST_SUFFIXES, read_kaldi, read_manifest
from tiers.corpus.recording import Recording
from tiers.corpus.utterances import speaker_tiers
from tiers.errors import FormatError
from tiers.files import PathLike

__all__ = ["Corpus", "Recording", "read_corpus", "speaker_tiers"]

Corpus = PathLike | Recording | Iterable[PathLike | Recording]


def read_corpus(*inputs: Corpus) -> list[Recording]:
    """The recordings in audio files, folders, manifests and Kaldi data folders, in order.

    Recordings pass through, and lists are flattened. No two recordings get the same name.
    """
    companions = Companions()
    recordings = (each for source in sources(inputs) for each in _read(source, companions))
    return _with_unique_names(list(dict.fromkeys(recordings)))


def sources(inputs: Iterable[Corpus]) -> Iterator[Path | Recording]:
    """The paths and recordings in a corpus argument, however they are nested."""
    for source in inputs:
        if isinstance(source, str | os.PathLike):
            yield Path(source)
        elif isinstance(source, Recording):
            yield source
        else:
            yield from sources(source)


def _read(source: Path | Recording, companions: Companions) -> list[Recording]:
    if isinstance(source, Recording):
        return [source]
    if source.is_dir():
        recordings = list((read_kaldi if (source / "wav.scp").exists() else read_folder)(source))
    elif source.suffix.lower() in MANIFEST_SUFFIXES:
        recordings = list(read_manifest(source))
    elif source.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise FormatError(f"{source}: save this spreadsheet as CSV or tab-separated text")
    else:
        name, speaker = PurePosixPath(source.stem), speaker_of(source.parent)
        return [Recording(source, name, speaker, companions=companions.of(source))]
    if not recordings:
        raise FormatError(f"{source}: no recordings found in it")
    return recordings


def _with_unique_names(recordings: list[Recording]) -> list[Recording]:
    """Names that clash gain their folder, or else their extension, or else a number.

    Letter case does not tell names apart, as it does not on macOS and Windows.
    """

    def with_folder(recording: Recording) -> str:
        depth = len(recording.name.parts)
        above = Path(os.path.abspath(recording.audio)).parts[1:-depth]
        return "/".join([*above[-1:], str(recording.name)])

    def with_extension(recording: Recording) -> str:
        return f"{recording.name}_{recording.audio.suffix[1:]}"

    groups: dict[str, list[int]] = {}
    for index, recording in enumerate(recordings):
        groups.setdefault(str(recording.name).casefold(), []).append(index)
    taken = Counter(groups.keys())
    for indices in (group for group in groups.values() if len(group) > 1):
        for rename in (with_folder, with_extension, lambda recording: str(recording.name)):
            names = [rename(recordings[index]) for index in indices]
            if len({name.casefold() for name in names}) == len(names):
                break
        for index, name in zip(indices, names, strict=True):
            unique = name
            while taken[unique.casefold()]:
                unique = f"{name}_{taken[name.casefold()]}"
                taken[name.casefold()] += 1
            taken[unique.casefold()] += 1
            recordings[index] = replace(recordings[index], name=PurePosixPath(unique))
    return recordings
