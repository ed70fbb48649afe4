"""The commands that make a model."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tiers
from tiers.cli import options
from tiers.cli.messages import finish, show_failure

if TYPE_CHECKING:
    from tiers.batch.models import Pronouncing
    from tiers.model import Model

_model_file = options.output("MODEL", "The model file to write.", required=True)


@click.command()
@options.inputs
@_model_file
@click.option(
    "--preset",
    type=click.Choice(["default", "paper", "linear", "gaussian"]),
    default="default",
    help="The default is the most accurate; paper is Huckvale's tiered HMMs.",
)
@click.option(
    "--base",
    metavar="MODEL",
    default="bundled",
    help="Build on this model's encoder: bundled (default), large, a model file, or none.",
)
@options.lexicons
@options.phones_given
@options.tier_set
@options.textgrids
@click.option("--seed", type=click.IntRange(0), default=0, help="For the random numbers.")
@options.workers
def train(
    preset: str, base: str, tier_set: Path | None, seed: int, jobs: int | None, **files: Any
) -> None:
    """Train a model from transcripts, or from timed labels."""

    def fit(recordings: Any, pronouncing: Pronouncing, **shared: Any) -> Model:
        from tiers.phonetics.phone_sets import ARPABET

        pronouncing = pronouncing.settled(recordings, ARPABET, phones=files["phones"])
        return tiers.train(
            recordings,
            preset=preset,
            base=base,
            lexicon=pronouncing.merged(),
            phone_set=pronouncing.phone_set,
            tier_set=tier_set,
            seed=seed,
            jobs=jobs,
            **shared,
        )

    _make_model(fit, "Trained on", [tier_set, base], **files)


@click.command()
@options.inputs
@_model_file
@options.model
@options.lexicons
@options.phones_given
@options.textgrids
@options.workers
def adapt(model: str | None, jobs: int | None, **files: Any) -> None:
    """Adapt a model to your speakers, or to your corrected boundaries."""

    def fit(recordings: Any, pronouncing: Pronouncing, **shared: Any) -> Model:
        from tiers.batch.models import Models

        start = Models.of(model, pronouncing, recordings, phones=files["phones"]).common
        return tiers.adapt(start, recordings, jobs=jobs, **shared)

    _make_model(fit, "Adapted to", [model], **files)


def _make_model(
    fit: Callable[..., Model],
    verb: str,
    other_inputs: list[Path | str | None],
    *,
    corpus: tuple[Path, ...],
    output: Path,
    lexicon: tuple[Path, ...],
    phone_set: str | None,
    language: str | None,
    letters: Path | None,
    phones: bool,
    textgrids: Path | None,
) -> None:
    from tiers.batch.corrections import with_own_labels
    from tiers.batch.destinations import MODEL, guard_output, replacing
    from tiers.batch.models import Pronouncing, by_language
    from tiers.batch.report import Report
    from tiers.batch.settings import input_files
    from tiers.batch.summaries import write_guesses

    recordings = tiers.with_corrections(corpus, textgrids) if textgrids else with_own_labels(corpus)
    guard_output(output, input_files(recordings, *corpus, *lexicon, letters, *other_inputs), MODEL)
    report = Report()
    recordings, pronouncing, lexicons = by_language(
        recordings, Pronouncing(lexicon, phone_set, language, letters)
    )
    model = fit(
        recordings,
        pronouncing,
        phones=phones,
        speaker_lexicons=lexicons,
        on_failure=lambda recording, error: report.fail(recording, error, show_failure),
    )
    with replacing(output, MODEL) as temporary:
        model.save(temporary)
    report.done, report.guesses = len(recordings) - len(report.failures), model.guesses
    write_guesses(report, output.parent, f"{output.stem}-guesses.dict", list(lexicon))
    finish(report, verb)
