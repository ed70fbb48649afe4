"""Measuring every phone of a corpus."""

import os
import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from tiers.batch.corrections import read_textgrid
from tiers.batch.doubts import Doubts
from tiers.batch.models import Models, Pronouncing
from tiers.batch.report import Report, run_batch
from tiers.batch.settings import (
    Aligning,
    Lexicons,
    ModelSource,
    input_files,
    with_text,
)
from tiers.batch.tables import Destination, deliver, guard_destination
from tiers.corpus import Corpus, OnFailure, Recording, sources
from tiers.errors import AudioError, FormatError, OutputError
from tiers.files import PathLike
from tiers.measurement.analysis import Analysis, Options, analyse, useful_rate
from tiers.measurement.pitch import PITCH_RANGE
from tiers.measurement.rows import COLUMNS, TRACK_COLUMNS
from tiers.measurement.speakers import Speaker
from tiers.measurement.table import rows_of, tracks_of


def measure_corpus(
    corpus: Corpus,
    output: Destination = None,
    *,
    tracks: Destination = None,
    textgrids: PathLike | None = None,
    model: ModelSource = None,
    text: str | None = None,
    lexicon: Lexicons = None,
    phone_set: str | None = None,
    language: str | None = None,
    letters: PathLike | None = None,
    channel: int | None = None,
    phones: bool = False,
    speaker_tiers: Sequence[str] = (),
    pitch_range: tuple[float, float] | None = None,
    formant_ceiling: float | None = None,
    timing: str = "signal",
    jobs: int | None = None,
    on_failure: OnFailure | None = None,
) -> Report:
    """One row for each phone, from the TextGrids in the folder `textgrids` or a new alignment.

    The table goes to `output`, a path or an open file, or else into the report's `rows`. The long
    table of formant and F0 tracks goes to `tracks`.
    """
    given, pronouncing = sources(corpus), Pronouncing(lexicon, phone_set, language, letters)
    recordings = with_text(given, text)
    report, track_columns = Report(["audio", *COLUMNS]), ["audio", *TRACK_COLUMNS]
    inputs = list(input_files(recordings, *given, model, *pronouncing.files))
    guard_destination(output, inputs, report.columns)
    guard_destination(tracks, inputs, track_columns)
    paths = [os.path.realpath(each) for each in (output, tracks) if isinstance(each, str | Path)]
    if len(set(paths)) < len(paths):
        raise OutputError(f"{tracks}: is the name for both tables; give the tracks another")
    if textgrids is not None and not Path(textgrids).is_dir():
        raise FormatError(f"{textgrids}: not a folder; give the one that holds the TextGrids")
    folder = Path(textgrids or "")
    models = Models.of(model, pronouncing, recordings, phones=phones) if textgrids is None else None
    aligning = Aligning(phones=phones, speaker_tiers=tuple(speaker_tiers), said=True)
    options = Options(phone_set, pitch_range or PITCH_RANGE, formant_ceiling, timing)

    def job(recording: Recording) -> tuple[list[Analysis], Doubts]:
        if recording.problem:
            raise AudioError(recording.problem)
        audio = recording.load(rate=useful_rate(recording.audio), channel=channel)
        if models is None:
            annotation, own = read_textgrid(folder, recording), options
        else:
            ready = models.for_recording(recording)
            annotation = aligning.align_recording(ready, recording, channel)
            own = replace(options, phone_set=ready.lexicon.phone_set)
        return analyse(annotation, audio, recording.speaker, own), Doubts.of(annotation)

    with tempfile.TemporaryFile() as file:
        study = _Study(file)
        for recording, (analyses, doubts) in run_batch(
            job, recordings, report, jobs=jobs, description="measure", on_failure=on_failure
        ):
            report.note(str(recording.audio), doubts)
            study.add(str(recording.audio), analyses)
        speakers = study.speakers()
        rows = study.table(lambda analyses: rows_of(analyses, speakers, options))
        if output is None:
            report.rows += rows
        else:
            deliver(output, report.columns, rows)
        if tracks is not None:
            deliver(tracks, track_columns, study.table(partial(tracks_of, speakers=speakers)))
    return report


class _Study:
    """Analyses wait in a private file until all of each speaker's recordings have been heard."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._recordings: list[tuple[str, list[int]]] = []
        self._places: dict[str | None, list[int]] = defaultdict(list)
        self._vowels: Counter[str | None] = Counter()

    def add(self, name: str, analyses: list[Analysis]) -> None:
        self._recordings.append((name, []))
        for each in analyses:
            for places in (self._recordings[-1][1], self._places[each.speaker]):
                places.append(self._file.tell())
            self._vowels[each.speaker] += len(each.rows)
            try:
                pickle.dump(each, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            except OSError as error:
                raise OutputError(
                    f"{tempfile.gettempdir()}: cannot keep the measurements ({error.strerror}); "
                    "set TMPDIR to a disk with 40 MB free for each hour of speech"
                ) from error

    def _read(self, places: list[int]) -> Iterator[Analysis]:
        for place in places:
            self._file.seek(place)
            yield pickle.load(self._file)

    def speakers(self) -> dict[str | None, Speaker]:
        def fit(name: str | None) -> Speaker:
            places = self._places[name]
            return Speaker.fit(
                lambda: (each.vowels for each in self._read(places)), self._vowels[name]
            )

        return {name: fit(name) for name in self._places}

    def table(self, rows: Callable[[Iterator[Analysis]], list]) -> Iterator[tuple[Any, ...]]:
        for name, places in self._recordings:
            yield from ((name, *row) for row in rows(self._read(places)))
