"""Every corpus layout becomes a list of recordings; nothing later knows which layout it was."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tiers.corpus.folders import COMPANION_SUFFIXES, Companions, read_folder, speaker_of
from tiers.corpus.manifests import MANIFEST_SUFFIXES, read_kaldi, read_manifest
from tiers.corpus.recording import OnFailure, Recording, unusable
from tiers.corpus.utterances import speaker_tiers
from tiers.errors import FormatError, TiersError
from tiers.files import PathLike, caseless

__all__ = ["Corpus", "OnFailure", "Recording", "read_corpus", "sources", "speaker_tiers"]

Corpus = PathLike | Recording | Iterable[PathLike | Recording]


def read_corpus(*inputs: Corpus) -> list[Recording]:
    """The recordings in audio files, folders, manifests and Kaldi data folders, in order.

    Recordings pass through, and lists are flattened. No two recordings get the same name. An input
    that cannot be read becomes a recording that fails to load, unless there is nothing else.
    """
    companions = Companions()
    recordings: list[Recording] = []
    errors: dict[Path, TiersError] = {}
    for source in sources(inputs):
        if isinstance(source, Recording):
            recordings.append(source)
            continue
        try:
            recordings += _read(source, companions)
        except TiersError as error:
            errors[source] = error
    if errors and not recordings:
        raise next(iter(errors.values()))
    # A shell's `corpus/*` names the transcripts too.
    paired = {path for recording in recordings for path in recording.companions} if errors else ()
    recordings += [unusable(path, error) for path, error in errors.items() if path not in paired]
    return _with_unique_names(_without_repeats(recordings))


def sources(corpus: Corpus | Iterable[Corpus]) -> list[Path | Recording]:
    """The paths and recordings in a corpus argument, however they are nested."""
    if isinstance(corpus, str | os.PathLike):
        return [Path(corpus)]
    if isinstance(corpus, Recording):
        return [corpus]
    return [source for part in corpus for source in sources(part)]


def _read(source: Path, companions: Companions) -> list[Recording]:
    if source.is_dir():
        recordings = list((read_kaldi if (source / "wav.scp").exists() else read_folder)(source))
    elif source.suffix.lower() in MANIFEST_SUFFIXES:
        recordings = list(read_manifest(source))
    elif source.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise FormatError(f"{source}: save this spreadsheet as CSV or tab-separated text")
    elif source.suffix.lower() in (*COMPANION_SUFFIXES, ".json"):
        raise FormatError(f"{source}: holds labels; give the recording, or the folder it is in")
    else:
        name, speaker = PurePosixPath(source.stem), speaker_of(source.parent)
        return [Recording(source, name, speaker, companions=companions.of(source))]
    if not recordings:
        raise FormatError(f"{source}: no recordings found in it")
    return recordings


def _without_repeats(recordings: list[Recording]) -> list[Recording]:
    """A recording that two inputs name, with the same transcript, counts once."""
    first: dict[object, Recording] = {}
    for each in recordings:
        said = each.text, each.label_file, each.utterances, each.channel, each.problem
        first.setdefault((os.path.abspath(each.audio), *said), each)
    return list(first.values())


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
        groups.setdefault(caseless(str(recording.name)), []).append(index)
    taken = Counter(groups.keys())
    for indices in (group for group in groups.values() if len(group) > 1):
        for rename in (with_folder, with_extension, lambda recording: str(recording.name)):
            names = [rename(recordings[index]) for index in indices]
            if len(set(map(caseless, names))) == len(names):
                break
        for index, name in zip(indices, names, strict=True):
            unique = name
            while taken[caseless(unique)]:
                unique = f"{name}_{taken[caseless(name)]}"
                taken[caseless(name)] += 1
            taken[caseless(unique)] += 1
            recordings[index] = replace(recordings[index], name=PurePosixPath(unique))
    return recordings
