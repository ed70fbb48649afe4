"""Finding a corpus's problems before a long run."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tiers.annotation import Annotation
from tiers.batch.models import Models, Pronouncing
from tiers.batch.report import Report
from tiers.batch.settings import Lexicons, ModelSource, input_files, listed
from tiers.batch.tables import Destination, deliver, guard_destination, tabulate
from tiers.corpus import Corpus, Recording, read_corpus, sources, speaker_tiers
from tiers.corpus.folders import COMPANION_SUFFIXES, walk
from tiers.errors import LexiconError, TiersError
from tiers.files import PathLike
from tiers.io.audio import Audio, load_audio
from tiers.phonetics.contrasts import lost_contrasts
from tiers.phonetics.lexicon import Lexicon, read_lexicon
from tiers.phonetics.phone_sets import detect_phone_set, is_noise, is_pause
from tiers.phonetics.transcript import phone_tokens, tokenize

Finding = tuple[str, str, str]  # Severity, problem and detail.

COLUMNS = ("file", "severity", "problem", "detail")

_SILENT_PEAK = 10 ** (-70 / 20)
_QUIET_PEAK = 10 ** (-40 / 20)
_CLIPPED_SHARE = 0.001
_MOST_PHONES_A_SECOND = 30  # Fast speech has about 15.
_END_TOLERANCE = 0.05
_NOT_TRANSCRIPTS = ("readme", "license", "licence", "lexicon", "dict", "speakers", "chapters")


def check(
    corpus: Corpus,
    output: Destination = None,
    *,
    model: ModelSource = None,
    lexicon: Lexicons = None,
    phone_set: str | None = None,
    language: str | None = None,
    letters: PathLike | None = None,
    tier_set: PathLike | None = None,
    phones: bool = False,
    channel: int | None = None,
    jobs: int | None = None,
) -> Report:
    """List a corpus's problems as rows of file, severity, problem and detail, errors first.

    An `error` would cost the recording its result; a `warning` deserves a look. With a
    `tier_set`, the lexicon's contrasts that it loses are listed too.
    """
    given, pronouncing = sources(corpus), Pronouncing(lexicon, phone_set, language, letters)
    recordings = read_corpus(given)
    inputs = input_files(recordings, *given, model, tier_set, *pronouncing.files)
    guard_destination(output, inputs, COLUMNS)
    beneath = replace(pronouncing, lexicon=None, phone_set=None if lexicon else phone_set)
    base = Models.of(model, beneath, recordings, phones=phones and not lexicon).common
    models, words = Models(base, pronouncing), base.lexicon
    rows: list[tuple[Any, ...]] = []
    for number, each in enumerate(listed(lexicon)):
        own = each
        if not isinstance(each, Lexicon):
            own = read_lexicon(each, phone_set=phone_set, prefer=words.phone_set)
        if tier_set is None:
            rows += [(str(each), *finding) for finding in _lexicon_findings(own, words)]
        # Training with tiers of one's own starts from one's own words alone.
        words = (
            own
            if tier_set is not None and not number and not words.pronouncer
            else words.overridden_by(own)
        )
    if tier_set is not None:
        lost = lost_contrasts(tier_set, words)
        for problem, groups in (("phones merge", lost.phones), ("words merge", lost.words)):
            rows += [(str(tier_set), "warning", problem, " ".join(group)) for group in groups]

    def findings(recording: Recording) -> list[tuple[Any, ...]]:
        audio = recording.load(channel=channel)
        own = models.for_recording(recording).lexicon if pronouncing.is_auto else words
        return [
            *_level_findings(audio),
            *_text_findings(recording, audio, own, phones),
        ]

    report = tabulate(findings, recordings, COLUMNS[1:], None, "check", jobs, lambda *_: None)
    rows += [(str(each.audio), "error", "unreadable", str(why)) for each, why in report.failures]
    rows += [
        (str(path), "warning", "no recording", "no audio file beside it has its name")
        for path in _unpaired(given, recordings, pronouncing.files)
    ]
    report.columns = list(COLUMNS)
    report.rows = sorted(rows + report.rows, key=lambda row: row[1:3])
    if output is not None:
        deliver(output, report.columns, report.rows)
    return report


def _lexicon_findings(own: Lexicon, base: Lexicon) -> Iterator[Finding]:
    if own.phone_set != base.phone_set and not base.pronouncer:
        detail = f"its phones are {own.phone_set.name}, so it replaces the model's lexicon"
        yield "warning", "other phone set", detail
    if unknown := [symbol for symbol in own.symbols if own.phone_set.phone(symbol) is None]:
        yield "warning", "unknown phones", f"{' '.join(unknown)}: they need a model of your own"


def _level_findings(audio: Audio) -> Iterator[Finding]:
    peak = float(np.ptp(audio.samples)) / 2
    if peak < _SILENT_PEAK:
        yield "error", "silent", "there is no sound in it"
        return
    if peak < _QUIET_PEAK:
        yield "warning", "quiet", f"its peak is at {20 * np.log10(peak):.0f} dB of full scale"
    share = _share_at_extremes(audio)
    if audio.mix is not None:
        channels = audio.mix.balance.channels
        share = max(_share_at_extremes(load_audio(audio, channel=each)) for each in channels)
    if share > _CLIPPED_SHARE:
        yield "warning", "clipped", f"{share:.1%} of its samples are at the extremes"


def _share_at_extremes(audio: Audio) -> float:
    """Relative to the recording's own extremes, as the gain may have been lowered since."""
    low, high = audio.samples.min(), audio.samples.max()
    if high - low < 2 * _QUIET_PEAK:
        return 0.0
    margin = (high - low) / 1000
    at_top = np.count_nonzero(audio.samples >= high - margin)
    return (at_top + np.count_nonzero(audio.samples <= low + margin) - 2) / len(audio.samples)


def _text_findings(
    recording: Recording, audio: Audio, lexicon: Lexicon, phones: bool
) -> Iterator[Finding]:
    try:
        transcript, labels = recording.transcript(), recording.labels()
    except TiersError as error:
        yield "error", "unreadable", str(error)
        return
    if labels is not None:
        yield from _label_findings(labels, audio)
    if transcript is None:
        severity = "error" if labels is None else "warning"
        yield severity, "no transcript", f"put the words in {recording.audio.stem}.txt beside it"
    elif isinstance(transcript, str):
        yield from _word_findings([(0.0, audio.duration, transcript)], lexicon, phones)
    else:
        turns = [turn for tier in speaker_tiers(transcript) for turn in tier.labelled()]
        spans = [(turn.start, min(turn.end, audio.duration), turn.label) for turn in turns]
        yield from _word_findings(spans, lexicon, phones)


def _label_findings(labels: Annotation, audio: Audio) -> Iterator[Finding]:
    end = max((each.end for tier in labels for each in tier.labelled()), default=0)
    if end > audio.duration + _END_TOLERANCE:
        detail = f"they end at {end:.2f} s and the recording at {audio.duration:.2f} s"
        yield "warning", "labels too long", detail
    used = {label for tier in labels if tier.kind == "phones" for label in tier.labels}
    symbols = sorted(label for label in used if not is_pause(label) and not is_noise(label))
    found = detect_phone_set(symbols)
    if unknown := [symbol for symbol in symbols if found.phone(symbol) is None]:
        yield "warning", "unknown phones", " ".join(unknown)


def _word_findings(
    spans: list[tuple[float, float, str]], lexicon: Lexicon, phones: bool
) -> Iterator[Finding]:
    guesses: dict[str, tuple[str, ...]] = {}
    for start, end, text in spans:
        try:
            tokens = phone_tokens(text, lexicon.phone_set) if phones else tokenize(text, lexicon)
        except LexiconError as error:
            yield "error", "unknown phones" if phones else "no pronunciation", str(error)
            continue
        for token in tokens:
            guesses |= token.guesses
        needed = sum(min(map(len, token.pronunciations), default=0) for token in tokens)
        if needed > _MOST_PHONES_A_SECOND * (end - start):
            detail = f"{needed} phones do not fit between {start:.2f} and {end:.2f} s"
            yield "error", "transcript too long", detail
    # Where words are pronounced from their spelling, none is expected in a lexicon.
    for word, guess in () if lexicon.pronouncer else guesses.items():
        yield "warning", "unknown word", f"{word}: guessed as {' '.join(guess)}"


def _unpaired(given: list[Any], recordings: list[Recording], lexicons: list[Any]) -> Iterator[Path]:
    used = {os.path.abspath(path) for path in input_files(recordings, *lexicons)}
    for root in given:
        if isinstance(root, Path) and root.is_dir() and not (root / "wav.scp").exists():
            for folder, names in walk(root, lambda _: None):
                for name in names:
                    if _could_be_transcript(name) and os.path.abspath(folder / name) not in used:
                        yield folder / name


def _could_be_transcript(name: str) -> bool:
    lower = name.lower()
    return (
        os.path.splitext(lower)[1] in COMPANION_SUFFIXES
        and not lower.startswith(_NOT_TRANSCRIPTS)
        and not lower.endswith(".trans.txt")
    )
