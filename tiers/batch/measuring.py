"""Measuring every phone of a corpus."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tiers.batch.corrections import read_textgrid
from tiers.batch.report import Report
from tiers.batch.settings import (
    Aligning,
    Lexicons,
    ModelSource,
    input_files,
    listed,
    prepare_model,
    with_text,
)
from tiers.batch.tables import Destination, Rows, guard_destination, tabulate
from tiers.corpus import Corpus, OnFailure, Recording, sources
from tiers.errors import FormatError, TiersWarning
from tiers.files import PathLike
from tiers.measurement.pitch import PITCH_RANGE
from tiers.measurement.table import COLUMNS, RATE, measure


def measure_corpus(
    corpus: Corpus,
    output: Destination = None,
    *,
    textgrids: PathLike | None = None,
    model: ModelSource = None,
    text: str | None = None,
    lexicon: Lexicons = None,
    phone_set: str | None = None,
    channel: int | None = None,
    phones: bool = False,
    speaker_tiers: Sequence[str] = (),
    pitch_range: tuple[float, float] | None = None,
    formant_ceiling: float | None = None,
    jobs: int | None = None,
    on_failure: OnFailure | None = None,
) -> Report:
    """One row for each phone, from the TextGrids in the folder `textgrids` or a new alignment.

    The table goes to `output`, a path or an open file, or else into the report's `rows`.
    """
    given = sources(corpus)
    recordings = with_text(given, text)
    guard_destination(output, input_files(recordings, *given, model, *listed(lexicon)))
    if textgrids is not None and not Path(textgrids).is_dir():
        raise FormatError(f"{textgrids}: not a folder; give the one that holds the TextGrids")
    folder = Path(textgrids or "")
    ready = prepare_model(model, lexicon, phone_set, phones=phones) if textgrids is None else None
    aligning = Aligning(phones=phones, speaker_tiers=tuple(speaker_tiers))

    def rows(recording: Recording) -> Rows:
        audio = recording.load(rate=RATE, channel=channel)
        annotation: Any
        if ready is None:
            annotation = read_textgrid(folder, recording)
        else:
            annotation = aligning.align(ready, audio, aligning.transcript(recording))
            for word, guess in annotation.guesses.items():
                warnings.warn(f"guessed {word} as {' '.join(guess)}", TiersWarning, stacklevel=1)
        return list(
            measure(
                annotation,
                audio,
                speaker=recording.speaker,
                phone_set=ready.lexicon.phone_set if ready else phone_set,
                pitch_range=pitch_range or PITCH_RANGE,
                formant_ceiling=formant_ceiling,
            )
        )

    return tabulate(rows, recordings, COLUMNS, output, "measure", jobs, on_failure)
