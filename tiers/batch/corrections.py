"""Taking the TextGrids of an output folder back in, after someone has corrected them."""

from dataclasses import replace
from pathlib import Path

from tiers.batch.textgrids import textgrid_name
from tiers.corpus import Corpus, Recording, read_corpus
from tiers.errors import FormatError
from tiers.files import PathLike
from tiers.outputs import Output, State


def with_corrections(corpus: Corpus, textgrids: PathLike) -> list[Recording]:
    """The corpus, for training, with the corrected TextGrids in a folder as its labels.

    TextGrids that are still as we wrote them are passed over: they would teach nothing.
    """
    recordings = read_corpus(corpus)
    outputs = [Output(Path(textgrids), textgrid_name(each)) for each in recordings]
    corrected = [output.state in (State.EDITED, State.FOREIGN) for output in outputs]
    if not any(corrected):
        raise FormatError(f"{textgrids}: has no corrected TextGrid for any of these recordings")
    return [
        replace(recording, label_file=output.path) if is_corrected else recording
        for recording, output, is_corrected in zip(recordings, outputs, corrected, strict=True)
    ]
