"""A table of every place in a corpus where a variable rule could apply."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from math import isnan
from typing import Any

import numpy as np

from tiers.batch.doubts import Doubts
from tiers.batch.models import Models, Pronouncing
from tiers.batch.report import Report, file_size, run_batch
from tiers.batch.settings import Aligning, Lexicons, ModelSource, input_files, with_text
from tiers.batch.tables import Destination, deliver, guard_destination
from tiers.corpus import Corpus, OnFailure, Recording, sources
from tiers.files import PathLike
from tiers.variants.aligners import Occurrence, estimate_base_rates
from tiers.variants.coding import Coding
from tiers.variants.probability import Agreement, logistic, prior_log_odds, refit
from tiers.variants.rules import Rules, read_rules

COLUMNS = (
    *("audio", "speaker", "rule", "word", "start", "end", "probability", "applied", "coded"),
    *("phones", "variant", "before", "after", "position", "pronunciation", "confidence"),
)

_SAMPLE, _SAMPLE_BYTES = 300, 2**26  # of a corpus, from which `align` takes its base rates


@dataclass(repr=False)
class VariantReport(Report):
    """`rates` has each rule's tokens and the share that it applied to; see also `Agreement`."""

    rates: dict[str, tuple[int, float]] = field(default_factory=dict)
    agreements: dict[str, Agreement] = field(default_factory=dict)


def find_variants(
    corpus: Corpus,
    rules: Rules | PathLike,
    output: Destination = None,
    *,
    coded: PathLike | None = None,
    model: ModelSource = None,
    text: str | None = None,
    lexicon: Lexicons = None,
    phone_set: str | None = None,
    language: str | None = None,
    letters: PathLike | None = None,
    channel: int | None = None,
    phones: bool = False,
    speaker_tiers: Sequence[str] = (),
    force: bool = False,
    jobs: int | None = None,
    on_failure: OnFailure | None = None,
) -> VariantReport:
    """One row for each place where a rule could apply, with the probability that it did.

    The table goes to `output`, a path or an open file, or else into the report's `rows`. `coded`
    is an earlier table with some tokens coded by hand, to which their rules are then fitted.
    """
    given, pronouncing = sources(corpus), Pronouncing(lexicon, phone_set, language, letters)
    recordings, parsed = with_text(given, text), read_rules(rules)
    inputs = input_files(recordings, *given, parsed.source, coded, model, *pronouncing.files)
    guard_destination(output, inputs, COLUMNS)
    coding = None if coded is None else Coding(coded)
    models = Models.of(model, pronouncing, recordings, phones=phones)
    aligning = Aligning(phones=phones, speaker_tiers=tuple(speaker_tiers), force=force)
    job = _Finding(models, replace(aligning, rules=parsed), channel)
    report, tokens = VariantReport(COLUMNS), []
    for recording, (found, doubts) in run_batch(
        job, recordings, report, jobs=jobs, description="variants", on_failure=on_failure
    ):
        report.note(str(recording.audio), doubts)
        tokens += [(str(recording.audio), each) for each in found]
    codes = coding.codes(tokens, report.warnings.append) if coding else np.full(len(tokens), np.nan)
    probabilities = _probabilities([each for _, each in tokens], codes, parsed.names, report)
    rows = map(_row, tokens, probabilities.tolist(), codes.tolist(), strict=True)
    if output is None:
        report.rows += rows
    else:
        deliver(output, COLUMNS, rows)
    return report


def corpus_base_rates(
    models: Models,
    aligning: Aligning,
    recordings: Sequence[Recording],
    channel: int | None,
    jobs: int | None,
) -> dict[str, float]:
    """From recordings spread through the corpus. One that fails is for the real run to report."""
    order = np.random.default_rng(0).permutation(len(recordings))[:_SAMPLE]
    shuffled = [recordings[index] for index in order]
    before = accumulate(map(file_size, shuffled), initial=0)
    sample = [each for each, size in zip(shuffled, before, strict=False) if size < _SAMPLE_BYTES]
    job = _Finding(models, aligning, channel)
    results = run_batch(
        job, sample, Report(), jobs=jobs, description="rules", on_failure=lambda *_: None
    )
    rates = estimate_base_rates(each.site for _, (found, _) in results for each in found)
    return {rule: float(f"{rate:.3g}") for rule, rate in sorted(rates.items())}


@dataclass(frozen=True)
class _Finding:
    models: Models
    aligning: Aligning
    channel: int | None

    def __post_init__(self) -> None:
        if self.aligning.rules and not self.models.pronouncing.is_auto:
            self.models.common.site_finder(self.aligning.rules)  # A wrong symbol stops the run.

    def __call__(self, recording: Recording) -> tuple[list[Occurrence], Doubts]:
        model, aligning = self.models.for_recording(recording), self.aligning
        assert aligning.rules is not None
        alignment, found = model.occurrences(
            recording.load(rate=model.sample_rate, channel=self.channel),
            aligning.transcript(recording),
            aligning.rules,
            phones=aligning.phones,
            speaker_tiers=aligning.speaker_tiers,
            force=aligning.force,
        )
        found = [each._replace(speaker=each.speaker or recording.speaker) for each in found]
        return sorted(found, key=lambda each: each.start), Doubts.of(alignment)


def _probabilities(
    tokens: list[Occurrence], codes: np.ndarray, names: list[str], report: VariantReport
) -> np.ndarray:
    probabilities, members = np.full(len(tokens), np.nan), defaultdict(list)
    for index, token in enumerate(tokens):
        members[token.site.rule].append(index)
    for rule in names:
        heard = [index for index in members[rule] if tokens[index].site.cues is not None]
        if not heard:
            why = "the model cannot tell its two sides apart, so it has no probabilities"
            report.warnings.append(f"rule {rule}: {why if members[rule] else 'it fits no word'}")
            continue
        own = [tokens[index] for index in heard]
        evidences = np.array([token.site.evidence for token in own])
        groups = [token.speaker for token in own], [token.word.casefold() for token in own]
        log_odds = evidences + prior_log_odds(evidences, *groups)
        if not np.isnan(codes[heard]).all():
            cues = np.array([token.site.cues for token in own])
            log_odds, report.agreements[rule] = refit(log_odds, cues, codes[heard])
        probabilities[heard] = logistic(log_odds)
        shares = np.where(np.isnan(codes[heard]), probabilities[heard], codes[heard])
        report.rates[rule] = len(heard), float(shares.mean())
    return probabilities


def _row(token: tuple[str, Occurrence], probability: float, code: float) -> tuple[Any, ...]:
    audio, (speaker, word, start, end, confidence, site) = token
    coded = None if isnan(code) else int(code)
    guess = None if isnan(probability) else int(probability > 0.5)
    sides = site.pronunciation[site.start : site.stop], site.result
    return (
        *(audio, speaker, site.rule, word, round(start, 4), round(end, 4), round(probability, 4)),
        *(guess if coded is None else coded, coded, *(" ".join(side) or "-" for side in sides)),
        *(site.before, site.after, site.start + 1, " ".join(site.pronunciation)),
        round(confidence, 3),
    )
