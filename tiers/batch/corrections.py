"""Taking the TextGrids of an output folder back in, after someone has corrected them."""

import os
import unicodedata
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tiers.annotation import Annotation
from tiers.batch.notes import restored
from tiers.batch.outputs import FileState, Output
from tiers.batch.ownership import Owner, guard_reading, owner_of
from tiers.batch.textgrids import textgrid_name
from tiers.corpus import Corpus, Recording, read_corpus
from tiers.corpus.recording import read_labels_of
from tiers.errors import AudioError, FormatError, TiersError
from tiers.files import PathLike


def with_corrections(corpus: Corpus, textgrids: PathLike) -> list[Recording]:
    """The corpus, for training, with the corrected TextGrids in a folder as its labels.

    TextGrids that are still as we wrote them are passed over: they would teach nothing. A
    recording fails to load if its TextGrid was made from another sound.
    """
    recordings = read_corpus(corpus)
    corrected = [_corrected(each, Path(textgrids)) for each in recordings]
    if corrected == recordings:
        raise FormatError(f"{textgrids}: has no corrected TextGrid for any of these recordings")
    return with_own_labels(corrected)


def with_own_labels(corpus: Corpus) -> list[Recording]:
    """The corpus, in which a recording fails to load if the TextGrid beside it is another's."""
    recordings = read_corpus(corpus)
    for index, recording in enumerate(recordings):
        try:
            for path in filter(None, [recording.label_file, *recording.companions]):
                if path.suffix == ".TextGrid":
                    guard_reading(Output.at(path), recording.audio)
        except TiersError as error:
            recordings[index] = replace(recording, problem=str(error))
    return recordings


def _corrected(recording: Recording, folder: Path) -> Recording:
    output = find_textgrid(folder, recording)
    is_corrected = output.state in (FileState.EDITED, FileState.FOREIGN)
    return replace(recording, label_file=output.path) if is_corrected else recording


def find_textgrid(folder: Path, recording: Recording) -> Output:
    """A recording's TextGrid, also when it was aligned as part of a larger folder."""
    name = textgrid_name(recording)
    above = Path(os.path.abspath(recording.audio)).parts[1 : -len(recording.name.parts)]
    names = ["/".join([*above[start:], name]) for start in range(len(above), -1, -1)]
    names += [unicodedata.normalize(form, each) for each in names for form in ("NFC", "NFD")]
    found = [Output.at(folder / each) for each in dict.fromkeys(names) if (folder / each).exists()]
    if len(found) > 1:
        with suppress(StopIteration, AudioError):
            return next(each for each in found if owner_of(each, recording.audio) is Owner.THIS)
    return found[0] if found else Output(folder, name)


def read_textgrid(folder: Path, recording: Recording) -> Annotation:
    """A recording's TextGrid, unless it was made from another sound.

    Its tiers know their speakers and channels, and the confidences of the intervals that nobody
    has changed. If it is untouched, it has the doubts that `align` had.
    """
    output = find_textgrid(folder, recording)
    if output.state is FileState.ABSENT:
        raise FormatError(f"{recording.audio}: there is no {output.path}; align it first")
    guard_reading(output, recording.audio)
    annotation = read_labels_of(recording.audio, output.path)
    annotation = restored(annotation, output.notes, untouched=output.matches_notes)
    named = {turn.speaker: turn.channel for turn in recording.utterances}
    for tier in annotation:
        tier.channel = tier.channel or named.get(tier.speaker_and_kind()[0])
    return annotation
