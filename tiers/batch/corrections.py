"""Taking the TextGrids of an output folder back in, after someone has corrected them."""

import csv
import io
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from tiers.annotation import Annotation
from tiers.batch.outputs import Output, State
from tiers.batch.textgrids import other_owner, textgrid_name
from tiers.corpus import Corpus, Recording, read_corpus
from tiers.errors import FormatError
from tiers.files import PathLike
from tiers.formats import read_annotation


def with_corrections(corpus: Corpus, textgrids: PathLike) -> list[Recording]:
    """The corpus, for training, with the corrected TextGrids in a folder as its labels.

    TextGrids that are still as we wrote them are passed over: they would teach nothing.
    """
    recordings = read_corpus(corpus)
    outputs = [_find(Path(textgrids), each) for each in recordings]
    corrected = [output.state in (State.EDITED, State.FOREIGN) for output in outputs]
    if not any(corrected):
        raise FormatError(f"{textgrids}: has no corrected TextGrid for any of these recordings")
    return [
        replace(recording, label_file=output.path) if is_corrected else recording
        for recording, output, is_corrected in zip(recordings, outputs, corrected, strict=True)
    ]


def _find(folder: Path, recording: Recording) -> Output:
    """A recording's TextGrid, also when it was aligned as part of a larger folder."""
    name = textgrid_name(recording)
    above = Path(os.path.abspath(recording.audio)).parts[1 : -len(recording.name.parts)]
    names = ("/".join([*above[start:], name]) for start in range(len(above), -1, -1))
    return Output(folder, next((each for each in names if (folder / each).exists()), name))


def read_textgrid(folder: Path, recording: Recording) -> Annotation:
    """A recording's TextGrid, with our confidences for the intervals that nobody has changed."""
    output = _find(folder, recording)
    if output.state is State.ABSENT:
        raise FormatError(f"{recording.audio}: there is no {output.path}; align it first")
    if owner := other_owner(output, folder, recording):
        raise FormatError(f"{recording.audio}: {output.path} was made from {owner}")
    annotation = read_annotation(output.path)
    rows = csv.reader(io.StringIO(output.notes.get("confidences", "")), delimiter="\t")
    known = {tuple(row[1:5]): float(row[5]) for row in rows}
    for tier in annotation:
        if tier.name.endswith("phones"):
            keys = ((tier.name, f"{a:.4f}", f"{b:.4f}", label) for a, b, label, _ in tier.rows())
            tier.confidences = np.array([known.get(key, np.nan) for key in keys])
    return annotation
