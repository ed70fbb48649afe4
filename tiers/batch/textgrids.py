"""Batches that write one TextGrid per recording: aligning and decoding."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiers.annotation import Annotation
from tiers.batch.models import Models, Pronouncing
from tiers.batch.notes import Notes, notes_on
from tiers.batch.outputs import FileState, Output, digest, guard_folder, is_among, locked
from tiers.batch.ownership import guard_writing, whereabouts
from tiers.batch.report import Report, run_batch
from tiers.batch.settings import (
    Aligning,
    Lexicons,
    ModelSource,
    fingerprint,
    with_text,
)
from tiers.batch.summaries import CHECK_COLUMNS, summarise
from tiers.corpus import Corpus, OnFailure, Recording, read_corpus, sources
from tiers.corpus.folders import NOT_FOR_PRAAT
from tiers.errors import OutputError, TiersError
from tiers.files import PathLike
from tiers.formats import read_annotation, textgrid

if TYPE_CHECKING:
    from tiers.variants.rules import Rules


def align_corpus(
    corpus: Corpus,
    output: PathLike,
    *,
    model: ModelSource = None,
    text: str | None = None,
    lexicon: Lexicons = None,
    phone_set: str | None = None,
    language: str | None = None,
    letters: PathLike | None = None,
    channel: int | None = None,
    syllables: bool = False,
    ipa: bool = False,
    said: bool = False,
    rules: Rules | PathLike | None = None,
    phones: bool = False,
    speaker_tiers: Sequence[str] = (),
    force: bool = False,
    tiers: Sequence[str] = (),
    jobs: int | None = None,
    on_failure: OnFailure | None = None,
) -> Report:
    """Align each recording with its transcript, and write TextGrids to the folder `output`.

    The folder also gets `confidences.tsv`, `guesses.dict` and `check.tsv`, whose rows, worst
    first, are the report's. A rerun skips what is done and keeps what has been corrected. With
    `force`, no transcript or utterance is refused. With `tiers`, only those are written. With
    `rules`, words are aligned as their winning variants.
    """
    syllables, said = syllables or "syllables" in tiers, said or "said" in tiers
    aligning = Aligning(syllables, ipa, phones, tuple(speaker_tiers), force, tuple(tiers), said)
    given, pronouncing = sources(corpus), Pronouncing(lexicon, phone_set, language, letters)
    recordings = with_text(given, text)
    guard_folder(output)
    models = Models.of(model, pronouncing, recordings, phones=phones)
    aligning.check_tiers(models.common, recordings)
    if rules is not None:
        from tiers.batch.variants import corpus_base_rates, read_rules

        aligning = replace(aligning, rules=read_rules(rules))
        rates = corpus_base_rates(models, aligning, recordings, channel, jobs)
        aligning = replace(aligning, base_rates=rates)
    options = models.pronouncing.phone_set, bool(letters), channel, aligning
    request = fingerprint(model, *pronouncing.files, options)
    job = _Job(models, Path(output), request, channel, aligning)
    return _run(job, recordings, [*given, *pronouncing.files, rules], jobs, on_failure)


def decode_corpus(
    corpus: Corpus,
    output: PathLike,
    *,
    model: ModelSource = None,
    channel: int | None = None,
    phones: bool = False,
    jobs: int | None = None,
    on_failure: OnFailure | None = None,
) -> Report:
    """Label each recording with no transcript, and write TextGrids as `align_corpus` does."""
    given = sources(corpus)
    recordings = read_corpus(given)
    guard_folder(output)
    request = fingerprint(model, (channel, phones))
    job = _Job(
        Models.of(model, Pronouncing(), recordings), Path(output), request, channel, None, phones
    )
    return _run(job, recordings, given, jobs, on_failure)


def textgrid_name(recording: Recording) -> str:
    return f"{recording.name}.TextGrid"


def write_textgrid(output: Output, annotation: Annotation, notes: Notes) -> None:
    output.write(textgrid.render(annotation, output.path).encode(errors="replace"), notes)


@dataclass(frozen=True)
class _Job:
    """Brings one recording's TextGrid up to date. With no `aligning`, it decodes."""

    models: Models
    folder: Path
    request: str
    channel: int | None
    aligning: Aligning | None
    phones: bool = False

    @property
    def name(self) -> str:
        return "align" if self.aligning else "decode"

    def __call__(self, recording: Recording) -> tuple[str, Notes]:
        """What was done (`made`, `skipped` or `corrected`), and the notes on the TextGrid."""
        output = Output(self.folder, textgrid_name(recording))
        self._refuse_to_replace(output, recording)
        if output.state is FileState.EDITED and output.notes.get("job") == self.name:
            read_annotation(output.path)  # A damaged file is no correction, and no result.
            return "corrected", output.notes
        try:
            return self._update(output, recording)
        except TiersError as error:
            if output.state is FileState.UNTOUCHED:
                raise type(error)(f"{error} ({output.path} is from an earlier run)") from error
            raise

    def _refuse_to_replace(self, output: Output, recording: Recording) -> None:
        if output.state is FileState.ABSENT:
            return
        inputs = [*recording.companions, recording.label_file]
        if output.state is FileState.FOREIGN and is_among(output.path, inputs):
            raise OutputError(
                f"{output.path}: is an input, so it was left as it is; "
                "choose another folder with -o"
            )
        guard_writing(output, recording.audio)

    def _update(self, output: Output, recording: Recording) -> tuple[str, Notes]:
        # In the corpus's own folder, our last result must not hide the subtitles or ELAN file.
        others = tuple(each for each in recording.companions if not is_among(each, [output.path]))
        recording = replace(recording, companions=others)
        transcript = self.aligning.transcript(recording) if self.aligning else ""
        place = whereabouts(recording.audio, self.folder)
        inputs = self.request, place["file"], recording.channel, _content(transcript)
        request = digest(ascii((inputs, self.models.pronouncing.of(recording).language)).encode())
        if output.matches_notes and output.notes.get("request") == request:
            output.renew(place)
            return "skipped", output.notes
        model = self.models.for_recording(recording)
        audio = recording.load(rate=model.sample_rate, channel=self.channel)
        if self.aligning:
            annotation = self.aligning.align(model, audio, transcript)
        else:
            annotation = model.decode(audio, phones=self.phones)
        notes = notes_on(annotation, aligned=bool(self.aligning))
        notes |= place | {"job": self.name, "request": request, "sound": audio.digest}
        write_textgrid(output, annotation, notes)
        return "made", notes


def _content(transcript: str | Annotation) -> object:
    if isinstance(transcript, str):
        return transcript
    tiers = [(t.name, t.speaker, t.channel, t.parent, list(t.rows())) for t in transcript]
    return transcript.start, transcript.rough, tiers


def _run(
    job: _Job,
    recordings: list[Recording],
    given: list[Any],
    jobs: int | None,
    on_failure: OnFailure | None,
) -> Report:
    report = Report(CHECK_COLUMNS)

    def results() -> Iterator[tuple[str, Notes]]:
        for recording, (status, notes) in run_batch(
            job, recordings, report, jobs=jobs, description=job.name, on_failure=on_failure
        ):
            report.skipped += status == "skipped"
            if recording.audio.suffix.lower() in NOT_FOR_PRAAT:
                report.not_for_praat.append(recording.audio)
            if status == "corrected":
                report.corrected.append(job.folder / textgrid_name(recording))
            else:
                yield textgrid_name(recording), notes

    inputs = [each for each in given if isinstance(each, str | os.PathLike)]
    names = set(map(textgrid_name, recordings))
    with locked(job.folder):
        summarise(report, job.folder, results(), names, inputs, aligned=bool(job.aligning))
    return report
