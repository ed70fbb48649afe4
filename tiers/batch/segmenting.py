"""Decoding a corpus to phones, and finding its words with no lexicon."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tiers.annotation import Annotation, Tier
from tiers.batch.models import load_model
from tiers.batch.outputs import Output, guard_folder, locked
from tiers.batch.ownership import guard_writing, whereabouts
from tiers.batch.report import Report, run_batch
from tiers.batch.settings import ModelSource
from tiers.batch.textgrids import textgrid_name, write_textgrid
from tiers.corpus import Corpus, OnFailure, Recording, read_corpus
from tiers.errors import TiersError
from tiers.files import PathLike
from tiers.segmentation.methods import Segmenter
from tiers.segmentation.speech import find_words

if TYPE_CHECKING:
    from tiers.model import Model


def segment_corpus(
    corpus: Corpus,
    output: PathLike,
    *,
    model: ModelSource = None,
    segmenter: Segmenter | None = None,
    jobs: int | None = None,
    on_failure: OnFailure | None = None,
) -> Report:
    """Write a TextGrid of word-like intervals and decoded phones for each recording."""
    recordings, report = read_corpus(corpus), Report()
    guard_folder(output)
    decode = partial(_decode_phones, load_model(model))
    decoded = list(
        run_batch(
            decode, recordings, report, jobs=jobs, description="decode", on_failure=on_failure
        )
    )
    words = find_words([phones for _, (phones, _) in decoded], segmenter=segmenter)
    with locked(folder := Path(output)):
        for (recording, (phones, sound)), found in zip(decoded, words, strict=True):
            try:
                target = Output(folder, textgrid_name(recording))
                guard_writing(target, recording.audio)
                notes = whereabouts(recording.audio, folder) | {"job": "segment", "sound": sound}
                write_textgrid(target, Annotation([found, phones], float(phones.ends[-1])), notes)
            except TiersError as error:
                report.done -= 1
                report.fail(recording, error, on_failure)
    return report


def _decode_phones(model: Model, recording: Recording) -> tuple[Tier, str]:
    audio = recording.load(rate=model.sample_rate)
    return model.decode(audio, phones=True)["phones"], audio.digest
