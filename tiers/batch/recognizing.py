"""Picking a word for each recording of a corpus."""

import os
from collections.abc import Iterable

from tiers.batch.models import Models, Pronouncing
from tiers.batch.report import Report
from tiers.batch.settings import Lexicons, ModelSource, input_files
from tiers.batch.tables import Destination, Rows, guard_destination, tabulate
from tiers.corpus import Corpus, OnFailure, Recording, read_corpus, sources
from tiers.corpus.recording import Turn
from tiers.files import PathLike
from tiers.io.audio import load_audio


def recognize_corpus(
    corpus: Corpus,
    vocabulary: PathLike | Iterable[str],
    output: Destination = None,
    *,
    model: ModelSource = None,
    lexicon: Lexicons = None,
    phone_set: str | None = None,
    language: str | None = None,
    letters: PathLike | None = None,
    channel: int | None = None,
    n_best: int = 1,
    jobs: int | None = None,
    on_failure: OnFailure | None = None,
) -> Report:
    """Pick a word of `vocabulary` for each recording.

    The table goes to `output`, a path or an open file, or else into the report's `rows`. With
    `n_best`, each recording has that many rows, and there is a column `rank`. Where a corpus
    lists utterances, each gets its word, and there are the columns `start` and `end`.
    """
    given, pronouncing = sources(corpus), Pronouncing(lexicon, phone_set, language, letters)
    recordings = read_corpus(given)
    guard_destination(
        output, input_files(recordings, *given, vocabulary, model, *pronouncing.files)
    )
    models = Models.of(model, pronouncing, recordings)
    words = vocabulary if isinstance(vocabulary, str | os.PathLike) else list(vocabulary)
    common = None if pronouncing.is_auto else models.common.vocabulary(words)
    timed = any(recording.utterances for recording in recordings)
    columns = [*["start", "end"] * timed, "word", "confidence", *["rank"] * (n_best > 1)]

    def recognize(recording: Recording) -> Rows:
        ready = models.for_recording(recording)
        compiled = ready.vocabulary(words) if common is None else common
        sound = recording.load(rate=ready.sample_rate, channel=channel)
        turns = recording.utterances or [Turn(recording.speaker, 0.0, sound.duration, "")]
        channels = {each: load_audio(sound, channel=each) for each in {t.channel for t in turns}}
        rows: Rows = []
        for turn in turns:
            span = max(turn.start, 0.0), min(turn.end, sound.duration)
            best = ready.recognize(channels[turn.channel].between(*span), compiled, n_best=n_best)
            for rank, (word, share) in enumerate(best.alternatives, 1):
                rows.append((*span * timed, word, round(share, 4), rank)[: len(columns)])
        return rows

    report = tabulate(recognize, recordings, columns, output, "recognize", jobs, on_failure)
    report.guesses = {} if common is None else common.guesses
    return report
